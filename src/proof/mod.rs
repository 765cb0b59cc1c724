//! Proofs: a routine, checked for every value of its inputs.
//!
//! ```
//! use beamcheck::{Program, Proof};
//!
//! let program = Program::assemble("z80", "
//! RightEdge: add a,8
//!            ret
//! ")?;
//! let proof = Proof::of("RightEdge").for_all("A").expect("after(A) == A + 8");
//! let report = proof.run(&program.start())?;
//! assert_eq!(report.summary(), "8 counterexamples in 256 inputs");
//! proof.assume("A < 248").run(&program.start())?.require()?;
//! # Ok::<(), beamcheck::Error>(())
//! ```

mod assignment;
mod builder;
mod cause;
mod concrete;
mod context;
mod count;
mod distribution;
mod frame_condition;
mod hazard_replay;
mod input;
mod input_rules;
mod map;
mod observations;
mod report;
mod rules;
mod search;
mod specification;
mod statistics;
mod symbolic;
mod timing;
mod trace;

pub use self::assignment::{NamedAssignment, NamedValue};
pub use self::builder::{
    DEFAULT_LIMIT, DEFAULT_MAX_SECONDS, MAX_LIMIT, Proof, Reference, Strategy,
};
pub use self::cause::Cause;
use self::context::{ProofContext, Setup};
pub use self::count::Count;
#[doc(hidden)]
pub use self::input::split_entry;
pub use self::map::CounterexampleMap;
pub use self::report::{Bucket, Group, Measurement, ProofReport};
use self::specification::Specification;
pub use self::statistics::Failure;
use crate::{Program, Result, Session};

impl Proof {
    /// Fails if any name, range or expression in it is invalid for `program`. The reference routine
    /// is validated against its own program.
    pub fn validate(&self, program: &Program) -> Result<()> {
        Specification::new(self, program)?;
        if let Some((proof, session)) = self.to_reference_proof() {
            Specification::new(&proof, session.map_or(program, Session::program))?;
        }
        Ok(())
    }

    /// Checks every input, each from the state of `session`. [`ProofReport::require`] says whether
    /// the proof holds. A session that has run or been poked must have been
    /// [watching hazards](Session::watch_hazards) for uninitialised memory to be checked.
    pub fn run(&self, session: &Session) -> Result<ProofReport> {
        self.run_with_progress(session, &|_| {})
    }

    /// As [`run`](Self::run), periodically calling `on_progress` with the completed fraction of the search.
    pub fn run_with_progress(
        &self,
        session: &Session,
        on_progress: &(dyn Fn(f64) + Sync),
    ) -> Result<ProofReport> {
        let mut run = rules::Run::start(self, session, on_progress)?;
        let carry = rules::apply(&mut run)?;
        ProofReport::new(run, carry)
    }

    /// If every input has one value, a line for each instruction of that call, with the registers
    /// that it changed. Otherwise no lines.
    pub fn trace(&self, session: &Session) -> Result<Vec<String>> {
        if Specification::new(self, session.program())?.count_assignments() != 1_u8.into() {
            return Ok(Vec::new());
        }
        trace::format_trace(&ProofContext::new(self, session, &Setup::default())?)
    }
}
