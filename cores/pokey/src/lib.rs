//! POKEY (C012294) as a cartridge wires it: registers, timers, interrupts and random numbers.
//!
//! # Usage
//!
//! Time is in [`Tick`]s of the chip's clock input, and never decreases between calls. An access
//! sees everything that the chip does in its tick. The chip catches up only when it is accessed.
//!
//! ```
//! use beamcheck_pokey::{Pokey, Tick, register};
//!
//! let mut pokey = Pokey::default();
//! pokey.write(Tick(0), register::AUDCTL, 0x40);
//! pokey.write(Tick(4), register::AUDF1, 100);
//! pokey.write(Tick(8), register::STIMER, 0);
//! pokey.write(Tick(20), register::IRQEN, 0x01);
//! assert_eq!(pokey.find_next_interrupt(), Some(Tick(116)));
//! assert_eq!(pokey.read(Tick(116), register::IRQST), Some(0xF6));
//! ```
//!
//! # Sources
//!
//! Delays are those of [Altirra]'s model. The shift register behind RANDOM is as in the
//! [MiSTer core], which follows the chip's schematic. The chip has no reset input: here every
//! register starts at 0, which is initialisation mode.
//!
//! # Not modelled
//!
//! The potentiometer, keyboard and serial ports, whose pins a cartridge leaves unconnected.
//! [`Pokey::read`] returns `None` for their registers, and the serial output stays idle.
//!
//! [Altirra]: https://github.com/irismessage/altirra/blob/48272b277ba8dc09b73cedc933d77112a0a8a1c7/src/ATAudio/source/pokey.cpp
//! [MiSTer core]: https://github.com/MiSTer-devel/Atari7800_MiSTer/tree/7bd1fde6a0c17afcbff4c6a22536432bd16d7a29/rtl/Pokey
#![no_std]

mod noise;
pub mod register;
mod timer_pair;
mod timers;

use core::hash::{Hash, Hasher};

use noise::{NoiseGenerator, NoiseMode};
use register::{Registers, interrupt};
use timers::Timers;

/// A count of the chip's clock input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

/// The chip.
#[derive(Clone, Debug, Default)]
pub struct Pokey {
    registers: Registers,
    timers: Timers,
    /// The timers' interrupts that have been raised and not acknowledged, as IRQEN's bits.
    pending_interrupts: u8,
    /// The time that `timers` and `pending_interrupts` have reached.
    now: Tick,
    /// It catches up separately, because most programs never read it.
    noise: NoiseGenerator,
    noise_time: Tick,
}

impl Pokey {
    /// Advances the timers to `time`.
    pub fn run_to(&mut self, time: Tick) {
        let tick_count = time.0.saturating_sub(self.now.0);
        let expired = self.timers.advance(&self.registers, tick_count);
        self.pending_interrupts |= expired & self.registers.get(register::IRQEN);
        self.now = self.now.max(time);
    }

    fn run_noise_to(&mut self, time: Tick) {
        let mode = NoiseMode {
            is_short: self.registers.has_short_noise(),
            is_held: self.registers.is_initialising(),
        };
        (self.noise).advance(mode, time.0.saturating_sub(self.noise_time.0));
        self.noise_time = self.noise_time.max(time);
    }

    /// The CPU reads a register, which has no side effect. `None` if it is not modelled.
    pub fn read(&mut self, time: Tick, address: u8) -> Option<u8> {
        match address & register::ADDRESS_MASK {
            register::RANDOM => {
                self.run_noise_to(time);
                Some(self.noise.read_random())
            }
            register::IRQST => {
                self.run_to(time);
                Some(!self.get_interrupt_sources())
            }
            // No register drives the precharged bus.
            0x0B | 0x0C => Some(0xFF),
            _ => None,
        }
    }

    /// The CPU writes a register.
    pub fn write(&mut self, time: Tick, address: u8, value: u8) {
        let address = address & register::ADDRESS_MASK;
        self.run_to(time);
        if matches!(address, register::AUDCTL | register::SKCTL) {
            self.run_noise_to(time);
        }
        let before = self.registers;
        self.registers.set(address, value);
        match address {
            register::STIMER => self.timers.schedule_restart(),
            register::IRQEN => self.pending_interrupts &= value,
            register::SKCTL => self.timers.apply_serial_control(&before, &self.registers),
            _ => {}
        }
    }

    /// The last byte written to a register.
    pub fn last_written(&self, address: u8) -> u8 {
        self.registers.get(address & register::ADDRESS_MASK)
    }

    fn get_interrupt_sources(&self) -> u8 {
        self.pending_interrupts | interrupt::SERIAL_OUTPUT_IDLE
    }

    /// Whether IRQ is low, at the time of the last write or [`run_to`](Self::run_to).
    pub fn has_interrupt(&self) -> bool {
        self.get_interrupt_sources() & self.registers.get(register::IRQEN) != 0
    }

    /// When IRQ will fall unless a register is written first. `None` if it is low, or stays high.
    pub fn find_next_interrupt(&self) -> Option<Tick> {
        let enabled = self.registers.get(register::IRQEN) & interrupt::TIMERS;
        if enabled == 0 || self.has_interrupt() {
            return None;
        }
        let delay = self.timers.measure_to_expiry(&self.registers, enabled)?;
        Some(Tick(self.now.0 + delay))
    }

    /// Hashes the state at `time`, without that time.
    pub fn hash_state(&self, time: Tick, hasher: &mut impl Hasher) {
        let mut chip = self.clone();
        chip.run_to(time);
        chip.run_noise_to(time);
        (
            chip.registers,
            chip.timers,
            chip.pending_interrupts,
            chip.noise,
        )
            .hash(hasher);
    }
}
