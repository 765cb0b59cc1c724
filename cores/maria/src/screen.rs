//! Renders line buffers to pixels, through the colour registers.

use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::Range;

use crate::line::{CELLS, LineBuffer};
use crate::palette_state::{PaletteState, PixelPairs};
use crate::register::Control;
use crate::timing::{Clock, FIRST_VISIBLE_LINE, LINE, Standard};

/// The pixels in a row of the framebuffer: all that horizontal blanking leaves.
pub const WIDTH: usize = 372;
/// The pixels to the left of the display.
pub const LEFT_BORDER: usize = 25;
/// The pixels of the display.
pub const DISPLAY_WIDTH: usize = 2 * CELLS;

const DISPLAY: Range<usize> = LEFT_BORDER..LEFT_BORDER + DISPLAY_WIDTH;
/// The cells expanded in one pass of a loop, which makes the loop's own cost small.
const GROUP: usize = 16;
/// The column of a row's first pixel.
const FIRST_COLUMN: u64 = 68;

/// The inputs from which a whole row was rendered. Most rows are the same in the next frame.
#[derive(Clone, Debug)]
struct LineCache {
    cells: [u8; CELLS],
    /// `None` if the row was drawn in parts.
    palette_state: Option<PaletteState>,
}

/// The chip's output stage.
#[derive(Clone, Debug)]
pub(crate) struct Raster {
    standard: Standard,
    palette_state: PaletteState,
    /// The chip has two. A line's DMA is done here all at once, so it writes further ahead.
    buffers: [LineBuffer; 4],
    current_buffer: usize,
    /// The first line with pixels still to come, when it starts, and how many it has so far.
    line: u16,
    line_start: Clock,
    pixel_count: usize,
}

/// The raster, with the framebuffer and the caches that are no part of the state.
#[derive(Clone, Debug)]
pub(crate) struct Screen {
    raster: Raster,
    pub is_rendering: bool,
    pairs: PixelPairs,
    pairs_are_stale: bool,
    pixels: Vec<[u8; WIDTH]>,
    line_cache: Vec<LineCache>,
}

impl Raster {
    pub fn hash(&self, hasher: &mut impl Hasher) {
        self.palette_state.hash(hasher);
        for ahead in 0..4 {
            self.buffers[(self.current_buffer + ahead) % 4]
                .cells()
                .hash(hasher);
        }
    }
}

impl Screen {
    pub fn new(standard: Standard) -> Self {
        let row_count = standard.visible_lines().into();
        Self {
            raster: Raster {
                standard,
                palette_state: PaletteState {
                    colours: [0; 32],
                    control: Control::DMA_OFF,
                },
                buffers: [LineBuffer::EMPTY; 4],
                current_buffer: 0,
                line: standard.first_blank_line(),
                line_start: Clock(0),
                pixel_count: 0,
            },
            is_rendering: true,
            pairs: [[0; 2]; 256],
            pairs_are_stale: false,
            pixels: vec![[0; WIDTH]; row_count],
            line_cache: vec![
                LineCache {
                    cells: [0; CELLS],
                    palette_state: None
                };
                row_count
            ],
        }
    }

    pub fn raster(&self) -> &Raster {
        &self.raster
    }

    /// The line cache describes the framebuffer, which does not change, so it stays valid.
    pub fn restore(&mut self, raster: &Raster) {
        self.raster.clone_from(raster);
        self.pairs_are_stale = true;
    }

    pub fn pixels(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    /// The first line with pixels still to come, and when it starts.
    #[inline]
    pub fn line(&self) -> (u16, Clock) {
        (self.raster.line, self.raster.line_start)
    }

    /// The buffers of the two lines after that one.
    #[inline]
    pub fn next_line_buffers(&mut self) -> [&mut LineBuffer; 2] {
        self.raster
            .buffers
            .get_disjoint_mut([1, 2].map(|ahead| (self.raster.current_buffer + ahead) % 4))
            .expect("the two differ")
    }

    /// A colour is stored, and shows, a clock before the end of the CPU's cycle.
    pub fn set_colour(&mut self, time: Clock, index: usize, colour: u8) {
        if self.raster.palette_state.colours[index] != colour {
            self.run_to(Clock(time.0.saturating_sub(1)));
            self.pairs_are_stale = true;
            self.raster.palette_state.colours[index] = colour;
            if index == 0 {
                (0..8).for_each(|palette| self.raster.palette_state.colours[4 * palette] = colour);
            }
        }
    }

    /// CTRL shows two clocks after the end of the CPU's cycle. Colour kill, the last stage, is a clock sooner.
    pub fn set_control(&mut self, time: Clock, control: Control) {
        self.apply_control(
            Clock(time.0 + 1),
            self.raster
                .palette_state
                .control
                .with_colour_kill_of(control),
        );
        self.apply_control(Clock(time.0 + 2), control);
    }

    fn apply_control(&mut self, time: Clock, control: Control) {
        if self.raster.palette_state.control != control {
            self.run_to(time);
            self.pairs_are_stale = true;
            self.raster.palette_state.control = control;
        }
    }

    #[inline]
    pub fn run_to(&mut self, time: Clock) {
        loop {
            let reached = time
                .0
                .saturating_sub(self.raster.line_start.0 + FIRST_COLUMN);
            let reached = reached.min(WIDTH as u64) as usize;
            if reached > self.raster.pixel_count {
                if self.is_rendering {
                    self.draw(self.raster.pixel_count..reached);
                }
                self.raster.pixel_count = reached;
            }
            if reached < WIDTH {
                return;
            }
            if self.is_rendering {
                self.raster.buffers[self.raster.current_buffer % 4].clear();
            }
            self.raster.current_buffer = (self.raster.current_buffer + 1) % 4;
            self.raster.line = if self.raster.line + 1 == self.raster.standard.lines() {
                0
            } else {
                self.raster.line + 1
            };
            self.raster.line_start.0 += LINE;
            self.raster.pixel_count = 0;
        }
    }

    fn draw(&mut self, span: Range<usize>) {
        let row = usize::from(self.raster.line.wrapping_sub(FIRST_VISIBLE_LINE));
        let (Some(pixels), Some(line_cache)) =
            (self.pixels.get_mut(row), self.line_cache.get_mut(row))
        else {
            return;
        };
        let (cells, palette_state) = (
            self.raster.buffers[self.raster.current_buffer % 4].cells(),
            &self.raster.palette_state,
        );
        let within = |part: Range<usize>| {
            span.start.clamp(part.start, part.end)..span.end.clamp(part.start, part.end)
        };
        for border in [0..DISPLAY.start, DISPLAY.end..WIDTH] {
            // A fill of fixed length needs no call.
            match within(border.clone()) {
                part if part == border => pixels[border].fill(palette_state.border()),
                part => pixels[part].fill(palette_state.border()),
            }
        }

        let part = within(DISPLAY);
        if part.is_empty()
            || line_cache.palette_state.as_ref() == Some(palette_state)
                && line_cache.cells == *cells
        {
            return;
        }
        if core::mem::take(&mut self.pairs_are_stale) {
            palette_state.write_pairs(&mut self.pairs);
        }
        let groups = cells.as_chunks().0;
        if part == DISPLAY {
            expand_cells(&mut pixels[DISPLAY], groups, &self.pairs);
            line_cache.cells = *cells;
            line_cache.palette_state = Some(*palette_state);
        } else {
            let (from, to) = (part.start - LEFT_BORDER, part.end - LEFT_BORDER);
            let mut expanded = [0; DISPLAY_WIDTH];
            expand_cells(
                &mut expanded,
                &groups[from / (2 * GROUP)..to.div_ceil(2 * GROUP)],
                &self.pairs,
            );
            pixels[part].copy_from_slice(&expanded[from % (2 * GROUP)..][..to - from]);
            line_cache.palette_state = None;
        }
    }
}

#[inline(always)]
fn expand_cells(pixels: &mut [u8], cells: &[[u8; GROUP]], pairs: &PixelPairs) {
    let groups = pixels.as_chunks_mut::<2>().0.as_chunks_mut::<GROUP>().0;
    for (pixels, cells) in groups.iter_mut().zip(cells) {
        for (pixels, &cell) in pixels.iter_mut().zip(cells) {
            *pixels = pairs[usize::from(cell)];
        }
    }
}
