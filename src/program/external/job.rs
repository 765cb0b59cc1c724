//! One run of a real assembler on the staged copy of a source.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use beamcheck_assembler::ErrorKind;

use super::output::{self, Row};
use super::resource_limits;
use super::staging::Staging;
use crate::TextFile;
use crate::program::assembly::{Assembler, AssemblerError, Assembly, Request};
use crate::program::builtin::Attempt;
use crate::program::debug::{DebugInfo, LineRecord, Storage};
use crate::program::dialect::Dialect;
use crate::program::symbol_file;
use crate::program::symbols::Symbols;

pub(super) type Result<T> = std::result::Result<T, AssemblerError>;

impl From<io::Error> for AssemblerError {
    fn from(cause: io::Error) -> Self {
        let message = format!("cannot run the installed assembler: {cause}");
        Self::new(ErrorKind::Unsupported, message)
    }
}

pub(super) struct Job<'a> {
    pub request: &'a Request<'a>,
    pub attempt: &'a Attempt,
    pub executable: PathBuf,
    pub staging: Staging,
}

impl Job<'_> {
    pub fn read_output(&self, name: &str) -> io::Result<Vec<u8>> {
        fs::read(self.staging.output_path(name))
    }

    pub fn read_text_output(&self, name: &str) -> io::Result<String> {
        Ok(TextFile::new(name, &self.read_output(name)?).text().into())
    }

    pub fn read_symbols(&self, name: &str) -> io::Result<DebugInfo> {
        let file = TextFile::new(name, &self.read_output(name)?);
        symbol_file::parse(&file, &Symbols::default()).map_err(io::Error::other)
    }

    /// Runs the tool in the copy of the source's directory, and returns what it printed.
    pub fn run(&self, arguments: &[&OsStr]) -> Result<String> {
        let mut command = Command::new(&self.executable);
        command.current_dir(self.staging.working_directory());
        if let Some(library_directory) = env::var_os("ACME").filter(|path| !path.is_empty()) {
            command.env("ACME", std::path::absolute(library_directory)?);
        }
        for directory in self.staging.include_directories() {
            command.arg("-I").arg(directory);
        }
        for (name, value) in self.request.defines {
            match self.attempt.dialect {
                Dialect::Pasmo => command.args(["--equ", &format!("{name}={}", *value as u16)]),
                _ => command.arg(format!("-D{name}={value}")),
            };
        }
        command.args(arguments);
        let (is_success, printed) = resource_limits::run(command)?;
        if is_success {
            return Ok(printed);
        }
        let diagnostic = output::parse_diagnostic(&printed);
        let message = diagnostic
            .as_ref()
            .map_or(printed.trim(), |found| found.message);
        let message = self.staging.restore_paths(message);
        Err(AssemblerError {
            location: (diagnostic.as_ref())
                .map(|found| (self.staging.find_original(found.file), found.line)),
            ..AssemblerError::new(ErrorKind::Invalid, format!("{}: {message}", self.name()))
        })
    }

    fn name(&self) -> &'static str {
        self.attempt.dialect.name()
    }

    pub fn create_assembly(&self, origin: u16, bytes: Vec<u8>, debug: DebugInfo) -> Assembly {
        Assembly {
            assembler: Assembler::Real(self.attempt.dialect),
            origin,
            bytes,
            entry: None,
            device: None,
            debug,
        }
    }

    /// The built-in assembler's result, if it has the bytes and symbol values of `real`. It also
    /// has the local labels and the line table, for which a real tool needs a second run.
    pub fn find_equivalent(&self, real: &Assembly) -> Option<Assembly> {
        let own = self.attempt.result.as_ref().ok()?.clone();
        let mut own = Assembly::from_built_in(own, self.attempt.dialect);
        let own_values: HashMap<_, _> = own.debug.symbols.iter().cloned().collect();
        let has_same_value = |(name, value): &(String, i64)| {
            (own_values.get(name)).is_none_or(|&own| own as u16 == *value as u16)
        };
        let is_equivalent = (own.origin, &own.bytes) == (real.origin, &real.bytes)
            && real.debug.symbols.iter().all(has_same_value);
        own.assembler = real.assembler;
        is_equivalent.then_some(own)
    }

    /// Adds `rows`, whose files are indices into the staged sources, to the line table.
    pub fn add_lines(&self, debug: &mut DebugInfo, rows: Vec<Row>) {
        let sources = self.staging.sources();
        debug.files = sources.map(|file| file.path().into()).collect();
        debug.lines.extend(rows.into_iter().map(|row| LineRecord {
            file: row.file,
            line: row.line,
            address: row.address,
            storage: (row.load_address).map_or(Storage::Unknown, |address| {
                Storage::LoadAddress(address.into())
            }),
            length: Some(row.length),
            is_code: None,
        }));
    }
}
