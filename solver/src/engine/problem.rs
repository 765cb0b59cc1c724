//! The cone of influence of some queries, as a circuit of its own.

use std::ops::RangeInclusive;

use num_bigint::{BigInt, BigUint};

use crate::circuit::{Assignment, Bit, Circuit, Gate};
use crate::query::{Effort, Query};

/// A variable's position in the input space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variable {
    /// Its index among all variables of the space, most significant first.
    pub rank: usize,
    /// The index of its input.
    pub input: usize,
    /// Its bit index in that input.
    pub position: usize,
}

/// An unsigned value, least significant bit first, with bounds that hold under the condition.
#[derive(Clone, Debug)]
pub(crate) struct Measure {
    pub bits: Vec<Bit>,
    pub bounds: RangeInclusive<BigUint>,
}

/// A [`Query`] as the engines see it.
#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub condition: Bit,
    pub key: Vec<Bit>,
    pub measures: Vec<Measure>,
    pub is_required: bool,
    pub needs_counts: bool,
    pub needs_sums: bool,
    pub needs_witnesses: bool,
    pub max_group_count: usize,
}

impl Task {
    /// A signed measure is biased by [`Self::get_bias`].
    pub fn new(query: &Query) -> Self {
        let measures = query.measures.iter().map(|vector| {
            let mut bits = vector.bits().to_vec();
            if let Some(sign) = bits.last_mut() {
                *sign = sign.complement_if(vector.is_signed());
            }
            let [min, max] = [vector.lower_bound(), vector.upper_bound()]
                .map(|bound| (bound + Self::get_bias(vector)).into_parts().1);
            let bounds = min..=max;
            Measure { bits, bounds }
        });
        Self {
            condition: query.condition,
            key: query.key.clone(),
            measures: measures.collect(),
            is_required: query.groups.max(query.counts) == Effort::Required,
            needs_counts: query.counts != Effort::Skip,
            needs_sums: query.needs_sums && query.counts != Effort::Skip,
            needs_witnesses: query.needs_witnesses,
            max_group_count: query.max_group_count,
        }
    }

    /// The amount that makes `measure` unsigned when its sign bit is complemented.
    pub fn get_bias(measure: &crate::Vector) -> BigInt {
        BigInt::from(u8::from(measure.is_signed())) << measure.width().saturating_sub(1)
    }

    pub fn list_roots(&self) -> impl Iterator<Item = Bit> {
        let measures = self.measures.iter().flat_map(|measure| &measure.bits);
        (std::iter::once(&self.condition).chain(&self.key))
            .chain(measures)
            .copied()
    }

    /// Replaces each root by `map` of it.
    pub fn map_roots(&self, mut map: impl FnMut(Bit) -> Bit) -> Self {
        let mut task = self.clone();
        task.condition = map(task.condition);
        let measures = (task.measures.iter_mut()).flat_map(|measure| &mut measure.bits);
        for bit in task.key.iter_mut().chain(measures) {
            *bit = match task.condition {
                Bit::FALSE => Bit::FALSE,
                _ => map(*bit),
            };
        }
        task
    }
}

/// Tasks over one circuit. Engines count and assign only its variables, which ascend by rank.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub circuit: Circuit,
    pub variables: Vec<Variable>,
    pub tasks: Vec<Task>,
}

impl Problem {
    /// Copies the cone of `tasks`. `locate` gives a variable's position and whether it is
    /// complemented there; a variable without a position is false.
    pub fn extract(
        source: &Circuit,
        tasks: &[Task],
        locate: impl Fn(usize) -> Option<(Variable, bool)>,
    ) -> Self {
        let cone = source.find_cone(tasks.iter().flat_map(Task::list_roots));
        let mut variables: Vec<Variable> = (cone.iter())
            .filter_map(|&node| Some(locate(source.gate(node).as_variable()?)?.0))
            .collect();
        variables.sort_unstable();
        let mut circuit = Circuit::with_variables(variables.len());
        let tasks = copy_cone(source, &cone, tasks, |gate| match gate.as_variable() {
            None => circuit.add_gate(gate),
            Some(index) => locate(index).map_or(Bit::FALSE, |(variable, is_complemented)| {
                let index = variables.partition_point(|other| *other < variable);
                circuit.variables()[index].complement_if(is_complemented)
            }),
        });
        Self {
            circuit,
            variables,
            tasks,
        }
    }

    /// The cone of the tasks with these `indices`.
    pub fn select_tasks(&self, indices: &[usize]) -> Self {
        let tasks: Vec<Task> = indices.iter().map(|&i| self.tasks[i].clone()).collect();
        Self::extract(&self.circuit, &tasks, |index| {
            Some((self.variables[index], false))
        })
    }

    /// The nodes on which the tasks depend, in ascending order.
    pub fn find_cone(&self) -> Vec<usize> {
        (self.circuit).find_cone(self.tasks.iter().flat_map(Task::list_roots))
    }

    /// Copies the problem, with `add_gate` adding each gate to the new circuit. The gate's
    /// operands are already in that circuit, and are not normalised.
    pub fn rewrite(&self, mut add_gate: impl FnMut(&mut Circuit, Gate) -> Bit) -> Self {
        let mut circuit = Circuit::with_variables(self.variables.len());
        let tasks = copy_cone(&self.circuit, &self.find_cone(), &self.tasks, |gate| {
            add_gate(&mut circuit, gate)
        });
        Self {
            circuit,
            variables: self.variables.clone(),
            tasks,
        }
    }

    /// Folds each variable for which `get_value` has a value.
    pub fn fix_variables(&self, get_value: impl Fn(usize) -> Option<bool>) -> Self {
        self.rewrite(
            |circuit, gate| match gate.as_variable().and_then(&get_value) {
                Some(value) => value.into(),
                None => circuit.add_gate(gate),
            },
        )
    }

    /// Renumbers the variables of `assignment` by rank.
    pub fn index_by_rank(variables: &[Variable], assignment: &Assignment) -> Assignment {
        (assignment.list_true_variables())
            .map(|index| variables[index].rank)
            .collect()
    }
}

fn copy_cone(
    source: &Circuit,
    cone: &[usize],
    tasks: &[Task],
    mut add_gate: impl FnMut(Gate) -> Bit,
) -> Vec<Task> {
    let mut copies = vec![Bit::FALSE; cone.last().map_or(1, |last| last + 1)];
    let get_copy =
        |copies: &[Bit], bit: Bit| copies[bit.node()].complement_if(bit.is_complemented());
    for &node in cone {
        copies[node] = add_gate(source.gate(node).map_operands(|bit| get_copy(&copies, bit)));
    }
    (tasks.iter())
        .map(|task| task.map_roots(|bit| get_copy(&copies, bit)))
        .collect()
}
