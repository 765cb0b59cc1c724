//! The BDDs of one circuit under one variable order, within a step budget.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::manager::{Bdd, Manager};
use crate::circuit::{Assignment, Bit, Circuit, Gate};
use crate::engine::Outcome;
use crate::engine::problem::{Measure, Problem, Task};
use crate::query::{Group, Statistics};

/// A memoized number takes the time and memory of about this many steps, and one more for each
/// [`VARIABLES_PER_STEP`] of its bits.
const STEPS_PER_NUMBER: usize = 4;
const VARIABLES_PER_STEP: usize = 128;
/// Once the gates are built the order has proved good, so the groups get this many extra steps.
const SUMMARY_STEP_COUNT: usize = 500_000;

/// Solves the only task of `problem`, or returns the number of gates that were built.
///
/// After a change of basis, `original_variables` define the order of witnesses.
pub(super) fn solve(
    problem: &Problem,
    original_variables: Option<&[Bit]>,
    order: &[usize],
    step_budget: usize,
) -> Result<Outcome, usize> {
    let (circuit, mut manager) = (&problem.circuit, Manager::new(step_budget));
    let mut functions = vec![None; circuit.gate_count()];
    functions[0] = Some(Bdd::FALSE);
    for (level, &index) in (0..).zip(order) {
        let variable = manager.add_node(level, [Bdd::FALSE, Bdd::TRUE]);
        functions[circuit.variables()[index].node()] = Some(variable);
    }
    let mut diagrams = Diagrams {
        manager,
        circuit,
        original_variables,
        order,
        functions,
        counts: FxHashMap::default(),
        smallest: FxHashMap::default(),
    };
    (diagrams.solve_task(&problem.tasks[0]))
        .ok_or_else(|| diagrams.functions.iter().flatten().count())
}

/// Its methods return `None` when the budget is exhausted.
struct Diagrams<'a> {
    manager: Manager,
    circuit: &'a Circuit,
    original_variables: Option<&'a [Bit]>,
    /// The variable at each level.
    order: &'a [usize],
    /// Indexed by node of the circuit.
    functions: Vec<Option<Bdd>>,
    counts: FxHashMap<Bdd, BigUint>,
    /// The smallest assignment, as a number in which variable 0 is the most significant bit.
    smallest: FxHashMap<Bdd, BigUint>,
}

impl Diagrams<'_> {
    fn charge_number(&mut self) -> Option<()> {
        (self.manager).charge_steps(STEPS_PER_NUMBER + self.order.len() / VARIABLES_PER_STEP)
    }

    fn get_function(&self, bit: Bit) -> Option<Bdd> {
        Some(self.functions[bit.node()]?.complement_if(bit.is_complemented()))
    }

    fn build(&mut self, roots: impl IntoIterator<Item = Bit>) -> Option<()> {
        for node in self.circuit.find_cone(roots) {
            if self.functions[node].is_some() {
                continue;
            }
            let gate = self.circuit.gate(node);
            let mut operands = [Bdd::FALSE; 3];
            for (operand, &bit) in operands.iter_mut().zip(gate.operands()) {
                *operand = self.get_function(bit)?;
            }
            let [first, second, third] = operands;
            self.functions[node] = Some(match gate {
                Gate::False | Gate::Variable(_) => unreachable!("{gate:?} is built first"),
                Gate::And(_) => self.manager.and(first, second)?,
                Gate::Xor(_) => self.manager.xor(first, second)?,
                Gate::Select(_) => self.manager.select(first, second, third)?,
                Gate::Majority(_) => {
                    let differs = self.manager.xor(first, second)?;
                    self.manager.select(differs, third, first)?
                }
            });
        }
        Some(())
    }

    fn conjoin(&mut self, set: Bdd, bit: Bit) -> Option<Bdd> {
        self.manager.charge_steps(1)?;
        self.manager.and(set, self.get_function(bit)?)
    }

    /// Restricts `set` to `bit` if that leaves it satisfiable, and returns whether it did.
    fn prefer(&mut self, set: &mut Bdd, bit: Bit) -> Option<bool> {
        let subset = self.conjoin(*set, bit)?;
        if subset != Bdd::FALSE {
            *set = subset;
        }
        Some(subset != Bdd::FALSE)
    }

    fn count(&mut self, set: Bdd) -> Option<BigUint> {
        if matches!(set, Bdd::FALSE | Bdd::TRUE) {
            return Some(BigUint::from(set == Bdd::TRUE) << self.order.len());
        }
        if let Some(count) = self.counts.get(&set) {
            return Some(count.clone());
        }
        self.charge_number()?;
        let [low, high] = self.manager.get_cofactors(set, self.manager.get_level(set));
        let count: BigUint = (self.count(high)? + self.count(low)?) >> 1;
        self.counts.insert(set, count.clone());
        Some(count)
    }

    /// The smallest member of a satisfiable `set`, as in [`Self::smallest`].
    fn find_smallest_number(&mut self, set: Bdd) -> Option<BigUint> {
        if set == Bdd::TRUE {
            return Some(BigUint::ZERO);
        }
        if let Some(number) = self.smallest.get(&set) {
            return Some(number.clone());
        }
        self.charge_number()?;
        let level = self.manager.get_level(set);
        let [low, high] = self.manager.get_cofactors(set, level);
        let weight = BigUint::from(1_u8) << (self.order.len() - 1 - self.order[level as usize]);
        let low = match low {
            Bdd::FALSE => None,
            _ => Some(self.find_smallest_number(low)?),
        };
        let number = match low {
            Some(low) if low < weight || high == Bdd::FALSE => low,
            Some(low) => low.min(self.find_smallest_number(high)? + weight),
            None => self.find_smallest_number(high)? + weight,
        };
        self.smallest.insert(set, number.clone());
        Some(number)
    }

    fn find_smallest(&mut self, set: Bdd) -> Option<Assignment> {
        let Some(variables) = self.original_variables else {
            let (number, count) = (self.find_smallest_number(set)?, self.order.len());
            let true_variables = (0..count).filter(|index| number.bit((count - 1 - index) as u64));
            return Some(true_variables.collect());
        };
        let (mut set, mut assignment) = (set, Assignment::default());
        for (index, &variable) in variables.iter().enumerate() {
            assignment.set(index, !self.prefer(&mut set, !variable)?);
        }
        Some(assignment)
    }

    /// The maximum or the minimum of `measure` in `set`, and the members that give it.
    fn optimize(&mut self, set: Bdd, measure: &Measure, is_max: bool) -> Option<(BigUint, Bdd)> {
        let (mut value, mut set) = (BigUint::ZERO, set);
        for (index, &bit) in measure.bits.iter().enumerate().rev() {
            let is_preferred = self.prefer(&mut set, bit.complement_if(!is_max))?;
            value.set_bit(index as u64, is_preferred == is_max);
        }
        Some((value, set))
    }

    fn summarize(&mut self, task: &Task, key: BigUint, set: Bdd) -> Option<Group> {
        let mut group = Group {
            key,
            ..Group::default()
        };
        if task.needs_counts {
            group.count = Some(self.count(set)?);
        }
        if task.needs_witnesses {
            group.witness = self.find_smallest(set)?;
        }
        for measure in &task.measures {
            let (min, _) = self.optimize(set, measure, false)?;
            let (max, max_set) = self.optimize(set, measure, true)?;
            let mut sum = BigUint::ZERO;
            for (index, &bit) in measure.bits.iter().enumerate() {
                if task.needs_sums {
                    let subset = self.conjoin(set, bit)?;
                    sum += self.count(subset)? << index;
                }
            }
            group.measures.push(Some(Statistics {
                min: min.into(),
                max: max.into(),
                max_witness: self.find_smallest(max_set)?,
                sum: task.needs_sums.then(|| sum.into()),
            }));
        }
        Some(group)
    }

    /// Quantifies the variables that are not in the ascending `support`. `results` memoizes it.
    fn project(
        &mut self,
        set: Bdd,
        support: &[Bit],
        results: &mut FxHashMap<Bdd, Bdd>,
    ) -> Option<Bdd> {
        if matches!(set, Bdd::FALSE | Bdd::TRUE) {
            return Some(set);
        }
        if let Some(&result) = results.get(&set) {
            return Some(result);
        }
        self.manager.charge_steps(1)?;
        let level = self.manager.get_level(set);
        let [low, high] = self.manager.get_cofactors(set, level);
        let [low, high] = [
            self.project(low, support, results)?,
            self.project(high, support, results)?,
        ];
        let variable = self.circuit.variables()[self.order[level as usize]];
        let result = match support.binary_search(&variable) {
            Ok(_) => self.manager.add_node(level, [low, high]),
            Err(_) => !self.manager.and(!low, !high)?,
        };
        results.insert(set, result);
        Some(result)
    }

    fn solve_task(&mut self, task: &Task) -> Option<Outcome> {
        self.build([task.condition])?;
        let mut set = self.get_function(task.condition)?;
        if set == Bdd::FALSE {
            return Some(Outcome::Complete(Vec::new()));
        }
        self.build(task.list_roots())?;
        if task.needs_witnesses || !task.measures.is_empty() {
            self.build(self.original_variables.unwrap_or_default().iter().copied())?;
        } else if !task.needs_counts {
            let support = self.circuit.find_support(&task.key);
            set = self.project(set, &support, &mut FxHashMap::default())?;
        }
        self.manager.add_steps(SUMMARY_STEP_COUNT);
        // Splitting on the lowest levels first would copy the levels above them for every group.
        let mut key: Vec<(usize, Bit)> = task.key.iter().copied().enumerate().collect();
        key.sort_by_key(|&(_, bit)| self.get_function(bit).map(|it| self.manager.get_level(it)));
        let mut groups = Vec::new();
        let mut stack = vec![(set, 0, BigUint::ZERO)];
        while let Some((set, depth, value)) = stack.pop() {
            let Some(&(index, bit)) = key.get(depth) else {
                if groups.len() == task.max_group_count {
                    return Some(Outcome::TooManyGroups);
                }
                self.charge_number()?;
                groups.push(self.summarize(task, value, set)?);
                continue;
            };
            for is_set in [true, false] {
                let subset = self.conjoin(set, bit.complement_if(!is_set))?;
                if subset != Bdd::FALSE {
                    stack.push((subset, depth + 1, &value | BigUint::from(is_set) << index));
                }
            }
        }
        Some(Outcome::Complete(groups))
    }
}
