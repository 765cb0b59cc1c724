//! The calls of the reset sequence that test memory, and those that read or set its results.

use beamcheck_mos6502::flag;

use super::call::Call;
use super::variables::{MEMORY_BOTTOM, MEMORY_TOP, SCREEN_PAGE, TAPE_BUFFER_POINTER};

/// "CBM80", at $8004.
pub const CARTRIDGE_SIGNATURE: [u8; 5] = *b"\xC3\xC2\xCD80";

/// Sets Z if a cartridge, or the RAM under it, has the signature.
pub fn find_cartridge(call: &mut Call<'_, '_>) {
    call.cpu.x = CARTRIDGE_SIGNATURE.len() as u8;
    call.spend(7);
    for expected in CARTRIDGE_SIGNATURE.into_iter().rev() {
        let actual = call.read(0x8003 + u16::from(call.cpu.x));
        call.cpu.a = expected;
        call.compare(expected, actual);
        if actual != expected {
            return call.spend(12);
        }
        call.cpu.x -= 1;
        call.spend(15);
    }
}

/// RAMTAS: clears the variables, and finds the first address above them that is not RAM.
pub fn test_memory(call: &mut Call<'_, '_>) {
    const TEST_POINTER: u16 = 0xC1;
    const PATTERNS: [u8; 2] = [0x55, 0xAB];
    for address in (0x0002..0x0102).chain(0x0200..0x0400) {
        call.write(address, 0);
    }
    call.write_word(TAPE_BUFFER_POINTER, 0x033C);
    let is_ram = |call: &mut Call<'_, '_>, address| {
        let original = call.memory.board.peek(address);
        let is_ram = PATTERNS.into_iter().all(|pattern| {
            call.write(address, pattern);
            call.memory.board.peek(address) == pattern
        });
        if is_ram {
            call.write(address, original);
        }
        is_ram
    };
    let top = (0x0400..0xD000).find(|&address| !is_ram(call, address));
    // With no ROM below the chips, the ROM's test goes on to write to them.
    let Some(top) = top else {
        return call.fail_at(0xFD6E);
    };
    [call.cpu.x, call.cpu.y] = top.to_le_bytes();
    call.write(TEST_POINTER + 1, call.cpu.y);
    call.set_flag(flag::C, false);
    call.run_subroutine(access_memory_top);
    call.write(MEMORY_BOTTOM + 1, 0x08);
    call.write(SCREEN_PAGE, 4);
    call.set_result(4);
    call.spend(5_200 + 54 * u32::from(top - 0x0400));
}

/// MEMTOP.
pub fn access_memory_top(call: &mut Call<'_, '_>) {
    access_pointer(call, MEMORY_TOP);
}

/// MEMBOT.
pub fn access_memory_bottom(call: &mut Call<'_, '_>) {
    access_pointer(call, MEMORY_BOTTOM);
}

/// Reads the word at `address` into X and Y if C is set, and otherwise sets it from them.
fn access_pointer(call: &mut Call<'_, '_>, address: u16) {
    if call.has_flag(flag::C) {
        [call.cpu.x, call.cpu.y] = call.read_word(address).to_le_bytes();
        call.set_nz(call.cpu.y);
        call.spend(7);
    }
    call.write_bytes(address, &[call.cpu.x, call.cpu.y]);
    call.spend(17);
}
