//! Exact integer operations on vectors.

use num_bigint::BigInt;

use super::vector::compute_width;
use super::word::complement_bits;
use super::{Bit, Circuit, Vector};

/// The bits of both operands at one width, and whether the last is a sign bit.
fn align(left: &Vector, right: &Vector) -> (Vec<Bit>, Vec<Bit>, bool) {
    let is_signed = left.is_signed() || right.is_signed();
    let get_width = |vector: &Vector| vector.width() + usize::from(is_signed != vector.is_signed());
    let width = get_width(left).max(get_width(right));
    (left.to_bits(width), right.to_bits(width), is_signed)
}

impl Circuit {
    /// `left + right`.
    pub fn add(&mut self, left: &Vector, right: &Vector) -> Vector {
        let min = left.lower_bound() + right.lower_bound();
        let max = left.upper_bound() + right.upper_bound();
        let width = compute_width(&min, &max);
        let (sum, _) = self.add_bits(&left.to_bits(width), &right.to_bits(width), Bit::FALSE);
        Vector::from_bounds(sum, min, max).with_sum(&[(1.into(), left), (1.into(), right)])
    }

    /// `left - right`.
    pub fn subtract(&mut self, left: &Vector, right: &Vector) -> Vector {
        let min = left.lower_bound() - right.upper_bound();
        let max = left.upper_bound() - right.lower_bound();
        let width = compute_width(&min, &max);
        let complement = complement_bits(&right.to_bits(width));
        let (difference, _) = self.add_bits(&left.to_bits(width), &complement, Bit::TRUE);
        Vector::from_bounds(difference, min, max)
            .with_sum(&[(1.into(), left), ((-1).into(), right)])
    }

    /// `-value`.
    pub fn negate(&mut self, value: &Vector) -> Vector {
        self.subtract(&Vector::constant(0), value)
    }

    /// `left * right`. The number of gates is proportional to the product of the widths.
    pub fn multiply(&mut self, left: &Vector, right: &Vector) -> Vector {
        let mut corners = [left.lower_bound(), left.upper_bound()]
            .map(|bound| [bound * right.lower_bound(), bound * right.upper_bound()])
            .concat();
        corners.sort();
        let (min, max) = (corners[0].clone(), corners[3].clone());
        let count_rows = |vector: &Vector| {
            let bits = vector.bits().iter();
            bits.filter(|&&bit| bit != Bit::FALSE).count()
        };
        let (multiplicand, multiplier) = match count_rows(left) < count_rows(right) {
            true => (right, left),
            false => (left, right),
        };
        let mut product = Vector::constant(0);
        for (index, &bit) in multiplier.bits().iter().enumerate() {
            let row = self.select(bit, multiplicand, &Vector::constant(0));
            product = match multiplier.is_signed() && index + 1 == multiplier.width() {
                true => self.subtract(&product, &row.shift_left(index)),
                false => self.add(&product, &row.shift_left(index)),
            };
        }
        let product = Vector::from_bounds(product.to_bits(compute_width(&min, &max)), min, max);
        match (left.as_constant(), right.as_constant()) {
            (Some(weight), _) => product.with_sum(&[(weight.clone(), right)]),
            (_, Some(weight)) => product.with_sum(&[(weight.clone(), left)]),
            _ => product,
        }
    }

    /// The Euclidean quotient and remainder, which is never negative. A `divisor` of 0 acts as 1.
    pub fn divide(&mut self, dividend: &Vector, divisor: &Vector) -> (Vector, Vector) {
        let magnitude = self.abs(divisor);
        let is_zero = !self.is_nonzero(divisor);
        let mut bits = magnitude.to_bits(magnitude.width().max(1));
        bits[0] = self.or(bits[0], is_zero);
        let [min, max] = [magnitude.lower_bound(), magnitude.upper_bound()]
            .map(|bound| bound.clone().max(BigInt::from(1)));
        let magnitude = Vector::from_bounds(bits, min, max);

        let (quotient, remainder) = match magnitude.as_constant() {
            Some(constant) if constant.magnitude().count_ones() == 1 => {
                let amount = magnitude.width() - 1;
                (dividend.shift_right(amount), dividend.truncate(amount))
            }
            constant => {
                let (quotient, remainder) = self.divide_by_positive(dividend, &magnitude);
                match constant.and_then(|it| Some((-it, self.divide_digits(dividend, it)?))) {
                    None => (quotient, remainder),
                    Some((weight, quotient)) => {
                        let parts = [(1.into(), dividend), (weight, &quotient)];
                        let remainder = remainder.with_sum(&parts);
                        (quotient, remainder)
                    }
                }
            }
        };
        let negated = self.negate(&quotient);
        let quotient = self.select(divisor.is_negative(), &negated, &quotient);
        (quotient, remainder)
    }

    /// Restoring division. For a negative `dividend` it uses `a / b == !(!a / b)`.
    fn divide_by_positive(&mut self, dividend: &Vector, divisor: &Vector) -> (Vector, Vector) {
        let is_negative = dividend.is_negative();
        let width = divisor.width() + 1;
        let complement = complement_bits(&divisor.to_bits(width));
        let mut remainder = Vec::new();
        let mut quotient = vec![is_negative; dividend.width() + 1];
        for index in (0..dividend.width()).rev() {
            remainder.insert(0, self.xor(dividend.bits()[index], is_negative));
            let used_width = remainder.len().min(divisor.width());
            remainder.resize(width, Bit::FALSE);
            let (difference, fits) = self.add_bits(&remainder, &complement, Bit::TRUE);
            remainder = self.select_bits(fits, &difference[..used_width], &remainder[..used_width]);
            quotient[index] = self.xor(fits, is_negative);
        }
        let min = (!(!dividend.lower_bound() / divisor.lower_bound())).min(BigInt::ZERO);
        let min = if dividend.is_signed() { min } else { 0.into() };
        let max = (dividend.upper_bound() / divisor.lower_bound()).max(BigInt::ZERO);
        let remainder = Vector::from_unsigned(&remainder);
        let reflected = self.add(divisor, &remainder.complement());
        let remainder = self.select(is_negative, &reflected, &remainder);
        let remainder = remainder.to_bits(divisor.width());
        (
            Vector::from_bounds(quotient, min, max),
            Vector::from_bounds(remainder, BigInt::ZERO, divisor.upper_bound() - 1),
        )
    }

    /// `value << amount`, with `amount` clamped to `0..=max_amount`.
    pub fn shift_left(&mut self, value: &Vector, amount: &Vector, max_amount: usize) -> Vector {
        self.shift(value, amount, max_amount, Vector::shift_left)
    }

    /// `value >> amount`, rounded down. A negative `amount` acts as 0.
    pub fn shift_right(&mut self, value: &Vector, amount: &Vector) -> Vector {
        self.shift(value, amount, value.width(), Vector::shift_right)
    }

    fn shift(
        &mut self,
        value: &Vector,
        amount: &Vector,
        max_amount: usize,
        shift_by: fn(&Vector, usize) -> Vector,
    ) -> Vector {
        let amount = self.max(amount, &Vector::constant(0));
        let amount = self.min(&amount, &Vector::constant(max_amount));
        (amount.bits().iter().enumerate()).fold(value.clone(), |value, (index, &bit)| {
            self.select(bit, &shift_by(&value, 1 << index), &value)
        })
    }

    /// `left & right`.
    pub fn bitwise_and(&mut self, left: &Vector, right: &Vector) -> Vector {
        self.combine_bitwise(left, right, Self::and)
    }

    /// `left | right`.
    pub fn bitwise_or(&mut self, left: &Vector, right: &Vector) -> Vector {
        self.combine_bitwise(left, right, Self::or)
    }

    /// `left ^ right`.
    pub fn bitwise_xor(&mut self, left: &Vector, right: &Vector) -> Vector {
        self.combine_bitwise(left, right, Self::xor)
    }

    fn combine_bitwise(
        &mut self,
        left: &Vector,
        right: &Vector,
        combine: fn(&mut Self, Bit, Bit) -> Bit,
    ) -> Vector {
        let (left, right, is_signed) = align(left, right);
        let bits = (left.into_iter().zip(right)).map(|(left, right)| combine(self, left, right));
        Vector::from_bits(bits.collect(), is_signed)
    }

    /// `value != 0`.
    pub fn is_nonzero(&mut self, value: &Vector) -> Bit {
        !self.is_equal(value, &Vector::constant(0))
    }

    /// `left == right`.
    pub fn is_equal(&mut self, left: &Vector, right: &Vector) -> Bit {
        match self.is_equal_binary(left, right) {
            result @ (Bit::FALSE | Bit::TRUE) => result,
            result => self
                .compare_digits(left, right)
                .map_or(result, |[_, is_equal]| is_equal),
        }
    }

    pub(super) fn is_equal_binary(&mut self, left: &Vector, right: &Vector) -> Bit {
        if left.upper_bound() < right.lower_bound() || right.upper_bound() < left.lower_bound() {
            return Bit::FALSE;
        }
        let (left, right, _) = align(left, right);
        self.is_equal_bits(&left, &right)
    }

    /// `left < right`.
    pub fn is_less(&mut self, left: &Vector, right: &Vector) -> Bit {
        match self.is_less_binary(left, right) {
            result @ (Bit::FALSE | Bit::TRUE) => result,
            result => self
                .compare_digits(left, right)
                .map_or(result, |[is_less, _]| is_less),
        }
    }

    pub(super) fn is_less_binary(&mut self, left: &Vector, right: &Vector) -> Bit {
        if left.upper_bound() < right.lower_bound() {
            return Bit::TRUE;
        }
        if left.lower_bound() >= right.upper_bound() {
            return Bit::FALSE;
        }
        let (mut left, mut right, is_signed) = align(left, right);
        for sign in [left.last_mut(), right.last_mut()].into_iter().flatten() {
            *sign = sign.complement_if(is_signed);
        }
        self.is_less_bits(&left, &right)
    }

    /// `left <= right`.
    pub fn is_less_or_equal(&mut self, left: &Vector, right: &Vector) -> Bit {
        !self.is_less(right, left)
    }

    /// `if condition { then } else { otherwise }`.
    pub fn select(&mut self, condition: Bit, then: &Vector, otherwise: &Vector) -> Vector {
        if let Some(value) = condition.as_constant() {
            return if value { then } else { otherwise }.clone();
        }
        let min = then.lower_bound().min(otherwise.lower_bound());
        let max = then.upper_bound().max(otherwise.upper_bound());
        self.select_within(condition, [then, otherwise], min, max)
    }

    /// A selection whose result is known to be in `min..=max`.
    fn select_within(
        &mut self,
        condition: Bit,
        choices: [&Vector; 2],
        min: &BigInt,
        max: &BigInt,
    ) -> Vector {
        let [then, otherwise] = choices.map(|choice| choice.to_bits(compute_width(min, max)));
        let bits = self.select_bits(condition, &then, &otherwise);
        Vector::from_bounds(bits, min.clone(), max.clone()).with_selection(condition, choices)
    }

    /// The absolute value.
    pub fn abs(&mut self, value: &Vector) -> Vector {
        if !value.is_signed() {
            return value.clone();
        }
        let negated = self.negate(value);
        let max = value.upper_bound().max(negated.upper_bound());
        self.select_within(value.is_negative(), [&negated, value], &BigInt::ZERO, max)
    }

    /// The smaller operand.
    pub fn min(&mut self, left: &Vector, right: &Vector) -> Vector {
        let is_less = self.is_less(left, right);
        let min = left.lower_bound().min(right.lower_bound());
        let max = left.upper_bound().min(right.upper_bound());
        self.select_within(is_less, [left, right], min, max)
    }

    /// The larger operand.
    pub fn max(&mut self, left: &Vector, right: &Vector) -> Vector {
        let is_less = self.is_less(left, right);
        let min = left.lower_bound().max(right.lower_bound());
        let max = left.upper_bound().max(right.upper_bound());
        self.select_within(is_less, [right, left], min, max)
    }
}
