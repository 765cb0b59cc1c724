//! The bits of F.

/// Carry.
pub const C: u8 = 0x01;
/// The last arithmetic was a subtraction.
pub const N: u8 = 0x02;
/// Parity or overflow.
pub const PV: u8 = 0x04;
/// Undocumented: usually bit 3 of a result.
pub const X: u8 = 0x08;
/// Half carry.
pub const H: u8 = 0x10;
/// Undocumented: usually bit 5 of a result.
pub const Y: u8 = 0x20;
/// Zero.
pub const Z: u8 = 0x40;
/// Sign.
pub const S: u8 = 0x80;
