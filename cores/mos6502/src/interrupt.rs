//! How the CPU enters a handler: for BRK, IRQ, NMI and RESET.

use beamcheck_ir::prelude::*;

use crate::domain::{Byte, DomainBus};
use crate::interpreter::Interpreter;
use crate::{Poll, flag};

const NMI_VECTOR: u16 = 0xFFFA;
const RESET_VECTOR: u16 = 0xFFFC;
const IRQ_VECTOR: u16 = 0xFFFE;

impl<B: DomainBus> Interpreter<'_, B> {
    #[inline(always)]
    pub fn brk(&mut self) {
        self.idle();
        self.pc = self.pc.offset(1);
        self.enter_handler(self.p() | flag::B);
    }

    /// The last five cycles of BRK, IRQ and NMI. The vector is chosen only after the pushes.
    #[inline(always)]
    fn enter_handler(&mut self, p: Byte<B>) {
        self.push_pc();
        self.push(p | flag::U);
        let now = self.bus.now();
        let nmi = self
            .bus
            .lines()
            .is_some_and(|lines| lines.is_nmi_hijack(now));
        self.jump_to_vector(if nmi { NMI_VECTOR } else { IRQ_VECTOR });
        let now = self.bus.now();
        if let Some(lines) = self.bus.lines() {
            if nmi {
                lines.acknowledge_nmi(now)
            } else {
                lines.acknowledge_irq(now)
            }
        }
    }

    #[inline(always)]
    fn jump_to_vector(&mut self, vector: u16) {
        self.set_flag(flag::I, true.into());
        self.pc = self.read_pointer(vector.into());
        self.poll = Poll::IfStalled;
    }

    pub fn reset(&mut self) {
        self.idle();
        self.idle();
        for _ in 0..3 {
            self.idle_on_stack();
            self.s = self.s.offset(-1);
        }
        self.jump_to_vector(RESET_VECTOR);
    }

    /// Whether I is set. Only a concrete bus has lines, so this is exact wherever it is used.
    #[inline(always)]
    fn is_masked(&self) -> bool {
        self.flag(flag::I).may_be_set()
    }

    /// Enters a handler if the last instruction's poll found an interrupt, and makes sure that the
    /// run ends after the next instruction whose poll could find one.
    #[inline(always)]
    pub fn poll_interrupts(&mut self) {
        let (now, poll, masked) = (self.bus.now(), self.poll, self.is_masked());
        let Some(lines) = self.bus.lines().filter(|lines| !lines.is_inactive(now)) else {
            return;
        };
        if lines.has_polled_interrupt(now, poll, masked) {
            self.bus.interrupt();
            self.idle();
            self.idle();
            self.enter_handler(self.p() & !flag::B);
        }

        let (now, masked) = (self.bus.now(), self.is_masked());
        if let Some(lines) = self.bus.lines() {
            let time = lines.next_poll(now, masked);
            self.bus.lower_deadline(time);
        }
    }
}
