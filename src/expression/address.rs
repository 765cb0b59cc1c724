//! The one grammar of addresses: an expression in which a symbol is its own value, and `table[2]`
//! is `table+2`.

use super::parser::Parser;
use super::syntax::Node;
use super::{ExpressionError, Lvalue};

/// The address written as `text`, and the symbols that it names outside any index.
pub(crate) fn parse_address<'a>(
    text: &'a str,
    find_symbol: &dyn Fn(&str) -> Option<i64>,
) -> Result<(u16, Vec<&'a str>), ExpressionError> {
    let (node, names) = parse(text, find_symbol)?;
    let error = || ExpressionError::new("expected a fixed value from 0 to $FFFF", 0..text.len());
    Ok((node.to_address().ok_or_else(error)?, names))
}

/// The value of `text` in the same grammar, which may be negative or larger than an address.
pub(crate) fn parse_constant(
    text: &str,
    find_symbol: &dyn Fn(&str) -> Option<i64>,
) -> Result<i64, ExpressionError> {
    match parse(text, find_symbol)?.0 {
        Node::Number(value) => Ok(value),
        _ => Err(ExpressionError::new("expected a constant", 0..text.len())),
    }
}

/// The byte at the address written as `text`, or the `byte(...)` or `word(...)` at one.
pub(super) fn parse_memory_lvalue(
    text: &str,
    find_symbol: &dyn Fn(&str) -> Option<i64>,
) -> Option<Lvalue> {
    match parse(text, find_symbol).ok()?.0 {
        Node::Number(address) => address.try_into().ok().map(Lvalue::Byte),
        node => node.to_lvalue(),
    }
}

fn parse<'a>(
    text: &'a str,
    find_symbol: &dyn Fn(&str) -> Option<i64>,
) -> Result<(Node, Vec<&'a str>), ExpressionError> {
    let mut cover_points = Vec::new();
    let mut parser = Parser::new(text, find_symbol, None, &mut cover_points)?;
    let node = parser.parse_all()?.node;
    let names = parser
        .symbol_spans
        .into_iter()
        .map(|span| text[span].trim_matches('`'));
    Ok((node, names.collect()))
}
