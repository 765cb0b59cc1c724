//! The frame condition of `changes`, as a circuit.

use std::collections::BTreeMap;

use beamcheck_solver::{AccessKind, Bit, Circuit, Vector};

use super::call::{Call, SymbolicState, get_sandbox};
use super::machine_timing::test_access;
use super::memory::is_address;
use super::space::InputSpace;
use crate::expression::{StatePhase, SymbolicEnvironment};
use crate::proof::context::ProofContext;
use crate::proof::frame_condition::WritePolicy;

/// Each protected address that `call` may write, with the condition under which it does so and the
/// address is not the stack. `None` if that needs too many gates.
pub fn list_unlisted_writes(
    space: &mut InputSpace,
    context: &ProofContext,
    call: &Call,
) -> Option<BTreeMap<u16, Bit>> {
    let mut writes = BTreeMap::<u16, Bit>::new();
    let Some(condition) = &context.frame_condition else {
        return Some(writes);
    };
    let sandbox = get_sandbox(context);
    let is_protected = |address: u16| {
        sandbox.get_write_action(address).reaches_ram()
            && condition.get_policy(address) != WritePolicy::Allowed
    };
    for (_, access) in call
        .accesses()
        .filter(|(_, access)| access.kind == AccessKind::Write)
    {
        // Most of a computed address's targets are usually impossible.
        let writes_protected = test_access(&mut space.circuit, access, is_protected);
        if access.targets.len() > 1 && !space.is_possible(writes_protected) {
            continue;
        }
        for &target in access
            .targets
            .iter()
            .filter(|&&target| is_protected(target))
        {
            let is_target = is_address(&mut space.circuit, &access.address, target);
            let is_written = space.circuit.and(access.guard, is_target);
            let known = writes.entry(target).or_default();
            *known = space.circuit.or(*known, is_written);
        }
        if space.circuit.gate_count() > space.max_gate_count {
            return None;
        }
    }
    let mut is_stack = Bit::TRUE;
    for address in (0..=condition.first_push).rev() {
        let Some(is_written) = writes.get_mut(&address) else {
            break;
        };
        let was_stack = is_stack;
        is_stack = space.circuit.and(is_stack, *is_written);
        *is_written = space.circuit.and(*is_written, !was_stack);
    }
    writes
        .retain(|&address, is_written| *is_written != Bit::FALSE && condition.is_checked(address));
    Some(writes)
}

/// For each of the `unlisted_writes`, the condition under which it violates the frame condition.
pub fn list_violations(
    circuit: &mut Circuit,
    context: &ProofContext,
    state: &mut SymbolicState<'_>,
    unlisted_writes: &BTreeMap<u16, Bit>,
) -> BTreeMap<u16, Bit> {
    let find_violation = |(&address, &is_written): (&u16, &Bit)| {
        let policy =
            (context.frame_condition.as_ref()).map(|condition| condition.get_policy(address));
        if policy == Some(WritePolicy::Forbidden) {
            return (address, is_written);
        }
        let [before, after] = [StatePhase::Pre, StatePhase::Post]
            .map(|phase| state.byte(circuit, &Vector::constant(address), phase, is_written));
        let is_restored = circuit.is_equal(&before, &after);
        (address, circuit.and(is_written, !is_restored))
    };
    unlisted_writes.iter().map(find_violation).collect()
}
