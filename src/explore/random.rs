//! Seeded random play, guided by novelty.
//!
//! A round plays a fixed number of episodes in parallel, and merges them in order, so the result
//! does not depend on the threads. A state that showed something new joins a corpus, from which
//! later episodes start, and keys that led to new code are pressed more often.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;

use beamcheck_machines::{Access, Event, EventKind, Machine, Region, WatchFlags};
use fastrand::Rng;
use rayon::prelude::*;

use super::definition::RandomPlay;
use super::path_tree::{PathId, PathTree};
use super::player::{ChoiceIndex, Finding, NO_KEY, Player, PlayerPool, StateKey, Verdict};
use super::search::{Search, StopReason};
use super::shrink;
use crate::session::{Checkpoint, Monitor, WatchpointHandle};

const EPISODES_PER_ROUND: usize = 16;
/// An episode has 2^4 to 2^9 steps, and a key is held for 2^0 to 2^5.
const EPISODE_LENGTH_BITS: [u32; 2] = [4, 9];
const HOLD_LENGTH_BITS: [u32; 2] = [0, 5];
/// The number of its last novel states that an episode offers to the corpus.
const MAX_CANDIDATE_COUNT: usize = 3;
const MAX_CORPUS_LENGTH: usize = 2048;
/// The number of labelled bytes whose values count as novelty.
const MAX_VARIABLE_COUNT: usize = 1024;
/// A key that leads to new code gains this much weight, up to a maximum. Each starts with 1.
const WEIGHT_STEP: usize = 4;
const MAX_WEIGHT: usize = 32;

/// Something that play can show for the first time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Instruction(u16),
    /// A labelled byte has this value. This is used when there are no `state` expressions.
    Variable(u16, u8),
    State(u128),
}

/// Lists each address when it is executed for the first time in a sequence.
#[derive(Clone, Default)]
struct NewCodeMonitor(Vec<u16>);

impl Monitor for NewCodeMonitor {
    fn start(&mut self, _: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        watchpoints.set_all(|_| WatchFlags::EXECUTE);
    }

    fn events(
        &mut self,
        events: &[Event],
        _: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        for event in events {
            if let EventKind::Execute(address) = event.kind {
                watchpoints.set(address, WatchFlags::NONE);
                self.0.push(address);
            }
        }
    }
}

/// A state from which an episode can start.
#[derive(Clone)]
struct Origin {
    checkpoint: Arc<Checkpoint>,
    path: PathId,
    depth: u64,
}

struct PlayedStep {
    choice: ChoiceIndex,
    verdict: Verdict,
    key: StateKey,
    /// The features that neither earlier rounds nor earlier steps of the episode have shown.
    features: Vec<Feature>,
    /// The state after it, if it is among the last novel ones or ends the episode.
    checkpoint: Option<Checkpoint>,
}

struct Campaign {
    random: Rng,
    features: HashSet<Feature>,
    /// The addresses of the labelled bytes.
    variables: Vec<u16>,
    weights: Vec<usize>,
    /// The origins, and how often each has been chosen.
    corpus: Vec<(Origin, u32)>,
    /// Where each episode of the last round ended.
    ends: [Option<Origin>; EPISODES_PER_ROUND],
}

pub(super) fn play(search: &mut Search<'_>, pool: &mut PlayerPool<'_>, random_play: RandomPlay) {
    let mut start = pool.start.clone();
    search.visit(start.identify_state(), 0);
    start.session.add_monitor(NewCodeMonitor::default());
    let origin = Origin {
        checkpoint: Arc::new(start.save()),
        path: PathTree::ROOT,
        depth: 0,
    };
    let mut campaign = Campaign {
        random: Rng::with_seed(random_play.seed),
        features: HashSet::new(),
        variables: list_variables(&start),
        weights: vec![1; search.exploration.choices.len()],
        corpus: vec![(origin, 0)],
        ends: Default::default(),
    };
    campaign.play_rounds(search, pool, random_play.step_count);
    // A hazard near the start must not hide a crash, so the remaining steps look for one.
    let is_minor = |(finding, _): &mut (Finding, _)| matches!(finding, Finding::Hazard(kind, _) if !kind.is_crash());
    if search.exploration.reach.is_none()
        && let Some(hazard) = search.finding.take_if(is_minor)
    {
        pool.set_tolerates_hazards(true);
        campaign.play_rounds(search, pool, random_play.step_count);
        if search.finding.is_none() {
            pool.set_tolerates_hazards(false);
            search.record_finding(hazard.0, hazard.1);
        }
    }
    let features = campaign.features.iter();
    search.instruction_count =
        Some((features.filter(|feature| matches!(feature, Feature::Instruction(_)))).count());
    if let Some((finding, inputs)) = &mut search.finding {
        shrink::shrink_inputs(pool, finding, inputs);
    }
}

fn list_variables(player: &Player<'_>) -> Vec<u16> {
    let (session, has_state) = (&player.session, !player.exploration.state.is_empty());
    let addresses = (session.program().symbols().iter())
        .filter_map(|(_, value)| u16::try_from(value).ok())
        .filter(|&address| {
            let site = session.program().map_address(session.machine(), address);
            matches!(
                session.machine().region(address, Access::Write),
                Region::Ram(_)
            ) && !session
                .program()
                .find_line(site)
                .is_some_and(|line| line.is_code)
        });
    let count = if has_state { 0 } else { MAX_VARIABLE_COUNT };
    Vec::from_iter(BTreeSet::from_iter(addresses).into_iter().take(count))
}

/// A number from 2^`low` to 2^`high`, whose logarithm is about uniform.
fn draw_length(random: &mut Rng, [low, high]: [u32; 2]) -> u64 {
    let bits = random.u32(low..high);
    random.u64(1 << bits..=2 << bits)
}

impl Campaign {
    /// Plays until `search` has a finding or `step_count` steps, or reaches a limit.
    fn play_rounds(&mut self, search: &mut Search<'_>, pool: &PlayerPool<'_>, step_count: u64) {
        search.stop_reason = loop {
            match step_count - search.step_count {
                _ if search.finding.is_some() => break StopReason::Found,
                0 => break StopReason::RandomSteps,
                _ if search.exploration.limits.depth == Some(0) => break StopReason::DepthLimit,
                _ if search.is_out_of_time() => break StopReason::TimeLimit,
                _ if search.is_out_of_memory() => break StopReason::MemoryLimit,
                remaining_count => self.play_round(search, pool, remaining_count),
            }
            search.report_progress();
        };
    }

    fn play_round(&mut self, search: &mut Search<'_>, pool: &PlayerPool<'_>, mut step_count: u64) {
        let max_depth = search.exploration.limits.depth.unwrap_or(u64::MAX);
        let episodes = Vec::from_iter((0..EPISODES_PER_ROUND).map(|index| {
            let origin = self.choose_origin(index);
            let length = draw_length(&mut self.random, EPISODE_LENGTH_BITS);
            let length = length.min(step_count).min(max_depth - origin.depth);
            step_count -= length;
            (origin, self.choose_inputs(length as usize))
        }));
        let results: Vec<_> = (episodes.par_iter().with_max_len(1))
            .map(|(origin, inputs)| self.play_episode(&mut pool.take(), origin, inputs, search))
            .collect();
        for (index, ((origin, _), steps)) in episodes.into_iter().zip(results).enumerate() {
            if search.finding.is_none() {
                self.ends[index] = self.merge_episode(search, origin, steps, max_depth);
            }
        }
        let size = self.corpus[0].0.checkpoint.estimate_size();
        let max_length = (search.get_checkpoint_budget() / size).clamp(1, MAX_CORPUS_LENGTH);
        if self.corpus.len() > max_length {
            self.corpus[1..].sort_by_key(|&(_, count)| count);
            self.corpus.truncate(max_length);
        }
    }

    /// Half of the episodes mostly continue their predecessors, which reaches deep states sooner.
    fn choose_origin(&mut self, episode_index: usize) -> Origin {
        let continues = episode_index.is_multiple_of(2) && self.random.u8(..32) > 0;
        if let Some(end) = self.ends[episode_index].take().filter(|_| continues) {
            return end;
        }
        let indices = [(); 3].map(|()| self.random.u32(..self.corpus.len() as u32) as usize);
        let index = indices
            .into_iter()
            .min_by_key(|&index| self.corpus[index].1);
        let (origin, count) = &mut self.corpus[index.unwrap_or_default()];
        *count += 1;
        origin.clone()
    }

    fn choose_inputs(&mut self, length: usize) -> Vec<ChoiceIndex> {
        let (mut inputs, total_weight) = (Vec::new(), self.weights.iter().sum::<usize>());
        while inputs.len() < length {
            let mut remainder = self.random.u32(..total_weight as u32) as usize;
            let choice = self.weights.iter().position(|&weight| {
                let is_chosen = remainder < weight;
                remainder = remainder.saturating_sub(weight);
                is_chosen
            });
            // Many programs wait for a key to be released.
            let choice = choice.filter(|_| self.random.u8(..4) > 0);
            let hold_length = draw_length(&mut self.random, HOLD_LENGTH_BITS) as usize;
            let choice = choice.map_or(NO_KEY, |choice| choice as ChoiceIndex);
            inputs.resize(length.min(inputs.len() + hold_length), choice);
        }
        inputs
    }

    fn play_episode(
        &self,
        player: &mut Player<'_>,
        origin: &Origin,
        inputs: &[ChoiceIndex],
        search: &Search<'_>,
    ) -> Vec<PlayedStep> {
        player.session.restore(&origin.checkpoint);
        let (mut steps, mut candidates) = (Vec::<PlayedStep>::new(), VecDeque::new());
        let (mut seen, mut values) = (HashSet::new(), vec![None; self.variables.len()]);
        for &choice in inputs.iter().take_while(|_| !search.is_out_of_time()) {
            let (verdict, key) = (player.play_step(choice), player.identify_state());
            let monitor = player.session.monitor_mut::<NewCodeMonitor>();
            let addresses = monitor.into_iter().flat_map(|monitor| monitor.0.drain(..));
            let mut features = Vec::from_iter(addresses.map(Feature::Instruction));
            if !player.exploration.state.is_empty() && !search.visited.contains(&key.hash) {
                features.push(Feature::State(key.hash));
            }
            for (&address, old_value) in self.variables.iter().zip(&mut values) {
                let value = player.session.machine().peek_variable(address);
                if old_value.replace(value) != Some(value) {
                    features.push(Feature::Variable(address, value));
                }
            }
            features.retain(|feature| !self.features.contains(feature) && seen.insert(*feature));
            let is_last = steps.len() + 1 == inputs.len();
            let is_kept = verdict == Verdict::Continue && (is_last || !features.is_empty());
            if is_kept {
                candidates.push_back(steps.len());
            }
            if let Some(index) = (candidates.len() > MAX_CANDIDATE_COUNT)
                .then(|| candidates.remove(0))
                .flatten()
            {
                steps[index].checkpoint = None;
            }
            let checkpoint = is_kept.then(|| player.save());
            steps.push(PlayedStep {
                choice,
                verdict,
                key,
                features,
                checkpoint,
            });
            if steps[steps.len() - 1].verdict != Verdict::Continue {
                break;
            }
        }
        steps
    }

    /// Records the `steps` of an episode, and returns its last state if play can go on from there.
    fn merge_episode(
        &mut self,
        search: &mut Search<'_>,
        Origin {
            mut path,
            mut depth,
            ..
        }: Origin,
        steps: Vec<PlayedStep>,
        max_depth: u64,
    ) -> Option<Origin> {
        let mut end = None;
        for step in steps {
            (path, depth) = (search.paths.extend(path, step.choice), depth + 1);
            search.record_step(&step.verdict, |paths| {
                paths.list_inputs(PathTree::ROOT, path)
            });
            let is_state = matches!(step.verdict, Verdict::Continue | Verdict::Finding(_));
            let is_new_state = is_state && search.visit(step.key, depth);
            search.depth = search.depth.max(depth);
            let (mut is_novel, mut has_new_code) = (false, false);
            for feature in step.features {
                let is_new = match feature {
                    Feature::State(_) => is_new_state,
                    _ => self.features.insert(feature),
                };
                is_novel |= is_new;
                has_new_code |= is_new && matches!(feature, Feature::Instruction(_));
            }
            if has_new_code {
                let weight = &mut self.weights[usize::from(step.choice)];
                *weight = MAX_WEIGHT.min(*weight + WEIGHT_STEP);
            }
            let checkpoint = step.checkpoint.filter(|_| depth < max_depth).map(Arc::new);
            end = checkpoint.map(|checkpoint| Origin {
                checkpoint,
                path,
                depth,
            });
            (self.corpus).extend(end.clone().filter(|_| is_novel).map(|origin| (origin, 0)));
        }
        end
    }
}
