//! Spans of a line, in cycles and in dots.

use core::ops::Range;

use crate::{Clock, VideoStandard};

/// The cycles and the dots in the longest line.
pub(crate) const MAX_LINE_CYCLES: usize = VideoStandard::Ntsc.line_cycles() as usize;
pub(crate) const MAX_DOTS: usize = VideoStandard::Ntsc.dot_count();

/// Consecutive cycles of one line, in which neither the registers nor the raster counter change.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The last cycle of the line before.
    pub origin: Clock,
    pub raster: u16,
    pub start: usize,
    /// One past the last cycle.
    pub end: usize,
}

impl Span {
    /// The longest span that follows `now` and ends by `limit`.
    #[inline(always)]
    pub fn between(standard: VideoStandard, now: Clock, limit: Clock) -> Self {
        let first = now + 1;
        let (line, start) = standard.position(first);
        let end = if (line, start) == (0, 1) {
            2
        } else {
            standard.line_end()
        };
        Self {
            origin: Clock(first.0 - start as u64),
            raster: standard.raster(first),
            start,
            end: start + (limit.0 - now.0).min((end - start) as u64) as usize,
        }
    }

    #[inline]
    pub fn time(self, cycle: usize) -> Clock {
        self.origin + cycle as u64
    }

    #[inline]
    pub fn contains(self, cycle: usize) -> bool {
        (self.start..self.end).contains(&cycle)
    }

    /// Whether the raster counter wraps to 0 in the first cycle.
    #[inline]
    pub fn starts_frame(self) -> bool {
        self.raster == 0 && self.start == 2
    }

    #[inline]
    pub fn dots(self) -> Range<usize> {
        first_dot(self.start)..first_dot(self.end)
    }
}

/// The first of the eight dots that a cycle draws.
#[inline]
pub(crate) const fn first_dot(cycle: usize) -> usize {
    (cycle - 1) * 8
}

/// A set of cycles of a line, up to cycle 63: bit `n` stands for cycle `n`.
#[inline]
pub(crate) const fn cycle_set(cycles: Range<usize>) -> u64 {
    if cycles.start < cycles.end {
        u64::MAX >> (64 - (cycles.end - cycles.start)) << cycles.start
    } else {
        0
    }
}

/// The intersection of two ranges.
#[inline]
pub(crate) fn overlap(one: Range<usize>, other: Range<usize>) -> Range<usize> {
    one.start.max(other.start)..one.end.min(other.end)
}
