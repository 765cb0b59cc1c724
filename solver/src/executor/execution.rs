//! A call to execute, and the result.

use std::collections::BTreeMap;

use beamcheck_ir::Opcode;

use super::memory::{AccessKind, Byte, Memory, Overlay, decode_address};
use super::word::Registers;
use crate::circuit::{Bit, Circuit, Vector};

/// A call of a routine, whose return address is already on the stack.
#[derive(Clone, Debug)]
pub struct Call {
    /// The registers at the routine's first instruction.
    pub registers: Registers,
    /// Only the assignments that satisfy this are executed.
    pub assumption: Bit,
    /// The call ends when PC has this value and the stack pointer is `return_stack_pointer`.
    pub return_address: u16,
    /// The value of the stack pointer register after the return.
    pub return_stack_pointer: u16,
    /// A call that takes more cycles than this has timed out.
    pub timeout_cycles: u64,
    /// The opcodes whose IR does not describe this machine.
    pub unsupported_opcodes: Vec<Opcode>,
    /// The work budget: about this many gates, or other work of the same duration.
    pub max_gate_count: usize,
}

/// One bus cycle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The condition under which it occurs.
    pub guard: Bit,
    /// Its purpose.
    pub kind: AccessKind,
    /// The address, under `guard`.
    pub address: [Bit; 16],
    /// The byte that is read or written, or 0 if the CPU does not use it.
    pub value: Byte,
    /// A superset of the values of `address` under `guard`, in ascending order.
    pub targets: Vec<u16>,
}

/// One instruction, executed for some assignments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The condition under which it starts.
    pub guard: Bit,
    /// Its address.
    pub pc: u16,
    /// The stack pointer before it.
    pub stack_pointer: [Bit; 16],
    /// Its bus cycles. Those of one assignment are in order.
    pub accesses: Vec<Access>,
}

/// The effect of a [`Call`]. Its four conditions partition the call's assumption.
#[derive(Clone, Debug)]
pub struct Execution {
    /// The routine returns within the timeout.
    pub returned: Bit,
    /// It exceeds the timeout.
    pub timed_out: Bit,
    /// It halts, or reaches an unsupported access or opcode, perhaps after the timeout.
    pub unsupported: Bit,
    /// The work budget was exhausted first, or a store or jump has too many targets.
    pub unfinished: Bit,
    /// The registers after the return, under `returned`.
    pub registers: Registers,
    /// The call's cycles, without wait states, under `returned`.
    pub cycles: Vector,
    /// The instructions. Those of one assignment are in order.
    pub steps: Vec<Step>,
    pub(super) overlay: Overlay,
    /// The canonical address of each target of each write, or `None` where it is not stored.
    pub(super) write_targets: Vec<Vec<Option<u16>>>,
}

impl Execution {
    /// The byte after the return at the low 16 bits of `address`, and whether `guard` holds and
    /// reading it is unsupported. `memory` must be that of the call.
    pub fn read_final_byte(
        &self,
        circuit: &mut Circuit,
        memory: &mut impl Memory,
        address: &Vector,
        guard: Bit,
    ) -> (Byte, Bit) {
        self.overlay.read_anywhere(circuit, memory, address, guard)
    }

    /// Each canonical address that may be written, in ascending order, with the condition for that.
    pub fn list_writes(&self, circuit: &mut Circuit) -> Vec<(u16, Bit)> {
        let mut conditions = BTreeMap::new();
        let accesses = self.steps.iter().flat_map(|step| &step.accesses);
        let writes = accesses.filter(|access| access.kind == AccessKind::Write);
        for (access, addresses) in writes.zip(&self.write_targets) {
            let selectors = decode_address(circuit, &access.address, &access.targets);
            for (selector, address) in selectors.into_iter().zip(addresses) {
                if let Some(address) = address {
                    let is_written = circuit.and(access.guard, selector);
                    let condition = conditions.entry(*address).or_insert(Bit::FALSE);
                    *condition = circuit.or(*condition, is_written);
                }
            }
        }
        conditions.into_iter().collect()
    }

    /// Whether an instruction at `pc` starts.
    pub fn is_reached(&self, circuit: &mut Circuit, pc: u16) -> Bit {
        let steps = self.steps.iter().filter(|step| step.pc == pc);
        circuit.any(steps.map(|step| step.guard))
    }
}
