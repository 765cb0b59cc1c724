//! Adds the hazard monitors to a session, and collects their results.

use std::any::Any;

use super::allowance::Allowance;
use super::hardware_events::HardwareEventMonitor;
use super::hazard::Hazard;
use super::kind::Kind;
use super::memory::MemoryMonitor;
use super::stack::{StackMonitor, find_leak_hazards};
use crate::Session;

/// Whether `monitor` is one of those that [`Session::watch_hazards`] adds.
pub(crate) fn is_hazard_monitor(monitor: &dyn Any) -> bool {
    monitor.is::<MemoryMonitor>()
        || monitor.is::<StackMonitor>()
        || monitor.is::<HardwareEventMonitor>()
}

impl Session {
    /// Whether the RAM at `address`, or under the ROM or chip there, holds undefined bits. Always
    /// false unless hazards are watched.
    pub(crate) fn is_uninitialised(&self, address: u16) -> bool {
        (self.monitor::<MemoryMonitor>())
            .is_some_and(|memory| memory.is_uninitialised(address, self.machine()))
    }

    /// Whether the program was loaded to `address`, or has written the RAM there while hazards
    /// were watched.
    pub(crate) fn is_program_byte(&self, address: u16) -> bool {
        (self.monitor::<MemoryMonitor>()).is_some_and(|memory| memory.is_program_byte(address))
    }

    pub(crate) fn is_watching_hazards(&self) -> bool {
        self.monitor::<MemoryMonitor>().is_some()
    }

    /// Enables hazard detection. Call it before anything runs or is poked: memory that was written
    /// earlier would count as uninitialised.
    pub fn watch_hazards(&mut self) {
        if !self.is_watching_hazards() {
            self.add_monitor(MemoryMonitor::new(self.program()));
            self.add_monitor(StackMonitor::new(self.program()));
            self.add_monitor(HardwareEventMonitor::new(self.program()));
        }
    }

    /// The hazards raised since [`watch_hazards`](Self::watch_hazards), earliest first.
    ///
    /// If the stack has been growing, a copy of the session runs further to see whether it unwinds.
    pub fn hazards(&self) -> Vec<Hazard> {
        self.collect_hazards(true)
    }

    /// The [hazards](Self::hazards) that are not `allowed`. The lookahead for leaks is costly, so it
    /// runs only `with_leaks`, and unless all of those are allowed.
    pub(crate) fn list_forbidden_hazards(
        &self,
        allowed: &[Allowance],
        with_leaks: bool,
    ) -> Vec<Hazard> {
        let allows_leaks = (allowed.iter()).any(|entry| entry.allows_all(Kind::StackLeak));
        let mut hazards = self.collect_hazards(with_leaks && !allows_leaks);
        hazards.retain(|hazard| !hazard.is_allowed(allowed));
        hazards
    }

    fn collect_hazards(&self, with_leaks: bool) -> Vec<Hazard> {
        let Some(memory) = self.monitor::<MemoryMonitor>() else {
            return Vec::new();
        };
        let overwrites = (self.monitor::<StackMonitor>().into_iter())
            .flat_map(StackMonitor::list_overwrite_hazards);
        let hardware_events = (self.monitor::<HardwareEventMonitor>().into_iter())
            .flat_map(|monitor| monitor.log.hazards());
        let logged = overwrites.chain(hardware_events).cloned();
        let mut hazards = Vec::from_iter(
            memory.collect_hazards().chain(logged).chain(
                with_leaks
                    .then(|| find_leak_hazards(self))
                    .into_iter()
                    .flatten(),
            ),
        );
        hazards.sort_by_key(|hazard| (hazard.first_cycle, hazard.kind));
        // A return through uninitialised bytes is one error, not two.
        let runaways = hazards.iter().filter(|hazard| hazard.kind == Kind::Runaway);
        let runaways: Vec<_> = runaways.map(|hazard| hazard.site).collect();
        hazards.retain(|hazard| {
            hazard.kind != Kind::UninitialisedRead || !runaways.contains(&hazard.site)
        });
        // Hazards outside the program after a `runaway` are its consequences.
        let runaway = hazards.iter().find(|hazard| hazard.kind == Kind::Runaway);
        if let Some(start) = runaway.map(|hazard| hazard.first_cycle) {
            hazards.retain(|hazard| {
                hazard.first_cycle <= start
                    || hazard.kind.is_per_frame()
                    || memory.is_program_byte(hazard.address)
            });
        }
        hazards
    }
}
