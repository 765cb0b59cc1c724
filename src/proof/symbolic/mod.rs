//! Executes the routine for all inputs at once, into a circuit, and queries the solver about it.
//!
//! The circuit models the sandbox: the CPU and memory without chips. Inputs for which that is not
//! exact are *delegated* to the concrete executor. Every input that the solver returns is replayed
//! there too, and a disagreement is an error.

mod call;
mod coverage;
mod delegation;
mod frame;
mod influence;
mod machine_timing;
mod memory;
mod outcome;
mod registers;
mod space;
mod summary;
mod undefined_memory;

use beamcheck_solver::Bit;

use self::call::{Calls, Variables};
pub use self::influence::{Goal, Influence};
use self::machine_timing::MachineTiming;
use self::outcome::SymbolicOutcome;
use self::space::InputSpace;
use super::concrete::Executor;
use super::context::ProofContext;
use super::observations::Observations;
use crate::Result;

/// The circuit of one proof.
pub struct Model {
    space: InputSpace,
    calls: Calls,
    /// For the routine, and for the reference routine if there is one.
    timings: Vec<MachineTiming>,
    outcome: SymbolicOutcome,
    observations: Observations,
}

impl Model {
    /// Builds the circuit of `context`. Building it, and each later search, may take about
    /// `max_seconds`. `None` if the proof needs the chips for every input, or is too costly.
    pub fn build(context: &ProofContext, max_seconds: f64) -> Result<Option<Self>> {
        let mut space = InputSpace::new(context.inputs(), max_seconds);
        let Some(calls) = Calls::execute(&mut space, context, &Variables::default()) else {
            return Ok(None);
        };
        if calls.has_undefined_assumption != Bit::FALSE {
            match space.find(calls.has_undefined_assumption) {
                space::Found::None => {}
                space::Found::Unknown => return Ok(None),
                space::Found::Some(witness) => {
                    // The executor describes the error.
                    Executor::new(context).run(&space.to_assignment(context, &witness))?;
                    return Ok(None);
                }
            }
        }
        let (mut observations, mut timings) = (Observations::default(), Vec::new());
        for (context, call) in calls.with_contexts(context) {
            match machine_timing::measure(&mut space, context, call, &mut observations)? {
                Some(timing) => timings.push(timing),
                None => return Ok(None),
            }
        }
        let Some(outcome) = SymbolicOutcome::lower(&mut space, context, &calls, &timings) else {
            return Ok(None);
        };
        Ok(Some(Self {
            space,
            calls,
            timings,
            outcome,
            observations,
        }))
    }
}
