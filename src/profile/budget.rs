//! Limits on the cycles of a routine or a frame.

use std::ops::Range;

use beamcheck_machines::{Cycles, Machine};

use super::profiler::Profiler;
use super::report::Profile;
use crate::program::MappedAddress;
use crate::{Error, Result, Session};

/// The cycles past its budget for which an unfinished call is run, to measure its length.
const LOOKAHEAD_MARGIN: u64 = 1_000_000;
/// The cycles between checks that the call has returned.
const LOOKAHEAD_INTERVAL: u64 = 10_000;

/// The number of routines that a frame over its budget lists.
const MAX_SHOWN_ROUTINES: usize = 12;

/// The maximum cycles of routines and frames.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// Each routine, from [`Program::locate`](crate::Program::locate), and its maximum cycles per
    /// call: see [`Routine::longest`](super::Routine::longest).
    pub routines: Vec<(MappedAddress, Cycles)>,
    /// The maximum cycles per frame that are not spent [waiting](super::Profile::waiting).
    pub frame: Option<Cycles>,
}

/// Fails if `machine` has used a tape or a disk since it had counted `earlier_load_count`.
pub(crate) fn require_timed(earlier_load_count: usize, machine: &dyn Machine) -> Result<()> {
    if machine.count_untimed_loads() == earlier_load_count {
        return Ok(());
    }
    Err(Error::failed(
        "these cycles cannot be measured: they include a tape load or a disk access, whose time is not modelled",
    )
    .help("start the measurement after the load"))
}

impl Session {
    /// Runs `action`. Fails if a routine or a frame exceeded `budget` during it, or was never
    /// measured.
    pub fn within_budget<T>(
        &mut self,
        budget: &Budget,
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if *budget == Budget::default() {
            return action(self);
        }
        let routines = budget
            .routines
            .iter()
            .map(|&(address, _)| address)
            .collect();
        let (start, load_count) = (self.now(), self.machine().count_untimed_loads());
        let (result, profiler) = self.with_monitor(Profiler::new(self, routines), action);
        let value = result?;
        require_timed(load_count, self.machine())?;
        self.check_routine_budgets(&budget.routines, profiler.clone())?;
        if let Some(max_cycles) = budget.frame {
            self.check_frame_budget(max_cycles, start, profiler)?;
        }
        Ok(value)
    }

    /// Runs a copy of the session until the calls in progress have returned, so that none is
    /// truncated.
    fn check_routine_budgets(
        &self,
        budgets: &[(MappedAddress, Cycles)],
        mut profiler: Profiler,
    ) -> Result<()> {
        profiler.calls().set_cutoff(self.now());
        let mut lookahead = self.clone_without_monitors();
        while budgets.iter().any(|&(address, Cycles(max_cycles))| {
            (lookahead.now() - self.now()).0 < max_cycles.saturating_add(LOOKAHEAD_MARGIN)
                && profiler.calls().has_unfinished_call(address)
        }) {
            let result;
            (result, profiler) =
                lookahead.with_monitor(profiler, |session| session.cycles(LOOKAHEAD_INTERVAL));
            if lookahead.exit_code().is_some() {
                break;
            }
            result?;
        }
        let (profile, program) = (profiler.finish(lookahead.machine()), self.program());
        for &(address, Cycles(max_cycles)) in budgets {
            // A numeric address matches the routine of every bank.
            let routines = (profile.routines.iter())
                .filter(|routine| routine.entry.is_some_and(|entry| address.matches(entry)));
            let has_calls = routines.clone().any(|routine| routine.calls > 0);
            let slowest = routines.max_by_key(|routine| routine.longest);
            let address = slowest.and_then(|routine| routine.entry).unwrap_or(address);
            let name = program.symbolize(address);
            let error = match slowest {
                Some(routine) if routine.longest > max_cycles => {
                    let (cycles, start) = (routine.longest, routine.longest_at);
                    Error::failed(format!(
                        "{name} took {cycles} cycles, and its budget is {max_cycles}"
                    ))
                    .note(format!("that is counted from cycle {start}"))
                    .with_time(Cycles(start))
                }
                _ if has_calls => continue,
                _ => Error::failed(format!(
                    "{name} has a budget, but it never ran from its start"
                )),
            };
            return Err(error.label(program.find_source_span(address), "the routine"));
        }
        Ok(())
    }

    /// If no whole frame was measured, runs a copy of the session to the end of one.
    fn check_frame_budget(
        &self,
        Cycles(max_cycles): Cycles,
        start: Cycles,
        mut profiler: Profiler,
    ) -> Result<()> {
        let mut lookahead = self.clone_without_monitors();
        if profiler.has_only_partial_frame() {
            let result;
            (result, profiler) = lookahead.with_monitor(profiler, |session| session.frames(1));
            result?;
        }
        let machine = lookahead.machine();
        let unfinished_frame = (
            profiler.count_busy_cycles(machine.now()),
            machine.frames() + 1,
        );
        let profile = profiler.finish(machine);
        let frames = (profile.frames)
            .ok_or_else(|| Error::failed("frames have a budget, but none ended"))?;
        let (cycles, number) = unfinished_frame.max((frames.busiest, frames.busiest_frame));
        if cycles <= max_cycles {
            return Ok(());
        }
        let error = Error::failed(format!(
            "frame {number} worked for {cycles} cycles, and its budget is {max_cycles}"
        ));
        let Some((mut profile, end)) = self.profile_frame(number, start..lookahead.now()) else {
            return Err(error.note(format!("where the cycles of all frames went:\n{profile}")));
        };
        let omitted_count = profile.routines.len().saturating_sub(MAX_SHOWN_ROUTINES);
        profile.routines.truncate(MAX_SHOWN_ROUTINES);
        profile.frames = None;
        let omitted =
            (omitted_count > 0).then(|| format!(", with {omitted_count} smaller routines"));
        let omitted = omitted.unwrap_or_default();
        Err((error.with_time(end)).note(format!(
            "where the cycles of that frame went:\n{profile}{omitted}"
        )))
    }

    /// Replays the part of the frame `number` that lies in `window`. Returns its profile and its end.
    fn profile_frame(&self, number: u64, window: Range<Cycles>) -> Option<(Profile, Cycles)> {
        let recording = self.to_recording()?;
        let (mut session, mut playback) = recording.replay();
        playback.run_to(&mut session, window.start);
        while session.machine().frames() + 1 < number && playback.run_frame(&mut session) {}
        let end = session.machine().frame_end()?.min(window.end);
        let (_, profile) = session.profiled(|session| playback.run_to(session, end));
        (session.machine().frames() + 1 >= number).then(|| (profile, session.now()))
    }
}
