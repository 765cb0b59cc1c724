//! Large input spaces: exact counts, samples, and proofs that cannot be finished.

use beamcheck::proof::{Count, Failure, Strategy};
use beamcheck::{Program, Proof};
use rstest::rstest;

use crate::support::*;

#[test]
fn an_88_bit_space_is_counted() {
    let proof = ["BC", "DE", "HL", "IX", "IY", "A"]
        .into_iter()
        .fold(for_all(""), Proof::for_all);
    let report = prove_source(
        "z80",
        &create_z80_source(" inc a | ret"),
        proof.expect("after(A) > A"),
    );
    assert_eq!(report.inputs, 1 << 88);
    assert_eq!(report.counterexamples, 1 << 80);
}

#[rstest]
#[case::add_8_and_compare("CheckCollision", "reached(CollisionDetected)", 4_641_600)]
#[case::correct("CheckOverlap", "CF", 0)]
fn collision_example_is_checked_over_four_coordinates(
    #[case] routine: &str,
    #[case] says_hit: &str,
    #[case] counterexamples: u128,
) {
    let program =
        Program::open("einstein", "golden/einstein-sprite-collision/collision.asm").unwrap();
    let proof = ["PlayerX", "PlayerY", "BarrierX", "BarrierY"]
        .into_iter()
        .fold(Proof::of(routine), Proof::for_all);
    let postcondition =
        format!("{says_hit} == (abs(PlayerX - BarrierX) < 8 && abs(PlayerY - BarrierY) < 8)");
    let report = proof
        .expect(postcondition.as_str())
        .cross_check(&program.start())
        .unwrap();
    assert_eq!(report.inputs, 1 << 32);
    assert_eq!(report.counterexamples, counterexamples);
}

#[test]
fn a_count_may_exceed_128_bits() {
    let proof = for_all("$9000[0..40]").expect("A < 255");
    let report = prove("z80", "ld a,($9027) | ret", proof);
    assert_eq!(report.summary(), "2^312 counterexamples in 2^320 inputs");
}

fn prove_sum(
    postcondition: &str,
    strategy: Strategy,
) -> beamcheck::Result<beamcheck::proof::ProofReport> {
    let session = assemble("z80", "nop", "add hl,bc | add hl,de | ret").start();
    for_all("BC DE HL")
        .expect(postcondition)
        .strategy(strategy)
        .run(&session)
}

const SUM: &str = "after(HL) == (HL + BC + DE) % 65536";

#[test]
fn a_proof_that_is_too_costly_gives_its_time_and_the_option() {
    assert!(prove_sum(SUM, Strategy::Automatic).unwrap().is_proved());
    let error = prove_sum(SUM, Strategy::BruteForce).unwrap_err();
    assert_eq!(
        error.message(),
        "the proof for 281,474,976,710,656 inputs would take about 41 days on two cores"
    );
    assert!(error.to_string().contains("`--max-seconds "), "{error}");
}

#[test]
fn max_seconds_decides_whether_a_proof_runs() {
    let session = assemble("z80", "nop", "ret").start();
    let run = |seconds| {
        for_all("HL")
            .strategy(Strategy::BruteForce)
            .max_seconds(seconds)
            .run(&session)
    };
    assert!(run(0).is_err() && run(1).unwrap().is_proved());
}

#[test]
fn a_proof_that_is_too_costly_still_finds_a_counterexample() {
    let report = prove_sum("after(HL) == HL + BC + DE", Strategy::BruteForce).unwrap();
    assert_eq!(report.counterexamples, Count::Uncounted);
    assert!(report.require().is_err() && report.caveats[0].contains("--max-seconds"));
}

#[test]
fn a_rare_nonterminating_input_is_found() {
    let session = assemble(
        "z80",
        "nop",
        "add hl,de | ld a,h | or a\nLoop: jr z,Loop | ret",
    )
    .start();
    let report = for_all("HL DE").run(&session).unwrap();
    assert_eq!(report.counterexamples, 1 << 24);
    assert_eq!(report.groups[0].failure, Failure::NoReturn);
}

#[test]
fn a_sample_is_never_proved() {
    let report = prove_sum(
        SUM,
        Strategy::Sample {
            count: 3000,
            seed: 1,
        },
    )
    .unwrap();
    assert_eq!(
        report.summary(),
        "no counterexample in 3,000 sampled inputs, which proves nothing"
    );
    assert!(report.require().is_ok() && !report.is_proved());
}
