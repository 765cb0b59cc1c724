//! The HLE firmware's state, and its trap handler.

use beamcheck_mos6502::Mos6502;

use super::addresses::RESUME_TRAPS;
use super::call::{Call, Memory};
use super::pending::{PendingCall, PendingCalls};
use super::routines::find_routine;
use super::tables::is_missing_rom_byte;
use super::variables::{self, UnknownVariables};
use crate::c64::board::Board;
use crate::{Access, Fault, Observer, Region};

/// The state of the HLE firmware that is not in the machine's memory.
#[derive(Clone, Default, Hash)]
pub struct HleFirmware {
    pub(super) pending: PendingCalls,
    pub(super) unknown: UnknownVariables,
    /// Whether a BASIC program, rather than a direct command, started the machine code.
    pub(super) has_sys_line: bool,
}

impl HleFirmware {
    /// Whether the real firmware's byte at `address` may differ from the HLE firmware's.
    pub fn lacks_data(&self, address: u16, board: &Board) -> bool {
        self.unknown.contains(address) || is_missing_rom_byte(address, board)
    }

    /// Whether the JAM at `address` is an HLE trap.
    pub fn owns_trap(&self, address: u16, board: &Board) -> bool {
        board.map.region(address, Access::Read) == Region::HleFirmware
            || variables::CHRGET.contains(&address)
    }

    /// Handles the JAM at `address`: starts a call, continues one, or stops the machine.
    pub fn handle_trap(
        &mut self,
        address: u16,
        cpu: &mut Mos6502,
        board: &mut Board,
        observer: &mut dyn Observer,
    ) {
        let mut memory = Memory {
            board,
            observer,
            unknown: &mut self.unknown,
        };
        let pending = match find_routine(address) {
            Some(routine) => {
                let mut call = Call::new(*cpu, &mut memory, self.has_sys_line);
                routine(&mut call);
                self.has_sys_line = call.has_sys_line;
                Some(PendingCall::start(call.into_plan(), cpu))
            }
            None if RESUME_TRAPS.contains(&address) => self.pending.take(cpu.s),
            None => None,
        };
        match pending {
            None => memory.board.fail(Fault::MissingFirmware { address }),
            // The CPU stays at the entry point of a call that fails.
            Some(_) if memory.board.has_failed() => {}
            Some(pending) => self.pending.resume(pending, cpu, &mut memory),
        }
    }
}
