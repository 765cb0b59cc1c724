//! The frame interrupt, and the key scan that it makes.

use beamcheck_z80::{Z80, flag};

use super::context::Firmware;
use super::key_tables::{
    EXTENDED_LETTERS, EXTENDED_SHIFTED_LETTERS, EXTENDED_SYMBOL_DIGITS, FIRST_KEYWORD, MAIN_CODES,
    SHIFTED_DIGITS, SYMBOL_DIGITS, SYMBOL_LETTERS,
};
use super::rom::{KEY_SCAN, KEYBOARD, MAIN_TABLE};
use super::variables::{
    CAPS_LOCK, ERR_NR, FLAGS, FLAGS2, FRAMES, KSTATE, LAST_K, LETTER_MODE, MODE, NEW_KEY, REPDEL,
    REPPER,
};
use crate::spectrum::firmware_state::Step;
use crate::z80_firmware::flags::{after_bit_test, after_compare};
use crate::z80_firmware::{CLOBBERED, CLOBBERED_BYTE};

/// The ROM's number for a key: it counts down the half-rows and then the columns.
#[derive(Clone, Copy, PartialEq, Eq)]
struct KeyNumber(u8);

const SHIFT: KeyNumber = KeyNumber(0x27);
const SYMBOL: KeyNumber = KeyNumber(0x18);
const NO_KEY: KeyNumber = KeyNumber(0xFF);

/// A key, and the shift that is held with it.
pub struct KeyCombination {
    shift: KeyNumber,
    key: KeyNumber,
}

/// The half-row with Space, which aborts a load.
pub const BREAK_ROW: u8 = 0x7F;
/// What a KSTATE record starts with while it holds no key.
pub const FREE: u8 = 0xFF;
/// For how many scans a released key keeps its record.
const DEBOUNCE: u8 = 5;

/// The opcode fetches of the ROM's handler when no key is held, less the HLE firmware's three.
const INTERRUPT_FETCHES: u8 = 116;

/// Where the interrupt handler's call of KEYBOARD returns to, and a 128K's own before that.
pub const INTERRUPT_TAIL: u16 = 0x004D;
pub const KEYPAD_TAIL: u16 = 0x387C;

impl Firmware<'_> {
    /// Moves a CPU that a snapshot has left inside KEY-SCAN to its start. It uses no stack, and has no
    /// side effects.
    pub fn restart_key_scan(&mut self) {
        let has_basic_rom = self.machine.board.memory.paging().has_basic_rom();
        if has_basic_rom && (KEY_SCAN..KEYBOARD).contains(&self.machine.cpu.pc) {
            self.machine.cpu.pc = KEY_SCAN;
        }
    }

    /// K-TEST: moves the shift from D to B, and sets carry if E is a key, whose main code goes to A.
    pub(super) fn test_key(&mut self) {
        let Z80 { bc, de, .. } = self.machine.cpu;
        let [shift, key] = de.to_be_bytes();
        let cpu = &mut self.machine.cpu;
        (cpu.bc, cpu.de) = (u16::from_be_bytes([shift, bc as u8]), key.into());
        let (a, f, t_states) = match MAIN_CODES.get(usize::from(key)) {
            None => (key, after_compare(key, SHIFT.0), 19),
            Some(_) if key == SYMBOL.0 && shift >= 0x80 => (key, flag::S | flag::H, 46),
            Some(&main) => {
                cpu.hl = MAIN_TABLE + u16::from(key);
                let f = match key == SYMBOL.0 {
                    true => after_bit_test(false),
                    false => after_compare(key, SYMBOL.0),
                };
                (main, f & (flag::S | flag::Z | flag::PV) | flag::C, 74)
            }
        };
        self.set_af(a, f);
        self.schedule(Step::Delay(t_states));
    }

    /// K-DECODE: puts in A the code of the main code in E, with the shift in B, MODE in C and FLAGS
    /// in D. Returns whether those are valid.
    pub(super) fn decode_key(&mut self) -> bool {
        let Z80 { bc, de, .. } = self.machine.cpu;
        let ([shift, mode], [flags, main]) = (bc.to_be_bytes(), de.to_be_bytes());
        let shift = KeyNumber(shift);
        if !MAIN_CODES.contains(&main) || ![NO_KEY, SHIFT, SYMBOL].contains(&shift) {
            return false;
        }
        self.set_af(self.decode(shift, main, mode, flags), CLOBBERED_BYTE);
        let mode = mode.wrapping_sub(1).cast_signed();
        let (uses_table, t_states) = match (main, mode, shift) {
            (..b'0', ..) => (false, 27),
            (..=b'9', ..0, NO_KEY) => (false, 50),
            (..=b'9', ..0, SHIFT) | (..=b'9', 0, SYMBOL) | (b'0' | b'9', 1.., _) => (true, 113),
            (..=b'9', ..) => (false, 113),
            (_, 1.., _) => (false, 42),
            (_, 0, _) | (_, _, SYMBOL) => (true, 90),
            _ => (false, 95),
        };
        let cpu = &mut self.machine.cpu;
        if main >= b'0' {
            cpu.bc = CLOBBERED;
        }
        if !matches!(
            (main, mode, shift),
            (..b'0', ..) | (..=b'9', ..0, NO_KEY) | (b'A'.., 1.., _)
        ) {
            cpu.hl = CLOBBERED;
        }
        if uses_table {
            cpu.de = main.into();
        }
        self.schedule(Step::Delay(t_states));
        true
    }

    /// BREAK-KEY, from its read of the half-row `row`. It clears carry if both Space and Shift are
    /// pressed.
    pub(super) fn test_break(&mut self, row: u8) {
        const SHIFT_ROW: u8 = 0xFE;
        let (f, value) = (self.machine.cpu.f, self.input(row));
        self.set_af(
            f << 7 | value >> 1,
            f & (flag::S | flag::Z | flag::PV) | value & flag::C,
        );
        if row == SHIFT_ROW {
            self.schedule(Step::Delay(4));
        } else if value & 1 != 0 {
            self.schedule(Step::Delay(5));
        } else {
            self.schedule(Step::Delay(23));
            self.schedule(Step::TestBreak(SHIFT_ROW));
        }
    }

    /// Increments FRAMES and scans the keyboard. Like the ROM, it uses 14 bytes of stack (18 on a
    /// 128K) and addresses some variables through IY, so a program that repurposes SP or IY corrupts the same bytes.
    pub(super) fn frame_interrupt(&mut self) {
        let cpu = self.machine.cpu;
        let af = u16::from_be_bytes([cpu.a, cpu.f]);
        // The constants are the return addresses of the ROM's own calls. A 128K makes one more.
        let saved = [
            af,
            cpu.hl,
            cpu.bc,
            cpu.de,
            INTERRUPT_TAIL,
            cpu.ix,
            KEYPAD_TAIL,
        ];
        let (saved, t_states, fetches) = match self.machine.board.is_128k() {
            false => (&saved[..5], 173, INTERRUPT_FETCHES),
            true => (&saved[..], 173 + 88, INTERRUPT_FETCHES + 9),
        };
        let mut sp = cpu.sp;
        for &word in saved.iter().chain(&[0x02DB]) {
            sp = sp.wrapping_sub(2);
            self.set_word(sp, word);
        }
        let frames = self.word(FRAMES).wrapping_add(1);
        self.set_word(FRAMES, frames);
        if frames == 0 {
            self.add(self.to_iy_relative(FRAMES + 2), 1);
            self.spend(18);
        }
        self.spend(t_states);
        if self.read_keyboard() {
            self.set_word(sp.wrapping_sub(2), CLOBBERED);
        }
        self.machine.cpu = cpu;
        let r = cpu.r & 0x80 | cpu.r.wrapping_add(fetches) & 0x7F;
        self.schedule(Step::SetRefresh(r));
    }

    fn to_iy_relative(&self, variable: u16) -> u16 {
        self.machine.cpu.iy.wrapping_add(variable - ERR_NR)
    }

    /// KEY-SCAN: the shift in D and the key in E, with Z set if the combination is valid.
    pub(super) fn scan_keys(&mut self) -> Option<KeyCombination> {
        const ROW_TIME: u32 = 59;
        let keyboard = self.machine.board.ula.keyboard;
        let mut held = (0..8_u8).flat_map(|row| {
            let columns = keyboard.scan(!(1 << row));
            (0..5_u8)
                .filter(move |column| columns >> column & 1 != 0)
                .map(move |column| (row, column))
        });
        let found = [held.next(), held.next()];
        let third = held.next();
        // The ROM shifts a half-row out as far as each key, and gives up at a third.
        let mut t_states =
            third.map_or(8 * ROW_TIME + 23, |(row, _)| ROW_TIME * u32::from(row) + 50);
        let mut previous = None;
        for (row, column) in found.into_iter().flatten() {
            let skipped = previous.filter(|&(other, _)| other == row);
            t_states += 27 * u32::from(column + 1 - skipped.map_or(0, |(_, last)| last + 1)) + 27;
            previous = Some((row, column));
        }
        self.spend(t_states);

        let to_number = |(row, column): (u8, u8)| KeyNumber(SHIFT.0 - 8 * column - row);
        let [first, second] = found.map(|position| position.map_or(NO_KEY, to_number));
        let (shift, key, a, f) = match (first, second) {
            _ if third.is_some() => (KeyNumber(first.0 + 1), second, CLOBBERED_BYTE, flag::C),
            (key, NO_KEY) => (NO_KEY, key, 0, flag::Z | flag::H),
            (SHIFT | SYMBOL, key) => (first, key, first.0 + 1, after_compare(0, 0)),
            (key, shift) => (shift, key, shift.0, after_compare(shift.0, SYMBOL.0)),
        };
        self.set_af(a, f);
        let cpu = &mut self.machine.cpu;
        cpu.de = u16::from_be_bytes([shift.0, key.0]);
        (cpu.bc, cpu.hl) = match (first, third) {
            (NO_KEY, _) => (0xFEFE, cpu.hl & 0xFF00 | u16::from(SHIFT.0)),
            (_, None) => (0xFEFE, SHIFT.0.into()),
            _ => (CLOBBERED, CLOBBERED),
        };
        (f & flag::Z != 0).then_some(KeyCombination { shift, key })
    }

    /// KEYBOARD: puts a new or repeating key in LAST_K. Returns whether it decoded a new one.
    ///
    /// A record holds a key's main code, its debounce count, the time to its next repeat and its code.
    pub(super) fn read_keyboard(&mut self) -> bool {
        let Some(KeyCombination { shift, key }) = self.scan_keys() else {
            self.spend(28);
            return false;
        };
        let records = [KSTATE + 4, KSTATE];
        self.spend(196);
        for record in records {
            if self.get(record) != FREE {
                self.spend(30);
                if self.add(record + 1, -1) == 0 {
                    self.set(record, FREE);
                }
            }
        }
        let Z80 { bc, de, hl, .. } = &mut self.machine.cpu;
        [*bc, *de, *hl] = [CLOBBERED; 3];
        if shift == NO_KEY && [NO_KEY, SHIFT, SYMBOL].contains(&key) {
            let f = match key {
                SYMBOL => flag::S | after_bit_test(true),
                _ => after_compare(key.0, SHIFT.0),
            };
            self.set_af(key.0, f);
            return false;
        }
        self.set_af(CLOBBERED_BYTE, CLOBBERED_BYTE);
        let main = MAIN_CODES[usize::from(key.0)];
        let holding = |code| records.into_iter().find(|&record| self.get(record) == code);
        let (held_record, free_record) = (holding(main), holding(FREE));
        self.spend(150);
        if let Some(record) = held_record {
            self.set(record + 1, DEBOUNCE);
            if self.add(record + 2, -1) == 0 {
                self.set(record + 2, self.get(REPPER));
                self.inject_key(self.get(record + 3));
                self.spend(85);
            }
        } else if let Some(record) = free_record {
            self.spend(300);
            let [mode, flags] =
                [MODE, FLAGS].map(|variable| self.get(self.to_iy_relative(variable)));
            let code = self.decode(shift, main, mode, flags);
            for (address, byte) in (record..).zip([main, DEBOUNCE, self.get(REPDEL), code]) {
                self.set(address, byte);
            }
            self.inject_key(code);
            return true;
        }
        false
    }

    /// The code of the key `main` in the cursor mode that `mode`, `flags` and FLAGS2 select.
    fn decode(&self, shift: KeyNumber, main: u8, mode: u8, flags: u8) -> u8 {
        let has_caps_lock = self.get(self.to_iy_relative(FLAGS2)) & CAPS_LOCK != 0;
        // Below 0 for K, L and C, 0 for E, and above 0 for G.
        let mode = mode.wrapping_sub(1).cast_signed();
        let (digit, letter) = (main.wrapping_sub(b'0'), main.wrapping_sub(b'A'));
        let is_shifted = u8::from(shift != NO_KEY);
        match (main, mode, shift) {
            (..b'0', ..) | (..=b'9', ..0, NO_KEY) => main,
            (..=b'9', ..0, SYMBOL) => SYMBOL_DIGITS[usize::from(digit)],
            (..=b'9', ..0, _) | (b'0' | b'9', 1.., _) => SHIFTED_DIGITS[usize::from(digit)],
            (..=b'9', 0, SYMBOL) => EXTENDED_SYMBOL_DIGITS[usize::from(digit)],
            // The codes that select paper or ink, and brightness or flashing.
            (..=b'7', 0, _) => 0x10 + digit + 8 * is_shifted,
            (..=b'9', 0, _) => digit - 6 - 2 * is_shifted,
            (..=b'9', 1.., _) => (0x80 + digit % 8) ^ (0x0F * is_shifted),
            (_, ..0, SYMBOL) => SYMBOL_LETTERS[usize::from(letter)],
            (_, ..0, _) if flags & LETTER_MODE == 0 => main + FIRST_KEYWORD,
            (_, ..0, NO_KEY) if !has_caps_lock => main.to_ascii_lowercase(),
            (_, ..0, _) => main,
            (_, 0, NO_KEY) => EXTENDED_LETTERS[usize::from(letter)],
            (_, 0, _) => EXTENDED_SHIFTED_LETTERS[usize::from(letter)],
            (_, 1.., _) => 0x90 + letter,
        }
    }

    fn inject_key(&mut self, code: u8) {
        self.set(LAST_K, code);
        self.set_flag(self.to_iy_relative(FLAGS), NEW_KEY, true);
    }
}
