//! The sixteen colours, and the colour registers.

use crate::registers::{FIRST_COLOUR, LAST_COLOUR, Registers};

/// Red, green and blue for each palette index, as Philip Timmermann (Pepto) measured them.
pub const PALETTE: [[u8; 3]; 16] = [
    [0x00, 0x00, 0x00],
    [0xFF, 0xFF, 0xFF],
    [0x68, 0x37, 0x2B],
    [0x70, 0xA4, 0xB2],
    [0x6F, 0x3D, 0x86],
    [0x58, 0x8D, 0x43],
    [0x35, 0x28, 0x79],
    [0xB8, 0xC7, 0x6F],
    [0x6F, 0x4F, 0x25],
    [0x43, 0x39, 0x00],
    [0x9A, 0x67, 0x59],
    [0x44, 0x44, 0x44],
    [0x6C, 0x6C, 0x6C],
    [0x9A, 0xD2, 0x84],
    [0x6C, 0x5E, 0xB5],
    [0x95, 0x95, 0x95],
];

/// The registers from $D020 on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Colours([u8; LAST_COLOUR + 1 - FIRST_COLOUR]);

impl Colours {
    #[inline]
    pub fn of(registers: &Registers) -> Self {
        Self(core::array::from_fn(|n| {
            registers.0[FIRST_COLOUR + n] & 0x0F
        }))
    }

    /// Sets each register whose bit is in `registers` to light grey.
    pub fn set_grey(&mut self, registers: u16) {
        for (index, colour) in self.0.iter_mut().enumerate() {
            *colour |= 0x0F * (registers >> index & 1) as u8;
        }
    }

    #[inline]
    pub fn border(&self) -> u8 {
        self.0[0]
    }

    #[inline]
    pub fn backgrounds(&self) -> [u8; 4] {
        [self.0[1], self.0[2], self.0[3], self.0[4]]
    }

    /// The colours of `sprite`, indexed by a pixel's two bits.
    #[inline]
    pub fn of_sprite(&self, sprite: usize) -> [u8; 4] {
        [0, self.0[5], self.0[7 + sprite], self.0[6]]
    }
}
