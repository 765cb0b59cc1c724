//! The VIC-II of the Commodore 64, exact to the cycle and to the pixel: the PAL 6569 and 8565, and
//! the NTSC 6567R8 and 8562.
//!
//! # Use
//!
//! The chip catches up lazily. Its owner calls
//!
//! - [`Vic2::read`] and [`Vic2::write`] when the CPU touches a register,
//! - [`Vic2::run_to`] before it switches banks or changes memory in [`Vic2::fetch_mask`],
//! - [`Vic2::wait_for_bus`] when the CPU reads anything at or after [`Vic2::next_stall`],
//! - [`Vic2::run_to`] and [`Vic2::interrupt_since`] at or after [`Vic2::next_interrupt`].
//!
//! The pixels and the state do not depend on how a run is partitioned into calls.
//!
//! # A line
//!
//! A PAL frame has 312 lines of 63 cycles, numbered from 1 as in Christian Bauer's article:
//! <http://web.archive.org/web/20060830024142/http://www.minet.uni-jena.de/~andreasg/c64/vic_artikel/vic_article_1.htm>
//!
//! | Cycles | Work |
//! |---|---|
//! | 1-10 | Sprites 3 to 7 fetch, two cycles each. BA falls three cycles before a fetch |
//! | 11-15 | DRAM refresh |
//! | 15-54 | On a bad line, the video matrix is read. BA is low from cycle 12 |
//! | 16-55 | Graphics are read, to be shown two cycles later |
//! | 55, 56 | A sprite whose Y matches starts its DMA |
//! | 58-63 | Sprites 0 to 2 fetch |
//!
//! An NTSC frame has 263 lines of 65 cycles. Its sprites start in cycles 56 and 57, and fetch from
//! cycle 59 to cycle 9 of the next line.
//!
//! The registers are constant between two writes, so each unit processes a whole span of cycles
//! at once. A write reaches the pixels a few dots into the next cycle. Those delays, and
//! the other quirks, link to the programs of VICE's test bench that measure them.
//!
//! # Not modelled
//!
//! The 6567R56A and 6572; the video signal itself; the damage that a late bad line can
//! do to DRAM; and mode changes whose delay drifts with the chip's temperature.
#![no_std]

mod border;
mod clock;
mod collisions;
mod colours;
mod framebuffer;
mod graphics;
mod interrupts;
mod light_pen;
mod matrix;
mod memory;
mod next_event;
mod packed_pixels;
mod register_access;
mod registers;
mod renderer;
mod span;
mod sprite_dma;
mod sprite_set;
mod sprite_shifter;
mod sprite_slots;
mod sprites;
mod state;
mod text;
mod variant;
mod x_counter;

use framebuffer::Framebuffer;

pub use clock::Clock;
pub use colours::PALETTE;
pub use framebuffer::{DISPLAY_LEFT, WIDTH};
pub use memory::{FetchMask, VideoMemory};
pub use next_event::Invalidated;
pub use state::Vic2State;
pub use text::{TEXT_SAMPLE_CYCLE, TextCell, TextLine};
pub use variant::{Revision, VideoStandard};

/// The chip. The default is a 6569.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vic2 {
    state: Vic2State,
    framebuffer: Framebuffer,
}

impl Vic2 {
    /// A chip just before its [`VideoStandard::first_line`], with every register zero.
    pub fn new(standard: VideoStandard, revision: Revision) -> Self {
        let mut vic = Self::default();
        (vic.state.standard, vic.state.revision) = (standard, revision);
        vic
    }

    /// The chip's timing.
    #[inline]
    pub fn standard(&self) -> VideoStandard {
        self.state.standard
    }

    /// Everything except the framebuffer.
    pub fn state(&self) -> &Vic2State {
        &self.state
    }

    /// Returns to `state`. Each framebuffer row is exact again once its line has ended.
    pub fn restore(&mut self, state: &Vic2State) {
        self.state.clone_from(state);
    }

    /// The latest cycle that has run.
    #[inline]
    pub fn now(&self) -> Clock {
        self.state.now
    }

    /// Runs every cycle up to and including `time`.
    #[inline]
    pub fn run_to(&mut self, time: Clock, memory: &VideoMemory<'_>) {
        if self.state.now < time {
            self.state.run_to(time, memory, &mut self.framebuffer);
        }
    }

    /// The palette indexes of [`VideoStandard::height`] rows of [`WIDTH`] pixels. A row changes as its
    /// line ends.
    pub fn pixels(&self) -> &[u8] {
        self.framebuffer.pixels(self.standard())
    }

    /// Stops updating the framebuffer. Collisions stay exact.
    pub fn disable_rendering(&mut self) {
        self.framebuffer.is_enabled = false;
    }

    /// Whether the framebuffer is updated.
    #[inline]
    pub fn is_rendering(&self) -> bool {
        self.framebuffer.is_enabled
    }

    /// The cycle in which IRQ fell, if it is low. Only a register write lets it rise.
    #[inline]
    pub fn interrupt_since(&self) -> Option<Clock> {
        self.state.interrupts.since()
    }

    /// Sets the level of the light pen input, from the next cycle on.
    pub fn set_light_pen(&mut self, low: bool) {
        self.state.light_pen.set(low);
    }

    /// The level of the light pen input.
    #[inline]
    pub fn light_pen_is_low(&self) -> bool {
        self.state.light_pen.is_low()
    }
}
