//! Opcodes after a `DD` or `FD` prefix, which replaces HL with IX or IY.

use crate::domain::DomainBus;
use crate::interpreter::{Interpreter, Next};
use crate::operand::{A, B, Bc, C, D, De, E, H, High, Immediate, Indexed, L, Low, Sp, WordSource};
use crate::state::Index;

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    #[inline(always)]
    pub fn execute_indexed(&mut self, index: Index) -> Next {
        match self.fetch() {
            0x09 => self.add_words(index, Bc),
            0x19 => self.add_words(index, De),
            0x21 => self.load_word_immediate(index),
            0x22 => self.store_word(index),
            0x23 => self.step_word(index, 1),
            0x24 => self.increment(High(index)),
            0x25 => self.decrement(High(index)),
            0x26 => self.load(High(index), Immediate),
            0x29 => self.add_words(index, index),
            0x2A => self.load_word(index),
            0x2B => self.step_word(index, -1),
            0x2C => self.increment(Low(index)),
            0x2D => self.decrement(Low(index)),
            0x2E => self.load(Low(index), Immediate),
            0x34 => {
                let memory = self.read_displacement(index);
                self.increment(memory);
            }
            0x35 => {
                let memory = self.read_displacement(index);
                self.decrement(memory);
            }
            0x36 => self.store_immediate_indexed(index),
            0x39 => self.add_words(index, Sp),
            0x44 => self.load(B, High(index)),
            0x45 => self.load(B, Low(index)),
            0x46 => self.load(B, Indexed(index)),
            0x4C => self.load(C, High(index)),
            0x4D => self.load(C, Low(index)),
            0x4E => self.load(C, Indexed(index)),
            0x54 => self.load(D, High(index)),
            0x55 => self.load(D, Low(index)),
            0x56 => self.load(D, Indexed(index)),
            0x5C => self.load(E, High(index)),
            0x5D => self.load(E, Low(index)),
            0x5E => self.load(E, Indexed(index)),
            0x60 => self.load(High(index), B),
            0x61 => self.load(High(index), C),
            0x62 => self.load(High(index), D),
            0x63 => self.load(High(index), E),
            0x64 => self.load(High(index), High(index)),
            0x65 => self.load(High(index), Low(index)),
            0x66 => self.load(H, Indexed(index)),
            0x67 => self.load(High(index), A),
            0x68 => self.load(Low(index), B),
            0x69 => self.load(Low(index), C),
            0x6A => self.load(Low(index), D),
            0x6B => self.load(Low(index), E),
            0x6C => self.load(Low(index), High(index)),
            0x6D => self.load(Low(index), Low(index)),
            0x6E => self.load(L, Indexed(index)),
            0x6F => self.load(Low(index), A),
            0x70 => self.load(Indexed(index), B),
            0x71 => self.load(Indexed(index), C),
            0x72 => self.load(Indexed(index), D),
            0x73 => self.load(Indexed(index), E),
            0x74 => self.load(Indexed(index), H),
            0x75 => self.load(Indexed(index), L),
            0x77 => self.load(Indexed(index), A),
            0x7C => self.load(A, High(index)),
            0x7D => self.load(A, Low(index)),
            0x7E => self.load(A, Indexed(index)),
            0x84 => self.add(High(index)),
            0x85 => self.add(Low(index)),
            0x86 => self.add(Indexed(index)),
            0x8C => self.add_with_carry(High(index)),
            0x8D => self.add_with_carry(Low(index)),
            0x8E => self.add_with_carry(Indexed(index)),
            0x94 => self.subtract(High(index)),
            0x95 => self.subtract(Low(index)),
            0x96 => self.subtract(Indexed(index)),
            0x9C => self.subtract_with_carry(High(index)),
            0x9D => self.subtract_with_carry(Low(index)),
            0x9E => self.subtract_with_carry(Indexed(index)),
            0xA4 => self.and(High(index)),
            0xA5 => self.and(Low(index)),
            0xA6 => self.and(Indexed(index)),
            0xAC => self.xor(High(index)),
            0xAD => self.xor(Low(index)),
            0xAE => self.xor(Indexed(index)),
            0xB4 => self.or(High(index)),
            0xB5 => self.or(Low(index)),
            0xB6 => self.or(Indexed(index)),
            0xBC => self.compare(High(index)),
            0xBD => self.compare(Low(index)),
            0xBE => self.compare(Indexed(index)),
            0xCB => self.execute_indexed_bits(index),
            0xDD => return self.continue_prefix_chain(Index::Ix),
            0xE1 => self.pop(index),
            0xE3 => self.exchange_with_stack(index),
            0xE5 => self.push(index),
            0xE9 => self.pc = index.get_word(self),
            0xF9 => self.load_sp(index),
            0xFD => return self.continue_prefix_chain(Index::Iy),
            unaffected => return Next::Opcode(unaffected),
        }
        Next::Instruction
    }

    /// One prefix after another. Memory full of them is one endless instruction, so a run may end here.
    #[inline(always)]
    fn continue_prefix_chain(&mut self, index: Index) -> Next {
        if self.must_stop() {
            self.cold_registers.prefix = Some(index);
            Next::Yield
        } else {
            Next::Opcode(index.prefix())
        }
    }
}
