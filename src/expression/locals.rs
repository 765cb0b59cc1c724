//! Names that are not the program's: the indexes of `any`, `all` and `sum`, and those of `let`.

use std::collections::HashMap;

use super::syntax::{Binding, Node, StatePhase, Term};

/// An entry of a proof's `let`.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub name: String,
    pub text: String,
}

/// Everything that the meaning of a definition depends on: its index, the phase and the indexes.
type BindingKey = (usize, Option<StatePhase>, Vec<(String, i64)>);

#[derive(Default)]
pub struct Locals<'a> {
    pub definitions: &'a [Definition],
    /// The names whose values are supplied after parsing.
    pub variables: &'a [&'a str],
    pub bindings: Vec<Binding>,
    pub binding_depths: Vec<usize>,
    pub binding_indexes: HashMap<BindingKey, usize>,
    /// The definitions that are being parsed, outermost first.
    pub open_definitions: Vec<usize>,
    /// The enclosing `any`, `all` and `sum`, outermost first.
    pub indexes: Vec<(String, i64)>,
    pub term_count: usize,
}

impl Locals<'_> {
    pub fn contains(&self, name: &str) -> bool {
        self.indexes.iter().any(|(index, _)| index == name)
            || self.definitions.iter().any(|known| known.name == name)
            || self.variables.contains(&name)
    }

    pub fn measure_depth(&self, term: &Term) -> usize {
        1 + match term.node {
            Node::Binding(index) => self.binding_depths[index],
            _ => (term.node.operands().iter())
                .map(|operand| self.measure_depth(operand))
                .max()
                .unwrap_or(0),
        }
    }
}
