//! The addresses of the KERNAL's variables, and which of them the HLE firmware cannot reproduce.

use core::ops::RangeInclusive;

pub const SYS_ADDRESS: u16 = 0x14;
/// The address of the next free temporary string descriptor, and then that of the last.
pub const DESCRIPTOR_STACK: u16 = 0x16;
pub const FIRST_DESCRIPTOR: u8 = 0x19;
/// The address of the text that is being printed or linked.
pub const TEXT_ADDRESS: u16 = 0x22;
pub const END_OF_PROGRAM: u16 = 0x2D;
pub const END_OF_ARRAYS: u16 = 0x31;
pub const START_OF_STRINGS: u16 = 0x33;
pub const LINE_NUMBER: u16 = 0x39;
/// The address of the separator before the current BASIC statement.
pub const STATEMENT_POINTER: u16 = 0x3D;
/// BASIC's floating-point accumulator.
pub const FAC: u16 = 0x61;
/// The two entry points of BASIC's text reader, which is code in the zero page.
pub const CHRGET: [u16; 2] = [0x73, 0x79];
/// The address of the BASIC text that is next.
pub const TEXT_POINTER: u16 = 0x7A;
pub const STATUS: u16 = 0x90;
/// The levels of the keyboard line that has RUN/STOP.
pub const STOP_ROW: u16 = 0x91;
pub const INPUT_DEVICE: u16 = 0x99;
pub const OUTPUT_DEVICE: u16 = 0x9A;
/// $80 at the prompt, and 0 while a BASIC program runs.
pub const MESSAGE_MODE: u16 = 0x9D;

/// The address after the last byte that LOAD has stored, or that SAVE is to send.
pub const END_ADDRESS: u16 = 0xAE;
pub const TAPE_BUFFER_POINTER: u16 = 0xB2;
pub const NAME_LENGTH: u16 = 0xB7;
pub const SECONDARY_ADDRESS: u16 = 0xB9;
pub const DEVICE: u16 = 0xBA;
pub const NAME_POINTER: u16 = 0xBB;
pub const MEMORY_BOTTOM: u16 = 0x0281;
pub const MEMORY_TOP: u16 = 0x0283;
/// The interrupts of the second CIA that the RS-232 driver has enabled.
pub const RS232_INTERRUPTS: u16 = 0x02A1;
pub const BASIC_VECTORS_ADDRESS: u16 = 0x0300;

pub const KEYBOARD_DEVICE: u8 = 0;
pub const SCREEN_DEVICE: u8 = 3;

/// The vectors of IRQ, BRK and NMI, and then those of the file calls.
pub const VECTORS: u16 = 0x0314;

pub const LAST_KEY: u16 = 0xC5;
pub const KEY_COUNT: u16 = 0xC6;
pub const CURRENT_KEY: u16 = 0xCB;
pub const KEY_BUFFER: u16 = 0x0277;
pub const KEY_BUFFER_CAPACITY: u16 = 0x0289;
pub const REPEAT_COUNTDOWN: u16 = 0x028B;
pub const REPEAT_DELAY: u16 = 0x028C;
pub const KEY_DECODER: u16 = 0x028F;
/// Bit 7 stops Shift with Commodore from changing the character set.
pub const CHARSET_LOCK: u16 = 0x0291;

/// The row at which the line being typed began.
pub const INPUT_ROW: u16 = 0xC9;
/// Zero while the cursor blinks, as it does at the prompt.
pub const CURSOR_OFF: u16 = 0xCC;
pub const BLINK_COUNTDOWN: u16 = 0xCD;
pub const CODE_UNDER_CURSOR: u16 = 0xCE;
/// Whether the cell under the cursor is reversed.
pub const BLINK_PHASE: u16 = 0xCF;
pub const READS_FROM_SCREEN: u16 = 0xD0;
/// The address of the logical line that has the cursor.
pub const LINE_POINTER: u16 = 0xD1;
/// Within the logical line, so up to 79.
pub const COLUMN: u16 = 0xD3;
pub const QUOTE_MODE: u16 = 0xD4;
pub const LAST_COLUMN: u16 = 0xD5;
pub const ROW: u16 = 0xD6;
pub const LAST_CHARACTER: u16 = 0xD7;
/// For each row, the page of its address, and bit 7 if it starts a logical line.
pub const LINE_LINKS: u16 = 0xD9;
pub const COLOUR_POINTER: u16 = 0xF3;
pub const TEXT_COLOUR: u16 = 0x0286;
pub const COLOUR_UNDER_CURSOR: u16 = 0x0287;
pub const SCREEN_PAGE: u16 = 0x0288;
/// Non-zero if a line that grows does not push those below it down.
pub const NO_LINE_INSERTION: u16 = 0x0292;
pub const IS_PAL: u16 = 0x02A6;

/// These hold residual values from the command that started the program.
const UNKNOWN_AT_START: [RangeInclusive<u16>; 2] = [0xC8..=0xCA, 0x0200..=0x0208];
/// BASIC leaves intermediate results in these as it reads a number.
const NUMBER_VARIABLES: [RangeInclusive<u16>; 4] =
    [0x22..=0x23, 0x61..=0x63, 0x69..=0x6D, 0x71..=0x71];
/// CHRGET, around `TEXT_POINTER`.
const CHRGET_CODE: [RangeInclusive<u16>; 2] = [0x73..=0x79, 0x7C..=0x8A];
/// BASIC changes these as it skips a remark or an empty statement, and the HLE firmware does not.
const STATEMENT_VARIABLES: [RangeInclusive<u16>; 4] = [
    0x07..=0x08,
    LINE_NUMBER..=LINE_NUMBER + 1,
    STATEMENT_POINTER..=STATEMENT_POINTER + 1,
    TEXT_POINTER..=TEXT_POINTER + 1,
];
/// The first is derived from its earlier value, and the second has four bits of the floating bus.
const NEVER_KNOWN: [u16; 2] = [INPUT_ROW, COLOUR_UNDER_CURSOR];
/// These depend on the row that the command left the cursor in.
const CURSOR_ROW_VARIABLES: [u16; 5] = [
    LINE_POINTER,
    LINE_POINTER + 1,
    ROW,
    COLOUR_POINTER,
    COLOUR_POINTER + 1,
];
const VARIABLE_COUNT: usize = 0x400;

/// The variables whose value may differ from that with the real ROMs.
#[derive(Clone, Default, Hash)]
pub struct UnknownVariables {
    bits: [u64; VARIABLE_COUNT / 64],
    /// Until the program positions the cursor, the row that the HLE firmware last stored.
    relative_row: Option<u8>,
}

impl UnknownVariables {
    pub fn at_start() -> Self {
        let mut unknown = Self {
            relative_row: Some(0),
            ..Self::default()
        };
        unknown.insert(&UNKNOWN_AT_START);
        unknown.record_number_evaluation();
        unknown.record_new_chrget();
        unknown
    }

    fn insert(&mut self, ranges: &[RangeInclusive<u16>]) {
        for address in ranges.iter().cloned().flatten() {
            self.bits[usize::from(address / 64)] |= 1 << (address % 64);
        }
    }

    pub fn record_number_evaluation(&mut self) {
        self.insert(&NUMBER_VARIABLES);
    }

    pub fn record_new_chrget(&mut self) {
        self.insert(&CHRGET_CODE);
    }

    pub fn record_skipped_statements(&mut self) {
        self.insert(&STATEMENT_VARIABLES);
    }

    pub fn contains(&self, address: u16) -> bool {
        let word = self.bits.get(usize::from(address / 64));
        word.is_some_and(|word| word >> (address % 64) & 1 != 0)
            || NEVER_KNOWN.contains(&address)
            || self.relative_row.is_some() && CURSOR_ROW_VARIABLES.contains(&address)
    }

    pub fn record_write(&mut self, address: u16, value: u8) {
        if let Some(word) = self.bits.get_mut(usize::from(address / 64)) {
            *word &= !(1 << (address % 64));
        }
        if let (ROW, Some(row)) = (address, &mut self.relative_row) {
            *row = value;
        }
    }

    /// Records that the cursor's row no longer depends on where it started.
    pub fn record_cursor_positioned(&mut self) {
        self.relative_row = None;
    }

    /// Records the value of [`ROW`], which the program may have stored itself.
    pub fn record_row(&mut self, row: u8) {
        self.relative_row.take_if(|stored| *stored != row);
    }
}
