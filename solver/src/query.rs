//! Questions about a circuit, and their answers.

use num_bigint::{BigInt, BigUint};

use crate::circuit::{Assignment, Bit, Vector};

/// How much work a part of a [`Query`] is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// None.
    Skip,
    /// A fraction of a second, or a share of an enumeration that another query requires.
    Optional,
    /// Up to the solver's time limit.
    Required,
}

/// Groups the assignments that satisfy `condition` by `key`, and summarises each group.
#[derive(Clone, Debug)]
pub struct Query {
    /// Selects the assignments.
    pub condition: Bit,
    /// Assignments are in one group if they agree on these bits.
    pub key: Vec<Bit>,
    /// The values for which each group has [`Statistics`].
    pub measures: Vec<Vector>,
    /// The effort for the list of groups, with their witnesses, minima and maxima.
    pub groups: Effort,
    /// The effort for counts and sums.
    pub counts: Effort,
    /// Whether [`Statistics::sum`] accompanies the counts.
    pub needs_sums: bool,
    /// Whether [`Group::witness`] is needed. If not, its value is unspecified.
    pub needs_witnesses: bool,
    /// The answer is incomplete if there are more groups than this.
    pub max_group_count: usize,
}

impl Query {
    /// Requires the count and the smallest witness of `condition`.
    pub fn new(condition: Bit) -> Self {
        Self {
            condition,
            key: Vec::new(),
            measures: Vec::new(),
            groups: Effort::Required,
            counts: Effort::Required,
            needs_sums: true,
            needs_witnesses: true,
            max_group_count: 1 << 16,
        }
    }

    /// Requires only the values of `key` that occur under `condition`, as for a map.
    pub fn projection(condition: Bit, key: Vec<Bit>) -> Self {
        Self {
            key,
            counts: Effort::Skip,
            needs_witnesses: false,
            ..Self::new(condition)
        }
    }

    /// Sets [`key`](Self::key).
    pub fn with_key(self, key: Vec<Bit>) -> Self {
        Self { key, ..self }
    }

    /// Sets [`measures`](Self::measures).
    pub fn with_measures(self, measures: Vec<Vector>) -> Self {
        Self { measures, ..self }
    }

    /// Sets [`measures`](Self::measures) whose sums are not needed.
    pub fn with_ranges(self, measures: Vec<Vector>) -> Self {
        Self {
            needs_sums: false,
            ..self.with_measures(measures)
        }
    }

    /// Sets [`groups`](Self::groups) and [`counts`](Self::counts).
    pub fn with_effort(self, groups: Effort, counts: Effort) -> Self {
        Self {
            groups,
            counts,
            ..self
        }
    }
}

/// The answer to a [`Query`]. Every value that it contains is exact.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// The groups, by ascending key. None is empty.
    pub groups: Vec<Group>,
    /// Whether all groups are listed, each with its smallest witness and its extremes.
    pub is_complete: bool,
    /// If required work exceeded the time limit, the time that enumeration would take on two cores.
    pub estimated_seconds: Option<f64>,
}

impl Answer {
    /// Whether no assignment satisfies the condition.
    pub fn is_unsatisfiable(&self) -> bool {
        self.is_complete && self.groups.is_empty()
    }

    /// The number of assignments that satisfy the condition, if they were all counted.
    pub fn sum_counts(&self) -> Option<BigUint> {
        let counts = self.groups.iter().map(|group| group.count.as_ref());
        self.is_complete.then(|| counts.sum()).flatten()
    }
}

/// The assignments that satisfy a query's condition and share a key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// The value of the key, whose first bit is the least significant.
    pub key: BigUint,
    /// The number of assignments, if they were counted.
    pub count: Option<BigUint>,
    /// One of the assignments: the smallest, if the answer is complete.
    pub witness: Assignment,
    /// An entry for each measure, which is present if the answer is complete.
    pub measures: Vec<Option<Statistics>>,
}

/// The values of one measure in one [`Group`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statistics {
    /// The minimum.
    pub min: BigInt,
    /// The maximum.
    pub max: BigInt,
    /// The smallest assignment that gives the maximum.
    pub max_witness: Assignment,
    /// The sum over all assignments, if they were counted.
    pub sum: Option<BigInt>,
}
