//! Parses the name of a location, or of a number that is kept in several, such as `bcd(u24(Score))`.

use super::integer::Integer;
use super::syntax::{Node, Unary};
use super::{Expression, ExpressionError, Lvalue, Scope, address};

const NOT_AN_LVALUE: &str = "expected a register, a flag, or a byte or word at a fixed address";

/// How stored bits represent a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Unsigned,
    TwosComplement,
    Bcd,
}

#[derive(Clone, Debug)]
pub(crate) struct Storage {
    /// Low bits first.
    pub locations: Vec<Lvalue>,
    pub encoding: Encoding,
}

impl Encoding {
    /// The number that `stored`, of `bit_count` bits, represents.
    pub fn decode(self, stored: u32, bit_count: u32) -> i64 {
        let value = i64::from(stored);
        (self.to_operator(bit_count))
            .map_or(Ok(value), |operator| value.apply_unary(operator))
            .expect("decoding cannot overflow")
    }

    fn to_operator(self, bit_count: u32) -> Option<Unary> {
        match self {
            Self::Unsigned => None,
            Self::TwosComplement => Some(Unary::Signed { bits: bit_count }),
            Self::Bcd => Some(Unary::Bcd),
        }
    }
}

impl Lvalue {
    /// Parses `HL`, `CF`, `word(Position)`, or an address such as `Score`, `table[2]` or `table+2`.
    pub fn parse(text: &str, scope: &dyn Scope) -> Result<Self, ExpressionError> {
        let lvalue = Expression::parse(text, scope).and_then(|expression| {
            (expression.to_lvalue())
                .ok_or_else(|| ExpressionError::new(NOT_AN_LVALUE, expression.root.span.clone()))
        });
        lvalue.or_else(|error| {
            address::parse_memory_lvalue(text, &|name| scope.symbol(name)).ok_or(error)
        })
    }
}

impl From<Lvalue> for Storage {
    fn from(lvalue: Lvalue) -> Self {
        Self {
            locations: vec![lvalue],
            encoding: Encoding::Unsigned,
        }
    }
}

impl Storage {
    /// Parses a read of fixed locations, with or without `signed` or `bcd` around it.
    pub fn parse(text: &str, scope: &dyn Scope) -> Result<Self, ExpressionError> {
        let root = Expression::parse(text, scope)?.root;
        let (node, encoding) = match &root.node {
            Node::Unary(Unary::Signed { .. }, term) => (&term.node, Encoding::TwosComplement),
            Node::Unary(Unary::Bcd, term) => (&term.node, Encoding::Bcd),
            node => (node, Encoding::Unsigned),
        };
        let storage = Self {
            locations: node
                .list_locations()
                .ok_or_else(|| ExpressionError::new(NOT_AN_LVALUE, root.span.clone()))?,
            encoding,
        };
        match (&root.node, storage.bit_count()) {
            (Node::Unary(Unary::Signed { bits }, term), bit_count) if *bits != bit_count => {
                let inner = &text[term.span.clone()];
                let message =
                    format!("`{inner}` has {bit_count} bits; write `signed({inner}, {bit_count})`");
                Err(ExpressionError::new(message, root.span.clone()))
            }
            _ => Ok(storage),
        }
    }

    pub fn bit_count(&self) -> u32 {
        (self.locations.iter().map(|location| location.bit_count())).sum()
    }
}
