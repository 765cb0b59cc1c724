//! The 128K's public test programs, and Woodmass's HALT tests on both models.

use std::fs;
use std::path::Path;

use beamcheck::machines::UlaTiming;
use beamcheck::{Program, Session};
use libtest_mimic::{Failed, Trial};
use miniz_oxide::inflate::decompress_to_vec;

use super::{
    ROM, ROM_128K, TIMINGS, TestResult, ZESARUX, create_options, read, read_until, require,
};
use crate::external_data::trial;

const TAPES: &str = "Spectron/tests/Spectron.Integration.Tests/TestFiles";
const EIHALT: &str = "Spectron/tests/Files/EIHALT (2021-10-23)(Woodmass, Mark)[!].zip";

/// A machine's name and its ROM.
type Target = (&'static str, &'static str);
const SPECTRUM_48K: Target = ("spectrum48", ROM);
const SPECTRUM_128K: Target = ("spectrum128", ROM_128K);

pub fn trials() -> Vec<Trial> {
    let early = UlaTiming::Early;
    let mut trials = vec![
        create_trial(
            "fusetest",
            SPECTRUM_128K,
            &format!("{ZESARUX}/fusetest.tap"),
            early,
            fusetest,
        ),
        create_trial(
            "floating_bus",
            SPECTRUM_128K,
            &format!("{TAPES}/Float128k.tap"),
            early,
            floating_bus,
        ),
    ];
    for (target, tape, frame_length, result) in [
        (SPECTRUM_48K, "halt2int", "69888", "Passed (110E)"),
        (SPECTRUM_128K, "halt2int128", "70908", "Passed (114D)"),
    ] {
        trials.push(create_trial(
            "eihalt",
            target,
            EIHALT,
            early,
            move |session| {
                let text = read(session, "0 OK", 30)?;
                require(
                    [frame_length, result, "Passed (00)"]
                        .iter()
                        .all(|part| text.contains(part)),
                    text,
                )
            },
        ));
        for (timing, ula) in TIMINGS {
            let (name, tape) = (format!("halt2int::{timing}"), format!("{TAPES}/{tape}.tap"));
            // The program compares its results with those of real machines.
            trials.push(create_trial(&name, target, &tape, ula, move |session| {
                let text = read(session, "0 OK", 60)?;
                let expected = [format!("Float: {ula:?}"), format!("HALT: {ula:?}")];
                require(expected.iter().all(|part| text.contains(part)), text)
            }));
        }
    }
    trials
}

fn create_trial(
    name: &str,
    (machine, rom): Target,
    file: &str,
    ula: UlaTiming,
    check: impl FnOnce(&mut Session) -> TestResult + Send + 'static,
) -> Trial {
    trial(
        format!("spectrum::{machine}::{name}"),
        [file, rom],
        move |[file, rom]| {
            let options = create_options(machine, Some(&rom), ula)?;
            check(&mut Program::from_binary("test.tap", read_tape(&file)?, &options)?.start())
        },
    )
}

/// A `.tap` file, or the first that is deflated in a `.zip` file.
fn read_tape(path: &Path) -> Result<Vec<u8>, Failed> {
    let file = fs::read(path)?;
    if path.extension().is_some_and(|extension| extension == "tap") {
        return Ok(file);
    }
    let mut rest = &file[..];
    while let Some(header) = rest
        .get(..30)
        .filter(|header| header.starts_with(b"PK\x03\x04"))
    {
        let [length, name_length, extra_length] = [18..22, 26..28, 28..30].map(|field| {
            header[field]
                .iter()
                .rfold(0, |value, &byte| value << 8 | usize::from(byte))
        });
        let (name, data) = rest[30..].split_at(name_length);
        if name.ends_with(b".tap") {
            return Ok(decompress_to_vec(&data[extra_length..]).map_err(|error| error.to_string())?);
        }
        rest = &data[extra_length + length..];
    }
    Err("the archive has no tape".into())
}

fn fusetest(session: &mut Session) -> TestResult {
    let text = read(session, "0 OK", 60)?;
    let counts = ["... ", "... passed"].map(|word| text.matches(word).count());
    require(counts == [12, 12] && text.contains("type: 128K"), text)
}

/// It prints each T-state with the byte on the bus. The first line's bitmap counts up from 128.
/// That pattern overwrites the first two rows of text.
fn floating_bus(session: &mut Session) -> TestResult {
    let text = read_until(session, "14510  255", 200)?.concat();
    let rows = (14_359..14_510).map(|t_state: i32| {
        let elapsed = t_state - 14_364;
        let byte = match elapsed % 8 {
            _ if !(0..128).contains(&elapsed) => 255,
            0 | 2 => 128 + elapsed / 8 * 2 + elapsed % 8 / 2,
            1 | 3 => 56,
            _ => 255,
        };
        format!("{t_state}  {byte} ")
    });
    let missing = Vec::from_iter(rows.filter(|row| !text.contains(row)));
    require(missing.is_empty(), format!("it did not print {missing:?}"))
}
