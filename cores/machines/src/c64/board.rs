//! Everything except the CPU: the chips, their wiring, and their next-event times.
//!
//! A timestamp is the number of cycles that have run when a cycle ends.

use core::hash::{Hash, Hasher};

use beamcheck_cia::{self as cia, Cia, Unit};
use beamcheck_mos6502::{Cycle, InterruptLines};
use beamcheck_sid as sid;
use beamcheck_vic2::{self as vic2, Vic2, Vic2State};

use super::clock::get_frequencies;
use super::drive::SerialBus;
use super::keyboard::{Keyboard, RESTORE};
use super::map::{MemoryMap, MemorySnapshot, Roms};
use super::port::Port;
use super::sid::SidSocket;
use super::tape::Tape;
use super::text::VideoLog;
use super::unmodelled::{Feature, Reports};
use crate::sound::SoundLog;
use crate::{Beam, Fault, Key, Options, StopReason};

/// The exit register of VICE's test bench.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/testbench/readme.txt>
const EXIT: u16 = 0xD7FF;
/// The pin of the first CIA's port B that is also the light pen input.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/lp-trigger>
const LIGHT_PEN: u8 = 0x10;
const CIA_INTERRUPTS: u8 = 0x0D;
/// What the KERNAL writes to the processor port when it resets the devices.
const PORT_AT_RESET: u8 = 0xE7;

/// The device at an address where the map has no memory.
#[derive(Clone, Copy)]
enum Device {
    Vic,
    Sid,
    Colour,
    Cia(usize),
    /// A cartridge, or nothing.
    Expansion,
}

impl Device {
    #[inline]
    fn at(address: u16) -> Self {
        match address >> 8 {
            0xD0..0xD4 => Self::Vic,
            0xD4..0xD8 => Self::Sid,
            0xD8..0xDC => Self::Colour,
            0xDC => Self::Cia(0),
            0xDD => Self::Cia(1),
            _ => Self::Expansion,
        }
    }
}

/// The board's state, apart from memory and the VIC-II, which also own ROMs and a framebuffer.
#[derive(Clone)]
pub struct BoardState {
    /// The time at which the CPU's latest run ended.
    pub now: u64,
    /// When and why the machine stops permanently.
    pub scheduled_stop: Option<(u64, StopReason)>,
    pub has_debug_cartridge: bool,
    /// Whether the last instruction may be part of the real KERNAL's warm start.
    pub has_reset_port: bool,
    pub reports: Reports,
    pub video_log: VideoLog,
    pub lines: InterruptLines,
    port: Port,
    pub keyboard: Keyboard,
    pub serial_bus: SerialBus,
    pub tape: Option<Tape>,
    pub cias: [Cia; 2],
    pub sid: SidSocket,
}

/// A [`Board`] without its ROMs, framebuffer and caches.
pub struct BoardSnapshot {
    state: BoardState,
    pub map: MemorySnapshot,
    vic: Vic2State,
}

#[derive(Clone)]
pub struct Board {
    /// When the CPU's run must end.
    pub deadline: u64,
    /// A lower bound on the first cycle in which a read stalls.
    pub next_stall: u64,
    /// Lower bounds on the next interrupt request of the VIC-II and of each CIA.
    next_requests: [u64; 3],
    pub state: BoardState,
    pub map: MemoryMap,
    pub vic: Vic2,
    pub sound_log: SoundLog,
}

impl Board {
    pub fn new(roms: &Roms<'_>, options: &Options) -> Self {
        let mains = get_frequencies(options.video);
        let mut board = Self {
            deadline: 0,
            next_stall: 0,
            next_requests: [0; 3],
            sound_log: SoundLog::default(),
            state: BoardState {
                now: 0,
                scheduled_stop: None,
                has_debug_cartridge: false,
                has_reset_port: false,
                reports: Reports::new(options.video.frame_cycles()),
                video_log: VideoLog::new(options.video),
                lines: InterruptLines::default(),
                port: Port::default(),
                keyboard: Keyboard::default(),
                serial_bus: SerialBus::default(),
                tape: None,
                cias: [(); 2].map(|()| Cia::new(options.cia, mains)),
                sid: SidSocket::new(options.sid),
            },
            map: MemoryMap::new(roms),
            vic: Vic2::new(options.video, options.vic),
        };
        board.reset_caches();
        board
    }

    /// Rebuilds the page table and the write traps, and invalidates the next-event times.
    fn reset_caches(&mut self) {
        (self.next_stall, self.next_requests) = (0, [0; 3]);
        self.update_banking();
        self.map.set_write_traps(self.vic.fetch_mask());
    }

    pub fn snapshot(&self) -> BoardSnapshot {
        BoardSnapshot {
            state: self.state.clone(),
            map: self.map.snapshot(),
            vic: self.vic.state().clone(),
        }
    }

    pub fn restore(&mut self, snapshot: &BoardSnapshot) {
        self.state.clone_from(&snapshot.state);
        self.map.restore(&snapshot.map);
        self.vic.restore(&snapshot.vic);
        self.reset_caches();
    }

    /// Requires that the chips have caught up. Times are hashed relative to now.
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        let BoardState {
            now,
            scheduled_stop,
            has_debug_cartridge,
            has_reset_port,
            reports,
            video_log,
            lines,
            port,
            keyboard,
            serial_bus,
            tape,
            cias,
            sid,
        } = &self.state;
        let scheduled_stop =
            scheduled_stop.map(|(time, reason)| (time.saturating_sub(*now), reason));
        (
            scheduled_stop,
            has_debug_cartridge,
            has_reset_port,
            keyboard,
        )
            .hash(hasher);
        reports.hash_relative(*now, hasher);
        video_log.hash_relative(*now, hasher);
        // A request raised during the last instruction has not reached `lines` yet.
        let mut lines = *lines;
        apply_requests(&mut lines, &self.vic, cias, *now);
        lines.hash_relative(Cycle(*now), hasher);
        port.hash_relative(*now, hasher);
        serial_bus.hash_relative(*now, hasher);
        tape.as_ref().map(|tape| tape.position).hash(hasher);
        cias.iter().for_each(|cia| cia.hash_relative(hasher));
        sid.hash_relative(hasher);
        self.map.hash_relative(*now, hasher);
        self.vic.state().hash_relative(hasher);
    }

    pub fn frame_cycles(&self) -> u64 {
        self.vic.standard().frame_cycles()
    }

    pub fn frame_end(&self) -> u64 {
        (self.state.now + 1).next_multiple_of(self.frame_cycles())
    }

    /// The beam position of the next cycle.
    pub fn beam(&self) -> Beam {
        let (line, cycle) = self
            .vic
            .standard()
            .position(vic2::Clock(self.state.now + 1));
        let column = cycle as u16;
        Beam { line, column }
    }

    /// Stops the machine permanently with `fault`, unless it already has one.
    pub fn fail(&mut self, fault: Fault) {
        if !self.has_failed() {
            self.state.scheduled_stop = Some((self.state.now, StopReason::Fault(fault)));
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.state.scheduled_stop, Some((_, StopReason::Fault(_))))
    }

    /// Reports that the HLE firmware has just encountered `feature`.
    pub fn report(&mut self, feature: Feature) {
        self.state.reports.add(feature, self.state.now);
    }

    /// Sets the deadline for a run of the CPU that is to end by `limit`.
    #[inline]
    pub fn schedule(&mut self, limit: u64) {
        self.deadline = limit;
        self.update_port_discharge();
        self.lines(self.state.now);
        self.deadline = self.deadline.min(self.next_request());
    }

    /// Runs every chip up to the current time.
    pub fn catch_up(&mut self) {
        self.update_port_discharge();
        self.run_vic(self.state.now);
        for cia in &mut self.state.cias {
            cia.run_to(cia::Clock(self.state.now));
        }
        self.state.sid.chip.run_to(sid::Clock(self.state.now));
    }

    #[inline]
    fn update_port_discharge(&mut self) {
        if self.state.port.next_change().is_some() {
            self.state.port.run_to(self.state.now);
            self.update_banking();
        }
    }

    fn update_banking(&mut self) {
        let registers = self.state.port.read();
        self.map.ram()[..2].copy_from_slice(&registers);
        self.map.select_banks(registers[1]);
        self.deadline =
            (self.state.port.next_change()).map_or(self.deadline, |at| at.min(self.deadline));
    }

    fn run_vic(&mut self, time: u64) {
        let vic = &mut self.vic;
        (self.map).with_video_memory(0xFF, |memory| vic.run_to(vic2::Clock(time), memory));
    }

    #[inline]
    fn next_request(&self) -> u64 {
        let [vic, first, second] = self.next_requests;
        vic.min(first).min(second)
    }

    /// IRQ, NMI and RDY, known up to `time`.
    #[inline]
    pub fn lines(&mut self, time: u64) -> &mut InterruptLines {
        if time >= self.next_request() {
            self.poll_requests(time);
        }
        &mut self.state.lines
    }

    #[inline(never)]
    fn poll_requests(&mut self, time: u64) {
        if time >= self.next_requests[0] {
            self.run_vic(time);
            self.update_next_vic_request();
        }
        for index in 0..2 {
            if time >= self.next_requests[index + 1] {
                self.state.cias[index].run_to(cia::Clock(time));
                self.update_next_cia_request(index);
            }
        }
        self.drive_lines(time);
    }

    fn drive_lines(&mut self, time: u64) {
        apply_requests(&mut self.state.lines, &self.vic, &self.state.cias, time);
    }

    fn update_next_vic_request(&mut self) {
        self.next_requests[0] = match self.vic.interrupt_since() {
            Some(_) => u64::MAX,
            None => self.vic.next_interrupt().0,
        };
        self.deadline = self.deadline.min(self.next_requests[0]);
    }

    fn update_next_cia_request(&mut self, index: usize) {
        self.next_requests[index + 1] = self.state.cias[index].next_interrupt().0;
        self.deadline = self.deadline.min(self.next_requests[index + 1]);
    }

    /// A read that reaches a device or may stall. Returns the cycle in which it completes, and the
    /// byte. A stalled read uses the address `carried`, which includes the page carry.
    #[inline(never)]
    pub fn read(&mut self, mut time: u64, mut address: u16, carried: u16) -> (u64, u8) {
        if time >= self.next_stall {
            let granted = self.wait_for_bus(time, carried);
            if granted > time {
                (time, address) = (granted, carried);
            }
        }
        let value = self
            .map
            .read(address)
            .or_else(|| match Device::at(address) {
                Device::Vic => self
                    .vic
                    .read_without_catch_up(vic2::Clock(time), address as u8),
                _ => None,
            });
        (
            time,
            value.unwrap_or_else(|| self.read_device(time, address)),
        )
    }

    #[inline(never)]
    fn wait_for_bus(&mut self, time: u64, address: u16) -> u64 {
        let (cpu_bus, vic) = (self.map.read(address).unwrap_or(0xFF), &mut self.vic);
        let granted = (self.map).with_video_memory(cpu_bus, |memory| {
            vic.wait_for_bus(vic2::Clock(time), memory).0
        });
        self.state
            .lines
            .record_stall(Cycle(time - 1), Cycle(granted - 1));
        self.next_stall = self.vic.next_stall().0;
        granted
    }

    #[inline(never)]
    fn read_device(&mut self, time: u64, address: u16) -> u8 {
        let register = address as u8;
        match Device::at(address) {
            Device::Vic => {
                self.lines(time);
                let (clock, vic) = (vic2::Clock(time), &mut self.vic);
                let value =
                    (self.map).with_video_memory(0xFF, |memory| vic.read(clock, register, memory));
                self.update_next_vic_request();
                value
            }
            Device::Sid => self.state.sid.chip.read(sid::Clock(time), register),
            Device::Cia(index) if register & 0x0F == CIA_INTERRUPTS => {
                self.lines(time);
                let value = self.state.cias[index].read(cia::Clock(time), register);
                self.update_next_cia_request(index);
                self.drive_lines(time);
                value
            }
            Device::Cia(index) => {
                let value = self.state.cias[index].read(cia::Clock(time), register);
                self.apply_port_inputs(time, index, register, value)
            }
            Device::Colour => {
                self.run_vic(time);
                self.peek(address)
            }
            Device::Expansion => {
                self.run_vic(time);
                self.map.read_expansion(time, address, self.floating_bus())
            }
        }
    }

    /// What a CIA's register reads, given the `value` that it would have with nothing attached.
    #[inline]
    fn apply_port_inputs(&self, time: u64, index: usize, register: u8, value: u8) -> u8 {
        match (index, usize::from(register & 0x0F)) {
            (0, port @ (0 | 1)) => self.keyboard_levels()[port],
            // The clock and data inputs are low while an output or the drive pulls their line.
            (1, 0) => value & !((value | self.state.serial_bus.get_drive_lines(time)) << 2 & 0xC0),
            _ => value,
        }
    }

    #[inline]
    fn keyboard_levels(&self) -> [u8; 2] {
        (self.state.keyboard).levels([Unit::A, Unit::B].map(|unit| self.state.cias[0].port(unit)))
    }

    // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/C64/openio>
    fn floating_bus(&self) -> u8 {
        self.vic.floating_bus(&self.map.video(0xFF))
    }

    pub fn peek(&self, address: u16) -> u8 {
        let register = address as u8;
        (self.map.read(address)).unwrap_or_else(|| match Device::at(address) {
            Device::Vic => self.vic.peek(register),
            Device::Sid => self.state.sid.chip.peek(register),
            Device::Colour => {
                self.map.colour[usize::from(address & 0x3FF)] | self.floating_bus() & 0xF0
            }
            Device::Cia(index) => {
                let value = self.state.cias[index].peek(register);
                self.apply_port_inputs(self.state.now, index, register, value)
            }
            Device::Expansion => {
                (self.map).peek_expansion(self.state.now, address, self.floating_bus())
            }
        })
    }

    /// Reads as the CPU would, side effects included, in no time.
    pub fn read_now(&mut self, address: u16) -> u8 {
        (self.map.read(address)).unwrap_or_else(|| self.read_device(self.state.now, address))
    }

    pub fn poke(&mut self, address: u16, value: u8) {
        if self.map.is_write_trapped(address) {
            self.write(self.state.now, address, value);
        } else {
            self.map.ram()[usize::from(address)] = value;
        }
    }

    /// A write that the map traps.
    #[inline(never)]
    pub fn write(&mut self, time: u64, address: u16, value: u8) {
        let register = address as u8;
        if self.map.is_ram_write(address) {
            self.run_vic(time);
            if address >= 2 {
                self.map.ram()[usize::from(address)] = value;
            } else {
                // The CPU does not drive the data bus for this write, so RAM stores the floating bus.
                // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/general/ram0001>
                self.map.ram_under_port[usize::from(address)] = self.floating_bus();
                self.state.port.write(address, value, time);
                self.update_banking();
                // The default BRK handler makes this write, so detecting it here slows no other access.
                if value == PORT_AT_RESET {
                    (self.state.has_reset_port, self.deadline) = (true, time);
                }
            }
            return;
        }
        match Device::at(address) {
            Device::Vic => self.write_vic(time, register, value),
            Device::Sid if address == EXIT && self.state.has_debug_cartridge => {
                (self.state.scheduled_stop, self.deadline) =
                    (Some((time, StopReason::DebugExit(value))), time);
            }
            Device::Sid => self
                .state
                .sid
                .write(time, register, value, &mut self.sound_log),
            Device::Colour => self.map.colour[usize::from(address & 0x3FF)] = value & 0x0F,
            Device::Cia(index) => self.write_cia(time, index, register, value),
            Device::Expansion => {
                self.run_vic(time);
                if let Err(feature) = self.map.write_expansion(time, address, value) {
                    self.state.reports.add(feature, time);
                    self.deadline = time;
                }
            }
        }
    }

    fn write_vic(&mut self, time: u64, register: u8, value: u8) {
        self.lines(time);
        let (clock, vic) = (vic2::Clock(time), &mut self.vic);
        (self.state.video_log).record_register(time, register, value);
        let invalidated =
            (self.map).with_video_memory(0xFF, |memory| vic.write(clock, register, value, memory));
        if invalidated.fetch_mask {
            self.map.set_write_traps(self.vic.fetch_mask());
        }
        if invalidated.stall {
            self.next_stall = self.vic.next_stall().0;
        }
        if invalidated.interrupt {
            self.update_next_vic_request();
            self.drive_lines(time);
            // Enabling a source that is already latched pulls IRQ low, so the CPU must poll.
            if self.vic.interrupt_since() > Some(clock) {
                self.deadline = time;
            }
        }
    }

    fn write_cia(&mut self, time: u64, index: usize, register: u8, value: u8) {
        self.lines(time);
        self.state.cias[index].write(cia::Clock(time), register, value);
        self.update_next_cia_request(index);
        if register & 0x0F >= 4 {
            return;
        }
        let port = self.state.cias[1].port(Unit::A);
        if let Err(fault) = self.state.serial_bus.set_port(time, port) {
            self.fail(fault);
            self.deadline = time;
        }
        let bank = usize::from(!port & 3);
        if bank != self.map.video_bank {
            self.run_vic(time);
            self.map.video_bank = bank;
            self.state.video_log.record_bank(time, bank);
            self.map.set_write_traps(self.vic.fetch_mask());
        }
        self.update_light_pen(time);
    }

    fn update_light_pen(&mut self, time: u64) {
        let low = self.keyboard_levels()[1] & LIGHT_PEN == 0;
        if low != self.vic.light_pen_is_low() {
            self.lines(time);
            self.run_vic(time);
            self.vic.set_light_pen(low);
            self.update_next_vic_request();
        }
    }

    pub fn set_key(&mut self, key: Key, pressed: bool) {
        let now = self.state.now;
        let changed = self.state.keyboard.set(key, pressed);
        self.update_light_pen(now);
        // RESTORE gives NMI one short pulse, which is lost if the second CIA holds it low.
        if changed && pressed && key == RESTORE && self.state.cias[1].interrupt_since().is_none() {
            let lines = self.lines(now);
            lines.set_nmi(Cycle(now), true);
            lines.set_nmi(Cycle(now + 1), false);
        }
    }
}

/// Records in `lines` each line that has fallen, or that an access in the cycle `time` released.
#[inline]
fn apply_requests(lines: &mut InterruptLines, vic: &Vic2, cias: &[Cia; 2], time: u64) {
    let [irq, nmi] = (cias.each_ref()).map(|cia| cia.interrupt_since().map(|at| at.0));
    let vic = vic.interrupt_since().map(|at| at.0);
    let irq = irq.into_iter().chain(vic).min();
    let change = |since: Option<u64>| Cycle(since.map_or(time, |since| since - 1));
    lines.set_irq(change(irq), irq.is_some());
    lines.set_nmi(change(nmi), nmi.is_some());
}
