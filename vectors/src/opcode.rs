//! What a case tests: its kind and its first opcode.

use std::fmt;
use std::str::FromStr;

use crate::case::{Case, Format};
use crate::registers::Cpu;

/// The format of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// One instruction.
    Step,
    /// A fixed time in which interrupt lines or RDY change.
    Pins,
    /// One of the Fuse emulator's tests.
    Fuse,
}

impl Kind {
    /// Its name in options and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Pins => "pins",
            Self::Fuse => "fuse",
        }
    }
}

/// An opcode with its prefixes. It is written `A9`, `ED B0` or, without the displacement, `DD CB 06`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Opcode {
    bytes: [u8; 3],
    length: usize,
}

impl Opcode {
    fn of(case: &Case) -> Self {
        let get_byte = |offset| case.initial.code(offset).unwrap_or(0);
        let (bytes, length) = match (case.cpu(), get_byte(0)) {
            (Cpu::Z80, first @ (0xDD | 0xFD)) if get_byte(1) == 0xCB => {
                ([first, 0xCB, get_byte(3)], 3)
            }
            (Cpu::Z80, first @ (0xCB | 0xDD | 0xED | 0xFD)) => ([first, get_byte(1), 0], 2),
            (_, first) => ([first, 0, 0], 1),
        };
        Self { bytes, length }
    }

    /// Whether its first bytes are those of `prefix`.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.bytes[..self.length].starts_with(&prefix.bytes[..prefix.length])
    }
}

impl FromStr for Opcode {
    type Err = &'static str;

    /// SingleStepTests' file names, such as `dd cb __ 06`, are accepted too.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const MESSAGE: &str = "expected one to three bytes in hexadecimal, such as A9 or \"ED B0\"";
        let text = text.to_ascii_lowercase().replace("0x", "");
        let characters = text
            .chars()
            .filter(|&c| !c.is_whitespace() && !"$_".contains(c));
        let digits: Option<Vec<u32>> = characters.map(|digit| digit.to_digit(16)).collect();
        let digits = digits.filter(|digits| matches!(digits.len(), 2 | 4 | 6));
        let mut opcode = Self::default();
        for pair in digits.ok_or(MESSAGE)?.chunks(2) {
            opcode.bytes[opcode.length] = (pair[0] << 4 | pair[1]) as u8;
            opcode.length += 1;
        }
        Ok(opcode)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.bytes[..self.length].iter();
        f.pad(&Vec::from_iter(bytes.map(|byte| format!("{byte:02X}"))).join(" "))
    }
}

/// The cases of one kind that start with one opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    /// Their processor.
    pub cpu: Cpu,
    /// Their format.
    pub kind: Kind,
    /// The opcode at their initial PC.
    pub opcode: Opcode,
}

impl Subject {
    pub(crate) fn of(case: &Case) -> Self {
        Self {
            cpu: case.cpu(),
            kind: match case.format {
                Format::Step => Kind::Step,
                Format::Pins => Kind::Pins,
                Format::Fuse { .. } => Kind::Fuse,
            },
            opcode: Opcode::of(case),
        }
    }
}
