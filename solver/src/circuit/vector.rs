//! Symbolic integers of any size.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::{BigInt, Sign};

use super::Bit;
use super::radix::Form;

/// An integer that depends on a circuit's variables. Operations on it never overflow.
///
/// It has bounds that hold for every assignment, and only as many bits as they require. It is in
/// two's complement if the lower bound is negative, and otherwise unsigned.
#[derive(Clone, Debug)]
pub struct Vector {
    bits: Vec<Bit>,
    min: BigInt,
    max: BigInt,
    pub(super) form: Option<Arc<Form>>,
}

impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        (&self.bits, &self.min, &self.max) == (&other.bits, &other.min, &other.max)
    }
}

impl Eq for Vector {}

impl Hash for Vector {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits.hash(state);
    }
}

/// The number of bits that the values in `min..=max` require.
pub(super) fn compute_width(min: &BigInt, max: &BigInt) -> usize {
    let count_bits = |value: &BigInt| match value.sign() {
        Sign::Minus => (!value).bits(),
        _ => value.bits(),
    };
    count_bits(min).max(count_bits(max)) as usize + usize::from(min.sign() == Sign::Minus)
}

impl Vector {
    /// A constant.
    pub fn constant(value: impl Into<BigInt>) -> Self {
        let value = value.into();
        let width = compute_width(&value, &value) as u64;
        Self {
            bits: (0..width).map(|index| value.bit(index).into()).collect(),
            min: value.clone(),
            max: value,
            form: None,
        }
    }

    /// The unsigned number with these `bits`, least significant first.
    pub fn from_unsigned(bits: &[Bit]) -> Self {
        Self::from_bits(bits.to_vec(), false)
    }

    /// The two's complement number with these `bits`, least significant first.
    pub fn from_signed(bits: &[Bit]) -> Self {
        Self::from_bits(bits.to_vec(), !bits.is_empty())
    }

    pub(super) fn from_bits(mut bits: Vec<Bit>, is_signed: bool) -> Self {
        let compute_bound = |is_upper: bool| {
            decode_bits(bits.len(), is_signed, |index| {
                let is_sign = is_signed && index + 1 == bits.len();
                bits[index].as_constant().unwrap_or(is_upper != is_sign)
            })
        };
        let (min, max) = (compute_bound(false), compute_bound(true));
        bits.truncate(compute_width(&min, &max));
        Self {
            bits,
            min,
            max,
            form: None,
        }
    }

    /// The number in `min..=max` whose low bits are `bits`, of which there are enough.
    pub(crate) fn from_bounds(mut bits: Vec<Bit>, min: BigInt, max: BigInt) -> Self {
        if min == max {
            return Self::constant(min);
        }
        bits.truncate(compute_width(&min, &max));
        let mut result = Self::from_bits(bits, min.sign() == Sign::Minus);
        result.min = result.min.max(min);
        result.max = result.max.min(max);
        if result.min == result.max {
            return Self::constant(result.min);
        }
        (result.bits).truncate(compute_width(&result.min, &result.max));
        result
    }

    /// The bits, least significant first. The constant 0 has none.
    pub fn bits(&self) -> &[Bit] {
        &self.bits
    }

    /// The number of bits.
    pub fn width(&self) -> usize {
        self.bits.len()
    }

    /// A lower bound of the value.
    pub fn lower_bound(&self) -> &BigInt {
        &self.min
    }

    /// An upper bound of the value.
    pub fn upper_bound(&self) -> &BigInt {
        &self.max
    }

    /// Whether the last bit is a sign bit.
    pub fn is_signed(&self) -> bool {
        self.min.sign() == Sign::Minus
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<&BigInt> {
        (self.min == self.max).then_some(&self.min)
    }

    /// Whether the value is negative.
    pub fn is_negative(&self) -> Bit {
        self.get_bit(usize::MAX)
    }

    /// Bit `index` of the infinite two's complement representation.
    pub fn get_bit(&self, index: usize) -> Bit {
        let extension = self.bits.last().filter(|_| self.is_signed());
        *self.bits.get(index).or(extension).unwrap_or(&Bit::FALSE)
    }

    /// The low `width` bits, extended if necessary.
    pub fn to_bits(&self, width: usize) -> Vec<Bit> {
        (0..width).map(|index| self.get_bit(index)).collect()
    }

    /// The value modulo 2 to the power of `width`.
    pub fn truncate(&self, width: usize) -> Self {
        if !self.is_signed() && self.width() <= width {
            return self.clone();
        }
        Self::from_bits(self.to_bits(width), false)
    }

    /// `!value`, which is `-value - 1`.
    pub fn complement(&self) -> Self {
        let bits = (0..=self.width()).map(|index| !self.get_bit(index));
        Self::from_bounds(bits.collect(), !&self.max, !&self.min)
    }

    /// `value << amount`.
    pub fn shift_left(&self, amount: usize) -> Self {
        let bits = [&vec![Bit::FALSE; amount], self.bits()].concat();
        Self::from_bounds(bits, &self.min << amount, &self.max << amount)
    }

    /// `value >> amount`, rounded down.
    pub fn shift_right(&self, amount: usize) -> Self {
        let amount = amount.min(self.width());
        let bits = (0..self.width()).map(|index| self.get_bit(index + amount));
        Self::from_bounds(bits.collect(), &self.min >> amount, &self.max >> amount)
    }

    /// The value, given that of each bit.
    pub(crate) fn decode(&self, get_value: impl Fn(Bit) -> bool) -> BigInt {
        decode_bits(self.width(), self.is_signed(), |index| {
            get_value(self.bits[index])
        })
    }
}

impl From<Bit> for Vector {
    fn from(bit: Bit) -> Self {
        Self::from_unsigned(&[bit])
    }
}

fn decode_bits(width: usize, is_signed: bool, get_bit: impl Fn(usize) -> bool) -> BigInt {
    let mut value = BigInt::ZERO;
    for index in (0..width).rev().filter(|&index| get_bit(index)) {
        value.set_bit(index as u64, true);
    }
    if is_signed && get_bit(width - 1) {
        value -= BigInt::from(1) << width;
    }
    value
}
