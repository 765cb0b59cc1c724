//! The light pen latch, which captures the beam position at most once a frame.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/split-tests/lightpen>
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/lp-trigger>

use crate::span::{Span, first_dot};
use crate::{Revision, VideoStandard};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LightPen {
    pub x: u8,
    pub y: u8,
    low: bool,
    just_fell: bool,
    used_this_frame: bool,
}

impl LightPen {
    #[inline]
    pub fn is_low(&self) -> bool {
        self.low
    }

    #[inline]
    pub fn may_trigger(&self) -> bool {
        self.low || self.just_fell
    }

    pub fn set(&mut self, low: bool) {
        self.just_fell |= low && !self.low;
        self.low = low;
    }

    /// Whether the latch triggers in the first cycle of the span.
    #[inline(always)]
    pub fn advance(&mut self, span: Span, standard: VideoStandard, revision: Revision) -> bool {
        let fell = core::mem::take(&mut self.just_fell);
        if span.starts_frame() {
            self.used_this_frame = self.low;
            if self.low {
                (self.x, self.y) = (standard.select(0xD1, 0xD5) as u8, 0);
            }
            return self.low;
        }
        if !fell || core::mem::replace(&mut self.used_this_frame, true) {
            return false;
        }
        // The latch is held in reset through the last line.
        if span.raster == standard.last_line() && span.start > 1 {
            return false;
        }
        let x = standard.get_x(first_dot(span.start + 1)) + 4;
        self.x = (x / 2) as u8 - u8::from(revision == Revision::Hmos);
        self.y = span.raster as u8;
        true
    }
}
