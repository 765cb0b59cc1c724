//! The steps of a call in progress, and the time that they take.

use beamcheck_ula::Tick;

use super::context::Firmware;
use super::rom::{ENABLE_AND_RETURN, IN_CALL, RET, RETURN};
use crate::spectrum::firmware_state::Step;
use crate::spectrum::state::AT_NEXT_INTERRUPT;
use crate::z80_firmware::{CLOBBERED_BYTE, CallResult};
use crate::{Cycles, Fault, Machine};

/// The length of a row of cells, and of a block that is filled or copied in one step.
pub const ROW_LENGTH: u16 = 32;

/// The mean T-states between two of the ROM's accesses to system variables or the screen, and
/// between two to the stack.
const VARIABLE_INTERVAL: i32 = 32;
const STACK_INTERVAL: i32 = 32;
/// The mean T-states between two of its opcode fetches.
const FETCH_INTERVAL: u64 = 7;

impl Firmware<'_> {
    pub(super) fn schedule(&mut self, step: Step) {
        self.hle().calls.schedule(step);
    }

    pub(super) fn spend(&mut self, t_states: u32) {
        self.schedule(Step::Work(t_states));
    }

    pub(super) fn use_stack(&mut self, depth: u8) {
        self.schedule(Step::UseStack(depth));
    }

    /// Executes steps until one takes time, or the CPU has to run.
    pub(super) fn run_call_steps(&mut self) -> CallResult {
        while self.machine.cpu.halted && self.machine.now() >= self.machine.busy_until {
            match self.hle().calls.take_step() {
                Some(step) => self.execute_step(step)?,
                None => self.jump(RETURN),
            }
        }
        if self.machine.cpu.halted {
            self.machine.cpu.pc = IN_CALL + 1;
        }
        Ok(())
    }

    /// Executes `action` and the steps that it schedules in zero cycles, for BASIC before a program
    /// starts.
    pub fn run_untimed(&mut self, action: impl FnOnce(&mut Self) -> CallResult) -> CallResult {
        let sp = self.machine.cpu.sp;
        self.hle().calls.start(sp);
        action(self)?;
        while let Some(step) = self.hle().calls.take_step() {
            match step {
                Step::UseStack(_) => {}
                Step::CallChannel(routine) if self.get(routine) == RET => {}
                Step::CallChannel(address) => return Err(Fault::MissingFirmware { address }),
                _ => self.execute_step(step)?,
            }
        }
        self.machine.busy_until = Cycles(0);
        Ok(())
    }

    pub(super) fn jump(&mut self, address: u16) {
        (self.machine.cpu.pc, self.machine.cpu.halted) = (address, false);
    }

    fn execute_step(&mut self, step: Step) -> CallResult {
        match step {
            Step::Work(t_states) => self.spend_contended(t_states.cast_signed()),
            Step::Delay(t_states) => {
                self.set_busy_until(self.machine.tick + t_states.cast_signed())
            }
            Step::UseStack(depth) => {
                for offset in 1..=depth {
                    let address = self.machine.cpu.sp.wrapping_sub(offset.into());
                    self.set(address, CLOBBERED_BYTE);
                }
            }
            Step::SetAf(a, f) => self.set_af(a, f),
            Step::SetFlags(f) => self.machine.cpu.f = f,
            Step::SetRefresh(r) => self.machine.cpu.r = r,
            Step::Fill { address, value } => self.write_row(address, |_, _| value),
            Step::Copy {
                source,
                destination,
            } => self.write_row(destination, |this, offset| this.get(source + offset)),
            Step::Exchange(one, other) => {
                let saved: [u8; ROW_LENGTH as usize] =
                    core::array::from_fn(|offset| self.get(one + offset as u16));
                self.write_row(one, |this, offset| this.get(other + offset));
                self.write_row(other, |_, offset| saved[usize::from(offset)]);
            }
            Step::Print { byte, depth } => self.print(byte, depth)?,
            Step::PrintString => self.print_string(),
            Step::Draw { glyph, address } => self.draw_glyph(glyph, address),
            Step::CallChannel(routine) => self.call_channel(routine),
            Step::BeeperEdge => self.toggle_speaker(),
            Step::CountSample(edge_count) => self.count_sample(edge_count),
            Step::SampleEar(edge_count) => self.sample_ear(edge_count),
            Step::ShowEdge(edge_count) => self.show_edge(edge_count),
            Step::TestBreak(row) => self.test_break(row),
            Step::AwaitInterrupt => self.machine.busy_until = AT_NEXT_INTERRUPT,
            Step::CountPause => self.count_pause(),
            Step::EnableAndReturn => {
                self.hle().calls.take_step();
                self.jump(ENABLE_AND_RETURN);
            }
        }
        Ok(())
    }

    fn set_busy_until(&mut self, end: Tick) {
        let t_states = u64::from((end - self.machine.tick).cast_unsigned());
        self.machine.busy_until = self.machine.now() + Cycles(t_states);
        self.machine
            .cpu
            .skip_idle_fetches(t_states / FETCH_INTERVAL);
    }

    /// Waits for `t_states`, and for the contention of the accesses that are usual in that time.
    fn spend_contended(&mut self, t_states: i32) {
        let mut access_count = t_states / VARIABLE_INTERVAL;
        if self
            .machine
            .is_slow_address(self.machine.cpu.sp.wrapping_sub(2))
        {
            access_count += t_states / STACK_INTERVAL;
        }
        let mut start = self.machine.tick;
        for index in 0..access_count {
            // Evenly spaced accesses would lock to one phase of the ULA's cycle.
            let phase = index * (index + 1) / 2 % 8;
            let access = start + index * t_states / access_count + phase;
            start += self.machine.board.variant().apply_contention(access) - access;
        }
        self.set_busy_until(start + t_states);
    }

    /// Writes a row of screen memory, in the time that a block move takes.
    fn write_row(&mut self, address: u16, value: impl Fn(&Self, u16) -> u8) {
        let (mut end, variant) = (self.machine.tick, self.machine.board.variant());
        for offset in 0..ROW_LENGTH {
            self.set(address + offset, value(self, offset));
            let read = variant.apply_contention(end + 8) + 3;
            end = variant.run_idle_cycles(variant.apply_contention(read) + 3, 7);
        }
        self.set_busy_until(end);
    }
}
