//! Finds the addresses whose watch flags must be recomputed when the memory map changes.
//!
//! A flag is cleared when the current map does not need it, but another map may.

use std::collections::BTreeSet;

use beamcheck_machines::{Access, Machine, PhysicalAddress, Region};

/// No machine switches memory in smaller units.
const BANK_SIZE: u16 = 0x1000;

/// The regions and bytes that a read and a write of a bank's last address access.
type Mapping = [(Region, PhysicalAddress); 2];

#[derive(Clone)]
struct Bank {
    start: u16,
    mapping: Mapping,
    /// Each earlier mapping, and the addresses whose flags have changed since it was active.
    inactive: Vec<(Mapping, BTreeSet<u16>)>,
}

#[derive(Clone)]
pub(super) struct MapChangeTracker(Vec<Bank>);

fn get_mapping(start: u16, machine: &dyn Machine) -> Mapping {
    let last = start + (BANK_SIZE - 1);
    [Access::Read, Access::Write].map(|access| {
        (
            machine.region(last, access),
            machine.translate(last, access),
        )
    })
}

impl MapChangeTracker {
    pub fn new(machine: &dyn Machine) -> Self {
        let create_bank = |start| Bank {
            start,
            mapping: get_mapping(start, machine),
            inactive: Vec::new(),
        };
        Self(
            (0..=u16::MAX)
                .step_by(BANK_SIZE.into())
                .map(create_bank)
                .collect(),
        )
    }

    /// Records that the flags at `address` have changed under the current map.
    pub fn invalidate(&mut self, address: u16) {
        for (_, stale) in &mut self.0[usize::from(address / BANK_SIZE)].inactive {
            stale.insert(address);
        }
    }

    /// Switches to the map of `machine`, and returns the addresses that may lack flags under it.
    pub fn update(&mut self, machine: &dyn Machine) -> Vec<u16> {
        let mut stale = Vec::new();
        for bank in &mut self.0 {
            let mapping = get_mapping(bank.start, machine);
            let previous = std::mem::replace(&mut bank.mapping, mapping);
            if previous == mapping {
                continue;
            }
            match bank
                .inactive
                .iter()
                .position(|(known, _)| *known == mapping)
            {
                Some(index) => stale.extend(bank.inactive.swap_remove(index).1),
                None => stale.extend(bank.start..=bank.start + (BANK_SIZE - 1)),
            }
            bank.inactive.push((previous, BTreeSet::new()));
        }
        stale
    }
}
