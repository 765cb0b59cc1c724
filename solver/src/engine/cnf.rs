//! An incremental SAT solver that encodes a circuit's gates on demand.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};

use super::Work;
use crate::circuit::{Assignment, Bit, Circuit, Gate};

const WORK_PER_PROPAGATION: Work = 100.0;
const WORK_PER_CONFLICT: Work = 5000.0;
const WORK_PER_ENCODED_GATE: Work = 500.0;

/// The result of a search for an assignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Search {
    /// An assignment that satisfies the condition.
    Found(Assignment),
    /// No assignment satisfies it.
    Impossible,
    /// The search exceeded its budget.
    Unknown,
}

/// The number of conflicts that remain before the solver stops.
#[derive(Default)]
struct ConflictBudget(u64);

impl Callbacks for ConflictBudget {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = (self.0).saturating_sub(matches!(kind, ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

/// The clauses of the part of one circuit that has been asked about.
pub(crate) struct Cnf {
    solver: batsat::Solver<ConflictBudget>,
    /// Indexed by node.
    literals: Vec<Option<Lit>>,
    /// The index and literal of each encoded variable.
    variables: Vec<(usize, Lit)>,
    /// The literal that enables the clauses of [`Self::exclude`].
    exclusion: Option<Lit>,
}

impl Default for Cnf {
    fn default() -> Self {
        let options = SolverOpts {
            min_learnts_lim: 4000,
            ..SolverOpts::default()
        };
        Self {
            solver: batsat::Solver::new(options, ConflictBudget::default()),
            literals: Vec::new(),
            variables: Vec::new(),
            exclusion: None,
        }
    }
}

impl Cnf {
    /// The work done so far.
    pub fn get_work(&self) -> Work {
        self.solver.num_propagations() as Work * WORK_PER_PROPAGATION
            + self.solver.num_conflicts() as Work * WORK_PER_CONFLICT
            + Work::from(self.solver.num_vars()) * WORK_PER_ENCODED_GATE
    }

    fn add_literal(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn add_clause(&mut self, literals: &[Lit]) {
        self.solver.add_clause_reuse(&mut literals.to_vec());
    }

    fn get_literal(&self, bit: Bit) -> Option<Lit> {
        self.literals[bit.node()].map(|literal| literal ^ bit.is_complemented())
    }

    fn encode(&mut self, circuit: &Circuit, root: Bit) -> Lit {
        self.literals.resize(circuit.gate_count(), None);
        let mut stack = vec![root];
        loop {
            if let Some(literal) = self.get_literal(root) {
                return literal;
            }
            let node = stack[stack.len() - 1].node();
            let gate = circuit.gate(node);
            match (gate.operands().iter()).find(|bit| self.literals[bit.node()].is_none()) {
                Some(&operand) => stack.push(operand),
                None => {
                    self.literals[node] = Some(self.encode_gate(gate));
                    stack.pop();
                }
            }
        }
    }

    /// The Tseitin encoding of a gate whose operands are encoded.
    fn encode_gate(&mut self, gate: Gate) -> Lit {
        let output = self.add_literal();
        let [a, b, c] = std::array::from_fn(|index| {
            let operand = gate.operands().get(index);
            (operand.and_then(|&bit| self.get_literal(bit))).unwrap_or(output)
        });
        let clauses: &[&[Lit]] = match gate {
            Gate::False => &[&[!output]],
            Gate::Variable(index) => {
                self.variables.push((index as usize, output));
                &[]
            }
            Gate::And(_) => &[&[!output, a], &[!output, b], &[output, !a, !b]],
            Gate::Xor(_) => &[
                &[!output, a, b],
                &[!output, !a, !b],
                &[output, !a, b],
                &[output, a, !b],
            ],
            Gate::Select(_) => &[
                &[!output, !a, b],
                &[!output, a, c],
                &[!output, b, c],
                &[output, !a, !b],
                &[output, a, !c],
                &[output, !b, !c],
            ],
            Gate::Majority(_) => &[
                &[!output, a, b],
                &[!output, a, c],
                &[!output, b, c],
                &[output, !a, !b],
                &[output, !a, !c],
                &[output, !b, !c],
            ],
        };
        for clause in clauses {
            self.add_clause(clause);
        }
        output
    }

    /// Searches for an assignment in which all `assumptions` are true, within about `budget`.
    pub fn solve(&mut self, circuit: &Circuit, assumptions: &[Bit], budget: Work) -> Search {
        let end = self.get_work() + budget;
        let mut literals = Vec::from_iter(self.exclusion);
        literals.extend(assumptions.iter().map(|&bit| self.encode(circuit, bit)));
        // The solver reports conflicts but not propagations, so it runs in growing slices.
        let mut conflict_count = 32;
        while self.get_work() < end {
            let start = self.get_work();
            self.solver.cb_mut().0 = conflict_count;
            let result = self.solver.solve_limited(&literals);
            if result == lbool::FALSE {
                return Search::Impossible;
            }
            if result == lbool::TRUE {
                let true_variables = (self.variables.iter())
                    .filter(|&&(_, literal)| self.solver.value_lit(literal) == lbool::TRUE);
                return Search::Found(true_variables.map(|&(index, _)| index).collect());
            }
            let remaining_slices = (end - self.get_work()) / (self.get_work() - start + 1.0);
            conflict_count = ((conflict_count as f64 * remaining_slices.min(8.0)) as u64).max(32);
        }
        Search::Unknown
    }

    /// Excludes the assignments in which all of `bits` are true, until [`Self::clear_exclusions`].
    pub fn exclude(&mut self, circuit: &Circuit, bits: &[Bit]) {
        let exclusion = self.exclusion.unwrap_or_else(|| self.add_literal());
        self.exclusion = Some(exclusion);
        let mut clause = vec![!exclusion];
        clause.extend(bits.iter().map(|&bit| !self.encode(circuit, bit)));
        self.add_clause(&clause);
    }

    pub fn clear_exclusions(&mut self) {
        if let Some(exclusion) = self.exclusion.take() {
            self.add_clause(&[!exclusion]);
        }
    }
}
