//! A decoded instruction of either CPU.

use core::fmt;

use beamcheck_mos6502::instruction as mos6502;
use beamcheck_z80::instruction as z80;

use super::{Cpu, CpuKind};
use crate::Cycles;

/// An instruction's effect on control flow and the stack, when its condition is met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionClass {
    /// None of the others.
    Other,
    /// Pushes a register.
    Push,
    /// Jumps or branches to a constant address.
    Jump,
    /// Jumps through a register or a pointer.
    IndirectJump,
    /// CALL, RST or JSR.
    Call,
    /// The 6502's BRK.
    Break,
    /// Returns from a subroutine or an interrupt.
    Return,
    /// The Z80's HALT.
    Halt,
    /// Stops a 6502 until reset.
    Jam,
}

/// How an instruction uses the stack, when its condition is met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackUse {
    /// Pushes this many bytes, which include a return address, and jumps.
    Call(u16),
    /// Pushes this many bytes of data.
    Push(u16),
    /// Pops an address and jumps to it.
    Return,
}

/// A decoded instruction of either CPU. `Display` gives its disassembly.
#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    /// A Z80 instruction.
    Z80(z80::Instruction),
    /// A 6502 instruction.
    Mos6502(mos6502::Instruction),
}

impl CpuKind {
    /// Decodes the instruction that starts `code` and is at `address`. Bytes past its end are ignored.
    #[inline]
    pub fn decode(self, code: [u8; 4], address: u16) -> Instruction {
        match self {
            Self::Z80 => Instruction::Z80(z80::decode(code, address)),
            Self::Mos6502 => {
                Instruction::Mos6502(mos6502::decode([code[0], code[1], code[2]], address))
            }
        }
    }

    /// Like [`decode`](Self::decode), but returns `None` if `bytes` ends inside the instruction.
    pub fn decode_slice(self, bytes: &[u8], address: u16) -> Option<Instruction> {
        let code = [0, 1, 2, 3].map(|index| bytes.get(index).copied().unwrap_or(0));
        Some(self.decode(code, address)).filter(|instruction| instruction.length() <= bytes.len())
    }

    /// The class of the unprefixed instruction with this first byte.
    #[inline]
    pub fn classify_opcode(self, opcode: u8) -> InstructionClass {
        self.decode([opcode, 0, 0, 0], 0).class()
    }

    /// An instruction that pushes the flags as an interrupt does, if an interrupt pushes them.
    pub fn interrupt_flags_push_code(self) -> Option<[u8; 4]> {
        const PHP: u8 = 0x08;
        (self == Self::Mos6502).then_some([PHP; 4])
    }
}

impl Instruction {
    /// The length in bytes.
    #[inline]
    pub fn length(&self) -> usize {
        match self {
            Self::Z80(instruction) => instruction.length(),
            Self::Mos6502(instruction) => instruction.length(),
        }
    }

    /// Whether ordinary programs use it: a documented 6502 opcode, or a Z80 one with a mnemonic.
    pub fn is_conventional(&self) -> bool {
        match self {
            Self::Z80(instruction) => instruction.form().is_some(),
            Self::Mos6502(instruction) => instruction.opcode().is_documented,
        }
    }

    /// The constant target of a jump, branch or call.
    #[inline]
    pub fn target(&self) -> Option<u16> {
        match self {
            Self::Z80(instruction) => instruction.target(),
            Self::Mos6502(instruction) => instruction.target(),
        }
    }

    /// The effect on control flow and the stack.
    #[inline]
    pub fn class(&self) -> InstructionClass {
        match self {
            Self::Z80(instruction) => match instruction.class() {
                z80::Class::Other => InstructionClass::Other,
                z80::Class::Push => InstructionClass::Push,
                z80::Class::Jump => InstructionClass::Jump,
                z80::Class::IndirectJump => InstructionClass::IndirectJump,
                z80::Class::Call => InstructionClass::Call,
                z80::Class::Return => InstructionClass::Return,
                z80::Class::Halt => InstructionClass::Halt,
            },
            Self::Mos6502(instruction) => match instruction.class() {
                mos6502::Class::Other => InstructionClass::Other,
                mos6502::Class::Push => InstructionClass::Push,
                mos6502::Class::Jump => InstructionClass::Jump,
                mos6502::Class::IndirectJump => InstructionClass::IndirectJump,
                mos6502::Class::Call => InstructionClass::Call,
                mos6502::Class::Break => InstructionClass::Break,
                mos6502::Class::Return => InstructionClass::Return,
                mos6502::Class::Jam => InstructionClass::Jam,
            },
        }
    }

    /// How the instruction uses the stack. `None` if it only pops data, or does not use the stack.
    #[inline]
    pub fn stack_use(&self) -> Option<StackUse> {
        match (self.class(), self) {
            (InstructionClass::Call, _) => Some(StackUse::Call(2)),
            (InstructionClass::Break, _) => Some(StackUse::Call(3)),
            (InstructionClass::Push, Self::Z80(_)) => Some(StackUse::Push(2)),
            (InstructionClass::Push, Self::Mos6502(_)) => Some(StackUse::Push(1)),
            (InstructionClass::Return, _) => Some(StackUse::Return),
            _ => None,
        }
    }

    /// Whether it is EI, CLI, PLP or RTI.
    pub fn can_enable_interrupts(&self) -> bool {
        match self {
            Self::Z80(instruction) => instruction
                .form()
                .is_some_and(|form| form.mnemonic == z80::Mnemonic::Ei),
            Self::Mos6502(instruction) => {
                matches!(&instruction.opcode().mnemonic, b"CLI" | b"PLP" | b"RTI")
            }
        }
    }

    /// For a HALT, its duration without wait states before the CPU begins to idle.
    #[inline]
    pub fn halt_cycles(&self) -> Option<Cycles> {
        (self.class() == InstructionClass::Halt).then(|| Cycles(4 * self.length() as u64))
    }

    /// Whether a conditional jump, call or return is taken from state `cpu`. `None` for any other instruction.
    #[inline]
    pub fn is_taken(&self, cpu: &Cpu) -> Option<bool> {
        match (self, cpu) {
            (Self::Z80(instruction), Cpu::Z80(cpu)) => instruction.is_taken(cpu),
            (Self::Mos6502(instruction), Cpu::Mos6502(cpu)) => instruction.is_taken(cpu),
            _ => None,
        }
    }

    /// Whether, from state `cpu`, only an interrupt leaves the instruction: a HALT or a jump to itself.
    #[inline]
    pub fn is_self_loop(&self, cpu: &Cpu) -> bool {
        if self.class() != InstructionClass::Jump {
            return self.class() == InstructionClass::Halt;
        }
        let address = match self {
            // `DJNZ $` ends when B reaches 0.
            Self::Z80(instruction)
                if instruction
                    .form()
                    .is_some_and(|form| form.mnemonic == z80::Mnemonic::Djnz) =>
            {
                return false;
            }
            Self::Z80(instruction) => instruction.address(),
            Self::Mos6502(instruction) => instruction.address(),
        };
        self.target() == Some(address) && self.is_taken(cpu) != Some(false)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Z80(instruction) => instruction.fmt(f),
            Self::Mos6502(instruction) => instruction.fmt(f),
        }
    }
}
