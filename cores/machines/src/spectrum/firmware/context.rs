//! The context of a firmware call, and its accessors of memory and ports.

use crate::spectrum::firmware_state::HleFirmware;
use crate::spectrum::state::Spectrum;
use crate::{HardwareEvent, Machine, Observer};

/// A machine during a firmware call.
pub struct Firmware<'a> {
    pub machine: &'a mut Spectrum,
    pub observer: &'a mut dyn Observer,
}

impl Firmware<'_> {
    pub(super) fn report_unmodelled(&mut self, feature: &'static str) {
        let hardware_event = HardwareEvent::Unmodelled { feature };
        self.machine.board.hardware_event.raise(hardware_event);
    }

    pub fn hle(&mut self) -> &mut HleFirmware {
        self.machine.hle.get_or_insert_default()
    }

    /// `OUT ($FE),A`.
    pub(super) fn output(&mut self, value: u8) {
        self.write_port(u16::from_be_bytes([value, 0xFE]), value);
    }

    pub fn write_port(&mut self, port: u16, value: u8) {
        self.observer.output(port, value);
        let machine = &mut *self.machine;
        machine.tick = machine.board.output(machine.tick, port, value);
    }

    /// `IN A,($FE)` with `high_byte` in A.
    pub(super) fn input(&mut self, high_byte: u8) -> u8 {
        let port = u16::from_be_bytes([high_byte, 0xFE]);
        self.observer.input(port);
        let value;
        (self.machine.tick, value) = self.machine.board.input(self.machine.tick, port);
        value
    }

    pub(super) fn pop(&mut self) -> u16 {
        let sp = self.machine.cpu.sp;
        self.machine.cpu.sp = sp.wrapping_add(2);
        self.word(sp)
    }

    /// Sets A and F.
    pub(super) fn set_af(&mut self, a: u8, f: u8) {
        (self.machine.cpu.a, self.machine.cpu.f) = (a, f);
    }

    pub fn get(&self, address: u16) -> u8 {
        self.machine.peek(address)
    }

    pub fn word(&self, address: u16) -> u16 {
        u16::from_le_bytes([self.get(address), self.get(address.wrapping_add(1))])
    }

    pub fn set(&mut self, address: u16, value: u8) {
        self.observer.write(address, value);
        self.machine.poke(address, value);
    }

    pub fn set_word(&mut self, address: u16, value: u16) {
        let [low, high] = value.to_le_bytes();
        self.set(address, low);
        self.set(address.wrapping_add(1), high);
    }

    /// Replaces the bits that are in `field`.
    pub(super) fn set_bits(&mut self, address: u16, field: u8, bits: u8) {
        self.set(address, self.get(address) & !field | bits & field);
    }

    /// Sets or clears the bits that are in `field`.
    pub(super) fn set_flag(&mut self, address: u16, field: u8, is_set: bool) {
        self.set_bits(address, field, if is_set { field } else { 0 });
    }

    /// Adds to a byte, and returns the sum.
    pub(super) fn add(&mut self, address: u16, amount: i8) -> u8 {
        let sum = self.get(address).wrapping_add_signed(amount);
        self.set(address, sum);
        sum
    }
}
