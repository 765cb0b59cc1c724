//! Colours, clearing, scrolling and plotting.

use beamcheck_ula::{attribute_offset, bitmap_offset};

use super::channels::{PRINT_CHARACTER, READ_KEY, Stream};
use super::context::Firmware;
use super::reports::{INVALID_COLOUR, OUT_OF_RANGE};
use super::rom::CLS;
use super::variables::{
    ATTR_P, ATTR_T, BORDCR, CLEAR_ON_KEY, CONTRASTING_INK, CONTRASTING_PAPER, COORDS, CURCHL,
    DF_CC, DF_SZ, FLAGS2, INVERSE, LOWER_SCREEN, MASK_T, OVER, P_FLAG, S_POSN, SCR_CT,
    SCREEN_IN_USE, TEMPORARY_FLAGS, TV_FLAG,
};
use crate::Fault;
use crate::spectrum::firmware_state::Step;
use crate::spectrum::memory::RAM;
use crate::z80_firmware::CallResult;
use crate::z80_firmware::flags::{after_bit_test, after_logic};

pub const ROWS: u8 = 24;
pub const COLUMNS: u8 = 32;

/// What the control codes from 16 to 21 set.
#[derive(Clone, Copy)]
pub enum Attribute {
    Ink,
    Paper,
    Flash,
    Bright,
    Inverse,
    Over,
}

/// The bitmap byte in a column of a pixel line.
pub fn bitmap_address(line: u8, column: u8) -> u16 {
    RAM + bitmap_offset(line.into()) as u16 + u16::from(column)
}

pub fn attribute_address(row: u8, column: u8) -> u16 {
    RAM + attribute_offset(8 * usize::from(row)) as u16 + u16::from(column)
}

impl Firmware<'_> {
    /// BASIC prints its program's output in the upper part, and its own messages in the lower.
    pub(super) fn is_lower_open(&self) -> bool {
        self.get(TV_FLAG) & LOWER_SCREEN != 0
    }

    /// The number of rows in the lower part.
    pub(super) fn lower_rows(&self) -> u8 {
        self.get(DF_SZ).min(ROWS)
    }

    /// 8 leaves the screen's own colour, and 9 contrasts with the other of ink and paper.
    pub fn set_temporary(&mut self, attribute: Attribute, value: u8) -> CallResult {
        let (field, flag): (u8, u8) = match (attribute, value) {
            (Attribute::Ink, ..=9) => (0x07, CONTRASTING_INK),
            (Attribute::Paper, ..=9) => (0x38, CONTRASTING_PAPER),
            (Attribute::Bright, 0 | 1 | 8) => (0x40, 0),
            (Attribute::Flash, 0 | 1 | 8) => (0x80, 0),
            (Attribute::Inverse, 0 | 1) => (0, INVERSE),
            (Attribute::Over, 0 | 1) => (0, OVER),
            _ => return Err(INVALID_COLOUR),
        };
        self.set_flag(P_FLAG, flag, value == if field == 0 { 1 } else { 9 });
        self.set_flag(MASK_T, field, value >= 8);
        let is_other_dark = self.get(ATTR_T) & !field & 0x24 == 0;
        match value {
            8 if flag != 0 => {}
            8.. => self.set_flag(ATTR_T, field, value == 9 && is_other_dark),
            _ => self.set_bits(ATTR_T, field, value.unbounded_shl(field.trailing_zeros())),
        }
        let (mask, last_written) = if flag == 0 {
            (field, MASK_T)
        } else {
            (flag, P_FLAG)
        };
        self.set_af(mask, after_logic(self.get(last_written)));
        Ok(())
    }

    /// A colour statement of BASIC.
    pub fn set_permanent(&mut self, attribute: Attribute, value: u8) -> CallResult {
        self.open(Stream::SYSTEM_UPPER)?;
        self.set_temporary(attribute, value)?;
        self.make_colours_permanent();
        Ok(())
    }

    pub(super) fn make_colours_permanent(&mut self) {
        self.set_word(ATTR_P, self.word(ATTR_T));
        self.set_colour_flags(!TEMPORARY_FLAGS, self.get(P_FLAG) << 1);
    }

    /// TEMPS: gives the temporary colours the open part's permanent ones.
    pub(super) fn reset_temporary_colours(&mut self) {
        let (colours, flags) = match self.is_lower_open() {
            false => (self.word(ATTR_P), self.get(P_FLAG) >> 1),
            true => (self.get(BORDCR).into(), 0),
        };
        self.set_word(ATTR_T, colours);
        self.set_colour_flags(TEMPORARY_FLAGS, flags);
    }

    fn set_colour_flags(&mut self, field: u8, flags: u8) {
        self.set_bits(P_FLAG, field, flags);
        self.set_af(self.get(P_FLAG), after_logic(self.get(P_FLAG)));
        self.machine.cpu.hl = P_FLAG;
    }

    /// Also gives the lower part that paper, and an ink that shows on it.
    pub fn set_border(&mut self, value: u8) {
        self.output(value);
        let paper = value.rotate_left(3);
        self.set(BORDCR, if paper & 0x20 == 0 { paper ^ 7 } else { paper });
    }

    /// Gives the temporary colours to the cell of the bitmap byte at `pixels`, and returns the
    /// address of its attribute.
    pub(super) fn colour_cell(&mut self, pixels: u16) -> u16 {
        let address = attribute_address(0, 0) | pixels >> 3 & 0x300 | pixels & 0xFF;
        let kept = self.get(MASK_T);
        let mut colours = self.get(address) & kept | self.get(ATTR_T) & !kept;
        if self.get(P_FLAG) & CONTRASTING_PAPER != 0 {
            colours = colours & !0x38 | if colours & 0x04 == 0 { 0x38 } else { 0 };
        }
        if self.get(P_FLAG) & CONTRASTING_INK != 0 {
            colours = colours & !0x07 | if colours & 0x20 == 0 { 0x07 } else { 0 };
        }
        self.set(address, colours);
        address
    }

    /// Blanks the bottom `count` rows in the colours of the part that is open.
    /// Like the ROM, it takes one pixel line of every row at a time, and the attributes last.
    pub(super) fn clear_rows(&mut self, count: u8) {
        let colours = self.get_blank_colours();
        let rows = ROWS - count..ROWS;
        for line in 0..8 {
            self.spend(70 + 90 * u32::from(count.div_ceil(8)));
            for address in rows.clone().map(|row| bitmap_address(8 * row + line, 0)) {
                self.schedule(Step::Fill { address, value: 0 });
            }
        }
        self.spend(330);
        for address in rows.map(|row| attribute_address(row, 0)) {
            let value = colours;
            self.schedule(Step::Fill { address, value });
        }
    }

    pub(super) fn get_blank_colours(&self) -> u8 {
        self.get(if self.is_lower_open() { BORDCR } else { ATTR_P })
    }

    /// Moves the bottom `count` rows up by one.
    pub(super) fn scroll(&mut self, count: u8) {
        for line in 0..=8 {
            let address = |row| match line {
                8 => attribute_address(row, 0),
                _ => bitmap_address(8 * row + line, 0),
            };
            self.spend(80 + 170 * u32::from(count.div_ceil(8)));
            for row in (ROWS - count).max(1)..ROWS {
                self.schedule(Step::Copy {
                    source: address(row),
                    destination: address(row - 1),
                });
            }
        }
        self.clear_rows(1);
    }

    /// CL-ALL: all 24 rows take the permanent colours, and the upper part is left open.
    pub(super) fn clear_all(&mut self) -> CallResult {
        self.set_word(COORDS, 0);
        self.set_flag(FLAGS2, SCREEN_IN_USE, false);
        self.reset_lower_part()?;
        self.open(Stream::SYSTEM_UPPER)?;
        self.spend(800);
        self.clear_rows(ROWS);
        self.set(SCR_CT, 1);
        self.reset_position(0, 8);
        Ok(())
    }

    /// CLS: the bottom two rows then take the border's colours, and the lower part is left open.
    pub fn clear_screen(&mut self) -> CallResult {
        let lower_rows = self.get(DF_SZ);
        // With any other DF_SZ the ROM clears memory beyond the screen.
        if !(2..=ROWS).contains(&lower_rows) {
            return Err(Fault::MissingFirmware { address: CLS });
        }
        self.clear_all()?;
        self.use_stack(10);
        self.set_bits(TV_FLAG, CLEAR_ON_KEY | LOWER_SCREEN, LOWER_SCREEN);
        self.clear_rows(2);
        (2..lower_rows).for_each(|_| self.spend(8_000));
        self.set(DF_SZ, 2);
        self.reset_lower_part()
    }

    fn reset_lower_part(&mut self) -> CallResult {
        self.open(Stream::SYSTEM_LOWER)?;
        self.set_word(self.word(CURCHL).wrapping_add(2), READ_KEY);
        self.spend(700);
        self.reset_position(1, 0);
        Ok(())
    }

    /// Restores the open channel's output routine, and moves to the start of `row`.
    fn reset_position(&mut self, row: u8, depth: u8) {
        self.set_output_routine(PRINT_CHARACTER);
        self.move_print_position(row, 0, depth);
        let offset = if self.is_lower_open() { 2 } else { 0 };
        let (position, address) = (self.word(S_POSN + offset), self.word(DF_CC + offset));
        let cpu = &mut self.machine.cpu;
        (cpu.bc, cpu.de, cpu.hl) = (position, 0, address);
    }

    /// The pixel line of BASIC's `y`, which counts up from the bottom of row 21.
    pub(super) fn to_pixel_line(y: u8) -> CallResult<u8> {
        175_u8.checked_sub(y).ok_or(OUT_OF_RANGE)
    }

    /// PLOT-SUB.
    pub(super) fn plot(&mut self, x: u8, y: u8) -> CallResult {
        self.set_word(COORDS, u16::from_le_bytes([x, y]));
        let (address, pixel) = (
            bitmap_address(Self::to_pixel_line(y)?, x / 8),
            0x80 >> (x % 8),
        );
        self.draw_bits(address, pixel, 0xFF);
        let cell = self.colour_cell(address);
        let (colours, flags) = (self.get(cell), self.get(P_FLAG));
        let f = match (flags & CONTRASTING_INK, colours & 0x20) {
            (0, _) => after_bit_test(false),
            (_, 0) => after_logic(colours),
            _ => after_bit_test(true),
        };
        self.set_af(colours, f);
        let temporary_colours = self.word(ATTR_T);
        let cpu = &mut self.machine.cpu;
        (cpu.bc, cpu.de, cpu.hl) = (u16::from_be_bytes([!pixel, flags]), temporary_colours, cell);
        self.use_stack(2);
        let contrast_count = (flags & (CONTRASTING_INK | CONTRASTING_PAPER)).count_ones();
        self.spend(425 + 17 * u32::from(x % 8) + 23 * contrast_count);
        Ok(())
    }

    /// Renders the bits of `pattern` that are in `field`, as OVER and INVERSE say.
    pub(super) fn draw_bits(&mut self, address: u16, field: u8, pattern: u8) {
        let if_set = |flag, byte| {
            if self.get(P_FLAG) & flag == 0 {
                0
            } else {
                byte
            }
        };
        let bits = pattern ^ if_set(INVERSE, 0xFF) ^ if_set(OVER, self.get(address));
        self.set_bits(address, field, bits);
    }
}
