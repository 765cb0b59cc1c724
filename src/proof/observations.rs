//! What a search observed besides each call's outcome, for the rules that are applied after it.

use std::collections::{BTreeMap, BTreeSet};

use super::assignment::Assignment;
use super::hazard_replay::RaisedHazards;

/// Observations over all the calls of a search. They merge in any order.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub hazards: RaisedHazards,
    /// Inputs whose calls together execute every instruction that a returning call does.
    pub representatives: BTreeSet<Assignment>,
    /// Each byte that a call may read before anything has written it, and the reading instruction.
    pub uninitialised_reads: BTreeMap<u16, u16>,
    /// Bytes that a postcondition read, including all the uninitialised ones that the call had not written.
    pub postcondition_reads: BTreeSet<u16>,
    /// The addresses outside `changes` that a call wrote and left with their old values.
    pub restored_writes: BTreeSet<u16>,
    /// With `changes`, each address just under the stack pointer that a call wrote without
    /// pushing, and the writing instruction.
    pub stores_under_stack: BTreeMap<u16, u16>,
    /// Whether a call took an interrupt on the whole machine that the sandbox did not have.
    pub has_missed_interrupt: bool,
    /// What the search left out, a line each.
    pub caveats: BTreeSet<String>,
}

impl Observations {
    pub fn merge(&mut self, other: Self) {
        self.hazards.merge(other.hazards);
        self.representatives.extend(other.representatives);
        self.uninitialised_reads.extend(other.uninitialised_reads);
        self.postcondition_reads.extend(other.postcondition_reads);
        self.restored_writes.extend(other.restored_writes);
        self.stores_under_stack.extend(other.stores_under_stack);
        self.has_missed_interrupt |= other.has_missed_interrupt;
        self.caveats.extend(other.caveats);
    }
}
