//! The AY-3-8910 sound chip's two ports, which scan the keyboard.

use beamcheck_ay::{Ay, Port};

use super::keyboard::Keyboard;

/// The register of port A, which drives the rows.
pub const ROWS: usize = 14;
/// The register of port B, which senses the columns.
pub const COLUMNS: usize = 15;

/// Reads the selected register.
pub fn read_register(psg: &Ay, keyboard: Keyboard) -> u8 {
    let get_input = |port| match port {
        Port::A => 0xFF,
        Port::B => keyboard.columns(psg.get_output(Port::A)),
    };
    psg.read(get_input).unwrap_or(0xFF)
}
