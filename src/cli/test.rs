//! `beamcheck test`

use std::path::PathBuf;

use beamcheck::scenario::{Outcome, RunOptions, ScenarioOutcome, Selection, Shard, Suite};
use beamcheck::{Animation, Error, Files, Result, report, write_atomically};

use super::console::TestSummary;
use super::exit_status::ExitStatus;
use super::output_file::{Format, OutputFiles};
use super::print::{diagnosticln, outputln};
use super::{instrumentation, watch};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenarios, or directories to search for them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Store each frame of a passing test as its golden
    #[arg(long)]
    bless: bool,
    /// Run only the checks whose names contain this
    #[arg(short, long = "filter", value_name = "TEXT")]
    filters: Vec<String>,
    /// Run only the Kth of N shards of the checks
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the results, with images, coverage and profiles, as index.html in this directory
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Write every frame of one check as an animated PNG
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Run again whenever a file changes
    #[arg(long, conflicts_with = "bless")]
    watch: bool,
    /// Print only failures and the totals
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    instrumentation: super::instrumentation::Arguments,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    if !arguments.watch {
        return run(arguments, &mut Vec::new());
    }
    watch::repeat(&arguments.paths, || {
        let mut used = Vec::new();
        if let Err(error) = run(arguments, &mut used) {
            diagnosticln!("{}", error.styled());
        }
        used
    })
}

/// Runs the checks once, and adds their input files to `used`.
fn run(arguments: &Arguments, used: &mut Vec<PathBuf>) -> Result<ExitStatus> {
    let report_path = arguments
        .report
        .as_ref()
        .map(|directory| directory.join("index.html"));
    let mut output_files = OutputFiles::default();
    output_files.add("--junit", arguments.junit.as_deref(), Format::Junit)?;
    output_files.add("--record", arguments.record.as_deref(), Format::Png)?;
    arguments
        .instrumentation
        .add_output_files(&mut output_files)?;
    output_files.add("--report", report_path.as_deref(), Format::Html)?;
    let keep_recording = arguments.record.is_some() || arguments.instrumentation.is_tracing();
    let selection = Selection {
        prefers_whole_names: keep_recording,
        filters: arguments.filters.clone(),
        shard: arguments.shard,
    };
    let suite = Suite::find(Files::Disk, &arguments.paths, &selection)?;
    if keep_recording && suite.count() > 1 {
        let count = suite.count();
        let message = format!(
            "`--trace`, `--watchpoint` and `--record` follow one check, but {count} are selected"
        );
        return Err(Error::new(message).help("select one with `--filter`"));
    }
    let options = RunOptions {
        keep_recording,
        bless: arguments.bless,
        keep_images: arguments.report.is_some(),
        ignore_hazards: !arguments.instrumentation.is_hazard_detection_enabled(),
        profile: arguments.instrumentation.profile || arguments.report.is_some(),
        coverage: arguments.instrumentation.lcov.is_some() || arguments.report.is_some(),
        ..RunOptions::default()
    };
    let mut summary = TestSummary::default();
    summary.shows_profiles = arguments.instrumentation.profile;
    let mut outcomes = Vec::new();
    summary.run(&suite, &options, arguments.quiet, |outcome| {
        used.extend(outcome.sources.iter().chain([&outcome.path]).cloned());
        if arguments.junit.is_some()
            || arguments.report.is_some()
            || options.coverage
            || keep_recording
        {
            outcomes.push(outcome);
        }
    });
    output_files.reject_inputs()?;
    for check in outcomes.iter().flat_map(|scenario| &scenario.checks) {
        replay(check, arguments)?;
    }
    if let Some(path) = &arguments.junit {
        write_atomically(path, report::junit(&outcomes).as_bytes())?;
    }
    if let Some(path) = report_path {
        write_atomically(&path, report::html(&outcomes).as_bytes())?;
        outputln!("The report is {}", path.display());
    }
    if let Some(line) = arguments
        .instrumentation
        .save_coverage(|| ScenarioOutcome::coverage(&outcomes))?
    {
        outputln!("The tests {line}");
    }
    Ok(summary.finish())
}

/// Replays the steps of `check` for `--trace`, `--watchpoint` and `--record`.
fn replay(check: &Outcome, arguments: &Arguments) -> Result<()> {
    let Some(recording) = &check.recording else {
        return Ok(());
    };
    if arguments.instrumentation.is_tracing() {
        let (mut session, mut playback) = recording.replay();
        playback.run_to(&mut session, check.start);
        (arguments.instrumentation).start_tracing(&mut session, false)?;
        playback.run_to(&mut session, recording.end());
        playback.apply_due_inputs(&mut session);
        instrumentation::check_trace(&session)?;
    }
    match &arguments.record {
        Some(path) => Animation::replay(recording, check.start, None)?.save(path),
        None => Ok(()),
    }
}
