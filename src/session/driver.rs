//! The run loop that every operation uses.

use beamcheck_machines::{Cycles, Machine, StopReason};

use super::Session;
use super::monitor::SessionEvent;
use super::stop::{Exit, RunResult, StopCondition};
use crate::Result;

impl Session {
    /// Runs until `is_complete` is true at a `stop_condition`, `timeout` expires, or the program ends.
    pub(super) fn run_until_condition(
        &mut self,
        stop_condition: StopCondition,
        timeout: Cycles,
        is_complete: &mut dyn FnMut(&dyn Machine) -> Result<bool>,
    ) -> Result<RunResult> {
        self.monitors.set_breakpoint(match stop_condition {
            StopCondition::Breakpoint(target) => Some(target.cpu()),
            _ => None,
        });
        let result = self.run_loop(stop_condition, timeout, is_complete);
        self.monitors.set_breakpoint(None);
        self.monitors.notify(SessionEvent::Paused, &*self.machine);
        result
    }

    fn run_loop(
        &mut self,
        stop_condition: StopCondition,
        timeout: Cycles,
        is_complete: &mut dyn FnMut(&dyn Machine) -> Result<bool>,
    ) -> Result<RunResult> {
        if self.check_conditions()? {
            return Ok(RunResult::Completed);
        }
        self.update_replay_point();
        let deadline = self.now() + timeout;
        loop {
            let (now, frames) = (self.now(), self.machine.frames());
            if now >= deadline {
                return Ok(RunResult::Timeout);
            }
            let next_stop_time = match stop_condition {
                StopCondition::Instruction => Some(now + Cycles(1)),
                _ if self.must_single_step() => Some(now + Cycles(1)),
                StopCondition::FrameEnd => self.machine.frame_end(),
                StopCondition::Never | StopCondition::Breakpoint(_) => None,
            };
            let tick = self.monitors.next_tick(&*self.machine);
            let until = next_stop_time
                .into_iter()
                .chain(tick)
                .fold(deadline, Cycles::min);
            let stop = self.machine.run(until, self.monitors.table_mut());
            let is_at_breakpoint = self.monitors.deliver(&*self.machine);
            if tick.is_some_and(|tick| self.now() >= tick) {
                self.monitors.notify(SessionEvent::Tick, &*self.machine);
            }
            match stop {
                StopReason::Time | StopReason::Watchpoint => {}
                StopReason::Exit(code) => return Ok(self.record_exit(Exit::Returned(code))),
                StopReason::DebugExit(code) => {
                    return Ok(self.record_exit(Exit::DebugCartridge(code)));
                }
                StopReason::Fault(fault) => return Err(self.explain_fault(fault)),
            }
            if !self.conditions.is_empty() && self.check_conditions()? {
                return Ok(RunResult::Completed);
            }
            let is_stop_point = match stop_condition {
                StopCondition::Never => false,
                StopCondition::Breakpoint(target) => {
                    is_at_breakpoint
                        && self.last_breakpoint_hit != Some((self.now(), self.pc()))
                        && self.program.is_mapped(self.machine(), target)
                }
                StopCondition::Instruction => self.now() > now,
                // A frame may end part of the way through a cycle, so the time cannot tell.
                StopCondition::FrameEnd => self.machine.frames() > frames,
            };
            if is_stop_point && is_complete(&*self.machine)? {
                self.last_breakpoint_hit = is_at_breakpoint.then(|| (self.now(), self.pc()));
                return Ok(RunResult::Completed);
            }
        }
    }

    fn record_exit(&mut self, exit: Exit) -> RunResult {
        self.exit = Some(exit);
        RunResult::Exited(exit.code())
    }
}
