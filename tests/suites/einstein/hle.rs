//! A differential test of the HLE firmware and a real MOS, with the same calls and keys.

use std::path::Path;

use beamcheck::Program;
use beamcheck::machines::{Cycles, StopReason};
use beamcheck_z80::Z80;
use libtest_mimic::{Failed, Trial};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{MOS, options};
use crate::external_data::trial;
use crate::z80_calls::{
    Pair, TestResult, Timings, assert_same, assert_same_memory, assert_same_registers, copy,
    describe_call_failure, for_all, poke_all, run_call, synchronise, with_registers, z80,
};

const CALLER: u16 = 0x9000;
const FONT: std::ops::Range<usize> = 0x1800..0x2000;
const VARIABLES: std::ops::RangeInclusive<u16> = 0xFB00..=0xFFFF;
const CLOCK: u16 = 0xFB8C;

type Check = fn(&Pair) -> TestResult;

pub fn trials() -> Vec<Trial> {
    let checks: [(&str, Check); 7] = [
        ("start_state", start_state),
        ("screen_calls", screen_calls),
        ("keyboard_calls", keyboard_calls),
        ("cursor", cursor),
        ("c_runtime", compare_c_runtime),
        ("clock", clock),
        ("interrupts_during_a_call", interrupts_during_a_call),
    ];
    let named = |(name, check): (&str, Check)| {
        trial(format!("einstein::hle::{name}"), [MOS], move |[mos]| {
            check(&boot(&mos)?)
        })
    };
    checks.map(named).into()
}

/// The fonts differ, so the HLE firmware is given the real one.
fn boot(mos: &Path) -> Result<Pair, Failed> {
    let start = |mos| -> Result<_, Failed> {
        let program = Program::from_binary("a.com", vec![0x76, 0x18, 0xFD], &options(mos)?)?;
        Ok(program.machine().clone_boxed())
    };
    let mut pair = [start(None)?, start(Some(mos))?];
    let (initial, font) = (z80(&*pair[0]), pair[1].video_memory()[FONT].to_vec());
    poke_all(&mut pair, CALLER, &[0xCF, 0xC3]);
    for (bc, a) in (FONT.start as u16..).zip(font) {
        for machine in &mut pair {
            let cpu = Z80 {
                pc: CALLER,
                a,
                bc,
                iff1: false,
                ..initial
            };
            run_call(&mut **machine, cpu, &[CALLER + 2]);
        }
    }
    Ok(pair)
}

/// The state of the chips, apart from the VDP's status, which depends on the time.
fn assert_same_chips(pair: &Pair) -> TestResult {
    let [ours, real] = pair.each_ref().map(|machine| machine.video_memory());
    if let Some(address) = (0..ours.len()).find(|&address| ours[address] != real[address]) {
        assert_same(
            &format!("video memory at ${address:04X}"),
            [ours[address], real[address]],
        )?;
    }
    for (ours, real) in pair[0]
        .state_variables()
        .into_iter()
        .zip(pair[1].state_variables())
    {
        if ours.name != "vdp.status" {
            assert_same(ours.name, [ours.value, real.value])?;
        }
    }
    Ok(())
}

/// Makes the MCAL that `code` names on both machines, with interrupts off, and compares all that they leave.
fn compare_call(
    pair: &mut Pair,
    timings: &Timings,
    kind: &str,
    code: &[u8],
    registers: [u16; 9],
) -> TestResult {
    let cpu = with_registers(z80(&*pair[0]), registers);
    let cpu = Z80 {
        pc: CALLER,
        sp: 0xE000,
        iff1: false,
        iff2: false,
        ..cpu
    };
    poke_all(pair, CALLER, &[&[0xCF], code].concat());
    poke_all(pair, 0xDFC0, &[0xAA; 0x42]);
    let end = CALLER + 1 + code.len() as u16;
    let [ours, real] = pair
        .each_mut()
        .map(|machine| run_call(&mut **machine, cpu, &[end]));
    // The last access to VRAM may still be waiting for its slot.
    synchronise(pair, 0x0101, 100);
    let compare = || {
        assert_same("the end", [&ours, &real].map(|end| (end.stop, end.cpu.pc)))?;
        assert_same_registers(cpu, [ours.cpu, real.cpu])?;
        assert_same_memory(pair, VARIABLES.chain(0xDFC0..0xE002))?;
        assert_same_chips(pair)
    };
    timings.record(kind, [ours.cycles, real.cycles]);
    compare().map_err(|failed| describe_call_failure(kind, cpu, &failed))
}

fn start_state(pair: &Pair) -> TestResult {
    assert_same_memory(pair, (0..0x100).chain(0xEC00..=u16::MAX))?;
    assert_same_chips(pair)?;
    // OUT ($24),A pages the ROM in.
    let mut paged = copy(pair);
    poke_all(&mut paged, CALLER, &[0xD3, 0x24]);
    for machine in &mut paged {
        let cpu = Z80 {
            pc: CALLER,
            ..z80(&**machine)
        };
        run_call(&mut **machine, cpu, &[CALLER + 2]);
    }
    assert_same_memory(&paged, 0..0x8000)
}

/// A kind of call, its bytes after the RST, and its A where that is an argument.
type Call = (&'static str, Vec<u8>, Option<u8>);

fn action() -> impl Strategy<Value = Vec<Call>> {
    let print =
        |kind, bytes: &[u8]| Vec::from_iter(bytes.iter().map(|&a| (kind, vec![0x9E], Some(a))));
    let movements = &[
        0, 2, 4, 8, 8, 0x0A, 0x0A, 0x0B, 0x0D, 0x11, 0x13, 0x14, 0x1E, 0x1F,
    ][..];
    let others = &[
        ("$A6", 0xA6),
        ("$A7", 0xA7),
        ("$A8", 0xA8),
        ("$A9", 0xA9),
        ("$AA", 0xAA),
        ("$AB", 0xAB),
        ("$C1", 0xC1),
        ("$C2", 0xC2),
        ("$C3", 0xC3),
    ][..];
    let row = prop_oneof![0..26_u8, 22..24_u8];
    prop_oneof![
        8 => vec(32..=255_u8, 1..6).prop_map(move |text| print("$9E, character", &text)),
        8 => select(movements).prop_map(move |code| print("$9E, cursor code", &[code])),
        6 => (0..42_u8, row).prop_map(move |(column, row)| print("$9E, position", &[0x1D, column, row])),
        2 => select(&[0x15, 0x16, 0x18][..]).prop_map(move |code| print("$9E, erase", &[code])),
        1 => select(&[0x07, 0x0C, 0x0E][..]).prop_map(move |code| print("$9E, bell or clear", &[code])),
        12 => select(others).prop_map(|(kind, function)| vec![(kind, vec![function], None)]),
        3 => (vec(select(&b"ab \r\n"[..]), 0..5), select(&b"c\r"[..])).prop_map(|(text, last)| {
            vec![("$CF", [&[0xCF], &text[..], &[last | 0x80]].concat(), None)]
        }),
    ]
}

fn screen_calls(pair: &Pair) -> TestResult {
    let timings = Timings::default();
    for_all(
        150,
        vec((action(), any::<[u16; 9]>(), any::<u8>()), 1..30),
        |actions| {
            let mut pair = copy(pair);
            for (calls, mut registers, colours) in actions {
                poke_all(&mut pair, 0xFB38, &[colours]);
                // BC is an address in VRAM, or at times a setting of the backdrop's register.
                registers[1] = if colours < 16 && calls[0].0 != "$C2" {
                    registers[1] & 0xFF | 0x8700
                } else {
                    registers[1] & 0x3FFF
                };
                for (kind, code, a) in calls {
                    registers[0] = a.map_or(registers[0], |a| {
                        u16::from_be_bytes([a, registers[0] as u8])
                    });
                    compare_call(&mut pair, &timings, kind, &code, registers)?;
                }
            }
            Ok(())
        },
    )?;
    timings.finish()
}

fn keyboard_calls(pair: &Pair) -> TestResult {
    let model = beamcheck::program::find_model("einstein")?;
    // These two block the scan until they are released.
    let names = Vec::from_iter(
        model
            .keys
            .iter()
            .filter(|name| !["Break", "CapsLock"].contains(name)),
    );
    let modifier = select(&["Shift", "Control", "Graph", "Fire", "Fire"][..]);
    let call = select(&[("$B5", 0xB5), ("$9B", 0x9B), ("$9B", 0x9B), ("$9C", 0x9C)][..]);
    let chord = (
        vec(select(names), 0..3),
        vec(modifier, 0..3),
        vec((call, any::<[u16; 9]>()), 1..7),
    );
    let timings = Timings::default();
    for_all(
        300,
        (select(&[0, 0x80][..]), 0..40_u8, vec(chord, 1..6)),
        |(caps_lock, column, chords)| {
            let mut pair = copy(pair);
            poke_all(&mut pair, 0xFB3E, &[caps_lock]);
            poke_all(&mut pair, 0xFB42, &[3, 2]);
            poke_all(&mut pair, 0xFB4A, &[column]);
            for (keys, modifiers, calls) in chords {
                let set_keys = |pair: &mut Pair, pressed| {
                    for key in keys
                        .iter()
                        .copied()
                        .chain(&modifiers)
                        .filter_map(|name| model.key(name))
                    {
                        pair.iter_mut()
                            .for_each(|machine| machine.set_key(key, pressed));
                    }
                };
                set_keys(&mut pair, true);
                for ((kind, function), registers) in calls {
                    // A wait is compared if the real one ends.
                    let mut probe = pair[1].clone_boxed();
                    probe.poke(CALLER + 1, function);
                    let cpu = Z80 {
                        pc: CALLER,
                        sp: 0xE000,
                        iff1: false,
                        halted: false,
                        ..z80(&*probe)
                    };
                    probe.poke(CALLER + 2, 0x76);
                    probe.set_cpu(beamcheck::machines::Cpu::Z80(cpu));
                    if probe.run(probe.now() + Cycles(200_000), None) == StopReason::Time
                        && z80(&*probe).halted
                    {
                        compare_call(&mut pair, &timings, kind, &[function], registers).map_err(
                            |failed| {
                                format!("{keys:?} {modifiers:?} {}", failed.message().unwrap_or(""))
                            },
                        )?;
                    }
                }
                set_keys(&mut pair, false);
            }
            Ok(())
        },
    )?;
    timings.finish()
}

/// The cursor blinks at the same rate while `$9C` waits.
fn cursor(pair: &Pair) -> TestResult {
    let (mut pair, timings) = (copy(pair), Timings::default());
    poke_all(&mut pair, CALLER, &[0xCF, 0x9C]);
    let periods = pair.map(|mut machine| {
        let (start, cpu) = (machine.now(), z80(&*machine));
        machine.set_cpu(beamcheck::machines::Cpu::Z80(Z80 { pc: CALLER, ..cpu }));
        for shown in [0x7F, b' ', 0x7F] {
            while machine.video_memory()[0x3C00] != shown
                && machine.now() < start + Cycles(9_000_000)
            {
                machine.run(machine.now() + Cycles(1000), None);
            }
        }
        (machine.now() - start).0
    });
    assert_same("the cursor blinks", [periods[0] < 9_000_000, true])?;
    timings.record("$9C, the cursor's period", periods);
    timings.finish()
}

/// What z88dk's CP/M start-up code and console library ask of the firmware, in their order.
const C_RUNTIME: &str = " org $9000
 ld sp,(6)
 ld c,25
 call 5
 ld (Results),a
 ld hl,$FB45
 res 0,(hl)
 res 2,(hl)
 ld a,10
 out ($48),a
 out ($49),a
 ld a,($80)
 ld (Results+1),a
 ld e,12
 ld c,2
 call 5
 ld de,3
 call Bios
 ld (Results+2),a
 or a
 jr z,Print
 ld de,6
 call Bios
 ld (Results+3),a
 ld de,3
 call Bios
 ld (Results+4),a
Print: ld c,'!'
 ld de,9
 call Bios
 ld de,0
 ld c,14
 call 5
 ld c,12
 call 5
 ld (Results+5),hl
Done: jr Done
Bios: ld hl,(1)
 add hl,de
 jp (hl)
Results: ds 7";

fn compare_c_runtime(pair: &Pair) -> TestResult {
    let program = Program::assemble("einstein", C_RUNTIME)?;
    let (done, results) = (program.address("Done")?, program.address("Results")?);
    let key = beamcheck::program::find_model("einstein")?
        .key("K")
        .ok_or("no key K")?;
    for (is_pressed, status, code) in [(false, 0, 0), (true, 0xFF, b'K')] {
        let mut pair = copy(pair);
        poke_all(&mut pair, CALLER, program.bytes());
        for machine in &mut pair {
            machine.set_key(key, is_pressed);
            let cpu = Z80 {
                pc: CALLER,
                ..z80(&**machine)
            };
            assert_eq!(run_call(&mut **machine, cpu, &[done]).cpu.pc, done);
            let bytes = Vec::from_iter((results..results + 7).map(|at| machine.peek(at)));
            assert_eq!(bytes, [0, 0, status, code, 0, 0x22, 0]);
            assert!(machine.screen_text().starts_with("! "));
        }
        synchronise(&mut pair, 0x0101, 100);
        assert_same_memory(&pair, VARIABLES)?;
        assert_same_chips(&pair)?;
    }
    Ok(())
}

fn clock(pair: &Pair) -> TestResult {
    let timings = Timings::default();
    for time in [
        "000000", "000009", "000059", "000959", "005959", "095959", "195959", "235959",
    ] {
        let mut pair = copy(pair);
        poke_all(&mut pair, CLOCK, time.as_bytes());
        poke_all(&mut pair, 0xE000, &CALLER.to_le_bytes());
        let cpu = Z80 {
            pc: 0xFC47,
            sp: 0xE000,
            ..z80(&*pair[0])
        };
        let [ours, real] = pair
            .each_mut()
            .map(|machine| run_call(&mut **machine, cpu, &[CALLER]));
        assert_same_registers(cpu, [ours.cpu, real.cpu])?;
        assert_same_memory(&pair, VARIABLES)?;
        timings.record("the clock's interrupt", [ours.cycles, real.cycles]);
    }
    timings.finish()
}

/// A program's timer interrupts as often during a clear, and its handler finds the ROM paged in.
fn interrupts_during_a_call(pair: &Pair) -> TestResult {
    let (mut pair, timings) = (copy(pair), Timings::default());
    poke_all(&mut pair, 0xFB00, &[0x00, 0xA0]);
    // PUSH AF : PUSH HL : LD HL,$B000 : INC (HL) : LD A,($7FFF) : INC HL : OR (HL) : LD (HL),A :
    // POP HL : POP AF : EI : RETI
    let handler = [
        0xF5, 0xE5, 0x21, 0, 0xB0, 0x34, 0x3A, 0xFF, 0x7F, 0x23, 0xB6, 0x77, 0xE1, 0xF1, 0xFB,
        0xED, 0x4D,
    ];
    poke_all(&mut pair, 0xA000, &handler);
    // Channel 0 every 4096 cycles; then LD A,12 : MCAL $9E
    poke_all(
        &mut pair,
        CALLER,
        &[
            0x3E, 0xA7, 0xD3, 0x28, 0x3E, 16, 0xD3, 0x28, 0x3E, 12, 0xCF, 0x9E,
        ],
    );
    let cpu = Z80 {
        pc: CALLER,
        sp: 0x7000,
        iff1: true,
        iff2: true,
        ..z80(&*pair[0])
    };
    let [ours, real] = pair
        .each_mut()
        .map(|machine| run_call(&mut **machine, cpu, &[CALLER + 12]));
    assert_same(
        "the end",
        [&ours, &real].map(|end| (end.stop, end.cpu.sp, end.has_hardware_event)),
    )?;
    assert_same(
        "what the handler read",
        pair.each_ref().map(|machine| machine.peek(0xB001)),
    )?;
    timings.record(
        "interrupts during a clear",
        pair.map(|machine| machine.peek(0xB000).into()),
    );
    timings.finish()
}
