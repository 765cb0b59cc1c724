//! The MOS's three keyboard calls: scan, poll with auto-repeat, and wait.

use beamcheck_z80::flag;

use super::console::{EMPTY_DEFINITION, FUNCTION_KEYS};
use super::variables::{
    ANY_KEY_DOWN, BLINK_PERIOD, CAPITALISED, CAPS_LOCK, CONSOLE_FLAGS, CONTROL, CURSOR_CODE,
    FUNCTION_KEY, GRAPH, HAS_KEY, HELD_KEY, KEY_FLAGS, POLLED_KEY, POLLS_TO_REPEAT, REPEAT_DELAY,
    REPEAT_PERIOD, SHIFT, SHOWS_CURSOR,
};
use crate::Fault;
use crate::einstein::firmware_state::Step;
use crate::einstein::psg::{self, COLUMNS, ROWS};
use crate::einstein::state::Einstein;
use crate::z80_firmware::flags::{after_bit_test, after_compare, after_logic};
use crate::z80_firmware::{CLOBBERED, CLOBBERED_BYTE, CallResult};

/// The matrix, row by row, without and with SHIFT.
#[rustfmt::skip]
const CODES: [[[u8; 8]; 2]; 8] = [
    [*b"\0\0\x80\x87\0\r \x1B", *b"\0\0\x88\x8F\0\r \x1B"],
    [*b"IOP[_\n|0",                 *b"IOP{`\x0B\\@"],
    [*b"KL;:]\x049\x85",            *b"KL+*}\x08)\x8D"],
    [*b",./8\x19=^\x84",            *b"<>?(\x1A-~\x8C"],
    [*b"7654321\x83",               *b"'&%$#\"!\x8B"],
    [*b"UYTREWQ\x82",               *b"UYTREWQ\x8A"],
    [*b"JHGFDSA\x81",               *b"JHGFDSA\x89"],
    [*b"MNBVCXZ\x86",               *b"MNBVCXZ\x8E"],
];

// In the first row.
const BREAK_KEY: u8 = 0x01;
const CAPS_LOCK_KEY: u8 = 0x10;
const ALL_ROWS: u8 = 0xFF;

/// The cycles of one keyboard poll in MOS 1.2's key wait, and the number of polls in a step.
const POLL_TIME: u32 = 230;
const POLLS_PER_STEP: u32 = 4;
/// The cycles to enter and leave a nested call.
const INNER_CALL_TIME: u32 = 230;

/// The code of the key at `column` of `row`, and what it adds to the key `flags`.
fn decode(row: usize, column: usize, flags: u8) -> (u8, u8) {
    let is_on = |flag| flags & flag != 0;
    let plain = CODES[row][0][column];
    let is_capitalised = plain.is_ascii_uppercase() && is_on(CAPS_LOCK) && !is_on(GRAPH);
    let code = match CODES[row][usize::from(is_on(SHIFT))][column] {
        code @ 0x80.. => return (code, FUNCTION_KEY),
        0x19 if is_on(CONTROL) => 0x06,
        code @ b'@'.. if is_on(CONTROL) => code & 0x1F,
        code if is_on(SHIFT) || is_capitalised => code,
        code => code.to_ascii_lowercase(),
    };
    let graph_bit = if is_on(GRAPH) { 0x80 } else { 0 };
    (
        code | graph_bit,
        if is_capitalised { CAPITALISED } else { 0 },
    )
}

impl Einstein {
    /// The pressed keys in `rows`. Like the MOS, this reads them through the PSG, so it fails if a
    /// program reverses the PSG's port directions.
    fn read_rows(&mut self, rows: u8) -> u8 {
        self.select_rows(rows);
        self.devices.peripherals.psg.select(COLUMNS as u8);
        let peripherals = &self.devices.peripherals;
        !psg::read_register(&peripherals.psg, peripherals.keyboard)
    }

    fn select_rows(&mut self, rows: u8) {
        self.devices.peripherals.psg.select(ROWS as u8);
        self.devices.peripherals.psg.write(!rows);
    }

    pub(super) fn await_release(&mut self, keys: u8) {
        if self.read_rows(1) & keys != 0 {
            self.spend(POLL_TIME * POLLS_PER_STEP);
            self.schedule(Step::AwaitRelease(keys));
        }
    }

    /// Sets the key flags, and returns the code of the one key that is down: 0 for none or several.
    /// While Break or Caps Lock is down it returns `None`, and `retry` follows their release.
    fn read_key(&mut self, retry: Step) -> CallResult<Option<u8>> {
        let mut flags = self.memory.read(KEY_FLAGS) & CAPS_LOCK;
        let modifiers =
            !self.devices.peripherals.keyboard.buttons() >> 1 & (GRAPH | CONTROL | SHIFT);
        let first_row = self.read_rows(1);
        if first_row & (BREAK_KEY | CAPS_LOCK_KEY) != 0 {
            if first_row & BREAK_KEY == 0 {
                self.memory.write(KEY_FLAGS, flags ^ CAPS_LOCK);
            } else if modifiers & (SHIFT | CONTROL) != 0 {
                return Err(Fault::missing_call(
                    "the restart by Break with the key flags",
                    modifiers,
                ));
            }
            self.schedule(Step::AwaitRelease(BREAK_KEY | CAPS_LOCK_KEY));
            self.schedule(retry);
            return Ok(None);
        }
        flags |= modifiers;
        let (mut code, mut cycles) = (0, 480);
        // In the first row, the last key counts.
        if let Some(column) = first_row.checked_ilog2() {
            let kind;
            (code, kind) = decode(0, column as usize, flags);
            (flags, cycles) = (flags | kind | HAS_KEY | ANY_KEY_DOWN, cycles + 130);
        }
        'scan: for row in 1..8 {
            let keys = self.read_rows(1 << row);
            cycles += 173;
            for column in (0..8).filter(|_| keys != 0) {
                cycles += 69;
                if keys >> column & 1 == 0 {
                    continue;
                }
                if flags & ANY_KEY_DOWN != 0 {
                    (code, flags) = (0, flags & !(HAS_KEY | FUNCTION_KEY));
                    break 'scan;
                }
                let kind;
                (code, kind) = decode(row, column, flags);
                if modifiers & (SHIFT | CONTROL) == SHIFT | CONTROL {
                    (code, flags) = (0, flags | kind & CAPITALISED);
                    break 'scan;
                }
                (flags, cycles) = (flags | kind | HAS_KEY | ANY_KEY_DOWN, cycles + 341);
            }
        }
        self.select_rows(ALL_ROWS);
        self.memory.write(KEY_FLAGS, flags);
        self.spend(cycles);
        Ok(Some(code))
    }

    /// Z is set if there is no key, and also if it is the one that the last poll found.
    pub(super) fn scan_keys(&mut self) -> CallResult {
        let Some(code) = self.read_key(Step::ScanKeys)? else {
            return Ok(());
        };
        let flags = self.memory.read(KEY_FLAGS);
        let has_key = flags & HAS_KEY != 0;
        let cpu = &mut self.cpu;
        (cpu.a, cpu.hl) = (code, HELD_KEY);
        cpu.f = match has_key {
            true => after_compare(code, self.memory.read(HELD_KEY)),
            false => after_bit_test(false),
        };
        // The scan's own counters are left in C and DE.
        let is_complete = has_key || self.devices.peripherals.keyboard.matrix() == 0;
        let is_in_last_row = self.devices.peripherals.keyboard.matrix() >> 56 != 0;
        let (c, de) = if is_complete {
            (if is_in_last_row { 7 } else { 0xFF }, 0x07FF)
        } else {
            (CLOBBERED_BYTE, CLOBBERED)
        };
        let is_graph_alone = is_complete && !has_key && flags & GRAPH != 0;
        let b = if is_graph_alone { 0x80 } else { code };
        (cpu.bc, cpu.de) = (u16::from_be_bytes([b, c]), de);
        Ok(())
    }

    /// Returns a key that is new or due to repeat. The MOS times its auto-repeat by counting polls.
    pub(super) fn poll_keys(&mut self) -> CallResult {
        self.spend(338);
        let mut code = 0;
        if self.read_rows(ALL_ROWS) == 0 {
            self.memory.write(HELD_KEY, 0);
        } else {
            self.spend(INNER_CALL_TIME + 130);
            let Some(key) = self.read_key(Step::PollKeys)? else {
                return Ok(());
            };
            code = self.filter_repeats(key)?;
        }
        let flags = self.memory.read(KEY_FLAGS);
        self.memory.write(KEY_FLAGS, flags & !HAS_KEY);
        self.memory.write(POLLED_KEY, code);
        (self.cpu.a, self.cpu.f) = (code, after_bit_test(flags & HAS_KEY != 0));
        Ok(())
    }

    fn filter_repeats(&mut self, code: u8) -> CallResult<u8> {
        let [held, flags, poll_count] =
            [HELD_KEY, KEY_FLAGS, POLLS_TO_REPEAT].map(|variable| self.memory.read(variable));
        if held != 0 && code == 0 && flags & ANY_KEY_DOWN != 0 {
            return Ok(0);
        }
        // Only the low four bits are compared, so that a change of modifier is not a new key.
        let is_new = held == 0 || code == 0 || (code ^ held) & 0x0F != 0;
        if !is_new && poll_count != 1 {
            self.memory
                .write(POLLS_TO_REPEAT, poll_count.wrapping_sub(1));
            self.memory.write(KEY_FLAGS, flags & !HAS_KEY);
            return Ok(0);
        }
        if !is_new {
            // The MOS scans again.
            self.spend(INNER_CALL_TIME);
            self.read_key(Step::PollKeys)?;
        }
        let delay = self
            .memory
            .read(if is_new { REPEAT_DELAY } else { REPEAT_PERIOD });
        self.memory.write(POLLS_TO_REPEAT, delay);
        self.memory.write(HELD_KEY, code);
        if flags & FUNCTION_KEY == 0 {
            return Ok(code);
        }
        // A function key gives its text, and each starts out with none.
        let number = code & 0x7F;
        if (0..=number)
            .any(|index| self.read_video(FUNCTION_KEYS + u16::from(index)) != EMPTY_DEFINITION)
        {
            return Err(Fault::missing_call("the text of function key", number));
        }
        self.set_video_address(FUNCTION_KEYS + u16::from(number) + 1);
        self.spend(200 * (u32::from(number) + 1));
        Ok(0)
    }

    pub(super) fn start_key_wait(&mut self) -> CallResult {
        let code = self.memory.read(POLLED_KEY);
        if code != 0 {
            self.memory.write(POLLED_KEY, 0);
            (self.cpu.a, self.cpu.f) = (code, after_logic(code));
            self.spend(170);
            return Ok(());
        }
        let hidden = self.read_video(self.cursor()?.text_address());
        self.spend(1_300);
        self.schedule(Step::AwaitKey {
            hidden,
            poll_count: 0,
        });
        Ok(())
    }

    fn draw_cursor(&mut self, hidden: u8, is_shown: bool) -> CallResult {
        let is_shown = is_shown && self.memory.read(CONSOLE_FLAGS) & SHOWS_CURSOR != 0;
        let code = if is_shown {
            self.memory.read(CURSOR_CODE)
        } else {
            hidden
        };
        self.schedule(Step::Draw(self.cursor()?, code));
        Ok(())
    }

    /// Blinks the cursor until a key is down, and then polls.
    pub(super) fn await_key(&mut self, hidden: u8, poll_count: u32) -> CallResult {
        let half_period = 256 * (u32::from(self.memory.read(BLINK_PERIOD).wrapping_sub(1)) + 1);
        if poll_count.is_multiple_of(half_period) {
            self.draw_cursor(hidden, poll_count == 0)?;
        }
        if self.read_rows(ALL_ROWS) == 0 {
            self.memory.write(HELD_KEY, 0);
            self.spend(POLL_TIME * POLLS_PER_STEP);
            let poll_count = (poll_count + POLLS_PER_STEP) % (2 * half_period);
            self.schedule(Step::AwaitKey { hidden, poll_count });
        } else {
            self.spend(POLL_TIME + INNER_CALL_TIME);
            self.draw_cursor(hidden, true)?;
            self.schedule(Step::PollKeys);
            self.schedule(Step::AcceptKey { hidden });
        }
        Ok(())
    }

    pub(super) fn accept_key(&mut self, hidden: u8) -> CallResult {
        if self.cpu.f & flag::Z != 0 {
            self.schedule(Step::AwaitKey {
                hidden,
                poll_count: 0,
            });
            return Ok(());
        }
        self.memory.write(POLLED_KEY, 0);
        self.draw_cursor(hidden, false)
    }
}
