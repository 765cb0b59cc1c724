//! Expressions over a machine's state, as `expect` and proofs use them.
//!
//! Values are integers that never wrap as the code under test does.

mod address;
mod evaluate;
mod expansion;
mod explain;
mod integer;
mod layout;
mod lexer;
mod locals;
mod lower;
mod lvalue;
mod names;
mod parser;
mod storage;
mod syntax;

use std::ops::Range;
use std::sync::Arc;

use beamcheck_machines::{CpuKind, Machine, Register};
use num_bigint::BigInt;

pub(crate) use address::{parse_address, parse_constant};
pub(crate) use evaluate::Environment;
use evaluate::Evaluator;
use integer::{Integer, OVERFLOW};
pub(crate) use layout::{InputLayout, InputShape};
pub use lexer::parse_number;
pub(crate) use lexer::{list_bare_names, list_names};
pub(crate) use locals::Definition;
pub(crate) use lower::{SymbolicEnvironment, lower_bcd};
pub use lvalue::Lvalue;
use parser::Parser;
pub(crate) use storage::{Encoding, Storage};
pub(crate) use syntax::StatePhase;
use syntax::{Binding, Node, Term};

/// The names that an expression may use.
pub trait Scope {
    /// A symbol's own value.
    fn symbol(&self, name: &str) -> Option<i64>;
    /// The CPU whose registers and flags can be named.
    fn cpu(&self) -> CpuKind;
    /// The names of the machine's state variables, in its own order.
    fn state_variables(&self) -> Vec<&'static str>;
}

/// Why an expression cannot be parsed or evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExpressionError {
    /// What is wrong.
    pub message: String,
    /// The byte range of the error in the text.
    pub span: Range<usize>,
    /// The name that was not found, if that is the cause.
    pub unknown: Option<String>,
}

impl ExpressionError {
    fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            span,
            unknown: None,
        }
    }

    /// Moves an error in the definition of `name` to its use at `use_span`.
    fn within_definition(self, name: &str, use_span: Range<usize>) -> Self {
        // Only the innermost definition is named.
        let message = match self.message.starts_with("in `") {
            true => self.message,
            false => format!("in `{name}`: {}", self.message),
        };
        Self {
            message,
            span: use_span,
            unknown: self.unknown,
        }
    }
}

/// A parsed expression, with its names resolved.
#[derive(Clone, Debug)]
pub struct Expression {
    text: Arc<str>,
    root: Arc<Term>,
    /// The definitions that it uses. Each refers only to earlier ones.
    bindings: Arc<[Binding]>,
    variable_values: Vec<i64>,
    reads_chips: bool,
}

/// What a proof adds to the names of its program.
#[derive(Clone, Copy)]
pub(crate) struct Specification<'a> {
    pub inputs: &'a InputLayout,
    pub definitions: &'a [Definition],
}

/// An address named by `reached(...)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CoverPoint {
    pub name: String,
    pub address: u16,
}

impl Expression {
    /// Parses an expression about the current state of a machine.
    pub fn parse(text: &str, scope: &dyn Scope) -> Result<Self, ExpressionError> {
        Self::parse_with_variables(text, scope, &[])
    }

    /// Parses an expression that may also use `names`. They are 0 until [`set_variables`](Self::set_variables).
    pub(crate) fn parse_with_variables(
        text: &str,
        scope: &dyn Scope,
        names: &[&str],
    ) -> Result<Self, ExpressionError> {
        let (find_symbol, mut cover_points) = (|name: &str| scope.symbol(name), Vec::new());
        let mut parser = Parser::new(text, &find_symbol, Some(scope), &mut cover_points)?;
        parser.locals.variables = names;
        Self::from_parser(parser)
    }

    /// Parses a postcondition. Each address that it names with `reached` is added to
    /// `cover_points`, which [`Environment::reached`] indexes.
    pub(crate) fn parse_postcondition(
        text: &str,
        scope: &dyn Scope,
        specification: &Specification<'_>,
        cover_points: &mut Vec<CoverPoint>,
    ) -> Result<Self, ExpressionError> {
        Self::parse_condition(text, scope, specification, cover_points, StatePhase::Post)
    }

    /// Parses a condition on the state before a call.
    pub(crate) fn parse_precondition(
        text: &str,
        scope: &dyn Scope,
        specification: &Specification<'_>,
    ) -> Result<Self, ExpressionError> {
        Self::parse_condition(text, scope, specification, &mut Vec::new(), StatePhase::Pre)
    }

    fn parse_condition(
        text: &str,
        scope: &dyn Scope,
        specification: &Specification<'_>,
        cover_points: &mut Vec<CoverPoint>,
        default_phase: StatePhase,
    ) -> Result<Self, ExpressionError> {
        let find_symbol = |name: &str| scope.symbol(name);
        let mut parser = Parser::new(text, &find_symbol, Some(scope), cover_points)?;
        parser.inputs = Some(specification.inputs);
        parser.locals.definitions = specification.definitions;
        parser.default_phase = default_phase;
        Self::from_parser(parser)
    }

    fn from_parser(mut parser: Parser<'_>) -> Result<Self, ExpressionError> {
        Ok(Self {
            root: parser.parse_all()?.into(),
            text: parser.source.text.into(),
            bindings: parser.locals.bindings.into(),
            variable_values: vec![0; parser.locals.variables.len()],
            reads_chips: parser.reads_chips,
        })
    }

    /// Gives a value to each of the names that it was parsed with.
    pub(crate) fn set_variables(&mut self, values: &[i64]) {
        self.variable_values.copy_from_slice(values);
    }

    /// The register, byte or word that it reads, if that is all it does.
    pub(crate) fn to_lvalue(&self) -> Option<Lvalue> {
        self.root.node.to_lvalue()
    }

    /// The text that it was parsed from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its value. Comparisons give 1 or 0, and anything but 0 counts as true.
    pub fn evaluate(&self, mut machine: &dyn Machine) -> Result<i64, ExpressionError> {
        self.evaluate_in(&mut machine)
    }

    /// The text and value of each part that is not a plain number, for explaining a failure.
    pub fn parts(&self, mut machine: &dyn Machine) -> Vec<(String, BigInt)> {
        self.parts_in(&mut machine)
    }

    /// Whether it is true, or `None` if it has no value.
    #[inline]
    pub(crate) fn is_true_in(&self, environment: &mut impl Environment) -> Option<bool> {
        match self.evaluate_as::<i64>(environment) {
            Ok(value) => Some(value != 0),
            Err(_) => Some(self.evaluate_as::<BigInt>(environment).ok()? != BigInt::ZERO),
        }
    }

    /// Its value, which must fit 64 bits. Intermediate values need not.
    pub(crate) fn evaluate_in(
        &self,
        environment: &mut impl Environment,
    ) -> Result<i64, ExpressionError> {
        self.evaluate_as::<i64>(environment).or_else(|_| {
            let value = self.evaluate_exact_in(environment)?.narrow();
            value.ok_or_else(|| ExpressionError::new(OVERFLOW, self.root.span.clone()))
        })
    }

    pub(crate) fn evaluate_exact_in(
        &self,
        environment: &mut impl Environment,
    ) -> Result<BigInt, ExpressionError> {
        self.evaluate_as(environment).map_err(|error| *error)
    }

    #[inline(always)]
    fn evaluate_as<I: Integer>(
        &self,
        environment: &mut impl Environment,
    ) -> Result<I, Box<ExpressionError>> {
        Evaluator::new(self, environment).evaluate(&self.root)
    }

    /// Whether any of its nodes satisfies `predicate`.
    fn contains(&self, predicate: &dyn Fn(&Node) -> bool) -> bool {
        let definitions = self.bindings.iter().map(|binding| &binding.term);
        (definitions.chain([&*self.root])).any(|term| term.node.contains(predicate))
    }

    /// Whether a postcondition reads any state after the call.
    pub(crate) fn reads_results(&self) -> bool {
        self.contains(&Node::is_result)
    }

    /// Whether it names `cycles` or `frames`.
    pub(crate) fn reads_time(&self) -> bool {
        self.contains(&|node| matches!(node, Node::Cycles | Node::Frames(_)))
    }

    /// Whether it names `pixel`.
    pub(crate) fn reads_pixels(&self) -> bool {
        self.contains(&|node| matches!(node, Node::Pixel(..)))
    }

    /// Whether it names `cycles`.
    pub(crate) fn reads_cycles(&self) -> bool {
        self.contains(&|node| matches!(node, Node::Cycles))
    }

    /// Whether it reads any bit of `register` at `phase`.
    pub(crate) fn reads_register(&self, register: Register, phase: StatePhase) -> bool {
        self.contains(&|node| {
            matches!(*node, Node::Register(read, at)
                if at == phase && Lvalue::Register(read).overlaps(Lvalue::Register(register)))
        })
    }

    /// Whether it needs more than the CPU and its address space.
    pub(crate) fn reads_chips(&self) -> bool {
        self.reads_chips
    }
}
