//! Branches, jumps, the stack, and the instructions that set flags.

use beamcheck_ir::prelude::*;

use crate::addressing::within_page;
use crate::domain::{Bit, Byte, DomainBus};
use crate::interpreter::Interpreter;
use crate::{Poll, flag};

const STACK: u16 = 0x0100;

impl<B: DomainBus> Interpreter<'_, B> {
    #[inline(always)]
    pub fn push(&mut self, value: Byte<B>) {
        self.bus.write(self.s.zero_extend() | STACK, value);
        self.s = self.s.offset(-1);
    }

    #[inline(always)]
    pub fn push_pc(&mut self) {
        self.push(self.pc.high());
        self.push(self.pc.low());
    }

    #[inline(always)]
    fn pull(&mut self) -> Byte<B> {
        self.s = self.s.offset(1);
        self.bus.read(self.s.zero_extend() | STACK)
    }

    #[inline(always)]
    pub fn idle_on_stack(&mut self) {
        self.bus.read_dummy(self.s.zero_extend() | STACK);
    }

    #[inline(always)]
    fn first_pull(&mut self) -> Byte<B> {
        self.idle();
        self.idle_on_stack();
        self.pull()
    }

    #[inline(always)]
    pub fn pha(&mut self) {
        self.idle();
        self.push(self.a);
    }

    #[inline(always)]
    pub fn php(&mut self) {
        self.idle();
        self.push(self.p() | flag::B | flag::U);
    }

    #[inline(always)]
    pub fn pla(&mut self) {
        let value = self.first_pull();
        self.lda(value);
    }

    #[inline(always)]
    fn pull_p(&mut self, poll_if_mask_changes: Poll) {
        let was_masked = self.flag(flag::I);
        let p = self.first_pull();
        self.set_p(p & !flag::B | flag::U);
        self.on_mask_written(was_masked, poll_if_mask_changes);
    }

    #[inline(always)]
    pub fn plp(&mut self) {
        self.pull_p(Poll::BeforePlp);
    }

    /// SEI and CLI.
    #[inline(always)]
    pub fn set_interrupt_mask(&mut self, masked: bool) {
        let was_masked = self.flag(flag::I);
        self.set_flag_implied(flag::I, masked);
        self.on_mask_written(was_masked, Poll::BeforeSeiCli);
    }

    /// While I is set the run ignores IRQ, so clearing it requires a new poll of the lines.
    #[inline(always)]
    fn on_mask_written(&mut self, was_masked: Bit<B>, poll_if_changed: Poll) {
        if (self.flag(flag::I) ^ was_masked).may_be_set() {
            core::hint::cold_path();
            self.poll = poll_if_changed;
            let now = self.bus.now();
            if was_masked.may_be_set()
                && self
                    .bus
                    .lines()
                    .is_some_and(|lines| !lines.is_inactive(now))
            {
                self.bus.lower_deadline(now);
            }
        }
    }

    /// SED, CLD and CLV.
    #[inline(always)]
    pub fn set_flag_implied(&mut self, flag: u8, set: bool) {
        self.idle();
        self.set_flag(flag, set.into());
    }

    #[inline(always)]
    pub fn set_carry(&mut self, set: bool) {
        self.idle();
        self.carry = set.into();
    }

    #[inline(always)]
    pub fn txs(&mut self) {
        self.idle();
        self.s = self.x;
    }

    #[inline(always)]
    pub fn branch(&mut self, taken: Bit<B>) {
        let offset = self.operand();
        if taken.branch() {
            self.idle();
            let target = self.pc.wrapping_add(offset.sign_extend());
            self.poll = Poll::NearBranch;
            if !(self.pc ^ target).high().is_zero().branch() {
                core::hint::cold_path();
                let unfixed_address = within_page::<B>(self.pc, target);
                // RDY delays a borrow from the high byte, but not a carry into it.
                // Source: the netlist traces in `vectors/netlist/6502/pins-rdy*`.
                self.bus.read_before_page_fixup(
                    unfixed_address,
                    offset.has_any(0x80).select(unfixed_address, target),
                );
                self.poll = Poll::FarBranch;
            }
            self.pc = target;
        }
    }

    #[inline(always)]
    pub fn jmp_indirect(&mut self) {
        let address = self.operand_word();
        self.pc = self.read_pointer(address);
    }

    /// The high byte is read after the pushes, which may have overwritten it.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/jsrselfmod>
    #[inline(always)]
    pub fn jsr(&mut self) {
        let low = self.operand();
        self.idle_on_stack();
        self.push_pc();
        self.pc = low.with_high(self.operand());
    }

    #[inline(always)]
    pub fn rts(&mut self) {
        self.pc = self.first_pull().with_high(self.pull());
        self.idle();
        self.pc = self.pc.offset(1);
    }

    #[inline(always)]
    pub fn rti(&mut self) {
        self.pull_p(Poll::Last);
        self.pc = self.pull().with_high(self.pull());
    }

    #[inline(always)]
    pub fn jam(&mut self) {
        self.idle();
        self.jammed = true;
    }
}
