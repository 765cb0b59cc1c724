//! The CPU during a run: registers in locals, and flags in the form that is cheapest to set.

use beamcheck_ir::prelude::*;

use crate::domain::{Bit, Byte, DomainBus, Word};
use crate::{Bus, Mos6502, Poll, flag};

impl Mos6502 {
    /// Runs until the bus is [due](Bus::due) or [rejects](Bus::before_instruction) an instruction, or
    /// the CPU jams. It is always inlined, so call it from one call site for each type of bus.
    #[inline(always)]
    pub fn run(&mut self, bus: &mut impl Bus) {
        if let Some(reads) = &mut self.jam {
            while !Bus::due(bus) {
                Bus::read_dummy(
                    bus,
                    if matches!(reads, 1 | 2) {
                        0xFFFE
                    } else {
                        0xFFFF
                    },
                );
                *reads = reads.saturating_add(1);
            }
        } else if !Bus::due(bus) {
            let mut interpreter = Interpreter::from_state(self, bus);
            interpreter.run();
            *self = interpreter.state();
        }
    }

    /// The seven cycles that follow RESET: an interrupt whose pushes are reads.
    pub fn reset(&mut self, bus: &mut impl Bus) {
        let mut interpreter = Interpreter::from_state(self, bus);
        interpreter.reset();
        *self = interpreter.state();
    }
}

/// Everything here is inlined into one function, so that each field can live in a host register.
pub(crate) struct Interpreter<'a, B: DomainBus> {
    pub bus: &'a mut B,
    pub a: Byte<B>,
    pub x: Byte<B>,
    pub y: Byte<B>,
    pub s: Byte<B>,
    pub pc: Word<B>,
    /// Z is set if the low byte is 0, and N if bit 7 of either byte is.
    pub nz: Word<B>,
    pub carry: Bit<B>,
    /// P without N, Z and C.
    pub other_flags: Byte<B>,
    pub poll: Poll,
    pub jammed: bool,
}

impl<'a, B: Bus> Interpreter<'a, B> {
    #[inline(always)]
    fn from_state(cpu: &Mos6502, bus: &'a mut B) -> Self {
        Self::new(bus, [cpu.a, cpu.x, cpu.y, cpu.s], cpu.p, cpu.pc, cpu.poll)
    }

    #[inline(always)]
    fn state(&self) -> Mos6502 {
        Mos6502 {
            a: self.a,
            x: self.x,
            y: self.y,
            s: self.s,
            p: self.p(),
            pc: self.pc,
            poll: self.poll,
            jam: self.jammed.then_some(0),
        }
    }
}

impl<'a, B: DomainBus> Interpreter<'a, B> {
    #[inline(always)]
    pub fn new(
        bus: &'a mut B,
        [a, x, y, s]: [Byte<B>; 4],
        p: Byte<B>,
        pc: Word<B>,
        poll: Poll,
    ) -> Self {
        let mut interpreter = Self {
            bus,
            a,
            x,
            y,
            s,
            pc,
            nz: 0.into(),
            carry: false.into(),
            other_flags: 0.into(),
            poll,
            jammed: false,
        };
        interpreter.set_p(p);
        interpreter
    }

    #[inline(always)]
    pub fn p(&self) -> Byte<B> {
        let negative = (self.nz.low() | self.nz.high()) & flag::N;
        self.other_flags | negative | self.is_zero().to_byte() << 1 | self.carry.to_byte()
    }

    #[inline(always)]
    pub fn set_p(&mut self, p: Byte<B>) {
        self.nz = (!p & flag::Z).with_high(p);
        self.carry = p.has_any(flag::C);
        self.other_flags = p & !(flag::N | flag::Z | flag::C);
    }

    /// Sets N and Z from `value`, and returns it.
    #[inline(always)]
    pub fn set_nz(&mut self, value: Byte<B>) -> Byte<B> {
        self.nz = value.zero_extend();
        value
    }

    #[inline(always)]
    pub fn is_zero(&self) -> Bit<B> {
        self.nz.low().is_zero()
    }

    #[inline(always)]
    pub fn is_negative(&self) -> Bit<B> {
        !(self.nz & 0x8080).is_zero()
    }

    /// Reads V, D or I.
    #[inline(always)]
    pub fn flag(&self, flag: u8) -> Bit<B> {
        self.other_flags.has_any(flag)
    }

    /// Writes V, D or I.
    #[inline(always)]
    pub fn set_flag(&mut self, flag: u8, set: Bit<B>) {
        self.other_flags = self.other_flags & !flag | set.to_mask(flag);
    }
}
