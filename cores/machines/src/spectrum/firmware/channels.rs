//! Streams and channels, which live in RAM so that programs can redirect them.

use core::mem::swap;

use super::context::Firmware;
use super::reports::INVALID_STREAM;
use super::rom::CHANNEL_RETURN;
use super::variables::{
    CHANS, CURCHL, FLAGS, FLAGS2, KEYBOARD_CHANNEL, LOWER_SCREEN, NEW_KEY, PRINTER, STRMS, TV_FLAG,
};
use crate::Fault;
use crate::z80_firmware::{CLOBBERED, CLOBBERED_BYTE, CallResult};

/// A stream's number. The three below 0 are the ROM's own.
#[derive(Clone, Copy)]
pub struct Stream(pub u8);

impl Stream {
    pub const SYSTEM_LOWER: Self = Self(0xFD);
    pub const SYSTEM_UPPER: Self = Self(0xFE);
    pub const UPPER: Self = Self(2);
}

// The ROM's output routines. A channel's record holds the one for the next byte.
pub const PRINT_CHARACTER: u16 = 0x09F4;
pub const TAKE_FIRST_OPERAND: u16 = 0x0A6D;
pub const TAKE_LAST_OPERAND: u16 = 0x0A87;
pub const READ_KEY: u16 = 0x10A8;

/// Where the channels start out.
const CHANNELS: u16 = 0x5CB6;
const RECORD_LENGTH: u16 = 5;

impl Firmware<'_> {
    pub(super) fn initialise_channels(&mut self) {
        const ADD_TO_WORKSPACE: u16 = 0x0F81;
        const REJECT_INPUT: u16 = 0x15C4;
        let mut record = CHANNELS;
        for (output, input, letter, streams) in [
            (PRINT_CHARACTER, READ_KEY, b'K', &[0xFD, 0, 1][..]),
            (PRINT_CHARACTER, REJECT_INPUT, b'S', &[0xFE, 2]),
            (ADD_TO_WORKSPACE, REJECT_INPUT, b'R', &[0xFF]),
            (PRINT_CHARACTER, REJECT_INPUT, b'P', &[3]),
        ] {
            self.set_word(record, output);
            self.set_word(record + 2, input);
            self.set(record + 4, letter);
            for &stream in streams {
                self.set_word(Self::stream_entry(Stream(stream)), record - CHANNELS + 1);
            }
            record += RECORD_LENGTH;
        }
        self.set(record, 0x80);
        self.set_word(CHANS, CHANNELS);
    }

    fn stream_entry(Stream(number): Stream) -> u16 {
        let [page, first] = STRMS.to_be_bytes();
        u16::from_be_bytes([
            page,
            number.wrapping_add(3).wrapping_mul(2).wrapping_add(first),
        ])
    }

    /// CHAN-OPEN: sends printing to `stream`. Each part of the screen has its own colours.
    pub fn open(&mut self, stream: Stream) -> CallResult {
        let offset = self.word(Self::stream_entry(stream)).checked_sub(1);
        let record = self.word(CHANS).wrapping_add(offset.ok_or(INVALID_STREAM)?);
        let letter = self.get(record.wrapping_add(4));
        if let b'P' | b'R' = letter {
            return Err(Fault::missing_call("stream", stream.0));
        }
        self.set_word(CURCHL, record);
        self.set_flag(FLAGS2, KEYBOARD_CHANNEL, letter == b'K');
        self.use_stack(2);
        let cpu = &mut self.machine.cpu;
        cpu.bc = cpu.bc & 0xFF00 | u16::from(letter);
        (cpu.de, cpu.hl) = (CLOBBERED, CLOBBERED);
        match letter {
            b'S' => {}
            b'K' => self.set_flag(FLAGS, NEW_KEY, false),
            _ => {
                self.set_af(CLOBBERED_BYTE, CLOBBERED_BYTE);
                return Ok(());
            }
        }
        self.set_flag(FLAGS, PRINTER, false);
        self.set_flag(TV_FLAG, LOWER_SCREEN, letter == b'K');
        self.reset_temporary_colours();
        Ok(())
    }

    pub(super) fn set_output_routine(&mut self, routine: u16) {
        self.set_word(self.word(CURCHL), routine);
    }

    /// Enters a program's own output routine as the ROM does: with the other set of registers.
    pub(super) fn call_channel(&mut self, routine: u16) {
        self.exchange_registers();
        let sp = self.machine.cpu.sp.wrapping_sub(4);
        self.set_word(sp.wrapping_add(2), self.machine.cpu.hl);
        self.set_word(sp, CHANNEL_RETURN);
        let record = self.word(CURCHL);
        let cpu = &mut self.machine.cpu;
        (cpu.sp, cpu.de, cpu.hl) = (sp, record.wrapping_add(1), routine);
        self.jump(routine);
    }

    pub(super) fn return_from_channel(&mut self) {
        self.machine.cpu.hl = self.pop();
        self.exchange_registers();
    }

    fn exchange_registers(&mut self) {
        let cpu = &mut self.machine.cpu;
        swap(&mut cpu.bc, &mut cpu.bc_alt);
        swap(&mut cpu.de, &mut cpu.de_alt);
        swap(&mut cpu.hl, &mut cpu.hl_alt);
    }
}
