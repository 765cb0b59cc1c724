//! How the line under the beam shows characters, for reading the screen as text.

use core::ops::Range;

use crate::Vic2;
use crate::framebuffer::DISPLAY_LEFT;
use crate::matrix::COLUMNS;
use crate::registers::{BITMAP, CONTROL_2, EXTENDED, FIRST_COLOUR, MULTICOLOUR};

/// The cycle of a line at which to call [`Vic2::sample_text_line`]: the last graphics read.
pub const TEXT_SAMPLE_CYCLE: u64 = 55;

/// One raster line of a row of characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextLine {
    /// The index in the video matrix of the first cell.
    pub first_cell: usize,
    /// Which of the glyphs' eight rows it shows.
    pub glyph_row: usize,
    /// The address of the character set within the bank.
    pub character_base: usize,
    /// The cells, from the left.
    pub cells: [TextCell; COLUMNS],
}

/// The eight pixels of a character on one raster line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextCell {
    /// The index of its glyph.
    pub code: u8,
    /// The palette index of its background.
    pub background: u8,
    /// Those of its columns in the framebuffer that the border does not cover.
    pub uncovered: Range<usize>,
}

impl Vic2 {
    /// The characters of the present line, at [`TEXT_SAMPLE_CYCLE`]. `None` in the border, in the
    /// idle state, and in a bitmap or invalid mode.
    pub fn sample_text_line(&self) -> Option<TextLine> {
        let registers = &self.state.registers;
        let (first_cell, glyph_row) = self.state.matrix.get_display_position()?;
        let is_extended = registers.control() & EXTENDED != 0;
        let is_invalid = is_extended && registers.0[CONTROL_2] & MULTICOLOUR != 0;
        if registers.control() & BITMAP != 0 || is_invalid || !self.state.border.is_open() {
            return None;
        }
        let window = if registers.has_40_columns() {
            0..320
        } else {
            7..311
        };
        let cells = core::array::from_fn(|column| {
            let code = self.state.matrix.cells[column].code;
            let (code, background) = if is_extended {
                (code & 0x3F, code >> 6)
            } else {
                (code, 0)
            };
            let left = 8 * column + registers.x_scroll();
            let [start, end] =
                [left, left + 8].map(|x| DISPLAY_LEFT + x.clamp(window.start, window.end));
            TextCell {
                code,
                background: registers.0[FIRST_COLOUR + 1 + usize::from(background)] & 0x0F,
                uncovered: start..end,
            }
        });
        Some(TextLine {
            first_cell,
            glyph_row,
            character_base: registers.character_base(),
            cells,
        })
    }

    /// The row of the framebuffer that shows raster line `line`, or nothing if it has none.
    pub fn get_line_pixels(&self, line: u16) -> &[u8] {
        self.framebuffer.get_line(self.standard(), line)
    }
}
