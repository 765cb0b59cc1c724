//! The SID, with a count of its notes.

use core::hash::{Hash, Hasher};

use beamcheck_sid::{Clock, Revision, Sid, VoiceRegisters};

use crate::sound::{SoundChip, SoundChipState, SoundLog};

const WRITABLE_REGISTER_COUNT: u8 = 25;

#[derive(Clone)]
pub struct SidSocket {
    pub chip: Sid,
    /// How often each gate has opened.
    pub starts: [u32; 3],
}

impl SidSocket {
    pub fn new(revision: Revision) -> Self {
        Self {
            chip: Sid::new(revision),
            starts: [0; 3],
        }
    }

    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        self.chip.hash_relative(hasher);
        self.starts.hash(hasher);
    }

    pub fn to_sound_state(&self) -> SoundChipState {
        let voices = self.chip.voices().into_iter().flat_map(|voice| voice.0);
        SoundChipState {
            sid_revision: self.chip.revision(),
            ..SoundChipState::new(SoundChip::Sid, voices.chain(self.chip.filter().0))
        }
    }

    /// Every write to the SID passes through here.
    #[inline(never)]
    pub fn write(&mut self, time: u64, register: u8, value: u8, log: &mut SoundLog) {
        if register % 32 < WRITABLE_REGISTER_COUNT {
            log.record(time, SoundChip::Sid, register % 32, value);
        }
        let get_gates = |chip: &Sid| chip.voices().map(VoiceRegisters::gate);
        let old_gates = get_gates(&self.chip);
        self.chip.write(Clock(time), register, value);
        for (index, is_open) in get_gates(&self.chip).into_iter().enumerate() {
            let has_opened = is_open && !old_gates[index];
            self.starts[index] = self.starts[index].saturating_add(has_opened.into());
        }
    }
}
