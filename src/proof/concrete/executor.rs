//! Calls the routine for one input: in the sandbox where that is exact, otherwise on the whole machine.

use std::collections::HashMap;

use beamcheck_machines::Machine as _;
use beamcheck_machines::{CallEnd, CoverPointSet, CpuKind, Cycles, Effects, Sandbox, Signature};

use super::full_machine::{FullMachineExecutor, FullMachineRun, InstructionCallback};
use super::postcondition::{CallResults, CallState, SandboxReads};
use crate::proof::assignment::Assignment;
use crate::proof::context::{InputWrite, ProofContext};
use crate::proof::observations::Observations;
use crate::proof::statistics::{Failure, Outcome};
use crate::proof::timing::{MAX_SIGNATURE_COUNT, UNLIMITED};
use crate::{Error, Result};

/// A work unit is the cost of one cycle of a Z80 in a sandbox. Two cores do this many in a second.
pub const WORK_PER_SECOND: f64 = 7.3e9;
const CALL_COST: u64 = 60;
const MACHINE_COPY_COST: u64 = 50_000;
const MEMORY_COMPARISON_COST: u64 = 600_000;

/// Checking this many signatures counts as no work, so that an estimate from a few calls does not
/// take each later call to have a new one.
const UNCOUNTED_SIGNATURE_COUNT: usize = 2048;

/// Makes one thread's calls.
pub struct Executor<'a> {
    context: &'a ProofContext,
    sandbox: Option<Sandbox>,
    machine: FullMachineExecutor<'a>,
    reference: Option<Box<Self>>,
    /// The cycles on the whole machine of the calls with each signature. `None` if they are
    /// interrupted or do not return there, so that each has to be made.
    machine_cycles: HashMap<Signature, Option<Cycles>>,
    sandbox_cycle_cost: u64,
    machine_cycle_cost: u64,
    /// The results of the latest call that returned.
    pub results: CallResults,
    /// The cycles of the reference routine in the latest call, if both routines returned.
    pub reference_cycles: Option<Cycles>,
    /// The cost of all its calls, in work units.
    pub work: u64,
}

impl<'a> Executor<'a> {
    pub fn new(context: &'a ProofContext) -> Self {
        let (sandbox_cycle_cost, machine_cycle_cost) = match context.entry_cpu.kind() {
            CpuKind::Z80 => (1, 2),
            CpuKind::Mos6502 => (2, 8),
        };
        Self {
            context,
            sandbox: context.sandbox.clone(),
            machine: FullMachineExecutor::new(context),
            reference: (context.reference.as_deref()).map(|context| Box::new(Self::new(context))),
            machine_cycles: HashMap::new(),
            sandbox_cycle_cost,
            machine_cycle_cost,
            results: CallResults::default(),
            reference_cycles: None,
            work: 0,
        }
    }

    /// What its calls have shown besides their outcomes.
    pub fn into_observations(self) -> Observations {
        let has_missed_interrupt = self.has_missed_interrupt();
        Observations {
            has_missed_interrupt,
            ..self.machine.observations
        }
    }

    pub fn has_missed_interrupt(&self) -> bool {
        self.machine.observations.has_missed_interrupt
            || (self.reference.as_deref()).is_some_and(Self::has_missed_interrupt)
    }

    /// The outcome for `assignment`, or `None` if an assumption excludes it.
    pub fn run(&mut self, assignment: &Assignment) -> Result<Option<Outcome>> {
        self.run_changed(0, assignment)
    }

    /// The failure for `assignment`, if it is a counterexample.
    pub fn find_failure(&mut self, assignment: &Assignment) -> Result<Option<Failure>> {
        Ok(self.run(assignment)?.and_then(|outcome| outcome.failure))
    }

    /// As [`run`](Self::run), if the inputs before `first_changed` are as in the previous call.
    #[inline(always)]
    pub fn run_changed(
        &mut self,
        first_changed: usize,
        assignment: &Assignment,
    ) -> Result<Option<Outcome>> {
        self.write_inputs(first_changed, assignment);
        if let Some(reference) = &mut self.reference {
            reference.write_inputs(first_changed, assignment);
        }
        if !self.context.specification.assumptions.is_empty() && !self.is_assumed(assignment)? {
            return Ok(None);
        }
        let mut outcome = self.call(assignment)?;
        if self.reference.is_some() {
            self.compare_with_reference(assignment, &mut outcome)?;
        }
        Ok(Some(outcome))
    }

    /// Resets the sandbox, and writes the inputs from `first_changed` on.
    #[inline(always)]
    fn write_inputs(&mut self, first_changed: usize, assignment: &Assignment) {
        if let Some(sandbox) = &mut self.sandbox {
            reset_sandbox(sandbox, self.context, first_changed, assignment);
        }
    }

    #[inline(never)]
    fn is_assumed(&mut self, assignment: &Assignment) -> Result<bool> {
        let context = self.context;
        self.work += CALL_COST;
        let machine = (context.has_input_in_a_chip).then(|| context.create_machine(assignment));
        let before = machine.as_deref().unwrap_or(&*context.entry);
        let mut state = CallState {
            context,
            assignment,
            before,
            after: before,
            cycles: Cycles(0),
            reached: CoverPointSet::default(),
            listener: Vec::new(),
        };
        for assumption in &context.specification.assumptions {
            match assumption.is_true_in(&mut state) {
                Some(true) => {}
                Some(false) => return Ok(false),
                None => {
                    let reason = assumption.evaluate_in(&mut state).err();
                    let error = Error::new(format!(
                        "the assumption `{}` has no value for {}",
                        assumption.text(),
                        assignment.to_named(context.inputs())
                    ));
                    return Err(
                        (reason.into_iter()).fold(error, |error, why| error.note(why.message))
                    );
                }
            }
        }
        (self.machine.observations.postcondition_reads).extend(state.listener);
        Ok(true)
    }

    #[inline(never)]
    fn compare_with_reference(
        &mut self,
        assignment: &Assignment,
        outcome: &mut Outcome,
    ) -> Result<()> {
        self.reference_cycles = None;
        let has_returned = outcome.failure != Some(Failure::NoReturn);
        let Some(reference) = self.reference.as_mut().filter(|_| has_returned) else {
            return Ok(());
        };
        let expected = (reference.call(assignment))
            .map_err(|error| error.note("this is in the reference routine"))?;
        self.work += std::mem::take(&mut reference.work);
        let failure = if expected.failure == Some(Failure::NoReturn) {
            Some(Failure::ReferenceNoReturn)
        } else {
            self.reference_cycles = Some(expected.cycles);
            let mut outputs = self.results.outputs.iter().zip(&reference.results.outputs);
            (outputs.position(|(actual, expected)| actual != expected)).map(Failure::Mismatch)
        };
        outcome.failure = outcome.failure.or(failure);
        Ok(())
    }

    /// The stored bits of the compared outputs after the reference routine's latest call.
    pub fn reference_outputs(&self) -> &[u32] {
        (self.reference.as_ref()).map_or(&[], |reference| &reference.results.outputs)
    }

    #[inline(always)]
    fn call(&mut self, assignment: &Assignment) -> Result<Outcome> {
        if let Some(outcome) = self.call_in_sandbox(assignment) {
            return Ok(outcome);
        }
        let run = self.run_on_machine(assignment, None)?;
        self.results = run.results;
        Ok(run.outcome)
    }

    /// `None` if the call or an expression needs the chips.
    #[inline(always)]
    fn call_in_sandbox(&mut self, assignment: &Assignment) -> Option<Outcome> {
        let (context, sandbox) = (self.context, self.sandbox.as_mut()?);
        let (end, reached) = sandbox.call(context.timeout);
        let mut cycles = sandbox.now();
        self.work += CALL_COST + self.sandbox_cycle_cost * cycles.0;
        match end {
            CallEnd::Returned if needs_check(context, sandbox) => {
                cycles = self.check_on_machine(assignment)?;
            }
            CallEnd::Returned => {}
            CallEnd::Timeout if !may_await_interrupt(context, sandbox) => {
                return Some(Outcome {
                    failure: Some(Failure::NoReturn),
                    reached,
                    cycles,
                });
            }
            CallEnd::Timeout | CallEnd::DeviceAccess => return None,
        }
        let (sandbox, observations) = (self.sandbox.as_ref()?, &mut self.machine.observations);
        let mut state = CallState {
            context,
            assignment,
            before: &*context.entry,
            after: sandbox,
            cycles,
            reached,
            listener: SandboxReads {
                has_read_chip: false,
                unwritten: &mut observations.postcondition_reads,
            },
        };
        let (written, restored) = (
            sandbox.written_addresses(),
            &mut observations.restored_writes,
        );
        let failure = state.check(written, restored, &mut self.results);
        (!state.listener.has_read_chip).then_some(Outcome {
            failure,
            reached,
            cycles,
        })
    }

    /// Makes the call that has just returned in the sandbox on the whole machine too, unless one
    /// with its signature has been. Returns its cycles, or `None` if only the whole machine's
    /// outcome is valid. The sandbox is left as the call left it.
    #[inline(never)]
    fn check_on_machine(&mut self, assignment: &Assignment) -> Option<Cycles> {
        let (context, sandbox) = (self.context, self.sandbox.as_mut()?);
        let (effects, cpu_cycles) = (sandbox.effects(), sandbox.now());
        // A signature does not include the values that are written to display lists.
        if (context.has_input_in_dma_control || effects.intersects(Effects::DMA_CONTROL_WRITE))
            && cpu_cycles > context.windows.undisturbed
            && (context.checked_effects).intersects(Effects::DMA_CONTROL_WRITE)
        {
            return None;
        }
        reset_sandbox(sandbox, context, 0, assignment);
        let mut signature = sandbox.compute_signature(context.timeout);
        if !effects.intersects(Effects::WATCHED_ACCESS) {
            signature.addresses = 0;
        }
        self.work += 3 * (CALL_COST + self.sandbox_cycle_cost * cpu_cycles.0);
        let machine_cycles = match self.machine_cycles.get(&signature) {
            Some(&cycles) if !effects.intersects(Effects::NEW_COVERAGE) => cycles,
            _ => {
                let work = self.work;
                // On an error, the caller makes the call again and reports it.
                let cycles = self.time_on_machine(assignment).ok()?;
                if self.machine_cycles.len() < UNCOUNTED_SIGNATURE_COUNT {
                    self.work = work;
                }
                if self.machine_cycles.len() < MAX_SIGNATURE_COUNT {
                    self.machine_cycles.insert(signature, cycles);
                }
                cycles
            }
        };
        match context.has_machine_time {
            true => machine_cycles,
            false => Some(cpu_cycles),
        }
    }

    /// The cycles on the whole machine of every call with the signature of `assignment`. `None` if
    /// that call is interrupted or does not return there.
    pub fn time_on_machine(&mut self, assignment: &Assignment) -> Result<Option<Cycles>> {
        let run = self.run_on_machine(assignment, None)?;
        self.machine.observations.has_missed_interrupt |= run.was_interrupted;
        let is_typical = !run.was_interrupted && run.outcome.failure != Some(Failure::NoReturn);
        Ok(is_typical.then_some(run.outcome.cycles))
    }

    /// Calls the routine on a copy of the whole machine, calling `on_instruction` before every instruction.
    #[inline(never)]
    pub fn run_on_machine(
        &mut self,
        assignment: &Assignment,
        on_instruction: Option<InstructionCallback<'_>>,
    ) -> Result<FullMachineRun> {
        let run = self.machine.call(assignment, on_instruction)?;
        self.work += MACHINE_COPY_COST + self.machine_cycle_cost * run.outcome.cycles.0;
        if self.context.frame_condition.is_some() {
            self.work += MEMORY_COMPARISON_COST;
        }
        Ok(run)
    }
}

/// Undoes the latest call, and writes the inputs from `first_changed` on. The earlier ones must
/// have been written before.
#[inline(always)]
fn reset_sandbox(
    sandbox: &mut Sandbox,
    context: &ProofContext,
    first_changed: usize,
    assignment: &Assignment,
) {
    sandbox.restart();
    (context.list_input_writes_from(first_changed, assignment)).for_each(|write| match write {
        InputWrite::Register(register, value) => sandbox.cpu_mut().set(register, value),
        InputWrite::Byte(address, value) => sandbox.preset_byte(address, value),
    });
    // The last input is written for every call, so only a change to another needs saving.
    if first_changed + 1 < context.inputs().len() {
        sandbox.preset_cpu();
    }
}

/// Whether the call that has just returned in `sandbox` may differ on the whole machine.
#[inline(always)]
fn needs_check(context: &ProofContext, sandbox: &Sandbox) -> bool {
    let (effects, cycles) = (sandbox.effects(), sandbox.now());
    effects.intersects(context.checked_effects)
        || cycles > context.checked_cycles
        || cycles > context.checked_slow_cycles && effects.intersects(Effects::SLOW_ACCESS)
}

/// Whether a call that has not returned in `sandbox` may be waiting for an interrupt.
#[cold]
fn may_await_interrupt(context: &ProofContext, sandbox: &Sandbox) -> bool {
    context.windows.uninterrupted != UNLIMITED
        || sandbox.effects().intersects(Effects::CHIP_WRITE)
        || context.has_interrupt_source && sandbox.cpu_ref().are_interrupts_enabled()
}
