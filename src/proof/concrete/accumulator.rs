//! Accumulates the outcomes of single calls.

use std::collections::btree_map::Entry;

use super::executor::Executor;
use crate::proof::assignment::Assignment;
use crate::proof::distribution::DistributionBuilder;
use crate::proof::specification::Specification;
use crate::proof::statistics::{CounterexampleSet, Failure, FailureKey, Outcome, ProofStatistics};

pub struct Accumulator<'a> {
    specification: &'a Specification,
    statistics: ProofStatistics,
    input_count: u64,
    cycles: DistributionBuilder,
    reference_cycles: DistributionBuilder,
    measures: Vec<DistributionBuilder>,
}

impl<'a> Accumulator<'a> {
    pub fn new(specification: &'a Specification) -> Self {
        Self {
            specification,
            statistics: specification.create_statistics(),
            input_count: 0,
            cycles: DistributionBuilder::default(),
            reference_cycles: DistributionBuilder::default(),
            measures: vec![DistributionBuilder::with_histogram(); specification.measures.len()],
        }
    }

    /// Counts the latest call of `executor`, which had `outcome` for `assignment`.
    #[inline(always)]
    pub fn add(&mut self, assignment: &Assignment, outcome: Outcome, executor: &Executor<'_>) {
        self.input_count += 1;
        if outcome.failure != Some(Failure::NoReturn) {
            self.cycles.add(outcome.cycles.0.cast_signed(), assignment);
            if let Some(cycles) = executor.reference_cycles {
                self.reference_cycles
                    .add(cycles.0.cast_signed(), assignment);
            }
            for (builder, value) in self.measures.iter_mut().zip(&executor.results.measures) {
                value
                    .iter()
                    .for_each(|&value| builder.add(value, assignment));
            }
        }
        if let Some(key) = FailureKey::of(outcome) {
            self.add_counterexample(key, assignment);
        }
    }

    fn add_counterexample(&mut self, key: FailureKey, assignment: &Assignment) {
        let specification = self.specification;
        let features = specification.features.iter();
        let values = features.map(|&feature| specification.evaluate_feature(feature, assignment));
        match self.statistics.counterexamples.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(CounterexampleSet {
                    count: 1.into(),
                    smallest: assignment.clone(),
                    bounds: values.map(|value| (value, value)).collect(),
                });
            }
            Entry::Occupied(entry) => {
                let set = entry.into_mut();
                set.count += 1;
                if *assignment < set.smallest {
                    set.smallest.clone_from(assignment);
                }
                for ((min, max), value) in set.bounds.iter_mut().zip(values) {
                    (*min, *max) = (value.min(*min), value.max(*max));
                }
            }
        }
        if let Some(map) = &mut self.statistics.map {
            let axes = map.axes.each_ref();
            map.mark(
                axes.map(|axis| axis.find_cell(specification.decode(axis.input_index, assignment))),
            );
        }
    }

    pub fn finish(self) -> ProofStatistics {
        let (cycles, reference_cycles) = (self.cycles.finish(), self.reference_cycles.finish());
        let maxima = cycles
            .iter()
            .chain(&reference_cycles)
            .map(|cycles| cycles.max);
        ProofStatistics {
            input_count: self.input_count.into(),
            cycle_bound: maxima.max().unwrap_or_default().cast_unsigned(),
            cycles,
            reference_cycles,
            measures: (self.measures.into_iter().map(DistributionBuilder::finish)).collect(),
            ..self.statistics
        }
    }
}
