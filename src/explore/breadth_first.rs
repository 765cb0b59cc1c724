//! Breadth-first search. Threads expand the states of a level in parallel, and their successors are
//! merged in the order of a sequential search, so the result does not depend on the threads.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::path_tree::{PathId, PathTree};
use super::player::{ChoiceIndex, Player, PlayerPool, StateKey, Verdict};
use super::search::{Search, StopReason};
use crate::session::Checkpoint;

/// The number of steps for each thread between two merges.
const BATCH_STEP_COUNT: usize = 2048;

/// A checkpoint that counts against the budget while it exists.
struct CountedCheckpoint<'a> {
    checkpoint: Checkpoint,
    size: usize,
    total_size: &'a AtomicUsize,
}

impl Drop for CountedCheckpoint<'_> {
    fn drop(&mut self) {
        self.total_size.fetch_sub(self.size, Ordering::Relaxed);
    }
}

/// A state that has yet to be expanded. While checkpoints exceed their budget, it shares that of an
/// ancestor, and is reached from there by replay.
struct FrontierState<'a> {
    path: PathId,
    checkpoint: Arc<CountedCheckpoint<'a>>,
    checkpoint_path: PathId,
}

struct Successor<'a> {
    verdict: Verdict,
    key: StateKey,
    checkpoint: Option<CountedCheckpoint<'a>>,
}

pub(super) fn search(search: &mut Search<'_>, pool: &PlayerPool<'_>) {
    let total_size = AtomicUsize::new(0);
    let mut start = pool.take();
    search.visit(start.identify_state(), 0);
    let mut frontier = VecDeque::from([FrontierState {
        path: PathTree::ROOT,
        checkpoint: Arc::new(save(&start, &total_size)),
        checkpoint_path: PathTree::ROOT,
    }]);
    drop(start);
    let step_count = BATCH_STEP_COUNT * rayon::current_num_threads();
    let batch_length = step_count.div_ceil(search.exploration.choices.len());
    for depth in 1.. {
        if frontier.is_empty() {
            return;
        }
        if (search.exploration.limits.depth).is_some_and(|limit| depth > limit) {
            return search.stop_reason = StopReason::DepthLimit;
        }
        let mut remaining_count = frontier.len();
        while remaining_count > 0 {
            let batch = Vec::from_iter(frontier.drain(..batch_length.min(remaining_count)));
            remaining_count -= batch.len();
            let expansions: Vec<_> = (batch.par_iter())
                .map_init(
                    || pool.take(),
                    |player, state| expand(state, player, search, &total_size),
                )
                .collect();
            for (state, successors) in batch.into_iter().zip(expansions) {
                if let Some(stop_reason) = merge(search, &state, successors, depth, &mut frontier) {
                    return search.stop_reason = stop_reason;
                }
            }
            search.report_progress();
        }
    }
}

fn save<'a>(player: &Player<'_>, total_size: &'a AtomicUsize) -> CountedCheckpoint<'a> {
    let checkpoint = player.save();
    let size = checkpoint.estimate_size();
    total_size.fetch_add(size, Ordering::Relaxed);
    CountedCheckpoint {
        checkpoint,
        size,
        total_size,
    }
}

/// The successors of `state` in the order of the choices, up to the first finding. There are fewer
/// if the time runs out.
fn expand<'a>(
    state: &FrontierState<'_>,
    player: &mut Player<'_>,
    search: &Search<'_>,
    total_size: &'a AtomicUsize,
) -> Vec<Successor<'a>> {
    let replayed = (state.checkpoint_path != state.path).then(|| {
        player.session.restore(&state.checkpoint.checkpoint);
        for choice in search.paths.list_inputs(state.checkpoint_path, state.path) {
            (player.run_steps(choice, 1)).expect("this step has succeeded before");
        }
        player.save()
    });
    let checkpoint = replayed.as_ref().unwrap_or(&state.checkpoint.checkpoint);
    let choice_count = search.exploration.choices.len();
    let mut successors = Vec::<Successor<'_>>::with_capacity(choice_count);
    for choice in (0..choice_count as ChoiceIndex).take_while(|_| !search.is_out_of_time()) {
        player.session.restore(checkpoint);
        let verdict = player.play_step(choice);
        let key = player.identify_state();
        let is_kept = verdict == Verdict::Continue
            && !search.visited.contains(&key.hash)
            && successors.iter().all(|other| other.key.hash != key.hash)
            && total_size.load(Ordering::Relaxed) < search.get_checkpoint_budget();
        let is_finding = matches!(verdict, Verdict::Finding(_));
        successors.push(Successor {
            verdict,
            key,
            checkpoint: is_kept.then(|| save(player, total_size)),
        });
        if is_finding {
            break;
        }
    }
    successors
}

/// Adds the new `successors` of `state` to `frontier`. Returns the reason to stop, if there is one.
fn merge<'a>(
    search: &mut Search<'_>,
    state: &FrontierState<'a>,
    successors: Vec<Successor<'a>>,
    depth: u64,
    frontier: &mut VecDeque<FrontierState<'a>>,
) -> Option<StopReason> {
    let is_truncated = successors.len() < search.exploration.choices.len();
    for (choice, successor) in (0..).zip(successors) {
        search.record_step(&successor.verdict, |paths| {
            [paths.list_inputs(PathTree::ROOT, state.path), vec![choice]].concat()
        });
        let is_state = matches!(successor.verdict, Verdict::Continue | Verdict::Finding(_));
        let is_new = is_state && search.visit(successor.key, depth);
        if search.finding.is_some() {
            return Some(StopReason::Found);
        }
        if is_new {
            let path = search.paths.extend(state.path, choice);
            let (checkpoint, checkpoint_path) = match successor.checkpoint {
                Some(checkpoint) => (Arc::new(checkpoint), path),
                None => (state.checkpoint.clone(), state.checkpoint_path),
            };
            frontier.push_back(FrontierState {
                path,
                checkpoint,
                checkpoint_path,
            });
        }
    }
    match is_truncated {
        true => Some(StopReason::TimeLimit),
        false => search.is_out_of_memory().then_some(StopReason::MemoryLimit),
    }
}
