//! Registers and memory locations that can be assigned.

use beamcheck_machines::Register;

/// An assignable register or memory location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lvalue {
    /// A register or flag.
    Register(Register),
    /// The byte at this address.
    Byte(u16),
    /// The little-endian word at this address.
    Word(u16),
}

impl Lvalue {
    /// Its maximum value.
    pub fn max(self) -> u16 {
        match self {
            Self::Register(register) => register.max(),
            Self::Byte(_) => 0xFF,
            Self::Word(_) => 0xFFFF,
        }
    }

    /// Its width.
    pub fn bit_count(self) -> u32 {
        self.max().count_ones()
    }

    /// The addresses of its bytes, low byte first. A register has none.
    pub fn addresses(self) -> impl Iterator<Item = u16> {
        let (first, count) = match self {
            Self::Register(_) => (0, 0),
            Self::Byte(address) => (address, 1),
            Self::Word(address) => (address, 2),
        };
        (0..count).map(move |offset| first.wrapping_add(offset))
    }

    /// Whether it shares a bit with `other`.
    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other)
            || other.contains(self)
            || other
                .addresses()
                .any(|address| self.contains(Self::Byte(address)))
    }

    /// Whether every bit of `other` lies within this.
    pub fn contains(self, other: Self) -> bool {
        match (self, other) {
            (Self::Register(outer), Self::Register(inner)) => {
                outer.word == inner.word
                    && outer.shift <= inner.shift
                    && inner.shift + inner.bits <= outer.shift + outer.bits
            }
            (_, Self::Register(_)) => false,
            _ => other
                .addresses()
                .all(|inner| self.addresses().any(|outer| outer == inner)),
        }
    }
}
