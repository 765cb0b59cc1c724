//! A scenario, then a zero byte and its index of goldens. The latter is also read as a sound golden.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use beamcheck::TextFile;
use beamcheck::scenario::{RunOptions, Runner, Scenario};
use beamcheck_fuzz::{
    BORDER, assert_encoding_invariant, render_error, set_in_memory_files, split_input,
    use_one_thread,
};
use tempfile::TempDir;
use toml::{Table, Value};

/// Keys with which a valid scenario can ask for a long run. One that has any is only read.
const SLOW: [&str; 8] = [
    "frames", "cycles", "limit", "times", "type", "cases", "proof", "explore",
];

static FAILURES: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    let (scenario, index) = split_input(input);
    compare_sound(index);
    let file = TextFile::new("", scenario);
    assert_encoding_invariant(scenario, |scenario| load(scenario, index, |scenario| {
        let names: Vec<_> = scenario.checks().iter().map(|check| check.name()).collect();
        names.join("\n")
    }));
    if file.text().parse::<Table>().is_ok_and(|table| is_quick(&table.into())) {
        load(format!("limit = 500\n{}", file.text()).as_bytes(), index, run);
    }
});

fn load(scenario: &[u8], index: &[u8], then: fn(&Scenario) -> String) -> String {
    let files = [
        ("absent/scenario.toml", scenario),
        ("absent/border.asm", BORDER),
        ("absent/goldens/hashes.json", index),
    ];
    let count = files.len() - usize::from(index.is_empty());
    let directory = set_in_memory_files(&files[..count]);
    match Scenario::load_from(directory, Path::new(files[0].0)) {
        Ok(scenario) => then(&scenario),
        Err(error) => {
            let is_about_a_whole_file = error.message().starts_with("absent/");
            assert!(
                error.source_span().is_some() || is_about_a_whole_file,
                "{error}"
            );
            render_error(&error)
        }
    }
}

fn compare_sound(golden: &[u8]) {
    const SCENARIO: &[u8] = b"machine = 'spectrum48'\nprogram = 'border.asm'\n\
        [[test]]\nname = 't'\nsteps = [{ cycles = 100, sound = 'a' }]";
    if !golden.windows(8).any(|key| key == b"\"writes\"") {
        return;
    }
    let files = [
        ("absent/scenario.toml", SCENARIO),
        ("absent/border.asm", BORDER),
        ("absent/goldens/a.sound.json", golden),
    ];
    let directory = set_in_memory_files(&files);
    run(&Scenario::load_from(directory, Path::new(files[0].0)).unwrap());
}

fn is_quick(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_quick),
        Value::Table(table) => {
            (table.iter()).all(|(key, value)| !SLOW.contains(&key.as_str()) && is_quick(value))
        }
        _ => true,
    }
}

fn run(scenario: &Scenario) -> String {
    let options = RunOptions {
        failures: Some(FAILURES.path().into()),
        ..RunOptions::default()
    };
    let outcome = Runner::new(scenario, &options).run(&scenario.checks()[0]);
    outcome.errors.iter().map(render_error).collect()
}
