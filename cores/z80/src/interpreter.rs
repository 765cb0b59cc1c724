//! The run loop and its working state.

use core::hint::{black_box, cold_path};

use beamcheck_ir::prelude::*;

use crate::domain::{Bit, Byte, DomainBus, Registers, Word};
use crate::{Bus, Z80};

impl Z80 {
    /// Executes instructions until the bus ends the run.
    ///
    /// It also returns straight after HALT, EI, RETI and RETN, which change how the CPU responds to
    /// interrupts. A CPU that is already halted makes idle fetches until the bus is due.
    #[inline(always)]
    pub fn run(&mut self, bus: &mut impl Bus) {
        Interpreter::new(self, bus, &mut Timestamps::default(), RunMode::UntilDue).run();
    }

    /// Executes one instruction, or one idle fetch while halted, whether or not the bus is due.
    #[inline(always)]
    pub fn step(&mut self, bus: &mut impl Bus) {
        Interpreter::new(
            self,
            bus,
            &mut Timestamps::default(),
            RunMode::OneInstruction,
        )
        .run();
    }

    /// Counts `fetch_count` idle fetches of a halted CPU at once, for a machine that skips them.
    #[inline]
    pub fn skip_idle_fetches(&mut self, fetch_count: u64) {
        self.r = self.r & 0x80 | self.r.wrapping_add(fetch_count as u8) & 0x7F;
    }
}

/// The first fetch count from `minimum`, a multiple of 256, whose low bits are those of `r` if it is known.
#[inline(always)]
pub fn get_initial_count<T: DomainBus + ?Sized>(minimum: u64, r: Byte<T>) -> u64 {
    minimum + u64::from(r.to_constant().unwrap_or(0))
}

/// When a run ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunMode {
    UntilDue,
    OneInstruction,
}

/// What follows the execution of an opcode.
pub enum Next {
    /// The next instruction.
    Instruction,
    /// This opcode, which is already fetched and which the prefix before it does not affect.
    Opcode(u8),
    /// The end of the run.
    Yield,
}

/// A CPU during a run. The most used registers are copied here, so that they stay in host registers.
pub struct Interpreter<'a, T: DomainBus + ?Sized> {
    pub bus: &'a mut T,
    /// The other registers. The copied ones are stale there until [`finish`](Self::finish).
    pub cold_registers: &'a mut Registers<T>,
    pub a: Byte<T>,
    pub f: Byte<T>,
    pub bc: Word<T>,
    pub de: Word<T>,
    pub hl: Word<T>,
    pub sp: Word<T>,
    pub pc: Word<T>,
    mode: RunMode,
    /// Counts opcode fetches. Its low seven bits are R's, or are added to an R that is not known.
    pub fetch_count: u64,
    pub timestamps: &'a mut Timestamps,
}

/// The fetch count at the last occurrence of each event. With timestamps instead of flags, other
/// instructions have nothing to clear.
#[derive(Default)]
pub struct Timestamps {
    /// When flags were computed.
    flags: u64,
    pub ei: u64,
    pub retn: u64,
    pub ld_a_ir: u64,
}

impl<'a, T: DomainBus + ?Sized> Interpreter<'a, T> {
    #[inline(always)]
    pub fn new(
        cpu: &'a mut Registers<T>,
        bus: &'a mut T,
        timestamps: &'a mut Timestamps,
        mode: RunMode,
    ) -> Self {
        // Starting above 0 leaves 0 to mean "never".
        let fetch_count = get_initial_count::<T>(0x100, cpu.r);
        let timestamp = |just_happened| if just_happened { fetch_count } else { 0 };
        *timestamps = Timestamps {
            flags: timestamp((!cpu.q.is_zero()).may_be_set()),
            ei: timestamp(cpu.after_ei),
            retn: timestamp(cpu.after_retn),
            ld_a_ir: timestamp(cpu.after_ld_a_ir),
        };
        // Keeps them in memory. The compiler would give them host registers that BC and HL need.
        black_box(&mut *timestamps);
        Self {
            bus,
            a: cpu.a,
            f: cpu.f,
            bc: cpu.bc,
            de: cpu.de,
            hl: cpu.hl,
            sp: cpu.sp,
            pc: cpu.pc,
            mode,
            fetch_count,
            timestamps,
            cold_registers: cpu,
        }
    }

    /// Stores the registers, and returns whether the last instruction computed flags.
    #[inline(always)]
    pub fn finish(self) -> bool {
        let (r, q) = (self.r(), self.q(self.fetch_count));
        let cpu = self.cold_registers;
        (cpu.a, cpu.f, cpu.r, cpu.q) = (self.a, self.f, r, q);
        (cpu.bc, cpu.de, cpu.hl) = (self.bc, self.de, self.hl);
        (cpu.sp, cpu.pc) = (self.sp, self.pc);
        cpu.after_ei = self.timestamps.ei == self.fetch_count;
        cpu.after_retn = self.timestamps.retn == self.fetch_count;
        cpu.after_ld_a_ir = self.timestamps.ld_a_ir == self.fetch_count;
        self.timestamps.flags == self.fetch_count
    }

    /// Returns what [`finish`](Self::finish) does.
    #[inline(always)]
    pub fn run(mut self) -> bool {
        if self.mode == RunMode::OneInstruction || !self.bus.due() {
            if self.cold_registers.halted {
                self.run_halted();
            } else if let Some(opcode) = self.fetch_first_opcode() {
                self.run_from(opcode);
            }
        }
        self.finish()
    }

    #[inline(always)]
    fn fetch_first_opcode(&mut self) -> Option<u8> {
        match self.cold_registers.prefix.take() {
            Some(index) => Some(index.prefix()),
            None if self.bus.before_instruction(self.pc) => Some(self.fetch()),
            None => None,
        }
    }

    #[inline(always)]
    pub fn run_from(&mut self, mut opcode: u8) {
        loop {
            opcode = match self.execute(opcode) {
                Next::Instruction if self.should_continue() => self.fetch(),
                Next::Opcode(opcode) => opcode,
                _ => return cold_path(),
            };
        }
    }

    /// Whether the run ends at this boundary.
    #[inline(always)]
    pub fn must_stop(&mut self) -> bool {
        self.mode == RunMode::OneInstruction || self.bus.due()
    }

    #[inline(always)]
    fn should_continue(&mut self) -> bool {
        !self.must_stop() && self.bus.before_instruction(self.pc)
    }

    #[inline(always)]
    fn run_halted(&mut self) {
        loop {
            self.fetch_without_increment();
            if self.must_stop() {
                return;
            }
        }
    }

    #[inline(always)]
    pub fn r(&self) -> Byte<T> {
        self.get_r_at(self.fetch_count)
    }

    /// R after fetch number `fetch_count`. It keeps its top bit and counts in the other seven.
    #[inline(always)]
    pub fn get_r_at(&self, fetch_count: u64) -> Byte<T> {
        let (r, count) = (self.cold_registers.r, Byte::<T>::from(fetch_count as u8));
        let is_in_count = r.to_constant().is_some();
        r & 0x80
            | (if is_in_count {
                count
            } else {
                r.wrapping_add(count)
            }) & 0x7F
    }

    /// Q as the instruction that made fetch number `fetch_count` left it.
    #[inline(always)]
    fn q(&self, fetch_count: u64) -> Byte<T> {
        if self.timestamps.flags == fetch_count {
            self.f
        } else {
            0.into()
        }
    }

    /// Q as the previous instruction left it. A timestamp cannot show an initial Q that is not known.
    #[inline(always)]
    pub fn get_previous_q(&self) -> Byte<T> {
        let (q, initial_q) = (self.q(self.fetch_count - 1), self.cold_registers.q);
        match initial_q.to_constant() {
            Some(_) => q,
            None => q & (!initial_q.is_zero()).to_mask(0xFF),
        }
    }

    #[inline(always)]
    pub fn flag(&self, flag: u8) -> Bit<T> {
        self.f.has_any(flag)
    }

    /// Sets F to a computed value. POP AF and EX AF,AF' do not call this, so they leave Q at 0.
    #[inline(always)]
    pub fn set_flags(&mut self, flags: Byte<T>) {
        self.f = flags;
        self.timestamps.flags = self.fetch_count;
    }
}
