//! Loads, exchanges, the stack and ports.

use core::mem;

use beamcheck_ir::prelude::*;

use crate::domain::{Byte, DomainBus, Flags, Word};
use crate::flag::{C, PV};
use crate::interpreter::{Interpreter, get_initial_count};
use crate::operand::{Af, Destination, Pair, Source, WordSource};
use crate::state::Index;
use crate::tables::FlagDomain;

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    /// LD m,s.
    #[inline(always)]
    pub fn load(&mut self, destination: impl Destination<T>, source: impl Source<T>) {
        let value = source.get(self);
        destination.set(self, value);
    }

    /// LD (IX+d),n: 19 T-states (4, 4, 3, 5, 3).
    #[inline(always)]
    pub fn store_immediate_indexed(&mut self, index: Index) {
        let (memory, value) = self.read_displacement_and_byte(index);
        memory.set(self, value);
    }

    /// LD A,(BC), LD A,(DE) and LD A,(nn).
    #[inline(always)]
    pub fn load_a(&mut self, pointer: impl WordSource<T>) {
        let address = pointer.get_word(self);
        self.a = self.bus.read(address);
        self.cold_registers.wz = address.offset(1);
    }

    /// LD (BC),A, LD (DE),A and LD (nn),A.
    #[inline(always)]
    pub fn store_a(&mut self, pointer: impl WordSource<T>) {
        let address = pointer.get_word(self);
        self.bus.write(address, self.a);
        self.latch_after_storing_a(address);
    }

    /// A passes through W on its way out, so only Z holds the incremented address.
    /// Source: the netlist traces in `vectors/netlist/z80/step-base*`.
    #[inline(always)]
    fn latch_after_storing_a(&mut self, address: Word<T>) {
        self.cold_registers.wz = address.low().offset(1).with_high(self.a);
    }

    /// LD dd,nn: 10 T-states (4, 3, 3).
    #[inline(always)]
    pub fn load_word_immediate(&mut self, pair: impl Pair<T>) {
        let word = self.operand_word();
        pair.set_word(self, word);
    }

    /// LD dd,(nn).
    #[inline(always)]
    pub fn load_word(&mut self, pair: impl Pair<T>) {
        let address = self.operand_word();
        let word = self.read_word(address);
        pair.set_word(self, word);
        self.cold_registers.wz = address.offset(1);
    }

    /// LD (nn),dd.
    #[inline(always)]
    pub fn store_word(&mut self, pair: impl Pair<T>) {
        let address = self.operand_word();
        let word = pair.get_word(self);
        self.cold_registers.wz = address.offset(1);
        self.bus.write(address, word.low());
        self.bus.write(address.offset(1), word.high());
    }

    /// LD SP,HL: 6 T-states.
    #[inline(always)]
    pub fn load_sp(&mut self, pair: impl Pair<T>) {
        self.extend_fetch(2);
        self.sp = pair.get_word(self);
    }

    /// LD I,A: 9 T-states (4, 5).
    #[inline(always)]
    pub fn load_i(&mut self) {
        self.extend_fetch(1);
        self.bus
            .interrupt_page_changed(self.cold_registers.i, self.a);
        self.cold_registers.i = self.a;
    }

    /// LD R,A: 9 T-states (4, 5). The count only moves forward, so that old timestamps never match again.
    #[inline(always)]
    pub fn load_r(&mut self) {
        self.extend_fetch(1);
        self.cold_registers.r = self.a;
        self.fetch_count = get_initial_count::<T>((self.fetch_count | 0xFF) + 1, self.a);
    }

    /// LD A,I and LD A,R: 9 T-states (4, 5). P/V shows IFF2.
    #[inline(always)]
    pub fn load_a_special(&mut self, value: Byte<T>) {
        self.extend_fetch(1);
        self.a = value;
        self.set_flags(
            self.f & C | Flags::<T>::of_result(value) | self.cold_registers.iff2.to_mask(PV),
        );
        self.timestamps.ld_a_ir = self.fetch_count;
    }

    /// PUSH qq: 11 T-states (5, 3, 3).
    #[inline(always)]
    pub fn push(&mut self, pair: impl Pair<T>) {
        self.extend_fetch(1);
        let word = pair.get_word(self);
        self.push_word(word);
    }

    /// POP qq: 10 T-states (4, 3, 3).
    #[inline(always)]
    pub fn pop(&mut self, pair: impl Pair<T>) {
        let word = self.pop_word();
        pair.set_word(self, word);
    }

    /// EX AF,AF'.
    #[inline(always)]
    pub fn exchange_af(&mut self) {
        let old = Af.get_word(self);
        let new = mem::replace(&mut self.cold_registers.af_alt, old);
        Af.set_word(self, new);
    }

    /// EXX.
    #[inline(always)]
    pub fn exchange_pairs(&mut self) {
        self.bc = mem::replace(&mut self.cold_registers.bc_alt, self.bc);
        self.de = mem::replace(&mut self.cold_registers.de_alt, self.de);
        self.hl = mem::replace(&mut self.cold_registers.hl_alt, self.hl);
    }

    /// EX (SP),HL: 19 T-states (4, 3, 4, 3, 5). The high byte is written first.
    #[inline(always)]
    pub fn exchange_with_stack(&mut self, pair: impl Pair<T>) {
        let old = pair.get_word(self);
        let new = self.pop_word();
        self.bus.idle(self.sp.offset(-1), 1);
        self.push_word(old);
        self.bus.idle(self.sp, 2);
        pair.set_word(self, new);
        self.cold_registers.wz = new;
    }

    /// IN A,(n): 11 T-states (4, 3, 4).
    #[inline(always)]
    pub fn input_a(&mut self) {
        let port = self.operand().with_high(self.a);
        self.a = self.bus.input(port);
        self.cold_registers.wz = port.offset(1);
    }

    /// OUT (n),A: 11 T-states (4, 3, 4).
    #[inline(always)]
    pub fn output_a(&mut self) {
        let port = self.operand().with_high(self.a);
        self.bus.output(port, self.a);
        self.latch_after_storing_a(port);
    }

    /// IN r,(C): 12 T-states (4, 4, 4).
    #[inline(always)]
    pub fn input(&mut self, destination: impl Destination<T>) {
        let value = self.bus.input(self.bc);
        self.cold_registers.wz = self.bc.offset(1);
        self.set_flags(self.f & C | Flags::<T>::of_logic(value));
        destination.set(self, value);
    }

    /// OUT (C),r: 12 T-states (4, 4, 4).
    #[inline(always)]
    pub fn output(&mut self, source: impl Source<T>) {
        let value = source.get(self);
        self.bus.output(self.bc, value);
        self.cold_registers.wz = self.bc.offset(1);
    }
}
