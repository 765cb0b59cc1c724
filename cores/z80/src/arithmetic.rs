//! Arithmetic, logic, rotations and bit tests.

use beamcheck_ir::prelude::*;

use crate::domain::{Bit, Byte, DomainBus, Flags, Word};
use crate::flag::{C, H, N, PV, S, X, Y, Z};
use crate::interpreter::Interpreter;
use crate::operand::{Destination, Hl, Pair, Source};
use crate::tables::{FlagDomain, WordSum};

/// The rotations and shifts, by mnemonic.
#[derive(Clone, Copy)]
pub enum Shift {
    Rlc,
    Rrc,
    Rl,
    Rr,
    Sla,
    Sra,
    /// Undocumented: shifts a 1 in.
    Sll,
    Srl,
}

impl Shift {
    /// The result and the bit shifted out.
    #[inline(always)]
    fn apply<T: DomainBus + ?Sized>(self, value: Byte<T>, carry: Byte<T>) -> (Byte<T>, Byte<T>) {
        let (top, bottom) = (value >> 7, value & 1);
        match self {
            Self::Rlc => (value.rotate_left(1), top),
            Self::Rrc => (value.rotate_left(7), bottom),
            Self::Rl => (value << 1 | carry, top),
            Self::Rr => (value >> 1 | carry << 7, bottom),
            Self::Sla => (value << 1, top),
            Self::Sra => (value >> 1 | value & 0x80, bottom),
            Self::Sll => (value << 1 | 1, top),
            Self::Srl => (value >> 1, bottom),
        }
    }
}

/// `left + right + carry`, with its flags.
#[inline(always)]
fn add_with_flags<T: DomainBus + ?Sized>(
    left: Byte<T>,
    right: Byte<T>,
    carry: Bit<T>,
) -> (Byte<T>, Byte<T>) {
    let sum = left.add_with_carry(right, carry);
    let flags = Flags::<T>::of_result(sum.result()) | Flags::<T>::of_byte_carries(sum);
    (sum.result(), flags)
}

/// `left - right - borrow`, with its flags.
#[inline(always)]
pub fn subtract_with_flags<T: DomainBus + ?Sized>(
    left: Byte<T>,
    right: Byte<T>,
    borrow: Bit<T>,
) -> (Byte<T>, Byte<T>) {
    let difference = left.subtract_with_borrow(right, borrow);
    let flags =
        Flags::<T>::of_result(difference.result()) | Flags::<T>::of_byte_carries(difference);
    (difference.result(), flags | N)
}

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    #[inline(always)]
    fn accumulate(&mut self, (result, flags): (Byte<T>, Byte<T>)) {
        self.a = result;
        self.set_flags(flags);
    }

    /// ADD A,s.
    #[inline(always)]
    pub fn add(&mut self, source: impl Source<T>) {
        let value = source.get(self);
        self.accumulate(add_with_flags::<T>(self.a, value, false.into()));
    }

    /// ADC A,s.
    #[inline(always)]
    pub fn add_with_carry(&mut self, source: impl Source<T>) {
        let value = source.get(self);
        self.accumulate(add_with_flags::<T>(self.a, value, self.flag(C)));
    }

    /// SUB s.
    #[inline(always)]
    pub fn subtract(&mut self, source: impl Source<T>) {
        let value = source.get(self);
        self.accumulate(subtract_with_flags::<T>(self.a, value, false.into()));
    }

    /// SBC A,s.
    #[inline(always)]
    pub fn subtract_with_carry(&mut self, source: impl Source<T>) {
        let value = source.get(self);
        self.accumulate(subtract_with_flags::<T>(self.a, value, self.flag(C)));
    }

    /// NEG.
    #[inline(always)]
    pub fn negate(&mut self) {
        self.accumulate(subtract_with_flags::<T>(0.into(), self.a, false.into()));
    }

    /// CP s. Flags 3 and 5 come from the operand, not the result.
    /// Source: the netlist traces in `vectors/netlist/z80/step-base*`.
    #[inline(always)]
    pub fn compare(&mut self, source: impl Source<T>) {
        let value = source.get(self);
        let (_, flags) = subtract_with_flags::<T>(self.a, value, false.into());
        self.set_flags(flags & !(X | Y) | value & (X | Y));
    }

    /// AND s.
    #[inline(always)]
    pub fn and(&mut self, source: impl Source<T>) {
        self.a = self.a & source.get(self);
        self.set_flags(Flags::<T>::of_logic(self.a) | H);
    }

    /// XOR s.
    #[inline(always)]
    pub fn xor(&mut self, source: impl Source<T>) {
        self.a = self.a ^ source.get(self);
        self.set_flags(Flags::<T>::of_logic(self.a));
    }

    /// OR s.
    #[inline(always)]
    pub fn or(&mut self, source: impl Source<T>) {
        self.a = self.a | source.get(self);
        self.set_flags(Flags::<T>::of_logic(self.a));
    }

    /// INC m.
    #[inline(always)]
    pub fn increment(&mut self, destination: impl Destination<T>) {
        let result = destination.get_to_modify(self).offset(1);
        self.set_flags(self.f & C | Flags::<T>::of_increment(result));
        destination.set(self, result);
    }

    /// DEC m.
    #[inline(always)]
    pub fn decrement(&mut self, destination: impl Destination<T>) {
        let result = destination.get_to_modify(self).offset(-1);
        self.set_flags(self.f & C | Flags::<T>::of_decrement(result));
        destination.set(self, result);
    }

    /// DAA.
    #[inline(always)]
    pub fn decimal_adjust(&mut self) {
        let carry = self.flag(C) | !self.a.is_less_than(0x9A.into());
        let half_carry = self.flag(H) | !(self.a & 0x0F).is_less_than(10.into());
        let correction = carry.to_mask(0x60) | half_carry.to_mask(0x06);
        let result = (self.flag(N)).select(
            self.a.wrapping_sub(correction),
            self.a.wrapping_add(correction),
        );
        let flags =
            Flags::<T>::of_logic(result) | self.f & N | (self.a ^ result) & H | carry.to_mask(C);
        self.accumulate((result, flags));
    }

    /// CPL.
    #[inline(always)]
    pub fn complement(&mut self) {
        self.a = !self.a;
        self.set_flags(self.f & (S | Z | PV | C) | self.a & (X | Y) | H | N);
    }

    /// SCF.
    #[inline(always)]
    pub fn set_carry(&mut self) {
        self.replace_carries(C.into());
    }

    /// CCF. The old carry moves to H.
    #[inline(always)]
    pub fn complement_carry(&mut self) {
        self.replace_carries(self.flag(C).to_mask(H | C) ^ C);
    }

    /// Flags 3 and 5 come from A, and also from F unless the last instruction computed it
    /// (Patrik Rak's finding for Zilog parts, which the netlist confirms).
    /// Source: <https://github.com/redcode/Z80/blob/807a0a812319db2d61f438833f1f002383961dc7/sources/Z80.c#L527-L533>
    #[inline(always)]
    fn replace_carries(&mut self, carries: Byte<T>) {
        let undocumented = (self.get_previous_q() ^ self.f | self.a) & (X | Y);
        self.set_flags(self.f & (S | Z | PV) | undocumented | carries);
    }

    /// RLCA, RRCA, RLA and RRA.
    #[inline(always)]
    pub fn rotate_a(&mut self, shift: Shift) {
        let (result, carry) = shift.apply::<T>(self.a, self.f & C);
        self.accumulate((result, self.f & (S | Z | PV) | result & (X | Y) | carry));
    }

    /// RLC to SRL.
    #[inline(always)]
    pub fn shift(&mut self, shift: Shift, value: Byte<T>) -> Byte<T> {
        let (result, carry) = shift.apply::<T>(value, self.f & C);
        self.set_flags(Flags::<T>::of_logic(result) | carry);
        result
    }

    /// BIT b,m, given the operand with every other bit cleared.
    #[inline(always)]
    pub fn test_bit(&mut self, masked: Byte<T>, flag_source: Byte<T>) {
        self.set_flags(
            self.f & C | H | Flags::<T>::of_logic(masked) & !(X | Y) | flag_source & (X | Y),
        );
    }

    /// RLD: 18 T-states (4, 4, 3, 4, 3).
    #[inline(always)]
    pub fn rotate_digits_left(&mut self) {
        let old = self.bus.read(self.hl);
        self.store_digits(old << 4 | self.a & 0x0F, old >> 4);
    }

    /// RRD: 18 T-states (4, 4, 3, 4, 3).
    #[inline(always)]
    pub fn rotate_digits_right(&mut self) {
        let old = self.bus.read(self.hl);
        self.store_digits(self.a << 4 | old >> 4, old & 0x0F);
    }

    #[inline(always)]
    fn store_digits(&mut self, memory: Byte<T>, digit: Byte<T>) {
        self.bus.idle(self.hl, 4);
        self.bus.write(self.hl, memory);
        self.cold_registers.wz = self.hl.offset(1);
        self.a = self.a & 0xF0 | digit;
        self.set_flags(self.f & C | Flags::<T>::of_logic(self.a));
    }

    /// INC ss and DEC ss: 6 T-states.
    #[inline(always)]
    pub fn step_word(&mut self, pair: impl Pair<T>, step: i16) {
        self.extend_fetch(2);
        let word = pair.get_word(self);
        pair.set_word(self, word.offset(step));
    }

    /// ADD HL,ss: 11 T-states (4, 4, 3).
    #[inline(always)]
    pub fn add_words(&mut self, target: impl Pair<T>, source: impl Pair<T>) {
        let (left, right) = self.word_operands(target, source);
        let sum = left.add_with_carry(right, false.into());
        target.set_word(self, sum.result());
        let carries = sum.carry_from(12).to_mask(H) | sum.carry().to_byte();
        self.set_flags(self.f & (S | Z | PV) | sum.result().high() & (X | Y) | carries);
    }

    /// ADC HL,ss: 15 T-states (4, 4, 4, 3).
    #[inline(always)]
    pub fn add_words_with_carry(&mut self, source: impl Pair<T>) {
        let (left, right) = self.word_operands(Hl, source);
        self.accumulate_hl(left.add_with_carry(right, self.flag(C)), 0);
    }

    /// SBC HL,ss: 15 T-states (4, 4, 4, 3).
    #[inline(always)]
    pub fn subtract_words_with_carry(&mut self, source: impl Pair<T>) {
        let (left, right) = self.word_operands(Hl, source);
        self.accumulate_hl(left.subtract_with_borrow(right, self.flag(C)), N);
    }

    #[inline(always)]
    fn word_operands(&mut self, left: impl Pair<T>, right: impl Pair<T>) -> (Word<T>, Word<T>) {
        self.extend_fetch(7);
        let left = left.get_word(self);
        self.cold_registers.wz = left.offset(1);
        (left, right.get_word(self))
    }

    #[inline(always)]
    fn accumulate_hl(&mut self, sum: WordSum<Flags<T>>, subtracted: u8) {
        self.hl = sum.result();
        let result = self.hl.high() & (S | X | Y) | self.hl.is_zero().to_mask(Z);
        self.set_flags(result | Flags::<T>::of_word_carries(sum) | subtracted);
    }
}
