//! The decision procedures, and the rewrites that prepare a circuit for them.

pub(crate) mod affine;
pub(crate) mod bdd;
pub(crate) mod cnf;
pub(crate) mod enumeration;
pub(crate) mod finder;
pub(crate) mod order_types;
pub(crate) mod problem;
pub(crate) mod sat;
pub(crate) mod simulation;
pub(crate) mod sweep;
pub(crate) mod symmetry;

use crate::query::Group;

/// An amount of work, in nominal nanoseconds of one core. It is computed from operation counts and
/// never from a clock, so that results do not depend on the computer or its load.
pub(crate) type Work = f64;

/// One nominal millisecond.
pub(crate) const MILLISECOND: Work = 1e6;

/// What an engine determined about one task.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// All groups.
    Complete(Vec<Group>),
    /// The engine stopped early, having found these groups.
    Partial(Vec<Group>),
    /// There are more groups than the task allows.
    TooManyGroups,
}

impl Outcome {
    pub fn groups_mut(&mut self) -> &mut [Group] {
        match self {
            Self::Complete(groups) | Self::Partial(groups) => groups,
            Self::TooManyGroups => &mut [],
        }
    }
}
