//! Breakpoints and watchpoints: the observer on which traces, coverage and hazards are built.
//!
//! An unwatched access costs one table look-up. A watched one is recorded and ends the run at the
//! next instruction boundary, where the caller can inspect the whole machine and change the flags.

use alloc::boxed::Box;
use alloc::vec::{Drain, Vec};
use core::ops::{BitOr, Range};

use crate::{HardwareEvent, Observer};

/// The kinds of access that are watched at an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WatchFlags(u8);

impl WatchFlags {
    /// None.
    pub const NONE: Self = Self(0);
    /// Stop before an instruction that starts here.
    pub const EXECUTE: Self = Self(1);
    /// Stop after an instruction that reads data here.
    pub const READ: Self = Self(2);
    /// Stop after an instruction that writes here.
    pub const WRITE: Self = Self(4);
    /// Stop after an instruction that writes a Z80 port whose low byte is this address.
    pub const OUTPUT: Self = Self(8);

    /// Whether any of `other` is among these.
    #[inline(always)]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// These flags without `others`.
    #[must_use]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }
}

impl BitOr for WatchFlags {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Something that a [`WatchpointTable`] saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// The start of the instruction that was running, or that ran last.
    pub pc: u16,
    /// Whether the CPU has taken an interrupt since then, and made any access on the way in.
    pub interrupted: bool,
    /// What happened.
    pub kind: EventKind,
}

/// What a [`WatchpointTable`] saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The instruction at this address is next. The following run executes it.
    Execute(u16),
    /// Data was read from this address.
    Read(u16),
    /// This address was written with this byte.
    Write(u16, u8),
    /// This port was read. Seen only while reads are watched globally.
    Input(u16),
    /// This port was written with this byte. Seen if it is watched, or writes are watched globally.
    Output(u16, u8),
    /// An interrupt was taken. Seen only while execution is watched globally.
    Interrupt,
    /// The machine reported a hardware event. Always seen.
    HardwareEvent(HardwareEvent),
}

const INTERRUPTED: u32 = 1 << 16;

/// The instruction that a [`WatchpointTable`] saw last, which belongs with the machine's snapshot.
#[derive(Clone, Copy, Debug, Default)]
pub struct WatchpointCursor {
    pc: u32,
    reported: Option<u16>,
}

/// Watch flags for each address, and the events that they have recorded.
#[derive(Clone, Debug)]
pub struct WatchpointTable {
    flags: [WatchFlags; 0x1_0000],
    global_flags: WatchFlags,
    /// The last instruction's address, and above it [`INTERRUPTED`], so that one store sets both.
    pc: u32,
    /// The instruction whose breakpoint hit was reported, and which may now run.
    reported: Option<u16>,
    has_seen_interrupt: bool,
    events: Vec<Event>,
}

impl WatchpointTable {
    /// A table with no flags set.
    pub fn new() -> Box<Self> {
        Box::new(Self {
            flags: [WatchFlags::NONE; 0x1_0000],
            global_flags: WatchFlags::NONE,
            pc: 0,
            reported: None,
            has_seen_interrupt: false,
            events: Vec::new(),
        })
    }

    /// The flags at one address.
    pub fn flags(&self, address: u16) -> WatchFlags {
        self.flags[usize::from(address)]
    }

    /// Replaces the flags at one address.
    pub fn set_flags(&mut self, address: u16, flags: WatchFlags) {
        self.flags[usize::from(address)] = flags;
    }

    /// Replaces the flags that apply to every address besides its own.
    pub fn set_global_flags(&mut self, flags: WatchFlags) {
        self.global_flags = flags;
    }

    /// Prepares for another machine: keeps each address's flags, and sets `global_flags`.
    pub fn restart(&mut self, global_flags: WatchFlags) {
        (self.global_flags, self.reported) = (global_flags, None);
        self.has_seen_interrupt = false;
        self.events.clear();
    }

    /// Whether the CPU has taken an interrupt since the last [`restart`](Self::restart).
    pub fn has_seen_interrupt(&self) -> bool {
        self.has_seen_interrupt
    }

    /// The start of the instruction that ran last.
    pub fn last_pc(&self) -> u16 {
        self.pc as u16
    }

    /// Its position in the run.
    pub fn cursor(&self) -> WatchpointCursor {
        let (pc, reported) = (self.pc, self.reported);
        WatchpointCursor { pc, reported }
    }

    /// Returns to `cursor`, after the machine has been restored.
    pub fn set_cursor(&mut self, cursor: WatchpointCursor) {
        (self.pc, self.reported) = (cursor.pc, cursor.reported);
    }

    /// Takes the events, oldest first. A run returns at once while any are left.
    pub fn events(&mut self) -> Drain<'_, Event> {
        self.events.drain(..)
    }

    #[inline(always)]
    fn is_watched(&self, address: u16, kind: WatchFlags) -> bool {
        (self.flags[usize::from(address)] | self.global_flags).intersects(kind)
    }

    #[cold]
    #[inline(never)]
    fn record(&mut self, kind: EventKind) {
        self.events.push(Event {
            pc: self.last_pc(),
            interrupted: self.pc >= INTERRUPTED,
            kind,
        });
    }

    /// Whether the watched instruction at `pc` may run: only once its hit has been reported.
    #[cold]
    #[inline(never)]
    fn on_execute(&mut self, pc: u16) -> bool {
        let may_run = self.reported.take() == Some(pc);
        if !may_run {
            self.reported = Some(pc);
            self.record(EventKind::Execute(pc));
        }
        may_run
    }
}

impl Observer for WatchpointTable {
    #[inline(always)]
    fn before_instruction(&mut self, pc: u16) -> bool {
        if self.is_watched(pc, WatchFlags::EXECUTE) && !self.on_execute(pc) {
            return false;
        }
        self.reported = None;
        self.pc = pc.into();
        true
    }

    #[inline(always)]
    fn read(&mut self, address: u16) {
        if self.is_watched(address, WatchFlags::READ) {
            self.record(EventKind::Read(address));
        }
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        if self.is_watched(address, WatchFlags::WRITE) {
            self.record(EventKind::Write(address, value));
        }
    }

    #[inline(always)]
    fn input(&mut self, port: u16) {
        if self.global_flags.intersects(WatchFlags::READ) {
            self.record(EventKind::Input(port));
        }
    }

    #[inline(always)]
    fn output(&mut self, port: u16, value: u8) {
        if self.global_flags.intersects(WatchFlags::WRITE)
            || self.is_watched(port & 0xFF, WatchFlags::OUTPUT)
        {
            self.record(EventKind::Output(port, value));
        }
    }

    #[inline(always)]
    fn interrupt(&mut self) {
        self.pc |= INTERRUPTED;
        self.has_seen_interrupt = true;
        if self.global_flags.intersects(WatchFlags::EXECUTE) {
            self.record(EventKind::Interrupt);
        }
    }

    fn on_hardware_event(&mut self, hardware_event: HardwareEvent) {
        self.record(EventKind::HardwareEvent(hardware_event));
    }

    fn ignores(&self, mut code: Range<u16>) -> bool {
        !self.global_flags.intersects(WatchFlags::READ)
            && !code.any(|pc| self.is_watched(pc, WatchFlags::EXECUTE))
    }

    fn ignores_read(&self, address: u16) -> bool {
        !self.is_watched(address, WatchFlags::READ)
    }

    #[inline(always)]
    fn wants_stop(&self) -> bool {
        !self.events.is_empty()
    }
}
