//! The state of one path, and the merging of paths.

use std::collections::BTreeMap;

use super::memory::{Memory, Overlay};
use super::word::Registers;
use crate::circuit::{Bit, Circuit, Vector};

/// The state of the assignments that satisfy one leaf of a [`PathTree`].
#[derive(Clone)]
pub(super) struct Path {
    leaf: usize,
    pub registers: Registers,
    pub overlay: Overlay,
    /// The cycles so far are this plus the weights of the tree's true delays.
    pub min_cycles: u64,
    pub max_cycles: u64,
}

struct Node {
    parent: usize,
    depth: usize,
    /// The node's condition, given its parent's.
    condition: Bit,
    /// The conjunction of the conditions from the root.
    guard: Bit,
    child_count: usize,
    /// Whether some of its assignments were merged into a path outside it.
    is_partial: bool,
}

/// The decisions that separate the paths. A merge of all the paths below a node restores that
/// node's guard, with no gates.
pub(super) struct PathTree {
    nodes: Vec<Node>,
    /// For each merge, the guard of the slower path and its excess in cycles.
    delays: Vec<(Bit, u64)>,
}

/// A path on its way up the tree, to the ancestor that it shares with others.
struct Climber {
    path: Path,
    /// Its condition, given that of the node that it has reached.
    condition: Bit,
    /// A weaker condition: that of the child from which it came.
    branch: Bit,
}

impl PathTree {
    pub fn new(assumption: Bit, registers: Registers) -> (Self, Path) {
        let root = Node {
            parent: 0,
            depth: 0,
            condition: assumption,
            guard: assumption,
            child_count: 0,
            is_partial: false,
        };
        let tree = Self {
            nodes: vec![root],
            delays: Vec::new(),
        };
        let path = Path {
            leaf: 0,
            registers,
            overlay: Overlay::default(),
            min_cycles: 0,
            max_cycles: 0,
        };
        (tree, path)
    }

    pub fn get_guard(&self, path: &Path) -> Bit {
        self.nodes[path.leaf].guard
    }

    /// Restricts `path` to `condition`. Copies of it must cover the rest of its assignments.
    pub fn restrict(&mut self, circuit: &mut Circuit, mut path: Path, condition: Bit) -> Path {
        let parent = &mut self.nodes[path.leaf];
        parent.child_count += 1;
        let node = Node {
            parent: path.leaf,
            depth: parent.depth + 1,
            condition,
            guard: circuit.and(parent.guard, condition),
            child_count: 0,
            is_partial: false,
        };
        path.leaf = self.nodes.len();
        self.nodes.push(node);
        path
    }

    /// Merges `paths`, starting with those that separated last.
    pub fn merge(
        &mut self,
        circuit: &mut Circuit,
        memory: &mut dyn Memory,
        mut paths: Vec<Path>,
    ) -> Option<Path> {
        if paths.len() <= 1 {
            return paths.pop();
        }
        let mut climbers = BTreeMap::new();
        for path in paths {
            let key = (self.nodes[path.leaf].depth, path.leaf);
            let climber = Climber {
                path,
                condition: Bit::TRUE,
                branch: Bit::TRUE,
            };
            climbers.insert(key, climber);
        }
        loop {
            let ((depth, index), mut climber) = climbers.pop_last()?;
            let Node {
                parent,
                condition,
                child_count,
                is_partial,
                ..
            } = self.nodes[index];
            let is_whole = child_count == 0 && !is_partial;
            if climbers.is_empty() {
                climber.path.leaf = index;
                return Some(match is_whole {
                    true => climber.path,
                    false => self.restrict(circuit, climber.path, climber.condition),
                });
            }
            climber.branch = condition;
            climber.condition = match is_whole {
                true => condition,
                false => circuit.and(condition, climber.condition),
            };
            self.nodes[index].is_partial = true;
            self.nodes[parent].child_count -= usize::from(child_count == 0);
            if let Some(other) = climbers.remove(&(depth - 1, parent)) {
                self.merge_pair(
                    circuit,
                    memory,
                    self.nodes[parent].guard,
                    &mut climber,
                    other,
                );
            }
            climbers.insert((depth - 1, parent), climber);
        }
    }

    fn merge_pair(
        &mut self,
        circuit: &mut Circuit,
        memory: &mut dyn Memory,
        guard: Bit,
        merged: &mut Climber,
        other: Climber,
    ) {
        let slower = std::cmp::max_by_key(&*merged, &other, |it| it.path.min_cycles);
        let excess = merged.path.min_cycles.abs_diff(other.path.min_cycles);
        if excess != 0 {
            (self.delays).push((circuit.and(guard, slower.condition), excess));
        }
        let is_other = match other.branch == !merged.branch {
            true => other.branch,
            false => other.condition,
        };
        merged.condition = circuit.or(merged.condition, other.condition);
        merged.branch = merged.condition;
        let (path, other) = (&mut merged.path, other.path);
        path.min_cycles = path.min_cycles.min(other.min_cycles);
        path.max_cycles = path.max_cycles.max(other.max_cycles);
        for (word, other) in path.registers.words.iter_mut().zip(&other.registers.words) {
            if word != other {
                let bits = circuit.select_bits(is_other, other, word);
                word.copy_from_slice(&bits);
            }
        }
        (path.overlay).merge(circuit, memory, is_other, &other.overlay);
    }

    /// The cycles of `path`. For other assignments it is the lower bound.
    pub fn count_cycles(&self, circuit: &mut Circuit, path: &Path) -> Vector {
        let (min, spread) = (path.min_cycles, path.max_cycles - path.min_cycles);
        let width = (u64::BITS - spread.leading_zeros()) as usize;
        let mut excess = circuit.sum_weighted_bits(&self.delays, width);
        if path.leaf != 0 {
            (excess.iter_mut()).for_each(|bit| *bit = circuit.and(self.get_guard(path), *bit));
        }
        let excess = Vector::from_bounds(excess, 0.into(), spread.into());
        circuit.add(&excess, &Vector::constant(min))
    }
}
