//! Answers queries by running the engines in turn, under growing budgets.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::circuit::{Assignment, Bit, Circuit, trim_word};
use crate::engine::order_types::Comparands;
use crate::engine::problem::{Problem, Task, Variable};
use crate::engine::{MILLISECOND, Outcome, Work, affine, bdd, enumeration, sat, sweep, symmetry};
use crate::query::{Answer, Effort, Group, Query};

/// The work of two cores in a second.
const WORK_PER_SECOND: Work = 2000.0 * MILLISECOND;
/// The budget of each engine in the first round.
const FIRST_BUDGET: Work = 4.0 * MILLISECOND;
const BUDGET_GROWTH: f64 = 4.0;
/// The largest budget for optional work.
const OPTIONAL_BUDGET: Work = 64.0 * MILLISECOND;
/// The most work of an exhaustive engine for an optional query, or of sampling.
const OPTIONAL_WORK: Work = 600.0 * MILLISECOND;
/// An exhaustive engine, whose work is known, runs when that is at most this many budgets.
const EXHAUSTIVE_BUDGET_RATIO: f64 = 16.0;
/// Case splitting may use this many budgets, because it stops at its first failure.
const CASE_BUDGET_RATIO: f64 = 8.0;
/// The largest budget of an engine whose work is unknown, as a fraction of the time limit.
const MAX_BUDGET_FRACTION: f64 = 1.0 / 64.0;
/// Larger budgets rarely succeed and delay the estimate, so they need four times that time limit.
const LARGE_BUDGET: Work = 1024.0 * MILLISECOND;
/// Larger rounds run one task at a time, to bound their memory.
const MAX_PARALLEL_BUDGET: Work = bdd::MAX_WORK / 2.0;

/// A decision procedure. Only tests and benchmarks need to choose one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Binary decision diagrams.
    Bdd,
    /// SAT with sweeping. It gives no counts.
    Sat,
    /// Bit-parallel evaluation of every assignment.
    Enumeration,
    /// Bit-parallel evaluation of each ranking of inputs that are only compared and moved.
    OrderTypes,
}

/// Answers [`Query`]s over a space of inputs. Its answers are deterministic.
#[derive(Clone)]
pub struct Solver<'a> {
    circuit: &'a Circuit,
    inputs: &'a [Vec<Bit>],
    /// The variables of the space, by rank.
    variables: Vec<Variable>,
    /// By rank, the variable's index in `circuit` and whether its input has it complemented.
    sources: Vec<(usize, bool)>,
    work_limit: Work,
    report_progress: &'a (dyn Fn(f64) + Sync),
    engine: Option<Engine>,
}

/// The state of one query. Its witnesses are indexed by rank, and its measures are biased.
struct Progress<'a> {
    query: &'a Query,
    /// The task in the caller's circuit.
    task: Task,
    outcome: Outcome,
    portfolio: bdd::Portfolio,
}

impl Progress<'_> {
    /// The effort that the unanswered part of the query is worth.
    fn get_effort(&self) -> Effort {
        match &self.outcome {
            Outcome::Partial(_) => self.query.groups.max(self.query.counts),
            Outcome::Complete(groups) if groups.iter().any(|group| group.count.is_none()) => {
                self.query.counts
            }
            _ => Effort::Skip,
        }
    }

    fn is_worth(&self, budget: Work) -> bool {
        self.get_effort() >= get_min_effort(budget)
    }

    /// Records an engine's `outcome` over `variables`, in a space of `variable_count` variables.
    fn record(&mut self, mut outcome: Outcome, variables: &[Variable], variable_count: usize) {
        let unused_count = variable_count - variables.len();
        for group in outcome.groups_mut() {
            group.count = group.count.take().map(|count| count << unused_count);
            group.witness = Problem::index_by_rank(variables, &group.witness);
            for statistics in group.measures.iter_mut().flatten() {
                statistics.sum = statistics.sum.take().map(|sum| sum << unused_count);
                statistics.max_witness = Problem::index_by_rank(variables, &statistics.max_witness);
            }
        }
        let is_better = match (&outcome, &self.outcome) {
            (Outcome::Complete(_), _) | (Outcome::TooManyGroups, Outcome::Partial(_)) => true,
            (Outcome::Partial(new), Outcome::Partial(old)) => new.len() >= old.len(),
            _ => false,
        };
        if is_better {
            self.outcome = outcome;
        }
    }
}

/// Answers the queries whose condition another query has shown to be unsatisfiable.
fn share_refutations(states: &mut [Progress]) {
    let refuted = (states.iter())
        .filter(|state| matches!(&state.outcome, Outcome::Complete(groups) if groups.is_empty()));
    let conditions: Vec<Bit> = refuted.map(|state| state.query.condition).collect();
    for state in states {
        if conditions.contains(&state.query.condition) {
            state.outcome = Outcome::Complete(Vec::new());
        }
    }
}

fn get_min_effort(budget: Work) -> Effort {
    match budget <= OPTIONAL_BUDGET {
        true => Effort::Optional,
        false => Effort::Required,
    }
}

impl<'a> Solver<'a> {
    /// A solver over the assignments of `inputs`. Other variables of `circuit` are false.
    ///
    /// Each input lists variables, complemented variables and constants, least significant first.
    /// Assignments are ordered by the first input, then by the second, and so on.
    ///
    /// # Panics
    ///
    /// If an input contains a gate, or a variable that occurred before.
    pub fn new(circuit: &'a Circuit, inputs: &'a [Vec<Bit>]) -> Self {
        let (mut variables, mut sources) = (Vec::new(), Vec::new());
        let mut is_used = vec![false; circuit.variables().len()];
        for (input, bits) in inputs.iter().enumerate() {
            for (position, bit) in bits.iter().enumerate().rev() {
                if bit.as_constant().is_some() {
                    continue;
                }
                let index = (circuit.gate(bit.node()).as_variable())
                    .filter(|&index| !std::mem::replace(&mut is_used[index], true))
                    .unwrap_or_else(|| {
                        panic!("bit {position} of input {input} is not a new variable")
                    });
                sources.push((index, bit.is_complemented()));
                variables.push(Variable {
                    rank: variables.len(),
                    input,
                    position,
                });
            }
        }
        Self {
            circuit,
            inputs,
            variables,
            sources,
            work_limit: 600.0 * WORK_PER_SECOND,
            report_progress: &|_| (),
            engine: None,
        }
    }

    /// Limits required work to a nominal number of `seconds` on two cores. The default is 600.
    pub fn with_time_limit(self, seconds: f64) -> Self {
        let work_limit = seconds * WORK_PER_SECOND;
        Self { work_limit, ..self }
    }

    /// Calls `report_progress`, from any thread, with the completed fraction of an enumeration,
    /// and with 0 between the attempts of the other engines.
    pub fn with_progress(self, report_progress: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self {
            report_progress,
            ..self
        }
    }

    /// Uses only `engine`.
    pub fn with_engine(self, engine: Engine) -> Self {
        let engine = Some(engine);
        Self { engine, ..self }
    }

    /// Answers each of `queries`. Those that need enumeration share one pass.
    pub fn solve(&self, queries: &[Query]) -> Vec<Answer> {
        let mut states: Vec<Progress> = (queries.iter())
            .map(|query| Progress {
                query,
                task: Task::new(query),
                outcome: Outcome::Partial(Vec::new()),
                portfolio: bdd::Portfolio::default(),
            })
            .collect();
        let tasks: Vec<Task> = states.iter().map(|state| state.task.clone()).collect();
        let mut problem = affine::normalize_sums(&self.extract_problem(&tasks));
        let max_budget = self.compute_max_budget();
        let mut budget = FIRST_BUDGET;
        loop {
            let work_limit = self.work_limit.min(budget * EXHAUSTIVE_BUDGET_RATIO);
            self.run_exhaustive_engines(&problem, &mut states, budget, work_limit);
            share_refutations(&mut states);
            if budget > FIRST_BUDGET && self.uses(Engine::Sat) {
                problem = sweep_unfinished_tasks(problem, &states, budget);
            }
            self.run_searching_engines(&problem, &mut states, budget);
            share_refutations(&mut states);
            budget *= BUDGET_GROWTH;
            if budget > max_budget || !states.iter().any(|state| state.is_worth(budget)) {
                break;
            }
            (self.report_progress)(0.0);
        }
        self.run_exhaustive_engines(&problem, &mut states, Work::INFINITY, self.work_limit);
        (states.into_iter().enumerate())
            .map(|(index, state)| self.finish(&problem, index, state))
            .collect()
    }

    /// Every assignment that satisfies `condition`, in ascending order. It is `None` if there are
    /// more than `max_count`, or if listing them exceeds the time limit.
    pub fn list_assignments(&self, condition: Bit, max_count: usize) -> Option<Vec<Assignment>> {
        let key = self.sources.iter().rev().map(|&(index, is_complemented)| {
            self.circuit.variables()[index].complement_if(is_complemented)
        });
        let mut query = Query::projection(condition, key.collect());
        query.max_group_count = max_count;
        let answer = self.solve(&[query]).pop().filter(|it| it.is_complete)?;
        let count = self.variables.len();
        let to_assignment = |group: &Group| {
            let ranks = (0..count).filter(|rank| group.key.bit((count - 1 - rank) as u64));
            self.to_circuit_assignment(&ranks.collect())
        };
        Some(answer.groups.iter().map(to_assignment).collect())
    }

    /// Up to `count` random assignments that satisfy `condition`, possibly with repetitions. They
    /// are uniformly distributed unless the condition is rare.
    pub fn sample(&self, condition: Bit, count: usize, seed: u64) -> Vec<Assignment> {
        let problem = self.extract_problem(&[Task::new(&Query::new(condition))]);
        let generator = &mut fastrand::Rng::with_seed(seed);
        let budget = OPTIONAL_WORK.max(count as Work * 1000.0);
        let mut samples = enumeration::sample(&problem, count, generator, budget);
        if samples.len() < count {
            samples.extend(sat::sample(
                &problem,
                count - samples.len(),
                generator,
                budget,
            ));
        }
        let complete_sample = |sample: &Assignment| {
            let ranks = self.variables.iter().filter(|variable| {
                let index = problem.variables.binary_search(variable);
                index.map_or_else(|_| generator.bool(), |index| sample.get(index))
            });
            self.to_circuit_assignment(&ranks.map(|variable| variable.rank).collect())
        };
        samples.iter().take(count).map(complete_sample).collect()
    }

    fn compute_max_budget(&self) -> Work {
        let budget = self.work_limit * MAX_BUDGET_FRACTION;
        budget.min(LARGE_BUDGET.max(budget / BUDGET_GROWTH))
    }

    fn uses(&self, engine: Engine) -> bool {
        self.engine.is_none_or(|only| only == engine)
    }

    fn extract_problem(&self, tasks: &[Task]) -> Problem {
        let mut positions = vec![None; self.circuit.variables().len()];
        for (&variable, &(index, is_complemented)) in self.variables.iter().zip(&self.sources) {
            positions[index] = Some((variable, is_complemented));
        }
        Problem::extract(self.circuit, tasks, |index| positions[index])
    }

    fn to_circuit_assignment(&self, by_rank: &Assignment) -> Assignment {
        (self.sources.iter().enumerate())
            .filter(|(rank, (_, is_complemented))| by_rank.get(*rank) != *is_complemented)
            .map(|(_, &(index, _))| index)
            .collect()
    }

    /// Runs the engines whose work is known, for each task that needs at most `work_limit`.
    fn run_exhaustive_engines(
        &self,
        problem: &Problem,
        states: &mut [Progress],
        budget: Work,
        work_limit: Work,
    ) {
        for index in 0..states.len() {
            if !states[index].is_worth(budget) {
                continue;
            }
            if problem.tasks[index].condition == Bit::FALSE {
                states[index].outcome = Outcome::Complete(Vec::new());
                continue;
            }
            let work_limit = match states[index].get_effort() {
                Effort::Required => work_limit,
                _ => work_limit.min(OPTIONAL_WORK),
            };
            let single = problem.select_tasks(&[index]);
            let work = self.estimate_enumeration(&single);
            if let Some(comparands) = self.find_comparands(&states[index].task)
                && comparands.estimate_work(&single) <= work.min(work_limit)
            {
                for outcome in comparands.solve(&single) {
                    states[index].record(outcome, &comparands.variables, self.variables.len());
                }
            } else if work <= work_limit {
                self.enumerate(problem, states, index, work);
            }
        }
    }

    fn estimate_enumeration(&self, problem: &Problem) -> Work {
        match self.uses(Engine::Enumeration) && enumeration::is_supported(problem) {
            true => enumeration::estimate_work(problem).min(Work::MAX),
            false => Work::INFINITY,
        }
    }

    fn find_comparands(&self, task: &Task) -> Option<Comparands> {
        let is_plain = |bit: &Bit| bit.as_constant().is_none() && !bit.is_complemented();
        let inputs: FxHashMap<&[Bit], usize> = (self.inputs.iter().map(|bits| trim_word(bits)))
            .zip(0..)
            .filter(|(bits, _)| bits.iter().all(is_plain))
            .collect();
        (self.uses(Engine::OrderTypes))
            .then(|| Comparands::find(self.circuit, task, &inputs, &self.variables))?
    }

    /// Enumerates the task `first`, which takes `work`, with the others that add little to it.
    fn enumerate(&self, problem: &Problem, states: &mut [Progress], first: usize, mut work: Work) {
        let mut indices = vec![first];
        for index in (0..states.len()).filter(|&index| index != first) {
            if states[index].get_effort() != Effort::Skip {
                indices.push(index);
                match self.estimate_enumeration(&problem.select_tasks(&indices)) {
                    combined if combined <= 2.0 * work => work = combined,
                    _ => _ = indices.pop(),
                }
            }
        }
        let selected = problem.select_tasks(&indices);
        let outcomes = enumeration::solve(&selected, self.report_progress);
        for (index, outcome) in indices.into_iter().zip(outcomes) {
            states[index].record(outcome, &selected.variables, self.variables.len());
        }
    }

    /// Runs the engines whose work is unknown, on each task within `budget`.
    fn run_searching_engines(&self, problem: &Problem, states: &mut [Progress], budget: Work) {
        let run_engines = |(index, state): (usize, &mut Progress)| {
            if !state.is_worth(budget) {
                return;
            }
            let single = problem.select_tasks(&[index]);
            if self.uses(Engine::Bdd)
                && budget < bdd::MAX_WORK * BUDGET_GROWTH
                && let Some(outcome) = (state.portfolio.solve(&single, budget))
                    .or_else(|| symmetry::solve(&single, budget * CASE_BUDGET_RATIO))
            {
                state.record(outcome, &single.variables, self.variables.len());
            }
            if self.uses(Engine::Sat) && matches!(state.outcome, Outcome::Partial(_)) {
                let outcome = sat::solve(&single, budget);
                state.record(outcome, &single.variables, self.variables.len());
            }
        };
        let unfinished_count = states.iter().filter(|state| state.is_worth(budget)).count();
        if unfinished_count > 1 && budget <= MAX_PARALLEL_BUDGET {
            // Two tasks at a time bound the memory on any number of cores.
            let (even, odd): (Vec<_>, Vec<_>) = (states.iter_mut().enumerate())
                .filter(|(_, state)| state.is_worth(budget))
                .enumerate()
                .partition(|(turn, _)| turn % 2 == 0);
            [even, odd].into_par_iter().for_each(|half| {
                half.into_iter().for_each(|(_, entry)| run_engines(entry));
            });
        } else {
            states.iter_mut().enumerate().for_each(run_engines);
        }
    }

    fn finish(&self, problem: &Problem, index: usize, mut state: Progress) -> Answer {
        let mut estimated_seconds = None;
        if state.get_effort() == Effort::Required {
            let single = problem.select_tasks(&[index]);
            let comparands = self.find_comparands(&state.task);
            let work = comparands.map_or(Work::INFINITY, |it| it.estimate_work(&single));
            estimated_seconds =
                Some(work.min(enumeration::estimate_work(&single)) / WORK_PER_SECOND);
            if matches!(&state.outcome, Outcome::Partial(groups) if groups.is_empty()) {
                let budget = self.compute_max_budget() / BUDGET_GROWTH;
                let outcome = search_randomly(&single, budget);
                state.record(outcome, &single.variables, self.variables.len());
            }
        }
        let (mut groups, is_complete) = match state.outcome {
            Outcome::Complete(groups) => (groups, true),
            Outcome::Partial(groups) => (groups, false),
            Outcome::TooManyGroups => (Vec::new(), false),
        };
        groups.sort_unstable_by(|left, right| left.key.cmp(&right.key));
        for group in &mut groups {
            group.witness = self.to_circuit_assignment(&group.witness);
            for (statistics, measure) in group.measures.iter_mut().zip(&state.query.measures) {
                let Some(statistics) = statistics else {
                    continue;
                };
                let bias = Task::get_bias(measure);
                statistics.max_witness = self.to_circuit_assignment(&statistics.max_witness);
                statistics.min -= &bias;
                statistics.max -= &bias;
                if let (Some(sum), Some(count)) = (&mut statistics.sum, &group.count) {
                    *sum -= bias * num_bigint::BigInt::from(count.clone());
                }
            }
        }
        Answer {
            groups,
            is_complete,
            estimated_seconds,
        }
    }
}

/// Merges equal gates, unless no task is worth `budget`. Finished tasks are dropped first.
fn sweep_unfinished_tasks(mut problem: Problem, states: &[Progress], budget: Work) -> Problem {
    for (task, state) in problem.tasks.iter_mut().zip(states) {
        if state.get_effort() == Effort::Skip {
            *task = task.map_roots(|_| Bit::FALSE);
        }
    }
    match states.iter().any(|state| state.is_worth(budget)) {
        true => affine::normalize_sums(&sweep::merge_equal_gates(&problem, budget)),
        false => problem,
    }
}

/// Searches random assignments for one that satisfies the only task of `problem`.
fn search_randomly(problem: &Problem, budget: Work) -> Outcome {
    let task = &problem.tasks[0];
    let samples = enumeration::sample(problem, 1, &mut fastrand::Rng::with_seed(0), budget);
    let groups = samples.into_iter().map(|witness| Group {
        key: problem.circuit.evaluate(&witness).get_number(&task.key),
        count: None,
        witness,
        measures: vec![None; task.measures.len()],
    });
    Outcome::Partial(groups.collect())
}
