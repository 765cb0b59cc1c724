//! The SAT engine: groups, witnesses and extremes, without counts.

use super::cnf::{Cnf, Search};
use super::problem::{Measure, Problem};
use super::simulation::Simulation;
use super::{Outcome, Work};
use crate::circuit::{Assignment, Bit, Circuit, Valuation};
use crate::query::{Group, Statistics};

const WORK_PER_EVALUATED_GATE: Work = 5.0;

/// Assumptions, and an assignment that satisfies them.
#[derive(Clone)]
struct Model {
    assumptions: Vec<Bit>,
    assignment: Assignment,
    valuation: Valuation,
}

/// A solver with a budget. Its methods return `None` when that is exhausted.
struct Optimizer<'a> {
    circuit: &'a Circuit,
    cnf: Cnf,
    budget: Work,
}

impl<'a> Optimizer<'a> {
    fn new(circuit: &'a Circuit, budget: Work) -> Self {
        let cnf = Cnf::default();
        Self {
            circuit,
            cnf,
            budget,
        }
    }

    fn solve(&mut self, assumptions: &[Bit]) -> Search {
        (self.cnf).solve(self.circuit, assumptions, self.budget - self.cnf.get_work())
    }

    fn create_model(&mut self, assumptions: Vec<Bit>, assignment: Assignment) -> Model {
        self.budget -= self.circuit.gate_count() as Work * WORK_PER_EVALUATED_GATE;
        Model {
            assumptions,
            valuation: self.circuit.evaluate(&assignment),
            assignment,
        }
    }

    /// Assumes `bit` if that is satisfiable, and otherwise its complement.
    fn prefer(&mut self, model: &mut Model, bit: Bit) -> Option<()> {
        model.assumptions.push(bit);
        if !model.valuation.get_bit(bit) {
            match self.solve(&model.assumptions) {
                Search::Found(assignment) => {
                    *model = self.create_model(std::mem::take(&mut model.assumptions), assignment);
                }
                Search::Impossible => *model.assumptions.last_mut()? = !bit,
                Search::Unknown => return None,
            }
        }
        Some(())
    }

    fn find_smallest(&mut self, mut model: Model) -> Option<Assignment> {
        for &variable in self.circuit.variables() {
            self.prefer(&mut model, !variable)?;
        }
        Some(model.assignment)
    }

    /// Restricts `model` to the maximum or the minimum of `measure`.
    fn optimize(&mut self, mut model: Model, measure: &Measure, is_max: bool) -> Option<Model> {
        let bound = match is_max {
            true => measure.bounds.end(),
            false => measure.bounds.start(),
        };
        // While the decided bits equal the bound's, the bound spares refutations, which are slow.
        let mut is_at_bound = true;
        for (index, &bit) in measure.bits.iter().enumerate().rev() {
            let bound_bit = bound.bit(index as u64);
            let value = if is_at_bound { bound_bit } else { is_max };
            self.prefer(&mut model, bit.complement_if(!value))?;
            is_at_bound &= model.valuation.get_bit(bit) == bound_bit;
        }
        Some(model)
    }

    fn compute_statistics(&mut self, model: &Model, measure: &Measure) -> Option<Statistics> {
        let min_model = self.optimize(model.clone(), measure, false)?;
        let max_model = self.optimize(model.clone(), measure, true)?;
        Some(Statistics {
            min: min_model.valuation.get_number(&measure.bits).into(),
            max: max_model.valuation.get_number(&measure.bits).into(),
            max_witness: self.find_smallest(max_model)?,
            sum: None,
        })
    }
}

/// Solves the only task of `problem`.
pub(crate) fn solve(problem: &Problem, budget: Work) -> Outcome {
    let (circuit, task) = (&problem.circuit, &problem.tasks[0]);
    let mut optimizer = Optimizer::new(circuit, budget);
    let mut sample = Simulation::default().find_assignment(circuit, &[task.condition]);
    let mut groups = Vec::new();
    loop {
        let search =
            (sample.take()).map_or_else(|| optimizer.solve(&[task.condition]), Search::Found);
        let mut model = match search {
            Search::Impossible => return Outcome::Complete(groups),
            Search::Unknown => return Outcome::Partial(groups),
            Search::Found(_) if groups.len() == task.max_group_count => {
                return Outcome::TooManyGroups;
            }
            Search::Found(assignment) => optimizer.create_model(vec![task.condition], assignment),
        };
        let cube = (task.key.iter()).map(|&bit| bit.complement_if(!model.valuation.get_bit(bit)));
        let cube: Vec<Bit> = cube.collect();
        model.assumptions.extend(&cube);
        let mut group = Group {
            key: model.valuation.get_number(&task.key),
            count: None,
            witness: model.assignment.clone(),
            measures: vec![None; task.measures.len()],
        };
        let mut complete_group = || {
            if task.needs_witnesses {
                group.witness = optimizer.find_smallest(model.clone())?;
            }
            for (statistics, measure) in group.measures.iter_mut().zip(&task.measures) {
                *statistics = Some(optimizer.compute_statistics(&model, measure)?);
            }
            Some(())
        };
        let is_complete = complete_group().is_some();
        groups.push(group);
        if !is_complete {
            return Outcome::Partial(groups);
        }
        if cube.iter().all(|&bit| bit == Bit::TRUE) {
            return Outcome::Complete(groups);
        }
        optimizer.cnf.exclude(circuit, &cube);
    }
}

/// Up to `count` assignments that satisfy the only task of `problem`, each near a random one.
pub(crate) fn sample(
    problem: &Problem,
    count: usize,
    generator: &mut fastrand::Rng,
    budget: Work,
) -> Vec<Assignment> {
    let mut optimizer = Optimizer::new(&problem.circuit, budget);
    let assumptions = vec![problem.tasks[0].condition];
    let Search::Found(assignment) = optimizer.solve(&assumptions) else {
        return Vec::new();
    };
    let first = optimizer.create_model(assumptions, assignment);
    let mut variables = problem.circuit.variables().to_vec();
    let mut draw_sample = |_| {
        let mut model = first.clone();
        generator.shuffle(&mut variables);
        for variable in &variables {
            optimizer.prefer(&mut model, variable.complement_if(generator.bool()))?;
        }
        Some(model.assignment)
    };
    (0..count).map_while(&mut draw_sample).collect()
}
