//! The published C64 listing, and differential tests of the HLE KERNAL.

mod entry_points;
mod files;
mod firmware_data;
mod pair;

use std::fs;
use std::path::{Path, PathBuf};

use beamcheck::machines::Rectangle;
use beamcheck::{Crop, Program, ProgramOptions, Session};
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, from_value};

use crate::external_data::trial;
use crate::vice::ROMS;

const LISTING: &str = "lessons/listings/c64-starfield-10.asm";
const FRAMES: &str = "lessons/frames/frames.json";
const BINARIES: [(&str, bool); 2] = [
    ("c64-starfield-10.prg", false),
    ("c64-starfield-10-screenshot.prg", true),
];
const FRAME_NAMES: [&str; 6] = [
    "start",
    "screenshot-mode",
    "game-over",
    "moved",
    "enemy-shot",
    "x-wrap",
];

pub fn trials() -> Vec<Trial> {
    let [kernal, basic, characters] = ROMS;
    let mut trials = vec![trial(
        "c64::listing::death_sound_never_gates_on",
        [LISTING],
        check_death_sound,
    )];
    for case in entry_points::CASES {
        let name = format!("c64::roms::entry_points::{}", case.name);
        trials.push(trial(name, ROMS, |roms| Ok(case.check(&roms)?)));
    }
    for (name, check) in firmware_data::CHECKS {
        trials.push(trial(format!("c64::roms::{name}"), ROMS, move |roms| {
            check(&roms);
            Ok(())
        }));
    }
    for (name, screenshot) in BINARIES {
        let needs = [LISTING, &format!("lessons/listings/{name}")];
        trials.push(trial(
            format!("c64::listing::{name}"),
            needs,
            move |[listing, binary]| {
                let program = load(&listing, screenshot, &[])?;
                let origin = program.origin().ok_or("no origin")?.to_le_bytes();
                assert_eq!([&origin, program.bytes()].concat(), fs::read(binary)?);
                Ok(())
            },
        ));
    }
    for name in FRAME_NAMES {
        let test = format!("c64::listing::{name}");
        trials.push(trial(test, [LISTING, FRAMES], move |[listing, frames]| {
            check_frame(&listing, &frames, name, &[])
        }));
        let test = format!("c64::roms::listing::{name}");
        let needs = [LISTING, FRAMES, kernal, basic, characters];
        trials.push(trial(test, needs, move |[listing, frames, roms @ ..]| {
            check_frame(&listing, &frames, name, &roms)
        }));
    }
    trials
}

fn options(roms: &[PathBuf]) -> beamcheck::Result<ProgramOptions> {
    let mut options = ProgramOptions::for_machine("c64")?;
    let names = ["kernal", "basic", "characters"].map(|name| Some(name.to_owned()));
    options.roms = names.into_iter().zip(roms.to_vec()).collect();
    Ok(options)
}

fn load(listing: &Path, screenshot: bool, roms: &[PathBuf]) -> beamcheck::Result<Program> {
    let mut options = options(roms)?;
    options
        .defines
        .extend(screenshot.then(|| ("SCREENSHOT_MODE".into(), 1)));
    Program::load(listing, &options)
}

/// A byte or a list of them.
fn bytes(value: &Value) -> serde_json::Result<Vec<u8>> {
    from_value(value.clone()).or_else(|_| from_value(value.clone()).map(|byte| vec![byte]))
}

fn check_frame(listing: &Path, frames: &Path, name: &str, roms: &[PathBuf]) -> Result<(), Failed> {
    let frames: Value = serde_json::from_slice(&fs::read(frames)?)?;
    let mut frames = frames["frames"].as_array().into_iter().flatten();
    let reference = frames.find(|frame| frame["name"] == format!("c64-{name}"));
    let reference = reference.ok_or("no such frame")?;

    let mut session = load(listing, reference["binary"] == BINARIES[1].0, roms)?.start();
    for step in reference["steps"].as_array().ok_or("no steps")? {
        if let Some(symbol) = step["run_to"].as_str() {
            session.until(symbol)?;
        } else if let Some(pokes) = step["poke"].as_object() {
            for (place, value) in pokes {
                session.poke(place.as_str(), &bytes(value)?)?;
            }
        } else if let Some(frames) = step["frames"].as_u64() {
            session.frames(frames)?;
        } else {
            let keys: Vec<String> = from_value(step["hold"].clone())?;
            let passes = step["passes"].as_u64().ok_or("an unknown step")?;
            session.hold(&keys, |session| session.until_times("no_ship_hit", passes))?;
        }
    }

    let mut frame = session.frame(Crop::Display)?;
    let mut hash = &reference["sha256"];
    if roms.is_empty() {
        hash = &reference["sha256_font_rects_zeroed"];
        for area in reference["font_rects"].as_array().ok_or("no font_rects")? {
            let [x, y, width, height] =
                ["x", "y", "width", "height"].map(|side| area[side].as_u64().unwrap() as usize);
            frame.mask(Rectangle {
                x,
                y,
                width,
                height,
            })?;
        }
    }
    assert_eq!(*hash, frame.sha256().to_string());
    let border = session.capture_framebuffer(Crop::Full)?.pixel(0, 0);
    assert_eq!(border, Some(from_value(reference["border"].clone())?));
    for (place, value) in reference["variables"].as_object().ok_or("no variables")? {
        let expected = bytes(value)?;
        assert_eq!(
            session.peek_bytes(place.as_str(), expected.len())?,
            expected,
            "{place}"
        );
    }
    Ok(())
}

/// The listing's addresses for voice 3's control and envelope are one too low.
fn check_death_sound([listing]: [PathBuf; 1]) -> Result<(), Failed> {
    let text = fs::read_to_string(listing)?;
    let corrected = text
        .replace("$d413", "$d414")
        .replace("$d412", "$d413")
        .replace("$d411", "$d412");
    for (source, expected) in [(text, [0, 0x0A, 0]), (corrected, [1, 0x21, 255])] {
        let mut session = Program::assemble("c64", &source)?.start();
        session.until("game_loop")?;
        session.poke("enemy_x_tbl", &[60, 172, 100])?;
        session.until("ship_hit")?;
        let signal = |session: &Session, name| session.evaluate(name).unwrap();
        let mut loudest = 0;
        for _ in 0..2000 {
            session.cycles(50)?;
            loudest = loudest.max(signal(&session, "sid.envelope3"));
        }
        let [starts, control] = ["sid.starts3", "sid.control3"].map(|name| signal(&session, name));
        assert_eq!([starts, control, loudest], expected);
    }
    Ok(())
}
