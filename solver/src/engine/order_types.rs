//! The engine for routines that only compare and move their inputs, such as sorts.
//!
//! Such a routine treats two assignments alike if they have the same order type: the same ranking
//! of the inputs, ties included, among themselves and among the constants that it compares them
//! with. Eight bytes have 2^64 assignments but 545,835 order types. This engine evaluates the
//! smallest assignment of each type, and weights it by the number of assignments of that type.

use std::collections::BTreeSet;
use std::ops::Range;

use num_bigint::BigUint;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::enumeration::{self, LANE_COUNT, Lanes, Program, Totals, Witness};
use super::problem::{Problem, Task, Variable};
use super::{Outcome, Work};
use crate::circuit::{Bit, Circuit, trim_word};

const MAX_INPUT_COUNT: usize = 12;
const MAX_INPUT_WIDTH: usize = 32;
const MAX_CONSTANT_COUNT: usize = 8;
/// The work to generate one input of one assignment.
const WORK_PER_VALUE: Work = 4.0;

/// Inputs of equal width and constants, whose order type determines a task's roots.
#[derive(Clone, Debug)]
pub(crate) struct Comparands {
    /// The variables of the inputs, by ascending rank.
    pub variables: Vec<Variable>,
    width: usize,
    constants: BTreeSet<u64>,
}

/// The order types that use the same values, and so have the same weight.
#[derive(Clone, Default)]
struct Family {
    /// Each value in ascending order, and whether some input must have it.
    values: Vec<(u64, bool)>,
    weight: BigUint,
}

impl Comparands {
    /// Analyses `task` in the circuit in which it was built. `inputs` has the index of each
    /// uncomplemented input word, and `variables` all variables of the space.
    pub fn find(
        circuit: &Circuit,
        task: &Task,
        inputs: &FxHashMap<&[Bit], usize>,
        variables: &[Variable],
    ) -> Option<Self> {
        let mut bits: Vec<Bit> = task.list_roots().collect();
        let mut words: Vec<&[Bit]> = Vec::new();
        let (mut visited_nodes, mut visited_words) = (FxHashSet::default(), FxHashSet::default());
        let (mut used_inputs, mut constants) = (BTreeSet::new(), BTreeSet::new());
        let mut widths = BTreeSet::new();
        while let Some(bit) = bits.pop() {
            if !visited_nodes.insert(bit.node()) {
                continue;
            }
            let gate = circuit.gate(bit.node());
            match circuit.find_comparison(bit) {
                // Tests of small control values, such as counts, are ordinary gates.
                Some(pair) if pair.iter().all(|word| is_data(circuit, word, inputs)) => {
                    words.extend(pair);
                }
                _ if gate.as_variable().is_some() => return None,
                _ => bits.extend(gate.operands()),
            }
            while let Some(word) = words.pop() {
                if !visited_words.insert(word) {
                    continue;
                }
                if let Some(value) = to_constant(word) {
                    constants.insert(value);
                } else if let Some(&input) = inputs.get(word) {
                    used_inputs.insert(input);
                    widths.insert(word.len());
                } else {
                    let (condition, choices) = circuit.find_selection(word)?;
                    bits.push(condition);
                    words.extend(choices);
                }
            }
        }
        let width = widths.pop_first().filter(|_| widths.is_empty())?;
        let is_small = width <= MAX_INPUT_WIDTH
            && used_inputs.len() <= MAX_INPUT_COUNT.min(Witness::BITS as usize / width)
            && constants.len() <= MAX_CONSTANT_COUNT;
        is_small.then(|| Self {
            variables: (variables.iter().copied())
                .filter(|variable| used_inputs.contains(&variable.input))
                .collect(),
            width,
            constants: constants.range(..1 << width).copied().collect(),
        })
    }

    fn input_count(&self) -> usize {
        self.variables.len() / self.width
    }

    /// The runs of values around the constants, each of which but the last ends at a constant.
    fn list_gaps(&self) -> Vec<Range<u64>> {
        let starts = [0]
            .into_iter()
            .chain(self.constants.iter().map(|it| it + 1));
        let ends = self.constants.iter().copied().chain([1 << self.width]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    /// Chooses how many distinct values lie in each gap.
    fn list_families(&self) -> Vec<Family> {
        let mut families = vec![Family {
            values: Vec::new(),
            weight: 1_u8.into(),
        }];
        for gap in self.list_gaps() {
            for mut family in std::mem::take(&mut families) {
                let unused_count = self.input_count() - family.count_required_values();
                for used_count in 0..=(gap.end - gap.start).min(unused_count as u64) {
                    let mut complete = family.clone();
                    (complete.values).extend(self.constants.get(&gap.end).map(|&it| (it, false)));
                    families.push(complete);
                    family.values.push((gap.start + used_count, true));
                    family.weight *= gap.end - gap.start - used_count;
                    family.weight /= used_count + 1;
                }
            }
        }
        families
    }

    /// The work of [`Self::solve`].
    pub fn estimate_work(&self, problem: &Problem) -> Work {
        if !enumeration::has_narrow_measures(problem) {
            return Work::INFINITY;
        }
        let block_work = problem.circuit.gate_count() as Work * enumeration::WORK_PER_GATE;
        let value_work = self.input_count() as Work * WORK_PER_VALUE;
        (self.list_families().iter())
            .map(|family| family.count_assignments(self.input_count()))
            .map(|count| count * value_work + (count / LANE_COUNT as f64 + 50.0) * block_work)
            .sum()
    }

    /// Solves every task of `problem`. Counts and witnesses are over [`Self::variables`].
    pub fn solve(&self, problem: &Problem) -> Vec<Outcome> {
        (self.list_families().into_par_iter())
            .map(|family| self.evaluate_family(problem, &family))
            .reduce_with(|left, right| enumeration::merge_outcomes(&problem.tasks, left, right))
            .unwrap_or_default()
    }

    fn evaluate_family(&self, problem: &Problem, family: &Family) -> Vec<Outcome> {
        let mut program = Program::compile(problem, &vec![0; problem.variables.len()]);
        let mut all_totals: Vec<Totals> = problem.tasks.iter().map(Totals::new).collect();
        let mut evaluate_block = |block: &[Witness]| {
            for (index, variable) in problem.variables.iter().enumerate() {
                // Rewriting can leave variables that have no effect.
                let Ok(position) = self.variables.binary_search(variable) else {
                    continue;
                };
                let shift = self.variables.len() - 1 - position;
                let lanes = Lanes::from_words(|word| {
                    let witnesses = block.iter().skip(word * 64).take(64).enumerate();
                    witnesses.fold(0, |bits, (lane, it)| {
                        bits | ((it >> shift) as u64 & 1) << lane
                    })
                });
                program.set_variable(index, lanes);
            }
            program.run(0);
            for totals in &mut all_totals {
                totals.add_block(&program, &Lanes::from_prefix(block.len()), &|lane| {
                    block[lane]
                });
            }
        };

        // A depth-first search of the assignments, in ascending order, that use each required value.
        let required = family.values.iter().enumerate();
        let required: u32 = required.map(|(index, it)| u32::from(it.1) << index).sum();
        let mut stack: Vec<(Witness, usize, u32)> = vec![(0, self.input_count(), required)];
        let mut block = Vec::with_capacity(LANE_COUNT);
        while let Some((prefix, remaining_count, missing)) = stack.pop() {
            if remaining_count == 0 {
                block.push(prefix);
                if block.len() == LANE_COUNT {
                    evaluate_block(&block);
                    block.clear();
                }
                continue;
            }
            for (index, &(value, _)) in family.values.iter().enumerate().rev() {
                let missing = missing & !(1 << index);
                if (missing.count_ones() as usize) < remaining_count {
                    let prefix = prefix << self.width | Witness::from(value);
                    stack.push((prefix, remaining_count - 1, missing));
                }
            }
        }
        evaluate_block(&block);
        (all_totals.into_iter())
            .map(|totals| totals.finish(self.variables.len(), &family.weight))
            .collect()
    }
}

impl Family {
    fn count_required_values(&self) -> usize {
        self.values.iter().filter(|value| value.1).count()
    }

    /// The number of order types, by inclusion and exclusion of the required values.
    fn count_assignments(&self, input_count: usize) -> f64 {
        let required_count = self.count_required_values();
        let (mut count, mut coefficient) = (0.0, 1.0);
        for omitted in 0..=required_count {
            count += coefficient * ((self.values.len() - omitted) as f64).powi(input_count as i32);
            coefficient *= -((required_count - omitted) as f64) / (omitted + 1) as f64;
        }
        count
    }
}

fn to_constant(word: &[Bit]) -> Option<u64> {
    (word.iter().rev()).try_fold(0_u64, |value, bit| {
        Some(value.checked_mul(2)? | u64::from(bit.as_constant()?))
    })
}

/// Whether `word` is a constant, an input, or a selection with an input among its choices.
fn is_data(circuit: &Circuit, word: &[Bit], inputs: &FxHashMap<&[Bit], usize>) -> bool {
    let (mut words, mut visited) = (vec![trim_word(word)], FxHashSet::default());
    while let Some(word) = words.pop() {
        if inputs.contains_key(word) {
            return true;
        }
        if visited.insert(word) {
            words.extend(circuit.find_selection(word).into_iter().flat_map(|it| it.1));
        }
    }
    to_constant(word).is_some()
}
