//! `beamcheck bench`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use beamcheck::scenario::Scenario;
use beamcheck::{Error, Program, Result};

use super::console::BOLD;
use super::exit_status::ExitStatus;
use super::print::outputln;
use super::verify::{EMBEDDED_EXAMPLES, find_examples};

/// A program restarts after this much emulated time, so that every host measures the same
/// interval.
const EMULATED_SECONDS: u64 = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A source or a binary [default: each built-in example program]
    program: Option<PathBuf>,
    /// How long to measure each program
    #[arg(long, default_value = "1", value_parser = parse_seconds)]
    seconds: Duration,
    #[command(flatten)]
    options: super::program::Arguments,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.001..=600.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number from 0.001 to 600"),
    }
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    let programs = match &arguments.program {
        Some(path) => vec![arguments.options.load(path)?],
        None => load_example_programs(arguments)?,
    };
    outputln!(
        "{BOLD}{:<11}{:>9}{:>11}{:>11}  program{BOLD:#}",
        "machine",
        "MHz",
        "frames/s",
        "real time"
    );
    for program in programs {
        let (cycles, frames) = measure_speed(&program, arguments.seconds)?;
        let model = program.model();
        let frames = program
            .require_display()
            .map_or("-".into(), |_| format!("{frames:.0}"));
        outputln!(
            "{:<11}{:>9.1}{frames:>11}{:>10.0}x  {}",
            model.name,
            cycles / 1e6,
            cycles / f64::from(program.cycles_per_second()),
            program.path().display()
        );
    }
    Ok(ExitStatus::Passed)
}

fn load_example_programs(arguments: &Arguments) -> Result<Vec<Program>> {
    let machine_only = super::program::Arguments {
        machine: arguments.options.machine.clone(),
        ..Default::default()
    };
    if arguments.options != machine_only {
        return Err(Error::new(
            "of the program options, only `--machine` applies to the built-in example programs",
        )
        .help("name a program"));
    }
    let selected_model = arguments.options.options()?.machine;
    let mut programs: Vec<Program> = Vec::new();
    let examples = find_examples()?;
    let paths = examples.scenarios().iter().map(|(path, _)| path);
    for path in paths.filter(|path| path.ends_with("scenario.toml")) {
        let program = Scenario::load_from(EMBEDDED_EXAMPLES, path)?
            .program()
            .clone();
        if selected_model.is_none_or(|model| model.name == program.model().name) {
            programs.push(program);
        }
    }
    if programs.is_empty() {
        return Err(
            Error::new("there is no built-in example program for that machine")
                .help("name a program"),
        );
    }
    Ok(programs)
}

/// Cycles and frames in a second, on one thread, with every frame drawn and no hazard detection.
fn measure_speed(program: &Program, min_duration: Duration) -> Result<(f64, f64)> {
    let interval_cycles = EMULATED_SECONDS * u64::from(program.cycles_per_second());
    let boot = program.machine();
    let (mut cycles, mut frames) = (0, 0);
    let start = Instant::now();
    while start.elapsed() < min_duration {
        let mut session = program.start();
        session.set_exit_allowed(true);
        while session.exit_code().is_none() && (session.now() - boot.now()).0 < interval_cycles {
            match boot.frame_end() {
                Some(_) => session.frames(50)?,
                None => session.cycles(interval_cycles)?,
            }
        }
        cycles += (session.now() - boot.now()).0;
        frames += session.machine().frames() - boot.frames();
    }
    let seconds = start.elapsed().as_secs_f64();
    Ok((cycles as f64 / seconds, frames as f64 / seconds))
}
