//! The machine's components, and the part of them that a snapshot holds.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::{Range, RangeInclusive};

use beamcheck_ula::Tick;
use beamcheck_z80::Z80;

use super::board::{Board, BoardState};
use super::firmware_state::HleFirmware;
use super::memory::{PAGE_SIZE, RAM};
use crate::snapshot::{self, SavedMemory};
use crate::{Cycles, StopReason};

/// The `busy_until` of a call that waits for an interrupt.
pub const AT_NEXT_INTERRUPT: Cycles = Cycles(u64::MAX);

/// Where the program has been loaded.
#[derive(Clone, Default)]
pub struct LoadedRanges {
    pub addresses: Vec<RangeInclusive<u16>>,
    /// The physical offsets of the same bytes.
    pub offsets: Vec<Range<u32>>,
}

#[derive(Clone)]
pub struct Spectrum {
    pub cpu: Z80,
    pub board: Box<Board>,
    pub tick: Tick,
    /// `None` once the machine has booted.
    pub loaded: Option<LoadedRanges>,
    /// `None` with a real ROM.
    pub hle: Option<HleFirmware>,
    /// The CPU stays halted until this time, which the real ROM would spend on a step of the call
    /// in progress. An interrupt suspends the call.
    pub busy_until: Cycles,
    /// The exit or fault that stopped the CPU in the HLE firmware.
    pub stop_reason: Option<StopReason>,
    /// Whether snow has been reported since I last pointed into contended RAM.
    pub has_reported_snow: bool,
}

pub struct SavedState {
    cpu: Z80,
    board: BoardState,
    tick: Tick,
    hle: Option<HleFirmware>,
    busy_until: Cycles,
    stop_reason: Option<StopReason>,
    has_reported_snow: bool,
}

impl snapshot::SavedState for SavedState {
    fn visit_memories(&mut self, visit: &mut dyn FnMut(&mut SavedMemory)) {
        visit(&mut self.board.ram);
    }
}

impl Spectrum {
    /// Records that `range` has been loaded under the current memory map.
    pub fn record_load(&mut self, range: RangeInclusive<u16>) {
        let Some(loaded) = &mut self.loaded else {
            return;
        };
        for slot_start in (RAM..=u16::MAX).step_by(PAGE_SIZE) {
            let first = slot_start.max(*range.start());
            let last = (slot_start | (PAGE_SIZE - 1) as u16).min(*range.end());
            let page = self.board.memory.find_page(slot_start);
            let offsets = page.to_physical(first).offset..page.to_physical(last).offset + 1;
            loaded.offsets.extend((first <= last).then_some(offsets));
        }
        loaded.addresses.push(range);
    }

    pub fn save_state(&self) -> SavedState {
        SavedState {
            cpu: self.cpu,
            board: self.board.snapshot(),
            tick: self.tick,
            hle: self.hle.clone(),
            busy_until: self.busy_until,
            stop_reason: self.stop_reason,
            has_reported_snow: self.has_reported_snow,
        }
    }

    pub fn restore_state(&mut self, state: &SavedState) {
        (self.cpu, self.tick) = (state.cpu, state.tick);
        self.board.restore(&state.board);
        self.hle.clone_from(&state.hle);
        (self.busy_until, self.stop_reason) = (state.busy_until, state.stop_reason);
        self.has_reported_snow = state.has_reported_snow;
    }

    /// Hashes the state, with times relative to now.
    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        let now = self.board.time(self.tick);
        let remaining =
            (self.busy_until != AT_NEXT_INTERRUPT).then(|| self.busy_until.0.saturating_sub(now.0));
        (self.cpu, self.tick.0, &self.hle).hash(hasher);
        (remaining, self.stop_reason, self.has_reported_snow).hash(hasher);
        self.board.hash_state(self.tick, hasher);
    }
}
