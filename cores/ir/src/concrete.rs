//! The domain of ordinary emulation.

use crate::{BitValue, ByteValue, Domain, Integer, Select, Sum, WordValue};

/// Values are `bool`, `u8` and `u16`, and each operation is inlined to the host's own.
#[derive(Clone, Copy, Debug)]
pub struct Concrete;

impl Domain for Concrete {
    type Bit = bool;
    type Byte = u8;
    type Word = u16;
}

impl<V: Copy> Select<bool> for V {
    #[inline(always)]
    fn choose(condition: bool, if_true: V, if_false: V) -> V {
        if condition { if_true } else { if_false }
    }
}

impl BitValue<Concrete> for bool {
    #[inline(always)]
    fn branch(self) -> bool {
        self
    }

    #[inline(always)]
    fn may_be_set(self) -> bool {
        self
    }

    #[inline(always)]
    fn to_mask(self, mask: u8) -> u8 {
        if self { mask } else { 0 }
    }

    #[inline(always)]
    fn to_byte(self) -> u8 {
        self as u8
    }
}

/// An addition or subtraction, computed in 32 bits.
#[derive(Clone, Copy, Debug)]
pub struct ConcreteSum {
    left: u32,
    right: u32,
    wide: u32,
    is_subtraction: bool,
}

impl ConcreteSum {
    /// `left + right + carry` or, if `is_subtraction`, `left - right - carry`.
    #[inline(always)]
    pub(crate) fn new(left: u16, right: u16, carry: bool, is_subtraction: bool) -> Self {
        let (left, right) = (left as u32, right as u32);
        let wide = if is_subtraction {
            left.wrapping_sub(right + carry as u32)
        } else {
            left + right + carry as u32
        };
        Self {
            left,
            right,
            wide,
            is_subtraction,
        }
    }

    /// Bit n is the carry or borrow into bit n.
    #[inline(always)]
    pub fn carries(self) -> u32 {
        self.left ^ self.right ^ self.wide
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer<Concrete> for $integer {
            type Sum = ConcreteSum;

            #[inline(always)]
            fn wrapping_add(self, right: Self) -> Self {
                self.wrapping_add(right)
            }

            #[inline(always)]
            fn wrapping_sub(self, right: Self) -> Self {
                self.wrapping_sub(right)
            }

            #[inline(always)]
            fn offset(self, distance: i16) -> Self {
                self.wrapping_add(distance as Self)
            }

            #[inline(always)]
            fn add_with_carry(self, right: Self, carry: bool) -> ConcreteSum {
                ConcreteSum::new(self as u16, right as u16, carry, false)
            }

            #[inline(always)]
            fn subtract_with_borrow(self, right: Self, borrow: bool) -> ConcreteSum {
                ConcreteSum::new(self as u16, right as u16, borrow, true)
            }

            #[inline(always)]
            fn equals(self, right: Self) -> bool {
                self == right
            }

            #[inline(always)]
            fn is_less_than(self, right: Self) -> bool {
                self < right
            }

            #[inline(always)]
            fn is_zero(self) -> bool {
                self == 0
            }
        }

        impl Sum<Concrete, $integer> for ConcreteSum {
            #[inline(always)]
            fn result(self) -> $integer {
                self.wide as $integer
            }

            #[inline(always)]
            fn carry(self) -> bool {
                self.wide > <$integer>::MAX as u32
            }

            #[inline(always)]
            fn carry_from(self, bit_count: u8) -> bool {
                self.carries() & 1 << bit_count != 0
            }

            #[inline(always)]
            fn overflow(self) -> bool {
                let (left, result) = (self.left as $integer, self.wide as $integer);
                let right = self.right as $integer;
                let addend = if self.is_subtraction { !right } else { right };
                (left ^ result) & (addend ^ result) & 1 << (<$integer>::BITS - 1) != 0
            }
        }
    )*};
}

integers!(u8, u16);

impl ByteValue<Concrete> for u8 {
    #[inline(always)]
    fn to_constant(self) -> Option<u8> {
        Some(self)
    }

    #[inline(always)]
    fn has_any(self, mask: u8) -> bool {
        self & mask != 0
    }

    #[inline(always)]
    fn has_even_parity(self) -> bool {
        self.count_ones() & 1 == 0
    }

    #[inline(always)]
    fn carries_with(self, right: u8) -> bool {
        self.overflowing_add(right).1
    }

    #[inline(always)]
    fn rotate_left(self, distance: u32) -> u8 {
        self.rotate_left(distance)
    }

    #[inline(always)]
    fn zero_extend(self) -> u16 {
        self as u16
    }

    #[inline(always)]
    fn sign_extend(self) -> u16 {
        self as i8 as u16
    }

    #[inline(always)]
    fn with_high(self, high: u8) -> u16 {
        u16::from_le_bytes([self, high])
    }
}

impl WordValue<Concrete> for u16 {
    #[inline(always)]
    fn low(self) -> u8 {
        self as u8
    }

    #[inline(always)]
    fn high(self) -> u8 {
        (self >> 8) as u8
    }
}
