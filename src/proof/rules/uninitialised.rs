//! The rule that a proof's result does not depend on memory that nothing wrote.
//!
//! The monitors raise `uninitialised-read` only where such a byte decides a branch or reaches a
//! chip. In a proof it can also decide a postcondition. So those bytes are made variables of the
//! circuit, or, where that is too costly, every input is run again with other values there.

use std::collections::{BTreeMap, BTreeSet};

use beamcheck_machines::{Access, Region};

use super::rerun::{Run, Variant, get_test_patterns, list_variants};
use crate::Result;
use crate::expression::Lvalue;
use crate::hazards::{Hazard, Kind};
use crate::proof::assignment::Assignment;
use crate::proof::concrete::Executor;
use crate::proof::context::ProofContext;
use crate::proof::symbolic::Goal;

/// Adds the hazards that other values in the uninitialised bytes that calls read reveal.
pub fn apply(run: &mut Run<'_>) -> Result<()> {
    let reads = list_reads(run);
    if reads.is_empty() {
        return Ok(());
    }
    let samples = [0, 1, 2].map(|pattern| {
        let get_override = |(index, &(address, _)): (usize, &(u16, u16))| {
            let [first, second] = get_test_patterns(index);
            let value = [!run.context.entry.peek(address), first, second][pattern];
            (Lvalue::Byte(address), u16::from(value))
        };
        Vec::from_iter(reads.iter().enumerate().map(get_override))
    });
    let locations = Vec::from_iter(reads.iter().map(|&(address, _)| Lvalue::Byte(address)));
    let influence = run.find_influence(&locations, &Goal::NewFailure)?;
    for Variant { overrides, witness } in list_variants(influence, samples) {
        let setup = run.with_overrides(overrides);
        let rerun = run.rerun(run.proof, &setup, witness.as_ref())?;
        if rerun.is_partial {
            run.note_partial(
                "the effect of other values in the uninitialised bytes that calls read",
            );
        }
        let failure = run.find_new_failure(&rerun.statistics, |_| true)?;
        (run.statistics.observations.hazards).merge(rerun.statistics.observations.hazards);
        if let Some(assignment) = failure {
            let read = reads[find_responsible_read(run, &setup.overrides, &assignment)?];
            let hazard = build_hazard(&run.context, read);
            let hazards = &mut run.statistics.observations.hazards;
            if !hazards.contains(&hazard) {
                hazards.add(assignment, hazard);
            }
            break;
        }
    }
    Ok(())
}

/// Each uninitialised byte that could decide the result, and the instruction that reads it. There
/// are none if such a byte has already failed the proof.
fn list_reads(run: &Run<'_>) -> Vec<(u16, u16)> {
    let (context, observations) = (&run.context, &run.statistics.observations);
    let is_allowed = |hazard: &Hazard| hazard.is_allowed(&context.specification.allowances);
    let mut raised = observations.hazards.iter();
    if raised.any(|(_, hazard)| hazard.kind == Kind::UninitialisedRead && !is_allowed(hazard)) {
        return Vec::new();
    }
    // The routine as a whole is responsible for a byte that only a postcondition reads.
    let in_postconditions = (observations.postcondition_reads.iter())
        .filter(|&&address| context.contents[usize::from(address)].is_uninitialised)
        .filter(|&&address| matches!(context.entry.region(address, Access::Read), Region::Ram(_)));
    let routine = context.specification.routine;
    let mut reads = BTreeMap::from_iter(in_postconditions.map(|&address| (address, routine)));
    reads.extend(&observations.uninitialised_reads);
    // A gap in the program is loaded with it, and HLE firmware writes without triggering a watchpoint.
    let boot = context.program.machine();
    reads.retain(|&address, &mut pc| {
        !context.program.contains_address(address)
            && context.entry.peek(address) == boot.peek(address)
            && !is_allowed(&build_hazard(context, (address, pc)))
    });
    Vec::from_iter(reads)
}

/// The index of an override that, added to those before it, makes the call with `assignment` fail.
fn find_responsible_read(
    run: &Run<'_>,
    overrides: &[(Lvalue, u16)],
    assignment: &Assignment,
) -> Result<usize> {
    let (mut passing_count, mut failing_count) = (0_usize, overrides.len());
    while passing_count + 1 < failing_count {
        let count = passing_count.midpoint(failing_count);
        let setup = run.with_overrides(overrides[..count].to_vec());
        let context = ProofContext::new(run.proof, run.session, &setup)?;
        match Executor::new(&context).find_failure(assignment)? {
            Some(_) => failing_count = count,
            None => passing_count = count,
        }
    }
    Ok(passing_count)
}

fn build_hazard(context: &ProofContext, (address, pc): (u16, u16)) -> Hazard {
    Hazard {
        kind: Kind::UninitialisedRead,
        address: pc,
        site: context.program.map_address(&*context.entry, pc),
        source_span: context.program.source_span_at(pc),
        targets: BTreeSet::new(),
        detail: None,
        first_cycle: context.entry.now(),
        count: 1,
        message: format!(
            "nothing has written {}, but its value decides the proof",
            context.program.symbolize_address(address)
        ),
        advice: "write it before it is used, or make it an input".into(),
        note: None,
        related: None,
    }
}
