//! A running program, and the operations that tests are written in.

mod checkpoint;
mod condition;
mod driver;
mod exit;
mod fault;
mod monitor;
mod recording;
mod sound;
mod stop;
mod timeline;

use std::any::Any;
use std::fmt;

use beamcheck_machines::{
    Access, Caller, Cycles, Instruction, Key, Machine, MemoryKind, Region, Register,
};

pub use self::checkpoint::Checkpoint;
use self::condition::Condition;
use self::fault::ReplayPoint;
use self::monitor::Monitors;
pub use self::monitor::{CloneMonitor, Monitor, SessionEvent, WatchpointHandle};
use self::recording::{Input, InputLog};
pub use self::recording::{Playback, Recording};
pub use self::sound::SoundMark;
use self::sound::SoundOrigin;
use self::stop::{Exit, RunResult, StopCondition};
pub(crate) use self::timeline::{Activity, Executed, Span, Timeline};
use crate::program::MappedAddress;
use crate::{BoundExpression, Crop, Error, Frame, Location, Program, Result};

/// The timeout of an operation, unless [`Session::set_limit`] says otherwise.
pub const DEFAULT_LIMIT: Cycles = Cycles(100_000_000);
/// The maximum number of cycles that one operation may be asked to run.
pub const MAX_CYCLES: Cycles = Cycles(100_000_000_000);
/// The maximum number of frames that one operation may be asked to run.
pub const MAX_FRAMES: u64 = 1_000_000;

/// A program running on its machine. A clone is a snapshot.
pub struct Session {
    program: Program,
    machine: Box<dyn Machine>,
    monitors: Monitors,
    limit: Cycles,
    exit: Option<Exit>,
    is_exit_allowed: bool,
    /// The keys of each [`hold`](Self::hold) in progress.
    held_keys: Vec<Key>,
    /// The time and address at which an operation last stopped at a breakpoint, which must not count twice.
    last_breakpoint_hit: Option<(Cycles, u16)>,
    /// The time at which an operation last stopped at the end of a frame.
    last_frame_end: Option<Cycles>,
    /// The time at which [`set_register`](Self::set_register) last gave the carry a value.
    carry_set_at: Option<Cycles>,
    has_poked: bool,
    replay_point: ReplayPoint,
    /// The expression of each `wait` and `always` in progress.
    conditions: Vec<Condition>,
    input_log: Option<InputLog>,
    /// `None` until sound is logged.
    sound_origin: Option<SoundOrigin>,
}

impl Program {
    /// A session at the program's first instruction.
    pub fn start(&self) -> Session {
        Session::new(self)
    }
}

impl Session {
    /// A session at the program's first instruction.
    pub fn new(program: &Program) -> Self {
        Self {
            program: program.clone(),
            machine: program.machine().clone_boxed(),
            monitors: Monitors::default(),
            limit: DEFAULT_LIMIT,
            exit: None,
            is_exit_allowed: false,
            held_keys: Vec::new(),
            last_breakpoint_hit: None,
            last_frame_end: None,
            carry_set_at: None,
            has_poked: false,
            replay_point: ReplayPoint::Boot,
            conditions: Vec::new(),
            input_log: Some(InputLog::default()),
            sound_origin: None,
        }
    }

    /// The program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The machine, for its chips' state, its screen text and so on.
    pub fn machine(&self) -> &dyn Machine {
        &*self.machine
    }

    /// The time since boot.
    pub fn now(&self) -> Cycles {
        self.machine.now()
    }

    /// The program counter.
    pub fn pc(&self) -> u16 {
        self.machine.cpu().pc()
    }

    /// The instruction that the CPU is at: the next one, or the HALT in which it waits.
    pub fn current_instruction_address(&self) -> u16 {
        self.machine.cpu().current_instruction_address()
    }

    /// The [current instruction](Self::current_instruction_address), with its bank.
    pub fn current_instruction(&self) -> MappedAddress {
        (self.program).map_address(self.machine(), self.current_instruction_address())
    }

    /// Sets how long each later `until`, `wait`, `call` or `finish` may take before it fails.
    pub fn set_limit(&mut self, limit: Cycles) -> Result<()> {
        self.limit = check_maximum(limit.0, MAX_CYCLES.0, "cycles").map(Cycles)?;
        Ok(())
    }

    /// Adds a monitor, which sees everything from now on.
    pub fn add_monitor(&mut self, monitor: impl Monitor) {
        self.monitors.add(Box::new(monitor), &*self.machine);
    }

    /// Runs `action` with `monitor` added, and returns its result and the monitor.
    #[doc(hidden)]
    pub fn with_monitor<M: Monitor, T>(
        &mut self,
        monitor: M,
        action: impl FnOnce(&mut Self) -> T,
    ) -> (T, M) {
        let index = self.monitors.add(Box::new(monitor), &*self.machine);
        let result = action(self);
        (result, self.monitors.remove(index))
    }

    /// The first monitor of this type.
    #[doc(hidden)]
    pub fn monitor<T: Monitor>(&self) -> Option<&T> {
        self.monitors.get()
    }

    pub(crate) fn monitor_mut<T: Monitor>(&mut self) -> Option<&mut T> {
        self.monitors.get_mut()
    }

    /// A clone that has no monitors.
    pub fn clone_without_monitors(&self) -> Self {
        Self {
            program: self.program.clone(),
            machine: self.machine.clone_boxed(),
            sound_origin: self.sound_origin.clone(),
            monitors: Monitors::default(),
            held_keys: self.held_keys.clone(),
            replay_point: self.replay_point.clone(),
            conditions: Vec::new(),
            input_log: None,
            ..*self
        }
    }

    /// A clone that has only the monitors of type `T`.
    pub(crate) fn clone_with_monitor<T: Monitor>(&self) -> Self {
        self.clone_with_monitors(|monitor| monitor.is::<T>())
    }

    /// A clone that has only the monitors that satisfy `predicate`.
    pub(crate) fn clone_with_monitors(&self, predicate: fn(&dyn Any) -> bool) -> Self {
        Self {
            monitors: self.monitors.filter(predicate),
            ..self.clone_without_monitors()
        }
    }

    /// Whether nothing has run or been poked.
    pub(crate) fn is_at_boot(&self) -> bool {
        !self.has_poked && self.now() == self.program.machine().now()
    }

    /// Whether the carry has been set, and nothing has run since.
    pub(crate) fn is_carry_set_explicitly(&self) -> bool {
        self.carry_set_at == Some(self.now())
    }

    /// Lets a jammed 6502 make a call.
    pub(crate) fn clear_jam(&mut self) {
        let mut cpu = self.machine.cpu();
        cpu.clear_jam();
        self.apply(Input::Cpu(cpu.into()));
    }

    /// Runs until the CPU is next about to execute the instruction at `location`. A label means
    /// the program's own bytes, and a number or a constant means whatever is mapped there.
    pub fn until(&mut self, location: impl Location) -> Result<()> {
        self.until_times(location, 1)
    }

    /// Runs until the CPU has reached `location` `times` more times.
    pub fn until_times(&mut self, location: impl Location, times: u64) -> Result<()> {
        let address = self.program.locate(location)?;
        let mut hit_count = 0;
        if times == 0 {
            return Ok(());
        }
        let result =
            self.run_until_condition(StopCondition::Breakpoint(address), self.limit, &mut |_| {
                hit_count += 1;
                Ok(hit_count == times)
            })?;
        self.require_completed(result, || {
            match (self.program.symbolize(address), hit_count) {
                (target, 0) => format!("{target} was not reached"),
                (target, _) => format!("{target} was reached only {hit_count} of {times} times"),
            }
        })
    }

    /// Whether an operation has just stopped at `address`, so that `until` would run to its next hit.
    pub(crate) fn is_at_breakpoint(&self, address: MappedAddress) -> bool {
        self.last_breakpoint_hit == Some((self.now(), address.cpu()))
            && self.pc() == address.cpu()
            && self.program.is_mapped(self.machine(), address)
    }

    /// The value of an expression now.
    pub fn evaluate(&self, expression: &str) -> Result<i64> {
        BoundExpression::parse(expression, &self.program)?.evaluate(self.machine())
    }

    /// Fails, with the value of each part, unless an expression is true now.
    pub fn expect(&self, expression: &str) -> Result<()> {
        self.require(&BoundExpression::parse(expression, &self.program)?)
    }

    /// Runs until the CPU has executed a HALT or a jump to itself, which is the only way in which a program
    /// can end on a [bare](Program::is_bare) machine.
    pub fn rest(&mut self) -> Result<()> {
        // A clone finds the idle loop at full speed, so that this can stop at its first execution.
        const LOOKAHEAD_CYCLES: Cycles = Cycles(100_000);
        let (mut lookahead, deadline) = (self.clone_without_monitors(), self.now() + self.limit);
        let is_idle = |machine: &dyn Machine, address| {
            Instruction::read(address, machine).is_self_loop(&machine.cpu())
        };
        while lookahead.now() < deadline
            && !is_idle(lookahead.machine(), lookahead.current_instruction_address())
        {
            if lookahead
                .run_until_condition(StopCondition::Never, LOOKAHEAD_CYCLES, &mut |_| Ok(false))?
                != RunResult::Timeout
            {
                break;
            }
        }
        let address = lookahead.current_instruction_address();
        let stop_condition = match is_idle(lookahead.machine(), address) {
            true if self.current_instruction_address() == address
                && is_idle(self.machine(), address) =>
            {
                return self.cycles(1);
            }
            true => StopCondition::Breakpoint(MappedAddress::any_bank(address)),
            false => StopCondition::Never,
        };
        let result = self.run_until_condition(stop_condition, self.limit, &mut |machine| {
            Ok(is_idle(machine, address))
        })?;
        self.require_completed(result, || {
            "the program did not come to a HALT or a jump to itself".into()
        })?;
        self.cycles(1)
    }

    /// Runs to the first instruction boundary that is at least `count` cycles away. It fails if the
    /// program ends first: see [`set_exit_allowed`](Self::set_exit_allowed).
    pub fn cycles(&mut self, count: u64) -> Result<()> {
        let count = Cycles(check_maximum(count, MAX_CYCLES.0, "cycles")?);
        let result = self.run_until_condition(StopCondition::Never, count, &mut |_| Ok(false))?;
        self.check_early_exit(result)
    }

    /// Runs until `count` more frames have ended, the one in progress included. It fails if the
    /// program ends first: see [`set_exit_allowed`](Self::set_exit_allowed).
    pub fn frames(&mut self, count: u64) -> Result<()> {
        let mut remaining = check_maximum(count, MAX_FRAMES, "frames")?;
        self.program.require_display()?;
        if remaining > 0 {
            let result =
                self.run_until_condition(StopCondition::FrameEnd, MAX_CYCLES, &mut |_| {
                    remaining -= 1;
                    Ok(remaining == 0)
                })?;
            self.check_early_exit(result)?;
            self.last_frame_end = Some(self.now());
        }
        Ok(())
    }

    /// Runs to the end of the next whole frame, and returns its image. A program that has already
    /// ended gives the result of [`capture_framebuffer`](Self::capture_framebuffer).
    pub fn frame(&mut self, crop: Crop) -> Result<Frame> {
        if self.exit.is_none() {
            self.frames(if self.at_frame_end() { 1 } else { 2 })?;
        }
        self.capture_framebuffer(crop)
    }

    /// Whether the last operation that ran the machine stopped it between two frames.
    pub fn at_frame_end(&self) -> bool {
        self.last_frame_end == Some(self.now())
    }

    /// The current framebuffer, which in mid-frame is partly the previous frame's.
    /// Once the program has returned to the firmware, it is a whole frame of what the program left.
    pub fn capture_framebuffer(&self, crop: Crop) -> Result<Frame> {
        let after_exit = self.draw_after_exit();
        let machine = after_exit.as_deref().unwrap_or(self.machine());
        let framebuffer = machine
            .framebuffer()
            .map_or_else(|| self.program.require_display(), Ok)?;
        Ok(Frame::capture(framebuffer, crop))
    }

    /// A whole frame, without advancing the session: the one that has just ended, or else the next
    /// that a clone draws.
    pub fn capture_screenshot(&self, crop: Crop) -> Result<Frame> {
        let whole = (!self.at_frame_end()).then(|| self.clone_without_monitors().frame(crop).ok());
        (whole.flatten()).map_or_else(|| self.capture_framebuffer(crop), Ok)
    }

    /// Calls a routine as if from the current program counter, and returns the cycles up to the end of
    /// its return instruction. The registers are left as it leaves them.
    pub fn call(&mut self, routine: impl Location) -> Result<Cycles> {
        let routine = self.program.locate(routine)?;
        self.program
            .require_mapped(self.machine(), routine, "call")?;
        let (caller, start) = (self.machine.cpu(), self.now());
        self.enter_routine(routine.cpu());
        let result = self.run_until_condition(
            StopCondition::Breakpoint(MappedAddress::any_bank(caller.pc())),
            self.limit,
            &mut |machine| Ok(Caller::of(&caller).has_returned(&machine.cpu())),
        )?;
        self.require_completed(result, || {
            format!("{} did not return", self.program.symbolize(routine))
        })?;
        if caller.is_halted() {
            let mut cpu = self.machine.cpu();
            cpu.set_halted(true);
            self.apply(Input::Cpu(cpu.into()));
        }
        Ok(self.now() - start)
    }

    /// Does what a CALL or JSR would, in no time.
    fn enter_routine(&mut self, routine: u16) {
        let mut cpu = self.machine.cpu();
        let pushes = cpu.call(routine);
        self.apply(Input::Cpu(cpu.into()));
        for (address, byte) in pushes {
            self.apply(Input::Poke(address, byte));
        }
        self.apply(Input::Event(SessionEvent::Called(routine)));
    }

    /// Holds keys or joystick directions down during `action`.
    pub fn hold<T>(
        &mut self,
        keys: &[impl AsRef<str>],
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let keys = keys.iter().map(|name| self.program.key(name.as_ref()));
        let keys: Vec<Key> = keys.collect::<Result<_>>()?;
        self.hold_keys(&keys, action)
    }

    /// Releases the keys that are held, and holds `keys` until the next call, as consecutive steps do.
    #[doc(hidden)]
    pub fn replace_held_keys(&mut self, keys: &[impl AsRef<str>]) -> Result<()> {
        let keys = keys.iter().map(|name| self.program.key(name.as_ref()));
        let keys: Vec<Key> = keys.collect::<Result<_>>()?;
        for key in std::mem::replace(&mut self.held_keys, keys.clone()) {
            self.apply(Input::Key(key, false));
        }
        (keys.into_iter()).for_each(|key| self.apply(Input::Key(key, true)));
        Ok(())
    }

    pub(crate) fn hold_keys<T>(&mut self, keys: &[Key], action: impl FnOnce(&mut Self) -> T) -> T {
        let outer_count = self.held_keys.len();
        self.held_keys.extend(keys);
        (keys.iter()).for_each(|&key| self.apply(Input::Key(key, true)));
        let result = action(self);
        self.held_keys.truncate(outer_count);
        for &key in keys {
            if !self.held_keys.contains(&key) {
                self.apply(Input::Key(key, false));
            }
        }
        result
    }

    /// Types text, slowly enough for a firmware's keyboard scan: ten frames a key.
    pub fn type_text(&mut self, text: &str) -> Result<()> {
        text.chars().try_for_each(|character| {
            self.hold(&[get_key_name(character)], |session| session.frames(4))?;
            self.frames(6)
        })
    }

    /// The byte that the CPU would read.
    pub fn peek(&self, location: impl Location) -> Result<u8> {
        Ok(self.peek_bytes(location, 1)?[0])
    }

    /// The little-endian word that the CPU would read.
    pub fn peek_word(&self, location: impl Location) -> Result<u16> {
        let bytes = self.peek_bytes(location, 2)?;
        Ok(u16::from_le_bytes([bytes[0], bytes[1]]))
    }

    /// The bytes that the CPU would read.
    pub fn peek_bytes(&self, location: impl Location, length: usize) -> Result<Vec<u8>> {
        let first = location.resolve(self.program.symbols())?;
        if self.machine.translate(first, Access::Read).memory == MemoryKind::Cartridge
            || crate::program::is_paged_ram(self.machine(), first)
        {
            self.program
                .require_mapped(self.machine(), self.program.locate(location)?, "read")?;
        }
        let addresses = addresses(first, length)?;
        Ok(addresses
            .map(|address| self.machine.peek_variable(address))
            .collect())
    }

    /// Writes bytes as the CPU would, chip registers included, in no time. A write to ROM is an error.
    pub fn poke(&mut self, location: impl Location, bytes: &[u8]) -> Result<()> {
        let first = location.resolve(self.program.symbols())?;
        if crate::program::is_paged_ram(self.machine(), first) {
            (self.program).require_mapped(
                self.machine(),
                self.program.locate(location)?,
                "poke",
            )?;
        }
        let addresses = addresses(first, bytes.len())?;
        for (address, &byte) in addresses.zip(bytes) {
            let region = self.machine.region(address, Access::Write);
            if let Region::Rom | Region::HleFirmware | Region::Unmapped = region {
                let address = self
                    .program
                    .symbolize(self.program.map_address(self.machine(), address));
                return Err(Error::new(format!(
                    "cannot poke {address}: there is no RAM or chip there"
                )));
            }
            self.apply(Input::Poke(address, byte));
        }
        Ok(())
    }

    /// The value of a register or flag, such as `HL` or `CF`.
    pub fn register(&self, name: &str) -> Result<u16> {
        Ok(self.machine.cpu().get(self.program.register(name)?))
    }

    /// Sets a register or flag.
    pub fn set_register(&mut self, name: &str, value: u16) -> Result<()> {
        let register: Register = self.program.register(name)?;
        if value > register.max() {
            return Err(Error::new(format!("{value} does not fit in {name}")));
        }
        let mut cpu = self.machine.cpu();
        cpu.set(register, value);
        if register.is_pc() {
            cpu.set_halted(false);
        }
        if register.contains_carry() {
            self.carry_set_at = Some(self.now());
        }
        if cpu.pc() != self.pc() {
            self.exit = None;
        }
        self.apply(Input::Cpu(cpu.into()));
        self.apply(Input::Event(SessionEvent::SetRegister(register)));
        Ok(())
    }

    fn require_completed(
        &self,
        result: RunResult,
        describe_failure: impl FnOnce() -> String,
    ) -> Result<()> {
        match result {
            RunResult::Completed => Ok(()),
            _ => Err(self.describe_incomplete(result, &describe_failure())),
        }
    }

    fn describe_incomplete(&self, result: RunResult, describe_failure: &str) -> Error {
        if let RunResult::Exited(code) = result {
            return Error::failed(format!(
                "{describe_failure}: the program ended, with code {code}"
            ));
        }
        Error::failed(format!("{describe_failure} within {} cycles", self.limit))
            .label(
                self.program.find_source_span(self.current_instruction()),
                "the program is here",
            )
            .note(format!(
                "the CPU is at {}",
                self.program.symbolize(self.current_instruction())
            ))
            .help("if it only needs longer, raise the `limit`")
    }
}

impl Clone for Session {
    fn clone(&self) -> Self {
        Self {
            monitors: self.monitors.clone(),
            conditions: self.conditions.clone(),
            input_log: self.input_log.clone(),
            ..self.clone_without_monitors()
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} at cycle {}", self.program, self.now())
    }
}

/// The name of the key that types a character.
pub(crate) fn get_key_name(character: char) -> String {
    match character {
        ' ' => "Space".into(),
        '\n' => "Enter".into(),
        _ => character.into(),
    }
}

pub(crate) fn check_maximum(count: u64, maximum: u64, unit: &str) -> Result<u64> {
    (Some(count).filter(|&count| count <= maximum))
        .ok_or_else(|| Error::new(format!("{count} {unit} is over the limit of {maximum}")))
}

pub(crate) fn addresses(first: u16, length: usize) -> Result<impl Iterator<Item = u16>> {
    if length > 0x1_0000 - usize::from(first) {
        let message = format!("{length} bytes from ${first:04X} run past $FFFF");
        return Err(Error::new(message));
    }
    Ok((first..=u16::MAX).take(length))
}
