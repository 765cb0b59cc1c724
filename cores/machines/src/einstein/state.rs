//! The machine's components, and the part of them that a snapshot holds.

use alloc::boxed::Box;
use core::hash::{Hash, Hasher};

use beamcheck_z80::Z80;

use super::clock::{to_cpu, to_phase};
use super::devices::{DeviceState, Devices};
use super::firmware_state::HleFirmware;
use super::memory::Memory;
use crate::snapshot::{self, SavedMemory};
use crate::text_reader::Glyph;
use crate::{Cycles, VramTiming};

/// The glyphs of the codes from 0 to `~`.
pub type Font = [Glyph; 127];

pub struct SavedState {
    cpu: Z80,
    ram: SavedMemory,
    is_rom_paged_in: bool,
    devices: DeviceState,
    hle: HleFirmware,
    now: Cycles,
    frame_end: Cycles,
}

impl snapshot::SavedState for SavedState {
    fn visit_memories(&mut self, visit: &mut dyn FnMut(&mut SavedMemory)) {
        visit(&mut self.ram);
        visit(&mut self.devices.vram);
    }
}

#[derive(Clone)]
pub struct Einstein {
    pub cpu: Z80,
    pub memory: Box<Memory>,
    pub devices: Box<Devices>,
    pub hle: HleFirmware,
    /// The font that was in VRAM when the program started.
    pub boot_font: Font,
    pub now: Cycles,
    pub frame_end: Cycles,
}

impl Einstein {
    pub fn new(memory: Box<Memory>, timing: VramTiming) -> Self {
        let devices = Box::new(Devices::new(timing));
        Self {
            cpu: Z80::default(),
            frame_end: to_cpu(devices.vdp.frame_end()),
            memory,
            devices,
            hle: HleFirmware::default(),
            boot_font: [[0; _]; _],
            now: Cycles(0),
        }
    }

    pub fn save_state(&self) -> SavedState {
        SavedState {
            cpu: self.cpu,
            ram: SavedMemory::new(&self.memory.ram),
            is_rom_paged_in: self.memory.is_rom_paged_in,
            devices: self.devices.snapshot(),
            hle: self.hle.clone(),
            now: self.now,
            frame_end: self.frame_end,
        }
    }

    pub fn restore_state(&mut self, state: &SavedState) {
        self.cpu = state.cpu;
        state.ram.restore(&mut self.memory.ram);
        self.memory.is_rom_paged_in = state.is_rom_paged_in;
        self.devices.restore(&state.devices);
        self.hle.clone_from(&state.hle);
        (self.now, self.frame_end) = (state.now, state.frame_end);
    }

    /// Hashes the state, with times relative to now. The clocks' phase is state, because it decides
    /// which video clock each later CPU cycle falls in.
    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        (self.cpu, self.memory.is_rom_paged_in, to_phase(self.now)).hash(hasher);
        hasher.write(&self.memory.ram);
        self.devices.hash_relative(self.now, hasher);
        self.hle.hash_relative(self.now, hasher);
    }
}
