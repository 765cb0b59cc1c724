//! CHRIN from the keyboard and the screen: the user edits a line, which is then read from the screen.
//!
//! X and Y are on the stack from `READ_LINE` to `LEAVE_LINE_INPUT`.

use beamcheck_mos6502::flag;

use super::addresses::{ECHO_KEY, LEAVE_LINE_INPUT, READ_LINE, WAIT_FOR_KEY};
use super::call::Call;
use super::variables::{
    COLUMN, INPUT_DEVICE, INPUT_ROW, KEY_BUFFER, KEY_COUNT, LAST_CHARACTER, LAST_COLUMN,
    LINE_POINTER, NO_LINE_INSERTION, OUTPUT_DEVICE, QUOTE_MODE, READS_FROM_SCREEN, ROW,
    SCREEN_DEVICE,
};
use super::{editor, keys, lines};

/// The column after the last character to be read.
const INPUT_END: u16 = 0xC8;
const INPUT_COLUMN: u16 = INPUT_ROW + 1;
const RETURN: u8 = b'\r';

pub fn read_keyboard(call: &mut Call<'_, '_>) {
    let position = [call.read(ROW), call.read(COLUMN)];
    call.write_bytes(INPUT_ROW, &position);
    call.jump_to(READ_LINE);
}

pub fn read_screen(call: &mut Call<'_, '_>) {
    call.write(READS_FROM_SCREEN, SCREEN_DEVICE);
    let last_column = call.read(LAST_COLUMN);
    call.write(INPUT_END, last_column);
    call.jump_to(READ_LINE);
}

/// Continues the line that is being read, or waits for a new one.
pub fn continue_line(call: &mut Call<'_, '_>) {
    call.spend(5);
    match call.read(READS_FROM_SCREEN) {
        0 => call.jump_to(WAIT_FOR_KEY),
        _ => read_cell(call),
    }
}

pub fn handle_key(call: &mut Call<'_, '_>) {
    const LOAD_AND_RUN: u8 = 0x83;
    const COMMANDS: &[u8] = b"LOAD\rRUN\r";
    editor::hide_cursor(call);
    call.run_subroutine(keys::take_key);
    call.spend(17);
    match call.cpu.a {
        LOAD_AND_RUN => {
            call.write_bytes(KEY_BUFFER, COMMANDS);
            call.write(KEY_COUNT, COMMANDS.len() as u8);
            call.spend(130);
            call.jump_to(WAIT_FOR_KEY);
        }
        RETURN => accept_line(call),
        _ => call.jump_to(ECHO_KEY),
    }
}

fn accept_line(call: &mut Call<'_, '_>) {
    let (line, last_column) = (call.read_word(LINE_POINTER), call.read(LAST_COLUMN));
    let is_used = |&column: &u8| call.read(line.wrapping_add(column.into())) != b' ';
    let last_used_column = (1..=last_column).rev().find(is_used).unwrap_or(0);
    let end = last_used_column.wrapping_add(1);
    call.write(READS_FROM_SCREEN, last_column);
    call.write(INPUT_END, end);
    for address in [NO_LINE_INSERTION, COLUMN, QUOTE_MODE] {
        call.write(address, 0);
    }
    call.spend(60 + 14 * u32::from(last_column - last_used_column));
    // Unless the cursor has left the line of the prompt, the input starts after the prompt.
    let (input_row, mut row) = (call.read(INPUT_ROW), call.read(ROW));
    if input_row < 0x80 && row != input_row {
        row = lines::select_line_start(call, row);
    }
    if row == input_row {
        let column = call.read(INPUT_COLUMN);
        call.write(COLUMN, column);
        if column >= end {
            return end_line(call);
        }
    }
    read_cell(call);
}

fn read_cell(call: &mut Call<'_, '_>) {
    let (line, column) = (call.read_word(LINE_POINTER), call.read(COLUMN));
    let code = call.read(line.wrapping_add(column.into()));
    // A reversed character in quotes is a control code.
    let is_control = code >= 0x80 && call.read(QUOTE_MODE) != 0;
    let is_letter = code & 0x20 == 0 && !is_control;
    let character = code & 0x3F | (code & 0x40) << 1 | u8::from(is_letter) << 6;
    call.set_flag(flag::V, code & 0x20 != 0);
    call.increment(COLUMN);
    if character == b'"' {
        call.update(QUOTE_MODE, |mode| mode ^ 1);
    }
    call.use_stack(2);
    call.spend(62);
    if column == call.read(INPUT_END) {
        return end_line(call);
    }
    call.write(LAST_CHARACTER, character);
    call.jump_to(LEAVE_LINE_INPUT);
}

fn end_line(call: &mut Call<'_, '_>) {
    call.write(READS_FROM_SCREEN, 0);
    call.spend(23);
    if call.read(INPUT_DEVICE) == SCREEN_DEVICE || call.read(OUTPUT_DEVICE) != SCREEN_DEVICE {
        call.cpu.a = RETURN;
        call.run_subroutine(editor::print_character);
    }
    call.write(LAST_CHARACTER, RETURN);
    call.jump_to(LEAVE_LINE_INPUT);
}

pub fn return_character(call: &mut Call<'_, '_>) {
    /// The code of π on the screen, and its token in BASIC.
    const PI: [u8; 2] = [0xDE, 0xFF];
    call.cpu.a = call.read(LAST_CHARACTER);
    call.compare(call.cpu.a, PI[0]);
    if call.cpu.a == PI[0] {
        call.set_result(PI[1]);
    }
    call.set_flag(flag::C, false);
    call.spend(16);
}
