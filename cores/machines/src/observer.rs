//! The hook through which a run is observed. With `()` as the observer it compiles to nothing.

use core::ops::Range;

use beamcheck_mos6502 as mos6502;
use beamcheck_z80 as z80;

use crate::Cycles;

/// Receives the CPU's accesses. It can end a run early, but cannot change its outcome.
#[expect(unused_variables, reason = "the defaults ignore everything")]
pub trait Observer {
    /// An instruction is about to start. `false` ends the run before it.
    #[inline(always)]
    fn before_instruction(&mut self, pc: u16) -> bool {
        true
    }

    /// The CPU read data. Its own instruction bytes and the 6502's dummy reads are not reported.
    #[inline(always)]
    fn read(&mut self, address: u16) {}

    /// The CPU wrote memory. The first write of a 6502 read-modify-write is not reported.
    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {}

    /// A Z80 read a port.
    #[inline(always)]
    fn input(&mut self, port: u16) {}

    /// A Z80 wrote a port.
    #[inline(always)]
    fn output(&mut self, port: u16, value: u8) {}

    /// The CPU is about to enter an interrupt handler.
    #[inline(always)]
    fn interrupt(&mut self) {}

    /// Called with `hardware_event` after the instruction that caused it, or when the machine
    /// detects it if no instruction did.
    #[inline(always)]
    fn on_hardware_event(&mut self, hardware_event: HardwareEvent) {}

    /// Whether a machine may jump over a loop at these addresses that reads nothing but a port.
    #[inline(always)]
    fn ignores(&self, code: Range<u16>) -> bool {
        false
    }

    /// Whether a machine may leave out reads of `address`, in a loop that it jumps over.
    #[inline(always)]
    fn ignores_read(&self, address: u16) -> bool {
        false
    }

    /// Whether the run must end at this instruction boundary, with [`StopReason::Watchpoint`](crate::StopReason).
    #[inline(always)]
    fn wants_stop(&self) -> bool {
        false
    }
}

impl Observer for () {
    #[inline(always)]
    fn ignores(&self, _: Range<u16>) -> bool {
        true
    }

    #[inline(always)]
    fn ignores_read(&self, _: u16) -> bool {
        true
    }
}

/// A hazardous condition that only the machine can detect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HardwareEvent {
    /// A TMS9918 lost a write because the next access came too soon.
    VramWriteLost {
        /// The time between the two.
        gap: Cycles,
        /// The minimum gap that is always safe in this mode.
        needed: Cycles,
    },
    /// A TMS9918 left out a visible sprite because four others were on its line.
    SpriteDropped {
        /// The line of the display.
        line: u8,
        /// The sprite's number.
        sprite: u8,
    },
    /// MARIA ran out of time before the end of a display list.
    DmaOverrun {
        /// The scanline.
        line: u16,
    },
    /// A 6502 executed an opcode that stops it until reset.
    Jam,
    /// A 6502 executed a BRK that reached the real firmware's default handler.
    UnhandledBreak {
        /// The address of the BRK opcode.
        address: u16,
    },
    /// A program on a 48K Spectrum wrote to a paging port of a later model.
    PagingWrite {
        /// The port address.
        port: u16,
        /// The byte written.
        value: u8,
    },
    /// A Spectrum's refresh address is in contended memory while the ULA reads the display.
    Snow {
        /// The value of the I register.
        i: u8,
    },
    /// A 7800 program relies on start-up state that it has not set.
    MissingInitialisation {
        /// What is missing, as in "the program has not {step}".
        step: &'static str,
    },
    /// The program used hardware or firmware behaviour that the model lacks, so the result may
    /// differ on the real machine.
    Unmodelled {
        /// What it used, as in "the program uses {feature}".
        feature: &'static str,
    },
}

/// A bus with an observer attached.
pub struct Observed<'a, B, O> {
    /// The machine's own bus.
    pub bus: B,
    /// The observer.
    pub observer: &'a mut O,
}

impl<B: z80::Bus, O: Observer> z80::Bus for Observed<'_, B, O> {
    #[inline(always)]
    fn fetch(&mut self, address: u16, refresh: u16) -> u8 {
        self.bus.fetch(address, refresh)
    }

    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        self.observer.read(address);
        self.bus.read(address)
    }

    #[inline(always)]
    fn read_operand(&mut self, address: u16) -> u8 {
        self.bus.read_operand(address)
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        self.observer.write(address, value);
        self.bus.write(address, value);
    }

    #[inline(always)]
    fn input(&mut self, port: u16) -> u8 {
        self.observer.input(port);
        self.bus.input(port)
    }

    #[inline(always)]
    fn output(&mut self, port: u16, value: u8) {
        self.observer.output(port, value);
        self.bus.output(port, value);
    }

    #[inline(always)]
    fn idle(&mut self, address: u16, t_states: u8) {
        self.bus.idle(address, t_states);
    }

    #[inline(always)]
    fn acknowledge(&mut self, address: u16, refresh: u16) -> u8 {
        self.observer.interrupt();
        self.bus.acknowledge(address, refresh)
    }

    #[inline(always)]
    fn reti(&mut self) {
        self.bus.reti();
    }

    #[inline(always)]
    fn interrupt_page_changed(&mut self, old: u8, new: u8) {
        self.bus.interrupt_page_changed(old, new);
    }

    #[inline(always)]
    fn due(&self) -> bool {
        self.bus.due() || self.observer.wants_stop()
    }

    #[inline(always)]
    fn before_instruction(&mut self, pc: u16) -> bool {
        self.bus.before_instruction(pc) && self.observer.before_instruction(pc)
    }
}

impl<B: mos6502::Bus, O: Observer> mos6502::Bus for Observed<'_, B, O> {
    const ANE_CONSTANT: u8 = B::ANE_CONSTANT;

    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        self.observer.read(address);
        self.bus.read(address)
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        self.observer.write(address, value);
        self.bus.write(address, value);
    }

    #[inline(always)]
    fn fetch(&mut self, address: u16) -> u8 {
        self.bus.fetch(address)
    }

    #[inline(always)]
    fn read_operand(&mut self, address: u16) -> u8 {
        self.bus.read_operand(address)
    }

    #[inline(always)]
    fn read_dummy(&mut self, address: u16) {
        self.bus.read_dummy(address);
    }

    #[inline(always)]
    fn read_before_page_fixup(&mut self, address: u16, carried: u16) {
        self.bus.read_before_page_fixup(address, carried);
    }

    #[inline(always)]
    fn write_dummy(&mut self, address: u16, value: u8) {
        self.bus.write_dummy(address, value);
    }

    #[inline(always)]
    fn now(&self) -> mos6502::Cycle {
        self.bus.now()
    }

    #[inline(always)]
    fn due(&self) -> bool {
        self.bus.due() || self.observer.wants_stop()
    }

    #[inline(always)]
    fn lower_deadline(&mut self, time: mos6502::Cycle) {
        self.bus.lower_deadline(time);
    }

    #[inline(always)]
    fn lines(&mut self) -> Option<&mut mos6502::InterruptLines> {
        self.bus.lines()
    }

    #[inline(always)]
    fn before_instruction(&mut self, pc: u16) -> bool {
        self.bus.before_instruction(pc) && self.observer.before_instruction(pc)
    }

    #[inline(always)]
    fn interrupt(&mut self) {
        self.observer.interrupt();
        self.bus.interrupt();
    }
}
