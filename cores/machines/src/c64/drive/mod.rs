//! Device 8: a 1541 that answers the standard serial protocol from a disk image in memory.
//!
//! `Drive` exchanges whole bytes, which is how the HLE firmware calls it. [`SerialBus`] derives
//! those bytes from the levels of the lines, so a real KERNAL needs no patch.

mod disk;
mod dos;
mod listing;
mod protocol;
mod serial_bus;
mod status;

pub use disk::{Disk, FileType};
pub use protocol::{CLOSE, DATA, DEVICE, LISTEN, OPEN, TALK, UNLISTEN, UNTALK};
pub use serial_bus::{ATN, CLOCK, DATA_LINE, SerialBus};
