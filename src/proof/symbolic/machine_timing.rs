//! Runs on the whole machine the calls that may differ there, one for each signature.
//!
//! Calls have the same signature if they execute the same instructions with the same slow accesses
//! and chip writes, and, if they touch undefined memory, the same addresses. Uninterrupted calls
//! with one signature take equally long on the whole machine, and raise the same hazards.

use std::collections::HashSet;

use beamcheck_machines::{Cycles, Effects, Sandbox, WriteAction};
use beamcheck_solver::{Access, AccessKind, BigUint, Bit, Circuit, Effort, Query, Step, Vector};

use super::call::{Call, get_sandbox};
use super::memory::look_up_address;
use super::space::InputSpace;
use super::undefined_memory;
use crate::Result;
use crate::proof::concrete::{Executor, WORK_PER_SECOND};
use crate::proof::context::ProofContext;
use crate::proof::observations::Observations;
use crate::proof::timing::{MAX_SIGNATURE_COUNT, UNLIMITED};

/// How a symbolic call differs on the whole machine.
#[derive(Clone)]
pub struct MachineTiming {
    /// The cycles that the proof counts.
    pub cycles: Vector,
    /// Whether the input must be run by the concrete executor.
    pub is_delegated: Bit,
}

impl MachineTiming {
    /// The timing of `call` if the whole machine changes nothing.
    pub fn of_cpu(circuit: &mut Circuit, call: &Call) -> Self {
        Self {
            cycles: call.execution.cycles.clone(),
            is_delegated: circuit.or(call.execution.unsupported, call.execution.unfinished),
        }
    }
}

/// Whether `access` is executed with an address that satisfies `predicate`.
pub fn test_access(circuit: &mut Circuit, access: &Access, predicate: impl Fn(u16) -> bool) -> Bit {
    let is_match = look_up_address(circuit, &access.address, &access.targets, |address| {
        predicate(address).into()
    });
    circuit.and(access.guard, is_match)
}

fn is_chip_write(kind: AccessKind, address: u16, sandbox: &Sandbox) -> bool {
    kind == AccessKind::Output
        || kind == AccessKind::Write && sandbox.get_write_action(address) == WriteAction::Device
}

pub fn may_write_chip(access: &Access, sandbox: &Sandbox) -> bool {
    access.kind == AccessKind::Output
        || (access.targets.iter()).any(|&address| is_chip_write(access.kind, address, sandbox))
}

/// The conditions for a call's [`Effects`], and the bits of its signature.
#[derive(Default)]
struct SymbolicEffects {
    chip_write: Bit,
    dma_control_write: Bit,
    slow_access: Bit,
    interrupt_enable: Bit,
    signature: Vec<Bit>,
}

impl SymbolicEffects {
    fn new(circuit: &mut Circuit, context: &ProofContext, call: &Call) -> Self {
        let sandbox = get_sandbox(context);
        let mut effects = Self {
            slow_access: sandbox.effects().intersects(Effects::SLOW_ACCESS).into(),
            ..Self::default()
        };
        for step in &call.execution.steps {
            if context.has_interrupt_source && can_enable_interrupts(context, step) {
                effects.interrupt_enable = circuit.or(effects.interrupt_enable, step.guard);
            }
            for access in &step.accesses {
                effects.add_access(circuit, access, sandbox);
            }
        }
        effects
    }

    fn add_access(&mut self, circuit: &mut Circuit, access: &Access, sandbox: &Sandbox) {
        let is_slow = match access.kind {
            AccessKind::Input | AccessKind::Output => Bit::FALSE,
            _ => test_access(circuit, access, |address| sandbox.is_slow(address)),
        };
        self.slow_access = circuit.or(self.slow_access, is_slow);
        self.signature.extend([access.guard, is_slow]);
        if access.kind == AccessKind::Write {
            let controls_dma =
                test_access(circuit, access, |address| sandbox.controls_dma(address));
            self.dma_control_write = circuit.or(self.dma_control_write, controls_dma);
        }
        if may_write_chip(access, sandbox) {
            let writes_chip = match access.kind {
                AccessKind::Output => access.guard,
                kind => test_access(circuit, access, |address| {
                    is_chip_write(kind, address, sandbox)
                }),
            };
            self.chip_write = circuit.or(self.chip_write, writes_chip);
            let bits = access
                .address
                .iter()
                .chain(&access.value)
                .chain([&Bit::TRUE]);
            self.signature
                .extend(bits.map(|&bit| circuit.and(writes_chip, bit)));
        }
    }
}

/// An opcode that is not a constant is taken to enable them.
fn can_enable_interrupts(context: &ProofContext, step: &Step) -> bool {
    let mut code = [0; 4];
    let fetches = step
        .accesses
        .iter()
        .filter(|access| access.kind == AccessKind::Fetch);
    for (byte, access) in code.iter_mut().zip(fetches) {
        match Vector::from_unsigned(&access.value)
            .as_constant()
            .map(u8::try_from)
        {
            Some(Ok(opcode)) => *byte = opcode,
            _ => return true,
        }
    }
    context
        .entry_cpu
        .kind()
        .decode(code, step.pc)
        .can_enable_interrupts()
}

/// Runs one call of each signature that the concrete executor would check on the whole machine, and
/// adds what they show to `observations`. `None` if there are too many signatures.
pub fn measure(
    space: &mut InputSpace,
    context: &ProofContext,
    call: &Call,
    observations: &mut Observations,
) -> Result<Option<MachineTiming>> {
    let watched_access =
        undefined_memory::find_watched_accesses(space, context, call, observations);
    let (circuit, execution) = (&mut space.circuit, &call.execution);
    let effects = SymbolicEffects::new(circuit, context, call);
    let mut timing = MachineTiming::of_cpu(circuit, call);
    let mut exceeds =
        |cycles: Cycles| circuit.is_less(&Vector::constant(cycles.0), &execution.cycles);
    let [is_long, is_long_if_slow, is_disturbed] = [
        context.checked_cycles,
        context.checked_slow_cycles,
        context.windows.undisturbed,
    ]
    .map(&mut exceeds);
    let mut reasons = vec![is_long, circuit.and(is_long_if_slow, effects.slow_access)];
    for (effect, condition) in [
        (Effects::WATCHED_ACCESS, watched_access),
        (Effects::CHIP_WRITE, effects.chip_write),
        (Effects::DMA_CONTROL_WRITE, effects.dma_control_write),
        (Effects::INTERRUPT_ENABLE, effects.interrupt_enable),
    ] {
        reasons.extend(
            context
                .checked_effects
                .intersects(effect)
                .then_some(condition),
        );
    }
    let has_reason = circuit.any(reasons);
    // A signature does not include the values that are written to display lists.
    let controls_dma = circuit.or(
        effects.dma_control_write,
        context.has_input_in_dma_control.into(),
    );
    let changes_dma = circuit.all([execution.returned, has_reason, controls_dma, is_disturbed]);
    let is_interruptible = (context.windows.uninterrupted != UNLIMITED).into();
    let may_be_interrupted = circuit.any([
        is_interruptible,
        effects.chip_write,
        effects.interrupt_enable,
    ]);
    let may_await_interrupt = circuit.and(execution.timed_out, may_be_interrupted);
    timing.is_delegated = circuit.any([timing.is_delegated, changes_dma, may_await_interrupt]);
    let needs_check = circuit.all([execution.returned, has_reason, !changes_dma]);
    if !space.is_possible(needs_check) {
        return Ok(Some(timing));
    }

    let mut signature = effects.signature;
    signature.extend(execution.cycles.bits());
    signature.extend(undefined_memory::list_address_bits(
        &mut space.circuit,
        context,
        call,
        watched_access,
    ));
    let mut seen = HashSet::new();
    signature
        .retain(|&bit| bit.as_constant().is_none() && !seen.contains(&!bit) && seen.insert(bit));
    let mut query = Query::new(needs_check).with_key(signature.clone());
    query.max_group_count = MAX_SIGNATURE_COUNT;
    let answer = space.solve(query.with_effort(Effort::Required, Effort::Skip));
    if !answer.is_complete {
        return Ok(None);
    }
    let (mut executor, mut entries) = (Executor::new(context), Vec::new());
    for group in answer.groups {
        let cycles = executor.time_on_machine(&space.to_assignment(context, &group.witness))?;
        entries.push((group.key, cycles));
        if executor.work as f64 > space.max_seconds * WORK_PER_SECOND {
            return Ok(None);
        }
    }
    observations.merge(executor.into_observations());
    if context.has_machine_time {
        let circuit = &mut space.circuit;
        let is_atypical = look_up_signature(circuit, &signature, &entries, |cycles| {
            cycles.is_none().into()
        });
        let is_atypical = circuit.and(needs_check, is_atypical.get_bit(0));
        timing.is_delegated = circuit.or(timing.is_delegated, is_atypical);
        let cycles = look_up_signature(circuit, &signature, &entries, |cycles| {
            cycles.map_or(0, |c| c.0)
        });
        timing.cycles = circuit.select(needs_check, &cycles, &timing.cycles);
    }
    Ok(Some(timing))
}

/// The result of `get_value` for the entry whose key is the value of `signature`. Keys ascend.
/// This is a decision tree on only the bits that distinguish neighbouring keys.
fn look_up_signature<T: Copy>(
    circuit: &mut Circuit,
    signature: &[Bit],
    entries: &[(BigUint, T)],
    get_value: impl Fn(T) -> u64,
) -> Vector {
    // Each finished subtree, with the index of the bit that separates it from the next key.
    let mut subtrees = Vec::<(usize, Vector)>::new();
    for (index, (key, entry)) in entries.iter().enumerate() {
        let next_split = (entries.get(index + 1))
            .map_or(usize::MAX, |(next, _)| (key ^ next).bits() as usize - 1);
        let mut tree = Vector::constant(get_value(*entry));
        while let Some((split, lower)) = subtrees.pop_if(|(split, _)| *split < next_split) {
            tree = circuit.select(signature[split], &tree, &lower);
        }
        subtrees.push((next_split, tree));
    }
    subtrees.pop().map_or(Vector::constant(0), |(_, tree)| tree)
}
