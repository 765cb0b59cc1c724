//! Groups failures that differ from their cases in the same respects.

use std::collections::BTreeMap;

use crate::event::Event;
use crate::failure::{Difference, Failure};
use crate::opcode::{Kind, Opcode};
use crate::registers::Cpu;

/// What a group of failures has in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// Their processor.
    pub cpu: Cpu,
    /// Their format.
    pub kind: Kind,
    /// What differs, such as `f, memory` or `2 cycles too few`.
    pub description: String,
}

/// The failures that have one [`Cause`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailureGroup {
    /// The number of failures for each opcode.
    pub opcodes: BTreeMap<Opcode, u64>,
    /// The bits of the flag register that are wrong in any of them.
    pub flag_bits: u8,
    /// The first of them.
    pub example: Failure,
}

impl FailureGroup {
    /// How many failures it has.
    pub fn count(&self) -> u64 {
        self.opcodes.values().sum()
    }

    pub(crate) fn append(&mut self, later: &Self) {
        self.flag_bits |= later.flag_bits;
        for (&opcode, count) in &later.opcodes {
            *self.opcodes.entry(opcode).or_default() += count;
        }
    }
}

pub(crate) fn find_wrong_flags(failure: &Failure) -> u8 {
    let flag_register = match failure.cpu {
        Cpu::Z80 => "f",
        Cpu::Mos6502 => "p",
    };
    let wrong_bits = failure.differences.iter().find_map(|found| match *found {
        Difference::Register {
            name,
            expected,
            actual,
        } if name == flag_register => Some((expected ^ actual) as u8),
        _ => None,
    });
    wrong_bits.unwrap_or(0)
}

pub(crate) fn describe_cause(failure: &Failure, kind: Kind) -> String {
    let mut parts = Vec::from_iter(failure.differences.iter().map(|found| match found {
        Difference::Register { name, .. } => (*name).to_owned(),
        Difference::MissingRegister(name) => format!("no `{name}` in the response"),
        Difference::Memory { .. } => "memory".to_owned(),
        Difference::Cycles { .. } => "the total time".to_owned(),
        Difference::Ports => "ports".to_owned(),
        Difference::Panic(_) => "a panic".to_owned(),
        Difference::Process(fault) => fault.summarize().to_owned(),
    }));
    parts.dedup();
    let (expected, actual) = (&failure.expected, &failure.actual);
    if kind == Kind::Step && expected.len() != actual.len() {
        let count = expected.len().abs_diff(actual.len());
        let plural = if count == 1 { "" } else { "s" };
        let direction = if actual.len() < expected.len() {
            "few"
        } else {
            "many"
        };
        parts.push(format!("{count} cycle{plural} too {direction}"));
    } else if let Some(row) = failure.first_different_row() {
        parts.push(describe_row(expected.get(row), actual.get(row)).to_owned());
    }
    parts.join(", ")
}

fn describe_row(expected: Option<&Event>, actual: Option<&Event>) -> &'static str {
    match expected.zip(actual) {
        None => "the number of accesses",
        Some((expected, actual)) if expected.time != actual.time => "the time of an access",
        Some((expected, actual)) if expected.operation != actual.operation => "the control lines",
        Some((expected, actual)) if expected.address != actual.address => "the address lines",
        Some(_) => "the data lines",
    }
}
