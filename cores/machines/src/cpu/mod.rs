//! The CPU facade: code above this module does not match on the kind of CPU or on opcode bits.

mod instruction;
mod ir;
mod reconstruct;
mod register;
mod stack;

use core::fmt;

use beamcheck_mos6502::Mos6502;
use beamcheck_z80::{InterruptMode, Z80};

pub use self::instruction::{Instruction, InstructionClass, StackUse};
pub use self::ir::IrRegisters;
pub use self::reconstruct::IndirectAccess;
pub use self::register::{Register, RegisterId};
use crate::Cycles;

/// Which CPU a machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuKind {
    /// A Z80.
    Z80,
    /// A 6502, or a relative with the same instructions.
    Mos6502,
}

/// The state of either CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cpu {
    /// A Z80.
    Z80(Z80),
    /// A 6502.
    Mos6502(Mos6502),
}

impl Cpu {
    /// Which CPU this is.
    #[inline]
    pub fn kind(&self) -> CpuKind {
        match self {
            Self::Z80(_) => CpuKind::Z80,
            Self::Mos6502(_) => CpuKind::Mos6502,
        }
    }

    /// The program counter.
    #[inline]
    pub fn pc(&self) -> u16 {
        match self {
            Self::Z80(cpu) => cpu.pc,
            Self::Mos6502(cpu) => cpu.pc,
        }
    }

    /// Sets the program counter, and nothing else.
    #[inline]
    pub fn set_pc(&mut self, address: u16) {
        match self {
            Self::Z80(cpu) => cpu.pc = address,
            Self::Mos6502(cpu) => cpu.pc = address,
        }
    }

    /// The address of the next instruction, or of the HALT in which the CPU waits.
    #[inline]
    pub fn current_instruction_address(&self) -> u16 {
        self.pc().wrapping_sub(self.is_halted().into())
    }

    /// Whether the CPU waits for an interrupt in a HALT. A 6502 never does.
    #[inline]
    pub fn is_halted(&self) -> bool {
        matches!(self, Self::Z80(cpu) if cpu.halted)
    }

    /// Enters or leaves the HALT state, if the CPU has one.
    pub fn set_halted(&mut self, is_halted: bool) {
        if let Self::Z80(cpu) = self {
            cpu.halted = is_halted;
        }
    }

    /// Whether a JAM opcode has stopped the CPU. A Z80 has no such opcode.
    #[inline]
    pub fn is_jammed(&self) -> bool {
        matches!(self, Self::Mos6502(cpu) if cpu.jam.is_some())
    }

    /// Lets a jammed CPU execute instructions again.
    pub fn clear_jam(&mut self) {
        if let Self::Mos6502(cpu) = self {
            cpu.jam = None;
        }
    }

    /// Whether the CPU is halted or jammed.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_halted() || self.is_jammed()
    }

    /// Stops the CPU as if it had executed a JAM, or a HALT with interrupts disabled, at PC.
    pub fn stop(&mut self) {
        self.set_pc(self.pc().wrapping_add(1));
        match self {
            Self::Z80(cpu) => (cpu.halted, cpu.iff1) = (true, false),
            Self::Mos6502(cpu) => cpu.jam = Some(0),
        }
    }

    /// Whether maskable interrupts are enabled.
    pub fn are_interrupts_enabled(&self) -> bool {
        match self {
            Self::Z80(cpu) => cpu.iff1,
            Self::Mos6502(cpu) => cpu.p & beamcheck_mos6502::flag::I == 0,
        }
    }

    /// The duration, without wait states, of the interrupt entry that has just set PC to a handler.
    pub fn interrupt_entry_cycles(&self) -> Cycles {
        const NMI_HANDLER: u16 = 0x0066;
        Cycles(match self {
            Self::Mos6502(_) => 7,
            Self::Z80(cpu) if cpu.pc == NMI_HANDLER => 11,
            Self::Z80(cpu) if cpu.im == InterruptMode::Two => 19,
            Self::Z80(_) => 13,
        })
    }

    /// The state with the Z80's R cleared, so that two iterations of an idle loop compare equal.
    #[inline]
    #[must_use]
    pub fn without_refresh_counter(mut self) -> Self {
        if let Self::Z80(cpu) = &mut self {
            cpu.r = 0;
        }
        self
    }

    /// The main registers except PC on one line, as in `A=01 X=02 Y=03 P=24 S=FD`.
    pub fn register_summary(self) -> impl fmt::Display {
        RegisterSummary(self)
    }
}

struct RegisterSummary(Cpu);

impl fmt::Display for RegisterSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cpu::Z80(cpu) => write!(
                f,
                "AF={:02X}{:02X} BC={:04X} DE={:04X} HL={:04X} IX={:04X} IY={:04X} SP={:04X}",
                cpu.a, cpu.f, cpu.bc, cpu.de, cpu.hl, cpu.ix, cpu.iy, cpu.sp
            ),
            Cpu::Mos6502(cpu) => write!(
                f,
                "A={:02X} X={:02X} Y={:02X} P={:02X} S={:02X}",
                cpu.a, cpu.x, cpu.y, cpu.p, cpu.s
            ),
        }
    }
}
