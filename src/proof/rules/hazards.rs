//! Completes the rule that no call raises a hazard. The search itself replays most calls that could.

use super::rerun::Run;
use crate::proof::statistics::Failure;

/// Replays the slowest call, which spans the most of a frame, and some that do not return, which
/// the search leaves out. Notes what could not be detected.
pub fn replay_extreme_calls(run: &mut Run<'_>) {
    let Some(hazards) = &run.context.hazards else {
        return;
    };
    let statistics = &mut run.statistics;
    let timed_out = (statistics.counterexamples.iter())
        .filter(|(key, _)| key.failure == Failure::NoReturn)
        .map(|(_, set)| &set.smallest);
    for assignment in timed_out.chain(statistics.cycles.iter().map(|cycles| &cycles.argmax)) {
        hazards.replay(
            &run.context,
            assignment,
            &mut statistics.observations.hazards,
        );
    }
    if !hazards.knows_written_memory {
        run.add_note(
            "uninitialised memory was not checked, because the session ran without `watch_hazards`"
                .into(),
        );
    }
}
