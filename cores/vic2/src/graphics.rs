//! The graphics shifter, which turns cells and their bytes into pixels in all eight modes.

use core::ops::Range;

use crate::framebuffer::LineBuffer;
use crate::matrix::{Cell, GRAPHICS_READS, Matrix};
use crate::packed_pixels::apply_palette;
use crate::registers::{BITMAP, EXTENDED, MULTICOLOUR};
use crate::span::{MAX_DOTS, overlap};

/// MCM as the shifter sees it, which is later than the colour logic does.
pub(crate) const PAIRS: u8 = 0x01;

/// ECM, BMM and MCM at their bit positions in the registers, and [`PAIRS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Mode(pub u8);

impl Mode {
    #[inline(always)]
    pub fn has(self, bit: u8) -> bool {
        self.0 & bit != 0
    }

    /// Whether MCM applies to a cell.
    #[inline(always)]
    fn allows_pairs(self, cell: Cell) -> bool {
        self.has(BITMAP) || cell.colour & 8 != 0
    }

    /// The high and low bit of each pixel of a byte. The high bit makes a pixel foreground.
    #[inline(always)]
    fn planes(self, cell: Cell, bits: u8) -> (u8, u8) {
        match (self.allows_pairs(cell), self.has(PAIRS)) {
            (true, true) => ((bits >> 1 & 0x55) * 3, (bits & 0x55) * 3),
            (true, false) => (bits, 0),
            (false, _) => (bits, bits),
        }
    }

    #[inline(always)]
    fn colours(self, cell: Cell, backgrounds: [u8; 4]) -> [u8; 4] {
        let two = |zero, one| [zero, zero, one, one];
        let (high, low) = (cell.code >> 4, cell.code & 0x0F);
        let [b0, b1, b2, _] = backgrounds;
        match (self.has(EXTENDED), self.has(BITMAP), self.has(MULTICOLOUR)) {
            (false, false, false) => two(b0, cell.colour),
            (false, false, true) => [b0, b1, b2, cell.colour & 7],
            (false, true, false) => two(low, high),
            (false, true, true) => [b0, high, low, cell.colour],
            (true, false, false) => two(backgrounds[usize::from(cell.code >> 6)], cell.colour),
            // The invalid modes are black, but their foreground keeps its priority and collisions.
            // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/videomode>
            (true, _, _) => [0; 4],
        }
    }
}

/// Which of the dots that were just drawn are foreground.
pub(crate) struct Foreground {
    /// A byte for each load of the shifter, after one for the dots before the line's first load.
    bytes: [u8; MAX_DOTS / 8 + 10],
    x_scroll: usize,
}

impl Foreground {
    /// At least 57 dots from `dot` on, the first in the top bit.
    #[inline]
    pub fn at(&self, dot: usize) -> u64 {
        let offset = dot + 8 - self.x_scroll;
        let bytes = self.bytes[offset / 8..].first_chunk();
        u64::from_be_bytes(bytes.copied().unwrap_or_default()) << (offset % 8)
    }
}

/// The shifter's inputs.
pub(crate) struct ShifterInput<'a> {
    pub matrix: &'a Matrix,
    /// The cycles whose graphics reads reach the shifter. Otherwise it loads zeros.
    pub cycles: u64,
    pub backgrounds: [u8; 4],
    /// The dots that the border does not cover.
    pub uncovered: Range<usize>,
    /// Whether the framebuffer or a sprite needs the pixels of whole cells.
    pub is_needed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graphics {
    pub mode: Mode,
    /// The dot of each cycle at which the shifter loads.
    pub x_scroll: usize,
    bits: u8,
    cell: Cell,
    /// Whether the next dot is the second of a multicolour pair.
    pub mid_pair: bool,
    /// The two bits of the latest pixel, if a cell was left part drawn.
    last_pixel: (u8, u8),
}

impl Graphics {
    /// Draws `dots`. Load number `n` of a line takes what cycle `n - 1` read.
    #[inline(always)]
    pub fn draw(
        &mut self,
        dots: Range<usize>,
        input: &ShifterInput<'_>,
        line_buffer: &mut LineBuffer,
    ) -> Foreground {
        let x_scroll = self.x_scroll;
        let mut foreground = Foreground {
            bytes: [0; _],
            x_scroll,
        };
        let dot_of = |load: usize| load * 8 + x_scroll;
        let mut load = (dots.start + 7 - x_scroll) / 8;
        let before_load = dot_of(load) - dots.start;
        if before_load > 0 {
            let count = before_load.min(dots.len());
            let high = self.shift(dots.start, count, input, line_buffer);
            foreground.bytes[load] = high >> (8 - before_load);
        }

        let whole_loads = dots.end.saturating_sub(x_scroll) / 8;
        // The loads from 64 on are disabled, like the first few, so a shift by `load` may wrap.
        let enabled_cycles = input.cycles << 1;
        while load < whole_loads {
            let ahead = enabled_cycles.wrapping_shr(load as u32);
            let is_enabled = ahead & 1 != 0;
            let run_length = if is_enabled { !ahead } else { ahead }.trailing_zeros();
            let end = whole_loads.min(load + run_length as usize);
            if is_enabled {
                let masks = &mut foreground.bytes[load + 1..end + 1];
                self.draw_cells(
                    column(load),
                    masks,
                    input,
                    line_buffer.chunks_from(dot_of(load)),
                );
            } else if input.is_needed {
                let seen = overlap(dot_of(load)..dot_of(end), input.uncovered.clone());
                line_buffer.fill(seen, self.mode.colours(self.cell, input.backgrounds)[0]);
            }
            (self.bits, self.mid_pair) = (0, false);
            load = end;
        }

        if dot_of(load) < dots.end {
            (self.bits, self.mid_pair) = (0, false);
            if enabled_cycles.wrapping_shr(load as u32) & 1 != 0 {
                self.bits = input.matrix.bits[column(load)];
                self.cell = input.matrix.cells[column(load)];
            }
            let count = dots.end - dot_of(load);
            foreground.bytes[load + 1] = self.shift(dot_of(load), count, input, line_buffer);
        }
        foreground
    }

    /// Shifts out from 1 to 7 dots, and returns which of them are foreground.
    fn shift(
        &mut self,
        dot: usize,
        count: usize,
        input: &ShifterInput<'_>,
        line_buffer: &mut LineBuffer,
    ) -> u8 {
        let (mode, cell) = (self.mode, self.cell);
        let (high, low) = if self.mid_pair && mode.has(PAIRS) && mode.allows_pairs(cell) {
            let (high, low) = mode.planes(cell, self.bits << 1);
            (
                self.last_pixel.0 << 7 | high >> 1,
                self.last_pixel.1 << 7 | low >> 1,
            )
        } else {
            mode.planes(cell, self.bits)
        };
        let pixels = apply_palette(high, low, mode.colours(cell, input.backgrounds));
        line_buffer.chunks_from(dot)[0] = pixels.to_le_bytes();
        self.last_pixel = (high >> (8 - count) & 1, low >> (8 - count) & 1);
        self.bits <<= count;
        self.mid_pair ^= count % 2 == 1;
        high
    }

    /// Draws one whole cell for each of `masks`, which receive their foreground.
    fn draw_cells(
        &mut self,
        first: usize,
        masks: &mut [u8],
        input: &ShifterInput<'_>,
        to: &mut [[u8; 8]],
    ) {
        const TEXT_PAIRS: u8 = MULTICOLOUR | PAIRS;
        const BITMAP_PAIRS: u8 = BITMAP | TEXT_PAIRS;
        let columns = first..first + masks.len();
        let bits = &input.matrix.bits[columns.clone()];
        let cells = &input.matrix.cells[columns];
        let backgrounds = input.backgrounds;
        // Each usual mode gets its own copy of the loop, specialised by constant folding.
        match self.mode.0 {
            _ if !input.is_needed => {}
            0 => draw_cells_in_mode(Mode(0), bits, cells, backgrounds, masks, to),
            TEXT_PAIRS => draw_cells_in_mode(Mode(TEXT_PAIRS), bits, cells, backgrounds, masks, to),
            BITMAP => draw_cells_in_mode(Mode(BITMAP), bits, cells, backgrounds, masks, to),
            BITMAP_PAIRS => {
                draw_cells_in_mode(Mode(BITMAP_PAIRS), bits, cells, backgrounds, masks, to)
            }
            _ => draw_cells_in_mode(self.mode, bits, cells, backgrounds, masks, to),
        }
        self.cell = cells.last().copied().unwrap_or(self.cell);
    }
}

/// The column of the graphics read that a load takes.
#[inline(always)]
fn column(load: usize) -> usize {
    load - 1 - GRAPHICS_READS.start
}

#[inline(always)]
fn draw_cells_in_mode(
    mode: Mode,
    bits: &[u8],
    cells: &[Cell],
    backgrounds: [u8; 4],
    masks: &mut [u8],
    chunks: &mut [[u8; 8]],
) {
    for (((&bits, &cell), mask), chunk) in bits.iter().zip(cells).zip(masks).zip(chunks) {
        let (high, low) = mode.planes(cell, bits);
        *mask = high;
        *chunk = apply_palette(high, low, mode.colours(cell, backgrounds)).to_le_bytes();
    }
}
