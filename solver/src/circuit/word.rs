//! Fixed-width operations on slices of bits, least significant first.

use std::collections::{BTreeMap, VecDeque};

use super::{Bit, Circuit};

/// Complements each of `bits`.
pub(crate) fn complement_bits(bits: &[Bit]) -> Vec<Bit> {
    bits.iter().map(|&bit| !bit).collect()
}

impl Circuit {
    /// The sum and the carry of a full adder.
    pub(crate) fn add_three_bits(&mut self, left: Bit, right: Bit, carry: Bit) -> (Bit, Bit) {
        let half_sum = self.xor(left, right);
        (self.xor(half_sum, carry), self.majority(left, right, carry))
    }

    /// The sum of two words of equal width and `carry`, and the carry out.
    pub(crate) fn add_bits(&mut self, left: &[Bit], right: &[Bit], carry: Bit) -> (Vec<Bit>, Bit) {
        let mut carry_out = carry;
        let mut sum = vec![Bit::FALSE; left.len()];
        for (index, bit) in sum.iter_mut().enumerate() {
            (*bit, carry_out) = self.add_three_bits(left[index], right[index], carry_out);
        }
        if carry.as_constant().is_some() {
            self.record_comparison(carry_out, [left, &complement_bits(right)]);
        }
        (sum, carry_out)
    }

    /// The low `width` bits of the sum of the weights of the true bits among `terms`.
    pub(crate) fn sum_weighted_bits(&mut self, terms: &[(Bit, u64)], width: usize) -> Vec<Bit> {
        // Counting the bits of each weight first takes about one full adder for each term.
        let mut groups = BTreeMap::<u64, VecDeque<Bit>>::new();
        for &(bit, weight) in terms {
            groups.entry(weight).or_default().push_back(bit);
        }
        let mut columns = vec![VecDeque::new(); width];
        for (weight, bits) in groups {
            let mut count_columns = vec![VecDeque::new(); bits.len().ilog2() as usize + 1];
            count_columns[0] = bits;
            for (position, bit) in self.sum_columns(count_columns).into_iter().enumerate() {
                for (shift, column) in columns.iter_mut().skip(position).enumerate() {
                    column.extend((weight >> shift & 1 != 0).then_some(bit));
                }
            }
        }
        self.sum_columns(columns)
    }

    /// Adds bits with carry-save adders. Those in `columns[n]` have the weight 2 to the power of n.
    fn sum_columns(&mut self, columns: Vec<VecDeque<Bit>>) -> Vec<Bit> {
        let mut carries = Vec::new();
        let sum_column = |mut column: VecDeque<Bit>| {
            column.extend(carries.drain(..));
            while column.len() > 1 {
                let [left, right, third] = [(); 3].map(|()| column.pop_front().unwrap_or_default());
                let (sum, carry) = self.add_three_bits(left, right, third);
                column.push_back(sum);
                carries.push(carry);
            }
            column.pop_front().unwrap_or_default()
        };
        columns.into_iter().map(sum_column).collect()
    }

    /// `left < right`, for unsigned words of equal width.
    pub(crate) fn is_less_bits(&mut self, left: &[Bit], right: &[Bit]) -> Bit {
        let is_less = (left.iter().zip(right)).fold(Bit::FALSE, |borrow, (&left, &right)| {
            self.majority(!left, right, borrow)
        });
        self.record_comparison(is_less, [left, right]);
        is_less
    }

    /// `left == right`, for words of equal width.
    pub(crate) fn is_equal_bits(&mut self, left: &[Bit], right: &[Bit]) -> Bit {
        let is_equal = (left.iter().zip(right)).fold(Bit::TRUE, |is_equal, (&left, &right)| {
            let differs = self.xor(left, right);
            self.and(is_equal, !differs)
        });
        self.record_comparison(is_equal, [left, right]);
        is_equal
    }

    /// `if condition { then } else { otherwise }`, for words of equal width.
    pub fn select_bits(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Vec<Bit> {
        let result: Vec<Bit> = (then.iter().zip(otherwise))
            .map(|(&then, &otherwise)| self.select_bit(condition, then, otherwise))
            .collect();
        self.record_selection(&result, condition, [then, otherwise]);
        result
    }
}
