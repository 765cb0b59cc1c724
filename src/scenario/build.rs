//! Builds and loads a scenario's program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use beamcheck_machines::OptionKind;

use super::node::{Node, Value};
use crate::files::parent_directory;
use crate::program::{define, find_model};
use crate::{Error, Files, MachineSetting, Program, ProgramOptions, Result};

/// The top-level fields that this module reads.
pub(super) fn list_fields() -> impl Iterator<Item = &'static str> {
    const FIELDS: [&str; 12] = [
        "machine", "program", "dialect", "defines", "include", "symbols", "build", "rom", "origin",
        "entry", "disk", "file",
    ];
    let machine_options = MachineSetting::list_options().map(|option| option.name);
    FIELDS.into_iter().chain(machine_options)
}

/// Builds the program of the scenario at `path`, if it says how, and loads it.
pub(super) fn load_program(scenario: &Node, path: &Path, files: Files) -> Result<Program> {
    // Two scenarios may build to the same file, so building and loading happen under one lock.
    static BUILD_LOCK: Mutex<()> = Mutex::new(());
    let resolve_relative = |node: &Node| -> Result<PathBuf> {
        Ok(path
            .with_file_name("")
            .join(node.text()?.replace('\\', "/")))
    };
    let options = ProgramOptions {
        machine: scenario.optional("machine", |name| name.text_as(find_model))?,
        dialect: scenario.optional("dialect", Node::choice)?,
        defines: scenario.each_entry("defines", |name, value| {
            let value = value.integer()?;
            name.text_as(|name| define(name, value))
        })?,
        include: scenario.each("include", resolve_relative)?,
        symbols: scenario.each("symbols", resolve_relative)?,
        roms: match scenario.get("rom").map(|rom| &rom.value) {
            Some(Value::Table(_)) => scenario.each_entry("rom", |name, file| {
                Ok((Some(name.to_text()), resolve_relative(file)?))
            })?,
            _ => scenario.each("rom", |file| Ok((None, resolve_relative(file)?)))?,
        },
        settings: read_machine_settings(scenario)?,
        origin: scenario.optional("origin", |origin| Ok(origin.count(0xFFFF)? as u16))?,
        entry: scenario.get("entry").map(Node::to_text),
        disk: scenario.optional("disk", resolve_relative)?,
        file: scenario.get("file").map(Node::to_text),
        files,
    };
    let name = scenario.require("program")?;
    let _guard = scenario.optional("build", |command| {
        let Files::Disk = files else {
            return Err(command.error("only a scenario on the disk can have `build`"));
        };
        let guard = BUILD_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        run_build(command, parent_directory(path)).map(|()| guard)
    })?;
    Program::load(resolve_relative(name)?, &options).map_err(|error| match error.source_span() {
        Some(_) => error,
        None => error.at(name.source_span.clone()),
    })
}

fn read_machine_settings(scenario: &Node) -> Result<Vec<MachineSetting>> {
    let mut settings = Vec::new();
    for option in MachineSetting::list_options() {
        let Some(node) = scenario.get(option.name) else {
            continue;
        };
        let setting = match option.kind {
            OptionKind::Flag(_) if !node.boolean()? => continue,
            OptionKind::Flag(_) => MachineSetting::flag(option.name),
            OptionKind::Choice(_) => MachineSetting::choice(option.name, &node.to_text()),
        };
        settings.push(node.locate(setting)?);
    }
    Ok(settings)
}

/// A string is a shell command line. An array is a command and its arguments.
fn run_build(build: &Node, directory: &Path) -> Result<()> {
    build.locate(match &build.value {
        Value::List(words) => {
            let words = words.iter().map(Node::text).collect::<Result<Vec<_>>>()?;
            let (program, arguments) =
                (words.split_first()).ok_or_else(|| build.error("`build` is empty"))?;
            // Windows would look for a relative path in this process's directory.
            let program = match program.contains(std::path::is_separator) {
                true => std::path::absolute(directory.join(program)).unwrap_or(program.into()),
                false => program.into(),
            };
            run_command(Command::new(program).args(arguments), directory)
        }
        _ => run_in_shell(build.text()?, directory),
    })
}

/// Runs a user's `build` command in `directory`, exactly as it is written.
pub fn run_in_shell(command: &str, directory: &Path) -> Result<()> {
    run_command(&mut create_shell_command(command), directory)
}

#[cfg(not(windows))]
fn create_shell_command(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// `arg` would escape quotes with backslashes, which `cmd` does not understand. With `/S` it removes
/// the outer pair of quotes and keeps all others.
#[cfg(windows)]
fn create_shell_command(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.raw_arg(format!("/D /S /C \"{line}\""));
    command
}

fn run_command(command: &mut Command, directory: &Path) -> Result<()> {
    let output = (command.current_dir(directory).output())
        .map_err(|cause| Error::io("run", command.get_program().as_ref(), &cause))?;
    if output.status.success() {
        return Ok(());
    }
    let error = Error::new(format!("the build failed with {}", output.status));
    Err(
        match String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim() {
            "" => error,
            printed => error.note(format!("it printed:\n{printed}")),
        },
    )
}
