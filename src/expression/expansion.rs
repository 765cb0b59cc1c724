//! Expands `let` names, and unrolls `any`, `all` and `sum`.

use std::mem::replace;

use super::ExpressionError;
use super::lexer::Token;
use super::locals::Definition;
use super::parser::Parser;
use super::syntax::{Binary, Binding, Fold, Node};

/// The maximum number of terms once `any`, `all` and `sum` are unrolled.
const MAX_TERMS: usize = 500_000;
/// Both bound the recursion of parsing and evaluating.
const MAX_DEFINITION_DEPTH: usize = 64;
const MAX_TERM_DEPTH: usize = 500;

impl Parser<'_> {
    /// Resolves the next token, `name`, if it is local. An inner index shadows every other name.
    pub fn resolve_local(&mut self, name: &str) -> Result<Option<Node>, ExpressionError> {
        let locals = &self.locals;
        if let Some((_, value)) = locals.indexes.iter().rfind(|(index, _)| index == name) {
            return Ok(Some(Node::Number(*value)));
        }
        if let Some(index) = locals.variables.iter().position(|&known| known == name) {
            return Ok(Some(Node::Variable(index)));
        }
        let Some(definition) = (locals.definitions.iter()).position(|known| known.name == name)
        else {
            return Ok(None);
        };
        let key = (definition, self.phase, locals.indexes.clone());
        let index = match locals.binding_indexes.get(&key) {
            Some(&index) => index,
            None => {
                let index = self.parse_definition(definition)?;
                self.locals.binding_indexes.insert(key, index);
                index
            }
        };
        // A constant can be an index, a bound or an address.
        Ok(Some(match self.locals.bindings[index].term.node {
            Node::Number(value) => Node::Number(value),
            _ => Node::Binding(index),
        }))
    }

    /// Parses a definition in the current phase and returns the index of its binding.
    fn parse_definition(&mut self, definition: usize) -> Result<usize, ExpressionError> {
        let Definition { name, text } = &self.locals.definitions[definition];
        let use_span = self.current_span();
        let create_error = |message: String| ExpressionError::new(message, use_span.clone());
        if self.locals.open_definitions.contains(&definition) {
            return Err(create_error(format!(
                "`{name}` is defined in terms of itself"
            )));
        }
        if self.locals.open_definitions.len() == MAX_DEFINITION_DEPTH {
            return Err(create_error(format!(
                "`let` names may refer to each other at most {MAX_DEFINITION_DEPTH} deep"
            )));
        }
        let relocate = |error: ExpressionError| error.within_definition(name, use_span.clone());
        let source = self.open_source(text).map_err(relocate)?;
        let outer_source = replace(&mut self.source, source);
        self.locals.open_definitions.push(definition);
        let term = self.parse_all();
        self.locals.open_definitions.pop();
        self.source = outer_source;
        let term = term.map_err(relocate)?;
        let depth = self.locals.measure_depth(&term);
        if depth > MAX_TERM_DEPTH {
            return Err(create_error(format!(
                "`{name}` is nested more than {MAX_TERM_DEPTH} operators deep"
            )));
        }
        self.locals.binding_depths.push(depth);
        self.locals.bindings.push(Binding {
            name: name.clone(),
            term,
        });
        Ok(self.locals.bindings.len() - 1)
    }

    /// The arguments of `any`, `all` or `sum`: `index in range, body`. The body is parsed once for
    /// each index, so that `table[i]` has a fixed address.
    pub fn parse_fold(&mut self, operator: Binary) -> Result<Node, ExpressionError> {
        let (Token::Name(index_name), Token::Name("in")) = (self.peek(0), self.peek(1)) else {
            return Err(self.expected("an index and its range, such as `i in 0..8`"));
        };
        self.skip();
        self.skip();
        let start = self.current_span().start;
        let range = self.parse_range()?;
        let range_span = start..self.previous_end();
        self.require(",")?;
        let (body_position, mut terms) = (self.source.position, Vec::new());
        for index in range.clone() {
            self.source.position = body_position;
            self.locals.indexes.push((index_name.to_owned(), index));
            let term = self.parse_expression();
            self.locals.indexes.pop();
            terms.push(term?);
            self.locals.term_count += self.source.position - body_position;
            if self.locals.term_count > MAX_TERMS {
                let message = "`any`, `all` and `sum` may expand to at most 500,000 terms";
                return Err(ExpressionError::new(message, range_span));
            }
        }
        if terms.is_empty() {
            // A nested range such as `j in 0..i` is empty for some outer indexes only.
            if self.locals.indexes.is_empty() {
                return Err(ExpressionError::new("this range is empty", range_span));
            }
            self.skip_to_closing_bracket();
        }
        Ok(Node::Fold(Box::new(Fold {
            operator,
            index_name: index_name.to_owned(),
            first_index: *range.start(),
            terms,
        })))
    }

    fn skip_to_closing_bracket(&mut self) {
        let mut depth = 0;
        loop {
            match self.peek(0) {
                Token::End => return,
                Token::Operator(")") if depth == 0 => return,
                Token::Operator(")") => depth -= 1,
                Token::Operator("(") => depth += 1,
                _ => {}
            }
            self.skip();
        }
    }

    /// `low..high` or `low..=high`, with constant bounds.
    fn parse_range(&mut self) -> Result<std::ops::RangeInclusive<i64>, ExpressionError> {
        let low = self.parse_constant("a bound of a range")?;
        let is_inclusive = self.accept("..=");
        if !is_inclusive {
            self.require("..")?;
        }
        let high = self.parse_constant("a bound of a range")?;
        Ok(low..=high.saturating_sub((!is_inclusive).into()))
    }
}
