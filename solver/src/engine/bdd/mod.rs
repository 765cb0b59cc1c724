//! The BDD engine: exact counts wherever some variable order keeps the diagrams small.

mod diagrams;
mod manager;
mod order;

use super::problem::Problem;
use super::{MILLISECOND, Outcome, Work, affine};
use order::Order;

const WORK_PER_STEP: Work = 120.0;
/// This many steps take less than 1 GB.
const MAX_STEP_COUNT: usize = 30_000_000;
/// The work that [`MAX_STEP_COUNT`] allows.
pub(crate) const MAX_WORK: Work = MAX_STEP_COUNT as Work * WORK_PER_STEP;
/// Operations recurse once for each variable.
const MAX_VARIABLE_COUNT: usize = 2048;
/// Above the first of these budgets only the two best strategies run, and above the second only one.
const ELIMINATION_BUDGETS: [Work; 2] = [30.0 * MILLISECOND, 120.0 * MILLISECOND];

#[derive(Clone, Copy, Debug)]
struct Strategy {
    order: Order,
    changes_basis: bool,
    /// The fraction of the gates that its last attempt built.
    progress: f64,
}

/// The strategies for one task, which compete under growing budgets.
#[derive(Clone, Debug)]
pub(crate) struct Portfolio {
    strategies: Vec<Strategy>,
}

impl Default for Portfolio {
    fn default() -> Self {
        let plain = Order::ALL.map(|order| (order, false));
        let changed = [(Order::DepthFirst, true), (Order::Declared, true)];
        let strategies = plain.into_iter().chain(changed);
        let strategies = strategies.map(|(order, changes_basis)| Strategy {
            order,
            changes_basis,
            progress: 0.0,
        });
        Self {
            strategies: strategies.collect(),
        }
    }
}

impl Portfolio {
    /// Tries the most promising strategies on the only task of `problem`, each within `budget`.
    pub fn solve(&mut self, problem: &Problem, budget: Work) -> Option<Outcome> {
        if problem.variables.len() > MAX_VARIABLE_COUNT {
            return None;
        }
        let step_budget = ((budget / WORK_PER_STEP) as usize).min(MAX_STEP_COUNT);
        let basis = std::cell::LazyCell::new(|| affine::change_basis(problem));
        let elimination_count = ELIMINATION_BUDGETS.partition_point(|&limit| limit < budget);
        let max_attempt_count = [usize::MAX, 2, 1][elimination_count];
        let mut attempts = Vec::new();
        for (index, strategy) in self.strategies.iter_mut().enumerate() {
            if attempts.len() == max_attempt_count {
                break;
            }
            strategy.progress = 0.0;
            let (problem, original_variables) = match strategy.changes_basis.then(|| &*basis) {
                None => (problem, None),
                Some(Some(basis)) => (&basis.problem, Some(&basis.original_variables[..])),
                Some(None) => continue,
            };
            let order = strategy.order.list_variables(problem);
            let attempt = (strategy.changes_basis, order);
            if attempts.contains(&attempt) {
                continue;
            }
            match diagrams::solve(problem, original_variables, &attempt.1, step_budget) {
                Ok(outcome) => {
                    self.strategies[..=index].rotate_right(1);
                    return Some(outcome);
                }
                Err(built_count) => {
                    strategy.progress = built_count as f64 / problem.find_cone().len() as f64;
                }
            }
            if strategy.progress >= 1.0 {
                break;
            }
            attempts.push(attempt);
        }
        self.strategies
            .sort_by(|left, right| right.progress.total_cmp(&left.progress));
        None
    }
}
