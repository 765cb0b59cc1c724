//! `beamcheck run`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use beamcheck::hazards::{self, Hazard};
use beamcheck::machines::Cpu;
use beamcheck::profile::Profile;
use beamcheck::scenario::{Action, Step};
use beamcheck::session::DEFAULT_LIMIT;
use beamcheck::sound::Sound;
use beamcheck::write_atomically;
use beamcheck::{Crop, Cycles, Error, ErrorKind, Frame, Hash, Program, Result, Session};
use serde::Serialize;

use super::console::print_assembler;
use super::exit_status::ExitStatus;
use super::instrumentation;
use super::output_file::{Format, OutputFiles};
use super::print::{diagnosticln, outputln};
use super::program::{choice_parser, number};

/// How long a program with a display runs by default.
const DEFAULT_FRAMES: u64 = 100;
/// A WAV file of this length has 318 MB.
const MAX_AUDIO_SECONDS: u64 = 3600;

#[derive(clap::Args)]
pub struct Arguments {
    /// A source or a binary
    program: PathBuf,
    /// Run for this many frames [default: 100, or to the program's end if there is no display]
    #[arg(long, value_name = "N", group = "length", value_parser = number::<u64>)]
    frames: Option<u64>,
    /// Run for this many cycles
    #[arg(long, value_name = "N", group = "length", value_parser = number::<u64>)]
    cycles: Option<u64>,
    /// Run until the CPU reaches this symbol or address
    #[arg(long, value_name = "SYMBOL", group = "length")]
    until: Option<String>,
    /// How many times it must reach that location
    #[arg(long, value_name = "N", requires = "until", default_value_t = 1)]
    times: u64,
    /// Call this routine, and run until it returns
    #[arg(long, value_name = "SYMBOL", group = "length")]
    call: Option<String>,
    /// The timeout, in cycles, of --until, --call or a run to the program's end [default: 100000000]
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    limit: Option<u64>,
    /// Hold this key or joystick direction down throughout
    #[arg(long, value_name = "KEY")]
    hold: Vec<String>,
    /// Write bytes before starting
    #[arg(long, value_name = "ADDRESS=BYTE,...")]
    poke: Vec<String>,
    /// Set a register or flag before starting
    #[arg(long, value_name = "REGISTER=VALUE")]
    set: Vec<String>,
    /// Write the last frame as an indexed PNG
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// Write every frame as an animated PNG
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cycles", "until", "call"])]
    record: Option<PathBuf>,
    /// Write the sound of the run as a WAV file
    #[arg(long, value_name = "FILE")]
    audio: Option<PathBuf>,
    /// Hash and write the frame with its border, or the display area alone [default: full]
    #[arg(long, ignore_case = true, value_parser = choice_parser::<Crop>())]
    crop: Option<Crop>,
    /// Show this memory at the end
    #[arg(long, value_name = "ADDRESS[:LENGTH]")]
    dump: Vec<String>,
    /// Show the text on the screen at the end
    #[arg(long)]
    text: bool,
    #[command(flatten)]
    instrumentation: instrumentation::Arguments,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: super::program::Arguments,
}

/// The final state of a run. This is the schema of `--json`.
#[derive(Serialize)]
struct Summary {
    frames: u64,
    cycles: u64,
    sha256: Option<Hash>,
    exit: Option<u8>,
    registers: BTreeMap<String, u16>,
    /// By address, as it was typed.
    memory: BTreeMap<String, Vec<u8>>,
    text: String,
    hazards: Vec<Hazard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assembler: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Profile>,
}

/// Memory to show.
struct Dump<'a> {
    name: &'a str,
    address: u16,
    length: usize,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    let program = arguments.options.load(&arguments.program)?;
    let dumps = arguments
        .dump
        .iter()
        .map(|text| Dump::parse(text, &program));
    let dumps: Vec<_> = dumps.collect::<Result<_>>()?;
    reject_inapplicable_options(arguments, &program)?;
    check_output_files(arguments)?;
    let mut session = program.start();
    prepare(&mut session, arguments)?;
    for step in build_setup_steps(arguments, &program)? {
        step.run(&mut session)?;
    }
    // The keys stay down past the step, for the last frame and `--dump`.
    session.hold(&arguments.hold, |session| {
        run_and_report(session, arguments, &dumps)
    })
}

fn reject_inapplicable_options(arguments: &Arguments, program: &Program) -> Result<()> {
    if arguments.screenshot.is_some() || arguments.crop.is_some() {
        program.require_display()?;
    }
    if arguments.audio.is_some() {
        program.require_sound()?;
    }
    if arguments.text {
        program.require_text()?;
    }
    let has_fixed_length = arguments.frames.is_some()
        || arguments.cycles.is_some()
        || program.machine().framebuffer().is_some();
    if arguments.limit.is_some()
        && has_fixed_length
        && arguments.until.is_none()
        && arguments.call.is_none()
    {
        return Err(Error::new(
            "`--limit` does not apply to a run for a number of frames or cycles",
        )
        .help(
            "give `--until` or `--call`, or set the length with `--frames` or `--cycles` alone",
        ));
    }
    Ok(())
}

fn check_output_files(arguments: &Arguments) -> Result<()> {
    let mut files = OutputFiles::default();
    files.add("--screenshot", arguments.screenshot.as_deref(), Format::Png)?;
    files.add("--record", arguments.record.as_deref(), Format::Png)?;
    files.add("--audio", arguments.audio.as_deref(), Format::Wav)?;
    arguments.instrumentation.add_output_files(&mut files)?;
    files.reject_inputs()
}

fn run_and_report(
    session: &mut Session,
    arguments: &Arguments,
    dumps: &[Dump<'_>],
) -> Result<ExitStatus> {
    let step = Step::from_action(select_action(arguments, session.program())?);
    let run = |session: &mut Session| {
        let recording = (arguments.audio.as_ref()).map(|path| (path, session.mark_sound()));
        step.run(session)?;
        if let Some((path, start)) = recording {
            save_audio(&session.capture_sound(start)?, path)?;
        }
        let crop = arguments.crop.unwrap_or_default();
        (session.machine().framebuffer())
            .map(|_| session.capture_screenshot(crop))
            .transpose()
    };
    let (result, profile) = if arguments.instrumentation.profile {
        let (result, profile) = session.profiled(run);
        (result, Some(profile))
    } else {
        (run(session), None)
    };
    // A hazard often explains why a run failed, so it is shown either way.
    let hazards = session.hazards();
    if !arguments.json || result.is_err() {
        for warning in hazards::to_errors(&hazards) {
            diagnosticln!("{}\n", warning.styled_as_warning());
        }
    }
    instrumentation::check_trace(session)?;
    let covered = arguments
        .instrumentation
        .save_coverage(|| session.coverage())?;
    let frame = result.map_err(|error| match error.kind() {
        ErrorKind::Failed => session.explain(error).error,
        ErrorKind::BadInput => error,
    })?;
    if let Some((frame, path)) = frame.as_ref().zip(arguments.screenshot.as_ref()) {
        frame.save(path)?;
    }
    let summary = Summary {
        hazards,
        profile,
        ..Summary::new(session, frame.as_ref(), dumps)?
    };
    if arguments.json {
        outputln!(
            "{}",
            serde_json::to_string(&summary).expect("a summary is valid JSON")
        );
    } else {
        summary.print(session, dumps, arguments.text || frame.is_none())?;
        summary
            .profile
            .iter()
            .for_each(|profile| outputln!("\n{profile}"));
        covered.iter().for_each(|line| outputln!("{line}"));
    }
    Ok(ExitStatus::from_success(
        session.exit_code().is_none_or(|code| code == 0),
    ))
}

fn save_audio(sound: &Sound, path: &Path) -> Result<()> {
    if sound.length.0 > MAX_AUDIO_SECONDS * u64::from(sound.cycles_per_second) {
        return Err(Error::new(format!(
            "`--audio` records at most {MAX_AUDIO_SECONDS} seconds"
        )));
    }
    write_atomically(path, &sound.to_wav())
}

fn prepare(session: &mut Session, arguments: &Arguments) -> Result<()> {
    session.set_limit(arguments.limit.map_or(DEFAULT_LIMIT, Cycles))?;
    session.set_exit_allowed(true);
    if arguments.instrumentation.is_hazard_detection_enabled() {
        session.watch_hazards();
    }
    if arguments.instrumentation.lcov.is_some() {
        session.watch_coverage();
    }
    arguments
        .instrumentation
        .start_tracing(session, arguments.json)
}

/// The steps of `--poke` and `--set`.
fn build_setup_steps(arguments: &Arguments, program: &Program) -> Result<Vec<Step>> {
    fn split(text: &str) -> Result<(&str, &str)> {
        (text.split_once('=')).ok_or_else(|| Error::new(format!("`{text}` has no `=VALUE`")))
    }
    let pokes = arguments.poke.iter().map(|text| {
        let (address, bytes) = split(text)?;
        let bytes = bytes
            .split(',')
            .map(|byte| parse_value::<u8>(byte, program));
        let bytes = bytes.collect::<Result<_>>()?;
        Ok(Step::from_poke(program.address(address)?, bytes))
    });
    let registers = arguments.set.iter().map(|text| {
        let (name, value) = split(text)?;
        Ok(Step::from_register(name, parse_value(value, program)?))
    });
    pokes.chain(registers).collect()
}

/// A number, or `#SYMBOL` for a symbol's own value.
fn parse_value<T: TryFrom<i64>>(text: &str, program: &Program) -> Result<T> {
    match text.starts_with('#') {
        true => number(&program.address(text)?.to_string()),
        false => number(text),
    }
    .map_err(Error::new)
}

fn select_action(arguments: &Arguments, program: &Program) -> Result<Action> {
    let frame_count = arguments.frames.unwrap_or(DEFAULT_FRAMES);
    Ok(if let Some(path) = arguments.record.clone() {
        let crop = arguments.crop.unwrap_or_default();
        Action::Record {
            frame_count,
            crop,
            path,
        }
    } else if let Some(symbol) = &arguments.until {
        let (address, times) = (program.locate(symbol)?, arguments.times);
        Action::Until { address, times }
    } else if let Some(routine) = &arguments.call {
        Action::Call(program.locate(routine)?)
    } else if let Some(count) = arguments.cycles {
        Action::Cycles(count)
    } else if arguments.frames.is_some() || program.machine().framebuffer().is_some() {
        Action::Frames(frame_count)
    } else if program.is_bare() {
        Action::Rest
    } else {
        Action::Finish
    })
}

impl<'a> Dump<'a> {
    fn parse(text: &'a str, program: &Program) -> Result<Self> {
        let (name, address, length) = instrumentation::parse_memory_range(text, program)?;
        Ok(Self {
            name,
            address,
            length,
        })
    }
}

impl Summary {
    fn new(session: &Session, frame: Option<&Frame>, dumps: &[Dump<'_>]) -> Result<Self> {
        let (machine, cpu) = (session.machine(), session.machine().cpu());
        let registers = cpu.kind().registers().iter();
        let memory = (dumps.iter()).map(|dump| {
            Ok((
                dump.name.into(),
                session.peek_bytes(dump.address, dump.length)?,
            ))
        });
        Ok(Self {
            assembler: (session.program().assembler()).map(|assembler| assembler.to_string()),
            frames: machine.frames(),
            cycles: session.now().0,
            sha256: frame.map(Frame::sha256),
            exit: session.exit_code(),
            registers: registers
                .map(|&part| (part.name.to_lowercase(), cpu.get(part)))
                .collect(),
            memory: memory.collect::<Result<_>>()?,
            text: machine.screen_text(),
            hazards: Vec::new(),
            profile: None,
        })
    }

    fn print(&self, session: &Session, dumps: &[Dump<'_>], with_text: bool) -> Result<()> {
        if with_text && !self.text.trim().is_empty() {
            self.text
                .trim_end()
                .lines()
                .for_each(|row| outputln!("{}", row.trim_end()));
        }
        let program = session.program();
        let instruction = session.current_instruction();
        let location = program.symbolize(instruction);
        let end = match (self.exit, program.find_source_span(instruction)) {
            (Some(code), _) => format!("ended with code {code}"),
            (None, Some(source_span)) => format!("at {location}, {source_span}"),
            (None, None) => format!("at {location}"),
        };
        match self.sha256 {
            Some(hash) => {
                let plural = if self.frames == 1 { "" } else { "s" };
                outputln!(
                    "{} frame{plural}, {} cycles, {end}",
                    self.frames,
                    self.cycles
                );
                outputln!("sha256 {hash}");
            }
            None => outputln!("{} cycles, {end}", self.cycles),
        }
        outputln!("{}", format_registers(session.machine().cpu()));
        print_assembler(program);
        for dump in dumps {
            let bytes = session.peek_bytes(dump.address, dump.length)?;
            for (row, address) in bytes.chunks(16).zip((dump.address..=u16::MAX).step_by(16)) {
                let row: String = row.iter().map(|byte| format!(" {byte:02X}")).collect();
                let address = program.map_address(session.machine(), address);
                outputln!("{}:{row}", program.symbolize(address));
            }
        }
        Ok(())
    }
}

fn format_registers(cpu: Cpu) -> String {
    let shown = cpu.kind().main_registers().map(|register| {
        let digits = usize::from(register.bits / 4);
        format!("{}=${:0digits$X}", register.name, cpu.get(register))
    });
    shown.collect::<Vec<_>>().join(" ")
}
