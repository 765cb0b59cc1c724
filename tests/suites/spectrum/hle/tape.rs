//! The tape routines of the HLE firmware, and those of the real ROM as it reads a signal.

use std::path::Path;

use beamcheck::machines::Cycles;
use beamcheck_z80::{Z80, flag};
use proptest::sample::select;

use super::super::tapes::{tape_basic, tape_block, tape_code, tzx};
use super::{IDLE, IDLE_CODE, SYSTEM_RAM, boot_on, context};
use crate::z80_calls::{
    Pair, TestResult, assert_same, assert_same_memory, assert_same_registers, copy, for_all,
    poke_all, run_call, with_registers, z80,
};

const STACK: u16 = 0xBFE0;

/// A pair at the idle program, with these blocks left on the HLE firmware's tape and on the ROM's.
fn boot_with_blocks(rom: &Path, blocks: [&[u8]; 2]) -> Result<Pair, libtest_mimic::Failed> {
    let basic = tape_basic(10, &["CLEAR 32767 : LOAD \"\" CODE : RANDOMIZE USR 32768"]);
    let loader = [basic, tape_code(IDLE, &IDLE_CODE)].concat();
    let boot = |side: usize| boot_on("a.tzx", &tzx(&loader, &[blocks[side]]), rom, side == 1);
    let mut pair = [boot(0)?, boot(1)?];
    poke_all(&mut pair, STACK, &IDLE.to_le_bytes());
    Ok(pair)
}

fn create_call(pair: &Pair, pc: u16, registers: [u16; 9]) -> Z80 {
    let cpu = with_registers(z80(&*pair[0]), registers);
    Z80 {
        pc,
        sp: STACK,
        iff1: false,
        iff2: false,
        ..cpu
    }
}

/// LD-EDGE gives the same counts at the same T-states, call after call.
pub fn edges(rom: &Path) -> TestResult {
    let lengths = (0..255_u16).map(|index| 400 + index * 97 % 2500);
    let block = Vec::from_iter(
        [0x13, 255]
            .into_iter()
            .chain(lengths.flat_map(u16::to_le_bytes)),
    );
    let booted = boot_with_blocks(rom, [&block; 2])?;
    let space = beamcheck::program::find_model("spectrum48")?
        .key("Space")
        .ok_or("no such key")?;
    let call = (
        select(&[0x05E3, 0x05E7][..]),
        context(),
        proptest::bool::weighted(0.1),
    );
    for_all(20, proptest::collection::vec(call, 100), |calls| {
        let mut pair = copy(&booted);
        for (pc, context, is_pressed) in calls {
            let cpu = create_call(&pair, pc, context.registers);
            let ends = pair.each_mut().map(|machine| {
                machine.set_key(space, is_pressed);
                run_call(&mut **machine, cpu, &[IDLE])
            });
            assert_same(
                "the time",
                ends.each_ref().map(|end| (end.stop, end.cycles)),
            )?;
            assert_same("BC", ends.each_ref().map(|end| end.cpu.bc))?;
            assert_same_registers(cpu, ends.map(|end| end.cpu))?;
        }
        assert_same(
            "the border",
            pair.each_ref().map(|machine| {
                machine
                    .framebuffer()
                    .map(|frame| frame.pixels[..352 * 48].to_vec())
            }),
        )
    })
}

/// The ROM's block is split into a tone, pulses and pure data, so that it can only be played.
pub fn load_bytes(rom: &Path) -> TestResult {
    let data = tape_block(0xFF, &[0x12, 0x34, 0x56]);
    let standard = [&[0x10, 100, 0], &data[..]].concat();
    let leader = [
        0x12, 0x78, 0x08, 0x97, 0x0C, 0x13, 2, 0x9B, 0x02, 0xDF, 0x02,
    ];
    let split = [
        &leader[..],
        &[0x14, 0x57, 0x03, 0xAE, 0x06, 8, 100, 0, 5, 0, 0],
        &data[2..],
    ]
    .concat();
    let booted = boot_with_blocks(rom, [&standard, &split])?;
    // The entry point, the flag byte, whether it loads or verifies, and the length.
    for (pc, flag_byte, carry, length) in [
        (0x0556, 0xFF, flag::C, 3),
        (0x0562, 0xFF, flag::C, 3),
        (0x0556, 0xFF, flag::C, 2),
        (0x0556, 0x00, flag::C, 3),
        (0x0556, 0xFF, 0, 3),
    ] {
        let mut pair = copy(&booted);
        let af = u16::from_be_bytes([flag_byte, carry]);
        let cpu = create_call(&pair, pc, [af, 1, length, 2, af, 3, 4, 5, 0x4000]);
        let ends = pair
            .each_mut()
            .map(|machine| run_call(&mut **machine, cpu, &[IDLE]));
        if ends[1].cycles < 3_000_000 {
            return Err("the ROM did not read the signal".into());
        }
        assert_same(
            "carry",
            ends.each_ref().map(|end| (end.stop, end.cpu.f & flag::C)),
        )?;
        assert_same_registers(cpu, ends.map(|end| end.cpu))?;
        assert_same_memory(&pair, SYSTEM_RAM.take(16))?;
    }
    let mut pair = booted;
    let cpu = create_call(&pair, 0x053F, [0x1235; 9]);
    let ends = pair.each_mut().map(|machine| {
        machine.run(Cycles(1000), None);
        run_call(&mut **machine, cpu, &[IDLE]).cpu
    });
    assert_same_registers(cpu, ends)
}
