//! Propagates the taint of undefined bits until they are used.
//!
//! The machine is single-stepped only while a register is tainted; tainted memory has watchpoints.
//! [`TaintState`] holds only the registers' labels, so a label is free once no register has it.

use beamcheck_machines::{Cycles, Event, EventKind, Machine, WatchFlags};

use super::accesses::{complete_accesses, reconstruct_instruction};
use super::firmware_data::FirmwareReads;
use super::hle_call::{
    Masks, is_hle_call, map_data_registers, propagate_through_call, read_data_pairs,
};
use super::origin::{Cause, Origin, Sink};
use super::shadow::{ShadowMemory, TaintedByte};
use crate::Program;
use crate::hazards::diagnostic::Diagnostic;
use crate::hazards::hazard::Hazard;
use crate::hazards::kind::Kind;
use crate::hazards::log::HazardLog;
use crate::program::MappedAddress;
use crate::session::SessionEvent;
use crate::taint::{Instruction, TaintSet, TaintState};

/// The next operation of the CPU, while it is single-stepped.
#[derive(Clone, Copy)]
enum Pending {
    /// Not known until the next execute event.
    Unknown,
    /// This instruction, mapped before it can switch banks, from this time.
    Instruction(Instruction, MappedAddress, Cycles),
    /// A jump to itself that no taint affects. Only an interrupt ends that, and it writes the stack.
    Idle,
    /// An HLE firmware call, whose effect on the taint has been applied.
    HleCall,
}

#[derive(Clone)]
pub struct UninitializedReadTracker {
    log: HazardLog,
    firmware_reads: FirmwareReads,
    taint: TaintState,
    /// The origins of each label. Origins share a label only while all labels are in registers.
    origins: [Vec<Origin>; TaintSet::LABEL_COUNT],
    memory: ShadowMemory,
    pending: Pending,
    /// The labels in registers and flags.
    live: TaintSet,
    /// The last instruction of the program that was single-stepped.
    last_program_site: MappedAddress,
    /// The address, registers and taint of the last HLE call that moved no taint. A call that waits
    /// for a key is repeated thousands of times.
    transparent_call: Option<(u16, Masks, Masks)>,
}

impl UninitializedReadTracker {
    pub fn new(program: &Program) -> Self {
        Self {
            log: HazardLog::new(program),
            firmware_reads: FirmwareReads::default(),
            taint: TaintState::default(),
            origins: Default::default(),
            memory: ShadowMemory::default(),
            pending: Pending::Unknown,
            live: TaintSet::NONE,
            last_program_site: MappedAddress::any_bank(0),
            transparent_call: None,
        }
    }

    pub fn collect_hazards(&self) -> impl Iterator<Item = Hazard> {
        let firmware_data = self.firmware_reads.collect_hazards(&self.log.program);
        self.log.hazards().cloned().chain(firmware_data)
    }

    pub fn get_required_flags(&self, address: u16, machine: &dyn Machine) -> WatchFlags {
        self.memory.get_required_flags(address, machine)
    }

    /// Whether the RAM at the physical `offset` holds a copy of undefined bits.
    pub fn is_tainted(&self, offset: u32) -> bool {
        self.memory.has_taint(offset, 0)
    }

    /// Why the byte at `address` is undefined, if every bit of it is tainted.
    pub fn find_copied_cause(&self, address: u16, machine: &dyn Machine) -> Option<Cause> {
        let byte = self.memory.get(address, machine)?;
        let mask = byte.parts.iter().fold(0, |all, (mask, _)| all | mask);
        (mask == 0xFF && byte.value == machine.peek(address)).then(|| byte.parts[0].1[0].cause)
    }

    /// A newly tainted address, whose flags must be recomputed.
    pub fn pop_tainted_address(&mut self) -> Option<u16> {
        self.memory.newly_tainted.pop()
    }

    /// The flags that single-stepping needs on every address.
    pub fn get_global_flags(&self) -> WatchFlags {
        match self.pending {
            Pending::Unknown if self.live.is_empty() => WatchFlags::NONE,
            Pending::Idle => WatchFlags::READ | WatchFlags::WRITE,
            _ => WatchFlags::EXECUTE | WatchFlags::READ | WatchFlags::WRITE,
        }
    }

    pub fn on_session_event(&mut self, session_event: SessionEvent, machine: &dyn Machine) {
        match session_event {
            SessionEvent::Tick => return,
            SessionEvent::Paused => {
                // A check can now read the registers.
                let registers = machine.cpu().kind().data_registers().iter();
                let labels =
                    registers.map(|&(register, mask)| self.taint.get_word_labels(register, mask));
                for origin in
                    self.list_origins(labels.fold(TaintSet::NONE, |all, labels| all | labels))
                {
                    self.firmware_reads.record_copy(origin, None);
                }
                return;
            }
            SessionEvent::Poked(address) => self.memory.set(address, None, machine),
            SessionEvent::SetRegister(register) => {
                self.taint.set_register_labels(register, TaintSet::NONE)
            }
            SessionEvent::Called(_) => {}
        }
        self.live = self.taint.in_registers();
        self.pending = match self.pending {
            // Its execute event has been delivered, and will not be repeated.
            Pending::Instruction(instruction, _, time) if instruction.pc == machine.cpu().pc() => {
                let site = self.log.program.map_address(machine, instruction.pc);
                Pending::Instruction(Instruction::next(machine), site, time)
            }
            _ => Pending::Unknown,
        };
    }

    /// Records the instruction at the PC before it runs, if it can move taint.
    pub fn prepare_step(&mut self, machine: &dyn Machine) {
        let cpu = machine.cpu();
        let has_tainted_code = self.memory.has_tainted_code(cpu.pc(), machine);
        for offset in (0..4).filter(|_| has_tainted_code) {
            self.memory
                .discard_if_stale(cpu.pc().wrapping_add(offset), machine);
        }
        self.pending = Pending::Unknown;
        if self.live.is_empty() && !has_tainted_code {
            return;
        }
        if machine.is_in_firmware_delay() {
            self.pending = Pending::HleCall;
            return;
        }
        if is_hle_call(cpu.pc(), &self.log.program, machine) {
            self.pending = Pending::HleCall;
            return self.propagate_hle_call(machine);
        }
        let instruction = Instruction::next(machine);
        let decoded = cpu.kind().decode(instruction.code, instruction.pc);
        let is_idle = decoded.is_self_loop(&cpu) && decoded.is_taken(&cpu).is_none();
        self.pending = match is_idle && !self.live.is_empty() {
            true => Pending::Idle,
            false => {
                let site = self.log.program.map_address(machine, instruction.pc);
                Pending::Instruction(instruction, site, machine.now())
            }
        };
    }

    /// Propagates taint through `events`. `reads` are the undefined values that they read.
    pub fn propagate_taint(&mut self, events: &[Event], reads: &[Origin], machine: &dyn Machine) {
        let Some(first) = events.first() else { return };
        for &origin in reads
            .iter()
            .filter(|origin| origin.cause != Cause::Unwritten)
        {
            self.firmware_reads.record_read(origin, machine.now());
        }
        let own_accesses = || {
            events
                .iter()
                .filter(|event| !event.interrupted)
                .map(|event| event.kind)
        };
        let is_tainted_read = |access| match access {
            EventKind::Read(address) => {
                reads.iter().any(|origin| origin.is_read_of(address))
                    || self.memory.get(address, machine).is_some()
            }
            _ => false,
        };
        let is_hle_call_over = matches!(self.pending, Pending::HleCall);
        let instruction = match self.pending {
            Pending::Instruction(instruction, site, start) if machine.now() > start => {
                Some((instruction, site, Vec::from_iter(own_accesses())))
            }
            _ if own_accesses().any(is_tainted_read)
                && !is_hle_call(first.pc, &self.log.program, machine) =>
            {
                let (instruction, mut accesses) = (
                    reconstruct_instruction(first.pc, machine),
                    own_accesses().collect(),
                );
                complete_accesses(instruction, machine, &mut accesses);
                let site = self.log.program.map_address(machine, first.pc);
                Some((instruction, site, accesses))
            }
            _ => None,
        };
        if let Some((instruction, site, accesses)) = &instruction {
            self.propagate_instruction(*instruction, *site, accesses, reads, machine);
        }
        for event in events {
            match event.kind {
                EventKind::Write(address, _) => {
                    self.firmware_reads.record_write(address);
                    if is_hle_call_over && !event.interrupted {
                        self.memory.discard_if_stale(address, machine);
                    } else if event.interrupted || instruction.is_none() {
                        self.memory.set(address, None, machine);
                    }
                }
                EventKind::Read(address) if event.interrupted => {
                    for &vector in reads.iter().filter(|origin| origin.is_read_of(address)) {
                        let site = self.log.program.map_address(machine, event.pc);
                        self.firmware_reads.record_use(vector, Sink::Branch, site);
                    }
                }
                _ => {}
            }
        }
        let is_push =
            |event: &&Event| event.interrupted && matches!(event.kind, EventKind::Write(..));
        let last_push = events.iter().rfind(is_push);
        if let Some(push) = last_push.filter(|_| !self.live.is_empty())
            && let Some(code) = self.log.program.model().cpu.interrupt_flags_push_code()
        {
            let (pc, site) = (push.pc, self.log.program.map_address(machine, push.pc));
            self.apply_data_flow(
                Instruction { pc, code, a: None },
                site,
                &[push.kind],
                machine,
            );
        }
        if instruction.is_some() || last_push.is_some() {
            self.pending = Pending::Unknown;
        }
    }

    fn list_origins(&self, labels: TaintSet) -> Vec<Origin> {
        labels
            .iter()
            .flat_map(|label| self.origins[label].iter().copied())
            .collect()
    }

    fn allocate_label(&mut self, origin: Origin) -> TaintSet {
        let existing = self
            .live
            .iter()
            .find(|&label| self.origins[label] == [origin]);
        let label = existing.unwrap_or_else(|| {
            let free = TaintSet::ALL.without(self.live).iter().next();
            let has_reader =
                |known: &Vec<Origin>| known.iter().any(|known| known.has_same_reader(&origin));
            let label = free.inspect(|&label| self.origins[label].clear());
            let label = label
                .or_else(|| self.origins.iter().position(has_reader))
                .unwrap_or(0);
            origin.merge_into(&mut self.origins[label]);
            label
        });
        self.live |= TaintSet::only(label);
        TaintSet::only(label)
    }

    /// Loads the taint at `address` into `self.taint`, for the next instruction's read.
    fn load_taint(&mut self, address: u16, is_code: bool, machine: &dyn Machine) {
        let parts = self
            .memory
            .get(address, machine)
            .map(|byte| byte.parts.clone());
        for (mask, origins) in parts.into_iter().flatten() {
            // The HLE firmware's code is still valid when copied to the RAM under it.
            let is_valid = |origin: &Origin| {
                is_code && origin.cause == Cause::FirmwareRom && origin.is_read_of(address)
            };
            for origin in origins.into_iter().filter(|origin| !is_valid(origin)) {
                let label = self.allocate_label(origin);
                self.taint.taint_next_read(address, mask, label);
            }
        }
    }

    fn propagate_instruction(
        &mut self,
        instruction: Instruction,
        site: MappedAddress,
        accesses: &[EventKind],
        reads: &[Origin],
        machine: &dyn Machine,
    ) {
        if self.log.program.contains(site) {
            self.last_program_site = site;
        }
        if self.memory.has_tainted_code(instruction.pc, machine) {
            for offset in 0..4 {
                self.load_taint(instruction.pc.wrapping_add(offset), true, machine);
            }
        }
        for access in accesses {
            let &EventKind::Read(address) = access else {
                continue;
            };
            if !accesses
                .iter()
                .any(|access| matches!(*access, EventKind::Write(written, _) if written == address))
            {
                self.memory.discard_if_stale(address, machine);
            }
            self.load_taint(address, false, machine);
        }
        for &origin in reads {
            let label = self.allocate_label(origin);
            self.taint.taint_next_read(origin.bounds[0], 0xFF, label);
        }
        self.apply_data_flow(instruction, site, accesses, machine);
    }

    fn apply_data_flow(
        &mut self,
        instruction: Instruction,
        site: MappedAddress,
        accesses: &[EventKind],
        machine: &dyn Machine,
    ) {
        // A long chain of prefixes leaves the labels where they were.
        let sinks = self
            .taint
            .propagate(instruction, accesses, machine)
            .unwrap_or_default();
        let cpu = self.log.program.model().cpu;
        let mut write_address = TaintSet::NONE;
        for access in accesses {
            if let EventKind::Write(..) | EventKind::Output(..) = access {
                write_address = sinks.address;
            }
            let &EventKind::Write(address, value) = access else {
                continue;
            };
            let mut parts: Vec<(u8, Vec<Origin>)> = Vec::new();
            for (label, mask) in self.taint.take_written_labels(address, machine) {
                let index = parts
                    .iter()
                    .position(|part| part.0 == mask)
                    .unwrap_or_else(|| {
                        parts.push((mask, Vec::new()));
                        parts.len() - 1
                    });
                for &origin in &self.origins[label] {
                    origin.merge_into(&mut parts[index].1);
                    if cpu
                        .decode(instruction.code, instruction.pc)
                        .stack_use()
                        .is_none()
                    {
                        self.firmware_reads.record_copy(origin, Some(address));
                    }
                }
            }
            let byte = (!parts.is_empty()).then_some(TaintedByte { value, parts });
            self.memory.set(address, byte, machine);
        }
        for &(register, mask) in cpu.undocumented_state() {
            // No instruction tests these, and a block copy leaves them tainted.
            self.taint.set_word_labels(register, mask, TaintSet::NONE);
        }
        self.report_use(sinks.branch, Sink::Branch, site, machine);
        self.report_use(
            sinks.output.without(sinks.branch),
            Sink::Chip,
            site,
            machine,
        );
        write_address = write_address.without(sinks.branch | sinks.output);
        self.report_use(write_address, Sink::WriteAddress, site, machine);
        self.live = self.taint.in_registers();
    }

    fn propagate_hle_call(&mut self, machine: &dyn Machine) {
        let cpu = machine.cpu();
        let tainted =
            map_data_registers(cpu.kind(), |register| self.taint.get_tainted_bits(register));
        let call = Some((cpu.pc(), read_data_pairs(cpu), tainted));
        if call == self.transparent_call || tainted == Masks::default() {
            return;
        }
        match propagate_through_call(machine, tainted) {
            None => self.report_use(self.live, Sink::Firmware, self.last_program_site, machine),
            Some(after) if after.registers == tainted && after.memory.is_empty() => {
                self.transparent_call = call;
            }
            Some(after) => {
                for (address, value, mask) in after.memory {
                    let parts = vec![(mask, self.list_origins(self.live))];
                    self.memory
                        .set(address, Some(TaintedByte { value, parts }), machine);
                }
                for ((&(pair, _), old), new) in cpu
                    .kind()
                    .data_registers()
                    .iter()
                    .zip(tainted)
                    .zip(after.registers)
                {
                    self.taint.set_word_labels(pair, old & !new, TaintSet::NONE);
                    self.taint.set_word_labels(pair, new & !old, self.live);
                }
            }
        }
        self.live = self.taint.in_registers();
    }

    /// Raises a hazard for each origin of `labels`, which the instruction at `site` has used.
    fn report_use(
        &mut self,
        labels: TaintSet,
        sink: Sink,
        site: MappedAddress,
        machine: &dyn Machine,
    ) {
        if labels.is_empty() {
            return;
        }
        for origin in self.list_origins(labels) {
            if origin.cause != Cause::Unwritten {
                self.firmware_reads.record_use(origin, sink, site);
                continue;
            }
            self.log.raise(Kind::UninitialisedRead, origin.site, machine.now(), |program| {
                let ([address, _], (effect, label)) = (origin.bounds, sink.describe());
                let named = program.symbols().iter().find(|&(_, value)| value == i64::from(address));
                let name = named.map_or_else(String::new, |(name, _)| format!(" ({name})"));
                Diagnostic::new(
                    format!("nothing has written ${address:04X}{name}, but its value {effect}"),
                    "write it before this read: on a real machine it holds whatever was there before",
                )
                .related(program.find_source_span(site), label)
            });
        }
        self.taint.remove_from_registers(labels);
    }
}
