//! Explains a machine's fault by replaying the run, so that a run without one records nothing.

use std::sync::Arc;

use beamcheck_machines::{Cycles, Fault, Machine, Snapshot, StopReason};

use super::Session;
use crate::Error;
use crate::program::MappedAddress;

/// How many cycles before a fault are replayed one instruction at a time.
const STEPPED_CYCLES: u64 = 200_000;
/// An older replay point is replaced, which bounds the replay of earlier operations.
const MAX_REPLAY_POINT_AGE: Cycles = Cycles(10_000_000);

/// An earlier state from which running alone leads to the current one.
#[derive(Clone)]
pub(super) enum ReplayPoint {
    /// The session has changed the machine since the last one.
    Invalid,
    /// The session keeps none.
    Disabled,
    Boot,
    Snapshot(Arc<Snapshot>, Cycles),
}

impl ReplayPoint {
    pub fn invalidate(&mut self) {
        if !matches!(self, Self::Disabled) {
            *self = Self::Invalid;
        }
    }
}

impl Session {
    /// Takes a snapshot if the replay point is invalid or too old.
    pub(super) fn update_replay_point(&mut self) {
        let time = match self.replay_point {
            ReplayPoint::Invalid => None,
            ReplayPoint::Disabled => return,
            ReplayPoint::Boot => Some(self.program.machine().now()),
            ReplayPoint::Snapshot(_, time) => Some(time),
        };
        let is_usable = time.is_some_and(|time| self.now() - time <= MAX_REPLAY_POINT_AGE);
        // A bare machine has no firmware, and so no faults.
        if !is_usable && !self.program.is_bare() {
            self.replay_point = ReplayPoint::Snapshot(self.machine.snapshot().into(), self.now());
        }
    }

    pub(super) fn explain_fault(&self, fault: Fault) -> Error {
        let program = &self.program;
        let mut error = match fault {
            Fault::UnhandledBreak { address } => {
                let (error, address) = (
                    Error::failed(fault.to_string()).with_addresses([address]),
                    program.map_address(self.machine(), address),
                );
                // A BRK outside the source is the result of a jump, which is then the line to show.
                if let Some(source_span) = program.find_source_span(address) {
                    return (error.label(source_span, "the byte here is $00 now"))
                        .note(format!("that is {}, at cycle {}", program.symbolize(address), self.now()))
                        .help("check for a write over this code, a missing RTS or JMP, or a jump to an invalid target");
                }
                error
            }
            Fault::EndlessWait { .. } => Error::new(fault.to_string()),
            Fault::UnsupportedDriveUse { .. } => Error::new(fault.to_string())
                .help("load through the KERNAL's file calls, or test a cartridge build"),
            _ if program.model().roms.is_empty() => Error::new(fault.to_string()),
            _ => Error::new(fault.to_string())
                .help("give the real firmware with `--rom`, or `rom` in a scenario"),
        };
        if let Some(pc) = self.find_last_program_instruction() {
            error = (error.label(program.find_source_span(pc), "the program left from here")).note(
                format!(
                    "it came from {}, by cycle {}",
                    program.symbolize(pc),
                    self.now()
                ),
            );
        }
        error
    }

    fn restore_replay_point(&self) -> Option<Box<dyn Machine>> {
        match &self.replay_point {
            ReplayPoint::Invalid | ReplayPoint::Disabled => None,
            ReplayPoint::Boot => Some(self.program.machine().clone_boxed()),
            ReplayPoint::Snapshot(snapshot, _) => {
                let mut machine = self.machine.clone_boxed();
                machine.restore(snapshot);
                Some(machine)
            }
        }
    }

    fn find_last_program_instruction(&self) -> Option<MappedAddress> {
        let (mut machine, end) = (self.restore_replay_point()?, self.now());
        let start = Cycles(end.0.saturating_sub(STEPPED_CYCLES));
        if start > machine.now() {
            machine.run(start, None);
        }
        // A gap between two parts of a source is loaded too, but it has no line to show.
        let has_lines = self.program.lines().iter().next().is_some();
        let is_in_program = |&pc: &MappedAddress| match has_lines {
            true => self.program.find_line(pc).is_some(),
            false => self.program.contains(pc),
        };
        let mut last_pc = None;
        while machine.now() < end {
            let pc = self.program.map_address(&*machine, machine.cpu().pc());
            last_pc = Some(pc).filter(is_in_program).or(last_pc);
            if machine.run(machine.now() + Cycles(1), None) != StopReason::Time {
                break;
            }
        }
        last_pc
    }
}
