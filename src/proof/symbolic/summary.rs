//! Computes a proof's statistics from its circuit, in one batch of queries.

use std::collections::BTreeMap;

use beamcheck_machines::Cycles;
use beamcheck_solver::{Answer, BigInt, Bit, Circuit, Effort, Group, Query, Valuation, Vector};
use num_traits::ToPrimitive;

use super::Model;
use super::undefined_memory::list_undefined_reads;
use crate::proof::assignment::Assignment;
use crate::proof::concrete::Executor;
use crate::proof::context::ProofContext;
use crate::proof::count::Count;
use crate::proof::distribution::{Distribution, Histogram, MAX_BUCKET_COUNT};
use crate::proof::map::CounterexampleMap;
use crate::proof::report::describe_exceeded_budget;
use crate::proof::statistics::{
    CounterexampleSet, Failure, FailureKey, Feature, MAX_KEY_CYCLES, Outcome, ProofStatistics,
};
use crate::{Error, Result};

/// A measure with more bits than this needs its range before its histogram can be queried.
const MAX_HISTOGRAM_BITS: usize = 14;
/// The bits of each coordinate of a map's cell.
const CELL_BITS: usize = 8;

/// The queries of a batch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    /// The covered inputs.
    Inputs,
    /// The counterexamples, by failure and cover points.
    Failures,
    /// The same, and also by cycles, with the range of each feature.
    DetailedFailures,
    Map,
    /// The cycles of the routine (0) or of its reference (1).
    Cycles(usize),
    /// The calls that exceed `max_cycles`.
    OverBudget,
    Measure(usize),
    Histogram(usize),
}

type Answers = BTreeMap<Subject, Answer>;

/// The key of a histogram of `value` whose first bucket holds `min`.
fn lower_bucket(circuit: &mut Circuit, value: &Vector, min: &BigInt, shift: u32) -> Vec<Bit> {
    let bucket = circuit.subtract(
        &value.shift_right(shift as usize),
        &Vector::constant(min >> shift),
    );
    bucket.truncate(MAX_HISTOGRAM_BITS).bits().to_vec()
}

/// The histogram for an `answer` whose key is that of [`lower_bucket`].
fn to_histogram(answer: Answer, min: &BigInt, shift: u32) -> Option<Histogram> {
    let to_bucket = |group: Group| {
        Some((
            ((min >> shift) + BigInt::from(group.key)).to_i64()?,
            group.count?,
        ))
    };
    let buckets = answer
        .groups
        .into_iter()
        .map(to_bucket)
        .collect::<Option<_>>()?;
    answer.is_complete.then_some(Histogram { shift, buckets })
}

impl Model {
    /// The statistics of the proof. If they are incomplete, the estimated seconds that would
    /// complete them come too.
    pub fn summarize(
        &mut self,
        context: &ProofContext,
        on_progress: &(dyn Fn(f64) + Sync),
    ) -> Result<(ProofStatistics, Option<f64>)> {
        let mut statistics = context.specification.create_statistics();
        let mut unfinished_seconds = None;
        let delegated = match self.outcome.is_delegated {
            Bit::FALSE => None,
            _ => (self.run_delegated(context, on_progress)?)
                .map_err(|seconds| unfinished_seconds = Some(seconds))
                .ok(),
        };
        // If the proof cannot be finished, the circuit is only searched for a counterexample.
        let effort = unfinished_seconds.map_or(Effort::Required, |_| Effort::Optional);
        let (subjects, queries): (Vec<_>, Vec<_>) = self
            .list_queries(context, statistics.map.as_ref(), effort)
            .into_iter()
            .unzip();
        let answers =
            (self.space).with_solver(|solver| solver.with_progress(on_progress).solve(&queries));
        let mut answers = Answers::from_iter(subjects.into_iter().zip(answers));
        for (subject, answer) in &answers {
            // One witness decides these two, but no witness may only mean an unfinished search.
            let is_existential = matches!(subject, Subject::Inputs | Subject::OverBudget);
            let is_essential = matches!(subject, Subject::Failures | Subject::Measure(_))
                || is_existential && answer.groups.is_empty();
            let is_uncounted = *subject == Subject::Failures
                && answer.groups.iter().any(|group| group.count.is_none());
            if is_essential && !answer.is_complete || is_uncounted {
                unfinished_seconds.get_or_insert(answer.estimated_seconds.unwrap_or(f64::INFINITY));
            }
        }

        let mut executor = Executor::new(context);
        if unfinished_seconds.is_none() {
            self.replay_coverage(context, &mut executor)?;
            self.observe_memory(context);
            self.read_distributions(context, &mut executor, &mut answers, &mut statistics)?;
        }
        self.read_counterexamples(context, &mut executor, &mut answers, &mut statistics)?;
        statistics.input_count = match answers.remove(&Subject::Inputs) {
            None => Count::Exact(context.specification.count_assignments()),
            Some(answer) if !answer.is_complete => Count::Uncounted,
            Some(mut answer) => answer
                .groups
                .pop()
                .map_or(Count::ZERO, |group| group.count.into()),
        };
        statistics.observations = std::mem::take(&mut self.observations);
        statistics.observations.merge(executor.into_observations());
        if let Some(delegated) = delegated {
            // Merging with unknown cycles discards these, so the report could not check them.
            if let Some((cycles, budget)) = delegated.cycles.as_ref().zip(context.max_cycles)
                && statistics.are_cycles_unknown
                && cycles.max.cast_unsigned() > budget.0
            {
                let input = cycles.argmax.to_named(context.inputs());
                return Err(describe_exceeded_budget(
                    &format!("takes {} cycles", cycles.max),
                    budget,
                    &input,
                ));
            }
            statistics.merge(delegated);
        }
        Ok((statistics, unfinished_seconds))
    }

    fn list_queries(
        &mut self,
        context: &ProofContext,
        map: Option<&CounterexampleMap>,
        effort: Effort,
    ) -> Vec<(Subject, Query)> {
        let (specification, outcome) = (&context.specification, &self.outcome);
        let (circuit, inputs) = (&mut self.space.circuit, &self.space.inputs);
        let mut queries = Vec::new();
        let mut add = |subject, query: Query, effort| {
            queries.push((subject, query.with_effort(effort, effort)))
        };
        if outcome.is_covered != self.space.is_valid {
            add(Subject::Inputs, Query::new(outcome.is_covered), effort);
        }

        let fails = outcome.lower_any_failure(circuit);
        let mut key = Vec::new();
        for bit_index in 0..usize::BITS - outcome.failures.len().saturating_sub(1).leading_zeros() {
            let failures = outcome.failures.iter().enumerate();
            let selected = failures.filter(|(index, _)| index >> bit_index & 1 == 1);
            key.push(circuit.any(selected.map(|(_, &(_, condition))| condition)));
        }
        let execution = &self.calls.main.execution;
        for point in &specification.cover_points {
            let is_reached = execution.is_reached(circuit, point.address);
            key.push(circuit.and(execution.returned, is_reached));
        }
        add(
            Subject::Failures,
            Query::new(fails).with_key(key.clone()),
            effort,
        );
        let cycles = circuit.min(&self.timings[0].cycles, &Vector::constant(MAX_KEY_CYCLES.0));
        key.extend(
            cycles
                .bits()
                .iter()
                .map(|&bit| circuit.and(execution.returned, bit)),
        );
        let lower_feature = |feature: &Feature| match *feature {
            Feature::Value(index) => inputs[index].value.clone(),
            Feature::Distance(left, right) => {
                let difference = circuit.subtract(&inputs[left].value, &inputs[right].value);
                circuit.abs(&difference)
            }
        };
        let features = specification.features.iter().map(lower_feature).collect();
        add(
            Subject::DetailedFailures,
            Query::new(fails).with_key(key).with_ranges(features),
            Effort::Optional,
        );

        let mut returns = outcome.returns;
        for (index, (timing, (_, call))) in self
            .timings
            .iter()
            .zip(self.calls.with_contexts(context))
            .enumerate()
        {
            returns = circuit.and(returns, call.execution.returned);
            let query = Query::new(returns).with_measures(vec![timing.cycles.clone()]);
            add(Subject::Cycles(index), query, Effort::Optional);
        }
        for (index, (value, is_defined)) in outcome.measures.iter().enumerate() {
            let query = Query::new(circuit.and(outcome.returns, *is_defined));
            if (value.upper_bound() - value.lower_bound()).bits() <= MAX_HISTOGRAM_BITS as u64 {
                let key = lower_bucket(circuit, value, value.lower_bound(), 0);
                add(
                    Subject::Histogram(index),
                    query.clone().with_key(key),
                    effort,
                );
            }
            add(
                Subject::Measure(index),
                query.with_measures(vec![value.clone()]),
                effort,
            );
        }
        if let Some(budget) = context.max_cycles {
            let is_slow = circuit.is_less(&Vector::constant(budget.0), &self.timings[0].cycles);
            let query = Query::new(circuit.and(outcome.returns, is_slow));
            queries.push((Subject::OverBudget, query.with_effort(effort, Effort::Skip)));
        }
        if let Some(map) = map {
            let cell = map.axes.iter().flat_map(|axis| {
                let offset =
                    circuit.subtract(&inputs[axis.input_index].value, &Vector::constant(axis.min));
                offset.shift_right(axis.shift as usize).to_bits(CELL_BITS)
            });
            let query = Query::projection(fails, cell.collect());
            let effort = if context.specification.is_map_required {
                effort
            } else {
                Effort::Optional
            };
            queries.push((Subject::Map, query.with_effort(effort, Effort::Skip)));
        }
        queries
    }

    /// Replays `assignment`, and fails unless its outcome is the one that the circuit has in `valuation`.
    pub(super) fn verify(
        &self,
        context: &ProofContext,
        executor: &mut Executor<'_>,
        assignment: &Assignment,
        valuation: &Valuation,
    ) -> Result<Outcome> {
        let mut failures = self.outcome.failures.iter();
        let failure = failures
            .find(|&&(_, condition)| valuation.get_bit(condition))
            .map(|&(failure, _)| failure);
        let cycles = valuation
            .get_value(&self.timings[0].cycles)
            .to_u64()
            .map(Cycles);
        // The executor may prefer the whole machine, and then counts stolen cycles even if the proof does not.
        let has_cycles = |outcome: Outcome| match context.has_machine_time {
            true => Some(outcome.cycles) == cycles,
            false => Some(outcome.cycles) >= cycles,
        };
        match executor.run(assignment)? {
            Some(outcome)
                if outcome.failure == failure
                    && (failure == Some(Failure::NoReturn) || has_cycles(outcome)) =>
            {
                Ok(outcome)
            }
            outcome => Err(Error::new(format!(
                "internal error: symbolic execution and the emulator disagree for {}",
                assignment.to_named(context.inputs())
            ))
            .note(format!(
                "the circuit gives {failure:?} in {cycles:?}, and the emulator {outcome:?}"
            ))
            .help("please report this as a bug in beamcheck")),
        }
    }

    /// Replays `witness`, as [`verify`](Self::verify) does.
    fn replay_witness(
        &self,
        context: &ProofContext,
        executor: &mut Executor<'_>,
        witness: &beamcheck_solver::Assignment,
    ) -> Result<(Assignment, Outcome)> {
        let assignment = self.space.to_assignment(context, witness);
        let outcome = self.verify(
            context,
            executor,
            &assignment,
            &self.space.circuit.evaluate(witness),
        )?;
        Ok((assignment, outcome))
    }

    /// Records the bytes whose entry values the rules must vary.
    fn observe_memory(&mut self, context: &ProofContext) {
        let reads = self
            .outcome
            .reads
            .iter()
            .chain(&self.calls.assumption_reads);
        let undefined = list_undefined_reads(&mut self.space, context, &self.calls.main, reads);
        self.observations.postcondition_reads.extend(undefined);
        // As on the concrete core, only a call that satisfies the postconditions is examined.
        let conditions = self.outcome.postconditions.iter().copied();
        let passes = (self.space.circuit).all(conditions.chain([self.outcome.returns]));
        for (&address, &is_written) in &self.outcome.unlisted_writes {
            let is_violation = self.outcome.frame_violations[&address];
            let is_restored = self.space.circuit.all([passes, is_written, !is_violation]);
            if self.space.is_possible(is_restored) {
                self.observations.restored_writes.insert(address);
            }
        }
    }

    fn read_counterexamples(
        &self,
        context: &ProofContext,
        executor: &mut Executor<'_>,
        answers: &mut Answers,
        statistics: &mut ProofStatistics,
    ) -> Result<()> {
        let is_counted = |answer: &Answer| answer.sum_counts().is_some();
        let detailed = answers
            .remove(&Subject::DetailedFailures)
            .filter(is_counted);
        let groups = detailed
            .or(answers.remove(&Subject::Failures))
            .into_iter()
            .flat_map(|answer| answer.groups);
        for group in groups {
            let (smallest, outcome) = self.replay_witness(context, executor, &group.witness)?;
            let to_bounds = |range: &Option<beamcheck_solver::Statistics>| {
                range
                    .as_ref()
                    .and_then(|range| range.min.to_i64().zip(range.max.to_i64()))
            };
            let set = CounterexampleSet {
                count: group.count.into(),
                smallest,
                bounds: group.measures.iter().map_while(to_bounds).collect(),
            };
            statistics.add_counterexamples(
                FailureKey::of(outcome).expect("the circuit fails for it"),
                set,
            );
        }
        let cells = answers
            .remove(&Subject::Map)
            .filter(|answer| answer.is_complete);
        statistics.map = statistics.map.take().zip(cells).map(|(mut map, cells)| {
            for cell in cells.groups.iter().filter_map(|group| group.key.to_usize()) {
                map.mark([cell % (1 << CELL_BITS), cell >> CELL_BITS]);
            }
            map
        });
        Ok(())
    }

    /// The distribution of the one measure of `answer`, unless it is empty or unknown.
    fn to_distribution(
        &self,
        context: &ProofContext,
        executor: &mut Executor<'_>,
        answer: Option<Answer>,
    ) -> Result<Option<Distribution>> {
        let group = answer
            .filter(|answer| answer.is_complete)
            .and_then(|mut answer| answer.groups.pop());
        let Some((count, range)) =
            group.and_then(|mut group| Some((group.count, group.measures.pop()??)))
        else {
            return Ok(None);
        };
        let [min, max] = [range.min, range.max]
            .map(|value| value.to_i64().expect("a defined measure fits 64 bits"));
        Ok(Some(Distribution {
            min,
            max,
            argmax: self
                .replay_witness(context, executor, &range.max_witness)?
                .0,
            input_count: count.into(),
            sum: range.sum,
            histogram: None,
        }))
    }

    fn read_distributions(
        &mut self,
        context: &ProofContext,
        executor: &mut Executor<'_>,
        answers: &mut Answers,
        statistics: &mut ProofStatistics,
    ) -> Result<()> {
        for (index, timing) in self.timings.iter().enumerate() {
            let answer = answers.remove(&Subject::Cycles(index));
            let is_empty = answer.as_ref().is_some_and(Answer::is_unsatisfiable);
            let cycles = self.to_distribution(context, executor, answer)?;
            let upper_bound = timing
                .cycles
                .upper_bound()
                .to_u64()
                .unwrap_or(u64::MAX)
                .min(2 * context.timeout.0);
            let bound = cycles
                .as_ref()
                .map_or(upper_bound, |cycles| cycles.max.cast_unsigned());
            statistics.cycle_bound = statistics.cycle_bound.max(if is_empty { 0 } else { bound });
            statistics.are_cycles_unknown |= cycles.is_none() && !is_empty;
            *[&mut statistics.cycles, &mut statistics.reference_cycles][index] = cycles;
        }
        let over_budget = answers
            .remove(&Subject::OverBudget)
            .and_then(|mut answer| answer.groups.pop());
        if let Some((group, budget)) = over_budget
            .zip(context.max_cycles)
            .filter(|_| statistics.are_cycles_unknown)
        {
            let (assignment, outcome) = self.replay_witness(context, executor, &group.witness)?;
            let (outcome, input) = (
                format!("takes {} cycles", outcome.cycles),
                assignment.to_named(context.inputs()),
            );
            return Err(describe_exceeded_budget(&outcome, budget, &input));
        }
        for (index, (value, is_defined)) in self.outcome.measures.iter().enumerate() {
            let answer = answers.remove(&Subject::Measure(index));
            let Some(mut distribution) = self.to_distribution(context, executor, answer)? else {
                continue;
            };
            let shift =
                Histogram::choose_shift(distribution.min, distribution.max, MAX_BUCKET_COUNT);
            distribution.histogram = match answers.remove(&Subject::Histogram(index)) {
                Some(answer) => to_histogram(answer, value.lower_bound(), 0),
                None => {
                    let (circuit, min) = (&mut self.space.circuit, distribution.min.into());
                    let query = Query::new(circuit.and(self.outcome.returns, *is_defined));
                    let query = query.with_key(lower_bucket(circuit, value, &min, shift));
                    to_histogram(self.space.solve(query), &min, shift)
                }
            };
            distribution
                .histogram
                .iter_mut()
                .for_each(|histogram| histogram.coarsen(shift));
            statistics.measures[index] = Some(distribution);
        }
        Ok(())
    }
}
