//! Sound as a log of writes to a machine's sound chips: comparing two logs, and synthesising audio
//! from one.
//!
//! A log is exact. The audio is for listening: the analogue stages are approximations.

mod beeper_pitch;
mod chips;
mod comparison;
mod names;
mod recording;
mod synthesizer;

pub use comparison::{Mismatch, Timing};
pub use names::{Voice, list_voices};
pub use recording::{FrameWrite, Sound, VoiceLevels};
pub use synthesizer::{SAMPLE_RATE, Synthesizer};
