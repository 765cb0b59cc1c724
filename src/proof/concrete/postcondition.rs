//! Evaluates a proof's expressions for one call.

use std::collections::BTreeSet;

use beamcheck_machines::{Access, CoverPointSet, Cycles, Machine, Register, Sandbox};

use crate::expression::{Environment, StatePhase};
use crate::proof::assignment::Assignment;
use crate::proof::context::{InputPart, InputWrite, ProofContext, list_parts};
use crate::proof::frame_condition::WritePolicy;
use crate::proof::input::Input;
use crate::proof::statistics::Failure;

/// The state before and after one call. Its reads are reported to `listener`.
pub struct CallState<'a, M: ?Sized, L> {
    pub context: &'a ProofContext,
    pub assignment: &'a Assignment,
    /// The machine on entry, which need hold only the inputs that are in chips.
    pub before: &'a dyn Machine,
    pub after: &'a M,
    pub cycles: Cycles,
    pub reached: CoverPointSet,
    pub listener: L,
}

/// The values that a call returned, besides its outcome.
#[derive(Clone, Default)]
pub struct CallResults {
    /// The value of each measure, if it has one.
    pub measures: Vec<Option<i64>>,
    /// The stored bits of each compared output.
    pub outputs: Vec<u32>,
}

impl CallResults {
    pub fn find_undefined_measure(&self) -> Option<Failure> {
        (self.measures.iter().position(Option::is_none)).map(Failure::UndefinedMeasure)
    }
}

/// A sandbox, whose methods can be inlined, or any machine.
pub trait AsMachine: Machine {
    fn as_machine(&self) -> &dyn Machine;

    fn get_register(&self, register: Register) -> u16 {
        self.cpu().get(register)
    }

    /// The byte that `entry` has mapped at `address`, whatever is mapped there now.
    fn peek_entry_bank(&self, address: u16, entry: &dyn Machine) -> u8 {
        (self.peek_physical(entry.translate(address, Access::Write)))
            .unwrap_or_else(|| self.peek(address))
    }
}

impl AsMachine for Sandbox {
    /// Copying a CPU whose fields were just written stalls the host.
    #[inline(always)]
    fn get_register(&self, register: Register) -> u16 {
        self.cpu_ref().get(register)
    }

    fn peek_entry_bank(&self, address: u16, _: &dyn Machine) -> u8 {
        self.peek(address)
    }

    fn as_machine(&self) -> &dyn Machine {
        self
    }
}

impl AsMachine for dyn Machine + '_ {
    fn as_machine(&self) -> &dyn Machine {
        self
    }
}

/// Observes the reads of a [`CallState`].
#[expect(unused_variables, reason = "the defaults ignore everything")]
pub trait ReadListener<M: ?Sized> {
    #[inline(always)]
    fn on_register_read(&mut self, register: Register, phase: StatePhase) {}
    #[inline(always)]
    fn on_byte_read(&mut self, address: u16, phase: StatePhase, machine: &M) {}
}

/// Records the reads of bytes that a sandbox does not have, or that nothing has written.
pub struct SandboxReads<'a> {
    pub has_read_chip: bool,
    pub unwritten: &'a mut BTreeSet<u16>,
}

impl ReadListener<Sandbox> for SandboxReads<'_> {
    #[inline(always)]
    fn on_byte_read(&mut self, address: u16, _: StatePhase, sandbox: &Sandbox) {
        self.has_read_chip |= !sandbox.can_read(address);
        if sandbox.is_watched(address) {
            std::hint::cold_path();
            self.unwritten.insert(address);
        }
    }
}

/// Collects the addresses that were read.
impl<M: ?Sized> ReadListener<M> for Vec<u16> {
    fn on_byte_read(&mut self, address: u16, _: StatePhase, _: &M) {
        self.push(address);
    }
}

impl<M: AsMachine + ?Sized, L: ReadListener<M>> CallState<'_, M, L> {
    /// Returns the first failure of a call that wrote the addresses `written`, and fills `results`.
    /// For `restored`, see [`find_frame_violation`](Self::find_frame_violation).
    #[inline]
    pub fn check(
        &mut self,
        written: impl Iterator<Item = u16>,
        restored: &mut BTreeSet<u16>,
        results: &mut CallResults,
    ) -> Option<Failure> {
        let specification = &self.context.specification;
        if !specification.measures.is_empty() || !specification.outputs.is_empty() {
            self.evaluate_results(results);
        }
        for (index, postcondition) in specification.postconditions.iter().enumerate() {
            match postcondition.is_true_in(self) {
                Some(true) => {}
                Some(false) => return Some(Failure::Postcondition(index)),
                None => return Some(Failure::Undefined(index)),
            }
        }
        if self.context.frame_condition.is_some()
            && self.find_frame_violation(written, restored).is_some()
        {
            return Some(Failure::FrameViolation);
        }
        results.find_undefined_measure()
    }

    #[inline(never)]
    fn evaluate_results(&mut self, results: &mut CallResults) {
        let specification = &self.context.specification;
        let measures = specification.measures.iter();
        results.measures.clear();
        (results.measures).extend(measures.map(|measure| measure.evaluate_in(self).ok()));
        results.outputs.clear();
        (results.outputs).extend(
            specification
                .outputs
                .iter()
                .map(|output| self.read_output(output)),
        );
    }

    /// The stored bits of `output` after the call.
    pub fn read_output(&mut self, output: &Input) -> u32 {
        let read_part = |(part, shift)| match part {
            InputPart::Register(register) => {
                u32::from(self.register(register, StatePhase::Post)) << shift
            }
            InputPart::Byte(address) => u32::from(self.byte(address, StatePhase::Post)) << shift,
        };
        list_parts(output).into_iter().map(read_part).sum()
    }

    /// The first address that changed although it may not. Those before it that were written and
    /// have their old values are added to `restored`.
    pub fn find_frame_violation(
        &mut self,
        written: impl Iterator<Item = u16>,
        restored: &mut BTreeSet<u16>,
    ) -> Option<u16> {
        let condition = self.context.frame_condition.as_ref()?;
        (condition.list_unlisted_writes(written).into_iter()).find(|&address| {
            let has_changed = condition.get_policy(address) == WritePolicy::Forbidden
                || self.after.peek_entry_bank(address, self.before)
                    != self.byte(address, StatePhase::Pre);
            if !has_changed {
                restored.insert(address);
            }
            has_changed
        })
    }

    fn get_entry_register(&self, register: Register) -> u16 {
        let mut cpu = self.context.entry_cpu;
        cpu.set_word(cpu.kind().stack_pointer(), self.context.caller_stack);
        for write in self.context.list_input_writes(self.assignment) {
            if let InputWrite::Register(input, value) = write {
                cpu.set(input, value);
            }
        }
        cpu.get(register)
    }

    fn get_entry_byte(&self, address: u16) -> u8 {
        match self.context.find_input_byte(address) {
            Some((input_index, shift)) => (self.assignment.values()[input_index] >> shift) as u8,
            None => self.before.peek(address),
        }
    }
}

impl<M: AsMachine + ?Sized, L: ReadListener<M>> Environment for CallState<'_, M, L> {
    #[inline]
    fn register(&mut self, register: Register, phase: StatePhase) -> u16 {
        self.listener.on_register_read(register, phase);
        match phase {
            StatePhase::Pre => self.get_entry_register(register),
            StatePhase::Post => self.after.get_register(register),
        }
    }

    #[inline]
    fn byte(&mut self, address: u16, phase: StatePhase) -> u8 {
        self.listener.on_byte_read(address, phase, self.after);
        match phase {
            StatePhase::Pre => self.get_entry_byte(address),
            StatePhase::Post => self.after.peek(address),
        }
    }

    fn cycles(&mut self) -> u64 {
        self.cycles.0
    }

    fn machine(&mut self, phase: StatePhase) -> &dyn Machine {
        match phase {
            StatePhase::Pre => self.before,
            StatePhase::Post => self.after.as_machine(),
        }
    }

    #[inline]
    fn input(&mut self, index: usize) -> u32 {
        self.assignment.values()[index]
    }

    #[inline]
    fn reached(&mut self, cover_point: usize) -> bool {
        self.reached.contains(cover_point)
    }
}
