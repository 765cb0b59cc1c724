//! Splits a tokenised BASIC program into statements and lexemes.

use alloc::vec::Vec;
use core::ops::Range;

// BASIC's tokens.
pub const PI: u8 = 0xA7;
pub const SCREEN: u8 = 0xAA;
pub const AT: u8 = 0xAC;
pub const TAB: u8 = 0xAD;
pub const CODE: u8 = 0xAF;
pub const VAL: u8 = 0xB0;
pub const LEN: u8 = 0xB1;
pub const INT: u8 = 0xBA;
pub const SGN: u8 = 0xBC;
pub const ABS: u8 = 0xBD;
pub const PEEK: u8 = 0xBE;
pub const USR: u8 = 0xC0;
pub const NOT: u8 = 0xC3;
const BIN: u8 = 0xC4;
pub const OR: u8 = 0xC5;
pub const AND: u8 = 0xC6;
pub const LESS_OR_EQUAL: u8 = 0xC7;
pub const GREATER_OR_EQUAL: u8 = 0xC8;
pub const NOT_EQUAL: u8 = 0xC9;
pub const THEN: u8 = 0xCB;
pub const TO: u8 = 0xCC;
pub const STEP: u8 = 0xCD;
pub const INK: u8 = 0xD9;
pub const OVER: u8 = 0xDE;
pub const OUT: u8 = 0xDF;
pub const STOP: u8 = 0xE2;
pub const READ: u8 = 0xE3;
pub const DATA: u8 = 0xE4;
pub const RESTORE: u8 = 0xE5;
pub const BORDER: u8 = 0xE7;
const REM: u8 = 0xEA;
pub const FOR: u8 = 0xEB;
pub const GO_TO: u8 = 0xEC;
pub const GO_SUB: u8 = 0xED;
pub const LOAD: u8 = 0xEF;
pub const LET: u8 = 0xF1;
pub const PAUSE: u8 = 0xF2;
pub const NEXT: u8 = 0xF3;
pub const POKE: u8 = 0xF4;
pub const PRINT: u8 = 0xF5;
pub const RUN: u8 = 0xF7;
pub const RANDOMIZE: u8 = 0xF9;
pub const IF: u8 = 0xFA;
pub const CLS: u8 = 0xFB;
pub const CLEAR: u8 = 0xFD;
pub const RETURN: u8 = 0xFE;
/// Comes between a number's digits and its value in five bytes.
const NUMBER: u8 = 0x0E;

/// A lexeme of a statement.
#[derive(Clone, Copy, PartialEq)]
pub enum Lexeme<'a> {
    /// An integer from 0 to 65535.
    Number(u16),
    /// Any other number.
    Real(f64),
    Text(&'a [u8]),
    /// A variable's name.
    Name(&'a [u8]),
    /// A keyword or any other character.
    Token(u8),
}
use Lexeme::{Name, Number, Real, Text, Token};

impl Lexeme<'_> {
    pub fn from_value(value: f64) -> Self {
        match value as u16 {
            integer if f64::from(integer) == value => Number(integer),
            _ => Real(value),
        }
    }

    pub fn to_value(self) -> Option<f64> {
        match self {
            Number(integer) => Some(integer.into()),
            Real(value) => Some(value),
            _ => None,
        }
    }

    /// BASIC rounds a number to the nearest integer where it needs one.
    pub fn round(self) -> Self {
        match self {
            Real(value @ 0.0..65_535.5) => Number((value + 0.5) as u16),
            _ => self,
        }
    }
}

/// A statement, and the line that it is in. `IF condition THEN` is a statement of its own.
pub struct Statement<'a> {
    pub line: u16,
    pub lexemes: Vec<Lexeme<'a>>,
    /// Where that line is in the program, up to any REM.
    pub code: Range<usize>,
}

/// The statements of `program`. The last line's length field may be wrong.
pub fn parse(program: &[u8]) -> Vec<Statement<'_>> {
    let (mut statements, mut rest) = (Vec::new(), program);
    while let Some((&[high, low, length_low, length_high], after)) = rest.split_first_chunk() {
        let length = usize::from(u16::from_le_bytes([length_low, length_high]));
        let code_start = program.len() - after.len();
        let text;
        (text, rest) = after.split_at(length.min(after.len()));
        let (lexemes, code_length) = split_lexemes(text, read_stored_number);
        let parts = lexemes.split(|&lexeme| lexeme == Token(b':'));
        let parts = parts.flat_map(|part| part.split_inclusive(|&lexeme| lexeme == Token(THEN)));
        statements.extend(parts.map(|lexemes| Statement {
            line: u16::from_be_bytes([high, low]),
            lexemes: lexemes.to_vec(),
            code: code_start..code_start + code_length,
        }));
    }
    statements
}

/// The lexemes of the operand of `VAL`, whose numbers are only digits.
pub fn parse_text(text: &[u8]) -> Vec<Lexeme<'_>> {
    split_lexemes(text, read_decimal_number).0
}

/// Reads a number that starts `text`, and returns the rest.
type NumberReader = fn(&[u8]) -> Option<(f64, &[u8])>;

/// Splits a line up to its REM. Also returns the number of bytes consumed.
fn split_lexemes(mut text: &[u8], read_number: NumberReader) -> (Vec<Lexeme<'_>>, usize) {
    let (mut lexemes, length) = (Vec::new(), text.len());
    loop {
        let lexeme;
        (lexeme, text) = match *text {
            [] | [REM | b'\r', ..] => return (lexemes, length - text.len()),
            // Colour codes, with their operands, only affect a listing.
            [b' ', ref rest @ ..] | [0x10..=0x15, _, ref rest @ ..] => {
                text = rest;
                continue;
            }
            [b'.' | b'0'..=b'9' | BIN, ..] => match read_number(text) {
                Some((value, rest)) => (Lexeme::from_value(value), rest),
                None => (Token(NUMBER), &[][..]),
            },
            [b'"', ref rest @ ..] => match rest.iter().position(|&byte| byte == b'"') {
                Some(end) => (Text(&rest[..end]), &rest[end + 1..]),
                None => (Token(b'"'), &[][..]),
            },
            [letter, ..] if letter.is_ascii_alphabetic() => {
                let name_length = text
                    .iter()
                    .take_while(|byte| byte.is_ascii_alphanumeric())
                    .count();
                (Name(&text[..name_length]), &text[name_length..])
            }
            [token, ref rest @ ..] => (Token(token), rest),
        };
        lexemes.push(lexeme);
    }
}

/// BASIC displays a number's digits, but uses the five bytes that follow them: a small integer, or
/// an exponent and a mantissa whose top bit is the sign.
fn read_stored_number(text: &[u8]) -> Option<(f64, &[u8])> {
    let marker = text.iter().position(|&byte| byte == NUMBER)?;
    let (&bytes, rest) = text[marker + 1..].split_first_chunk()?;
    let value = match bytes {
        [0, 0, low, high, _] => u16::from_le_bytes([low, high]).into(),
        [0, 0xFF, low, high, _] => f64::from(u16::from_le_bytes([low, high])) - 65_536.0,
        [0, ..] => return None,
        [exponent, a, b, c, d] => {
            let mantissa = f64::from(u32::from_be_bytes([a | 0x80, b, c, d]));
            let scale =
                f64::from_bits(u64::from(a >> 7) << 63 | (1023 - 160 + u64::from(exponent)) << 52);
            mantissa * scale
        }
    };
    Some((value, rest))
}

fn read_decimal_number(text: &[u8]) -> Option<(f64, &[u8])> {
    let is_digit = |byte: &&u8| byte.is_ascii_digit() || b".eE".contains(byte);
    let (digits, rest) = text.split_at(text.iter().take_while(is_digit).count());
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}
