//! `RST $10`: characters, keywords and control codes.

use alloc::string::ToString;

use beamcheck_z80::flag;

use super::channels::{PRINT_CHARACTER, TAKE_FIRST_OPERAND, TAKE_LAST_OPERAND};
use super::context::Firmware;
use super::key_tables::{FIRST_KEYWORD, KEYWORDS};
use super::reports::{OUT_OF_RANGE, OUT_OF_SCREEN};
use super::screen::{Attribute, COLUMNS, ROWS, attribute_address, bitmap_address};
use super::variables::{
    AFTER_SPACE, CHARS, CURCHL, DF_CC, DF_SZ, ECHO_E, FLAGS, IN_128_BASIC, MEMBOT, PRINTER, S_POSN,
    SCR_CT, TVDATA, UDG,
};
use crate::Fault;
use crate::spectrum::firmware_state::Step;
use crate::z80_firmware::flags::{after_bit_test, after_compare, after_logic};
use crate::z80_firmware::{CLOBBERED, CLOBBERED_BYTE, CallResult};

const COMMA: u8 = 6;
const LEFT: u8 = 8;
const RIGHT: u8 = 9;
const ENTER: u8 = 13;
const INK: u8 = 16;
const OVER: u8 = 21;
const AT: u8 = 22;
const TAB: u8 = 23;
const BLOCKS: u8 = 128;
const GRAPHICS: u8 = 144;

/// How many fonts `screen_text` remembers.
const MAX_USED_FONTS: usize = 8;

impl Firmware<'_> {
    /// Prints `byte` once the steps before it are done.
    pub fn schedule_print(&mut self, byte: u8, depth: u8) {
        self.schedule(Step::Print { byte, depth });
    }

    pub fn print_number(&mut self, number: u16, depth: u8) {
        for digit in number.to_string().bytes() {
            self.schedule_print(digit, depth);
        }
    }

    /// PR-STRING.
    pub(super) fn print_string(&mut self) {
        let cpu = &mut self.machine.cpu;
        let (remaining, address) = (cpu.bc, cpu.de);
        cpu.bc = remaining.wrapping_sub(1);
        if remaining == 0 {
            self.set_af(0, after_logic(0));
            return self.schedule(Step::Delay(11));
        }
        cpu.de = address.wrapping_add(1);
        self.observer.read(address);
        self.schedule(Step::Delay(69));
        self.schedule_print(self.get(address), 2);
        self.schedule(Step::PrintString);
    }

    /// Sends `byte` to the current channel's output routine.
    pub(super) fn print(&mut self, byte: u8, depth: u8) -> CallResult {
        self.machine.cpu.a = byte;
        let routine = self.word(self.word(CURCHL));
        if ![PRINT_CHARACTER, TAKE_FIRST_OPERAND, TAKE_LAST_OPERAND].contains(&routine) {
            self.use_stack(depth + 4);
            self.spend(100);
            self.schedule(Step::CallChannel(routine));
            return Ok(());
        }
        if self.get(FLAGS) & PRINTER != 0 {
            return Err(Fault::missing_call("stream", 3));
        }
        // The ROM prints with the other set of registers, and keeps only HL' of those.
        self.machine.cpu.de_alt = CLOBBERED;
        if routine == TAKE_FIRST_OPERAND {
            self.set(TVDATA + 1, byte);
            self.set_output_routine(TAKE_LAST_OPERAND);
            self.use_stack(depth + 4);
            self.spend(177);
            return Ok(());
        }
        self.machine.cpu.bc_alt = CLOBBERED;
        if routine == PRINT_CHARACTER {
            return self.print_code(byte, depth);
        }
        self.set_output_routine(PRINT_CHARACTER);
        self.use_stack(depth + 6);
        self.spend(210);
        match self.word(TVDATA).to_le_bytes() {
            [code @ INK..=OVER, _] => self.print_colour(code, byte),
            [AT, row] => self.print_at(row, byte, depth),
            [TAB, column] => {
                self.spend(if self.is_lower_open() { 205 } else { 165 });
                self.tab(column, depth);
                Ok(())
            }
            _ => Err(Fault::MissingFirmware { address: routine }),
        }
    }

    fn print_code(&mut self, code: u8, depth: u8) -> CallResult {
        let (row, column) = self.position();
        let fetch_time = if self.is_lower_open() { 151 } else { 111 };
        self.spend(113 + fetch_time);
        if (COMMA..=TAB).contains(&code) {
            self.use_stack(depth + 6);
            self.spend(90 + fetch_time);
        }
        match code {
            COMMA => {
                self.spend(50 + 2 * fetch_time);
                self.tab((column + 16) & 16, depth);
            }
            // From the first cell the ROM steps off the screen, and it never steps up to the first row.
            LEFT if column > 0 || row > 0 => {
                self.spend(45);
                match (row, column) {
                    (2.., 0) => self.move_print_position(row - 1, COLUMNS - 1, depth + 8),
                    _ => self.move_print_position(row, column.saturating_sub(1), depth + 8),
                }
            }
            ENTER => {
                let row = self.scroll_to_row(row, depth + 6)?;
                self.spend(400);
                self.move_print_position(row + 1, 0, depth + 10);
            }
            INK..=TAB => {
                self.set(TVDATA, code);
                self.set_output_routine(match code {
                    ..AT => TAKE_LAST_OPERAND,
                    _ => TAKE_FIRST_OPERAND,
                });
                self.set_af(code, after_bit_test(self.is_lower_open()));
                self.spend(75);
            }
            LEFT | RIGHT => return Err(Fault::missing_call("character code", code)),
            // 128 BASIC has two more keywords, in place of the last graphics.
            0xA3 | 0xA4 if self.machine.board.is_128k() && self.get(FLAGS) & IN_128_BASIC != 0 => {
                return Err(Fault::missing_call("character code", code));
            }
            FIRST_KEYWORD.. => self.print_keyword(usize::from(code - FIRST_KEYWORD), depth),
            ..b' ' => self.print_glyph(b'?', depth)?,
            _ => self.print_glyph(code, depth)?,
        }
        Ok(())
    }

    fn print_colour(&mut self, code: u8, value: u8) -> CallResult {
        use Attribute::{Bright, Flash, Ink, Inverse, Over, Paper};

        let attribute = [Ink, Paper, Flash, Bright, Inverse, Over][usize::from(code - INK)];
        self.spend(match attribute {
            Ink | Paper => 390,
            Flash | Bright => 260,
            Inverse | Over => 175,
        });
        self.set_temporary(attribute, value)
    }

    /// Words from `OR` on have a space before them, and all from `FN` on have one after.
    fn print_keyword(&mut self, index: usize, depth: u8) {
        const FN: usize = 3;
        const OR: usize = 32;
        let keyword = KEYWORDS[index];
        let skipped = KEYWORDS[..index].iter().map(|keyword| keyword.len());
        self.spend(330 + skipped.map(|length| 30 * length as u32 + 11).sum::<u32>());
        let has_leading_space = index >= OR
            && keyword.starts_with(char::is_alphabetic)
            && self.get(FLAGS) & AFTER_SPACE == 0;
        let has_trailing_space =
            index >= FN && keyword.ends_with(|last: char| last.is_alphabetic() || last == '$');
        let [before, after] = [has_leading_space, has_trailing_space].map(|is| is.then_some(b' '));
        for byte in before.into_iter().chain(keyword.bytes()).chain(after) {
            self.spend(125);
            self.schedule_print(byte, depth + 16);
        }
        self.spend(150);
        self.schedule(Step::SetAf(CLOBBERED_BYTE, CLOBBERED_BYTE));
    }

    /// The address of the open screen part's word in `variable`. The upper part's word is first.
    fn select_variable(&self, variable: u16) -> u16 {
        variable + if self.is_lower_open() { 2 } else { 0 }
    }

    /// The row within the open part, and the column, which is 32 when the row is full.
    fn position(&mut self) -> (u8, u8) {
        let [across, up] = self.word(self.select_variable(S_POSN)).to_le_bytes();
        if !(1..=COLUMNS + 1).contains(&across) || up > ROWS {
            self.report_unmodelled("a print position (S_POSN) outside the screen");
        }
        let column = (COLUMNS + 1).saturating_sub(across).min(COLUMNS);
        (ROWS.saturating_sub(up), column)
    }

    /// The first bitmap byte of a cell in the open part.
    fn cell_address(&self, row: u8, column: u8) -> u16 {
        let top = ROWS - self.lower_rows();
        let screen_row = row + if self.is_lower_open() { top } else { 0 };
        bitmap_address(8 * screen_row.min(ROWS), column)
    }

    fn store_position(&mut self, row: u8, column: u8, address: u16) {
        let position = u16::from_le_bytes([COLUMNS + 1 - column, ROWS.saturating_sub(row)]);
        self.set_word(self.select_variable(S_POSN), position);
        self.set_word(self.select_variable(DF_CC), address);
        if self.is_lower_open() {
            self.set_word(ECHO_E, position);
        }
    }

    /// Moves the print position, as the last step of a call that uses `depth` bytes of stack.
    pub(super) fn move_print_position(&mut self, row: u8, column: u8, depth: u8) {
        self.store_position(row, column, self.cell_address(row, column));
        self.use_stack(depth);
        self.spend(if self.is_lower_open() { 380 } else { 332 });
        self.set_af(column, after_bit_test(self.is_lower_open()));
    }

    fn print_at(&mut self, row: u8, column: u8, depth: u8) -> CallResult {
        if row > 22 || column >= COLUMNS {
            return Err(OUT_OF_RANGE);
        }
        if self.is_lower_open() {
            self.scroll_to_row(row, depth + 4)?;
        } else if row + self.lower_rows() >= ROWS {
            return Err(OUT_OF_SCREEN);
        }
        self.spend(170);
        self.move_print_position(row, column, depth + 8);
        Ok(())
    }

    /// Prints spaces up to a column, on the next row if it has been passed.
    fn tab(&mut self, target: u8, depth: u8) {
        let (_, column) = self.position();
        let space_count = target.wrapping_sub(column) % COLUMNS;
        self.set_af(0, after_logic(0) | flag::H);
        for _ in 0..space_count {
            self.spend(105);
            self.schedule_print(b' ', depth + 10);
        }
        if space_count > 0 {
            self.schedule(Step::SetFlags(after_compare(0, 0)));
        }
    }

    /// Scrolls the upper part, or grows the lower, until `row` is in it. Returns where it then is.
    fn scroll_to_row(&mut self, row: u8, depth: u8) -> CallResult<u8> {
        let lower_rows = self.lower_rows();
        self.spend(140);
        match self.is_lower_open() {
            false if row + lower_rows < ROWS => Ok(row),
            false if row + lower_rows == ROWS && row > 0 => {
                if self.add(SCR_CT, -1) == 0 {
                    self.report_unmodelled("the ROM's scroll? prompt");
                    self.set(SCR_CT, row);
                }
                self.use_stack(depth + 10);
                self.scroll(ROWS - 1);
                // The row that came out of the lower part and the new one exchange their colours.
                let [one, other] = [row - 1, ROWS - 1].map(|row| attribute_address(row, 0));
                self.schedule(Step::Exchange(one, other));
                Ok(row - 1)
            }
            true if row < ROWS - 1 => {
                for rows in lower_rows..=row {
                    self.set(DF_SZ, rows + 1);
                    self.use_stack(depth + 18);
                    let upper_room = self.get(S_POSN + 1);
                    if rows + 1 < upper_room {
                        self.scroll(rows);
                    } else {
                        // It has met the upper part's print position, and pushes that part up.
                        self.set(S_POSN + 1, upper_room + 1);
                        self.scroll(ROWS - 1);
                    }
                    let [across, up] = self.word(S_POSN).to_le_bytes();
                    let line = 8 * ROWS.saturating_sub(up);
                    let column = (COLUMNS + 1).saturating_sub(across);
                    self.set_word(DF_CC, bitmap_address(line, column));
                    self.spend(800);
                }
                Ok(row)
            }
            _ => Err(OUT_OF_SCREEN),
        }
    }

    fn print_glyph(&mut self, code: u8, depth: u8) -> CallResult {
        let (mut row, mut column) = self.position();
        let mut address = self.word(self.select_variable(DF_CC));
        if column == COLUMNS {
            (row, column) = (row + 1, 0);
        }
        if column == 0 {
            row = self.scroll_to_row(row, depth + 10)?;
            address = self.cell_address(row, column);
            self.spend(350);
        }
        self.use_stack(depth + if column == 0 { 14 } else { 12 });
        let glyph = self.prepare_glyph(code);
        self.spend(400);
        self.schedule(Step::Draw { glyph, address });
        self.spend(if self.is_lower_open() { 900 } else { 870 });
        self.store_position(row, column + 1, address.wrapping_add(1));
        Ok(())
    }

    /// Returns the address of the eight bytes that show `code`.
    fn prepare_glyph(&mut self, code: u8) -> u16 {
        let (font, index) = match code {
            ..BLOCKS => (self.word(CHARS), code),
            BLOCKS..GRAPHICS => {
                self.build_block_graphic(code);
                self.spend(460);
                return MEMBOT;
            }
            GRAPHICS.. => (self.word(UDG), code - GRAPHICS),
        };
        self.set_flag(FLAGS, AFTER_SPACE, code == b' ');
        let used_fonts = &mut self.hle().used_fonts;
        if code < BLOCKS && !used_fonts.contains(&font) {
            used_fonts.truncate(MAX_USED_FONTS - 1);
            used_fonts.insert(0, font);
        }
        font.wrapping_add(8 * u16::from(index))
    }

    /// Puts a block graphic at MEMBOT. `code` has a bit for each quarter, from the top right to the
    /// bottom left.
    pub(super) fn build_block_graphic(&mut self, code: u8) {
        for line in 0..8 {
            let quarters = usize::from(code >> (line / 4 * 2) & 3);
            self.set(MEMBOT + line, [0, 0x0F, 0xF0, 0xFF][quarters]);
        }
    }

    pub(super) fn draw_glyph(&mut self, glyph: u16, address: u16) {
        let sources = (0..8).map(|line| glyph.wrapping_add(line));
        if sources
            .clone()
            .any(|source| self.machine.lacks_rom_data(source))
        {
            self.report_unmodelled("ROM bytes as a font (see CHARS and UDG)");
        }
        let lines = (0..8).map(|line| address.wrapping_add(0x100 * line));
        for (source, destination) in sources.zip(lines) {
            self.draw_bits(destination, 0xFF, self.get(source));
        }
        let last_line = address.wrapping_add(0x700);
        let last_byte = self.get(last_line);
        self.machine.cpu.af_alt = u16::from_be_bytes([last_byte, after_logic(last_byte)]);
        let colours = self.colour_cell(last_line);
        self.set_af(self.get(colours), after_bit_test(self.is_lower_open()));
    }
}
