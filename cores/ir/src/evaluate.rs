//! Concrete evaluation of the IR.

use crate::{ConcreteSum, Exit, Instruction, Operation, ReadKind, Retirement, Value, WriteKind};

/// Memory and ports, for [`Instruction::evaluate`]. It receives each bus cycle in order.
pub trait Environment {
    /// An opcode fetch.
    fn fetch(&mut self, address: u16, refresh: Option<u16>) {
        let _ = (address, refresh);
    }

    /// A read.
    fn read(&mut self, kind: ReadKind, address: u16) -> u8;

    /// A write.
    fn write(&mut self, kind: WriteKind, address: u16, value: u8);

    /// Internal work.
    fn idle(&mut self, address: u16, cycles: u8) {
        let _ = (address, cycles);
    }
}

/// The value of `width` bits, from 0 to 16, that are all set.
#[inline]
pub fn get_mask(width: u8) -> u16 {
    ((1_u32 << width) - 1) as u16
}

impl Instruction {
    /// The result of the node `value`, given its operands' by `get_value`. `None` for a register or
    /// a bus cycle. A [`Carry`](Operation::Carry) asks for the operands of its sum.
    #[inline]
    pub fn evaluate_node(&self, value: Value, get_value: impl Fn(Value) -> u16) -> Option<u16> {
        let get_width = |value: Value| self.nodes[value.index()].width;
        let node = &self.nodes[value.index()];
        let result = match node.operation {
            Operation::Constant(constant) => constant,
            Operation::Not(value) => !get_value(value),
            Operation::And(left, right) => get_value(left) & get_value(right),
            Operation::Or(left, right) => get_value(left) | get_value(right),
            Operation::Xor(left, right) => get_value(left) ^ get_value(right),
            Operation::Add { left, right, carry } => {
                (get_value(left).wrapping_add(get_value(right))).wrapping_add(get_value(carry))
            }
            Operation::Subtract {
                left,
                right,
                borrow,
            } => (get_value(left).wrapping_sub(get_value(right))).wrapping_sub(get_value(borrow)),
            Operation::Carry { sum, bit_count } => {
                let operation = self.nodes[sum.index()].operation;
                let [left, right, carry] = operation.get_adder_operands()?.map(get_value);
                let is_subtraction = matches!(operation, Operation::Subtract { .. });
                let sum = ConcreteSum::new(left, right, carry != 0, is_subtraction);
                (sum.carries() >> bit_count) as u16
            }
            Operation::Equal(left, right) => (get_value(left) == get_value(right)).into(),
            Operation::Parity(value) => get_value(value).count_ones() as u16,
            Operation::Extract { value, offset } => get_value(value) >> offset,
            Operation::Concatenate { high, low } => {
                get_value(high) << get_width(low) | get_value(low)
            }
            Operation::SignExtend(value) => {
                let distance = 16 - get_width(value);
                ((get_value(value) << distance).cast_signed() >> distance).cast_unsigned()
            }
            Operation::Select {
                condition,
                if_true,
                if_false,
            } => get_value(if get_value(condition) != 0 {
                if_true
            } else {
                if_false
            }),
            Operation::Register(_)
            | Operation::Fetch { .. }
            | Operation::Read { .. }
            | Operation::Write { .. }
            | Operation::Idle { .. } => return None,
        };
        Some(result & get_mask(node.width))
    }

    /// Executes the instruction on `registers`, and returns the end of the path that it took.
    pub fn evaluate(
        &self,
        registers: &mut [u16],
        environment: &mut impl Environment,
    ) -> &Retirement {
        let mut values = [0; Self::MAX_NODE_COUNT];
        self.evaluate_with(registers, environment, &mut values, |_, _| {})
    }

    /// [`evaluate`](Self::evaluate), which also leaves each node's result in `values`, and calls
    /// `on_block` with the index of each block after its nodes have been executed.
    pub fn evaluate_with(
        &self,
        registers: &mut [u16],
        environment: &mut impl Environment,
        values: &mut [u16; Self::MAX_NODE_COUNT],
        mut on_block: impl FnMut(usize, &[u16]),
    ) -> &Retirement {
        let mut block_index = 0;
        loop {
            let block = &self.blocks[block_index];
            for index in block.nodes.clone() {
                let get_value = |value: Value| values[value.index()];
                match self.nodes[index].operation {
                    Operation::Register(register) => values[index] = registers[register.index()],
                    Operation::Fetch { address, refresh } => {
                        environment.fetch(get_value(address), refresh.map(get_value));
                    }
                    Operation::Read { kind, address } => {
                        values[index] = environment.read(kind, get_value(address)).into();
                    }
                    Operation::Write {
                        kind,
                        address,
                        value,
                    } => environment.write(kind, get_value(address), get_value(value) as u8),
                    Operation::Idle { address, cycles } => {
                        environment.idle(get_value(address), cycles);
                    }
                    _ => {
                        let result = self.evaluate_node(Value(index as u16), get_value);
                        values[index] = result.expect("the other operations are pure");
                    }
                }
            }
            on_block(block_index, values);
            match block.exit {
                Exit::Branch {
                    condition,
                    if_true,
                    if_false,
                } => {
                    let is_set = values[condition.index()] != 0;
                    block_index = if is_set { if_true } else { if_false };
                }
                Exit::Retire(ref retirement) => {
                    for (register, value) in &retirement.updates {
                        registers[register.index()] = values[value.index()];
                    }
                    return retirement;
                }
            }
        }
    }
}
