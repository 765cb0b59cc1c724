//! A log of the writes to a machine's sound chips.

use alloc::vec::Vec;

use beamcheck_ay::Ay;

use crate::{Cycles, SidRevision};

/// The AY's last two registers are I/O ports.
const AY_SOUND_REGISTER_COUNT: u8 = 14;
/// Its top two bits are the directions of those ports.
const AY_MIXER: u8 = 7;

/// A source of sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoundChip {
    /// The C64's. Registers 0 to 24.
    Sid,
    /// The Spectrum 128K's AY-3-8912. Registers 0 to 13.
    Ay,
    /// The Einstein's AY-3-8910. Registers 0 to 13.
    Psg,
    /// The Spectrum's speaker. Register 0 is its level, and only changes are logged.
    Beeper,
    /// The 7800's. Registers 0 to 5 are AUDC0 to AUDV1.
    Tia,
    /// A 7800 cartridge's first POKEY. Registers 0 to 9, and 15.
    Pokey,
    /// Its second.
    Pokey2,
}

impl SoundChip {
    /// Every chip.
    pub const ALL: [Self; 7] = {
        use SoundChip::*;
        [Sid, Ay, Psg, Beeper, Tia, Pokey, Pokey2]
    };

    /// The prefix of its state variables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sid => "sid",
            Self::Ay => "ay",
            Self::Psg => "psg",
            Self::Beeper => "beeper",
            Self::Tia => "tia",
            Self::Pokey => "pokey",
            Self::Pokey2 => "pokey2",
        }
    }
}

/// A chip and its registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SoundChipState {
    /// The chip.
    pub chip: SoundChip,
    /// From register 0.
    pub registers: Vec<u8>,
    /// Meaningful only for a SID.
    pub sid_revision: SidRevision,
}

impl SoundChipState {
    /// A chip that has no revisions, or a 6581.
    pub fn new(chip: SoundChip, registers: impl IntoIterator<Item = u8>) -> Self {
        Self {
            chip,
            registers: registers.into_iter().collect(),
            sid_revision: SidRevision::Mos6581,
        }
    }

    pub(crate) fn of_ay(chip: SoundChip, ay: &Ay) -> Self {
        Self::new(
            chip,
            (0..AY_SOUND_REGISTER_COUNT).map(|register| read_ay(ay, register)),
        )
    }
}

fn read_ay(ay: &Ay, register: u8) -> u8 {
    ay.registers()[usize::from(register)] & if register == AY_MIXER { 0x3F } else { 0xFF }
}

/// One write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SoundWrite {
    /// When it occurred.
    pub time: Cycles,
    /// Its chip.
    pub chip: SoundChip,
    /// See [`SoundChip`].
    pub register: u8,
    /// The byte.
    pub value: u8,
}

/// Off by default. It is copied with its machine, but is not part of a snapshot.
#[derive(Clone, Debug, Default)]
pub struct SoundLog {
    /// Whether writes are logged.
    pub is_enabled: bool,
    /// In order of time.
    pub writes: Vec<SoundWrite>,
    /// Whether writes were dropped because `writes` had [`MAX_LENGTH`](Self::MAX_LENGTH) entries.
    pub has_overflowed: bool,
    /// The board's time at the machine's time 0.
    pub(crate) origin: u64,
}

impl SoundLog {
    /// 320 MB.
    pub const MAX_LENGTH: usize = 20_000_000;

    #[inline(always)]
    pub(crate) fn record(&mut self, time: u64, chip: SoundChip, register: u8, value: u8) {
        if self.is_enabled {
            self.push(time, chip, register, value);
        }
    }

    /// Logs the write that `ay` has just taken.
    #[inline(always)]
    pub(crate) fn record_ay(&mut self, time: Cycles, chip: SoundChip, ay: &Ay) {
        if self.is_enabled && ay.selected() < AY_SOUND_REGISTER_COUNT {
            self.push(time.0, chip, ay.selected(), read_ay(ay, ay.selected()));
        }
    }

    /// Logs a reset of `ay` as a write of 0 to each register that it clears.
    pub(crate) fn record_ay_reset(&mut self, time: Cycles, chip: SoundChip, ay: &Ay) {
        for register in (0..AY_SOUND_REGISTER_COUNT).filter(|&register| read_ay(ay, register) != 0)
        {
            self.record(time.0, chip, register, 0);
        }
    }

    #[cold]
    #[inline(never)]
    fn push(&mut self, time: u64, chip: SoundChip, register: u8, value: u8) {
        self.has_overflowed |= self.writes.len() == Self::MAX_LENGTH;
        if !self.has_overflowed {
            let time = Cycles(time.saturating_sub(self.origin));
            self.writes.push(SoundWrite {
                time,
                chip,
                register,
                value,
            });
        }
    }
}
