//! The operations in which a CPU core defines its instructions.

use core::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

/// The types of a CPU's values: integers in [`Concrete`](crate::Concrete), or expressions.
pub trait Domain: Sized {
    /// A flag or a condition.
    type Bit: BitValue<Self>;
    /// 8 bits.
    type Byte: ByteValue<Self>;
    /// 16 bits.
    type Word: WordValue<Self>;
}

/// Bitwise operations with a right operand of type `Right`.
pub trait Bitwise<Right = Self>:
    Copy
    + Not<Output = Self>
    + BitAnd<Right, Output = Self>
    + BitOr<Right, Output = Self>
    + BitXor<Right, Output = Self>
{
}

impl<T, Right> Bitwise<Right> for T where
    T: Copy
        + Not<Output = Self>
        + BitAnd<Right, Output = Self>
        + BitOr<Right, Output = Self>
        + BitXor<Right, Output = Self>
{
}

/// A value that [`BitValue::select`] can choose.
pub trait Select<Bit>: Copy {
    /// `if_true` if `condition` is set, otherwise `if_false`.
    fn choose(condition: Bit, if_true: Self, if_false: Self) -> Self;
}

/// One bit.
pub trait BitValue<D: Domain>: Bitwise + From<bool> + Select<Self> {
    /// The value, for a condition that changes bus cycles or control flow. A recorder takes both ways.
    fn branch(self) -> bool;

    /// `false` only if the bit is known to be clear. It lets a core skip the computation of a value
    /// that [`select`](Self::select) would discard.
    fn may_be_set(self) -> bool;

    /// `mask` if the bit is set, otherwise 0.
    fn to_mask(self, mask: u8) -> D::Byte;

    /// 1 or 0.
    fn to_byte(self) -> D::Byte;

    /// `if_true` if the bit is set, otherwise `if_false`: a condition that changes only data.
    #[inline(always)]
    fn select<V: Select<Self>>(self, if_true: V, if_false: V) -> V {
        V::choose(self, if_true, if_false)
    }
}

/// What bytes and words have in common. Both are unsigned.
pub trait Integer<D: Domain>:
    Bitwise + Select<D::Bit> + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
    /// The result of an adder, with its carries.
    type Sum: Sum<D, Self>;

    /// `self + right`.
    fn wrapping_add(self, right: Self) -> Self;

    /// `self - right`.
    fn wrapping_sub(self, right: Self) -> Self;

    /// `self + distance`, wrapping.
    fn offset(self, distance: i16) -> Self;

    /// `self + right + carry`.
    fn add_with_carry(self, right: Self, carry: D::Bit) -> Self::Sum;

    /// `self - right - borrow`.
    fn subtract_with_borrow(self, right: Self, borrow: D::Bit) -> Self::Sum;

    /// `self == right`.
    fn equals(self, right: Self) -> D::Bit;

    /// `self < right`.
    fn is_less_than(self, right: Self) -> D::Bit;

    /// `self == 0`.
    fn is_zero(self) -> D::Bit;
}

/// The result of an addition or subtraction of values of type `V`.
pub trait Sum<D: Domain, V>: Copy {
    /// The wrapped result.
    fn result(self) -> V;

    /// The carry or borrow out of the top bit.
    fn carry(self) -> D::Bit;

    /// The carry or borrow out of the low `bit_count` bits.
    fn carry_from(self, bit_count: u8) -> D::Bit;

    /// Whether the result is wrong as a signed number.
    fn overflow(self) -> D::Bit;
}

/// 8 bits.
pub trait ByteValue<D: Domain>: Integer<D> + Bitwise<u8> + From<u8> {
    /// The value, if it is known.
    fn to_constant(self) -> Option<u8>;

    /// Whether any bit of `mask` is set.
    fn has_any(self, mask: u8) -> D::Bit;

    /// Whether an even number of bits are set.
    fn has_even_parity(self) -> D::Bit;

    /// Whether `self + right` exceeds 255.
    fn carries_with(self, right: Self) -> D::Bit;

    /// Rotates towards the top bit.
    fn rotate_left(self, distance: u32) -> Self;

    /// The same unsigned number in 16 bits.
    fn zero_extend(self) -> D::Word;

    /// The same signed number in 16 bits.
    fn sign_extend(self) -> D::Word;

    /// The word with `self` as its low byte.
    fn with_high(self, high: Self) -> D::Word;
}

/// 16 bits.
pub trait WordValue<D: Domain>: Integer<D> + Bitwise<u16> + From<u16> {
    /// Bits 0 to 7.
    fn low(self) -> D::Byte;

    /// Bits 8 to 15.
    fn high(self) -> D::Byte;
}
