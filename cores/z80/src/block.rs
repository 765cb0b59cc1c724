//! Block transfers, searches, input and output. `step` is 1 for LDI and -1 for LDD, and so on.
//!
//! A repeating instruction runs once and then steps PC back, so an interrupt can fall between any
//! two iterations. The flags between iterations follow David Banks's analysis; the netlist agrees.
//! Source: <https://github.com/redcode/Z80/blob/807a0a812319db2d61f438833f1f002383961dc7/sources/Z80.c#L1279-L1298>

use beamcheck_ir::prelude::*;

use crate::arithmetic::subtract_with_flags;
use crate::domain::{Bit, Byte, DomainBus, Flags, Word};
use crate::flag::{C, H, N, PV, S, X, Y, Z};
use crate::interpreter::Interpreter;
use crate::operand::{B, Source};
use crate::tables::FlagDomain;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    No,
    Yes,
}

/// LDI and CPI show bits 3 and 1 of an internal sum as flags 3 and 5.
/// Source: the netlist traces in `vectors/netlist/z80/step-ed*`.
#[inline(always)]
fn undocumented_flags<T: DomainBus + ?Sized>(sum: Byte<T>) -> Byte<T> {
    sum & X | sum << 4 & Y
}

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    /// LDI: 16 T-states (4, 4, 3, 5).
    #[inline(always)]
    pub fn block_load(&mut self, step: i16, repeat: Repeat) {
        let (value, target) = (self.bus.read(self.hl), self.de);
        self.bus.write(target, value);
        self.bus.idle(target, 2);
        self.hl = self.hl.offset(step);
        self.de = target.offset(step);
        let has_more = self.decrement_bc();
        self.set_flags(
            self.f & (S | Z | C)
                | undocumented_flags::<T>(self.a.wrapping_add(value))
                | has_more.to_mask(PV),
        );
        if repeat == Repeat::Yes && has_more.branch() {
            self.repeat_instruction(target);
        }
    }

    /// CPI: 16 T-states (4, 4, 3, 5).
    #[inline(always)]
    pub fn block_compare(&mut self, step: i16, repeat: Repeat) {
        let address = self.hl;
        let (result, flags) =
            subtract_with_flags::<T>(self.a, self.bus.read(address), false.into());
        self.bus.idle(address, 5);
        self.hl = address.offset(step);
        self.cold_registers.wz = self.cold_registers.wz.offset(step);
        let has_more = self.decrement_bc();
        let undocumented = undocumented_flags::<T>(result.wrapping_sub(flags.has_any(H).to_byte()));
        self.set_flags(self.f & C | flags & (S | Z | H | N) | undocumented | has_more.to_mask(PV));
        if repeat == Repeat::Yes && (has_more & !result.is_zero()).branch() {
            self.repeat_instruction(address);
        }
    }

    /// INI: 16 T-states (4, 5, 4, 3). The port address holds B before it is decremented.
    #[inline(always)]
    pub fn block_input(&mut self, step: i16, repeat: Repeat) {
        self.extend_fetch(1);
        let (value, target) = (self.bus.input(self.bc), self.hl);
        self.bus.write(target, value);
        self.cold_registers.wz = self.bc.offset(step);
        self.bc = self.bc.offset(-0x100);
        self.hl = target.offset(step);
        self.finish_io_iteration(value, self.cold_registers.wz.low(), repeat, target);
    }

    /// OUTI: 16 T-states (4, 5, 3, 4). The port address holds B after it is decremented.
    #[inline(always)]
    pub fn block_output(&mut self, step: i16, repeat: Repeat) {
        self.extend_fetch(1);
        let value = self.bus.read(self.hl);
        self.bc = self.bc.offset(-0x100);
        self.bus.output(self.bc, value);
        self.cold_registers.wz = self.bc.offset(step);
        self.hl = self.hl.offset(step);
        self.finish_io_iteration(value, self.hl.low(), repeat, self.bc);
    }

    #[inline(always)]
    fn decrement_bc(&mut self) -> Bit<T> {
        self.bc = self.bc.offset(-1);
        !self.bc.is_zero()
    }

    /// The flags come from adding the byte to `addend`, the low byte of a register after its increment or decrement.
    #[inline(always)]
    fn finish_io_iteration(
        &mut self,
        value: Byte<T>,
        addend: Byte<T>,
        repeat: Repeat,
        last_address: Word<T>,
    ) {
        let count = B.get(self);
        let (sum, carry) = (value.wrapping_add(addend), value.carries_with(addend));
        let (mut half, mut parity_of) = (carry.to_mask(H), sum & 7 ^ count);
        let is_repeating = repeat == Repeat::Yes && !count.is_zero().branch();
        if is_repeating {
            // While PC is stepped back, B passes through the ALU once more.
            let step = (carry & value.has_any(0x80)).to_mask(0xFE) | carry.to_byte();
            let adjusted_count = count.wrapping_add(step);
            half = (count ^ adjusted_count) & H;
            parity_of = parity_of ^ adjusted_count & 7;
        }
        let parity = Flags::<T>::of_logic(parity_of) & PV;
        self.set_flags(
            Flags::<T>::of_result(count) | value >> 6 & N | half | parity | carry.to_mask(C),
        );
        if is_repeating {
            self.repeat_instruction(last_address);
        }
    }

    /// Takes 5 T-states to step PC back, which shows bits 11 and 13 of it as flags 3 and 5.
    #[inline(always)]
    fn repeat_instruction(&mut self, last_address: Word<T>) {
        self.bus.idle(last_address, 5);
        self.pc = self.pc.offset(-2);
        self.cold_registers.wz = self.pc.offset(1);
        self.f = self.f & !(X | Y) | self.pc.high() & (X | Y);
    }
}
