//! The CPU's fast path: memory and its contention. Ports and the screen are out of line.

use beamcheck_ula::contention::is_always_contended;
use beamcheck_ula::{Tick, Variant};
use beamcheck_z80::{self as z80, Z80};

use super::board::{Board, select_variant};
use super::memory::{PAGED_RAM, Page, to_page_offset};
use crate::{Observed, Observer};

/// Runs from `now` to `deadline` at most, and returns the tick reached.
#[inline(never)]
pub fn run_cpu<const IS_128K: bool>(
    cpu: &mut Z80,
    board: &mut Board,
    now: Tick,
    deadline: Tick,
    observer: &mut impl Observer,
) -> Tick {
    let bus = Bus::<IS_128K> {
        board,
        now,
        deadline,
    };
    let mut observed = Observed { bus, observer };
    cpu.run(&mut observed);
    observed.bus.now
}

/// Enters the interrupt handler, and returns the tick reached.
pub fn interrupt_cpu<const IS_128K: bool>(
    cpu: &mut Z80,
    board: &mut Board,
    now: Tick,
    observer: &mut impl Observer,
) -> Tick {
    let bus = Bus::<IS_128K> {
        board,
        now,
        deadline: now,
    };
    let mut observed = Observed { bus, observer };
    cpu.interrupt(&mut observed);
    observed.bus.now
}

/// The board during one run of the CPU. It is compiled for each model, so that a 48K needs no page
/// table.
struct Bus<'a, const IS_128K: bool> {
    board: &'a mut Board,
    now: Tick,
    deadline: Tick,
}

/// Whether `address` is in `$8000-$BFFF`, which a 128K neither pages nor contends.
#[inline(always)]
fn is_in_bank_2(address: u16) -> bool {
    address.cast_signed() < PAGED_RAM.cast_signed()
}

impl<const IS_128K: bool> Bus<'_, IS_128K> {
    const VARIANT: Variant = select_variant(IS_128K);

    #[inline(always)]
    fn is_contended(&self, address: u16) -> bool {
        match IS_128K {
            true => self.board.memory.is_contended(address),
            false => is_always_contended(address),
        }
    }

    #[inline(always)]
    fn cycle(&mut self, is_contended: bool, t_states: i32) {
        if is_contended {
            core::hint::cold_path();
            self.now = Self::VARIANT.apply_contention(self.now);
        }
        self.now += t_states;
    }

    #[inline(always)]
    fn load(&mut self, address: u16, t_states: i32) -> u8 {
        if !IS_128K || is_in_bank_2(address) {
            self.cycle(!IS_128K && is_always_contended(address), t_states);
            return *self.board.memory.unpaged_byte(address);
        }
        core::hint::cold_path();
        self.cycle(self.is_contended(address), t_states);
        self.board.memory.read(address)
    }

    /// Ends the run after a port cycle if the run loop has an event to report, or must look for snow
    /// because the paged bank was `old_page`.
    #[inline(always)]
    fn finish_port_cycle(&mut self, old_page: Page) {
        let is_repaged = IS_128K && self.board.memory.find_page(PAGED_RAM) != old_page;
        if is_repaged || self.board.hardware_event.is_pending() {
            self.deadline = self.now;
        }
    }
}

impl<const IS_128K: bool> z80::Bus for Bus<'_, IS_128K> {
    #[inline(always)]
    fn fetch(&mut self, address: u16, _: u16) -> u8 {
        self.load(address, 4)
    }

    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        self.load(address, 3)
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        let memory = &mut self.board.memory;
        if !IS_128K && address >= 0x8000 || IS_128K && is_in_bank_2(address) {
            self.now += 3;
            *memory.unpaged_byte(address) = value;
        } else if IS_128K && address >= PAGED_RAM && !memory.is_contended(address) {
            self.now += 3;
            memory.page_mut(memory.find_page(address))[to_page_offset(address)] = value;
        } else {
            self.now = self.board.write_slowly::<IS_128K>(self.now, address, value);
        }
    }

    #[inline(always)]
    fn input(&mut self, port: u16) -> u8 {
        let value;
        let old_page = self.board.memory.find_page(PAGED_RAM);
        (self.now, value) = self.board.input(self.now, port);
        self.finish_port_cycle(old_page);
        if self.board.tape_polled {
            self.deadline = self.now;
        }
        value
    }

    #[inline(always)]
    fn output(&mut self, port: u16, value: u8) {
        let old_page = self.board.memory.find_page(PAGED_RAM);
        self.now = self.board.output(self.now, port, value);
        self.finish_port_cycle(old_page);
    }

    /// The run loop looks for snow.
    #[inline(always)]
    fn interrupt_page_changed(&mut self, old: u8, new: u8) {
        if self.is_contended(u16::from(old) << 8) != self.is_contended(u16::from(new) << 8) {
            self.deadline = self.now;
        }
    }

    #[inline(always)]
    fn idle(&mut self, address: u16, t_states: u8) {
        if t_states == 1 {
            self.cycle(self.is_contended(address), 1);
        } else if self.is_contended(address) {
            core::hint::cold_path();
            self.now = Self::VARIANT.run_idle_cycles(self.now, t_states);
        } else {
            self.now += t_states.into();
        }
    }

    /// INT is low only in vertical blanking, where nothing is contended and the bus floats high.
    #[inline(always)]
    fn acknowledge(&mut self, _: u16, _: u16) -> u8 {
        self.now += 6;
        0xFF
    }

    #[inline(always)]
    fn due(&self) -> bool {
        self.now >= self.deadline
    }
}
