//! The routines of BASIC with which machine code prints text and numbers.

use alloc::format;

use beamcheck_mos6502::flag;

use super::addresses::{IDLE_LOOP, PRINT_NEXT_CHARACTER};
use super::call::Call;
use super::variables::{
    DESCRIPTOR_STACK, END_OF_ARRAYS, FAC, FIRST_DESCRIPTOR, START_OF_STRINGS, TEXT_ADDRESS,
};
use crate::c64::unmodelled::Feature;

/// The second floating-point accumulator.
const ARG: u16 = 0x69;
const NUMBER_BUFFER: u16 = 0x0100;

/// Prints the text at A and Y, up to a zero or a quotation mark.
pub fn print_text(call: &mut Call<'_, '_>) {
    call.require_binary_mode();
    let source = u16::from_le_bytes([call.cpu.a, call.cpu.y]);
    let is_end = |&offset: &u8| matches!(call.read(source.wrapping_add(offset.into())), 0 | b'"');
    let Some(length) = (0..=u8::MAX).find(is_end) else {
        // The ROM loops forever.
        call.report(Feature::UnterminatedText);
        return call.jump_to(IDLE_LOOP);
    };
    let ends_in_quote = call.read(source.wrapping_add(length.into())) == b'"';
    let end = source.wrapping_add(u16::from(length) + u16::from(ends_in_quote));
    let signed_end = i16::from(length as i8) + i16::from(source as i8) + i16::from(ends_in_quote);
    call.set_flag(flag::V, i8::try_from(signed_end).is_err());
    call.write_bytes(0x07, b"\"\"");
    call.write_bytes(0x6F, &[source as u8, 0]);
    call.write_word(0x71, end);
    call.use_stack(4);
    call.spend(255 + 20 * u32::from(length));

    // BASIC works on a copy of a text in the zero page or the input buffer.
    let address = match source >> 8 {
        0 | 2 => copy_to_string_space(call, source, length),
        _ => source,
    };
    describe_string(call, address, length);
    call.write_word(TEXT_ADDRESS, address);
    (call.cpu.a, call.cpu.x, call.cpu.y) = (length, length, 0);
    // C shows only after an empty text.
    let is_in_string_space = address >= call.read_word(START_OF_STRINGS);
    call.set_flag(flag::C, is_in_string_space && address == source);
    print_rest_of_text(call);
}

fn copy_to_string_space(call: &mut Call<'_, '_>, source: u16, length: u8) -> u16 {
    const COLLECT_GARBAGE: u16 = 0xB526;
    let top = call.read_word(START_OF_STRINGS);
    let address = top.wrapping_sub(length.into());
    if address < call.read_word(END_OF_ARRAYS) {
        call.fail_at(COLLECT_GARBAGE);
        return address;
    }
    for offset in 0..length.into() {
        let character = call.read(source + offset);
        call.write(address.wrapping_add(offset), character);
    }
    call.update(0x0F, |flags| flags >> 1);
    call.write_word(0x35, top);
    // Freeing the copy releases its space.
    call.write_word(START_OF_STRINGS, top);
    let previous_descriptor = call.read_word(FAC + 3);
    call.write_word(0x50, previous_descriptor);
    call.use_stack(7);
    call.spend(190 + 18 * u32::from(length));
    address
}

/// Applies the side effects of allocating and freeing a temporary string.
fn describe_string(call: &mut Call<'_, '_>, address: u16, length: u8) {
    const IS_STRING: u16 = 0x0D;
    if call.read(DESCRIPTOR_STACK) != FIRST_DESCRIPTOR || call.read(DESCRIPTOR_STACK + 2) != 0 {
        call.report(Feature::InvalidBasicState);
    }
    let [low, high] = address.to_le_bytes();
    call.write_bytes(FIRST_DESCRIPTOR.into(), &[length, low, high]);
    call.write_bytes(FAC, &[length, low, high, FIRST_DESCRIPTOR, 0]);
    call.write_bytes(DESCRIPTOR_STACK, &[FIRST_DESCRIPTOR, FIRST_DESCRIPTOR - 3]);
    call.write(IS_STRING, 0xFF);
}

/// X counts the characters that are left, and Y is the index of the next.
fn print_rest_of_text(call: &mut Call<'_, '_>) {
    if call.cpu.x == 0 {
        call.set_nz(0);
        return call.spend(10);
    }
    let address = call.read_word(TEXT_ADDRESS).wrapping_add(call.cpu.y.into());
    let character = call.read(address);
    call.set_result(character);
    call.spend(9);
    call.jump_to(PRINT_NEXT_CHARACTER);
}

/// Continues [`print_text`] after CHROUT has returned.
pub fn continue_text(call: &mut Call<'_, '_>) {
    const REPORT_IO_ERROR: u16 = 0xE0F9;
    if call.has_flag(flag::C) {
        return call.fail_at(REPORT_IO_ERROR);
    }
    call.set_flag(flag::C, call.cpu.a >= b'\r');
    if call.cpu.a == b'\r' {
        call.cpu.a = !b'\r';
        call.spend(16);
    }
    (call.cpu.x, call.cpu.y) = (call.cpu.x.wrapping_sub(1), call.cpu.y.wrapping_add(1));
    call.spend(11);
    print_rest_of_text(call);
}

/// Prints the number in X and A. The ROM converts it in floating point, which is slow.
pub fn print_number(call: &mut Call<'_, '_>) {
    const SIGN_EXTENSION: u16 = 0x68;
    const PRINT_TEXT: u16 = 0xAB1E;
    call.require_binary_mode();
    let number = u16::from_le_bytes([call.cpu.x, call.cpu.a]);
    let text = format!("{number}");
    call.write(NUMBER_BUFFER - 1, b' ');
    call.write(FAC + 5, b' ');
    if number == 0 {
        call.use_stack(2);
        call.spend(276);
    } else {
        if call.read(SIGN_EXTENSION) != 0 {
            call.report(Feature::InvalidBasicState);
        }
        // The number is multiplied by 10 until it has nine digits, each found by repeated addition.
        let scale = 9 - text.len() as u32;
        let scaled = u32::from(number) * 10_u32.pow(scale);
        let digits = format!("{scaled}");
        let addition_counts = digits.bytes().enumerate().map(|(index, digit)| {
            let digit = u32::from(digit - b'0');
            if index % 2 == 0 {
                digit + 1
            } else {
                10 - digit
            }
        });
        let shift_count = number.leading_zeros() % 8;
        call.spend(1693 + 466 * scale + 49 * addition_counts.sum::<u32>() + 26 * shift_count);
        call.use_stack(8);
        call.write_bytes(NUMBER_BUFFER + 1, digits.as_bytes());
        call.write_word(0x24, 0xBDB3);
        call.write(SIGN_EXTENSION, 0);
        call.write(0x47, 0x24);
        call.write(0x56, 0);
        call.write_bytes(0x5D, &[(scale as u8).wrapping_neg(), 0]);
        // One half, aligned with the scaled number for rounding.
        let half = 1 << (scaled.leading_zeros() - 1);
        call.write_bytes(ARG, &[0x80, 0, 0, 0, half, 0]);
    }
    call.write_bytes(NUMBER_BUFFER, text.as_bytes());
    call.write(NUMBER_BUFFER + text.len() as u16, 0);
    [call.cpu.a, call.cpu.y] = NUMBER_BUFFER.to_le_bytes();
    call.jump_to(PRINT_TEXT);
}
