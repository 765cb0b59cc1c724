//! A circuit's values for one assignment of its variables.

use num_bigint::{BigInt, BigUint};

use super::{Bit, Circuit, Gate, Vector};

/// A value for each variable of a circuit. A variable that was never set is false.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Assignment {
    /// Indexed by variable, with no trailing false values.
    values: Vec<bool>,
}

impl Assignment {
    /// Sets the variables among `bits`, least significant first, so that `bits` equal `value`.
    pub fn set_bits(&mut self, circuit: &Circuit, bits: &[Bit], value: u64) {
        for (index, bit) in bits.iter().enumerate() {
            if let Gate::Variable(variable) = circuit.gates[bit.node()] {
                let is_set = index < 64 && value >> index & 1 != 0;
                self.set(variable as usize, is_set != bit.is_complemented());
            }
        }
    }

    /// The value of at most 64 `bits`, which are variables or constants, least significant first.
    pub fn get_bits(&self, circuit: &Circuit, bits: &[Bit]) -> u64 {
        bits.iter().rev().fold(0, |value, bit| {
            let variable = circuit.gate(bit.node()).as_variable();
            let is_set = variable.is_some_and(|index| self.get(index)) != bit.is_complemented();
            value << 1 | u64::from(is_set)
        })
    }

    pub(crate) fn list_true_variables(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&index| self.values[index])
    }

    pub(crate) fn get(&self, variable: usize) -> bool {
        self.values.get(variable) == Some(&true)
    }

    pub(crate) fn set(&mut self, variable: usize, value: bool) {
        if variable >= self.values.len() {
            self.values.resize(variable + 1, false);
        }
        self.values[variable] = value;
        while self.values.pop_if(|value| !*value).is_some() {}
    }
}

/// Collects the indices, among [`Circuit::variables`], of the true variables.
impl FromIterator<usize> for Assignment {
    fn from_iter<T: IntoIterator<Item = usize>>(indices: T) -> Self {
        let mut assignment = Self::default();
        (indices.into_iter()).for_each(|index| assignment.set(index, true));
        assignment
    }
}

/// The value of every gate of a circuit under one [`Assignment`].
#[derive(Clone, Debug)]
pub struct Valuation {
    values: Vec<bool>,
}

impl Valuation {
    /// The value of `bit`.
    pub fn get_bit(&self, bit: Bit) -> bool {
        self.values[bit.node()] != bit.is_complemented()
    }

    /// The value of at most 64 `bits`, least significant first.
    pub fn get_bits(&self, bits: &[Bit]) -> u64 {
        (bits.iter().rev()).fold(0, |value, &bit| value << 1 | u64::from(self.get_bit(bit)))
    }

    /// The value of any number of `bits`, least significant first.
    pub(crate) fn get_number(&self, bits: &[Bit]) -> BigUint {
        let mut number = BigUint::ZERO;
        for (index, &bit) in bits.iter().enumerate() {
            number.set_bit(index as u64, self.get_bit(bit));
        }
        number
    }

    /// The value of `vector`.
    pub fn get_value(&self, vector: &Vector) -> BigInt {
        vector.decode(|bit| self.get_bit(bit))
    }
}

impl Circuit {
    /// Evaluates every gate.
    pub fn evaluate(&self, assignment: &Assignment) -> Valuation {
        let mut valuation = Valuation {
            values: Vec::with_capacity(self.gates.len()),
        };
        for &gate in &self.gates {
            let value = match gate {
                Gate::Variable(variable) => assignment.get(variable as usize),
                _ => gate.evaluate(|bit| valuation.get_bit(bit)) == Some(true),
            };
            valuation.values.push(value);
        }
        valuation
    }
}
