//! `beamcheck vectors`

mod export;
mod summary;

use std::path::PathBuf;
use std::time::Duration;

use beamcheck::{Error, Result, write_atomically};
use beamcheck_vectors::{
    Cpu, DEFAULT_TIMEOUT, ExternalCore, Filter, KindFilter, Opcode, Progress, Report, Runner,
    Source,
};

use super::console::{TestSummary, progress_bar};
use super::exit_status::ExitStatus;
use super::output_file::{Format, OutputFiles};
use super::print::outputln;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories: SingleStepTests JSON (plain, .gz or .zst), Fuse's tests, or netlist traces [default: the built-in vectors]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the core that this command runs, in place of beamcheck's
    #[arg(long, value_name = "COMMAND")]
    core: Option<String>,
    /// Fail a case that the core has not responded to after this long [default: 5]
    #[arg(long, value_name = "SECONDS", requires = "core", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Run only the cases of this CPU: z80 or 6502
    #[arg(long)]
    cpu: Option<Cpu>,
    /// Run only cases that start with this opcode or prefix, such as A9 or "ED B0"
    #[arg(long = "opcode", value_name = "BYTES", value_delimiter = ',')]
    opcodes: Vec<Opcode>,
    /// Run only cases of this kind: step, pins, fuse, irq (or int), nmi or rdy
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<KindFilter>,
    /// Compare registers, memory and ports, but not bus cycles
    #[arg(long)]
    results_only: bool,
    /// Show at most this many failures in full
    #[arg(long, value_name = "N", default_value_t = 10)]
    show: usize,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write the results as JUnit XML, with a test case for each opcode
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let timeout = (text.parse().ok()).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    (timeout.filter(|timeout| !timeout.is_zero())).ok_or("expected a positive number of seconds")
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    OutputFiles::default().add("--junit", arguments.junit.as_deref(), Format::Junit)?;
    let sources = match &arguments.paths[..] {
        [] => Source::built_in(),
        paths => Source::find(paths).map_err(|cause| Error::new(cause.to_string()))?,
    };
    let timeout = arguments.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let core = (arguments.core.as_deref().map(parse_command).transpose()?)
        .map(|core| core.timeout(timeout));
    let filter = Filter {
        cpu: arguments.cpu,
        kinds: arguments.kinds.clone(),
        opcodes: arguments.opcodes.clone(),
    };
    let mut runner = core.as_ref().map_or_else(Runner::default, Runner::external);
    if arguments.results_only {
        runner = runner.results_only();
    }
    let report = run(
        runner.filter(&filter).keep_failures(arguments.show),
        &sources,
    )?;
    if report.counts.passed + report.counts.failed == 0 && report.disputed.is_empty() {
        return Err(
            Error::new(format!("all {} cases were skipped", report.counts.skipped)).help(
                "pins cases and Fuse's need bus cycles, and a core skips the other CPU's cases",
            ),
        );
    }
    if let Some(path) = &arguments.junit {
        write_atomically(path, export::format_as_junit(&report).as_bytes())?;
    }
    if arguments.json {
        outputln!("{}", export::to_json(&report));
        return Ok(ExitStatus::from_success(report.counts.failed == 0));
    }
    print_failures(&report);
    summary::print(&report);
    let mut summary = TestSummary::default();
    summary.counts = report.counts;
    Ok(summary.finish())
}

fn parse_command(command: &str) -> Result<ExternalCore> {
    // On Windows a backslash separates directories, and escapes nothing.
    let escaped = match cfg!(windows) {
        true => command.replace('\\', "\\\\"),
        false => command.to_owned(),
    };
    let words = shlex::split(&escaped)
        .ok_or_else(|| Error::new("the command of `--core` has an unclosed quote"))?;
    let (program, arguments) =
        (words.split_first()).ok_or_else(|| Error::new("the command of `--core` is empty"))?;
    Ok(ExternalCore::new(program, arguments))
}

/// Runs vectors with a progress bar.
pub fn run(runner: Runner<'_>, sources: &[Source]) -> Result<Report> {
    let bar = progress_bar(1);
    let progress = |progress: Progress| {
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.bytes);
    };
    let report = runner.on_progress(&progress).run(sources);
    bar.finish_and_clear();
    report.map_err(|cause| Error::new(cause.to_string()))
}

pub fn print_failures(report: &Report) {
    for failure in &report.failures {
        outputln!("{}", failure.describe(failure.disassemble().as_deref()));
    }
    for dispute in &report.disputed {
        outputln!("skipped: {dispute}");
    }
}
