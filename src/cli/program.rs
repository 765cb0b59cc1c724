//! The arguments of every command that names a program.

use std::path::PathBuf;

use beamcheck::expression::parse_number;
use beamcheck::machines::MODELS;
use beamcheck::program::{Dialect, define, find_model};
use beamcheck::{Choice, Error, Files, Program, ProgramOptions, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::machine_options;

/// How to build and boot a program.
#[derive(clap::Args, Clone, Default, PartialEq)]
#[group(skip)]
#[command(next_help_heading = "Program")]
pub struct Arguments {
    #[arg(short, long, value_name = "NAME", help = format_machine_help())]
    pub machine: Option<String>,
    /// Define a constant for the source; 1 if no value is given
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Also search this directory for included files
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// The source's assembler, if it is not recognised
    #[arg(long, ignore_case = true, value_parser = choice_parser::<Dialect>())]
    pub dialect: Option<Dialect>,
    /// Read symbols, and source lines if it has them, from this file
    #[arg(long, value_name = "FILE")]
    pub symbols: Vec<PathBuf>,
    /// Run real firmware instead of the HLE firmware
    #[arg(long = "rom", value_name = "[NAME=]FILE")]
    pub roms: Vec<String>,
    #[command(flatten)]
    pub machine_options: machine_options::Arguments,
    /// Where to load a raw binary
    #[arg(long, value_name = "ADDRESS", value_parser = number::<u16>)]
    pub origin: Option<u16>,
    /// Where to start
    #[arg(long, value_name = "SYMBOL")]
    pub entry: Option<String>,
    /// Attach this .d64 or .t64 image, for a program in another file
    #[arg(long, value_name = "FILE")]
    pub disk: Option<PathBuf>,
    /// The program to start from a .d64 or .t64 image [default: its first]
    #[arg(long, value_name = "NAME")]
    pub file: Option<String>,
}

impl Arguments {
    pub fn options(&self) -> Result<ProgramOptions> {
        let defines = self.defines.iter().map(|text| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            define(name, number(value).map_err(Error::new)?)
        });
        let roms = self.roms.iter().map(|text| match text.split_once('=') {
            Some((name, file)) if !Files::Disk.exists(text.as_ref()) => {
                (Some(name.into()), file.into())
            }
            _ => (None, text.into()),
        });
        Ok(ProgramOptions {
            machine: self.machine.as_deref().map(find_model).transpose()?,
            dialect: self.dialect,
            defines: defines.collect::<Result<_>>()?,
            include: self.include.clone(),
            symbols: self.symbols.clone(),
            roms: roms.collect(),
            settings: self.machine_options.parse_settings()?,
            origin: self.origin,
            entry: self.entry.clone(),
            disk: self.disk.clone(),
            file: self.file.clone(),
            files: Files::Disk,
        })
    }

    pub fn load(&self, path: &std::path::Path) -> Result<Program> {
        Program::load(path, &self.options()?)
    }
}

/// The options that say how to build a program, which a scenario says itself.
pub fn list_option_ids() -> Vec<clap::Id> {
    let command = <Arguments as clap::Args>::augment_args(clap::Command::new("program"));
    Vec::from_iter(
        command
            .get_arguments()
            .map(|option| option.get_id().clone()),
    )
}

fn format_machine_help() -> String {
    let names: Vec<_> = MODELS.iter().map(|model| model.name).collect();
    format!(
        "The machine, unless the file identifies it: {}",
        names.join(", ")
    )
}

/// A number written as in an expression.
pub fn number<T: TryFrom<i64>>(text: &str) -> Result<T, String> {
    let value = parse_number(text).ok_or_else(|| format!("`{text}` is not a number"))?;
    T::try_from(value).map_err(|_| format!("{text} is out of range"))
}

/// A parser of the names of `T`, which `--help` and shell completions list.
pub fn choice_parser<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::names()).try_map(|name| T::from_name(&name))
}
