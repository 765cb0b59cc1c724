//! High-level emulation (HLE) of the KERNAL and BASIC: their initial state and common calls.
//!
//! Each entry point is a JAM, at which a Rust function computes what the ROM's routine would leave
//! in registers and memory, and how many cycles and bytes of stack it would use. The CPU then
//! executes code that uses them, so interrupts and bad lines happen during a call.

mod addresses;
mod basic;
mod call;
mod editor;
mod files;
mod firmware;
mod image;
mod key_tables;
mod keys;
mod line_input;
mod lines;
mod load;
mod messages;
mod pending;
mod reset;
mod routines;
mod run;
mod serial;
mod start;
mod system;
mod tables;
mod tape_trap;
mod variables;

pub use addresses::is_delay_code;
pub use firmware::HleFirmware;
pub use image::create_roms;
pub use reset::CARTRIDGE_SIGNATURE;
pub use start::INITIALIZED_RANGES;
pub use system::find_unhandled_break;
pub use tape_trap::{insert_tape_trap, is_tape_trap, serve_tape_load};
pub use variables::{CURSOR_OFF, DEVICE, KEY_BUFFER, KEY_COUNT};
