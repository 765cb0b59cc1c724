//! The Spectrum's public test programs, the published listing, and the HLE firmware against the real
//! ROM.

mod hle;
mod listing;
mod spectron;
#[path = "../../cores/machines/tests/machines/spectrum/tapes.rs"]
#[allow(dead_code, reason = "the machines' tests use the rest")]
mod tapes;

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use beamcheck::machines::{Cycles, UlaTiming};
use beamcheck::{Crop, Frame, Program, ProgramOptions, Session};
use libtest_mimic::{Failed, Trial};

use crate::external_data::{known_failure, trial};

const ROM: &str = "roms/spectrum48.rom";
const ROM_128K: &str = "roms/spectrum128.rom";
const ZESARUX: &str = "zesarux-extras/extras/media/spectrum/tests";
const WATKINS: &str = "EmulatorTestSuites/src/MrKWatkins.EmulatorTestSuites";
const KOSAREV: &str = "zx/tests/screen_timing";

const TIMINGS: [(&str, UlaTiming); 2] = [("early", UlaTiming::Early), ("late", UlaTiming::Late)];
/// How many more rows the ROM prints before it asks "scroll?".
const SCR_CT: u16 = 23_692;

/// Six of Butler's late cases have an instruction that ends on the very T-state in which INT falls.
/// The real machine was interrupted there in two of them, and not in these.
const BUTLER_LATE_FAILURES: [&str; 4] = [
    "07_uncontended",
    "12_contended",
    "27_contended",
    "34_uncontended",
];

type TestResult = Result<(), Failed>;
type Check = fn(&mut Session) -> TestResult;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    let zesarux: [(&str, &str, Check); 9] = [
        ("fusetest", "fusetest.tap", fusetest),
        ("ulatest3", "ulatest3.tap", ulatest3),
        ("rak_timing", "prtiming.tap", rak_timing),
        ("btime", "btime-orig.tap", btime),
        ("ir_contention", "IR_Contention.tap", ir_contention),
        ("interrupt_skip", "int_skip.sna", interrupt_skip),
        ("block_flags", "z80bltst.tap", block_flags),
        ("woodmass::flags", "z80tests.tap", |s| woodmass(s, "1")),
        ("woodmass::memptr", "z80tests.tap", |s| woodmass(s, "2")),
    ];
    for (name, file, check) in zesarux {
        trials.push(with_rom(
            name,
            &format!("{ZESARUX}/{file}"),
            UlaTiming::Early,
            check,
        ));
    }
    let spy = "kliveide/test/testfiles/floatspy.tap";
    trials.push(with_rom(
        "floating_spy",
        spy,
        UlaTiming::Early,
        floating_spy,
    ));

    for name in ["full", "doc", "flags", "docflags", "ccf", "memptr"] {
        let tape = format!("{WATKINS}.Z80/Program/Raxoft/V1_2A/z80{name}.tap");
        trials.push(with_rom(
            &format!("z80test::{name}"),
            &tape,
            UlaTiming::Early,
            z80test,
        ));
        if name == "full" {
            trials.push(trial(
                "spectrum::z80test::full_without_a_rom",
                [&tape],
                |[tape]| z80test(&mut boot(&tape, None, UlaTiming::Early)?.start()),
            ));
        }
    }
    for (timing, ula) in TIMINGS {
        trials.extend(butler(timing, ula));
        let tape = format!("{KOSAREV}/screen_timing_{timing}.tap");
        let needs = [&tape, ROM, &format!("{KOSAREV}/expected_output.png")];
        let name = format!("spectrum::kosarev::{timing}");
        trials.push(trial(name, needs, move |paths| kosarev(&paths, ula)));
    }
    trials.extend(spectron::trials());
    trials.extend(listing::trials());
    trials.extend(hle::trials());
    trials
}

fn create_options(
    machine: &str,
    rom: Option<&Path>,
    ula: UlaTiming,
) -> beamcheck::Result<ProgramOptions> {
    Ok(ProgramOptions {
        roms: Vec::from_iter(rom.map(|rom| (None, rom.to_owned()))),
        settings: vec![beamcheck::MachineSetting::choice(
            "ula",
            &format!("{ula:?}"),
        )?],
        ..ProgramOptions::for_machine(machine)?
    })
}

fn boot(file: &Path, rom: Option<&Path>, ula: UlaTiming) -> beamcheck::Result<Program> {
    Program::load(file, &create_options("spectrum48", rom, ula)?)
}

fn with_rom(name: &str, file: &str, ula: UlaTiming, check: Check) -> Trial {
    trial(
        format!("spectrum::{name}"),
        [file, ROM],
        move |[file, rom]| check(&mut boot(&file, Some(&rom), ula)?.start()),
    )
}

fn require(holds: bool, evidence: impl std::fmt::Display) -> TestResult {
    if holds { Ok(()) } else { Err(evidence.into()) }
}

/// Runs for up to `seconds` until the screen shows `ending`. Returns each screen seen on the way.
fn read_until(session: &mut Session, ending: &str, seconds: u32) -> Result<Vec<String>, Failed> {
    let mut screens = Vec::new();
    // The ROM cannot scroll a row right across the screen in half a second.
    for _ in 0..2 * seconds {
        session.poke(SCR_CT, &[255])?;
        session.frames(25)?;
        screens.push(session.machine().screen_text());
        if screens.last().is_some_and(|text| text.contains(ending)) {
            return Ok(screens);
        }
    }
    Err(format!("no {ending:?} in:\n{}", session.machine().screen_text()).into())
}

/// The screen once it shows `ending`.
fn read(session: &mut Session, ending: &str, seconds: u32) -> Result<String, Failed> {
    Ok(read_until(session, ending, seconds)?
        .pop()
        .unwrap_or_default())
}

/// The two tests that it skips need a 128K machine.
fn fusetest(session: &mut Session) -> TestResult {
    let text = read(session, "0 OK", 60)?;
    let counts = ["... ", "... passed", "read... skipped"].map(|word| text.matches(word).count());
    require(counts == [12, 10, 2] && text.contains("type: 48K"), text)
}

/// It fills the first line's bitmap from `$00` up and its attributes from `$40` up.
fn ulatest3(session: &mut Session) -> TestResult {
    let text = read(session, "14473  FF FF FF FF FF FF FF FF", 120)?;
    let has_burst = |burst: u32| {
        let bytes = [0, 0x40, 1, 0x41].map(|byte| format!("{:02X}", byte + 2 * burst));
        text.contains(&format!(
            "{}  FF FF {} FF FF",
            14_337 + 8 * burst,
            bytes.join(" ")
        ))
    };
    let is_idle = |t_state| text.contains(&format!("{t_state} {}", " FF".repeat(8)));
    require(
        (0..16).all(has_burst) && is_idle(14_329) && is_idle(14_465),
        &text,
    )
}

fn rak_timing(session: &mut Session) -> TestResult {
    let menu = read(session, "Choose test", 10)?;
    require(menu.contains("Frame duration: 69888"), menu)?;
    session.type_text("0\n")?;
    let text = read(session, "14464     4  4  4  4  4  4  4  4", 120)?;
    let has_row = |t_state| text.contains(&format!("{t_state}    10  9  8  7  6  5  4  4"));
    require((14_336..=14_456).step_by(8).all(has_row), &text)
}

/// Q and A move a red stripe in the line above the display. From 14112 to 14115 it starts at its edge.
fn btime(session: &mut Session) -> TestResult {
    for (key, t_state, edge) in [
        ("A", 14_111, 40),
        ("Q", 14_112, 48),
        ("Q", 14_115, 48),
        ("Q", 14_116, 56),
    ] {
        let shown = format!("{t_state} + 224");
        session.hold(&[key], |session| {
            (0..200)
                .map_while(|_| {
                    session
                        .frames(1)
                        .ok()
                        .map(|()| session.machine().screen_text())
                })
                .find(|text| text.contains(&shown))
                .ok_or_else(|| beamcheck::Error::failed(format!("{shown} never showed")))
        })?;
        // It draws the stripe only in some frames.
        let frames = (0..20).map(|_| session.frame(Crop::Full));
        let frames = frames.collect::<Result<Vec<_>, _>>()?;
        let start = |frame: &Frame| (0..frame.width()).find(|&x| frame.pixel(x, 47) == Some(2));
        let found = frames.iter().rev().find_map(start);
        require(
            found == Some(edge),
            format!("at {t_state} the stripe starts at {found:?}"),
        )?;
    }
    Ok(())
}

/// The four bars in the bottom border must mirror those in the top one.
fn ir_contention(session: &mut Session) -> TestResult {
    session.frames(50)?;
    let frame = session.frame(Crop::Full)?;
    let rows: Vec<_> = frame.pixels().chunks(frame.width()).collect();
    let bars = rows[0].chunk_by(u8::eq).filter(|run| run[0] != 0).count();
    require(
        bars == 4 && rows[..48] == rows[240..288],
        "the bars are not alike",
    )
}

fn interrupt_skip(session: &mut Session) -> TestResult {
    let text = read(session, "0 OK, ", 30)?;
    require(
        text.matches("|OK |").count() == 6 && !text.contains("ERR"),
        text,
    )
}

/// Each `XX=YY` is the flags that it saw and those of a real Z80.
fn block_flags(session: &mut Session) -> TestResult {
    let text = read(session, "0 OK, ", 60)?;
    let pairs = text
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    require(
        pairs.filter(|(seen, real)| seen == real).count() == 60,
        &text,
    )
}

fn woodmass(session: &mut Session, choice: &str) -> TestResult {
    read(session, "Exit to BASIC", 5)?;
    session.type_text(choice)?;
    let screens = read_until(session, "All tests finished", 3000)?;
    let has_results = screens.iter().any(|text| text.contains("passed"));
    let failure = screens.iter().find(|text| text.contains("failed"));
    require(
        has_results && failure.is_none(),
        failure.map_or("no results", String::as_str),
    )
}

fn floating_spy(session: &mut Session) -> TestResult {
    read(session, "IN() BYTE", 20)?;
    session.hold(&["T"], |session| session.frames(20))?;
    read(session, "Test completed", 1000)?;
    read(session, "Floating bus  OK  for ULA 48K", 1).map(drop)
}

fn z80test(session: &mut Session) -> TestResult {
    // Without a ROM, its return to BASIC ends the program.
    session.set_exit_allowed(true);
    read(session, "Result: ", 3000)?;
    read(session, "Result: all tests passed.", 1).map(drop)
}

/// Each case alone, without BASIC, and then the program as its user runs it.
fn butler(timing: &str, ula: UlaTiming) -> Vec<Trial> {
    let directory = format!("{WATKINS}.ZXSpectrum/Timing");
    let snapshot = format!("{directory}/timing_tests_48k_v1.0.z80");
    let uncontended = (1..=35).map(|number| (number, "uncontended"));
    let cases = uncontended.chain((1..=37).map(|number| (number, "contended")));
    let mut trials: Vec<Trial> = cases
        .map(|(number, kind)| {
            let case = format!("{number:02}_{kind}");
            let fails = ula == UlaTiming::Late && BUTLER_LATE_FAILURES.contains(&case.as_str());
            let suffix = if fails { "::known_failure" } else { "" };
            let name = format!("spectrum::butler::{timing}::{case}{suffix}");
            let run = move |file: &Path, rom: &Path, screen: &[u8]| {
                let mut session = boot(file, Some(rom), ula)?.start();
                session.poke(0x4000, screen)?;
                let verdict = butler_case(&mut session, number, kind == "contended", ula);
                if fails {
                    known_failure(verdict)
                } else {
                    verdict
                }
            };
            if number < 35 {
                return trial(name, [&snapshot, ROM], move |[file, rom]| {
                    run(&file, &rom, &[])
                });
            }
            // These read the floating bus, so they need the screen that BASIC would have drawn.
            let needs = [
                &snapshot,
                ROM,
                &format!("{directory}/Screens/{number}-{kind}.scr"),
            ];
            trial(name, needs, move |[file, rom, screen]| {
                run(&file, &rom, &fs::read(screen)?)
            })
        })
        .collect();
    trials.push(match ula {
        UlaTiming::Early => with_rom("butler::early::whole_program", &snapshot, ula, |session| {
            read(session, "TYPE1 (Early)", 30)?;
            read(session, "for all", 5)?;
            session.type_text("\n")?;
            read(session, "All Tests Complete 100% Pass", 600).map(drop)
        }),
        UlaTiming::Late => with_rom("butler::late::detected", &snapshot, ula, |session| {
            read(session, "TYPE2 (Late)", 30).map(drop)
        }),
    });
    trials
}

fn butler_case(session: &mut Session, number: u8, contended: bool, ula: UlaTiming) -> TestResult {
    session.poke(40_000, &[number])?;
    session.poke(40_002, &[contended.into()])?;
    // Enter the ROM's USR with the address of the test's machine code.
    for (register, value) in [("SP", 0xFFFE), ("BC", 0xC000), ("PC", 0x34B6)] {
        session.set_register(register, value)?;
    }
    session.set_limit(Cycles(10_000_000))?;
    session.until(0xBC28)?;
    let table = 0xE200 + 512 * u16::from(ula == UlaTiming::Late);
    let expected =
        session.peek_bytes(table + 10 * u16::from(number) + 5 * u16::from(contended), 5)?;
    let actual = session.peek_bytes(0xEF00, 5)?;
    require(
        actual == expected,
        format!("R, loops and SP are {actual:?}, not {expected:?}"),
    )
}

/// The tape must draw the author's image of the top left corner.
fn kosarev([tape, rom, framebuffer]: &[PathBuf; 3], ula: UlaTiming) -> TestResult {
    /// The reference image is magnified, and has the display's corner at this point.
    const SCALE: usize = 6;
    const CORNER: [usize; 2] = [180, 140];
    let mut decoder = png::Decoder::new(Cursor::new(fs::read(framebuffer)?));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let mut bytes = vec![
        0;
        reader
            .output_buffer_size()
            .ok_or("the reference image is too large")?
    ];
    let info = reader.next_frame(&mut bytes)?;
    let width = info.width as usize;

    let mut session = boot(tape, Some(rom), ula)?.start();
    session.type_text("\n")?;
    session.frames(100)?;
    let frame = session.frame(Crop::Full)?;
    let pixels = bytes.chunks(info.color_type.samples()).enumerate();
    let differing = pixels.filter(|(index, rgb)| {
        let x = (index % width + 48 * SCALE - CORNER[0]) / SCALE;
        let y = (index / width + 48 * SCALE - CORNER[1]) / SCALE;
        let [red, green, blue] = [0, 1, 2].map(|channel| rgb[channel] >> 7);
        frame.pixel(x, y) != Some(green << 2 | red << 1 | blue)
    });
    let count = differing.count();
    require(count == 0, format!("{count} pixels differ"))
}
