//! The rules about registers that are not inputs: a proof may not depend on the incoming carry
//! unless that was set, and it lists the other registers that it depends on.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use beamcheck_machines::{
    Access, CoverPointSet, CpuKind, EventKind, Machine, Region, Register, StopReason, WatchFlags,
    WatchpointTable,
};

use super::rerun::Run;
use crate::expression::{Expression, Lvalue, StatePhase};
use crate::proof::assignment::{Assignment, NamedAssignment, NamedValue};
use crate::proof::concrete::{CallState, Executor, ReadListener};
use crate::proof::context::ProofContext;
use crate::proof::search::Search;
use crate::proof::symbolic::{self, Goal};
use crate::proof::timing::set_interruptible;
use crate::taint::{Instruction, TaintSet, TaintSinks, TaintState};
use crate::{Error, Result};

/// The random inputs that are traced, besides those that cover the routine's instructions.
const RANDOM_INPUT_COUNT: usize = 8;
/// Tracing for the list of registers starts no more calls after this many instructions.
const MAX_TRACED_INSTRUCTIONS: u64 = 500_000;

/// One traced instruction.
struct TracedStep<'a> {
    pc: u16,
    /// `None` for HLE firmware, and for an instruction that [`TaintState`] cannot propagate through.
    sinks: Option<TaintSinks>,
    accesses: &'a [EventKind],
}

/// Makes the call with `assignment` on the whole machine with interrupts masked, moving the labels in
/// `taint` and showing `visit` each instruction. Returns the machine if the routine returned.
fn trace_call(
    context: &ProofContext,
    assignment: &Assignment,
    taint: &mut TaintState,
    visit: &mut dyn FnMut(TracedStep<'_>, &TaintState) -> ControlFlow<()>,
) -> Option<Box<dyn Machine>> {
    let mut machine = context.create_machine(assignment);
    let mut cpu = machine.cpu();
    set_interruptible(&mut cpu, false);
    machine.set_cpu(cpu);
    let (deadline, mut watch) = (machine.now() + context.timeout, WatchpointTable::new());
    watch.restart(WatchFlags::EXECUTE | WatchFlags::READ | WatchFlags::WRITE);
    let (mut current, mut accesses) = (None::<(Instruction, bool)>, Vec::new());
    while machine.run(deadline, Some(&mut watch)) == StopReason::Watchpoint {
        let own = watch
            .events()
            .filter(|event| !event.interrupted || matches!(event.kind, EventKind::Execute(_)));
        accesses.extend(own.map(|event| event.kind));
        if !matches!(accesses.last(), Some(EventKind::Execute(_))) {
            continue;
        }
        let before = std::mem::replace(&mut cpu, machine.cpu());
        if let Some((instruction, is_opaque)) = current {
            let sinks = (!is_opaque)
                .then(|| taint.propagate(instruction, &accesses, &*machine))
                .flatten();
            if sinks.is_none() {
                for register in list_registers(cpu.kind()) {
                    if before.get(register) != cpu.get(register) {
                        taint.set_register_labels(register, TaintSet::NONE);
                    }
                }
            }
            let step = TracedStep {
                pc: instruction.pc,
                sinks,
                accesses: &accesses,
            };
            visit(step, taint).continue_value()?;
        }
        if context.caller.has_returned(&cpu) && !cpu.is_stopped() {
            return Some(machine);
        }
        let is_hle = machine.region(cpu.pc(), Access::Read) == Region::HleFirmware;
        current = Some((Instruction::next(&*machine), is_hle));
        accesses.clear();
    }
    None
}

/// The registers and flags that can carry a value into a routine, none overlapping another.
fn list_registers(kind: CpuKind) -> impl Iterator<Item = Register> {
    let names = match kind {
        CpuKind::Z80 => "A B C D E H L IXH IXL IYH IYL AF' BC' DE' HL' I R CF NF PF HF ZF SF",
        CpuKind::Mos6502 => "A X Y CF ZF DF VF NF",
    };
    names.split(' ').filter_map(move |name| kind.register(name))
}

/// What tracing the incoming carry showed.
struct CarryTrace {
    /// Whether no call, whatever its input, can be affected by it.
    is_irrelevant: bool,
    /// The first instruction that used it.
    user: Option<u16>,
}

/// Traces the carry through the call with `assignment`. It is irrelevant if it is overwritten unused
/// while all calls still take the same path.
fn trace_carry(context: &ProofContext, assignment: &Assignment) -> CarryTrace {
    let (carry, carry_label, input_label) =
        (context.get_carry(), TaintSet::only(0), TaintSet::only(1));
    let mut taint = TaintState::default();
    for &location in context.inputs().iter().flat_map(|input| &input.locations) {
        if let Lvalue::Register(register) = location {
            taint.set_register_labels(register, input_label);
        }
        (location.addresses())
            .for_each(|at| taint.set_byte_labels(at, input_label, &*context.entry));
    }
    taint.set_register_labels(carry, carry_label);
    let is_named = |phase| {
        let reads = |postcondition: &Expression| postcondition.reads_register(carry, phase);
        context.specification.expressions().any(reads)
    };
    let mut is_common_path =
        !context.has_input_in_a_chip && context.reference.is_none() && !is_named(StatePhase::Pre);
    let (mut user, mut is_overwritten) = (None, false);
    let returned = trace_call(context, assignment, &mut taint, &mut |step, taint| {
        let mut others = taint.clone();
        others.set_register_labels(carry, TaintSet::NONE);
        let sinks = step.sinks.unwrap_or_default();
        let decided = sinks.branch | sinks.address | sinks.output;
        if !((decided | others.in_registers() | others.in_memory()) & carry_label).is_empty() {
            user = Some(step.pc);
            return ControlFlow::Break(());
        }
        is_common_path &= step.sinks.is_some();
        is_overwritten = (taint.get_register_labels(carry) & carry_label).is_empty();
        if is_overwritten {
            return ControlFlow::Break(());
        }
        let has_write = (step.accesses.iter()).any(|access| matches!(access, EventKind::Write(..)));
        is_common_path &=
            (sinks.branch | sinks.output).is_empty() && (sinks.address.is_empty() || !has_write);
        ControlFlow::Continue(())
    });
    let is_unused = is_overwritten || returned.is_some() && !is_named(StatePhase::Post);
    CarryTrace {
        is_irrelevant: is_common_path && is_unused,
        user,
    }
}

/// The error, if the result differs with the other value of a carry that nothing has specified.
pub fn check_carry(run: &mut Run<'_>) -> Result<Option<Error>> {
    let (context, carry) = (&run.context, run.context.get_carry());
    let location = Lvalue::Register(carry);
    if context.specification.is_input(location)
        || run.session.is_carry_set_explicitly()
        || trace_carry(context, &Assignment::first(context.inputs())).is_irrelevant
    {
        return Ok(None);
    }
    let mut candidates = Vec::from_iter(list_traced_inputs(run));
    match run.find_influence(&[location], &Goal::AnyChange)? {
        symbolic::Influence::None => return Ok(None),
        symbolic::Influence::Witness(assignment, _) => candidates.push(assignment),
        _ => {}
    }
    let (context, value) = (&run.context, run.context.entry_cpu.get(carry));
    let setup = run.with_overrides(vec![(location, value ^ 1)]);
    let other = ProofContext::new(run.proof, run.session, &setup)?;
    let Some((assignment, difference)) =
        find_difference(run, &other, candidates).map_err(|error| {
            error.note(format!(
                "this is with CF={} on entry, which is tried because nothing specifies the carry",
                value ^ 1
            ))
        })?
    else {
        return Ok(None);
    };
    let user = trace_carry(context, &assignment).user;
    let mut input = assignment.to_named(context.inputs());
    input.0.push(NamedValue::decimal(carry.name, value ^ 1));
    let error = Error::failed(
        "the result depends on the incoming carry, CF, which is not an input",
    )
    .label(
        user.and_then(|pc| context.program.source_span_at(pc)),
        "this uses it",
    )
    .note(format!(
        "the calls started with CF={value}, and {input} {difference}"
    ))
    .help(format!(
        "set or clear the carry in the routine; if callers do, say so with `--for CF={value}` \
             or the step `{{ set = {{ CF = {value} }} }}`"
    ));
    Ok(Some(error))
}

/// An input for which `other` gives another result than `run`, and what it does there. The
/// `candidates` are tried first: they usually show it, and cost little even if they no longer return.
fn find_difference(
    run: &Run<'_>,
    other: &ProofContext,
    candidates: Vec<Assignment>,
) -> Result<Option<(Assignment, String)>> {
    let mut executors = [&run.context, other].map(Executor::new);
    for assignment in candidates {
        match [
            executors[0].find_failure(&assignment)?,
            executors[1].find_failure(&assignment)?,
        ] {
            [None, Some(_)] => return Ok(Some((assignment, "fails".into()))),
            [Some(_), None] => return Ok(Some((assignment, "passes".into()))),
            _ => {}
        }
    }
    let statistics = match run.cover(other, f64::INFINITY)? {
        Search::Complete(coverage) => coverage.statistics,
        Search::TooCostly(search) => return Err(search.to_error(other)),
    };
    if let Some(assignment) = run.find_new_failure(&statistics, |_| true)? {
        return Ok(Some((assignment, "fails".into())));
    }
    let count = statistics.count_counterexamples();
    if let Some((_, assignment)) = run.statistics.list_failures().next()
        && count != run.statistics.count_counterexamples()
    {
        let difference = format!("is from a run with {count} counterexamples");
        return Ok(Some((assignment.clone(), difference)));
    }
    if let (Some(budget), Some(cycles)) = (run.proof.max_cycles, statistics.cycles)
        && cycles.max.cast_unsigned() > budget.0
        && (run.statistics.cycles.iter()).all(|own| own.max.cast_unsigned() <= budget.0)
    {
        return Ok(Some((
            cycles.argmax,
            format!("takes {} cycles", cycles.max),
        )));
    }
    let mut hazards = statistics.observations.hazards.iter();
    let new_hazard = hazards.find(|(_, hazard)| {
        !run.statistics.observations.hazards.contains(hazard)
            && !hazard.is_allowed(&run.context.specification.allowances)
    });
    Ok(new_hazard
        .map(|(assignment, hazard)| (assignment.clone(), format!("raises {}", hazard.kind))))
}

/// Inputs whose calls cover the routine's instructions, and a few more unless an assumption could exclude them.
fn list_traced_inputs(run: &Run<'_>) -> BTreeSet<Assignment> {
    let (inputs, mut random) = (run.context.inputs(), fastrand::Rng::with_seed(0));
    let mut traced = run.statistics.observations.representatives.clone();
    traced.extend(
        run.statistics
            .cycles
            .as_ref()
            .map(|cycles| cycles.argmax.clone()),
    );
    if run.context.specification.assumptions.is_empty() {
        traced.extend([Assignment::first(inputs), Assignment::last(inputs)]);
        traced.extend((0..RANDOM_INPUT_COUNT).map(|_| Assignment::random(inputs, &mut random)));
    }
    traced
}

/// Collects the labels on what a postcondition reads after the call.
struct ResultTags<'a> {
    taint: &'a TaintState,
    labels: TaintSet,
}

impl<'m> ReadListener<dyn Machine + 'm> for ResultTags<'_> {
    fn on_register_read(&mut self, register: Register, phase: StatePhase) {
        if phase == StatePhase::Post {
            self.labels |= self.taint.get_register_labels(register);
        }
    }

    fn on_byte_read(&mut self, address: u16, phase: StatePhase, machine: &(dyn Machine + 'm)) {
        if phase == StatePhase::Post {
            self.labels |= self.taint.get_byte_labels(address, machine);
        }
    }
}

/// The registers that are not inputs and that reach a branch, an address, a chip or a postcondition of
/// `expect`, with their values on entry. The carry is among them only if it was set explicitly
/// or `depends_on_carry`, because [`check_carry`] decides that exactly.
pub fn list_dependencies(run: &Run<'_>, depends_on_carry: bool) -> NamedAssignment {
    let context = &run.context;
    let candidates = Vec::from_iter(
        list_registers(context.entry_cpu.kind()).filter(|&register| {
            !context.specification.is_input(Lvalue::Register(register))
                && (register != context.get_carry() || run.session.is_carry_set_explicitly())
        }),
    );
    let (inputs, mut dependencies) = (list_traced_inputs(run), Vec::new());
    for registers in candidates.chunks(TaintSet::LABEL_COUNT) {
        let (mut labels, mut instruction_count) = (TaintSet::NONE, 0);
        for assignment in &inputs {
            if instruction_count < MAX_TRACED_INSTRUCTIONS {
                labels |= trace_registers(run, registers, assignment, &mut instruction_count);
            }
        }
        dependencies.extend(labels.iter().map(|label| registers[label]));
    }
    dependencies.extend(depends_on_carry.then(|| context.get_carry()));
    let get_value =
        |register: Register| NamedValue::decimal(register.name, context.entry_cpu.get(register));
    NamedAssignment(dependencies.into_iter().map(get_value).collect())
}

/// The indices in `registers` of those that the call with `assignment` depends on.
fn trace_registers(
    run: &Run<'_>,
    registers: &[Register],
    assignment: &Assignment,
    instruction_count: &mut u64,
) -> TaintSet {
    let (context, mut taint) = (&run.context, TaintState::default());
    for (label, &register) in registers.iter().enumerate() {
        taint.set_register_labels(register, TaintSet::only(label));
    }
    let (mut labels, mut reached) = (TaintSet::NONE, CoverPointSet::default());
    let returned = trace_call(context, assignment, &mut taint, &mut |step, _| {
        let sinks = step.sinks.unwrap_or_default();
        labels |= sinks.branch | sinks.address | sinks.output;
        context.record_cover_points(step.pc, &*context.entry, &mut reached);
        *instruction_count += 1;
        ControlFlow::Continue(())
    });
    let Some(machine) = returned else {
        return labels;
    };
    let mut call = CallState {
        context,
        assignment,
        before: &*context.entry,
        after: &*machine,
        cycles: machine.now() - context.entry.now(),
        reached,
        listener: ResultTags {
            taint: &taint,
            labels,
        },
    };
    for postcondition in &context.specification.postconditions[..run.proof.postconditions.len()] {
        postcondition.is_true_in(&mut call);
    }
    (context.specification.measures.iter()).for_each(|measure| _ = measure.is_true_in(&mut call));
    (context.specification.outputs.iter()).for_each(|output| _ = call.read_output(output));
    call.listener.labels
}
