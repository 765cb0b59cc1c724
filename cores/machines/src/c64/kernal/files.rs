//! Logical files, and the channels through which characters are read and written.
//!
//! Devices 1 and 2, the tape and RS-232, end the run at the address where the ROM would serve them.

use beamcheck_mos6502::flag;

use super::addresses::{LEAVE_WITH_ERROR, PRINT_ERROR, REPORT_ERROR};
use super::call::Call;
use super::messages::Message;
use super::serial::{self, DEVICE_NOT_PRESENT};
use super::variables::{
    DEVICE, INPUT_DEVICE, KEYBOARD_DEVICE, MESSAGE_MODE, NAME_LENGTH, NAME_POINTER, OUTPUT_DEVICE,
    SCREEN_DEVICE, SECONDARY_ADDRESS, STATUS,
};
use super::{editor, keys, line_input};
use crate::c64::drive;

const FILE_COUNT: u16 = 0x98;
const FILE_NUMBER: u16 = 0xB8;
const MAX_FILE_COUNT: u8 = 10;
/// The tables of open files, and the variable that has each one's value for the current file.
const FILE_TABLES: [(u16, u16); 3] = [
    (0x0259, FILE_NUMBER),
    (0x0263, DEVICE),
    (0x026D, SECONDARY_ADDRESS),
];
const RS232_DEVICE: u8 = 2;
/// A secondary address from this value up is not sent.
const NO_SECONDARY_ADDRESS: u8 = 0x80;

/// The codes that a call returns in A, with C set.
#[derive(Clone, Copy)]
pub enum FileError {
    TooManyFiles = 1,
    FileOpen,
    FileNotOpen,
    FileNotFound,
    DeviceNotPresent,
    NotInputFile,
    NotOutputFile,
    MissingName,
    IllegalDevice,
}

/// Ends the call by resetting the channels and returning `error`.
pub fn return_error(call: &mut Call<'_, '_>, error: FileError) {
    call.cpu.a = error as u8;
    call.spend(5 + 4 * (9 - error as u32));
    call.jump_to(REPORT_ERROR);
}

/// Continues [`return_error`] after CLRCHN.
pub fn print_error(call: &mut Call<'_, '_>) {
    call.cpu.y = Message::Error.get_offset();
    call.test_bits(MESSAGE_MODE);
    call.spend(8);
    call.jump_to(match call.has_flag(flag::V) {
        true => PRINT_ERROR,
        false => LEAVE_WITH_ERROR,
    });
}

/// SETLFS.
pub fn set_file(call: &mut Call<'_, '_>) {
    call.write_bytes(FILE_NUMBER, &[call.cpu.a, call.cpu.y, call.cpu.x]);
    call.spend(15);
}

/// SETNAM.
pub fn set_name(call: &mut Call<'_, '_>) {
    call.write(NAME_LENGTH, call.cpu.a);
    call.write_bytes(NAME_POINTER, &[call.cpu.x, call.cpu.y]);
    call.spend(15);
}

/// READST.
pub fn read_status(call: &mut Call<'_, '_>) {
    const RS232_STATUS: u16 = 0x0297;
    let device = call.read(DEVICE);
    call.set_flag(flag::C, device >= RS232_DEVICE);
    let status = if device == RS232_DEVICE {
        let status = call.read(RS232_STATUS);
        call.write(RS232_STATUS, 0);
        call.use_stack(1);
        call.spend(7);
        status
    } else {
        call.update(STATUS, |status| status)
    };
    call.set_result(status);
    call.spend(23);
}

/// SETMSG.
pub fn set_message_mode(call: &mut Call<'_, '_>) {
    call.write(MESSAGE_MODE, call.cpu.a);
    let status = call.update(STATUS, |status| status);
    call.set_result(status);
    call.spend(18);
}

/// SETTMO. Nothing reads the value.
pub fn set_timeout(call: &mut Call<'_, '_>) {
    call.write(0x0285, call.cpu.a);
    call.spend(10);
}

/// Whether the file `number` is open. Its index in the tables is then in X.
fn find_file(call: &mut Call<'_, '_>, number: u8) -> bool {
    (call.cpu.a, call.cpu.x) = (number, call.read(FILE_COUNT));
    call.use_stack(2);
    call.spend(22);
    loop {
        call.cpu.x = call.cpu.x.wrapping_sub(1);
        call.set_nz(call.cpu.x);
        if call.has_flag(flag::N) {
            return false;
        }
        call.spend(11);
        if call.read(FILE_TABLES[0].0 + u16::from(call.cpu.x)) == number {
            return true;
        }
    }
}

/// Clears the status, and finds the file `number`.
fn find_file_for_transfer(call: &mut Call<'_, '_>, number: u8) -> bool {
    call.write(STATUS, 0);
    call.spend(7);
    find_file(call, number)
}

/// Makes the file at index X the current one, and returns its device.
fn select_file(call: &mut Call<'_, '_>) -> u8 {
    for (table, variable) in FILE_TABLES {
        let value = call.read(table + u16::from(call.cpu.x));
        call.write(variable, value);
    }
    call.spend(40);
    call.read(DEVICE)
}

/// Returns the keyboard or the screen as the result of a successful call.
fn return_console_device(call: &mut Call<'_, '_>, device: u8) {
    call.cpu.a = device;
    call.set_nz(0);
    call.set_flag(flag::C, false);
    call.spend(11);
}

/// OPEN.
pub fn open_file(call: &mut Call<'_, '_>) {
    const OPEN_OTHER_DEVICE: u16 = 0xF384;
    let number = call.read(FILE_NUMBER);
    if number == 0 {
        call.spend(5);
        return return_error(call, FileError::NotInputFile);
    }
    call.spend(8);
    if find_file_for_transfer(call, number) {
        return return_error(call, FileError::FileOpen);
    }
    call.cpu.x = call.read(FILE_COUNT);
    if call.cpu.x >= MAX_FILE_COUNT {
        return return_error(call, FileError::TooManyFiles);
    }
    call.increment(FILE_COUNT);
    call.update(SECONDARY_ADDRESS, |address| address | drive::DATA);
    for (table, variable) in FILE_TABLES {
        let value = call.read(variable);
        call.write(table + u16::from(call.cpu.x), value);
    }
    call.spend(46);
    match call.read(DEVICE) {
        device @ (KEYBOARD_DEVICE | SCREEN_DEVICE) => return_console_device(call, device),
        ..SCREEN_DEVICE => call.fail_at(OPEN_OTHER_DEVICE),
        _ => _ = open_serial_file(call),
    }
}

/// Runs `routine` as a subroutine with `argument` in A.
pub fn call_with(call: &mut Call<'_, '_>, routine: fn(&mut Call<'_, '_>), argument: u8) {
    call.cpu.a = argument;
    call.spend(3);
    call.run_subroutine(routine);
}

/// Sends the current file's name. Returns `false` if it has ended the call with an error.
pub fn open_serial_file(call: &mut Call<'_, '_>) -> bool {
    let is_present = call.run_subroutine(send_name);
    if !is_present {
        return_error(call, FileError::DeviceNotPresent);
    }
    is_present
}

fn send_name(call: &mut Call<'_, '_>) -> bool {
    let (device, channel) = (call.read(DEVICE), call.read(SECONDARY_ADDRESS));
    call.set_result(channel);
    call.set_flag(flag::C, false);
    call.spend(30);
    if channel >= NO_SECONDARY_ADDRESS {
        return true;
    }
    call.cpu.y = call.read(NAME_LENGTH);
    call.set_nz(call.cpu.y);
    if call.cpu.y == 0 {
        return true;
    }
    call.write(STATUS, 0);
    call_with(call, serial::send_listen, device);
    call_with(call, serial::send_listen_channel, channel | drive::OPEN);
    if call.read(STATUS) & DEVICE_NOT_PRESENT != 0 {
        return false;
    }
    let name = call.read_word(NAME_POINTER);
    for offset in 0..call.cpu.y {
        let character = call.read(name.wrapping_add(offset.into()));
        call_with(call, serial::send_byte, character);
    }
    call.run_subroutine(serial::send_unlisten);
    true
}

/// CLOSE.
pub fn close_file(call: &mut Call<'_, '_>) {
    const CLOSE_OTHER_DEVICE: u16 = 0xF2A7;
    if find_file(call, call.cpu.a) {
        let index = call.cpu.x;
        match select_file(call) {
            KEYBOARD_DEVICE | SCREEN_DEVICE => {}
            ..SCREEN_DEVICE => return call.fail_at(CLOSE_OTHER_DEVICE),
            _ => call.nest(1, |call| call.run_subroutine(close_serial_file)),
        }
        // The last entry takes its place.
        let last_index = call.decrement(FILE_COUNT);
        call.cpu.a = index;
        call.set_nz(0);
        call.spend(26);
        if index != last_index {
            call.cpu.y = last_index;
            for (table, _) in FILE_TABLES {
                let value = call.read(table + u16::from(last_index));
                call.write(table + u16::from(index), value);
                call.set_result(value);
            }
            call.spend(29);
        }
    }
    call.set_flag(flag::C, false);
    call.spend(10);
}

pub fn close_serial_file(call: &mut Call<'_, '_>) {
    let (device, channel) = (call.read(DEVICE), call.test_bits(SECONDARY_ADDRESS));
    if channel < NO_SECONDARY_ADDRESS {
        call_with(call, serial::send_listen, device);
        call_with(
            call,
            serial::send_listen_channel,
            channel & 0x0F | drive::CLOSE,
        );
        call.run_subroutine(serial::send_unlisten);
    }
    call.set_flag(flag::C, false);
    call.spend(17);
}

/// CHKIN.
pub fn select_input(call: &mut Call<'_, '_>) {
    const SELECT_OTHER_DEVICE: u16 = 0xF223;
    if !find_file_for_transfer(call, call.cpu.x) {
        return return_error(call, FileError::FileNotOpen);
    }
    match select_file(call) {
        device @ (KEYBOARD_DEVICE | SCREEN_DEVICE) => {
            call.write(INPUT_DEVICE, device);
            return_console_device(call, device);
        }
        ..SCREEN_DEVICE => call.fail_at(SELECT_OTHER_DEVICE),
        device => {
            call_with(call, serial::send_talk, device);
            match call.read(SECONDARY_ADDRESS) {
                NO_SECONDARY_ADDRESS.. => call.run_subroutine(serial::become_listener),
                channel => call_with(call, serial::send_talk_channel, channel),
            }
            finish_serial_selection(call, INPUT_DEVICE, device);
        }
    }
}

/// CHKOUT.
pub fn select_output(call: &mut Call<'_, '_>) {
    const SELECT_OTHER_DEVICE: u16 = 0xF268;
    if !find_file_for_transfer(call, call.cpu.x) {
        return return_error(call, FileError::FileNotOpen);
    }
    match select_file(call) {
        KEYBOARD_DEVICE => return_error(call, FileError::NotOutputFile),
        SCREEN_DEVICE => {
            call.write(OUTPUT_DEVICE, SCREEN_DEVICE);
            return_console_device(call, SCREEN_DEVICE);
        }
        1..SCREEN_DEVICE => call.fail_at(SELECT_OTHER_DEVICE),
        device => {
            call_with(call, serial::send_listen, device);
            match call.read(SECONDARY_ADDRESS) {
                NO_SECONDARY_ADDRESS.. => call.run_subroutine(serial::release_attention),
                channel => call_with(call, serial::send_listen_channel, channel),
            }
            finish_serial_selection(call, OUTPUT_DEVICE, device);
        }
    }
}

fn finish_serial_selection(call: &mut Call<'_, '_>, variable: u16, device: u8) {
    (call.cpu.a, call.cpu.x) = (device, device);
    if call.test_bits(STATUS) & DEVICE_NOT_PRESENT != 0 {
        return return_error(call, FileError::DeviceNotPresent);
    }
    call.write(variable, device);
    call.set_flag(flag::C, false);
    call.spend(30);
}

/// CLALL. It forgets the files without closing them on their devices.
pub fn forget_files(call: &mut Call<'_, '_>) {
    call.write(FILE_COUNT, 0);
    call.spend(5);
    reset_channels(call);
}

/// CLRCHN.
pub fn reset_channels(call: &mut Call<'_, '_>) {
    if call.read(OUTPUT_DEVICE) > SCREEN_DEVICE {
        call.run_subroutine(serial::send_unlisten);
    }
    call.set_flag(flag::C, true);
    if call.read(INPUT_DEVICE) > SCREEN_DEVICE {
        call.run_subroutine(serial::send_untalk);
    }
    call.write_bytes(INPUT_DEVICE, &[KEYBOARD_DEVICE, SCREEN_DEVICE]);
    call.cpu.x = SCREEN_DEVICE;
    call.set_result(0);
    call.spend(28);
}

/// CHROUT.
pub fn write_character(call: &mut Call<'_, '_>) {
    const WRITE_OTHER_DEVICE: u16 = 0xF1DB;
    call.use_stack(1);
    call.spend(17);
    match call.read(OUTPUT_DEVICE) {
        SCREEN_DEVICE => editor::print_character(call),
        ..SCREEN_DEVICE => call.fail_at(WRITE_OTHER_DEVICE),
        _ => serial::send_byte(call),
    }
}

/// CHRIN.
pub fn read_character(call: &mut Call<'_, '_>) {
    const READ_OTHER_DEVICE: u16 = 0xF175;
    call.spend(19);
    match call.read(INPUT_DEVICE) {
        KEYBOARD_DEVICE => line_input::read_keyboard(call),
        SCREEN_DEVICE => line_input::read_screen(call),
        1..SCREEN_DEVICE => call.fail_at(READ_OTHER_DEVICE),
        _ if call.read(STATUS) == 0 => serial::receive_byte(call),
        _ => {
            call.set_result(b'\r');
            call.set_flag(flag::C, false);
            call.spend(10);
        }
    }
}

/// GETIN.
pub fn get_character(call: &mut Call<'_, '_>) {
    call.spend(5);
    match call.read(INPUT_DEVICE) {
        KEYBOARD_DEVICE => keys::get_key(call),
        _ => read_character(call),
    }
}
