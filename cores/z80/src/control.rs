//! Jumps, calls, returns, and the instructions that control interrupts.

use core::hint::cold_path;

use beamcheck_ir::prelude::*;

use crate::domain::{Bit, DomainBus, Word};
use crate::interpreter::{Interpreter, Next};
use crate::operand::{B, Destination, Source};

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    #[inline(always)]
    pub fn set_pc_and_wz(&mut self, target: Word<T>) {
        self.pc = target;
        self.cold_registers.wz = target;
    }

    /// JP cc,nn: 10 T-states (4, 3, 3), taken or not.
    #[inline(always)]
    pub fn jump(&mut self, taken: Bit<T>) {
        let target = self.operand_word();
        self.cold_registers.wz = target;
        if taken.branch() {
            self.pc = target;
        } else {
            // Keeps this a branch: a conditional move would make the next fetch wait for the flags.
            cold_path();
        }
    }

    /// JR cc,e: 12 T-states (4, 3, 5), or 7 when not taken.
    #[inline(always)]
    pub fn jump_relative(&mut self, taken: Bit<T>) {
        let distance = self.operand().sign_extend();
        if taken.branch() {
            self.extend_operand(5);
            self.set_pc_and_wz(self.pc.wrapping_add(distance));
        }
    }

    /// DJNZ e: 13 T-states (5, 3, 5), or 8 when not taken.
    #[inline(always)]
    pub fn decrement_and_jump(&mut self) {
        self.extend_fetch(1);
        let count = B.get(self).offset(-1);
        B.set(self, count);
        self.jump_relative(!count.is_zero());
    }

    /// CALL cc,nn: 17 T-states (4, 3, 4, 3, 3), or 10 when not taken.
    #[inline(always)]
    pub fn call(&mut self, taken: Bit<T>) {
        let target = self.operand_word();
        self.cold_registers.wz = target;
        if taken.branch() {
            self.extend_operand(1);
            self.push_word(self.pc);
            self.pc = target;
        }
    }

    /// RST p: 11 T-states (5, 3, 3).
    #[inline(always)]
    pub fn restart(&mut self, target: Word<T>) {
        self.extend_fetch(1);
        self.push_word(self.pc);
        self.set_pc_and_wz(target);
    }

    /// RET: 10 T-states (4, 3, 3).
    #[inline(always)]
    pub fn return_from_call(&mut self) {
        let target = self.pop_word();
        self.set_pc_and_wz(target);
    }

    /// RET cc: 11 T-states (5, 3, 3), or 5 when not taken.
    #[inline(always)]
    pub fn return_if(&mut self, taken: Bit<T>) {
        self.extend_fetch(1);
        if taken.branch() {
            self.return_from_call();
        }
    }

    /// RETN and RETI. IFF1 is restored too late for the interrupt check that ends the instruction,
    /// as the netlist shows.
    /// Source: <https://github.com/redcode/Z80/blob/807a0a812319db2d61f438833f1f002383961dc7/sources/Z80.c#L2672-L2678>
    #[inline(always)]
    pub fn return_from_interrupt(&mut self) -> Next {
        if (self.cold_registers.iff2 & !self.cold_registers.iff1).branch() {
            self.timestamps.retn = self.fetch_count;
        }
        self.cold_registers.iff1 = self.cold_registers.iff2;
        self.return_from_call();
        Next::Yield
    }

    /// HALT. PC has moved on, so the idle fetches read the next address.
    /// Source: <https://github.com/redcode/Z80/blob/807a0a812319db2d61f438833f1f002383961dc7/sources/Z80.c#L1675-L1684>
    #[inline(always)]
    pub fn halt(&mut self) -> Next {
        self.cold_registers.halted = true;
        Next::Yield
    }

    /// DI.
    #[inline(always)]
    pub fn disable_interrupts(&mut self) {
        (self.cold_registers.iff1, self.cold_registers.iff2) = (false.into(), false.into());
    }

    /// EI.
    #[inline(always)]
    pub fn enable_interrupts(&mut self) -> Next {
        (self.cold_registers.iff1, self.cold_registers.iff2) = (true.into(), true.into());
        self.timestamps.ei = self.fetch_count;
        Next::Yield
    }
}
