//! The inputs that parsing a step needs besides its TOML.

use std::cell::{Cell, RefCell};
use std::path::Path;

use beamcheck_machines::Cycles;

use super::node::Node;
use crate::expression::list_names;
use crate::program::MappedAddress;
use crate::{BoundExpression, Files, Program, Result};

/// The program and scenario-wide settings that steps refer to.
pub(super) struct Context<'a> {
    pub program: &'a Program,
    pub files: Files,
    pub directory: &'a Path,
    /// The scenario's `[steps]` table.
    pub named: Option<&'a Node>,
    pub limit: Cycles,
    pub step_count: Cell<usize>,
    /// The names that the `let` steps so far have defined.
    pub variables: RefCell<Vec<String>>,
    /// How many of them come first and say whether a voice has sounded.
    pub voice_count: usize,
}

impl Context<'_> {
    /// Whether the expression in `node` names a `sounded` variable.
    pub fn reads_sound(&self, node: &Node) -> bool {
        let voices = &self.variables.borrow()[..self.voice_count];
        let names = node.text().map(list_names).unwrap_or_default();
        voices.iter().any(|voice| names.contains(&voice.as_str()))
    }

    pub fn parse_expression(&self, node: &Node) -> Result<BoundExpression> {
        if self.reads_sound(node) {
            return Err(node.error("`sounded` is known only in a step's `expect` or `let`"));
        }
        self.parse_check(node)
    }

    /// An expression that is evaluated at the end of a step.
    pub fn parse_check(&self, node: &Node) -> Result<BoundExpression> {
        let variables = self.variables.borrow();
        let names = Vec::from_iter(variables.iter().map(String::as_str));
        BoundExpression::parse_with_variables(node.text()?, &node.source_span, self.program, &names)
    }

    pub fn locate_code(&self, node: &Node) -> Result<MappedAddress> {
        node.locate(self.program.locate(&node.to_text()))
    }
}
