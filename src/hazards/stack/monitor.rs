//! Detects each push to a new stack address, for `stack-leak` and `stack-overwrite`.
//!
//! Every address is watched until its first write. After that, one watchpoint just below the
//! maximum depth is enough, so a stack that stays within that depth costs nothing.

use beamcheck_machines::{Event, EventKind, Machine, StackUse, WatchFlags, read_instruction_bytes};

use super::leak::LeakDetector;
use super::overwrite::OverwriteDetector;
use super::push::{AddressUsage, Push, PushSource};
use crate::Program;
use crate::hazards::hazard::Hazard;
use crate::paged_vec::PagedVec;
use crate::session::{Monitor, SessionEvent, WatchpointHandle};

/// A variable just below the stack triggers this many stops, and after that one per tick.
const MAX_STORES: u8 = 16;

#[derive(Clone)]
pub struct StackMonitor {
    usage: PagedVec<AddressUsage>,
    pub(super) leaks: LeakDetector,
    overwrites: OverwriteDetector,
}

impl StackMonitor {
    pub fn new(program: &Program) -> Self {
        Self {
            usage: PagedVec::new(AddressUsage::default(), 0x1_0000),
            leaks: LeakDetector::default(),
            overwrites: OverwriteDetector::new(program),
        }
    }

    pub fn list_overwrite_hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.overwrites.log.hazards()
    }

    /// The push that the write `event` is part of, if any.
    fn find_push(&self, event: &Event, machine: &dyn Machine) -> Option<Push> {
        let (EventKind::Write(address, _), cpu) = (event.kind, machine.cpu()) else {
            return None;
        };
        let map = |pc| self.overwrites.log.program.map_address(machine, pc);
        let (source, size) = if event.interrupted {
            (
                PushSource::Interrupt(map(cpu.pc())),
                cpu.kind().interrupt_frame_size(),
            )
        } else {
            match cpu
                .kind()
                .decode(read_instruction_bytes(event.pc, machine), event.pc)
                .stack_use()?
            {
                StackUse::Call(size) => (PushSource::Call(map(event.pc)), size),
                StackUse::Push(size) => (PushSource::Data(map(event.pc)), size),
                StackUse::Return => return None,
            }
        };
        Some(Push::from_last_instruction(source, size, machine)).filter(|push| push.covers(address))
    }

    fn on_push(
        &mut self,
        push: Push,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let mut is_new = false;
        let growth = self.leaks.classify_growth(&push);
        for address in push.bytes() {
            let usage = &mut self.usage[usize::from(address)];
            if !std::mem::replace(&mut usage.pushed, true) {
                is_new = true;
                self.overwrites.on_first_push(
                    address,
                    &push,
                    usage.stores > 0,
                    growth,
                    machine,
                    watchpoints,
                );
            }
        }
        // If the byte above was never pushed to, the stack pointer was decremented or set.
        let is_detached = !self.usage[usize::from(push.get_address_above(push.size))].pushed;
        if is_new && is_detached && matches!(push.source, PushSource::Call(_)) {
            self.leaks
                .sample_drift(&self.overwrites.log.program, machine);
        }
        self.leaks
            .on_push(push, is_new, &mut self.usage, machine, watchpoints);
    }

    /// Watches the first address below the stack that has never been pushed to.
    fn watch_next_depth(
        &self,
        is_unconditional: bool,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let (cpu, top) = (machine.cpu().kind(), machine.cpu().stack_top());
        let mut below =
            (1..=256).map(|distance: u16| cpu.offset_stack_address(top, distance.wrapping_neg()));
        if let Some(address) = below.find(|&address| !self.usage[usize::from(address)].pushed)
            && (is_unconditional || self.usage[usize::from(address)].stores < MAX_STORES)
        {
            watchpoints.add(address, WatchFlags::WRITE);
        }
    }
}

impl Monitor for StackMonitor {
    fn start(&mut self, _: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        watchpoints.set_all(|_| WatchFlags::WRITE);
    }

    fn events(
        &mut self,
        events: &[Event],
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let overwrites_before = self.overwrites.count();
        let push = events
            .iter()
            .find_map(|event| self.find_push(event, machine));
        if let Some(push) = push {
            self.on_push(push, machine, watchpoints);
        }
        for event in events {
            let address = match event.kind {
                EventKind::Write(address, _) if push.is_some_and(|push| push.covers(address)) => {
                    address
                }
                EventKind::Write(address, _) => {
                    let stores = &mut self.usage[usize::from(address)].stores;
                    *stores = MAX_STORES.min(*stores + 1);
                    self.overwrites.on_store(address);
                    address
                }
                EventKind::Read(address) => {
                    self.leaks.on_read(address, machine);
                    self.overwrites.on_read(address, event.pc, machine);
                    address
                }
                EventKind::Execute(address) => {
                    self.overwrites.on_execute(address, machine);
                    address
                }
                _ => continue,
            };
            watchpoints.set(
                address,
                self.leaks.count_hit(address) | self.overwrites.count_hit(address),
            );
        }
        if self.overwrites.count() > overwrites_before {
            self.leaks.confirm(machine.cpu().stack_top());
        }
        self.watch_next_depth(false, machine, watchpoints);
    }

    fn on_session_event(
        &mut self,
        session_event: SessionEvent,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        match session_event {
            SessionEvent::Poked(address) => self.overwrites.on_store(address),
            SessionEvent::Called(routine) => self.on_push(
                Push::from_last_instruction(
                    PushSource::Call(self.overwrites.log.program.map_address(machine, routine)),
                    2,
                    machine,
                ),
                machine,
                watchpoints,
            ),
            SessionEvent::Tick => {
                self.leaks.sample(machine);
                self.leaks
                    .sample_drift(&self.overwrites.log.program, machine);
            }
            SessionEvent::Paused | SessionEvent::SetRegister(_) => self.leaks.sample(machine),
        }
        self.watch_next_depth(true, machine, watchpoints);
    }
}
