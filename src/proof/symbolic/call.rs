//! Symbolic calls of the routine and its reference, and their states as expressions read them.

use std::collections::HashMap;

use beamcheck_machines::{Register, RegisterId, Sandbox};
use beamcheck_solver::{self as solver, Access, Bit, Byte, Circuit, Execution, Registers, Vector};

use super::memory::{EntryMemory, to_constant_bits};
use super::registers;
use super::space::InputSpace;
use crate::expression::{Lvalue, StatePhase, SymbolicEnvironment};
use crate::proof::context::{InputPart, ProofContext};
use crate::proof::input::SymbolicInput;

/// Locations whose entry values are not those of the start state, with their bits. An input keeps its own.
pub type Variables = Vec<(Lvalue, Vec<Bit>)>;

/// The state at the first instruction of a routine.
pub struct EntryState {
    registers: Registers,
    symbolic_bytes: HashMap<u16, Byte>,
}

impl EntryState {
    /// `None` if `context` has no sandbox.
    pub fn new(
        inputs: &[SymbolicInput],
        context: &ProofContext,
        variables: &Variables,
    ) -> Option<Self> {
        let sandbox = context.sandbox.as_ref()?;
        let mut state = Self {
            registers: registers::from_cpu(&context.entry_cpu),
            symbolic_bytes: HashMap::new(),
        };
        for (location, bits) in variables {
            if let Lvalue::Register(register) = *location {
                state.assign(InputPart::Register(register), bits, sandbox);
            }
            for (address, bits) in location.addresses().zip(bits.chunks(8)) {
                state.assign(InputPart::Byte(address), bits, sandbox);
            }
        }
        for (parts, input) in context.input_parts.iter().zip(inputs) {
            for &(part, shift) in parts {
                state.assign(part, &input.stored[shift as usize..], sandbox);
            }
        }
        Some(state)
    }

    /// Gives `part` the low bits of `bits`.
    fn assign(&mut self, part: InputPart, bits: &[Bit], sandbox: &Sandbox) {
        match part {
            InputPart::Register(register) => registers::set_bits(
                &mut self.registers,
                sandbox.cpu_ref().kind(),
                register,
                bits,
            ),
            InputPart::Byte(address) => {
                let byte = std::array::from_fn(|index| bits[index]);
                (self.symbolic_bytes).insert(sandbox.get_canonical_address(address), byte);
            }
        }
    }

    pub fn get_memory<'a>(&'a self, context: &'a ProofContext) -> EntryMemory<'a> {
        EntryMemory {
            sandbox: get_sandbox(context),
            symbolic_bytes: &self.symbolic_bytes,
        }
    }
}

/// The sandbox of a `context` for which an [`EntryState`] exists.
pub fn get_sandbox(context: &ProofContext) -> &Sandbox {
    (context.sandbox.as_ref()).expect("only a context with a sandbox is executed")
}

/// One routine, executed for all the inputs that satisfy `assumed`.
pub struct Call {
    pub assumed: Bit,
    pub entry: EntryState,
    pub execution: Execution,
}

impl Call {
    pub fn execute(
        space: &mut InputSpace,
        context: &ProofContext,
        entry: EntryState,
        assumed: Bit,
    ) -> Self {
        let call = solver::Call {
            registers: entry.registers.clone(),
            assumption: assumed,
            return_address: context.caller.pc(),
            return_stack_pointer: context.caller_stack,
            timeout_cycles: context.timeout.0,
            unsupported_opcodes: registers::list_unsupported_opcodes(context.entry_cpu.kind()),
            max_gate_count: space.max_gate_count,
        };
        let execution = solver::execute(&mut space.circuit, &mut entry.get_memory(context), &call);
        Self {
            assumed,
            entry,
            execution,
        }
    }

    /// Every bus cycle, in order of execution, with the address of its instruction.
    pub fn accesses(&self) -> impl Iterator<Item = (u16, &Access)> {
        let steps = self.execution.steps.iter();
        steps.flat_map(|step| step.accesses.iter().map(|access| (step.pc, access)))
    }

    /// Whether `other` is structurally the same in everything that the whole machine or a hazard
    /// monitor can observe: its instructions, their addresses, and the values that reach chips.
    pub fn has_same_activity(&self, other: &Self, sandbox: &Sandbox) -> bool {
        let list_ends = |call: &Self| {
            let Execution {
                returned,
                timed_out,
                unsupported,
                unfinished,
                ..
            } = call.execution;
            [returned, timed_out, unsupported, unfinished]
        };
        let is_same_access = |((pc, own), (other_pc, other)): ((u16, &Access), (u16, &Access))| {
            (pc, own.guard, own.kind, own.address)
                == (other_pc, other.guard, other.kind, other.address)
                && (own.value == other.value
                    || !super::machine_timing::may_write_chip(own, sandbox))
        };
        list_ends(self) == list_ends(other)
            && self.execution.cycles == other.execution.cycles
            && self.accesses().count() == other.accesses().count()
            && self.accesses().zip(other.accesses()).all(is_same_access)
    }
}

/// The routine, and the reference routine if there is one.
pub struct Calls {
    pub main: Call,
    pub reference: Option<Call>,
    /// Whether the inputs are valid, and an assumption has no value or reads a chip.
    pub has_undefined_assumption: Bit,
    pub assumption_reads: Vec<ExpressionRead>,
}

impl Calls {
    /// `None` if a routine has no sandbox, or an assumption cannot be lowered.
    pub fn execute(
        space: &mut InputSpace,
        context: &ProofContext,
        variables: &Variables,
    ) -> Option<Self> {
        let entry = EntryState::new(&space.inputs, context, variables)?;
        let reference_entry = match context.reference.as_deref() {
            Some(reference) => {
                let mut variables = variables.clone();
                variables.retain(|(location, _)| {
                    context.shares_memory_with_reference || matches!(location, Lvalue::Register(_))
                });
                Some((
                    reference,
                    EntryState::new(&space.inputs, reference, &variables)?,
                ))
            }
            None => None,
        };
        let mut state = SymbolicState::new(context, &space.inputs, &entry, None);
        let (circuit, mut assumed, mut is_undefined) =
            (&mut space.circuit, space.is_valid, Bit::FALSE);
        for assumption in &context.specification.assumptions {
            state.guard = assumed;
            let lowered = assumption.lower(circuit, &mut state)?;
            let is_newly_undefined = circuit.and(assumed, lowered.is_undefined);
            is_undefined = circuit.or(is_undefined, is_newly_undefined);
            assumed = circuit.and(assumed, lowered.is_true);
        }
        Some(Self {
            has_undefined_assumption: circuit.or(is_undefined, state.reads_chip),
            assumption_reads: state.reads,
            main: Call::execute(space, context, entry, assumed),
            reference: reference_entry
                .map(|(context, entry)| Call::execute(space, context, entry, assumed)),
        })
    }

    /// Each call with its own context, given the proof's.
    pub fn with_contexts<'a>(
        &'a self,
        context: &'a ProofContext,
    ) -> impl Iterator<Item = (&'a ProofContext, &'a Call)> {
        let reference = context.reference.as_deref().zip(self.reference.as_ref());
        std::iter::once((context, &self.main)).chain(reference)
    }
}

/// A read of memory by an expression.
pub struct ExpressionRead {
    pub guard: Bit,
    pub address: Vec<Bit>,
    pub phase: StatePhase,
}

/// The state before and after a symbolic call.
pub struct SymbolicState<'a> {
    context: &'a ProofContext,
    inputs: &'a [SymbolicInput],
    entry: &'a EntryState,
    /// The execution and its cycles. An assumption has none.
    result: Option<(&'a Execution, &'a Vector)>,
    /// The condition under which the current expression is evaluated.
    pub guard: Bit,
    /// Whether a read so far needs a chip.
    pub reads_chip: Bit,
    pub reads: Vec<ExpressionRead>,
}

impl<'a> SymbolicState<'a> {
    pub fn new(
        context: &'a ProofContext,
        inputs: &'a [SymbolicInput],
        entry: &'a EntryState,
        result: Option<(&'a Execution, &'a Vector)>,
    ) -> Self {
        Self {
            context,
            inputs,
            entry,
            result,
            guard: Bit::TRUE,
            reads_chip: Bit::FALSE,
            reads: Vec::new(),
        }
    }

    fn get_result(&self) -> (&'a Execution, &'a Vector) {
        self.result.expect("an assumption reads no result")
    }

    /// The value of `part` after the call.
    pub fn read_part(&mut self, circuit: &mut Circuit, part: InputPart) -> Vector {
        match part {
            InputPart::Register(register) => self.register(circuit, register, StatePhase::Post),
            InputPart::Byte(address) => self.byte(
                circuit,
                &Vector::constant(address),
                StatePhase::Post,
                Bit::TRUE,
            ),
        }
    }
}

impl SymbolicEnvironment for SymbolicState<'_> {
    fn register(&mut self, _: &mut Circuit, register: Register, phase: StatePhase) -> Vector {
        let kind = self.context.entry_cpu.kind();
        // `before(SP)` is the value before the return address is pushed.
        let bits = match (phase, register.word) {
            (_, RegisterId::Sp | RegisterId::Mos6502S) => {
                to_constant_bits::<16>(self.context.caller_stack).into()
            }
            (StatePhase::Pre, _) => registers::get_bits(&self.entry.registers, kind, register),
            (StatePhase::Post, _) => {
                registers::get_bits(&self.get_result().0.registers, kind, register)
            }
        };
        Vector::from_unsigned(&bits)
    }

    fn byte(
        &mut self,
        circuit: &mut Circuit,
        address: &Vector,
        phase: StatePhase,
        guard: Bit,
    ) -> Vector {
        let (guard, mut memory) = (
            circuit.and(self.guard, guard),
            self.entry.get_memory(self.context),
        );
        let (byte, is_unsupported) = match phase {
            StatePhase::Pre => solver::read_initial_byte(circuit, &mut memory, address, guard),
            StatePhase::Post => {
                self.get_result()
                    .0
                    .read_final_byte(circuit, &mut memory, address, guard)
            }
        };
        let reads_chip = circuit.and(guard, is_unsupported);
        self.reads_chip = circuit.or(self.reads_chip, reads_chip);
        let address = address.to_bits(16);
        self.reads.push(ExpressionRead {
            guard,
            address,
            phase,
        });
        Vector::from_unsigned(&byte)
    }

    fn cycles(&mut self, _: &mut Circuit) -> Vector {
        self.get_result().1.clone()
    }

    fn input(&mut self, _: &mut Circuit, index: usize) -> Vector {
        Vector::from_unsigned(&self.inputs[index].stored)
    }

    fn reached(&mut self, circuit: &mut Circuit, cover_point: usize) -> Bit {
        let address = self.context.specification.cover_points[cover_point].address;
        self.get_result().0.is_reached(circuit, address)
    }
}
