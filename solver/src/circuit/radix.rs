//! Comparison and division of decimal and other mixed-radix numbers, one digit at a time.
//!
//! The binary value of a BCD number depends on all its digits in a way that no engine handles well.
//! A vector therefore remembers the weighted sum that it came from. When the weights have a common
//! radix, carries are propagated in that radix, as the routine under test does.

use std::sync::Arc;

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::{Bit, Circuit, Vector};

const MAX_TERM_COUNT: usize = 256;
/// A comparison is distributed over at most this many nested selections on each side.
const MAX_SELECTION_DEPTH: usize = 3;
/// A digit's sum may be this many bits wider than its radix. A wider one is not a digit.
const MAX_CARRY_WIDTH: u64 = 4;

/// A constant plus weighted vectors, which have no [`Form`].
#[derive(Clone, Debug, Default)]
pub(super) struct Sum {
    terms: Vec<(BigInt, Vector)>,
    constant: BigInt,
}

/// How a vector was computed from a product with a constant that is not a power of two.
#[derive(Debug)]
pub(super) enum Form {
    Sum(Sum),
    /// A condition, the values if it is true and false, and the depth of nested selections.
    Selection(Bit, [Vector; 2], usize),
}

fn is_binary(weight: &BigInt) -> bool {
    weight.magnitude().count_ones() <= 1
}

impl Vector {
    fn with_form(mut self, form: Option<Form>) -> Self {
        self.form = form.filter(|_| self.as_constant().is_none()).map(Arc::new);
        self
    }

    fn has_sum(&self) -> bool {
        matches!(self.form.as_deref(), Some(Form::Sum(_)))
    }

    /// Records that this is the sum of `parts`, each a weight and a vector.
    pub(super) fn with_sum(self, parts: &[(BigInt, &Vector)]) -> Self {
        let is_mixed = |(weight, part): &(BigInt, &Vector)| !is_binary(weight) || part.has_sum();
        let sum = parts.iter().any(is_mixed).then(|| Sum::new(parts));
        self.with_form((sum.filter(|sum| sum.terms.len() <= MAX_TERM_COUNT)).map(Form::Sum))
    }

    /// Records that `condition` selects this from `choices`.
    pub(super) fn with_selection(self, condition: Bit, choices: [&Vector; 2]) -> Self {
        let depths = choices
            .iter()
            .filter_map(|choice| match choice.form.as_deref()? {
                Form::Sum(_) => Some(1),
                Form::Selection(_, _, depth) => Some(depth + 1),
            });
        let depth = depths.max().filter(|&depth| depth <= MAX_SELECTION_DEPTH);
        self.with_form(
            depth.map(|depth| Form::Selection(condition, choices.map(Self::clone), depth)),
        )
    }
}

impl Sum {
    fn new(parts: &[(BigInt, &Vector)]) -> Self {
        let mut result = Self::default();
        for (weight, part) in parts {
            if let Some(constant) = part.as_constant() {
                result.constant += weight * constant;
            } else if let Some(Form::Sum(sum)) = part.form.as_deref() {
                result.constant += weight * &sum.constant;
                let terms = sum.terms.iter();
                (result.terms).extend(terms.map(|(own, term)| (own * weight, term.clone())));
            } else {
                (result.terms).push((weight.clone(), (*part).clone().with_form(None)));
            }
        }
        result
            .terms
            .retain(|(weight, _)| weight.sign() != Sign::NoSign);
        (result.terms).sort_by(|left, right| left.0.magnitude().cmp(right.0.magnitude()));
        result
    }

    /// The index of the first term of a second digit, and the radix, which divides `multiple`.
    fn find_radix(&self, multiple: &BigInt) -> Option<(usize, BigInt)> {
        let (mut divisor, mut found) = (multiple.clone(), None);
        for (index, (weight, _)) in self.terms.iter().enumerate().rev() {
            divisor = divisor.gcd(weight);
            if is_binary(&divisor) {
                break;
            }
            found = Some((index, divisor.clone()));
        }
        found
    }
}

/// A number as `high * scale + low`, where `low` is in `0..scale`.
struct Digits {
    high: Vector,
    scale: BigInt,
    is_low_zero: Bit,
}

impl Circuit {
    fn add_terms(&mut self, first: Vector, terms: &[(BigInt, Vector)]) -> Vector {
        terms.iter().fold(first, |sum, (weight, term)| {
            let product = self.multiply(term, &Vector::constant(weight.magnitude().clone()));
            match weight.sign() {
                Sign::Minus => self.subtract(&sum, &product),
                _ => self.add(&sum, &product),
            }
        })
    }

    /// Splits off the low digits of `sum`, with a scale that divides `multiple`, which may be 0.
    fn split_digits(&mut self, mut sum: Sum, multiple: &BigInt) -> Option<Digits> {
        let (mut carry, mut scale, mut is_low_zero) =
            (Vector::constant(0), BigInt::from(1), Bit::TRUE);
        while let Some((index, radix)) = sum.find_radix(&(multiple / &scale)) {
            let (high_constant, low_constant) = sum.constant.div_mod_floor(&radix);
            let low = self.add_terms(Vector::constant(low_constant), &sum.terms[..index]);
            let low = self.add(&low, &carry).with_form(None);
            if low.width() as u64 > radix.bits() + MAX_CARRY_WIDTH {
                break;
            }
            let digit;
            (carry, digit) = self.divide(&low, &Vector::constant(radix.clone()));
            let is_nonzero = self.is_nonzero(&digit.with_form(None));
            is_low_zero = self.and(is_low_zero, !is_nonzero);
            sum.terms.drain(..index);
            sum.terms.iter_mut().for_each(|term| term.0 /= &radix);
            sum.constant = high_constant;
            scale *= radix;
        }
        (scale.bits() > 1).then(|| {
            let high = self.add_terms(Vector::constant(sum.constant), &sum.terms);
            Digits {
                high: self.add(&high, &carry),
                scale,
                is_low_zero,
            }
        })
    }

    /// Whether `left < right` and whether `left == right`, if they have a mixed radix.
    pub(super) fn compare_digits(&mut self, left: &Vector, right: &Vector) -> Option<[Bit; 2]> {
        for (side, vector) in [left, right].into_iter().enumerate() {
            if let Some(Form::Selection(condition, choices, _)) = vector.form.as_deref() {
                let [then, otherwise] = choices.each_ref().map(|choice| {
                    let (left, right) = [(choice, right), (left, choice)][side];
                    self.compare_digits(left, right)
                });
                if then.is_none() && otherwise.is_none() {
                    return None;
                }
                let [then, otherwise] =
                    [(then, &choices[0]), (otherwise, &choices[1])].map(|(result, choice)| {
                        let (left, right) = [(choice, right), (left, choice)][side];
                        result.unwrap_or_else(|| {
                            [
                                self.is_less_binary(left, right),
                                self.is_equal_binary(left, right),
                            ]
                        })
                    });
                return Some(
                    [0, 1].map(|index| self.select_bit(*condition, then[index], otherwise[index])),
                );
            }
        }
        if !left.has_sum() && !right.has_sum() {
            return None;
        }
        let difference = Sum::new(&[(1.into(), left), ((-1).into(), right)]);
        let digits = self.split_digits(difference, &BigInt::ZERO)?;
        let is_high_zero = self.is_equal_binary(&digits.high, &Vector::constant(0));
        Some([
            digits.high.is_negative(),
            self.and(digits.is_low_zero, is_high_zero),
        ])
    }

    /// The quotient of a mixed-radix `dividend` by a positive `divisor` that shares its radix.
    pub(super) fn divide_digits(&mut self, dividend: &Vector, divisor: &BigInt) -> Option<Vector> {
        let sum = dividend
            .has_sum()
            .then(|| Sum::new(&[(1.into(), dividend)]))?;
        let digits = self.split_digits(sum, divisor)?;
        Some(
            self.divide(&digits.high, &Vector::constant(divisor / digits.scale))
                .0,
        )
    }
}
