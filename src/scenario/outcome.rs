//! The results of checks.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use beamcheck_sound::{Sound, Timing};

use super::goldens::{Golden, GoldenChange};
use crate::coverage::Coverage;
use crate::hazards::Hazard;
use crate::profile::Profile;
use crate::session::Recording;
use crate::{Cycles, Error};

/// The result of one test, proof or exploration.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The check's name.
    pub name: String,
    /// Why it failed. There are none if it passed.
    pub errors: Vec<Error>,
    /// A one-line summary of the report of a proof or an exploration.
    pub summary: Option<String>,
    /// One-line warnings that do not fail it.
    pub notes: Vec<String>,
    /// A `[[test]]` table that repeats the sequence that an exploration found.
    pub test: Option<String>,
    /// How long it took.
    pub duration: Duration,
    /// Each frame that it compared.
    pub frames: Vec<FrameOutcome>,
    /// Each sound that it compared.
    pub sounds: Vec<SoundOutcome>,
    /// Other images for the report.
    pub figures: Vec<Figure>,
    /// Histograms for the report, drawn as text.
    pub charts: Vec<String>,
    /// The hazards that its steps raised. Those that it does not allow are among the errors too.
    pub hazards: Vec<Hazard>,
    /// The profile of its own steps, if [requested](super::RunOptions).
    pub profile: Option<Profile>,
    /// The lines that its steps ran, if requested.
    pub coverage: Coverage,
    /// Its run, if requested.
    pub recording: Option<Recording>,
    /// The time at which its own steps began, or 0 if `setup` failed.
    pub start: Cycles,
}

impl Outcome {
    /// Whether it has no errors.
    pub fn passed(&self) -> bool {
        self.errors.is_empty()
    }

    /// Every error, as plain text.
    pub fn message(&self) -> String {
        let errors: Vec<_> = self.errors.iter().map(Error::to_string).collect();
        errors.join("\n\n")
    }
}

/// A frame that a step compared.
#[derive(Clone, Debug)]
pub struct FrameOutcome {
    /// The name in the step.
    pub name: String,
    /// Its hash, and what that depends on.
    pub actual: Golden,
    /// Whether it is compared with a stored golden, rather than the step's own `sha256`.
    pub is_stored: bool,
    /// Whether its hash is the expected one.
    pub matches: bool,
    /// The frame as a PNG, if it differs or [images were requested](super::RunOptions).
    pub png: Option<Vec<u8>>,
    /// If it differs from a stored image, how.
    pub comparison: Option<Comparison>,
}

/// The audio of a failure or of a report is cut off after this long.
pub const MAX_AUDIO_SECONDS: u32 = 30;

/// A sound that a step compared.
#[derive(Clone, Debug)]
pub struct SoundOutcome {
    /// The name in the step.
    pub name: String,
    /// How it was compared.
    pub timing: Timing,
    /// Whether it has a golden, and matches it.
    pub matches: bool,
    /// The sound of the step.
    pub actual: Arc<Sound>,
    /// Its golden.
    pub expected: Option<Arc<Sound>>,
}

/// How a frame differs from its golden image.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The golden, as a PNG.
    pub expected: Vec<u8>,
    /// A PNG with the pixels that differ in red.
    pub difference: Vec<u8>,
}

/// An image with a caption.
#[derive(Clone, Debug)]
pub struct Figure {
    /// What it shows.
    pub caption: String,
    /// The image.
    pub png: Vec<u8>,
}

/// The results of the selected checks of one scenario.
#[derive(Clone, Debug, Default)]
pub struct ScenarioOutcome {
    /// Its file.
    pub path: PathBuf,
    /// Why it could not be loaded, or its goldens could not be written.
    pub error: Option<Error>,
    /// Each check that ran.
    pub checks: Vec<Outcome>,
    /// Warnings that fail no check.
    pub warnings: Vec<Error>,
    /// The changes that blessing made.
    pub golden_changes: Vec<GoldenChange>,
    /// The program's sources, as far as they are known.
    pub sources: Vec<PathBuf>,
    /// The assembler that built the program, if that is a source.
    pub assembler: Option<crate::program::Assembler>,
}

impl ScenarioOutcome {
    /// The coverage of all checks in these scenarios together.
    pub fn coverage(scenarios: &[Self]) -> Coverage {
        let mut sum = Coverage::default();
        let checks = scenarios.iter().flat_map(|scenario| &scenario.checks);
        checks.for_each(|check| sum.merge(&check.coverage));
        sum
    }

    /// How many checks passed.
    pub fn passed(&self) -> usize {
        self.checks.iter().filter(|check| check.passed()).count()
    }

    /// How many checks failed. An [`error`](Self::error) counts as one.
    pub fn failed(&self) -> usize {
        self.checks.len() - self.passed() + usize::from(self.error.is_some())
    }
}
