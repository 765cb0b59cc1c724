//! The values of registers and of IR nodes.

use beamcheck_ir::{Instruction, InstructionSet, Operation, Register, Value};

use crate::circuit::{Bit, Circuit, complement_bits};

/// Up to 16 bits, least significant first, padded with zeros.
pub(super) type Word = [Bit; 16];

pub(super) fn to_word(bits: &[Bit]) -> Word {
    std::array::from_fn(|index| bits.get(index).copied().unwrap_or(Bit::FALSE))
}

pub(super) fn from_constant<const N: usize>(value: u16) -> [Bit; N] {
    std::array::from_fn(|index| (value >> index & 1 != 0).into())
}

pub(super) fn as_constant(bits: &[Bit]) -> Option<u16> {
    (bits.iter().rev()).try_fold(0, |value, bit| {
        Some(value << 1 | u16::from(bit.as_constant()?))
    })
}

/// A value for each register of a CPU.
#[derive(Clone, Debug)]
pub struct Registers {
    instruction_set: &'static InstructionSet,
    pub(super) words: Vec<Word>,
}

impl Registers {
    /// Constant `values`, in the order of [`InstructionSet::registers`].
    ///
    /// # Panics
    ///
    /// If there is not one value for each register.
    pub fn new(instruction_set: &'static InstructionSet, values: &[u16]) -> Self {
        assert_eq!(values.len(), instruction_set.registers.len());
        Self {
            instruction_set,
            words: values.iter().map(|&value| from_constant(value)).collect(),
        }
    }

    /// The CPU.
    pub fn instruction_set(&self) -> &'static InstructionSet {
        self.instruction_set
    }

    /// The bits of `register`, least significant first.
    pub fn get(&self, register: Register) -> &[Bit] {
        let width = self.instruction_set.registers[register.index()].width;
        &self.words[register.index()][..width.into()]
    }

    /// Sets `register` to `bits`, which are truncated or extended with zeros.
    pub fn set(&mut self, register: Register, bits: &[Bit]) {
        let width = self.get(register).len().min(bits.len());
        self.words[register.index()] = to_word(&bits[..width]);
    }
}

/// The results of an instruction's nodes so far.
#[derive(Clone)]
pub(super) struct NodeValues<'a> {
    instruction: &'a Instruction,
    words: Vec<Word>,
    constants: Vec<Option<u16>>,
}

impl<'a> NodeValues<'a> {
    pub fn new(instruction: &'a Instruction) -> Self {
        Self {
            instruction,
            words: vec![Word::default(); instruction.nodes.len()],
            constants: vec![None; instruction.nodes.len()],
        }
    }

    pub fn get(&self, value: Value) -> &[Bit] {
        &self.words[value.index()][..self.instruction.nodes[value.index()].width.into()]
    }

    pub fn set(&mut self, value: Value, bits: &[Bit]) {
        self.words[value.index()] = to_word(bits);
        self.constants[value.index()] = as_constant(bits);
    }

    /// Computes the pure node `value`.
    pub fn evaluate(&mut self, circuit: &mut Circuit, value: Value) {
        match fold_node(self.instruction, value, &self.constants) {
            Some(constant) => {
                self.words[value.index()] = from_constant(constant);
                self.constants[value.index()] = Some(constant);
            }
            None => self.set(value, &self.lower(circuit, value)),
        }
    }

    fn get_operation(&self, value: Value) -> Operation {
        self.instruction.nodes[value.index()].operation
    }

    /// The low `width` bits of an addition or subtraction, and their carry or borrow.
    fn add(&self, circuit: &mut Circuit, sum: Value, width: usize) -> (Vec<Bit>, Bit) {
        let operation = self.get_operation(sum);
        let operands = operation.get_adder_operands().expect("a carry names a sum");
        let [left, right, carry] = operands.map(|operand| &self.words[operand.index()][..width]);
        if matches!(operation, Operation::Add { .. }) {
            return circuit.add_bits(left, right, carry[0]);
        }
        let (difference, carry) = circuit.add_bits(left, &complement_bits(right), !carry[0]);
        (difference, !carry)
    }

    /// The operands of a difference without borrow, if `value == zero` tests one.
    fn find_compared_words(&self, value: Value, zero: Value) -> Option<[Vec<Bit>; 2]> {
        let operation = self.get_operation(value);
        let [left, right, carry] = operation.get_adder_operands()?;
        let right = match (operation, self.constants[carry.index()]?) {
            (Operation::Subtract { .. }, 0) => self.get(right).to_vec(),
            (Operation::Add { .. }, 1) => complement_bits(self.get(right)),
            _ => return None,
        };
        (self.constants[zero.index()] == Some(0)).then(|| [self.get(left).to_vec(), right])
    }

    fn lower(&self, circuit: &mut Circuit, value: Value) -> Vec<Bit> {
        let width = usize::from(self.instruction.nodes[value.index()].width);
        let mut combine = |left, right, gate: fn(&mut Circuit, Bit, Bit) -> Bit| {
            let pairs = self.get(left).iter().zip(self.get(right));
            pairs
                .map(|(&left, &right)| gate(circuit, left, right))
                .collect()
        };
        match self.get_operation(value) {
            Operation::Not(operand) => complement_bits(self.get(operand)),
            Operation::And(left, right) => combine(left, right, Circuit::and),
            Operation::Or(left, right) => combine(left, right, Circuit::or),
            Operation::Xor(left, right) => combine(left, right, Circuit::xor),
            Operation::Add { .. } | Operation::Subtract { .. } => self.add(circuit, value, width).0,
            Operation::Carry { sum, bit_count } => vec![self.add(circuit, sum, bit_count.into()).1],
            Operation::Equal(left, right) => {
                let [left, right] = (self.find_compared_words(left, right))
                    .or_else(|| self.find_compared_words(right, left))
                    .unwrap_or_else(|| [left, right].map(|operand| self.get(operand).to_vec()));
                vec![circuit.is_equal_bits(&left, &right)]
            }
            Operation::Parity(operand) => {
                let bits = self.get(operand).iter();
                vec![bits.fold(Bit::FALSE, |parity, &bit| circuit.xor(parity, bit))]
            }
            Operation::Extract { value, offset } => {
                self.words[value.index()][offset.into()..][..width].to_vec()
            }
            Operation::Concatenate { high, low } => [self.get(low), self.get(high)].concat(),
            Operation::SignExtend(operand) => {
                let bits = self.get(operand);
                (0..width)
                    .map(|index| bits[index.min(bits.len() - 1)])
                    .collect()
            }
            Operation::Select {
                condition,
                if_true,
                if_false,
            } => circuit.select_bits(
                self.get(condition)[0],
                self.get(if_true),
                self.get(if_false),
            ),
            operation @ (Operation::Constant(_)
            | Operation::Register(_)
            | Operation::Fetch { .. }
            | Operation::Read { .. }
            | Operation::Write { .. }
            | Operation::Idle { .. }) => unreachable!("{operation:?} has no gates"),
        }
    }
}

/// The result of the pure node `value`, if `constants` has all that it uses.
pub(super) fn fold_node(
    instruction: &Instruction,
    value: Value,
    constants: &[Option<u16>],
) -> Option<u16> {
    let is_known = std::cell::Cell::new(true);
    let result = instruction.evaluate_node(value, |operand| {
        is_known.set(is_known.get() && constants[operand.index()].is_some());
        constants[operand.index()].unwrap_or(0)
    });
    result.filter(|_| is_known.get())
}
