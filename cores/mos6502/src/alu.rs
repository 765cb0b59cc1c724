//! The ALU operations.

use beamcheck_ir::prelude::*;

use crate::domain::{Byte, DomainBus};
use crate::flag;
use crate::interpreter::Interpreter;

/// The bits of A that LXA takes as set, and ANE too under RDY.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/ane>
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/lax>
pub(crate) const MAGIC_CONSTANT: u8 = 0xEE;

impl<B: DomainBus> Interpreter<'_, B> {
    #[inline(always)]
    pub fn lda(&mut self, value: Byte<B>) {
        self.a = self.set_nz(value);
    }

    #[inline(always)]
    pub fn ldx(&mut self, value: Byte<B>) {
        self.x = self.set_nz(value);
    }

    #[inline(always)]
    pub fn ldy(&mut self, value: Byte<B>) {
        self.y = self.set_nz(value);
    }

    #[inline(always)]
    pub fn ora(&mut self, value: Byte<B>) {
        self.lda(self.a | value);
    }

    #[inline(always)]
    pub fn and(&mut self, value: Byte<B>) {
        self.lda(self.a & value);
    }

    #[inline(always)]
    pub fn eor(&mut self, value: Byte<B>) {
        self.lda(self.a ^ value);
    }

    #[inline(always)]
    pub fn bit(&mut self, value: Byte<B>) {
        self.nz = (self.a & value).with_high(value);
        self.set_flag(flag::V, value.has_any(flag::V));
    }

    #[inline(always)]
    fn compare(&mut self, register: Byte<B>, value: Byte<B>) -> Byte<B> {
        self.carry = !register.is_less_than(value);
        self.set_nz(register.wrapping_sub(value))
    }

    #[inline(always)]
    pub fn cmp(&mut self, value: Byte<B>) {
        self.compare(self.a, value);
    }

    #[inline(always)]
    pub fn cpx(&mut self, value: Byte<B>) {
        self.compare(self.x, value);
    }

    #[inline(always)]
    pub fn cpy(&mut self, value: Byte<B>) {
        self.compare(self.y, value);
    }

    #[inline(always)]
    fn add_binary(&mut self, value: Byte<B>) {
        let sum = self.a.add_with_carry(value, self.carry);
        self.carry = sum.carry();
        self.set_flag(flag::V, sum.overflow());
        self.lda(sum.result());
    }

    /// In decimal mode Z comes from the binary sum, and N and V from the sum with only its low
    /// digit adjusted.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/64doc>
    #[inline(always)]
    pub fn adc(&mut self, value: Byte<B>) {
        let is_decimal = self.flag(flag::D);
        if !is_decimal.may_be_set() {
            return self.add_binary(value);
        }
        core::hint::cold_path();
        let (a, carry) = (self.a, self.carry);
        self.add_binary(value);
        let low = (a & 0x0F).add_with_carry(value & 0x0F, carry).result();
        let low_carry = !low.is_less_than(10.into());
        let low = low.wrapping_add(low_carry.to_mask(6)) & 0x0F;
        let high = (a | 0x0F).add_with_carry(value & 0xF0, low_carry);
        let sum = high.result() & 0xF0 | low;
        let high_carry = high.carry() | !sum.is_less_than(0xA0.into());
        self.nz = (!self.is_zero())
            .to_byte()
            .with_high(is_decimal.select(sum, self.a));
        self.set_flag(
            flag::V,
            is_decimal.select(high.overflow(), self.flag(flag::V)),
        );
        self.carry = is_decimal.select(high_carry, self.carry);
        self.a = is_decimal.select(sum.wrapping_add(high_carry.to_mask(0x60)), self.a);
    }

    /// In decimal mode every flag comes from the binary difference.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/64doc>
    #[inline(always)]
    pub fn sbc(&mut self, value: Byte<B>) {
        let difference = self.a.subtract_with_borrow(value, !self.carry);
        self.carry = !difference.carry();
        self.set_flag(flag::V, difference.overflow());
        self.lda(difference.result());
        let is_decimal = self.flag(flag::D);
        if is_decimal.may_be_set() {
            core::hint::cold_path();
            let low = self.a.wrapping_sub(difference.carry_from(4).to_mask(6));
            let high = self.a.wrapping_sub(difference.carry().to_mask(0x60));
            self.a = is_decimal.select(high & 0xF0 | low & 0x0F, self.a);
        }
    }

    #[inline(always)]
    pub fn asl(&mut self, value: Byte<B>) -> Byte<B> {
        self.carry = value.has_any(0x80);
        self.set_nz(value << 1)
    }

    #[inline(always)]
    pub fn lsr(&mut self, value: Byte<B>) -> Byte<B> {
        self.carry = value.has_any(1);
        self.set_nz(value >> 1)
    }

    #[inline(always)]
    pub fn rol(&mut self, value: Byte<B>) -> Byte<B> {
        let result = value << 1 | self.carry.to_byte();
        self.carry = value.has_any(0x80);
        self.set_nz(result)
    }

    #[inline(always)]
    pub fn ror(&mut self, value: Byte<B>) -> Byte<B> {
        let result = value >> 1 | self.carry.to_byte() << 7;
        self.carry = value.has_any(1);
        self.set_nz(result)
    }

    #[inline(always)]
    pub fn inc(&mut self, value: Byte<B>) -> Byte<B> {
        self.set_nz(value.offset(1))
    }

    #[inline(always)]
    pub fn dec(&mut self, value: Byte<B>) -> Byte<B> {
        self.set_nz(value.offset(-1))
    }
}

/// Defines the undocumented instructions that modify memory and then use the result.
macro_rules! combined {
    ($($name:ident = $modify:ident + $then:ident;)*) => {$(
        #[inline(always)]
        pub fn $name(&mut self, value: Byte<B>) -> Byte<B> {
            let result = self.$modify(value);
            self.$then(result);
            result
        }
    )*};
}

/// The undocumented instructions.
impl<B: DomainBus> Interpreter<'_, B> {
    combined! {
        slo = asl + ora;
        rla = rol + and;
        sre = lsr + eor;
        rra = ror + adc;
        dcp = dec + cmp;
        isc = inc + sbc;
    }

    #[inline(always)]
    pub fn lax(&mut self, value: Byte<B>) {
        self.lda(value);
        self.x = value;
    }

    #[inline(always)]
    pub fn las(&mut self, value: Byte<B>) {
        self.s = self.s & value;
        self.lax(self.s);
    }

    #[inline(always)]
    pub fn anc(&mut self, value: Byte<B>) {
        self.and(value);
        self.carry = self.is_negative();
    }

    #[inline(always)]
    pub fn alr(&mut self, value: Byte<B>) {
        self.a = self.lsr(self.a & value);
    }

    /// AND, then ROR, with the adder's flags and its decimal adjustment.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/64doc>
    #[inline(always)]
    pub fn arr(&mut self, value: Byte<B>) {
        let both = self.a & value;
        self.a = self.ror(both);
        self.set_flag(flag::V, (both ^ self.a).has_any(0x40));
        let is_decimal = self.flag(flag::D);
        let adjusts_low = is_decimal & !(both & 0x0F).is_less_than(0x05.into());
        let adjusts_high = is_decimal & !both.is_less_than(0x50.into());
        self.carry = is_decimal.select(adjusts_high, both.has_any(0x80));
        let low = self.a.wrapping_add(adjusts_low.to_mask(6)) & 0x0F;
        self.a = self.a.wrapping_add(adjusts_high.to_mask(0x60)) & 0xF0 | low;
    }

    #[inline(always)]
    pub fn sbx(&mut self, value: Byte<B>) {
        self.x = self.compare(self.a & self.x, value);
    }

    #[inline(always)]
    pub fn ane(&mut self, value: Byte<B>) {
        let constant = if self.was_stalled() {
            MAGIC_CONSTANT
        } else {
            B::ANE_CONSTANT
        };
        self.lda((self.a | constant) & self.x & value);
    }

    #[inline(always)]
    pub fn lxa(&mut self, value: Byte<B>) {
        self.lax((self.a | MAGIC_CONSTANT) & value);
    }
}
