//! A proof's inputs as the variables of a circuit.

use beamcheck_solver::{
    self as solver, Answer, Bit, Circuit, Effort, Finder, Query, Search, Solver,
};

use crate::proof::assignment::Assignment;
use crate::proof::context::ProofContext;
use crate::proof::input::{Input, SymbolicInput};

/// Building a circuit adds about this many gates in a second.
const GATES_PER_SECOND: f64 = 1e6;
const MIN_GATE_LIMIT: usize = 50_000;
/// This keeps the memory of a circuit and its solvers under 2 GB.
const MAX_GATE_LIMIT: usize = 3_000_000;
/// The maximum duration of a search for one assignment.
const MAX_FIND_SECONDS: f64 = 30.0;

/// The result of a search for one assignment.
pub enum Found {
    Some(solver::Assignment),
    None,
    /// The search was too costly.
    Unknown,
}

pub struct InputSpace {
    pub circuit: Circuit,
    pub inputs: Vec<SymbolicInput>,
    /// Whether every input is within its domain.
    pub is_valid: Bit,
    /// Groups of variables that are not inputs, such as the entry values of uninitialised bytes.
    pub extra_variables: Vec<Vec<Bit>>,
    /// The maximum estimated duration of a batch of queries.
    pub max_seconds: f64,
    /// Symbolic execution stops when the circuit has this many gates.
    pub max_gate_count: usize,
    finder: Finder,
}

impl InputSpace {
    pub fn new(inputs: &[Input], max_seconds: f64) -> Self {
        let mut circuit = Circuit::new();
        let inputs = Vec::from_iter(inputs.iter().map(|input| input.declare(&mut circuit)));
        Self {
            is_valid: circuit.all(inputs.iter().map(|input| input.is_valid)),
            circuit,
            inputs,
            extra_variables: Vec::new(),
            max_seconds,
            max_gate_count: ((max_seconds * GATES_PER_SECOND) as usize)
                .clamp(MIN_GATE_LIMIT, MAX_GATE_LIMIT),
            finder: Finder::new(),
        }
    }

    /// Calls `query` with a solver that ranges over the inputs and the extra variables.
    pub fn with_solver<T>(&self, query: impl FnOnce(Solver<'_>) -> T) -> T {
        let inputs = self.inputs.iter().map(|input| &input.ordered);
        let variables = Vec::from_iter(inputs.chain(&self.extra_variables).cloned());
        query(Solver::new(&self.circuit, &variables).with_time_limit(self.max_seconds))
    }

    pub fn solve(&self, query: Query) -> Answer {
        let mut answers = self.with_solver(|solver| solver.solve(&[query]));
        answers.pop().expect("each query has an answer")
    }

    /// Searches for an assignment that satisfies `condition`, which must imply [`is_valid`](Self::is_valid).
    pub fn find(&mut self, condition: Bit) -> Found {
        match self.finder.find(&self.circuit, condition) {
            Search::Found(witness) => return Found::Some(witness),
            Search::Impossible => return Found::None,
            Search::Unknown => {}
        }
        let query = Query::new(condition).with_effort(Effort::Required, Effort::Skip);
        let seconds = self.max_seconds.min(MAX_FIND_SECONDS);
        let mut answers =
            self.with_solver(|solver| solver.with_time_limit(seconds).solve(&[query]));
        let mut answer = answers.pop().expect("each query has an answer");
        match answer.groups.pop() {
            Some(group) => Found::Some(group.witness),
            None if answer.is_complete => Found::None,
            None => Found::Unknown,
        }
    }

    /// False only if no assignment satisfies `condition`.
    pub fn is_possible(&mut self, condition: Bit) -> bool {
        condition != Bit::FALSE && !matches!(self.find(condition), Found::None)
    }

    /// The values of the inputs in `witness`, which must satisfy [`is_valid`](Self::is_valid).
    pub fn to_assignment(
        &self,
        context: &ProofContext,
        witness: &solver::Assignment,
    ) -> Assignment {
        let get_value =
            |input: &SymbolicInput| witness.get_bits(&self.circuit, &input.stored) as u32;
        Assignment::from_values(context.inputs(), self.inputs.iter().map(get_value))
            .expect("every condition implies that the inputs are valid")
    }
}
