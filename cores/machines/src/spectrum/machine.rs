//! The run loop, and the [`Machine`] interface.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::hash::Hasher;

use beamcheck_ula::{self as ula, KEY_NAMES, Tick};
use beamcheck_z80::InterruptMode;

use super::board::Board;
use super::bus::{interrupt_cpu, run_cpu};
use super::firmware::{self, Firmware};
use super::loader;
use super::memory::{PAGE_SIZE, PAGED_RAM, Page, Paging, RAM, to_page_offset};
use super::state::{AT_NEXT_INTERRUPT, Spectrum};
use super::text;
use crate::sound::{SoundChip, SoundChipState, SoundLog};
use crate::state_variable::{StateVariables, numbered};
use crate::{
    Access, Beam, Cpu, Cycles, Fault, Framebuffer, HardwareEvent, Key, Machine, Observer,
    PhysicalAddress, Rectangle, Region, Snapshot, StateVariable, StopReason, WatchpointTable,
};

impl Spectrum {
    fn run_loop(&mut self, until: Cycles, observer: &mut impl Observer) -> StopReason {
        let variant = self.board.variant();
        let frame_end = self.board.timing.frame(variant).end;
        loop {
            if core::mem::take(&mut self.board.tape_polled) {
                self.firmware(observer).handle_tape_poll();
            }
            if self.stop_reason.is_none() && self.is_in_hle_call() && self.now() >= self.busy_until
            {
                let mut firmware = self.firmware(observer);
                self.stop_reason = match firmware.has_returned_to_basic() {
                    true => loader::resume(firmware).err(),
                    false => firmware.handle_trap().err(),
                };
            }
            if self.tick >= frame_end {
                self.board.end_frame();
                self.tick += -variant.frame_length();
            }
            if let Some(hardware_event) = self.board.hardware_event.take() {
                observer.on_hardware_event(hardware_event);
            }
            let next_event = self.check_snow(observer).unwrap_or(frame_end);
            if observer.wants_stop() {
                return StopReason::Watchpoint;
            }
            if let Some(stop) = self.stop_reason {
                // No more frames will be rendered, so render the final screen contents.
                self.board.render_still_frame();
                return stop;
            }
            if self.now() >= until {
                return StopReason::Time;
            }
            self.run_to_event(self.to_tick(until).min(next_event), observer);
        }
    }

    /// Reports snow if it has started. Returns its start tick, if that is later in this frame.
    /// <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/snow_effect.txt>
    fn check_snow(&mut self, observer: &mut impl Observer) -> Option<Tick> {
        let is_i_contended = self.board.memory.is_contended(u16::from(self.cpu.i) << 8);
        self.has_reported_snow &= is_i_contended;
        if !is_i_contended || self.has_reported_snow {
            return None;
        }
        let display = self.board.variant().contended_ticks();
        if display.contains(&self.tick) {
            self.has_reported_snow = true;
            observer.on_hardware_event(HardwareEvent::Snow { i: self.cpu.i });
        }
        (self.tick < display.start).then_some(display.start)
    }

    /// Runs until `deadline` or an earlier event.
    fn run_to_event(&mut self, mut deadline: Tick, observer: &mut impl Observer) {
        let interrupt = self.board.timing.interrupt(self.board.variant());
        if self.cpu.iff1 && interrupt.contains(&self.tick) {
            if self.cpu.accepts_interrupt() {
                return self.take_interrupt(observer);
            }
            // The CPU ignores INT directly after EI, so test it again after one more instruction.
            deadline = self.tick + 1;
        }
        if self.now() < self.busy_until {
            self.tick = deadline.min(self.to_tick(self.busy_until));
        } else if self.cpu.halted {
            self.skip_halt(deadline);
        } else {
            let (cpu, board) = (&mut self.cpu, &mut *self.board);
            self.tick = match board.is_128k() {
                false => run_cpu::<false>(cpu, board, self.tick, deadline, observer),
                true => run_cpu::<true>(cpu, board, self.tick, deadline, observer),
            };
        }
    }

    fn take_interrupt(&mut self, observer: &mut impl Observer) {
        let vector = u16::from_be_bytes([self.cpu.i, 0xFF]);
        if self.hle.is_some() && self.cpu.im == InterruptMode::Two && vector < RAM {
            // The HLE font differs from the ROM's, except for the first row of the space character.
            if !(firmware::DATA..firmware::FONT).contains(&vector) || self.lacks_rom_data(vector) {
                self.stop_reason = Some(StopReason::Fault(Fault::MissingFirmware {
                    address: vector,
                }));
                return;
            }
        }
        self.suspend_call();
        let (cpu, board) = (&mut self.cpu, &mut *self.board);
        self.tick = match board.is_128k() {
            false => interrupt_cpu::<false>(cpu, board, self.tick, observer),
            true => interrupt_cpu::<true>(cpu, board, self.tick, observer),
        };
    }

    /// Saves the current step's remaining cycles until the CPU returns to its call.
    fn suspend_call(&mut self) {
        let (now, end) = (self.now(), core::mem::take(&mut self.busy_until));
        if let Some(hle) = &mut self.hle
            && now < end
            && end != AT_NEXT_INTERRUPT
        {
            hle.calls.suspend(end - now);
        }
    }

    fn is_in_hle_call(&self) -> bool {
        self.cpu.halted && self.hle.is_some() && self.cpu.pc.wrapping_sub(1) < RAM
    }

    /// A halted CPU fetches from the address after the HALT, so that address decides contention.
    fn skip_halt(&mut self, deadline: Tick) {
        let fetches;
        if self.board.memory.is_contended(self.cpu.pc) {
            (self.tick, fetches) = self.board.variant().run_halt_fetches(self.tick, deadline);
        } else {
            fetches = (deadline - self.tick).cast_unsigned().div_ceil(4);
            self.tick += 4 * fetches.cast_signed();
        }
        self.cpu.skip_idle_fetches(fetches.into());
    }

    /// The tick of the future `time`, limited to one frame ahead.
    fn to_tick(&self, time: Cycles) -> Tick {
        let frame_length = self.board.variant().frame_length();
        self.tick + (time - self.now()).0.min(frame_length as u64) as i32
    }

    fn frame_t_state(&self) -> i32 {
        self.tick - self.board.timing.frame(self.board.variant()).start
    }

    pub fn firmware<'a>(&'a mut self, observer: &'a mut dyn Observer) -> Firmware<'a> {
        Firmware {
            machine: self,
            observer,
        }
    }
}

impl Machine for Spectrum {
    fn clone_boxed(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::new(Box::new(self.save_state()))
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        self.restore_state(snapshot.state());
    }

    fn hash_state(&self, mut hasher: &mut dyn Hasher) {
        self.hash_relative(&mut hasher);
    }

    fn now(&self) -> Cycles {
        self.board.time(self.tick)
    }

    fn run(&mut self, until: Cycles, watch: Option<&mut WatchpointTable>) -> StopReason {
        let stop = match watch {
            Some(watch) => self.run_loop(until, watch),
            None => self.run_loop(until, &mut ()),
        };
        self.board.render_to(self.tick);
        let now = self.now();
        self.board.tape.play_to(now);
        stop
    }

    fn cpu(&self) -> Cpu {
        Cpu::Z80(self.cpu)
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        if let Cpu::Z80(cpu) = cpu {
            if cpu.pc != self.cpu.pc {
                self.suspend_call();
                self.stop_reason = None;
            }
            self.cpu = cpu;
        }
    }

    fn peek(&self, address: u16) -> u8 {
        self.board.memory.read(address)
    }

    fn poke(&mut self, address: u16, value: u8) {
        self.board.store(self.tick, address, value);
    }

    fn region(&self, address: u16, _: Access) -> Region {
        match self.board.memory.find_page(address) {
            // These two can also be paged in at $C000.
            page @ (Page::Bank5 | Page::Bank2) => {
                Region::Ram(page.to_physical(address).offset as u16)
            }
            page if !page.is_rom() => Region::Ram(address),
            _ if self.hle.is_some()
                && (address < firmware::DATA || self.lacks_rom_data(address)) =>
            {
                Region::HleFirmware
            }
            _ => Region::Rom,
        }
    }

    fn translate(&self, address: u16, _: Access) -> PhysicalAddress {
        self.board.memory.find_page(address).to_physical(address)
    }

    fn translate_in_bank(&self, bank: u16, address: u16) -> Option<PhysicalAddress> {
        let page = Page::BANKS.get(usize::from(bank));
        let physical = page.filter(|_| self.board.is_128k())?.to_physical(address);
        Some(physical).filter(|physical| self.list_mappings(address).contains(physical))
    }

    fn list_mappings(&self, address: u16) -> Vec<PhysicalAddress> {
        let pages: &[Page] = match address {
            ..RAM if self.board.is_128k() => &[Page::BasicRom, Page::EditorRom],
            PAGED_RAM.. if self.board.is_128k() => &Page::BANKS,
            _ => &[self.board.memory.find_page(address)],
        };
        let mut mappings = Vec::from_iter(pages.iter().map(|page| page.to_physical(address)));
        mappings.sort_unstable();
        mappings
    }

    fn peek_physical(&self, address: PhysicalAddress) -> Option<u8> {
        let in_page = (address.offset as usize % PAGE_SIZE) as u16;
        let roms = [Page::BasicRom, Page::EditorRom];
        let roms = &roms[..1 + usize::from(self.board.is_128k())];
        let mut pages = Page::list_ram(self.board.variant()).iter().chain(roms);
        let page = pages.find(|page| page.to_physical(in_page) == address)?;
        Some(self.board.memory.page(*page)[to_page_offset(in_page)])
    }

    fn port_changes_map(&self, port: u16) -> bool {
        self.board.is_128k() && Paging::decodes_port(port)
    }

    fn is_slow_address(&self, address: u16) -> bool {
        self.board.memory.is_contended(address)
    }

    fn measure_full_speed_window(&self) -> Cycles {
        let ticks = (0..self.board.timing.frame(self.board.variant()).end - self.tick)
            .map(|offset| self.tick + offset);
        Cycles(
            ticks
                .take_while(|&tick| self.board.variant().apply_contention(tick) == tick)
                .count() as u64,
        )
    }

    fn lacks_firmware_data(&self, address: u16) -> bool {
        self.hle.as_ref().is_some_and(|hle| match address {
            ..RAM => self.lacks_rom_data(address),
            _ => hle.lacks_variable(address),
        })
    }

    fn can_wake(&self) -> bool {
        self.cpu.iff1 || self.is_in_hle_call() && self.busy_until != AT_NEXT_INTERRUPT
    }

    fn set_key(&mut self, Key(index): Key, pressed: bool) {
        let (row, column) = (index / 5, index % 5);
        let board = &mut *self.board;
        if row < KEY_NAMES.len() {
            board.ula.keyboard.set(row, column, pressed);
        } else {
            board.joystick = board.joystick & !(1 << column) | u8::from(pressed) << column;
        }
    }

    fn count_untimed_loads(&self) -> usize {
        self.board.tape.state.untimed_load_count
    }

    fn disable_rendering(&mut self) {
        self.board.ula.disable_rendering();
    }

    fn frames(&self) -> u64 {
        self.board.frames
    }

    fn frame_end(&self) -> Option<Cycles> {
        Some(
            self.board
                .time(self.board.timing.frame(self.board.variant()).end),
        )
    }

    fn framebuffer(&self) -> Option<Framebuffer<'_>> {
        Some(Framebuffer {
            pixels: self.board.ula.pixels(),
            width: ula::WIDTH,
            display: Rectangle {
                x: ula::DISPLAY_LEFT,
                y: ula::DISPLAY_TOP,
                width: ula::DISPLAY_WIDTH,
                height: ula::DISPLAY_HEIGHT,
            },
            palette: &ula::PALETTE,
        })
    }

    fn beam(&self) -> Option<Beam> {
        let frame_t_state = self.frame_t_state();
        let line_length = self.board.variant().line_length();
        Some(Beam {
            line: (frame_t_state / line_length) as u16,
            column: (frame_t_state % line_length) as u16,
        })
    }

    fn list_sound_chips(&self) -> Vec<SoundChipState> {
        let beeper = SoundChipState::new(SoundChip::Beeper, [self.board.ula.speaker().into()]);
        let ay = self
            .board
            .peripherals
            .ay
            .iter()
            .map(|ay| SoundChipState::of_ay(SoundChip::Ay, ay));
        ay.chain([beeper]).collect()
    }

    fn sound_log(&mut self) -> Option<&mut SoundLog> {
        Some(&mut self.board.sound_log)
    }

    fn state_variables(&self) -> Vec<StateVariable> {
        let Board { ula, beeper, .. } = &*self.board;
        let variables = StateVariables::default()
            .one("ula.tstate", self.frame_t_state())
            .one("ula.border", ula.border())
            .one("ula.flash", ula.flash_inverted())
            .one("ula.mic", ula.mic())
            .one("beeper.level", ula.speaker())
            .one("beeper.edges", beeper.edges)
            .one("beeper.last_edge", beeper.last_edge.0.cast_signed())
            .one("beeper.gap", beeper.gap.0.cast_signed());
        let Some(ay) = self.board.peripherals.ay.filter(|_| self.board.is_128k()) else {
            return variables.into_vec();
        };
        let paging = self.board.memory.paging();
        let ay_names = numbered!(
            "ay.r",
            [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
            ""
        );
        variables
            .one("paging.bank", paging.bank())
            .one("paging.screen", paging.screen_bank())
            .one("paging.rom", paging.has_basic_rom())
            .one("paging.locked", paging.is_locked())
            .one("ay.selected", ay.selected())
            .each(ay_names, ay.registers())
            .into_vec()
    }

    fn screen_text(&self) -> String {
        let used_fonts = self.hle.as_ref().map(|hle| &hle.used_fonts[..]);
        text::read(&self.board.memory, used_fonts.unwrap_or_default())
    }
}
