//! MARIA, the Atari 7800's graphics chip.
//!
//! Near the end of each visible line MARIA halts the CPU, reads a display list and draws its
//! objects into a line buffer. That buffer is shown two lines later, through the colours and the
//! read mode that are in force as the beam passes.
//!
//! # Usage
//!
//! Time is in [`Clock`]s of 7.16 MHz: 454 to a line, and 4 to a CPU cycle. Column 0 is the start of
//! horizontal sync, and the display is columns 93 to 412. Time 0 is the start of vertical blanking.
//!
//! - Before a CPU cycle that would start at or after [`Maria::next_dma`], call [`Maria::dma`], and
//!   keep the CPU waiting for as long as the [`Dma`] says.
//! - Pass register accesses to [`Maria::read`] and [`Maria::write`]. After a write to
//!   [`register::WSYNC`], hold the CPU's next read until [`Maria::wsync_release`].
//! - Call [`Maria::run_to`] before looking at [`Maria::pixels`].
//!
//! ```
//! use beamcheck_maria::{Clock, Maria, Standard, register};
//!
//! let mut maria = Maria::new(Standard::Ntsc);
//! maria.write(Clock(4), register::BACKGRND, 0x86);
//! maria.write(Clock(8), register::CTRL, 0x40);
//! let memory = [0; 0x1_0000];
//! let end = maria.frame_end();
//! let mut lost = 0;
//! while let Some(time) = maria.next_dma().filter(|&time| time < end) {
//!     lost += maria.dma(time, &memory).cpu_cycles;
//! }
//! maria.run_to(end);
//! assert_eq!(lost, 4 + 242 * 6);
//! assert_eq!(maria.pixels()[beamcheck_maria::LEFT_BORDER], 0x86);
//! ```
//!
//! # What DMA costs
//!
//! | Item | Clocks |
//! |---|---|
//! | Starting and stopping, on every line | 16 |
//! | Fetching the next zone, on the last line of a zone | 6 |
//! | A header of 4 bytes; of 5 | 8; 10 |
//! | A graphics byte | 3 |
//! | A character of 1 byte; of 2 | 6; 9 |
//! | An object in a hole | its header and its first byte or character |
//!
//! The sum is rounded up to whole CPU cycles.
//!
//! # Disputed values
//!
//! No measurements of a real console are available. Where sources differ, this crate follows a
//! simulation of the MiSTer core ([`rtl/Maria`][mister]), whose DMA sequencer is taken
//! from the chip's schematic.
//!
//! | Value | Here, as in the MiSTer core | Elsewhere |
//! |---|---|---|
//! | The CPU stops | at column 444 or 446, which is 8 CPU cycles after WSYNC's release | 7 cycles into the line (7800 Software Guide, A7800); 10 is also claimed |
//! | An empty last line of a zone | 22 clocks, which round up to 24 | 24 (Guide, A7800); 22 (MAME) |
//! | An object in a hole | 3 clocks | 0 (MAME) |
//! | A display list interrupt | costs nothing; NMI falls in the CPU's second cycle after the halt | 17 clocks (A7800, MAME) |
//! | A list is cut off | at column 412; a byte then under way shows a line late | after 426 clocks (MAME) or 430 (A7800) |
//!
//! [mister]: https://github.com/MiSTer-devel/Atari7800_MiSTer/tree/f6ebb62fb42dc85cddd48432eaeb5c834264300f/rtl/Maria
//!
//! # Not modelled
//!
//! The 2600 mode in which MARIA is off; the two test modes of DMA, which count as off; and the
//! one-pixel glitch that a write to a colour register may leave.
#![no_std]

extern crate alloc;

mod dma;
mod line;
mod object;
mod palette;
mod palette_state;
pub mod register;
mod screen;
mod timing;

pub use dma::Dma;
pub use object::Memory;
pub use palette::PALETTE;
pub use screen::{DISPLAY_WIDTH, LEFT_BORDER, WIDTH};
pub use timing::{Beam, CLOCKS_PER_CPU_CYCLE, Clock, Standard};

use core::hash::{Hash, Hasher};

use dma::Fetcher;
use register::Control;
use screen::{Raster, Screen};
use timing::{BUFFER_SWAP, LINE};

/// The state of a [`Maria`], without its framebuffer.
#[derive(Clone, Debug)]
pub struct State {
    registers: [u8; 32],
    fetcher: Fetcher,
    raster: Raster,
    next_dma: Option<Clock>,
    now: Clock,
}

/// The chip and its framebuffer.
#[derive(Clone, Debug)]
pub struct Maria {
    standard: Standard,
    /// The last byte written to each register.
    registers: [u8; 32],
    fetcher: Fetcher,
    screen: Screen,
    next_dma: Option<Clock>,
    now: Clock,
}

impl Maria {
    /// A chip with DMA off and every colour black.
    pub fn new(standard: Standard) -> Self {
        let mut registers = [0; 32];
        registers[register::index(register::CTRL)] = Control::DMA_OFF.0;
        Self {
            standard,
            registers,
            fetcher: Fetcher::default(),
            screen: Screen::new(standard),
            next_dma: None,
            now: Clock(0),
        }
    }

    /// Saves the state.
    pub fn snapshot(&self) -> State {
        State {
            registers: self.registers,
            fetcher: self.fetcher.clone(),
            raster: self.screen.raster().clone(),
            next_dma: self.next_dma,
            now: self.now,
        }
    }

    /// Returns to a `state` of the same standard. The framebuffer is exact again after a whole frame.
    pub fn restore(&mut self, state: &State) {
        (self.registers, self.next_dma, self.now) = (state.registers, state.next_dma, state.now);
        self.fetcher.clone_from(&state.fetcher);
        self.screen.restore(&state.raster);
    }

    /// Hashes the state, with times relative to the start of the frame.
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        let dma_delay = self.next_dma.map(|time| time.0.wrapping_sub(self.now.0));
        (self.registers, &self.fetcher, dma_delay).hash(hasher);
        (self.now.0 % self.standard.frame()).hash(hasher);
        if self.screen.is_rendering {
            self.screen.raster().hash(hasher);
        }
    }

    /// Draws everything before `time`. Any DMA due earlier must have been done.
    #[inline]
    pub fn run_to(&mut self, time: Clock) {
        self.now = self.now.max(time);
        self.screen.run_to(time);
    }

    /// What the CPU reads from a register in a cycle that ends at `time`. All but MSTAT read as 0.
    #[inline]
    pub fn read(&self, time: Clock, address: u8) -> u8 {
        let is_status = register::index(address) == register::index(register::MSTAT);
        let (status, _) = self.status(Clock(time.0.saturating_sub(1)));
        if is_status { status } else { 0 }
    }

    /// MSTAT at `time`, and when it next changes.
    #[inline]
    pub fn status(&self, time: Clock) -> (u8, Clock) {
        let (blank, change) = self.standard.vertical_blank(time);
        (u8::from(blank) << 7, change)
    }

    /// The CPU writes a register in a cycle that ends at `time`.
    pub fn write(&mut self, time: Clock, address: u8, value: u8) {
        let index = register::index(address);
        self.registers[index] = value;
        if index == register::index(register::CTRL) {
            self.screen.set_control(time, Control(value));
            self.next_dma = Control(value).dma_on().then(|| {
                self.next_dma
                    .unwrap_or_else(|| self.standard.first_dma_after(time))
            });
        } else if register::is_colour(index) {
            self.screen.set_colour(time, index, value);
        }
    }

    /// The last byte written to a register.
    #[inline]
    pub fn last_written(&self, address: u8) -> u8 {
        self.registers[register::index(address)]
    }

    /// The earliest start of the read that follows a write to WSYNC which ends at `time`.
    pub fn wsync_release(&self, time: Clock) -> Clock {
        // The write's strobe outlasts its cycle, and wins over a release that comes meanwhile.
        let strobe_end = time.0 + 2;
        let lines = (strobe_end + LINE - BUFFER_SWAP) / LINE;
        Clock(lines * LINE + BUFFER_SWAP)
    }

    /// The time from which the CPU may start no cycle until [`dma`](Self::dma) has been called.
    #[inline]
    pub fn next_dma(&self) -> Option<Clock> {
        self.next_dma
    }

    /// Does the DMA that is due, with the CPU stopped at `time`: the end of its last cycle.
    pub fn dma(&mut self, time: Clock, memory: &impl Memory) -> Dma {
        self.run_to(time);
        let (line, line_start) = self.screen.line();
        let dma = if line == timing::FIRST_VISIBLE_LINE {
            let list = [register::DPPL, register::DPPH].map(|address| self.last_written(address));
            self.fetcher
                .start_frame(time, u16::from_le_bytes(list), memory)
        } else {
            let parameters = dma::LineParameters {
                control: Control(self.last_written(register::CTRL)),
                character_base: self.last_written(register::CHARBASE),
                stop: time,
                swap: Clock(line_start.0 + BUFFER_SWAP),
                shown_on: line + 1,
                is_rendering: self.screen.is_rendering,
            };
            self.fetcher
                .fetch_line(parameters, memory, self.screen.next_line_buffers())
        };
        self.next_dma = Some(self.standard.dma_ending_line(line, line_start));
        dma
    }

    /// Calls `visit` with each address of the zones and headers that DMA will read, while the
    /// registers and those bytes stay as they are. With DMA off there are none.
    pub fn visit_display_lists(&self, memory: &impl Memory, visit: &mut dyn FnMut(u16)) {
        if self.next_dma.is_some() {
            let zones = [register::DPPL, register::DPPH].map(|address| self.last_written(address));
            let line_count = self.standard.visible_lines();
            (self.fetcher).visit_lists(u16::from_le_bytes(zones), line_count, memory, visit);
        }
    }

    /// Stops filling the line buffers and the framebuffer. DMA takes the same time.
    pub fn disable_rendering(&mut self) {
        self.screen.is_rendering = false;
    }

    /// The television standard.
    pub fn standard(&self) -> Standard {
        self.standard
    }

    /// How many frames have ended.
    pub fn frames(&self) -> u64 {
        self.now.0 / self.standard.frame()
    }

    /// When the frame in progress ends and vertical blanking starts.
    pub fn frame_end(&self) -> Clock {
        Clock((self.frames() + 1) * self.standard.frame())
    }

    /// Colour bytes, [`WIDTH`] to a row, from scanline 16 to the last before vertical blanking.
    pub fn pixels(&self) -> &[u8] {
        self.screen.pixels()
    }
}
