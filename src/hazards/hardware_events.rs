//! The hazards that a machine reports itself, and `halt-forever`.

use beamcheck_machines::{
    Cycles, Event, EventKind, HardwareEvent, InstructionClass, Machine, WatchFlags,
};

use super::diagnostic::Diagnostic;
use super::kind::Kind;
use super::log::HazardLog;
use crate::Program;
use crate::session::{Monitor, SessionEvent, WatchpointHandle};

#[derive(Clone)]
pub(super) struct HardwareEventMonitor {
    pub log: HazardLog,
    /// The address and time of the last HALT that was executed with no interrupt source.
    pending_halt: Option<(u16, Cycles)>,
    /// The CPU is still in a halt that has been reported.
    halt_reported: bool,
}

impl HardwareEventMonitor {
    pub fn new(program: &Program) -> Self {
        Self {
            log: HazardLog::new(program),
            pending_halt: None,
            halt_reported: false,
        }
    }

    fn on_hardware_event(&mut self, hardware_event: HardwareEvent, pc: u16, machine: &dyn Machine) {
        let kind = match hardware_event {
            HardwareEvent::VramWriteLost { .. } => Kind::VramWriteLost,
            HardwareEvent::SpriteDropped { .. } => Kind::SpriteDropped,
            HardwareEvent::DmaOverrun { .. } => Kind::DmaOverrun,
            HardwareEvent::Jam => Kind::Jam,
            HardwareEvent::UnhandledBreak { .. } => Kind::Crash,
            HardwareEvent::PagingWrite { .. } => Kind::PagingWrite,
            HardwareEvent::Snow { .. } => Kind::Snow,
            HardwareEvent::MissingInitialisation { .. } => Kind::MissingInitialisation,
            HardwareEvent::Unmodelled { .. } => Kind::Unmodelled,
        };
        let pc = match hardware_event {
            HardwareEvent::UnhandledBreak { address } => address,
            _ => pc,
        };
        // No instruction causes a per-frame event, so all are counted at the PC of the first.
        let site = (kind
            .is_per_frame()
            .then(|| self.log.find_site(kind))
            .flatten())
        .unwrap_or_else(|| self.log.program.map_address(machine, pc));
        let note = || "no one instruction causes this; that is where the CPU was".to_owned();
        let detail = match hardware_event {
            HardwareEvent::MissingInitialisation { step } => Some(step),
            HardwareEvent::Unmodelled { feature } => Some(feature),
            _ => None,
        };
        self.log.raise_with_detail(kind, site, detail, machine.now(), |_| match hardware_event {
            HardwareEvent::VramWriteLost { gap, needed } => Diagnostic::new(
                format!("a write to video memory was lost: the gap is {gap} cycles, and it needs {needed}"),
                format!("leave {needed} cycles between accesses to the VDP, or blank the display first"),
            ),
            HardwareEvent::SpriteDropped { line, sprite } => Diagnostic::new(
                format!("sprite {sprite} was not drawn on line {line}, which has four others"),
                "keep to four sprites on a line, and end the list with Y = $D0 after the last one in use",
            )
            .note(note()),
            HardwareEvent::DmaOverrun { line } => Diagnostic::new(
                format!("MARIA ran out of time on scanline {line}, and drew only part of its display list"),
                "put fewer or narrower objects in that zone, and check that its list has an end",
            )
            .note(note()),
            HardwareEvent::Jam => Diagnostic::new(
                format!("opcode ${:02X} stops the CPU until it is reset", machine.peek(pc)),
                "if this is data, the code before it lacks an RTS or JMP, or a jump has an invalid target",
            ),
            HardwareEvent::UnhandledBreak { .. } => Diagnostic::new(
                "the program executed a BRK, and has no BRK handler",
                "check for a write over this code, a missing RTS or JMP, or a jump to an invalid target",
            ),
            HardwareEvent::PagingWrite { port, value } => Diagnostic::new(
                format!("the write of ${value:02X} to port ${port:04X} selects a memory bank on a 128K Spectrum, and does nothing on a 48K"),
                "give `--machine spectrum128`, or allow this if the program only probes for a 128K",
            ),
            HardwareEvent::Snow { i } => Diagnostic::new(
                format!("I is ${i:02X}, so refresh cycles address contended memory and corrupt the display, which is not modelled"),
                "keep I outside $40-$7F",
            ),
            HardwareEvent::MissingInitialisation { step } => Diagnostic::new(
                format!("the program has not {step}"),
                "start with SEI, CLD, a write of $07 to INPTCTRL ($01), and LDX #$FF : TXS",
            ),
            HardwareEvent::Unmodelled { feature } => Diagnostic::new(
                format!("the program uses {feature}, which is not modelled"),
                "results from here on may differ on the real machine; allow this if no check depends on it",
            ),
        });
    }

    fn check_halt(&mut self, machine: &dyn Machine) {
        let cpu = machine.cpu();
        let halt = cpu.current_instruction_address();
        let program = &self.log.program;
        // On a bare machine, HALT is how a program ends.
        let is_deadlocked = cpu.is_halted()
            && !machine.can_wake()
            && !program.is_trap(halt, machine)
            && !program.is_bare();
        if is_deadlocked && !self.halt_reported {
            let pending = self
                .pending_halt
                .take()
                .filter(|&(address, _)| address == halt);
            let time = pending.map_or(machine.now(), |(_, time)| time);
            let site = program.map_address(machine, halt);
            self.log.raise(Kind::HaltForever, site, time, |_| {
                let cause = if cpu.are_interrupts_enabled() {
                    "nothing is set to interrupt"
                } else {
                    "interrupts are disabled"
                };
                Diagnostic::new(
                    format!("the CPU halts for ever: {cause}"),
                    "set up an interrupt and EI before HALT; to stop on purpose, loop with `JR $`",
                )
            });
        }
        self.halt_reported = is_deadlocked;
    }
}

impl Monitor for HardwareEventMonitor {
    fn start(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        for address in
            (0..=u16::MAX).filter(|&address| machine.find_unmodelled_fetch(address).is_some())
        {
            watchpoints.set(address, WatchFlags::EXECUTE);
        }
        let (cpu, loaded) = (self.log.program.model().cpu, self.log.program.loaded());
        for address in loaded.iter().cloned().flatten() {
            if cpu.classify_opcode(machine.peek(address)) == InstructionClass::Halt {
                watchpoints.set(address, WatchFlags::EXECUTE);
            }
        }
    }

    fn events(
        &mut self,
        events: &[Event],
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        for event in events {
            match event.kind {
                EventKind::HardwareEvent(hardware_event) => {
                    self.on_hardware_event(hardware_event, event.pc, machine)
                }
                EventKind::Execute(address)
                    if let Some(feature) = machine.find_unmodelled_fetch(address) =>
                {
                    watchpoints.set(address, WatchFlags::NONE);
                    // Only the jump there is reported, not each instruction after it.
                    if machine.find_unmodelled_fetch(event.pc) != Some(feature) {
                        self.on_hardware_event(
                            HardwareEvent::Unmodelled { feature },
                            event.pc,
                            machine,
                        );
                    }
                }
                // The watchpoint only makes the time exact: every tick also checks for a deadlocked
                // HALT.
                EventKind::Execute(address)
                    if machine.can_wake()
                        || machine.cpu().kind().classify_opcode(machine.peek(address))
                            != InstructionClass::Halt =>
                {
                    watchpoints.set(address, WatchFlags::NONE);
                }
                EventKind::Execute(address) => {
                    (self.pending_halt, self.halt_reported) =
                        (Some((address, machine.now())), false)
                }
                _ => {}
            }
        }
    }

    fn on_session_event(
        &mut self,
        session_event: SessionEvent,
        machine: &dyn Machine,
        _: &mut WatchpointHandle<'_>,
    ) {
        if let SessionEvent::Tick | SessionEvent::Paused = session_event {
            self.check_halt(machine);
        }
    }
}
