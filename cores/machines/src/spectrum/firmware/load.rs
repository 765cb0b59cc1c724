//! LD-BYTES, which takes zero cycles with a real ROM as well as with the HLE firmware.

use beamcheck_z80::{Z80, flag};

use super::context::Firmware;
use super::keyboard::BREAK_ROW;
use super::reports::BREAK;
use super::variables::BORDCR;
use crate::spectrum::firmware_state::Step;
use crate::spectrum::tape;
use crate::z80_firmware::flags::after_compare;
use crate::z80_firmware::{CLOBBERED, CLOBBERED_BYTE, CallResult};
use crate::{Fault, Machine};

/// In the real LD-BYTES: the address after its first EAR read, and that of its last instruction.
const LD_BYTES_POLL: u16 = 0x0564;
const LD_BYTES_RETURN: u16 = 0x05E2;

impl Firmware<'_> {
    /// Handles a read of the ULA's port before a tape block. A real ROM's loader receives a standard
    /// block at once, and any other loader starts the motor.
    pub fn handle_tape_poll(&mut self) {
        let Z80 { pc, bc, af_alt, .. } = self.machine.cpu;
        let board = &mut self.machine.board;
        if pc == LD_BYTES_POLL
            && board.memory.paging().has_basic_rom()
            && let Some(block) = board.tape.take_next_block()
        {
            self.load_block(&block.bits.bytes, af_alt);
            self.machine.cpu.pc = LD_BYTES_RETURN;
        } else {
            let (now, tests_ear_bit) = (self.machine.now(), self.tests_ear_bit(pc));
            (self.machine.board.tape).detect_loader(now, (bc >> 8) as u8, tests_ear_bit);
        }
    }

    /// Whether the code at `pc`, just after a port read, picks out bit 6. A key scan does not.
    fn tests_ear_bit(&self, pc: u16) -> bool {
        const AND: u8 = 0xE6;
        const RRA: u8 = 0x1F;
        const BIT_6_OF_A: [u8; 2] = [0xCB, 0x77];
        let code: [u8; 6] = core::array::from_fn(|offset| self.get(pc.wrapping_add(offset as u16)));
        let mask = if code[0] == RRA { 0x20 } else { 0x40 };
        code.starts_with(&BIT_6_OF_A) || code.windows(2).any(|pair| pair == [AND, mask])
    }

    /// The HLE firmware's LD-BYTES, with its arguments in `af`.
    pub(super) fn load_bytes(&mut self, af: u16) -> CallResult {
        let feature = "a way to load a tape block that is not at the standard speed";
        let block = self.machine.board.tape.take_next_block();
        self.load_block(
            &block.ok_or(Fault::MissingFeature { feature })?.bits.bytes,
            af,
        );
        Ok(())
    }

    /// SA/LD-RET: restores the border, tests for BREAK and enables interrupts.
    pub(super) fn finish_load(&mut self) -> CallResult {
        self.restore_border();
        if self.machine.board.ula.keyboard.scan(BREAK_ROW) & 1 != 0 {
            return Err(BREAK);
        }
        self.schedule(Step::EnableAndReturn);
        Ok(())
    }

    pub fn restore_border(&mut self) {
        self.output(self.get(BORDCR) >> 3 & 7);
    }

    /// Loads DE bytes to IX from `block` if its flag byte is A, or verifies them if carry is clear.
    /// Sets carry on success.
    fn load_block(&mut self, block: &[u8], af: u16) {
        let [expected_flag, flags] = af.to_be_bytes();
        let Z80 { ix, de, .. } = self.machine.cpu;
        let (mut done, mut checked) = (0, None);
        if block.first() == Some(&expected_flag) {
            for &byte in block[1..].iter().take(de.into()) {
                if flags & flag::C != 0 {
                    self.set(ix.wrapping_add(done), byte);
                } else if self.get(ix.wrapping_add(done)) != byte {
                    break;
                }
                done += 1;
            }
            checked = block.get(..usize::from(de) + 2).filter(|_| done == de);
        }
        if expected_flag == tape::DATA && done > 0 {
            self.machine.record_load(ix..=ix.saturating_add(done - 1));
        }
        let cpu = &mut self.machine.cpu;
        (cpu.ix, cpu.de) = (ix.wrapping_add(done), de - done);
        (cpu.bc, cpu.af_alt) = (CLOBBERED, CLOBBERED);
        (cpu.a, cpu.f, cpu.hl) = match checked {
            Some(bytes @ [.., last]) => {
                let sum = tape::checksum(bytes);
                (sum, after_compare(sum, 1), u16::from_be_bytes([sum, *last]))
            }
            _ => (CLOBBERED_BYTE, 0, CLOBBERED),
        };
    }
}
