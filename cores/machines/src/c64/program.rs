//! A program's load address and start method.

use super::basic_text::{BASIC_START, SYS, SysStatement, find_sys_statement};
use crate::{Image, LoadError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// RUN, of a program that starts with this statement.
    SysLine(SysStatement),
    /// RUN, of any other BASIC program.
    Basic,
    /// SYS to this address.
    Direct(u16),
}

impl Start {
    /// The address of the first instruction of machine code, where that is known.
    pub fn get_entry(self) -> Option<u16> {
        match self {
            Self::SysLine(statement) => Some(statement.entry),
            Self::Basic => None,
            Self::Direct(entry) => Some(entry),
        }
    }
}

pub struct Program<'a> {
    pub origin: u16,
    pub bytes: &'a [u8],
    pub start: Start,
}

impl<'a> Program<'a> {
    pub fn from(image: Image<'a>) -> Result<Self, LoadError> {
        let (origin, bytes, entry) = match image {
            Image::File {
                extension: "prg",
                bytes,
            } => match bytes {
                [] => return Err(LoadError::Empty),
                [_] => {
                    return Err(LoadError::unsupported(
                        "its 2-byte load address is truncated",
                    ));
                }
                [low, high, bytes @ ..] => (u16::from_le_bytes([*low, *high]), bytes, None),
            },
            _ => image.resolve_origin(BASIC_START),
        };
        let peek = |address: u16| {
            bytes
                .get(usize::from(address.checked_sub(origin)?))
                .copied()
        };
        let start = match entry {
            Some(entry) => Start::Direct(entry),
            None if let Some(statement) = find_sys_statement(peek) => Start::SysLine(statement),
            None if is_basic(origin, bytes) => Start::Basic,
            None => Start::Direct(origin),
        };
        Ok(Self {
            origin,
            bytes,
            start,
        })
    }

    /// Whether it covers any of the top of the stack, or of the vectors of BASIC and the KERNAL.
    pub fn overwrites_vectors(&self) -> bool {
        let (start, end) = (
            usize::from(self.origin),
            usize::from(self.origin) + self.bytes.len(),
        );
        [0x01F0..0x0200, 0x0300..0x0334]
            .iter()
            .any(|range| start < range.end && range.start < end)
    }
}

/// Whether a program starts with the BASIC line that calls its machine code.
pub fn has_sys_line(image: Image<'_>) -> bool {
    Program::from(image).is_ok_and(|program| matches!(program.start, Start::SysLine(_)))
}

/// Whether the program starts with a line of BASIC: its link points just past the zero that ends
/// it, which is unlikely in machine code, or it has SYS and a number, since LOAD corrects links.
fn is_basic(origin: u16, bytes: &[u8]) -> bool {
    // Sources often start a byte early, with the zero that comes before BASIC's first line.
    let offset = BASIC_START
        .checked_sub(origin)
        .filter(|&offset| offset <= 1);
    let line = offset.and_then(|offset| bytes.get(usize::from(offset)..));
    let Some([low, high, _, _, rest @ ..]) = line else {
        return false;
    };
    let text = rest.split(|&byte| byte == 0).next().unwrap_or_default();
    let link = usize::from(u16::from_le_bytes([*low, *high]));
    let is_linked = link == usize::from(BASIC_START) + text.len() + 5;
    let mut statements = text.split(|&byte| byte == b':');
    is_linked
        || statements.any(|statement| {
            let mut tokens = statement.iter().filter(|byte| !b" (".contains(byte));
            tokens.next() == Some(&SYS) && tokens.next().is_some_and(u8::is_ascii_digit)
        })
}
