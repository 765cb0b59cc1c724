//! Combined waveforms.
//!
//! Selecting several waveforms connects the 12 output lines to each other, so a low line also
//! drains the others. In this model each low line loads every other line, by an amount that falls
//! geometrically with their distance, and a line is high only while its load is below its drive.
//!
//! Each combination has five parameters. Those without noise were fitted by a random search to the
//! OSC3 samples of one chip of each revision.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/resid-test>

use crate::Revision;
use crate::registers::{NOISE, PULSE, SAWTOOTH, TRIANGLE};

const LINE_COUNT: usize = 12;
/// The lines, padded to a size that vectorises.
type Margins = [i16; 16];

/// The drive of line 4, the lowest in OSC3. Loads have the same unit.
const DRIVE: i32 = 1000;

/// The load from a low line on its neighbour, and the percentage of it that reaches each next line.
#[derive(Clone, Copy)]
struct Load(i32, i32);

impl Load {
    const fn at_distance(self, distance: usize) -> i32 {
        match distance {
            0 | 1 => self.0,
            _ => self.at_distance(distance - 1) * self.1 / 100,
        }
    }
}

/// For each nibble of the lines and each of its values, a term of every line's drive minus its load.
pub(crate) struct Coupling([[Margins; 16]; 3]);

impl Coupling {
    /// `upward` is the load on higher lines, and `drive_slope` the extra drive of each higher line.
    const fn new(upward: Load, downward: Load, drive_slope: i32) -> Self {
        let mut terms = [[[0; 16]; 16]; 3];
        let mut index = 0;
        while index < 3 * 16 * LINE_COUNT {
            let (nibble, value, line) = (index % 3, index / 3 % 16, index / (3 * 16));
            let mut margin = match nibble {
                0 => DRIVE + drive_slope * (line as i32 - 4),
                _ => 0,
            };
            let mut source = nibble * 4;
            while source < nibble * 4 + 4 {
                if value >> (source % 4) & 1 == 0 {
                    let load = if source < line { upward } else { downward };
                    margin -= load.at_distance(source.abs_diff(line));
                }
                source += 1;
            }
            terms[nibble][value][line] = margin as i16;
            index += 1;
        }
        Self(terms)
    }

    /// The coupling while at least two `waveforms` are selected. Noise is one of them only with the
    /// pulse alone.
    #[inline]
    pub fn select(revision: Revision, waveforms: u8) -> &'static Self {
        let couplings = match revision {
            Revision::Mos6581 => &MOS_6581,
            Revision::Mos8580 => &MOS_8580,
        };
        &couplings[match waveforms {
            SAWTOOTH_TRIANGLE => 0,
            PULSE_TRIANGLE => 1,
            PULSE_SAWTOOTH => 2,
            NOISE_PULSE => 4,
            _ => 3,
        }]
    }

    /// The lines that stay high, of those that the waveforms drive high.
    #[inline]
    pub fn apply(&self, driven: u16) -> u16 {
        let [low, middle, high] =
            [0, 1, 2].map(|nibble| &self.0[nibble][usize::from(driven >> (4 * nibble) & 15)]);
        let is_high = |line: usize| low[line] + middle[line] + high[line] > 0;
        driven & (0..16).fold(0, |lines, line| lines | u16::from(is_high(line)) << line)
    }
}

pub(crate) const SAWTOOTH_TRIANGLE: u8 = SAWTOOTH | TRIANGLE;
const PULSE_TRIANGLE: u8 = PULSE | TRIANGLE;
const PULSE_SAWTOOTH: u8 = PULSE | SAWTOOTH;
pub(crate) const NOISE_PULSE: u8 = NOISE | PULSE;

// In order: sawtooth and triangle; pulse and triangle; pulse and sawtooth; all three; noise and
// pulse. In the last, a low line drains the two lines above it on a 6581, and one on an 8580.
// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/wf12nsr>
static MOS_6581: [Coupling; 5] = [
    Coupling::new(Load(889, 44), Load(893, 44), -75),
    Coupling::new(Load(363, 90), Load(397, 96), -6),
    Coupling::new(Load(382, 99), Load(373, 91), 73),
    Coupling::new(Load(333, 79), Load(683, 99), -29),
    Coupling::new(Load(2000, 50), Load(0, 0), 0),
];
static MOS_8580: [Coupling; 5] = [
    Coupling::new(Load(379, 37), Load(757, 71), -80),
    Coupling::new(Load(443, 69), Load(528, 90), -12),
    Coupling::new(Load(410, 68), Load(505, 94), -33),
    Coupling::new(Load(417, 67), Load(642, 91), -31),
    Coupling::new(Load(1000, 40), Load(0, 0), 0),
];
