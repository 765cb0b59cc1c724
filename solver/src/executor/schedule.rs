//! The order in which paths advance, so that they meet where they rejoin.
//!
//! It affects only the size of the circuit: any order gives the same functions.

use std::collections::BTreeMap;

use beamcheck_ir::{Exit, Instruction, InstructionCache, Operation, ReadKind, Value};
use rustc_hash::FxHashMap;

use super::word::fold_node;

/// The number of instructions that one static scan may add.
const MAX_SCAN_LENGTH: usize = 1024;
/// After visiting this many instructions in all, ranks are no longer updated.
const MAX_VISIT_COUNT: usize = 1 << 18;
/// Loops that are nested more deeply are scheduled as straight-line code.
const MAX_LOOP_DEPTH: usize = 16;

/// The ranks of the headers of an instruction's loops, from the outermost, and then its own.
/// Ranks follow a reverse postorder, and start at 1.
type Rank = Vec<u32>;

/// The control flow within each subroutine. A call's successor is its return address.
#[derive(Default)]
pub(super) struct FlowGraph {
    successors: BTreeMap<u16, Vec<u16>>,
    entries: Vec<u16>,
    has_changed: bool,
    ranks: FxHashMap<u16, Rank>,
    /// The number of instructions visited while ranking.
    visit_count: usize,
}

/// The successors of the instruction at `pc` that its constant bytes determine.
fn list_static_successors(
    cache: &InstructionCache,
    instruction: &Instruction,
    pc: u16,
    get_byte: &mut dyn FnMut(u16) -> Option<u8>,
) -> Vec<u16> {
    let pc_register = cache.instruction_set().pc;
    let mut constants = vec![None; instruction.nodes.len()];
    let (mut length, mut writes) = (1, false);
    for (index, node) in instruction.nodes.iter().enumerate() {
        constants[index] = match node.operation {
            Operation::Register(register) => (register == pc_register).then_some(pc),
            Operation::Fetch { address, .. }
            | Operation::Read {
                kind: ReadKind::Operand,
                address,
            } => constants[address.index()].and_then(|address: u16| {
                length = length.max(address.wrapping_sub(pc).wrapping_add(1));
                get_byte(address).map(u16::from)
            }),
            operation => {
                writes |= matches!(operation, Operation::Write { .. });
                fold_node(instruction, Value(index as u16), &constants)
            }
        };
    }
    let mut successors = Vec::new();
    for block in &instruction.blocks {
        if let Exit::Retire(retirement) = &block.exit {
            let find_update = |register| retirement.updates.iter().find(|it| it.0 == register);
            let is_push = writes && find_update(cache.instruction_set().stack_pointer).is_some();
            successors.extend(match find_update(pc_register) {
                _ if retirement.halts => None,
                Some((_, target)) if is_push => {
                    constants[target.index()].map(|_| pc.wrapping_add(length))
                }
                Some((_, target)) => constants[target.index()],
                None => Some(pc),
            });
        }
    }
    // The search then ranks the lower address first, where the order is otherwise free.
    successors.sort_unstable_by(|left, right| right.cmp(left));
    successors.dedup();
    successors
}

impl FlowGraph {
    pub fn has_edge(&self, source: u16, target: u16) -> bool {
        (self.successors.get(&source)).is_some_and(|successors| successors.contains(&target))
    }

    /// Adds `pc`, as a successor of `source` or else as an entry, and the code that follows it.
    pub fn add(
        &mut self,
        source: Option<u16>,
        pc: u16,
        cache: &InstructionCache,
        get_byte: &mut dyn FnMut(u16) -> Option<u8>,
    ) {
        match source {
            Some(source) if self.has_edge(source, pc) => {}
            Some(source) => {
                self.successors.entry(source).or_default().push(pc);
                self.has_changed = true;
            }
            None if self.successors.contains_key(&pc) => {}
            None => self.entries.push(pc),
        }
        let (mut stack, end) = (vec![pc], self.successors.len() + MAX_SCAN_LENGTH);
        while let Some(pc) = stack.pop().filter(|_| self.successors.len() < end) {
            if self.successors.contains_key(&pc) {
                continue;
            }
            let mut is_known = true;
            let opcode = (cache.instruction_set().identify)(&mut |offset| {
                let byte = get_byte(pc.wrapping_add(offset));
                is_known &= byte.is_some();
                byte.unwrap_or(0)
            });
            let successors = match is_known {
                true => list_static_successors(cache, cache.get(opcode), pc, get_byte),
                false => Vec::new(),
            };
            stack.extend(&successors);
            self.successors.insert(pc, successors);
            self.has_changed = true;
        }
    }

    /// The rank of an instruction that was added. A loop's body precedes all code after the loop.
    pub fn get_rank(&mut self, pc: u16) -> &[u32] {
        if std::mem::take(&mut self.has_changed) && self.visit_count < MAX_VISIT_COUNT {
            self.compute_ranks();
        }
        self.ranks.get(&pc).map_or(&[], Vec::as_slice)
    }

    /// Whether `target` is the header of a loop that contains `source`.
    pub fn is_back_edge(&mut self, source: u16, target: u16) -> bool {
        let header = self.get_rank(target).to_vec();
        !header.is_empty() && self.get_rank(source).starts_with(&header)
    }

    fn compute_ranks(&mut self) {
        self.ranks.clear();
        // A depth-first search. Each instruction's descendants immediately precede it in postorder.
        let mut postorder = Vec::new();
        let mut first_descendants = FxHashMap::default();
        let mut predecessors = FxHashMap::<u16, Vec<u16>>::default();
        for &entry in &self.entries {
            let mut stack = vec![(entry, 0)];
            while let Some((pc, next)) = stack.pop() {
                if next == 0 && first_descendants.contains_key(&pc) {
                    continue;
                }
                first_descendants.entry(pc).or_insert(postorder.len());
                match self.successors.get(&pc).and_then(|it| it.get(next)) {
                    Some(&successor) => {
                        predecessors.entry(successor).or_default().push(pc);
                        stack.extend([(pc, next + 1), (successor, 0)]);
                    }
                    None => postorder.push(pc),
                }
            }
        }
        let positions: FxHashMap<u16, usize> = postorder.iter().copied().zip(0..).collect();
        for (rank, &header) in (1..).zip(postorder.iter().rev()) {
            let own_rank = self.ranks.entry(header).or_default();
            own_rank.push(rank);
            self.visit_count += 1;
            // The loop's body is the descendants from which the header can be reached.
            let descendants = first_descendants[&header]..positions[&header];
            let mut stack = Vec::from_iter((own_rank.len() <= MAX_LOOP_DEPTH).then_some(header));
            while let Some(pc) = stack.pop() {
                for &member in predecessors.get(&pc).into_iter().flatten() {
                    if descendants.contains(&positions[&member]) {
                        let member_rank = self.ranks.entry(member).or_default();
                        if member_rank.last() != Some(&rank) {
                            member_rank.push(rank);
                            stack.push(member);
                            self.visit_count += 1;
                        }
                    }
                }
            }
        }
    }
}

/// A subroutine call that has not returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Frame {
    pub call_site: u16,
    /// Before the call.
    pub stack_pointer: u16,
}

/// Where a path is. Paths at one position are merged if their stack pointers are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub frames: Vec<Frame>,
    pub pc: u16,
    /// Whether it arrived by a back edge, and so waits for the rest of the iteration.
    pub is_repeating: bool,
}

impl Position {
    /// The path with the least priority value advances first.
    pub fn compute_priority(&self, graph: &mut FlowGraph) -> Vec<u32> {
        let mut priority = Vec::new();
        for frame in &self.frames {
            priority.extend(graph.get_rank(frame.call_site));
            priority.push(0);
        }
        priority.extend(graph.get_rank(self.pc));
        priority.extend(self.is_repeating.then_some(u32::MAX));
        priority
    }
}
