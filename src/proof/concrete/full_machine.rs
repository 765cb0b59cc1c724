//! Calls the routine on a copy of the whole machine, as a test's `call` step would.

use std::collections::{BTreeMap, HashSet};
use std::mem::{self, Discriminant};

use beamcheck_machines::{
    Access, CoverPointSet, Event, EventKind, HardwareEvent, Machine, Region, StopReason,
    WatchFlags, WatchpointTable,
};

use super::postcondition::{CallResults, CallState};
use crate::profile::require_timed;
use crate::proof::assignment::Assignment;
use crate::proof::context::{ProofContext, select_flags};
use crate::proof::hazard_replay::is_rom_write;
use crate::proof::observations::Observations;
use crate::proof::statistics::{Failure, Outcome};
use crate::proof::{input_rules, timing};
use crate::{Error, Result};

pub type InstructionCallback<'a> = &'a mut dyn FnMut(&dyn Machine);

/// A call on a copy of the whole machine.
pub struct FullMachineRun {
    pub machine: Box<dyn Machine>,
    /// The machine on entry, if inputs have changed its chips.
    entry: Option<Box<dyn Machine>>,
    /// Where it wrote RAM, if there is a frame condition, and the last instruction to do so, if one did.
    pub written: BTreeMap<u16, Option<u16>>,
    /// The first protected address that it wrote while another bank was mapped there.
    other_bank_write: Option<u16>,
    pub was_interrupted: bool,
    pub outcome: Outcome,
    pub results: CallResults,
}

impl FullMachineRun {
    /// The first address that changed although it may not.
    pub fn find_frame_violation(
        &self,
        context: &ProofContext,
        assignment: &Assignment,
    ) -> Option<u16> {
        self.as_call_state(context, assignment)
            .find_frame_violation(self.written.keys().copied(), &mut Default::default())
            .or(self.other_bank_write)
    }

    pub fn as_call_state<'a>(
        &'a self,
        context: &'a ProofContext,
        assignment: &'a Assignment,
    ) -> CallState<'a, dyn Machine, Vec<u16>> {
        let Outcome {
            cycles, reached, ..
        } = self.outcome;
        CallState {
            context,
            assignment,
            before: self.entry.as_deref().unwrap_or(&*context.entry),
            after: &*self.machine,
            cycles,
            reached,
            listener: Vec::new(),
        }
    }
}

/// Something that an instruction did which raises the same hazards whenever it does it.
#[derive(PartialEq, Eq, Hash)]
enum Trigger {
    Write(u16),
    Execute(u16),
    HardwareEvent(Discriminant<HardwareEvent>),
}

/// What one call has done so far.
#[derive(Default)]
struct CallLog {
    reached: CoverPointSet,
    written: BTreeMap<u16, Option<u16>>,
    other_bank_write: Option<u16>,
    /// The undefined bytes that it has written, whose flags are off until it ends.
    initialised: HashSet<u16>,
    has_new_coverage: bool,
    may_raise_hazard: bool,
}

/// Makes one thread's calls on the whole machine.
pub struct FullMachineExecutor<'a> {
    context: &'a ProofContext,
    /// The context's flags, and breakpoints on the instructions and stack depths that no call has reached.
    watch: Box<WatchpointTable>,
    is_visited: Vec<bool>,
    /// The first address under the stack that no call has written.
    stack_frontier: u16,
    replayed_triggers: HashSet<(u16, Trigger)>,
    pub observations: Observations,
}

impl<'a> FullMachineExecutor<'a> {
    pub fn new(context: &'a ProofContext) -> Self {
        let mut caller = Self {
            context,
            watch: WatchpointTable::new(),
            is_visited: vec![!context.tracks_coverage; 0x1_0000],
            stack_frontier: context.entry_cpu.clone().call(0)[0].0,
            replayed_triggers: HashSet::new(),
            observations: Observations::default(),
        };
        (0..=u16::MAX).for_each(|address| caller.reset_flags(address));
        caller
    }

    fn reset_flags(&mut self, address: u16) {
        let flags = self.context.watch_flags[usize::from(address)]
            | select_flags(!self.is_visited[usize::from(address)], WatchFlags::EXECUTE)
            | select_flags(address == self.stack_frontier, WatchFlags::WRITE);
        self.watch.set_flags(address, flags);
    }

    /// Makes the call with `assignment`, calling `on_instruction` before every instruction.
    pub fn call(
        &mut self,
        assignment: &Assignment,
        on_instruction: Option<InstructionCallback<'_>>,
    ) -> Result<FullMachineRun> {
        let mut call = self.run(assignment, false, on_instruction)?;
        // `changes` is about the routine's writes, not those of an interrupt handler.
        if self.context.frame_condition.is_some()
            && call.was_interrupted
            && matches!(
                call.outcome.failure,
                None | Some(Failure::FrameViolation | Failure::UndefinedMeasure(_))
            )
        {
            let masked = self.run(assignment, true, None)?;
            if masked.outcome.failure != Some(Failure::NoReturn) {
                let violation = masked.find_frame_violation(self.context, assignment);
                let undefined = call.results.find_undefined_measure();
                call.outcome.failure = violation.map(|_| Failure::FrameViolation).or(undefined);
                (call.written, call.other_bank_write) = (masked.written, masked.other_bank_write);
            }
        }
        Ok(call)
    }

    fn run(
        &mut self,
        assignment: &Assignment,
        masks_interrupts: bool,
        mut on_instruction: Option<InstructionCallback<'_>>,
    ) -> Result<FullMachineRun> {
        let context = self.context;
        let mut machine = context.create_machine(assignment);
        if context.has_input_in_a_chip {
            input_rules::check_read_back(context.inputs(), assignment.values(), &*machine)?;
        }
        if masks_interrupts {
            let mut cpu = machine.cpu();
            timing::set_interruptible(&mut cpu, false);
            machine.set_cpu(cpu);
        }
        let entry = context.has_input_in_a_chip.then(|| machine.clone_boxed());
        self.watch.restart(
            select_flags(on_instruction.is_some(), WatchFlags::EXECUTE)
                | select_flags(context.frame_condition.is_some(), WatchFlags::WRITE),
        );
        let (start, mut log) = (machine.now(), CallLog::default());
        let on_entry = entry.as_deref().unwrap_or(&*context.entry);
        let returned = self.run_to_return(&mut *machine, on_entry, &mut log, &mut on_instruction);
        (log.initialised.iter()).for_each(|&address| self.reset_flags(address));
        let returned = returned.map_err(|error| match context.inputs().is_empty() {
            true => error,
            false => error.note(format!(
                "the input was {}",
                assignment.to_named(context.inputs())
            )),
        })?;
        if context.has_machine_time {
            require_timed(context.entry.count_untimed_loads(), &*machine)?;
        }
        for address in context
            .frame_condition
            .iter()
            .flat_map(|condition| condition.list_differences(&*context.entry, &*machine))
        {
            log.written.entry(address).or_default();
        }
        let mut call = FullMachineRun {
            outcome: Outcome {
                failure: Some(Failure::NoReturn),
                reached: log.reached,
                cycles: machine.now() - start,
            },
            machine,
            entry,
            written: log.written,
            other_bank_write: log.other_bank_write,
            results: CallResults::default(),
            was_interrupted: self.watch.has_seen_interrupt(),
        };
        if returned {
            let observations = &mut self.observations;
            let restored = match call.was_interrupted {
                true => &mut Default::default(),
                false => &mut observations.restored_writes,
            };
            let (mut state, mut results) = (
                call.as_call_state(context, assignment),
                CallResults::default(),
            );
            let failure = state.check(call.written.keys().copied(), restored, &mut results);
            let is_unwritten = |address: &u16| !log.initialised.contains(address);
            let unwritten = state.listener.into_iter().filter(is_unwritten);
            observations.postcondition_reads.extend(unwritten);
            let violation = call.other_bank_write.map(|_| Failure::FrameViolation);
            (call.outcome.failure, call.results) = (failure.or(violation), results);
            if log.has_new_coverage {
                observations.representatives.insert(assignment.clone());
            }
            if let Some(hazards) = &context.hazards
                && (log.has_new_coverage || log.may_raise_hazard)
            {
                hazards.replay(context, assignment, &mut observations.hazards);
            }
        } else if log.may_raise_hazard {
            // This call is not replayed, so one that returns must be.
            self.replayed_triggers.clear();
        }
        Ok(call)
    }

    /// Returns whether the routine returned within the timeout.
    fn run_to_return(
        &mut self,
        machine: &mut dyn Machine,
        entry: &dyn Machine,
        log: &mut CallLog,
        on_instruction: &mut Option<InstructionCallback<'_>>,
    ) -> Result<bool> {
        let context = self.context;
        let (deadline, mut events) = (machine.now() + context.timeout, Vec::new());
        loop {
            let stop = machine.run(deadline, Some(&mut self.watch));
            let cpu = machine.cpu();
            let is_at_caller = context.caller.has_returned(&cpu) && !cpu.is_stopped();
            let mut has_returned = false;
            events.extend(self.watch.events());
            for event in events.drain(..) {
                match event.kind {
                    EventKind::Execute(_) if is_at_caller => has_returned = true,
                    EventKind::Execute(pc) => {
                        self.on_execute(pc, event, machine, log);
                        on_instruction
                            .iter_mut()
                            .for_each(|callback| callback(machine));
                    }
                    EventKind::Read(address) if self.is_own_code(event.pc, machine) => {
                        input_rules::check_visible(context.inputs(), address, entry, machine)
                            .map_err(|error| error.at(context.program.source_span_at(event.pc)))?;
                        self.on_read(address, event.pc, machine, log);
                    }
                    EventKind::Write(address, _) => self.on_write(address, event, machine, log),
                    EventKind::HardwareEvent(hardware_event) => {
                        self.record_trigger(
                            event.pc,
                            Trigger::HardwareEvent(mem::discriminant(&hardware_event)),
                            log,
                        );
                    }
                    _ => {}
                }
            }
            match stop {
                StopReason::Fault(fault) => {
                    return Err(Error::new(fault.to_string())
                        .at(context.program.source_span_at(self.watch.last_pc()))
                        .help("give the real firmware with `--rom`, or narrow the inputs"));
                }
                StopReason::Watchpoint if !has_returned => {}
                _ => return Ok(is_at_caller && machine.now() <= deadline),
            }
        }
    }

    /// Whether the instruction at `pc` is not the firmware's.
    fn is_own_code(&self, pc: u16, machine: &dyn Machine) -> bool {
        match machine.region(pc, Access::Read) {
            Region::HleFirmware => false,
            Region::Rom => {
                self.context.program.contains_address(pc)
                    && !matches!(machine.region(pc, Access::Write), Region::Ram(_))
            }
            _ => true,
        }
    }

    /// Whether a read of `address` now gives RAM that neither this call nor anything before it wrote.
    fn is_uninitialised(&self, address: u16, machine: &dyn Machine, log: &CallLog) -> bool {
        self.context.contents[usize::from(address)].is_uninitialised
            && matches!(machine.region(address, Access::Read), Region::Ram(_))
            && !log.initialised.contains(&address)
    }

    fn record_trigger(&mut self, pc: u16, trigger: Trigger, log: &mut CallLog) {
        log.may_raise_hazard |= self.replayed_triggers.insert((pc, trigger));
    }

    fn on_execute(&mut self, pc: u16, event: Event, machine: &dyn Machine, log: &mut CallLog) {
        self.context
            .record_cover_points(pc, machine, &mut log.reached);
        if !mem::replace(&mut self.is_visited[usize::from(pc)], true) {
            log.has_new_coverage = true;
            self.reset_flags(pc);
        }
        if self.is_uninitialised(pc, machine, log) {
            self.record_trigger(event.pc, Trigger::Execute(pc), log);
        }
    }

    fn on_read(&mut self, address: u16, pc: u16, machine: &dyn Machine, log: &mut CallLog) {
        let content = self.context.contents[usize::from(address)];
        // Whether either is a hazard depends on what the call goes on to do with the byte.
        if (content.is_firmware_data || content.may_be_firmware_data)
            && machine.lacks_firmware_data(address)
        {
            log.may_raise_hazard = true;
        } else if self.is_uninitialised(address, machine, log) {
            log.may_raise_hazard = true;
            self.observations.uninitialised_reads.insert(address, pc);
        }
    }

    fn on_write(&mut self, address: u16, event: Event, machine: &dyn Machine, log: &mut CallLog) {
        let context = self.context;
        if address == self.stack_frontier && context.tracks_coverage {
            log.has_new_coverage = true;
            self.stack_frontier = address.wrapping_sub(1);
            self.reset_flags(address);
            self.reset_flags(self.stack_frontier);
        }
        if is_rom_write(address, machine) {
            self.record_trigger(event.pc, Trigger::Write(address), log);
        }
        if !matches!(machine.region(address, Access::Write), Region::Ram(_)) {
            return;
        }
        let content = context.contents[usize::from(address)];
        if (content.is_uninitialised || content.is_firmware_data) && log.initialised.insert(address)
        {
            // A write to RAM under a ROM leaves the ROM to be read.
            let is_covered = !matches!(machine.region(address, Access::Read), Region::Ram(_));
            let unneeded = WatchFlags::WRITE
                | select_flags(
                    !is_covered && !content.may_be_firmware_data,
                    WatchFlags::READ,
                );
            let flags = self.watch.flags(address);
            self.watch.set_flags(address, flags.without(unneeded));
        }
        if let Some(condition) = &context.frame_condition {
            log.written.insert(address, Some(event.pc));
            let [now, on_entry] =
                [machine, &*context.entry].map(|machine| machine.translate(address, Access::Write));
            if now != on_entry && condition.is_protected(address) {
                log.other_bank_write.get_or_insert(address);
            }
            if (1..=0x100).contains(&machine.cpu().stack_top().wrapping_sub(address)) {
                self.observations
                    .stores_under_stack
                    .insert(address, event.pc);
            }
        }
    }
}
