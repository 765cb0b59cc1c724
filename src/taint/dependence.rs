//! Abstract interpretation of the IR's pure operations: which source bits each result bit depends on.

use std::array;

use beamcheck_ir::{Instruction, Operation, Value};

use super::slot::{Field, Masks};

/// What is known of one bit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependence {
    Constant(bool),
    /// It is some function of these source bits, and of values that are never tainted.
    On(Masks),
}

impl Dependence {
    /// A bit that is not constant, and is never tainted.
    pub const UNTAINTED: Self = Self::On([0; _]);

    /// The bits of `field`, lowest first.
    pub fn on_field(field: Field) -> Vec<Self> {
        let on_bit = |bit| {
            let mut sources = [0; _];
            sources[field.slot] = 1_u16 << (field.shift + bit);
            Self::On(sources)
        };
        (0..field.width).map(on_bit).collect()
    }

    pub fn sources(self) -> Masks {
        match self {
            Self::Constant(_) => [0; _],
            Self::On(sources) => sources,
        }
    }

    /// Any function of `bits`.
    pub fn combine(bits: impl IntoIterator<Item = Self>) -> Self {
        Self::On(bits.into_iter().fold([0; _], |all: Masks, bit| {
            let sources = bit.sources();
            array::from_fn(|slot| all[slot] | sources[slot])
        }))
    }

    fn invert(self) -> Self {
        match self {
            Self::Constant(is_set) => Self::Constant(!is_set),
            variable => variable,
        }
    }

    /// The majority of three bits: a carry. AND and OR are those with a constant third bit.
    fn find_majority(bits: [Self; 3]) -> Self {
        let is_majority = |value: &Self| bits.iter().filter(|&bit| bit == value).count() >= 2;
        let mut constants = [false, true].map(Self::Constant).into_iter();
        constants.find(is_majority).unwrap_or(Self::combine(bits))
    }
}

/// The result bits of the adder `sum`, and the carries into each bit and out of the last.
fn analyse_adder(sum: Operation, results: &[Vec<Dependence>]) -> [Vec<Dependence>; 2] {
    let [left, right, carry] = sum.get_adder_operands().expect("it is an adder");
    let is_subtraction = matches!(sum, Operation::Subtract { .. });
    let (mut bits, mut carries) = (Vec::new(), results[carry.index()].clone());
    for (&left_bit, &right_bit) in results[left.index()].iter().zip(&results[right.index()]) {
        let carry = carries[bits.len()];
        if left == right && !is_subtraction {
            // Doubling is a shift.
            bits.push(carry);
            carries.push(left_bit);
        } else {
            let left_bit = if is_subtraction {
                left_bit.invert()
            } else {
                left_bit
            };
            bits.push(Dependence::combine([left_bit, right_bit, carry]));
            carries.push(Dependence::find_majority([left_bit, right_bit, carry]));
        }
    }
    [bits, carries]
}

/// The bits of the next node of `instruction`, given the `results` of all before it. Empty for a
/// register or a bus cycle.
pub fn analyse_next_node(
    instruction: &Instruction,
    results: &[Vec<Dependence>],
) -> Vec<Dependence> {
    let node = instruction.nodes[results.len()];
    let get_bits = |value: Value| results[value.index()].iter().copied();
    let map_pairs = |left, right, map: &dyn Fn(Dependence, Dependence) -> Dependence| {
        let pairs = get_bits(left).zip(get_bits(right));
        pairs.map(|(left, right)| map(left, right)).collect()
    };
    let width = usize::from(node.width);
    match node.operation {
        Operation::Constant(constant) => (0..width)
            .map(|bit| Dependence::Constant(constant >> bit & 1 != 0))
            .collect(),
        Operation::Not(value) => get_bits(value).map(Dependence::invert).collect(),
        Operation::And(left, right) | Operation::Or(left, right) => {
            let dominant = Dependence::Constant(matches!(node.operation, Operation::Or(..)));
            map_pairs(left, right, &|left, right| {
                Dependence::find_majority([left, right, dominant])
            })
        }
        Operation::Xor(left, right) => map_pairs(left, right, &|left, right| {
            Dependence::combine([left, right])
        }),
        Operation::Add { .. } | Operation::Subtract { .. } => {
            let [bits, _] = analyse_adder(node.operation, results);
            bits
        }
        Operation::Carry { sum, bit_count } => {
            let [_, carries] = analyse_adder(instruction.nodes[sum.index()].operation, results);
            vec![carries[usize::from(bit_count)]]
        }
        Operation::Equal(..) | Operation::Parity(_) => {
            vec![Dependence::combine(
                node.operation.operands().flat_map(get_bits),
            )]
        }
        Operation::Extract { value, offset } => {
            get_bits(value).skip(offset.into()).take(width).collect()
        }
        Operation::Concatenate { high, low } => get_bits(low).chain(get_bits(high)).collect(),
        Operation::SignExtend(value) => {
            let mut bits = results[value.index()].clone();
            bits.resize(width, bits[bits.len() - 1]);
            bits
        }
        Operation::Select {
            condition,
            if_true,
            if_false,
        } => map_pairs(if_true, if_false, &|if_true, if_false| {
            Dependence::combine(get_bits(condition).chain([if_true, if_false]))
        }),
        Operation::Register(_)
        | Operation::Fetch { .. }
        | Operation::Read { .. }
        | Operation::Write { .. }
        | Operation::Idle { .. } => Vec::new(),
    }
}
