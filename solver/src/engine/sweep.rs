//! SAT sweeping: merges gates that compute the same function.
//!
//! A routine and its specification usually share intermediate results. Proving those equal, from
//! the inputs up, replaces one hard question by many easy ones.

use rustc_hash::FxHashMap;

use super::Work;
use super::cnf::Search;
use super::finder::Finder;
use super::problem::Problem;
use crate::circuit::{Bit, Circuit};

/// One candidate pair may use this fraction of the budget.
const PAIR_BUDGET_FRACTION: f64 = 1.0 / 16.0;
const WORK_PER_SIGNATURE: Work = 300.0;
const WORK_PER_CANDIDATE: Work = 50.0;

#[derive(Default)]
struct Sweeper {
    finder: Finder,
    /// The distinct functions with each signature.
    classes: FxHashMap<u64, Vec<Bit>>,
    /// The representative of each node that was examined.
    representatives: FxHashMap<usize, Bit>,
    /// The work done outside `finder`.
    work: Work,
}

impl Sweeper {
    /// The first bit that is proved equal to the uncomplemented `bit`, or else `bit`.
    fn find_representative(&mut self, circuit: &Circuit, bit: Bit, budget: Work) -> Bit {
        let simulation = &mut self.finder.simulation;
        let phase = simulation.get_values(circuit, 0, bit) & 1 != 0;
        let normalized = bit.complement_if(phase);
        let signature = simulation.compute_signature(circuit, normalized);
        let class = self.classes.entry(signature).or_default();
        self.work += WORK_PER_SIGNATURE;
        for &candidate in class.iter() {
            self.work += WORK_PER_CANDIDATE;
            let differences = [[normalized, !candidate], [!normalized, candidate]];
            let simulation = &mut self.finder.simulation;
            if (differences.iter()).any(|bits| simulation.find_lanes(circuit, bits).is_some()) {
                continue;
            }
            let obstacle = (differences.iter())
                .map(|bits| self.finder.find_within(circuit, bits, budget))
                .find(|search| *search != Search::Impossible);
            match obstacle {
                None => return candidate.complement_if(phase),
                Some(Search::Unknown) => break,
                Some(_) => {}
            }
        }
        class.push(normalized);
        bit
    }
}

/// An equivalent problem, in which the equal gates that `budget` sufficed to find are merged.
pub(crate) fn merge_equal_gates(problem: &Problem, budget: Work) -> Problem {
    let mut sweeper = Sweeper::default();
    sweeper.find_representative(
        &Circuit::with_variables(problem.variables.len()),
        Bit::FALSE,
        0.0,
    );
    problem.rewrite(|circuit, gate| {
        let bit = circuit.add_gate(gate);
        let representative = match sweeper.representatives.get(&bit.node()) {
            Some(&representative) => representative,
            None if bit.node() == 0 || sweeper.work + sweeper.finder.get_work() > budget => {
                return bit;
            }
            None => {
                let pair_budget = budget * PAIR_BUDGET_FRACTION;
                let found = sweeper.find_representative(circuit, bit.to_regular(), pair_budget);
                sweeper.representatives.insert(bit.node(), found);
                found
            }
        };
        representative.complement_if(bit.is_complemented())
    })
}
