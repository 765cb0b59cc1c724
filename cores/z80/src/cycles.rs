//! The machine cycles from which instructions are made.

use beamcheck_ir::prelude::*;

use crate::domain::{Byte, DomainBus, Word};
use crate::interpreter::Interpreter;

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    /// The address that the latest fetch refreshed.
    #[inline(always)]
    pub fn refresh_address(&self) -> Word<T> {
        self.get_r_at(self.fetch_count - 1)
            .with_high(self.cold_registers.i)
    }

    #[inline(always)]
    pub fn fetch_without_increment(&mut self) -> u8 {
        self.fetch_count += 1;
        self.bus.fetch(self.pc, self.refresh_address())
    }

    #[inline(always)]
    pub fn fetch(&mut self) -> u8 {
        let opcode = self.fetch_without_increment();
        self.pc = self.pc.offset(1);
        opcode
    }

    /// Lengthens the latest opcode fetch, whose refresh address stays on the bus.
    #[inline(always)]
    pub fn extend_fetch(&mut self, t_states: u8) {
        self.bus.idle(self.refresh_address(), t_states);
    }

    #[inline(always)]
    pub fn operand(&mut self) -> Byte<T> {
        let value = self.bus.read_operand(self.pc);
        self.pc = self.pc.offset(1);
        value
    }

    #[inline(always)]
    pub fn operand_word(&mut self) -> Word<T> {
        self.operand().with_high(self.operand())
    }

    /// Lengthens the latest operand read, whose address stays on the bus.
    #[inline(always)]
    pub fn extend_operand(&mut self, t_states: u8) {
        self.bus.idle(self.pc.offset(-1), t_states);
    }

    #[inline(always)]
    pub fn read_word(&mut self, address: Word<T>) -> Word<T> {
        self.bus
            .read(address)
            .with_high(self.bus.read(address.offset(1)))
    }

    /// The high byte is written first.
    #[inline(always)]
    pub fn push_word(&mut self, word: Word<T>) {
        self.bus.write(self.sp.offset(-1), word.high());
        self.sp = self.sp.offset(-2);
        self.bus.write(self.sp, word.low());
    }

    #[inline(always)]
    pub fn pop_word(&mut self) -> Word<T> {
        let word = self.read_word(self.sp);
        self.sp = self.sp.offset(2);
        word
    }
}
