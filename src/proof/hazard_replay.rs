//! Finds the hazards that a proof's calls raise.
//!
//! Monitors are too slow for every call. A call that does something that could raise a hazard is
//! replayed under them, as a test's `call` step would run it, so every kind means the same in both.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use beamcheck_machines::{Access, Machine, Region};

use super::assignment::Assignment;
use super::context::{InputWrite, ProofContext};
use crate::Session;
use crate::expression::Lvalue;
use crate::hazards::{Hazard, Kind, is_hazard_monitor};
use crate::program::MappedAddress;

type Site = (Kind, MappedAddress, Option<&'static str>);

fn get_site(hazard: &Hazard) -> Site {
    (hazard.kind, hazard.site, hazard.detail)
}

/// One hazard for each kind and instruction, with the smallest input seen to raise it.
#[derive(Clone, Debug, Default)]
pub struct RaisedHazards(BTreeMap<Site, (Assignment, Hazard)>);

impl RaisedHazards {
    pub fn add(&mut self, assignment: Assignment, mut hazard: Hazard) {
        match self.0.entry(get_site(&hazard)) {
            Entry::Vacant(entry) => _ = entry.insert((assignment, hazard)),
            Entry::Occupied(entry) => {
                let (known_assignment, known) = entry.into_mut();
                if assignment < *known_assignment {
                    *known_assignment = assignment;
                    std::mem::swap(known, &mut hazard);
                }
                known.targets.extend(hazard.targets);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (assignment, hazard) in other.0.into_values() {
            self.add(assignment, hazard);
        }
    }

    /// Whether there is one of the same kind at the same instruction.
    pub fn contains(&self, hazard: &Hazard) -> bool {
        self.0.contains_key(&get_site(hazard))
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Assignment, Hazard)> {
        self.0.values()
    }

    /// The hazards, each with its input in its note.
    pub fn to_vec(&self, context: &ProofContext) -> Vec<Hazard> {
        let add_input = |(assignment, hazard): &(Assignment, Hazard)| {
            let input = (!context.inputs().is_empty())
                .then(|| format!("the input was {}", assignment.to_named(context.inputs())));
            let notes = Vec::from_iter(hazard.note.clone().into_iter().chain(input));
            Hazard {
                note: (!notes.is_empty()).then(|| notes.join("; ")),
                ..hazard.clone()
            }
        };
        self.iter().map(add_input).collect()
    }
}

/// Why a read of an address could raise a hazard.
#[derive(Clone, Copy, Default)]
pub struct ByteContent {
    /// Nothing has written the RAM there, which a ROM or a chip may cover.
    pub is_uninitialised: bool,
    /// The HLE firmware lacks the byte, and the program has not replaced it.
    pub is_firmware_data: bool,
    /// It would lack it under another memory map.
    pub may_be_firmware_data: bool,
}

/// Replays calls under the hazard monitors.
pub struct HazardReplay {
    session: Session,
    /// How often each hazard had been raised before the call.
    counts_before: BTreeMap<Site, u64>,
    /// Whether the monitors have seen every write since boot.
    pub knows_written_memory: bool,
}

impl HazardReplay {
    /// Of `overrides`, only registers apply: to poke a byte would initialise it.
    pub fn new(start: &Session, overrides: &[(Lvalue, u16)]) -> Self {
        let knows_written_memory = start.is_watching_hazards() || start.is_at_boot();
        let mut session = start.clone_with_monitors(is_hazard_monitor);
        session.watch_hazards();
        session.clear_jam();
        for &(location, value) in overrides {
            if let Lvalue::Register(register) = location {
                (session.set_register(register.name, value))
                    .expect("an override fits its register");
            }
        }
        let hazards = session.hazards();
        let get_count = |hazard: &Hazard| match hazard.kind {
            // Its count grows with the time that has passed.
            Kind::StackLeak => (get_site(hazard), u64::MAX),
            _ => (get_site(hazard), hazard.count),
        };
        Self {
            counts_before: hazards.iter().map(get_count).collect(),
            session,
            knows_written_memory,
        }
    }

    /// What the real machine may have at `address`, or under it, that this one does not.
    pub fn classify(&self, address: u16) -> ByteContent {
        let (session, machine) = (&self.session, self.session.machine());
        let is_ram = matches!(machine.region(address, Access::Read), Region::Ram(_));
        // The routine may bank in the ROM that was there at boot.
        let lacks_data = [machine, session.program().machine()]
            .map(|machine| machine.lacks_firmware_data(address));
        let is_uninitialised = self.knows_written_memory
            && !is_rom_write(address, machine)
            && session.is_uninitialised(address);
        ByteContent {
            is_uninitialised,
            is_firmware_data: lacks_data[0] && !(is_ram && session.is_program_byte(address)),
            may_be_firmware_data: lacks_data[1] && !lacks_data[0],
        }
    }

    /// Adds the hazards that the call with `assignment` raises to `raised`.
    pub fn replay(
        &self,
        context: &ProofContext,
        assignment: &Assignment,
        raised: &mut RaisedHazards,
    ) {
        let mut session = self.session.clone();
        for write in context.list_input_writes(assignment) {
            match write {
                InputWrite::Register(register, value) => session.set_register(register.name, value),
                InputWrite::Byte(address, value) => session.poke(address, &[value]),
            }
            .expect("the inputs have been checked");
        }
        // The search reports a call that does not return. Here only its hazards matter.
        _ = (session.set_limit(context.timeout))
            .and_then(|()| session.call(context.specification.routine));
        for mut hazard in session.hazards() {
            let count_before = self.counts_before.get(&get_site(&hazard));
            hazard.count = hazard.count.saturating_sub(*count_before.unwrap_or(&0));
            let needs_history = matches!(hazard.kind, Kind::UninitialisedRead | Kind::Runaway);
            if hazard.count > 0 && (self.knows_written_memory || !needs_history) {
                raised.add(assignment.clone(), hazard);
            }
        }
    }
}

/// Whether a write to `address` reaches ROM.
pub fn is_rom_write(address: u16, machine: &dyn Machine) -> bool {
    matches!(
        machine.region(address, Access::Write),
        Region::Rom | Region::HleFirmware
    )
}
