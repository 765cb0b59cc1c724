//! Decides whether the entry values of locations that are not inputs can affect a proof.
//!
//! The routine is executed again with variables in those locations. Gates are shared, so a result
//! that does not depend on them is the same gate as before, and needs no search.

use beamcheck_machines::RegisterId;
use beamcheck_mos6502::flag;
use beamcheck_solver::Bit;

use super::Model;
use super::call::{Calls, Variables, get_sandbox};
use super::machine_timing::MachineTiming;
use super::outcome::SymbolicOutcome;
use super::space::{Found, InputSpace};
use crate::expression::Lvalue;
use crate::proof::assignment::Assignment;
use crate::proof::context::{Overrides, ProofContext};

/// At most this many locations become variables.
const MAX_LOCATION_COUNT: usize = 8192;
/// An execution with variables may add this many times the circuit's gates, and this many more.
const GATE_LIMIT_FACTOR: usize = 3;
const EXTRA_GATE_COUNT: usize = 100_000;

/// What other entry values must not cause.
pub enum Goal {
    /// An input passes with some values and fails with others, or a call behaves differently on the bus.
    AnyChange,
    /// An input that passes fails instead, or a call behaves differently on the bus.
    NewFailure,
    /// The postcondition with this index is false after a call.
    PostconditionFailure(usize),
    /// A call changes one of these addresses, which are sorted.
    FrameViolation(Vec<u16>),
}

pub enum Influence {
    /// No values achieve the goal.
    None,
    /// No values achieve it in a call that returns, but some make a call time out.
    OnlyTimeouts,
    /// The circuit achieves it for this input with these values, in the order of the locations.
    Witness(Assignment, Overrides),
    /// The circuit cannot decide.
    Unknown,
}

/// Calls `analyse` with new variables for `locations`. `None` if there are too many.
pub fn with_variables<T>(
    space: &mut InputSpace,
    locations: &[Lvalue],
    analyse: impl FnOnce(&mut InputSpace, &Variables) -> T,
) -> Option<T> {
    if locations.len() > MAX_LOCATION_COUNT {
        return None;
    }
    let gate_limit = (1 + GATE_LIMIT_FACTOR) * space.circuit.gate_count() + EXTRA_GATE_COUNT;
    let declare = |&location: &Lvalue| {
        let is_status =
            matches!(location, Lvalue::Register(register) if register.word == RegisterId::Mos6502P);
        let create_bit = |index: u32| match 1_u16 << index {
            // These two bits do not exist in the CPU.
            mask if is_status && mask == u16::from(flag::U) => Bit::TRUE,
            mask if is_status && mask == u16::from(flag::B) => Bit::FALSE,
            _ => space.circuit.add_variable(),
        };
        (
            location,
            (0..location.bit_count()).map(create_bit).collect(),
        )
    };
    let variables: Variables = locations.iter().map(declare).collect();
    space.extra_variables = variables.iter().map(|(_, bits)| bits.clone()).collect();
    let max_gate_count = space.max_gate_count;
    space.max_gate_count = gate_limit.min(space.circuit.gate_count() + max_gate_count);
    let result = analyse(space, &variables);
    (space.extra_variables, space.max_gate_count) = (Vec::new(), max_gate_count);
    Some(result)
}

impl Model {
    /// Whether any entry values of `locations` achieve `goal`.
    pub fn find_influence(
        &mut self,
        context: &ProofContext,
        locations: &[Lvalue],
        goal: &Goal,
    ) -> Influence {
        let (sandbox, base) = (get_sandbox(context), &self.outcome);
        if (locations.iter().flat_map(|location| location.addresses()))
            .any(|address| !sandbox.can_read(address))
        {
            return Influence::Unknown;
        }
        let analyse = |space: &mut InputSpace, variables: &Variables| {
            let calls = Calls::execute(space, context, variables)?;
            let mut pairs = calls
                .with_contexts(context)
                .zip(self.calls.with_contexts(context));
            let has_same_activity = pairs.all(|((context, call), (_, base))| {
                call.has_same_activity(base, get_sandbox(context))
            });
            let timings = match has_same_activity {
                true => self.timings.clone(),
                false => (calls.with_contexts(context))
                    .map(|(_, call)| MachineTiming::of_cpu(&mut space.circuit, call))
                    .collect(),
            };
            let outcome = SymbolicOutcome::lower(space, context, &calls, &timings)?;
            let circuit = &mut space.circuit;
            let [base_fails, fails] =
                [base, &outcome].map(|outcome| outcome.lower_any_failure(circuit));
            let is_achieved = match goal {
                Goal::AnyChange => circuit.xor(base_fails, fails),
                Goal::NewFailure => circuit.and(!base_fails, fails),
                Goal::PostconditionFailure(index) => circuit.all([
                    outcome.returns,
                    base.postconditions[*index],
                    !outcome.postconditions[*index],
                ]),
                Goal::FrameViolation(addresses) => {
                    let violations = addresses
                        .iter()
                        .filter_map(|address| outcome.frame_violations.get(address));
                    let is_violated = circuit.any(violations.copied());
                    circuit.and(outcome.returns, is_violated)
                }
            };
            let is_achieved = circuit.all([base.is_covered, outcome.is_covered, is_achieved]);
            let has_new_timeout = circuit.and(
                calls.main.execution.timed_out,
                !self.calls.main.execution.timed_out,
            );
            let is_exact = base.is_delegated == Bit::FALSE && outcome.is_delegated == Bit::FALSE;
            let needs_same_activity = matches!(goal, Goal::AnyChange | Goal::NewFailure);
            Some(match space.find(is_achieved) {
                Found::Some(witness) => {
                    let get_override = |(location, bits): &(Lvalue, Vec<Bit>)| {
                        (*location, witness.get_bits(&space.circuit, bits) as u16)
                    };
                    let overrides = variables.iter().map(get_override).collect();
                    Influence::Witness(space.to_assignment(context, &witness), overrides)
                }
                Found::None if is_exact && (has_same_activity || !needs_same_activity) => {
                    match space.is_possible(has_new_timeout) {
                        true => Influence::OnlyTimeouts,
                        false => Influence::None,
                    }
                }
                _ => Influence::Unknown,
            })
        };
        (with_variables(&mut self.space, locations, analyse).flatten())
            .unwrap_or(Influence::Unknown)
    }
}
