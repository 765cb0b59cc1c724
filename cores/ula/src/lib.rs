//! The ULA of the ZX Spectrum 48K and 128K: video, contention, floating bus, keyboard and speaker port.
//!
//! A [`Variant`] gives the length of a frame, and time is a [`Tick`] within it. The machine owns
//! the memory and the clock, and does four things:
//!
//! - It stretches the CPU's cycles as [`contention`] describes.
//! - Before it changes a byte of screen memory, it calls [`Ula::run_to`] if [`Ula::has_pending_read`].
//!   It also does so before it switches to another screen.
//! - It passes on port cycles with [`Ula::input`] and [`Ula::output`]. A port that no device decodes
//!   reads as [`floating_bus`].
//! - It holds INT low during [`Timing::interrupt`], and calls [`Ula::end_frame`] each frame.
//!
//! Drawing is lazy, but the result is as if each byte were read when the beam reads it.
//!
//! ```
//! use beamcheck_ula::{DISPLAY_LEFT, DISPLAY_TOP, Tick, Ula, Variant, WIDTH};
//!
//! let mut screen = [0; 6912];
//! screen[0x1800] = 0x10; // red paper in the first cell
//! let mut ula = Ula::new(Variant::Spectrum48, 7);
//! ula.output(Tick(35_000), 1); // a blue border from half way down
//! ula.end_frame(&screen);
//!
//! let pixels = ula.pixels();
//! assert_eq!(pixels[DISPLAY_TOP * WIDTH + DISPLAY_LEFT], 2);
//! assert_eq!((pixels[0], pixels[pixels.len() - 1]), (7, 1));
//! ```
//!
//! Not modelled: the snow that appears when I points into contended RAM during
//! [`Variant::contended_ticks`], and the analogue levels of the speaker.
#![no_std]

mod border;
mod clock;
pub mod contention;
mod display;
mod keyboard;
mod palette;

use core::hash::{Hash, Hasher};

use border::Border;
pub use clock::{Tick, Timing, Variant};
use display::Display;
pub use display::{attribute_offset, bitmap_offset};
pub use keyboard::{KEY_NAMES, Keyboard};
pub use palette::PALETTE;

/// The width of the framebuffer, border included.
pub const WIDTH: usize = 352;
/// The height of the framebuffer: the last scanlines of a frame.
pub const HEIGHT: usize = 296;
/// The width of the left border.
pub const DISPLAY_LEFT: usize = 48;
/// The height of the top border.
pub const DISPLAY_TOP: usize = 48;
/// The width of the area inside the border.
pub const DISPLAY_WIDTH: usize = 256;
/// The height of the area inside the border.
pub const DISPLAY_HEIGHT: usize = 192;

/// Screen memory: the bitmap, then the attributes.
pub type Screen = [u8; 6912];

type Pixels = [[u8; WIDTH]; HEIGHT];

const BORDER_BITS: u8 = 0x07;
const MIC_BIT: u8 = 0x08;
const SPEAKER_BIT: u8 = 0x10;
const EAR_BIT: u8 = 0x40;

/// Whether the ULA decodes `port`, which is true of every even port.
/// <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/port_feh.txt>
#[inline(always)]
pub fn decodes_port(port: u16) -> bool {
    port & 1 == 0
}

/// The byte on the undriven data bus at `now`: the screen byte that the ULA is fetching, or `$FF`.
/// <https://github.com/kosarev/zx/blob/70a6dd64/tests/screen_timing/README.md>
#[inline]
pub fn floating_bus(variant: Variant, now: Tick, screen: &Screen) -> u8 {
    display::find_fetched_byte(variant, now, screen).unwrap_or(0xFF)
}

/// The chip and its framebuffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ula {
    /// The keyboard matrix.
    pub keyboard: Keyboard,
    /// Whether the board is an issue 2, on which MIC alone makes bit 6 of the port read as 1.
    /// <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/port_feh.txt>
    pub is_issue_2: bool,
    /// The last byte written.
    latch: u8,
    border: Border,
    display: Display,
    pixels: Pixels,
    is_rendering: bool,
}

/// The state of a [`Ula`], without its framebuffer or cache.
#[derive(Clone, Copy, Debug)]
pub struct UlaState {
    keyboard: Keyboard,
    is_issue_2: bool,
    latch: u8,
    border_position: usize,
    display_position: (Tick, u8),
}

impl Ula {
    /// A ULA at the start of a frame, as if `latch` had been written to its port.
    pub fn new(variant: Variant, latch: u8) -> Self {
        Self {
            keyboard: Keyboard::default(),
            is_issue_2: false,
            latch,
            border: Border::new(variant, latch & BORDER_BITS),
            display: Display::new(variant),
            pixels: [[0; WIDTH]; HEIGHT],
            is_rendering: true,
        }
    }

    /// The model that it belongs to.
    #[inline(always)]
    pub fn variant(&self) -> Variant {
        self.display.variant
    }

    /// Saves the state.
    pub fn snapshot(&self) -> UlaState {
        UlaState {
            keyboard: self.keyboard,
            is_issue_2: self.is_issue_2,
            latch: self.latch,
            border_position: self.border.position(),
            display_position: self.display.position(),
        }
    }

    /// Returns to `state`. Each pixel is exact again once the beam has passed it.
    pub fn restore(&mut self, state: &UlaState) {
        (self.keyboard, self.is_issue_2) = (state.keyboard, state.is_issue_2);
        self.latch = state.latch;
        (self.border).restore(state.latch & BORDER_BITS, state.border_position);
        self.display.restore(state.display_position);
    }

    /// Hashes all that affects later output, except the current tick, which the machine owns.
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        let outputs = self.latch & (BORDER_BITS | MIC_BIT | SPEAKER_BIT);
        let (_, flash_counter) = self.display.position();
        (self.keyboard, self.is_issue_2, outputs, flash_counter).hash(hasher);
    }

    /// Renders up to `now`.
    pub fn run_to(&mut self, now: Tick, screen: &Screen) {
        if self.is_rendering {
            self.border.run_to(now, &mut self.pixels);
            self.display.run_to(now, screen, &mut self.pixels);
        } else {
            self.display.skip_to(now);
        }
    }

    /// Stops updating the framebuffer.
    pub fn disable_rendering(&mut self) {
        self.is_rendering = false;
    }

    /// Whether the byte at `offset` in the screen may have been fetched before `now` and not yet
    /// rendered.
    #[inline(always)]
    pub fn has_pending_read(&self, now: Tick, offset: u16) -> bool {
        self.display.has_pending_read(now, offset.into())
    }

    /// Renders the rest of the frame. Later ticks belong to the next one.
    pub fn end_frame(&mut self, screen: &Screen) {
        self.run_to(Tick(self.variant().frame_length()), screen);
        self.border.start_frame();
        self.display.start_frame();
    }

    /// Renders a whole frame from `screen` and the current border colour, without advancing the beam.
    pub fn render_still_frame(&mut self, screen: &Screen) {
        self.border.render_still_frame(&mut self.pixels);
        self.display.render_still_frame(screen, &mut self.pixels);
    }

    /// Reads its port: the keys that the high byte selects in bits 0-4, and EAR in bit 6.
    /// `tape_level` is the signal at the EAR socket, if there is one.
    #[inline]
    pub fn input(&self, port: u16, tape_level: Option<bool>) -> u8 {
        // With no tape signal, the EAR input follows the output.
        let is_high = tape_level.unwrap_or(self.speaker() || self.is_issue_2 && self.mic());
        let low = if is_high { 0 } else { EAR_BIT };
        !(low | self.keyboard.scan((port >> 8) as u8))
    }

    /// Writes its port: the border colour in bits 0-2, MIC in bit 3 and the speaker in bit 4.
    #[inline]
    pub fn output(&mut self, now: Tick, value: u8) {
        self.latch = value;
        match self.is_rendering {
            true => (self.border).set_colour(now, value & BORDER_BITS, &mut self.pixels),
            false => self.border.restore(value & BORDER_BITS, 0),
        }
    }

    /// The last byte written to its port.
    pub fn latch(&self) -> u8 {
        self.latch
    }

    /// The border colour.
    pub fn border(&self) -> u8 {
        self.border.colour()
    }

    /// The level of the speaker output.
    #[inline]
    pub fn speaker(&self) -> bool {
        self.latch & SPEAKER_BIT != 0
    }

    /// The level of the tape output.
    pub fn mic(&self) -> bool {
        self.latch & MIC_BIT != 0
    }

    /// Whether FLASH cells have ink and paper swapped in this frame. It changes every 16 frames.
    pub fn flash_inverted(&self) -> bool {
        self.display.flash_inverted()
    }

    /// The framebuffer, row by row: colours 0-7, plus 8 when BRIGHT. Bright black is 0.
    pub fn pixels(&self) -> &[u8] {
        self.pixels.as_flattened()
    }
}
