//! What the checking commands print. Colour and progress appear only on a terminal.

use std::time::Duration;

use beamcheck::Program;
use beamcheck::scenario::{Outcome, RunOptions, ScenarioOutcome, Suite};
use beamcheck_vectors::Counts;
use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::exit_status::ExitStatus;
use super::print::{diagnosticln, outputln};

pub const BOLD: Style = Style::new().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const RED: Style = AnsiColor::Red.on_default().bold();

/// A bar on standard error, which is cleared when it is dropped.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}% {elapsed} {msg}");
    let bar = ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// A line on standard error for work of unknown length, which is cleared when it is dropped.
pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}");
    progress_bar(0).with_style(style.expect("the template is valid"))
}

/// Names the assembler, if the program is a source.
pub fn print_assembler(program: &Program) {
    if let Some(assembler) = program.assembler() {
        outputln!("assembled by {assembler}");
    }
}

/// One line of results.
pub fn print_result(passed: bool, text: &str) {
    let (style, word) = if passed {
        (GREEN, "ok  ")
    } else {
        (RED, "FAIL")
    };
    outputln!("  {style}{word}{style:#} {text}");
}

/// The accumulated results.
#[derive(Default)]
pub struct TestSummary {
    pub counts: Counts,
    pub shows_profiles: bool,
    had_bad_input: bool,
}

impl TestSummary {
    /// Runs a suite, printing each scenario's results before passing them to `keep`.
    pub fn run(
        &mut self,
        suite: &Suite,
        options: &RunOptions,
        quiet: bool,
        mut keep: impl FnMut(ScenarioOutcome) + Send,
    ) {
        let bar = progress_bar(suite.count() as u64);
        suite.run(
            options,
            || bar.inc(1),
            |outcome| {
                bar.suspend(|| print_scenario(&outcome, quiet, self.shows_profiles));
                self.counts.passed += outcome.passed() as u64;
                self.counts.failed += outcome.failed() as u64;
                self.had_bad_input |= outcome.error.is_some();
                keep(outcome);
            },
        );
    }

    /// Prints the last line.
    pub fn finish(&self) -> ExitStatus {
        let passed = self.counts.failed == 0;
        let style = if passed { GREEN } else { RED };
        outputln!("{style}{}{style:#}", self.counts);
        if self.had_bad_input {
            ExitStatus::BadInput
        } else {
            ExitStatus::from_success(passed)
        }
    }
}

/// The result line of `check`, and its details.
pub fn print_check(check: &Outcome, with_profile: bool) {
    match &check.summary {
        Some(summary) => print_result(check.passed(), &format!("{}: {summary}", check.name)),
        None => print_result(check.passed(), &check.name),
    }
    for note in &check.notes {
        outputln!("       {note}");
    }
    for error in &check.errors {
        outputln!("\n{}\n", error.styled());
    }
    if let Some(test) = &check.test {
        outputln!("# This test repeats the sequence.\n{test}\n");
    }
    if let Some(profile) = check.profile.as_ref().filter(|_| with_profile) {
        outputln!("\n{profile}\n");
    }
}

fn print_scenario(scenario: &ScenarioOutcome, quiet: bool, with_profiles: bool) {
    if !quiet || scenario.failed() > 0 {
        let assembler =
            (scenario.assembler).map(|assembler| format!(" (assembled by {assembler})"));
        let path = scenario.path.display();
        outputln!("{BOLD}{path}{BOLD:#}{}", assembler.unwrap_or_default());
    }
    for check in scenario
        .checks
        .iter()
        .filter(|check| !quiet || !check.passed())
    {
        print_check(check, with_profiles);
    }
    for change in &scenario.golden_changes {
        outputln!("  {BOLD}golden{BOLD:#} {change}");
    }
    for warning in &scenario.warnings {
        diagnosticln!("{}", warning.styled_as_warning());
    }
    if let Some(error) = &scenario.error {
        diagnosticln!("{}", error.styled());
    }
}
