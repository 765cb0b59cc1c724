//! The MOS 6526 and 8521 complex interface adapter, exact to the cycle: two ports, two timers, the time of
//! day, the serial port and their interrupts.
//!
//! # Use
//!
//! The chip catches up lazily. Its owner calls [`Cia::read`] and [`Cia::write`] when the CPU
//! touches it, and [`Cia::run_to`] and [`Cia::interrupt_since`] at or after
//! [`Cia::next_interrupt`]. The chip steps cycle by cycle only while a delay pipeline is
//! active, and skips other cycles. The state does not depend on how a run is partitioned.
//!
//! The ports are open: the owner combines [`Cia::port`] with whatever else is wired to the pins.
//!
//! # Delays
//!
//! | After | Comes | Cycles later |
//! |---|---|---|
//! | a write that starts a timer | its first lower count | 3 |
//! | a write that stops a timer | its last lower count | 2 |
//! | a write that forces a load | the latch in the counter | 2 |
//! | an underflow | its flag | 0 |
//! | a flag that is enabled | IRQ | 1, or 0 on an 8521 |
//!
//! These follow Wolfgang Lorenz's model of the chip. The quirks of the interrupt register and the
//! serial port link to the programs of VICE's test bench that measure them.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/general/Lorenz-2.15/src>
//!
//! # Not modelled
//!
//! The pins that a C64 leaves to its user port and cassette: FLAG, PC, serial data, and pulses on
//! CNT from outside.
#![no_std]

mod clock;
mod interrupts;
mod register;
mod revision;
mod serial;
mod time_of_day;
mod timer;

use core::hash::{Hash, Hasher};

use interrupts::{ALARM, Interrupts, SERIAL, TIMER_A, TIMER_B};
use register::{FIFTY_HERTZ, Field, Register, SENDING, SET_ALARM};
use serial::Serial;
use time_of_day::TimeOfDay;
use timer::Timer;

pub use clock::Clock;
pub use register::Unit;
pub use revision::Revision;
pub use time_of_day::Mains;

/// The events that a lookahead must find.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LookaheadTarget {
    AllEvents,
    /// Only those that can assert IRQ.
    Irq,
}

/// The chip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cia {
    now: Clock,
    outputs: [u8; 2],
    /// A set bit makes a pin an output.
    directions: [u8; 2],
    timers: [Timer; 2],
    time_of_day: TimeOfDay,
    serial: Serial,
    interrupts: Interrupts,
}

impl Cia {
    /// A chip that has just been reset.
    pub fn new(revision: Revision, mains: Mains) -> Self {
        Self {
            now: Clock(0),
            outputs: [0; 2],
            directions: [0; 2],
            timers: [Timer::new(Unit::A), Timer::new(Unit::B)],
            time_of_day: TimeOfDay::new(mains),
            serial: Serial::new(revision),
            interrupts: Interrupts::new(revision),
        }
    }

    /// Hashes all that can affect the future, with the mains phase instead of the absolute time.
    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        let Self {
            now,
            outputs,
            directions,
            timers,
            time_of_day,
            serial,
            interrupts,
        } = self;
        (outputs, directions, timers, serial).hash(hasher);
        time_of_day.hash_relative(*now, hasher);
        interrupts.hash_relative(hasher);
    }

    /// Runs every cycle up to and including `time`.
    pub fn run_to(&mut self, time: Clock) {
        while self.now < time {
            let event_time = self.next_event(LookaheadTarget::AllEvents).min(time + 1);
            let idle_cycles = event_time.0 - self.now.0 - 1;
            self.timers
                .iter_mut()
                .for_each(|timer| timer.skip(idle_cycles));
            self.now = self.now + idle_cycles;
            if self.now < time {
                self.step();
            }
        }
    }

    /// The cycle in which IRQ fell, if it is low. Only a read of register 13 lets it rise.
    #[inline]
    pub fn interrupt_since(&self) -> Option<Clock> {
        self.interrupts.since()
    }

    /// The next cycle in which IRQ may fall, unless a register is touched first.
    pub fn next_interrupt(&self) -> Clock {
        if self.interrupts.can_assert() {
            self.next_event(LookaheadTarget::Irq)
        } else {
            Clock::NEVER
        }
    }

    /// The next cycle that does more than decrement a counter.
    #[inline]
    fn next_event(&self, target: LookaheadTarget) -> Clock {
        if !self.interrupts.is_steady() || !self.serial.is_steady() {
            return self.now + 1;
        }
        let [a, b] = &self.timers;
        let is_relevant =
            |sources| target == LookaheadTarget::AllEvents || self.interrupts.is_enabled(sources);
        let mut next = self.time_of_day.next_event(self.now);
        if is_relevant(TIMER_A | SERIAL) || is_relevant(TIMER_B) && !b.counts_cycles() {
            next = next.min(a.next_event(self.now));
        }
        if is_relevant(TIMER_B) {
            next = next.min(b.next_event(self.now));
        }
        next
    }

    fn step(&mut self) {
        self.now = self.now + 1;
        let [a, b] = &mut self.timers;
        let (count, sent) = self.serial.step();
        let a_underflows = a.step(count, false);
        let b_underflows = b.step(count, a_underflows);
        self.serial
            .clock(a_underflows && a.control() & SENDING != 0);
        let alarm = self
            .time_of_day
            .step(self.now, a.control() & FIFTY_HERTZ != 0);
        let flag = |raised: bool, source: u8| if raised { source } else { 0 };
        let raised = flag(a_underflows, TIMER_A)
            | flag(b_underflows, TIMER_B)
            | flag(alarm, ALARM)
            | flag(sent, SERIAL);
        self.interrupts.step(raised, self.now);
    }

    /// The levels that the chip puts on a port. Inputs are pulled high.
    #[inline]
    pub fn port(&self, unit: Unit) -> u8 {
        let levels = self.outputs[unit as usize] | !self.directions[unit as usize];
        match unit {
            Unit::A => levels,
            Unit::B => (self.timers.iter()).fold(levels, |levels, timer| timer.drive(levels)),
        }
    }

    /// The value from which a timer counts down.
    pub fn latch(&self, unit: Unit) -> u16 {
        self.timer(unit).latch()
    }

    /// The sources of interrupts that are enabled.
    pub fn interrupt_mask(&self) -> u8 {
        self.interrupts.mask()
    }

    /// What a register reads now, with no side effect. The address repeats every 16 bytes.
    pub fn peek(&self, address: u8) -> u8 {
        match Register::at(address) {
            Register::Port(unit) => self.port(unit),
            Register::Direction(unit) => self.directions[unit as usize],
            Register::Timer(unit, byte) => self.timer(unit).counter().to_le_bytes()[byte as usize],
            Register::TimeOfDay(field) => self.time_of_day.peek(field),
            Register::Serial => self.serial.data(),
            Register::Interrupts => self.interrupts.peek(),
            Register::Control(unit) => self.timer(unit).control(),
        }
    }

    /// Reads a register in the cycle `time`.
    pub fn read(&mut self, time: Clock, address: u8) -> u8 {
        self.run_to(time);
        let value = self.peek(address);
        match Register::at(address) {
            Register::TimeOfDay(Field::Tenths) => self.time_of_day.unlatch(),
            Register::TimeOfDay(Field::Hours) => self.time_of_day.latch(),
            Register::Interrupts => self.interrupts.acknowledge(),
            _ => {}
        }
        value
    }

    /// Writes a register in the cycle `time`.
    pub fn write(&mut self, time: Clock, address: u8, value: u8) {
        self.run_to(time);
        let [control_a, control_b] = self.timers.each_ref().map(Timer::control);
        match Register::at(address) {
            Register::Port(unit) => self.outputs[unit as usize] = value,
            Register::Direction(unit) => self.directions[unit as usize] = value,
            Register::Timer(unit, byte) => self.timers[unit as usize].write_latch(byte, value),
            Register::TimeOfDay(field) if control_b & SET_ALARM != 0 => {
                self.time_of_day.set_alarm(field, value);
            }
            Register::TimeOfDay(field) => self.time_of_day.set_time(field, value, self.now),
            Register::Serial => self.serial.write(value),
            Register::Interrupts => self.interrupts.write_mask(value),
            Register::Control(unit) => {
                if unit == Unit::A && (control_a ^ value) & SENDING != 0 {
                    self.serial.set_direction(value & SENDING != 0);
                }
                self.timers[unit as usize].write_control(value);
            }
        }
    }

    #[inline]
    fn timer(&self, unit: Unit) -> &Timer {
        &self.timers[unit as usize]
    }
}
