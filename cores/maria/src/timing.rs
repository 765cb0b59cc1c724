//! The clock, and the shape of a line and of a frame.

/// A time in MARIA's clocks, from the start of a vertical blanking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clock(pub u64);

/// The length of a CPU cycle at full speed, and of every cycle while the CPU is halted.
pub const CLOCKS_PER_CPU_CYCLE: u64 = 4;

pub(crate) const LINE: u64 = 454;
/// The column at which the line buffers change places, DMA is cut off and WSYNC ends.
pub(crate) const BUFFER_SWAP: u64 = 412;
pub(crate) const FIRST_VISIBLE_LINE: u16 = 16;
/// Blank lines before the count of lines starts again at 0.
const BLANK_LINES_BELOW: u16 = 5;
/// The columns from which no CPU cycle starts: for a frame's first zone, and for each line.
const FRAME_HALT: u64 = 4;
const LINE_HALT: u64 = 444;
/// When the first visible line starts.
const BLANKING_END: u64 = (BLANK_LINES_BELOW + FIRST_VISIBLE_LINE) as u64 * LINE;

/// A television standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// 263 lines, of which 242 are visible.
    Ntsc,
    /// 313 lines, of which 292 are visible.
    Pal,
}

/// A position of the beam.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beam {
    /// The scanline. The first visible one is 16.
    pub line: u16,
    /// The clocks since horizontal sync began.
    pub column: u16,
}

impl Standard {
    /// The rows of the picture.
    #[inline]
    pub fn visible_lines(self) -> u16 {
        match self {
            Self::Ntsc => 242,
            Self::Pal => 292,
        }
    }

    #[inline]
    pub(crate) fn first_blank_line(self) -> u16 {
        FIRST_VISIBLE_LINE + self.visible_lines()
    }

    #[inline]
    pub(crate) fn lines(self) -> u16 {
        self.first_blank_line() + BLANK_LINES_BELOW
    }

    #[inline]
    pub(crate) fn frame(self) -> u64 {
        u64::from(self.lines()) * LINE
    }

    /// The clocks since this frame began. Each arm divides by a constant, which is far quicker.
    #[inline]
    fn within_frame(self, time: Clock) -> u64 {
        match self {
            Self::Ntsc => time.0 % Self::Ntsc.frame(),
            Self::Pal => time.0 % Self::Pal.frame(),
        }
    }

    /// Where the beam is at `time`.
    pub fn beam(self, time: Clock) -> Beam {
        let lines = (self.within_frame(time) / LINE) as u16;
        Beam {
            line: (self.first_blank_line() + lines) % self.lines(),
            column: (time.0 % LINE) as u16,
        }
    }

    /// Whether `time` is in vertical blanking, and when that next changes.
    #[inline]
    pub(crate) fn vertical_blank(self, time: Clock) -> (bool, Clock) {
        let within = self.within_frame(time);
        let blank = within < BLANKING_END;
        (
            blank,
            Clock(time.0 - within + if blank { BLANKING_END } else { self.frame() }),
        )
    }

    /// The first halt that is still to come when DMA is switched on at `time`.
    pub(crate) fn first_dma_after(self, time: Clock) -> Clock {
        // MARIA asks for the bus one CPU cycle before it gets it.
        let earliest = Clock(time.0 + CLOCKS_PER_CPU_CYCLE + 1);
        let within = self.within_frame(earliest);
        let next = if within <= BLANKING_END + FRAME_HALT {
            BLANKING_END + FRAME_HALT
        } else {
            (within - LINE_HALT).next_multiple_of(LINE) + LINE_HALT
        };
        let blanking = if next > self.frame() {
            BLANKING_END + FRAME_HALT - LINE_HALT
        } else {
            0
        };
        Clock(earliest.0 - within + next + blanking)
    }

    /// The halt at the end of `line`, which starts at `start`; from a blank line, the next frame's first.
    #[inline]
    pub(crate) fn dma_ending_line(self, line: u16, start: Clock) -> Clock {
        let blank = line == self.first_blank_line();
        Clock(
            start.0
                + if blank {
                    BLANKING_END + FRAME_HALT
                } else {
                    LINE_HALT
                },
        )
    }
}
