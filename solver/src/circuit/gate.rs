//! The nodes and edges of a circuit.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// A Boolean function in a [`Circuit`](super::Circuit): a node, possibly complemented with `!`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

impl Bit {
    /// The constant 0.
    pub const FALSE: Self = Self(0);
    /// The constant 1.
    pub const TRUE: Self = Self(1);

    /// The value, if this is a constant.
    pub fn as_constant(self) -> Option<bool> {
        (self.node() == 0).then_some(self.is_complemented())
    }

    pub(crate) fn from_node(node: usize) -> Self {
        Self((node as u32) << 1)
    }

    pub(crate) fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn is_complemented(self) -> bool {
        self.0 & 1 != 0
    }

    pub(crate) fn complement_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    /// The same node, uncomplemented.
    pub(crate) fn to_regular(self) -> Self {
        Self(self.0 & !1)
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        self.complement_if(true)
    }
}

/// A node of a circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    False,
    /// The variable with this index.
    Variable(u32),
    And([Bit; 2]),
    /// Neither operand is complemented.
    Xor([Bit; 2]),
    /// A condition, the value if it is true, and the value if it is false.
    Select([Bit; 3]),
    Majority([Bit; 3]),
}

impl Gate {
    pub fn as_variable(self) -> Option<usize> {
        match self {
            Self::Variable(index) => Some(index as usize),
            _ => None,
        }
    }

    pub fn map_operands(self, map: impl FnMut(Bit) -> Bit) -> Self {
        match self {
            Self::False | Self::Variable(_) => self,
            Self::And(operands) => Self::And(operands.map(map)),
            Self::Xor(operands) => Self::Xor(operands.map(map)),
            Self::Select(operands) => Self::Select(operands.map(map)),
            Self::Majority(operands) => Self::Majority(operands.map(map)),
        }
    }

    pub fn operands(&self) -> &[Bit] {
        match self {
            Self::False | Self::Variable(_) => &[],
            Self::And(operands) | Self::Xor(operands) => operands,
            Self::Select(operands) | Self::Majority(operands) => operands,
        }
    }

    /// The gate's value in each lane of `T`, or `None` if it has no operands.
    #[inline(always)]
    pub fn evaluate<T>(self, get_value: impl Fn(Bit) -> T) -> Option<T>
    where
        T: Copy + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
    {
        Some(match self {
            Self::False | Self::Variable(_) => return None,
            Self::And([left, right]) => get_value(left) & get_value(right),
            Self::Xor([left, right]) => get_value(left) ^ get_value(right),
            Self::Select(operands) => {
                let [condition, then, otherwise] = operands.map(get_value);
                otherwise ^ (condition & (then ^ otherwise))
            }
            Self::Majority(operands) => {
                let [first, second, third] = operands.map(get_value);
                (first & second) | (third & (first | second))
            }
        })
    }
}
