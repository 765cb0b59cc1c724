//! Either CPU's recorded IR, and its registers as the IR numbers them.

use beamcheck_ir::InstructionSet;

use super::{Cpu, CpuKind, Register};

/// The values of an [`InstructionSet`]'s registers, padded with zeros.
pub type IrRegisters = [u16; 40];

impl CpuKind {
    /// The number of kinds. `kind as usize` is below it.
    pub const COUNT: usize = 2;

    /// The registers and the IR of each opcode.
    #[inline]
    pub fn instruction_set(self) -> &'static InstructionSet {
        match self {
            Self::Z80 => &beamcheck_z80::ir::INSTRUCTION_SET,
            Self::Mos6502 => &beamcheck_mos6502::ir::INSTRUCTION_SET,
        }
    }

    /// The bit field that holds a register of the IR. `None` for hidden state that no
    /// [`RegisterId`](super::RegisterId) has, such as the Z80's Q.
    pub fn locate_ir_register(self, register: beamcheck_ir::Register) -> Option<Register> {
        let definition = &self.instruction_set().registers[register.index()];
        let mut values = [0; _];
        values[register.index()] = 1;
        let cpu = Cpu::from_ir_registers(self, &values);
        let mut words = self.registers().iter().map(|register| register.word);
        words
            .find(|&word| cpu.word(word) != 0)
            .map(|word| Register {
                name: definition.name,
                word,
                shift: cpu.word(word).trailing_zeros() as u8,
                bits: definition.width,
            })
    }
}

impl Cpu {
    /// A CPU that is about to start an instruction with these registers.
    pub fn from_ir_registers(kind: CpuKind, registers: &IrRegisters) -> Self {
        let mut cpu = match kind {
            CpuKind::Z80 => Self::Z80(Default::default()),
            CpuKind::Mos6502 => Self::Mos6502(Default::default()),
        };
        match &mut cpu {
            Self::Z80(cpu) => beamcheck_z80::ir::set_registers(cpu, registers),
            Self::Mos6502(cpu) => beamcheck_mos6502::ir::set_registers(cpu, registers),
        }
        cpu
    }

    /// The values of the [instruction set](CpuKind::instruction_set)'s registers.
    pub fn to_ir_registers(&self) -> IrRegisters {
        let values: &[u16] = match self {
            Self::Z80(cpu) => &beamcheck_z80::ir::get_registers(cpu),
            Self::Mos6502(cpu) => &beamcheck_mos6502::ir::get_registers(cpu),
        };
        let mut registers = [0; _];
        registers[..values.len()].copy_from_slice(values);
        registers
    }

    /// Whether a run has ended inside a chain of prefixes.
    #[inline]
    pub fn is_inside_instruction(&self) -> bool {
        matches!(self, Self::Z80(cpu) if cpu.prefix.is_some())
    }
}
