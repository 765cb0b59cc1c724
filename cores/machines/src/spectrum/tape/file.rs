//! The files on a tape: a header and a block, each with its flag byte and checksum.

use alloc::vec::Vec;

use super::deck::Tape;
use super::formats::create_malformed_error;
use crate::LoadError;

/// The flag byte of a header.
const HEADER: u8 = 0x00;
/// The flag byte of the block that follows it.
pub const DATA: u8 = 0xFF;
pub const NAME_LENGTH: usize = 10;

/// The file type in a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// BASIC: the line at which it starts by itself, and its length without the variables.
    Program {
        start: u16,
        length: u16,
    },
    /// Bytes, and the address from which they were saved.
    Code {
        origin: u16,
    },
    NumberArray,
    CharacterArray,
    /// A type that the ROM skips.
    Unknown,
}

impl Kind {
    /// What the ROM prints before a file's name.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Program { .. } => Some("Program"),
            Self::Code { .. } => Some("Bytes"),
            Self::NumberArray => Some("Number array"),
            Self::CharacterArray => Some("Character array"),
            Self::Unknown => None,
        }
    }
}

/// A header and its block.
pub struct File {
    pub kind: Kind,
    pub name: [u8; NAME_LENGTH],
    pub bytes: Vec<u8>,
}

pub fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum ^ byte)
}

impl Tape {
    /// Reads to the end of the next file that has a header.
    pub fn next_file(&mut self) -> Result<Option<File>, LoadError> {
        let (header_number, header) = loop {
            let Some(block) = self.take_next_standard_block() else {
                return Ok(None);
            };
            if block.bits.bytes.len() == 19 && block.bits.bytes[0] == HEADER {
                break (block.number, block.bits.bytes);
            }
        };
        let word = |offset: usize| u16::from_le_bytes([header[offset], header[offset + 1]]);
        let kind = match header[1] {
            0 => Kind::Program {
                start: word(14),
                length: word(16),
            },
            1 => Kind::NumberArray,
            2 => Kind::CharacterArray,
            3 => Kind::Code { origin: word(14) },
            _ => Kind::Unknown,
        };
        if checksum(&header) != 0 {
            return Err(create_malformed_error(
                header_number,
                "has the wrong checksum",
            ));
        }
        let block = (self.take_next_standard_block())
            .ok_or_else(|| create_malformed_error(header_number + 1, "is missing"))?;
        let (number, block) = (block.number, block.bits.bytes);
        match &block[..] {
            _ if checksum(&block) != 0 => {
                Err(create_malformed_error(number, "has the wrong checksum"))
            }
            [DATA, bytes @ .., _] if bytes.len() == usize::from(word(12)) => Ok(Some(File {
                kind,
                name: core::array::from_fn(|index| header[2 + index]),
                bytes: bytes.to_vec(),
            })),
            _ => Err(create_malformed_error(number, "does not match its header")),
        }
    }
}
