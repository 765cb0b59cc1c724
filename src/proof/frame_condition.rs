//! The memory that a call must leave unchanged.

use beamcheck_machines::{Access, Machine, Region, Sandbox};

use super::input_rules::get_regions;

/// What a call may do to the RAM at one address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WritePolicy {
    Allowed,
    /// It must have its entry value on return. Unless it is an input, that is this value.
    MustRestore(u8),
    /// It must not be written: a ROM or a chip covers it, so a change cannot be observed.
    Forbidden,
}

pub struct FrameCondition {
    policies: Vec<WritePolicy>,
    /// The addresses of the return address, in the order in which it was pushed.
    pub return_address: [u16; 2],
    /// The address that a routine's first push writes.
    pub first_push: u16,
    /// If present, only these sorted addresses are checked.
    only: Option<Vec<u16>>,
}

impl FrameCondition {
    /// Protects all but the `listed` addresses and their mirrors.
    pub fn new(
        listed: &[u16],
        only: Option<Vec<u16>>,
        entry: &Sandbox,
        return_address: [u16; 2],
    ) -> Self {
        let get_cell = |address| match entry.region(address, Access::Write) {
            Region::Ram(cell) => usize::from(cell),
            _ => usize::from(address),
        };
        let mut is_listed = vec![false; 0x1_0000];
        for &address in listed {
            is_listed[get_cell(address)] = true;
        }
        let choose_policy = |address| match get_regions(entry, address) {
            _ if is_listed[get_cell(address)] => WritePolicy::Allowed,
            [Region::Ram(_), _] => WritePolicy::MustRestore(entry.peek(address)),
            _ => WritePolicy::Forbidden,
        };
        Self {
            policies: (0..=u16::MAX).map(choose_policy).collect(),
            return_address,
            first_push: entry.cpu().call(0)[0].0,
            only,
        }
    }

    pub fn get_policy(&self, address: u16) -> WritePolicy {
        self.policies[usize::from(address)]
    }

    /// Whether a write to `address` can be a violation.
    pub fn is_protected(&self, address: u16) -> bool {
        self.get_policy(address) != WritePolicy::Allowed && self.is_checked(address)
    }

    pub fn is_checked(&self, address: u16) -> bool {
        (self.only.as_ref()).is_none_or(|only| only.binary_search(&address).is_ok())
    }

    /// Those of the `written` addresses that are protected and are not the stack, in order. The
    /// stack is whatever was written contiguously below the return address.
    pub fn list_unlisted_writes(&self, written: impl Iterator<Item = u16>) -> Vec<u16> {
        let is_protected = |&address: &u16| self.get_policy(address) != WritePolicy::Allowed;
        let mut unlisted = Vec::from_iter(written.filter(is_protected));
        unlisted.sort_unstable();
        unlisted.dedup();
        if let Ok(top) = unlisted.binary_search(&self.first_push) {
            let depth = (0..=top)
                .take_while(|&below| usize::from(self.first_push - unlisted[top - below]) == below)
                .count();
            unlisted.drain(top + 1 - depth..=top);
        }
        unlisted.retain(|&address| self.is_checked(address));
        unlisted
    }

    /// The protected bytes that differ in `machine`. HLE firmware writes without triggering a watchpoint.
    pub fn list_differences(
        &self,
        entry: &dyn Machine,
        machine: &dyn Machine,
    ) -> impl Iterator<Item = u16> {
        (0..=u16::MAX).filter(move |&address| {
            matches!(self.get_policy(address), WritePolicy::MustRestore(byte) if machine.peek(address) != byte)
                && matches!(machine.region(address, Access::Read), Region::Ram(_))
                && machine.translate(address, Access::Write) == entry.translate(address, Access::Write)
        })
    }
}
