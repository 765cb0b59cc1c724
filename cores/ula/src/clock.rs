//! Time within a frame.

use core::ops::{Add, AddAssign, Range, Sub};

/// The model whose ULA it is. The two differ only in their timing.
/// <https://github.com/speccytools/libspectrum/blob/e4a2d6e1/timings.c>
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// 312 lines of 224 T-states.
    Spectrum48,
    /// 311 lines of 228 T-states. The grey +2 is the same.
    Spectrum128,
}

impl Variant {
    /// T-states in a scanline.
    #[inline(always)]
    pub const fn line_length(self) -> i32 {
        match self {
            Self::Spectrum48 => 224,
            Self::Spectrum128 => 228,
        }
    }

    /// T-states in a frame.
    #[inline(always)]
    pub const fn frame_length(self) -> i32 {
        match self {
            Self::Spectrum48 => 312 * self.line_length(),
            Self::Spectrum128 => 311 * self.line_length(),
        }
    }

    /// The first contended tick, from which all video timing is measured.
    #[inline(always)]
    pub(crate) const fn first_contended(self) -> i32 {
        match self {
            Self::Spectrum48 => 14335,
            Self::Spectrum128 => 14361,
        }
    }

    /// Splits `elapsed` T-states into whole lines and the remainder.
    #[inline(always)]
    pub(crate) fn split_lines(self, elapsed: u32) -> (usize, usize) {
        // Each arm divides by a constant.
        let line = match self {
            Self::Spectrum48 => elapsed / Self::Spectrum48.line_length() as u32,
            Self::Spectrum128 => elapsed / Self::Spectrum128.line_length() as u32,
        };
        let remainder = elapsed - line * self.line_length() as u32;
        (line as usize, remainder as usize)
    }

    /// When INT goes high again.
    #[inline(always)]
    fn interrupt_end(self) -> Tick {
        match self {
            Self::Spectrum48 => Tick(32),
            Self::Spectrum128 => Tick(36),
        }
    }
}

/// A time within the frame, in T-states.
///
/// Ticks are numbered as is usual for an early ULA: an instruction that ends at tick 0 is the
/// first that can be interrupted, and a cycle that starts at tick 14335 (14361 on a 128K) is
/// the first to be contended. They may run a little past the frame's end, until the instruction in progress ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub i32);

impl Add<i32> for Tick {
    type Output = Self;

    #[inline(always)]
    fn add(self, t_states: i32) -> Self {
        Self(self.0 + t_states)
    }
}

impl AddAssign<i32> for Tick {
    #[inline(always)]
    fn add_assign(&mut self, t_states: i32) {
        self.0 += t_states;
    }
}

impl Sub for Tick {
    type Output = i32;

    #[inline(always)]
    fn sub(self, earlier: Self) -> i32 {
        self.0 - earlier.0
    }
}

/// The two timings that real machines show. Some drift from early to late as they warm up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// Contention starts 14335 T-states after the interrupt, or 14361 on a 128K.
    #[default]
    Early,
    /// The CPU samples INT low one T-state earlier, so it lasts one more and all other events are one
    /// T-state later relative to it. See Butler's timing tests:
    /// <https://github.com/MrKWatkins/EmulatorTestSuites/blob/8e3ff20d/src/MrKWatkins.EmulatorTestSuites.ZXSpectrum/Timing/timing_tests_48k_v1.0.z80>
    Late,
}

impl Timing {
    /// The ticks of a frame, which starts with its interrupt.
    #[inline]
    pub fn frame(self, variant: Variant) -> Range<Tick> {
        let start = match self {
            Self::Early => Tick(0),
            Self::Late => Tick(-1),
        };
        start..start + variant.frame_length()
    }

    /// The ticks at which an instruction can end and be followed by the interrupt.
    #[inline]
    pub fn interrupt(self, variant: Variant) -> Range<Tick> {
        self.frame(variant).start..variant.interrupt_end()
    }
}
