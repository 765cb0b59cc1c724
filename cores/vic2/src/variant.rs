//! The chip's variants: its video standard, which sets its timing, and its revision.

use crate::Clock;

/// The timing of a line and a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VideoStandard {
    /// The 6569 and 8565.
    #[default]
    Pal,
    /// The 6567R8 and 8562.
    Ntsc,
}

/// The revision of a VIC-II.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Revision {
    /// The 6569 and 6567R8.
    #[default]
    Nmos,
    /// The 8565 and 8562 of the C64C. They draw a grey dot when a colour register is written, and
    /// differ in the delays of mode changes and of the light pen.
    Hmos,
}

impl VideoStandard {
    #[inline(always)]
    pub(crate) const fn select(self, pal: usize, ntsc: usize) -> usize {
        match self {
            Self::Pal => pal,
            Self::Ntsc => ntsc,
        }
    }

    /// The cycles in a line.
    #[inline(always)]
    pub const fn line_cycles(self) -> u64 {
        self.select(63, 65) as u64
    }

    /// The lines in a frame.
    #[inline(always)]
    pub const fn line_count(self) -> u16 {
        self.select(312, 263) as u16
    }

    /// The cycles in a frame.
    #[inline(always)]
    pub const fn frame_cycles(self) -> u64 {
        self.line_cycles() * self.line_count() as u64
    }

    /// The line at which the chip powers up, and so each frame starts. An NTSC image extends into the
    /// lines before it.
    #[inline(always)]
    pub const fn first_line(self) -> u16 {
        self.select(0, 12) as u16
    }

    /// The line that the cycle `time` lies in, and its number there, from 1.
    #[inline(always)]
    pub fn position(self, time: Clock) -> (u16, usize) {
        // Each arm divides by constants.
        match self {
            Self::Pal => Self::Pal.divide_time(time),
            Self::Ntsc => Self::Ntsc.divide_time(time),
        }
    }

    #[inline(always)]
    fn divide_time(self, time: Clock) -> (u16, usize) {
        let offset = self.frame_cycles() - 1 + u64::from(self.first_line()) * self.line_cycles();
        let in_frame = ((time.0 + offset) % self.frame_cycles()) as u32;
        let length = self.line_cycles() as u32;
        ((in_frame / length) as u16, (in_frame % length) as usize + 1)
    }

    /// The raster counter in the cycle `time`. It wraps to 0 one cycle late.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/rasterirq>
    #[inline(always)]
    pub fn raster(self, time: Clock) -> u16 {
        match self.position(time) {
            (0, 1) => self.last_line(),
            (line, _) => line,
        }
    }

    #[inline(always)]
    pub(crate) const fn last_line(self) -> u16 {
        self.line_count() - 1
    }

    /// One past the last cycle of a line.
    #[inline(always)]
    pub(crate) const fn line_end(self) -> usize {
        self.line_cycles() as usize + 1
    }

    /// The dots in a line, eight to a cycle. Dot 0 is the first that cycle 1 draws.
    #[inline(always)]
    pub(crate) const fn dot_count(self) -> usize {
        self.line_cycles() as usize * 8
    }
}

/// A [`VideoStandard`] as a type, so that the rendering loop is compiled for each.
pub(crate) trait Timing {
    const STANDARD: VideoStandard;
}

pub(crate) struct Pal;
pub(crate) struct Ntsc;

impl Timing for Pal {
    const STANDARD: VideoStandard = VideoStandard::Pal;
}

impl Timing for Ntsc {
    const STANDARD: VideoStandard = VideoStandard::Ntsc;
}
