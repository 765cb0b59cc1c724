//! Opcodes after an `ED` prefix.

use crate::InterruptMode;
use crate::block::Repeat;
use crate::domain::DomainBus;
use crate::interpreter::{Interpreter, Next};
use crate::operand::{A, B, Bc, C, D, De, E, H, Hl, L, NullOperand, Sp};

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    #[inline(always)]
    pub fn execute_extended(&mut self) -> Next {
        match self.fetch() {
            0x40 => self.input(B),
            0x41 => self.output(B),
            0x42 => self.subtract_words_with_carry(Bc),
            0x43 => self.store_word(Bc),
            0x47 => self.load_i(),
            0x48 => self.input(C),
            0x49 => self.output(C),
            0x4A => self.add_words_with_carry(Bc),
            0x4B => self.load_word(Bc),
            0x4F => self.load_r(),
            0x50 => self.input(D),
            0x51 => self.output(D),
            0x52 => self.subtract_words_with_carry(De),
            0x53 => self.store_word(De),
            0x57 => self.load_a_special(self.cold_registers.i),
            0x58 => self.input(E),
            0x59 => self.output(E),
            0x5A => self.add_words_with_carry(De),
            0x5B => self.load_word(De),
            0x5F => self.load_a_special(self.r()),
            0x60 => self.input(H),
            0x61 => self.output(H),
            0x62 => self.subtract_words_with_carry(Hl),
            0x63 => self.store_word(Hl),
            0x67 => self.rotate_digits_right(),
            0x68 => self.input(L),
            0x69 => self.output(L),
            0x6A => self.add_words_with_carry(Hl),
            0x6B => self.load_word(Hl),
            0x6F => self.rotate_digits_left(),
            0x70 => self.input(NullOperand),
            0x71 => self.output(NullOperand),
            0x72 => self.subtract_words_with_carry(Sp),
            0x73 => self.store_word(Sp),
            0x78 => self.input(A),
            0x79 => self.output(A),
            0x7A => self.add_words_with_carry(Sp),
            0x7B => self.load_word(Sp),
            0x44 | 0x4C | 0x54 | 0x5C | 0x64 | 0x6C | 0x74 | 0x7C => self.negate(),
            0x4D => {
                self.bus.reti();
                return self.return_from_interrupt();
            }
            0x45 | 0x55 | 0x5D | 0x65 | 0x6D | 0x75 | 0x7D => {
                return self.return_from_interrupt();
            }
            0x46 | 0x4E | 0x66 | 0x6E => self.cold_registers.im = InterruptMode::Zero.into(),
            0x56 | 0x76 => self.cold_registers.im = InterruptMode::One.into(),
            0x5E | 0x7E => self.cold_registers.im = InterruptMode::Two.into(),
            0xA0 => self.block_load(1, Repeat::No),
            0xA1 => self.block_compare(1, Repeat::No),
            0xA2 => self.block_input(1, Repeat::No),
            0xA3 => self.block_output(1, Repeat::No),
            0xA8 => self.block_load(-1, Repeat::No),
            0xA9 => self.block_compare(-1, Repeat::No),
            0xAA => self.block_input(-1, Repeat::No),
            0xAB => self.block_output(-1, Repeat::No),
            0xB0 => self.block_load(1, Repeat::Yes),
            0xB1 => self.block_compare(1, Repeat::Yes),
            0xB2 => self.block_input(1, Repeat::Yes),
            0xB3 => self.block_output(1, Repeat::Yes),
            0xB8 => self.block_load(-1, Repeat::Yes),
            0xB9 => self.block_compare(-1, Repeat::Yes),
            0xBA => self.block_input(-1, Repeat::Yes),
            0xBB => self.block_output(-1, Repeat::Yes),
            _ => {}
        }
        Next::Instruction
    }
}
