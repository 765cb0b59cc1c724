//! Runs the examples in the manual, block by block.
//!
//! A block marked `file=NAME` is saved under that name, and one marked `from=PATH` must be a part of
//! that file. In a `console` block each command is run, and must print the lines after it, in order;
//! `...` stands for any text.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use rstest::rstest;

use crate::project::{Output, Project};

#[rstest]
#[case("README.md", Some("golden/einstein-sprite-collision examples/catch"))]
#[case("docs/getting-started.md", None)]
#[case("docs/proofs.md", Some("golden/world-collision"))]
#[case("docs/scenarios.md", Some("examples/catch"))]
#[case("docs/command-line.md", Some("examples/catch"))]
#[case("docs/exploration.md", Some("examples/catch"))]
#[case("docs/library.md", None)]
#[case("docs/hazards.md", None)]
#[case("docs/profiling.md", None)]
fn doc_examples_match_output(#[case] page: &str, #[case] starting_files: Option<&str>) {
    let project = Project::new();
    for directory in starting_files.unwrap_or_default().split_whitespace() {
        let mut copy = Command::new("cp");
        Output::of(
            copy.arg("-R")
                .arg(format!("{directory}/."))
                .arg(project.path("")),
        )
        .assert_exit_code(0);
    }
    let mut followed = 0;
    for block in fs::read_to_string(page)
        .unwrap()
        .split("\n```")
        .skip(1)
        .step_by(2)
    {
        let (heading, text) = block.split_once('\n').unwrap();
        if let Some((_, name)) = heading.split_once(" file=") {
            project.write(name, format!("{text}\n"));
        } else if let Some((_, path)) = heading.split_once(" from=") {
            assert!(
                fs::read_to_string(path).unwrap().contains(text),
                "not in {path}:\n{text}"
            );
        } else if heading == "console" {
            format!("\n{text}")
                .split("\n$ ")
                .skip(1)
                .for_each(|step| run_console_example(&project, step));
        } else {
            continue;
        }
        followed += 1;
    }
    assert!(followed > 0);
}

fn run_console_example(project: &Project, step: &str) {
    let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_beamcheck")).with_file_name("");
    let path = format!(
        "{}:{}",
        binary_directory.display(),
        env::var("PATH").unwrap()
    );
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("exec 2>&1; {command}")])
        .env("PATH", path)
        .current_dir(project.path(""));
    let fails = expected.contains("FAIL") || expected.contains("\nerror:");
    let output = Output::of(shell.env_remove("CLICOLOR_FORCE")).assert_exit_code(fails.into());
    let mut rest = output.stdout.as_str();
    for piece in expected
        .lines()
        .flat_map(|line| line.split("..."))
        .map(str::trim_end)
    {
        let found = rest.split_once(piece);
        (_, rest) =
            found.unwrap_or_else(|| panic!("`{command}` printed no `{piece}`:\n{}", output.stdout));
    }
}
