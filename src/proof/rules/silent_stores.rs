//! The rule that `preserves` and `changes` do not hold only because of an entry value.
//!
//! `ld b,8` and a `djnz` loop preserve B if it starts as 0, and a loop that clears one byte too many
//! changes nothing in memory that is clear. So those locations are made variables of the circuit,
//! or, where that is too costly, every input is run again with other values there.

use beamcheck_machines::{Access, Cycles, Region};

use super::rerun::{Rerun, Run, Variant, get_test_patterns, list_variants};
use crate::expression::Lvalue;
use crate::proof::Proof;
use crate::proof::assignment::Assignment;
use crate::proof::concrete::Executor;
use crate::proof::context::{Overrides, Setup};
use crate::proof::frame_condition::WritePolicy;
use crate::proof::statistics::Failure;
use crate::proof::symbolic::{Goal, Influence};
use crate::{Error, Result};

/// Fails if `preserves` or `changes` holds only because of a store of the existing value.
pub fn check(run: &mut Run<'_>) -> Result<()> {
    // What already has counterexamples does not hold at all.
    let failures = Vec::from_iter(run.statistics.list_failures().map(|(failure, _)| failure));
    for index in 0..run.proof.preserved.len() {
        if !failures.contains(&Failure::Postcondition(
            run.proof.postconditions.len() + index,
        )) {
            check_preserved(run, index)?;
        }
    }
    if !failures.contains(&Failure::FrameViolation) {
        check_stores_under_stack(run)?;
        check_restored_writes(run)?;
    }
    Ok(())
}

/// The proof with no postconditions. A register that counts a loop can make its calls 256 times as long.
fn strip_postconditions(run: &Run<'_>) -> Proof {
    Proof {
        inputs: run.proof.inputs.clone(),
        definitions: run.proof.definitions.clone(),
        assumptions: run.proof.assumptions.clone(),
        timeout: (run.proof.timeout).min(Cycles(256 * run.statistics.cycle_bound)),
        detects_hazards: false,
        ..Proof::of(run.proof.routine.clone())
    }
}

/// Finds entry values of `subject` and an input for which `proof` fails. `samples` are the values to
/// try if the solver cannot decide `goal`. A call from a state that the program is never in may
/// crash or hang, which shows nothing.
fn find_change(
    run: &mut Run<'_>,
    proof: &Proof,
    goal: &Goal,
    samples: [Overrides; 2],
    subject: &str,
) -> Result<Option<(Rerun, Assignment)>> {
    let timeout_note = format!(
        "some calls do not return with other starting values in {subject}, so those were not checked"
    );
    let locations = Vec::from_iter(samples[0].iter().map(|&(location, _)| location));
    let influence = run.find_influence(&locations, goal)?;
    if matches!(influence, Influence::OnlyTimeouts) {
        run.add_note(timeout_note.clone());
    }
    for Variant { overrides, witness } in list_variants(influence, samples) {
        let setup = Setup {
            overrides,
            checked_addresses: match goal {
                Goal::FrameViolation(addresses) => Some(addresses.clone()),
                _ => None,
            },
            ..Setup::default()
        };
        let timeout = witness
            .as_ref()
            .map_or(proof.timeout, |_| run.proof.timeout);
        let Ok(rerun) = run.rerun(&proof.clone().limit(timeout), &setup, witness.as_ref()) else {
            run.add_note(timeout_note.clone());
            continue;
        };
        let statistics = &rerun.statistics;
        let has_timeouts = (statistics.list_failures()).any(|(kind, _)| kind == Failure::NoReturn);
        let has_failures = !statistics.counterexamples.is_empty();
        if let Some(witness) = witness.filter(|_| has_failures && !has_timeouts) {
            return Ok(Some((rerun, witness)));
        }
        if has_timeouts
            && statistics.count_counterexamples() > run.statistics.count_counterexamples()
        {
            run.add_note(timeout_note.clone());
        }
        if rerun.is_partial {
            run.note_partial(&format!("the effect of other starting values in {subject}"));
        }
        if let Some(input) = run.find_new_failure(statistics, |kind| kind != Failure::NoReturn)? {
            return Ok(Some((rerun, input)));
        }
    }
    Ok(None)
}

fn check_preserved(run: &mut Run<'_>, index: usize) -> Result<()> {
    let (text, specification) = (&run.proof.preserved[index], &run.context.specification);
    let (location, name) = (
        specification.preserved[index],
        format!("`{}`", text.text().trim()),
    );
    let is_fixed_by_call = matches!(location, Lvalue::Register(register) if register.is_pc() || register.is_stack_pointer());
    if is_fixed_by_call || specification.is_input(location) {
        return Ok(());
    }
    let entry = &*run.context.entry;
    let is_settable = |address| match entry.region(address, Access::Read) {
        Region::Ram(_) => true,
        Region::Device => entry.is_latch(address),
        _ => false,
    };
    if !location.addresses().all(is_settable) {
        run.add_note(format!(
            "{name} was checked only with the value that it starts with"
        ));
        return Ok(());
    }
    let proof = strip_postconditions(run).preserves(text.clone());
    let [low, high] = [0, 1].map(|byte| get_test_patterns(2 * index + byte));
    let samples = [0, 1].map(|pattern| {
        vec![(
            location,
            u16::from_le_bytes([low[pattern], high[pattern]]) & location.max(),
        )]
    });
    let goal = Goal::PostconditionFailure(run.proof.postconditions.len() + index);
    if find_change(run, &proof, &goal, samples, &name)?.is_some() {
        let message = format!("{name} is preserved only because of the value that it starts with");
        let help = "save it in the routine, or make it an input with the values that it can have";
        return Err(text.locate(Error::failed(message)).help(help));
    }
    Ok(())
}

fn check_restored_writes(run: &mut Run<'_>) -> Result<()> {
    let Some(condition) = &run.context.frame_condition else {
        return Ok(());
    };
    let mut addresses = Vec::from_iter(run.statistics.observations.restored_writes.iter().copied());
    addresses.retain(|address| {
        !condition.return_address.contains(address)
            && run.context.find_input_byte(*address).is_none()
    });
    let Some(&first_address) = addresses.first() else {
        return Ok(());
    };
    let proof = Proof {
        changeable: run.proof.changeable.clone(),
        ..strip_postconditions(run)
    };
    let samples = [0, 1].map(|pattern| {
        let get_override = |(index, &address)| {
            (
                Lvalue::Byte(address),
                get_test_patterns(index)[pattern].into(),
            )
        };
        addresses.iter().enumerate().map(get_override).collect()
    });
    let subject = "the bytes that the routine writes and restores";
    let goal = Goal::FrameViolation(addresses);
    let Some((Rerun { context, .. }, input)) = find_change(run, &proof, &goal, samples, subject)?
    else {
        return Ok(());
    };
    let call = Executor::new(&context).run_on_machine(&input, None)?;
    let address = call
        .find_frame_violation(&context, &input)
        .unwrap_or(first_address);
    let message = format!(
        "{} stays the same only because of the value that it starts with",
        context.program.symbolize_address(address)
    );
    Err(report_write(
        run,
        message,
        call.written.get(&address).copied().flatten(),
    ))
}

/// The frame condition takes contiguous writes under the return address to be the stack.
fn check_stores_under_stack(run: &Run<'_>) -> Result<()> {
    let Some(condition) = &run.context.frame_condition else {
        return Ok(());
    };
    let (observations, program) = (&run.statistics.observations, &run.context.program);
    for (&address, &writer) in &observations.stores_under_stack {
        let is_named = (program.symbols().iter()).any(|(_, value)| value == i64::from(address));
        if is_named
            && condition.get_policy(address) != WritePolicy::Allowed
            && !observations.restored_writes.contains(&address)
        {
            let message = format!(
                "{} is written, and is a variable rather than part of the stack",
                program.symbolize_address(address)
            );
            return Err(report_write(run, message, Some(writer)));
        }
    }
    Ok(())
}

fn report_write(run: &Run<'_>, message: String, writer: Option<u16>) -> Error {
    let writer = writer.and_then(|pc| run.context.program.source_span_at(pc));
    Error::failed(message)
        .label(writer, "this writes it")
        .help("if that is meant, list it in `changes`")
}
