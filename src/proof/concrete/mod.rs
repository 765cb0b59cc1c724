//! Calls the routine for one input at a time, on the emulator's own CPU core.

mod accumulator;
mod enumerate;
mod executor;
mod full_machine;
mod postcondition;

pub use self::enumerate::{CostEstimate, Enumeration, estimate_call_cost};
pub use self::executor::{Executor, WORK_PER_SECOND};
pub use self::postcondition::{CallResults, CallState, ReadListener};
