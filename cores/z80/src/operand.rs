//! Operands as types, so that each operation is written once and compiled for each operand.

use beamcheck_ir::prelude::*;

use crate::domain::{Byte, DomainBus, Word};
use crate::interpreter::Interpreter;
use crate::state::Index;

/// A byte that an instruction can read.
pub trait Source<T: DomainBus + ?Sized>: Copy {
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T>;
}

/// A byte that an instruction can also write.
pub trait Destination<T: DomainBus + ?Sized>: Source<T> {
    fn set(self, cpu: &mut Interpreter<'_, T>, value: Byte<T>);

    /// The read of a read-modify-write.
    #[inline(always)]
    fn get_to_modify(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        self.get(cpu)
    }

    /// The byte from which BIT takes flags 3 and 5.
    /// Source: <https://github.com/redcode/Z80/blob/807a0a812319db2d61f438833f1f002383961dc7/sources/Z80.c#L1894-L1900>
    /// Source: the netlist traces in `vectors/netlist/z80/step-cb*`.
    #[inline(always)]
    fn get_bit_flag_source(self, _: &Interpreter<'_, T>, value: Byte<T>) -> Byte<T> {
        value
    }
}

/// A word that an instruction can read.
pub trait WordSource<T: DomainBus + ?Sized>: Copy {
    fn get_word(self, cpu: &mut Interpreter<'_, T>) -> Word<T>;
}

/// A register pair.
pub trait Pair<T: DomainBus + ?Sized>: WordSource<T> {
    fn set_word(self, cpu: &mut Interpreter<'_, T>, word: Word<T>);
}

macro_rules! pairs {
    ($($name:ident is $field:ident),*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl<T: DomainBus + ?Sized> WordSource<T> for $name {
            #[inline(always)]
            fn get_word(self, cpu: &mut Interpreter<'_, T>) -> Word<T> {
                cpu.$field
            }
        }

        impl<T: DomainBus + ?Sized> Pair<T> for $name {
            #[inline(always)]
            fn set_word(self, cpu: &mut Interpreter<'_, T>, word: Word<T>) {
                cpu.$field = word;
            }
        }
    )*};
}

pairs!(Bc is bc, De is de, Hl is hl, Sp is sp);

#[derive(Clone, Copy)]
pub struct Af;

impl<T: DomainBus + ?Sized> WordSource<T> for Af {
    #[inline(always)]
    fn get_word(self, cpu: &mut Interpreter<'_, T>) -> Word<T> {
        cpu.f.with_high(cpu.a)
    }
}

impl<T: DomainBus + ?Sized> Pair<T> for Af {
    #[inline(always)]
    fn set_word(self, cpu: &mut Interpreter<'_, T>, word: Word<T>) {
        (cpu.a, cpu.f) = (word.high(), word.low());
    }
}

impl Index {
    #[inline(always)]
    fn register<'a, T: DomainBus + ?Sized>(
        self,
        cpu: &'a mut Interpreter<'_, T>,
    ) -> &'a mut Word<T> {
        match self {
            Self::Ix => &mut cpu.cold_registers.ix,
            Self::Iy => &mut cpu.cold_registers.iy,
        }
    }
}

impl<T: DomainBus + ?Sized> WordSource<T> for Index {
    #[inline(always)]
    fn get_word(self, cpu: &mut Interpreter<'_, T>) -> Word<T> {
        *self.register(cpu)
    }
}

impl<T: DomainBus + ?Sized> Pair<T> for Index {
    #[inline(always)]
    fn set_word(self, cpu: &mut Interpreter<'_, T>, word: Word<T>) {
        *self.register(cpu) = word;
    }
}

/// The upper byte of a pair.
#[derive(Clone, Copy)]
pub struct High<P>(pub P);

/// The lower byte of a pair.
#[derive(Clone, Copy)]
pub struct Low<P>(pub P);

pub const B: High<Bc> = High(Bc);
pub const C: Low<Bc> = Low(Bc);
pub const D: High<De> = High(De);
pub const E: Low<De> = Low(De);
pub const H: High<Hl> = High(Hl);
pub const L: Low<Hl> = Low(Hl);

impl<T: DomainBus + ?Sized, P: Pair<T>> Source<T> for High<P> {
    #[inline(always)]
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        self.0.get_word(cpu).high()
    }
}

impl<T: DomainBus + ?Sized, P: Pair<T>> Destination<T> for High<P> {
    #[inline(always)]
    fn set(self, cpu: &mut Interpreter<'_, T>, value: Byte<T>) {
        let low = self.0.get_word(cpu) & 0x00FF;
        self.0.set_word(cpu, value.zero_extend() << 8 | low);
    }
}

impl<T: DomainBus + ?Sized, P: Pair<T>> Source<T> for Low<P> {
    #[inline(always)]
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        self.0.get_word(cpu).low()
    }
}

impl<T: DomainBus + ?Sized, P: Pair<T>> Destination<T> for Low<P> {
    #[inline(always)]
    fn set(self, cpu: &mut Interpreter<'_, T>, value: Byte<T>) {
        let high = self.0.get_word(cpu) & 0xFF00;
        self.0.set_word(cpu, high | value.zero_extend());
    }
}

#[derive(Clone, Copy)]
pub struct A;

impl<T: DomainBus + ?Sized> Source<T> for A {
    #[inline(always)]
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        cpu.a
    }
}

impl<T: DomainBus + ?Sized> Destination<T> for A {
    #[inline(always)]
    fn set(self, cpu: &mut Interpreter<'_, T>, value: Byte<T>) {
        cpu.a = value;
    }
}

/// The operand that replaces (HL) in `IN (C)` and `OUT (C),0`.
/// Source: <https://github.com/redcode/Z80/blob/807a0a812319db2d61f438833f1f002383961dc7/sources/Z80.c#L2090>
#[derive(Clone, Copy)]
pub struct NullOperand;

impl<T: DomainBus + ?Sized> Source<T> for NullOperand {
    #[inline(always)]
    fn get(self, _: &mut Interpreter<'_, T>) -> Byte<T> {
        0.into()
    }
}

impl<T: DomainBus + ?Sized> Destination<T> for NullOperand {
    #[inline(always)]
    fn set(self, _: &mut Interpreter<'_, T>, _: Byte<T>) {}
}

/// `n` or `nn`, after the opcode.
#[derive(Clone, Copy)]
pub struct Immediate;

impl<T: DomainBus + ?Sized> Source<T> for Immediate {
    #[inline(always)]
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        cpu.operand()
    }
}

impl<T: DomainBus + ?Sized> WordSource<T> for Immediate {
    #[inline(always)]
    fn get_word(self, cpu: &mut Interpreter<'_, T>) -> Word<T> {
        cpu.operand_word()
    }
}

/// The memory at a known address.
#[derive(Clone, Copy)]
pub struct Indirect<W>(pub W);

impl<T: DomainBus + ?Sized> Source<T> for Indirect<Word<T>> {
    #[inline(always)]
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        cpu.bus.read(self.0)
    }
}

impl<T: DomainBus + ?Sized> Destination<T> for Indirect<Word<T>> {
    #[inline(always)]
    fn set(self, cpu: &mut Interpreter<'_, T>, value: Byte<T>) {
        cpu.bus.write(self.0, value);
    }

    #[inline(always)]
    fn get_to_modify(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        let value = self.get(cpu);
        cpu.bus.idle(self.0, 1);
        value
    }

    #[inline(always)]
    fn get_bit_flag_source(self, cpu: &Interpreter<'_, T>, _: Byte<T>) -> Byte<T> {
        cpu.cold_registers.wz.high()
    }
}

/// `(IX+d)` or `(IY+d)`, for an instruction that accesses it once: each use reads a displacement.
#[derive(Clone, Copy)]
pub struct Indexed(pub Index);

impl<T: DomainBus + ?Sized> Source<T> for Indexed {
    #[inline(always)]
    fn get(self, cpu: &mut Interpreter<'_, T>) -> Byte<T> {
        cpu.read_displacement(self.0).get(cpu)
    }
}

impl<T: DomainBus + ?Sized> Destination<T> for Indexed {
    #[inline(always)]
    fn set(self, cpu: &mut Interpreter<'_, T>, value: Byte<T>) {
        cpu.read_displacement(self.0).set(cpu, value);
    }
}

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    /// Reads a displacement and takes 5 T-states to add it.
    #[inline(always)]
    pub fn read_displacement(&mut self, index: Index) -> Indirect<Word<T>> {
        let memory = self.add_displacement(index);
        self.extend_operand(5);
        memory
    }

    /// Reads a displacement and the byte after it, whose read hides 3 T-states of the addition.
    #[inline(always)]
    pub fn read_displacement_and_byte(&mut self, index: Index) -> (Indirect<Word<T>>, Byte<T>) {
        let memory = self.add_displacement(index);
        let byte = self.operand();
        self.extend_operand(2);
        (memory, byte)
    }

    #[inline(always)]
    fn add_displacement(&mut self, index: Index) -> Indirect<Word<T>> {
        let displacement = self.operand().sign_extend();
        self.cold_registers.wz = index.get_word(self).wrapping_add(displacement);
        Indirect(self.cold_registers.wz)
    }
}
