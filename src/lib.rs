//! Cycle-accurate tests and proofs for Z80 and 6502 programs.
//!
//! A [`Program`] is a source or binary, loaded into its machine. A [`Session`] runs it.
//!
//! ```
//! let program = beamcheck::Program::assemble("z80", "
//!         org $8000
//! Double: add a,a
//!         ret
//! ")?;
//! let mut session = program.start();
//! session.set_register("A", 21)?;
//! let cycles = session.call("Double")?;
//! assert_eq!((session.register("A")?, cycles.0), (42, 14));
//! # Ok::<(), beamcheck::Error>(())
//! ```
//!
//! The default feature `cli` builds the command. The library does not need it.

mod animation;
mod choice;
pub mod coverage;
mod error;
pub mod explore;
#[doc(hidden)]
pub mod expression;
mod files;
#[doc(hidden)]
mod formula;
mod frame;
pub mod hazards;
mod paged_vec;
pub mod profile;
pub mod program;
pub mod proof;
#[doc(hidden)]
pub mod report;
pub mod scenario;
pub mod session;
pub mod taint;
mod text;
pub mod trace;
mod visibility;

pub use beamcheck_machines as machines;
pub use beamcheck_machines::Cycles;
pub use beamcheck_sound as sound;

pub use animation::Animation;
pub use error::{Error, ErrorKind, Result};
pub use files::Files;
pub use formula::SpannedText;
pub use frame::{Crop, Frame, Hash};
pub use program::{Location, MachineSetting, MappedAddress, Program, ProgramOptions, Symbols};
pub use proof::Proof;
pub use session::Session;
pub use text::{SourceSpan, TextFile};

// Hidden items are public only for the command, the fuzz targets and the integration tests.
#[doc(hidden)]
pub use {
    choice::Choice,
    files::{MAX_FILE_SIZE, write_atomically},
    formula::BoundExpression,
};
