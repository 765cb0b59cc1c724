//! Differential tests of every entry point of the HLE firmware against the real ROMs, on seeded random
//! input: registers, flags, the set of written addresses (and so the stack's depth), memory and time.
//!
//! `--nocapture` prints each one's worst timing error.

use beamcheck::machines::StopReason;

use super::pair::Entry::{self, Handler, Interrupt, Subroutine};
use super::pair::{Lcg, Pair, Roms, Trace, get_model};

const MAX_TIMING_ERROR: f64 = 0.2;
const CARRY: u8 = 0x01;
const DECIMAL: u8 = 0x08;

/// Changes both machines before a call, and may change its A, X, Y and P.
type Prepare = fn(&mut Pair, &mut Lcg, &mut [u8; 4]);

pub struct Case {
    pub name: &'static str,
    entries: &'static [Entry],
    call_count: usize,
    prepare: Prepare,
}

const fn define(
    name: &'static str,
    entries: &'static [Entry],
    call_count: usize,
    prepare: Prepare,
) -> Case {
    Case {
        name,
        entries,
        call_count,
        prepare,
    }
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    define("chrout", &[Subroutine(0xFFD2), Subroutine(0xF1CA), Subroutine(0xE716)], 12_000, prepare_character),
    define("print_text", &[Subroutine(0xAB1E)], 300, prepare_text),
    define("print_number", &[Subroutine(0xBDCD)], 400, prepare_number),
    define("clear", &[Subroutine(0xE544)], 20, prepare_screen_page),
    define("home", &[Subroutine(0xE566)], 100, prepare_screen),
    define("locate_cursor", &[Subroutine(0xE56C), Subroutine(0xEA24)], 200, prepare_row),
    define("plot", &[Subroutine(0xFFF0), Subroutine(0xE50A)], 300, prepare_plot),
    define("screen", &[Subroutine(0xFFED), Subroutine(0xE505)], 20, |_, _, _| {}),
    define("getin", &[Subroutine(0xFFE4), Subroutine(0xF13E)], 200, prepare_key_buffer),
    define("scnkey", &[Subroutine(0xFF9F), Subroutine(0xEA87)], 12_000, prepare_keys),
    define("decode_key", &[Subroutine(0xEB48), Subroutine(0xEAE0)], 1000, prepare_current_key),
    define("stop", &[Subroutine(0xFFE1), Subroutine(0xF6ED)], 200, prepare_stop),
    define("udtim", &[Subroutine(0xFFEA), Subroutine(0xF69B)], 1000, prepare_clock),
    define("rdtim", &[Subroutine(0xFFDE), Subroutine(0xF6DD)], 100, prepare_clock),
    define("settim", &[Subroutine(0xFFDB), Subroutine(0xF6E4)], 100, prepare_clock),
    define("clrchn", &[Subroutine(0xFFCC), Subroutine(0xF333)], 40, prepare_channels),
    define("chrin", &[Subroutine(0xFFCF), Subroutine(0xF157)], 3000, prepare_line),
    define("take_key", &[Subroutine(0xE5B4), Subroutine(0xF142)], 50, prepare_buffered_key),
    define("clear_row", &[Subroutine(0xE9FF)], 50, |_, _, registers| registers[1] %= 25),
    define("reset_editor", &[Subroutine(0xE518), Subroutine(0xE536)], 10, prepare_video),
    define("memory_bounds", &[Subroutine(0xFF99), Subroutine(0xFF9C), Subroutine(0xFFF3), Subroutine(0xF156)], 60, |_, _, _| {}),
    define("vector", &[Subroutine(0xFF8D), Subroutine(0xFD1A)], 20, prepare_vector_table),
    define("ramtas", &[Subroutine(0xFF87), Subroutine(0xFD50)], 2, |_, _, _| {}),
    define("find_cartridge", &[Subroutine(0xFD02)], 30, prepare_nmi),
    define("reset_basic", &[Subroutine(0xE453), Subroutine(0xE3BF)], 20, prepare_memory_bounds),
    define("link_lines", &[Subroutine(0xA533), Subroutine(0xA68E)], 100, prepare_basic_text),
    define("restor", &[Subroutine(0xFF8A), Subroutine(0xFD15)], 10, prepare_vectors),
    define("ioinit", &[Subroutine(0xFF84), Subroutine(0xFDA3), Subroutine(0xFDDD)], 20, prepare_devices),
    define("cint", &[Subroutine(0xFF81), Subroutine(0xFF5B)], 20, prepare_video),
    define("irq", &[Interrupt(0xFF48), Handler(0xEA31), Handler(0xEA34), Handler(0xEA61), Handler(0xEA7B)], 4000, prepare_interrupt),
    define("leave_handler", &[Handler(0xEA7E), Handler(0xEA81), Handler(0xFEBC), Interrupt(0xFEC1)], 40, |_, _, _| {}),
    define("nmi", &[Interrupt(0xFE43), Interrupt(0xFE47), Handler(0xFE4C)], 100, prepare_nmi),
];

impl Case {
    pub fn check(&self, roms: &Roms) -> Result<(), String> {
        let (mut pair, mut random) = (Pair::start_idle(roms), Lcg(self.call_count as u64));
        let mut worst_error: f64 = 0.0;
        for index in 0..self.call_count {
            let entry = self.entries[index % self.entries.len()];
            let mut registers = [(); 4].map(|()| random.next_byte());
            (self.prepare)(&mut pair, &mut random, &mut registers);
            let state = [0xD3, 0xD5, 0xD6, 0x0292].map(|address| pair.real.peek(address));
            let error = compare_call(&mut pair, entry, registers).map_err(|problem| {
                format!(
                    "call {index} of {entry:X?} with {registers:02X?}, cursor {state:?}: {problem}"
                )
            })?;
            worst_error = worst_error.max(error);
        }
        println!(
            "{}: worst timing error {:.1}%",
            self.name,
            100.0 * worst_error
        );
        match pair.find_variable_differences()[..] {
            [] => Ok(()),
            ref differences => Err(differences.join(", ")),
        }
    }
}

/// With one byte of the zero page or of $0280-$02A6 overwritten, a call either does what the ROM's
/// does, or the run says that it cannot.
pub fn check_overwritten_variables(roms: &Roms) {
    const TRIAL_COUNT: usize = 3000;
    let (mut valid, random) = (Pair::start_idle(roms), &mut Lcg(TRIAL_COUNT as u64));
    let mut failures = Vec::new();
    for _ in 0..TRIAL_COUNT {
        let mut registers = [0; 4];
        prepare_character(&mut valid, random, &mut registers);
        valid.call(Subroutine(0xFFD2), registers);
        let (mut pair, value) = (valid.clone(), random.next_byte());
        let (first, count) =
            random.choose(&[(0x02, 0xFE), (0xD1, 6), (0xC5, 0x32), (0x0280, 0x27)]);
        let address = first + random.next_below(count) as u16;
        pair.poke(address, &[value]);
        pair.poke(0xC100, b"AB\rC\0");
        let control = random.choose(&[13, 17, 20, 29, 145, 148, 157, b'A']);
        let (entry, registers) = random.choose(&[
            (0xFFD2, [control, 0, 0, 0]),
            (0xFFD2, [control, 0, 0, 0]),
            (0xAB1E, [0x00, 0, 0xC1, 0]),
            (0xBDCD, [0, control, 0, 0]),
            (0xFFF0, [0, value % 25, 7, 0]),
            (0xFFE4, [0; 4]),
        ]);
        let [trace, _] = pair.clone().call(Subroutine(entry), registers);
        if trace.stop == StopReason::Watchpoint && trace.hardware_events.is_empty() {
            failures.extend(compare_call(&mut pair, Subroutine(entry), registers).err().map(|problem| {
                format!("${entry:04X} with {registers:02X?} and ${value:02X} at ${address:04X}: {problem}")
            }));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Returns the relative error of the time.
pub fn compare_call(pair: &mut Pair, entry: Entry, registers: [u8; 4]) -> Result<f64, String> {
    let [actual, expected] = pair.call(entry, registers);
    compare_effects(pair, &actual, &expected)?;
    let (actual, expected) = (actual.cycles, expected.cycles);
    let error = actual.abs_diff(expected) as f64 / expected as f64;
    (error <= MAX_TIMING_ERROR)
        .then_some(error)
        .ok_or(format!("it took {actual} cycles, not {expected}"))
}

pub fn compare_untimed_call(
    pair: &mut Pair,
    entry: Entry,
    registers: [u8; 4],
    compares_stack_depth: bool,
) -> Result<(), String> {
    let mut traces = pair.call(entry, registers);
    for trace in &mut traces {
        (trace.written).retain(|address| compares_stack_depth || address >> 8 != 1);
    }
    compare_effects(pair, &traces[0], &traces[1])
}

fn compare_effects(pair: &Pair, actual: &Trace, expected: &Trace) -> Result<(), String> {
    let mut problems = pair.find_differences(expected.written.iter().copied());
    if (actual.stop, expected.stop) != (StopReason::Watchpoint, StopReason::Watchpoint)
        || !actual.hardware_events.is_empty()
    {
        let stops = [actual.stop, expected.stop];
        problems.push(format!(
            "it ended with {stops:?} and {:?}",
            actual.hardware_events
        ));
    }
    let [actual_registers, expected_registers] = pair.get_registers();
    if actual_registers != expected_registers {
        problems.push(format!(
            "A, X, Y, S and P are {actual_registers:02X?}, not {expected_registers:02X?}"
        ));
    }
    for address in actual.written.symmetric_difference(&expected.written) {
        let writer = match actual.written.contains(address) {
            true => "the HLE firmware",
            false => "the ROM",
        };
        problems.push(format!("only {writer} writes ${address:04X}"));
    }
    problems.truncate(8);
    problems.is_empty().then_some(()).ok_or(problems.join("; "))
}

fn choose_character(random: &mut Lcg) -> u8 {
    match random.next_below(20) {
        0..4 => random.choose(&[13, 17, 17, 20, 29, 29, 145, 145, 148, 157]),
        4..7 => random.next_byte(),
        7 => b' ',
        _ => b'A' + random.next_below(26) as u8,
    }
}

fn prepare_character(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    if random.next_below(12) == 0 {
        // Near the ends of rows and of the screen.
        let row = [0, 1, 22, 23, 24, 24, random.next_below(25) as u8];
        let position = [
            0,
            random.choose(&row),
            random.choose(&[0, 1, 37, 38, 39]),
            0,
        ];
        pair.call(Subroutine(0xFFF0), position);
        pair.poke(0x0292, &[random.choose(&[0, 0, 1])]);
        pair.poke(0xD4, &[0]);
    }
    let is_slowed = random.next_below(100) == 0;
    pair.hold_keys(if is_slowed { &["Control"] } else { &[] });
    registers[0] = choose_character(random);
    registers[3] &= !DECIMAL;
}

/// Prints some text, which makes lines of 80.
fn prepare_screen(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    for _ in 0..random.next_below(60) {
        pair.call(Subroutine(0xFFD2), [choose_character(random), 0, 0, 0]);
    }
    registers[3] &= !DECIMAL;
}

fn prepare_screen_page(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    prepare_screen(pair, random, registers);
    pair.poke(0x0288, &[random.choose(&[0x04, 0x0C, 0x44, 0x8C, 0xCC])]);
}

fn prepare_row(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    pair.call(Subroutine(0xFFF0), [0, random.next_below(25) as u8, 0, 0]);
    prepare_screen(pair, random, registers);
    pair.poke(0xD3, &[random.next_below(40) as u8]);
    pair.poke(0xD6, &[random.next_below(25) as u8]);
}

fn prepare_plot(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    prepare_screen(pair, random, registers);
    if registers[3] & CARRY == 0 {
        (registers[1], registers[2]) = (registers[1] % 25, registers[2] % 40);
    }
}

fn prepare_text(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    let length = random.choose(&[0, 0, 1, 2, 10, 30, 60, 255]);
    let characters = std::iter::repeat_with(|| choose_character(random));
    let mut text = Vec::from_iter(characters.filter(|it| !b"\0\"".contains(it)).take(length));
    text.push(random.choose(b"\0\""));
    let address = match length {
        ..=60 if random.next_below(3) == 0 => 0x0210,
        ..=2 if random.next_below(3) == 0 => 0x00FB,
        _ => random.choose(&[0x2000, 0xC100]) + u16::from(random.next_byte()),
    };
    pair.poke(address, &text);
    [registers[0], registers[2]] = address.to_le_bytes();
    registers[3] &= !DECIMAL;
}

fn prepare_number(_: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    let limit = random.choose(&[2, 10, 100, 1000, 10_000, 65_536]);
    [registers[1], registers[0]] = (random.next_below(limit) as u16).to_le_bytes();
    registers[3] &= !DECIMAL;
}

fn prepare_key_buffer(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    pair.poke(0x0277, &[(); 10].map(|()| random.next_byte()));
    pair.poke(0xC6, &[random.choose(&[0, 0, 1, 1, 2, 5, 10])]);
}

/// Holds a set of keys for long enough to repeat. RESTORE, which is last, is left out.
fn prepare_keys(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    if random.next_below(12) == 0 {
        let keys = get_model().keys.split_last().unwrap().1;
        let mut held = Vec::from_iter((0..random.next_below(3)).map(|_| random.choose(keys)));
        let modifiers = ["Shift", "Commodore", "Control", "Space", "CursorDown"];
        held.extend(modifiers.iter().filter(|_| random.next_below(5) == 0));
        pair.hold_keys(&held);
        pair.poke(0x028A, &[random.choose(&[0, 0, 0x40, 0x80, 0xC0])]);
        pair.poke(0x0291, &[random.choose(&[0, 0x80])]);
    }
    if random.next_below(4) == 0 {
        pair.poke(0xC6, &[random.choose(&[0, 0, 0, 9, 10])]);
    }
}

fn prepare_current_key(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    if random.next_below(4) == 0 {
        pair.poke(0xCB, &[random.next_below(65) as u8]);
        pair.poke(0x028D, &[random.next_below(8) as u8]);
        pair.poke(0xC6, &[0]);
    }
    pair.poke(0xF5, &[0x81, 0xEB]);
}

fn prepare_stop(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    prepare_key_buffer(pair, random, registers);
    pair.poke(0x91, &[random.choose(&[0x7F, 0xFF, registers[0]])]);
}

fn prepare_clock(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    let [high, middle, low, _] = *registers;
    let bytes = [[0, 0x4F, high], [0x1A, 0xFF, middle], [0, 0xFF, low]];
    pair.poke(0xA0, &bytes.map(|choices| random.choose(&choices)));
    let keys = ["Stop", "Shift", "RightShift", "Q", "A", "Fire1"].into_iter();
    pair.hold_keys(&Vec::from_iter(keys.filter(|_| random.next_below(3) == 0)));
    pair.poke(0xDC00, &[random.choose(&[0x7F, 0x7F, 0x00, 0xFF])]);
}

fn prepare_channels(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    pair.poke(0x99, &[(); 2].map(|()| random.next_below(4) as u8));
}

/// Types a line whenever the last has been read, or else reads from the screen.
fn prepare_line(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    if pair.real.peek(0xD0) == 0 {
        pair.call(Subroutine(0xFFD2), [b'\r', 0, 0, 0]);
        prepare_screen(pair, random, registers);
        let mut keys = Vec::from_iter((0..random.next_below(9)).map(|_| choose_character(random)));
        keys.push(b'\r');
        pair.poke(0x0277, &keys);
        pair.poke(0xC6, &[keys.len() as u8]);
        pair.poke(0x99, &[random.choose(&[0, 0, 0, 3])]);
    }
    registers[3] &= !DECIMAL;
}

fn prepare_buffered_key(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    prepare_key_buffer(pair, random, registers);
    pair.poke(0xC6, &[random.choose(&[1, 2, 10])]);
}

fn prepare_vector_table(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    prepare_vectors(pair, random, registers);
    registers[2] = 0xC1;
    pair.poke(
        0xC100 + u16::from(registers[1]),
        &[(); 32].map(|()| random.next_byte()),
    );
}

fn prepare_memory_bounds(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    pair.poke(
        0x0281,
        &[
            random.choose(&[0, 0x7F, 0xFF]),
            0x08,
            random.next_byte(),
            0x90,
        ],
    );
}

fn prepare_basic_text(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    let mut text = Vec::new();
    for _ in 0..random.next_below(5) {
        text.extend([0, 1, random.next_byte(), 0]);
        text.extend((0..=random.next_below(200)).map(|_| random.next_byte().max(1)));
        text.push(0);
    }
    let start: u16 = random.choose(&[0x0801, 0x1000, 0x7F01]);
    pair.poke(start, &[&text[..], &[0, 0]].concat());
    pair.poke(0x2B, &start.to_le_bytes());
    registers[3] &= !DECIMAL;
}

fn prepare_vectors(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    pair.poke(0x0314, &[(); 32].map(|()| random.next_byte()));
}

fn prepare_devices(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    pair.poke(0x02A6, &[random.choose(&[0, 1])]);
    for port in [0xDC00, 0xDD00] {
        pair.poke(port, &[(); 4].map(|()| random.next_byte()));
    }
    // The call starts the timer, whose interrupt would come at different times.
    registers[3] |= 0x04;
}

fn prepare_video(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    pair.stop_interrupts_and_display();
    pair.poke(0xD01B, &[(); 20].map(|()| random.next_byte()));
    pair.synchronise(random.next_below(19_000) as u64);
    registers[3] = registers[3] & !DECIMAL | 0x04;
}

fn prepare_interrupt(pair: &mut Pair, random: &mut Lcg, registers: &mut [u8; 4]) {
    prepare_keys(pair, random, registers);
    if random.next_below(30) == 0 {
        pair.call(Subroutine(0xFFD2), [choose_character(random), 0, 0, 0]);
        pair.poke(0xCC, &[random.choose(&[0, 0, 1])]);
        pair.poke(0xC0, &[random.choose(&[0, 1])]);
        // As an output, the recorder's sense line can be low.
        pair.poke(
            0,
            &[random.choose(&[0x2F, 0x3F]), random.choose(&[0x37, 0x07])],
        );
    }
}

fn prepare_nmi(pair: &mut Pair, random: &mut Lcg, _: &mut [u8; 4]) {
    pair.hold_keys(&[random.choose(&["Q", "A", "Space"])]);
    pair.poke(0x02A1, &[random.choose(&[0, 0x81])]);
    // A cartridge's signature, or part of one, and a vector to the end of the handler.
    pair.poke(0x8002, b"\xBC\xFE\xC3\xC2\xCD80");
    pair.poke(random.choose(&[0x8004, 0x8008, 0x8009]), &[0]);
}
