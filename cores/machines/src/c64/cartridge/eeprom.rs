//! The M93C86 serial EEPROM of a GMod2: 1,024 words of 16 bits, shifted highest bit first.
//!
//! Source: <https://github.com/cadaver/c64gameframework/blob/c634f6f/gmod2boot.s>

use core::hash::{Hash, Hasher};

pub const SIZE: usize = 2 * WORD_COUNT;
const WORD_COUNT: usize = 0x400;
/// The start bit, two bits of opcode, and the address.
const HEADER_BITS: u32 = 13;
const WORD_BITS: u32 = 16;
/// A typical duration. Real chips vary.
const WRITE_CYCLES: u64 = 4_000;

#[derive(Clone, Copy, Default, Hash)]
enum Transfer {
    #[default]
    Deselected,
    /// The bits so far, from the start bit on.
    Receiving(u32),
    /// A read, which continues through the following words.
    Sending { next_bit: usize, output: bool },
}

#[derive(Clone)]
pub struct Eeprom {
    /// Each word's high byte is first.
    bytes: [u8; SIZE],
    transfer: Transfer,
    is_clock_high: bool,
    is_writable: bool,
    busy_until: u64,
}

impl Eeprom {
    pub fn new(bytes: [u8; SIZE]) -> Self {
        Self {
            bytes,
            transfer: Transfer::Deselected,
            is_clock_high: false,
            is_writable: false,
            busy_until: 0,
        }
    }

    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        let busy_cycles = self.busy_until.saturating_sub(now);
        let flags = [self.is_clock_high, self.is_writable];
        (&self.bytes, self.transfer, flags, busy_cycles).hash(hasher);
    }

    /// The level of the data output, if the chip is selected. Outside a read it means "ready".
    pub fn get_output(&self, time: u64) -> Option<bool> {
        match self.transfer {
            Transfer::Deselected => None,
            Transfer::Receiving(_) => Some(time >= self.busy_until),
            Transfer::Sending { output, .. } => Some(output),
        }
    }

    pub fn set_inputs(&mut self, time: u64, is_selected: bool, is_clock_high: bool, data: bool) {
        let is_edge = !core::mem::replace(&mut self.is_clock_high, is_clock_high) && is_clock_high;
        self.transfer = match self.transfer {
            Transfer::Receiving(bits) if !is_selected => {
                self.execute(time, bits);
                Transfer::Deselected
            }
            _ if !is_selected => Transfer::Deselected,
            Transfer::Deselected => Transfer::Receiving(0),
            transfer if !is_edge || time < self.busy_until => transfer,
            Transfer::Receiving(bits) => match bits.saturating_mul(2) | u32::from(data) {
                // A read outputs a zero before its first word.
                header @ 0x1800..0x1C00 => Transfer::Sending {
                    next_bit: header as usize % WORD_COUNT * WORD_BITS as usize,
                    output: false,
                },
                bits => Transfer::Receiving(bits),
            },
            Transfer::Sending { next_bit, .. } => Transfer::Sending {
                next_bit: (next_bit + 1) % (8 * SIZE),
                output: self.bytes[next_bit / 8] << (next_bit % 8) >= 0x80,
            },
        };
    }

    /// Executes the instruction `bits` as the chip is deselected, if it has exactly the right length.
    fn execute(&mut self, time: u64, bits: u32) {
        let (header, word) = match (u32::BITS - bits.leading_zeros()).checked_sub(HEADER_BITS) {
            Some(0) => (bits, None),
            Some(WORD_BITS) => (bits >> WORD_BITS, Some(bits as u16)),
            _ => return,
        };
        let index = header as usize % WORD_COUNT;
        // Opcode 0 continues in the two highest bits of the address.
        let (indices, word) = match (header >> 10 & 3, header >> 8 & 3, word) {
            (1, _, Some(word)) => (index..index + 1, word),
            (3, _, None) => (index..index + 1, u16::MAX),
            (0, 1, Some(word)) => (0..WORD_COUNT, word),
            (0, 2, None) => (0..WORD_COUNT, u16::MAX),
            (0, opcode @ (0 | 3), _) => return self.is_writable = opcode == 3,
            _ => return,
        };
        if self.is_writable {
            self.bytes.as_chunks_mut().0[indices].fill(word.to_be_bytes());
            self.busy_until = time + WRITE_CYCLES;
        }
    }
}
