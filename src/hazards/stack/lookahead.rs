//! Decides which leak candidates are leaks, by running a copy of the session further.

use beamcheck_machines::Cycles;

use super::candidate::{LeakCandidate, MIN_ENTRIES};
use super::drift::{MIN_LEVELS, attribute_leak, get_descent, is_recursion};
use super::leak_diagnostic::describe_leak;
use super::monitor::StackMonitor;
use crate::Session;
use crate::hazards::hazard::Hazard;
use crate::hazards::kind::Kind;

/// Runs a copy of `session` for long enough to show whether the stack unwinds. Returns the copy and
/// the midpoint of that run.
fn run_lookahead(session: &Session, is_recursion: bool) -> (Session, Cycles) {
    let second = u64::from(session.program().cycles_per_second());
    let horizon = match is_recursion {
        true => 60 * second,
        false => session.now().0.clamp(2 * second, 10 * second),
    };
    let mut future = session.clone_with_monitor::<StackMonitor>();
    // A fault ends the lookahead early, and the samples until then still count.
    _ = future.cycles(horizon);
    (future, session.now() + Cycles(horizon / 2))
}

/// The `stack-leak` hazards: the candidates that the lookahead does not clear.
pub fn find_leak_hazards(session: &Session) -> Vec<Hazard> {
    let candidates = |session: &Session| {
        session
            .monitor::<StackMonitor>()
            .map(|stack| stack.leaks.candidates.clone())
    };
    let mut leaks = candidates(session).unwrap_or_default();
    if leaks.iter().any(|candidate| !candidate.confirmed) {
        let now = session.now();
        let (future, halfway) = run_lookahead(session, leaks.iter().any(|leak| leak.is_recursion));
        let later = candidates(&future).unwrap_or_default();
        let is_leak = |later: &LeakCandidate| {
            let is_growing = later.deepest.time > halfway;
            let is_abandoned =
                later.last_seen >= now && later.count_passes() >= 2 * MIN_ENTRIES as u64;
            let may_be_in_use = later.may_be_fill() || later.is_recursion;
            later.confirmed || is_growing || is_abandoned && !may_be_in_use
        };
        leaks.retain(|leak| {
            later
                .iter()
                .any(|later| later.first.time == leak.first.time && is_leak(later))
        });
    }
    for found in find_drift_leaks(session) {
        // Both detectors may find one leak, and attribute it to different pushes of its pass.
        let is_same = |leak: &LeakCandidate| {
            leak.first.source == found.first.source || leak.confirmed && found.confirmed
        };
        if !leaks.iter().any(is_same) {
            leaks.push(found);
        }
    }
    let mut hazards: Vec<Hazard> = Vec::new();
    for leak in &leaks {
        let site = leak.first.source.site();
        match hazards.iter_mut().find(|hazard| hazard.site == site) {
            Some(hazard) => hazard.count += leak.count_passes(),
            None => hazards.push(Hazard {
                count: leak.count_passes(),
                ..describe_leak(leak, session).into_hazard(
                    Kind::StackLeak,
                    site,
                    leak.first.time,
                    session.program(),
                )
            }),
        }
    }
    hazards
}

/// The descents of the stack pointer that the lookahead does not clear.
fn find_drift_leaks(session: &Session) -> Vec<LeakCandidate> {
    let Some(stack) = session.monitor::<StackMonitor>() else {
        return Vec::new();
    };
    let levels = &stack.leaks.drift.levels;
    let is_unexplained = get_descent(levels).len() >= MIN_LEVELS - 1
        && levels.len() >= MIN_LEVELS
        && !stack
            .leaks
            .has_candidate_at(session.machine().cpu().stack_top());
    let is_recursion = is_unexplained && is_recursion(levels, session.machine());
    let future = is_unexplained.then(|| run_lookahead(session, is_recursion));
    let later = future
        .as_ref()
        .and_then(|(future, _)| future.monitor::<StackMonitor>());
    let later = &later.unwrap_or(stack).leaks.drift;

    let overflows = later
        .overflows
        .iter()
        .filter_map(|levels| attribute_leak(levels, true, session));
    // A fill by PUSH may end just above the program or the ROM.
    let mut leaks = Vec::from_iter(overflows.filter(|leak| !leak.may_be_fill()));
    if let Some((_, halfway)) = future {
        let is_growing = later
            .levels
            .iter()
            .filter(|level| level.time > halfway)
            .nth(1)
            .is_some();
        let is_abandoned = get_descent(&later.levels).len() >= 2 * MIN_ENTRIES && !is_recursion;
        let leak =
            (is_growing || is_abandoned).then(|| attribute_leak(&later.levels, false, session));
        leaks.extend(
            leak.flatten()
                .filter(|leak| is_growing || !leak.may_be_fill()),
        );
    }
    leaks
}
