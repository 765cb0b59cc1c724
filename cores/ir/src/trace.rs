//! The paths through an instruction as they are recorded, and their assembly into a decision tree.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::mem;

use crate::graph::{Graph, Wire};
use crate::{Block, Exit, Instruction, Operation, Retirement, Value};

#[derive(Clone, Copy)]
enum Step {
    BusCycle(Value),
    Branch { condition: Value, is_taken: bool },
}

#[derive(Default)]
pub struct Path {
    steps: Vec<Step>,
    pub retirement: Retirement,
}

/// The state of a recording. The core runs once for each path, and takes a new branch first.
#[derive(Default)]
pub struct Trace {
    pub graph: RefCell<Graph>,
    pub path: RefCell<Path>,
    /// The directions of the next branches, last first.
    pending_directions: RefCell<Vec<bool>>,
}

impl Trace {
    pub fn add_bus_cycle(&self, operation: Operation, width: usize, cycles: u8) -> Value {
        let mut path = self.path.borrow_mut();
        let value = (self.graph.borrow_mut()).add_keyed_node(operation, width, path.steps.len());
        path.steps.push(Step::BusCycle(value));
        path.retirement.cycles += cycles;
        value
    }

    pub fn branch(&self, condition: Wire) -> bool {
        let condition = self.graph.borrow_mut().pack(&[condition]);
        let is_taken = self.pending_directions.borrow_mut().pop().unwrap_or(true);
        let steps = &mut self.path.borrow_mut().steps;
        steps.push(Step::Branch {
            condition,
            is_taken,
        });
        is_taken
    }

    /// Calls `execute` once for each path, depth first, and merges the paths.
    pub fn explore(&self, mut execute: impl FnMut()) -> Instruction {
        let mut paths = Vec::new();
        loop {
            execute();
            let path = self.path.take();
            let mut directions: Vec<bool> = (path.steps.iter().rev())
                .filter_map(|step| match step {
                    Step::Branch { is_taken, .. } => Some(*is_taken),
                    Step::BusCycle(_) => None,
                })
                .skip_while(|is_taken| !is_taken)
                .collect();
            paths.push(path);
            let Some(last_taken) = directions.first_mut() else {
                break;
            };
            *last_taken = false;
            self.pending_directions.replace(directions);
        }
        let graph = self.graph.borrow();
        let mut builder = TreeBuilder {
            graph: &graph,
            instruction: Instruction::default(),
            emitted: vec![None; graph.node_count()],
        };
        builder.add_block(&paths, 0);
        builder.instruction
    }
}

/// Copies each node just before its first use, which leaves out dead code.
struct TreeBuilder<'a> {
    graph: &'a Graph,
    instruction: Instruction,
    /// The copy of each node of `graph`, in the current block or one above it.
    emitted: Vec<Option<Value>>,
}

impl TreeBuilder<'_> {
    fn emit(&mut self, value: Value) -> Value {
        if let Some(copy) = self.emitted[value.index()] {
            return copy;
        }
        let mut node = self.graph.get_node(value);
        node.operation = node.operation.map_operands(|operand| self.emit(operand));
        let copy = Value(self.instruction.nodes.len() as u16);
        self.instruction.nodes.push(node);
        self.emitted[value.index()] = Some(copy);
        copy
    }

    /// Adds the subtree of `paths`, which agree before `first_step`, and returns its root's index.
    fn add_block(&mut self, paths: &[Path], first_step: usize) -> usize {
        let (index, start) = (self.instruction.blocks.len(), self.instruction.nodes.len());
        let mut branch = None;
        for (position, &step) in paths[0].steps.iter().enumerate().skip(first_step) {
            match step {
                Step::BusCycle(value) => _ = self.emit(value),
                Step::Branch { condition, .. } => {
                    branch = Some((position, self.emit(condition)));
                    break;
                }
            }
        }
        let mut retirement = paths[0].retirement.clone();
        if branch.is_none() {
            for (_, value) in &mut retirement.updates {
                *value = self.emit(*value);
            }
        }
        self.instruction.blocks.push(Block {
            nodes: start..self.instruction.nodes.len(),
            exit: Exit::Retire(retirement),
        });
        if let Some((position, condition)) = branch {
            let (taken, not_taken) = paths.split_at(paths.partition_point(|path| {
                matches!(path.steps[position], Step::Branch { is_taken: true, .. })
            }));
            let mut emitted = self.emitted.clone();
            let if_true = self.add_block(taken, position + 1);
            mem::swap(&mut self.emitted, &mut emitted);
            let if_false = self.add_block(not_taken, position + 1);
            self.instruction.blocks[index].exit = Exit::Branch {
                condition,
                if_true,
                if_false,
            };
        }
        index
    }
}
