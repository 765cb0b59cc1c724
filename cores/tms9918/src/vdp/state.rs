//! Saves, restores and hashes the state. Caches are invalidated or rebuilt, never saved.

use core::hash::{Hash, Hasher};

use super::{Vdp, VdpState};
use crate::layout::Layout;
use crate::rows::{CachedBlock, RowDependencies};
use crate::slots::Schedule;

impl Vdp {
    /// Saves the state.
    pub fn snapshot(&self) -> VdpState {
        VdpState {
            vram: self.vram[..].into(),
            ..self.snapshot_without_vram()
        }
    }

    /// Saves the state for [`restore_with`](Self::restore_with), whose caller keeps the memory.
    pub fn snapshot_without_vram(&self) -> VdpState {
        VdpState {
            registers: self.registers,
            ports: self.ports.clone(),
            frames: self.frames,
            frame_start: self.frame_start,
            frame_end: self.frame_end,
            sprites: self.sprites.snapshot(),
            vram: Default::default(),
        }
    }

    /// Returns to `state`, which must be of the same [`Variant`](crate::Variant). Each pixel is exact
    /// again once the beam has passed it.
    pub fn restore(&mut self, state: &VdpState) {
        self.restore_with(state, |vram| vram.copy_from_slice(&state.vram));
    }

    /// As [`restore`](Self::restore), but `restore_vram` fills the memory.
    pub fn restore_with(&mut self, state: &VdpState, restore_vram: impl FnOnce(&mut [u8])) {
        restore_vram(&mut self.vram);
        if self.registers == state.registers {
            self.sprites.update_index(&self.layout, &self.vram);
        } else {
            self.registers = state.registers;
            self.layout = Layout::new(self.variant, self.registers);
            (self.usage, self.schedule) = (self.layout.usage(), Schedule::of(self.layout.mode));
            self.renderer
                .colour_table
                .set_backdrop(self.registers[7] & 0x0F);
            self.sprites.rebuild_index(&self.layout, &self.vram);
        }
        (self.row_dependencies, self.cached_block) = (RowDependencies::new(), CachedBlock::NONE);
        self.ports.clone_from(&state.ports);
        self.frames = state.frames;
        (self.frame_start, self.frame_end) = (state.frame_start, state.frame_end);
        self.sprites.restore(&state.sprites);
        self.renderer.restart_at(state.sprites.position);
    }

    /// Hashes all that affects later output, with times relative to the start of the frame. The last
    /// call that took a time must be [`run_to`](Self::run_to).
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        (self.registers, self.sprites.snapshot()).hash(hasher);
        self.ports.hash_relative(self.frame_start, hasher);
        hasher.write(&self.vram);
    }
}
