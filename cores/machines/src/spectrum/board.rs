//! Memory, the ULA and the ports.

use alloc::boxed::Box;
use core::hash::{Hash, Hasher};

use beamcheck_ay::{Ay, Port};
use beamcheck_ula::contention::{PortCycle, is_always_contended};
use beamcheck_ula::{self as ula, Tick, Timing, Ula, UlaState, Variant};

use super::memory::{Memory, Page, Paging, to_page_offset};
use super::tape::{Tape, TapeState};
use crate::event_slot::EventSlot;
use crate::snapshot::SavedMemory;
use crate::sound::{SoundChip, SoundLog};
use crate::{Cycles, HardwareEvent};

/// The variant of code that is compiled once for each.
#[inline(always)]
pub const fn select_variant(is_128k: bool) -> Variant {
    match is_128k {
        false => Variant::Spectrum48,
        true => Variant::Spectrum128,
    }
}

/// Statistics of the speaker's output.
#[derive(Clone, Copy, Default)]
pub struct Beeper {
    pub edges: i64,
    pub last_edge: Cycles,
    /// The time between the last two edges.
    pub gap: Cycles,
}

impl Beeper {
    fn record_edge(&mut self, now: Cycles) {
        if self.edges > 0 {
            self.gap = now - self.last_edge;
        }
        (self.edges, self.last_edge) = (self.edges + 1, now);
    }
}

/// The devices that a 48K has only if its snapshot lists them.
#[derive(Clone, Copy, Default, Hash)]
pub struct Peripherals {
    /// The sound chip at the 128K's ports.
    pub ay: Option<Ay>,
    pub has_fuller_box: bool,
    pub has_interface_1: bool,
}

/// Everything but the CPU.
#[derive(Clone)]
pub struct Board {
    pub memory: Memory,
    pub ula: Ula,
    pub timing: Timing,
    /// Frames that have ended.
    pub frames: u64,
    /// The time since boot at tick 0 of this frame. It wraps below zero in the first.
    frame_origin: u64,
    /// The Kempston joystick's switches.
    pub joystick: u8,
    pub beeper: Beeper,
    pub sound_log: SoundLog,
    pub peripherals: Peripherals,
    pub tape: Tape,
    /// Whether the CPU has read the ULA's port before a tape block. That ends its run, so that the
    /// block can be supplied or played.
    pub tape_polled: bool,
    pub hardware_event: EventSlot,
}

/// The part of [`Board`] that can change after boot and lasts between runs.
pub struct BoardState {
    pub ram: SavedMemory,
    paging: Paging,
    ula: UlaState,
    frames: u64,
    frame_origin: u64,
    joystick: u8,
    beeper: Beeper,
    ay: Option<Ay>,
    tape: TapeState,
    hardware_event: EventSlot,
}

/// A Kempston interface decodes address lines 5 to 7 low.
fn is_kempston(port: u16) -> bool {
    port & 0xE0 == 0
}

/// The AY decodes address lines 15, 14 and 1. A write here selects a register, and a read reads it.
const AY_SELECT: u16 = 0xC000;
/// A write here writes the register.
const AY_WRITE: u16 = 0x8000;
const AY_LINES: u16 = 0xC002;

impl Board {
    pub fn new(variant: Variant, latch: u8, timing: Timing) -> Box<Self> {
        Box::new(Self {
            memory: Memory::BLANK,
            ula: Ula::new(variant, latch),
            timing,
            frames: 0,
            frame_origin: (-timing.frame(variant).start.0) as u64,
            joystick: 0,
            beeper: Beeper::default(),
            sound_log: SoundLog::default(),
            peripherals: Peripherals {
                ay: (variant == Variant::Spectrum128).then(Ay::default),
                ..Peripherals::default()
            },
            tape: Tape::default(),
            tape_polled: false,
            hardware_event: EventSlot::default(),
        })
    }

    /// Makes `start` of a new frame time zero. The old clock stands at `now`.
    pub fn reset_clock(&mut self, now: Tick, start: Tick) {
        self.tape.reset_clock(self.time(now));
        let is_issue_2 = self.ula.is_issue_2;
        self.ula = Ula::new(self.variant(), self.ula.latch());
        self.ula.is_issue_2 = is_issue_2;
        (self.frames, self.frame_origin) = (0, 0_u64.wrapping_add_signed((-start.0).into()));
        self.beeper = Beeper::default();
        self.render_to(start);
    }

    #[inline(always)]
    pub fn variant(&self) -> Variant {
        self.ula.variant()
    }

    pub fn is_128k(&self) -> bool {
        self.variant() == Variant::Spectrum128
    }

    pub fn snapshot(&self) -> BoardState {
        BoardState {
            ram: SavedMemory::new(self.memory.ram(self.variant())),
            paging: self.memory.paging(),
            ula: self.ula.snapshot(),
            frames: self.frames,
            frame_origin: self.frame_origin,
            joystick: self.joystick,
            beeper: self.beeper,
            ay: self.peripherals.ay,
            tape: self.tape.state,
            hardware_event: self.hardware_event,
        }
    }

    pub fn restore(&mut self, state: &BoardState) {
        state.ram.restore(self.memory.ram_mut(self.ula.variant()));
        self.memory.set_paging(state.paging);
        self.ula.restore(&state.ula);
        (self.frames, self.frame_origin) = (state.frames, state.frame_origin);
        (self.joystick, self.beeper) = (state.joystick, state.beeper);
        (self.peripherals.ay, self.tape.state) = (state.ay, state.tape);
        self.hardware_event = state.hardware_event;
    }

    /// Omits `frames` and `beeper`: they are statistics since boot, which no program can read.
    pub fn hash_state(&self, now: Tick, hasher: &mut impl Hasher) {
        hasher.write(self.memory.ram(self.variant()));
        self.ula.hash_state(hasher);
        self.tape.hash_state(self.time(now), hasher);
        (self.memory.paging(), self.joystick, self.peripherals).hash(hasher);
        self.hardware_event.is_pending().hash(hasher);
    }

    /// The time since boot at a tick of this frame.
    pub fn time(&self, tick: Tick) -> Cycles {
        Cycles(self.frame_origin.wrapping_add_signed(tick.0.into()))
    }

    pub fn render_to(&mut self, now: Tick) {
        self.ula.run_to(now, self.memory.screen());
    }

    pub fn render_still_frame(&mut self) {
        self.ula.render_still_frame(self.memory.screen());
    }

    pub fn end_frame(&mut self) {
        self.ula.end_frame(self.memory.screen());
        self.frames += 1;
        self.frame_origin = self.time(Tick(self.variant().frame_length())).0;
        self.hardware_event.start_frame();
    }

    /// Changes a byte at `now`, in no time.
    #[inline(always)]
    pub fn store(&mut self, now: Tick, address: u16, value: u8) {
        let (page, offset) = (self.memory.find_page(address), to_page_offset(address));
        if page == self.memory.screen_page() && self.ula.has_pending_read(now, offset as u16) {
            self.render_to(now);
        }
        if !page.is_rom() {
            self.memory.page_mut(page)[offset] = value;
        }
    }

    /// A write cycle to ROM or contended RAM. Returns when it ends.
    #[cold]
    #[inline(never)]
    pub fn write_slowly<const IS_128K: bool>(
        &mut self,
        mut start: Tick,
        address: u16,
        value: u8,
    ) -> Tick {
        let (page, screen_page) = match IS_128K {
            true => (self.memory.find_page(address), self.memory.screen_page()),
            false if is_always_contended(address) => (Page::Bank5, Page::Bank5),
            false => return start + 3,
        };
        if !page.is_rom() {
            start = select_variant(IS_128K).apply_contention(start);
            let offset = to_page_offset(address);
            if page == screen_page && self.ula.has_pending_read(start + 1, offset as u16) {
                return self.draw_and_write(start, address, value);
            }
            self.memory.page_mut(page)[offset] = value;
        }
        start + 3
    }

    /// The slowest path of a write. It is a tail call, so that the other saves no registers.
    #[inline(never)]
    fn draw_and_write(&mut self, start: Tick, address: u16, value: u8) -> Tick {
        self.render_to(start + 1);
        self.memory.page_mut(self.memory.find_page(address))[to_page_offset(address)] = value;
        start + 3
    }

    #[inline(always)]
    fn time_port_cycle(&self, port: u16, start: Tick) -> PortCycle {
        PortCycle::new(self.variant(), port, self.memory.is_contended(port), start)
    }

    /// A port read. Returns when it ends, and the byte.
    #[cold]
    #[inline(never)]
    pub fn input(&mut self, start: Tick, port: u16) -> (Tick, u8) {
        let cycle = self.time_port_cycle(port, start);
        let value = if ula::decodes_port(port) {
            let tape_level = self.poll_tape(cycle.sampled);
            self.ula.input(port, tape_level)
        } else if is_kempston(port) {
            self.joystick
        } else {
            (self.read_peripheral(port)).unwrap_or_else(|| {
                ula::floating_bus(self.variant(), cycle.sampled, self.memory.screen())
            })
        };
        // The paging register does not decode the direction, so it latches the data bus.
        // <https://github.com/fuse-emulator/fuse/blob/3b51cf56/periph.c>
        if self.is_128k() && Paging::decodes_port(port) {
            self.write_paging(cycle.sampled, value);
        }
        (cycle.end, value)
    }

    #[inline(always)]
    fn poll_tape(&mut self, now: Tick) -> Option<bool> {
        if self.tape.has_ended() {
            return None;
        }
        let level = self.tape.play_to(self.time(now));
        self.tape_polled = self.tape.find_next_block().is_some();
        level
    }

    fn read_peripheral(&mut self, port: u16) -> Option<u8> {
        if self.peripherals.has_fuller_box && port as u8 == 0x3F {
            (self.hardware_event).raise_unmodelled("the Fuller Box that its snapshot lists");
        }
        if self.peripherals.has_interface_1 && port & 0x18 != 0x18 {
            (self.hardware_event).raise_unmodelled("the Interface 1 that its snapshot lists");
        }
        let ay = self
            .peripherals
            .ay
            .filter(|_| port & AY_LINES == AY_SELECT)?;
        // Bit 6 of port A is the serial port's DTR input, which is low as in Fuse.
        ay.read(|port| if port == Port::A { 0xBF } else { 0xFF })
    }

    /// A port write. Returns when it ends.
    #[cold]
    #[inline(never)]
    pub fn output(&mut self, start: Tick, port: u16, value: u8) -> Tick {
        let cycle = self.time_port_cycle(port, start);
        if ula::decodes_port(port) {
            self.write_ula(cycle.written, value);
        }
        if !Paging::decodes_port(port) {
            self.write_ay(cycle.written, port, value);
        } else if self.is_128k() {
            self.write_paging(cycle.sampled, value);
        } else if !ula::decodes_port(port) && !Paging::new(value).has_48k_map() {
            (self.hardware_event).raise(HardwareEvent::PagingWrite { port, value });
        }
        cycle.end
    }

    /// Every write to the border and the beeper.
    #[inline(always)]
    fn write_ula(&mut self, now: Tick, value: u8) {
        let speaker = self.ula.speaker();
        self.ula.output(now, value);
        if self.ula.speaker() != speaker {
            let time = self.time(now);
            self.beeper.record_edge(time);
            self.sound_log
                .record(time.0, SoundChip::Beeper, 0, (!speaker).into());
        }
    }

    /// Every write to the AY.
    #[inline(always)]
    fn write_ay(&mut self, now: Tick, port: u16, value: u8) {
        let time = self.time(now);
        match (port & AY_LINES, &mut self.peripherals.ay) {
            (AY_SELECT, Some(ay)) => ay.select(value),
            (AY_WRITE, Some(ay)) => {
                ay.write(value);
                self.sound_log.record_ay(time, SoundChip::Ay, ay);
            }
            _ => {}
        }
    }

    pub fn write_paging(&mut self, now: Tick, value: u8) {
        let (old, new) = (self.memory.paging(), Paging::new(value));
        if old.is_locked() {
            return;
        }
        if new.screen_bank() != old.screen_bank() {
            self.render_to(now);
        }
        self.memory.set_paging(new);
    }
}
