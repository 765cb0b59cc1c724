//! Registers and flags by name.

use super::{Cpu, CpuKind};

/// A register, half of one, or a flag: a bit field of a whole register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// The name, in upper case. Flags end in `F`, as in `CF`.
    pub name: &'static str,
    /// The whole register that contains it.
    pub word: RegisterId,
    /// The index of its lowest bit in `word`.
    pub shift: u8,
    /// The width in bits.
    pub bits: u8,
}

/// A whole register of one CPU: a Z80 register pair, a 6502 register, or the PC of either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the registers' own names")]
pub enum RegisterId {
    Af,
    Bc,
    De,
    Hl,
    Ix,
    Iy,
    Sp,
    Pc,
    AfAlt,
    BcAlt,
    DeAlt,
    HlAlt,
    Wz,
    Ir,
    /// IFF1 in bit 0 and IFF2 in bit 1.
    Iff,
    Mos6502A,
    Mos6502X,
    Mos6502Y,
    Mos6502S,
    Mos6502P,
}

impl RegisterId {
    /// The maximum number of whole registers in one CPU.
    pub const MAX_COUNT: usize = Self::Iff as usize + 1;

    /// An index below [`MAX_COUNT`](Self::MAX_COUNT) that is unique among the registers of one CPU.
    #[inline(always)]
    pub const fn index(self) -> usize {
        match (self as usize).checked_sub(Self::MAX_COUNT) {
            Some(mos6502_index) => mos6502_index,
            None => self as usize,
        }
    }
}

const fn register_field(name: &'static str, word: RegisterId, shift: u8, bits: u8) -> Register {
    Register {
        name,
        word,
        shift,
        bits,
    }
}

const Z80_REGISTERS: &[Register] = &[
    register_field("A", RegisterId::Af, 8, 8),
    register_field("F", RegisterId::Af, 0, 8),
    register_field("B", RegisterId::Bc, 8, 8),
    register_field("C", RegisterId::Bc, 0, 8),
    register_field("D", RegisterId::De, 8, 8),
    register_field("E", RegisterId::De, 0, 8),
    register_field("H", RegisterId::Hl, 8, 8),
    register_field("L", RegisterId::Hl, 0, 8),
    register_field("AF", RegisterId::Af, 0, 16),
    register_field("BC", RegisterId::Bc, 0, 16),
    register_field("DE", RegisterId::De, 0, 16),
    register_field("HL", RegisterId::Hl, 0, 16),
    register_field("IX", RegisterId::Ix, 0, 16),
    register_field("IY", RegisterId::Iy, 0, 16),
    register_field("SP", RegisterId::Sp, 0, 16),
    register_field("PC", RegisterId::Pc, 0, 16),
    register_field("IXH", RegisterId::Ix, 8, 8),
    register_field("IXL", RegisterId::Ix, 0, 8),
    register_field("IYH", RegisterId::Iy, 8, 8),
    register_field("IYL", RegisterId::Iy, 0, 8),
    register_field("AF'", RegisterId::AfAlt, 0, 16),
    register_field("BC'", RegisterId::BcAlt, 0, 16),
    register_field("DE'", RegisterId::DeAlt, 0, 16),
    register_field("HL'", RegisterId::HlAlt, 0, 16),
    register_field("WZ", RegisterId::Wz, 0, 16),
    register_field("I", RegisterId::Ir, 8, 8),
    register_field("R", RegisterId::Ir, 0, 8),
    register_field("IFF1", RegisterId::Iff, 0, 1),
    register_field("IFF2", RegisterId::Iff, 1, 1),
    register_field("CF", RegisterId::Af, 0, 1),
    register_field("NF", RegisterId::Af, 1, 1),
    register_field("PF", RegisterId::Af, 2, 1),
    register_field("VF", RegisterId::Af, 2, 1),
    register_field("HF", RegisterId::Af, 4, 1),
    register_field("ZF", RegisterId::Af, 6, 1),
    register_field("SF", RegisterId::Af, 7, 1),
];

const MOS6502_REGISTERS: &[Register] = &[
    register_field("A", RegisterId::Mos6502A, 0, 8),
    register_field("X", RegisterId::Mos6502X, 0, 8),
    register_field("Y", RegisterId::Mos6502Y, 0, 8),
    register_field("S", RegisterId::Mos6502S, 0, 8),
    register_field("SP", RegisterId::Mos6502S, 0, 8),
    register_field("P", RegisterId::Mos6502P, 0, 8),
    register_field("PC", RegisterId::Pc, 0, 16),
    register_field("CF", RegisterId::Mos6502P, 0, 1),
    register_field("ZF", RegisterId::Mos6502P, 1, 1),
    register_field("IF", RegisterId::Mos6502P, 2, 1),
    register_field("DF", RegisterId::Mos6502P, 3, 1),
    register_field("VF", RegisterId::Mos6502P, 6, 1),
    register_field("NF", RegisterId::Mos6502P, 7, 1),
];

impl CpuKind {
    /// Every register and flag.
    pub fn registers(self) -> &'static [Register] {
        match self {
            Self::Z80 => Z80_REGISTERS,
            Self::Mos6502 => MOS6502_REGISTERS,
        }
    }

    /// The stack pointer.
    #[inline]
    pub fn stack_pointer(self) -> RegisterId {
        match self {
            Self::Z80 => RegisterId::Sp,
            Self::Mos6502 => RegisterId::Mos6502S,
        }
    }

    /// The registers that can hold a program's data, each with the mask of its bits that are not flags.
    pub const fn data_registers(self) -> &'static [(RegisterId, u16)] {
        use RegisterId::*;
        match self {
            Self::Z80 => &[
                (Af, 0xFF00),
                (Bc, 0xFFFF),
                (De, 0xFFFF),
                (Hl, 0xFFFF),
                (Ix, 0xFFFF),
                (Iy, 0xFFFF),
                (AfAlt, 0xFF00),
                (BcAlt, 0xFFFF),
                (DeAlt, 0xFFFF),
                (HlAlt, 0xFFFF),
            ],
            Self::Mos6502 => &[(Mos6502A, 0xFF), (Mos6502X, 0xFF), (Mos6502Y, 0xFF)],
        }
    }

    /// The registers and masks of the undocumented flags, which no instruction tests, and of the
    /// hidden latch that only they show.
    #[inline]
    pub fn undocumented_state(self) -> &'static [(RegisterId, u16)] {
        use beamcheck_z80::flag::{X, Y};
        match self {
            Self::Z80 => &[(RegisterId::Af, (X | Y) as u16), (RegisterId::Wz, 0xFFFF)],
            Self::Mos6502 => &[],
        }
    }

    /// The registers that a register dump shows, in display order. The last is PC.
    pub fn main_registers(self) -> impl Iterator<Item = Register> {
        let names: &[&str] = match self {
            Self::Z80 => &["AF", "BC", "DE", "HL", "IX", "IY", "SP", "PC"],
            Self::Mos6502 => &["A", "X", "Y", "P", "S", "PC"],
        };
        names.iter().filter_map(move |name| self.register(name))
    }

    /// The register or flag with this name, in any letter case.
    pub fn register(self, name: &str) -> Option<Register> {
        self.registers()
            .iter()
            .copied()
            .find(|register| register.name.eq_ignore_ascii_case(name))
    }
}

impl Register {
    /// Whether it is the program counter.
    #[inline]
    pub fn is_pc(self) -> bool {
        self.word == RegisterId::Pc
    }

    /// Whether it is the stack pointer.
    #[inline]
    pub fn is_stack_pointer(self) -> bool {
        matches!(self.word, RegisterId::Sp | RegisterId::Mos6502S)
    }

    /// Whether it includes the carry flag, which is bit 0 of the flags in both CPUs.
    pub fn contains_carry(self) -> bool {
        matches!(self.word, RegisterId::Af | RegisterId::Mos6502P) && self.shift == 0
    }

    /// The maximum value.
    #[inline]
    pub fn max(self) -> u16 {
        u16::MAX >> (16 - self.bits)
    }
}

impl Cpu {
    /// The accumulator.
    #[inline]
    pub fn accumulator(&self) -> u8 {
        match self {
            Self::Z80(cpu) => cpu.a,
            Self::Mos6502(cpu) => cpu.a,
        }
    }

    /// F or P.
    #[inline]
    pub fn flags(&self) -> u8 {
        match self {
            Self::Z80(cpu) => cpu.f,
            Self::Mos6502(cpu) => cpu.p,
        }
    }

    /// The value of a register or flag.
    #[inline]
    pub fn get(&self, register: Register) -> u16 {
        self.word(register.word) >> register.shift & register.max()
    }

    /// Sets a register or flag to the low bits of `value`.
    #[inline]
    pub fn set(&mut self, register: Register, value: u16) {
        let mask = register.max() << register.shift;
        let others = self.word(register.word) & !mask;
        self.set_word(register.word, others | value << register.shift & mask);
    }

    /// A whole register; 0 if this CPU lacks it.
    #[inline]
    pub fn word(&self, word: RegisterId) -> u16 {
        match self {
            Self::Z80(cpu) => match word {
                RegisterId::Af => u16::from_be_bytes([cpu.a, cpu.f]),
                RegisterId::Bc => cpu.bc,
                RegisterId::De => cpu.de,
                RegisterId::Hl => cpu.hl,
                RegisterId::Ix => cpu.ix,
                RegisterId::Iy => cpu.iy,
                RegisterId::Sp => cpu.sp,
                RegisterId::Pc => cpu.pc,
                RegisterId::AfAlt => cpu.af_alt,
                RegisterId::BcAlt => cpu.bc_alt,
                RegisterId::DeAlt => cpu.de_alt,
                RegisterId::HlAlt => cpu.hl_alt,
                RegisterId::Wz => cpu.wz,
                RegisterId::Ir => u16::from_be_bytes([cpu.i, cpu.r]),
                RegisterId::Iff => u16::from(cpu.iff1) | u16::from(cpu.iff2) << 1,
                _ => 0,
            },
            Self::Mos6502(cpu) => match word {
                RegisterId::Mos6502A => cpu.a.into(),
                RegisterId::Mos6502X => cpu.x.into(),
                RegisterId::Mos6502Y => cpu.y.into(),
                RegisterId::Mos6502S => cpu.s.into(),
                RegisterId::Mos6502P => cpu.p.into(),
                RegisterId::Pc => cpu.pc,
                _ => 0,
            },
        }
    }

    /// Replaces a whole register, if this CPU has it.
    #[inline]
    pub fn set_word(&mut self, word: RegisterId, value: u16) {
        let bytes = value.to_be_bytes();
        match self {
            Self::Z80(cpu) => match word {
                RegisterId::Af => [cpu.a, cpu.f] = bytes,
                RegisterId::Bc => cpu.bc = value,
                RegisterId::De => cpu.de = value,
                RegisterId::Hl => cpu.hl = value,
                RegisterId::Ix => cpu.ix = value,
                RegisterId::Iy => cpu.iy = value,
                RegisterId::Sp => cpu.sp = value,
                RegisterId::Pc => cpu.pc = value,
                RegisterId::AfAlt => cpu.af_alt = value,
                RegisterId::BcAlt => cpu.bc_alt = value,
                RegisterId::DeAlt => cpu.de_alt = value,
                RegisterId::HlAlt => cpu.hl_alt = value,
                RegisterId::Wz => cpu.wz = value,
                RegisterId::Ir => [cpu.i, cpu.r] = bytes,
                RegisterId::Iff => (cpu.iff1, cpu.iff2) = (value & 1 != 0, value & 2 != 0),
                _ => {}
            },
            Self::Mos6502(cpu) => match word {
                RegisterId::Mos6502A => cpu.a = value as u8,
                RegisterId::Mos6502X => cpu.x = value as u8,
                RegisterId::Mos6502Y => cpu.y = value as u8,
                RegisterId::Mos6502S => cpu.s = value as u8,
                RegisterId::Mos6502P => cpu.p = value as u8,
                RegisterId::Pc => cpu.pc = value,
                _ => {}
            },
        }
    }
}
