//! The bits of P.

/// Carry.
pub const C: u8 = 0x01;
/// Zero.
pub const Z: u8 = 0x02;
/// IRQ is masked.
pub const I: u8 = 0x04;
/// Decimal mode.
pub const D: u8 = 0x08;
/// Not a flag: set in the byte that BRK and PHP push, and clear in the one that an interrupt pushes.
pub const B: u8 = 0x10;
/// Not a flag: set in every byte pushed.
pub const U: u8 = 0x20;
/// Overflow.
pub const V: u8 = 0x40;
/// Negative.
pub const N: u8 = 0x80;
