//! `beamcheck init`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beamcheck::hazards::{self, Hazard};
use beamcheck::scenario::{RunOptions, Selection, Suite};
use beamcheck::{
    Cycles, Error, ErrorKind, Files, Program, ProgramOptions, Result, write_atomically,
};
use toml::Value;

use super::console::TestSummary;
use super::exit_status::ExitStatus;
use super::print::{diagnosticln, outputln};

const FRAMES: u64 = 50;
const CYCLES: Cycles = Cycles(1_000_000);

#[derive(clap::Args)]
pub struct Arguments {
    /// A source or a binary
    program: PathBuf,
    /// The command that makes the program. The scenario then goes in the current directory, where it runs
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    #[command(flatten)]
    options: super::program::Arguments,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    let directory = match arguments.build {
        Some(_) => PathBuf::new(),
        None => arguments.program.with_file_name(""),
    };
    let (path, goldens) = (directory.join("scenario.toml"), directory.join("goldens"));
    if path.exists() {
        return Err(Error::new(format!("{} already exists", path.display()))
            .help("add tests to it, or copy it under another name for another program"));
    }
    if goldens.join("hashes.json").exists() {
        let message = format!(
            "{} holds goldens, which a new scenario would replace",
            goldens.display()
        );
        return Err(Error::new(message)
            .help("delete it or, if they are for NAME.toml, rename it NAME.goldens"));
    }
    if let Some(command) = &arguments.build {
        beamcheck::scenario::run_in_shell(command, Path::new("."))?;
    }
    let options = arguments.options.options()?;
    let program = Program::load(&arguments.program, &options)?;
    let text = generate_header(
        &arguments.program,
        arguments.build.as_deref(),
        &program,
        &options,
        &directory,
    )? + &generate_first_test(&program)?;
    write_atomically(&path, text.as_bytes())?;

    let suite = Suite::find(
        Files::Disk,
        std::slice::from_ref(&path),
        &Selection::default(),
    )?;
    let options = RunOptions {
        bless: true,
        ..RunOptions::default()
    };
    let mut summary = TestSummary::default();
    summary.run(&suite, &options, false, drop);
    let status = summary.finish();
    let advice = match status {
        ExitStatus::Passed => "Add your own tests to it, and run `beamcheck test`",
        _ => "Its first test fails: fix the cause, and run `beamcheck test --bless`",
    };
    outputln!("Wrote {}. {advice}.", path.display());
    Ok(status)
}

/// The scenario keys that correspond to the command-line options.
pub fn generate_header(
    program_path: &PathBuf,
    build: Option<&str>,
    program: &Program,
    options: &ProgramOptions,
    directory: &Path,
) -> Result<String> {
    let absolute = |path: &Path| {
        std::path::absolute(Path::new(".").join(path))
            .map_err(|cause| Error::io("find", path, &cause))
    };
    let base = absolute(directory)?;
    let file = |path: &PathBuf| -> Result<Value> {
        let path = absolute(path)?;
        let path = pathdiff::diff_paths(&path, &base).unwrap_or(path);
        Ok(Path::new(".")
            .join(path)
            .to_string_lossy()
            .trim_start_matches("./")
            .into())
    };
    let files = |paths: &[PathBuf]| {
        paths
            .iter()
            .map(file)
            .collect::<Result<_>>()
            .map(Value::Array)
    };
    let slots = program
        .boot_options()
        .roms
        .iter()
        .map(|(slot, _)| slot.to_string());
    let roms = slots
        .zip(&options.roms)
        .map(|(slot, (_, path))| Ok((slot, file(path)?)));
    let defines = options
        .defines
        .iter()
        .map(|(name, value)| (name.clone(), Value::from(*value)));
    let text = |text: Option<&str>| text.map(Value::from);
    let keys = [
        ("machine", text(Some(program.model().name))),
        ("build", text(build)),
        ("program", Some(file(program_path)?)),
        (
            "dialect",
            text(options.dialect.map(|dialect| dialect.name())),
        ),
        ("defines", Some(Value::Table(defines.collect()))),
        ("include", Some(files(&options.include)?)),
        ("symbols", Some(files(&options.symbols)?)),
        ("rom", Some(Value::Table(roms.collect::<Result<_>>()?))),
        (
            "origin",
            options.origin.map(|origin| format!("${origin:04X}").into()),
        ),
        ("entry", text(options.entry.as_deref())),
        ("disk", options.disk.as_ref().map(file).transpose()?),
        ("file", text(options.file.as_deref())),
    ];
    let settings = options.settings.iter().map(|setting| {
        let value = setting.value().map_or(true.into(), Value::from);
        (setting.name(), Some(value))
    });
    let lines = keys
        .into_iter()
        .chain(settings)
        .filter_map(|(key, value)| match value? {
            Value::Array(items) if items.is_empty() => None,
            Value::Table(entries) if entries.is_empty() => None,
            value => Some(format!("{key} = {value}\n")),
        });
    Ok(lines.collect())
}

/// A test that records the program's current behaviour.
fn generate_first_test(program: &Program) -> Result<String> {
    let mut session = program.start();
    session.watch_hazards();
    let (name, steps) = if program.require_display().is_ok() {
        session.set_exit_allowed(true);
        // The test itself reports a failure.
        _ = session.frames(FRAMES + 1);
        let (name, first_step) = match session.exit_code() {
            // The `exit` step enables the debug cartridge, which may end the program sooner.
            Some(_) => (
                "the last screen",
                format!("exit = {}", program.start().finish()?),
            ),
            None => ("the first screen", format!("frames = {FRAMES}")),
        };
        (
            name,
            format!("  {{ {first_step} }},\n  {{ frame = \"start\" }},\n"),
        )
    } else {
        session.set_limit(CYCLES)?;
        match session.finish() {
            Ok(code) => ("it runs to its end", format!("  {{ exit = {code} }},\n")),
            // The test itself reports the failure.
            Err(error) if error.kind() == ErrorKind::BadInput => {
                ("it runs to its end", "  { exit = 0 },\n".into())
            }
            Err(_) => {
                let state = format!(
                    "PC == ${:04X} && A == {}",
                    session.pc(),
                    session.register("A")?
                );
                let steps = format!("  {{ cycles = {CYCLES} }},\n  {{ expect = \"{state}\" }},\n");
                ("where it gets to", steps)
            }
        }
    };
    let allow = generate_allow(&session.hazards(), program);
    Ok(format!(
        "{allow}
[[test]]
name = \"{name}\"
steps = [
{steps}]

# Other steps:
#   {{ until = \"MainLoop\", times = 3 }}
#   {{ hold = [\"Fire\"], frames = 10 }}
#   {{ poke = {{ Lives = 1 }} }}
#   {{ set = {{ A = 5 }}, call = \"AddScore\" }}
#   {{ expect = \"Lives == 0 && word(Score) > 100\" }}
"
    ))
}

/// Prints `hazards` as warnings, and returns an `allow` key that lists them.
fn generate_allow(hazards: &[Hazard], program: &Program) -> String {
    for warning in hazards::to_errors(hazards) {
        diagnosticln!("{}\n", warning.styled_as_warning());
    }
    let entries = hazards
        .iter()
        .flat_map(|hazard| hazard.format_allowances(program));
    let lines = BTreeSet::from_iter(entries.map(|entry| format!("  {},\n", Value::from(entry))));
    if lines.is_empty() {
        return String::new();
    }
    let lines = String::from_iter(lines);
    format!(
        "# `beamcheck run` shows these. Remove each entry once it is fixed.\nallow = [\n{lines}]\n"
    )
}
