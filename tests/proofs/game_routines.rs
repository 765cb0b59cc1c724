//! The routines in `routines/`. Each `truth.md` derives its count independently of beamcheck.

use std::fs;

use beamcheck::proof::ProofReport;
use beamcheck::scenario::Scenario;
use rstest::rstest;

const DIRECTORY: &str = "tests/proofs/routines";

fn run_scenario(routine: &str, file: &str) -> ProofReport {
    let scenario = Scenario::load(format!("{DIRECTORY}/{routine}/{file}")).unwrap();
    let (session, proof) = scenario.proof("spec").unwrap();
    proof.run(&session).unwrap()
}

/// Checks the count of `routine`, and proves its fixed version if it has a seeded bug.
fn check_routine(routine: &str) {
    let truth = fs::read_to_string(format!("{DIRECTORY}/{routine}/truth.md")).unwrap();
    let expected = truth.split("**").nth(1).unwrap();
    let report = run_scenario(routine, "scenario.toml");
    assert_eq!(report.counterexamples.to_string(), expected);
    match expected {
        "0" => assert!(report.is_proved()),
        _ => assert!(run_scenario(routine, "fixed.toml").is_proved()),
    }
}

#[rstest]
fn count_is_exact(
    #[values(
        "6502-box9-sizes",
        "6502-gravity",
        "6502-mul8",
        "6502-selection-sort8",
        "6502-ship-vs-8",
        "6502-table-crc6",
        "z80-add32",
        "z80-any-map",
        "z80-bcd-score",
        "z80-box16",
        "z80-crc16",
        "z80-div16by8",
        "z80-ship-vs-3",
        "z80-sort5"
    )]
    routine: &str,
) {
    check_routine(routine);
}

#[test]
#[ignore = "evaluates 2^32 inputs twice"]
fn count_of_a_16_bit_multiplication_is_exact() {
    check_routine("z80-mul16");
}
