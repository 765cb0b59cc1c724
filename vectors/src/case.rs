//! One case, whatever format it came in. Its buffers are reused from case to case.

use std::ops::Range;

use crate::event::Event;
use crate::registers::{Cpu, Register, Registers};

/// No case may ask for a longer run, so that a malformed length cannot hang the runner.
pub(crate) const MAX_CYCLES: u32 = 100_000;

/// In Fuse's cases, memory that is not given repeats these bytes.
pub(crate) const FUSE_FILL: [u8; 4] = [0xDE, 0xAD, 0xBE, 0xEF];

/// Registers and bytes of memory, before or after a case.
#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub registers: Registers,
    pub ram: Vec<(u16, u8)>,
}

impl State {
    /// The byte at an address, if it is given.
    pub fn byte(&self, address: u16) -> Option<u8> {
        let given = self.ram.iter().rfind(|byte| byte.0 == address);
        given.map(|byte| byte.1)
    }

    /// The byte that lies `offset` bytes after PC, if it is given.
    pub fn code(&self, offset: u16) -> Option<u8> {
        self.byte(self.registers.word(Register::Pc).wrapping_add(offset))
    }
}

/// The cycles in which each input line is low. A line changes in the first half of a cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pins {
    /// IRQ on the 6502, INT on the Z80.
    #[serde(alias = "int")]
    pub irq: Range<u32>,
    /// NMI.
    pub nmi: Range<u32>,
    /// RDY, on the 6502.
    pub rdy: Range<u32>,
}

/// How long a case runs, and what its trace lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    /// One instruction; a row for each cycle or T-state.
    #[default]
    Step,
    /// A fixed time with the input lines moving; a row for each machine cycle.
    Pins,
    /// Whole instructions until a time has passed; Fuse's events, and the time at which they end.
    Fuse { end: u32 },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    pub name: String,
    pub format: Format,
    pub initial: State,
    pub expected: State,
    pub trace: Vec<Event>,
    /// The port accesses of a step, in order and without times.
    pub ports: Vec<Event>,
    pub pins: Pins,
    /// The byte on the data lines in an interrupt acknowledge.
    pub acknowledge: u8,
    /// The byte that answers every IN of a pins case.
    pub port: u8,
    /// The core runs until this many cycles have passed.
    pub length: u32,
    /// For a case that has been corrected, the evidence against what it expected before.
    pub disputes: Vec<&'static str>,
}

impl Case {
    pub fn cpu(&self) -> Cpu {
        if self.initial.registers.has(Register::S) {
            Cpu::Mos6502
        } else {
            Cpu::Z80
        }
    }
}
