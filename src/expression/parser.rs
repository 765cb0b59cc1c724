//! The grammar: operators, with Rust's precedence, and brackets.

use std::ops::Range;

use super::integer::Integer;
use super::lexer::{Token, parse_integer, tokenize};
use super::locals::Locals;
use super::syntax::{Binary, Node, StatePhase, Term, Unary};
use super::{CoverPoint, ExpressionError, InputLayout, Scope};

const MAX_LENGTH: usize = 2_000;
const MAX_NESTING: usize = 50;
/// The same, through all the definitions that are being parsed.
const MAX_TOTAL_NESTING: usize = 150;

const COMPARISON: u8 = 3;

pub type Parsed = Result<Term, ExpressionError>;

/// The text that is being parsed: the expression, or one of its definitions.
#[derive(Default)]
pub struct Source<'a> {
    pub text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    pub position: usize,
    outer_nesting: usize,
}

pub struct Parser<'a> {
    pub source: Source<'a>,
    nesting: usize,
    pub find_symbol: &'a dyn Fn(&str) -> Option<i64>,
    /// `None` in an address, where a name is a symbol's own value and nothing is read.
    pub scope: Option<&'a dyn Scope>,
    /// The symbols that have been read as their own values.
    pub symbol_spans: Vec<Range<usize>>,
    /// A proof's inputs; `None` outside proofs.
    pub inputs: Option<&'a InputLayout>,
    /// Set inside `before(...)` and `after(...)`.
    pub phase: Option<StatePhase>,
    /// `Pre` in a precondition.
    pub default_phase: StatePhase,
    pub locals: Locals<'a>,
    pub cover_points: &'a mut Vec<CoverPoint>,
    pub reads_chips: bool,
}

impl<'a> Parser<'a> {
    pub fn new(
        text: &'a str,
        find_symbol: &'a dyn Fn(&str) -> Option<i64>,
        scope: Option<&'a dyn Scope>,
        cover_points: &'a mut Vec<CoverPoint>,
    ) -> Result<Self, ExpressionError> {
        let mut parser = Self {
            source: Source::default(),
            nesting: 0,
            find_symbol,
            scope,
            symbol_spans: Vec::new(),
            inputs: None,
            phase: None,
            default_phase: StatePhase::Post,
            locals: Locals::default(),
            cover_points,
            reads_chips: false,
        };
        parser.source = parser.open_source(text)?;
        Ok(parser)
    }

    pub fn open_source(&self, text: &'a str) -> Result<Source<'a>, ExpressionError> {
        if text.len() > MAX_LENGTH {
            let message = format!("an expression may have at most {MAX_LENGTH} characters");
            return Err(ExpressionError::new(message, 0..0));
        }
        let is_symbol = |word: &str| self.scope.is_none() && (self.find_symbol)(word).is_some();
        Ok(Source {
            text,
            tokens: tokenize(text, &is_symbol)?,
            position: 0,
            outer_nesting: self.nesting,
        })
    }

    /// Parses the whole text.
    pub fn parse_all(&mut self) -> Parsed {
        let root = self.parse_expression()?;
        match self.peek(0) {
            Token::End => Ok(root),
            _ => Err(self.expected("an operator")),
        }
    }

    /// An expression that must have a constant value, as `role` does.
    pub fn parse_constant(&mut self, role: &str) -> Result<i64, ExpressionError> {
        let term = self.parse_expression()?;
        match term.node {
            Node::Number(value) => Ok(value),
            _ => Err(ExpressionError::new(
                format!("{role} must be constant: a number, or `#NAME` for a symbol's value"),
                term.span,
            )),
        }
    }
}

fn to_binary_operator(token: Token<'_>) -> Option<(Binary, u8)> {
    let Token::Operator(operator) = token else {
        return None;
    };
    Some(match operator {
        "||" => (Binary::Or, 1),
        "&&" => (Binary::And, 2),
        "==" => (Binary::Equal, COMPARISON),
        "!=" => (Binary::NotEqual, COMPARISON),
        "<" => (Binary::Less, COMPARISON),
        "<=" => (Binary::LessOrEqual, COMPARISON),
        ">" => (Binary::Greater, COMPARISON),
        ">=" => (Binary::GreaterOrEqual, COMPARISON),
        "|" => (Binary::BitOr, 4),
        "^" => (Binary::BitXor, 5),
        "&" => (Binary::BitAnd, 6),
        "<<" => (Binary::ShiftLeft, 7),
        ">>" => (Binary::ShiftRight, 7),
        "+" => (Binary::Add, 8),
        "-" => (Binary::Subtract, 8),
        "*" => (Binary::Multiply, 9),
        "/" => (Binary::Divide, 9),
        "%" => (Binary::Remainder, 9),
        _ => return None,
    })
}

/// Folds operations on constants, so that `table[2]` has a fixed address.
pub fn fold_binary(operator: Binary, left: Term, right: Term) -> Node {
    match (&left.node, &right.node) {
        (&Node::Number(a), &Node::Number(b)) if let Ok(value) = operator.apply(a, b) => {
            Node::Number(value)
        }
        _ => Node::Binary(operator, Box::new([left, right])),
    }
}

impl<'a> Parser<'a> {
    pub fn peek(&self, ahead: usize) -> Token<'a> {
        self.source
            .tokens
            .get(self.source.position + ahead)
            .map_or(Token::End, |(token, _)| *token)
    }

    /// The span of the next token.
    pub fn current_span(&self) -> Range<usize> {
        self.source.tokens[self.source.position].1.clone()
    }

    /// Consumes a token that is not the end.
    pub fn skip(&mut self) {
        self.source.position += 1;
    }

    /// A term that began at `start` and ends with the token just read.
    pub fn term(&self, node: Node, start: usize) -> Term {
        Term {
            node,
            span: start..self.previous_end(),
        }
    }

    /// The end of the token just read.
    pub fn previous_end(&self) -> usize {
        self.source.tokens[self.source.position - 1].1.end
    }

    pub fn accept(&mut self, operator: &str) -> bool {
        let found = self.peek(0) == Token::Operator(operator);
        self.source.position += usize::from(found);
        found
    }

    pub fn require(&mut self, operator: &str) -> Result<(), ExpressionError> {
        if self.accept(operator) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{operator}`")))
        }
    }

    pub fn expected(&self, what: &str) -> ExpressionError {
        let found = match self.peek(0) {
            Token::End => "the end".to_owned(),
            _ => format!("`{}`", &self.source.text[self.current_span()]),
        };
        ExpressionError::new(
            format!("expected {what}, found {found}"),
            self.current_span(),
        )
    }

    fn parse_nested(&mut self, rule: fn(&mut Self) -> Parsed) -> Parsed {
        if self.nesting == MAX_TOTAL_NESTING.min(self.source.outer_nesting + MAX_NESTING) {
            let message = format!(
                "an expression may be nested at most {MAX_NESTING} deep, or {MAX_TOTAL_NESTING} with its `let` names"
            );
            return Err(ExpressionError::new(message, self.current_span()));
        }
        self.nesting += 1;
        let term = rule(self);
        self.nesting -= 1;
        term
    }

    /// A whole expression.
    pub fn parse_expression(&mut self) -> Parsed {
        self.parse_nested(|parser| {
            let start = parser.current_span().start;
            let condition = parser.binary(0)?;
            if !parser.accept("?") {
                return Ok(condition);
            }
            let then = parser.parse_expression()?;
            parser.require(":")?;
            let otherwise = parser.parse_expression()?;
            Ok(parser.term(
                Node::Conditional(Box::new([condition, then, otherwise])),
                start,
            ))
        })
    }

    /// Operands joined by operators that bind more tightly than `min_precedence`.
    fn binary(&mut self, min_precedence: u8) -> Parsed {
        let start = self.current_span().start;
        let mut left = self.unary()?;
        let mut has_compared = false;
        while let Some((operator, precedence)) = to_binary_operator(self.peek(0))
            && precedence > min_precedence
        {
            if precedence == COMPARISON && has_compared {
                let message = "comparisons cannot be chained; use brackets or `&&`";
                return Err(ExpressionError::new(message, self.current_span()));
            }
            has_compared = precedence == COMPARISON;
            self.skip();
            let right = self.binary(precedence)?;
            left = self.term(fold_binary(operator, left, right), start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let start = self.current_span().start;
        let operator = match self.peek(0) {
            Token::Operator("-") => Unary::Negate,
            Token::Operator("!") => Unary::Not,
            Token::Operator("~") => Unary::Invert,
            _ => return self.parse_indexed(),
        };
        self.skip();
        let operand = self.parse_nested(Self::unary)?;
        let node = match operand.node {
            Node::Number(value) if let Ok(value) = value.apply_unary(operator) => {
                Node::Number(value)
            }
            _ => Node::Unary(operator, Box::new(operand)),
        };
        Ok(self.term(node, start))
    }

    /// A value, or the byte at `base[index]`.
    fn parse_indexed(&mut self) -> Parsed {
        let start = self.current_span().start;
        let base = match self.parse_symbol_before(&["["]) {
            Some(address) => address,
            None => self.parse_primary()?,
        };
        if self.peek(0) != Token::Operator("[") {
            return Ok(base);
        }
        let address = self.parse_index(base)?;
        if self.scope.is_none() {
            return Ok(self.term(address.node, start));
        }
        let node = self.read_memory(address, 1);
        Ok(self.term(node, start))
    }

    /// Adds the `[index]` that follows to an address.
    pub fn parse_index(&mut self, base: Term) -> Parsed {
        let start = base.span.start;
        self.require("[")?;
        let symbol_count = self.symbol_spans.len();
        let index = self.parse_expression()?;
        // In an expression `table[i]` reads the variable `i`, so an address must not differ silently.
        let is_bare =
            |span: &Range<usize>| !self.source.text[..span.start].trim_end().ends_with('#');
        if self.scope.is_none()
            && let Some(span) = self.symbol_spans.drain(symbol_count..).find(is_bare)
        {
            let name = &self.source.text[span.clone()];
            let message =
                format!("an index must be fixed; write `#{name}` for that symbol's value");
            return Err(ExpressionError::new(message, span));
        }
        self.require("]")?;
        Ok(Term {
            node: fold_binary(Binary::Add, base, index),
            span: start..start,
        })
    }

    fn parse_primary(&mut self) -> Parsed {
        let start = self.current_span().start;
        let node = match self.peek(0) {
            Token::Number(value) => {
                self.skip();
                Node::Number(value)
            }
            Token::BigNumber(text) => {
                self.skip();
                Node::BigNumber(Box::new(parse_integer(text).unwrap_or_default()))
            }
            Token::Quoted(_) => self.read_symbol()?,
            Token::Operator("(") => {
                self.skip();
                let inner = self.parse_expression()?;
                self.require(")")?;
                return Ok(inner);
            }
            Token::Operator("#") => {
                self.skip();
                Node::Number(self.symbol()?)
            }
            Token::Name(name) if self.peek(1) == Token::Operator("(") => self.function(name)?,
            Token::Name(name) => self.name(name)?,
            _ => return Err(self.expected("a value")),
        };
        Ok(self.term(node, start))
    }
}
