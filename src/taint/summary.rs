//! Each opcode's transfer function, derived from its IR on first use.
//!
//! A summary merges all paths through the instruction. A condition taints only the next PC.

use std::sync::OnceLock;

use beamcheck_ir::{
    Exit, Instruction, Opcode, Operation, ReadKind, Register, Retirement, Value, WriteKind,
};
use beamcheck_machines::{CpuKind, RegisterId};

use super::dependence::{Dependence, analyse_next_node};
use super::slot::{self, Field, Masks};

/// If any of a source slot's bits in `source_mask` is tainted, so are these of the `target` slot.
#[derive(Clone, Copy)]
pub struct Edge {
    pub source_mask: u16,
    pub target: usize,
    pub target_mask: u16,
}

/// Where the value of a [`Gate`]'s operand can be found once the instruction has run.
#[derive(Clone, Copy)]
pub enum KnownValue {
    /// The accumulator, which the caller may have saved.
    Accumulator,
    /// A register that the instruction does not change.
    Register(RegisterId),
    /// The instruction's byte at this offset.
    Code(usize),
    /// The byte of the data read with this index, in an instruction that writes nothing.
    Read(usize),
}

/// An AND or OR of two bytes. An untainted operand bit that equals `dominant` fixes the result's.
pub struct Gate {
    pub dominant: u8,
    pub operands: Vec<GateOperand>,
    node: Value,
}

/// An operand of a [`Gate`]: the bits from `offset` up of the byte in `field`.
pub struct GateOperand {
    pub field: Field,
    pub offset: u8,
    pub value: KnownValue,
}

/// How one opcode moves taint.
#[derive(Default)]
pub struct Summary {
    /// The length in bytes.
    pub length: usize,
    /// The register bits that keep no taint, except through `edges`.
    pub overwritten: [u16; slot::REGISTER_COUNT],
    /// The register bits that have edges.
    pub used: [u16; slot::REGISTER_COUNT],
    /// The slots before the gate's that have edges, in order.
    pub sources: Vec<usize>,
    /// The edges from each slot.
    pub edges: [Vec<Edge>; slot::GATE + 1],
    pub gate: Option<Gate>,
}

impl Summary {
    #[inline]
    pub fn get(kind: CpuKind, opcode: Opcode) -> &'static Self {
        type Table = Box<[OnceLock<Box<Summary>>]>;
        static TABLES: [OnceLock<Table>; CpuKind::COUNT] = [const { OnceLock::new() }; _];
        let set = kind.instruction_set();
        let table = TABLES[kind as usize]
            .get_or_init(|| (0..set.opcode_count).map(|_| OnceLock::new()).collect());
        table[usize::from(opcode.0)].get_or_init(|| {
            let mut builder = SummaryBuilder {
                kind,
                instruction: &(set.record)(opcode),
                results: Vec::new(),
                known_values: Vec::new(),
                summary: Self::default(),
            };
            builder.add_block(0, Counts::default());
            let mut summary = builder.summary;
            for (used, edges) in summary.used.iter_mut().zip(&summary.edges) {
                *used = edges.iter().fold(0, |all, edge| all | edge.source_mask);
            }
            summary.sources =
                Vec::from_iter((0..slot::GATE).filter(|&slot| !summary.edges[slot].is_empty()));
            Box::new(summary)
        })
    }

    /// Adds to `targets` the bits that depend on those in `mask` of the `source` slot.
    #[inline]
    pub fn apply_edges(&self, source: usize, mask: u16, targets: &mut Masks) {
        for edge in &self.edges[source] {
            if edge.source_mask & mask != 0 {
                targets[edge.target] |= edge.target_mask;
            }
        }
    }

    fn add_dependence(&mut self, bit: Dependence, target: usize, target_mask: u16) {
        for (edges, source_mask) in self.edges.iter_mut().zip(bit.sources()) {
            let is_parallel = |edge: &&mut Edge| {
                edge.target == target
                    && (edge.source_mask == source_mask || edge.target_mask == target_mask)
            };
            match edges.iter_mut().find(is_parallel) {
                _ if source_mask == 0 => {}
                Some(edge) => {
                    edge.source_mask |= source_mask;
                    edge.target_mask |= target_mask;
                }
                None => edges.push(Edge {
                    source_mask,
                    target,
                    target_mask,
                }),
            }
        }
    }

    fn add_assignment(&mut self, bits: &[Dependence], target: Field) {
        for (&bit, shift) in bits.iter().zip(target.shift..) {
            self.add_dependence(bit, target.slot, 1 << shift);
        }
    }

    fn add_sink(&mut self, bits: &[Dependence], sink: usize) {
        self.add_dependence(Dependence::combine(bits.iter().copied()), sink, 1);
    }
}

/// The accesses so far on one path.
#[derive(Clone, Copy, Default)]
struct Counts {
    code: usize,
    reads: usize,
    writes: usize,
}

struct SummaryBuilder<'a> {
    kind: CpuKind,
    instruction: &'a Instruction,
    /// The bits of each node so far. Blocks are in preorder, so nodes are visited in order.
    results: Vec<Vec<Dependence>>,
    /// The nodes that can be a gate's known operand.
    known_values: Vec<(Value, Field, KnownValue)>,
    summary: Summary,
}

impl<'a> SummaryBuilder<'a> {
    /// The slot and the identity of `register`, unless it is never tainted.
    fn locate(&self, register: Register) -> Option<(Field, RegisterId)> {
        let located = self.kind.locate_ir_register(register)?;
        let field = Field {
            slot: located.word.index(),
            shift: located.shift,
            width: located.bits,
        };
        (!located.is_pc()).then_some((field, located.word))
    }

    fn list_retirements(&self) -> impl Iterator<Item = &'a Retirement> + use<'a> {
        (self.instruction.blocks.iter()).filter_map(|block| match &block.exit {
            Exit::Retire(retirement) => Some(retirement),
            Exit::Branch { .. } => None,
        })
    }

    /// Whether two nodes, perhaps of different blocks, are the same expression.
    fn is_same_expression(&self, left: Value, right: Value) -> bool {
        let [left_operation, right_operation] =
            [left, right].map(|value| self.instruction.nodes[value.index()].operation);
        let get_shape = |operation: Operation| operation.map_operands(|_| Value(0));
        left == right
            || get_shape(left_operation) == get_shape(right_operation)
                && (left_operation.operands().zip(right_operation.operands()))
                    .all(|(left, right)| self.is_same_expression(left, right))
    }

    /// Adds the subtree at `index`, and returns the next PC of each path through it, if that changes.
    fn add_block(&mut self, index: usize, mut counts: Counts) -> Vec<Option<Value>> {
        let block = &self.instruction.blocks[index];
        for index in block.nodes.clone() {
            let bits = self.analyse_node(Value(index as u16), &mut counts);
            self.results.push(bits);
        }
        match block.exit {
            Exit::Branch {
                condition,
                if_true,
                if_false,
            } => {
                let targets = [if_true, if_false].map(|index| self.add_block(index, counts));
                let targets = targets.concat();
                let is_same = |target: &Option<Value>| {
                    (target.zip(targets[0]))
                        .is_some_and(|(one, other)| self.is_same_expression(one, other))
                };
                if !targets.iter().all(is_same) {
                    (self.summary).add_sink(&self.results[condition.index()], slot::BRANCH);
                }
                targets
            }
            Exit::Retire(ref retirement) => {
                self.summary.length = counts.code;
                self.add_updates(retirement);
                let target = retirement.get_update(self.kind.instruction_set().pc);
                if let Some(target) = target {
                    (self.summary).add_sink(&self.results[target.index()], slot::BRANCH);
                }
                vec![target]
            }
        }
    }

    fn add_updates(&mut self, retirement: &Retirement) {
        for &(register, value) in &retirement.updates {
            let Some((field, _)) = self.locate(register) else {
                continue;
            };
            (self.summary).add_assignment(&self.results[value.index()], field);
            if (self.list_retirements()).all(|other| other.get_update(register).is_some()) {
                self.summary.overwritten[field.slot] |= field.mask();
            }
        }
    }

    fn analyse_node(&mut self, value: Value, counts: &mut Counts) -> Vec<Dependence> {
        let node = self.instruction.nodes[value.index()];
        match node.operation {
            Operation::Register(register) => match self.locate(register) {
                Some((field, word)) => {
                    let is_changed =
                        (self.list_retirements()).any(|it| it.get_update(register).is_some());
                    if !is_changed {
                        (self.known_values).push((value, field, KnownValue::Register(word)));
                    } else if Some(register) == self.kind.instruction_set().find_register("A") {
                        (self.known_values).push((value, field, KnownValue::Accumulator));
                    }
                    Dependence::on_field(field)
                }
                None => vec![Dependence::UNTAINTED; node.width.into()],
            },
            Operation::Fetch { .. } => {
                counts.code += 1;
                Vec::new()
            }
            Operation::Read { kind, address } => self.analyse_read(value, kind, address, counts),
            Operation::Write {
                kind,
                address,
                value,
            } => {
                self.add_address(address, kind == WriteKind::Port);
                let bits = &self.results[value.index()];
                if kind == WriteKind::Data {
                    (self.summary)
                        .add_assignment(bits, Field::byte(slot::WRITES.start + counts.writes));
                    counts.writes += 1;
                } else if kind == WriteKind::Port {
                    self.summary.add_sink(bits, slot::OUTPUT);
                }
                Vec::new()
            }
            Operation::And(..) => self.analyse_gate(value, 0x00),
            Operation::Or(..) => self.analyse_gate(value, 0xFF),
            _ => analyse_next_node(self.instruction, &self.results),
        }
    }

    /// Adds the sink for `address`, and returns what that depends on. Whether a port's high byte
    /// matters is up to the machine, so it is left out.
    fn add_address(&mut self, address: Value, is_port: bool) -> Dependence {
        let bits = &self.results[address.index()][..if is_port { 8 } else { 16 }];
        self.summary.add_sink(bits, slot::ADDRESS);
        Dependence::combine(bits.iter().copied())
    }

    fn analyse_read(
        &mut self,
        value: Value,
        kind: ReadKind,
        address: Value,
        counts: &mut Counts,
    ) -> Vec<Dependence> {
        match kind {
            ReadKind::Operand => {
                let field = Field::byte(slot::CODE.start + counts.code);
                (self.known_values).push((value, field, KnownValue::Code(counts.code)));
                counts.code += 1;
                Dependence::on_field(field)
            }
            ReadKind::Data => {
                let field = Field::byte(slot::READS.start + counts.reads);
                let mut nodes = self.instruction.nodes.iter();
                if !nodes.any(|node| matches!(node.operation, Operation::Write { .. })) {
                    (self.known_values).push((value, field, KnownValue::Read(counts.reads)));
                }
                let address = self.add_address(address, false);
                (self.summary).add_sink(&[address], slot::READ_ADDRESSES.start + counts.reads);
                counts.reads += 1;
                Dependence::on_field(field)
            }
            ReadKind::DummyIndexed | ReadKind::Port => {
                vec![self.add_address(address, kind == ReadKind::Port); 8]
            }
            ReadKind::Dummy => Vec::new(),
        }
    }

    /// Makes the next `node` the summary's gate, if it is the first with an operand that may be
    /// known, or the same operation on another path.
    fn analyse_gate(&mut self, node: Value, dominant: u8) -> Vec<Dependence> {
        let bits = analyse_next_node(self.instruction, &self.results);
        let get_operation = |value: Value| self.instruction.nodes[value.index()].operation;
        let operands = Vec::from_iter(get_operation(node).operands().filter_map(|operand| {
            let (source, offset) = match get_operation(operand) {
                Operation::Extract { value, offset } => (value, offset),
                _ => (operand, 0),
            };
            let &(_, field, value) = self.known_values.iter().find(|known| known.0 == source)?;
            (field.width == 8).then_some(GateOperand {
                field,
                offset,
                value,
            })
        }));
        let is_other = |gate: &Gate| !self.is_same_expression(gate.node, node);
        if operands.is_empty() || self.summary.gate.as_ref().is_some_and(is_other) {
            return bits;
        }
        let field = Field {
            width: bits.len() as u8,
            ..Field::byte(slot::GATE)
        };
        self.summary.add_assignment(&bits, field);
        self.summary.gate = Some(Gate {
            dominant,
            operands,
            node,
        });
        Dependence::on_field(field)
    }
}
