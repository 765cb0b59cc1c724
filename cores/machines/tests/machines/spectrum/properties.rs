//! Random code and malformed files.

use beamcheck_machines::{Cycles, Image, Options, StopReason, UlaTiming};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::files::{ram, sna, sna_128k, szx, z80_128k, z80_paged, z80_version_1};
use super::signal::GENERALIZED_BLOCK;
use super::tapes::{tape_basic, tape_block, tape_code, tzx, tzx_turbo_block};
use super::{FRAME, start};
use crate::fixture::{SPECTRUM, SPECTRUM128};
use crate::machine_ext::MachineExt;
use crate::random::{assert_partition_invariant, config};

/// Every address at which the HLE firmware does something.
const ENTRY_POINTS: &[u16] = &[
    0x0008, 0x004D, 0x02C2, 0x031E, 0x0333, 0x053F, 0x0562, 0x05E3, 0x05E7, 0x0B38, 0x0D4D, 0x0DFE,
    0x0E00, 0x0E9B, 0x0E9E, 0x1CAD, 0x1F3E, 0x1F54, 0x2297, 0x22AC, 0x22B0, 0x22B1, 0x0010, 0x0038,
    0x028E, 0x02BF, 0x03B5, 0x0556, 0x0D6B, 0x0DAF, 0x0E44, 0x15F2, 0x15F3, 0x15F4, 0x15FE, 0x1601,
    0x1A1B, 0x1F3D, 0x203C, 0x229B, 0x22AA, 0x22E5, 0x2D2B, 0x2DE3,
];

/// An instruction or two that keeps a program going, and touches the ULA or the HLE firmware.
fn fragment() -> impl Strategy<Value = Vec<u8>> {
    let screen = || (0x4000..0x5B00_u16).prop_map(u16::to_le_bytes);
    prop_oneof![
        8 => (screen(), any::<u8>()).prop_map(|([low, high], a)| vec![0x3E, a, 0x32, low, high]),
        8 => (0..=255_u8).prop_map(|a| vec![0x3E, a, 0xD3, 0xFE]),
        4 => screen().prop_map(|[low, high]| vec![0xDB, 0xFF, 0x32, low, high]),
        4 => (1..=255_u8).prop_map(|count| vec![0x06, count, 0x10, 0xFE]),
        2 => screen().prop_map(|[low, high]| {
            vec![0x11, low, high.min(0x59), 0x01, 0xFF, 0x00, 0xED, 0xB0]
        }),
        2 => (32..=164_u8).prop_map(|code| vec![0x3E, code, 0xD7]),
        1 => Just(vec![0x21, 40, 0, 0x11, 3, 0, 0xCD, 0xB5, 0x03]),
        1 => Just(vec![0xF3, 0xDD, 0xFD, 0x00, 0xFB, 0xFB]),
        1 => Just(vec![0x76]),
        // On a 128K, a bank and a screen are selected, and then written.
        6 => (0x10..0x20_u8, screen()).prop_map(|(paging, [low, high])| {
            vec![0x3E, paging, 0xD3, 0xFD, 0x32, low, high | 0x80]
        }),
    ]
}

fn create_valid_file() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    let loader = "CLEAR VAL \"32767\" : INK 9 : LOAD \"\" CODE 32768.0 : RANDOMIZE USR 32768";
    let tape = [
        tape_basic(10, &[loader]),
        tape_code(0x8000, &[0xCD, 0x56, 0x05, 0x18, 0xFB]),
        tape_block(0, &[1, 2, 3]),
    ];
    select(vec![
        ("sna", sna(&ram())),
        ("z80", z80_version_1(&ram(), true)),
        ("z80", z80_paged(&ram(), 23, 0)),
        ("z80", z80_paged(&ram(), 55, 1234)),
        ("tap", tape.concat()),
        ("sna", sna_128k(0x15)),
        ("z80", z80_128k(54, 4, 0x13)),
        ("szx", szx(2, 0x13)),
        (
            "tzx",
            tzx(&tape.concat(), &[&tzx_turbo_block([900; 5], 50, &[1, 2])]),
        ),
        (
            "tzx",
            tzx(
                &[],
                &[
                    &[0x24, 2, 0],
                    GENERALIZED_BLOCK,
                    &[0x25, 0x23, 1, 0, 0x26, 1, 0, 1, 0],
                ],
            ),
        ),
    ])
}

/// Recomputes a tape's checksums, so that corrupted data reaches the loader.
fn fix_checksums(mut tape: &mut [u8]) {
    while let [low, high, rest @ ..] = tape
        && let Some((block, rest)) =
            rest.split_at_mut_checked(u16::from_le_bytes([*low, *high]).into())
    {
        if let [bytes @ .., checksum] = block {
            *checksum = bytes.iter().fold(0, |sum, byte| sum ^ byte);
        }
        tape = rest;
    }
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn any_split_of_a_program_that_races_the_beam_gives_the_same_frame_and_state(
        fragments in vec(fragment(), 1..60),
        target in select(vec![SPECTRUM, SPECTRUM128]),
        origin in select(vec![0x6000_u16, 0x7FC0, 0x8000]),
        ula in select(vec![UlaTiming::Early, UlaTiming::Late]),
        steps in vec(1..5000_u64, 1..8),
    ) {
        let [low, high] = origin.to_le_bytes();
        let bytes = &[fragments.concat(), vec![0xC3, low, high]].concat();
        let image = Image::Memory { origin, bytes, entry: None };
        let boot_result = target.boot(image, &Options { ula, ..Options::default() }).unwrap();
        assert_partition_invariant(&*boot_result.machine, 3 * FRAME, &steps)?;
    }

    #[test]
    fn any_split_of_random_code_gives_the_same_frame_and_state(
        noise in vec(any::<u8>(), 1021),
        (target, rom_length) in select(vec![(SPECTRUM, 0x4000), (SPECTRUM128, 0x8000)]),
        has_rom in any::<bool>(),
        steps in vec(1..5000_u64, 1..8),
    ) {
        let fill = |length| noise.iter().copied().cycle().take(length).collect::<Vec<_>>();
        let roms = Vec::from_iter(has_rom.then(|| ("basic", fill(rom_length))));
        let mut bytes = sna(&fill(0xC000));
        if rom_length > 0x4000 {
            bytes.extend([&[0x23, 0x81, 0x11, 0], &fill(5 * 0x4000)[..]].concat());
        }
        let image = Image::File { extension: "sna", bytes: &bytes };
        let boot_result = target.boot(image, &Options { roms, ..Options::default() }).unwrap();
        assert_partition_invariant(&*boot_result.machine, 3 * FRAME, &steps)?;
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn hle_firmware_never_panics_on_random_state(
        variables in vec(prop_oneof![0..26_u8, any::<u8>()], 0xB6),
        calls in vec((select(ENTRY_POINTS), 0..24_u8, any::<[u16; 5]>(), 0..16_u32), 1..8),
        keys in vec(select(SPECTRUM.model().keys), 0..3),
    ) {
        let mut machine = start(&[0]);
        machine.write(0x5C00, &variables);
        machine.press(&keys, true);
        for (pc, small, [af, bc, de, sp, iy], shift) in calls {
            machine.change(|cpu| {
                cpu.a = if af & 1 == 0 { small } else { (af >> 8) as u8 };
                (cpu.pc, cpu.bc, cpu.de, cpu.sp, cpu.iy) = (pc, bc >> shift, de, sp, iy);
                cpu.halted = false;
            });
            let until = machine.now() + Cycles(30);
            prop_assert!(machine.run(until, None) != StopReason::Time || machine.now() >= until);
        }
    }

    #[test]
    fn a_malformed_file_is_rejected_or_runs(
        (extension, mut file) in create_valid_file(),
        damage in vec((any::<Index>(), any::<bool>(), any::<u8>()), 0..4),
        cut in proptest::option::weighted(0.2, any::<Index>()),
    ) {
        for (place, in_header, byte) in damage {
            let room = if in_header { file.len().min(100) } else { file.len() };
            file[place.index(room)] = byte;
        }
        file.truncate(cut.map_or(file.len(), |cut| cut.index(file.len())));
        if extension == "tap" {
            fix_checksums(&mut file);
        }
        let is_48k = (SPECTRUM.model().recognises)(Image::File { extension, bytes: &file });
        match (if is_48k { SPECTRUM } else { SPECTRUM128 }).load(extension, &file) {
            Ok(boot_result) => {
                let mut machine = boot_result.machine;
                let stop = machine.run(Cycles(FRAME), None);
                prop_assert!(stop != StopReason::Time || machine.now() >= Cycles(FRAME));
                prop_assert_eq!(machine.screen_text().lines().take(24).count(), 24);
            }
            Err(error) => prop_assert!(error.to_string().len() > 15),
        }
    }
}
