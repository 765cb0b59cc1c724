//! A hash-consed graph of Boolean gates. Every constructor folds constants.

mod arithmetic;
mod gate;
mod provenance;
mod radix;
mod table;
mod valuation;
mod vector;
mod word;

use rustc_hash::FxHashMap;

pub use gate::Bit;
pub(crate) use gate::Gate;
pub(crate) use provenance::trim_word;
pub use valuation::{Assignment, Valuation};
pub use vector::Vector;
pub(crate) use word::complement_bits;

/// A set of Boolean functions of shared variables. A gate's operands always precede it.
#[derive(Clone, Debug)]
pub struct Circuit {
    gates: Vec<Gate>,
    unique_table: FxHashMap<Gate, Bit>,
    variables: Vec<Bit>,
    provenance: provenance::Provenance,
}

impl Default for Circuit {
    fn default() -> Self {
        Self::new()
    }
}

impl Circuit {
    /// A circuit with no variables.
    pub fn new() -> Self {
        Self {
            gates: vec![Gate::False],
            unique_table: FxHashMap::default(),
            variables: Vec::new(),
            provenance: provenance::Provenance::default(),
        }
    }

    /// A circuit whose nodes 1 to `count` are variables.
    pub(crate) fn with_variables(count: usize) -> Self {
        let mut circuit = Self::new();
        (0..count).for_each(|_| _ = circuit.add_variable());
        circuit
    }

    #[inline]
    pub(crate) fn gate(&self, node: usize) -> Gate {
        self.gates[node]
    }

    /// Adds `gate`, whose operands need not be normalised. A variable must already exist.
    pub(crate) fn add_gate(&mut self, gate: Gate) -> Bit {
        match gate {
            Gate::False => Bit::FALSE,
            Gate::Variable(index) => self.variables[index as usize],
            Gate::And([left, right]) => self.and(left, right),
            Gate::Xor([left, right]) => self.xor(left, right),
            Gate::Select([condition, then, otherwise]) => {
                self.select_bit(condition, then, otherwise)
            }
            Gate::Majority([first, second, third]) => self.majority(first, second, third),
        }
    }

    /// The number of gates, including the variables and the constant.
    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    /// The variables, in order of creation.
    pub fn variables(&self) -> &[Bit] {
        &self.variables
    }

    /// Adds a variable.
    pub fn add_variable(&mut self) -> Bit {
        let bit = self.intern(Gate::Variable(self.variables.len() as u32));
        self.variables.push(bit);
        bit
    }

    /// Adds `width` variables that form one unsigned number.
    pub fn add_input(&mut self, width: usize) -> Vector {
        let bits: Vec<Bit> = (0..width).map(|_| self.add_variable()).collect();
        Vector::from_unsigned(&bits)
    }

    /// The variables on which `roots` depend structurally, in order of creation.
    pub fn find_support(&self, roots: &[Bit]) -> Vec<Bit> {
        (self.find_cone(roots.iter().copied()).into_iter())
            .filter(|&node| matches!(self.gates[node], Gate::Variable(_)))
            .map(Bit::from_node)
            .collect()
    }

    /// The nodes on which `roots` depend, in ascending order, without the constant.
    pub(crate) fn find_cone(&self, roots: impl IntoIterator<Item = Bit>) -> Vec<usize> {
        let mut is_used = vec![false; self.gates.len()];
        let mut end = 0;
        for root in roots {
            is_used[root.node()] = true;
            end = end.max(root.node() + 1);
        }
        let mut cone = Vec::new();
        for node in (1..end).rev() {
            if is_used[node] {
                cone.push(node);
                for operand in self.gates[node].operands() {
                    is_used[operand.node()] = true;
                }
            }
        }
        cone.reverse();
        cone
    }

    fn intern(&mut self, gate: Gate) -> Bit {
        *self.unique_table.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Bit::from_node(self.gates.len() - 1)
        })
    }

    /// The operands of `bit`, if it is an uncomplemented conjunction.
    fn as_conjunction(&self, bit: Bit) -> Option<[Bit; 2]> {
        match self.gates[bit.node()] {
            Gate::And(operands) if !bit.is_complemented() => Some(operands),
            _ => None,
        }
    }

    /// `left && right`.
    pub fn and(&mut self, left: Bit, right: Bit) -> Bit {
        let (low, high) = (left.min(right), left.max(right));
        if low == Bit::FALSE || low == !high {
            return Bit::FALSE;
        }
        if low == Bit::TRUE || low == high {
            return high;
        }
        if let Some(operands) = self.as_conjunction(high) {
            if operands.contains(&low) {
                return high;
            }
            if operands.contains(&!low) {
                return Bit::FALSE;
            }
        }
        if let Some([first, second]) = self.as_conjunction(!high) {
            for (shared, other) in [(first, second), (second, first)] {
                if shared == !low {
                    return low;
                }
                if shared == low {
                    return self.and(low, !other);
                }
                // !(shared && other) && !(shared && !other) is !shared.
                if (self.as_conjunction(!low))
                    .is_some_and(|pair| pair.contains(&shared) && pair.contains(&!other))
                {
                    return !shared;
                }
            }
        }
        self.intern(Gate::And([low, high]))
    }

    /// `left || right`.
    pub fn or(&mut self, left: Bit, right: Bit) -> Bit {
        !self.and(!left, !right)
    }

    /// `left != right`.
    pub fn xor(&mut self, left: Bit, right: Bit) -> Bit {
        let is_complemented = left.is_complemented() != right.is_complemented();
        let (left, right) = (left.to_regular(), right.to_regular());
        let (low, high) = (left.min(right), left.max(right));
        let result = match self.gates[high.node()] {
            _ if low == high => Bit::FALSE,
            _ if low == Bit::FALSE => high,
            Gate::Xor([shared, other] | [other, shared]) if shared == low => other,
            _ => self.intern(Gate::Xor([low, high])),
        };
        result.complement_if(is_complemented)
    }

    /// `if condition { then } else { otherwise }`.
    pub fn select_bit(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        if condition.is_complemented() {
            return self.select_bit(!condition, otherwise, then);
        }
        if condition == Bit::FALSE || then == otherwise {
            return otherwise;
        }
        let then = self.restrict(then, condition, true);
        let otherwise = self.restrict(otherwise, condition, false);
        match (then.as_constant(), otherwise.as_constant()) {
            _ if then == otherwise => then,
            _ if then == !otherwise => self.xor(condition, otherwise),
            (Some(true), _) => self.or(condition, otherwise),
            (Some(false), _) => self.and(!condition, otherwise),
            (_, Some(true)) => self.or(!condition, then),
            (_, Some(false)) => self.and(condition, then),
            (None, None) => {
                let is_complemented = then.is_complemented();
                let [then, otherwise] =
                    [then, otherwise].map(|bit| bit.complement_if(is_complemented));
                self.intern(Gate::Select([condition, then, otherwise]))
                    .complement_if(is_complemented)
            }
        }
    }

    /// Simplifies the top gate of `bit`, given that the uncomplemented `condition` has `value`.
    fn restrict(&self, bit: Bit, condition: Bit, value: bool) -> Bit {
        let restricted = match self.gates[bit.node()] {
            _ if bit.node() == condition.node() => Bit::from(value),
            Gate::Select([selector, then, _]) if selector == condition && value => then,
            Gate::Select([selector, _, otherwise]) if selector == condition => otherwise,
            _ => return bit,
        };
        restricted.complement_if(bit.is_complemented())
    }

    /// Whether at least two of the operands are true: the carry of a full adder.
    pub fn majority(&mut self, first: Bit, second: Bit, third: Bit) -> Bit {
        let mut operands = [first, second, third];
        operands.sort_unstable();
        match operands {
            [Bit::FALSE, left, right] => self.and(left, right),
            [Bit::TRUE, left, right] => self.or(left, right),
            [low, middle, high] if middle == low || middle == high => middle,
            [low, middle, high] if middle == !low => high,
            [low, middle, high] if middle == !high => low,
            [low, ..] => {
                let is_complemented = low.is_complemented();
                let operands = operands.map(|bit| bit.complement_if(is_complemented));
                self.intern(Gate::Majority(operands))
                    .complement_if(is_complemented)
            }
        }
    }

    /// The conjunction of `bits`.
    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        (bits.into_iter()).fold(Bit::TRUE, |result, bit| self.and(result, bit))
    }

    /// The disjunction of `bits`.
    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(|bit| !bit))
    }
}
