//! The leaks that watching new pushes cannot find: large ones, and those within a depth that the
//! stack has reached before.
//!
//! The stack pointer is sampled at each tick, and at each call after it has been moved to a new
//! depth. If it keeps going down, a snapshot is single-stepped to find the instruction whose bytes are left.

use std::sync::Arc;

use beamcheck_machines::{Access, Cycles, Machine, Region};

use super::candidate::{LeakCandidate, MIN_ENTRIES, WINDOW_BYTES, has_recursive_calls};
use super::push::{Push, PushSource};
use super::replay::list_live_pushes;
use crate::{Program, Session};

/// The number of levels that make a candidate.
pub(super) const MIN_LEVELS: usize = 6;
/// A snapshot is taken at one level in this many.
const SNAPSHOT_INTERVAL: usize = 4;
/// A snapshot is dropped once this many levels lie under it.
const SNAPSHOT_LIFETIME: usize = 12;
/// A 6502's stack can overflow over and over.
const MAX_OVERFLOWS: usize = 4;

/// A sample of the stack pointer. No later sample has been above it.
#[derive(Clone)]
pub(super) struct Level {
    /// The address of the top of the stack. A Z80's SP of 0 is `$10000`.
    top: u32,
    pub time: Cycles,
    snapshot: Option<Arc<dyn Machine>>,
}

#[derive(Clone, Default)]
pub(super) struct DriftSampler {
    /// Highest first.
    pub levels: Vec<Level>,
    /// The levels of each descent that came within one step of overflowing.
    pub overflows: Vec<Vec<Level>>,
}

/// The largest step between the last few `levels`.
fn get_recent_step(levels: &[Level]) -> u32 {
    let steps = levels
        .windows(2)
        .rev()
        .map(|pair| pair[0].top - pair[1].top);
    steps.take(MIN_LEVELS / 2).max().unwrap_or(0)
}

/// The suffix of `levels` after the last relocation of the stack.
pub(super) fn get_descent(levels: &[Level]) -> &[Level] {
    let max_step = 4 * get_recent_step(levels) + u32::from(WINDOW_BYTES);
    let relocation = levels
        .windows(2)
        .rposition(|pair| pair[0].top - pair[1].top > max_step);
    &levels[relocation.map_or(0, |index| index + 1)..]
}

impl DriftSampler {
    pub fn sample(&mut self, program: &Program, machine: &dyn Machine) {
        let top = u32::from(machine.cpu().stack_top().wrapping_sub(1)) + 1;
        let levels = &mut self.levels;
        levels.truncate(levels.partition_point(|level| level.top >= top));
        if levels.last().is_some_and(|level| level.top == top) {
            return;
        }
        let excess = (levels.len() + 1).checked_sub(MIN_LEVELS);
        let is_snapshot_due = excess.is_some_and(|excess| excess % SNAPSHOT_INTERVAL == 0);
        levels.push(Level {
            top,
            time: machine.now(),
            snapshot: is_snapshot_due.then(|| machine.clone_boxed().into()),
        });
        if let Some(index) = levels.len().checked_sub(SNAPSHOT_LIFETIME + 1) {
            levels[index].snapshot = None;
        }
        if excess.is_some()
            && self.overflows.len() < MAX_OVERFLOWS
            && is_about_to_overflow(top, get_recent_step(levels), program, machine)
        {
            self.overflows.push(std::mem::take(levels));
        }
    }
}

/// Whether the `step` bytes under `top` leave the stack's memory, or enter the program from outside.
fn is_about_to_overflow(top: u32, step: u32, program: &Program, machine: &dyn Machine) -> bool {
    let (start, is_outside) = (
        top.saturating_sub(step),
        !program.contains_address(top as u16),
    );
    let is_blocked = |address: u16| {
        is_outside && program.contains_address(address)
            || !matches!(machine.region(address, Access::Write), Region::Ram(_))
    };
    match program.model().cpu.stack_page() {
        Some(page) => start <= u32::from(*page.start()),
        None => start == 0 || (start..top).any(|address| is_blocked(address as u16)),
    }
}

/// Whether the stack, at the start of the descent in `levels`, has calls to one routine from two sites.
pub(super) fn is_recursion(levels: &[Level], machine: &dyn Machine) -> bool {
    let descent = get_descent(levels);
    let (first, later) = (&descent[0], &descent[descent.len().min(MIN_LEVELS) - 1]);
    has_recursive_calls(later.top as u16, (first.top - 1) as u16, machine)
}

/// The leak that explains the `levels` sampled up to the current time of `session`.
pub(super) fn attribute_leak(
    levels: &[Level],
    has_overflowed: bool,
    session: &Session,
) -> Option<LeakCandidate> {
    let levels = get_descent(levels);
    let past = &levels[..levels.partition_point(|level| level.time <= session.now())];
    let [first, .., last] = past.get(1..).filter(|_| past.len() >= MIN_LEVELS - 1)? else {
        return None;
    };
    let snapshot = levels.iter().find_map(|level| level.snapshot.as_deref());
    let level_period = (last.time - first.time).0 / (past.len() as u64 - 2);
    let max_duration = 10 * u64::from(session.program().cycles_per_second());
    let duration = Cycles(max_duration.min(5 * level_period));
    let mut pushes = snapshot.map_or_else(Vec::new, |snapshot| {
        list_live_pushes(session.program(), snapshot, duration)
    });
    // Of the instructions with several entries on the stack, the outermost is the cause. A call
    // that does not return explains an allocation that is not freed.
    pushes.sort_by_key(|push| matches!(push.source, PushSource::Adjustment(_)));
    // A Z80 that uses SP as a data pointer can move it round all of memory, to the same entries.
    let wraps = session.program().model().cpu.stack_page().is_some();
    let is_descending = |same: &[&Push]| same.is_sorted_by(|old, new| old.low > new.low);
    let entries = pushes.iter().find_map(|oldest| {
        let same = pushes.iter().filter(|push| push.source == oldest.source);
        Some(Vec::from_iter(same.take(MIN_ENTRIES)))
            .filter(|same| same.len() >= 3 && (wraps || is_descending(same)))
    });
    let (source, (stride, period)) = match entries {
        Some(entries) => {
            let mask = session.program().model().cpu.stack_pointer_mask();
            let gaps = (entries.windows(2)).map(|pair| {
                (
                    pair[0].low.wrapping_sub(pair[1].low) & mask,
                    pair[1].time - pair[0].time,
                )
            });
            (entries[0].source, gaps.min()?)
        }
        // The replay lacks the input that came later, which may be what drives the leak.
        None if past.len() >= 2 * MIN_ENTRIES => {
            let stride = (first.top - last.top) / (past.len() as u32 - 2);
            let machine = snapshot.unwrap_or(session.machine());
            let site = session.program().map_address(machine, machine.cpu().pc());
            (
                PushSource::Unknown(site),
                (stride as u16, Cycles(level_period)),
            )
        }
        None => return None,
    };
    let cpu = session.program().model().cpu;
    let [oldest, deepest] =
        [first, last].map(|level| Push::new(source, level.time, level.top as u16, 1, cpu));
    let stride = stride.max(1);
    Some(LeakCandidate {
        first: oldest,
        stride,
        period,
        found: deepest,
        deepest,
        entries: u64::from((first.top - last.top).div_ceil(stride.into())) + 1,
        sentinel: oldest.low,
        last_seen: last.time,
        confirmed: has_overflowed && past.len() == levels.len(),
        is_recursion: false,
    })
}
