//! Spreads sources, and the blocks of each, over rayon's threads.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::case::Case;
use crate::case_runner::{CaseRunner, RunConfig};
use crate::error::Error;
use crate::external::{Batch, ExternalCore};
use crate::filter::Filter;
use crate::input::Input;
use crate::json::{self, Blocks};
use crate::opcode::Subject;
use crate::progress::{Listener, Progress, ProgressTracker};
use crate::report::Report;
use crate::source::{Content, Source};
use crate::{fuse, mos6502, z80};

/// Runs vectors against cores. The default has beamcheck's own Z80 and 6502.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    config: RunConfig<'a>,
    external: Option<&'a ExternalCore>,
    filter: Option<&'a Filter>,
    progress: Listener<'a>,
}

impl Default for Runner<'_> {
    fn default() -> Self {
        Self {
            config: RunConfig {
                z80: Some(&z80::Beamcheck),
                mos6502: Some(&mos6502::Beamcheck),
                traces: true,
                keep_failures: 10,
            },
            external: None,
            filter: None,
            progress: &|_| {},
        }
    }
}

impl<'a> Runner<'a> {
    /// A runner for your own Z80. It skips 6502 cases.
    pub fn z80(core: &'a impl z80::Core) -> Self {
        let mut runner = Self::default();
        runner.config.z80 = Some(core);
        runner.config.mos6502 = None;
        runner
    }

    /// A runner for your own 6502. It skips Z80 cases.
    pub fn mos6502(core: &'a impl mos6502::Core) -> Self {
        let mut runner = Self::default();
        runner.config.z80 = None;
        runner.config.mos6502 = Some(core);
        runner
    }

    /// A runner for a core in another process, which is sent the cases of both CPUs.
    pub fn external(core: &'a ExternalCore) -> Self {
        Self {
            external: Some(core),
            ..Self::default()
        }
    }

    /// Runs only the cases that `filter` selects.
    #[must_use]
    pub fn filter(mut self, filter: &'a Filter) -> Self {
        self.filter = Some(filter);
        self
    }

    /// For a core that is not cycle-exact: compares only registers, memory and ports after each
    /// single instruction, and skips the formats that depend on time.
    #[must_use]
    pub fn results_only(mut self) -> Self {
        self.config.traces = false;
        self
    }

    /// How many failures the report describes; 10 unless set. All are counted.
    #[must_use]
    pub fn keep_failures(mut self, limit: usize) -> Self {
        self.config.keep_failures = limit;
        self
    }

    /// Calls `progress` after every few hundred cases.
    #[must_use]
    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Runs every case. Fails with the first source that is unreadable, malformed or empty.
    pub fn run(&self, sources: &[Source]) -> Result<Report, Error> {
        let tracker = ProgressTracker::new(sources.iter().map(Source::size).sum(), self.progress);
        let reports = sources
            .par_iter()
            .map(|source| self.run_source(source, &tracker));
        let report = reports.reduce_with(|earlier, later| {
            let mut report = earlier?;
            report.append(later?, self.config.keep_failures);
            Ok(report)
        });
        let report = report.ok_or_else(|| Error::Empty("an empty list of files".to_owned()))??;
        match report.counts.total() {
            0 => Err(Error::NothingSelected),
            _ => Ok(report),
        }
    }

    fn run_source(&self, source: &Source, tracker: &ProgressTracker) -> Result<Report, Error> {
        let name = source.name();
        let mut report = match &source.0 {
            Content::Json(input) => self.run_json(input, tracker),
            Content::Fuse { input, expected } => self.run_cases(name, tracker, |run| {
                fuse::parse(input, expected, &tracker.bytes, run)
            }),
        }?;
        if report.counts.total() + report.excluded_count == 0 {
            return Err(Error::Empty(name.to_owned()));
        }
        report.files.push((name.to_owned(), report.counts));
        Ok(report)
    }

    fn run_json(&self, input: &Input, tracker: &ProgressTracker) -> Result<Report, Error> {
        let (name, reader) = (&input.name, input.open(&tracker.bytes)?);
        let malformed = AtomicBool::new(false);
        let blocks = Blocks::new(name, reader).take_while(|_| !malformed.load(Relaxed));
        let merged = Mutex::new(OrderedReports {
            next: 0,
            pending: BTreeMap::new(),
            sum: Ok(Report::default()),
        });
        blocks.enumerate().par_bridge().for_each(|(index, block)| {
            let report = block.and_then(|block| {
                self.run_cases(name, tracker, |run| json::parse(name, &block, run))
            });
            malformed.fetch_or(report.is_err(), Relaxed);
            merged.lock().expect("merging does not panic").add(
                index,
                report,
                self.config.keep_failures,
            );
        });
        merged.into_inner().expect("merging does not panic").sum
    }

    /// Runs each case that `parse` yields.
    fn run_cases(
        &self,
        name: &str,
        tracker: &ProgressTracker,
        parse: impl FnOnce(&mut dyn FnMut(&Case)) -> Result<(), Error>,
    ) -> Result<Report, Error> {
        let mut runner = CaseRunner::new(self.config, name);
        let mut batch = Batch::default();
        parse(&mut |case| {
            let subject = Subject::of(case);
            if self
                .filter
                .is_some_and(|filter| !filter.selects(case, &subject))
            {
                runner.report.excluded_count += 1;
            } else if self.external.is_some() {
                batch.push(case, subject);
            } else {
                runner.run(case, subject);
            }
        })?;
        if let Some(core) = self.external {
            core.run(&batch, &mut |case, subject, outcome| {
                runner.check_response(case, subject, outcome)
            })?;
        }
        tracker.add_cases(runner.report.counts.total());
        Ok(runner.report)
    }
}

/// Sums the reports of a file's blocks in the file's order, as they finish in any.
struct OrderedReports {
    next: usize,
    pending: BTreeMap<usize, Result<Report, Error>>,
    sum: Result<Report, Error>,
}

impl OrderedReports {
    fn add(&mut self, index: usize, report: Result<Report, Error>, keep_failures: usize) {
        self.pending.insert(index, report);
        while let Some(report) = self.pending.remove(&self.next) {
            self.next += 1;
            match (&mut self.sum, report) {
                (Ok(sum), Ok(report)) => sum.append(report, keep_failures),
                (Ok(_), Err(error)) => self.sum = Err(error),
                (Err(_), _) => {}
            }
        }
    }
}
