//! The blocks of a tape, and the pulses of each.

use alloc::sync::Arc;

/// Pulse lengths are in T-states of this clock.
pub const TAPE_CLOCK: u32 = 3_500_000;
const MILLISECOND: u32 = TAPE_CLOCK / 1000;

/// The level of a pulse.
#[derive(Clone, Copy)]
pub enum Polarity {
    /// The opposite of the previous pulse's.
    Toggle,
    Keep,
    Low,
    High,
}

#[derive(Clone, Copy)]
pub struct Pulse {
    pub polarity: Polarity,
    pub length: u32,
}

impl Pulse {
    pub fn new(polarity: Polarity, length: impl Into<u32>) -> Self {
        let length = length.into();
        Self { polarity, length }
    }

    pub fn toggle(length: impl Into<u32>) -> Self {
        Self::new(Polarity::Toggle, length)
    }
}

/// Bits, the most significant of each byte first.
#[derive(Clone)]
pub struct Bits {
    pub bytes: Arc<[u8]>,
    count: u32,
}

impl Bits {
    /// Only the first `last_bit_count` bits of the last byte are used.
    pub fn new(bytes: &[u8], last_bit_count: u8) -> Self {
        let unused_count = 8 - u32::from(last_bit_count.min(8));
        Self {
            bytes: bytes.into(),
            count: (8 * bytes.len() as u32).saturating_sub(unused_count),
        }
    }

    pub fn get(&self, index: u32) -> Option<bool> {
        (index < self.count).then(|| self.bytes[index as usize / 8] << (index % 8) & 0x80 != 0)
    }
}

/// The pilot tone and the two sync pulses that come before data.
#[derive(Clone, Copy)]
pub struct Leader {
    pub pilot_length: u16,
    pub pilot_count: u16,
    pub sync_lengths: [u16; 2],
}

/// Data with two equal pulses for each bit.
#[derive(Clone)]
pub struct DataBlock {
    /// Its position in the file, from 1.
    pub number: usize,
    pub leader: Option<Leader>,
    /// The length of each pulse of a 0 and of a 1.
    pub bit_lengths: [u16; 2],
    pub bits: Bits,
}

impl DataBlock {
    const PILOT_LENGTH: u16 = 2168;
    const SYNC_LENGTHS: [u16; 2] = [667, 735];
    const BIT_LENGTHS: [u16; 2] = [855, 1710];

    /// `bytes`, which include the flag byte and the checksum, as the ROM saves them.
    pub fn standard(number: usize, bytes: &[u8]) -> Self {
        let is_header = bytes.first().is_some_and(|&flag| flag < 0x80);
        Self {
            number,
            leader: Some(Leader {
                pilot_length: Self::PILOT_LENGTH,
                pilot_count: if is_header { 8063 } else { 3223 },
                sync_lengths: Self::SYNC_LENGTHS,
            }),
            bit_lengths: Self::BIT_LENGTHS,
            bits: Bits::new(bytes, 8),
        }
    }

    /// Whether its timing is near enough to the ROM's own that the ROM is sure to read it.
    pub fn is_standard(&self) -> bool {
        /// The ROM waits for a second, and then counts 256 cycles of the tone.
        const MIN_PILOT_COUNT: u16 = 2400;
        let is_near = |length: u16, standard: u16| length.abs_diff(standard) <= standard / 10;
        let are_near = |lengths: [u16; 2], standard: [u16; 2]| {
            is_near(lengths[0], standard[0]) && is_near(lengths[1], standard[1])
        };
        self.leader.is_some_and(|leader| {
            leader.pilot_count >= MIN_PILOT_COUNT
                && is_near(leader.pilot_length, Self::PILOT_LENGTH)
                && are_near(leader.sync_lengths, Self::SYNC_LENGTHS)
        }) && are_near(self.bit_lengths, Self::BIT_LENGTHS)
            && self.bits.count.is_multiple_of(8)
    }

    pub fn count_pilot_pulses(&self) -> u32 {
        self.leader.map_or(0, |leader| leader.pilot_count.into())
    }

    fn get_pulse_length(&self, mut index: u32) -> Option<u16> {
        if let Some(leader) = self.leader {
            index = match index.checked_sub(leader.pilot_count.into()) {
                None => return Some(leader.pilot_length),
                Some(index @ ..2) => return Some(leader.sync_lengths[index as usize]),
                Some(index) => index - 2,
            };
        }
        Some(self.bit_lengths[usize::from(self.bits.get(index / 2)?)])
    }
}

#[derive(Clone)]
pub enum Block {
    Data(DataBlock),
    Tone {
        length: u16,
        count: u16,
    },
    Pulses(Arc<[Pulse]>),
    /// A level for each `length` T-states.
    Samples {
        length: u16,
        levels: Bits,
    },
    /// Silence, after which the motor stops.
    Pause {
        milliseconds: u16,
    },
}

impl Block {
    /// At least the number of its pulses.
    pub fn estimate_pulse_count(&self) -> u64 {
        match self {
            Self::Data(data) => (data.count_pilot_pulses() + 2 + 2 * data.bits.count).into(),
            Self::Tone { count, .. } => (*count).into(),
            Self::Pulses(pulses) => pulses.len() as u64,
            Self::Samples { levels, .. } => u64::from(levels.count) + 1,
            Self::Pause { .. } => 2,
        }
    }

    /// `None` after the last.
    pub fn get_pulse(&self, index: u32) -> Option<Pulse> {
        match self {
            Self::Data(data) => data.get_pulse_length(index).map(Pulse::toggle),
            Self::Tone { length, count } => {
                (index < (*count).into()).then(|| Pulse::toggle(*length))
            }
            Self::Pulses(pulses) => pulses.get(index as usize).copied(),
            Self::Samples { length, levels } => match levels.get(index) {
                Some(true) => Some(Pulse::new(Polarity::High, *length)),
                Some(false) => Some(Pulse::new(Polarity::Low, *length)),
                // The next block continues at the last sample's level.
                None => (index == levels.count).then(|| Pulse::toggle(0_u32)),
            },
            // The first millisecond gives the previous pulse its closing edge.
            Self::Pause { milliseconds } => match index {
                0 => Some(Pulse::toggle(MILLISECOND)),
                1 => {
                    let length = MILLISECOND * u32::from(milliseconds.saturating_sub(1));
                    Some(Pulse::new(Polarity::Low, length))
                }
                _ => None,
            },
        }
    }
}
