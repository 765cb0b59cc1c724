//! A differential test of the HLE firmware and the real ROM, with the same calls, keys and tapes.

mod tape;

use std::path::Path;

use beamcheck::Program;
use beamcheck::machines::{Cycles, Fault, Machine, StopReason, UlaTiming};
use beamcheck_z80::{InterruptMode, Z80};
use libtest_mimic::{Failed, Trial};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::tapes::{tape_basic, tape_block, tape_code, tape_named_code};
use super::{ROM, ROM_128K, SCR_CT, create_options};
use crate::external_data::trial;
use crate::z80_calls::{
    Pair, TestResult, Timings, assert_same, assert_same_memory, assert_same_registers, copy,
    describe_call_failure, for_all, poke_all, run_call, synchronise, with_registers, z80,
};

/// The program: it waits for interrupts forever.
const IDLE: u16 = 0x8000;
const IDLE_CODE: [u8; 3] = [0x76, 0x18, 0xFD];
/// Where the ROM goes to report an error.
const ERROR: u16 = 0x0008;
const TEXT: u16 = 0xA000;
const FRAMES: u16 = 23_672;
/// From the screen to the end of the channels.
const SYSTEM_RAM: std::ops::Range<u16> = 0x4000..0x5CCB;
/// How much more of the stack than the ROM a call may overwrite.
const STACK_TOLERANCE: usize = 8;

type Check = fn(&Pair) -> TestResult;

pub fn trials() -> Vec<Trial> {
    let checks: [(&str, Check); 8] = [
        ("start_state", start_state),
        ("interrupt_timing", interrupt_timing),
        ("keys", keys),
        ("key_decoding", key_decoding),
        ("screen_calls", screen_calls),
        ("beeper", beeper),
        ("pause", pause),
        ("interrupts_during_a_call", interrupts_during_a_call),
    ];
    type FileCheck = fn(&Path) -> TestResult;
    let file_checks: [(&str, FileCheck); 5] = [
        ("loaders", loaders),
        ("edges", tape::edges),
        ("load_bytes", tape::load_bytes),
        ("reports", reports),
        ("snapshot_in_key_scan", snapshot_in_key_scan),
    ];
    let mut trials = Vec::new();
    for (suffix, rom) in [("", ROM), ("::128k", ROM_128K)] {
        for (name, check) in checks {
            trials.push(trial(
                format!("spectrum::hle::{name}{suffix}"),
                [rom],
                move |[rom]| check(&boot("idle.bin", &IDLE_CODE, &rom)?),
            ));
        }
        for (name, check) in file_checks {
            trials.push(trial(
                format!("spectrum::hle::{name}{suffix}"),
                [rom],
                move |[rom]| check(&rom),
            ));
        }
    }
    trials
}

/// The model is the one that `rom` is for.
fn boot_on(
    name: &str,
    bytes: &[u8],
    rom: &Path,
    has_rom: bool,
) -> Result<Box<dyn Machine>, Failed> {
    let machine = if is_128k(rom) {
        "spectrum128"
    } else {
        "spectrum48"
    };
    let options = create_options(machine, has_rom.then_some(rom), UlaTiming::Early)?;
    Ok(Program::from_binary(name, bytes.into(), &options)?
        .machine()
        .clone_boxed())
}

fn is_128k(rom: &Path) -> bool {
    rom.ends_with(ROM_128K)
}

fn boot(name: &str, bytes: &[u8], rom: &Path) -> Result<Pair, Failed> {
    Ok([
        boot_on(name, bytes, rom, false)?,
        boot_on(name, bytes, rom, true)?,
    ])
}

fn run_frames(machine: &mut dyn Machine, count: u8) {
    for _ in 0..count {
        machine.run(machine.frame_end().unwrap_or_default(), None);
    }
}

/// The state in which a call starts, apart from its arguments.
#[derive(Clone, Copy, Debug)]
struct Context {
    registers: [u16; 9],
    /// In contended memory or outside it.
    sp: u16,
    /// It moves the call to another beam position.
    delay: u64,
}

fn context() -> impl Strategy<Value = Context> {
    let parts = (
        any::<[u16; 9]>(),
        select(&[0x7FE0, 0xBFE0][..]),
        0..20_000_u64,
    );
    parts.prop_map(|(registers, sp, delay)| Context {
        // The ROM's scratch values of DE' are lower, so none equals the value that it replaces.
        registers: std::array::from_fn(|index| {
            registers[index] | if index == 6 { 0x8000 } else { 0 }
        }),
        sp,
        delay,
    })
}

/// Calls `address` on both machines, by default with interrupts off, and compares all that they
/// leave. Returns whether they came back without an error report.
fn compare_call(
    pair: &mut Pair,
    timings: &Timings,
    (kind, address): (&str, u16),
    context: Context,
    set_arguments: impl Fn(&mut Z80),
) -> Result<bool, Failed> {
    const UNUSED: u8 = 0xAA;
    let mut cpu = with_registers(z80(&*pair[0]), context.registers);
    (cpu.pc, cpu.sp, cpu.iff1, cpu.iff2) = (address, context.sp, false, false);
    set_arguments(&mut cpu);
    synchronise(pair, IDLE + 1, context.delay);
    poke_all(pair, cpu.sp - 96, &[UNUSED; 96]);
    poke_all(pair, cpu.sp, &IDLE.to_le_bytes());
    let [ours, real] = pair
        .each_mut()
        .map(|machine| run_call(&mut **machine, cpu, &[IDLE, ERROR]));
    let compare = || {
        let has_report = matches!(ours.stop, StopReason::Fault(Fault::FirmwareError { .. }));
        assert_same("an error report", [has_report, real.cpu.pc == ERROR])?;
        if has_report {
            return Ok(false);
        }
        assert_same(
            "the end",
            [&ours, &real].map(|end| (end.stop, end.cpu.pc, end.has_hardware_event)),
        )?;
        assert_same_registers(cpu, [ours.cpu, real.cpu])?;
        assert_same_memory(pair, SYSTEM_RAM)?;
        let [our_depth, real_depth] = pair.each_ref().map(|machine| {
            (cpu.sp - 96..cpu.sp)
                .skip_while(|&at| machine.peek(at) == UNUSED)
                .count()
        });
        // The deepest byte that the ROM writes may equal UNUSED, which the tolerance covers.
        if !(real_depth..=real_depth + STACK_TOLERANCE).contains(&our_depth) {
            assert_same("the depth of the stack", [our_depth, real_depth])?;
        }
        timings.record(kind, [ours.cycles, real.cycles]);
        Ok(true)
    };
    compare().map_err(|failed| describe_call_failure(kind, cpu, &failed))
}

fn start_state(pair: &Pair) -> TestResult {
    assert_same("registers", pair.each_ref().map(|machine| machine.cpu()))?;
    assert_same(
        "signals",
        pair.each_ref().map(|machine| machine.state_variables()),
    )?;
    // All that a program may read without writing it, but the font and the graphics copied from it.
    assert_same_memory(pair, (0..0x3D01).chain(SYSTEM_RAM).chain(0x7FE8..0x8000))?;
    let lacks_any = (0..=u16::MAX).any(|address| pair[1].lacks_firmware_data(address));
    assert_same("a real ROM lacks data", [false, lacks_any])
}

fn interrupt_timing(pair: &Pair) -> TestResult {
    let mut pair = copy(pair);
    pair.iter_mut()
        .for_each(|machine| run_frames(&mut **machine, 255));
    let ends = pair
        .each_ref()
        .map(|machine| (machine.now(), machine.cpu()));
    assert_same("time and registers", ends)?;
    assert_same_memory(&pair, SYSTEM_RAM.chain(0x7FDA..0x7FE8))
}

/// Chords in each cursor mode, through the handler and the two calls that it is made of.
fn keys(pair: &Pair) -> TestResult {
    let model = beamcheck::program::find_model("spectrum48")?;
    let key = prop_oneof![3 => select(model.keys), 2 => select(&["Shift", "Symbol", "Space"][..])];
    let call = select(
        &[
            ("MASK-INT", 0x0038),
            ("KEY-SCAN", 0x028E),
            ("KEYBOARD", 0x02BF),
            ("BREAK-KEY", 0x1F54),
        ][..],
    );
    let chord = (vec(key, 0..4), vec((call, context()), 1..9));
    // MODE, FLAGS, FLAGS2 and the low bytes of FRAMES.
    let state = (
        0..3_u8,
        select(&[0xC4, 0xCC][..]),
        select(&[0x10, 0x18][..]),
        0xFFF0..=0xFFFF_u16,
    );
    let timings = Timings::default();
    let frame_length = if pair[0].port_changes_map(0x7FFD) {
        70_908
    } else {
        69_888
    };
    for_all(
        400,
        (state, vec(chord, 1..8)),
        |((mode, flags, flags2, frames), chords)| {
            let mut pair = copy(pair);
            for (address, byte) in [
                (23_617, mode),
                (23_611, flags),
                (23_658, flags2),
                (23_561, 3),
            ] {
                poke_all(&mut pair, address, &[byte]);
            }
            poke_all(&mut pair, FRAMES, &frames.to_le_bytes());
            for (names, calls) in chords {
                let set_keys = |pair: &mut Pair, pressed| {
                    for key in names.iter().filter_map(|name| model.key(name)) {
                        pair.iter_mut()
                            .for_each(|machine| machine.set_key(key, pressed));
                    }
                };
                set_keys(&mut pair, true);
                for (call, mut context) in calls {
                    // The handler enables interrupts, so it must not end at the start of a frame.
                    let time = pair[0].now().max(pair[1].now()).0 + context.delay + 32;
                    let t_state = time % frame_length;
                    context.delay += 5500 * u64::from(!(100..66_000).contains(&t_state));
                    compare_call(&mut pair, &timings, call, context, |_| {})?;
                }
                set_keys(&mut pair, false);
            }
            Ok(())
        },
    )?;
    timings.finish()
}

/// K-TEST and K-DECODE, with every key, shift and mode.
fn key_decoding(pair: &Pair) -> TestResult {
    let (shift, timings) = (select(&[0xFF_u8, 0x27, 0x18][..]), Timings::default());
    let inputs = (0..41_u8, shift, 0..3_u8, any::<[u8; 2]>(), context());
    for_all(
        600,
        inputs,
        |(key, shift, mode, [flags, flags2], context)| {
            let mut pair = copy(pair);
            poke_all(&mut pair, 23_658, &[flags2]);
            // They take too few T-states for the mean contention to apply.
            let context = Context {
                delay: context.delay / 4,
                ..context
            };
            compare_call(&mut pair, &timings, ("K-TEST", 0x031E), context, |cpu| {
                cpu.de = u16::from_be_bytes([shift, key]);
            })?;
            let tested = z80(&*pair[1]);
            if tested.f & 1 != 0 {
                compare_call(&mut pair, &timings, ("K-DECODE", 0x0333), context, |cpu| {
                    (cpu.bc, cpu.de) = (
                        u16::from_be_bytes([shift, mode]),
                        u16::from_be_bytes([flags, tested.a]),
                    );
                })?;
            }
            Ok(())
        },
    )?;
    timings.finish()
}

/// `RST 8` names the report that the ROM prints.
fn reports(rom: &Path) -> TestResult {
    let booted = boot("report.bin", &[0xCF, 0], rom)?;
    for code in 0..27 {
        let mut pair = copy(&booted);
        poke_all(&mut pair, IDLE + 1, &[code]);
        let [mut hle, mut real] = pair;
        run_frames(&mut *real, 10);
        let (stop, text) = (hle.run(Cycles(1000), None), real.screen_text());
        if !matches!(stop, StopReason::Fault(Fault::FirmwareError { report }) if text.contains(report))
        {
            return Err(format!("{stop:?} here, and with the ROM:\n{text}").into());
        }
    }
    Ok(())
}

/// A snapshot at any instruction of the interrupt handler's KEY-SCAN returns to the same state.
fn snapshot_in_key_scan(rom: &Path) -> TestResult {
    let mut real = boot_on("idle.bin", &IDLE_CODE, rom, true)?;
    let cpu = with_registers(z80(&*real), [1, 2, 3, 4, 5, 6, 7, 8, 9].map(|n| n * 0x1122));
    run_call(&mut *real, cpu, &[0x028E]);
    for _ in 0..30 {
        let state = z80(&*real);
        let mut file = vec![state.i];
        let words = [
            state.hl_alt,
            state.de_alt,
            state.bc_alt,
            state.af_alt,
            state.hl,
            state.de,
            state.bc,
            state.iy,
            state.ix,
        ];
        file.extend(words.map(u16::to_le_bytes).as_flattened());
        let sp = state.sp - 2;
        file.extend([
            0,
            state.r,
            state.f,
            state.a,
            sp as u8,
            (sp >> 8) as u8,
            1,
            7,
        ]);
        file.extend((0x4000..=0xFFFF).map(|address| real.peek(address)));
        file[27 + usize::from(sp - 0x4000)..][..2].copy_from_slice(&state.pc.to_le_bytes());
        let mut pair = boot("scan.sna", &file, rom)?;
        let ends = pair.each_mut().map(|machine| {
            let cpu = z80(&**machine);
            run_call(&mut **machine, cpu, &[IDLE + 1])
        });
        assert_same("the end", ends.each_ref().map(|end| (end.stop, end.cpu.pc)))?;
        assert_same_registers(cpu, ends.map(|end| end.cpu))?;
        assert_same_memory(&pair, SYSTEM_RAM)?;
        real.run(real.now() + Cycles(1), None);
    }
    Ok(())
}

/// A kind of call, its address, and its A and BC where they are arguments.
type Call = (&'static str, u16, Option<u8>, Option<u16>);

/// Calls that together do one thing to the screen.
fn action() -> impl Strategy<Value = Vec<Call>> {
    let print = |kind, bytes: &[u8]| {
        Vec::from_iter(bytes.iter().map(|&byte| (kind, 0x0010, Some(byte), None)))
    };
    let with_a = |kind, address| move |a| vec![(kind, address, Some(a), None)];
    let with_bc = |kind, address| move |bc| vec![(kind, address, None, Some(bc))];
    let character = prop_oneof![8 => 32..165_u8, 1 => select(&[1, 7, 24][..])];
    let number =
        || (any::<u16>(), 0..17_u32).prop_map(|(number, shift)| number.unbounded_shr(shift));
    prop_oneof![
        8 => vec(character, 1..12).prop_map(move |text| print("RST 10, character", &text)),
        1 => (32..128_u8).prop_map(with_a("PRINT-A-2", 0x15F2)),
        2 => (165..=255_u8).prop_map(move |code| print("RST 10, keyword", &[code])),
        4 => Just(print("RST 10, Enter", &[13])),
        1 => Just(print("RST 10, comma", &[6])),
        4 => (0..24_u8, 0..33_u8).prop_map(move |(row, column)| print("RST 10, AT", &[22, row, column])),
        // Stepping back from the very first cell takes the ROM off the screen.
        2 => (1..4_u8, 0..2_u8).prop_map(move |(row, column)| print("RST 10, AT and left", &[22, row, column, 8])),
        2 => any::<u8>().prop_map(move |column| print("RST 10, TAB", &[23, column, 0])),
        4 => (16..18_u8, 0..10_u8).prop_map(move |(code, value)| print("RST 10, colour", &[code, value])),
        3 => (18..22_u8, select(&[0, 1, 1, 8][..])).prop_map(move |(code, value)| print("RST 10, colour", &[code, value])),
        4 => select(&[0, 1, 2, 2, 2, 2, 2, 0xFD, 0xFE, 4][..]).prop_map(with_a("CHAN-OPEN", 0x1601)),
        1 => Just(vec![("CLS", 0x0D6B, None, None)]),
        1 => Just(vec![("CL-ALL", 0x0DAF, None, None)]),
        1 => (0x0100..0x1900_u16).prop_map(with_bc("CL-LINE", 0x0E44)),
        1 => any::<u8>().prop_map(with_a("BORDER", 0x229B)),
        1 => (0..20_u16).prop_map(with_bc("PR-STRING", 0x203C)),
        2 => number().prop_map(|number| number % 10_000).prop_map(with_bc("OUT-NUM-1", 0x1A1B)),
        // The ROM's scratch value of BC is 92, which would look like a preserved argument.
        2 => number().prop_map(|bc| bc + u16::from(bc == 92)).prop_map(|bc| vec![("STACK-BC", 0x2D2B, None, Some(bc)), ("PRINT-FP", 0x2DE3, None, None)]),
        1 => (0..0xB200_u16).prop_map(with_bc("PIXEL-ADD", 0x22AA)),
        2 => (0..0xB200_u16).prop_map(with_bc("PLOT-SUB", 0x22E5)),
        1 => (0..0xC200_u16).prop_map(|bc| vec![("PIXEL-ADD from 191", 0x22AC, Some(191), Some(bc))]),
        2 => select(&[
            ("PIXEL-ADD of A", 0x22B0),
            ("PIXEL-ADD of A and B", 0x22B1),
            ("PO-GR-1", 0x0B38),
            ("TEMPS", 0x0D4D),
            ("permanent colours", 0x1CAD),
            ("CL-ADDR", 0x0E9B),
            ("CL-ADDR of A", 0x0E9E),
            ("CL-SC-ALL", 0x0DFE),
        ][..]).prop_map(|(kind, address)| vec![(kind, address, None, None)]),
        1 => (0x0100..0x1800_u16).prop_map(with_bc("CL-SCROLL", 0x0E00)),
        1 => (0..9_u8).prop_map(with_a("BORDER, checked", 0x2297)),
    ]
}

/// The fonts differ, so both print with a third.
fn install_font(pair: &mut Pair) {
    poke_all(
        pair,
        0xC000,
        &Vec::from_iter((0..0x4000).map(|index| (index % 253) as u8)),
    );
    poke_all(pair, 23_606, &[0x00, 0xC0]);
}

fn screen_calls(pair: &Pair) -> TestResult {
    let (mut with_font, timings) = (copy(pair), Timings::default());
    install_font(&mut with_font);
    poke_all(&mut with_font, TEXT, b"Some text\r\x10\x02in red ink");
    // An output routine: LD ($5B00),A : INC B : RET
    poke_all(&mut with_font, 0x9000, &[0x32, 0x00, 0x5B, 0x04, 0xC9]);
    let routine = prop_oneof![18 => Just(0x09F4_u16), 1 => Just(0x096F), 1 => Just(0x9000)];
    let actions = vec((action(), context()), 1..40);
    for_all(
        500,
        (any::<u8>(), routine, actions),
        |(colours, routine, actions)| {
            let mut pair = copy(&with_font);
            poke_all(&mut pair, 23_693, &[colours]);
            poke_all(&mut pair, 23_739, &routine.to_le_bytes());
            for (calls, context) in actions {
                for (kind, address, a, bc) in calls {
                    poke_all(&mut pair, SCR_CT, &[255]);
                    let set_arguments = |cpu: &mut Z80| {
                        (cpu.a, cpu.bc) = (a.unwrap_or(cpu.a), bc.unwrap_or(cpu.bc));
                        cpu.de = if address == 0x203C {
                            TEXT + cpu.de % 2
                        } else {
                            cpu.de
                        };
                    };
                    if !compare_call(&mut pair, &timings, (kind, address), context, set_arguments)?
                    {
                        return Ok(());
                    }
                }
            }
            Ok(())
        },
    )?;
    timings.finish()
}

fn beeper(pair: &Pair) -> TestResult {
    let timings = Timings::default();
    for_all(
        300,
        (0..3_u16, 0..300_u16, context()),
        |(cycles, pitch, context)| {
            let mut pair = copy(pair);
            // The ULA delays port cycles in the display, so the exact pitch is compared above it.
            let context = Context {
                delay: context.delay / 4,
                ..context
            };
            let set_arguments = |cpu: &mut Z80| (cpu.de, cpu.hl) = (cycles, pitch);
            compare_call(
                &mut pair,
                &timings,
                ("BEEPER", 0x03B5),
                context,
                set_arguments,
            )?;
            let heard = pair.map(|machine| {
                let mut state_variables = machine.state_variables();
                state_variables
                    .retain(|signal| !["ula.tstate", "beeper.last_edge"].contains(&signal.name));
                state_variables
            });
            assert_same("signals", heard)
        },
    )?;
    timings.finish()
}

fn pause(pair: &Pair) -> TestResult {
    let key = beamcheck::program::find_model("spectrum48")?
        .key("N")
        .ok_or("no such key")?;
    let timings = Timings::default();
    for_all(
        100,
        (0..6_u16, any::<bool>(), context()),
        |(frame_count, has_key, context)| {
            let mut pair = copy(pair);
            pair.iter_mut()
                .for_each(|machine| machine.set_key(key, has_key || frame_count == 0));
            let set_arguments =
                |cpu: &mut Z80| (cpu.bc, cpu.iff1, cpu.iff2) = (frame_count, true, true);
            compare_call(
                &mut pair,
                &timings,
                ("PAUSE", 0x1F3D),
                context,
                set_arguments,
            )
            .map(drop)
        },
    )?;
    timings.finish()
}

/// A handler that takes half of each frame slows CLS, and sees the screen partly cleared.
fn interrupts_during_a_call(pair: &Pair) -> TestResult {
    let mut pair = copy(pair);
    poke_all(&mut pair, 0x4000, &[0xFF; 0x1800]);
    poke_all(&mut pair, 0x90FF, &[0x00, 0x92]);
    // PUSH BC : LD C,10 : DJNZ $ : DEC C : JR NZ,$-3 : POP BC : EI : RET
    poke_all(
        &mut pair,
        0x9200,
        &[
            0xC5, 0x0E, 10, 0x10, 0xFE, 0x0D, 0x20, 0xFB, 0xC1, 0xFB, 0xC9,
        ],
    );
    poke_all(&mut pair, 0x7FE8, &IDLE.to_le_bytes());
    let cpu = Z80 {
        pc: 0x0D6B,
        i: 0x90,
        im: InterruptMode::Two,
        ..z80(&*pair[0])
    };
    let timings = Timings::default();
    let cleared_counts = copy(&pair).map(|mut machine| {
        run_call(&mut *machine, cpu, &[0x9200]);
        machine.run(machine.now() + Cycles(1), None);
        (0x4000..0x5800)
            .filter(|&address| machine.peek(address) == 0)
            .count() as u64
    });
    timings.record("CLS, bytes cleared by the first interrupt", cleared_counts);
    let cycles = pair.map(|mut machine| run_call(&mut *machine, cpu, &[IDLE]).cycles);
    timings.record("CLS with a slow handler", cycles);
    timings.finish()
}

/// Each loader leaves the same screen, variables and stack pointer.
fn loaders(rom: &Path) -> TestResult {
    // The first file is a font, so that both print the rest with it.
    const START: &str = "CLEAR 32767 : LOAD \"\" CODE : POKE 23607 , 192 : CLS";
    let font = Vec::from_iter((0..0x400).map(|index| (index % 253) as u8));
    for lines in [
        &["LOAD \"\" CODE : RANDOMIZE USR 32768"][..],
        &["LOAD \"game\" CODE 32768 , 3 : PRINT USR 32768"],
        &["POKE 23739 , CODE \"o\" : LOAD \"game\" CODE : LET a = USR 32768"],
        &["LOAD \"game\" CODE : OVER USR 32768.25"],
        &[
            "LOAD \"game\" CODE : POKE 40000 , 201 : RANDOMIZE USR 40000 : PRINT USR 40000 : LET a = USR 40000",
            "POKE 16384 , a / 256 : RANDOMIZE USR 32768",
        ],
        &[
            "LOAD \"game\" CODE : GOSUB 40 : POKE 16385 , 1",
            "GOSUB 50",
            "RETURN",
            "RANDOMIZE USR ( PEEK 23635 + 32565 )",
        ],
        &[
            "FOR i = 16390 TO 16384 STEP - 2 : READ a1 , a2 : POKE i , a1 * a2 : IF i = 16388 THEN RESTORE 30 : BORDER 2",
            "NEXT i : DATA 1 , 2 , 3 , i - 16380",
            "LOAD \"game\" CODE : RUN 60",
            "STOP",
            "RANDOMIZE 77 : OUT 254 , 3 : POKE USR \"b\" - 48000 , 5 : RANDOMIZE USR 32768",
        ],
        &["LOAD \"\""],
        &[
            "FOR i = 16 TO 23 : POKE 23388 , i : OUT 32765 , i : POKE 60000 , i : NEXT i : POKE 23388 , 19",
            "LOAD \"game\" CODE : RANDOMIZE USR 32768",
        ],
        &["BORDER 1 : PAPER 2 : INK 9 : OVER 1 : LOAD \"\" CODE 0 : RANDOMIZE USR 32768"],
        &[
            "PRINT AT 3 , 4 ; INK 2 ; \"a\"\"b\" , 12 ' TAB 9 ; \"c\" : PRINT # 1 ; \"d\" ; : PAUSE 9",
            "LOAD \"game\" CODE : PRINT : RANDOMIZE USR 32768",
        ],
    ] {
        let tape = [
            tape_basic(10, &[&[START], lines].concat()),
            tape_code(0xC000, &font),
            tape_named_code(b"\x16\x01\x02\xF5x", IDLE, &IDLE_CODE),
            tape_block(0xFF, &[1, 2, 3]),
            tape_named_code(b"game", IDLE, &IDLE_CODE),
            tape_basic(20, &["STOP", "LOAD \"\" CODE : RANDOMIZE USR 32768"]),
            tape_code(IDLE, &IDLE_CODE),
        ];
        let mut pair = boot("loader.tap", &tape.concat(), rom)?;
        for machine in &mut pair {
            let cpu = z80(&**machine);
            run_call(&mut **machine, cpu, &[IDLE]);
        }
        let name = |failed: Failed| format!("{lines:?}: {}", failed.message().unwrap_or(""));
        let states = pair.each_ref().map(|machine| {
            let Z80 {
                pc,
                sp,
                bc,
                hl_alt,
                iy,
                ..
            } = z80(&**machine);
            (pc, sp, bc, hl_alt, iy)
        });
        assert_same("PC, SP, BC, HL' and IY", states).map_err(name)?;
        // FRAMES counts from power-on, so it has no one right value.
        let addresses = SYSTEM_RAM.filter(|address| !(FRAMES..FRAMES + 3).contains(address));
        let addresses = addresses.chain([60_000]);
        assert_same_memory(&pair, addresses).map_err(name)?;
    }
    Ok(())
}
