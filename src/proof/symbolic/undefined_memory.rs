//! Finds the accesses to memory that is uninitialised, missing from the HLE firmware, or read-only.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use beamcheck_machines::{Sandbox, WriteAction};
use beamcheck_solver::{Access, AccessKind, Bit, Circuit};

use super::call::{Call, EntryState, ExpressionRead, get_sandbox};
use super::influence::with_variables;
use super::machine_timing::test_access;
use super::memory::{is_address, look_up_address};
use super::space::InputSpace;
use crate::expression::{Lvalue, StatePhase};
use crate::proof::context::ProofContext;
use crate::proof::observations::Observations;

/// A write with more possible addresses than this is taken to initialise none of them.
const MAX_TRACKED_TARGET_COUNT: usize = 1024;

/// For each watched byte, a condition under which it has been written.
struct WrittenBytes<'a> {
    sandbox: &'a Sandbox,
    /// By canonical address.
    conditions: HashMap<u16, Bit>,
}

impl<'a> WrittenBytes<'a> {
    fn new(context: &'a ProofContext) -> Self {
        Self {
            sandbox: get_sandbox(context),
            conditions: HashMap::new(),
        }
    }

    fn add_access(&mut self, circuit: &mut Circuit, access: &Access) {
        if access.kind != AccessKind::Write || access.targets.len() > MAX_TRACKED_TARGET_COUNT {
            return;
        }
        for &target in &access.targets {
            if self.sandbox.is_watched(target) && self.sandbox.get_write_action(target).is_stored()
            {
                let is_target = is_address(circuit, &access.address, target);
                let is_written = circuit.and(access.guard, is_target);
                let condition = self
                    .conditions
                    .entry(self.sandbox.get_canonical_address(target))
                    .or_default();
                *condition = circuit.or(*condition, is_written);
            }
        }
    }

    /// Whether `address` is watched and has not been written.
    fn is_undefined(&self, address: u16) -> Bit {
        if !self.sandbox.is_watched(address) {
            return Bit::FALSE;
        }
        let written = self
            .conditions
            .get(&self.sandbox.get_canonical_address(address));
        !written.copied().unwrap_or(Bit::FALSE)
    }
}

/// The condition under which `call` makes an access that could raise a hazard. Its reads of
/// uninitialised bytes are added to `observations`, and count only if their values could affect its
/// instructions, its addresses or a chip.
pub fn find_watched_accesses(
    space: &mut InputSpace,
    context: &ProofContext,
    call: &Call,
    observations: &mut Observations,
) -> Bit {
    if context.hazards.is_none() {
        return Bit::FALSE;
    }
    let (circuit, sandbox) = (&mut space.circuit, get_sandbox(context));
    let is_firmware_data = |address: u16| context.contents[usize::from(address)].is_firmware_data;
    let (mut written, mut is_watched, mut reads) =
        (WrittenBytes::new(context), Bit::FALSE, Vec::new());
    for (pc, access) in call.accesses() {
        let mut test_undefined = |is_selected: &dyn Fn(u16) -> bool| {
            let get_bit = |address| {
                if is_selected(address) {
                    written.is_undefined(address)
                } else {
                    Bit::FALSE
                }
            };
            let is_undefined = look_up_address(circuit, &access.address, &access.targets, get_bit);
            circuit.and(access.guard, is_undefined)
        };
        let condition = match access.kind {
            AccessKind::Fetch => test_undefined(&|address| {
                !is_firmware_data(address) || sandbox.get_write_action(address).is_stored()
            }),
            AccessKind::Read => {
                let is_uninitialised = test_undefined(&|address| !is_firmware_data(address));
                reads.extend((is_uninitialised != Bit::FALSE).then_some((
                    pc,
                    access,
                    is_uninitialised,
                )));
                test_undefined(&is_firmware_data)
            }
            AccessKind::Write => test_access(circuit, access, |address| {
                sandbox.get_write_action(address) == WriteAction::Ignored
            }),
            _ => Bit::FALSE,
        };
        is_watched = circuit.or(is_watched, condition);
        written.add_access(circuit, access);
    }
    let reads_uninitialised = circuit.any(reads.iter().map(|&(.., condition)| condition));
    if !space.is_possible(reads_uninitialised) {
        return is_watched;
    }
    let mut readers = BTreeMap::new();
    for (pc, access, condition) in reads {
        let is_new = |address: &u16| {
            sandbox.is_watched(*address)
                && !is_firmware_data(*address)
                && !readers.contains_key(address)
        };
        let addresses = Vec::from_iter(access.targets.iter().copied().filter(is_new));
        if !addresses.is_empty() && space.is_possible(condition) {
            readers.extend(addresses.into_iter().map(|address| (address, pc)));
        }
    }
    let locations = Vec::from_iter(readers.keys().map(|&address| Lvalue::Byte(address)));
    observations.uninitialised_reads.extend(readers);
    let is_harmless = with_variables(space, &locations, |space, variables| {
        let entry = EntryState::new(&space.inputs, context, variables)?;
        Some(Call::execute(space, context, entry, call.assumed).has_same_activity(call, sandbox))
    });
    match is_harmless.flatten() {
        Some(true) => is_watched,
        _ => space.circuit.or(is_watched, reads_uninitialised),
    }
}

/// The bits that distinguish calls with a `watched_access` by the addresses that they write, and by
/// those that they read if these may be undefined or written.
pub fn list_address_bits(
    circuit: &mut Circuit,
    context: &ProofContext,
    call: &Call,
    watched_access: Bit,
) -> Vec<Bit> {
    let (sandbox, mut bits, mut written) =
        (get_sandbox(context), vec![watched_access], BTreeSet::new());
    for (_, access) in call.accesses().filter(|_| watched_access != Bit::FALSE) {
        let mut canonical = access
            .targets
            .iter()
            .map(|&address| sandbox.get_canonical_address(address));
        let is_relevant = match access.kind {
            AccessKind::Write => {
                written.extend(canonical);
                true
            }
            AccessKind::Read => {
                canonical.any(|address| sandbox.is_watched(address) || written.contains(&address))
            }
            _ => false,
        };
        if is_relevant && access.targets.len() > 1 {
            let guard = circuit.and(access.guard, watched_access);
            bits.extend(access.address.iter().map(|&bit| circuit.and(guard, bit)));
        }
    }
    bits
}

/// The watched addresses that `reads` may read before anything has written them.
pub fn list_undefined_reads<'a>(
    space: &mut InputSpace,
    context: &ProofContext,
    call: &Call,
    reads: impl IntoIterator<Item = &'a ExpressionRead>,
) -> BTreeSet<u16> {
    let (before, mut after) = (WrittenBytes::new(context), WrittenBytes::new(context));
    (call.accesses()).for_each(|(_, access)| after.add_access(&mut space.circuit, access));
    let mut addresses = BTreeSet::new();
    for read in reads.into_iter().filter(|_| context.hazards.is_some()) {
        let written = if read.phase == StatePhase::Pre {
            &before
        } else {
            &after
        };
        let targets = space
            .circuit
            .list_values(&read.address, usize::MAX)
            .unwrap_or_default();
        let targets = Vec::from_iter(targets.into_iter().map(|address| address as u16));
        let is_undefined =
            look_up_address(&mut space.circuit, &read.address, &targets, |address| {
                written.is_undefined(address)
            });
        let condition = space.circuit.and(read.guard, is_undefined);
        if space.is_possible(condition) {
            addresses.extend(
                targets
                    .into_iter()
                    .filter(|&address| written.is_undefined(address) != Bit::FALSE),
            );
        }
    }
    addresses
}
