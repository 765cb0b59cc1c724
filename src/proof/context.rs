//! A proof's machine at the first instruction of the routine.

use std::collections::HashMap;

use beamcheck_machines::{
    Access, Caller, CoverPointSet, Cpu, Cycles, Effects, Machine, Region, Register, Sandbox,
    WatchFlags,
};
use beamcheck_mos6502::flag;

use super::assignment::Assignment;
use super::frame_condition::FrameCondition;
use super::hazard_replay::{ByteContent, HazardReplay, is_rom_write};
use super::input::Input;
use super::input_rules::{self, get_regions};
use super::specification::Specification;
use super::timing::{self, UNLIMITED, Windows};
use super::{MAX_LIMIT, Proof};
use crate::expression::{Expression, Lvalue};
use crate::session::check_maximum;
use crate::{Program, Result, Session};

/// Registers and bytes that have another value on entry. An input keeps its own.
pub type Overrides = Vec<(Lvalue, u16)>;

/// How a context differs from the proof as it is written.
#[derive(Clone, Default)]
pub struct Setup {
    pub overrides: Overrides,
    /// Whether calls are timed on the whole machine even though nothing names their cycles.
    pub forces_machine_time: bool,
    /// The only addresses, sorted, that `changes` checks.
    pub checked_addresses: Option<Vec<u16>>,
}

/// A register or byte that holds some bits of an input.
#[derive(Clone, Copy)]
pub enum InputPart {
    Register(Register),
    Byte(u16),
}

/// The parts of `input`, with the index of its lowest bit in the input.
pub fn list_parts(input: &Input) -> Vec<(InputPart, u32)> {
    let (mut parts, mut shift) = (Vec::new(), 0);
    for location in &input.locations {
        if let Lvalue::Register(register) = *location {
            parts.push((InputPart::Register(register), shift));
        }
        let bytes = location.addresses().map(InputPart::Byte);
        parts.extend(bytes.zip([shift, shift + 8]));
        shift += location.bit_count();
    }
    parts
}

pub enum InputWrite {
    Register(Register, u16),
    Byte(u16, u8),
}

pub struct ProofContext {
    pub program: Program,
    pub specification: Specification,
    /// The context of the routine that this one must be equivalent to.
    pub reference: Option<Box<Self>>,
    /// Whether the reference routine starts from the same session.
    pub shares_memory_with_reference: bool,
    pub timeout: Cycles,
    pub max_cycles: Option<Cycles>,
    pub caller: Caller,
    /// The stack pointer before the return address is pushed.
    pub caller_stack: u16,
    /// The machine on entry, before any input is given its value.
    pub entry: Box<dyn Machine>,
    pub entry_cpu: Cpu,
    /// The same without its chips, unless the expressions or inputs need them.
    pub sandbox: Option<Sandbox>,
    pub has_input_in_a_chip: bool,
    /// `None` if all memory may change.
    pub frame_condition: Option<FrameCondition>,
    /// Whether every call takes the stalls and interrupts that it would on the whole machine.
    pub has_machine_time: bool,
    pub windows: Windows,
    /// Whether an interrupt comes within the timeout if the routine enables them.
    pub has_interrupt_source: bool,
    /// A call in the sandbox is also made on the whole machine if it has any of these effects, or
    /// takes more than `checked_cycles`.
    pub checked_effects: Effects,
    pub checked_cycles: Cycles,
    /// The same for a call that accesses slow memory.
    pub checked_slow_cycles: Cycles,
    pub has_input_in_dma_control: bool,
    /// Whether the first call to execute each instruction is recorded and replayed.
    pub tracks_coverage: bool,
    /// `None` if hazards are ignored.
    pub hazards: Option<HazardReplay>,
    /// By address, on entry.
    pub contents: Vec<ByteContent>,
    /// By address: the accesses at which a call on the whole machine must stop.
    pub watch_flags: Vec<WatchFlags>,
    /// The result of [`list_parts`] for each input.
    pub input_parts: Vec<Vec<(InputPart, u32)>>,
    /// The input index and shift of each input byte, by [canonical address](Self::get_canonical_address).
    input_bytes: HashMap<u16, (usize, u32)>,
}

impl ProofContext {
    pub fn new(proof: &Proof, session: &Session, setup: &Setup) -> Result<Self> {
        let program = session.program().clone();
        let specification = Specification::new(proof, &program)?;
        let timeout = Cycles(check_maximum(
            proof.timeout.0,
            MAX_LIMIT.0,
            "cycles a call",
        )?);
        let mut entry = session.machine().clone_boxed();
        let mut entry_cpu = entry.cpu();
        for &(location, value) in &setup.overrides {
            if let Lvalue::Register(register) = location {
                entry_cpu.set(register, value);
            }
            for (address, byte) in location.addresses().zip(value.to_le_bytes()) {
                entry.poke(address, byte);
            }
        }
        (program.locate(proof.routine.text()))
            .and_then(|routine| program.require_mapped(&*entry, routine, "call"))
            .map_err(|error| proof.routine.locate(error))?;
        // A sandbox matches cover points by CPU address, under the memory map on entry.
        for &address in &specification.cover_addresses {
            program.require_mapped(&*entry, address, "use `reached` with")?;
        }
        let routine = specification.routine;
        if entry_cpu.pc() == routine && !entry_cpu.is_stopped() {
            // Calls are slower when they pass through their own return address.
            entry_cpu.set_pc(routine.wrapping_sub(1));
        }
        let caller = Caller::of(&entry_cpu);
        let caller_stack = entry_cpu.word(entry_cpu.kind().stack_pointer());
        // Whatever instruction the CPU was in, its last one is now a call.
        match &mut entry_cpu {
            Cpu::Z80(cpu) => (cpu.q, cpu.prefix) = (0, None),
            Cpu::Mos6502(cpu) => (cpu.p, cpu.jam) = ((cpu.p | flag::U) & !flag::B, None),
        }
        let pushes = entry_cpu.call(routine);
        (pushes.into_iter()).for_each(|(address, byte)| entry.poke(address, byte));
        let return_address = pushes.map(|(address, _)| address);
        entry.set_cpu(entry_cpu);
        let cover_points = specification.cover_points.iter();
        let cover_points = Vec::from_iter(cover_points.map(|point| point.address));
        let mut sandbox = Sandbox::new(&*entry, caller, &cover_points);
        if let [Region::Rom | Region::HleFirmware, Region::Ram(_)] = get_regions(&sandbox, routine)
            && program.source_span_at(routine).is_some()
        {
            let error = proof.routine.error("a ROM covers the routine");
            return Err(error.help("start from a state in which the program has paged the ROM out"));
        }

        let inputs = &specification.inputs;
        let has_input_in_a_chip =
            input_rules::check_inputs(proof, inputs, [&sandbox, &*entry], return_address)?;
        let needs_chips =
            has_input_in_a_chip || specification.expressions().any(Expression::reads_chips);
        let interrupt_flag = Lvalue::Register(timing::get_interrupt_flag(entry_cpu.kind()));
        let if_enabled = Windows::measure(&*entry, true, timeout);
        let may_be_interruptible =
            entry_cpu.are_interrupts_enabled() || specification.is_input(interrupt_flag);
        let create_frame_condition = |listed: &Vec<u16>| {
            let only = setup.checked_addresses.clone();
            FrameCondition::new(listed, only, &sandbox, return_address)
        };
        let has_machine_time = setup.forces_machine_time
            || proof.max_cycles.is_some()
            || specification.expressions().any(Expression::reads_cycles);
        let has_input_in_dma_control =
            (specification.input_addresses()).any(|address| sandbox.controls_dma(address));
        let mut context = Self {
            reference: None,
            shares_memory_with_reference: false,
            frame_condition: specification
                .changeable
                .as_ref()
                .map(create_frame_condition),
            has_machine_time,
            windows: match may_be_interruptible {
                true => if_enabled,
                false => Windows::measure(&*entry, false, timeout),
            },
            has_interrupt_source: if_enabled.uninterrupted != UNLIMITED,
            checked_effects: Effects::NONE,
            checked_cycles: UNLIMITED,
            checked_slow_cycles: UNLIMITED,
            has_input_in_dma_control,
            tracks_coverage: proof.detects_hazards || setup.overrides.is_empty(),
            hazards: (proof.detects_hazards).then(|| HazardReplay::new(session, &setup.overrides)),
            contents: vec![ByteContent::default(); 0x1_0000],
            watch_flags: vec![WatchFlags::NONE; 0x1_0000],
            input_parts: inputs.iter().map(list_parts).collect(),
            input_bytes: HashMap::new(),
            sandbox: None,
            program,
            specification,
            timeout,
            max_cycles: proof.max_cycles,
            caller,
            caller_stack,
            entry,
            entry_cpu,
            has_input_in_a_chip,
        };
        context.index_input_bytes();
        context.set_watch_flags(&mut sandbox, return_address);
        context.choose_checks(&mut sandbox);
        // The Z80 leaves I on the address bus, where the sandbox cannot tell whether it is slow.
        let has_refresh_input = (entry_cpu.kind().register("I"))
            .is_some_and(|register| context.specification.is_input(Lvalue::Register(register)));
        context.sandbox = (!needs_chips && !has_refresh_input).then_some(sandbox);
        context.add_reference(proof, session, setup)?;
        Ok(context)
    }

    fn add_reference(&mut self, proof: &Proof, session: &Session, setup: &Setup) -> Result<()> {
        let Some((reference_proof, own_session)) = proof.to_reference_proof() else {
            return Ok(());
        };
        self.shares_memory_with_reference = own_session.is_none();
        let session = own_session.unwrap_or(session);
        if session.program().model().cpu != self.entry_cpu.kind() {
            return Err((reference_proof.routine).error("the reference routine is for another CPU"));
        }
        // The rule about the incoming carry varies it in both routines at once.
        let carry = self.get_carry();
        let mut overrides = vec![(Lvalue::Register(carry), self.entry_cpu.get(carry))];
        overrides.extend(setup.overrides.iter().filter(|(location, _)| {
            self.shares_memory_with_reference || matches!(location, Lvalue::Register(_))
        }));
        let setup = Setup {
            overrides,
            forces_machine_time: self.has_machine_time,
            checked_addresses: None,
        };
        let reference = Self::new(&reference_proof, session, &setup)?;
        input_rules::check_same_layout(&self.specification, &reference.specification)
            .map_err(|error| reference_proof.routine.locate(error))?;
        self.reference = Some(Box::new(reference));
        Ok(())
    }

    fn index_input_bytes(&mut self) {
        for (input_index, parts) in self.input_parts.iter().enumerate() {
            for &(part, shift) in parts {
                if let InputPart::Byte(address) = part {
                    let address = self.get_canonical_address(address);
                    self.input_bytes.insert(address, (input_index, shift));
                }
            }
        }
    }

    /// Flags the accesses that could raise a hazard, or that a postcondition or an input rule observes.
    fn set_watch_flags(&mut self, sandbox: &mut Sandbox, return_address: [u16; 2]) {
        if let Some(hazards) = &self.hazards {
            let mut is_assigned = vec![false; 0x1_0000];
            for address in self.specification.input_addresses().chain(return_address) {
                if let Region::Ram(cell) = sandbox.region(address, Access::Write) {
                    is_assigned[usize::from(cell)] = true;
                }
            }
            for address in 0..=u16::MAX {
                let [read, write] = get_regions(sandbox, address);
                if matches!(write, Region::Ram(cell) if is_assigned[usize::from(cell)]) {
                    continue;
                }
                let content = hazards.classify(address);
                let is_visible = content.is_uninitialised && matches!(read, Region::Ram(_));
                if is_visible || content.is_firmware_data {
                    sandbox.watch(address);
                }
                let is_undefined = content.is_uninitialised || content.is_firmware_data;
                let is_read_watched = is_undefined || content.may_be_firmware_data;
                let is_write_watched = is_undefined || is_rom_write(address, sandbox);
                self.contents[usize::from(address)] = content;
                self.watch_flags[usize::from(address)] =
                    select_flags(is_visible, WatchFlags::EXECUTE)
                        | select_flags(is_read_watched, WatchFlags::READ)
                        | select_flags(is_write_watched, WatchFlags::WRITE);
            }
        }
        let cover_points = (self.specification.cover_points.iter()).map(|point| point.address);
        let breakpoints = cover_points.chain([self.caller.pc()]);
        let breakpoints = breakpoints.map(|address| (address, WatchFlags::EXECUTE));
        let reads = (self.specification.input_addresses()).map(|at| (at, WatchFlags::READ));
        for (address, added) in breakpoints.chain(reads) {
            let flags = &mut self.watch_flags[usize::from(address)];
            *flags = *flags | added;
        }
    }

    /// Decides which calls in the sandbox must also be made on the whole machine.
    fn choose_checks(&mut self, sandbox: &mut Sandbox) {
        let (is_timed, has_hazards) = (self.has_machine_time, self.hazards.is_some());
        let can_enable_interrupts =
            self.has_interrupt_source && !self.entry_cpu.are_interrupts_enabled();
        for (is_checked, effects) in [
            (self.tracks_coverage, Effects::NEW_COVERAGE),
            (has_hazards, Effects::WATCHED_ACCESS),
            (
                is_timed || has_hazards,
                Effects::CHIP_WRITE | Effects::DMA_CONTROL_WRITE,
            ),
            (can_enable_interrupts, Effects::INTERRUPT_ENABLE),
        ] {
            if is_checked {
                self.checked_effects |= effects;
            }
        }
        if is_timed {
            sandbox.track_slow_addresses(&*self.entry);
            self.checked_slow_cycles = self.windows.full_speed;
        }
        if is_timed || has_hazards && self.has_input_in_dma_control {
            self.checked_cycles = self.windows.undisturbed;
        }
    }

    pub fn inputs(&self) -> &[Input] {
        &self.specification.inputs
    }

    pub fn get_carry(&self) -> Register {
        (self.entry_cpu.kind().register("CF")).expect("both CPUs have a carry")
    }

    /// The same address for every mirror of a byte of RAM.
    fn get_canonical_address(&self, address: u16) -> u16 {
        match self.entry.region(address, Access::Read) {
            Region::Ram(cell) => cell,
            _ => address,
        }
    }

    /// The index of the input that holds the byte at `address`, and the byte's shift in it.
    pub fn find_input_byte(&self, address: u16) -> Option<(usize, u32)> {
        let address = self.get_canonical_address(address);
        self.input_bytes.get(&address).copied()
    }

    /// A copy of the whole machine on entry, with the inputs of `assignment` written.
    pub fn create_machine(&self, assignment: &Assignment) -> Box<dyn Machine> {
        let (mut machine, mut cpu) = (self.entry.clone_boxed(), self.entry_cpu);
        for write in self.list_input_writes(assignment) {
            match write {
                InputWrite::Register(register, value) => cpu.set(register, value),
                InputWrite::Byte(address, value) => machine.poke(address, value),
            }
        }
        machine.set_cpu(cpu);
        machine
    }

    /// Adds every cover point at `pc` whose bank `machine` has mapped to `reached`.
    pub fn record_cover_points(&self, pc: u16, machine: &dyn Machine, reached: &mut CoverPointSet) {
        for (index, &address) in self.specification.cover_addresses.iter().enumerate() {
            if address.cpu() == pc && self.program.is_mapped(machine, address) {
                reached.insert(index);
            }
        }
    }

    /// Each register or byte that an input sets, with its value in `assignment`.
    pub fn list_input_writes<'a>(
        &'a self,
        assignment: &'a Assignment,
    ) -> impl Iterator<Item = InputWrite> + 'a {
        self.list_input_writes_from(0, assignment)
    }

    /// The same for the inputs from `first_index` on.
    #[inline(always)]
    pub fn list_input_writes_from<'a>(
        &'a self,
        first_index: usize,
        assignment: &'a Assignment,
    ) -> impl Iterator<Item = InputWrite> + 'a {
        let inputs = self.input_parts[first_index..].iter();
        (inputs.zip(&assignment.values()[first_index..])).flat_map(|(parts, &value)| {
            parts.iter().map(move |&(part, shift)| match part {
                InputPart::Register(register) => {
                    InputWrite::Register(register, (value >> shift) as u16 & register.max())
                }
                InputPart::Byte(address) => InputWrite::Byte(address, (value >> shift) as u8),
            })
        })
    }
}

/// `flags` if they `are_needed`, and otherwise none.
pub fn select_flags(are_needed: bool, flags: WatchFlags) -> WatchFlags {
    if are_needed { flags } else { WatchFlags::NONE }
}
