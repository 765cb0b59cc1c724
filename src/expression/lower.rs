//! Translates an expression to a circuit that computes it for all inputs at once.

use beamcheck_machines::Register;
use beamcheck_solver::{Bit, Circuit, Vector};

use super::Expression;
use super::integer::{BCD_DIGITS, MAX_BITS, MAX_SHIFT};
use super::syntax::{Binary, Node, StatePhase, Term, Unary};

/// Lowering stops at this size, well before the memory limit of a proof.
const MAX_GATE_COUNT: usize = 10_000_000;

/// The symbolic state that an expression reads. Every value is unsigned.
pub(crate) trait SymbolicEnvironment {
    fn register(&mut self, circuit: &mut Circuit, register: Register, phase: StatePhase) -> Vector;
    /// `guard` is true for at least the inputs for which evaluation makes this read.
    fn byte(
        &mut self,
        circuit: &mut Circuit,
        address: &Vector,
        phase: StatePhase,
        guard: Bit,
    ) -> Vector;
    fn cycles(&mut self, circuit: &mut Circuit) -> Vector;
    /// The stored bits of an input.
    fn input(&mut self, circuit: &mut Circuit, index: usize) -> Vector;
    fn reached(&mut self, circuit: &mut Circuit, cover_point: usize) -> Bit;
}

pub(crate) struct Lowered {
    /// Meaningless where `is_undefined`.
    pub value: Vector,
    /// Never true together with `is_undefined`.
    pub is_true: Bit,
    /// Whether evaluation fails, as on a division by zero.
    pub is_undefined: Bit,
}

impl Expression {
    /// `None` if it reads a chip, or if its circuit would be too large.
    pub(crate) fn lower(
        &self,
        circuit: &mut Circuit,
        environment: &mut impl SymbolicEnvironment,
    ) -> Option<Lowered> {
        let mut lowering = Lowering {
            expression: self,
            circuit,
            environment,
            bindings: vec![None; self.bindings.len()],
            is_undefined: Bit::FALSE,
        };
        let value = lowering.lower(&self.root, Bit::TRUE)?;
        let is_undefined = lowering.is_undefined;
        let is_nonzero = circuit.is_nonzero(&value);
        Some(Lowered {
            is_true: circuit.and(is_nonzero, !is_undefined),
            value,
            is_undefined,
        })
    }
}

struct Lowering<'a, E> {
    expression: &'a Expression,
    circuit: &'a mut Circuit,
    environment: &'a mut E,
    /// The value of each binding that has been lowered, and when it is undefined.
    bindings: Vec<Option<(Vector, Bit)>>,
    is_undefined: Bit,
}

impl<E: SymbolicEnvironment> Lowering<'_, E> {
    /// `guard` is the condition under which `term` is evaluated.
    fn lower(&mut self, term: &Term, guard: Bit) -> Option<Vector> {
        let value = match &term.node {
            _ if guard == Bit::FALSE => Vector::constant(0),
            Node::Number(value) => Vector::constant(*value),
            Node::BigNumber(value) => Vector::constant((**value).clone()),
            Node::Variable(index) => Vector::constant(self.expression.variable_values[*index]),
            Node::Binding(index) => self.lower_binding(*index, guard)?,
            Node::Input(index) => self.environment.input(self.circuit, *index),
            Node::Reached(index) => self.environment.reached(self.circuit, *index).into(),
            Node::Cycles => self.environment.cycles(self.circuit),
            Node::Register(register, phase) => {
                self.environment.register(self.circuit, *register, *phase)
            }
            Node::Memory(address, byte_count, phase) => {
                let address = self.lower(address, guard)?;
                self.read_memory(&address, *byte_count, *phase, guard)
            }
            Node::Concatenation(terms, widths) => {
                let mut bits = Vec::new();
                for (part, &width) in terms.iter().zip(widths) {
                    bits.extend(self.lower(part, guard)?.to_bits(width as usize));
                }
                Vector::from_unsigned(&bits)
            }
            Node::Unary(operator, operand) => {
                let operand = self.lower(operand, guard)?;
                operator.lower(self.circuit, &operand)
            }
            Node::Binary(operator, operands) => {
                let left = self.lower(&operands[0], guard)?;
                self.combine(*operator, &left, &operands[1], guard)?
            }
            Node::Fold(fold) => {
                let identity = Vector::constant(fold.identity());
                fold.terms.iter().try_fold(identity, |value, next| {
                    self.combine(fold.operator, &value, next, guard)
                })?
            }
            Node::Conditional(terms) => self.lower_conditional(terms, guard)?,
            Node::Frames(_) | Node::StateVariable(..) | Node::Vram(..) | Node::Pixel(..) => {
                return None;
            }
        };
        let is_small = (value.width() as u64) < MAX_BITS;
        (is_small && self.circuit.gate_count() < MAX_GATE_COUNT).then_some(value)
    }

    /// A binding is lowered once, for every use, so that a chain of definitions stays linear.
    fn lower_binding(&mut self, index: usize, guard: Bit) -> Option<Vector> {
        if self.bindings[index].is_none() {
            let outer_undefined = std::mem::replace(&mut self.is_undefined, Bit::FALSE);
            let value = self.lower(&self.expression.bindings[index].term, Bit::TRUE)?;
            let is_undefined = std::mem::replace(&mut self.is_undefined, outer_undefined);
            self.bindings[index] = Some((value, is_undefined));
        }
        let (value, is_undefined) = self.bindings[index].clone()?;
        self.fail_if(is_undefined, guard);
        Some(value)
    }

    fn lower_conditional(&mut self, terms: &[Term; 3], guard: Bit) -> Option<Vector> {
        let condition = self.lower(&terms[0], guard)?;
        let condition = self.circuit.is_nonzero(&condition);
        let guards = [condition, !condition].map(|branch| self.circuit.and(guard, branch));
        let then = self.lower(&terms[1], guards[0])?;
        let otherwise = self.lower(&terms[2], guards[1])?;
        Some(self.circuit.select(condition, &then, &otherwise))
    }

    fn fail_if(&mut self, condition: Bit, guard: Bit) {
        let fails = self.circuit.and(condition, guard);
        self.is_undefined = self.circuit.or(self.is_undefined, fails);
    }

    /// Makes the expression undefined unless `value` is 0 to `max`, and returns the guard of the rest.
    fn require_range(&mut self, value: &Vector, max: u16, guard: Bit) -> Bit {
        let is_above = self.circuit.is_less(&Vector::constant(max), value);
        let is_outside = self.circuit.or(value.is_negative(), is_above);
        self.fail_if(is_outside, guard);
        self.circuit.and(guard, !is_outside)
    }

    fn read_memory(
        &mut self,
        first: &Vector,
        byte_count: u8,
        phase: StatePhase,
        guard: Bit,
    ) -> Vector {
        let guard = self.require_range(first, u16::MAX, guard);
        let mut bits = Vec::new();
        for offset in 0..byte_count {
            let address = self.circuit.add(first, &Vector::constant(offset));
            let byte = (self.environment).byte(self.circuit, &address.truncate(16), phase, guard);
            bits.extend(byte.to_bits(8));
        }
        Vector::from_unsigned(&bits)
    }

    fn combine(
        &mut self,
        operator: Binary,
        left: &Vector,
        right: &Term,
        guard: Bit,
    ) -> Option<Vector> {
        if matches!(operator, Binary::And | Binary::Or) {
            let left = self.circuit.is_nonzero(left);
            let is_undecided = if operator == Binary::And { left } else { !left };
            let right_guard = self.circuit.and(guard, is_undecided);
            let right = self.lower(right, right_guard)?;
            let right = self.circuit.is_nonzero(&right);
            return Some(self.circuit.select_bit(is_undecided, right, left).into());
        }
        let right = &self.lower(right, guard)?;
        match operator {
            Binary::ShiftLeft | Binary::ShiftRight => {
                self.require_range(right, MAX_SHIFT.into(), guard);
            }
            Binary::Divide | Binary::Remainder => {
                let is_nonzero = self.circuit.is_nonzero(right);
                self.fail_if(!is_nonzero, guard);
            }
            _ => {}
        }
        let circuit = &mut *self.circuit;
        Some(match operator {
            Binary::Equal => circuit.is_equal(left, right).into(),
            Binary::NotEqual => (!circuit.is_equal(left, right)).into(),
            Binary::Less => circuit.is_less(left, right).into(),
            Binary::LessOrEqual => circuit.is_less_or_equal(left, right).into(),
            Binary::Greater => circuit.is_less(right, left).into(),
            Binary::GreaterOrEqual => circuit.is_less_or_equal(right, left).into(),
            Binary::BitOr => circuit.bitwise_or(left, right),
            Binary::BitXor => circuit.bitwise_xor(left, right),
            Binary::BitAnd => circuit.bitwise_and(left, right),
            Binary::ShiftLeft => circuit.shift_left(left, right, MAX_SHIFT.into()),
            Binary::ShiftRight => circuit.shift_right(left, right),
            Binary::Add => circuit.add(left, right),
            Binary::Subtract => circuit.subtract(left, right),
            Binary::Multiply => circuit.multiply(left, right),
            Binary::Divide => circuit.divide(left, right).0,
            Binary::Remainder => circuit.divide(left, right).1,
            Binary::Min => circuit.min(left, right),
            Binary::Max => circuit.max(left, right),
            Binary::And | Binary::Or => unreachable!("they return above"),
        })
    }
}

impl Unary {
    pub fn lower(self, circuit: &mut Circuit, operand: &Vector) -> Vector {
        match self {
            Self::Negate => circuit.negate(operand),
            Self::Not => (!circuit.is_nonzero(operand)).into(),
            Self::Invert => operand.complement(),
            Self::Abs => circuit.abs(operand),
            Self::Signed { bits } => Vector::from_signed(&operand.to_bits(bits as usize)),
            Self::Bcd => lower_bcd(circuit, &operand.to_bits(4 * BCD_DIGITS)),
        }
    }
}

/// The number whose decimal digits are the nibbles of `bits`.
pub(crate) fn lower_bcd(circuit: &mut Circuit, bits: &[Bit]) -> Vector {
    (bits.chunks(4).rev()).fold(Vector::constant(0), |sum, digit| {
        let tens = circuit.multiply(&sum, &Vector::constant(10));
        circuit.add(&tens, &Vector::from_unsigned(digit))
    })
}

#[cfg(test)]
mod tests;
