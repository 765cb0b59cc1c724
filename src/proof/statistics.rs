//! The results of a search over some inputs. They merge in any order with the same result.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use beamcheck_machines::{CoverPointSet, Cycles};

use super::assignment::Assignment;
use super::count::Count;
use super::distribution::Distribution;
use super::map::CounterexampleMap;
use super::observations::Observations;

/// What was wrong with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The postcondition with this index was false. Those of `expect` come before those of `preserves`.
    Postcondition(usize),
    /// The postcondition with this index had no value, as when it divides by zero.
    Undefined(usize),
    /// It changed memory that `changes` does not list.
    FrameViolation,
    /// The `measure` with this index had no value.
    UndefinedMeasure(usize),
    /// The compared output with this index differed from the reference routine's.
    Mismatch(usize),
    /// The reference routine did not return within the timeout.
    ReferenceNoReturn,
    /// It did not return within the timeout.
    NoReturn,
}

/// The result of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub failure: Option<Failure>,
    pub reached: CoverPointSet,
    pub cycles: Cycles,
}

/// Longer calls share a key, which bounds the number of keys.
pub const MAX_KEY_CYCLES: Cycles = Cycles(4095);

/// Identifies counterexamples that fail alike. Equal cycles are a cheap sign of the same path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FailureKey {
    pub failure: Failure,
    pub reached: CoverPointSet,
    pub cycles: Cycles,
}

impl FailureKey {
    /// `None` if the call passed.
    #[inline]
    pub fn of(outcome: Outcome) -> Option<Self> {
        let failure = outcome.failure?;
        let (reached, cycles) = match failure {
            Failure::NoReturn => (CoverPointSet::default(), Cycles(0)),
            _ => (outcome.reached, outcome.cycles.min(MAX_KEY_CYCLES)),
        };
        Some(Self {
            failure,
            reached,
            cycles,
        })
    }
}

/// A quantity whose range over a group of counterexamples is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// The decoded value of the input with this index.
    Value(usize),
    /// The absolute difference between two inputs.
    Distance(usize, usize),
}

/// A non-empty set of counterexamples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterexampleSet {
    pub count: Count,
    /// The smallest member if the set was counted, and otherwise any member.
    pub smallest: Assignment,
    /// The minimum and maximum of each [`Feature`] of the specification. Empty if they are unknown.
    pub bounds: Vec<(i64, i64)>,
}

impl CounterexampleSet {
    pub fn merge(&mut self, other: &Self) {
        self.count += &other.count;
        if other.smallest < self.smallest {
            self.smallest.clone_from(&other.smallest);
        }
        self.bounds.truncate(other.bounds.len());
        for ((min, max), &(other_min, other_max)) in self.bounds.iter_mut().zip(&other.bounds) {
            (*min, *max) = (other_min.min(*min), other_max.max(*max));
        }
    }
}

#[derive(Debug)]
pub struct ProofStatistics {
    /// The inputs that satisfy the assumptions.
    pub input_count: Count,
    /// Over the calls that returned.
    pub cycles: Option<Distribution>,
    /// The same for the reference routine, where both returned.
    pub reference_cycles: Option<Distribution>,
    /// Whether finding the cycles of some calls was too costly, so that there are no distributions of them.
    pub are_cycles_unknown: bool,
    /// No call of either routine that returned took more cycles.
    pub cycle_bound: u64,
    /// One for each `measure`.
    pub measures: Vec<Option<Distribution>>,
    pub counterexamples: BTreeMap<FailureKey, CounterexampleSet>,
    pub map: Option<CounterexampleMap>,
    pub observations: Observations,
    /// The estimated cost of the search, in work units.
    pub work: f64,
}

impl ProofStatistics {
    /// The statistics of no inputs, with an empty `map`.
    pub fn new(measure_count: usize, map: Option<CounterexampleMap>) -> Self {
        Self {
            input_count: Count::ZERO,
            cycles: None,
            reference_cycles: None,
            are_cycles_unknown: false,
            cycle_bound: 0,
            measures: vec![None; measure_count],
            counterexamples: BTreeMap::new(),
            map,
            observations: Observations::default(),
            work: 0.0,
        }
    }

    pub fn count_counterexamples(&self) -> Count {
        self.counterexamples.values().map(|set| &set.count).sum()
    }

    /// The smallest input for each key.
    pub fn list_failures(&self) -> impl Iterator<Item = (Failure, &Assignment)> {
        (self.counterexamples.iter()).map(|(key, set)| (key.failure, &set.smallest))
    }

    pub fn add_counterexamples(&mut self, key: FailureKey, set: CounterexampleSet) {
        match self.counterexamples.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(set),
            Entry::Occupied(entry) => entry.into_mut().merge(&set),
        }
    }

    /// Adds the statistics of disjoint inputs.
    pub fn merge(&mut self, other: Self) {
        self.input_count += &other.input_count;
        Distribution::merge(&mut self.cycles, other.cycles);
        Distribution::merge(&mut self.reference_cycles, other.reference_cycles);
        self.are_cycles_unknown |= other.are_cycles_unknown;
        if self.are_cycles_unknown {
            (self.cycles, self.reference_cycles) = (None, None);
        }
        self.cycle_bound = self.cycle_bound.max(other.cycle_bound);
        for (measure, other) in self.measures.iter_mut().zip(other.measures) {
            Distribution::merge(measure, other);
        }
        for (key, set) in other.counterexamples {
            self.add_counterexamples(key, set);
        }
        self.map = (self.map.take().zip(other.map)).map(|(map, other)| map.merge(&other));
        self.observations.merge(other.observations);
        self.work += other.work;
    }
}
