//! Runs instruction vectors against any Z80 or 6502 core, comparing every bus cycle.
//!
//! It reads SingleStepTests JSON (plain, gzip or zstd) and the Fuse emulator's Z80 tests, and has
//! 29,448 cases of its own, from transistor-level simulations, that also cover interrupts and RDY.
//!
//! ```
//! use beamcheck_vectors::{Runner, Source};
//!
//! let report = Runner::default().run(&Source::built_in())?;
//! assert_eq!(report.counts.to_string(), "29448 passed, 0 failed");
//! # Ok::<(), beamcheck_vectors::Error>(())
//! ```
//!
//! To check your own core, implement [`z80::Core`] or [`mos6502::Core`] and give it to
//! [`Runner::z80`] or [`Runner::mos6502`]. For a core in another language, use [`Runner::external`].

mod case;
mod case_runner;
mod cause;
mod error;
mod event;
mod external;
mod failure;
mod filter;
mod fuse;
mod input;
mod json;
pub mod mos6502;
mod opcode;
mod progress;
mod recorder;
mod registers;
mod report;
mod runner;
mod source;
pub mod z80;

pub use case::Pins;
pub use cause::{Cause, FailureGroup};
pub use error::{Error, FilePosition};
pub use event::{BusOperation, Event};
pub use external::{DEFAULT_TIMEOUT, ExternalCore};
pub use failure::{Difference, Failure, ProcessFault};
pub use filter::{Filter, KindFilter};
pub use opcode::{Kind, Opcode, Subject};
pub use progress::Progress;
pub use registers::Cpu;
pub use report::{Counts, Dispute, Report};
pub use runner::Runner;
pub use source::Source;
