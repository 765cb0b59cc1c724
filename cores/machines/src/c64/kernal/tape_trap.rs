//! Serves a real KERNAL's LOAD from a `.t64` image, which has no signal for the ROM to decode.

use beamcheck_mos6502::Mos6502;

use super::addresses::LOAD_FROM_TAPE;
use super::call::{Call, Memory};
use super::load;
use super::variables::UnknownVariables;
use crate::c64::board::Board;
use crate::{Access, Observer, Region};

/// Puts a JAM at the start of the tape routine, unless `kernal` has other code there.
pub fn insert_tape_trap(kernal: &mut [u8]) {
    let code = &mut kernal[usize::from(LOAD_FROM_TAPE - 0xE000)..];
    if code.starts_with(&[0x20, 0xD0, 0xF7]) {
        code[0] = 0x02;
    }
}

pub fn is_tape_trap(address: u16, board: &Board) -> bool {
    address == LOAD_FROM_TAPE
        && board.state.tape.is_some()
        && board.map.region(address, Access::Read) == Region::Rom
}

pub fn serve_tape_load(cpu: &mut Mos6502, board: &mut Board, observer: &mut dyn Observer) {
    let mut memory = Memory {
        board,
        observer,
        unknown: &mut UnknownVariables::default(),
    };
    let mut call = Call::new(*cpu, &mut memory, false);
    load::load_from_tape(&mut call);
    let plan = call.into_plan();
    *cpu = Mos6502 {
        pc: plan.jump_target.unwrap_or(cpu.pc),
        jam: None,
        ..plan.registers
    };
}
