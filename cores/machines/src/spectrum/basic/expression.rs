//! Evaluates the numeric expressions of a BASIC loader.

use alloc::vec::Vec;

use super::lexer::Lexeme::{self, Name, Number, Text, Token};
use super::lexer::{
    self, ABS, AND, CODE, GREATER_OR_EQUAL, INT, LEN, LESS_OR_EQUAL, NOT, NOT_EQUAL, OR, PEEK, PI,
    SGN, USR, VAL,
};

const MAX_DEPTH: u8 = 32;
/// The greatest magnitude that BASIC's numbers reach.
const MAX_VALUE: f64 = 1.7e38;

// Priorities, as in the manual.
const NOT_PRIORITY: u8 = 4;
const NEGATION_PRIORITY: u8 = 9;
const FUNCTION_PRIORITY: u8 = 11;

/// What an expression can read. Each returns `None` if the value is not known.
pub trait Environment {
    fn get_variable(&self, name: &[u8]) -> Option<f64>;
    fn peek(&self, address: u16) -> Option<u8>;
}

/// Replaces each numeric expression in `lexemes` with its value, but keeps a `USR` before its
/// operand. An expression that cannot be evaluated stays as it is.
pub fn reduce<'a>(lexemes: &[Lexeme<'a>], environment: &dyn Environment) -> Vec<Lexeme<'a>> {
    let (mut reduced, mut rest) = (Vec::new(), lexemes);
    while let [first, ref tail @ ..] = *rest {
        let mut parser = Parser {
            rest,
            environment,
            depth: 0,
        };
        let is_call = reduced.last() == Some(&Token(USR));
        match parser.evaluate(if is_call { FUNCTION_PRIORITY } else { 0 }) {
            Some(value) => {
                reduced.push(Lexeme::from_value(value));
                rest = parser.rest;
            }
            // The statement is unsupported, and its parts must not be evaluated on their own.
            None if parser.rest.len() < tail.len() => return [&reduced, rest].concat(),
            None => {
                reduced.push(first);
                rest = tail;
            }
        }
    }
    reduced
}

struct Parser<'a, 'text> {
    rest: &'a [Lexeme<'text>],
    environment: &'a dyn Environment,
    depth: u8,
}

fn to_number(condition: bool) -> f64 {
    u8::from(condition).into()
}

type Operation = fn(f64, f64) -> f64;

/// The priority and the function of a binary operator.
fn decode_operator(token: u8) -> Option<(u8, Operation)> {
    Some(match token {
        OR => (2, |left, right| if right == 0.0 { left } else { 1.0 }),
        AND => (3, |left, right| if right == 0.0 { 0.0 } else { left }),
        b'=' => (5, |left, right| to_number(left == right)),
        b'<' => (5, |left, right| to_number(left < right)),
        b'>' => (5, |left, right| to_number(left > right)),
        LESS_OR_EQUAL => (5, |left, right| to_number(left <= right)),
        GREATER_OR_EQUAL => (5, |left, right| to_number(left >= right)),
        NOT_EQUAL => (5, |left, right| to_number(left != right)),
        b'+' => (6, |left, right| left + right),
        b'-' => (6, |left, right| left - right),
        b'*' => (8, |left, right| left * right),
        b'/' => (8, |left, right| left / right),
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// Evaluates up to an operator whose priority is at most `priority`.
    fn evaluate(&mut self, priority: u8) -> Option<f64> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let mut value = self.evaluate_operand()?;
        while let [Token(token), ref rest @ ..] = *self.rest
            && let Some((binding, apply)) = decode_operator(token)
            && binding > priority
        {
            self.rest = rest;
            value = Some(apply(value, self.evaluate(binding)?))
                .filter(|value| value.abs() < MAX_VALUE)?;
        }
        self.depth -= 1;
        Some(value)
    }

    fn evaluate_operand(&mut self) -> Option<f64> {
        if let [
            Token(function @ (CODE | LEN | VAL | USR)),
            Text(text),
            ref rest @ ..,
        ] = *self.rest
        {
            self.rest = rest;
            return self.apply_to_text(function, text);
        }
        match *self.rest.split_off_first()? {
            Name(name) => self.environment.get_variable(name),
            Token(PI) => Some(core::f64::consts::PI),
            Token(b'(') => {
                let value = self.evaluate(0)?;
                (*self.rest.split_off_first()? == Token(b')')).then_some(value)
            }
            Token(b'-') => Some(-self.evaluate(NEGATION_PRIORITY)?),
            Token(NOT) => Some(to_number(self.evaluate(NOT_PRIORITY)? == 0.0)),
            Token(function @ (INT | SGN | ABS | PEEK)) => {
                let operand = self.evaluate(FUNCTION_PRIORITY)?;
                match (function, Lexeme::from_value(operand).round()) {
                    (INT, _) => {
                        let truncated = operand as i128 as f64;
                        Some(truncated - to_number(truncated > operand))
                    }
                    (SGN, _) => Some(to_number(operand > 0.0) - to_number(operand < 0.0)),
                    (ABS, _) => Some(operand.abs()),
                    (_, Number(address)) => self.environment.peek(address).map(f64::from),
                    _ => None,
                }
            }
            lexeme => lexeme.to_value(),
        }
    }

    fn apply_to_text(&self, function: u8, text: &[u8]) -> Option<f64> {
        match (function, text) {
            (CODE, _) => Some(text.first().map_or(0.0, |&code| code.into())),
            (LEN, _) => Some(text.len() as f64),
            (VAL, _) => {
                let mut parser = Parser {
                    rest: &lexer::parse_text(text),
                    environment: self.environment,
                    depth: self.depth,
                };
                parser.evaluate(0).filter(|_| parser.rest.is_empty())
            }
            // The address of a user-defined graphic.
            (_, [letter @ (b'a'..=b'u' | b'A'..=b'U')]) => {
                const UDG: u16 = 23_675;
                let start = u16::from_le_bytes([
                    self.environment.peek(UDG)?,
                    self.environment.peek(UDG + 1)?,
                ]);
                Some(f64::from(start) + 8.0 * f64::from((letter & 0x1F) - 1))
            }
            _ => None,
        }
    }
}
