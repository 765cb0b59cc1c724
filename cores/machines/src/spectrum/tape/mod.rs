//! A tape in a deck. Its standard blocks can be read at once, for the ROM's loader, and any block
//! can be played to the EAR socket.
//!
//! The motor starts when a program listens to the socket, and stops at the end of each pause.

mod block;
mod deck;
mod file;
mod formats;

pub use deck::{Tape, TapeState};
pub use file::{DATA, File, Kind, NAME_LENGTH, checksum};
pub use formats::{parse_tap, parse_tzx};
