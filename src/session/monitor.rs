//! Monitors: observers that share one [`WatchpointTable`] with each other and with the session.

use std::any::Any;

use beamcheck_machines::{
    Access, Cycles, Event, EventKind, Machine, PhysicalAddress, WatchFlags, WatchpointCursor,
    WatchpointTable,
};

use crate::paged_vec::PagedVec;

/// Observes a [`Session`](super::Session) without affecting it: a trace, a profile, a hazard.
#[expect(unused_variables, reason = "the defaults ignore everything")]
#[doc(hidden)]
pub trait Monitor: Any + Send + Sync + CloneMonitor {
    /// Called when it is added to a session, so that it can set its watchpoints.
    fn start(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>);

    /// Called with its watchpoint hits and any hardware events, all from one instruction or one entry to
    /// a handler. The machine is at the next instruction boundary.
    fn events(
        &mut self,
        events: &[Event],
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    );

    /// Called after the session, and not the program, has acted.
    fn on_session_event(
        &mut self,
        session_event: SessionEvent,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
    }
}

/// Lets a session be cloned with its monitors. Every `Clone` monitor has it.
#[doc(hidden)]
pub trait CloneMonitor {
    /// A boxed clone.
    fn clone_monitor(&self) -> Box<dyn Monitor>;
}

impl<T: Monitor + Clone> CloneMonitor for T {
    fn clone_monitor(&self) -> Box<dyn Monitor> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Monitor> {
    fn clone(&self) -> Self {
        (**self).clone_monitor()
    }
}

/// What a session has just done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum SessionEvent {
    /// It wrote to this address.
    Poked(u16),
    /// It set a register.
    SetRegister(beamcheck_machines::Register),
    /// It pushed a return address and moved the program counter to this routine.
    Called(u16),
    /// A frame has ended or, on a machine with no display, about as much time has passed.
    Tick,
    /// An operation that ran the machine has ended.
    Paused,
}

/// One monitor's watchpoints.
#[derive(Clone)]
struct MonitorWatchpoints {
    watchpoints: PagedVec<WatchFlags>,
    global_flags: WatchFlags,
}

impl MonitorWatchpoints {
    fn new() -> Self {
        Self {
            watchpoints: PagedVec::new(WatchFlags::NONE, 0x1_0000),
            global_flags: WatchFlags::NONE,
        }
    }

    #[inline(always)]
    fn is_watched(&self, event: &Event) -> bool {
        let at = |address: u16| self.watchpoints[usize::from(address)] | self.global_flags;
        match event.kind {
            EventKind::Execute(address) => at(address).intersects(WatchFlags::EXECUTE),
            EventKind::Read(address) => at(address).intersects(WatchFlags::READ),
            EventKind::Write(address, _) => at(address).intersects(WatchFlags::WRITE),
            EventKind::Input(_) => self.global_flags.intersects(WatchFlags::READ),
            EventKind::Output(port, _) => {
                self.global_flags.intersects(WatchFlags::WRITE)
                    || at(port & 0xFF).intersects(WatchFlags::OUTPUT)
            }
            EventKind::Interrupt => self.global_flags.intersects(WatchFlags::EXECUTE),
            EventKind::HardwareEvent(_) => true,
        }
    }

    /// The `events` that it watches. Those are nearly always all or none, which need no copy in `buffer`.
    #[inline(always)]
    fn select_events<'a>(&self, events: &'a [Event], buffer: &'a mut Vec<Event>) -> &'a [Event] {
        let list_watched = || events.iter().filter(|event| self.is_watched(event));
        match list_watched().count() {
            0 => &[],
            count if count == events.len() => events,
            _ => {
                buffer.clear();
                buffer.extend(list_watched());
                buffer
            }
        }
    }
}

/// The table, which has the union of all monitors' watchpoints and the session's breakpoint.
#[derive(Clone)]
struct MergedWatchpoints {
    table: Box<WatchpointTable>,
    by_monitor: Vec<MonitorWatchpoints>,
    breakpoint: Option<u16>,
}

impl MergedWatchpoints {
    fn merge(&mut self, address: u16) {
        let own = if self.breakpoint == Some(address) {
            WatchFlags::EXECUTE
        } else {
            WatchFlags::NONE
        };
        let by_monitor = self.by_monitor.iter();
        let all = by_monitor.fold(own, |all, monitor| {
            all | monitor.watchpoints[usize::from(address)]
        });
        self.table.set_flags(address, all);
    }

    fn merge_global_flags(&mut self) {
        let flags = self.by_monitor.iter().map(|monitor| monitor.global_flags);
        (self.table).set_global_flags(flags.fold(WatchFlags::NONE, |all, flags| all | flags));
    }

    /// Replaces all monitors' watchpoints, and merges only those that differ.
    fn replace(&mut self, by_monitor: Vec<MonitorWatchpoints>) {
        let old = std::mem::replace(&mut self.by_monitor, by_monitor);
        for index in 0..old.len().max(self.by_monitor.len()) {
            let [old, new] = [&old, &self.by_monitor]
                .map(|list| (list.get(index).cloned()).unwrap_or_else(MonitorWatchpoints::new));
            for address in old.watchpoints.list_differences(&new.watchpoints) {
                self.merge(address as u16);
            }
        }
        self.merge_global_flags();
    }
}

/// A monitor's handle on its own watchpoints. It cannot change another monitor's.
#[doc(hidden)]
pub struct WatchpointHandle<'a> {
    merged: &'a mut MergedWatchpoints,
    index: usize,
}

impl WatchpointHandle<'_> {
    /// Its flags at `address`.
    pub fn get(&self, address: u16) -> WatchFlags {
        self.merged.by_monitor[self.index].watchpoints[usize::from(address)]
    }

    /// Replaces its flags at `address`.
    pub fn set(&mut self, address: u16, watchpoints: WatchFlags) {
        if self.get(address) != watchpoints {
            self.merged.by_monitor[self.index].watchpoints[usize::from(address)] = watchpoints;
            self.merged.merge(address);
        }
    }

    /// Replaces its flags at every address.
    pub fn set_all(&mut self, mut get_flags: impl FnMut(u16) -> WatchFlags) {
        self.merged.by_monitor[self.index].watchpoints =
            PagedVec::from_fn(0x1_0000, |address| get_flags(address as u16));
        (0..=u16::MAX).for_each(|address| self.merged.merge(address));
    }

    /// Watches writes to `address`, and to each mirror of its byte `physical` under any memory map.
    pub fn watch_writes(&mut self, address: u16, physical: PhysicalAddress, machine: &dyn Machine) {
        self.add(address, WatchFlags::WRITE);
        // Every machine mirrors whole pages.
        for mirror in (address & 0xFF..=u16::MAX).step_by(0x100) {
            if machine.translate(mirror, Access::Write) == physical
                || machine.list_mappings(mirror).contains(&physical)
            {
                self.add(mirror, WatchFlags::WRITE);
            }
        }
    }

    /// Adds to its flags at `address`.
    pub fn add(&mut self, address: u16, watchpoints: WatchFlags) {
        self.set(address, self.get(address) | watchpoints);
    }

    /// Replaces its flags that apply to every address.
    pub fn set_global_flags(&mut self, watchpoints: WatchFlags) {
        self.merged.by_monitor[self.index].global_flags = watchpoints;
        self.merged.merge_global_flags();
    }

    /// The start of the instruction that ran last.
    pub fn last_pc(&self) -> u16 {
        self.merged.table.last_pc()
    }
}

/// The state of [`Monitors`], without the table that can be derived from it.
pub(super) struct SavedMonitors {
    monitors: Vec<Box<dyn Monitor>>,
    by_monitor: Vec<MonitorWatchpoints>,
    cursor: WatchpointCursor,
}

impl SavedMonitors {
    pub fn count(&self) -> usize {
        self.monitors.len()
    }
}

/// A session's monitors. A run uses the watchpoint table only while they or a breakpoint need it.
#[derive(Clone, Default)]
pub(super) struct Monitors {
    monitors: Vec<Box<dyn Monitor>>,
    merged: Option<MergedWatchpoints>,
    /// All events of a run, and those that one monitor watches. Kept between runs for their capacity.
    events: Vec<Event>,
    selected_events: Vec<Event>,
}

impl Monitors {
    fn merged(&mut self) -> &mut MergedWatchpoints {
        self.merged.get_or_insert_with(|| MergedWatchpoints {
            table: WatchpointTable::new(),
            by_monitor: Vec::new(),
            breakpoint: None,
        })
    }

    pub fn add(&mut self, mut monitor: Box<dyn Monitor>, machine: &dyn Machine) -> usize {
        let index = self.monitors.len();
        let merged = self.merged();
        merged.by_monitor.push(MonitorWatchpoints::new());
        monitor.start(machine, &mut WatchpointHandle { merged, index });
        self.monitors.push(monitor);
        index
    }

    /// Removes the monitor for which [`add`](Self::add) returned `index`.
    pub fn remove<T: Monitor>(&mut self, index: usize) -> T {
        let merged = self.merged();
        let mut by_monitor = merged.by_monitor.clone();
        by_monitor.remove(index);
        merged.replace(by_monitor);
        let monitor: Box<dyn Any> = self.monitors.remove(index);
        *monitor
            .downcast()
            .expect("the monitor is the one that was added")
    }

    pub fn get<T: Monitor>(&self) -> Option<&T> {
        (self.monitors.iter()).find_map(|monitor| (&**monitor as &dyn Any).downcast_ref())
    }

    pub fn get_mut<T: Monitor>(&mut self) -> Option<&mut T> {
        (self.monitors.iter_mut())
            .find_map(|monitor| (&mut **monitor as &mut dyn Any).downcast_mut())
    }

    /// The watchpoints of the monitor for which [`add`](Self::add) returned `index`.
    pub fn get_watchpoints(&mut self, index: usize) -> WatchpointHandle<'_> {
        let merged = self.merged();
        WatchpointHandle { merged, index }
    }

    /// A copy with only the monitors that satisfy `predicate`.
    pub fn filter(&self, predicate: fn(&dyn Any) -> bool) -> Self {
        let Some(merged) = self.merged.as_ref().filter(|_| !self.monitors.is_empty()) else {
            return Self::default();
        };
        let (monitors, by_monitor) = (self.monitors.iter().zip(&merged.by_monitor))
            .filter(|(monitor, _)| predicate(&***monitor))
            .map(|(monitor, watchpoints)| (monitor.clone(), watchpoints.clone()))
            .unzip();
        let mut merged = merged.clone();
        merged.replace(by_monitor);
        merged.table.set_cursor(WatchpointCursor::default());
        Self {
            monitors,
            merged: Some(merged),
            ..Self::default()
        }
    }

    pub fn save(&self) -> SavedMonitors {
        let merged = self.merged.as_ref();
        SavedMonitors {
            monitors: self.monitors.clone(),
            by_monitor: merged.map_or_else(Vec::new, |merged| merged.by_monitor.clone()),
            cursor: merged.map_or_else(Default::default, |merged| merged.table.cursor()),
        }
    }

    pub fn restore(&mut self, saved: &SavedMonitors) {
        self.monitors.clone_from(&saved.monitors);
        let merged = self.merged();
        merged.replace(saved.by_monitor.clone());
        merged.table.set_cursor(saved.cursor);
    }

    /// When the next [`SessionEvent::Tick`] is due, if anything waits for it.
    pub fn next_tick(&self, machine: &dyn Machine) -> Option<Cycles> {
        const TICK_CYCLES_WITHOUT_DISPLAY: u64 = 100_000;
        let regular =
            || Cycles((machine.now().0 + 1).next_multiple_of(TICK_CYCLES_WITHOUT_DISPLAY));
        (!self.monitors.is_empty()).then(|| machine.frame_end().unwrap_or_else(regular))
    }

    pub fn set_breakpoint(&mut self, breakpoint: Option<u16>) {
        if breakpoint.is_none() && self.merged.is_none() {
            return;
        }
        let is_unused = breakpoint.is_none() && self.monitors.is_empty();
        let merged = self.merged();
        if is_unused {
            merged.table.set_cursor(WatchpointCursor::default());
        }
        let old = std::mem::replace(&mut merged.breakpoint, breakpoint);
        for address in old.into_iter().chain(breakpoint) {
            merged.merge(address);
        }
    }

    pub fn table_mut(&mut self) -> Option<&mut WatchpointTable> {
        let merged = self.merged.as_mut()?;
        (merged.breakpoint.is_some() || !self.monitors.is_empty()).then_some(&mut *merged.table)
    }

    /// Delivers the events of the last run, and returns whether it ended at the breakpoint.
    pub fn deliver(&mut self, machine: &dyn Machine) -> bool {
        let Some(merged) = &mut self.merged else {
            return false;
        };
        self.events.clear();
        self.events.extend(merged.table.events());
        for (index, monitor) in self.monitors.iter_mut().enumerate() {
            let events =
                merged.by_monitor[index].select_events(&self.events, &mut self.selected_events);
            if !events.is_empty() {
                monitor.events(events, machine, &mut WatchpointHandle { merged, index });
            }
        }
        let breakpoint_event = merged.breakpoint.map(EventKind::Execute);
        self.events
            .iter()
            .any(|event| Some(event.kind) == breakpoint_event)
    }

    pub fn notify(&mut self, session_event: SessionEvent, machine: &dyn Machine) {
        let Some(merged) = &mut self.merged else {
            return;
        };
        for (index, monitor) in self.monitors.iter_mut().enumerate() {
            monitor.on_session_event(
                session_event,
                machine,
                &mut WatchpointHandle { merged, index },
            );
        }
    }
}
