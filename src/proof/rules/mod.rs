//! The rules that keep a proof from depending on anything but its inputs. They apply after any search.

mod hazards;
mod interrupts;
mod registers;
mod rerun;
mod silent_stores;
mod uninitialised;

pub use self::rerun::Run;
use super::assignment::NamedAssignment;
use crate::{Error, Result};

/// What the rules about registers found.
pub struct RegisterDependencies {
    /// The error, if the result depends on an incoming carry that nothing specifies.
    pub carry_error: Option<Error>,
    /// The registers that are not inputs and that the result depends on.
    pub registers: NamedAssignment,
}

/// Applies every rule to `run`. They add hazards and notes to it, and may replace its statistics.
pub fn apply(run: &mut Run<'_>) -> Result<RegisterDependencies> {
    let mut carry_error = None;
    // A search that was not finished has counterexamples, so the proof fails anyway.
    if run.is_complete {
        interrupts::apply(run)?;
        interrupts::note_stolen_cycles(run)?;
        uninitialised::apply(run)?;
        hazards::replay_extreme_calls(run);
        silent_stores::check(run)?;
        carry_error = registers::check_carry(run)?;
    }
    Ok(RegisterDependencies {
        registers: registers::list_dependencies(run, carry_error.is_some()),
        carry_error,
    })
}
