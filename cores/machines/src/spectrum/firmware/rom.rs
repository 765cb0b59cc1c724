//! The HLE firmware's bytes: HALT everywhere, but for the way back from a call and some data.

use core::ops::Range;

use super::key_tables::{
    EXTENDED_LETTERS, EXTENDED_SHIFTED_LETTERS, EXTENDED_SYMBOL_DIGITS, KEYWORDS, MAIN_CODES,
    SHIFTED_DIGITS, SYMBOL_LETTERS,
};
use crate::font;
use crate::spectrum::memory::{Page, RAM};
use crate::spectrum::state::Spectrum;
use crate::z80_firmware::HALT;

pub const RET: u8 = 0xC9;
const DI: u8 = 0xF3;

/// It holds `DI`, as in the ROM. A `JR` at `$FFFF`, the usual mode 2 handler, takes that as its offset.
pub const RESET: u16 = 0x0000;
/// The address of the interrupt handler's key scan, which programs read to tell the models apart.
const SCAN_OPERAND: u16 = 0x004B;
const SCAN_OPERAND_END: u16 = SCAN_OPERAND + 1;
/// `EI` and `RET`, at the end of the interrupt handler as in the ROM.
pub const ENABLE_AND_RETURN: u16 = 0x0051;
pub const RETURN: u16 = 0x0052;
/// Each holds `JP (HL)`, which programs call.
const INDIRECT_JUMPS: [u16; 2] = [0x006F, 0x162C];
pub const ERROR_1: u16 = 0x0008;
pub const MAIN_TABLE: u16 = 0x0205;
pub const KEY_SCAN: u16 = 0x028E;
pub const KEYBOARD: u16 = 0x02BF;
/// The `RET` that `POKE 23739,111` makes the upper screen's output routine.
const DISCARD_OUTPUT: u16 = 0x096F;
pub const CLS: u16 = 0x0D6B;
/// The HALT in which the CPU waits during a call.
pub const IN_CALL: u16 = 0x15F3;
/// Where a channel's output routine returns to.
pub const CHANNEL_RETURN: u16 = 0x15FE;

/// The keywords, each with bit 7 set in its last character, and then the key tables.
const KEY_TABLES: Range<u16> = 0x0096..0x028E;
/// From here on the HLE firmware has `$FF`, which IM 2 tables rely on, and then the font.
pub const DATA: u16 = 0x386E;
pub const FONT: u16 = 0x3D00;

impl Spectrum {
    /// Makes the changes by which a 128K's BASIC ROM differs. It has code in the 48K's unused bytes.
    pub fn adapt_rom(&mut self) {
        let target = if self.board.is_128k() { DATA } else { KEYBOARD };
        let rom = self.board.memory.page_mut(Page::BasicRom);
        append(rom, SCAN_OPERAND.into(), &target.to_le_bytes());
        for address in DATA..FONT {
            if self.lacks_rom_data(address) {
                self.board.memory.page_mut(Page::BasicRom)[usize::from(address)] = HALT;
            }
        }
    }

    /// Whether `address` is in the ROM that is paged in, and the HLE firmware has neither the real
    /// byte nor the font there.
    pub fn lacks_rom_data(&self, address: u16) -> bool {
        match address {
            RESET | RAM.. => false,
            _ if !self.board.memory.paging().has_basic_rom() => true,
            FONT.. => false,
            // A 128K has code here, except for the mode 2 vectors of pages $38 to $3B.
            DATA.. => {
                let is_vector = address <= 0x3C00 && matches!(address as u8, 0xFF | 0x00);
                self.board.is_128k() && !is_vector
            }
            SCAN_OPERAND..=SCAN_OPERAND_END | ENABLE_AND_RETURN | RETURN | DISCARD_OUTPUT => false,
            _ => !KEY_TABLES.contains(&address) && !INDIRECT_JUMPS.contains(&address),
        }
    }
}

/// Copies `bytes` to `address`, and returns the address after them.
const fn append(rom: &mut [u8], address: usize, bytes: &[u8]) -> usize {
    let (_, rest) = rom.split_at_mut(address);
    rest.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
    address + bytes.len()
}

/// The 128K's other ROM has no entry points.
pub static EDITOR_ROM: [u8; RAM as usize] = {
    let mut rom = [HALT; RAM as usize];
    rom[RESET as usize] = DI;
    rom
};

pub static ROM: [u8; RAM as usize] = {
    const EI: u8 = 0xFB;
    const JP_HL: u8 = 0xE9;
    const POUND: [u8; 8] = [0x18, 0x24, 0x20, 0x70, 0x20, 0x20, 0x7C, 0x00];
    const COPYRIGHT: [u8; 8] = [0x38, 0x44, 0x9A, 0xA2, 0x9A, 0x44, 0x38, 0x00];
    let mut rom = [HALT; RAM as usize];
    append(&mut rom, ENABLE_AND_RETURN as usize, &[EI, RET]);
    rom[RESET as usize] = DI;
    rom[DISCARD_OUTPUT as usize] = RET;
    rom[INDIRECT_JUMPS[0] as usize] = JP_HL;
    rom[INDIRECT_JUMPS[1] as usize] = JP_HL;

    let (mut address, mut index) = (KEY_TABLES.start as usize, 0);
    while index < KEYWORDS.len() {
        address = append(&mut rom, address, KEYWORDS[index].as_bytes());
        rom[address - 1] |= 0x80;
        index += 1;
    }
    address = append(&mut rom, address, &MAIN_CODES);
    address = append(&mut rom, address, &EXTENDED_LETTERS);
    address = append(&mut rom, address, &EXTENDED_SHIFTED_LETTERS);
    address = append(&mut rom, address, &SHIFTED_DIGITS);
    address = append(&mut rom, address, &SYMBOL_LETTERS);
    address = append(&mut rom, address, &EXTENDED_SYMBOL_DIGITS);
    assert!(address == KEY_TABLES.end as usize);

    address = DATA as usize;
    while address < rom.len() {
        rom[address] = match (address / 8 % 0x80) as u8 {
            _ if address < FONT as usize => 0xFF,
            0x60 => POUND[address % 8],
            0x7F => COPYRIGHT[address % 8],
            code => font::glyph(code)[address % 8],
        };
        address += 1;
    }
    rom
};
