//! Every test and proof in golden/, examples/ and tests/routines/, as a named test.

use std::path::{Path, PathBuf};

use beamcheck::Files;
use beamcheck::scenario::{RunOptions, Runner, Scenario, Selection, Suite};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> beamcheck::Result<()> {
    let suite = Suite::find(
        Files::Disk,
        &["golden", "examples", "tests/routines"].map(PathBuf::from),
        &Selection::default(),
    )?;
    let mut trials = Vec::new();
    for (path, names) in suite.scenarios() {
        for name in names.clone()? {
            let title = format!("{}::{name}", format_example_name(path));
            let path = path.clone();
            trials.push(Trial::test(title, move || run(&path, &name)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// The directory's name, and the file's stem unless that is `scenario`.
fn format_example_name(path: &Path) -> String {
    let parts = path.with_extension("");
    let parts = parts.iter().skip(1).filter(|&part| part != "scenario");
    parts
        .map(|part| part.to_string_lossy())
        .collect::<Vec<_>>()
        .join("::")
}

fn run(path: &Path, name: &str) -> Result<(), Failed> {
    let scenario = Scenario::load(path)?;
    let check = scenario.checks().iter().find(|check| check.name() == name);
    let options = RunOptions {
        failures: Some(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("failures")),
        ..RunOptions::default()
    };
    let outcome =
        Runner::new(&scenario, &options).run(check.ok_or("the scenario no longer has this check")?);
    if outcome.passed() {
        Ok(())
    } else {
        Err(outcome.message().into())
    }
}
