//! A CPU as the users of its IR see it.

use alloc::boxed::Box;
use core::cell::OnceCell;

use crate::{Instruction, Register};

/// An opcode with its prefixes: a dense index below [`InstructionSet::opcode_count`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode(pub u16);

/// What a register is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterRole {
    /// Data or an address.
    General,
    /// One bit of the status register.
    Flag,
    /// The stack pointer.
    StackPointer,
    /// The program counter.
    ProgramCounter,
    /// Interrupt state, a refresh counter or a hidden latch.
    Internal,
}

/// One register. Each flag is a register of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterDefinition {
    /// Its name, such as `A`, `CF` or `IXH`.
    pub name: &'static str,
    /// Its width in bits, from 1 to 16.
    pub width: u8,
    /// What it is for.
    pub role: RegisterRole,
}

impl RegisterDefinition {
    /// A row of a CPU's table of registers.
    pub const fn new(name: &'static str, width: u8, role: RegisterRole) -> Self {
        Self { name, width, role }
    }
}

/// A CPU's registers, and the IR of each of its opcodes.
#[derive(Debug)]
pub struct InstructionSet {
    /// The registers, indexed by [`Register`].
    pub registers: &'static [RegisterDefinition],
    /// The program counter.
    pub pc: Register,
    /// The stack pointer.
    pub stack_pointer: Register,
    /// The carry flag.
    pub carry: Register,
    /// The number of [`Opcode`]s.
    pub opcode_count: u16,
    /// Finds an instruction's opcode, given a function from an offset to the byte at PC plus that
    /// offset. It asks only for prefixes and opcode bytes, never for operands.
    pub identify: fn(&mut dyn FnMut(u16) -> u8) -> Opcode,
    /// Records an opcode's IR.
    pub record: fn(Opcode) -> Instruction,
}

impl InstructionSet {
    /// The register with this name.
    pub fn find_register(&self, name: &str) -> Option<Register> {
        let index = self.registers.iter().position(|it| it.name == name)?;
        Some(Register(index as u8))
    }
}

/// Records each opcode's IR on first use.
#[derive(Clone, Debug)]
pub struct InstructionCache {
    set: &'static InstructionSet,
    instructions: Box<[OnceCell<Instruction>]>,
}

impl InstructionCache {
    /// An empty cache.
    pub fn new(set: &'static InstructionSet) -> Self {
        let instructions = (0..set.opcode_count).map(|_| OnceCell::new()).collect();
        Self { set, instructions }
    }

    /// The CPU.
    pub fn instruction_set(&self) -> &'static InstructionSet {
        self.set
    }

    /// The IR of `opcode`.
    #[inline]
    pub fn get(&self, opcode: Opcode) -> &Instruction {
        self.instructions[usize::from(opcode.0)].get_or_init(|| (self.set.record)(opcode))
    }
}
