//! The instrumentation options that `run` and `test` share.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use beamcheck::coverage::Coverage;
use beamcheck::trace::{Trace, WatchedWrite, Watchpoints};
use beamcheck::{Error, Program, Result, Session, write_atomically};

use super::output_file::{Format, OutputFiles};
use super::print::{diagnosticln, outputln};
use super::program::number;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(clap::Args)]
#[group(id = "instrumentation")]
pub struct Arguments {
    /// Whether to detect stack leaks, lost writes and other hazards
    #[arg(long, ignore_case = true, default_value = "on")]
    hazards: Switch,
    /// Show the cycles of each routine, and their share of a frame
    #[arg(long)]
    pub profile: bool,
    /// Write line and branch coverage in the LCOV format
    #[arg(long, value_name = "FILE")]
    pub lcov: Option<PathBuf>,
    /// Show each instruction as it runs, or write them to a file
    #[arg(long, value_name = "FILE", require_equals = true)]
    trace: Option<Option<PathBuf>>,
    /// Show each write to this memory, with its instruction and the old value
    #[arg(long = "watchpoint", value_name = "ADDRESS[:LENGTH]")]
    watchpoints: Vec<String>,
}

impl Arguments {
    pub fn is_hazard_detection_enabled(&self) -> bool {
        self.hazards == Switch::On
    }

    /// Whether there is a `--trace` or a `--watchpoint`.
    pub fn is_tracing(&self) -> bool {
        self.trace.is_some() || !self.watchpoints.is_empty()
    }

    /// Adds the files of `--trace` and `--lcov` to `files`.
    pub fn add_output_files(&self, files: &mut OutputFiles) -> Result<()> {
        let trace_path = self.trace.as_ref().and_then(Option::as_deref);
        files.add("--trace", trace_path, Format::Trace)?;
        files.add("--lcov", self.lcov.as_deref(), Format::Lcov)
    }

    /// Starts `--trace` and `--watchpoint`, which print to standard error if the output is `json`.
    pub fn start_tracing(&self, session: &mut Session, json: bool) -> Result<()> {
        let (program, mut addresses) = (session.program().clone(), Vec::new());
        for text in &self.watchpoints {
            let (_, address, length) = parse_memory_range(text, &program)?;
            addresses.extend((address..=u16::MAX).take(length));
        }
        if let Some(path) = &self.trace {
            start_trace(session, path.as_deref(), json)?;
        }
        if !addresses.is_empty() {
            let print = move |write: &WatchedWrite| match json {
                true => diagnosticln!("{}", write.describe(&program)),
                false => outputln!("{}", write.describe(&program)),
            };
            session.add_monitor(Watchpoints::new(
                session.program(),
                session.machine(),
                addresses,
                print,
            ));
        }
        Ok(())
    }

    /// Writes the file that `--lcov` names, and returns a one-line summary.
    pub fn save_coverage(&self, coverage: impl FnOnce() -> Coverage) -> Result<Option<String>> {
        let Some(path) = &self.lcov else {
            return Ok(None);
        };
        let coverage = coverage();
        if coverage.files().next().is_none() {
            return Err(
                Error::new("there are no source lines for `--lcov` to cover")
                    .help("name the program's source, or symbols that have line numbers"),
            );
        }
        write_atomically(path, coverage.lcov().as_bytes())?;
        Ok(Some(format!("covered {coverage}")))
    }
}

/// Parses `ADDRESS[:LENGTH]`. The first result is the address as it is written.
pub fn parse_memory_range<'a>(text: &'a str, program: &Program) -> Result<(&'a str, u16, usize)> {
    let (name, length) = text.rsplit_once(':').unwrap_or((text, "1"));
    let (address, length) = (program.address(name)?, number(length).map_err(Error::new)?);
    program.start().peek_bytes(address, length)?;
    Ok((name, address, length))
}

/// Starts `--trace`: to a file, or to whichever stream does not carry JSON.
fn start_trace(session: &mut Session, path: Option<&Path>, json: bool) -> Result<()> {
    let writer: Box<dyn io::Write + Send> = match path {
        Some(path) => {
            Box::new(File::create(path).map_err(|cause| Error::io("write", path, &cause))?)
        }
        None if json => Box::new(io::stderr()),
        None => Box::new(io::stdout()),
    };
    session.add_monitor(Trace::new(
        session.program(),
        BufWriter::with_capacity(1 << 16, writer),
    ));
    Ok(())
}

/// Fails if the trace could not be written, unless the reader closed the pipe.
pub fn check_trace(session: &Session) -> Result<()> {
    match session.monitor::<Trace>().and_then(Trace::error) {
        Some(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the trace: {cause}")))
        }
        _ => Ok(()),
    }
}
