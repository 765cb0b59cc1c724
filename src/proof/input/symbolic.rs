//! An input as variables of a circuit.

use beamcheck_solver::{Bit, Circuit, Vector};

use super::Input;
use crate::expression::{Encoding, lower_bcd};

pub struct SymbolicInput {
    /// The stored bits, low first: variables, and constants where all its values agree.
    pub stored: Vec<Bit>,
    /// The same with a sign bit complemented, so that they are ordered as its values are.
    pub ordered: Vec<Bit>,
    /// The number that `stored` represents.
    pub value: Vector,
    /// Whether `stored` is one of its values.
    pub is_valid: Bit,
}

impl Input {
    pub fn declare(&self, circuit: &mut Circuit) -> SymbolicInput {
        let [first, last] = [0, self.value_count() - 1].map(|rank| self.get_value(rank));
        let variable_count = u32::BITS - (first ^ last).leading_zeros();
        let stored =
            Vec::from_iter(
                (0..self.bit_count()).map(|index| match index < variable_count {
                    true => circuit.add_variable(),
                    false => Bit::from(first >> index & 1 == 1),
                }),
            );
        let mut ordered = stored.clone();
        let is_signed = self.domain.encoding == Encoding::TwosComplement;
        if is_signed && let Some(sign) = ordered.last_mut() {
            *sign = !*sign;
        }
        // Valid BCD is ordered as its stored bits are, so no range needs a decoder.
        let sign_mask = u32::from(is_signed) << (self.bit_count() - 1);
        let value = Vector::from_unsigned(&ordered);
        let mut is_valid = Bit::FALSE;
        for range in &self.domain.ranges {
            let [low, high] = [range.start(), range.end()]
                .map(|&end| Vector::constant(self.domain.encode(end) ^ sign_mask));
            let bounds = [(&low, &value), (&value, &high)]
                .map(|(left, right)| circuit.is_less_or_equal(left, right));
            let is_within = circuit.all(bounds);
            is_valid = circuit.or(is_valid, is_within);
        }
        if self.domain.encoding == Encoding::Bcd {
            for digit in stored.chunks(4).map(Vector::from_unsigned) {
                let is_decimal = circuit.is_less(&digit, &Vector::constant(10));
                is_valid = circuit.and(is_valid, is_decimal);
            }
        }
        SymbolicInput {
            value: match self.domain.encoding {
                Encoding::TwosComplement => Vector::from_signed(&stored),
                Encoding::Bcd => lower_bcd(circuit, &stored),
                _ => Vector::from_unsigned(&stored),
            },
            stored,
            ordered,
            is_valid,
        }
    }
}
