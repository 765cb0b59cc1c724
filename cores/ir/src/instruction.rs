//! The IR of one instruction: a decision tree of SSA operations on values of 1 to 16 bits.

use alloc::vec::Vec;
use core::ops::Range;

/// The result of a node: an index into [`Instruction::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u16);

impl Value {
    /// The index into [`Instruction::nodes`].
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// An index into [`InstructionSet::registers`](crate::InstructionSet::registers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u8);

impl Register {
    /// The index into [`InstructionSet::registers`](crate::InstructionSet::registers).
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The purpose of a read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReadKind {
    /// One of the instruction's own bytes.
    Operand,
    /// Data, a pointer, a vector or the stack.
    Data,
    /// A read of the program or the stack whose result is discarded.
    Dummy,
    /// A read at a computed address whose result is discarded. It can touch any device.
    DummyIndexed,
    /// An I/O port.
    Port,
}

/// The purpose of a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WriteKind {
    /// Data or the stack.
    Data,
    /// The first write of a read-modify-write, which puts the old value back.
    Dummy,
    /// An I/O port.
    Port,
}

/// What a node computes or does. Values are unsigned, and addresses are 16 bits wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum Operation {
    /// A constant.
    Constant(u16),
    /// The register's value before the instruction.
    Register(Register),
    /// Bitwise NOT.
    Not(Value),
    /// Bitwise AND.
    And(Value, Value),
    /// Bitwise OR.
    Or(Value, Value),
    /// Bitwise exclusive OR.
    Xor(Value, Value),
    /// `left + right + carry`, wrapping. `carry` is one bit.
    Add {
        left: Value,
        right: Value,
        carry: Value,
    },
    /// `left - right - borrow`, wrapping. `borrow` is one bit.
    Subtract {
        left: Value,
        right: Value,
        borrow: Value,
    },
    /// One bit: the carry or borrow out of the low `bit_count` bits of `sum`, which is an
    /// [`Add`](Self::Add) or a [`Subtract`](Self::Subtract).
    Carry { sum: Value, bit_count: u8 },
    /// One bit: whether two values of one width are equal.
    Equal(Value, Value),
    /// One bit: whether an odd number of the value's bits are set.
    Parity(Value),
    /// The node's width in bits of `value`, from bit `offset` up.
    Extract { value: Value, offset: u8 },
    /// The bits of `high` above those of `low`. Shifts, rotations and zero extension are these.
    Concatenate { high: Value, low: Value },
    /// The value, with its top bit repeated up to the node's width.
    SignExtend(Value),
    /// `if_true` if the one bit of `condition` is set, otherwise `if_false`.
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// An opcode fetch from `address`, with the `refresh` address of a CPU that has one.
    /// It has no result, because the [`Opcode`](crate::Opcode) fixes the byte.
    Fetch {
        address: Value,
        refresh: Option<Value>,
    },
    /// The byte at `address`.
    Read { kind: ReadKind, address: Value },
    /// Writes the byte `value` to `address`. It has no result.
    Write {
        kind: WriteKind,
        address: Value,
        value: Value,
    },
    /// `cycles` of internal work with `address` on the address lines. It has no result.
    Idle { address: Value, cycles: u8 },
}

impl Operation {
    /// Whether it is a bus cycle. All other operations are pure.
    #[inline]
    pub fn is_bus_cycle(&self) -> bool {
        matches!(
            self,
            Self::Fetch { .. } | Self::Read { .. } | Self::Write { .. } | Self::Idle { .. }
        )
    }

    /// The left operand, right operand and carry or borrow of an addition or subtraction.
    #[inline]
    pub fn get_adder_operands(&self) -> Option<[Value; 3]> {
        match *self {
            Self::Add { left, right, carry }
            | Self::Subtract {
                left,
                right,
                borrow: carry,
            } => Some([left, right, carry]),
            _ => None,
        }
    }

    /// The values that it uses.
    pub fn operands(&self) -> impl Iterator<Item = Value> + use<> {
        let (mut operands, mut count) = ([None; 3], 0);
        self.map_operands(|operand| {
            operands[count] = Some(operand);
            count += 1;
            operand
        });
        operands.into_iter().flatten()
    }

    /// The same operation on `map` of each operand.
    pub fn map_operands(mut self, mut map: impl FnMut(Value) -> Value) -> Self {
        let operands: &mut [&mut Value] = match &mut self {
            Self::Constant(_) | Self::Register(_) => &mut [],
            Self::Not(a)
            | Self::Parity(a)
            | Self::SignExtend(a)
            | Self::Carry { sum: a, .. }
            | Self::Extract { value: a, .. }
            | Self::Read { address: a, .. }
            | Self::Idle { address: a, .. }
            | Self::Fetch {
                address: a,
                refresh: None,
            } => &mut [a],
            Self::And(a, b)
            | Self::Or(a, b)
            | Self::Xor(a, b)
            | Self::Equal(a, b)
            | Self::Concatenate { high: a, low: b }
            | Self::Fetch {
                address: a,
                refresh: Some(b),
            }
            | Self::Write {
                address: a,
                value: b,
                ..
            } => &mut [a, b],
            Self::Add {
                left: a,
                right: b,
                carry: c,
            }
            | Self::Subtract {
                left: a,
                right: b,
                borrow: c,
            }
            | Self::Select {
                condition: a,
                if_true: b,
                if_false: c,
            } => &mut [a, b, c],
        };
        for operand in operands {
            **operand = map(**operand);
        }
        self
    }
}

/// An operation and the width of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it computes or does.
    pub operation: Operation,
    /// The result's width in bits, from 1 to 16, or 0 if there is no result.
    pub width: u8,
}

/// Straight-line code. It uses only its own earlier nodes and those of the blocks above it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its indices into [`Instruction::nodes`], in order of execution.
    pub nodes: Range<usize>,
    /// What follows them.
    pub exit: Exit,
}

/// The end of a [`Block`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A condition that changes the bus cycles or the control flow.
    Branch {
        /// One bit.
        condition: Value,
        /// The index into [`Instruction::blocks`] if `condition` is set.
        if_true: usize,
        /// The index into [`Instruction::blocks`] if `condition` is clear.
        if_false: usize,
    },
    /// The end of the instruction.
    Retire(Retirement),
}

/// The result of one path through an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Retirement {
    /// The new value of each register that may change, the program counter included.
    pub updates: Vec<(Register, Value)>,
    /// The whole path's cycles (T-states on a Z80), with no wait states.
    pub cycles: u8,
    /// Whether the CPU stops until an interrupt or a reset: HALT or JAM.
    pub halts: bool,
}

impl Retirement {
    /// The new value of `register`, unless it keeps its old one.
    pub fn get_update(&self, register: Register) -> Option<Value> {
        let update = self.updates.iter().find(|update| update.0 == register)?;
        Some(update.1)
    }
}

/// The IR of one opcode, for any operands and any state. It leaves out interrupts and stalls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    /// The nodes of all blocks. An operand's index is lower than its user's.
    pub nodes: Vec<Node>,
    /// A tree, in preorder: block 0 is the entry.
    pub blocks: Vec<Block>,
}

impl Instruction {
    /// No recorded instruction has more nodes.
    pub const MAX_NODE_COUNT: usize = 256;
}
