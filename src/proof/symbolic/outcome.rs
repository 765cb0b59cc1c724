//! The conditions under which a call fails in each way, as the concrete executor decides them.

use std::collections::BTreeMap;

use beamcheck_solver::{Bit, Circuit, Vector};

use super::call::{Call, Calls, ExpressionRead, SymbolicState};
use super::frame;
use super::machine_timing::MachineTiming;
use super::space::InputSpace;
use crate::proof::context::{ProofContext, list_parts};
use crate::proof::input::SymbolicInput;
use crate::proof::statistics::Failure;

pub struct SymbolicOutcome {
    /// Whether the input is assumed, and the circuit is exact for it.
    pub is_covered: Bit,
    /// Whether the input is assumed, and must be run by the concrete executor.
    pub is_delegated: Bit,
    /// Whether it is covered and the routine returns.
    pub returns: Bit,
    /// Disjoint conditions, which imply `is_covered`.
    pub failures: Vec<(Failure, Bit)>,
    /// Whether each postcondition is true, whatever those before it are.
    pub postconditions: Vec<Bit>,
    /// See [`frame::list_unlisted_writes`].
    pub unlisted_writes: BTreeMap<u16, Bit>,
    /// See [`frame::list_violations`].
    pub frame_violations: BTreeMap<u16, Bit>,
    /// The value of each measure, and whether it has one.
    pub measures: Vec<(Vector, Bit)>,
    pub reads: Vec<ExpressionRead>,
}

/// Failures in order of precedence.
struct FailureList {
    failures: Vec<(Failure, Bit)>,
    has_passed: Bit,
}

impl FailureList {
    fn add(&mut self, circuit: &mut Circuit, failure: Failure, condition: Bit) {
        self.failures
            .push((failure, circuit.and(self.has_passed, condition)));
        self.has_passed = circuit.and(self.has_passed, !condition);
    }
}

impl SymbolicOutcome {
    /// `None` if an expression cannot be lowered, or the circuit grows too large.
    pub fn lower(
        space: &mut InputSpace,
        context: &ProofContext,
        calls: &Calls,
        timings: &[MachineTiming],
    ) -> Option<Self> {
        let (specification, execution) = (&context.specification, &calls.main.execution);
        let unlisted_writes = frame::list_unlisted_writes(space, context, &calls.main)?;
        let circuit = &mut space.circuit;
        let mut state = create_state(context, &space.inputs, &calls.main, &timings[0]);
        let mut list = FailureList {
            failures: vec![(Failure::NoReturn, execution.timed_out)],
            has_passed: execution.returned,
        };
        let mut postconditions = Vec::new();
        for (index, postcondition) in specification.postconditions.iter().enumerate() {
            let lowered = postcondition.lower(circuit, &mut state)?;
            list.add(circuit, Failure::Undefined(index), lowered.is_undefined);
            list.add(circuit, Failure::Postcondition(index), !lowered.is_true);
            postconditions.push(lowered.is_true);
        }
        let frame_violations =
            frame::list_violations(circuit, context, &mut state, &unlisted_writes);
        let violates_frame = circuit.any(frame_violations.values().copied());
        list.add(circuit, Failure::FrameViolation, violates_frame);
        let mut measures = Vec::new();
        for (index, measure) in specification.measures.iter().enumerate() {
            let lowered = measure.lower(circuit, &mut state)?;
            let is_too_low = circuit.is_less(&lowered.value, &Vector::constant(i64::MIN));
            let is_too_high = circuit.is_less(&Vector::constant(i64::MAX), &lowered.value);
            let is_undefined = circuit.any([lowered.is_undefined, is_too_low, is_too_high]);
            list.add(circuit, Failure::UndefinedMeasure(index), is_undefined);
            measures.push((lowered.value, !is_undefined));
        }
        let mut reasons = vec![timings[0].is_delegated];
        if let Some((reference_context, reference)) = calls.with_contexts(context).nth(1) {
            let mut expected =
                create_state(reference_context, &space.inputs, reference, &timings[1]);
            list.add(
                circuit,
                Failure::ReferenceNoReturn,
                reference.execution.timed_out,
            );
            let outputs = specification
                .outputs
                .iter()
                .zip(&reference_context.specification.outputs);
            for (index, (output, reference_output)) in outputs.enumerate() {
                let [actual, expected] = [(&mut state, output), (&mut expected, reference_output)]
                    .map(|(state, output)| {
                        let mut bits = Vec::new();
                        for (part, shift) in list_parts(output) {
                            bits.resize(shift as usize, Bit::FALSE);
                            bits.extend(state.read_part(circuit, part).bits());
                        }
                        Vector::from_unsigned(&bits)
                    });
                let is_equal = circuit.is_equal(&actual, &expected);
                list.add(circuit, Failure::Mismatch(index), !is_equal);
            }
            reasons.extend([timings[1].is_delegated, expected.reads_chip]);
        }
        reasons.push(state.reads_chip);
        let is_delegated = circuit.any(reasons);
        let reads = state.reads;
        // Where nothing is delegated, the conditions below are simpler without that term.
        let is_delegated = if space.is_possible(is_delegated) {
            is_delegated
        } else {
            Bit::FALSE
        };
        let circuit = &mut space.circuit;
        let restrict = |(failure, condition)| (failure, circuit.and(condition, !is_delegated));
        let mut failures = Vec::from_iter(list.failures.into_iter().map(restrict));
        failures.retain(|&(_, condition)| condition != Bit::FALSE);
        Some(Self {
            is_covered: circuit.and(calls.main.assumed, !is_delegated),
            is_delegated,
            returns: circuit.and(execution.returned, !is_delegated),
            failures,
            postconditions,
            unlisted_writes,
            frame_violations,
            measures,
            reads,
        })
    }

    /// Whether the input is a covered counterexample.
    pub fn lower_any_failure(&self, circuit: &mut Circuit) -> Bit {
        circuit.any(self.failures.iter().map(|&(_, condition)| condition))
    }
}

fn create_state<'a>(
    context: &'a ProofContext,
    inputs: &'a [SymbolicInput],
    call: &'a Call,
    timing: &'a MachineTiming,
) -> SymbolicState<'a> {
    let mut state = SymbolicState::new(
        context,
        inputs,
        &call.entry,
        Some((&call.execution, &timing.cycles)),
    );
    state.guard = call.execution.returned;
    state
}
