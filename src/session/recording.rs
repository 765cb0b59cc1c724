//! Logs what a session does to its machine, so that a run can be replayed with monitors that it did
//! not have. A run that is never replayed pays only for the log.

use std::fmt;
use std::sync::Arc;

use beamcheck_machines::{Cpu, Cycles, Key, Machine};

use super::Session;
use super::fault::ReplayPoint;
use super::monitor::SessionEvent;
use super::stop::{RunResult, StopCondition};
use crate::Program;

/// A longer log starts again from the current state, which bounds its memory.
const MAX_LOG_LENGTH: usize = 1 << 20;

/// Every change to a machine other than running it.
#[derive(Clone)]
pub(super) enum Input {
    Key(Key, bool),
    Poke(u16, u8),
    Cpu(Box<Cpu>),
    DebugCartridge,
    /// No change, but the reason for the preceding ones.
    Event(SessionEvent),
}

#[derive(Clone, Default)]
pub(super) struct InputLog {
    /// The machine before the first entry, unless that is the program's boot state.
    start: Option<Arc<dyn Machine>>,
    entries: Vec<(Cycles, Input)>,
}

/// A session's run, which can be replayed exactly.
#[derive(Clone)]
pub struct Recording {
    program: Program,
    log: InputLog,
    end: Cycles,
    frame_count: u64,
}

/// The inputs of a [`Recording`] that a replay has yet to apply.
pub struct Playback<'a>(&'a [(Cycles, Input)]);

impl Session {
    pub(super) fn apply(&mut self, input: Input) {
        self.replay_point.invalidate();
        match input {
            Input::Key(key, is_pressed) => self.machine.set_key(key, is_pressed),
            Input::Poke(address, byte) => {
                self.machine.poke(address, byte);
                self.has_poked = true;
                (self.monitors).notify(SessionEvent::Poked(address), &*self.machine);
            }
            Input::Cpu(ref cpu) => self.machine.set_cpu(**cpu),
            Input::DebugCartridge => self.machine.enable_debug_cartridge(),
            Input::Event(event) => self.monitors.notify(event, &*self.machine),
        }
        match &mut self.input_log {
            Some(log) if log.entries.len() < MAX_LOG_LENGTH => {
                log.entries.push((self.machine.now(), input));
            }
            Some(_) => self.restart_input_log(),
            None => {}
        }
    }

    fn restart_input_log(&mut self) {
        self.input_log = Some(InputLog {
            start: Some(self.machine.clone_boxed().into()),
            entries: Vec::new(),
        });
    }

    /// Its run so far. There is none after [`restore`](Self::restore), or in a
    /// [clone without monitors](Self::clone_without_monitors).
    pub fn to_recording(&self) -> Option<Recording> {
        Some(Recording {
            program: self.program.clone(),
            log: self.input_log.clone()?,
            end: self.now(),
            frame_count: self.machine.frames(),
        })
    }
}

impl Recording {
    /// The time at which it ends.
    pub fn end(&self) -> Cycles {
        self.end
    }

    /// The number of frames that have ended by then.
    pub fn frame_count(&self) -> u64 {
        self.frame_count
    }

    /// Whether it has the whole run.
    pub(crate) fn starts_at_boot(&self) -> bool {
        self.log.start.is_none()
    }

    /// A session without monitors at the start of the recording, and the playback that drives it.
    pub fn replay(&self) -> (Session, Playback<'_>) {
        let mut session = self.program.start();
        if let Some(start) = &self.log.start {
            session.machine = start.clone_boxed();
        }
        (session.input_log, session.replay_point) = (None, ReplayPoint::Disabled);
        (session, Playback(&self.log.entries))
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} to cycle {}", self.program, self.end)
    }
}

impl Playback<'_> {
    /// Runs `session` to `time`, with the inputs before that time. Returns false if the program
    /// ends or faults first.
    pub fn run_to(&mut self, session: &mut Session, time: Cycles) -> bool {
        while let Some(&(input_time, _)) = self.0.first().filter(|entry| entry.0 < time) {
            if !session.run_to(input_time) {
                return false;
            }
            self.apply_due_inputs(session);
        }
        session.run_to(time)
    }

    /// Applies the inputs of the current time.
    pub fn apply_due_inputs(&mut self, session: &mut Session) {
        while let Some(((_, input), rest)) =
            (self.0.split_first()).filter(|((time, _), _)| *time <= session.now())
        {
            session.apply(input.clone());
            self.0 = rest;
        }
    }

    /// Runs `session` to the end of the frame in progress. Returns false if it does not get there.
    pub fn run_frame(&mut self, session: &mut Session) -> bool {
        let frame_count = session.machine.frames();
        while session.machine.frames() == frame_count {
            let Some(end) = session.machine.frame_end() else {
                return false;
            };
            if !self.run_to(session, end) {
                return false;
            }
        }
        session.last_frame_end = Some(session.now());
        true
    }
}

impl Session {
    fn run_to(&mut self, time: Cycles) -> bool {
        self.now() >= time || {
            let timeout = time - self.now();
            let result =
                self.run_until_condition(StopCondition::Never, timeout, &mut |_| Ok(false));
            matches!(result, Ok(RunResult::Timeout)) || self.now() >= time
        }
    }
}
