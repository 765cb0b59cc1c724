//! The syntax tree of an expression.

use std::ops::Range;

use beamcheck_machines::Register;
use num_bigint::BigInt;

use super::Lvalue;

/// A node and the text that it came from. A node that the text only implies has an empty span.
#[derive(Clone, Debug)]
pub struct Term {
    pub node: Node,
    pub span: Range<usize>,
}

/// Which state of a proof's run is meant. Outside proofs there is only `Post`, the current state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StatePhase {
    Pre,
    Post,
}

#[derive(Clone, Debug)]
pub enum Node {
    Number(i64),
    /// A literal that does not fit 64 bits.
    BigNumber(Box<BigInt>),
    /// The value of a [`Binding`].
    Binding(usize),
    /// A value that is supplied after parsing.
    Variable(usize),
    /// The stored bits of a proof's input, on entry.
    Input(usize),
    Reached(usize),
    Register(Register, StatePhase),
    /// This many bytes at an address, little-endian.
    Memory(Box<Term>, u8, StatePhase),
    /// `split(...)`: terms of these widths in bits, low bits first.
    Concatenation(Box<[Term]>, Box<[u32]>),
    Fold(Box<Fold>),
    Cycles,
    Frames(StatePhase),
    StateVariable(usize, StatePhase),
    Vram(Box<Term>, StatePhase),
    Pixel(Box<[Term; 2]>, StatePhase),
    Unary(Unary, Box<Term>),
    Binary(Binary, Box<[Term; 2]>),
    /// `condition ? then : otherwise`.
    Conditional(Box<[Term; 3]>),
}

/// A definition of `let`, parsed for one use. Its spans are in the definition's text.
#[derive(Clone, Debug)]
pub struct Binding {
    pub name: String,
    pub term: Term,
}

/// `any`, `all` or `sum`, with a term for each index.
#[derive(Clone, Debug)]
pub struct Fold {
    /// `Or`, `And` or `Add`.
    pub operator: Binary,
    pub index_name: String,
    pub first_index: i64,
    pub terms: Vec<Term>,
}

impl Fold {
    /// Its value with no terms.
    pub fn identity(&self) -> i64 {
        (self.operator == Binary::And).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Not,
    Invert,
    Abs,
    /// The low `bits`, 1 to 64, in two's complement.
    Signed {
        bits: u32,
    },
    Bcd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        match self {
            Self::Memory(term, ..) | Self::Vram(term, _) | Self::Unary(_, term) => {
                std::slice::from_ref(term)
            }
            Self::Pixel(terms, _) | Self::Binary(_, terms) => &**terms,
            Self::Conditional(terms) => &**terms,
            Self::Concatenation(terms, _) => terms,
            Self::Fold(fold) => &fold.terms,
            _ => &[],
        }
    }

    /// Whether this node or any below it satisfies `predicate`.
    pub fn contains(&self, predicate: &dyn Fn(&Self) -> bool) -> bool {
        predicate(self)
            || self
                .operands()
                .iter()
                .any(|term| term.node.contains(predicate))
    }

    /// Whether this node itself reads state after the call.
    pub fn is_result(&self) -> bool {
        match self {
            Self::Reached(_) | Self::Cycles => true,
            Self::Register(_, phase)
            | Self::Memory(_, _, phase)
            | Self::Frames(phase)
            | Self::StateVariable(_, phase)
            | Self::Vram(_, phase)
            | Self::Pixel(_, phase) => *phase == StatePhase::Post,
            _ => false,
        }
    }

    /// The address that this is, if it is constant.
    pub fn to_address(&self) -> Option<u16> {
        match *self {
            Self::Number(address) => address.try_into().ok(),
            _ => None,
        }
    }

    /// The registers and fixed addresses that this reads, low bits first, if that is all it does.
    pub fn list_locations(&self) -> Option<Vec<Lvalue>> {
        match self {
            Self::Register(register, _) => Some(vec![Lvalue::Register(*register)]),
            Self::Memory(address, 2, _) => Some(vec![Lvalue::Word(address.node.to_address()?)]),
            Self::Memory(address, byte_count, _) => {
                let first = address.node.to_address()?;
                let addresses = (0..*byte_count).map(|offset| first.wrapping_add(offset.into()));
                Some(addresses.map(Lvalue::Byte).collect())
            }
            Self::Concatenation(terms, _) => {
                let parts = terms.iter().map(|term| term.node.list_locations());
                Some(parts.collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }

    /// The register, byte or word that this reads, if it is one.
    pub fn to_lvalue(&self) -> Option<Lvalue> {
        match self.list_locations()?[..] {
            [lvalue] => Some(lvalue),
            _ => None,
        }
    }
}

impl Term {
    /// Keeps its parts out of explanations, where their text alone would mislead.
    pub fn hide_parts(&mut self) {
        let operands: &mut [Self] = match &mut self.node {
            Node::Memory(term, ..) | Node::Vram(term, _) | Node::Unary(_, term) => {
                std::slice::from_mut(term)
            }
            Node::Pixel(terms, _) | Node::Binary(_, terms) => &mut **terms,
            Node::Conditional(terms) => &mut **terms,
            Node::Concatenation(terms, _) => terms,
            Node::Fold(fold) => &mut fold.terms,
            _ => &mut [],
        };
        for operand in operands {
            operand.span.end = operand.span.start;
            operand.hide_parts();
        }
    }
}
