//! Scenarios: tests of a program, written in TOML.
//!
//! [`Scenario`] is one file. [`Suite`] finds many, and runs them in parallel.

mod build;
mod context;
mod data;
mod declaration;
mod definition;
mod explore;
mod failure;
mod goldens;
mod instrumentation;
mod interpreter;
mod names;
mod node;
mod outcome;
mod proof;
mod runner;
#[cfg(test)]
mod schema_tests;
mod sound;
mod sound_goldens;
mod step;
mod step_parser;
mod suite;
mod test_prefix;

#[doc(hidden)]
pub use self::build::run_in_shell;
pub use self::definition::{Check, Scenario};
#[doc(hidden)]
pub use self::explore::ExploreCheck;
pub use self::goldens::{Golden, GoldenChange};
pub use self::outcome::{
    Comparison, Figure, FrameOutcome, MAX_AUDIO_SECONDS, Outcome, ScenarioOutcome, SoundOutcome,
};
pub use self::runner::{RunOptions, Runner};
#[doc(hidden)]
pub use self::step::{Action, Step};
pub use self::suite::{Selection, Shard, Suite};
#[doc(hidden)]
pub use self::test_prefix::TestPrefix;
