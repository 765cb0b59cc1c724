//! The editor's rows and logical lines: the cursor's position, clearing and scrolling.
//!
//! A logical line is one row, or two once text has run past the end of the first.

use beamcheck_mos6502::flag;

use super::call::{Call, Step};
use super::keys::{KEY_PORT, LINE_PORT, ONLY_STOP};
use super::tables::{HEIGHT, WIDTH};
use super::variables::{
    COLOUR_POINTER, COLUMN, INPUT_ROW, KEY_COUNT, LAST_COLUMN, LINE_LINKS, LINE_POINTER,
    NO_LINE_INSERTION, ROW, SCREEN_PAGE, TEXT_COLOUR,
};
use crate::c64::unmodelled::Feature;

const LAST_ROW: u8 = HEIGHT - 1;
const STARTS_LINE: u8 = 0x80;
const COLOUR_RAM: u16 = 0xD800;
/// Four bytes that hold the source addresses during a scroll, and are then restored.
const SCROLL_POINTERS: u16 = 0xAC;
/// The row that a growing line takes.
const INSERTED_ROW: u16 = 0x02A5;

fn get_link_address(row: u8) -> u16 {
    (LINE_LINKS as u8).wrapping_add(row).into()
}

fn starts_line(call: &mut Call<'_, '_>, row: u8) -> bool {
    call.read(get_link_address(row)) & STARTS_LINE != 0
}

fn set_starts_line(call: &mut Call<'_, '_>, row: u8, starts: bool) {
    let bit = if starts { STARTS_LINE } else { 0 };
    call.update(get_link_address(row), |link| link & !STARTS_LINE | bit);
}

/// The first of `rows` that starts a logical line.
fn find_line_start(call: &mut Call<'_, '_>, mut rows: impl Iterator<Item = u8>) -> u8 {
    rows.find(|&row| starts_line(call, row)).unwrap_or_else(|| {
        call.report(Feature::InvalidEditorState);
        0
    })
}

/// The row that starts the logical line after the one with `row`.
fn find_next_line(call: &mut Call<'_, '_>, row: u8) -> u8 {
    find_line_start(call, row.wrapping_add(1)..=HEIGHT + 1)
}

fn get_row_address(call: &mut Call<'_, '_>, row: u8) -> u16 {
    let offset = u16::from(row) * u16::from(WIDTH);
    let page = call.read(get_link_address(row)) & 3 | call.read(SCREEN_PAGE);
    let address = u16::from_le_bytes([offset as u8, page]);
    if row >= HEIGHT || address & 0x3FF != offset {
        call.report(Feature::InvalidEditorState);
    }
    address
}

fn get_colour_address(screen_address: u16) -> u16 {
    COLOUR_RAM | screen_address & 0x3FF
}

fn select_row(call: &mut Call<'_, '_>, row: u8) {
    let address = get_row_address(call, row);
    call.write_word(LINE_POINTER, address);
    call.spend(26);
}

/// Points the colour pointer at the cursor's logical line.
pub fn update_colour_pointer(call: &mut Call<'_, '_>) {
    let address = get_colour_address(call.read_word(LINE_POINTER));
    call.write_word(COLOUR_POINTER, address);
    call.set_result((address >> 8) as u8);
    call.spend(22);
}

/// Plans a store of a screen code and its colour.
pub fn store_cell(call: &mut Call<'_, '_>, line: u16, column: u8, code: u8, colour: u8) {
    for (base, value) in [(line, code), (get_colour_address(line), colour)] {
        call.defer(Step::Store(base.wrapping_add(column.into()), value));
    }
}

/// Plans a copy of a screen code and its colour. Each cell is a line's address and a column.
pub fn copy_cell(call: &mut Call<'_, '_>, source: (u16, u8), destination: (u16, u8)) {
    for get_base in [core::convert::identity, get_colour_address] {
        let [source, destination] =
            [source, destination].map(|(line, column)| get_base(line).wrapping_add(column.into()));
        call.defer(Step::Copy {
            source,
            destination,
        });
    }
}

fn clear_row(call: &mut Call<'_, '_>, row: u8) {
    call.run_subroutine(|call| select_row(call, row));
    call.run_subroutine(update_colour_pointer);
    let (line, colour) = (call.read_word(LINE_POINTER), call.read(TEXT_COLOUR));
    call.spend(35 * u32::from(WIDTH) + 7);
    for column in 0..WIDTH {
        store_cell(call, line, column, b' ', colour);
    }
}

pub fn clear_row_in_x(call: &mut Call<'_, '_>) {
    clear_row(call, call.cpu.x);
    (call.cpu.a, call.cpu.y) = (b' ', 0xFF);
    call.set_nz(call.cpu.y);
}

/// Points the line pointer at the logical line that has `row`, and returns its first row.
pub fn select_line_start(call: &mut Call<'_, '_>, row: u8) -> u8 {
    let start = find_line_start(call, (0..=row).rev());
    call.run_subroutine(|call| select_row(call, start));
    start
}

fn copy_row(call: &mut Call<'_, '_>, source: u8, destination: u8) {
    let [source, destination] = [source, destination].map(|row| get_row_address(call, row));
    call.use_stack(6);
    call.spend(27 * u32::from(WIDTH) + 147);
    for column in 0..WIDTH {
        copy_cell(call, (source, column), (destination, column));
    }
}

/// Runs `action` with the scroll's pointers overwritten, as an interrupt handler would find them.
fn with_scroll_pointers(call: &mut Call<'_, '_>, action: impl FnOnce(&mut Call<'_, '_>)) {
    let pointers = [0x28, 0x04, 0x28, 0xD8];
    for (address, value) in (SCROLL_POINTERS..).zip(pointers) {
        call.defer(Step::Store(address, value));
    }
    call.nest(4, action);
    call.spend(58);
    for (address, value) in (SCROLL_POINTERS..).zip(pointers) {
        let saved = call.read(address);
        call.defer(Step::Verify(address, value));
        call.defer(Step::Store(address, saved));
    }
}

/// Scrolls the top logical line away. The cursor's row moves up by one row less than that.
fn scroll_up(call: &mut Call<'_, '_>) {
    with_scroll_pointers(call, |call| {
        let row_count = find_next_line(call, 0).min(LAST_ROW);
        for _ in 0..row_count {
            for address in [ROW, INPUT_ROW, INSERTED_ROW] {
                call.decrement(address);
            }
            for row in 0..LAST_ROW {
                copy_row(call, row + 1, row);
                let starts = starts_line(call, row + 1);
                set_starts_line(call, row, starts);
            }
            call.run_subroutine(|call| clear_row(call, LAST_ROW));
            set_starts_line(call, LAST_ROW, true);
            call.spend(700);
        }
        call.increment(ROW);
        call.increment(INSERTED_ROW);
        pause_for_control_key(call);
    });
}

/// Control slows scrolling down, and what is typed meanwhile is discarded.
fn pause_for_control_key(call: &mut Call<'_, '_>) {
    const ONLY_CONTROL: u8 = 0xFB;
    call.write(LINE_PORT, ONLY_STOP);
    if call.read(KEY_PORT) == ONLY_CONTROL {
        call.spend(458_000);
        call.defer(Step::Store(KEY_COUNT, 0));
    }
}

/// Adds a row to the cursor's logical line. If `may_overlap`, and the editor is set so, the line
/// takes over the next row instead of pushing it down.
pub fn extend_line(call: &mut Call<'_, '_>, may_overlap: bool) {
    let row = call.read(ROW);
    let overlaps = may_overlap && call.read(NO_LINE_INSERTION) == 0;
    let mut new_row = row;
    if !overlaps {
        // Printing has already moved the cursor into the new row, but inserting has not.
        let previous_row = if may_overlap {
            row.wrapping_sub(1)
        } else {
            row
        };
        new_row = find_next_line(call, previous_row);
        call.write(INSERTED_ROW, new_row);
    }
    if new_row >= HEIGHT {
        call.run_subroutine(scroll_up);
        let row = call.decrement(ROW);
        new_row = match overlaps {
            true => row,
            false => call.read(INSERTED_ROW).wrapping_sub(1),
        };
    } else if !overlaps {
        with_scroll_pointers(call, |call| insert_row(call, new_row));
    }
    set_starts_line(call, new_row, false);
    set_starts_line(call, new_row.wrapping_add(1), true);
    let last_column = call.read(LAST_COLUMN);
    let last_column = call.add(last_column, WIDTH);
    call.write(LAST_COLUMN, last_column);
    let first_row = find_line_start(call, (0..=new_row).rev());
    select_row(call, first_row);
    call.spend(70);
}

/// Moves the rows from `new_row` on down, and clears that one.
fn insert_row(call: &mut Call<'_, '_>, new_row: u8) {
    for row in (new_row..LAST_ROW).rev() {
        copy_row(call, row, row + 1);
        let starts = starts_line(call, row);
        set_starts_line(call, row + 1, starts);
        call.spend(28);
    }
    call.run_subroutine(|call| clear_row(call, new_row));
    call.spend(100);
}

/// Moves the cursor's row to the next logical line, scrolling if there is none.
pub fn move_to_next_line(call: &mut Call<'_, '_>) {
    call.update(INPUT_ROW, |row| row >> 1);
    let mut row = call.read(ROW);
    for _ in 0..HEIGHT {
        row = row.wrapping_add(1);
        if row == HEIGHT {
            call.run_subroutine(scroll_up);
            row = call.read(ROW);
        }
        call.spend(14);
        if starts_line(call, row) {
            break;
        }
    }
    call.write(ROW, row);
    call.spend(13);
    locate_cursor(call);
}

/// Derives the pointers, the column within the logical line and its length from the cursor's row.
pub fn locate_cursor(call: &mut Call<'_, '_>) {
    call.require_binary_mode();
    let row = call.read(ROW);
    call.memory.unknown.record_row(row);
    let first_row = find_line_start(call, (0..=row).rev());
    for _ in first_row..row {
        let column = call.read(COLUMN);
        let column = call.add(column, WIDTH);
        call.write(COLUMN, column);
        call.spend(18);
    }
    call.run_subroutine(|call| select_row(call, first_row));
    let next_line = find_next_line(call, first_row);
    let mut last_column = WIDTH - 1;
    for _ in first_row.saturating_add(1)..next_line {
        last_column = call.add(last_column, WIDTH);
        call.spend(15);
    }
    call.write(LAST_COLUMN, last_column);
    (call.cpu.x, call.cpu.y) = (next_line, call.read(get_link_address(next_line)));
    call.spend(30);
    update_colour_pointer(call);
}

fn move_cursor(call: &mut Call<'_, '_>, row: u8, column: u8) {
    call.memory.unknown.record_cursor_positioned();
    call.write(ROW, row);
    call.write(COLUMN, column);
    call.spend(8);
    locate_cursor(call);
}

pub fn move_home(call: &mut Call<'_, '_>) {
    move_cursor(call, 0, 0);
}

pub fn clear_screen(call: &mut Call<'_, '_>) {
    let first_page = call.read(SCREEN_PAGE) | STARTS_LINE;
    for row in 0..=HEIGHT {
        let page_offset = (u16::from(row) * u16::from(WIDTH)) >> 8;
        let link = first_page.wrapping_add(page_offset as u8);
        call.write(get_link_address(row), link);
    }
    call.write(get_link_address(HEIGHT + 1), 0xFF);
    call.spend(485);
    for row in (0..HEIGHT).rev() {
        call.run_subroutine(|call| clear_row(call, row));
        call.spend(5);
    }
    call.set_flag(flag::C, true);
    call.set_flag(flag::V, false);
    move_home(call);
}

/// PLOT: sets the cursor from X and Y if C is clear, and then reads it.
pub fn plot(call: &mut Call<'_, '_>) {
    if !call.has_flag(flag::C) {
        let (row, column) = (call.cpu.x, call.cpu.y);
        call.run_subroutine(|call| move_cursor(call, row, column));
    }
    (call.cpu.x, call.cpu.y) = (call.read(ROW), call.read(COLUMN));
    call.set_nz(call.cpu.y);
    call.spend(15);
}

/// SCREEN.
pub fn get_screen_size(call: &mut Call<'_, '_>) {
    (call.cpu.x, call.cpu.y) = (WIDTH, HEIGHT);
    call.set_nz(HEIGHT);
    call.spend(10);
}
