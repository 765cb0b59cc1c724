//! Each byte of the HLE firmware's state equals the real ROMs', or is reported as missing.

use beamcheck::machines::{Cycles, Fault, HardwareEvent, StopReason};

use super::entry_points::check_overwritten_variables;
use super::files;
use super::pair::{Entry, IDLE_LOOP, Lcg, Pair, Roms, SYS_LINE};

const IDLE: [u8; 3] = [0x4C, 0x00, 0xC0];
const SCREEN: std::ops::Range<u16> = 0x0400..0x07E8;
const NONE: [String; 0] = [];

type Check = fn(&Roms);

pub const CHECKS: [(&str, Check); 16] = [
    ("overwritten_variables", check_overwritten_variables),
    ("start_state", check_start_state),
    ("idle_interrupt", check_idle_interrupt),
    ("rom_bytes", check_rom_bytes),
    ("variables", check_variables),
    ("prompt", check_prompt),
    ("long_call", check_long_call),
    ("unhandled_break", check_unhandled_break),
    ("statement_after_sys", check_statement_after_sys),
    ("run", check_run),
    ("reset", check_reset),
    ("files::without_drive", files::check_calls_without_drive),
    ("files::with_drive", files::check_calls_with_drive),
    ("files::load_with_display", files::check_load_with_display),
    ("files::autostart", files::check_autostart),
    ("files::drive_code", files::check_drive_code),
];

fn check_start_state(roms: &Roms) {
    let pair = Pair::start(roms, SYS_LINE, &IDLE);
    let [actual, expected] = pair.get_registers();
    assert_eq!(actual, expected);
    let vic = [0xD000..=0xD011, 0xD015..=0xD02E];
    let cias = [0xDC00..=0xDC03, 0xDC0E..=0xDC0F, 0xDD00..=0xDD0F];
    let ranges = [&[0x01F7..=0x01FF][..], &vic, &cias].concat();
    assert_eq!(pair.find_differences(ranges.into_iter().flatten()), NONE);
}

/// Programs count on its exact time.
fn check_idle_interrupt(roms: &Roms) {
    let [actual, expected] = Pair::start_idle(roms).call(Entry::Interrupt(0xFF48), [0; 4]);
    assert_eq!(actual.cycles, expected.cycles);
}

fn check_rom_bytes(roms: &Roms) {
    let pair = Pair::start_idle(roms);
    let addresses = || (0xA000..0xC000).chain(0xE000..=0xFFFF);
    assert_eq!(pair.find_differences(addresses()), NONE);
    assert!(!addresses().any(|address| pair.real.lacks_firmware_data(address)));
    for address in [0xECF0, 0xED08, 0xEB81, 0xECB8, 0xFD30, 0xFFD2, 0xFFFF] {
        assert!(!pair.hle.lacks_firmware_data(address));
    }
}

/// At the start, after interrupts, and after printing from wherever the cursor was left.
fn check_variables(roms: &Roms) {
    let programs: [&[u8]; 4] = [
        &[],
        SYS_LINE,
        b"\x15\x08\xE8\x07\x9E (49152) :\x8F HI\0\0\0",
        b"\x09\x08\x01\x00\x8F A\0\x15\x08\x02\x00:\x9E49152\0\0\0",
    ];
    for basic in programs {
        let mut pair = Pair::start(roms, basic, &IDLE);
        assert_eq!(pair.find_variable_differences(), NONE, "{basic:X?}");
        pair.hold_keys(&["Shift", "A"]);
        pair.synchronise(100_000);
        pair.hold_keys(&[]);
        pair.synchronise(100_000);
        pair.stop_interrupts_and_display();
        assert_eq!(pair.find_variable_differences(), NONE, "{basic:X?}");
        for character in *b"A\rB" {
            pair.call(Entry::Subroutine(0xFFD2), [character, 0, 0, 0]);
            assert_eq!(pair.find_variable_differences(), NONE, "{basic:X?}");
        }
    }
}

/// A program that leaves a handler behind returns to a prompt that echoes keys.
fn check_prompt(roms: &Roms) {
    // Clears the screen, points the NMI vector at an RTI, and returns with IRQ masked.
    let code = b"\x20\x44\xE5\xA9\xC1\x8D\x18\x03\x78\x60";
    for basic in [&[], SYS_LINE] {
        let mut pair = Pair::start(roms, basic, code);
        for keys in [&[][..], &["A"], &[], &["Shift", "2"], &[]] {
            pair.hold_keys(keys);
            pair.synchronise(100_000);
        }
        // The blink's countdown restarts with each key, but the two timers are out of phase.
        pair.poke(0xCD, &[0]);
        assert_eq!(pair.find_variable_differences(), NONE);
        assert_eq!(pair.find_differences(SCREEN), NONE);
        assert!(pair.hle.screen_text().contains("READY."));
    }
}

/// With the display on and the timer running, both see interrupts and lose cycles to bad lines.
fn check_long_call(roms: &Roms) {
    let mut pair = Pair::start_idle(roms);
    pair.call(Entry::Subroutine(0xFF84), [0; 4]);
    pair.poke(0xD011, &[0x1B]);
    let [actual, expected] = pair.call(Entry::Subroutine(0xE544), [0; 4]);
    assert!(actual.cycles.abs_diff(expected.cycles) < expected.cycles / 20);
    assert_eq!(pair.get_machines().map(|it| it.peek(0xA2)), [2, 2]);
}

fn check_unhandled_break(roms: &Roms) {
    let address = IDLE_LOOP + 0x100;
    for port in [0x37, 0x36, 0x33] {
        let mut pair = Pair::start_idle(roms);
        pair.poke(address, &[0]);
        pair.poke(1, &[port]);
        let [actual, expected] = pair.call(Entry::Subroutine(address), [0; 4]);
        assert_eq!(
            actual.stop,
            StopReason::Fault(Fault::UnhandledBreak { address })
        );
        assert_eq!(
            expected.hardware_events,
            [HardwareEvent::UnhandledBreak { address }]
        );
    }

    // IOINIT, and the warm start that RUN/STOP and RESTORE make, are no crash.
    let mut pair = Pair::start_idle(roms);
    let [_, real] = pair.call(Entry::Subroutine(0xFF84), [0; 4]);
    assert_eq!(real.hardware_events, []);
    pair.hold_keys(&["Stop"]);
    let [hle, real] = pair.call(Entry::Interrupt(0xFE43), [0; 4]);
    let address = 0xFE66;
    assert_eq!(
        hle.stop,
        StopReason::Fault(Fault::MissingFirmware { address })
    );
    assert_eq!(real.hardware_events, []);
}

/// The HLE firmware stops exactly where the real BASIC does something more.
fn check_statement_after_sys(roms: &Roms) {
    let lines: [(&[u8], bool); 6] = [
        (b"", false),
        (b":\x8F:\x99 7", false),
        (b"::\x80:\x99 7", false),
        (b":\x99 7", true),
        (b"\0\x01\x08\x14\x00\x99 7", true),
        (b",1", true),
    ];
    for (rest, does_more) in lines {
        let basic = [b"\x0C\x08\x0A\x00\x9E49152", rest, &[0; 3]].concat();
        let mut pair = Pair::start(roms, &basic, b"\x4C\x44\xE5");
        let [stop, _] = pair.get_machines().map(|it| it.run(Cycles(200_000), None));
        assert_eq!(pair.real.screen_text().trim() != "READY.", does_more);
        assert_eq!(stop != StopReason::Exit(0), does_more, "{stop:?}");
    }
}

/// The ways in which an unpacker, which has overwritten BASIC's scratch variables, runs a SYS line.
fn check_run(roms: &Roms) {
    let sequences: [&[u8]; 5] = [
        b"\x20\x59\xA6\x4C\xAE\xA7",
        b"\x20\x33\xA5\x20\x59\xA6\x4C\xB1\xA7",
        b"\xA9\x00\x20\x71\xA8\x4C\xAE\xA7",
        b"\x20\x8E\xA6\xA9\x00\x20\x5E\xA6\x4C\xEA\xA7",
        b"\x20\x44\xA6\xA9\x08\x8D\x02\x08\x4C\xAE\xA7",
    ];
    let random = &mut Lcg(5);
    let lines = [SYS_LINE, b"\x0B\x08\x0A\x00\x9E4096\0\0\0"];
    for (code, line) in sequences.into_iter().zip(lines.into_iter().cycle()) {
        let mut pair = Pair::start_idle(roms);
        pair.poke(0x0801, line);
        pair.poke(0x1000, &IDLE);
        pair.poke(0xC100, code);
        let scratch = (0x07..0x13)
            .chain(0x22..0x2B)
            .chain(0x2F..0x37)
            .chain(0x39..0x53);
        for address in scratch
            .chain(0x55..0x68)
            .chain(0x69..0x73)
            .chain(0x030C..0x030F)
        {
            pair.poke(address, &[random.next_byte()]);
        }
        let [actual, expected] = pair.call(Entry::Subroutine(0xC100), [0; 4]);
        assert_eq!([actual.stop, expected.stop], [StopReason::Watchpoint; 2]);
        assert_eq!(pair.find_variable_differences(), NONE, "{code:02X?}");
        assert_eq!(pair.find_differences(0x01F7..0x0200), NONE);
        let [actual_registers, expected_registers] = pair.get_registers();
        assert_eq!(actual_registers, expected_registers);
        let error = actual.cycles.abs_diff(expected.cycles);
        assert!(
            error < expected.cycles / 10,
            "{} for {}",
            actual.cycles,
            expected.cycles
        );
    }
}

/// A reset reaches the code that a signature in RAM names.
fn check_reset(roms: &Roms) {
    let mut pair = Pair::start_idle(roms);
    pair.poke(0x8000, b"\x00\xC0\x00\xC0\xC3\xC2\xCD80");
    let [actual, expected] = pair.call(Entry::Subroutine(0xFCE2), [0xFF; 4]);
    assert_eq!([actual.stop, expected.stop], [StopReason::Watchpoint; 2]);
    assert!(actual.cycles.abs_diff(expected.cycles) < 10);
    let [actual, expected] = pair.get_registers();
    assert_eq!(actual, expected);
}
