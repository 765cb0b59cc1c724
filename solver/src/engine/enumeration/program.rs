//! A circuit compiled to instructions on [`Lanes`], in nested loops.

use multiversion::multiversion;
use rustc_hash::FxHashMap;

use super::lanes::{CHUNK_COUNT, Chunk, Lanes};
use crate::circuit::{Bit, Gate};
use crate::engine::problem::{Problem, Task};

/// An operation on the operands `a`, `b` and `c`.
#[derive(Clone, Copy, Debug)]
enum Opcode {
    And,
    /// `!a & b`.
    AndNot,
    Or,
    Xor,
    Select,
    /// `if a { !b } else { c }`.
    SelectNot,
    Majority,
    /// The majority of `!a`, `b` and `c`.
    MajorityNot,
    /// [`Self::Majority`], and `a ^ b ^ c` as the second result.
    Add,
    /// [`Self::MajorityNot`], and `a ^ b ^ c` as the second result.
    Subtract,
}

#[derive(Clone, Copy, Debug)]
struct Instruction {
    opcode: Opcode,
    operands: [u32; 3],
    results: [u32; 2],
}

/// Where a bit's values are stored.
#[derive(Clone, Copy, Default)]
struct Location {
    slot: u32,
    is_complemented: bool,
}

/// A compiled problem, with the storage for its values.
pub(crate) struct Program {
    instructions: Vec<Instruction>,
    /// The first instruction of each loop level, from the outermost.
    level_starts: Vec<usize>,
    /// Indexed by node. It remains valid only for variables and roots.
    locations: Vec<Location>,
    /// Slot 0 is false, and each variable has the slot of its node.
    slots: Vec<Lanes>,
}

/// One gate, or the carry and the sum of a full adder.
#[derive(Clone, Copy)]
struct Step {
    node: usize,
    sum: Option<usize>,
}

/// Lists the gates in order, fusing each majority with the sum of the same operands.
fn list_steps(problem: &Problem) -> Vec<Step> {
    let (circuit, cone) = (&problem.circuit, problem.find_cone());
    let mut use_counts = vec![0; circuit.gate_count()];
    let mut carries = FxHashMap::default();
    for root in problem.tasks.iter().flat_map(Task::list_roots) {
        use_counts[root.node()] += 1;
    }
    for &node in &cone {
        let gate = circuit.gate(node);
        (gate.operands().iter()).for_each(|bit| use_counts[bit.node()] += 1);
        if let Gate::Majority(operands) = gate {
            carries.insert(operands.map(Bit::node), node);
        }
    }
    let mut steps = vec![None; circuit.gate_count()];
    for &node in cone.iter().filter(|&&node| node > problem.variables.len()) {
        steps[node] = Some(Step { node, sum: None });
    }
    for &sum in &cone {
        let Gate::Xor([left, right]) = circuit.gate(sum) else {
            continue;
        };
        for (half_sum, third) in [(left.node(), right), (right.node(), left)] {
            let Gate::Xor([first, second]) = circuit.gate(half_sum) else {
                continue;
            };
            let mut operands = [first, second, third].map(Bit::node);
            operands.sort_unstable();
            if let Some(node) = carries.remove(&operands) {
                (steps[node], steps[sum]) = (None, None);
                steps[node.min(sum)] = Some(Step {
                    node,
                    sum: Some(sum),
                });
                if use_counts[half_sum] == 1 {
                    steps[half_sum].take_if(|step| step.node == half_sum);
                }
                break;
            }
        }
    }
    steps.into_iter().flatten().collect()
}

/// Chooses an instruction for `gate`, whose operands are stored at `operands`, and reorders them
/// for it. The second value tells whether the result is stored complemented.
fn choose_opcode(gate: Gate, operands: &mut [Location; 3], has_sum: bool) -> (Opcode, bool) {
    let [a, b, c] = operands.map(|location| location.is_complemented);
    match gate {
        Gate::And(_) if a == b => (if a { Opcode::Or } else { Opcode::And }, a),
        Gate::And(_) => {
            operands.swap(0, usize::from(b));
            (Opcode::AndNot, false)
        }
        Gate::Select(_) => {
            operands.swap(1, 1 + usize::from(a));
            let opcode = if b == c {
                Opcode::Select
            } else {
                Opcode::SelectNot
            };
            (opcode, operands[2].is_complemented)
        }
        Gate::Majority(_) if a == b && b == c => (
            if has_sum {
                Opcode::Add
            } else {
                Opcode::Majority
            },
            a,
        ),
        Gate::Majority(_) => {
            // The operand whose phase differs from the others' goes first.
            operands.swap(0, usize::from(a == c) + 2 * usize::from(a == b));
            let opcode = if has_sum {
                Opcode::Subtract
            } else {
                Opcode::MajorityNot
            };
            (opcode, operands[1].is_complemented)
        }
        _ => (Opcode::Xor, a != b),
    }
}

impl Program {
    /// Compiles `problem`. Each gate is hoisted to the greatest of its variables' `levels`.
    pub fn compile(problem: &Problem, variable_levels: &[usize]) -> Self {
        let circuit = &problem.circuit;
        let mut levels = [&[0], variable_levels].concat();
        for node in levels.len()..circuit.gate_count() {
            let gate = circuit.gate(node);
            let level = gate.operands().iter().map(|bit| levels[bit.node()]).max();
            levels.push(level.unwrap_or(0));
        }
        let mut steps = list_steps(problem);
        steps.sort_by_key(|step| levels[step.node]);

        // A value that an inner loop or the caller reads keeps a slot of its own.
        let first_gate = problem.variables.len() + 1;
        let mut is_pinned: Vec<bool> = (0..levels.len()).map(|node| node < first_gate).collect();
        let mut last_uses = vec![0; levels.len()];
        for root in problem.tasks.iter().flat_map(Task::list_roots) {
            is_pinned[root.node()] = true;
        }
        for (index, step) in steps.iter().enumerate() {
            for operand in circuit.gate(step.node).operands() {
                is_pinned[operand.node()] |= levels[operand.node()] != levels[step.node];
                last_uses[operand.node()] = index;
            }
        }

        let mut locations = vec![Location::default(); levels.len()];
        (0..first_gate).for_each(|node| locations[node].slot = node as u32);
        let (mut slot_count, mut free_slots) = (first_gate as u32, Vec::new());
        let mut instructions = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            let gate = circuit.gate(step.node);
            let mut operands = [Location::default(); 3];
            let mut is_sum_complemented = false;
            for (location, bit) in operands.iter_mut().zip(gate.operands()) {
                *location = locations[bit.node()];
                is_sum_complemented ^= location.is_complemented;
                location.is_complemented ^= bit.is_complemented();
                if last_uses[bit.node()] == index && !is_pinned[bit.node()] {
                    free_slots.push(location.slot);
                }
            }
            let (opcode, is_complemented) = choose_opcode(gate, &mut operands, step.sum.is_some());
            let mut allocate = |node: usize, is_complemented| {
                let reused = free_slots.pop_if(|_| !is_pinned[node]);
                let slot = reused.unwrap_or(slot_count);
                slot_count += u32::from(reused.is_none());
                locations[node] = Location {
                    slot,
                    is_complemented,
                };
                slot
            };
            let result = allocate(step.node, is_complemented);
            let sum = (step.sum).map_or(0, |node| allocate(node, is_sum_complemented));
            instructions.push(Instruction {
                opcode,
                operands: operands.map(|location| location.slot),
                results: [result, sum],
            });
        }
        let level_count = variable_levels.iter().max().map_or(1, |level| level + 1);
        Self {
            instructions,
            level_starts: (0..level_count)
                .map(|level| steps.partition_point(|step| levels[step.node] < level))
                .collect(),
            locations,
            slots: vec![Lanes::default(); slot_count as usize],
        }
    }

    pub fn set_variable(&mut self, index: usize, values: Lanes) {
        self.slots[index + 1] = values;
    }

    /// The values of a variable or a root.
    #[inline(always)]
    pub fn read(&self, bit: Bit) -> Lanes {
        let location = self.locations[bit.node()];
        self.slots[location.slot as usize]
            ^ Lanes::splat(location.is_complemented != bit.is_complemented())
    }

    /// One lane of [`Self::read`].
    #[inline(always)]
    pub fn read_lane(&self, bit: Bit, lane: usize) -> bool {
        let location = self.locations[bit.node()];
        self.slots[location.slot as usize].get(lane)
            ^ location.is_complemented
            ^ bit.is_complemented()
    }

    /// Evaluates the gates at `level` and inside it.
    pub fn run(&mut self, level: usize) {
        let instructions = &self.instructions[self.level_starts[level]..];
        execute(instructions, &mut self.slots);
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn execute(instructions: &[Instruction], slots: &mut [Lanes]) {
    /// Computes the results for each chunk. A result may share a slot with an operand.
    macro_rules! map_chunks {
        ($instruction:ident, |$($operand:ident),*| [$($result:expr),*]) => {{
            let [$($operand),*, ..] = $instruction.operands.map(|slot| slot as usize);
            for chunk in 0..CHUNK_COUNT {
                $(let $operand: Chunk = slots[$operand].0[chunk];)*
                for (slot, value) in $instruction.results.into_iter().zip([$($result),*]) {
                    slots[slot as usize].0[chunk] = value;
                }
            }
        }};
    }
    for instruction in instructions.iter().copied() {
        match instruction.opcode {
            Opcode::And => map_chunks!(instruction, |a, b| [a & b]),
            Opcode::AndNot => map_chunks!(instruction, |a, b| [!a & b]),
            Opcode::Or => map_chunks!(instruction, |a, b| [a | b]),
            Opcode::Xor => map_chunks!(instruction, |a, b| [a ^ b]),
            Opcode::Select => map_chunks!(instruction, |a, b, c| [(a & b) | (!a & c)]),
            Opcode::SelectNot => map_chunks!(instruction, |a, b, c| [(a & !b) | (!a & c)]),
            Opcode::Majority => map_chunks!(instruction, |a, b, c| [(b & c) | (a & (b | c))]),
            Opcode::MajorityNot => map_chunks!(instruction, |a, b, c| [(b & c) | (!a & (b | c))]),
            Opcode::Add => {
                map_chunks!(instruction, |a, b, c| [
                    (b & c) | (a & (b ^ c)),
                    a ^ (b ^ c)
                ]);
            }
            Opcode::Subtract => {
                map_chunks!(instruction, |a, b, c| [
                    (b & c) | (!a & (b ^ c)),
                    a ^ (b ^ c)
                ]);
            }
        }
    }
}
