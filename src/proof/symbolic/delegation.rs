//! Enumerates the inputs for which the circuit is not exact.

use beamcheck_solver::{Bit, Query};
use num_traits::ToPrimitive;

use super::Model;
use crate::Result;
use crate::proof::concrete::{Enumeration, WORK_PER_SECOND, estimate_call_cost};
use crate::proof::context::ProofContext;
use crate::proof::statistics::ProofStatistics;

/// At most this many assignments are in memory at once.
const MAX_LIST_LENGTH: u64 = 1 << 20;
const SAMPLE_COUNT: usize = 16;

impl Model {
    /// The number of assignments that satisfy `condition`, unless it is unknown or enormous.
    fn count_assignments(&self, condition: Bit) -> Option<u64> {
        self.space
            .solve(Query::new(condition))
            .sum_counts()?
            .to_u64()
    }

    /// The statistics of the delegated inputs, or the estimated seconds if they are too costly to run.
    pub(super) fn run_delegated(
        &mut self,
        context: &ProofContext,
        on_progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Result<ProofStatistics, f64>> {
        let condition = self.outcome.is_delegated;
        let Some(count) = self.count_assignments(condition) else {
            return Ok(Err(f64::INFINITY));
        };
        let sample = self
            .space
            .with_solver(|solver| solver.sample(condition, SAMPLE_COUNT, 0));
        let sample = Vec::from_iter(
            sample
                .iter()
                .map(|witness| self.space.to_assignment(context, witness)),
        );
        if count > SAMPLE_COUNT as u64 && !sample.is_empty() {
            let draw = |random: &mut fastrand::Rng| sample[random.usize(..sample.len())].clone();
            let seconds =
                estimate_call_cost(context, 0.0, draw)?.mean_work * count as f64 / WORK_PER_SECOND;
            if seconds > self.space.max_seconds {
                return Ok(Err(seconds));
            }
        }
        let max_work = 2.0 * self.space.max_seconds * WORK_PER_SECOND;
        let enumeration = Enumeration::new(context, count, max_work, on_progress);
        let variables = self
            .space
            .inputs
            .iter()
            .flat_map(|input| input.stored.iter().rev().copied());
        let variables = Vec::from_iter(variables);
        // Each part has its count, and the number of variables that it fixes.
        let mut parts = vec![(condition, count, 0)];
        while let Some((part, count, depth)) = parts.pop() {
            if count <= MAX_LIST_LENGTH {
                let list = self
                    .space
                    .with_solver(|solver| solver.list_assignments(part, count as usize));
                let Some(list) = list else {
                    return Ok(Err(f64::INFINITY));
                };
                let to_assignment = |witness| self.space.to_assignment(context, &witness);
                enumeration.run_list(&Vec::from_iter(list.into_iter().map(to_assignment)))?;
                continue;
            }
            let [lower, upper] =
                [!variables[depth], variables[depth]].map(|bit| self.space.circuit.and(part, bit));
            let Some(lower_count) = self.count_assignments(lower) else {
                return Ok(Err(f64::INFINITY));
            };
            parts.extend([
                (upper, count - lower_count, depth + 1),
                (lower, lower_count, depth + 1),
            ]);
        }
        Ok(enumeration.finish().map_err(|work| work / WORK_PER_SECOND))
    }
}
