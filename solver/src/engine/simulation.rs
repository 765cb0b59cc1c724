//! The values of a growing circuit on sample assignments, 64 at a time.

use std::hash::{Hash, Hasher};

use crate::circuit::{Assignment, Bit, Circuit};

/// The number of batches of pseudo-random assignments.
const RANDOM_BATCH_COUNT: usize = 16;
/// The bound on the values in batches of added assignments, which bounds their memory.
const MAX_ADDED_VALUE_COUNT: usize = 1 << 24;

/// 64 assignments.
#[derive(Default)]
struct Batch {
    /// Indexed by variable.
    variables: Vec<u64>,
    /// Indexed by node, and extended on demand.
    values: Vec<u64>,
}

/// Pseudo-random assignments, followed by those that were added.
pub(crate) struct Simulation {
    batches: Vec<Batch>,
    added_count: usize,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            batches: (0..RANDOM_BATCH_COUNT).map(|_| Batch::default()).collect(),
            added_count: 0,
        }
    }
}

/// A variable's values in a batch. In odd batches, each run of eight variables is biased towards
/// 0 or 1 in each assignment, because routines have their special cases at extreme values.
fn generate_values(batch: usize, variable: usize) -> u64 {
    let create_generator = |index: usize, stream: u64| {
        fastrand::Rng::with_seed((index as u64) << 16 | (batch as u64) << 1 | stream).fork()
    };
    let mut generator = create_generator(variable, 0);
    let uniform = generator.u64(..);
    if batch.is_multiple_of(2) {
        return uniform;
    }
    let mut shared = create_generator(variable / 8, 1);
    shared.u64(..) ^ (uniform & generator.u64(..) & (generator.u64(..) | shared.u64(..)))
}

impl Simulation {
    pub fn batch_count(&self) -> usize {
        self.batches.len()
    }

    /// The values of `bit` in the batch with this `index`.
    pub fn get_values(&mut self, circuit: &Circuit, index: usize, bit: Bit) -> u64 {
        let Batch { variables, values } = &mut self.batches[index];
        let read = |values: &[u64], bit: Bit| {
            values[bit.node()] ^ u64::from(bit.is_complemented()).wrapping_neg()
        };
        while variables.len() < circuit.variables().len() {
            variables.push(generate_values(index, variables.len()));
        }
        for node in values.len()..=bit.node() {
            let gate = circuit.gate(node);
            values.push(match gate.as_variable() {
                Some(variable) => variables[variable],
                None => gate.evaluate(|bit| read(values, bit)).unwrap_or(0),
            });
        }
        read(values, bit)
    }

    /// The first batch in which all of `bits` are true for some assignments, and those assignments.
    pub fn find_lanes(&mut self, circuit: &Circuit, bits: &[Bit]) -> Option<(usize, u64)> {
        (0..self.batch_count()).find_map(|index| {
            let values = bits.iter().map(|&bit| self.get_values(circuit, index, bit));
            let lanes = values.fold(u64::MAX, |lanes, values| lanes & values);
            (lanes != 0).then_some((index, lanes))
        })
    }

    /// A sample assignment in which all of `bits` are true.
    pub fn find_assignment(&mut self, circuit: &Circuit, bits: &[Bit]) -> Option<Assignment> {
        let (index, lanes) = self.find_lanes(circuit, bits)?;
        let variables = self.batches[index].variables.iter().enumerate();
        let variables = variables.filter(|(_, values)| *values >> lanes.trailing_zeros() & 1 != 0);
        Some(variables.map(|(variable, _)| variable).collect())
    }

    /// A hash of the values of `bit` in the pseudo-random assignments.
    pub fn compute_signature(&mut self, circuit: &Circuit, bit: Bit) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        for index in 0..RANDOM_BATCH_COUNT {
            self.get_values(circuit, index, bit).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Adds an assignment to the samples.
    pub fn add_assignment(&mut self, circuit: &Circuit, assignment: &Assignment) {
        let lane = self.added_count % 64;
        if lane == 0 {
            if self.added_count / 64 * circuit.gate_count() > MAX_ADDED_VALUE_COUNT {
                self.batches.truncate(RANDOM_BATCH_COUNT);
                self.added_count = 0;
            }
            self.batches.push(Batch::default());
        }
        let batch = &mut self.batches[RANDOM_BATCH_COUNT + self.added_count / 64];
        batch.values.clear();
        batch.variables.resize(circuit.variables().len(), 0);
        for (variable, values) in batch.variables.iter_mut().enumerate() {
            *values = *values & !(1 << lane) | u64::from(assignment.get(variable)) << lane;
        }
        self.added_count += 1;
    }
}
