//! Watchpoints on memory: each write to some bytes, with its instruction and the old value.

use std::collections::BTreeMap;
use std::sync::Arc;

use beamcheck_machines::{
    Access, Beam, Cycles, Event, EventKind, Instruction, InstructionClass, Machine, PhysicalAddress,
};

use crate::Program;
use crate::program::MappedAddress;
use crate::session::{Monitor, SessionEvent, WatchpointHandle};

/// What wrote a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Writer {
    Instruction(MappedAddress),
    /// A call instruction, which pushed its return address.
    Call(MappedAddress),
    /// The entry to an interrupt handler, after this instruction.
    Interrupt(MappedAddress),
    /// The session, as in a `poke` step.
    Session,
    /// HLE firmware, whose write is noticed by the end of its frame.
    Firmware,
}

/// One write to a watched byte.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub(super) address: MappedAddress,
    pub(super) writer: Writer,
    /// `None` for a chip's register that has not been written before.
    old_value: Option<u8>,
    new_value: u8,
    pub(super) time: Cycles,
    /// The number of the frame in progress, and the beam's position in it.
    position: Option<(u64, Beam)>,
}

impl Write {
    /// One line, such as ``$9000 (Lives): $03 -> $02 by $8010 (Die+2), game.asm:9: `dec (hl)`, in frame 7, ...``.
    pub fn describe(&self, program: &Program) -> String {
        let writer = match self.writer {
            Writer::Instruction(site) | Writer::Call(site) => describe_instruction(site, program),
            Writer::Interrupt(site) => format!("an interrupt after {}", program.symbolize(site)),
            Writer::Session => "the test".into(),
            Writer::Firmware => "the HLE firmware".into(),
        };
        let old_value = (self.old_value).map_or(String::new(), |value| format!("${value:02X} -> "));
        let time = match self.position {
            Some((frame, _)) if self.writer == Writer::Firmware => {
                format!("by cycle {} (frame {frame})", self.time)
            }
            position => describe_time(self.time, position),
        };
        let (address, new_value) = (describe_variable(self.address, program), self.new_value);
        format!("{address}: {old_value}${new_value:02X} by {writer}, {time}")
    }
}

/// `address` with its label, or else with the one equate that names it as a variable.
pub(super) fn describe_variable(address: MappedAddress, program: &Program) -> String {
    let cpu = address.cpu();
    let mut names = (program.symbols().iter())
        .filter(|&(name, value)| value == i64::from(cpu) && !program.is_constant(name, cpu));
    match (names.next(), names.next()) {
        (Some((name, _)), None) if !program.contains_address(cpu) => format!("${cpu:04X} ({name})"),
        _ => program.symbolize(address),
    }
}

/// The instruction at `site`, with its label and its source line.
pub(super) fn describe_instruction(site: MappedAddress, program: &Program) -> String {
    let address = program.symbolize(site);
    let Some(source_span) = program.find_source_span(site) else {
        return address;
    };
    let statement = source_span.text().split(';').next().unwrap_or_default();
    let statement = Vec::from_iter(statement.split_whitespace()).join(" ");
    format!("{address}, {source_span}: `{statement}`")
}

pub(super) fn describe_time(time: Cycles, position: Option<(u64, Beam)>) -> String {
    match position {
        Some((frame, Beam { line, column })) => {
            format!("in frame {frame}, at cycle {time}, beam {line}:{column}")
        }
        None => format!("at cycle {time}"),
    }
}

pub(super) fn get_position(machine: &dyn Machine) -> Option<(u64, Beam)> {
    Some((machine.frames() + 1, machine.beam()?))
}

#[derive(Clone)]
struct WatchedByte {
    address: MappedAddress,
    value: Option<u8>,
    last_write: Option<Write>,
}

/// A [`Monitor`] that passes each write to some bytes to a callback.
#[derive(Clone)]
pub struct Watchpoints {
    program: Program,
    bytes: BTreeMap<PhysicalAddress, WatchedByte>,
    on_write: Arc<dyn Fn(&Write) + Send + Sync>,
}

impl Watchpoints {
    /// Watches the bytes that writes to `addresses` reach under the current map of `machine`.
    pub fn new(
        program: &Program,
        machine: &dyn Machine,
        addresses: impl IntoIterator<Item = u16>,
        on_write: impl Fn(&Write) + Send + Sync + 'static,
    ) -> Self {
        let create_entry = |address| {
            let byte = WatchedByte {
                address: program.map_access(machine, address, Access::Write),
                value: None,
                last_write: None,
            };
            (machine.translate(address, Access::Write), byte)
        };
        Self {
            program: program.clone(),
            bytes: addresses.into_iter().map(create_entry).collect(),
            on_write: Arc::new(on_write),
        }
    }

    /// The last write to the byte that `address` reaches in `machine`.
    pub(super) fn find_last_write(&self, address: u16, machine: &dyn Machine) -> Option<Write> {
        let physical = machine.translate(address, Access::Write);
        self.bytes.get(&physical)?.last_write
    }

    fn record(
        &mut self,
        physical: PhysicalAddress,
        value: u8,
        writer: Writer,
        machine: &dyn Machine,
    ) {
        let Some(byte) = self.bytes.get_mut(&physical) else {
            return;
        };
        let write = Write {
            address: byte.address,
            writer,
            old_value: byte.value.replace(value),
            new_value: value,
            time: machine.now(),
            position: get_position(machine),
        };
        (self.on_write)(byte.last_write.insert(write));
    }

    fn record_firmware_writes(&mut self, machine: &dyn Machine) {
        let changes = self.bytes.iter().filter_map(|(&physical, byte)| {
            let value = machine.peek_physical(physical)?;
            (byte.value != Some(value)).then_some((physical, value))
        });
        for (physical, value) in Vec::from_iter(changes) {
            self.record(physical, value, Writer::Firmware, machine);
        }
    }
}

impl Monitor for Watchpoints {
    fn start(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        for (&physical, byte) in &mut self.bytes {
            byte.value = machine.peek_physical(physical);
            watchpoints.watch_writes(byte.address.cpu(), physical, machine);
        }
    }

    fn events(&mut self, events: &[Event], machine: &dyn Machine, _: &mut WatchpointHandle<'_>) {
        for event in events {
            let EventKind::Write(address, value) = event.kind else {
                continue;
            };
            let site = self.program.map_address(machine, event.pc);
            let writer = match Instruction::read(event.pc, machine).class() {
                _ if event.interrupted => Writer::Interrupt(site),
                InstructionClass::Call | InstructionClass::Break => Writer::Call(site),
                _ => Writer::Instruction(site),
            };
            let physical = machine.translate(address, Access::Write);
            self.record(physical, value, writer, machine);
        }
    }

    fn on_session_event(
        &mut self,
        session_event: SessionEvent,
        machine: &dyn Machine,
        _: &mut WatchpointHandle<'_>,
    ) {
        match session_event {
            SessionEvent::Poked(address) => {
                let physical = machine.translate(address, Access::Write);
                let value = (machine.peek_physical(physical)).unwrap_or(machine.peek(address));
                self.record(physical, value, Writer::Session, machine);
            }
            SessionEvent::Tick | SessionEvent::Paused => self.record_firmware_writes(machine),
            _ => {}
        }
    }
}
