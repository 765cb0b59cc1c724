//! The context of an HLE routine: registers, memory, and its schedule of deferred steps.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use beamcheck_mos6502::{Mos6502, flag};

use super::tables::is_missing_rom_byte;
use super::variables::UnknownVariables;
use crate::c64::board::Board;
use crate::c64::unmodelled::Feature;
use crate::{Fault, Observer};

/// The CPU's address space. The observer sees each access, as it does those of a real ROM.
pub struct Memory<'a> {
    pub board: &'a mut Board,
    pub observer: &'a mut dyn Observer,
    pub unknown: &'a mut UnknownVariables,
}

impl Memory<'_> {
    pub fn read(&mut self, address: u16) -> u8 {
        if address >= 0xA000 && is_missing_rom_byte(address, self.board) {
            self.board.fail(Fault::MissingFirmware { address });
        }
        self.observer.read(address);
        self.board.read_now(address)
    }

    pub fn write(&mut self, address: u16, value: u8) {
        self.unknown.record_write(address, value);
        self.observer.write(address, value);
        self.board.poke(address, value);
    }
}

/// A deferred action within a call.
#[derive(Clone, Copy, Hash)]
pub enum Step {
    Wait(u32),
    Store(u16, u8),
    Copy {
        source: u16,
        destination: u16,
    },
    /// Checks that no interrupt handler has changed a variable that the ROM would be using.
    Verify(u16, u8),
}

/// The steps that remain. Snapshots share them, because a scroll has thousands.
#[derive(Clone, Default)]
pub struct StepQueue {
    steps: Arc<[Step]>,
    next_index: usize,
}

impl Iterator for StepQueue {
    type Item = Step;

    #[inline]
    fn next(&mut self) -> Option<Step> {
        let step = *self.steps.get(self.next_index)?;
        self.next_index += 1;
        Some(step)
    }
}

impl Hash for StepQueue {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.steps[self.next_index..].hash(hasher);
    }
}

/// The rest of a call, once its routine has run.
#[derive(Clone, Hash)]
pub struct Plan {
    pub steps: StepQueue,
    /// The registers at its end.
    pub registers: Mos6502,
    /// Where it jumps at its end. `None` returns to the caller.
    pub jump_target: Option<u16>,
    pub stack_bytes: u8,
    pub masks_interrupts: bool,
}

/// A routine in progress. Its cycle counts are the ROM's, up to and including the final RTS.
pub struct Call<'a, 'b> {
    /// The registers: at first the caller's, and at the end the results.
    pub cpu: Mos6502,
    pub memory: &'a mut Memory<'b>,
    pub has_sys_line: bool,
    plan: Plan,
    steps: Vec<Step>,
    /// The cycles spent since the last step.
    cycles: u32,
    stack_depth: u8,
}

impl<'a, 'b> Call<'a, 'b> {
    pub fn new(cpu: Mos6502, memory: &'a mut Memory<'b>, has_sys_line: bool) -> Self {
        Self {
            cpu,
            memory,
            has_sys_line,
            plan: Plan {
                steps: StepQueue::default(),
                registers: cpu,
                jump_target: None,
                stack_bytes: 0,
                masks_interrupts: false,
            },
            steps: Vec::new(),
            cycles: 0,
            stack_depth: 0,
        }
    }

    pub fn into_plan(mut self) -> Plan {
        self.flush_cycles();
        self.plan.registers = self.cpu;
        self.plan.steps.steps = self.steps.into();
        self.plan
    }

    pub fn read(&mut self, address: u16) -> u8 {
        self.memory.read(address)
    }

    pub fn read_word(&mut self, address: u16) -> u16 {
        u16::from_le_bytes([self.read(address), self.read(address.wrapping_add(1))])
    }

    pub fn write(&mut self, address: u16, value: u8) {
        self.memory.write(address, value);
    }

    pub fn write_bytes(&mut self, address: u16, bytes: &[u8]) {
        for (address, &value) in (address..).zip(bytes) {
            self.write(address, value);
        }
    }

    pub fn write_word(&mut self, address: u16, word: u16) {
        self.write_bytes(address, &word.to_le_bytes());
    }

    /// Replaces the byte at `address`, and returns the new value.
    pub fn update(&mut self, address: u16, change: impl FnOnce(u8) -> u8) -> u8 {
        let value = change(self.read(address));
        self.write(address, value);
        value
    }

    pub fn increment(&mut self, address: u16) -> u8 {
        self.update(address, |value| value.wrapping_add(1))
    }

    pub fn decrement(&mut self, address: u16) -> u8 {
        self.update(address, |value| value.wrapping_sub(1))
    }

    pub fn spend(&mut self, cycles: u32) {
        self.cycles += cycles;
    }

    /// Makes `step` happen once the cycles spent so far have passed.
    pub fn defer(&mut self, step: Step) {
        self.flush_cycles();
        self.steps.push(step);
    }

    fn flush_cycles(&mut self) {
        if self.cycles > 0 {
            let cycles = core::mem::take(&mut self.cycles);
            self.steps.push(Step::Wait(cycles));
        }
    }

    /// Runs `action` with `bytes` more on the stack.
    pub fn nest<T>(&mut self, bytes: u8, action: impl FnOnce(&mut Self) -> T) -> T {
        self.use_stack(bytes);
        self.stack_depth += bytes;
        let result = action(self);
        self.stack_depth -= bytes;
        result
    }

    /// Runs `action` as a subroutine, which costs a JSR and a return address.
    pub fn run_subroutine<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        self.spend(6);
        self.nest(2, action)
    }

    /// Overwrites `bytes` of the stack below the present depth.
    pub fn use_stack(&mut self, bytes: u8) {
        self.plan.stack_bytes = self.plan.stack_bytes.max(self.stack_depth + bytes);
    }

    /// Masks IRQ during the call, and leaves it enabled whatever it was before.
    pub fn run_atomically(&mut self) {
        self.plan.masks_interrupts = true;
        self.set_flag(flag::I, false);
    }

    /// Ends the call with a jump to `address` instead of a return.
    pub fn jump_to(&mut self, address: u16) {
        self.plan.jump_target = Some(address);
    }

    pub fn has_flag(&self, flag: u8) -> bool {
        self.cpu.p & flag != 0
    }

    pub fn set_flag(&mut self, flag: u8, is_set: bool) {
        self.cpu.p = self.cpu.p & !flag | if is_set { flag } else { 0 };
    }

    pub fn set_nz(&mut self, value: u8) {
        self.set_flag(flag::N, value >= 0x80);
        self.set_flag(flag::Z, value == 0);
    }

    /// Puts `value` in A, with N and Z to match.
    pub fn set_result(&mut self, value: u8) {
        self.cpu.a = value;
        self.set_nz(value);
    }

    /// Sets N, Z and C as CMP would.
    pub fn compare(&mut self, left: u8, right: u8) {
        self.set_nz(left.wrapping_sub(right));
        self.set_flag(flag::C, left >= right);
    }

    /// Sets N, V and Z as BIT would, and returns the byte at `address`.
    pub fn test_bits(&mut self, address: u16) -> u8 {
        let value = self.read(address);
        self.set_flag(flag::N, value >= 0x80);
        self.set_flag(flag::V, value & 0x40 != 0);
        self.set_flag(flag::Z, value & self.cpu.a == 0);
        value
    }

    /// Adds without carry in, and leaves C and V as the CPU would.
    pub fn add(&mut self, left: u8, right: u8) -> u8 {
        let (sum, carry) = left.overflowing_add(right);
        self.set_flag(flag::C, carry);
        self.set_flag(flag::V, (left as i8).checked_add(right as i8).is_none());
        sum
    }

    /// Reports decimal mode, in which the ROM's arithmetic is wrong and the HLE firmware's is not.
    pub fn require_binary_mode(&mut self) {
        if self.has_flag(flag::D) {
            self.report(Feature::DecimalMode);
        }
    }

    pub fn report(&mut self, feature: Feature) {
        self.memory.board.report(feature);
    }

    /// Stops the machine because the ROM would continue at `address`, which the HLE firmware lacks.
    pub fn fail_at(&mut self, address: u16) {
        self.fail(Fault::MissingFirmware { address });
    }

    /// Stops the machine because the ROM has no timeout for `event`.
    pub fn wait_forever(&mut self, event: &'static str) {
        self.fail(Fault::EndlessWait { event });
    }

    pub fn fail(&mut self, fault: Fault) {
        self.memory.board.fail(fault);
    }
}
