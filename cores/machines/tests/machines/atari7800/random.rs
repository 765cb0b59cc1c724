//! Random cartridges: tested against a simulation of MARIA's logic, and under any partition of time.

use proptest::prelude::*;
use rstest::rstest;
use sha2::{Digest, Sha256};

use super::cartridges::{a78, insert};
use crate::machine_ext::MachineExt;
use crate::random::{Lcg, assert_partition_invariant, config, state};
use crate::snapshots::compute_hash;

/// What a cartridge does besides writing colours, CTRL, graphics in RAM and the slow chips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stress {
    Overruns,
    Interrupts,
    Wsync,
}

/// A 48K cartridge with random lists, whose code waits for a frame and then runs straight on
/// through it. An error of one clock moves the edge of a colour.
fn cartridge(seed: u64, kind: Stress) -> Vec<u8> {
    let rng = &mut Lcg(seed);
    let mut memory = Vec::from_iter((0..0x1_0000).map(|_| rng.byte()));
    let mut put =
        |address: usize, bytes: &[u8]| memory[address..][..bytes.len()].copy_from_slice(bytes);

    let (max_objects, max_width) = if kind == Stress::Overruns {
        (20, 31)
    } else {
        (6, 6)
    };
    for list in 0..32 {
        let objects = (0..rng.below(max_objects)).flat_map(|_| {
            let page = rng.pick(&[0x18, 0x80, 0x87, 0x8F, 0x90, 0x9C, 0xA7]);
            let low = rng.pick(&[0, 100, 253]);
            let style = rng.byte() & 0xE0 | (31 - rng.below(max_width)) as u8;
            match rng.below(2) {
                0 => vec![low, style, page, rng.byte()],
                _ => vec![low, rng.byte() & 0xA0 | 0x40, page, style, rng.byte()],
            }
        });
        put(
            0x4000 + list * 0x100,
            &Vec::from_iter(objects.chain([0, 0])),
        );
    }
    for zone in 0..250 {
        let flags = rng.byte()
            & if kind == Stress::Interrupts {
                0xE7
            } else {
                0x67
            };
        put(0x6000 + 3 * zone, &[flags, 0x40 + rng.below(32) as u8, 0]);
    }

    let store = |address: u8, value: u8| vec![0xA9, value, 0x85, address];
    // LDX #$FF; TXS; CLD; LDY #0; BIT $80
    let mut code = vec![0xA2, 0xFF, 0x9A, 0xD8, 0xA0, 0x00, 0x24, 0x80];
    for address in (0x20..0x40).filter(|address| address % 4 != 0) {
        code.extend(store(address, rng.byte()));
    }
    code.extend([store(0x20, 0), store(0x2C, 0x60), store(0x30, 0)].concat());
    code.extend(store(0x34, rng.pick(&[0x80, 0x84, 0x8C])));
    // Wait for MSTAT to fall and rise, then STA WSYNC.
    code.extend([0x24, 0x28, 0x30, 0xFC, 0x24, 0x28, 0x10, 0xFC, 0x85, 0x24]);
    code.extend(store(0x3C, 0x40));
    while code.len() < 16_000 {
        code.extend(match rng.below(100) {
            0..15 => store(0x20, rng.byte()),
            15..20 => store(0x21 + (rng.byte() & 0x1C) + rng.below(3) as u8, rng.byte()),
            20..22 => store(0x3C, rng.byte() & 0x9F | 0x40),
            // BIT INPT4; INC AUDV0; BIT SWCHA
            22..32 => rng
                .pick(&[&[0x24, 0x0C][..], &[0xE6, 0x19], &[0x2C, 0x80, 0x02]])
                .to_vec(),
            // INC of a graphics byte
            32..44 => vec![0xEE, rng.byte() & 3, 0x18 + (rng.byte() & 7)],
            44 if kind == Stress::Wsync => vec![0x85, 0x24],
            // NOP; PHA and PLA; INC $90
            _ => rng
                .pick(&[&[0xEA][..], &[0x48, 0x68], &[0xE6, 0x90]])
                .to_vec(),
        });
    }
    let [low, high] = (0xC000 + code.len() as u16).to_le_bytes();
    code.extend([0x4C, low, high]);
    put(0xC000, &code);
    // INY; STY BACKGRND; RTI; and the vectors
    put(0xFFF6, &[0xC8, 0x84, 0x20, 0x40, 0xF6, 0xFF, 0x00, 0xC0]);
    memory.split_off(0x4000)
}

/// The hashes are of the MiSTer core's MARIA (f6ebb62f) under Verilator, with floooh/chips' 6502.
/// Its CPU clock starts half a cycle from ours, so there the `BIT $80` was a slow `BIT $02`.
#[rstest]
#[case(
    1,
    Stress::Overruns,
    "c534ce2aa1e8202e2b2cf5808e046c4e52ff954a840260ea2d67ab70ba9c1af2"
)]
#[case(
    2,
    Stress::Overruns,
    "ef30a891d09ee056b66a5f936f434d1e3ab17318d8120e5e7031ab48c6b88ed8"
)]
#[case(
    3,
    Stress::Interrupts,
    "9b08db31727aa00b7f0e3ce75e56a3cbf77041434f1635ef73f7b07343399436"
)]
#[case(
    4,
    Stress::Interrupts,
    "fc0acc16f9c6659347fdf080b97c90971aaa6a50327c564e0e4288f95c56e8a9"
)]
#[case(
    5,
    Stress::Wsync,
    "bd4455b60855eabe3d990132317b797c4a9fbcf608b85bf5959fc6c5ecad1666"
)]
#[case(
    6,
    Stress::Wsync,
    "f0672edb91746077748eeb8629a447b18aae52ade2d25977662d936fe3fe8875"
)]
fn the_second_frame_matches_the_simulation(
    #[case] seed: u64,
    #[case] kind: Stress,
    #[case] hash: &str,
) {
    let mut machine = insert(&cartridge(seed, kind));
    machine.run_frames(2);
    assert_eq!(format!("{:x}", Sha256::digest(machine.display())), hash);
}

/// Any bytes at all, but few that jam, and many that address the chips.
fn noise(seed: u64) -> Vec<u8> {
    let rng = &mut Lcg(seed);
    let bytes = (0..0x2_0000).map(|_| match rng.byte() {
        jam if jam & 0x0F == 2 && rng.below(400) > 0 => rng.pick(&[0x85, 0x3C, 0x24, 0x28]),
        byte => byte,
    });
    bytes.collect()
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn neither_partition_nor_watchpoints_change_the_outcome(
        seed: u64,
        kind in prop::option::of(prop::sample::select(vec![Stress::Overruns, Stress::Interrupts, Stress::Wsync])),
        step in 2..500u64,
    ) {
        let machine = insert(&kind.map_or_else(|| noise(seed), |kind| cartridge(seed, kind)));
        assert_partition_invariant(&*machine, 100_000, &[step])?;
    }
}

/// Stores to the mappers' registers, cartridge RAM and the POKEYs, and reads them into colours and
/// graphics. Every 4K of the ROM is the same but for its first byte, so a bank switch leaves the
/// code in place.
fn generate_banked_cartridge(seed: u64, type_bits: u16, kilobytes: usize) -> Vec<u8> {
    let rng = &mut Lcg(seed);
    let mut block = vec![0; 0x1000];
    // Zones of 16 lines with an interrupt, and their list: graphics from $4000 and $A000.
    block[0x10..0x4C].copy_from_slice(&[0x8F, 0xF0, 0x60].repeat(20));
    block[0x60..0x68].copy_from_slice(&[0x00, 0x1C, 0x40, 10, 0x00, 0x1E, 0xA0, 40]);
    let store = |address: u16, value| vec![0xA9, value, 0x8D, address as u8, (address >> 8) as u8];
    let mut code = vec![0xA2, 0xFF, 0x9A, 0xD8];
    let start_up = [
        (0x01, 7),
        (0x2C, 0xF0),
        (0x30, 0x10),
        (0x3C, 0x40),
        (0x22, 0x44),
    ];
    code.extend(
        start_up
            .into_iter()
            .flat_map(|(address, value)| store(address, value)),
    );
    while code.len() < 0xE00 {
        let pokey = rng.pick(&[0x0440, 0x0450, 0x0800, 0x4000]);
        code.extend(match rng.below(12) {
            0 => store(
                rng.pick(&[0x8000, 0xFF81, 0xFF86, 0xC000, 0x4100]),
                rng.byte(),
            ),
            1 => store(pokey + rng.below(10) as u16, rng.byte() & 0x73),
            2 => store(pokey + 0x0F, rng.pick(&[0, 3, 3, 3, 0x8B])),
            3 | 4 => [store(pokey + 0x0E, rng.byte() & 7), vec![0x58]].concat(),
            5 | 6 => {
                let address = rng.pick(&[pokey + 0x0A, pokey + 0x0E, 0x4000, 0xA000]);
                vec![0xAD, address as u8, (address >> 8) as u8, 0x85, 0x21]
            }
            // STA WSYNC; BIT SWCHA; SEI; INC $90
            _ => (rng.pick(&[
                &[0x85, 0x24][..],
                &[0x2C, 0x80, 0x02],
                &[0x78],
                &[0xE6, 0x90],
            ]))
            .to_vec(),
        });
    }
    code.extend([0x4C, 0x00, 0xF1]);
    block[0x100..][..code.len()].copy_from_slice(&code);
    // IRQ: PLA; ORA #4; PHA, so that it returns masked. NMI: INY; STY BACKGRND; RTI. The vectors.
    block[0xFF2..].copy_from_slice(&[
        0x68, 0x09, 0x04, 0x48, 0xC8, 0x84, 0x20, 0x40, 0xF6, 0xFF, 0x00, 0xF1, 0xF2, 0xFF,
    ]);
    let mut file = a78(type_bits, kilobytes);
    // Version 3, with every POKEY connected to IRQ.
    (file[0], file[62]) = (3, 0x17);
    for chunk in file[128..].chunks_mut(block.len()) {
        block[0] = rng.byte();
        chunk.copy_from_slice(&block);
    }
    file
}

#[rstest]
#[case::two_pokeys(0x0440, 32)]
#[case::pokey_at_4000(0x0003, 128)]
#[case::mirrored_ram(0x8080, 32)]
#[case::banked_ram(0x0062, 128)]
#[case::activision(0x0140, 128)]
#[case::absolute(0x0200, 64)]
#[case::flat_bankset(0x2001, 104)]
#[case::bankset_with_ram(0xE002, 256)]
fn neither_partition_nor_snapshots_change_a_banked_cartridge(
    #[case] type_bits: u16,
    #[case] kilobytes: usize,
) {
    proptest!(config(4), |(seed: u64, step in 2..500u64, saved_at in 1..40_000u64)| {
        let mut reference = insert(&generate_banked_cartridge(seed, type_bits, kilobytes));
        assert_partition_invariant(&*reference, 70_000, &[step])?;

        let mut restored = reference.clone_boxed();
        reference.run_until(saved_at);
        (1..=saved_at).step_by(step as usize).for_each(|time| restored.run_until(time));
        restored.run_until(saved_at);
        prop_assert_eq!(compute_hash(&*restored), compute_hash(&*reference));
        restored.run_for(10_000 + step);
        restored.restore(&reference.snapshot());
        prop_assert_eq!(compute_hash(&*restored), compute_hash(&*reference));
        reference.run_frames(2);
        restored.run_frames(2);
        prop_assert!(state(&*restored) == state(&*reference));
    });
}
