//! The state that both strategies keep: what has been visited, what was found, and the limits.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};
use std::time::{Duration, Instant};

use super::definition::Exploration;
use super::path_tree::PathTree;
use super::player::{ChoiceIndex, Finding, StateKey, Verdict};
use super::plot::Point;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_LIMIT: u64 = 1024;
/// A higher memory limit could overflow the 32-bit indices of paths.
const MAX_MEMORY_LIMIT: u64 = 1 << 16;
/// An upper bound on the bytes of a visited state and of a path, while their containers grow.
const STATE_SIZE: usize = 120;
const PATH_SIZE: usize = 16;

/// How far a search has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The number of distinct states.
    pub state_count: u64,
    /// The number of steps played.
    pub step_count: u64,
    /// The length of the longest sequence.
    pub depth: u64,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    /// Every input has been tried in every state.
    Exhausted,
    /// It found a sequence.
    Found,
    /// Random play has made all its steps.
    RandomSteps,
    /// It reached [`Limits::depth`](super::Limits::depth).
    DepthLimit,
    /// It reached [`Limits::time`](super::Limits::time).
    TimeLimit,
    /// It reached [`Limits::memory`](super::Limits::memory).
    MemoryLimit,
}

/// A set of values that are hashes already.
pub(super) type HashValueSet = HashSet<u128, BuildHasherDefault<TruncatingHasher>>;

#[derive(Default)]
pub(super) struct TruncatingHasher(u64);

impl Hasher for TruncatingHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("only a u128 is hashed");
    }

    fn write_u128(&mut self, value: u128) {
        self.0 = value as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(super) struct Search<'a> {
    pub exploration: &'a Exploration,
    pub visited: HashValueSet,
    pub paths: PathTree,
    pub points: Vec<Point>,
    pub state_count: u64,
    pub step_count: u64,
    pub timeout_count: u64,
    pub depth: u64,
    /// The number of instruction addresses that random play has executed.
    pub instruction_count: Option<usize>,
    pub finding: Option<(Finding, Vec<ChoiceIndex>)>,
    pub stop_reason: StopReason,
    deadline: Option<Instant>,
    on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Search<'a> {
    pub fn new(
        exploration: &'a Exploration,
        start_time: Instant,
        on_progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        let default_time = exploration.random.is_none().then_some(DEFAULT_TIME_LIMIT);
        let time_limit = exploration.limits.time.or(default_time);
        Self {
            exploration,
            visited: HashValueSet::default(),
            paths: PathTree::new(),
            points: Vec::new(),
            state_count: 0,
            step_count: 0,
            timeout_count: 0,
            depth: 0,
            instruction_count: None,
            finding: None,
            stop_reason: StopReason::Exhausted,
            deadline: time_limit.and_then(|limit| start_time.checked_add(limit)),
            on_progress,
        }
    }

    /// Records a state at the end of a sequence of `depth` steps, and returns whether it is new.
    pub fn visit(&mut self, key: StateKey, depth: u64) -> bool {
        let is_new = self.visited.insert(key.hash);
        if is_new {
            self.state_count += 1;
            self.depth = self.depth.max(depth);
            (self.points).push(Point::new(key.values, depth));
        }
        is_new
    }

    /// Counts a step. If its `verdict` is a finding, records that with the result of `list_inputs`.
    pub fn record_step(
        &mut self,
        verdict: &Verdict,
        list_inputs: impl FnOnce(&PathTree) -> Vec<ChoiceIndex>,
    ) {
        self.step_count += 1;
        match verdict {
            Verdict::Finding(finding) => {
                let inputs = list_inputs(&self.paths);
                self.record_finding(finding.clone(), inputs);
            }
            Verdict::TimedOut => self.timeout_count += 1,
            Verdict::Continue | Verdict::Exited => {}
        }
    }

    pub fn record_finding(&mut self, finding: Finding, inputs: Vec<ChoiceIndex>) {
        (self.finding, self.stop_reason) = (Some((finding, inputs)), StopReason::Found);
    }

    /// The bytes that checkpoints may use. The visited states may use as many again.
    pub fn get_checkpoint_budget(&self) -> usize {
        let limit = (self.exploration.limits.memory).unwrap_or(DEFAULT_MEMORY_LIMIT);
        usize::try_from(limit.min(MAX_MEMORY_LIMIT) << 19).unwrap_or(usize::MAX)
    }

    /// This depends on counts alone, so that a search stops at the same state on any computer.
    pub fn is_out_of_memory(&self) -> bool {
        let size = self.visited.len() * STATE_SIZE + self.paths.node_count() * PATH_SIZE;
        size > self.get_checkpoint_budget()
    }

    pub fn is_out_of_time(&self) -> bool {
        (self.deadline).is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn report_progress(&self) {
        (self.on_progress)(Progress {
            state_count: self.state_count,
            step_count: self.step_count,
            depth: self.depth,
        });
    }
}
