//! The CPU's view of the board: RAM and ROM at once, and all else out of line.

use beamcheck_maria::Memory as _;
use beamcheck_maria::register::MSTAT;
use beamcheck_mos6502::{self as mos6502, Cycle, InterruptLines, Mos6502};

use super::board::Board;
use super::map::{CONSOLE_DEVICES_END, is_ram, may_be_device};
use super::memory::{CPU, View};
use crate::time::Countdown;
use crate::{Cycles, Observed, Observer};

/// Runs from `cycle` to `deadline` at most, and returns the cycle reached.
#[inline(never)]
pub fn run_cpu<const IS_PAGED: bool>(
    cpu: &mut Mos6502,
    board: &mut Board,
    cycle: Cycle,
    deadline: Cycle,
    observer: &mut impl Observer,
) -> Cycle {
    let clock = Countdown::new(Cycles(cycle.0), Cycles(deadline.0));
    let mut observed = Observed {
        bus: Bus::<IS_PAGED> { board, clock },
        observer,
    };
    cpu.run(&mut observed);
    Cycle(observed.bus.clock.now().0)
}

struct Bus<'a, const IS_PAGED: bool> {
    board: &'a mut Board,
    clock: Countdown,
}

impl<const IS_PAGED: bool> Bus<'_, IS_PAGED> {
    #[inline(always)]
    fn read_anywhere<const IS_DUMMY: bool>(&mut self, address: u16) -> u8 {
        use mos6502::Bus as _;
        let devices_end = match IS_PAGED {
            true => self.board.state.devices_end,
            false => CONSOLE_DEVICES_END,
        };
        if !may_be_device(address, devices_end) {
            return self.read_operand(address);
        }
        if address == MSTAT.into() && !self.due() {
            self.clock.spend(1);
            return self.board.state.status;
        }
        core::hint::cold_path();
        let (value, deadline) = self.board.read::<IS_DUMMY>(self.now(), address);
        self.lower_deadline(deadline);
        self.clock.spend(1);
        value
    }
}

impl<const IS_PAGED: bool> mos6502::Bus for Bus<'_, IS_PAGED> {
    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        self.read_anywhere::<false>(address)
    }

    #[inline(always)]
    fn read_before_page_fixup(&mut self, address: u16, _: u16) {
        self.read_anywhere::<true>(address);
    }

    #[inline(always)]
    fn read_operand(&mut self, address: u16) -> u8 {
        self.clock.spend(1);
        View::<IS_PAGED, CPU>(&self.board.memory).read(address)
    }

    /// Past the deadline, MARIA may have to read the old byte first.
    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        if is_ram(address) && !self.due() {
            self.board.memory.write_ram(address, value);
        } else {
            core::hint::cold_path();
            let deadline = self.board.write(self.now(), address, value);
            self.lower_deadline(deadline);
        }
        self.clock.spend(1);
    }

    #[inline(always)]
    fn write_dummy(&mut self, address: u16, value: u8) {
        if is_ram(address) {
            self.clock.spend(1);
        } else {
            self.write(address, value);
        }
    }

    #[inline(always)]
    fn now(&self) -> Cycle {
        Cycle(self.clock.now().0)
    }

    #[inline(always)]
    fn due(&self) -> bool {
        self.clock.due()
    }

    #[inline(always)]
    fn lower_deadline(&mut self, time: Cycle) {
        self.clock.lower_deadline(Cycles(time.0));
    }

    /// NMI falls a cycle after a halt, so a halt since the last write or device is too recent to
    /// matter to the instructions that ask. A run ends where IRQ changes.
    #[inline(always)]
    fn lines(&mut self) -> Option<&mut InterruptLines> {
        Some(&mut self.board.state.lines)
    }
}
