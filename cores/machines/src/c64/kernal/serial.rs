//! The KERNAL's side of the serial bus. Each byte reaches the drive whole, in almost no time.

use beamcheck_mos6502::flag;

use super::call::Call;
use super::variables::{RS232_INTERRUPTS, STATUS};
use crate::c64::drive::{self, ATN, CLOCK, DATA_LINE};

// Bits of the status.
pub const READ_TIMEOUT: u8 = 0x02;
pub const END_OF_FILE: u8 = 0x40;
pub const DEVICE_NOT_PRESENT: u8 = 0x80;

const PORT: u16 = 0xDD00;
/// Bit 7 is set while `PENDING_BYTE` waits to be sent, so that the last byte can go with EOI.
const HAS_PENDING_BYTE: u16 = 0x94;
const PENDING_BYTE: u16 = 0x95;
const IS_LAST_BYTE: u16 = 0xA3;
pub const RECEIVED_BYTE: u16 = 0xA4;
const BIT_COUNT: u16 = 0xA5;

fn pull_line(call: &mut Call<'_, '_>, line: u8) {
    update_port(call, |port| port | line);
}

fn release_line(call: &mut Call<'_, '_>, line: u8) {
    update_port(call, |port| port & !line);
}

fn update_port(call: &mut Call<'_, '_>, change: impl FnOnce(u8) -> u8) {
    let value = call.update(PORT, change);
    call.set_result(value);
    call.use_stack(2);
    call.spend(22);
}

fn release_clock_and_data(call: &mut Call<'_, '_>) {
    call.spend(55);
    release_line(call, CLOCK);
    release_line(call, DATA_LINE);
}

fn release_bus(call: &mut Call<'_, '_>) {
    release_line(call, ATN);
    release_clock_and_data(call);
}

pub fn add_status(call: &mut Call<'_, '_>, bits: u8) {
    let status = call.update(STATUS, |status| status | bits);
    call.set_result(status);
    call.use_stack(2);
    call.spend(20);
}

/// The ROM times the handshake with timer B of the first CIA, and so also clears a pending IRQ.
fn start_timeout(call: &mut Call<'_, '_>, page_count: u8) {
    call.write(0xDC07, page_count);
    call.write(0xDC0F, 0x19);
    call.read(0xDC0D);
}

/// Leaves the registers as the ROM does once it has seen the data line low.
fn sample_port(call: &mut Call<'_, '_>) {
    let port = call.read(PORT);
    call.set_result(port << 1);
    call.set_flag(flag::C | flag::I, false);
}

fn require_port_directions(call: &mut Call<'_, '_>) {
    if call.read(PORT + 2) & 0xF8 != ATN | CLOCK | DATA_LINE {
        call.wait_forever("the serial bus, whose lines $DD02 has disconnected");
    }
}

fn send_pending_byte(call: &mut Call<'_, '_>) {
    require_port_directions(call);
    release_line(call, DATA_LINE);
    call.spend(26);
    let byte = call.read(PENDING_BYTE);
    match call.memory.board.state.serial_bus.send_whole_byte(byte) {
        Err(fault) => call.fail(fault),
        Ok(false) => {
            // The ROM skips an instruction with a BIT, which sets V.
            call.test_bits(0x03A9);
            add_status(call, DEVICE_NOT_PRESENT);
            call.set_flag(flag::C | flag::I, false);
            release_bus(call);
        }
        Ok(true) => {
            call.test_bits(IS_LAST_BYTE);
            call.write(PENDING_BYTE, 0xFF);
            call.write(BIT_COUNT, 0);
            pull_line(call, CLOCK);
            start_timeout(call, 4);
            sample_port(call);
        }
    }
}

/// Gives the devices a millisecond to answer ATN, and sends `command`.
fn send_with_attention(call: &mut Call<'_, '_>, command: u8) {
    call.write(PENDING_BYTE, command);
    pull_line(call, CLOCK);
    release_line(call, DATA_LINE);
    call.spend(940);
    send_pending_byte(call);
}

/// Ends any data with EOI, and then pulls ATN and sends `command`.
fn send_first_command(call: &mut Call<'_, '_>, command: u8) {
    if call.test_bits(HAS_PENDING_BYTE) >= 0x80 {
        call.update(IS_LAST_BYTE, |bits| bits >> 1 | 0x80);
        call.nest(1, |call| call.run_subroutine(send_pending_byte));
        call.update(HAS_PENDING_BYTE, |bits| bits >> 1);
        call.update(IS_LAST_BYTE, |bits| bits >> 1);
    }
    call.spend(12);
    release_line(call, DATA_LINE);
    pull_line(call, ATN);
    send_with_attention(call, command);
}

fn address_device(call: &mut Call<'_, '_>, command: u8) {
    const WAIT_FOR_RS232: u16 = 0xF0AA;
    if call.read(RS232_INTERRUPTS) != 0 {
        return call.fail_at(WAIT_FOR_RS232);
    }
    call.use_stack(3);
    call.spend(28);
    send_first_command(call, command | call.cpu.a);
}

/// LISTEN.
pub fn send_listen(call: &mut Call<'_, '_>) {
    address_device(call, drive::LISTEN);
}

/// TALK.
pub fn send_talk(call: &mut Call<'_, '_>) {
    address_device(call, drive::TALK);
}

/// SECOND.
pub fn send_listen_channel(call: &mut Call<'_, '_>) {
    call.run_subroutine(|call| send_with_attention(call, call.cpu.a));
    release_attention(call);
}

pub fn release_attention(call: &mut Call<'_, '_>) {
    let port = call.update(PORT, |port| port & !ATN);
    call.set_result(port);
    call.spend(16);
}

/// TKSA.
pub fn send_talk_channel(call: &mut Call<'_, '_>) {
    call.run_subroutine(|call| send_with_attention(call, call.cpu.a));
    become_listener(call);
}

pub fn become_listener(call: &mut Call<'_, '_>) {
    const CLOCK_INPUT: u8 = 0x40;
    pull_line(call, DATA_LINE);
    release_line(call, ATN);
    release_line(call, CLOCK);
    if call.read(PORT) & CLOCK_INPUT != 0 {
        call.wait_forever("a serial device that is not present to talk");
    }
    sample_port(call);
}

/// CIOUT.
pub fn send_byte(call: &mut Call<'_, '_>) {
    let byte = call.cpu.a;
    if call.test_bits(HAS_PENDING_BYTE) >= 0x80 {
        call.nest(1, |call| call.run_subroutine(send_pending_byte));
        call.set_result(byte);
    } else {
        let bits = call.update(HAS_PENDING_BYTE, |bits| bits >> 1 | 0x80);
        call.set_nz(bits);
    }
    call.write(PENDING_BYTE, byte);
    call.set_flag(flag::C, false);
    call.spend(25);
}

/// UNLSN.
pub fn send_unlisten(call: &mut Call<'_, '_>) {
    call.run_subroutine(|call| send_first_command(call, drive::UNLISTEN));
    release_bus(call);
}

/// UNTLK.
pub fn send_untalk(call: &mut Call<'_, '_>) {
    pull_line(call, CLOCK | ATN);
    call.run_subroutine(|call| send_first_command(call, drive::UNTALK));
    release_bus(call);
}

/// ACPTR.
pub fn receive_byte(call: &mut Call<'_, '_>) {
    let transfer = call.memory.board.state.serial_bus.receive_whole_byte();
    finish_receiving(call, transfer);
}

/// The effects of ACPTR, given the byte that the drive sent and whether it was the last.
pub fn finish_receiving(call: &mut Call<'_, '_>, transfer: Option<(u8, bool)>) {
    require_port_directions(call);
    release_line(call, CLOCK);
    start_timeout(call, 1);
    call.set_flag(flag::C | flag::I, false);
    let Some((byte, is_last)) = transfer else {
        let timeout_cycles = 0x100 + u32::from(call.read(0xDC06));
        call.write(BIT_COUNT, 1);
        release_line(call, DATA_LINE);
        call.spend(2 * timeout_cycles + 160);
        add_status(call, END_OF_FILE | READ_TIMEOUT);
        return release_bus(call);
    };
    if is_last {
        add_status(call, END_OF_FILE);
    }
    call.write_bytes(RECEIVED_BYTE, &[byte, 0]);
    pull_line(call, DATA_LINE);
    if call.test_bits(STATUS) & END_OF_FILE != 0 {
        call.run_subroutine(release_clock_and_data);
    }
    call.set_result(byte);
}
