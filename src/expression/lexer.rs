//! Splits an expression into numbers, names and operators.

use std::ops::Range;

use num_bigint::BigInt;
use num_traits::Num;

use super::ExpressionError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Number(i64),
    /// The text of a number that does not fit 64 bits.
    BigNumber(&'a str),
    Name(&'a str),
    /// A symbol in backticks.
    Quoted(&'a str),
    Operator(&'a str),
    End,
}

/// Longer operators first.
const OPERATORS: &[&str] = &[
    "..=", "..", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "<", ">", "|", "^", "&", "+", "-",
    "*", "/", "%", "!", "~", "#", "?", ":", ",", "(", ")", "[", "]",
];

/// The functions whose argument is an address.
const ADDRESS_FUNCTIONS: [&str; 6] = ["byte", "word", "u24", "dword", "vram", "reached"];

/// Parses `$FF`, `0xFF`, `%1010`, `0b1010` or decimal, with an optional `-` and any `_`.
pub fn parse_number(text: &str) -> Option<i64> {
    parse_integer(text)
}

pub fn parse_integer<I: Num + std::ops::Neg<Output = I>>(text: &str) -> Option<I> {
    let text = text.trim().replace('_', "").to_ascii_lowercase();
    let magnitude = text.strip_prefix('-');
    let (radix, digits) = [("$", 16), ("0x", 16), ("%", 2), ("0b", 2), ("", 10)]
        .into_iter()
        .find_map(|(prefix, radix)| {
            Some((radix, magnitude.unwrap_or(&text).strip_prefix(prefix)?))
        })?;
    let is_unsigned = digits.starts_with(|first: char| first.is_ascii_alphanumeric());
    let value = I::from_str_radix(digits, radix)
        .ok()
        .filter(|_| is_unsigned)?;
    Some(if magnitude.is_some() { -value } else { value })
}

/// Every name in `text`, or none if it has a lexical error.
pub(crate) fn list_names(text: &str) -> Vec<&str> {
    let tokens = tokenize(text, &|_| false).unwrap_or_default();
    (tokens.into_iter())
        .filter_map(|(token, _)| token.to_name())
        .collect()
}

/// The span of each name that stands alone: not as an address, an array, a function or an index
/// that the text declares.
pub(crate) fn list_bare_names(text: &str) -> Vec<Range<usize>> {
    let tokens = tokenize(text, &|_| false).unwrap_or_default();
    let get_token = |index: usize| tokens.get(index).map_or(Token::End, |(token, _)| *token);
    let declarations = tokens
        .windows(2)
        .filter(|pair| pair[1].0 == Token::Name("in"));
    let keywords = Vec::from_iter(declarations.flat_map(|pair| [pair[0].0, pair[1].0]));
    let mut spans = Vec::new();
    for (index, (token, span)) in tokens.iter().enumerate() {
        let is_address = match [2, 1].map(|back| get_token(index.wrapping_sub(back))) {
            [_, Token::Operator("#")] => true,
            [Token::Name(function), Token::Operator("(")] => {
                (ADDRESS_FUNCTIONS.iter()).any(|known| known.eq_ignore_ascii_case(function))
            }
            _ => false,
        };
        let is_applied = matches!(get_token(index + 1), Token::Operator("[" | "("));
        if token.to_name().is_some() && !is_address && !is_applied && !keywords.contains(token) {
            let quote_length = usize::from(matches!(token, Token::Quoted(_)));
            spans.push(span.start + quote_length..span.end - quote_length);
        }
    }
    spans
}

impl<'a> Token<'a> {
    pub fn to_name(self) -> Option<&'a str> {
        match self {
            Self::Name(name) | Self::Quoted(name) => Some(name),
            _ => None,
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_.@".contains(character)
}

/// Every token with its span, ending with [`Token::End`]. A word for which `is_symbol` is true is a
/// name whatever characters it has, as assemblers allow names such as `0.loop` and `done?`.
pub fn tokenize<'a>(
    text: &'a str,
    is_symbol: &dyn Fn(&str) -> bool,
) -> Result<Vec<(Token<'a>, Range<usize>)>, ExpressionError> {
    let mut tokens: Vec<(Token<'_>, Range<usize>)> = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let error = |message: String, length| ExpressionError::new(message, start..start + length);
        let word_end = rest
            .char_indices()
            .skip(1)
            .find(|&(at, character)| !is_in_name(character) || rest[at..].starts_with(".."))
            .map_or(rest.len(), |(at, _)| at);
        // After a value, `%` is the remainder.
        let after_value = matches!(
            tokens.last(),
            Some((
                Token::Number(_)
                    | Token::BigNumber(_)
                    | Token::Name(_)
                    | Token::Quoted(_)
                    | Token::Operator(")" | "]"),
                _
            ))
        );
        let is_delimiter = |c: char| c.is_whitespace() || "+-[]()#".contains(c);
        let word = rest.split(is_delimiter).next().unwrap_or_default();
        let (token, length) = if !word.is_empty() && is_symbol(word) {
            (Token::Name(word), word.len())
        } else if first.is_ascii_digit() || first == '$' || first == '%' && !after_value {
            let word = &rest[..word_end];
            let big_number = || parse_integer::<BigInt>(word).map(|_| Token::BigNumber(word));
            let number =
                (parse_number(word).map(Token::Number).or_else(big_number)).ok_or_else(|| {
                    error(
                        format!("`{word}` is not a number; write $FF, 0xFF, %1010 or 255"),
                        word_end,
                    )
                })?;
            (number, word_end)
        } else if first == '`' {
            let (name, _) = (rest[1..].split_once('`'))
                .ok_or_else(|| error("this backtick is not closed".into(), 1))?;
            (Token::Quoted(name), name.len() + 2)
        } else if is_in_name(first) && !rest.starts_with("..") {
            let end = word_end + usize::from(rest[word_end..].starts_with('\''));
            (Token::Name(&rest[..end]), end)
        } else if let [b'\'', character, b'\'', ..] = *rest.as_bytes() {
            (Token::Number(character.into()), 3)
        } else if let Some(sign) = OPERATORS.iter().find(|&sign| rest.starts_with(sign)) {
            (Token::Operator(sign), sign.len())
        } else if first == '=' {
            return Err(error("`=` is not an operator; compare with `==`".into(), 1));
        } else {
            return Err(error(format!("unexpected `{first}`"), first.len_utf8()));
        };
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}
