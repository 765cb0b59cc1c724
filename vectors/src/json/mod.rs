//! The JSON formats: SingleStepTests, and the built-in set's pins cases.

mod blocks;
mod cases;
mod cursor;
mod fields;
mod response;

pub(crate) use blocks::{Block, Blocks};
pub(crate) use response::{Response, TraceForm};

use self::cursor::Cursor;
use crate::case::Case;
use crate::error::Error;
use crate::input::decode_utf8;

/// Passes each case of `block` to `run`, as it is parsed.
pub(crate) fn parse(file: &str, block: &Block, run: &mut dyn FnMut(&Case)) -> Result<(), Error> {
    let text = decode_utf8(file, block.start, &block.text)?;
    cases::read_all(Cursor::new(text), run).map_err(|error| {
        let (before, rest) = text.as_bytes().split_at(text.len() - error.from_end);
        let message = if rest.starts_with("\u{A0}".as_bytes()) {
            "this is a no-break space; use an ordinary one"
        } else if block.is_cut && rest == b"]" {
            "the case before this comma has no closing `}`"
        } else {
            &error.message
        };
        Error::malformed(file, block.start.after(before), message)
    })
}
