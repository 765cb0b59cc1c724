//! The keyboard scan, the decoding of keys to PETSCII, and the key buffer.

use beamcheck_mos6502::flag;

use super::addresses::{CLOSE_CHANNELS_FOR_STOP, JUMP_TO_KEY_DECODER};
use super::call::Call;
use super::key_tables::{COMMODORE, CONTROL, NO_CODE, SHIFT, TABLE_ADDRESSES, TABLES};
use super::variables::{
    CHARSET_LOCK, CURRENT_KEY, KEY_BUFFER, KEY_BUFFER_CAPACITY, KEY_COUNT, LAST_KEY,
    REPEAT_COUNTDOWN, REPEAT_DELAY, STOP_ROW,
};

const TABLE_POINTER: u16 = 0xF5;
/// Bit 7 makes every key repeat, and bit 6 none.
const REPEAT_MODE: u16 = 0x028A;
const MODIFIERS: u16 = 0x028D;
const LAST_MODIFIERS: u16 = 0x028E;

/// The port that selects lines of the matrix, and the one that reads their keys.
pub const LINE_PORT: u16 = 0xDC00;
pub const KEY_PORT: u16 = 0xDC01;
/// The value of either port for the line, or the key, of RUN/STOP.
pub const ONLY_STOP: u8 = 0x7F;

const NO_KEY: u8 = 64;
/// SCNKEY. It reads the real ports, so joystick 1 types. Of several keys, the last one is used.
pub fn scan_keyboard(call: &mut Call<'_, '_>) {
    call.write(MODIFIERS, 0);
    call.write(CURRENT_KEY, NO_KEY);
    call.write(LINE_PORT, 0);
    call.cpu.x = call.read(KEY_PORT);
    if call.cpu.x == 0xFF {
        call.spend(28);
        return accept_key(call, NO_CODE);
    }
    call.write_word(TABLE_POINTER, TABLE_ADDRESSES[0]);
    // One more key is read with no line selected, so joystick 1 held up hides every other.
    let mut levels = 0;
    for (key, code) in (0..=NO_KEY).zip(TABLES[0]) {
        if key % 8 == 0 {
            call.write(LINE_PORT, !1_u8.unbounded_shl((key / 8).into()));
            levels = call.read(KEY_PORT);
        }
        if levels >> (key % 8) & 1 == 0 {
            match code {
                SHIFT | COMMODORE | CONTROL => _ = call.update(MODIFIERS, |held| held | code),
                _ => call.write(CURRENT_KEY, key),
            }
            call.use_stack(2);
            call.spend(19);
        }
    }
    call.use_stack(1);
    call.spend(1328);
    (call.cpu.x, call.cpu.y) = (8, NO_KEY + 1);
    call.set_result(0xFF);
    call.set_flag(flag::C, true);
    call.jump_to(JUMP_TO_KEY_DECODER);
}

/// The default target of the decoder's vector: chooses the table for the modifiers that are held.
pub fn select_table(call: &mut Call<'_, '_>) {
    let modifiers = call.read(MODIFIERS);
    if modifiers != SHIFT | COMMODORE {
        let table = (modifiers & 0x7F).min(3);
        call.write_word(TABLE_POINTER, TABLE_ADDRESSES[usize::from(table)]);
        call.spend(35);
    } else if call.read(LAST_MODIFIERS) == modifiers {
        call.set_flag(flag::C, true);
        call.spend(15);
        return finish_scan(call);
    } else {
        if call.read(CHARSET_LOCK) < 0x80 {
            call.update(0xD018, |pointers| pointers ^ 2);
        }
        call.spend(32);
    }
    decode_key(call);
}

/// Buffers the current key if it is new, or is due to repeat.
pub fn decode_key(call: &mut Call<'_, '_>) {
    let key = call.read(CURRENT_KEY);
    let table = call.read_word(TABLE_POINTER);
    let code = call.read(table.wrapping_add(key.into()));
    (call.cpu.x, call.cpu.y) = (code, key);
    call.spend(16);
    if key != call.read(LAST_KEY) {
        call.write(REPEAT_DELAY, 16);
        call.spend(9);
        return accept_key(call, code);
    }
    let (mode, unshifted) = (call.read(REPEAT_MODE), code & 0x7F);
    call.set_flag(flag::V, mode & 0x40 != 0);
    call.set_flag(flag::C, true);
    call.spend(10);
    let repeats = match (mode >> 6, unshifted) {
        (2.., _) => true,
        (1, _) => false,
        (_, 0x7F) => {
            call.spend(8);
            return accept_key(call, code);
        }
        // Delete, space and the two cursor keys.
        _ => {
            call.set_flag(flag::C, unshifted >= 0x11);
            call.spend(match unshifted {
                0x14 => 11,
                b' ' => 15,
                _ => 21,
            });
            matches!(unshifted, 0x14 | b' ' | 0x1D | 0x11)
        }
    };
    if repeats && count_down_repeat(call) {
        accept_key(call, code);
    } else {
        finish_scan(call);
    }
}

/// Whether a held key repeats in this scan: after a delay, in every fourth, into an empty buffer.
fn count_down_repeat(call: &mut Call<'_, '_>) -> bool {
    call.cpu.y = call.read(REPEAT_DELAY);
    call.spend(15);
    if call.cpu.y != 0 && call.decrement(REPEAT_DELAY) != 0 {
        return false;
    }
    call.spend(if call.cpu.y != 0 { 8 } else { 1 });
    if call.decrement(REPEAT_COUNTDOWN) != 0 {
        return false;
    }
    call.write(REPEAT_COUNTDOWN, 4);
    call.cpu.y = call.read(KEY_COUNT).wrapping_sub(1);
    call.spend(13);
    call.cpu.y >= 0x80
}

fn accept_key(call: &mut Call<'_, '_>, code: u8) {
    let key = call.read(CURRENT_KEY);
    call.write(LAST_KEY, key);
    call.cpu.y = call.read(MODIFIERS);
    call.write(LAST_MODIFIERS, call.cpu.y);
    call.spend(19);
    let mut is_buffered = false;
    if code != NO_CODE {
        call.cpu.x = call.read(KEY_COUNT);
        is_buffered = call.cpu.x < call.read(KEY_BUFFER_CAPACITY);
        call.spend(11);
    }
    if is_buffered {
        call.write(KEY_BUFFER + u16::from(call.cpu.x), code);
        call.cpu.x = call.increment(KEY_COUNT);
        call.spend(9);
    }
    call.set_flag(flag::C, !is_buffered);
    finish_scan(call);
}

fn finish_scan(call: &mut Call<'_, '_>) {
    call.write(LINE_PORT, ONLY_STOP);
    call.set_result(ONLY_STOP);
    call.spend(12);
}

/// Stores the keys of the selected line, unless RUN/STOP is down with one on a line of Shift.
pub fn sample_stop_row(call: &mut Call<'_, '_>) {
    const SHIFT_LINES: u8 = 0xBD;
    let levels = call.read(KEY_PORT);
    (call.cpu.a, call.cpu.x) = (levels, levels);
    call.spend(24);
    let mut is_recorded = true;
    if levels < 0x80 {
        call.write(LINE_PORT, SHIFT_LINES);
        call.cpu.x = call.read(KEY_PORT).wrapping_add(1);
        call.write(LINE_PORT, levels);
        is_recorded = call.cpu.x == 0;
        call.spend(22);
    }
    if is_recorded {
        call.write(STOP_ROW, levels);
    }
    call.set_nz(call.cpu.x);
    call.set_flag(flag::C, true);
}

/// STOP.
pub fn test_stop(call: &mut Call<'_, '_>) {
    call.cpu.a = call.read(STOP_ROW);
    call.set_nz(call.cpu.a.wrapping_sub(ONLY_STOP));
    call.set_flag(flag::C, call.cpu.a >= ONLY_STOP);
    if call.cpu.a == ONLY_STOP {
        call.spend(7);
        call.jump_to(CLOSE_CHANNELS_FOR_STOP);
    } else {
        call.spend(14);
    }
}

/// The rest of STOP, after CLRCHN has left 0 in A.
pub fn flush_buffer(call: &mut Call<'_, '_>) {
    call.write(KEY_COUNT, call.cpu.a);
    call.spend(10);
}

/// GETIN from the keyboard.
pub fn get_key(call: &mut Call<'_, '_>) {
    call.spend(14);
    call.set_result(0);
    call.set_flag(flag::C, false);
    if call.read(KEY_COUNT) != 0 {
        take_key(call);
    }
}

/// With an empty buffer the ROM would move a page of variables.
pub fn read_key_buffer(call: &mut Call<'_, '_>) {
    const MOVE_KEYS: u16 = 0xE5B9;
    match call.read(KEY_COUNT) {
        0 => call.fail_at(MOVE_KEYS),
        _ => take_key(call),
    }
    call.set_flag(flag::C, false);
    call.spend(9);
}

/// Moves the oldest key of a buffer that is not empty to A and Y.
pub fn take_key(call: &mut Call<'_, '_>) {
    let (count, code) = (call.read(KEY_COUNT), call.read(KEY_BUFFER));
    for address in KEY_BUFFER..KEY_BUFFER + u16::from(count) {
        let next = call.read(address + 1);
        call.write(address, next);
    }
    call.decrement(KEY_COUNT);
    (call.cpu.x, call.cpu.y) = (count, code);
    call.set_result(code);
    call.run_atomically();
    call.spend(18 + 17 * u32::from(count));
}
