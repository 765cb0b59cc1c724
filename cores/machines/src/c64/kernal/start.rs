//! The machine's state at a program's first instruction.

use core::ops::RangeInclusive;

use beamcheck_mos6502::{Mos6502, flag};
use beamcheck_vic2::VideoStandard;

use super::addresses::{AFTER_STATEMENT, AFTER_SYS, LOAD_FOR_BASIC};
use super::call::{Call, Memory};
use super::firmware::HleFirmware;
use super::routines::Routine;
use super::variables::{
    self as variable, END_OF_PROGRAM, LINE_NUMBER, STATEMENT_POINTER, SYS_ADDRESS, UnknownVariables,
};
use super::{run, system};
use crate::c64::basic_text::{BASIC_START, SysStatement};
use crate::c64::board::Board;

/// The RAM that the firmware clears or fills: its work areas, the top of the stack, the screen.
pub const INITIALIZED_RANGES: [RangeInclusive<u16>; 2] = [0x0000..=0x00FF, 0x01F7..=0x07E7];

/// The variables that are not zero, apart from those that the reset calls set.
#[rustfmt::skip]
const WORDS: &[(u16, u16)] = &[
    // The stack of temporary strings, whose last entry was "READY.".
    (0x17, 0x0016), (0x1A, 0xA376),
    (0x24, 0xBDB3),
    // An empty program's end three times, and its DATA pointer.
    (0x2D, 0x0803), (0x2F, 0x0803), (0x31, 0x0803), (0x41, 0x0800),
    (variable::TAPE_BUFFER_POINTER, 0x033C),
    (0x01F7, AFTER_SYS - 1), (0x01F9, AFTER_STATEMENT - 1), (0x01FC, 0xA679), (0x01FE, 0xE39C),
];

#[rustfmt::skip]
const BYTES: &[(u16, u8)] = &[
    // What printing the start-up message and reading a command leave.
    (0x07, b'"'), (0x0B, 0x4C), (0x0F, 4), (0x19, 10), (0x47, 0x24), (0x72, 0xA3), (0xC2, 0xA0),
    (0xD7, b'\r'), (0xFF, b' '), (0x01FB, 0xA7),
    (variable::STOP_ROW, 0xFF), (variable::LAST_KEY, 64), (variable::CURRENT_KEY, 64),
    (variable::CURSOR_OFF, 1), (variable::BLINK_COUNTDOWN, 2), (variable::CODE_UNDER_CURSOR, b' '),
    (variable::COLOUR_UNDER_CURSOR, 14),
];

const INPUT_BUFFER: u16 = 0x0200;

impl HleFirmware {
    /// Leaves the board as it is at the prompt, after a command that has cleared the screen.
    pub fn boot(board: &mut Board) -> Self {
        board.map.ram()[2..0x400].fill(0);
        board.map.ram()[usize::from(BASIC_START - 1)..][..3].fill(0);
        board.poke(variable::SCREEN_PAGE, 4);
        run_instantly(system::reset_vectors, board);
        run_instantly(system::reset_screen, board);
        poke_word(board, variable::MEMORY_BOTTOM, BASIC_START - 1);
        poke_word(board, variable::MEMORY_TOP, 0xA000);
        run_instantly(run::reset_vectors, board);
        run_instantly(run::reset_variables, board);
        for &(address, word) in WORDS {
            poke_word(board, address, word);
        }
        for &(address, byte) in BYTES {
            board.poke(address, byte);
        }
        let is_pal = board.vic.standard() == VideoStandard::Pal;
        board.poke(variable::IS_PAL, is_pal.into());
        // One frame passes, so that the framebuffer is complete and a PAL chip's raster flag is set.
        board.state.now = board.frame_cycles();
        board.catch_up();
        run_instantly(system::reset_devices, board);
        Self {
            unknown: UnknownVariables::at_start(),
            ..Self::default()
        }
    }

    /// Does what RUN does up to `statement`, or else what a typed SYS does, and returns the CPU
    /// that is about to run `entry`.
    pub fn start_program(
        &mut self,
        board: &mut Board,
        entry: u16,
        statement: Option<SysStatement>,
    ) -> Mos6502 {
        self.has_sys_line = statement.is_some();
        poke_word(board, SYS_ADDRESS, entry);
        poke_word(board, variable::FAC + 3, entry.swap_bytes());
        if let Some(statement) = statement {
            let end = u16::from_le_bytes([0, 1].map(|index| board.peek(END_OF_PROGRAM + index)));
            poke_word(board, END_OF_PROGRAM + 2, end);
            poke_word(board, END_OF_PROGRAM + 4, end);
            poke_word(board, LINE_NUMBER, statement.line_number.unwrap_or(0));
            poke_word(board, STATEMENT_POINTER, statement.start);
            poke_word(board, variable::TEXT_POINTER, statement.end);
            if statement.start >= BASIC_START {
                self.unknown.record_skipped_statements();
            }
        } else {
            let command_length = 2 + entry.checked_ilog10().unwrap_or(0) as u16;
            poke_word(board, LINE_NUMBER, 0xFF00);
            poke_word(board, variable::TEXT_POINTER, INPUT_BUFFER + command_length);
            board.poke(variable::MESSAGE_MODE, 0x80);
        }
        Mos6502 {
            pc: entry,
            s: 0xF6,
            p: flag::U,
            ..Mos6502::default()
        }
    }

    /// Returns the CPU that is about to execute a typed `LOAD "name",8,1`.
    pub fn start_load_command(board: &mut Board, name: &[u8]) -> Mos6502 {
        // BASIC has copied the name to the top of its memory.
        let name_address = 0xA000 - name.len() as u16;
        board.map.ram()[usize::from(name_address)..][..name.len()].copy_from_slice(name);
        poke_word(board, variable::NAME_POINTER, name_address);
        poke_word(board, LINE_NUMBER, 0xFF00);
        board.poke(variable::NAME_LENGTH, name.len() as u8);
        board.poke(variable::SECONDARY_ADDRESS, 1);
        board.poke(variable::MESSAGE_MODE, 0x80);
        let [x, y] = BASIC_START.to_le_bytes();
        Mos6502 {
            pc: LOAD_FOR_BASIC,
            x,
            y,
            s: 0xF9,
            p: flag::U,
            ..Mos6502::default()
        }
    }
}

fn poke_word(board: &mut Board, address: u16, word: u16) {
    for (address, byte) in (address..).zip(word.to_le_bytes()) {
        board.poke(address, byte);
    }
}

/// Applies the memory effects of `routine` in zero cycles.
fn run_instantly(routine: Routine, board: &mut Board) {
    let mut memory = Memory {
        board,
        observer: &mut (),
        unknown: &mut UnknownVariables::default(),
    };
    let mut call = Call::new(Mos6502::default(), &mut memory, false);
    routine(&mut call);
    for step in call.into_plan().steps {
        step.apply(&mut memory);
    }
}
