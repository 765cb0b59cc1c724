//! Compares the beeper by its pitches, so that an interrupt or contention that delays one edge
//! does not count.

use crate::comparison::Mismatch;
use crate::recording::{FrameWrite, Sound};

/// A third of a semitone.
const PITCH_TOLERANCE: f64 = 0.02;
/// The ULA can delay an OUT by this many cycles.
const CYCLE_TOLERANCE: f64 = 7.0;
/// A longer time between edges than this fraction of a second is a rest.
const REST_FRACTION: u64 = 100;
/// A tone that the start or the end of a sound cuts can gain or lose one edge there.
const MAX_CUT_EDGES: usize = 1;

struct Edges<'a> {
    edges: &'a [FrameWrite],
    sound: &'a Sound,
}

impl Edges<'_> {
    fn to_tone_length(&self, cycles: u64) -> Option<u64> {
        (cycles <= u64::from(self.sound.cycles_per_second) / REST_FRACTION).then_some(cycles)
    }

    /// The cycles from edge `index` to the next, unless that is a rest.
    fn measure_interval(&self, index: usize) -> Option<u64> {
        let [first, second] = self.edges.get(index..)?.first_chunk()?;
        self.to_tone_length(second.write.time.0.saturating_sub(first.write.time.0))
    }

    /// The same, but an interval that is longer than two equal neighbours has been interrupted, and
    /// counts as theirs.
    fn measure_half_period(&self, index: usize) -> Option<u64> {
        let interval = self.measure_interval(index)?;
        let neighbours =
            match [1, -1].map(|offset| self.measure_interval(index.wrapping_add_signed(offset))) {
                [Some(next), Some(previous)] => Some((next, previous)),
                [Some(next), None] => self.measure_interval(index + 2).map(|other| (next, other)),
                [None, previous] => previous.zip(self.measure_interval(index.wrapping_sub(2))),
            };
        Some(match neighbours {
            Some((first, second)) if is_same_pitch(first, second) => interval.min(first),
            _ => interval,
        })
    }

    /// At how many of the sound's ends a tone may have been cut.
    fn count_cut_ends(&self) -> usize {
        let (Some(first), Some(last)) = (self.edges.first(), self.edges.last()) else {
            return 0;
        };
        let margins = [
            (first.write.time.0, 0),
            (
                self.sound.length.0.saturating_sub(last.write.time.0),
                self.edges.len().wrapping_sub(2),
            ),
        ];
        let is_cut = |&(margin, index): &(u64, usize)| {
            self.measure_interval(index)
                .is_some_and(|interval| margin <= interval)
        };
        margins.iter().filter(|margin| is_cut(margin)).count()
    }

    fn describe(&self, index: usize) -> String {
        match (self.edges.get(index), self.measure_half_period(index)) {
            (None, _) => "no more sound from the beeper".into(),
            (Some(edge), None) => format!(
                "an edge of the beeper and then a rest, in frame {}",
                edge.frame
            ),
            (Some(edge), Some(cycles)) => {
                let hertz = f64::from(self.sound.cycles_per_second) / (2 * cycles.max(1)) as f64;
                format!("the beeper at {hertz:.1} Hz in frame {}", edge.frame)
            }
        }
    }

    /// Whether `other` has the pitch of edge `index` at most `max_shift` edges from it.
    fn has_match(&self, other: &Self, index: usize, max_shift: usize) -> bool {
        let half_period = self.measure_half_period(index);
        let starts_tone = self.measure_interval(index.wrapping_sub(1)).is_none();
        (index.saturating_sub(max_shift)..=index + max_shift).any(|other_index| {
            let Some(edge) = other.edges.get(other_index) else {
                return false;
            };
            let is_on_time =
                edge.frame.abs_diff(self.edges[index].frame) <= u32::from(!starts_tone);
            is_on_time
                && match (half_period, other.measure_half_period(other_index)) {
                    (Some(first), Some(second)) => is_same_pitch(first, second),
                    (first, second) => first == second,
                }
        })
    }
}

fn is_same_pitch(first: u64, second: u64) -> bool {
    first.abs_diff(second) as f64 <= CYCLE_TOLERANCE.max(PITCH_TOLERANCE * first.min(second) as f64)
}

/// Each argument is a sound's beeper writes, and that sound.
pub(crate) fn compare_pitches(
    expected: (&[FrameWrite], &Sound),
    actual: (&[FrameWrite], &Sound),
) -> Option<Mismatch> {
    let [expected, actual] = [expected, actual].map(|(edges, sound)| Edges { edges, sound });
    let max_shift = MAX_CUT_EDGES * expected.count_cut_ends().min(actual.count_cut_ends());
    let differs = |&index: &usize| {
        [(&expected, &actual), (&actual, &expected)]
            .iter()
            .any(|(own, other)| index < own.edges.len() && !own.has_match(other, index, max_shift))
    };
    let index = (0..expected.edges.len().max(actual.edges.len())).find(differs)?;
    let frames = [&expected, &actual].map(|side| side.edges.get(index).map(|edge| edge.frame));
    Some(Mismatch {
        frame: frames.into_iter().flatten().min()?,
        expected: expected.describe(index),
        actual: actual.describe(index),
    })
}
