//! Rewrites that use linear algebra over GF(2), for checksums and shift registers.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::problem::{Problem, Task};
use crate::circuit::{Bit, Circuit, Gate};

/// A sum with more terms is treated as one opaque term.
const MAX_TERM_COUNT: usize = 1024;
/// The bound on the terms of all sums together, which bounds memory and time.
const MAX_TOTAL_TERM_COUNT: usize = 1 << 24;
/// A change of basis is proposed only if it replaces a sum of at least this many terms.
const MIN_PIVOT_TERM_COUNT: usize = 4;

/// The exclusive OR of distinct terms, in ascending order.
type Sum = Rc<[u32]>;

fn add_sums(left: &[u32], right: &[u32]) -> Sum {
    let mut terms = [left, right].concat();
    // The stable sort merges the two runs in linear time.
    terms.sort();
    (terms.chunk_by(u32::eq))
        .filter_map(|run| (run.len() == 1).then_some(run[0]))
        .collect()
}

/// Identifies each XOR gate by the set of other nodes that it sums.
#[derive(Default)]
struct Normalizer {
    sums: FxHashMap<usize, Sum>,
    nodes: FxHashMap<Sum, Bit>,
    total_term_count: usize,
}

impl Normalizer {
    fn get_sum(&self, bit: Bit) -> Sum {
        match bit.node() {
            0 => Sum::default(),
            node => (self.sums.get(&node).cloned()).unwrap_or_else(|| [node as u32].into()),
        }
    }

    fn xor(&mut self, circuit: &mut Circuit, left: Bit, right: Bit) -> Bit {
        let sum = add_sums(&self.get_sum(left), &self.get_sum(right));
        let known = match *sum {
            [] => Some(Bit::FALSE),
            [node] => Some(Bit::from_node(node as usize)),
            _ => self.nodes.get(&sum).copied(),
        };
        let regular = known.unwrap_or_else(|| {
            let gate_count = circuit.gate_count();
            let bit = circuit.xor(left.to_regular(), right.to_regular());
            let fits = sum.len() <= MAX_TERM_COUNT && self.total_term_count < MAX_TOTAL_TERM_COUNT;
            if fits && bit.node() == gate_count {
                self.total_term_count += sum.len();
                self.sums.insert(bit.node(), sum.clone());
                self.nodes.insert(sum, bit);
            }
            bit
        });
        regular.complement_if(left.is_complemented() != right.is_complemented())
    }

    /// If the choices differ by at most one term, the selection is a sum with a conjunction. This
    /// separates a linear table's wrong entry from its linear part.
    fn select(&mut self, circuit: &mut Circuit, [condition, then, otherwise]: [Bit; 3]) -> Bit {
        let [then_sum, otherwise_sum] = [then, otherwise].map(|bit| self.get_sum(bit));
        let (condition, base, other) = match then_sum.len() < otherwise_sum.len() {
            true => (!condition, then, otherwise),
            false => (condition, otherwise, then),
        };
        let term = match *add_sums(&then_sum, &otherwise_sum) {
            [] => Bit::FALSE,
            [node] => Bit::from_node(node as usize),
            _ => return circuit.select_bit(condition, other, base),
        };
        let product = circuit.and(condition, term);
        let base = match then.is_complemented() == otherwise.is_complemented() {
            true => base,
            false => self.xor(circuit, base, condition),
        };
        self.xor(circuit, base, product)
    }
}

/// Merges the XOR gates that sum the same terms, however they associate them.
pub(crate) fn normalize_sums(problem: &Problem) -> Problem {
    let mut normalizer = Normalizer::default();
    problem.rewrite(|circuit, gate| match gate {
        Gate::Xor([left, right]) => normalizer.xor(circuit, left, right),
        Gate::Select(operands) => normalizer.select(circuit, operands),
        _ => circuit.add_gate(gate),
    })
}

/// A problem over new variables, whose assignments correspond one to one with the original ones.
pub(crate) struct Basis {
    pub problem: Problem,
    /// Each original variable, as a function of the new ones.
    pub original_variables: Vec<Bit>,
}

/// A sum and a constant. A term below the variable count is an original variable; any other is
/// that count plus a node of the new circuit.
type AffineSum = (Sum, bool);

struct BasisBuilder {
    circuit: Circuit,
    /// Each original variable in terms of the new circuit, once that is decided.
    definitions: Vec<Option<AffineSum>>,
    total_term_count: usize,
    max_pivot_term_count: usize,
}

impl BasisBuilder {
    fn to_sum(&self, bit: Bit) -> AffineSum {
        let term = (bit.node() != 0).then_some((self.definitions.len() + bit.node()) as u32);
        (term.into_iter().collect(), bit.is_complemented())
    }

    /// Adds a sum to the circuit. If it has an undecided variable, the sum replaces that variable.
    fn add_sum(&mut self, (terms, constant): &AffineSum) -> Bit {
        let variable_count = self.definitions.len();
        let (variables, nodes) =
            terms.split_at(terms.partition_point(|&term| (term as usize) < variable_count));
        let pivot = (variables.iter()).rfind(|&&index| self.definitions[index as usize].is_none());
        let (mut rest, mut constant) = (Sum::from(nodes), *constant);
        for index in variables.iter().filter(|&index| Some(index) != pivot) {
            let identity = self.to_sum(self.circuit.variables()[*index as usize]);
            let definition = self.definitions[*index as usize].get_or_insert(identity);
            rest = add_sums(&rest, &definition.0);
            constant ^= definition.1;
            self.total_term_count += rest.len();
        }
        let Some(&pivot) = pivot else {
            return rest.iter().fold(constant.into(), |sum, &term| {
                (self.circuit).xor(sum, Bit::from_node(term as usize - variable_count))
            });
        };
        let variable = self.circuit.variables()[pivot as usize];
        let definition = add_sums(&rest, &self.to_sum(variable).0);
        self.definitions[pivot as usize] = Some((definition, false));
        self.max_pivot_term_count = self.max_pivot_term_count.max(terms.len());
        variable.complement_if(constant)
    }
}

/// Makes the sums that feed other gates into variables, such as the bits that a CRC shifts out.
/// It is `None` if no long sum can be replaced.
pub(crate) fn change_basis(problem: &Problem) -> Option<Basis> {
    let variable_count = problem.variables.len();
    let mut builder = BasisBuilder {
        circuit: Circuit::with_variables(variable_count),
        definitions: vec![None; variable_count],
        total_term_count: 0,
        max_pivot_term_count: 0,
    };
    let mut sums = vec![AffineSum::default(); problem.circuit.gate_count()];
    let add_bit = |builder: &mut BasisBuilder, sums: &[AffineSum], bit: Bit| {
        (builder.add_sum(&sums[bit.node()])).complement_if(bit.is_complemented())
    };
    for node in problem.find_cone() {
        sums[node] = match problem.circuit.gate(node) {
            Gate::Variable(index) => ([index].into(), false),
            Gate::Xor(operands) => {
                let [left, right] = operands.map(|bit| &sums[bit.node()]);
                (add_sums(&left.0, &right.0), left.1 != right.1)
            }
            gate => {
                let gate = gate.map_operands(|bit| add_bit(&mut builder, &sums, bit));
                let bit = builder.circuit.add_gate(gate);
                builder.to_sum(bit)
            }
        };
        builder.total_term_count += sums[node].0.len();
        if builder.total_term_count > MAX_TOTAL_TERM_COUNT / 4 {
            return None;
        }
    }
    let tasks: Vec<Task> = (problem.tasks.iter())
        .map(|task| task.map_roots(|bit| add_bit(&mut builder, &sums, bit)))
        .collect();
    let original_variables = (0..variable_count as u32)
        .map(|index| builder.add_sum(&([index].into(), false)))
        .collect();
    (builder.max_pivot_term_count >= MIN_PIVOT_TERM_COUNT).then(|| Basis {
        problem: Problem {
            circuit: builder.circuit,
            variables: problem.variables.clone(),
            tasks,
        },
        original_variables,
    })
}
