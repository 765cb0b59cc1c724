//! The addressing modes, cycle by cycle, and their read, write and read-modify-write forms.

use beamcheck_ir::prelude::*;

use crate::domain::{Byte, DomainBus, Word};
use crate::interpreter::Interpreter;

/// An addressing mode. It is a constant wherever it is used, so no choice is left for run time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// `#n`
    Imm,
    /// `zp`
    Zp,
    /// `zp,X`
    ZpX,
    /// `zp,Y`
    ZpY,
    /// `abs`
    Abs,
    /// `abs,X`
    AbsX,
    /// `abs,Y`
    AbsY,
    /// `(zp,X)`
    IndX,
    /// `(zp),Y`
    IndY,
}

/// When an indexed access spends a cycle on the carry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CarryCycle {
    /// A read is repeated only if it went to the wrong page.
    IfCrossing,
    /// A write waits for the carry, because it cannot be undone.
    Always,
}

/// `address` with the high byte of `page`.
#[inline(always)]
pub(crate) fn within_page<B: DomainBus>(page: Word<B>, address: Word<B>) -> Word<B> {
    page & 0xFF00 | address & 0x00FF
}

impl<B: DomainBus> Interpreter<'_, B> {
    #[inline(always)]
    pub fn operand(&mut self) -> Byte<B> {
        let byte = self.bus.read_operand(self.pc);
        self.pc = self.pc.offset(1);
        byte
    }

    #[inline(always)]
    pub fn operand_word(&mut self) -> Word<B> {
        self.operand().with_high(self.operand())
    }

    /// The second cycle of a one-byte instruction.
    #[inline(always)]
    pub fn idle(&mut self) {
        self.bus.read_dummy(self.pc);
    }

    /// Reads an address. Its second byte comes from the same page as its first.
    /// Source: the netlist traces in `vectors/netlist/6502/step*`.
    #[inline(always)]
    pub fn read_pointer(&mut self, address: Word<B>) -> Word<B> {
        let next = within_page::<B>(address, address.offset(1));
        self.bus.read(address).with_high(self.bus.read(next))
    }

    #[inline(always)]
    fn zero_page_indexed(&mut self, index: Byte<B>) -> Word<B> {
        let base = self.operand();
        self.bus
            .read_before_page_fixup(base.zero_extend(), base.zero_extend());
        base.wrapping_add(index).zero_extend()
    }

    #[inline(always)]
    fn indexed(&mut self, base: Word<B>, index: Byte<B>, carry_cycle: CarryCycle) -> Word<B> {
        let address = base.wrapping_add(index.zero_extend());
        if carry_cycle == CarryCycle::IfCrossing {
            if !base.low().carries_with(index).branch() {
                return address;
            }
            core::hint::cold_path();
        }
        self.bus
            .read_before_page_fixup(within_page::<B>(base, address), address);
        address
    }

    /// The address that the operand gives, before any index is added to all 16 bits of it.
    #[inline(always)]
    fn base(&mut self, mode: Mode) -> Word<B> {
        match mode {
            Mode::Imm => unreachable!("an immediate operand has no address"),
            Mode::Zp => self.operand().zero_extend(),
            Mode::ZpX => self.zero_page_indexed(self.x),
            Mode::ZpY => self.zero_page_indexed(self.y),
            Mode::Abs | Mode::AbsX | Mode::AbsY => self.operand_word(),
            Mode::IndX => {
                let address = self.zero_page_indexed(self.x);
                self.read_pointer(address)
            }
            Mode::IndY => {
                let address = self.operand();
                self.read_pointer(address.zero_extend())
            }
        }
    }

    #[inline(always)]
    fn address(&mut self, mode: Mode, carry_cycle: CarryCycle) -> Word<B> {
        let base = self.base(mode);
        match mode {
            Mode::AbsX => self.indexed(base, self.x, carry_cycle),
            Mode::AbsY | Mode::IndY => self.indexed(base, self.y, carry_cycle),
            _ => base,
        }
    }

    /// Operations are passed as pointers, which inlining makes constant. An `impl FnOnce` goes
    /// through a shim that may be left out of line, and then the whole CPU lives in memory.
    #[inline(always)]
    pub fn read(&mut self, mode: Mode, operation: fn(&mut Self, Byte<B>)) {
        let value = if mode == Mode::Imm {
            self.operand()
        } else {
            let address = self.address(mode, CarryCycle::IfCrossing);
            self.bus.read(address)
        };
        operation(self, value);
    }

    /// The NOPs that read an operand. A device sees the read, but the program uses no data.
    #[inline(always)]
    pub fn read_and_discard(&mut self, mode: Mode) {
        let address = self.address(mode, CarryCycle::IfCrossing);
        self.bus.read_before_page_fixup(address, address);
    }

    #[inline(always)]
    pub fn store(&mut self, mode: Mode, value: Byte<B>) {
        let address = self.address(mode, CarryCycle::Always);
        self.bus.write(address, value);
    }

    #[inline(always)]
    pub fn modify(&mut self, mode: Mode, operation: fn(&mut Self, Byte<B>) -> Byte<B>) {
        let address = self.address(mode, CarryCycle::Always);
        let old = self.bus.read(address);
        self.bus.write_dummy(address, old);
        let new = operation(self, old);
        self.bus.write(address, new);
    }

    /// A one-byte instruction that sets N and Z from its result.
    #[inline(always)]
    pub fn implied(&mut self, result: Byte<B>) -> Byte<B> {
        self.idle();
        self.set_nz(result)
    }

    #[inline(always)]
    pub fn modify_a(&mut self, operation: fn(&mut Self, Byte<B>) -> Byte<B>) {
        self.idle();
        self.a = operation(self, self.a);
    }

    /// Whether RDY stalled the read that has just ended.
    #[inline(always)]
    pub fn was_stalled(&mut self) -> bool {
        let now = self.bus.now();
        self.bus.lines().is_some_and(|lines| lines.was_stalled(now))
    }

    /// SHA, SHX, SHY and TAS. The value is ANDed with the address's high byte plus 1, and
    /// on a page crossing the result becomes the high byte. If RDY stalls the cycle before the
    /// write, the value is stored without the AND.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/sha>
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/CPU/shxy>
    #[inline(always)]
    pub fn store_with_high_byte(&mut self, mode: Mode, value: Byte<B>) {
        let base = self.base(mode);
        let index = if mode == Mode::AbsX { self.x } else { self.y };
        let sum = base.wrapping_add(index.zero_extend());
        let mixed = value & base.high().offset(1);
        let is_crossing = base.low().carries_with(index);
        let address = sum.low().with_high(is_crossing.select(mixed, base.high()));
        self.bus
            .read_before_page_fixup(within_page::<B>(base, address), address);
        let stored = if self.was_stalled() { value } else { mixed };
        self.bus.write(address, stored);
    }
}
