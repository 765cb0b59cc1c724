//! `beamcheck prove`

mod json;

use std::env;
use std::path::{Path, PathBuf};

use beamcheck::proof::{ProofReport, Reference, Strategy, split_entry};
use beamcheck::scenario::Scenario;
use beamcheck::{Cycles, Error, Proof, Result, Session, SpannedText};

use super::console::{BOLD, print_assembler, progress_bar};
use super::exit_status::ExitStatus;
use super::instrumentation::Switch;
use super::output_file::{Format, OutputFiles};
use super::print::{diagnosticln, outputln};
use super::program;
use super::program::number;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("reference").multiple(true))]
pub struct Arguments {
    /// A source or a binary; with --name, a scenario
    #[arg(value_name = "PROGRAM")]
    path: PathBuf,
    /// The routine
    #[arg(long, value_name = "SYMBOL", required_unless_present = "name")]
    call: Option<String>,
    /// Take the proof with this name, and its program and steps, from the scenario
    #[arg(long, conflicts_with = "call", conflicts_with_all = program::list_option_ids())]
    name: Option<String>,
    /// An input: a byte, word(SYMBOL), a register, a flag or an array. Without a range, it takes every value
    #[arg(long = "for", value_name = "NAME[=LOW..=HIGH]")]
    inputs: Vec<String>,
    /// Name an expression, for use in the others
    #[arg(long = "let", value_name = "NAME=EXPRESSION")]
    definitions: Vec<String>,
    /// A precondition. Inputs for which it is false are neither run nor counted
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    assume: Vec<String>,
    /// What must be true after each call
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    expect: Vec<String>,
    /// A register, flag or variable that each call must leave unchanged
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    preserves: Vec<String>,
    /// The only memory, besides the stack, that a call may change; none if the list is left out
    #[arg(long, value_name = "ADDRESS[:LENGTH]", value_delimiter = ',', num_args = 0..=1)]
    changes: Option<Vec<String>>,
    /// A reference routine that must give the same outputs
    #[arg(long, value_name = "SYMBOL", requires = "compare", group = "reference")]
    equivalent: Option<String>,
    /// The program of the reference routine, built with the same options; its name defaults to that of --call
    #[arg(
        long,
        value_name = "PROGRAM",
        requires = "compare",
        conflicts_with = "name",
        group = "reference"
    )]
    equivalent_program: Option<PathBuf>,
    /// The outputs that must equal the reference routine's, written like inputs
    #[arg(long, value_name = "NAME", requires = "reference")]
    compare: Vec<String>,
    /// Report the minimum, maximum, mean and histogram of this expression, such as `cycles`
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    measure: Vec<String>,
    /// Run the program to this symbol first, and start each call from there
    #[arg(long, value_name = "SYMBOL")]
    until: Option<String>,
    /// Fail if any call takes longer
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    max_cycles: Option<u64>,
    /// The cycles after which a call counts as never returning [default: 1000000]
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    limit: Option<u64>,
    /// The maximum estimated duration of the search, on two cores [default: 600]
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    max_seconds: Option<u64>,
    /// Try only this many inputs, chosen at random. This proves nothing
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    sample: Option<u64>,
    /// The random seed of the sample
    #[arg(long, value_name = "N", default_value_t, requires = "sample")]
    seed: u64,
    /// Whether a hazard that a call raises fails the proof
    #[arg(long, ignore_case = true, default_value = "on")]
    hazards: Switch,
    /// A hazard that calls may raise, as in a scenario's `allow`
    #[arg(long, value_name = "HAZARD")]
    allow: Vec<String>,
    /// Write an image of the counterexamples, projected on two inputs
    #[arg(long, value_name = "FILE.png")]
    map: Option<PathBuf>,
    /// The two inputs of the map [default: the first two that vary]
    #[arg(long, value_name = "ACROSS,DOWN")]
    map_inputs: Option<String>,
    /// Print the proof report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: program::Arguments,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    const PROGRESS_STEP_COUNT: u64 = 1000;
    let (session, proof) = prepare(arguments)?;
    let mut output_files = OutputFiles::default();
    output_files.add("--map", arguments.map.as_deref(), Format::Png)?;
    output_files.reject_inputs()?;
    let bar = progress_bar(PROGRESS_STEP_COUNT);
    let report = proof.run_with_progress(&session, &|fraction| {
        bar.set_position((fraction * PROGRESS_STEP_COUNT as f64) as u64);
    })?;
    drop(bar);
    // As `test` and `run` treat them: a scenario fails on a hazard in its steps, and a program warns.
    let earlier_hazards = match arguments.hazards {
        Switch::On => report.list_hazard_errors(&session.hazards()),
        Switch::Off => Vec::new(),
    };
    if let Some(error) = earlier_hazards.first().filter(|_| arguments.name.is_some()) {
        return Err(error.clone().note("this is in the steps before the proof"));
    }
    for error in earlier_hazards {
        diagnosticln!("{}\n", error.styled_as_warning());
    }
    if arguments.json {
        let json = serde_json::to_string_pretty(&json::Report::new(&report));
        outputln!("{}", json.expect("it is plain data"));
    } else {
        print_assembler(session.program());
        (proof.trace(&session)?.iter()).for_each(|line| outputln!("{line}"));
        print_report(&report);
    }
    if let Some(path) = &arguments.map {
        let too_costly =
            || Error::new("the map was too costly to find").help("narrow the inputs' ranges");
        (report.map.as_ref().ok_or_else(too_costly)?.to_image()).save(path)?;
    }
    Ok(ExitStatus::from_success(report.require().is_ok()))
}

fn print_report(report: &ProofReport) {
    for error in [
        report.list_errors(&build_replay_command()),
        report.list_violations(),
    ]
    .concat()
    {
        outputln!("{}\n", error.styled());
    }
    if let Some(map) = report
        .map
        .as_ref()
        .filter(|_| !report.counterexamples.is_zero())
    {
        outputln!("{map}");
    }
    (report.measurements.iter()).for_each(|measurement| outputln!("{measurement}"));
    (report.list_notes().iter()).for_each(|note| outputln!("note: {note}"));
    (report.format_cycles().iter()).for_each(|cycles| outputln!("{cycles}"));
    outputln!("{BOLD}{}{BOLD:#}", report.summary());
}

/// Enables hazard detection in `session` and runs it to `--until`, as `arguments` say.
fn run_to_start(mut session: Session, arguments: &Arguments) -> Result<Session> {
    if matches!(arguments.hazards, Switch::On) {
        session.watch_hazards();
    }
    (arguments.until.iter()).try_for_each(|symbol| session.until(symbol))?;
    Ok(session)
}

fn prepare(arguments: &Arguments) -> Result<(Session, Proof)> {
    let routine = arguments.call.as_deref().unwrap_or_default();
    let start_program = |path: &Path| arguments.program.load(path).map(|program| program.start());
    let (session, mut proof) = match &arguments.name {
        Some(name) => Scenario::load(&arguments.path)?.proof(name)?,
        None => (start_program(&arguments.path)?, Proof::of(routine)),
    };
    if !arguments.compare.is_empty() {
        let mut reference = Reference::new(arguments.equivalent.as_deref().unwrap_or(routine));
        if let Some(path) = &arguments.equivalent_program {
            reference = reference.in_session(run_to_start(start_program(path)?, arguments)?);
        }
        proof = proof.equivalent(
            reference,
            arguments.compare.iter().flat_map(|list| split_list(list)),
        );
    }
    Ok((
        run_to_start(session, arguments)?,
        apply_options(proof, arguments)?,
    ))
}

fn apply_options(mut proof: Proof, arguments: &Arguments) -> Result<Proof> {
    for input in &arguments.inputs {
        proof = match split_entry(input) {
            (name, Some(range)) => proof.for_range(name, range),
            (name, None) => proof.for_all(name),
        };
    }
    for definition in &arguments.definitions {
        let malformed = || Error::new(format!("`--let {definition}` is not NAME=EXPRESSION"));
        let (name, expression) = definition.split_once('=').ok_or_else(malformed)?;
        proof = proof.define(name.trim(), expression);
    }
    type Add = fn(Proof, SpannedText) -> Proof;
    for (texts, add) in [
        (&arguments.assume, Proof::assume as Add),
        (&arguments.expect, Proof::expect),
        (&arguments.preserves, Proof::preserves),
        (&arguments.measure, Proof::measure),
        (&arguments.allow, Proof::allow),
    ] {
        proof = texts
            .iter()
            .map(|text| text.as_str().into())
            .fold(proof, add);
    }
    if let Some(areas) = &arguments.changes {
        proof = proof.changes_only(areas.iter().map(String::as_str));
    }
    if let Some(list) = &arguments.map_inputs {
        let [across, down] = split_list(list)[..] else {
            return Err(Error::new(format!(
                "`--map-inputs {list}` does not name two inputs"
            )));
        };
        proof = proof.map(across, down);
    }
    if arguments.map.is_some() {
        proof = proof.require_map();
    }
    if matches!(arguments.hazards, Switch::Off) {
        proof = proof.ignore_hazards();
    }
    if let Some(max_cycles) = arguments.max_cycles {
        proof = proof.max_cycles(Cycles(max_cycles));
    }
    if let Some(timeout) = arguments.limit {
        proof = proof.limit(Cycles(timeout));
    }
    if let Some(max_seconds) = arguments.max_seconds {
        proof = proof.max_seconds(max_seconds);
    }
    if let Some(count) = arguments.sample {
        let seed = arguments.seed;
        proof = proof.strategy(Strategy::Sample { count, seed });
    }
    Ok(proof)
}

/// Splits `list` at the commas that are outside parentheses.
fn split_list(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    };
    list.split(is_separator).collect()
}

/// This command line, without the options that need many inputs.
fn build_replay_command() -> Vec<String> {
    const DROPPED: [&str; 4] = ["--sample", "--seed", "--map", "--map-inputs"];
    let mut words = (env::args_os().skip(1)).map(|word| word.to_string_lossy().into_owned());
    let mut kept = vec!["beamcheck".to_owned()];
    while let Some(word) = words.next() {
        let (option, value) = match word.split_once('=') {
            Some((option, value)) if option.starts_with("--") => (option, Some(value.to_owned())),
            _ => (word.as_str(), None),
        };
        if option != "--for" && !DROPPED.contains(&option) {
            kept.push(word);
            continue;
        }
        // An array stays declared, because an expression may index it with a variable.
        let value = value.or_else(|| words.next()).unwrap_or_default();
        if option == "--for" && split_entry(&value).0.contains("..") {
            kept.extend([option.to_owned(), value]);
        }
    }
    kept
}
