//! `beamcheck explore`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use beamcheck::explore::{Exploration, Limits, RandomPlay, Report, StopReason};
use beamcheck::hazards::Hazard;
use beamcheck::scenario::{ExploreCheck, Outcome, RunOptions, Scenario, ScenarioOutcome, Shard};
use beamcheck::{Animation, Cycles, Error, ErrorKind, Result, Session, report, write_atomically};
use serde::Serialize;

use super::console::{print_assembler, print_check, spinner};
use super::exit_status::ExitStatus;
use super::instrumentation::Switch;
use super::output_file::{Format, OutputFiles};
use super::print::{diagnosticln, outputln};
use super::program::{self, number};

#[derive(clap::Args)]
pub struct Arguments {
    /// A source or a binary; with --name, a scenario
    #[arg(value_name = "PROGRAM")]
    path: PathBuf,
    /// Choose one input for each pass through this label, or for each frame [default: frame]
    #[arg(long, value_name = "SYMBOL")]
    step: Option<String>,
    /// The inputs besides no key, such as Left,Right,Up+Fire [default: each key of the machine]
    #[arg(long, value_name = "KEYS", allow_hyphen_values = true)]
    keys: Vec<String>,
    /// States are the same if these expressions are [default: all of the machine's state]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    state: Vec<String>,
    /// What must be true after every step
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    always: Vec<String>,
    /// What some sequence must make true
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    reach: Option<String>,
    /// Take the exploration with this name, and its program and steps, from the scenario
    #[arg(long, conflicts_with_all = ["step", "keys", "state", "always", "reach", "allow"])]
    #[arg(conflicts_with_all = program::list_option_ids())]
    name: Option<String>,
    /// Play this many random steps, guided by coverage. This proves nothing
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    random: Option<u64>,
    /// The seed of random play [default: 0]
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    seed: Option<u64>,
    /// Play with the Kth of N seeds, for a CI matrix
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// The maximum number of steps in a sequence
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    max_depth: Option<u64>,
    /// The time limit [default: 60, or none with --random]
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    max_seconds: Option<u64>,
    /// The memory limit [default: 1024]
    #[arg(long, value_name = "MiB", value_parser = number::<u64>)]
    max_memory: Option<u64>,
    /// The timeout of one step, in cycles [default: 100000000]
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    limit: Option<u64>,
    /// Whether a sequence that raises a hazard fails
    #[arg(long, ignore_case = true, default_value = "on")]
    hazards: Switch,
    /// A hazard that sequences may raise, as in a scenario's `allow`
    #[arg(long, value_name = "HAZARD")]
    allow: Vec<String>,
    /// Write the result, with an animation and a plot of the states, as index.html in this directory
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Write the sequence that is found as an animated PNG
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: program::Arguments,
}

/// The schema of `--json`.
#[derive(Serialize)]
struct Json<'a> {
    passed: bool,
    states: u64,
    complete: bool,
    inputs: Option<&'a [Vec<&'static str>]>,
    steps: u64,
    depth: u64,
    timeouts: u64,
    stopped: StopReason,
    seed: Option<u64>,
    summary: String,
    notes: &'a [String],
    errors: Vec<String>,
    hazards: &'a [Hazard],
    test: Option<&'a str>,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    let report_path = (arguments.report.as_ref()).map(|directory| directory.join("index.html"));
    let (session, mut check) = load_check(arguments)?;
    check.exploration = apply_options(check.exploration, arguments)?;
    let mut output_files = OutputFiles::default();
    output_files.add("--report", report_path.as_deref(), Format::Html)?;
    output_files.add("--record", arguments.record.as_deref(), Format::Png)?;
    output_files.reject_inputs()?;

    let (start, bar) = (Instant::now(), spinner());
    let report = check.exploration.run_with_progress(&session, &|progress| {
        let (states, steps, depth) = (progress.state_count, progress.step_count, progress.depth);
        bar.set_message(format!("{states} states, {steps} steps, depth {depth}"));
    })?;
    drop(bar);
    let mut outcome = Outcome {
        duration: start.elapsed(),
        ..Outcome::default()
    };
    check.record(&report, report_path.is_some(), None, &mut outcome);
    if arguments.json {
        print_json(&report, &outcome);
    } else {
        print_assembler(session.program());
        print_check(&outcome, false);
    }
    if let Some(path) = &arguments.record {
        match report.witness.as_ref().zip(outcome.recording.as_ref()) {
            Some((witness, recording)) => {
                Animation::replay(recording, witness.start, None)?.save(path)?
            }
            None => diagnosticln!(
                "There is no sequence, so {} is not written.",
                path.display()
            ),
        }
    }
    let is_bad_input = (outcome.errors.iter()).any(|error| error.kind() == ErrorKind::BadInput);
    if let Some(path) = report_path {
        let scenario = ScenarioOutcome {
            path: arguments.path.clone(),
            checks: vec![outcome],
            ..ScenarioOutcome::default()
        };
        write_atomically(&path, report::html(&[scenario]).as_bytes())?;
        diagnosticln!("The report is {}", path.display());
    }
    Ok(match is_bad_input {
        true => ExitStatus::BadInput,
        false => ExitStatus::from_success(report.passed()),
    })
}

fn load_check(arguments: &Arguments) -> Result<(Session, ExploreCheck)> {
    let ignore_hazards = arguments.hazards == Switch::Off;
    if let Some(name) = &arguments.name {
        let options = RunOptions {
            ignore_hazards,
            ..RunOptions::default()
        };
        return Scenario::load(&arguments.path)?.exploration(name, &options);
    }
    if (arguments.path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    {
        return Err(
            Error::new("a scenario needs the `--name` of one of its [[explore]] tables")
                .help("`beamcheck test` runs them all"),
        );
    }
    let program = arguments.program.load(&arguments.path)?;
    let mut exploration = Exploration::new(&program, arguments.step.as_deref().unwrap_or("frame"))?;
    if !arguments.keys.is_empty() {
        // A whole value is tried first, because a key may be named `,`.
        let keys = arguments
            .keys
            .iter()
            .flat_map(|text| match program.key(text) {
                Ok(_) => vec![text.as_str()],
                Err(_) => text.split(',').filter(|_| !text.is_empty()).collect(),
            });
        exploration = exploration.keys(keys)?;
    }
    exploration = (arguments.state.iter()).try_fold(exploration, |all, text| all.state(text))?;
    exploration = (arguments.always.iter()).try_fold(exploration, |all, text| all.always(text))?;
    exploration = (arguments.reach.iter()).try_fold(exploration, |all, text| all.reach(text))?;
    exploration = (arguments.allow.iter()).try_fold(exploration, |all, text| all.allow(text))?;
    let mut session = program.start();
    if !ignore_hazards {
        session.watch_hazards();
    }
    let name = arguments
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    Ok((
        session,
        ExploreCheck::new(&name, exploration, arguments.allow.clone()),
    ))
}

/// Applies the options that can also override a scenario's.
fn apply_options(mut exploration: Exploration, arguments: &Arguments) -> Result<Exploration> {
    if let Some(limit) = arguments.limit {
        exploration = exploration.limit(Cycles(limit))?;
    }
    exploration = exploration.limits(Limits {
        depth: arguments.max_depth,
        time: arguments.max_seconds.map(Duration::from_secs),
        memory: arguments.max_memory,
    });
    let known = exploration.random_play();
    let Some(step_count) = arguments.random.or(known.map(|play| play.step_count)) else {
        return match arguments.seed.is_some() || arguments.shard.is_some() {
            true => Err(Error::new("`--seed` and `--shard` need `--random`")
                .note("a breadth-first search cannot be split")),
            false => Ok(exploration),
        };
    };
    let seed = (arguments.seed.or(known.map(|play| play.seed))).unwrap_or_default();
    let play = RandomPlay { step_count, seed };
    exploration.random(
        (arguments.shard).map_or(play, |shard| play.for_shard(shard.index(), shard.count())),
    )
}

fn print_json(report: &Report, outcome: &Outcome) {
    let json = Json {
        passed: report.passed(),
        states: report.state_count,
        complete: report.is_complete(),
        inputs: report.witness.as_ref().map(|witness| &witness.inputs[..]),
        steps: report.step_count,
        depth: report.depth,
        timeouts: report.timeout_count,
        stopped: report.stop_reason,
        seed: report.random_play.map(|play| play.seed),
        summary: report.summary(),
        notes: &outcome.notes,
        errors: outcome.errors.iter().map(Error::to_string).collect(),
        hazards: &outcome.hazards,
        test: outcome.test.as_deref(),
    };
    outputln!(
        "{}",
        serde_json::to_string(&json).expect("it is plain data")
    );
}
