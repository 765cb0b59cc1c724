//! Variable orders, derived from a circuit's structure.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::circuit::Gate;
use crate::engine::problem::{Problem, Task};

/// A heuristic for a variable order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// Inputs that are added or compared have their bits interleaved, the high bits first.
    InterleavedDescending,
    /// The reverse.
    InterleavedAscending,
    /// The order of a depth-first search, which puts an index before the data that it selects.
    DepthFirst,
    /// One input after another.
    Declared,
}

impl Order {
    pub const ALL: [Self; 4] = [
        Self::InterleavedDescending,
        Self::InterleavedAscending,
        Self::DepthFirst,
        Self::Declared,
    ];

    /// The indices of all variables, from the root down.
    pub fn list_variables(self, problem: &Problem) -> Vec<usize> {
        match self {
            Self::InterleavedDescending => interleave(problem).into_iter().rev().collect(),
            Self::InterleavedAscending => interleave(problem),
            Self::DepthFirst => search_depth_first(problem),
            Self::Declared => (0..problem.variables.len()).collect(),
        }
    }
}

/// Visits a selection's condition first, and otherwise the deepest operand, such as a carry.
fn search_depth_first(problem: &Problem) -> Vec<usize> {
    let circuit = &problem.circuit;
    let mut depths = vec![0; circuit.gate_count()];
    for node in 0..depths.len() {
        let gate = circuit.gate(node);
        let operand_depths = gate.operands().iter().map(|bit| depths[bit.node()] + 1);
        depths[node] = operand_depths.max().unwrap_or(0_u32);
    }
    let mut stack: Vec<_> = problem.tasks.iter().flat_map(Task::list_roots).collect();
    stack.extend(circuit.variables());
    stack.reverse();
    let mut is_visited = vec![false; depths.len()];
    let mut order = Vec::new();
    while let Some(bit) = stack.pop() {
        if std::mem::replace(&mut is_visited[bit.node()], true) {
            continue;
        }
        let (gate, start) = (circuit.gate(bit.node()), stack.len());
        order.extend(gate.as_variable());
        stack.extend(gate.operands().iter().rev());
        if !matches!(gate, Gate::Select(_)) {
            stack[start..].sort_by_key(|bit| depths[bit.node()]);
        }
    }
    order
}

/// Counts the gates that combine bits of two inputs in one column of a sum or a comparison.
/// The key is the two inputs, and the first bit's position minus the second's.
fn count_alignments(problem: &Problem) -> BTreeMap<(usize, usize, isize), usize> {
    let mut counts = BTreeMap::new();
    // For each node that is a bit of a sum or a selection, a variable in the same column.
    let mut columns = vec![None; problem.circuit.gate_count()];
    for node in problem.find_cone() {
        let gate = problem.circuit.gate(node);
        let operands = match &gate {
            Gate::Variable(index) => {
                columns[node] = Some(problem.variables[*index as usize]);
                continue;
            }
            Gate::False | Gate::And(_) => continue,
            Gate::Select([_, choices @ ..]) => choices,
            Gate::Xor(_) | Gate::Majority(_) => gate.operands(),
        };
        let mut variables: Vec<_> =
            (operands.iter().filter_map(|bit| columns[bit.node()])).collect();
        variables.sort_unstable();
        for pair in variables.windows(2) {
            let offset = pair[0].position as isize - pair[1].position as isize;
            *(counts.entry((pair[0].input, pair[1].input, offset))).or_default() += 1;
        }
        if !matches!(gate, Gate::Majority(_)) {
            columns[node] = variables.first().copied();
        }
    }
    counts
}

/// Clusters the inputs by their most frequent alignments, and orders each cluster by column.
fn interleave(problem: &Problem) -> Vec<usize> {
    let input_count = problem.variables.last().map_or(0, |last| last.input + 1);
    let mut widths = vec![0; input_count];
    (problem.variables.iter()).for_each(|variable| widths[variable.input] += 1);
    // The cluster of each input, and the column of its bit 0.
    let mut clusters: Vec<(usize, isize)> = (0..input_count).map(|input| (input, 0)).collect();
    let mut alignments = Vec::from_iter(count_alignments(problem));
    alignments.sort_by_key(|&(_, count)| Reverse(count));
    for ((first, second, offset), count) in alignments {
        let ((target, target_column), (source, source_column)) =
            (clusters[first], clusters[second]);
        if target != source && count >= widths[first].min(widths[second]).min(3) {
            for member in clusters.iter_mut().filter(|member| member.0 == source) {
                *member = (target, member.1 - source_column + target_column + offset);
            }
        }
    }
    let mut order = search_depth_first(problem);
    let mut first_visits = vec![usize::MAX; input_count];
    for (visit, &index) in order.iter().enumerate().rev() {
        first_visits[clusters[problem.variables[index].input].0] = visit;
    }
    order.sort_by_key(|&index| {
        let variable = problem.variables[index];
        let (cluster, column) = clusters[variable.input];
        let column = column + variable.position as isize;
        (first_visits[cluster], column, Reverse(variable.input))
    });
    order
}
