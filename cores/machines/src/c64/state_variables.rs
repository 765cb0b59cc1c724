//! The chip state that expressions can name.

use alloc::vec::Vec;

use beamcheck_cia::{Cia, Unit};
use beamcheck_sid::VoiceRegisters;

use super::board::Board;
use crate::StateVariable;
use crate::state_variable::{StateVariables, numbered};

#[rustfmt::skip]
pub fn list_state_variables(board: &Board) -> Vec<StateVariable> {
    let (vic, sid, map) = (&board.vic, &board.state.sid, &board.map);
    let beam = board.beam();
    let cias = board.state.cias.each_ref();
    StateVariables::default()
        .one("vic.line", beam.line)
        .one("vic.cycle", beam.column)
        .one("vic.compare", vic.raster_compare())
        .one("vic.bank", map.video_bank as i64)
        .each(numbered!("cia", [1, 2], ".latch_a"), cias.map(|cia| cia.latch(Unit::A)))
        .each(numbered!("cia", [1, 2], ".latch_b"), cias.map(|cia| cia.latch(Unit::B)))
        .each(numbered!("cia", [1, 2], ".mask"), cias.map(Cia::interrupt_mask))
        .one("sid.volume", sid.chip.filter().volume())
        .each(numbered!("sid.gate", [1, 2, 3], ""), sid.chip.voices().map(VoiceRegisters::gate))
        .each(numbered!("sid.starts", [1, 2, 3], ""), sid.starts)
        .each(numbered!("sid.envelope", [1, 2, 3], ""), sid.chip.outputs().map(|it| it.envelope))
        .each(numbered!("sid.frequency", [1, 2, 3], ""), sid.chip.voices().map(VoiceRegisters::frequency))
        .each(numbered!("sid.control", [1, 2, 3], ""), sid.chip.voices().map(VoiceRegisters::control))
        .into_vec()
}
