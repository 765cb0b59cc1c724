//! VICE's test bench, on the real ROMs. A program ends by writing to $D7FF.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use beamcheck::machines::{Image, Machine, Model, OptionKind, Options, StopReason, VicRevision};
use beamcheck::{Crop, Cycles, Frame};
use libtest_mimic::{Failed, Trial};

use crate::external_data::{known_failure, trial};

const ENTRIES: &str = include_str!("vice.txt");

/// By group and program. docs/conformance.md gives the reasons.
const KNOWN_FAILURES: &[&str] = &[
    "base::C64/autostart/defaults/test",
    "base::general/fuxxortest/ef2-inst1",
    "base::general/fuxxortest/test-fuxxored",
    "base::VICII/colorfetchbug/main",
    "base::VICII/split-tests/fetchsplit/fetchsplit",
    "base::VICII/split-tests/modesplit/modesplit",
    "base::VICII/spritefetchbug/test-136-2a",
    "base::VICII/videomode/videomode-z",
    "SID-6581::SID/wf12nsr/wf12nsr",
    "SID-8580::SID/wb_testsuite/noise_writeback_check_C_to_A_new",
    "SID-8580::SID/wb_testsuite/noise_writeback_check_C_to_F_new",
    "NTSC::VICII/videomode/videomode2_ntsc",
    "extra-8565::VICII/split-tests/fetchsplit/fetchsplit",
    "extra-8565::VICII/split-tests/modesplit/modesplit",
    "extra-8565::VICII/vicii_timing/vicii_reg_timing-a5",
    "extra-8565::VICII/vicii_timing/vicii_reg_timing-ff",
    "extra-8565::VICII/videomode/videomode1",
    "extra-8565::VICII/videomode/videomode2",
    "extra-8565::VICII/videomode/videomode-v",
    "extra-8565::VICII/videomode/videomode-w",
    "extra-8565::VICII/videomode/videomode-x",
    "extra-8565::VICII/videomode/videomode-y",
    "extra-8565::VICII/videomode/videomode-z",
];

/// The ROMs, in the order of the model's slots.
pub const ROMS: [&str; 3] = [
    "roms/c64-kernal.rom",
    "roms/c64-basic.rom",
    "roms/c64-characters.rom",
];

#[derive(Clone, Copy)]
enum Pass {
    /// It writes this code.
    Exit(u8),
    /// It writes anything. The screen equals its reference image, or in a test of the bench, differs.
    Screenshot { is_equal: bool },
    /// It never writes.
    Timeout,
}

struct Entry {
    /// The group and the program.
    name: String,
    /// The program, relative to the repository.
    path: String,
    pass: Pass,
    timeout: Cycles,
    options: Options,
}

fn get_model() -> &'static Model {
    Model::named("c64").unwrap()
}

/// Applies `arguments`, which are pairs of `--NAME VALUE`.
fn parse_options(arguments: &[&str]) -> Options {
    let mut options = Options {
        debug_cartridge: true,
        ..Options::default()
    };
    for pair in arguments.chunks(2) {
        let option = get_model().option(pair[0].trim_start_matches('-'));
        let Some(OptionKind::Choice(choices)) = option.map(|option| option.kind) else {
            panic!("{} is not a choice of hardware", pair[0]);
        };
        let (_, apply) = choices.iter().find(|(name, _)| *name == pair[1]).unwrap();
        apply(&mut options);
    }
    options
}

impl Entry {
    fn parse(group: &str, line: &str) -> Self {
        let fields = Vec::from_iter(line.split_whitespace());
        let [program, pass, timeout, arguments @ ..] = &fields[..] else {
            panic!("the entry `{line}` has too few fields");
        };
        let extension = if program.ends_with(".crt") {
            ""
        } else {
            ".prg"
        };
        Self {
            name: format!("{group}::{program}"),
            path: format!("{program}{extension}"),
            pass: match *pass {
                "exit" => Pass::Exit(0),
                "wrong-exit" => Pass::Exit(0xFF),
                "picture" => Pass::Screenshot { is_equal: true },
                "wrong-picture" => Pass::Screenshot { is_equal: false },
                "timeout" => Pass::Timeout,
                other => panic!("{other} is not a pass condition"),
            },
            timeout: Cycles(timeout.parse().unwrap()),
            options: parse_options(arguments),
        }
    }

    fn check(mut self, program: &Path, roms: [PathBuf; 3]) -> Result<(), Failed> {
        for (slot, path) in get_model().roms.iter().zip(roms) {
            self.options.roms.push((slot.name, fs::read(path)?));
        }
        let image = Image::File {
            extension: &self.path[self.path.len() - 3..],
            bytes: &fs::read(program)?,
        };
        let mut machine = (get_model().boot)(image, &self.options)?.machine;
        let failure = match (self.pass, machine.run(self.timeout, None)) {
            (Pass::Exit(expected), StopReason::DebugExit(code)) if code == expected => {
                return Ok(());
            }
            (Pass::Timeout, StopReason::Time) => return Ok(()),
            (Pass::Screenshot { is_equal }, StopReason::DebugExit(_)) => {
                let mismatches = find_mismatches(&*machine, &self.get_reference_path(program))?;
                if mismatches.is_empty() == is_equal {
                    return Ok(());
                }
                let (count, first) = (mismatches.len(), mismatches.first());
                format!("{count} pixels differ, first {first:?}")
            }
            (_, stop) => format!("it stopped with {stop:?} at cycle {}", machine.now()),
        };
        let name = self.name.replace("::", "-").replace('/', "-");
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
        Frame::capture(machine.framebuffer().unwrap(), Crop::default()).save(&path)?;
        Err(format!("{failure}; the screen is in {}", path.display()).into())
    }

    fn get_reference_path(&self, program: &Path) -> PathBuf {
        let name = program.file_name().unwrap().display();
        program.with_file_name(match self.options.vic {
            VicRevision::Nmos => format!("references/{name}.png"),
            VicRevision::Hmos => format!("references/{name}-8565.png"),
        })
    }
}

/// The references have the same size, position and palette as our framebuffer.
fn find_mismatches(machine: &dyn Machine, reference: &Path) -> Result<Vec<(usize, usize)>, Failed> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(reference)?)).read_info()?;
    let mut expected = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut expected)?;

    let framebuffer = machine.framebuffer().unwrap();
    assert_eq!(expected.len(), framebuffer.pixels.len() * 4);
    let pixels = framebuffer.pixels.iter().zip(expected.chunks(4));
    Ok((pixels.enumerate())
        .filter(|(_, (actual, rgba))| framebuffer.palette[usize::from(**actual)] != rgba[..3])
        .map(|(index, _)| (index % framebuffer.width, index / framebuffer.width))
        .collect())
}

fn create_entry_trial(group: &str, line: &str) -> Trial {
    let entry = Entry::parse(group, line);
    let is_known = KNOWN_FAILURES.contains(&entry.name.as_str());
    let suffix = if is_known { " (known failure)" } else { "" };
    // The bench's own tests run each program twice.
    let pass = line.split_whitespace().nth(1).unwrap();
    let program = format!("VICE-testprogs/{}", entry.path);
    trial(
        format!("vice::{} {pass}{suffix}", entry.name),
        [&program, ROMS[0], ROMS[1], ROMS[2]],
        move |[program, roms @ ..]| {
            let result = entry.check(&program, roms);
            if is_known {
                known_failure(result)
            } else {
                result
            }
        },
    )
}

/// Compares OSC3 with a real chip's over one period of a combined waveform. `expected_count` of the
/// 4,092 samples are equal.
fn create_waveform_trial(revision: &'static str, control: u8, expected_count: usize) -> Trial {
    const JAM: u8 = 0x02;
    let samples = format!("VICE-testprogs/SID/resid-test/oscsample0-{revision}wf{control:x}.dat");
    let name = format!("vice::combined-waveforms::{revision} ${control:X}");
    trial(name, [&samples], move |[samples]| {
        let image = Image::Memory {
            origin: 0xC000,
            bytes: &[JAM],
            entry: None,
        };
        let mut machine = (get_model().boot)(image, &parse_options(&["--sid", revision]))?.machine;
        machine.poke(0xD412, 0x08);
        machine.poke(0xD40F, 0x10);
        machine.run(Cycles(10), None);
        machine.poke(0xD412, control);
        // The files have a load address, lack the first four samples, and omit an 8580's delay.
        let start = machine.now().0 + u64::from(revision == "8580");
        let samples = fs::read(samples)?;
        let equal = (4..4096).filter(|&index| {
            machine.run(Cycles(start + index as u64), None);
            machine.peek(0xD41B) == samples[2 + index]
        });
        match equal.count() {
            count if count == expected_count => Ok(()),
            count => Err(format!("{count} samples are equal, not {expected_count}").into()),
        }
    })
}

pub fn trials() -> impl Iterator<Item = Trial> {
    let mut trials = Vec::new();
    let mut group = "";
    for line in (ENTRIES.lines()).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[') {
            Some(header) => group = header.trim_end_matches(']'),
            None => trials.push(create_entry_trial(group, line)),
        }
    }
    for (revision, counts) in [
        ("6581", [4009, 4003, 4078, 4088]),
        ("8580", [3886, 3803, 3720, 4008]),
    ] {
        let waveforms = [0x30, 0x50, 0x60, 0x70].into_iter().zip(counts);
        trials.extend(
            waveforms.map(|(control, count)| create_waveform_trial(revision, control, count)),
        );
    }
    trials.into_iter()
}
