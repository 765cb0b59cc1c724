//! The recorder's hash-consed nodes, and the simplification of operations on vectors of their bits.
//!
//! A value is a list of [`Wire`]s, so shifts, constant masks and the packing of flags make no nodes.

use alloc::vec::Vec;

use crate::evaluate::get_mask;
use crate::{Node, Operation, Value};

/// One bit of a value: a bit of a node's result, or 0, and then perhaps inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    source: Option<(Value, u8)>,
    pub is_inverted: bool,
}

impl Wire {
    pub const fn constant(is_set: bool) -> Self {
        Self {
            source: None,
            is_inverted: is_set,
        }
    }

    pub const fn new(value: Value, bit: u8) -> Self {
        Self {
            source: Some((value, bit)),
            is_inverted: false,
        }
    }

    pub fn to_constant(self) -> Option<bool> {
        self.source.is_none().then_some(self.is_inverted)
    }

    pub fn invert_if(mut self, condition: bool) -> Self {
        self.is_inverted ^= condition;
        self
    }

    /// Whether `next` can be the next higher bit of the same node.
    fn is_continued_by(self, next: Self) -> bool {
        match (self.source, next.source) {
            (None, None) => true,
            (Some((value, bit)), Some(source)) => {
                source == (value, bit + 1) && self.is_inverted == next.is_inverted
            }
            _ => false,
        }
    }
}

/// The value of `wires`, lowest bit first, if all are constant.
pub fn to_constant(wires: &[Wire]) -> Option<u16> {
    (wires.iter().rev()).try_fold(0, |high, wire| {
        Some(high << 1 | u16::from(wire.to_constant()?))
    })
}

/// A bitwise operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    And,
    Or,
    Xor,
}

impl Gate {
    /// The result, if it needs no node.
    pub fn simplify(self, left: Wire, right: Wire) -> Option<Wire> {
        let dominant = Wire::constant(self == Self::Or);
        match (self, left.to_constant(), right.to_constant()) {
            (Self::Xor, Some(is_set), _) => Some(right.invert_if(is_set)),
            (_, Some(_), _) => Some(if left == dominant { left } else { right }),
            (_, _, Some(_)) => self.simplify(right, left),
            _ if left.source != right.source => None,
            (Self::Xor, ..) => Some(Wire::constant(left != right)),
            _ => Some(if left == right { left } else { dominant }),
        }
    }
}

/// The nodes of all paths through an instruction.
#[derive(Default)]
pub struct Graph {
    /// Each node with a key that tells otherwise equal bus cycles apart.
    nodes: Vec<(Node, usize)>,
}

impl Graph {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn get_node(&self, value: Value) -> Node {
        self.nodes[value.index()].0
    }

    pub fn add_keyed_node(&mut self, operation: Operation, width: usize, key: usize) -> Value {
        let width = width as u8;
        let entry = (Node { operation, width }, key);
        let index = self.nodes.iter().position(|other| *other == entry);
        Value(index.unwrap_or_else(|| {
            self.nodes.push(entry);
            self.nodes.len() - 1
        }) as u16)
    }

    pub fn add_node(&mut self, operation: Operation, width: usize) -> Value {
        self.add_keyed_node(operation, width, 0)
    }

    /// The node whose result is `wires`, lowest bit first.
    pub fn pack(&mut self, wires: &[Wire]) -> Value {
        let width = wires.len();
        let top = wires[width - 1];
        let copy_count = wires.iter().rev().take_while(|&&wire| wire == top).count() - 1;
        if copy_count > 0 && top.source.is_some() {
            let value = self.pack(&wires[..width - copy_count]);
            return self.add_node(Operation::SignExtend(value), width);
        }
        let mut runs = wires.chunk_by(|low, high| low.is_continued_by(*high));
        let run = runs.next_back().expect("a value has at least one bit");
        let high = self.pack_run(run);
        if run.len() == width {
            return high;
        }
        let low = self.pack(&wires[..width - run.len()]);
        self.add_node(Operation::Concatenate { high, low }, width)
    }

    fn pack_run(&mut self, run: &[Wire]) -> Value {
        let width = run.len();
        let Some((mut value, offset)) = run[0].source else {
            let constant = to_constant(run).expect("a run has one source");
            return self.add_node(Operation::Constant(constant), width);
        };
        if usize::from(self.get_node(value).width) != width {
            value = self.add_node(Operation::Extract { value, offset }, width);
        }
        if run[0].is_inverted {
            value = self.add_node(Operation::Not(value), width);
        }
        value
    }

    /// A node for `gate` of `left` and `right`.
    pub fn add_gate(&mut self, gate: Gate, left: &[Wire], right: &[Wire]) -> Value {
        let width = left.len();
        let (left, right) = (self.pack(left), self.pack(right));
        let operation = match (gate, self.get_node(left).operation) {
            (Gate::Or, Operation::And(a, b)) if a == right || b == right => return right,
            (Gate::And, _) => Operation::And(left, right),
            (Gate::Or, _) => Operation::Or(left, right),
            (Gate::Xor, _) => Operation::Xor(left, right),
        };
        self.add_node(operation, width)
    }

    /// `value` as a node plus a constant.
    fn split_offset(&self, value: Value) -> (Value, u16) {
        if let Operation::Add { left, right, carry } = self.get_node(value).operation
            && let Operation::Constant(distance) = self.get_node(right).operation
            && self.get_node(carry).operation == Operation::Constant(0)
        {
            return (left, distance);
        }
        (value, 0)
    }

    /// A node for `wires + distance`. Successive offsets are combined.
    pub fn add_offset(&mut self, wires: &[Wire], distance: u16) -> Value {
        let width = wires.len();
        let value = self.pack(wires);
        let (left, earlier_distance) = self.split_offset(value);
        let distance = distance.wrapping_add(earlier_distance) & get_mask(width as u8);
        if distance == 0 {
            return left;
        }
        let right = self.add_node(Operation::Constant(distance), width);
        let carry = self.add_node(Operation::Constant(0), 1);
        self.add_node(Operation::Add { left, right, carry }, width)
    }

    /// A node for `left == right`. A test of a difference for 0 needs no adder.
    pub fn add_equal(&mut self, left: &[Wire], right: &[Wire]) -> Value {
        let (width, constant) = (left.len(), to_constant(right));
        let (mut left, mut right) = (self.pack(left), self.pack(right));
        if let Operation::Subtract {
            left: minuend,
            right: subtrahend,
            borrow,
        } = self.get_node(left).operation
            && self.get_node(borrow).operation == Operation::Constant(0)
            && constant == Some(0)
        {
            (left, right) = (minuend, subtrahend);
        } else if let Some(constant) = constant {
            let distance;
            (left, distance) = self.split_offset(left);
            let constant = constant.wrapping_sub(distance) & get_mask(width as u8);
            right = self.add_node(Operation::Constant(constant), width);
        }
        self.add_node(Operation::Equal(left, right), 1)
    }
}
