//! The screen editor's characters and control codes, and its blinking cursor.

use beamcheck_mos6502::{Mos6502, flag};

use super::addresses::CONTROL_TAPE_MOTOR;
use super::call::{Call, Step};
use super::key_tables::COLOUR_CODES;
use super::lines;
use super::tables::{HEIGHT, WIDTH};
use super::variables::{
    BLINK_COUNTDOWN, BLINK_PHASE, CHARSET_LOCK, CODE_UNDER_CURSOR, COLOUR_POINTER,
    COLOUR_UNDER_CURSOR, COLUMN, CURSOR_OFF, LAST_CHARACTER, LAST_COLUMN, LINE_POINTER, QUOTE_MODE,
    READS_FROM_SCREEN, ROW, TEXT_COLOUR,
};
use crate::c64::unmodelled::Feature;

const REVERSE_MODE: u16 = 0xC7;
/// The number of inserted cells that are still to be filled.
const INSERT_COUNT: u16 = 0xD8;
const MAX_COLUMN: u8 = 2 * WIDTH - 1;
const REVERSED: u8 = 0x80;

// Control codes.
const LOCK_CHARSET: u8 = 8;
const UNLOCK_CHARSET: u8 = 9;
const RETURN: u8 = 13;
const LOWER_CASE: u8 = 14;
const DOWN: u8 = 17;
const REVERSE_ON: u8 = 18;
const HOME: u8 = 19;
const DELETE: u8 = 20;
const RIGHT: u8 = 29;
const SHIFT_RETURN: u8 = 141;
const UPPER_CASE: u8 = 142;
const UP: u8 = 145;
const REVERSE_OFF: u8 = 146;
const CLEAR: u8 = 147;
const INSERT: u8 = 148;
const LEFT: u8 = 157;

/// Prints A. It keeps A, X and Y, clears C and enables IRQ.
pub fn print_character(call: &mut Call<'_, '_>) {
    let Mos6502 { a, x, y, .. } = call.cpu;
    call.require_binary_mode();
    call.write(LAST_CHARACTER, a);
    call.write(READS_FROM_SCREEN, 0);
    call.spend(if a < 0x80 { 74 } else { 83 });
    call.nest(3, |call| interpret(call, a));
    if call.read(INSERT_COUNT) != 0 {
        call.update(QUOTE_MODE, |mode| mode >> 1);
    }
    for address in [LINE_POINTER, LINE_POINTER + 1, COLUMN, ROW] {
        let value = call.read(address);
        call.defer(Step::Verify(address, value));
    }
    (call.cpu.x, call.cpu.y) = (x, y);
    call.set_result(a);
    call.set_flag(flag::C | flag::I, false);
}

/// The ROM continues with a cursor that is outside its line or the screen, and corrupts memory.
fn check_cursor(call: &mut Call<'_, '_>) {
    let last_column = call.read(LAST_COLUMN);
    let last_cell = (call.read_word(LINE_POINTER) & 0x3FF) + u16::from(last_column);
    if ![WIDTH - 1, MAX_COLUMN].contains(&last_column)
        || call.read(COLUMN) > last_column
        || last_cell >= u16::from(WIDTH) * u16::from(HEIGHT)
    {
        call.report(Feature::InvalidEditorState);
    }
}

fn interpret(call: &mut Call<'_, '_>, character: u8) {
    if character & 0x60 != 0 || matches!(character, DELETE | INSERT | RIGHT | LEFT | DOWN | UP) {
        check_cursor(call);
    }
    if character & 0x60 != 0 {
        if character == b'"' {
            call.update(QUOTE_MODE, |mode| mode ^ 1);
        }
        let reverse = if call.read(REVERSE_MODE) != 0 {
            REVERSED
        } else {
            0
        };
        call.spend(if character < 0x80 { 31 } else { 11 });
        return put_code(call, to_screen_code(character) | reverse);
    }
    // In quotes and in inserted cells, a control code is displayed instead of executed.
    let is_quoted = call.read(QUOTE_MODE) != 0 && character != DELETE;
    let is_inserted = call.read(INSERT_COUNT) != 0 && character != INSERT;
    match character {
        RETURN | SHIFT_RETURN => start_new_line(call),
        _ if is_quoted || is_inserted => {
            call.spend(16);
            put_code(call, character & 0x1F | (character & 0x80) >> 1 | REVERSED);
        }
        DELETE => delete_character(call),
        INSERT => insert_space(call),
        RIGHT => move_right(call),
        LEFT => {
            call.spend(39);
            move_left(call);
        }
        DOWN => move_down(call),
        UP => move_up(call),
        _ => change_mode(call, character),
    }
}

/// The control codes that the ROM also compares with every colour code.
fn change_mode(call: &mut Call<'_, '_>, character: u8) {
    match character {
        CLEAR => return call.run_subroutine(lines::clear_screen),
        HOME => call.run_subroutine(lines::move_home),
        REVERSE_ON => call.write(REVERSE_MODE, REVERSE_ON),
        REVERSE_OFF => call.write(REVERSE_MODE, 0),
        LOWER_CASE => _ = call.update(0xD018, |pointers| pointers | 2),
        UPPER_CASE => _ = call.update(0xD018, |pointers| pointers & !2),
        LOCK_CHARSET => _ = call.update(CHARSET_LOCK, |lock| lock | 0x80),
        UNLOCK_CHARSET => _ = call.update(CHARSET_LOCK, |lock| lock & 0x7F),
        _ => {}
    }
    let colour = COLOUR_CODES.iter().position(|&code| code == character);
    if let Some(colour) = colour {
        call.write(TEXT_COLOUR, colour as u8);
    }
    call.use_stack(2);
    call.spend(80 + 11 * (16 - colour.unwrap_or(0) as u32));
}

fn to_screen_code(character: u8) -> u8 {
    match character {
        ..64 => character,
        64..96 | 160..192 => character - 64,
        96..128 => character - 32,
        255 => 94,
        _ => character - 128,
    }
}

fn put_code(call: &mut Call<'_, '_>, code: u8) {
    if call.read(INSERT_COUNT) != 0 {
        call.decrement(INSERT_COUNT);
    }
    call.write(BLINK_COUNTDOWN, 2);
    call.nest(2, |call| call.run_subroutine(lines::update_colour_pointer));
    let (line, column) = (call.read_word(LINE_POINTER), call.read(COLUMN));
    let colour = call.read(TEXT_COLOUR);
    call.spend(48);
    lines::store_cell(call, line, column, code, colour);
    call.run_subroutine(advance_cursor);
}

fn advance_cursor(call: &mut Call<'_, '_>) {
    update_row_at_end(call);
    let (column, last_column) = (call.increment(COLUMN), call.read(LAST_COLUMN));
    call.spend(20);
    if column > last_column {
        match last_column {
            MAX_COLUMN => wrap_to_next_line(call),
            _ => lines::extend_line(call, true),
        }
    }
}

/// Moves the cursor's row down if it is about to leave the end of one.
fn update_row_at_end(call: &mut Call<'_, '_>) {
    let column = call.read(COLUMN);
    if column != WIDTH - 1 {
        call.set_flag(flag::V, false);
        call.spend(14);
    }
    if [WIDTH - 1, MAX_COLUMN].contains(&column) && call.read(ROW) != HEIGHT {
        call.increment(ROW);
    }
    call.use_stack(2);
    call.spend(32);
}

/// Goes to the start of the next logical line, once the cursor's row has moved down.
fn wrap_to_next_line(call: &mut Call<'_, '_>) {
    call.decrement(ROW);
    call.run_subroutine(lines::move_to_next_line);
    call.write(COLUMN, 0);
    call.spend(14);
}

fn start_new_line(call: &mut Call<'_, '_>) {
    for address in [INSERT_COUNT, REVERSE_MODE, QUOTE_MODE, COLUMN] {
        call.write(address, 0);
    }
    call.spend(20);
    call.run_subroutine(lines::move_to_next_line);
}

fn move_right(call: &mut Call<'_, '_>) {
    let column = call.read(COLUMN);
    update_row_at_end(call);
    call.write(COLUMN, column.wrapping_add(1));
    call.spend(48);
    if column >= call.read(LAST_COLUMN) {
        wrap_to_next_line(call);
    }
}

/// Returns the new column, unless the cursor is at home.
fn move_left(call: &mut Call<'_, '_>) -> Option<u8> {
    let column = call.read(COLUMN);
    call.use_stack(2);
    if column > 0 {
        if column == WIDTH {
            call.decrement(ROW);
        }
        call.set_flag(flag::V, false);
        call.write(COLUMN, column - 1);
        call.spend(48);
        return Some(column - 1);
    }
    call.spend(24);
    if call.read(ROW) == 0 {
        call.write(COLUMN, 0);
        return None;
    }
    call.decrement(ROW);
    call.nest(2, |call| call.run_subroutine(lines::locate_cursor));
    let last_column = call.read(LAST_COLUMN);
    call.write(COLUMN, last_column);
    call.spend(10);
    Some(last_column)
}

fn move_down(call: &mut Call<'_, '_>) {
    let column = call.read(COLUMN);
    let column_below = call.add(column, WIDTH);
    call.spend(64);
    if column_below <= call.read(LAST_COLUMN) {
        call.increment(ROW);
        return call.write(COLUMN, column_below);
    }
    call.write(COLUMN, column % WIDTH);
    call.set_flag(flag::V, false);
    call.spend(24);
    call.run_subroutine(lines::move_to_next_line);
}

fn move_up(call: &mut Call<'_, '_>) {
    call.spend(32);
    if call.read(ROW) == 0 {
        return;
    }
    call.decrement(ROW);
    let column = call.read(COLUMN);
    call.set_flag(flag::V, false);
    call.spend(19);
    match column.checked_sub(WIDTH) {
        Some(column_above) => call.write(COLUMN, column_above),
        None => call.run_subroutine(lines::locate_cursor),
    }
}

fn delete_character(call: &mut Call<'_, '_>) {
    let is_within_line = call.read(COLUMN) > 0;
    call.spend(14);
    let Some(column) = move_left(call) else {
        return;
    };
    let (line, last_column) = (call.read_word(LINE_POINTER), call.read(LAST_COLUMN));
    if is_within_line {
        call.run_subroutine(lines::update_colour_pointer);
    }
    for column in column..last_column {
        call.spend(38);
        lines::copy_cell(call, (line, column + 1), (line, column));
    }
    blank_cell(call, line, last_column);
}

fn insert_space(call: &mut Call<'_, '_>) {
    let (column, last_column) = (call.read(COLUMN), call.read(LAST_COLUMN));
    let line = call.read_word(LINE_POINTER);
    call.spend(38);
    if call.read(line.wrapping_add(last_column.into())) != b' ' || column == last_column {
        if last_column == MAX_COLUMN {
            return;
        }
        call.run_subroutine(|call| lines::extend_line(call, false));
    }
    call.run_subroutine(lines::update_colour_pointer);
    let (line, last_column) = (call.read_word(LINE_POINTER), call.read(LAST_COLUMN));
    for column in (column..last_column).rev() {
        call.spend(38);
        lines::copy_cell(call, (line, column), (line, column + 1));
    }
    blank_cell(call, line, column);
    call.increment(INSERT_COUNT);
}

fn blank_cell(call: &mut Call<'_, '_>, line: u16, column: u8) {
    let colour = call.read(TEXT_COLOUR);
    call.spend(24);
    lines::store_cell(call, line, column, b' ', colour);
}

/// The part of the IRQ handler that reverses the cursor's cell every 20 jiffies.
pub fn blink_cursor(call: &mut Call<'_, '_>) {
    call.jump_to(CONTROL_TAPE_MOTOR);
    call.spend(6);
    if call.read(CURSOR_OFF) != 0 {
        return;
    }
    call.spend(7);
    if call.decrement(BLINK_COUNTDOWN) != 0 {
        return;
    }
    call.write(BLINK_COUNTDOWN, 20);
    let phase = call.read(BLINK_PHASE);
    call.write(BLINK_PHASE, (phase >> 1) + (!phase & 1));
    let code_address = get_cursor_address(call, LINE_POINTER);
    let code = call.read(code_address);
    let mut colour = call.read(COLOUR_UNDER_CURSOR);
    if phase & 1 == 0 {
        call.write(CODE_UNDER_CURSOR, code);
        call.run_subroutine(lines::update_colour_pointer);
        let colour_address = get_cursor_address(call, COLOUR_POINTER);
        let covered_colour = call.read(colour_address);
        call.write(COLOUR_UNDER_CURSOR, covered_colour);
        colour = call.read(TEXT_COLOUR);
        call.spend(23);
    }
    call.use_stack(2);
    call.spend(55);
    write_cursor_cell(call, code ^ REVERSED, colour);
}

/// Restores the cell under the cursor, if the cursor is showing.
pub fn hide_cursor(call: &mut Call<'_, '_>) {
    if call.read(BLINK_PHASE) != 0 {
        call.write(BLINK_PHASE, 0);
        call.write(BLINK_COUNTDOWN, 2);
        let (code, colour) = (call.read(CODE_UNDER_CURSOR), call.read(COLOUR_UNDER_CURSOR));
        call.run_subroutine(lines::update_colour_pointer);
        call.spend(50);
        write_cursor_cell(call, code, colour);
    }
}

fn get_cursor_address(call: &mut Call<'_, '_>, pointer: u16) -> u16 {
    let column = call.read(COLUMN);
    call.read_word(pointer).wrapping_add(column.into())
}

fn write_cursor_cell(call: &mut Call<'_, '_>, code: u8, colour: u8) {
    for (pointer, value) in [(LINE_POINTER, code), (COLOUR_POINTER, colour)] {
        let address = get_cursor_address(call, pointer);
        call.write(address, value);
    }
}
