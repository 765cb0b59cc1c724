//! Tracks what initialised each byte of RAM: `runaway`, `rom-write`, and reads of undefined values.
//!
//! Each address has at least the flags that [`MemoryMonitor::get_required_flags`] returns. A
//! surplus flag is cleared when it is hit.

use std::collections::BTreeSet;

use beamcheck_machines::{
    Access, Event, EventKind, InstructionClass, Machine, MemoryKind, Region, WatchFlags,
};

use super::diagnostic::Diagnostic;
use super::hazard::Hazard;
use super::kind::Kind;
use super::log::HazardLog;
use super::map_changes::MapChangeTracker;
use super::taint::{Cause, Origin, UninitializedReadTracker};
use crate::Program;
use crate::paged_vec::PagedVec;
use crate::program::is_paged_ram;
use crate::session::{Monitor, SessionEvent, WatchpointHandle};
use crate::taint::find_ram_offset;

/// A shorter run of bytes without a source line may be alignment that is meant to be executed.
const MIN_GAP_LENGTH: usize = 16;

/// What initialised a byte of RAM.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Initializer {
    Nothing,
    Firmware,
    /// The assembler's padding between two segments.
    Gap,
    Program,
}

#[derive(Clone)]
pub(super) struct MemoryMonitor {
    log: HazardLog,
    /// By physical offset.
    initializers: PagedVec<Initializer>,
    tracker: UninitializedReadTracker,
    map_changes: MapChangeTracker,
    /// The system variables whose READ flag is cleared. A firmware call may still make one
    /// undefined.
    unwatched_variables: BTreeSet<u16>,
}

/// The loaded addresses between two source lines that hold only one fill byte.
fn find_gaps(program: &Program) -> Vec<u16> {
    let (mut gaps, mut end) = (Vec::new(), None);
    let mut lines = Vec::from_iter(
        program
            .lines()
            .iter()
            .filter(|_| program.origin().is_some()),
    );
    // A gap in another bank is not loaded.
    lines.retain(|line| {
        program
            .find_line(program.map_address(program.machine(), line.address))
            .is_some_and(|mapped| std::ptr::eq(mapped, *line))
            || !is_paged_ram(program.machine(), line.address)
    });
    lines.sort_by_key(|line| line.address);
    for line in lines {
        let start = usize::from(line.address);
        let gap = (end.unwrap_or(start)..start).map(|address| address as u16);
        let fill_byte = program.machine().peek(line.address.wrapping_sub(1));
        let is_fill = |address| {
            program.contains_address(address) && program.machine().peek(address) == fill_byte
        };
        if gap.len() >= MIN_GAP_LENGTH && gap.clone().all(is_fill) {
            gaps.extend(gap);
        }
        end = end.max(Some(start + line.length));
    }
    gaps
}

fn is_ram_under_cartridge(address: u16, machine: &dyn Machine) -> bool {
    let mappings = machine.list_mappings(address);
    [MemoryKind::Ram, MemoryKind::Cartridge]
        .iter()
        .all(|&kind| mappings.iter().any(|physical| physical.memory == kind))
}

impl MemoryMonitor {
    pub fn new(program: &Program) -> Self {
        let machine = program.machine();
        let mut memory = Self {
            log: HazardLog::new(program),
            initializers: PagedVec::new(Initializer::Nothing, 0x1_0000),
            tracker: UninitializedReadTracker::new(program),
            map_changes: MapChangeTracker::new(machine),
            unwatched_variables: BTreeSet::new(),
        };
        for address in program.initialized_ranges().iter().cloned().flatten() {
            memory.set_initializer(address, Initializer::Firmware, machine);
        }
        for offset in program.loaded_ram().iter().cloned().flatten() {
            memory.set_initializer_at(offset, Initializer::Program);
        }
        // Nothing is loaded into the RAM under a cartridge.
        let loaded = (program.loaded().iter()).filter(|range| {
            program.loaded_ram().is_empty() && !is_ram_under_cartridge(*range.start(), machine)
        });
        for address in loaded.cloned().flatten() {
            memory.set_initializer(address, Initializer::Program, machine);
            // A file is loaded into the RAM under the chips too.
            if let Region::Device | Region::Unmapped = machine.region(address, Access::Write) {
                memory.initializers[usize::from(address)] = Initializer::Program;
            }
        }
        for address in find_gaps(program) {
            // A bank can have bytes at addresses that are unloaded in the mapped one.
            if memory.get_initializer(address, Access::Write, machine) == Some(Initializer::Nothing)
            {
                continue;
            }
            memory.set_initializer(address, Initializer::Gap, machine);
        }
        memory
    }

    pub fn collect_hazards(&self) -> impl Iterator<Item = Hazard> {
        self.log
            .hazards()
            .cloned()
            .chain(self.tracker.collect_hazards())
    }

    /// Whether the program was loaded to `address`, or has written the RAM there.
    pub fn is_program_byte(&self, address: u16) -> bool {
        match self.initializers[usize::from(address)] {
            Initializer::Program => true,
            Initializer::Gap => false,
            Initializer::Nothing | Initializer::Firmware => {
                self.log.program.contains_address(address)
            }
        }
    }

    /// Whether reading or executing the RAM at `address`, or under what is there, may raise a hazard.
    pub fn is_uninitialised(&self, address: u16, machine: &dyn Machine) -> bool {
        let cell = match machine.region(address, Access::Write) {
            Region::Ram(cell) => cell,
            _ => address,
        };
        let initializer = self.get_initializer(address, Access::Write, machine);
        matches!(
            initializer.unwrap_or(self.initializers[usize::from(cell)]),
            Initializer::Nothing | Initializer::Gap
        ) || self
            .tracker
            .is_tainted(find_ram_offset(address, Access::Write, machine).unwrap_or(cell.into()))
    }

    /// `None` unless `access` at `address` reaches RAM.
    fn get_initializer(
        &self,
        address: u16,
        access: Access,
        machine: &dyn Machine,
    ) -> Option<Initializer> {
        let initializer = self
            .initializers
            .get(find_ram_offset(address, access, machine)? as usize);
        Some(initializer.copied().unwrap_or(Initializer::Nothing))
    }

    fn set_initializer_at(&mut self, offset: u32, initializer: Initializer) {
        (self.initializers).set(offset as usize, initializer, Initializer::Nothing);
    }

    fn set_initializer(&mut self, address: u16, initializer: Initializer, machine: &dyn Machine) {
        if let Some(offset) = find_ram_offset(address, Access::Write, machine) {
            self.set_initializer_at(offset, initializer);
        }
    }

    /// Why the value at `address` is undefined, if it is.
    fn find_cause(&self, address: u16, machine: &dyn Machine) -> Option<Cause> {
        match self.get_initializer(address, Access::Read, machine) {
            Some(Initializer::Program | Initializer::Gap) => None,
            None => machine
                .lacks_firmware_data(address)
                .then_some(Cause::FirmwareRom),
            Some(_) if machine.lacks_firmware_data(address) => Some(Cause::FirmwareVariable),
            Some(Initializer::Firmware) => None,
            Some(Initializer::Nothing) => Some(Cause::Unwritten),
        }
    }

    /// Whether `address` is unmapped, uninitialised or padding, and so holds no code.
    fn is_invalid_code(&self, address: u16, machine: &dyn Machine) -> bool {
        machine.region(address, Access::Read) == Region::Unmapped
            || matches!(
                self.get_initializer(address, Access::Read, machine),
                Some(Initializer::Nothing | Initializer::Gap)
            )
    }

    /// Why the whole byte at `address` is undefined, if it is, whether in place or as a copy.
    pub fn find_value_cause(&self, address: u16, machine: &dyn Machine) -> Option<Cause> {
        let cause = self.find_cause(address, machine);
        let cause = cause.filter(|&cause| {
            cause != Cause::Unwritten || !self.has_unobserved_write(address, machine)
        });
        cause.or_else(|| self.tracker.find_copied_cause(address, machine))
    }

    /// Whether a byte recorded as unwritten has changed since boot. HLE firmware writes raise no
    /// events.
    fn has_unobserved_write(&self, address: u16, machine: &dyn Machine) -> bool {
        let boot = self.log.program.machine();
        matches!(
            self.get_initializer(address, Access::Read, machine),
            Some(Initializer::Nothing | Initializer::Gap)
        ) && find_ram_offset(address, Access::Read, boot)
            == find_ram_offset(address, Access::Read, machine)
            && boot.peek(address) != machine.peek(address)
    }

    fn detect_unobserved_write(&mut self, address: u16, machine: &dyn Machine) {
        if self.has_unobserved_write(address, machine) {
            self.set_initializer(address, Initializer::Firmware, machine);
        }
    }

    /// Whether the instruction at `pc` belongs to the program, not to firmware or uninitialised
    /// memory.
    fn is_program_instruction(&self, pc: u16, machine: &dyn Machine) -> bool {
        match machine.region(pc, Access::Read) {
            Region::Rom => machine.translate(pc, Access::Read).memory == MemoryKind::Cartridge,
            _ => self.get_initializer(pc, Access::Read, machine) == Some(Initializer::Program),
        }
    }

    /// The flags that `address` needs under the current memory map.
    fn get_required_flags(&self, address: u16, machine: &dyn Machine) -> WatchFlags {
        let write = machine.region(address, Access::Write);
        let is_write_needed = matches!(write, Region::Rom | Region::HleFirmware | Region::Mapper)
            || self
                .get_initializer(address, Access::Write, machine)
                .is_some_and(|initializer| initializer != Initializer::Program);
        [
            (self.is_invalid_code(address, machine), WatchFlags::EXECUTE),
            (
                self.find_cause(address, machine).is_some(),
                WatchFlags::READ,
            ),
            (is_write_needed, WatchFlags::WRITE),
            (
                address <= 0xFF && machine.port_changes_map(address),
                WatchFlags::OUTPUT,
            ),
        ]
        .into_iter()
        .filter(|&(is_needed, _)| is_needed)
        .fold(
            self.tracker.get_required_flags(address, machine),
            |all, (_, flag)| all | flag,
        )
    }

    fn refresh_flags(
        &mut self,
        address: u16,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let required = self.get_required_flags(address, machine);
        if required != watchpoints.get(address) {
            watchpoints.set(address, required);
            self.map_changes.invalidate(address);
            if self.initializers[usize::from(address)] == Initializer::Firmware {
                self.unwatched_variables.insert(address);
            }
        }
    }

    fn apply_map_change(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        for address in self.map_changes.update(machine) {
            watchpoints.add(address, self.get_required_flags(address, machine));
        }
    }

    /// Sets the flags that the tracker needs for newly tainted bytes and for single-stepping.
    fn update_taint_flags(
        &mut self,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        while let Some(address) = self.tracker.pop_tainted_address() {
            // The byte may be an operand of an instruction that starts before it.
            for offset in 0..4 {
                self.refresh_flags(address.wrapping_sub(offset), machine, watchpoints);
            }
            self.map_changes.invalidate(address);
        }
        watchpoints.set_global_flags(self.tracker.get_global_flags());
    }

    fn on_execute(
        &mut self,
        address: u16,
        event: &Event,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        if !self.is_invalid_code(address, machine) {
            return self.refresh_flags(address, machine, watchpoints);
        }
        // Only the transfer out of valid code is reported, not each instruction after it.
        if self.log.find_site(Kind::Runaway).is_some()
            && !self.is_program_instruction(event.pc, machine)
        {
            return watchpoints.set(
                address,
                watchpoints.get(address).without(WatchFlags::EXECUTE),
            );
        }
        // If firmware returns to just past the program's end, report the program's last
        // instruction.
        let program = &self.log.program;
        let last = program.find_line(program.map_address(machine, address.wrapping_sub(1)));
        let last =
            last.filter(|line| line.is_code && !self.is_program_instruction(event.pc, machine));
        let pc = last.map_or(event.pc, |line| line.address);
        let site = program.map_address(machine, pc);
        self.log.raise(Kind::Runaway, site, machine.now(), |program| {
            let reason = match program.contains_address(address) {
                true => "is in a gap between two segments",
                false => "nothing loaded or wrote",
            };
            let message = format!("the CPU went on to ${address:04X}, which {reason}");
            let line = program.find_line(site);
            let advice = match line.map(|line| line.address.wrapping_add(line.length as u16)) {
                _ if event.interrupted => "it took an interrupt: set the vector before enabling interrupts",
                _ if program.model().cpu.classify_opcode(machine.peek(pc)) == InstructionClass::Break => {
                    "BRK jumps through the vector at $FFFE: set that, or stop with `JMP *`"
                }
                Some(next) if next == address => "the program ran off its end: finish it with a loop or a return",
                _ => "check this jump's target; if it is a return, check that pushes and pops are balanced",
            };
            Diagnostic::new(message, advice)
        });
    }

    /// The origin of the undefined value that `event` read from `address`, if the program read one.
    fn find_origin(&self, address: u16, event: &Event, machine: &dyn Machine) -> Option<Origin> {
        let cause = self.find_cause(address, machine)?;
        let is_counted = match event.interrupted {
            // An uninitialised vector is reported as a `runaway`.
            true => cause == Cause::FirmwareRom,
            false => self.is_program_instruction(event.pc, machine),
        };
        is_counted.then(|| {
            Origin::new(
                cause,
                self.log.program.map_address(machine, event.pc),
                address,
            )
        })
    }

    fn on_write(&mut self, address: u16, event: &Event, machine: &dyn Machine) {
        self.set_initializer(address, Initializer::Program, machine);
        let region = machine.region(address, Access::Write);
        if matches!(region, Region::Rom | Region::HleFirmware)
            && self.is_program_instruction(event.pc, machine)
        {
            let site = self.log.program.map_address(machine, event.pc);
            let hazard = self
                .log
                .raise(Kind::RomWrite, site, machine.now(), |program| {
                    let target =
                        program.symbolize(program.map_access(machine, address, Access::Write));
                    Diagnostic::new(
                        format!("a write to {target} was lost, because that is ROM"),
                        "check the address or pointer; variables and the stack must be in RAM",
                    )
                });
            hazard.targets.insert(address);
        }
    }
}

impl Monitor for MemoryMonitor {
    fn start(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        self.map_changes = MapChangeTracker::new(machine);
        watchpoints.set_all(|address| self.get_required_flags(address, machine));
        for address in self
            .log
            .program
            .initialized_ranges()
            .iter()
            .cloned()
            .flatten()
        {
            watchpoints.add(address, WatchFlags::READ);
        }
    }

    fn events(
        &mut self,
        events: &[Event],
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let is_written = |address| {
            events.iter().any(
                |event| matches!(event.kind, EventKind::Write(written, _) if written == address),
            )
        };
        let (mut origins, mut may_have_switched) = (Vec::new(), false);
        for event in events {
            match event.kind {
                EventKind::Read(address)
                    if watchpoints.get(address).intersects(WatchFlags::READ) =>
                {
                    if !is_written(address) {
                        self.detect_unobserved_write(address, machine);
                    }
                    origins.extend(self.find_origin(address, event, machine));
                }
                EventKind::Write(address, _) => {
                    self.on_write(address, event, machine);
                    may_have_switched |= machine.region(address, Access::Write) == Region::Mapper;
                }
                EventKind::Output(port, _) => may_have_switched |= machine.port_changes_map(port),
                _ => {}
            }
        }
        self.tracker.propagate_taint(events, &origins, machine);
        if may_have_switched {
            self.apply_map_change(machine, watchpoints);
        }
        for event in events {
            match event.kind {
                EventKind::Read(address) | EventKind::Write(address, _)
                    if watchpoints.get(address) != WatchFlags::NONE =>
                {
                    self.refresh_flags(address, machine, watchpoints)
                }
                EventKind::Execute(address) => {
                    if watchpoints.get(address).intersects(WatchFlags::EXECUTE) {
                        self.detect_unobserved_write(address, machine);
                        self.on_execute(address, event, machine, watchpoints);
                    }
                    self.tracker.prepare_step(machine);
                }
                _ => {}
            }
        }
        self.update_taint_flags(machine, watchpoints);
    }

    fn on_session_event(
        &mut self,
        session_event: SessionEvent,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        // A poke or the HLE firmware can switch banks without an event.
        self.apply_map_change(machine, watchpoints);
        if session_event == SessionEvent::Tick {
            let is_undefined = |address: &u16| machine.lacks_firmware_data(*address);
            for address in self.unwatched_variables.extract_if(.., is_undefined) {
                watchpoints.add(address, WatchFlags::READ);
            }
        }
        self.tracker.on_session_event(session_event, machine);
        if let SessionEvent::Poked(address) = session_event {
            self.set_initializer(address, Initializer::Program, machine);
            self.refresh_flags(address, machine, watchpoints);
        }
        self.update_taint_flags(machine, watchpoints);
    }
}
