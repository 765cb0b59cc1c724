//! Failing and passing inputs around one counterexample.

use std::collections::HashSet;

use beamcheck_machines::Cycles;

use crate::proof::assignment::Assignment;
use crate::proof::concrete::Executor;
use crate::proof::input::Input;
use crate::proof::statistics::Failure;

/// Neighbours differ in one of at most this many inputs.
const MAX_VARIED_INPUT_COUNT: usize = 32;
const MAX_PAIR_COUNT: usize = 10;
/// Sampling stops after this many of the executor's work units.
const MAX_WORK: u64 = 20_000_000;

pub struct Sample {
    pub assignment: Assignment,
    pub cycles: Cycles,
    /// The outputs of the reference routine, if there is one.
    pub expected_outputs: Vec<u32>,
}

#[derive(Default)]
pub struct Samples {
    /// Inputs with the counterexample's failure. The first is the counterexample itself.
    pub failing: Vec<Sample>,
    /// The nearest come first.
    pub passing: Vec<Sample>,
}

struct Sampler<'a, 'c> {
    executor: &'a mut Executor<'c>,
    inputs: &'a [Input],
    work_limit: u64,
    failure: Option<Failure>,
    tried: HashSet<Assignment>,
    samples: Samples,
}

impl Samples {
    /// Tries the neighbours of `counterexample`, then `walk_length` seeded random changes to the
    /// samples so far.
    pub fn collect(
        executor: &mut Executor<'_>,
        inputs: &[Input],
        counterexample: &Assignment,
        walk_length: usize,
    ) -> Self {
        let mut sampler = Sampler {
            work_limit: executor.work + MAX_WORK,
            executor,
            inputs,
            failure: None,
            tried: HashSet::new(),
            samples: Self::default(),
        };
        sampler.try_input(counterexample.clone());
        if sampler.samples.failing.is_empty() || inputs.is_empty() {
            return sampler.samples;
        }
        let stride = inputs.len().div_ceil(MAX_VARIED_INPUT_COUNT);
        for distance in (0..32).flat_map(|power| [-1 << power, 1 << power]) {
            for index in (0..inputs.len()).step_by(stride) {
                if let Some(rank) = offset_rank(counterexample, inputs, index, distance) {
                    let mut neighbour = counterexample.clone();
                    neighbour.set_rank(inputs, index, rank);
                    sampler.try_input(neighbour);
                }
            }
        }
        // A comparison of two inputs changes at one exact distance, which a walk may miss.
        let max_distance = (walk_length / 64) as i64;
        let pairs = (1..inputs.len()).flat_map(|index| (0..index).map(move |other| (index, other)));
        for (index, other) in pairs.take(MAX_PAIR_COUNT) {
            for distance in -max_distance..=max_distance {
                let rank = offset_rank(counterexample, inputs, other, distance);
                if let Some(rank) = rank.filter(|&rank| rank < inputs[index].value_count()) {
                    let mut neighbour = counterexample.clone();
                    neighbour.set_rank(inputs, index, rank);
                    sampler.try_input(neighbour);
                }
            }
        }
        sampler.try_input(Assignment::first(inputs));
        sampler.try_input(Assignment::last(inputs));
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..walk_length {
            let assignment = sampler.choose_next(&mut random);
            sampler.try_input(assignment);
        }
        sampler.samples
    }
}

/// The rank at `distance` from that of the input `index`, if its domain has one.
fn offset_rank(
    assignment: &Assignment,
    inputs: &[Input],
    index: usize,
    distance: i64,
) -> Option<u64> {
    (assignment.get_rank(index).checked_add_signed(distance))
        .filter(|&rank| rank < inputs[index].value_count())
}

impl Sampler<'_, '_> {
    /// An input that is excluded, raises an error or has another failure is no sample.
    fn try_input(&mut self, assignment: Assignment) {
        if self.executor.work > self.work_limit || !self.tried.insert(assignment.clone()) {
            return;
        }
        let Ok(Some(outcome)) = self.executor.run(&assignment) else {
            return;
        };
        self.failure = self.failure.or(outcome.failure);
        let samples = match outcome.failure {
            None => &mut self.samples.passing,
            failure if failure == self.failure => &mut self.samples.failing,
            Some(_) => return,
        };
        samples.push(Sample {
            assignment,
            cycles: outcome.cycles,
            expected_outputs: self.executor.reference_outputs().to_vec(),
        });
    }

    fn choose_next(&self, random: &mut fastrand::Rng) -> Assignment {
        let (inputs, Samples { failing, passing }) = (self.inputs, &self.samples);
        let pool = match random.u8(..8) {
            0 => return Assignment::random(inputs, random),
            1..=3 if !passing.is_empty() => passing,
            _ => failing,
        };
        let mut assignment = pool[random.usize(..pool.len())].assignment.clone();
        let [index, other] = [(); 2].map(|()| random.usize(..inputs.len()));
        let (count, old_rank) = (inputs[index].value_count(), assignment.get_rank(index));
        let max_distance = 1 << random.u8(..6);
        let small_distance = random.i64(-max_distance..=max_distance);
        // Comparisons change at nearly equal values, which uniform choices seldom give.
        let rank = match random.u8(..4) {
            0 => offset_rank(&assignment, inputs, index, small_distance),
            1 | 2 => offset_rank(&assignment, inputs, other, small_distance),
            _ => None,
        };
        let rank = (rank.filter(|&rank| rank < count)).unwrap_or_else(|| random.u64(..count));
        assignment.set_rank(inputs, index, rank);
        let distance = rank.cast_signed() - old_rank.cast_signed();
        // Moving or exchanging two inputs keeps their distance.
        let other_rank = match random.u8(..4) {
            0 => offset_rank(&assignment, inputs, other, distance),
            1 => Some(old_rank).filter(|&rank| rank < inputs[other].value_count()),
            _ => None,
        };
        if let Some(rank) = other_rank {
            assignment.set_rank(inputs, other, rank);
        }
        assignment
    }
}
