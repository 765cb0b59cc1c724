//! The framebuffer and the line buffer.

use core::ops::Range;

use crate::VideoStandard;
use crate::span::{MAX_DOTS, first_dot, overlap};

/// The pixels in a row of the framebuffer.
pub const WIDTH: usize = 384;
/// The framebuffer's column at which the 320x200 display starts.
pub const DISPLAY_LEFT: usize = 32;
const MAX_HEIGHT: usize = VideoStandard::Pal.height();
const DISPLAY_LINE: usize = 51;

/// The dot at which the display starts, which is sprite X coordinate 24.
pub(crate) const DISPLAY_DOT: usize = first_dot(18);
const VISIBLE: Range<usize> = DISPLAY_DOT - DISPLAY_LEFT..DISPLAY_DOT - DISPLAY_LEFT + WIDTH;

impl VideoStandard {
    /// The rows of the framebuffer.
    #[inline(always)]
    pub const fn height(self) -> usize {
        self.select(272, 247)
    }

    /// The framebuffer's row at which the 320x200 display starts.
    #[inline(always)]
    pub const fn display_top(self) -> usize {
        self.select(35, 23)
    }

    /// The framebuffer's row that shows raster line `line`.
    #[inline(always)]
    fn find_row(self, line: u16) -> Option<usize> {
        let line = line + u16::from(line < self.first_line()) * self.line_count();
        let row = usize::from(line).wrapping_sub(DISPLAY_LINE - self.display_top());
        (row < self.height()).then_some(row)
    }
}

/// The completed lines, as palette indexes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Framebuffer {
    rows: [[u8; WIDTH]; MAX_HEIGHT],
    pub is_enabled: bool,
}

impl Default for Framebuffer {
    fn default() -> Self {
        Self {
            rows: [[0; WIDTH]; MAX_HEIGHT],
            is_enabled: true,
        }
    }
}

impl Framebuffer {
    pub fn pixels(&self, standard: VideoStandard) -> &[u8] {
        self.rows[..standard.height()].as_flattened()
    }

    pub fn get_line(&self, standard: VideoStandard, line: u16) -> &[u8] {
        standard.find_row(line).map_or(&[], |row| &self.rows[row])
    }

    #[inline(always)]
    pub fn store_line(&mut self, standard: VideoStandard, line: u16, buffer: &LineBuffer) {
        if let Some(row) = standard.find_row(line) {
            self.rows[row].copy_from_slice(&buffer.line[VISIBLE]);
        }
    }
}

/// The line that is being drawn. Dots right of the beam or outside the framebuffer are undefined,
/// so drawing may overrun.
#[derive(Clone, Debug, Eq)]
pub(crate) struct LineBuffer {
    line: [u8; MAX_DOTS + 64],
}

impl Default for LineBuffer {
    fn default() -> Self {
        Self {
            line: [0; MAX_DOTS + 64],
        }
    }
}

/// The undefined dots depend on how a run was partitioned. The others are compared once they reach
/// the [`Framebuffer`].
impl PartialEq for LineBuffer {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl LineBuffer {
    /// The line from `dot` on, in chunks of eight pixels.
    #[inline(always)]
    pub fn chunks_from(&mut self, dot: usize) -> &mut [[u8; 8]] {
        self.line[dot..].as_chunks_mut().0
    }

    #[inline(always)]
    pub fn fill(&mut self, dots: Range<usize>, colour: u8) {
        let dots = overlap(dots, VISIBLE);
        if !dots.is_empty() {
            self.line[dots].fill(colour);
        }
    }
}
