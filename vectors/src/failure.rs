//! A case that a core got wrong, and how it is shown.

use std::fmt::{self, Write};
use std::time::Duration;

use crate::event::Event;
use crate::registers::Cpu;

/// Rows of a long trace that are shown on each side of the first difference.
const CONTEXT_ROWS: usize = 24;

/// A result that is not the expected one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    /// A register, named as in the JSON formats.
    Register {
        /// Its name.
        name: &'static str,
        /// The case's value.
        expected: u16,
        /// The core's value.
        actual: u16,
    },
    /// A byte of memory.
    Memory {
        /// Its address.
        address: u16,
        /// The case's value.
        expected: u8,
        /// The core's value.
        actual: u8,
    },
    /// The time that the run took.
    Cycles {
        /// The case's count.
        expected: u32,
        /// The core's count.
        actual: u32,
    },
    /// The core's port accesses are not those that the case lists under `ports`.
    Ports,
    /// The core panicked, with this message.
    Panic(String),
    /// An external core's `final` lacks this register.
    MissingRegister(&'static str),
    /// An external core gave no valid response.
    Process(ProcessFault),
}

/// How an external core failed to respond to a case.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProcessFault {
    /// It ended, with this status.
    #[error("the core exited without a response ({0})")]
    Exit(String),
    /// It wrote no line within this time.
    #[error(
        "the core hung: it wrote no line within {0:?}; it must flush before it waits for input"
    )]
    Timeout(Duration),
    /// It wrote a line that is not a response.
    #[error("the core's response is invalid: {reason}\n  it wrote: {excerpt:?}")]
    InvalidResponse {
        /// What is wrong with the line.
        reason: String,
        /// The start of the line.
        excerpt: String,
    },
    /// It responded with this `error`.
    #[error("the core reported an error: {0}")]
    Reported(String),
    /// The case was not sent.
    #[error("not run, because the core failed repeatedly and gave no valid response to any case")]
    Abandoned,
}

impl ProcessFault {
    pub(crate) fn invalid(reason: &str, line: &[u8]) -> Self {
        Self::InvalidResponse {
            reason: reason.to_owned(),
            excerpt: String::from_utf8_lossy(&line[..line.len().min(200)]).into_owned(),
        }
    }

    pub(crate) fn summarize(&self) -> &'static str {
        match self {
            Self::Exit(_) => "the core exited",
            Self::Timeout(_) => "the core hung",
            Self::InvalidResponse { .. } => "an invalid response",
            Self::Reported(_) => "an error in the core",
            Self::Abandoned => "not run, because the core never responded",
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register {
                name,
                expected,
                actual,
            } => {
                write!(f, "{name}: expected ${expected:02X}, got ${actual:02X}")
            }
            Self::Memory {
                address,
                expected,
                actual,
            } => {
                write!(
                    f,
                    "memory ${address:04X}: expected ${expected:02X}, got ${actual:02X}"
                )
            }
            Self::Cycles { expected, actual } => {
                write!(f, "cycles: expected {expected}, got {actual}")
            }
            Self::Ports => f.write_str("the port accesses are not those listed under `ports`"),
            Self::Panic(message) => write!(f, "the core panicked: {message}"),
            Self::MissingRegister(name) => write!(f, "the response has no `{name}` in `final`"),
            Self::Process(fault) => fault.fmt(f),
        }
    }
}

/// A case that the core got wrong. Displays as [`describe`](Self::describe) without a disassembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The name of its source.
    pub file: String,
    /// Its own name.
    pub case: String,
    /// The processor that it is for.
    pub cpu: Cpu,
    /// The address of its first instruction.
    pub address: u16,
    /// The bytes from that address on that the case gives, at most four.
    pub bytes: Vec<u8>,
    /// The bus trace that it expects. Empty if traces were not compared.
    pub expected: Vec<Event>,
    /// The core's bus trace, in the same form.
    pub actual: Vec<Event>,
    /// What differs besides the traces.
    pub differences: Vec<Difference>,
}

impl Failure {
    pub(crate) fn first_different_row(&self) -> Option<usize> {
        let rows = self.expected.len().max(self.actual.len());
        (0..rows).find(|&row| self.expected.get(row) != self.actual.get(row))
    }

    /// The first cycle or T-state in which the traces differ, if they do.
    pub fn first_different_cycle(&self) -> Option<u32> {
        let row = self.first_different_row()?;
        [&self.expected, &self.actual]
            .into_iter()
            .filter_map(|trace| Some(trace.get(row)?.time))
            .min()
    }

    /// The first instruction, or `None` if [`bytes`](Self::bytes) ends inside it.
    pub fn disassemble(&self) -> Option<String> {
        let code = [0, 1, 2, 3].map(|index| self.bytes.get(index).copied().unwrap_or(0));
        let (length, text) = match self.cpu {
            Cpu::Z80 => {
                let instruction = beamcheck_z80::decode(code, self.address);
                (instruction.length(), instruction.to_string())
            }
            Cpu::Mos6502 => {
                let instruction =
                    beamcheck_mos6502::decode([code[0], code[1], code[2]], self.address);
                (instruction.length(), instruction.to_string())
            }
        };
        (length <= self.bytes.len()).then_some(text)
    }

    /// The failure in full. `instruction` is the caller's disassembly of [`bytes`](Self::bytes).
    pub fn describe(&self, instruction: Option<&str>) -> String {
        let mut text = String::new();
        self.write(&mut text, instruction)
            .expect("a string takes any text");
        text
    }

    fn write(&self, out: &mut impl Write, instruction: Option<&str>) -> fmt::Result {
        writeln!(out, "{}: case {:?} failed", self.file, self.case)?;
        write!(out, "  {} at ${:04X}:", self.cpu, self.address)?;
        for byte in &self.bytes {
            write!(out, " {byte:02X}")?;
        }
        if let Some(instruction) = instruction {
            write!(out, "  {instruction}")?;
        }
        for difference in &self.differences {
            write!(out, "\n  {difference}")?;
        }
        if let Some(cycle) = self.first_different_cycle() {
            write!(out, "\n  the bus first differs in cycle {cycle}")?;
        }
        let rows = self.expected.len().max(self.actual.len());
        if rows > 0 {
            write!(out, "\n    {:28}cycle  actual", "cycle  expected")?;
        }
        let first = self.first_different_row();
        let middle = first.unwrap_or(0);
        let shown = middle.saturating_sub(CONTEXT_ROWS)..rows.min(middle + CONTEXT_ROWS + 1);
        for row in shown.clone() {
            let cell = |trace: &[Event]| trace.get(row).map(Event::to_string).unwrap_or_default();
            let mark = if first == Some(row) { '>' } else { ' ' };
            let line = format!("  {mark} {:28}{}", cell(&self.expected), cell(&self.actual));
            write!(out, "\n{}", line.trim_end())?;
        }
        if shown.len() < rows {
            write!(out, "\n    ({} more rows)", rows - shown.len())?;
        }
        Ok(())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, None)
    }
}
