//! An executed instruction: its opcode's summary, and the values that are still known.

use beamcheck_machines::{Access, EventKind, Machine, Region};

use super::slot::Masks;
use super::summary::{Gate, KnownValue, Summary};

/// An instruction, as it was before it ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its address.
    pub pc: u16,
    /// Its first bytes.
    pub code: [u8; 4],
    /// The accumulator, if known. It shows which bits an AND or OR fixes.
    pub a: Option<u8>,
}

impl Instruction {
    /// The one that `machine` is about to execute.
    pub fn next(machine: &dyn Machine) -> Self {
        let cpu = machine.cpu();
        Self {
            a: Some(cpu.accumulator()),
            ..Self::at(cpu.pc(), machine)
        }
    }

    /// The one at `pc`, for a caller that learns of it only after it has run.
    pub fn at(pc: u16, machine: &dyn Machine) -> Self {
        let code = [0, 1, 2, 3].map(|offset| machine.peek(pc.wrapping_add(offset)));
        Self { pc, code, a: None }
    }
}

/// An instruction that has just run.
pub struct Step<'a> {
    pub instruction: Instruction,
    accesses: &'a [EventKind],
    pub machine: &'a dyn Machine,
    pub summary: &'static Summary,
    /// The number of prefixes without effect before the bytes that `summary` describes.
    pub start: usize,
    /// A bit for the offset of each prefix and opcode byte.
    pub opcode_offsets: u8,
}

impl<'a> Step<'a> {
    #[inline]
    pub fn decode(
        instruction: Instruction,
        accesses: &'a [EventKind],
        machine: &'a dyn Machine,
    ) -> Option<Self> {
        let cpu = machine.cpu();
        if cpu.is_inside_instruction() {
            return None;
        }
        let (mut start, mut opcode_offsets) = (0, 0_u8);
        loop {
            let opcode = (cpu.kind().instruction_set().identify)(&mut |offset| {
                let offset = start + usize::from(offset);
                opcode_offsets |= 1 << offset;
                instruction.code.get(offset).copied().unwrap_or(0)
            });
            if opcode_offsets >> instruction.code.len() != 0 {
                return None;
            }
            let summary = Summary::get(cpu.kind(), opcode);
            if opcode_offsets >> (start + summary.length) == 0 {
                return Some(Self {
                    instruction,
                    accesses,
                    machine,
                    summary,
                    start,
                    opcode_offsets,
                });
            }
            // A byte past its end identified it, so it is a prefix that the next one overrides.
            start += summary.length;
        }
    }

    pub fn list_reads(&self) -> impl Iterator<Item = u16> {
        self.accesses.iter().filter_map(|access| match *access {
            EventKind::Read(address) => Some(address),
            _ => None,
        })
    }

    pub fn list_writes(&self) -> impl Iterator<Item = u16> {
        self.accesses.iter().filter_map(|access| match *access {
            EventKind::Write(address, _) => Some(address),
            _ => None,
        })
    }

    /// The bits of the result of `gate` that a known operand fixes, where that is not `tainted`.
    pub fn find_fixed_bits(&self, gate: &Gate, tainted: &Masks) -> u16 {
        let fixed = gate.operands.iter().filter_map(|operand| {
            let field = operand.field;
            let value = match operand.value {
                KnownValue::Accumulator => self.instruction.a?,
                KnownValue::Register(word) => (self.machine.cpu().word(word) >> field.shift) as u8,
                KnownValue::Code(offset) => *self.instruction.code.get(self.start + offset)?,
                KnownValue::Read(index) => {
                    let address = self.list_reads().nth(index)?;
                    let region = self.machine.region(address, Access::Read);
                    matches!(region, Region::Ram(_) | Region::Rom)
                        .then(|| self.machine.peek(address))?
                }
            };
            let untainted = !(tainted[field.slot] >> field.shift) as u8;
            Some((!(value ^ gate.dominant) & untainted) >> operand.offset)
        });
        fixed.fold(0, |all, mask| all | u16::from(mask))
    }
}
