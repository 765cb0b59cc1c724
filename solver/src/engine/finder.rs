//! Many small satisfiability questions about one growing circuit.

use std::collections::BTreeSet;

use super::cnf::{Cnf, Search};
use super::problem::{Problem, Task, Variable};
use super::simulation::Simulation;
use super::{MILLISECOND, Outcome, Work, enumeration};
use crate::circuit::{Bit, Circuit};
use crate::query::Query;

/// The budget of one question.
const DEFAULT_BUDGET: Work = 50.0 * MILLISECOND;
/// The work to copy a gate and to estimate its enumeration.
const WORK_PER_COPIED_GATE: Work = 100.0;
const WORK_PER_SIMULATED_GATE: Work = 4.0;

/// Finds assignments of all variables of one circuit, which may grow between calls.
///
/// It tries sample assignments, then SAT, then enumeration, and retains what it learns.
#[derive(Default)]
pub struct Finder {
    pub(crate) simulation: Simulation,
    cnf: Cnf,
    /// The work done outside `cnf`.
    work: Work,
}

impl Finder {
    /// A finder that has seen no circuit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Searches for an assignment that satisfies `condition`, for a small fraction of a second.
    pub fn find(&mut self, circuit: &Circuit, condition: Bit) -> Search {
        self.find_within(circuit, &[condition], DEFAULT_BUDGET)
    }

    pub(crate) fn get_work(&self) -> Work {
        self.work + self.cnf.get_work()
    }

    /// Whether `condition` was not shown to be unsatisfiable.
    pub(crate) fn is_possible(&mut self, circuit: &Circuit, condition: Bit) -> bool {
        condition != Bit::FALSE
            && (self.simulation.find_lanes(circuit, &[condition]).is_some()
                || self.find(circuit, condition) != Search::Impossible)
    }

    /// Searches for an assignment in which all of `bits` are true.
    pub(crate) fn find_within(&mut self, circuit: &Circuit, bits: &[Bit], budget: Work) -> Search {
        if bits.contains(&Bit::FALSE) {
            return Search::Impossible;
        }
        if let Some(assignment) = self.simulation.find_assignment(circuit, bits) {
            return Search::Found(assignment);
        }
        let mut search = self.cnf.solve(circuit, bits, budget / 8.0);
        if search == Search::Unknown {
            search = self.enumerate(circuit, bits, budget);
        }
        if search == Search::Unknown {
            search = self.cnf.solve(circuit, bits, budget / 2.0);
        }
        if let Search::Found(assignment) = &search {
            self.simulation.add_assignment(circuit, assignment);
            self.work += circuit.gate_count() as Work * WORK_PER_SIMULATED_GATE;
        }
        search
    }

    fn enumerate(&mut self, circuit: &Circuit, bits: &[Bit], budget: Work) -> Search {
        let mut problem = extract_problem(circuit, &Query::new(Bit::TRUE).with_key(bits.to_vec()));
        let key = std::mem::take(&mut problem.tasks[0].key);
        problem.tasks[0].condition = problem.circuit.all(key);
        match self.enumerate_within(&problem, budget) {
            Some(Outcome::Complete(groups)) => groups.first().map_or(Search::Impossible, |group| {
                Search::Found(Problem::index_by_rank(&problem.variables, &group.witness))
            }),
            _ => Search::Unknown,
        }
    }

    fn enumerate_within(&mut self, problem: &Problem, budget: Work) -> Option<Outcome> {
        self.work += problem.circuit.gate_count() as Work * WORK_PER_COPIED_GATE;
        let work = enumeration::estimate_work(problem);
        if work > budget || !enumeration::is_supported(problem) {
            return None;
        }
        self.work += work;
        enumeration::solve(problem, &|_| ()).pop()
    }

    /// The values of at most 32 `bits` in the sample assignments that satisfy `condition`.
    pub(crate) fn sample_values(
        &mut self,
        circuit: &Circuit,
        condition: Bit,
        bits: &[Bit],
    ) -> BTreeSet<u32> {
        let mut values = BTreeSet::new();
        for index in 0..self.simulation.batch_count() {
            let mut lanes = self.simulation.get_values(circuit, index, condition);
            let columns: Vec<u64> = (bits.iter().rev())
                .map(|&bit| self.simulation.get_values(circuit, index, bit))
                .collect();
            while lanes != 0 {
                let (lane, mut value, mut equal_lanes) = (lanes.trailing_zeros(), 0, lanes);
                for column in &columns {
                    value = value << 1 | (column >> lane & 1) as u32;
                    equal_lanes &= column ^ (column >> lane & 1).wrapping_sub(1);
                }
                values.insert(value);
                lanes &= !equal_lanes;
            }
        }
        values
    }

    /// Extends `values` to exactly the values that `bits` have under `condition`. It is `None` if
    /// there are more than `max_count`, or if the search exceeds its budget.
    pub(crate) fn complete_values(
        &mut self,
        circuit: &Circuit,
        condition: Bit,
        bits: &[Bit],
        mut values: BTreeSet<u32>,
        max_count: usize,
    ) -> Option<Vec<u32>> {
        let end = self.get_work() + DEFAULT_BUDGET;
        let mut new_values = Vec::from_iter(values.iter().copied());
        let mut search = Search::Unknown;
        while values.len() <= max_count {
            for value in new_values.drain(..) {
                let cube = bits.iter().enumerate();
                let cube = cube.map(|(index, bit)| bit.complement_if(value >> index & 1 == 0));
                self.cnf.exclude(circuit, &cube.collect::<Vec<_>>());
            }
            search = (self.cnf).solve(circuit, &[condition], end - self.get_work());
            let Search::Found(assignment) = &search else {
                break;
            };
            let value = circuit.evaluate(assignment).get_bits(bits) as u32;
            self.work += circuit.gate_count() as Work * WORK_PER_SIMULATED_GATE;
            values.insert(value);
            new_values.push(value);
        }
        self.cnf.clear_exclusions();
        if values.len() > max_count {
            return None;
        }
        if search == Search::Impossible {
            return Some(values.into_iter().collect());
        }
        let mut query = Query::projection(condition, bits.to_vec());
        query.max_group_count = max_count;
        match self.enumerate_within(&extract_problem(circuit, &query), DEFAULT_BUDGET)? {
            Outcome::Complete(groups) => {
                (groups.iter().map(|group| u32::try_from(&group.key).ok())).collect()
            }
            _ => None,
        }
    }
}

/// A problem in which each variable's rank is its index in `circuit`.
fn extract_problem(circuit: &Circuit, query: &Query) -> Problem {
    Problem::extract(circuit, &[Task::new(query)], |index| {
        let variable = Variable {
            rank: index,
            input: index,
            position: 0,
        };
        Some((variable, false))
    })
}
