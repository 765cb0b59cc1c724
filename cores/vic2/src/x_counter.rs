//! The X coordinate of each dot, which sprites and the light pen use.
//!
//! A PAL line has the coordinates 0 to $1F7. An NTSC line has 0 to $1FF, and counts $180 to $187 twice.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritegap>
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/split-tests/lightpen>

use core::ops::Range;

use crate::VideoStandard;
use crate::framebuffer::DISPLAY_DOT;

/// The dot whose coordinate is 0.
pub(crate) const ORIGIN_DOT: usize = DISPLAY_DOT - 24;
/// On NTSC, the dots whose coordinates are repeated by the next eight.
const REPEATED_DOTS: Range<usize> = ORIGIN_DOT + 0x180..ORIGIN_DOT + 0x188;

impl VideoStandard {
    /// The coordinate of `dot`, which may lie in the first cycles of the next line.
    pub(crate) fn get_x(self, dot: usize) -> usize {
        let x = (dot + self.dot_count() - ORIGIN_DOT) % self.dot_count();
        x - self.select(0, 8 * usize::from(x + ORIGIN_DOT >= REPEATED_DOTS.end))
    }

    /// The first dot with the coordinate `x`, or else one that is past the end of the line.
    #[inline(always)]
    pub(crate) fn get_first_dot(self, x: usize) -> usize {
        let dot = x + ORIGIN_DOT;
        match self {
            Self::Pal if x >= self.dot_count() => self.dot_count(),
            Self::Ntsc if dot >= REPEATED_DOTS.end => (dot + 8) % self.dot_count(),
            _ => dot % self.dot_count(),
        }
    }

    /// The first of `dots` that has the same coordinate as `first_dot`.
    #[inline(always)]
    pub(crate) fn find_match(self, first_dot: usize, dots: &Range<usize>) -> Option<usize> {
        let is_repeated = self == Self::Ntsc && REPEATED_DOTS.contains(&first_dot);
        let dot = first_dot + 8 * usize::from(is_repeated && first_dot < dots.start);
        dots.contains(&dot).then_some(dot)
    }
}
