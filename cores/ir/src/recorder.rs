//! The interface through which a core's bus and registers are recorded.

use crate::trace::Trace;
use crate::{BitValue, Bits, Instruction, Operation, ReadKind, Register, Value, WriteKind};

/// Records the IR of one instruction while a core executes it in the [`Symbolic`](crate::Symbolic)
/// domain.
#[derive(Clone, Copy)]
pub struct Recorder<'r>(&'r Trace);

impl Recorder<'_> {
    /// Calls `execute` once for each path through its [branches](crate::BitValue::branch).
    ///
    /// # Panics
    ///
    /// If the result has more than [`Instruction::MAX_NODE_COUNT`] nodes.
    pub fn record(mut execute: impl FnMut(Recorder<'_>)) -> Instruction {
        let trace = Trace::default();
        let instruction = trace.explore(|| execute(Recorder(&trace)));
        assert!(instruction.nodes.len() <= Instruction::MAX_NODE_COUNT);
        instruction
    }
}

impl<'r> Recorder<'r> {
    fn pack<const N: usize>(self, bits: Bits<'r, N>) -> Value {
        self.0.graph.borrow_mut().pack(&bits.wires)
    }

    /// The value of `register`, which has `N` bits, before the instruction.
    pub fn get_register<const N: usize>(self, register: Register) -> Bits<'r, N> {
        let value = (self.0.graph.borrow_mut()).add_node(Operation::Register(register), N);
        Bits::from_node(self.0, value)
    }

    /// Gives the value of `register` after the instruction.
    pub fn set_register<const N: usize>(self, register: Register, bits: Bits<'r, N>) {
        if bits.wires != self.get_register::<N>(register).wires {
            let update = (register, self.pack(bits));
            self.0.path.borrow_mut().retirement.updates.push(update);
        }
    }

    /// The status register whose bits are the eight registers from `first_flag` on.
    pub fn get_flags(self, first_flag: Register) -> Bits<'r, 8> {
        (0..8).fold(Bits::constant(0), |flags, bit| {
            flags | (self.get_register::<1>(Register(first_flag.0 + bit))).to_mask(1 << bit)
        })
    }

    /// Sets the eight registers from `first_flag` on to the bits of `flags`.
    pub fn set_flags(self, first_flag: Register, flags: Bits<'r, 8>) {
        for bit in 0..8 {
            self.set_register(Register(first_flag.0 + bit), flags.get_bit(bit.into()));
        }
    }

    /// An opcode fetch that takes `cycles`.
    pub fn fetch(self, address: Bits<'r, 16>, refresh: Option<Bits<'r, 16>>, cycles: u8) {
        let (address, refresh) = (self.pack(address), refresh.map(|bits| self.pack(bits)));
        (self.0).add_bus_cycle(Operation::Fetch { address, refresh }, 0, cycles);
    }

    /// A read that takes `cycles`.
    pub fn read(self, kind: ReadKind, address: Bits<'r, 16>, cycles: u8) -> Bits<'r, 8> {
        let address = self.pack(address);
        let value = (self.0).add_bus_cycle(Operation::Read { kind, address }, 8, cycles);
        Bits::from_node(self.0, value)
    }

    /// A write that takes `cycles`.
    pub fn write(self, kind: WriteKind, address: Bits<'r, 16>, value: Bits<'r, 8>, cycles: u8) {
        let (address, value) = (self.pack(address), self.pack(value));
        let operation = Operation::Write {
            kind,
            address,
            value,
        };
        self.0.add_bus_cycle(operation, 0, cycles);
    }

    /// `cycles` of internal work.
    pub fn idle(self, address: Bits<'r, 16>, cycles: u8) {
        let address = self.pack(address);
        (self.0).add_bus_cycle(Operation::Idle { address, cycles }, 0, cycles);
    }

    /// Marks the current path as one that [halts](crate::Retirement::halts) the CPU.
    pub fn halt(self) {
        self.0.path.borrow_mut().retirement.halts = true;
    }
}
