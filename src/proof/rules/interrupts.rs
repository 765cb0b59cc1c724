//! The rule that a proof holds with the interrupts that a call from the same state takes.
//!
//! The sandbox and the circuit have none. If one could come during a call, the proof is run again
//! with each such call on the whole machine.

use super::rerun::Run;
use crate::proof::concrete::Executor;
use crate::proof::context::{ProofContext, Setup};
use crate::proof::timing::MAX_SLOWDOWN;
use crate::{Error, Result};

/// Replaces the result of `run` with the one that interrupts give, if it may differ.
pub fn apply(run: &mut Run<'_>) -> Result<()> {
    let (context, statistics) = (&run.context, &run.statistics);
    let mut contexts = std::iter::once(context).chain(context.reference.as_deref());
    let is_interruptible = |context| may_be_interrupted(context, statistics.cycle_bound);
    if context.has_machine_time
        || !statistics.observations.has_missed_interrupt && !contexts.any(is_interruptible)
    {
        return Ok(());
    }
    let setup = Setup {
        forces_machine_time: true,
        ..Setup::default()
    };
    let rerun = run.rerun(run.proof, &setup, None)?;
    if !rerun.is_partial {
        run.adopt(rerun);
    } else if let Some(assignment) = run.find_new_failure(&rerun.statistics, |_| true)? {
        let input = assignment.to_named(context.inputs());
        return Err(Error::failed(format!(
            "the proof fails for {input} when the call takes the interrupt that is due"
        )));
    } else {
        (run.statistics.observations).merge(rerun.statistics.observations);
        run.note_partial("the effect of the interrupt that can come during a call");
    }
    Ok(())
}

/// Whether an interrupt can come during a call in the sandbox that takes `cpu_cycles`.
fn may_be_interrupted(context: &ProofContext, cpu_cycles: u64) -> bool {
    let window = context.windows.uninterrupted.0;
    let has_slow_memory = || (0..=u16::MAX).any(|address| context.entry.is_slow_address(address));
    context.sandbox.is_some()
        && (cpu_cycles > window || cpu_cycles * MAX_SLOWDOWN > window && has_slow_memory())
}

/// Adds a note if the slowest call takes longer on the whole machine than the cycles that were counted.
pub fn note_stolen_cycles(run: &mut Run<'_>) -> Result<()> {
    if let Some(cycles) = (run.statistics.cycles.as_ref()).filter(|_| !run.context.has_machine_time)
    {
        let call = Executor::new(&run.context).run_on_machine(&cycles.argmax, None)?;
        if call.outcome.cycles.0.cast_signed() > cycles.max {
            run.add_note(format!(
                "the cycles are the CPU's own: the slowest call takes {} on the whole machine, \
                 which is what `max_cycles` counts",
                call.outcome.cycles
            ));
        }
    }
    Ok(())
}
