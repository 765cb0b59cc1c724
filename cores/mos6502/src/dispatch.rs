//! The run loop, and the opcode table.

use beamcheck_ir::prelude::*;

use crate::addressing::Mode::{Abs, AbsX, AbsY, Imm, IndX, IndY, Zp, ZpX, ZpY};
use crate::domain::DomainBus;
use crate::interpreter::Interpreter;
use crate::{Poll, flag};

/// A `match` that leaves the loop from each arm, so that an arm ends in one branch and not two.
macro_rules! dispatch {
    ($opcode:ident, until $due:expr; $($pattern:pat => $work:expr,)*) => {
        match $opcode {$(
            $pattern => {
                $work;
                if $due {
                    break;
                }
            }
        )*}
    };
}

impl<B: DomainBus> Interpreter<'_, B> {
    #[inline(always)]
    #[expect(unreachable_code, reason = "JAM ends the run without asking the bus")]
    pub fn run(&mut self) {
        self.poll_interrupts();
        if self.bus.due() {
            return;
        }
        while self.bus.before_instruction(self.pc) {
            let opcode = self.bus.fetch(self.pc);
            self.pc = self.pc.offset(1);
            self.poll = Poll::Last;
            dispatch! { opcode, until self.bus.due();
                // Loads and stores.
                0xA1 => self.read(IndX, Self::lda),
                0xA5 => self.read(Zp, Self::lda),
                0xA9 => self.read(Imm, Self::lda),
                0xAD => self.read(Abs, Self::lda),
                0xB1 => self.read(IndY, Self::lda),
                0xB5 => self.read(ZpX, Self::lda),
                0xB9 => self.read(AbsY, Self::lda),
                0xBD => self.read(AbsX, Self::lda),
                0xA2 => self.read(Imm, Self::ldx),
                0xA6 => self.read(Zp, Self::ldx),
                0xAE => self.read(Abs, Self::ldx),
                0xB6 => self.read(ZpY, Self::ldx),
                0xBE => self.read(AbsY, Self::ldx),
                0xA0 => self.read(Imm, Self::ldy),
                0xA4 => self.read(Zp, Self::ldy),
                0xAC => self.read(Abs, Self::ldy),
                0xB4 => self.read(ZpX, Self::ldy),
                0xBC => self.read(AbsX, Self::ldy),
                0x81 => self.store(IndX, self.a),
                0x85 => self.store(Zp, self.a),
                0x8D => self.store(Abs, self.a),
                0x91 => self.store(IndY, self.a),
                0x95 => self.store(ZpX, self.a),
                0x99 => self.store(AbsY, self.a),
                0x9D => self.store(AbsX, self.a),
                0x86 => self.store(Zp, self.x),
                0x8E => self.store(Abs, self.x),
                0x96 => self.store(ZpY, self.x),
                0x84 => self.store(Zp, self.y),
                0x8C => self.store(Abs, self.y),
                0x94 => self.store(ZpX, self.y),

                // Logic and arithmetic.
                0x01 => self.read(IndX, Self::ora),
                0x05 => self.read(Zp, Self::ora),
                0x09 => self.read(Imm, Self::ora),
                0x0D => self.read(Abs, Self::ora),
                0x11 => self.read(IndY, Self::ora),
                0x15 => self.read(ZpX, Self::ora),
                0x19 => self.read(AbsY, Self::ora),
                0x1D => self.read(AbsX, Self::ora),
                0x21 => self.read(IndX, Self::and),
                0x25 => self.read(Zp, Self::and),
                0x29 => self.read(Imm, Self::and),
                0x2D => self.read(Abs, Self::and),
                0x31 => self.read(IndY, Self::and),
                0x35 => self.read(ZpX, Self::and),
                0x39 => self.read(AbsY, Self::and),
                0x3D => self.read(AbsX, Self::and),
                0x41 => self.read(IndX, Self::eor),
                0x45 => self.read(Zp, Self::eor),
                0x49 => self.read(Imm, Self::eor),
                0x4D => self.read(Abs, Self::eor),
                0x51 => self.read(IndY, Self::eor),
                0x55 => self.read(ZpX, Self::eor),
                0x59 => self.read(AbsY, Self::eor),
                0x5D => self.read(AbsX, Self::eor),
                0x61 => self.read(IndX, Self::adc),
                0x65 => self.read(Zp, Self::adc),
                0x69 => self.read(Imm, Self::adc),
                0x6D => self.read(Abs, Self::adc),
                0x71 => self.read(IndY, Self::adc),
                0x75 => self.read(ZpX, Self::adc),
                0x79 => self.read(AbsY, Self::adc),
                0x7D => self.read(AbsX, Self::adc),
                0xE1 => self.read(IndX, Self::sbc),
                0xE5 => self.read(Zp, Self::sbc),
                0xE9 => self.read(Imm, Self::sbc),
                0xED => self.read(Abs, Self::sbc),
                0xF1 => self.read(IndY, Self::sbc),
                0xF5 => self.read(ZpX, Self::sbc),
                0xF9 => self.read(AbsY, Self::sbc),
                0xFD => self.read(AbsX, Self::sbc),
                0xC1 => self.read(IndX, Self::cmp),
                0xC5 => self.read(Zp, Self::cmp),
                0xC9 => self.read(Imm, Self::cmp),
                0xCD => self.read(Abs, Self::cmp),
                0xD1 => self.read(IndY, Self::cmp),
                0xD5 => self.read(ZpX, Self::cmp),
                0xD9 => self.read(AbsY, Self::cmp),
                0xDD => self.read(AbsX, Self::cmp),
                0xE0 => self.read(Imm, Self::cpx),
                0xE4 => self.read(Zp, Self::cpx),
                0xEC => self.read(Abs, Self::cpx),
                0xC0 => self.read(Imm, Self::cpy),
                0xC4 => self.read(Zp, Self::cpy),
                0xCC => self.read(Abs, Self::cpy),
                0x24 => self.read(Zp, Self::bit),
                0x2C => self.read(Abs, Self::bit),

                // Shifts and counts.
                0x0A => self.modify_a(Self::asl),
                0x06 => self.modify(Zp, Self::asl),
                0x0E => self.modify(Abs, Self::asl),
                0x16 => self.modify(ZpX, Self::asl),
                0x1E => self.modify(AbsX, Self::asl),
                0x2A => self.modify_a(Self::rol),
                0x26 => self.modify(Zp, Self::rol),
                0x2E => self.modify(Abs, Self::rol),
                0x36 => self.modify(ZpX, Self::rol),
                0x3E => self.modify(AbsX, Self::rol),
                0x4A => self.modify_a(Self::lsr),
                0x46 => self.modify(Zp, Self::lsr),
                0x4E => self.modify(Abs, Self::lsr),
                0x56 => self.modify(ZpX, Self::lsr),
                0x5E => self.modify(AbsX, Self::lsr),
                0x6A => self.modify_a(Self::ror),
                0x66 => self.modify(Zp, Self::ror),
                0x6E => self.modify(Abs, Self::ror),
                0x76 => self.modify(ZpX, Self::ror),
                0x7E => self.modify(AbsX, Self::ror),
                0xC6 => self.modify(Zp, Self::dec),
                0xCE => self.modify(Abs, Self::dec),
                0xD6 => self.modify(ZpX, Self::dec),
                0xDE => self.modify(AbsX, Self::dec),
                0xE6 => self.modify(Zp, Self::inc),
                0xEE => self.modify(Abs, Self::inc),
                0xF6 => self.modify(ZpX, Self::inc),
                0xFE => self.modify(AbsX, Self::inc),
                0xCA => self.x = self.implied(self.x.offset(-1)),
                0x88 => self.y = self.implied(self.y.offset(-1)),
                0xE8 => self.x = self.implied(self.x.offset(1)),
                0xC8 => self.y = self.implied(self.y.offset(1)),

                // Transfers and the stack.
                0xAA => self.x = self.implied(self.a),
                0xA8 => self.y = self.implied(self.a),
                0x8A => self.a = self.implied(self.x),
                0x98 => self.a = self.implied(self.y),
                0xBA => self.x = self.implied(self.s),
                0x9A => self.txs(),
                0x48 => self.pha(),
                0x68 => self.pla(),
                0x08 => self.php(),
                0x28 => self.plp(),

                // Flags.
                0x18 => self.set_carry(false),
                0x38 => self.set_carry(true),
                0x58 => self.set_interrupt_mask(false),
                0x78 => self.set_interrupt_mask(true),
                0xB8 => self.set_flag_implied(flag::V, false),
                0xD8 => self.set_flag_implied(flag::D, false),
                0xF8 => self.set_flag_implied(flag::D, true),

                // Control.
                0x10 => self.branch(!self.is_negative()),
                0x30 => self.branch(self.is_negative()),
                0x50 => self.branch(!self.flag(flag::V)),
                0x70 => self.branch(self.flag(flag::V)),
                0x90 => self.branch(!self.carry),
                0xB0 => self.branch(self.carry),
                0xD0 => self.branch(!self.is_zero()),
                0xF0 => self.branch(self.is_zero()),
                0x4C => self.pc = self.operand_word(),
                0x6C => self.jmp_indirect(),
                0x20 => self.jsr(),
                0x60 => self.rts(),
                0x40 => self.rti(),
                0x00 => self.brk(),

                // NOP, and its undocumented forms.
                0xEA | 0x1A | 0x3A | 0x5A | 0x7A | 0xDA | 0xFA => self.idle(),
                0x80 | 0x82 | 0x89 | 0xC2 | 0xE2 => _ = self.operand(),
                0x04 | 0x44 | 0x64 => self.read_and_discard(Zp),
                0x14 | 0x34 | 0x54 | 0x74 | 0xD4 | 0xF4 => self.read_and_discard(ZpX),
                0x0C => self.read_and_discard(Abs),
                0x1C | 0x3C | 0x5C | 0x7C | 0xDC | 0xFC => self.read_and_discard(AbsX),

                // The other undocumented opcodes.
                0x03 => self.modify(IndX, Self::slo),
                0x07 => self.modify(Zp, Self::slo),
                0x0F => self.modify(Abs, Self::slo),
                0x13 => self.modify(IndY, Self::slo),
                0x17 => self.modify(ZpX, Self::slo),
                0x1B => self.modify(AbsY, Self::slo),
                0x1F => self.modify(AbsX, Self::slo),
                0x23 => self.modify(IndX, Self::rla),
                0x27 => self.modify(Zp, Self::rla),
                0x2F => self.modify(Abs, Self::rla),
                0x33 => self.modify(IndY, Self::rla),
                0x37 => self.modify(ZpX, Self::rla),
                0x3B => self.modify(AbsY, Self::rla),
                0x3F => self.modify(AbsX, Self::rla),
                0x43 => self.modify(IndX, Self::sre),
                0x47 => self.modify(Zp, Self::sre),
                0x4F => self.modify(Abs, Self::sre),
                0x53 => self.modify(IndY, Self::sre),
                0x57 => self.modify(ZpX, Self::sre),
                0x5B => self.modify(AbsY, Self::sre),
                0x5F => self.modify(AbsX, Self::sre),
                0x63 => self.modify(IndX, Self::rra),
                0x67 => self.modify(Zp, Self::rra),
                0x6F => self.modify(Abs, Self::rra),
                0x73 => self.modify(IndY, Self::rra),
                0x77 => self.modify(ZpX, Self::rra),
                0x7B => self.modify(AbsY, Self::rra),
                0x7F => self.modify(AbsX, Self::rra),
                0xC3 => self.modify(IndX, Self::dcp),
                0xC7 => self.modify(Zp, Self::dcp),
                0xCF => self.modify(Abs, Self::dcp),
                0xD3 => self.modify(IndY, Self::dcp),
                0xD7 => self.modify(ZpX, Self::dcp),
                0xDB => self.modify(AbsY, Self::dcp),
                0xDF => self.modify(AbsX, Self::dcp),
                0xE3 => self.modify(IndX, Self::isc),
                0xE7 => self.modify(Zp, Self::isc),
                0xEF => self.modify(Abs, Self::isc),
                0xF3 => self.modify(IndY, Self::isc),
                0xF7 => self.modify(ZpX, Self::isc),
                0xFB => self.modify(AbsY, Self::isc),
                0xFF => self.modify(AbsX, Self::isc),
                0xA3 => self.read(IndX, Self::lax),
                0xA7 => self.read(Zp, Self::lax),
                0xAF => self.read(Abs, Self::lax),
                0xB3 => self.read(IndY, Self::lax),
                0xB7 => self.read(ZpY, Self::lax),
                0xBF => self.read(AbsY, Self::lax),
                0x83 => self.store(IndX, self.a & self.x),
                0x87 => self.store(Zp, self.a & self.x),
                0x8F => self.store(Abs, self.a & self.x),
                0x97 => self.store(ZpY, self.a & self.x),
                0x0B | 0x2B => self.read(Imm, Self::anc),
                0x4B => self.read(Imm, Self::alr),
                0x6B => self.read(Imm, Self::arr),
                0x8B => self.read(Imm, Self::ane),
                0xAB => self.read(Imm, Self::lxa),
                0xCB => self.read(Imm, Self::sbx),
                0xEB => self.read(Imm, Self::sbc),
                0xBB => self.read(AbsY, Self::las),
                0x93 => self.store_with_high_byte(IndY, self.a & self.x),
                0x9F => self.store_with_high_byte(AbsY, self.a & self.x),
                0x9E => self.store_with_high_byte(AbsY, self.x),
                0x9C => self.store_with_high_byte(AbsX, self.y),
                0x9B => {
                    self.s = self.a & self.x;
                    self.store_with_high_byte(AbsY, self.s);
                },
                0x02 | 0x12 | 0x22 | 0x32 | 0x42 | 0x52 | 0x62 | 0x72 | 0x92 | 0xB2 | 0xD2
                | 0xF2 => return self.jam(),
            }
        }
    }
}
