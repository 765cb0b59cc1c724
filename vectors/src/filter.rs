//! Selects the cases to run.

use std::str::FromStr;

use crate::case::Case;
use crate::opcode::{Kind, Opcode, Subject};
use crate::registers::Cpu;

/// The cases to run. An empty list selects all; the others are not counted.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Their processor.
    pub cpu: Option<Cpu>,
    /// Any of these kinds.
    pub kinds: Vec<KindFilter>,
    /// Any of these opcodes or prefixes.
    pub opcodes: Vec<Opcode>,
}

/// A format, or the pins cases in which one line changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindFilter {
    /// Every case of this format.
    Format(Kind),
    /// IRQ on the 6502, INT on the Z80.
    Irq,
    /// NMI.
    Nmi,
    /// RDY.
    Rdy,
}

impl FromStr for KindFilter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match &*text.to_ascii_lowercase() {
            "step" => Self::Format(Kind::Step),
            "pins" => Self::Format(Kind::Pins),
            "fuse" => Self::Format(Kind::Fuse),
            "irq" | "int" => Self::Irq,
            "nmi" => Self::Nmi,
            "rdy" => Self::Rdy,
            _ => return Err("expected step, pins, fuse, irq, int, nmi or rdy"),
        })
    }
}

impl Filter {
    pub(crate) fn selects(&self, case: &Case, subject: &Subject) -> bool {
        let is_kind = |kind: &KindFilter| match *kind {
            KindFilter::Format(kind) => kind == subject.kind,
            KindFilter::Irq => !case.pins.irq.is_empty(),
            KindFilter::Nmi => !case.pins.nmi.is_empty(),
            KindFilter::Rdy => !case.pins.rdy.is_empty(),
        };
        let is_opcode = |prefix| subject.opcode.starts_with(prefix);
        self.cpu.is_none_or(|cpu| cpu == subject.cpu)
            && (self.kinds.is_empty() || self.kinds.iter().any(is_kind))
            && (self.opcodes.is_empty() || self.opcodes.iter().any(is_opcode))
    }
}
