//! The TMS9918A family of video display processors, with 16K of VRAM.
//!
//! Every CPU access takes the time as a [`Clock`], which must not decrease. Emulation is lazy;
//! [`Vdp::run_to`] updates the framebuffer. Pixels, flags and VRAM do not depend on how the time is
//! partitioned.
//!
//! ```
//! use beamcheck_tms9918::{Clock, Variant, Vdp, VramTiming};
//!
//! let mut vdp = Vdp::new(Variant::Tms9918a, VramTiming::Real);
//! vdp.write_control(Clock(0), 0x04); // dark blue...
//! vdp.write_control(Clock(20), 0x87); // ...into register 7, the backdrop
//! vdp.run_to(vdp.frame_end());
//! assert!(vdp.pixels().iter().all(|&colour| colour == 4));
//! ```
//!
//! # Time
//!
//! A line has 342 clocks. Column 0 starts the horizontal sync, the left border starts at 50, the 256
//! pixels of the display at 63, and the right border runs from 319 to 334. A frame starts with the
//! vertical sync. The VRAM access slots are those that openMSX's article "VRAM timings, part II"
//! deduces from TI's design drawing.
//! <https://github.com/openMSX/openMSX/blob/c7e31505/doc/internal/vdp-vram-timing/vdp-timing-2.html>
//!
//! | Event | When |
//! |---|---|
//! | A pixel is decided, from memory and registers | 8 clocks before it shows |
//! | The sprites of a line are chosen; the fifth-sprite flag | On the line before, as each Y is read |
//! | Their attributes and patterns are read | In the blanking before the line |
//! | The collision flag | At each pixel that two sprites share |
//! | The frame flag | After the last pixel of line 191 |
//! | The CPU's read or write | In the first free slot at least 9 clocks after the request |
//!
//! The chip buffers one request. A second request before its slot replaces it, and an address change
//! redirects it: see [`Vdp::take_lost_write`].
//!
//! # Not modelled
//!
//! - The 4K addressing of register 1, external video, and the decay of unrefreshed memory.
//! - A cell's name, colour and pattern are read at one instant, as are a sprite's six bytes.
//! - The sprite number in the status changes when a line's search ends, not while it counts.
//! - A status read never clears a flag that is being set.
//! - The ghost sprites that a warm chip shows when Graphics II masks its tables.
#![no_std]

extern crate alloc;

mod foreground;
mod layout;
mod palette;
mod ports;
mod render_context;
mod renderer;
mod rows;
mod slots;
mod sprite_line;
mod sprites;
pub mod status;
mod timing;
mod vdp;

pub use foreground::{Foreground, NameRow};
pub use palette::PALETTE;
pub use ports::{LostWrite, VramTiming};
pub use sprites::DroppedSprite;
pub use timing::{Clock, DISPLAY_HEIGHT, DISPLAY_WIDTH, LEFT_BORDER, LINE, Variant, WIDTH};
pub use vdp::{Vdp, VdpState};

/// The size of the VRAM.
pub const VRAM_SIZE: usize = 0x4000;

type Vram = [u8; VRAM_SIZE];
