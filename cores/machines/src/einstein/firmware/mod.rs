//! High-level emulation (HLE) of the MOS and the DOS.
//!
//! Their memory contains HALT. When the CPU halts at an entry point, it stays halted while the call
//! executes in steps, each at about the time when MOS 1.2 would execute it.

mod console;
mod dos;
mod keys;
mod mos;
mod steps;
mod variables;

pub use console::{COLUMNS, FONT, GLYPH_WIDTH};

use core::ops::RangeInclusive;

use super::state::Einstein;
use crate::z80_firmware::HALT;
use crate::{Cycles, Fault, StopReason};

/// The HLE firmware's ROM.
pub const ROM: &[u8] = &[HALT; 0x2000];
/// Where the DOS and the MOS keep their code and variables.
pub const SYSTEM: RangeInclusive<u16> = dos::ENTRY..=0xFFFF;

impl Einstein {
    /// Whether `address` is an HLE trap. A program may reuse the firmware's RAM, and a HALT that it
    /// puts there is not one.
    pub fn is_trap(&self, address: u16) -> bool {
        (SYSTEM.contains(&address) || address == mos::BREAK || self.memory.rom_covers(address))
            && (0..3).all(|ahead| self.memory.read(address.wrapping_add(ahead)) == HALT)
    }

    /// Whether real firmware may have another byte at `address`. The DOS is never real.
    pub fn lacks_data(&self, address: u16) -> bool {
        let replaces_mos = self.hle.replaces_mos;
        match address {
            ..0x4000 if self.memory.rom_covers(address) => replaces_mos,
            // The jumps to the warm boot, the DOS and the MOS.
            0..=2 | 5..=10 | dos::COMMAND_LENGTH => false,
            // The I/O byte and the drive; the file control block and the command line.
            3 | 4 | 0x5C..=0xFF | dos::ENTRY..variables::VECTORS => true,
            mos::BREAK..=0x3A => replaces_mos,
            variables::VECTORS.. => {
                replaces_mos
                    && !variables::MAINTAINED
                        .iter()
                        .any(|range| range.contains(&address))
            }
            _ => false,
        }
    }

    /// When the step in progress ends, if the CPU is in a call.
    pub fn firmware_busy_until(&self) -> Option<Cycles> {
        let is_in_call = self.cpu.halted && self.cpu.pc == mos::IN_CALL + 1;
        Some(self.hle.busy_until).filter(|&end| is_in_call && self.now < end)
    }

    /// Starts or continues a call, if the CPU has halted at a trap. Returns an error if the run must
    /// stop.
    pub fn handle_trap(&mut self) -> Result<(), StopReason> {
        let address = self.cpu.pc.wrapping_sub(1);
        if !self.cpu.halted || self.firmware_busy_until().is_some() || !self.is_trap(address) {
            return Ok(());
        }
        if let Some(fault) = self.hle.fault {
            return Err(StopReason::Fault(fault));
        }
        match address {
            dos::ENTRY => dos::dispatch(&mut self.cpu, &mut self.memory),
            dos::WARM_BOOT => Err(StopReason::Exit(0)),
            dos::EDIT_LINE => Err(StopReason::Fault(Fault::missing_call(
                "line-editing key",
                self.cpu.a,
            ))),
            _ => {
                let result = self.enter_mos(address).and_then(|()| self.run_call_steps());
                self.hle.fault = result.err();
                result.map_err(StopReason::Fault)
            }
        }
    }

    /// Saves the current step's remaining cycles until the CPU returns to its call.
    pub fn suspend_call(&mut self) {
        self.hle.fault = None;
        if let Some(end) = self.firmware_busy_until() {
            self.hle.calls.suspend(end - self.now);
            self.hle.busy_until = self.now;
        }
    }

    /// Adds the DOS to a machine whose MOS has started, and prepares the CPU for a program.
    pub fn install_dos(&mut self) {
        dos::install(&mut self.memory, &mut self.cpu);
        // A real MOS has been counting since reset.
        self.memory.write_bytes(variables::CLOCK, b"000000");
    }
}
