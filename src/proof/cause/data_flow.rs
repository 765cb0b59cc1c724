//! The dynamic data flow of one call, found by evaluating each instruction's IR.

use std::collections::HashMap;
use std::ops::Range;

use beamcheck_ir::{
    Environment, Instruction, InstructionCache, Operation, ReadKind, Register, RegisterRole, Value,
    WriteKind,
};
use beamcheck_machines::{IrRegisters, Machine, read_instruction_bytes};

/// An addition or subtraction that an instruction made for the program.
#[derive(Clone, Copy)]
pub struct Adder {
    pub is_subtraction: bool,
    pub width: u8,
    pub left: u16,
    pub result: u16,
    /// The result in unbounded integers.
    pub exact_result: i32,
    pub has_signed_overflow: bool,
    /// Whether the carry flag added or subtracted 1.
    pub has_carry_in: bool,
    /// `false` for a comparison.
    pub is_stored: bool,
    /// The steps whose adders' results are the operands, perhaps after being copied.
    pub operand_origins: [Option<usize>; 2],
    /// The accumulator's or other register's name, if the result replaced the left operand there.
    pub register_name: Option<&'static str>,
}

/// What an instruction left in the carry flag.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CarryOut {
    #[default]
    Unchanged,
    Constant,
    /// A set top bit that a left shift removed.
    TopBit,
    Other,
}

/// One executed instruction.
#[derive(Clone, Default)]
pub struct Step {
    pub pc: u16,
    pub code: [u8; 4],
    /// The range in [`DataFlow::sources`] of the steps whose results it read.
    pub sources: Range<usize>,
    pub adder: Option<Adder>,
    /// The step that last wrote the carry flag before it.
    pub carry_source: Option<usize>,
    pub carry_out: CarryOut,
    /// For a conditional jump, call or return, whether it was taken.
    pub is_taken: Option<bool>,
    /// Whether a later step read the carry that it wrote.
    pub is_carry_read: bool,
    /// Whether that was the carry into an adder.
    pub is_carry_added: bool,
    /// Whether a later step read its overflow flag.
    pub is_overflow_read: bool,
    /// Whether a later step read any flag that it wrote.
    pub is_flag_read: bool,
}

/// The steps of one call, in order.
#[derive(Default)]
pub struct DataFlow {
    pub steps: Vec<Step>,
    pub sources: Vec<usize>,
    /// The addresses that were read as data before the call wrote them.
    pub entry_reads: Vec<u16>,
}

/// Where the value in a register or a byte came from.
#[derive(Clone, Copy, Default)]
struct Provenance {
    /// The step that wrote it.
    writer: Option<usize>,
    /// The step whose adder computed it.
    origin: Option<usize>,
}

pub struct DataFlowRecorder<'a> {
    cache: &'a InstructionCache,
    overflow_flag: Option<Register>,
    registers: Vec<Provenance>,
    memory: HashMap<u16, Provenance>,
    values: [u16; Instruction::MAX_NODE_COUNT],
    pub data_flow: DataFlow,
}

struct ReadOnlyMemory<'a>(&'a dyn Machine);

impl Environment for ReadOnlyMemory<'_> {
    fn read(&mut self, kind: ReadKind, address: u16) -> u8 {
        match kind {
            ReadKind::Operand | ReadKind::Data => self.0.peek(address),
            ReadKind::Dummy | ReadKind::DummyIndexed | ReadKind::Port => 0xFF,
        }
    }

    fn write(&mut self, _: WriteKind, _: u16, _: u8) {}
}

impl<'a> DataFlowRecorder<'a> {
    pub fn new(cache: &'a InstructionCache) -> Self {
        let set = cache.instruction_set();
        Self {
            cache,
            overflow_flag: set.find_register("VF").or(set.find_register("PF")),
            registers: vec![Provenance::default(); set.registers.len()],
            memory: HashMap::new(),
            values: [0; _],
            data_flow: DataFlow::default(),
        }
    }

    /// Records the instruction that `machine` is about to execute.
    pub fn record_step(&mut self, machine: &dyn Machine) {
        let (cpu, set) = (machine.cpu(), self.cache.instruction_set());
        let code = read_instruction_bytes(cpu.pc(), machine);
        let instruction = (self.cache).get((set.identify)(&mut |offset| code[usize::from(offset)]));
        let mut registers: IrRegisters = cpu.to_ir_registers();
        let mut block_mask = 0_u32;
        let retirement = instruction.evaluate_with(
            &mut registers,
            &mut ReadOnlyMemory(machine),
            &mut self.values,
            |block, _| block_mask |= 1 << block,
        );
        let blocks = instruction.blocks.iter().enumerate();
        let nodes = (blocks.filter(|(index, _)| block_mask >> index & 1 != 0))
            .flat_map(|(_, block)| block.nodes.clone())
            .map(|index| (Value(index as u16), instruction.nodes[index].operation));

        let (index, first_source) = (self.data_flow.steps.len(), self.data_flow.sources.len());
        let mut step = Step {
            pc: cpu.pc(),
            code,
            carry_source: self.registers[set.carry.index()].writer,
            is_taken: cpu.kind().decode(code, cpu.pc()).is_taken(&cpu),
            ..Step::default()
        };
        let (mut writes, mut comparison) = (Vec::new(), None);
        for (value, operation) in nodes {
            match operation {
                Operation::Register(register) => self.record_register_read(register),
                Operation::Read {
                    kind: ReadKind::Data,
                    address,
                } => {
                    let address = self.values[address.index()];
                    match self.memory.get(&address) {
                        Some(provenance) => self.data_flow.sources.extend(provenance.writer),
                        None => self.data_flow.entry_reads.push(address),
                    }
                }
                Operation::Write {
                    kind: WriteKind::Data,
                    address,
                    value,
                } if step.is_taken.is_none() => {
                    let provenance = self.record_result(instruction, value, None, &mut step);
                    writes.push((self.values[address.index()], provenance));
                }
                Operation::Subtract { .. } => comparison = comparison.or(Some(value)),
                _ => {}
            }
        }
        let updates = Vec::from_iter(retirement.updates.iter().filter_map(|&(register, value)| {
            let provenance = match set.registers[register.index()].role {
                RegisterRole::General => {
                    self.record_result(instruction, value, Some(register), &mut step)
                }
                RegisterRole::Flag => Provenance {
                    writer: Some(index),
                    origin: None,
                },
                _ => return None,
            };
            Some((register, provenance))
        }));
        if let Some(carry) = retirement.get_update(set.carry) {
            step.carry_out = match instruction.nodes[carry.index()].operation {
                Operation::Constant(_) => CarryOut::Constant,
                Operation::Extract { offset: 7, .. } if self.values[carry.index()] != 0 => {
                    CarryOut::TopBit
                }
                _ => CarryOut::Other,
            };
            step.adder = (step.adder).or_else(|| self.describe_adder(instruction, comparison?));
            let reads_carry =
                |node: &beamcheck_ir::Node| node.operation == Operation::Register(set.carry);
            if let Some(source) = step.carry_source
                && instruction.nodes.iter().any(reads_carry)
            {
                self.data_flow.steps[source].is_carry_added = true;
            }
        }
        for (register, provenance) in updates {
            self.registers[register.index()] = provenance;
        }
        self.memory.extend(writes);
        step.sources = first_source..self.data_flow.sources.len();
        self.data_flow.steps.push(step);
    }

    fn record_register_read(&mut self, register: Register) {
        let Some(writer) = self.registers[register.index()].writer else {
            return;
        };
        let (set, step) = (
            self.cache.instruction_set(),
            &mut self.data_flow.steps[writer],
        );
        step.is_flag_read |= set.registers[register.index()].role == RegisterRole::Flag;
        step.is_carry_read |= register == set.carry;
        step.is_overflow_read |= Some(register) == self.overflow_flag;
        self.data_flow.sources.push(writer);
    }

    /// The provenance of a stored `value`. If an adder computed it, that becomes the adder of `step`.
    fn record_result(
        &self,
        instruction: &Instruction,
        mut value: Value,
        register: Option<Register>,
        step: &mut Step,
    ) -> Provenance {
        let writer = Some(self.data_flow.steps.len());
        loop {
            value = match instruction.nodes[value.index()].operation {
                Operation::Select {
                    condition,
                    if_true,
                    if_false,
                } => [if_false, if_true][usize::from(self.values[condition.index()])],
                Operation::Extract { value, .. } => value,
                _ => break,
            };
        }
        let Some(adder) = self.describe_adder(instruction, value) else {
            let origin = self.find_origin(instruction, value);
            return Provenance { writer, origin };
        };
        let left = instruction.nodes[value.index()].operation.operands().next();
        let left = left.map(|left| instruction.nodes[left.index()].operation);
        let register = register.filter(|&register| left == Some(Operation::Register(register)));
        step.adder = Some(Adder {
            is_stored: true,
            register_name: register
                .map(|it| self.cache.instruction_set().registers[it.index()].name),
            ..adder
        });
        Provenance {
            writer,
            origin: writer,
        }
    }

    /// The step whose adder computed `value`, if that is a register, a pair or a byte of memory.
    fn find_origin(&self, instruction: &Instruction, value: Value) -> Option<usize> {
        match instruction.nodes[value.index()].operation {
            Operation::Register(register) => self.registers[register.index()].origin,
            Operation::Read {
                kind: ReadKind::Data,
                address,
            } => self.memory.get(&self.values[address.index()])?.origin,
            Operation::Concatenate { high, low } => (self.find_origin(instruction, low))
                .filter(|&origin| self.find_origin(instruction, high) == Some(origin)),
            _ => None,
        }
    }

    /// `None` unless `value` is an adder of the program's data, and not of its program counter.
    fn describe_adder(&self, instruction: &Instruction, value: Value) -> Option<Adder> {
        let node = instruction.nodes[value.index()];
        let operands = node.operation.get_adder_operands()?;
        let [left_operation, right_operation, _] =
            operands.map(|it| instruction.nodes[it.index()].operation);
        if left_operation == Operation::Register(self.cache.instruction_set().pc) {
            return None;
        }
        let [left, right, carry] = operands.map(|operand| i32::from(self.values[operand.index()]));
        let to_signed = |value: i32| value << (32 - node.width) >> (32 - node.width);
        let (mut is_subtraction, mut right) =
            (matches!(node.operation, Operation::Subtract { .. }), right);
        // A decrement is recorded as the addition of a negative constant.
        if matches!(right_operation, Operation::Constant(_)) && to_signed(right) < 0 {
            (is_subtraction, right) = (!is_subtraction, -to_signed(right));
        }
        let sign = if is_subtraction { -1 } else { 1 };
        let result = self.values[value.index()];
        let signed_result = to_signed(left) + sign * (to_signed(right) + carry);
        let find_origin = |operand| {
            let origin = self.find_origin(instruction, operand)?;
            (self.data_flow.steps[origin].adder?.width == node.width).then_some(origin)
        };
        Some(Adder {
            is_subtraction,
            width: node.width,
            left: left as u16,
            result,
            exact_result: left + sign * (right + carry),
            has_signed_overflow: signed_result != to_signed(result.into()),
            has_carry_in: carry != 0,
            is_stored: false,
            operand_origins: [operands[0], operands[1]].map(find_origin),
            register_name: None,
        })
    }
}
