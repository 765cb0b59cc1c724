//! `beamcheck verify`

use std::env;
use std::path::PathBuf;

use beamcheck::scenario::{RunOptions, Selection, Suite};
use beamcheck::{Files, Result};
use beamcheck_vectors::{Runner, Source};
use include_dir::{Dir, include_dir};

use super::console::{BOLD, TestSummary, print_result};
use super::exit_status::ExitStatus;
use super::print::outputln;

static GOLDEN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/golden");
pub static EMBEDDED_EXAMPLES: Files = Files::Embedded(&GOLDEN);

pub fn find_examples() -> Result<Suite> {
    Suite::find(EMBEDDED_EXAMPLES, &[PathBuf::new()], &Selection::default())
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Print only failures and the totals
    #[arg(short, long)]
    quiet: bool,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    let mut summary = TestSummary::default();
    let report = super::vectors::run(Runner::default(), &Source::built_in())?;
    super::vectors::print_failures(&report);
    summary.counts = report.counts;
    if !arguments.quiet {
        outputln!("{BOLD}built-in vectors{BOLD:#}");
        for (name, counts) in &report.files {
            print_result(
                counts.failed == 0,
                &format!("{name}: {} cases", counts.total()),
            );
        }
    }
    let options = RunOptions {
        failures: Some(env::temp_dir().join("beamcheck-failures")),
        ..RunOptions::default()
    };
    summary.run(&find_examples()?, &options, arguments.quiet, drop);
    Ok(summary.finish())
}
