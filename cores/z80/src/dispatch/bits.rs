//! Opcodes after a `CB` prefix. Bits 0-2 choose the operand and the rest the operation.

use crate::arithmetic::Shift;
use crate::domain::{Byte, DomainBus};
use crate::interpreter::Interpreter;
use crate::operand::{A, B, C, D, Destination, E, H, Indirect, L};
use crate::state::Index;

impl<T: DomainBus + ?Sized> Interpreter<'_, T> {
    #[inline(always)]
    pub fn execute_bits(&mut self) {
        let opcode = self.fetch();
        match opcode & 7 {
            0 => self.execute_bit_operation(opcode, B),
            1 => self.execute_bit_operation(opcode, C),
            2 => self.execute_bit_operation(opcode, D),
            3 => self.execute_bit_operation(opcode, E),
            4 => self.execute_bit_operation(opcode, H),
            5 => self.execute_bit_operation(opcode, L),
            6 => self.execute_bit_operation(opcode, Indirect(self.hl)),
            _ => self.execute_bit_operation(opcode, A),
        };
    }

    /// `DD CB d op`: always works on memory, and copies any result to the register that `op` names.
    #[inline(always)]
    pub fn execute_indexed_bits(&mut self, index: Index) {
        let (memory, byte) = self.read_displacement_and_byte(index);
        let opcode = self.bus.resolve_opcode(byte);
        let Some(result) = self.execute_bit_operation(opcode, memory) else {
            return;
        };
        match opcode & 7 {
            0 => B.set(self, result),
            1 => C.set(self, result),
            2 => D.set(self, result),
            3 => E.set(self, result),
            4 => H.set(self, result),
            5 => L.set(self, result),
            6 => {}
            _ => A.set(self, result),
        }
    }

    /// Returns what was written back: nothing for BIT.
    #[inline(always)]
    fn execute_bit_operation(
        &mut self,
        opcode: u8,
        destination: impl Destination<T>,
    ) -> Option<Byte<T>> {
        let value = destination.get_to_modify(self);
        let mask: u8 = 1 << (opcode >> 3 & 7);
        let result = match opcode >> 3 {
            0 => self.shift(Shift::Rlc, value),
            1 => self.shift(Shift::Rrc, value),
            2 => self.shift(Shift::Rl, value),
            3 => self.shift(Shift::Rr, value),
            4 => self.shift(Shift::Sla, value),
            5 => self.shift(Shift::Sra, value),
            6 => self.shift(Shift::Sll, value),
            7 => self.shift(Shift::Srl, value),
            8..16 => {
                self.test_bit(value & mask, destination.get_bit_flag_source(self, value));
                return None;
            }
            16..24 => value & !mask,
            _ => value | mask,
        };
        destination.set(self, result);
        Some(result)
    }
}
