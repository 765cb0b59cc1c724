//! Records a session's sound.

use beamcheck_machines::{Cycles, SoundChipState, SoundLog, SoundWrite};
use beamcheck_sound::{FrameWrite, Sound};

use super::Session;
use crate::{Error, Program, Result};

/// The time at which the log was started, and the chips then.
#[derive(Clone)]
pub(super) struct SoundOrigin {
    time: Cycles,
    chips: Vec<SoundChipState>,
    /// The start of the latest step that ran the machine.
    step_start: Option<SoundMark>,
}

/// The start of a span of sound.
#[derive(Clone, Copy, Debug)]
pub struct SoundMark {
    time: Cycles,
    write_count: usize,
    frame_count: u64,
    frame_end: Cycles,
}

impl Program {
    /// Fails unless its machine has a sound chip.
    #[doc(hidden)]
    pub fn require_sound(&self) -> Result<()> {
        match self.machine().list_sound_chips().is_empty() {
            true => Err(Error::new(format!(
                "the machine `{}` has no sound",
                self.model().name
            ))),
            false => Ok(()),
        }
    }
}

impl Session {
    /// Starts to log sound, unless that has begun, and returns the present moment for
    /// [`capture_sound`](Self::capture_sound). An envelope that was running before the first call
    /// is heard as restarting then.
    pub fn mark_sound(&mut self) -> SoundMark {
        let (time, machine) = (self.now(), &mut self.machine);
        self.sound_origin.get_or_insert_with(|| {
            let chips = machine.list_sound_chips();
            SoundOrigin {
                time,
                chips,
                step_start: None,
            }
        });
        let write_count = machine.sound_log().map_or(0, |log| {
            log.is_enabled = true;
            log.writes.len()
        });
        SoundMark {
            time,
            write_count,
            frame_count: machine.frames(),
            frame_end: machine.frame_end().unwrap_or(time),
        }
    }

    /// The sound from `start` until now.
    pub fn capture_sound(&mut self, start: SoundMark) -> Result<Sound> {
        self.program.require_sound()?;
        let end = self.mark_sound();
        let origin = self.sound_origin.as_ref().expect("`mark_sound` sets it");
        let log = self.machine.sound_log().expect("the machine has sound");
        if log.has_overflowed {
            let limit = SoundLog::MAX_LENGTH;
            return Err(Error::new(format!(
                "a run may log at most {limit} writes to sound chips"
            )));
        }
        let (earlier, current) = (log.writes.split_at_checked(start.write_count))
            .filter(|_| origin.time <= start.time && start.time <= end.time)
            .ok_or_else(|| Error::new("this mark is not from this session's past"))?;
        let shift = |write: &SoundWrite, origin: Cycles| SoundWrite {
            time: Cycles(write.time.0.saturating_sub(origin.0)),
            ..*write
        };
        // Frames have a constant length, though not a whole number of cycles.
        let frame_count = end.frame_count - start.frame_count;
        let total_cycles = (end.frame_end - start.frame_end).0.max(1);
        let find_frame = |time: Cycles| {
            let elapsed = time.0.checked_sub(start.frame_end.0);
            elapsed.map_or(0, |elapsed| {
                (1 + elapsed * frame_count / total_cycles).min(frame_count)
            })
        };
        let writes = current.iter().map(|write| FrameWrite {
            frame: find_frame(write.time) as u32,
            write: shift(write, start.time),
        });
        Ok(Sound {
            cycles_per_second: self.program.cycles_per_second(),
            length: end.time - start.time,
            chips: origin.chips.clone(),
            lead_time: start.time - origin.time,
            earlier_writes: earlier
                .iter()
                .map(|write| shift(write, origin.time))
                .collect(),
            writes: writes.collect(),
        })
    }

    /// Removes and returns the writes since the previous call, for synthesis in real time. The first
    /// call starts the log. Marks from before a call are invalid after it.
    pub fn take_sound_writes(&mut self) -> Vec<SoundWrite> {
        self.sound_origin = None;
        self.machine.sound_log().map_or_else(Vec::new, |log| {
            (log.is_enabled, log.has_overflowed) = (true, false);
            std::mem::take(&mut log.writes)
        })
    }

    /// If sound is logged, makes this the start of [`capture_step_sound`](Self::capture_step_sound).
    pub(crate) fn mark_step_sound(&mut self) {
        let mark = self.sound_origin.is_some().then(|| self.mark_sound());
        if let Some(origin) = &mut self.sound_origin {
            origin.step_start = mark;
        }
    }

    /// The sound of the latest step that ran the machine, if there is one.
    pub(crate) fn capture_step_sound(&mut self) -> Result<Option<Sound>> {
        let start = self
            .sound_origin
            .as_ref()
            .and_then(|origin| origin.step_start);
        start.map(|start| self.capture_sound(start)).transpose()
    }
}
