//! Case splitting on an input that is compared with many others, such as a ship's coordinate.
//!
//! Such a hub makes every BDD large, but once it is fixed its spokes are independent. Two values of
//! a hub are equivalent if, for each spoke, every outcome of the comparison occurs equally often.
//! Away from the edges of the screen they all are, so few cases remain.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::{BigInt, BigUint};

use super::problem::{Problem, Task};
use super::{Outcome, Work, bdd, enumeration};
use crate::circuit::{Bit, Gate};
use crate::query::Query;

/// With fewer spokes, a BDD of the whole problem is small enough.
const MIN_SPOKE_COUNT: usize = 3;
/// The maximum number of variables of a hub and one spoke together.
const MAX_PAIR_WIDTH: usize = 20;
/// The maximum number of gates through which a hub and one spoke affect the rest.
const MAX_FRONTIER_SIZE: usize = 6;
const MAX_CASE_COUNT: usize = 1024;

/// Two inputs in ascending order. A single input is paired with itself.
type Pair = (usize, usize);

/// Values for some variables, and the number of equivalent choices of them.
#[derive(Clone)]
struct Case {
    values: BTreeMap<usize, bool>,
    weight: u64,
}

/// The nodes that depend on at most two inputs, and are roots or feed nodes that depend on more.
fn find_frontier(problem: &Problem) -> BTreeMap<Pair, BTreeSet<Bit>> {
    let mut pairs: Vec<Option<Pair>> = vec![None; problem.circuit.gate_count()];
    let mut frontier: Vec<Bit> = problem.tasks[0].list_roots().collect();
    for node in problem.find_cone() {
        let gate = problem.circuit.gate(node);
        let mut inputs = Vec::from_iter(gate.as_variable().map(|it| problem.variables[it].input));
        let operands = gate.operands().iter().map(|bit| pairs[bit.node()]);
        let operands: Option<Vec<Pair>> = operands.collect();
        inputs.extend(operands.iter().flatten().flat_map(|pair| [pair.0, pair.1]));
        inputs.sort_unstable();
        inputs.dedup();
        // A conjunction of separate tests, such as of two ranges, does not relate their inputs.
        let is_test = |bit: &Bit| {
            let is_single = pairs[bit.node()].is_some_and(|(low, high)| low == high);
            is_single && matches!(problem.circuit.gate(bit.node()), Gate::And(_))
        };
        let are_separate = matches!(gate, Gate::And(tests) if tests.iter().all(is_test));
        match operands.is_some() && inputs.len() <= if are_separate { 1 } else { 2 } {
            true => pairs[node] = Some((inputs[0], inputs[inputs.len() - 1])),
            false => frontier.extend(gate.operands()),
        }
    }
    let mut result = BTreeMap::<_, BTreeSet<Bit>>::new();
    for bit in frontier {
        if let Some(pair) = pairs[bit.node()] {
            result.entry(pair).or_default().insert(bit.to_regular());
        }
    }
    result
}

/// The smallest value of each class of values of `hub`, unless it is not a hub.
fn classify_values(
    problem: &Problem,
    frontier: &BTreeMap<Pair, BTreeSet<Bit>>,
    hub: usize,
) -> Option<Vec<Case>> {
    let list_neighbours = |input: usize| {
        let pairs = (frontier.keys())
            .filter(move |&&(low, high)| low != high && (low == input || high == input));
        pairs.map(move |(low, high)| low + high - input)
    };
    let spokes: Vec<usize> = list_neighbours(hub).collect();
    // A hub precedes its spokes, so that the smallest witness has the smallest value of a class.
    let is_spoke = |&spoke: &usize| spoke > hub && list_neighbours(spoke).count() == 1;
    if spokes.len() < MIN_SPOKE_COUNT || !spokes.iter().all(is_spoke) {
        return None;
    }
    let variables = (0..problem.variables.len()).rev();
    let variables =
        Vec::from_iter(variables.filter(|&index| problem.variables[index].input == hub));
    let mut histograms = BTreeMap::<BigUint, Vec<_>>::new();
    for spoke in spokes {
        let pairs = [(hub, hub), (hub, spoke), (spoke, spoke)];
        let mut key = Vec::from_iter(
            pairs
                .iter()
                .filter_map(|pair| frontier.get(pair))
                .flatten()
                .copied(),
        );
        let frontier_size = key.len();
        key.extend(
            variables
                .iter()
                .map(|&index| problem.circuit.variables()[index]),
        );
        let task = Task::new(&Query::new(Bit::TRUE).with_key(key));
        let pair = Problem::extract(&problem.circuit, &[task], |index| {
            Some((problem.variables[index], false))
        });
        if frontier_size > MAX_FRONTIER_SIZE || pair.variables.len() > MAX_PAIR_WIDTH {
            return None;
        }
        let Outcome::Complete(mut groups) = enumeration::solve(&pair, &|_| ()).pop()? else {
            return None;
        };
        groups.sort_unstable_by(|left, right| left.key.cmp(&right.key));
        for group in groups {
            let outcome = &group.key % (1_u32 << frontier_size);
            let histogram = histograms.entry(group.key >> frontier_size).or_default();
            histogram.push((spoke, outcome, group.count));
        }
    }
    let mut classes = BTreeMap::new();
    for (value, histogram) in histograms {
        let values =
            (variables.iter().zip(0..)).map(|(&index, position)| (index, value.bit(position)));
        let values = values.collect();
        (classes
            .entry(histogram)
            .or_insert(Case { values, weight: 0 }))
        .weight += 1;
    }
    Some(classes.into_values().collect())
}

/// Each combination of a class of each hub, unless there is no hub or there are too many.
fn list_cases(problem: &Problem) -> Option<Vec<Case>> {
    let frontier = find_frontier(problem);
    let hubs = BTreeSet::from_iter(frontier.keys().map(|pair| pair.0));
    let mut all_classes =
        (hubs.into_iter()).filter_map(|hub| classify_values(problem, &frontier, hub));
    let first = all_classes.next()?;
    all_classes.try_fold(first, |cases, classes| {
        let pairs = (cases.iter()).flat_map(|case| classes.iter().map(move |class| (case, class)));
        let combine = |(case, class): (&Case, &Case)| {
            Some(Case {
                values: case
                    .values
                    .clone()
                    .into_iter()
                    .chain(class.values.clone())
                    .collect(),
                weight: case.weight.checked_mul(class.weight)?,
            })
        };
        (cases.len() * classes.len() <= MAX_CASE_COUNT).then(|| pairs.map(combine).collect())?
    })
}

/// Solves the only task of `problem` by cases, with BDDs, within about `budget` in all.
pub(crate) fn solve(problem: &Problem, budget: Work) -> Option<Outcome> {
    let cases = list_cases(problem)?;
    let mut portfolio = bdd::Portfolio::default();
    let mut total = vec![Outcome::Complete(Vec::new())];
    for case in &cases {
        let mut cofactor = problem.fix_variables(|index| case.values.get(&index).copied());
        if cofactor.tasks[0].condition == Bit::FALSE {
            continue;
        }
        let literals = case.values.iter();
        let literals = literals
            .map(|(&index, value)| cofactor.circuit.variables()[index].complement_if(!value));
        let conjuncts: Vec<Bit> = literals.chain([cofactor.tasks[0].condition]).collect();
        cofactor.tasks[0].condition = cofactor.circuit.all(conjuncts);
        let mut outcome = portfolio.solve(&cofactor, budget / cases.len() as Work)?;
        for group in outcome.groups_mut() {
            group.count = group.count.take().map(|count| count * case.weight);
            for statistics in group.measures.iter_mut().flatten() {
                statistics.sum = (statistics.sum.take()).map(|sum| sum * BigInt::from(case.weight));
            }
        }
        total = enumeration::merge_outcomes(&problem.tasks, total, vec![outcome]);
    }
    total.pop()
}
