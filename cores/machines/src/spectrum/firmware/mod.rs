//! High-level emulation (HLE) of the BASIC ROM, and the trap that loads a tape block for a real ROM.
//!
//! Nearly all of the HLE ROM is HALT. When the CPU halts at an entry point, the call executes in
//! steps, each at about the time when the ROM would execute it, and a real RET ends it.

mod calls;
mod channels;
mod context;
mod edges;
mod key_tables;
mod keyboard;
mod load;
mod print;
mod reports;
mod rom;
mod screen;
mod start;
mod steps;
pub mod variables;

use core::ops::Range;

use super::firmware_state::HleFirmware;
use super::memory::RAM;
use crate::{Fault, Machine, StopReason};
pub use calls::PAUSE_1;
use calls::STACK_BC;
pub use channels::Stream;
pub use context::Firmware;
pub use key_tables::format_keyword;
use rom::ERROR_1;
pub use rom::{DATA, EDITOR_ROM, FONT, ROM};
pub use screen::Attribute;
pub use start::{MIN_RAMTOP, UserCall};

fn is_among(ranges: &[Range<u16>], address: u16) -> bool {
    ranges.iter().any(|range| range.contains(&address))
}

impl HleFirmware {
    /// Whether the real ROM may have left another byte in the RAM at `address`.
    pub fn lacks_variable(&self, address: u16) -> bool {
        let is_started_by_basic = !self.basic_stack.is_empty();
        self.basic_stack.contains(&address)
            || self.is_128_basic && is_among(variables::EDITOR_STATE, address)
            || is_started_by_basic && is_among(variables::INTERPRETER_STATE, address)
            || (is_started_by_basic || self.has_used_calculator)
                && is_among(variables::CALCULATOR_STATE, address)
    }
}

impl Firmware<'_> {
    /// Whether the CPU, which has halted in the HLE firmware, has returned from a `USR`.
    pub fn has_returned_to_basic(&mut self) -> bool {
        let cpu = self.machine.cpu;
        let has_returned = cpu.pc - 1 == STACK_BC
            && self.hle().exit_stack == Some(cpu.sp)
            && self.machine.board.memory.paging().has_basic_rom();
        if has_returned && cpu.hl_alt != start::CALCULATOR_POINTER {
            self.report_unmodelled("a return to BASIC with HL' changed from $2758");
            self.machine.cpu.hl_alt = start::CALCULATOR_POINTER;
        }
        has_returned
    }

    /// Starts or continues the call of a CPU that has halted in the HLE firmware.
    pub fn handle_trap(&mut self) -> Result<(), StopReason> {
        if !self.machine.board.memory.paging().has_basic_rom() {
            let feature = "the 128K's editor ROM, which the program has paged in and entered";
            return Err(StopReason::Fault(Fault::MissingFeature { feature }));
        }
        match self.machine.cpu.pc - 1 {
            ERROR_1 => Err(self.report_error()),
            address => (self.enter(address).and_then(|()| self.run_call_steps()))
                .map_err(StopReason::Fault),
        }
    }

    /// Whether BASIC's `PEEK` of `address` would give the same byte with the real ROM.
    pub fn has_real_value(&self, address: u16) -> bool {
        !self.machine.lacks_firmware_data(address)
            && !(FONT..RAM).contains(&address)
            && !is_among(variables::INTERPRETER_STATE, address)
            && !is_among(variables::CALCULATOR_STATE, address)
    }
}
