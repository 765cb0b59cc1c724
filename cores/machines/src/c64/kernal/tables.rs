//! The bytes of the HLE ROMs that equal those of the real ROMs.

use core::ops::RangeInclusive;

use super::addresses::WARM_START;
use super::key_tables::{self, COLOUR_CODES};
use crate::c64::board::Board;
use crate::{Access, Region};

pub const JMP: u8 = 0x4C;
pub const JMP_INDIRECT: u8 = 0x6C;

pub const WIDTH: u8 = 40;
pub const HEIGHT: u8 = 25;

pub const READY_MESSAGE: u16 = 0xA376;

#[rustfmt::skip]
pub const DEFAULT_VECTORS: [u16; 16] = [
    0xEA31, WARM_START, 0xFE47, 0xF34A, 0xF291, 0xF20E, 0xF250, 0xF333,
    0xF157, 0xF1CA, 0xF6ED, 0xF13E, 0xF32F, WARM_START, 0xF4A5, 0xF5ED,
];
pub const DEFAULT_VECTORS_ADDRESS: u16 = 0xFD30;

pub const BASIC_VECTORS: [u16; 6] = [0xE38B, 0xA483, 0xA57C, 0xA71A, 0xA7E4, 0xAE86];

/// The low byte of each row's address.
pub const ROW_OFFSETS: [u8; HEIGHT as usize] = {
    let (mut offsets, mut row) = ([0; HEIGHT as usize], 0);
    while row < HEIGHT {
        offsets[row as usize] = row.wrapping_mul(WIDTH);
        row += 1;
    }
    offsets
};

/// The KERNAL's jump table.
pub const JUMP_TABLE: [(u16, u8, u16); 39] = [
    (0xFF81, JMP, 0xFF5B),          // CINT
    (0xFF84, JMP, 0xFDA3),          // IOINIT
    (0xFF87, JMP, 0xFD50),          // RAMTAS
    (0xFF8A, JMP, 0xFD15),          // RESTOR
    (0xFF8D, JMP, 0xFD1A),          // VECTOR
    (0xFF90, JMP, 0xFE18),          // SETMSG
    (0xFF93, JMP, 0xEDB9),          // SECOND
    (0xFF96, JMP, 0xEDC7),          // TKSA
    (0xFF99, JMP, 0xFE25),          // MEMTOP
    (0xFF9C, JMP, 0xFE34),          // MEMBOT
    (0xFF9F, JMP, 0xEA87),          // SCNKEY
    (0xFFA2, JMP, 0xFE21),          // SETTMO
    (0xFFA5, JMP, 0xEE13),          // ACPTR
    (0xFFA8, JMP, 0xEDDD),          // CIOUT
    (0xFFAB, JMP, 0xEDEF),          // UNTLK
    (0xFFAE, JMP, 0xEDFE),          // UNLSN
    (0xFFB1, JMP, 0xED0C),          // LISTEN
    (0xFFB4, JMP, 0xED09),          // TALK
    (0xFFB7, JMP, 0xFE07),          // READST
    (0xFFBA, JMP, 0xFE00),          // SETLFS
    (0xFFBD, JMP, 0xFDF9),          // SETNAM
    (0xFFC0, JMP_INDIRECT, 0x031A), // OPEN
    (0xFFC3, JMP_INDIRECT, 0x031C), // CLOSE
    (0xFFC6, JMP_INDIRECT, 0x031E), // CHKIN
    (0xFFC9, JMP_INDIRECT, 0x0320), // CHKOUT
    (0xFFCC, JMP_INDIRECT, 0x0322), // CLRCHN
    (0xFFCF, JMP_INDIRECT, 0x0324), // CHRIN
    (0xFFD2, JMP_INDIRECT, 0x0326), // CHROUT
    (0xFFD5, JMP, 0xF49E),          // LOAD
    (0xFFD8, JMP, 0xF5DD),          // SAVE
    (0xFFDB, JMP, 0xF6E4),          // SETTIM
    (0xFFDE, JMP, 0xF6DD),          // RDTIM
    (0xFFE1, JMP_INDIRECT, 0x0328), // STOP
    (0xFFE4, JMP_INDIRECT, 0x032A), // GETIN
    (0xFFE7, JMP_INDIRECT, 0x032C), // CLALL
    (0xFFEA, JMP, 0xF69B),          // UDTIM
    (0xFFED, JMP, 0xE505),          // SCREEN
    (0xFFF0, JMP, 0xE50A),          // PLOT
    (0xFFF3, JMP, 0xE500),          // IOBASE
];

/// The values that are the same as in the ROM, because programs and routines read them.
pub const TABLES: [(u16, &[u8]); 13] = [
    // BASIC's cold and warm starts.
    (0xA000, encode_words([0xE394, 0xE37B]).as_flattened()),
    (READY_MESSAGE, b"\r\nREADY.\r\n\0"),
    (0xE447, encode_words(BASIC_VECTORS).as_flattened()),
    (0xE8DA, &COLOUR_CODES),
    (
        key_tables::TABLE_POINTERS,
        encode_words(key_tables::TABLE_ADDRESSES).as_flattened(),
    ),
    (key_tables::TABLE_ADDRESSES[0], &key_tables::TABLES[0]),
    (key_tables::TABLE_ADDRESSES[1], &key_tables::TABLES[1]),
    (key_tables::TABLE_ADDRESSES[2], &key_tables::TABLES[2]),
    (key_tables::TABLE_ADDRESSES[3], &key_tables::TABLES[3]),
    (0xECF0, &ROW_OFFSETS),
    (
        DEFAULT_VECTORS_ADDRESS,
        encode_words(DEFAULT_VECTORS).as_flattened(),
    ),
    // The KERNAL's revision.
    (0xFF80, &[3]),
    (
        0xFFFA,
        encode_words([0xFE43, 0xFCE2, 0xFF48]).as_flattened(),
    ),
];

const fn encode_words<const N: usize>(words: [u16; N]) -> [[u8; 2]; N] {
    let (mut bytes, mut index) = ([[0; 2]; N], 0);
    while index < N {
        bytes[index] = words[index].to_le_bytes();
        index += 1;
    }
    bytes
}

fn get_range(start: u16, length: usize) -> RangeInclusive<u16> {
    start..=start + (length - 1) as u16
}

/// Whether the byte at `address` is the same as the real ROM's.
fn is_supplied(address: u16) -> bool {
    let tables = TABLES.map(|(start, bytes)| get_range(start, bytes.len()));
    let jumps = JUMP_TABLE.map(|(start, ..)| get_range(start, 3));
    (tables.iter().chain(&jumps)).any(|range| range.contains(&address))
}

/// Whether a read of `address` reaches an HLE ROM byte that differs from the real one.
pub fn is_missing_rom_byte(address: u16, board: &Board) -> bool {
    board.map.region(address, Access::Read) == Region::HleFirmware && !is_supplied(address)
}
