//! The values of an expression's parts, for explaining a failure.

use num_bigint::BigInt;

use super::evaluate::{Environment, Evaluator};
use super::syntax::{Binary, Fold, Node, Term};
use super::{Expression, parse_number};

/// The text and value of each part, innermost first.
pub type Parts = Vec<(String, BigInt)>;

struct Explainer<'a, E> {
    text: &'a str,
    evaluator: Evaluator<'a, E, BigInt>,
    parts: Parts,
}

impl Expression {
    pub(crate) fn parts_in(&self, environment: &mut impl Environment) -> Parts {
        let mut explainer = Explainer {
            text: &self.text,
            evaluator: Evaluator::new(self, environment),
            parts: Vec::new(),
        };
        explainer.add_operands(&self.root);
        explainer.parts
    }
}

impl<E: Environment> Explainer<'_, E> {
    fn add_operands(&mut self, term: &Term) {
        match &term.node {
            Node::Fold(fold) if !term.span.is_empty() => self.add_deciding_iteration(fold),
            node => (node.operands().iter()).for_each(|operand| self.add_term(operand)),
        }
    }

    fn add_term(&mut self, term: &Term) {
        self.add_operands(term);
        let text = &self.text[term.span.clone()];
        if !text.is_empty()
            && parse_number(text).is_none()
            && let Ok(value) = self.evaluator.evaluate(term)
        {
            self.add_part(text, value);
        }
    }

    fn add_part(&mut self, text: &str, value: BigInt) {
        if !(self.parts.iter()).any(|known| known.0 == text && known.1 == value) {
            self.parts.push((text.to_owned(), value));
        }
    }

    /// The index that makes an `any` true or an `all` false, and the parts at that index.
    fn add_deciding_iteration(&mut self, fold: &Fold) {
        let deciding_value = match fold.operator {
            Binary::Or => true,
            Binary::And => false,
            _ => return,
        };
        let deciding = (fold.first_index..).zip(&fold.terms).find(|(_, term)| {
            (self.evaluator.evaluate(term))
                .map_or(true, |value| (value != BigInt::ZERO) == deciding_value)
        });
        if let Some((index, term)) = deciding {
            self.add_part(&fold.index_name, index.into());
            self.add_operands(term);
        }
    }
}
