//! Symbolic execution of a routine's IR, with paths merged where they rejoin.

mod bus;
mod execution;
mod memory;
mod path;
mod schedule;
mod word;

use beamcheck_ir::{
    Exit, Instruction, InstructionCache, InstructionSet, Operation, ReadKind, Value, WriteKind,
};

use crate::circuit::{Bit, Circuit, Vector};
use crate::engine::Work;
use crate::engine::finder::Finder;
pub use execution::{Access, Call, Execution, Step};
pub use memory::{AccessKind, Byte, Mapping, Memory, read_initial_byte};
use memory::{decode_address, map_access};
use path::{Path, PathTree};
use schedule::{FlowGraph, Frame, Position};
pub use word::Registers;
use word::{NodeValues, as_constant, from_constant, to_word};

// The budget is in gates. These convert other work to gates, by time or memory if that is more.
const WORK_PER_GATE: Work = 1000.0;
const GATES_PER_STEP: usize = 3;
const TARGETS_PER_GATE: usize = 16;

/// Why a path ends without returning.
#[derive(Clone, Copy)]
enum Stop {
    TimedOut,
    Unsupported,
    Unfinished,
}

struct Executor<'a> {
    circuit: &'a mut Circuit,
    memory: &'a mut dyn Memory,
    call: &'a Call,
    set: &'static InstructionSet,
    cache: &'a InstructionCache,
    finder: Finder,
    tree: PathTree,
    graph: FlowGraph,
    /// The paths at each position. Those of one entry have the same stack pointer.
    pending: Vec<(Position, Vec<Path>)>,
    /// The paths that the last instruction produced, each with the address that it came from.
    arrivals: Vec<(Position, Option<u16>, Path)>,
    returned: Vec<Path>,
    /// Indexed by [`Stop`].
    stopped: [Bit; 3],
    steps: Vec<Step>,
    write_targets: Vec<Vec<Option<u16>>>,
    /// The number of targets listed and of positions compared.
    target_count: usize,
}

/// Executes `call` for all assignments at once. Equal arguments give identical bits, unless
/// the budget is exhausted.
pub fn execute(circuit: &mut Circuit, memory: &mut impl Memory, call: &Call) -> Execution {
    let set = call.registers.instruction_set();
    let (tree, entry) = PathTree::new(call.assumption, call.registers.clone());
    let executor = Executor {
        circuit,
        memory,
        call,
        set,
        cache: &InstructionCache::new(set),
        finder: Finder::new(),
        tree,
        graph: FlowGraph::default(),
        pending: Vec::new(),
        arrivals: Vec::new(),
        returned: Vec::new(),
        stopped: [Bit::FALSE; 3],
        steps: Vec::new(),
        write_targets: Vec::new(),
        target_count: 0,
    };
    executor.run(entry)
}

impl<'a> Executor<'a> {
    fn run(mut self, entry: Path) -> Execution {
        let first_gate_count = self.circuit.gate_count();
        if self.call.assumption != Bit::FALSE {
            self.dispatch(entry, None);
        }
        while let Some((position, paths)) = self.pop_pending() {
            let used_budget = self.circuit.gate_count() - first_gate_count
                + (self.finder.get_work() / WORK_PER_GATE) as usize
                + self.steps.len() * GATES_PER_STEP
                + self.target_count / TARGETS_PER_GATE;
            match self.tree.merge(self.circuit, self.memory, paths) {
                Some(path) if used_budget <= self.call.max_gate_count => self.step(path, &position),
                path => _ = path.and_then(|path| self.stop::<()>(path, Stop::Unfinished)),
            }
        }
        let [mut timed_out, unsupported, unfinished] = self.stopped;
        let (mut returned, mut cycles) = (Bit::FALSE, Vector::constant(0));
        let path = self.tree.merge(self.circuit, self.memory, self.returned);
        if let Some(path) = &path {
            let guard = self.tree.get_guard(path);
            cycles = self.tree.count_cycles(self.circuit, path);
            let is_late =
                (self.circuit).is_less(&Vector::constant(self.call.timeout_cycles), &cycles);
            returned = self.circuit.and(guard, !is_late);
            let is_late = self.circuit.and(guard, is_late);
            timed_out = self.circuit.or(timed_out, is_late);
        }
        let (registers, overlay) = path.map(|path| (path.registers, path.overlay)).unzip();
        Execution {
            returned,
            timed_out,
            unsupported,
            unfinished,
            registers: registers.unwrap_or_else(|| self.call.registers.clone()),
            cycles,
            steps: self.steps,
            overlay: overlay.unwrap_or_default(),
            write_targets: self.write_targets,
        }
    }

    fn pop_pending(&mut self) -> Option<(Position, Vec<Path>)> {
        // Arrivals are classified together, so that the graph is ranked once for all of them.
        for (mut position, source, path) in self.arrivals.drain(..) {
            position.is_repeating =
                source.is_some_and(|source| self.graph.is_back_edge(source, position.pc));
            let stack_pointer = path.registers.get(self.set.stack_pointer);
            self.target_count += self.pending.len();
            let entry = self.pending.iter_mut().find(|(other, paths)| {
                *other == position
                    && paths[0].registers.get(self.set.stack_pointer) == stack_pointer
            });
            match entry {
                Some((_, paths)) => paths.push(path),
                None => self.pending.push((position, vec![path])),
            }
        }
        if self.pending.len() <= 1 {
            return self.pending.pop();
        }
        self.target_count += self.pending.len();
        let index = (0..self.pending.len())
            .min_by_key(|&index| self.pending[index].0.compute_priority(&mut self.graph))?;
        Some(self.pending.remove(index))
    }

    /// Ends `path`. The result is always `None`, for the caller to return.
    fn stop<T>(&mut self, path: Path, reason: Stop) -> Option<T> {
        let stopped = &mut self.stopped[reason as usize];
        *stopped = self.circuit.or(*stopped, self.tree.get_guard(&path));
        None
    }

    /// The parts of `path` in which `condition` is true and false, omitting an impossible one.
    fn fork(&mut self, path: Path, condition: Bit) -> [Option<Path>; 2] {
        let guard = self.tree.get_guard(&path);
        let mut is_possible = |condition: Bit| {
            condition.as_constant().unwrap_or_else(|| {
                let guard = self.circuit.and(guard, condition);
                self.finder.is_possible(self.circuit, guard)
            })
        };
        if !is_possible(condition) {
            return [None, Some(path)];
        }
        if !is_possible(!condition) {
            return [Some(path), None];
        }
        [(path.clone(), condition), (path, !condition)]
            .map(|(path, condition)| Some(self.tree.restrict(self.circuit, path, condition)))
    }

    /// Splits `path` by the value of `word`.
    fn fork_on_value(&mut self, path: Path, word: &[Bit]) -> Vec<(Path, u16)> {
        let Some(values) = self.list_targets(&path, word, true) else {
            return Vec::from_iter(self.stop(path, Stop::Unfinished));
        };
        if let [value] = values[..] {
            return vec![(path, value)];
        }
        self.target_count += values.len() * TARGETS_PER_GATE * self.set.registers.len();
        let selectors = decode_address(self.circuit, word, &values);
        (selectors.into_iter())
            .map(|selector| self.tree.restrict(self.circuit, path.clone(), selector))
            .zip(values)
            .collect()
    }

    /// Executes one instruction, once for each opcode that self-modification may have put there.
    fn step(&mut self, path: Path, position: &Position) {
        let mut obstacle = None;
        let opcode = (self.set.identify)(&mut |offset| {
            let mapping = map_access(
                self.memory,
                position.pc.wrapping_add(offset),
                AccessKind::Fetch,
            );
            let Mapping::Memory(address) = mapping else {
                obstacle.get_or_insert(None);
                return 0;
            };
            let byte = path.overlay.get(self.circuit, self.memory, address);
            as_constant(&byte).unwrap_or_else(|| {
                obstacle.get_or_insert(Some((address, byte)));
                0
            }) as u8
        });
        if let Some(Some((address, byte))) = obstacle {
            for (mut path, value) in self.fork_on_value(path, &byte) {
                path.overlay.set(address, from_constant(value));
                self.step(path, position);
            }
            return;
        }
        self.steps.push(Step {
            guard: self.tree.get_guard(&path),
            pc: position.pc,
            stack_pointer: to_word(path.registers.get(self.set.stack_pointer)),
            accesses: Vec::new(),
        });
        if obstacle.is_some() || self.call.unsupported_opcodes.contains(&opcode) {
            self.stop::<()>(path, Stop::Unsupported);
            return;
        }
        let instruction = self.cache.get(opcode);
        self.run_block(
            path,
            position,
            (instruction, 0),
            &mut NodeValues::new(instruction),
        );
    }

    /// Executes a block of `instruction` and those below it. It is `None` if the path stopped.
    fn run_block(
        &mut self,
        mut path: Path,
        position: &Position,
        (instruction, index): (&'a Instruction, usize),
        values: &mut NodeValues,
    ) -> Option<()> {
        let block = &instruction.blocks[index];
        for node in block.nodes.clone() {
            let (result, mut byte) = (Value(node as u16), Byte::default());
            let (kind, address) = match instruction.nodes[node].operation {
                Operation::Register(register) => {
                    values.set(result, path.registers.get(register));
                    continue;
                }
                Operation::Fetch { address, .. } => (AccessKind::Fetch, address),
                Operation::Idle { address, .. } => (AccessKind::Idle, address),
                Operation::Read { kind, address } => match kind {
                    ReadKind::Operand => (AccessKind::Operand, address),
                    ReadKind::Data => (AccessKind::Read, address),
                    ReadKind::Dummy | ReadKind::DummyIndexed => (AccessKind::DummyRead, address),
                    ReadKind::Port => (AccessKind::Input, address),
                },
                Operation::Write {
                    kind,
                    address,
                    value,
                } => {
                    byte.copy_from_slice(values.get(value));
                    match kind {
                        WriteKind::Data | WriteKind::Dummy => (AccessKind::Write, address),
                        WriteKind::Port => (AccessKind::Output, address),
                    }
                }
                _ => {
                    values.evaluate(self.circuit, result);
                    continue;
                }
            };
            (path, byte) = self.access(path, kind, values.get(address), byte)?;
            values.set(result, &byte);
        }
        match &block.exit {
            &Exit::Branch {
                condition,
                if_true,
                if_false,
            } => {
                let paths = self.fork(path, values.get(condition)[0]);
                for (path, index) in paths.into_iter().zip([if_true, if_false]) {
                    path.and_then(|path| {
                        self.run_block(path, position, (instruction, index), values)
                    });
                }
            }
            Exit::Retire(retirement) if retirement.halts => self.stop(path, Stop::Unsupported)?,
            Exit::Retire(retirement) => {
                let stack_pointer = as_constant(path.registers.get(self.set.stack_pointer));
                for &(register, value) in &retirement.updates {
                    path.registers.set(register, values.get(value));
                }
                path.min_cycles += u64::from(retirement.cycles);
                path.max_cycles += u64::from(retirement.cycles);
                if path.min_cycles > self.call.timeout_cycles {
                    return self.stop(path, Stop::TimedOut);
                }
                self.dispatch(path, Some((position, stack_pointer)));
            }
        }
        Some(())
    }

    /// Queues `path` at each value of its PC. `origin` is its previous position and stack pointer.
    fn dispatch(&mut self, path: Path, origin: Option<(&Position, Option<u16>)>) {
        let word = to_word(path.registers.get(self.set.pc));
        for (mut path, pc) in self.fork_on_value(path, &word) {
            path.registers.set(self.set.pc, &from_constant::<16>(pc));
            let stack_pointer = to_word(path.registers.get(self.set.stack_pointer));
            let has_returned = match pc == self.call.return_address {
                true => (self.circuit).is_equal_bits(
                    &stack_pointer,
                    &from_constant::<16>(self.call.return_stack_pointer),
                ),
                false => Bit::FALSE,
            };
            let [returned, running] = self.fork(path, has_returned);
            self.returned.extend(returned);
            let Some(path) = running else {
                continue;
            };
            let (position, source) = self.locate(pc, as_constant(&stack_pointer), origin);
            self.arrivals.push((position, source, path));
        }
    }

    /// The position of a path that has moved from `origin` to `pc`, and its predecessor in
    /// the graph. Calls and returns are inferred from the stack pointer.
    fn locate(
        &mut self,
        pc: u16,
        stack_pointer: Option<u16>,
        origin: Option<(&Position, Option<u16>)>,
    ) -> (Position, Option<u16>) {
        /// Deeper recursion is scheduled as jumps.
        const MAX_FRAME_COUNT: usize = 64;
        let shift = 16 - self.set.registers[self.set.stack_pointer.index()].width;
        let is_below = |other: u16| {
            stack_pointer.is_some_and(|own| (own.wrapping_sub(other) << shift).cast_signed() < 0)
        };
        let mut frames = origin.map_or(Vec::new(), |(position, _)| position.frames.clone());
        let mut source = origin.map(|(position, _)| position.pc);
        while let Some(frame) = frames.pop_if(|frame| !is_below(frame.stack_pointer)) {
            source = Some(frame.call_site);
        }
        if let Some((position, Some(old_stack_pointer))) = origin
            && is_below(old_stack_pointer)
            && !self.graph.has_edge(position.pc, pc)
            && frames.len() < MAX_FRAME_COUNT
        {
            source = None;
            frames.push(Frame {
                call_site: position.pc,
                stack_pointer: old_stack_pointer,
            });
        }
        self.graph.add(source, pc, self.cache, &mut |address| {
            let Mapping::Memory(address) = self.memory.map_access(address, AccessKind::Fetch)
            else {
                return None;
            };
            as_constant(&self.memory.get_initial_byte(self.circuit, address)).map(|it| it as u8)
        });
        (
            Position {
                frames,
                pc,
                is_repeating: false,
            },
            source,
        )
    }
}
