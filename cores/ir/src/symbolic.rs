//! The domain in which a [`Recorder`](crate::Recorder) runs a core.

use alloc::vec::Vec;
use core::array;
use core::marker::PhantomData;
use core::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use crate::graph::{Gate, Graph, Wire, to_constant};
use crate::trace::Trace;
use crate::{
    BitValue, ByteValue, ConcreteSum, Domain, Integer, Operation, Select, Sum, Value, WordValue,
};

/// Values are expressions over the registers and the bytes read.
#[derive(Clone, Copy, Debug)]
pub struct Symbolic<'r>(PhantomData<&'r Trace>);

impl<'r> Domain for Symbolic<'r> {
    type Bit = Bits<'r, 1>;
    type Byte = Bits<'r, 8>;
    type Word = Bits<'r, 16>;
}

/// An expression of `N` bits.
#[derive(Clone, Copy)]
pub struct Bits<'r, const N: usize> {
    pub(crate) wires: [Wire; N],
    /// `None` only in a constant.
    trace: Option<&'r Trace>,
}

impl<'r, const N: usize> Bits<'r, N> {
    /// The low `N` bits of `constant`.
    pub fn constant(constant: u16) -> Self {
        Self {
            wires: array::from_fn(|bit| Wire::constant(constant >> bit & 1 != 0)),
            trace: None,
        }
    }

    pub(crate) fn from_node(trace: &'r Trace, value: Value) -> Self {
        Self {
            wires: array::from_fn(|bit| Wire::new(value, bit as u8)),
            trace: Some(trace),
        }
    }

    /// The result of the node that `add_node` returns. At least one operand is not constant.
    fn build(trace: Option<&'r Trace>, add_node: impl FnOnce(&mut Graph) -> Value) -> Self {
        let trace = trace.expect("operations on constants are folded");
        let value = add_node(&mut trace.graph.borrow_mut());
        Self::from_node(trace, value)
    }

    /// The value whose bit `i` is bit `get_source(i)` of this one, or 0 if there is no such bit.
    fn rewire<const M: usize>(self, get_source: impl Fn(usize) -> usize) -> Bits<'r, M> {
        let get_wire = |bit| self.wires.get(get_source(bit)).copied();
        Bits {
            wires: array::from_fn(|bit| get_wire(bit).unwrap_or(Wire::constant(false))),
            trace: self.trace,
        }
    }

    /// The bit with this index.
    pub fn get_bit(self, index: usize) -> Bits<'r, 1> {
        self.rewire(|_| index)
    }

    fn apply_gate(self, gate: Gate, right: Self) -> Self {
        let trace = self.trace.or(right.trace);
        let simplified: [_; N] =
            array::from_fn(|bit| gate.simplify(self.wires[bit], right.wires[bit]));
        let start = simplified.iter().position(Option::is_none).unwrap_or(0);
        let node = simplified.iter().rposition(Option::is_none).map(|last| {
            let mut graph = trace.expect("constants simplify").graph.borrow_mut();
            graph.add_gate(gate, &self.wires[start..=last], &right.wires[start..=last])
        });
        let wires = array::from_fn(|bit| {
            (simplified[bit].or_else(|| Some(Wire::new(node?, (bit - start) as u8))))
                .expect("the node covers each bit that did not simplify")
        });
        Self { wires, trace }
    }

    fn to_sum(self, right: Self, carry: Bits<'r, 1>, is_subtraction: bool) -> SymbolicSum<'r, N> {
        SymbolicSum {
            left: self,
            right,
            carry,
            is_subtraction,
        }
    }
}

macro_rules! constants {
    ($($constant:ty: $width:literal),*) => {$(
        impl From<$constant> for Bits<'_, $width> {
            fn from(constant: $constant) -> Self {
                Self::constant(constant.into())
            }
        }
    )*};
}

constants!(bool: 1, u8: 8, u16: 16);

macro_rules! gates {
    ($($operator:ident::$method:ident is $gate:ident),*) => {$(
        impl<const N: usize, Right: Into<Self>> $operator<Right> for Bits<'_, N> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.apply_gate(Gate::$gate, right.into())
            }
        }
    )*};
}

gates!(BitAnd::bitand is And, BitOr::bitor is Or, BitXor::bitxor is Xor);

impl<const N: usize> Not for Bits<'_, N> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ Self::constant(u16::MAX)
    }
}

impl<const N: usize> Shl<u32> for Bits<'_, N> {
    type Output = Self;

    fn shl(self, distance: u32) -> Self {
        self.rewire(|bit| bit.wrapping_sub(distance as usize))
    }
}

impl<const N: usize> Shr<u32> for Bits<'_, N> {
    type Output = Self;

    fn shr(self, distance: u32) -> Self {
        self.rewire(|bit| bit.saturating_add(distance as usize))
    }
}

impl<'r, const N: usize> Select<Bits<'r, 1>> for Bits<'r, N> {
    fn choose(condition: Bits<'r, 1>, if_true: Self, if_false: Self) -> Self {
        match condition.wires[0].to_constant() {
            Some(true) => return if_true,
            Some(false) => return if_false,
            None if condition.wires[0].is_inverted => {
                return Self::choose(!condition, if_false, if_true);
            }
            None => {}
        }
        let mut result = Self::build(condition.trace, |graph| {
            let operation = Operation::Select {
                condition: graph.pack(&condition.wires),
                if_true: graph.pack(&if_true.wires),
                if_false: graph.pack(&if_false.wires),
            };
            graph.add_node(operation, N)
        });
        for (bit, wire) in result.wires.iter_mut().enumerate() {
            let (if_true, if_false) = (if_true.wires[bit], if_false.wires[bit]);
            if if_true == if_false {
                *wire = if_true;
            } else if let (Some(_), Some(is_set)) = (if_true.to_constant(), if_false.to_constant())
            {
                *wire = condition.wires[0].invert_if(is_set);
            }
        }
        result
    }
}

impl<'r> BitValue<Symbolic<'r>> for Bits<'r, 1> {
    fn branch(self) -> bool {
        let [wire] = self.wires;
        match (wire.to_constant(), self.trace) {
            (None, Some(trace)) => {
                trace.branch(wire.invert_if(wire.is_inverted)) ^ wire.is_inverted
            }
            (constant, _) => constant == Some(true),
        }
    }

    fn may_be_set(self) -> bool {
        self.wires[0].to_constant() != Some(false)
    }

    fn to_mask(self, mask: u8) -> Bits<'r, 8> {
        self.rewire::<8>(|_| 0) & mask
    }

    fn to_byte(self) -> Bits<'r, 8> {
        self.to_mask(1)
    }
}

impl<'r, const N: usize> Integer<Symbolic<'r>> for Bits<'r, N> {
    type Sum = SymbolicSum<'r, N>;

    fn wrapping_add(self, right: Self) -> Self {
        match to_constant(&right.wires) {
            Some(distance) => self.offset(distance.cast_signed()),
            None => self.add_with_carry(right, false.into()).result(),
        }
    }

    fn wrapping_sub(self, right: Self) -> Self {
        match to_constant(&right.wires) {
            Some(distance) => self.offset(distance.cast_signed().wrapping_neg()),
            None => self.subtract_with_borrow(right, false.into()).result(),
        }
    }

    fn offset(self, distance: i16) -> Self {
        match to_constant(&self.wires) {
            Some(constant) => Self::constant(constant.wrapping_add_signed(distance)),
            None => Self::build(self.trace, |graph| {
                graph.add_offset(&self.wires, distance.cast_unsigned())
            }),
        }
    }

    fn add_with_carry(self, right: Self, carry: Bits<'r, 1>) -> Self::Sum {
        self.to_sum(right, carry, false)
    }

    fn subtract_with_borrow(self, right: Self, borrow: Bits<'r, 1>) -> Self::Sum {
        self.to_sum(right, borrow, true)
    }

    fn equals(self, right: Self) -> Bits<'r, 1> {
        let (mut left_wires, mut right_wires) = (Vec::new(), Vec::new());
        let mut last_bit = 0;
        for (bit, (&left, &right)) in self.wires.iter().zip(&right.wires).enumerate() {
            if left == right.invert_if(true) {
                return false.into();
            } else if left != right {
                left_wires.push(left);
                right_wires.push(right);
                last_bit = bit;
            }
        }
        if left_wires.len() <= 1 {
            return !(self.get_bit(last_bit) ^ right.get_bit(last_bit));
        }
        Bits::build(self.trace.or(right.trace), |graph| {
            graph.add_equal(&left_wires, &right_wires)
        })
    }

    fn is_less_than(self, right: Self) -> Bits<'r, 1> {
        self.subtract_with_borrow(right, false.into()).carry()
    }

    fn is_zero(self) -> Bits<'r, 1> {
        self.equals(Self::constant(0))
    }
}

/// The operands of an addition or subtraction.
#[derive(Clone, Copy)]
pub struct SymbolicSum<'r, const N: usize> {
    left: Bits<'r, N>,
    right: Bits<'r, N>,
    carry: Bits<'r, 1>,
    is_subtraction: bool,
}

impl<'r, const N: usize> SymbolicSum<'r, N> {
    fn trace(self) -> Option<&'r Trace> {
        self.left.trace.or(self.right.trace).or(self.carry.trace)
    }

    fn to_concrete(self) -> Option<ConcreteSum> {
        Some(ConcreteSum::new(
            to_constant(&self.left.wires)?,
            to_constant(&self.right.wires)?,
            self.carry.wires[0].to_constant()?,
            self.is_subtraction,
        ))
    }

    /// Whether it subtracts a value from itself, so that only the borrow matters.
    fn is_cancelled(self) -> bool {
        self.is_subtraction && self.left.wires == self.right.wires
    }

    fn add_node(self, graph: &mut Graph) -> Value {
        let (left, right) = (graph.pack(&self.left.wires), graph.pack(&self.right.wires));
        let carry = graph.pack(&self.carry.wires);
        let operation = if self.is_subtraction {
            let borrow = carry;
            Operation::Subtract {
                left,
                right,
                borrow,
            }
        } else {
            Operation::Add { left, right, carry }
        };
        graph.add_node(operation, N)
    }
}

impl<'r, const N: usize> Sum<Symbolic<'r>, Bits<'r, N>> for SymbolicSum<'r, N> {
    fn result(self) -> Bits<'r, N> {
        match self.to_concrete() {
            Some(sum) => Bits::constant(sum.result()),
            None if self.is_cancelled() => self.carry.rewire(|_| 0),
            None => Bits::build(self.trace(), |graph| self.add_node(graph)),
        }
    }

    fn carry(self) -> Bits<'r, 1> {
        self.carry_from(N as u8)
    }

    fn carry_from(self, bit_count: u8) -> Bits<'r, 1> {
        match self.to_concrete() {
            Some(sum) => Bits::constant((sum.carries() >> bit_count) as u16),
            None if self.is_cancelled() => self.carry,
            None => Bits::build(self.trace(), |graph| {
                let sum = self.add_node(graph);
                graph.add_node(Operation::Carry { sum, bit_count }, 1)
            }),
        }
    }

    fn overflow(self) -> Bits<'r, 1> {
        self.carry_from(N as u8 - 1) ^ self.carry()
    }
}

impl<'r> ByteValue<Symbolic<'r>> for Bits<'r, 8> {
    fn to_constant(self) -> Option<u8> {
        to_constant(&self.wires).map(|constant| constant as u8)
    }

    fn has_any(self, mask: u8) -> Bits<'r, 1> {
        !(self & mask).is_zero()
    }

    fn has_even_parity(self) -> Bits<'r, 1> {
        let (constants, variables): (Vec<Wire>, Vec<Wire>) =
            (self.wires.iter()).partition(|wire| wire.to_constant().is_some());
        let is_even = (constants.iter()).fold(true, |is_even, wire| is_even ^ wire.is_inverted);
        let parity = match variables[..] {
            [] => false.into(),
            [wire] => Bits {
                wires: [wire],
                trace: self.trace,
            },
            _ => Bits::build(self.trace, |graph| {
                let value = graph.pack(&variables);
                graph.add_node(Operation::Parity(value), 1)
            }),
        };
        parity ^ is_even
    }

    fn carries_with(self, right: Self) -> Bits<'r, 1> {
        self.add_with_carry(right, false.into()).carry()
    }

    fn rotate_left(self, distance: u32) -> Self {
        self.rewire(|bit| bit.wrapping_sub(distance as usize) % 8)
    }

    fn zero_extend(self) -> Bits<'r, 16> {
        self.rewire(|bit| bit)
    }

    fn sign_extend(self) -> Bits<'r, 16> {
        self.rewire(|bit| bit.min(7))
    }

    fn with_high(self, high: Self) -> Bits<'r, 16> {
        self.zero_extend() | high.zero_extend() << 8
    }
}

impl<'r> WordValue<Symbolic<'r>> for Bits<'r, 16> {
    fn low(self) -> Bits<'r, 8> {
        self.rewire(|bit| bit)
    }

    fn high(self) -> Bits<'r, 8> {
        self.rewire(|bit| bit + 8)
    }
}
