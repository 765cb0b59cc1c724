//! How a program ends itself, and what a session does about it.

use beamcheck_machines::Machine;

use super::Session;
use super::recording::Input;
use super::stop::{Exit, RunResult, StopCondition};
use crate::{Error, Result};

impl Session {
    /// The code with which the program ended itself, if it has.
    pub fn exit_code(&self) -> Option<u8> {
        self.exit.map(Exit::code)
    }

    /// Sets whether `frames`, `cycles`, `frame` and `type_text` stop at the program's end. By default
    /// they fail there, because the time that they were asked to run has not passed.
    pub fn set_exit_allowed(&mut self, is_allowed: bool) {
        self.is_exit_allowed = is_allowed;
    }

    /// Makes a write to the machine's exit register end the program: `$D7FF` on the C64.
    pub fn enable_debug_cartridge(&mut self) {
        self.apply(Input::DebugCartridge);
    }

    /// Enables the debug cartridge, runs until the program ends itself, and returns its exit code.
    pub fn finish(&mut self) -> Result<u8> {
        self.enable_debug_cartridge();
        match self.run_until_condition(StopCondition::Never, self.limit, &mut |_| Ok(false))? {
            RunResult::Exited(code) => Ok(code),
            result => Err(self.describe_incomplete(result, "the program did not end")),
        }
    }

    /// Fails if the program has ended.
    pub(crate) fn require_running(&self) -> Result<()> {
        let Some(code) = self.exit_code() else {
            return Ok(());
        };
        let time = match self.machine.framebuffer() {
            Some(_) => format!(
                "cycle {}, in frame {}",
                self.now(),
                self.machine.frames() + 1
            ),
            None => format!("cycle {}", self.now()),
        };
        Err(Error::failed(format!(
            "the program ended, with code {code}, before this finished"
        ))
        .note(format!("it ended at {time}"))
        .help(format!(
            "if it is meant to end, run it with `{{ exit = {code} }}`, or `finish` in Rust"
        )))
    }

    /// Fails if a run for a fixed time was cut short by the program's end, unless that is allowed.
    pub(super) fn check_early_exit(&self, result: RunResult) -> Result<()> {
        match result {
            RunResult::Exited(_) if !self.is_exit_allowed => self.require_running(),
            _ => Ok(()),
        }
    }

    /// If the program has returned to the firmware, a copy of the machine that has drawn a whole
    /// frame with its CPU stopped.
    pub(super) fn draw_after_exit(&self) -> Option<Box<dyn Machine>> {
        let Some(Exit::Returned(_)) = self.exit else {
            return None;
        };
        let mut machine = self.machine.clone_boxed();
        let mut cpu = self.program.machine().cpu();
        cpu.stop();
        machine.set_cpu(cpu);
        for _ in 0..2 {
            machine.frame_end().map(|end| machine.run(end, None));
        }
        Some(machine)
    }
}
