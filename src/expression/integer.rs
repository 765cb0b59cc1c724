//! The operators, on 64-bit integers and on the big integers that take over after an overflow.

use num_bigint::BigInt;
use num_traits::{Euclid, Signed, Zero};

use super::syntax::{Binary, Unary};

/// The maximum size of an intermediate value.
pub const MAX_BITS: u64 = 1024;
pub const MAX_SHIFT: u8 = u8::MAX;
/// `bcd` reads this many digits.
pub const BCD_DIGITS: usize = 16;

pub const OVERFLOW: &str = "the result does not fit 64 bits";
const TOO_LARGE: &str = "the result does not fit 1,024 bits";
const INVALID_SHIFT: &str = "a shift must be by 0 to 255";
const DIVISION_BY_ZERO: &str = "division by zero";

pub trait Integer: Clone + Ord + Zero + From<i64> + std::fmt::Display {
    fn apply_unary(self, operator: Unary) -> Result<Self, &'static str>;
    /// Called only for operators that [`Binary::apply`] does not define for every type.
    fn apply_arithmetic(self, operator: Binary, right: Self) -> Result<Self, &'static str>;
    fn narrow(&self) -> Option<i64>;
    fn from_big(value: &BigInt) -> Option<Self>;
}

impl Binary {
    #[inline(always)]
    pub fn apply<I: Integer>(self, left: I, right: I) -> Result<I, &'static str> {
        let is_true = match self {
            Self::Or => !left.is_zero() || !right.is_zero(),
            Self::And => !left.is_zero() && !right.is_zero(),
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterOrEqual => left >= right,
            Self::Min => return Ok(left.min(right)),
            Self::Max => return Ok(left.max(right)),
            Self::Divide | Self::Remainder if right.is_zero() => return Err(DIVISION_BY_ZERO),
            _ => return left.apply_arithmetic(self, right),
        };
        Ok(i64::from(is_true).into())
    }
}

#[inline(always)]
fn to_shift(count: &impl Integer) -> Result<u8, &'static str> {
    (count.narrow().and_then(|count| count.try_into().ok())).ok_or(INVALID_SHIFT)
}

impl Integer for i64 {
    #[inline(always)]
    fn apply_unary(self, operator: Unary) -> Result<Self, &'static str> {
        match operator {
            Unary::Negate => self.checked_neg().ok_or(OVERFLOW),
            Unary::Abs => self.checked_abs().ok_or(OVERFLOW),
            Unary::Not => Ok((self == 0).into()),
            Unary::Invert => Ok(!self),
            Unary::Signed { bits } => Ok(self << (64 - bits) >> (64 - bits)),
            Unary::Bcd => Ok((0..BCD_DIGITS)
                .rev()
                .fold(0, |sum, digit| 10 * sum + (self >> (4 * digit) & 15))),
        }
    }

    #[inline(always)]
    fn apply_arithmetic(self, operator: Binary, right: Self) -> Result<Self, &'static str> {
        match operator {
            Binary::BitOr => Some(self | right),
            Binary::BitXor => Some(self ^ right),
            Binary::BitAnd => Some(self & right),
            Binary::ShiftLeft => match to_shift(&right)? {
                count @ ..63 => self.checked_mul(1 << count),
                _ => None,
            },
            Binary::ShiftRight => Some(self >> to_shift(&right)?.min(63)),
            Binary::Add => self.checked_add(right),
            Binary::Subtract => self.checked_sub(right),
            Binary::Multiply => self.checked_mul(right),
            Binary::Divide => self.checked_div_euclid(right),
            Binary::Remainder => self.checked_rem_euclid(right),
            _ => unreachable!("`Binary::apply` evaluates {operator:?}"),
        }
        .ok_or(OVERFLOW)
    }

    #[inline(always)]
    fn narrow(&self) -> Option<i64> {
        Some(*self)
    }

    fn from_big(value: &BigInt) -> Option<Self> {
        value.narrow()
    }
}

impl Integer for BigInt {
    fn apply_unary(self, operator: Unary) -> Result<Self, &'static str> {
        Ok(match operator {
            Unary::Negate => -self,
            Unary::Abs => self.abs(),
            Unary::Not => self.is_zero().into(),
            Unary::Invert => !self,
            Unary::Signed { .. } | Unary::Bcd => {
                let low_bits = (self & Self::from(u64::MAX)).iter_u64_digits().next();
                (low_bits.unwrap_or(0).cast_signed().apply_unary(operator)?).into()
            }
        })
    }

    fn apply_arithmetic(self, operator: Binary, right: Self) -> Result<Self, &'static str> {
        let result = match operator {
            Binary::BitOr => self | right,
            Binary::BitXor => self ^ right,
            Binary::BitAnd => self & right,
            Binary::ShiftLeft => self << to_shift(&right)?,
            Binary::ShiftRight => self >> to_shift(&right)?,
            Binary::Add => self + right,
            Binary::Subtract => self - right,
            Binary::Multiply => self * right,
            Binary::Divide => self.div_euclid(&right),
            Binary::Remainder => self.rem_euclid(&right),
            _ => unreachable!("`Binary::apply` evaluates {operator:?}"),
        };
        (result.bits() <= MAX_BITS)
            .then_some(result)
            .ok_or(TOO_LARGE)
    }

    fn narrow(&self) -> Option<i64> {
        self.try_into().ok()
    }

    fn from_big(value: &BigInt) -> Option<Self> {
        (value.bits() <= MAX_BITS).then(|| value.clone())
    }
}
