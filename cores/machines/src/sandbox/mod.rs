//! A machine's CPU and memory without its chips, for calling one routine millions of times.
//!
//! A sandbox has no interrupts and no wait states, and it discards writes to chips. Anything that
//! makes the difference observable to the routine, such as reading a chip, ends the run with [`Fault::NeedsChips`].
//! Anything observable only to the whole machine is reported as [`Effects`].

mod bus;
mod effects;
mod memory;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use beamcheck_z80::instruction::{Form, Mnemonic, Operand, Register};

pub use self::effects::{Effects, Signature};
pub use self::memory::WriteAction;
use self::memory::{Memory, MemoryState, SLOW, WATCHED};
use crate::time::Countdown;
use crate::{
    Access, Cpu, Cycles, Fault, Instruction, Machine, Observer, Region, RegisterId, Snapshot,
    StopReason, WatchpointTable,
};

/// The bit of [`Memory::execute_flags`] that ends a run. The others are cover points.
const STOP: u16 = 1 << 15;

const LD_I_A: Form = Form::new(
    Mnemonic::Ld,
    &[
        Operand::Register(Register::I),
        Operand::Register(Register::A),
    ],
);

/// A copy of a machine's address space that can be reset in a few nanoseconds.
#[derive(Clone)]
pub struct Sandbox {
    cpu: Cpu,
    entry_cpu: Cpu,
    now: Cycles,
    memory: Box<Memory>,
    caller: Caller,
    /// The cover points at the return address, which a call reaches only if it executes that instruction.
    caller_cover_points: u16,
    /// For each address, the effects that executing it for the first time adds to all later calls.
    /// `None` once that has happened.
    unvisited: Vec<Option<Effects>>,
}

/// Where a routine returns to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller {
    pc: u16,
    stack: u16,
}

impl Caller {
    /// The current PC and stack address of `cpu`.
    pub fn of(cpu: &Cpu) -> Self {
        Self {
            pc: cpu.pc(),
            stack: cpu.stack_address(),
        }
    }

    /// The return address.
    pub fn pc(self) -> u16 {
        self.pc
    }

    /// Whether `cpu` is at the return address, with the caller's stack address.
    #[inline]
    pub fn has_returned(self, cpu: &Cpu) -> bool {
        self == Self::of(cpu)
    }
}

/// A set of cover points, by index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoverPointSet(u16);

impl CoverPointSet {
    /// The maximum number of cover points.
    pub const MAX_COUNT: usize = 15;

    /// Whether the set contains the index `cover_point`.
    #[inline]
    pub fn contains(self, cover_point: usize) -> bool {
        self.0 >> cover_point & 1 != 0
    }

    /// Adds the index `cover_point`.
    pub fn insert(&mut self, cover_point: usize) {
        self.0 |= 1 << cover_point;
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEnd {
    /// The routine returned.
    Returned,
    /// It did not return within the timeout.
    Timeout,
    /// Only the whole machine can run it.
    DeviceAccess,
}

impl Sandbox {
    /// A copy of `machine`, whose PC is at the start of a routine called from `caller`.
    ///
    /// # Panics
    /// If there are more than [`CoverPointSet::MAX_COUNT`] cover points.
    pub fn new(machine: &dyn Machine, caller: Caller, cover_points: &[u16]) -> Self {
        assert!(cover_points.len() <= CoverPointSet::MAX_COUNT);
        let mut memory = Memory::copy_of(machine);
        for (cover_point, &address) in cover_points.iter().enumerate() {
            memory.execute_flags[usize::from(address)] |= 1 << cover_point;
        }
        let caller_flags = &mut memory.execute_flags[usize::from(caller.pc)];
        Self {
            caller_cover_points: core::mem::replace(caller_flags, STOP) & !STOP,
            cpu: machine.cpu(),
            entry_cpu: machine.cpu(),
            now: Cycles(0),
            memory,
            caller,
            unvisited: vec![Some(Effects::NONE); 0x1_0000],
        }
    }

    /// Makes a read of `address`, before the call has written it, a [`Effects::WATCHED_ACCESS`].
    /// If it is RAM, executing it is one too.
    pub fn watch(&mut self, address: u16) {
        self.memory.add_flag(address, WATCHED);
        if let (Region::Ram(_), Some(effects)) = (
            self.memory.region(address, Access::Read),
            &mut self.unvisited[usize::from(address)],
        ) {
            *effects |= Effects::WATCHED_ACCESS;
        }
    }

    /// Makes an access to a slow address of `machine` a [`Effects::SLOW_ACCESS`].
    pub fn track_slow_addresses(&mut self, machine: &dyn Machine) {
        for address in (0..=u16::MAX).filter(|&address| machine.is_slow_address(address)) {
            self.memory.add_flag(address, SLOW);
        }
        // A Z80 leaves IR on the bus in most of its idle cycles.
        if matches!(self.cpu, Cpu::Z80(_)) && machine.is_slow_address(self.cpu.word(RegisterId::Ir))
        {
            self.add_persistent_effects(Effects::SLOW_ACCESS);
        }
    }

    fn add_persistent_effects(&mut self, effects: Effects) {
        self.memory.persistent_effects |= effects;
        self.memory.effects |= effects;
    }

    /// What has happened since the restart that only the whole machine can evaluate.
    #[inline]
    pub fn effects(&self) -> Effects {
        self.memory.effects
    }

    /// Undoes every write, and resets the clock and the CPU for another call.
    #[inline]
    pub fn restart(&mut self) {
        self.memory.undo();
        (self.cpu, self.now) = (self.entry_cpu, Cycles(0));
    }

    /// The CPU, without a copy.
    #[inline]
    pub fn cpu_ref(&self) -> &Cpu {
        &self.cpu
    }

    /// The CPU, to change in place.
    #[inline]
    pub fn cpu_mut(&mut self) -> &mut Cpu {
        &mut self.cpu
    }

    /// Makes the CPU's present state the one with which calls start.
    pub fn preset_cpu(&mut self) {
        self.entry_cpu = self.cpu;
    }

    /// Gives a byte of RAM the value with which calls start. A restart does not undo it.
    #[inline]
    pub fn preset_byte(&mut self, address: u16, value: u8) {
        let flags = self.memory.cells[usize::from(address)] & SLOW;
        self.memory.store(address, flags | u16::from(value));
    }

    /// Whether a read of `address` needs no device.
    #[inline]
    pub fn can_read(&self, address: u16) -> bool {
        self.memory.can_read(address)
    }

    /// Whether `address` is [watched](Self::watch), and has not been written since the restart.
    #[inline]
    pub fn is_watched(&self, address: u16) -> bool {
        self.memory.has_flag(address, WATCHED)
    }

    /// Whether `address` is a [slow address](Self::track_slow_addresses).
    #[inline]
    pub fn is_slow(&self, address: u16) -> bool {
        self.memory.has_flag(address, SLOW)
    }

    /// What a write to `address` does.
    #[inline]
    pub fn get_write_action(&self, address: u16) -> WriteAction {
        self.memory.writes[usize::from(address)]
    }

    /// The lowest address that reads the same byte as `address`.
    pub fn get_canonical_address(&self, address: u16) -> u16 {
        self.memory.list_mirrors(address).fold(address, u16::min)
    }

    /// Whether this is one of the machine's DMA control addresses, or a mirror of one.
    pub fn controls_dma(&self, address: u16) -> bool {
        self.memory.controls_dma(address)
    }

    /// The addresses of RAM written since the restart, in order and with repeats.
    #[inline]
    pub fn written_addresses(&self) -> impl Iterator<Item = u16> {
        self.memory.written_addresses()
    }

    /// Runs the routine to its return, or to the first instruction boundary at or after `timeout`.
    pub fn call(&mut self, timeout: Cycles) -> (CallEnd, CoverPointSet) {
        self.run_to_return::<false>(timeout)
    }

    /// Makes a [`call`](Self::call), a few times more slowly, and returns its signature.
    pub fn compute_signature(&mut self, timeout: Cycles) -> Signature {
        self.memory.signature = Signature::default();
        self.run_to_return::<true>(timeout);
        self.memory.signature
    }

    #[inline(always)]
    fn run_to_return<const HAS_SIGNATURE: bool>(
        &mut self,
        timeout: Cycles,
    ) -> (CallEnd, CoverPointSet) {
        let mut accumulated_flags = self.execute::<HAS_SIGNATURE>(timeout, &mut ());
        let end = loop {
            if self.needs_full_machine() {
                break CallEnd::DeviceAccess;
            } else if self.caller.has_returned(&self.cpu) && self.now <= timeout {
                break CallEnd::Returned;
            } else if self.now >= timeout {
                break CallEnd::Timeout;
            }
            if self.memory.execute_flags[usize::from(self.cpu.pc())] & STOP != 0 {
                accumulated_flags |= self.step::<HAS_SIGNATURE>(&mut ());
            } else {
                accumulated_flags |= self.execute::<HAS_SIGNATURE>(timeout, &mut ());
            }
        };
        (end, CoverPointSet(accumulated_flags & !STOP))
    }

    /// Halting and jamming are how HLE firmware is called, and only an interrupt ends a HALT.
    #[inline]
    fn needs_full_machine(&self) -> bool {
        self.memory.accessed_device || self.cpu.is_stopped()
    }

    /// Runs to `until` or an address flagged [`STOP`], and returns the union of the execute flags on its path.
    #[inline(always)]
    fn execute<const HAS_SIGNATURE: bool>(
        &mut self,
        until: Cycles,
        observer: &mut impl Observer,
    ) -> u16 {
        let (memory, clock) = (&mut *self.memory, Countdown::new(self.now, until));
        let accumulated_flags;
        (self.now, accumulated_flags) = match &mut self.cpu {
            Cpu::Z80(cpu) => bus::run_z80::<HAS_SIGNATURE>(cpu, memory, clock, observer),
            Cpu::Mos6502(cpu) => bus::run_mos6502::<HAS_SIGNATURE>(cpu, memory, clock, observer),
        };
        accumulated_flags
    }

    /// Executes one instruction, even if it is flagged [`STOP`].
    #[inline(never)]
    fn step<const HAS_SIGNATURE: bool>(&mut self, observer: &mut impl Observer) -> u16 {
        let (pc, index) = (self.cpu.pc(), usize::from(self.cpu.pc()));
        if let Some(effects) = self.unvisited[index].take() {
            self.record_first_execution(pc, effects);
        }
        if self.is_unsupported_instruction(pc) {
            self.memory.accessed_device = true;
            return 0;
        }
        let flags = self.memory.execute_flags[index];
        self.memory.execute_flags[index] &= !STOP;
        let accumulated_flags = self.execute::<HAS_SIGNATURE>(self.now + Cycles(1), observer);
        self.memory.execute_flags[index] = flags;
        match pc == self.caller.pc {
            true => accumulated_flags | self.caller_cover_points,
            false => accumulated_flags,
        }
    }

    /// Records the first execution of `pc`, and lets later ones run at full speed if they can.
    #[cold]
    fn record_first_execution(&mut self, pc: u16, mut effects: Effects) {
        let mut code = (0..4).map(|offset| pc.wrapping_add(offset));
        if (code.clone()).any(|address| self.memory.has_flag(address, SLOW)) {
            effects |= Effects::SLOW_ACCESS;
        }
        if self.decode(pc).can_enable_interrupts() {
            effects |= Effects::INTERRUPT_ENABLE;
        }
        self.add_persistent_effects(effects);
        self.memory.effects |= Effects::NEW_COVERAGE;
        if pc != self.caller.pc
            && code.all(|address| self.memory.can_read(address))
            && !self.is_unsupported_instruction(pc)
        {
            self.memory.execute_flags[usize::from(pc)] &= !STOP;
        }
    }

    fn decode(&self, pc: u16) -> Instruction {
        let code = [0, 1, 2, 3].map(|offset| self.memory.byte(pc.wrapping_add(offset)));
        self.cpu.kind().decode(code, pc)
    }

    /// Whether the instruction at `pc` has a byte that only a chip can give, or is `LD I,A`, which
    /// can move the refresh address into slow memory.
    fn is_unsupported_instruction(&self, pc: u16) -> bool {
        let length = match self.decode(pc) {
            Instruction::Z80(instruction) if instruction.form() == Some(LD_I_A) => return true,
            // A cancelled prefix is executed together with the bytes after it.
            Instruction::Z80(_) => 4,
            Instruction::Mos6502(instruction) => instruction.length() as u16,
        };
        (0..length).any(|offset| !self.memory.can_read(pc.wrapping_add(offset)))
    }
}

struct SandboxState {
    cpu: Cpu,
    entry_cpu: Cpu,
    now: Cycles,
    memory: MemoryState,
}

impl crate::snapshot::SavedState for SandboxState {}

/// For single-stepping a call. [`Sandbox::call`] is faster.
impl Machine for Sandbox {
    fn clone_boxed(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    /// The record of which code earlier calls executed is a cache, and is not saved.
    fn snapshot(&self) -> Snapshot {
        Snapshot::new(Box::new(SandboxState {
            cpu: self.cpu,
            entry_cpu: self.entry_cpu,
            now: self.now,
            memory: self.memory.save_state(),
        }))
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let state: &SandboxState = snapshot.state();
        (self.cpu, self.entry_cpu, self.now) = (state.cpu, state.entry_cpu, state.now);
        self.memory.restore_state(&state.memory);
    }

    fn hash_state(&self, mut hasher: &mut dyn Hasher) {
        (
            self.cpu,
            self.memory.accessed_device,
            self.memory.cells.map(|cell| cell as u8),
        )
            .hash(&mut hasher);
    }

    #[inline]
    fn now(&self) -> Cycles {
        self.now
    }

    fn run(&mut self, until: Cycles, mut watch: Option<&mut WatchpointTable>) -> StopReason {
        loop {
            if self.needs_full_machine() {
                return StopReason::Fault(Fault::NeedsChips);
            } else if watch.as_ref().is_some_and(|watch| watch.wants_stop()) {
                return StopReason::Watchpoint;
            } else if self.now >= until {
                return StopReason::Time;
            }
            match &mut watch {
                Some(watch) => self.step::<false>(&mut **watch),
                None => self.step::<false>(&mut ()),
            };
        }
    }

    #[inline]
    fn cpu(&self) -> Cpu {
        self.cpu
    }

    #[inline]
    fn set_cpu(&mut self, cpu: Cpu) {
        self.cpu = cpu;
    }

    #[inline]
    fn peek(&self, address: u16) -> u8 {
        self.memory.byte(address)
    }

    #[inline]
    fn poke(&mut self, address: u16, value: u8) {
        self.memory.write(address, value.into());
    }

    fn region(&self, address: u16, access: Access) -> Region {
        self.memory.region(address, access)
    }

    fn port_changes_map(&self, port: u16) -> bool {
        self.memory.port_changes_map(port)
    }
}
