//! The chip state that expressions can name.

use alloc::vec::Vec;

use beamcheck_maria::register;
use beamcheck_mos6502::Cycle;
use beamcheck_pokey::register::{AUDCTL, IRQEN, IRQST, RANDOM, SKCTL};

use super::board::Board;
use super::header::MAX_POKEY_COUNT;
use crate::StateVariable;
use crate::state_variable::StateVariables;

/// MARIA's registers from BACKGRND up. The nameless ones hold nothing.
#[rustfmt::skip]
const MARIA: [&str; 32] = [
    "maria.backgrnd", "maria.p0c1", "maria.p0c2", "maria.p0c3",
    "",               "maria.p1c1", "maria.p1c2", "maria.p1c3",
    "",               "maria.p2c1", "maria.p2c2", "maria.p2c3",
    "maria.dpph",     "maria.p3c1", "maria.p3c2", "maria.p3c3",
    "maria.dppl",     "maria.p4c1", "maria.p4c2", "maria.p4c3",
    "maria.charbase", "maria.p5c1", "maria.p5c2", "maria.p5c3",
    "",               "maria.p6c1", "maria.p6c2", "maria.p6c3",
    "maria.ctrl",     "maria.p7c1", "maria.p7c2", "maria.p7c3",
];
#[rustfmt::skip]
const SOUND: [&str; 6] = [
    "tia.audc0", "tia.audc1", "tia.audf0", "tia.audf1", "tia.audv0", "tia.audv1",
];

/// The names of [`POKEY_WRITTEN`] and then of [`POKEY_READ`], for each of the `chips`.
macro_rules! name_pokey_registers {
    ($($chip:literal),+) => {
        [$([
            concat!($chip, ".audf1"), concat!($chip, ".audc1"),
            concat!($chip, ".audf2"), concat!($chip, ".audc2"),
            concat!($chip, ".audf3"), concat!($chip, ".audc3"),
            concat!($chip, ".audf4"), concat!($chip, ".audc4"),
            concat!($chip, ".audctl"), concat!($chip, ".irqen"), concat!($chip, ".skctl"),
            concat!($chip, ".irqst"), concat!($chip, ".random"),
        ]),+]
    };
}
const POKEYS: [[&str; 13]; MAX_POKEY_COUNT] = name_pokey_registers!("pokey", "pokey2");
const POKEY_WRITTEN: [u8; 11] = [0, 1, 2, 3, 4, 5, 6, 7, AUDCTL, IRQEN, SKCTL];
const POKEY_READ: [u8; 2] = [IRQST, RANDOM];

pub fn of(board: &Board, now: Cycle) -> Vec<StateVariable> {
    let selection = board.state.cartridge.selection;
    let registers = MARIA.into_iter().zip(register::BACKGRND..);
    let state_variables = registers
        .filter(|(name, _)| !name.is_empty())
        .fold(
            StateVariables::default(),
            |state_variables, (name, address)| {
                state_variables.one(name, board.maria.last_written(address))
            },
        )
        .one("maria.mstat", board.peek(now, register::MSTAT.into()))
        .one("riot.swcha", board.peek(now, 0x280))
        .one("riot.swchb", board.peek(now, 0x282))
        .one("riot.intim", board.peek(now, 0x284))
        .each(SOUND, board.state.sound)
        .one("cartridge.bank", selection.rom_bank)
        .one("cartridge.ram_bank", selection.ram_bank);
    (board.state.pokeys.iter().zip(POKEYS))
        .fold(state_variables, |state_variables, (socket, names)| {
            let written = POKEY_WRITTEN.map(|address| socket.chip.last_written(address));
            let base = *socket.wiring.addresses.start();
            let read = POKEY_READ.map(|address| board.peek(now, base + u16::from(address)));
            state_variables.each(names, written.into_iter().chain(read))
        })
        .into_vec()
}
