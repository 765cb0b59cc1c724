//! The enumeration engine: bit-parallel evaluation of every assignment, on all cores.
//!
//! The variables are divided three ways. Each job fixes some, and folds them into a circuit of its
//! own. Others vary across the lanes of a block. The rest are nested loops, ordered so that most
//! gates can be hoisted out of the inner ones.

mod lanes;
mod program;
mod totals;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use num_bigint::BigUint;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::problem::Problem;
use super::{Outcome, Work};
use crate::circuit::Assignment;
use lanes::LANE_BITS;
pub(crate) use lanes::{LANE_COUNT, Lanes};
pub(crate) use program::Program;
use totals::MAX_MEASURE_WIDTH;
pub(crate) use totals::{Totals, Witness, merge_outcomes};

/// The work of one gate in one block.
pub(crate) const WORK_PER_GATE: Work = 2.5;
const WORK_PER_COMPILED_GATE: Work = 200.0;
/// A job has this many loop variables, which is enough to amortise its compilation.
const LOOP_BITS: usize = 11;
/// Sets of variables are bit masks, and counts fit 64 bits.
const MAX_VARIABLE_COUNT: usize = 60;
/// An optional task is abandoned if its key takes more splits than this in one job.
const MAX_OPTIONAL_SPLIT_COUNT: usize = 1 << 21;

/// Whether [`solve`] accepts `problem`.
pub(crate) fn is_supported(problem: &Problem) -> bool {
    problem.variables.len() <= MAX_VARIABLE_COUNT && has_narrow_measures(problem)
}

pub(crate) fn has_narrow_measures(problem: &Problem) -> bool {
    let mut measures = problem.tasks.iter().flat_map(|task| &task.measures);
    measures.all(|measure| measure.bits.len() <= MAX_MEASURE_WIDTH)
}

/// The assignment of free variables to lanes and loops.
struct LoopNest {
    /// From the least significant.
    lane_variables: Vec<usize>,
    /// From the innermost.
    loop_variables: Vec<usize>,
    /// The number of gate evaluations in all blocks together.
    evaluation_count: f64,
}

impl LoopNest {
    /// Repeatedly gives the next loop to the variable on which the fewest remaining gates depend.
    fn plan(problem: &Problem, mut free_variables: Vec<usize>) -> Self {
        let mut supports = vec![0_u64; problem.circuit.gate_count()];
        let mut gate_counts = FxHashMap::<u64, usize>::default();
        for node in problem.find_cone() {
            let gate = problem.circuit.gate(node);
            let own = gate.as_variable().map_or(0, |index| 1 << index);
            supports[node] =
                (gate.operands().iter()).fold(own, |all, bit| all | supports[bit.node()]);
            *gate_counts.entry(supports[node]).or_default() += 1;
        }
        let mut gate_counts = Vec::from_iter(gate_counts);
        let (mut loop_variables, mut evaluation_count) = (Vec::new(), 0.0);
        while free_variables.len() > LANE_BITS {
            let count_dependents = |variable: usize| -> usize {
                let dependents = gate_counts
                    .iter()
                    .filter(|(support, _)| support >> variable & 1 != 0);
                dependents.map(|(_, count)| count).sum()
            };
            let candidates = free_variables.iter().enumerate();
            let (count, index) = (candidates.map(|(index, &it)| (count_dependents(it), index)))
                .min()
                .unwrap_or_default();
            evaluation_count += count as f64 * count_blocks(free_variables.len());
            let variable = free_variables.remove(index);
            gate_counts.retain(|(support, _)| support >> variable & 1 == 0);
            loop_variables.push(variable);
        }
        evaluation_count += gate_counts.iter().map(|(_, count)| count).sum::<usize>() as f64;
        Self {
            lane_variables: free_variables,
            loop_variables,
            evaluation_count,
        }
    }
}

fn count_blocks(variable_count: usize) -> f64 {
    (variable_count.saturating_sub(LANE_BITS) as f64).exp2()
}

/// The work of [`solve`], or an extrapolation if `problem` is not supported.
pub(crate) fn estimate_work(problem: &Problem) -> Work {
    let variable_count = problem.variables.len();
    let gate_count = problem.circuit.gate_count() as f64;
    let evaluation_count = match variable_count <= MAX_VARIABLE_COUNT {
        true => LoopNest::plan(problem, (0..variable_count).rev().collect()).evaluation_count,
        false => gate_count * count_blocks(variable_count),
    };
    let root_count: usize = (problem.tasks.iter().map(|task| task.list_roots().count())).sum();
    let accumulation_count = (8 + 4 * root_count) as f64 * count_blocks(variable_count);
    (evaluation_count + accumulation_count) * WORK_PER_GATE + gate_count * WORK_PER_COMPILED_GATE
}

/// The variables that jobs fix: those whose constant folding removes the most gates.
fn choose_job_variables(problem: &Problem) -> Vec<usize> {
    let variable_count = problem.variables.len();
    // Large circuits get a few jobs even with few variables, so that all cores have work.
    let min_count = if estimate_work(problem) > 2e7 { 2 } else { 0 };
    let count = (variable_count.saturating_sub(LANE_BITS + LOOP_BITS))
        .max(min_count.min(variable_count.saturating_sub(LANE_BITS)));
    if count <= min_count {
        return (0..count).collect();
    }
    let count_gates = |variable: usize, value: bool| {
        let cofactor = problem.fix_variables(|index| (index == variable).then_some(value));
        cofactor.find_cone().len()
    };
    let mut sizes: Vec<(usize, usize)> = (0..variable_count)
        .into_par_iter()
        .map(|index| (count_gates(index, false) + count_gates(index, true), index))
        .collect();
    sizes.sort_unstable();
    sizes[..count].iter().map(|&(_, index)| index).collect()
}

/// Moves each bit of `value` to the position that the corresponding one of `variables` has in a
/// witness of `variable_count` variables.
fn deposit_bits(value: usize, variables: &[usize], variable_count: usize) -> u64 {
    (variables.iter().enumerate())
        .map(|(position, index)| (value as u64 >> position & 1) << (variable_count - 1 - index))
        .sum()
}

/// Evaluates the assignments in which `job_variables` equal the bits of `job`.
fn run_job(problem: &Problem, job_variables: &[usize], job: usize) -> Vec<Outcome> {
    let variable_count = problem.variables.len();
    let find_position = |variable| job_variables.iter().position(|&index| index == variable);
    let problem = problem.fix_variables(|index| Some(job >> find_position(index)? & 1 != 0));
    if (problem.tasks.iter()).all(|task| task.condition.as_constant() == Some(false)) {
        return vec![Outcome::Complete(Vec::new()); problem.tasks.len()];
    }
    let free_variables = (0..variable_count).rev();
    let free_variables = free_variables.filter(|&index| find_position(index).is_none());
    let nest = LoopNest::plan(&problem, free_variables.collect());
    let loop_count = nest.loop_variables.len();
    let mut levels = vec![0; variable_count];
    for (depth, &index) in nest.loop_variables.iter().enumerate() {
        levels[index] = loop_count - depth;
    }
    let mut program = Program::compile(&problem, &levels);
    let mut lane_witnesses = vec![deposit_bits(job, job_variables, variable_count)];
    for (position, &index) in nest.lane_variables.iter().enumerate() {
        program.set_variable(index, Lanes::from_index_bit(position));
        let weight = deposit_bits(1, &[index], variable_count);
        (0..lane_witnesses.len())
            .for_each(|lane| lane_witnesses.push(lane_witnesses[lane] | weight));
    }
    let valid_lanes = Lanes::from_prefix(lane_witnesses.len());

    let mut all_totals: Vec<_> =
        (problem.tasks.iter().map(|task| Some(Totals::new(task)))).collect();
    for block in 0..1_usize << loop_count {
        let changed_count = (block.trailing_zeros() as usize + 1).min(loop_count + 1);
        for (depth, &index) in nest.loop_variables.iter().enumerate().take(changed_count) {
            program.set_variable(index, Lanes::splat(block >> depth & 1 != 0));
        }
        program.run(loop_count + 1 - changed_count);
        let block_witness = deposit_bits(block, &nest.loop_variables, variable_count);
        let get_witness = |lane: usize| Witness::from(block_witness | lane_witnesses[lane]);
        for (totals, task) in all_totals.iter_mut().zip(&problem.tasks) {
            totals.take_if(|totals| {
                !task.is_required && totals.split_count > MAX_OPTIONAL_SPLIT_COUNT
            });
            if let Some(totals) = totals {
                totals.add_block(&program, &valid_lanes, &get_witness);
            }
        }
    }
    let finish = |totals: Totals| totals.finish(variable_count, &BigUint::from(1_u8));
    (all_totals.into_iter())
        .map(|totals| totals.map_or(Outcome::TooManyGroups, finish))
        .collect()
}

/// Solves every task of a supported `problem`, and reports the completed fraction as it goes.
pub(crate) fn solve(problem: &Problem, report_progress: &(dyn Fn(f64) + Sync)) -> Vec<Outcome> {
    let job_variables = choose_job_variables(problem);
    let job_count = 1_usize << job_variables.len();
    let finished_count = AtomicUsize::new(0);
    let is_abandoned = Vec::from_iter(problem.tasks.iter().map(|_| AtomicBool::new(false)));
    let run_remaining_tasks = |job| {
        let mut problem = problem.clone();
        for (task, is_abandoned) in problem.tasks.iter_mut().zip(&is_abandoned) {
            if is_abandoned.load(Ordering::Relaxed) {
                *task = task.map_roots(|_| false.into());
            }
        }
        let outcomes = run_job(&problem, &job_variables, job);
        for (outcome, is_abandoned) in outcomes.iter().zip(&is_abandoned) {
            is_abandoned.fetch_or(matches!(outcome, Outcome::TooManyGroups), Ordering::Relaxed);
        }
        let finished_count = finished_count.fetch_add(1, Ordering::Relaxed) + 1;
        report_progress(finished_count as f64 / job_count as f64);
        outcomes
    };
    (0..job_count)
        .into_par_iter()
        .map(run_remaining_tasks)
        .reduce_with(|left, right| merge_outcomes(&problem.tasks, left, right))
        .unwrap_or_default()
}

/// Up to `count` uniformly random assignments that satisfy the first task of `problem`.
pub(crate) fn sample(
    problem: &Problem,
    count: usize,
    generator: &mut fastrand::Rng,
    budget: Work,
) -> Vec<Assignment> {
    let variables = problem.circuit.variables();
    let mut program = Program::compile(problem, &vec![0; variables.len()]);
    let block_work = (problem.circuit.gate_count() + 16 * variables.len()) as Work * WORK_PER_GATE;
    let mut samples = Vec::new();
    for _ in 0..(budget / block_work).ceil() as usize {
        for index in 0..variables.len() {
            program.set_variable(index, Lanes::from_words(|_| generator.u64(..)));
        }
        program.run(0);
        let lanes = program.read(problem.tasks[0].condition);
        for lane in lanes.list_set_lanes() {
            let is_true = |&index: &usize| program.read_lane(variables[index], lane);
            samples.push((0..variables.len()).filter(is_true).collect());
            if samples.len() >= count {
                return samples;
            }
        }
    }
    samples
}
