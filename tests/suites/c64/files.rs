//! Differential tests of the file calls. The real ROM reaches the drive through the serial lines,
//! and the HLE firmware by whole bytes, so these also test the drive's handshake.

use beamcheck::machines::{Cycles, Fault, Image, Options, StopReason};

use super::entry_points::{compare_call, compare_untimed_call};
use super::pair::Entry::Subroutine;
use super::pair::{Lcg, Pair, Roms};

const NAME: u16 = 0xC100;
const DATA: u16 = 0x3000;
const NAMES: [&str; 14] = [
    "", "ONE", "ONE", "T*", "NONE", "$", "#", "NEW", "@:NEW", "NEW,W", "TWO,A", "S:NEW", "I", "UI",
];

/// A `.t64` image. Each file is a name, an address and bytes.
fn create_tape(files: &[(&str, u16, &[u8])]) -> Vec<u8> {
    let mut image = b"C64S tape image file".to_vec();
    image.resize(64, 0);
    image[34] = files.len() as u8;
    let mut offset = 64 + 32 * files.len() as u16;
    for &(name, origin, bytes) in files {
        let length = bytes.len() as u16;
        let words = [0x8201, origin, origin + length, 0, offset, 0, 0, 0];
        image.extend(words.map(u16::to_le_bytes).concat());
        image.extend(format!("{name:16}").bytes());
        offset += length;
    }
    image.extend(files.iter().flat_map(|file| file.2));
    image
}

fn create_options() -> Options {
    let bytes = Vec::from_iter((0..300).map(|index| (index * 7) as u8));
    Options {
        disk: Some(create_tape(&[
            ("ONE", DATA, &bytes),
            ("TWO", DATA + 0xF0, &bytes[..20]),
        ])),
        ..Options::default()
    }
}

struct Driver {
    pair: Pair,
    random: Lcg,
    has_drive: bool,
    worst_error: f64,
    failures: Vec<String>,
}

impl Driver {
    /// Compares a call in which the registers without a value are random. Returns whether C is clear.
    fn call(&mut self, address: u16, values: [Option<u8>; 3]) -> bool {
        let [a, x, y] = values.map(|value| value.unwrap_or_else(|| self.random.next_byte()));
        let registers = [a, x, y, self.random.next_byte() & !0x08];
        let file = self.pair.real.peek(0xB7);
        let state = [0xB8, 0xB9, 0xBA, 0x90, 0x9D].map(|at| self.pair.real.peek(at));
        let name = String::from_iter(
            (0..file.into()).map(|at| char::from(self.pair.real.peek(NAME + at))),
        );
        // The messages are printed from another depth of the stack, and a drive takes no time.
        let result = match self.has_drive || state[4] != 0 {
            true => compare_untimed_call(
                &mut self.pair,
                Subroutine(address),
                registers,
                state[4] == 0,
            )
            .map(|()| 0.0),
            false => compare_call(&mut self.pair, Subroutine(address), registers),
        };
        match result {
            Ok(error) => self.worst_error = self.worst_error.max(error),
            Err(problem) => self.failures.push(format!(
                "${address:04X} with {registers:02X?}, {state:02X?} and {name:?}: {problem}"
            )),
        }
        self.pair.get_registers()[1][4] & 1 == 0
    }

    fn call_with(&mut self, address: u16, a: u8) -> bool {
        self.call(address, [Some(a), None, None])
    }

    fn select_file(&mut self) {
        let name = self.random.choose(&NAMES);
        self.pair.poke(NAME, name.as_bytes());
        self.call(0xFFBD, [name.len() as u8, 0x00, 0xC1].map(Some));
        let number = self.random.next_below(13) as u8;
        let device = self.random.choose(&[0, 3, 8, 8, 8, 8, 9]);
        let channel = self.random.choose(&[0, 1, 2, 2, 3, 15, 15, 0xFF]);
        self.call(0xFFBA, [number, device, channel].map(Some));
    }

    /// A file's number, and its device if it is open.
    fn choose_file(&mut self) -> (u8, Option<u8>) {
        let (number, real) = (self.random.next_below(13) as u8, &self.pair.real);
        let index = (0..real.peek(0x98).into()).find(|index| real.peek(0x0259 + index) == number);
        (number, index.map(|index| real.peek(0x0263 + index)))
    }

    fn read_file(&mut self) {
        let (number, device) = self.choose_file();
        // The ROM waits forever for a talker that is absent.
        if device.is_some_and(|device| device > 8 || device == 8 && !self.has_drive) {
            return;
        }
        if self.call(0xFFC6, [None, Some(number), None]) && device != Some(0) {
            for _ in 0..self.random.next_below(30) {
                let address = self.random.choose(&[0xFFCF, 0xFFE4]);
                self.call(address, [None; 3]);
            }
        }
        self.call(0xFFCC, [None; 3]);
    }

    fn write_file(&mut self) {
        let (number, _) = self.choose_file();
        self.call(0xFFC9, [None, Some(number), None]);
        for _ in 0..self.random.next_below(4) {
            let character = self.random.choose(b"IXYZ");
            self.call_with(0xFFD2, character);
        }
        self.call(0xFFCC, [None; 3]);
    }

    fn load_or_save(&mut self) {
        self.select_file();
        let name = self.pair.real.peek(NAME);
        if self.random.next_below(3) == 0 {
            self.pair.poke(0xFB, &DATA.to_le_bytes());
            let length = self.random.choose(&[1, 2, 40]);
            self.call(0xFFD8, [0xFB, length, 0x30].map(Some));
        } else if !b"$#".contains(&name) || self.pair.real.peek(0xB9) == 0 {
            let is_verifying = self.random.choose(&[0, 0, 1]);
            // Both wait forever for the rest of a file of one or two bytes.
            if b"N@S".contains(&name) {
                let [hle, real] = self
                    .pair
                    .clone()
                    .call(Subroutine(0xFFD5), [0, 0x80, 0x30, 0]);
                if let StopReason::Fault(Fault::EndlessWait { .. }) = hle.stop {
                    return assert_eq!(real.stop, StopReason::Time);
                }
            }
            self.call(0xFFD5, [is_verifying, 0x80, 0x30].map(Some));
        }
    }

    /// Sends a command and reads the status, with the calls of the serial bus alone.
    fn use_serial_bus(&mut self) {
        self.pair.poke(0x90, &[0]);
        let device = self.random.choose(&[8, 8, 9]);
        for (address, a) in [
            (0xFFB1, device),
            (0xFF93, 0x6F),
            (0xFFA8, b'U'),
            (0xFFA8, b'I'),
            (0xFFAE, 0),
        ] {
            self.call_with(address, a);
        }
        if self.has_drive && device == 8 {
            self.call_with(0xFFB4, 8);
            self.call_with(0xFF96, 0x6F);
        }
        while self.pair.real.peek(0x90) & 0x40 == 0 {
            self.call(0xFFA5, [None; 3]);
        }
        self.call(0xFFAB, [None; 3]);
    }
}

fn check_file_calls(roms: &Roms, options: Options, operation_count: usize) {
    let mut driver = Driver {
        has_drive: options.disk.is_some(),
        pair: Pair::start_idle_with(roms, options),
        random: Lcg(operation_count as u64),
        worst_error: 0.0,
        failures: Vec::new(),
    };
    for _ in 0..operation_count {
        if driver.failures.len() > 10 {
            break;
        }
        match driver.random.next_below(20) {
            0..6 => {
                driver.select_file();
                driver.call(0xFFC0, [None; 3]);
            }
            6 | 7 => {
                let (number, _) = driver.choose_file();
                driver.call_with(0xFFC3, number);
            }
            8..12 => driver.read_file(),
            12..14 => driver.write_file(),
            14..16 => driver.load_or_save(),
            16 => driver.use_serial_bus(),
            17 => {
                let mode = driver.random.choose(&[0, 0, 0, 0x80, 0xC0]);
                driver.call_with(0xFF90, mode);
            }
            _ => {
                let address = driver
                    .random
                    .choose(&[0xFFB7, 0xFFB7, 0xFFA2, 0xFFA2, 0xFFE7]);
                driver.call(address, [None; 3]);
            }
        }
    }
    println!(
        "file calls: worst timing error {:.1}%",
        100.0 * driver.worst_error
    );
    assert!(driver.failures.is_empty(), "{}", driver.failures.join("\n"));
    assert_eq!(driver.pair.find_variable_differences(), [""; 0]);
}

pub fn check_calls_without_drive(roms: &Roms) {
    check_file_calls(roms, Options::default(), 1000);
}

pub fn check_calls_with_drive(roms: &Roms) {
    check_file_calls(roms, create_options(), 1000);
}

/// With bad lines and interrupts, from the drive and from the tape.
pub fn check_load_with_display(roms: &Roms) {
    for device in [8, 1] {
        let mut pair = Pair::start_idle_with(roms, create_options());
        pair.poke(0xD011, &[0x1B]);
        pair.poke(NAME, b"ONE");
        pair.poke(0xB7, &[3, 1, 1, device, 0x00, 0xC1]);
        pair.call(Subroutine(0xFF84), [0; 4]);
        pair.call(Subroutine(0xFFD5), [0; 4]);
        assert_eq!(
            pair.get_registers().map(|it| [it[1], it[2], it[4] & 1]),
            [[0x2C, 0x31, 0]; 2]
        );
        assert_eq!(pair.find_differences(DATA..DATA + 300), [""; 0]);
        assert_eq!(pair.real.peek(DATA + 299), (299 * 7) as u8);
    }
}

/// Both reach the program with the same stack pointer, after the same messages.
pub fn check_autostart(roms: &Roms) {
    let files: [(u16, &[u8]); 5] = [
        (0x01F8, &[2; 8]),
        (0x0302, b"\x03\x02"),
        (0x0326, b"\x03\x02"),
        (0x0329, b"\x02\x3E"),
        (0x032C, b"\x03\x02"),
    ];
    for (origin, bytes) in files {
        let bytes = &create_tape(&[("A LONG FILE NAME", origin, bytes)]);
        let image = Image::File {
            extension: "t64",
            bytes,
        };
        let pair = Pair::boot(roms, image, Options::default());
        assert_eq!(pair.hle.cpu().pc(), pair.real.cpu().pc(), "{origin:04X}");
        let [actual, expected] = pair.get_registers();
        assert_eq!(actual[3], expected[3], "{origin:04X}");
        let text = pair.hle.screen_text();
        assert!(text.contains("SEARCHING FOR A LONG FILE NAME"));
        assert!(pair.real.screen_text().contains(text.trim()), "{text}");
    }
}

pub fn check_drive_code(roms: &Roms) {
    let mut pair = Pair::start_idle_with(roms, create_options());
    pair.poke(NAME, b"M-E\x00\x05");
    pair.poke(0xB7, &[5, 1, 15, 8, 0x00, 0xC1]);
    let [actual, expected] = pair.call(Subroutine(0xFFC0), [0; 4]);
    assert!(matches!(actual.stop, StopReason::Fault(fault) if fault.to_string().contains("1541")));
    assert_eq!(pair.real.run(Cycles(u64::MAX), None), actual.stop);
    assert_eq!(expected.stop, actual.stop);
}
