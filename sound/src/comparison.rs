//! Finds the first difference between two sounds.

use beamcheck_machines::SoundChip;

use crate::beeper_pitch::compare_pitches;
use crate::names::describe_register;
use crate::recording::{FrameWrite, Sound};

/// How exactly the times of writes must match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// Each write is in the same frame, and the beeper has the same pitches.
    #[default]
    Frames,
    /// Each write and edge is in the same cycle.
    Cycles,
}

/// The first difference between two sounds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Counted from 0 at the start of the sounds.
    pub frame: u32,
    /// What the expected sound has there.
    pub expected: String,
    /// What the actual sound has.
    pub actual: String,
}

impl Sound {
    /// Compares this sound with the `expected` one.
    pub fn find_mismatch(&self, expected: &Self, timing: Timing) -> Option<Mismatch> {
        let is_pitched =
            |entry: &FrameWrite| timing == Timing::Frames && entry.write.chip == SoundChip::Beeper;
        let split = |sound: &Self| -> (Vec<_>, Vec<_>) {
            sound.writes.iter().copied().partition(is_pitched)
        };
        let ((expected_edges, expected_writes), (actual_edges, actual_writes)) =
            (split(expected), split(self));
        let mismatches = [
            compare_writes(&expected_writes, &actual_writes, timing),
            compare_pitches((&expected_edges, expected), (&actual_edges, self)),
        ];
        mismatches
            .into_iter()
            .flatten()
            .min_by_key(|mismatch| mismatch.frame)
    }
}

fn compare_writes(
    expected: &[FrameWrite],
    actual: &[FrameWrite],
    timing: Timing,
) -> Option<Mismatch> {
    let get_key = |entry: &FrameWrite| {
        let FrameWrite { frame, write } = *entry;
        let time = if timing == Timing::Cycles {
            write.time.0
        } else {
            frame.into()
        };
        (time, write.chip, write.register, write.value)
    };
    let pair = (0..expected.len().max(actual.len()))
        .map(|index| [expected.get(index), actual.get(index)])
        .find(|[expected, actual]| expected.map(get_key) != actual.map(get_key))?;
    let describe = |entry: Option<&FrameWrite>| {
        let Some(&FrameWrite { frame, write }) = entry else {
            return "no more writes".to_owned();
        };
        let register = describe_register(write.chip, write.register);
        let cycle = match timing {
            Timing::Cycles => format!(", cycle {} of the step", write.time.0),
            Timing::Frames => String::new(),
        };
        format!("${:02X} to {register} in frame {frame}{cycle}", write.value)
    };
    Some(Mismatch {
        frame: pair.iter().flatten().map(|entry| entry.frame).min()?,
        expected: describe(pair[0]),
        actual: describe(pair[1]),
    })
}
