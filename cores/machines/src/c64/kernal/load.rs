//! LOAD and SAVE. Each is several routines, between which the CPU prints messages and calls STOP.

use alloc::vec::Vec;

use beamcheck_mos6502::flag;

use super::addresses::{
    FILE_NOT_FOUND, FINISH_LOAD, LOAD_FROM_TAPE, PRINT_LOADING, PRINT_SAVING, PRINT_SEARCHING,
    TEST_STOP_FOR_LOAD, TEST_STOP_FOR_SAVE,
};
use super::call::Call;
use super::files::{self, FileError, call_with, return_error};
use super::messages::Message;
use super::serial::{self, END_OF_FILE, READ_TIMEOUT};
use super::tables::DEFAULT_VECTORS;
use super::variables::{
    DEVICE, END_ADDRESS, KEYBOARD_DEVICE, MESSAGE_MODE, NAME_LENGTH, NAME_POINTER, SCREEN_DEVICE,
    SECONDARY_ADDRESS, STATUS, VECTORS,
};
use crate::c64::drive;

const IS_VERIFYING: u16 = 0x93;
/// The next address that SAVE sends.
const SAVE_POINTER: u16 = 0xAC;
const START_ADDRESS: u16 = 0xC1;
/// Where a file loads if the secondary address is 0.
const RELOCATION_ADDRESS: u16 = 0xC3;
const VERIFY_ERROR: u8 = 0x10;
const TAPE_DEVICE: u8 = 1;
/// The bytes that are transferred between two calls of STOP, unless the program has hooked it.
const CHUNK_SIZE: usize = 256;
const CYCLES_PER_BYTE: u32 = 2;

/// LOAD, up to its vector.
pub fn set_load_address(call: &mut Call<'_, '_>) {
    call.write_bytes(RELOCATION_ADDRESS, &[call.cpu.x, call.cpu.y]);
    let handler = call.read_word(0x0330);
    call.spend(11);
    call.jump_to(handler);
}

/// Whether the device is on the serial bus and the file has a name. Otherwise the call has ended.
fn check_device_and_name(call: &mut Call<'_, '_>, tape_routine: u16) -> bool {
    call.cpu.y = 0;
    call.spend(10);
    match call.read(DEVICE) {
        TAPE_DEVICE => call.jump_to(tape_routine),
        KEYBOARD_DEVICE..=SCREEN_DEVICE => return_error(call, FileError::IllegalDevice),
        _ if call.read(NAME_LENGTH) == 0 => return_error(call, FileError::MissingName),
        _ => return true,
    }
    false
}

/// Continues at `printer`, which prints `message` if messages are on.
fn print_message(call: &mut Call<'_, '_>, message: Message, printer: u16) {
    const PRINTER_LENGTH: u16 = 3;
    call.cpu.y = message.get_offset();
    call.spend(18);
    let is_silent = call.read(MESSAGE_MODE) < 0x80;
    call.jump_to(printer + if is_silent { PRINTER_LENGTH } else { 0 });
}

pub fn start_load(call: &mut Call<'_, '_>) {
    call.write(IS_VERIFYING, call.cpu.a);
    call.write(STATUS, 0);
    call.spend(8);
    if check_device_and_name(call, LOAD_FROM_TAPE) {
        call.cpu.x = call.read(SECONDARY_ADDRESS);
        print_message(call, Message::Searching, PRINT_SEARCHING);
    }
}

/// Opens the file and reads its address. X has the secondary address that the caller gave.
pub fn open_for_load(call: &mut Call<'_, '_>) {
    call.write(SECONDARY_ADDRESS, drive::DATA);
    if !files::open_serial_file(call) {
        return;
    }
    let device = call.read(DEVICE);
    call_with(call, serial::send_talk, device);
    call_with(call, serial::send_talk_channel, drive::DATA);
    call.run_subroutine(serial::receive_byte);
    call.write(END_ADDRESS, call.cpu.a);
    if call.read(STATUS) & READ_TIMEOUT != 0 {
        return report_file_not_found(call);
    }
    call.run_subroutine(serial::receive_byte);
    call.write(END_ADDRESS + 1, call.cpu.a);
    if call.cpu.x == 0 {
        let address = call.read_word(RELOCATION_ADDRESS);
        call.write_word(END_ADDRESS, address);
    }
    let message = match call.read(IS_VERIFYING) {
        0 => Message::Loading,
        _ => Message::Verifying,
    };
    print_message(call, message, PRINT_LOADING);
}

pub fn report_file_not_found(call: &mut Call<'_, '_>) {
    return_error(call, FileError::FileNotFound);
}

/// Whether STOP has its default handler, whose calls can be left out. A file can load over it.
fn has_default_stop(call: &mut Call<'_, '_>) -> bool {
    const STOP_INDEX: u16 = 10;
    let peek = |offset| call.memory.board.peek(VECTORS + 2 * STOP_INDEX + offset);
    u16::from_le_bytes([0, 1].map(peek)) == DEFAULT_VECTORS[usize::from(STOP_INDEX)]
}

/// Ends the call if STOP has found its key down.
fn handle_stop_key(call: &mut Call<'_, '_>) -> bool {
    let is_stopped = call.has_flag(flag::Z);
    if is_stopped {
        call.run_subroutine(files::close_serial_file);
        call.set_result(0);
        call.set_flag(flag::C, true);
    }
    is_stopped
}

fn store_or_verify(call: &mut Call<'_, '_>, byte: u8) {
    let address = call.read_word(END_ADDRESS);
    if call.read(IS_VERIFYING) == 0 {
        call.write(address, byte);
    } else if call.read(address) != byte {
        call.update(STATUS, |status| status | VERIFY_ERROR);
    }
    let next_address = call.read_word(END_ADDRESS).wrapping_add(1);
    call.write_word(END_ADDRESS, next_address);
}

/// Continues with the result of STOP.
pub fn load_chunk(call: &mut Call<'_, '_>) {
    if handle_stop_key(call) {
        return;
    }
    for _ in 0..CHUNK_SIZE {
        let transfer = call.memory.board.state.serial_bus.receive_whole_byte();
        let Some((byte, is_last)) = transfer else {
            return call.wait_forever("the rest of a file that has only a load address");
        };
        if is_last {
            call.run_subroutine(|call| serial::finish_receiving(call, transfer));
        }
        store_or_verify(call, byte);
        call.spend(CYCLES_PER_BYTE);
        if call.test_bits(STATUS) & END_OF_FILE != 0 {
            call.run_subroutine(serial::send_untalk);
            call.run_subroutine(files::close_serial_file);
            return finish_load(call);
        }
        if !has_default_stop(call) {
            break;
        }
    }
    call.jump_to(TEST_STOP_FOR_LOAD);
}

pub fn finish_load(call: &mut Call<'_, '_>) {
    [call.cpu.x, call.cpu.y] = call.read_word(END_ADDRESS).to_le_bytes();
    call.set_nz(call.cpu.y);
    call.set_flag(flag::C, false);
    call.spend(14);
}

/// Loads from the tape image in no time, and with no message. It serves the real ROM too.
pub fn load_from_tape(call: &mut Call<'_, '_>) {
    let (name_address, name_length) = (call.read_word(NAME_POINTER), call.read(NAME_LENGTH));
    let name = (0..name_length).map(|offset| call.read(name_address.wrapping_add(offset.into())));
    let name = Vec::from_iter(name);
    let Some(tape) = &mut call.memory.board.state.tape else {
        return call.wait_forever("PLAY on the tape recorder, which has no tape");
    };
    let Some(file) = tape.read_next_file(&name) else {
        return call.jump_to(FILE_NOT_FOUND);
    };
    let start = match call.read(SECONDARY_ADDRESS) {
        0 => call.read_word(RELOCATION_ADDRESS),
        _ => file.origin,
    };
    for variable in [END_ADDRESS, START_ADDRESS, RELOCATION_ADDRESS] {
        call.write_word(variable, start);
    }
    file.bytes
        .iter()
        .for_each(|&byte| store_or_verify(call, byte));
    call.set_flag(flag::I, false);
    call.jump_to(FINISH_LOAD);
}

/// SAVE, up to its vector.
pub fn set_save_range(call: &mut Call<'_, '_>) {
    call.write_bytes(END_ADDRESS, &[call.cpu.x, call.cpu.y]);
    call.cpu.x = call.cpu.a;
    for offset in [0, 1] {
        let byte = call.read(call.cpu.x.wrapping_add(offset).into());
        call.write(START_ADDRESS + u16::from(offset), byte);
        call.set_result(byte);
    }
    let handler = call.read_word(0x0332);
    call.spend(27);
    call.jump_to(handler);
}

pub fn start_save(call: &mut Call<'_, '_>) {
    const SAVE_TO_TAPE: u16 = 0xF65F;
    if call.read(DEVICE) > SCREEN_DEVICE {
        call.write(SECONDARY_ADDRESS, drive::DATA | 1);
    }
    if check_device_and_name(call, SAVE_TO_TAPE) && files::open_serial_file(call) {
        print_message(call, Message::Saving, PRINT_SAVING);
    }
}

pub fn send_save_address(call: &mut Call<'_, '_>) {
    let (device, channel) = (call.read(DEVICE), call.read(SECONDARY_ADDRESS));
    call_with(call, serial::send_listen, device);
    call_with(call, serial::send_listen_channel, channel);
    let start = call.read_word(START_ADDRESS);
    call.write_word(SAVE_POINTER, start);
    for byte in start.to_le_bytes() {
        call_with(call, serial::send_byte, byte);
    }
    call.cpu.y = 0;
    save_next_byte(call);
}

/// Continues with the result of STOP.
pub fn continue_save(call: &mut Call<'_, '_>) {
    if !handle_stop_key(call) {
        let next_address = call.read_word(SAVE_POINTER).wrapping_add(1);
        call.write_word(SAVE_POINTER, next_address);
        save_next_byte(call);
    }
}

fn save_next_byte(call: &mut Call<'_, '_>) {
    let address = call.read_word(SAVE_POINTER);
    if address >= call.read_word(END_ADDRESS) {
        call.run_subroutine(serial::send_unlisten);
        return files::close_serial_file(call);
    }
    let byte = call.read(address);
    call_with(call, serial::send_byte, byte);
    call.jump_to(TEST_STOP_FOR_SAVE);
}
