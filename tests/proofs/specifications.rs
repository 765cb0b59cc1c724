//! `assume`, `let`, `equivalent` and `measure`.

use beamcheck::proof::{Bucket, Failure, Reference};
use beamcheck::{Cycles, Proof};
use rstest::rstest;

use crate::support::*;

/// B = A / C by repeated subtraction. It does not return if C is 0.
const DIVIDE: &str = "ld b,-1\nAgain: inc b | sub c | jr nc,Again | ret";

#[test]
fn excluded_inputs_are_neither_run_nor_counted() {
    let proof = for_all("A C").assume("C != 0").expect("B == A / C");
    let report = prove("z80", DIVIDE, proof.clone());
    assert_eq!(
        report.summary(),
        "proved for all 65,280 inputs that satisfy `assume`"
    );
    // Five passes of 20 cycles, less 5 for the last jump, and 17 more.
    let report = prove(
        "z80",
        DIVIDE,
        proof.assume("A <= 4 * C").max_cycles(Cycles(112)),
    );
    assert!(report.is_proved());
    assert_eq!(get_cycle_range(&report), [Cycles(32), Cycles(112)]);
}

#[rstest]
#[case::excludes_everything(for_all("A C").assume("A > 4 * 64"), "`assume` excludes every input")]
#[case::excludes_everything_of_many(for_all("HL DE BC").assume("HL < DE && DE < BC && BC < HL"), "`assume` excludes every input")]
#[case::undefined(for_all("A C").assume("A / C < 4"), "has no value for A=")]
#[case::reads_a_result(for_all("A").assume("after(A) == 1"), "after")]
#[case::compares_nothing(for_all("A").equivalent(Reference::new("Routine"), [""; 0]), "compares no outputs")]
#[case::unknown_reference(for_all("A").equivalent(Reference::new("Old"), ["A"]), "unknown symbol")]
#[case::measures_no_result(for_all("A").measure("A + 1"), "reads only values from before")]
#[case::map_of_no_input(for_all("A B").map("A", "D"), "unknown input `D`")]
fn invalid_key_is_rejected(#[case] proof: Proof, #[case] message: &str) {
    let error = proof
        .run(&assemble("z80", "nop", "ret").start())
        .unwrap_err();
    assert!(error.message().contains(message), "{error}");
}

#[test]
fn a_definition_stands_for_its_expression() {
    let proof = for_all("A B")
        .define("total", "A + B")
        .define("fits", "total < 256");
    let report = prove(
        "z80",
        "add a,b | ret",
        proof.assume("fits").expect("after(A) == total"),
    );
    assert_eq!(
        report.summary(),
        "proved for all 32,896 inputs that satisfy `assume`"
    );
}

#[rstest]
#[case::result("A", 0)]
#[case::carry("CF", 128)]
#[case::memory("One", 255)]
fn equivalence_compares_only_the_listed_outputs(#[case] output: &str, #[case] expected: u128) {
    let body = "add a,a | ret\nOld: ld (One),a | rlca | and $FE | ret";
    let report = prove(
        "z80",
        body,
        for_all("A").equivalent(Reference::new("Old"), [output]),
    );
    assert_eq!(report.counterexamples, expected);
    assert_eq!(
        report.format_cycles().unwrap(),
        "14 cycles; the reference Old takes 34 cycles"
    );
    assert!(
        report
            .groups
            .iter()
            .all(|group| group.failure == Failure::Mismatch(0))
    );
}

#[test]
fn names_are_resolved_in_each_program() {
    let old = assemble("z80", "nop | nop", "ld a,(One) | inc a | ld (Two),a | ret").start();
    let new = assemble(
        "z80",
        "nop",
        "ld a,(One) | add a,1 | sbc a,0 | ld (Two),a | ret",
    )
    .start();
    let proof = for_all("One").equivalent(Reference::new("Routine").in_session(old), ["Two"]);
    let report = proof.cross_check(&new).unwrap();
    assert_eq!(report.groups[0].smallest.to_string(), "One=255");
    assert_eq!(report.counterexamples, 1);
    let error = report.require().unwrap_err().to_string();
    assert!(
        error.contains("Two is 255, and the reference's is 0"),
        "{error}"
    );
}

#[test]
fn a_reference_that_does_not_return_is_a_counterexample() {
    let proof = for_all("A")
        .equivalent(Reference::new("Old"), ["A"])
        .limit(Cycles(1000));
    let report = prove("z80", "ret\nOld: or a | jr z,Old | ret", proof);
    assert_eq!(report.counterexamples, 1);
    assert_eq!(report.groups[0].failure, Failure::ReferenceNoReturn);
}

#[test]
fn a_carry_that_only_the_reference_uses_is_found() {
    let proof = for_all("A").equivalent(Reference::new("Old"), ["A"]);
    let session = start_session(
        &assemble("z80", "or a", "add a,1 | ret\nOld: adc a,1 | ret"),
        10,
    );
    assert!(proof.cross_check(&session).unwrap().carry_error().is_some());
}

#[test]
fn a_measure_has_its_range_mean_and_histogram() {
    // A quarter, rounded down, is too small by 0 to 3 quarters.
    let report = prove(
        "z80",
        "srl a | srl a | ret",
        for_all("A").measure("4 * after(A) - A"),
    );
    let [error] = &report.measurements[..] else {
        panic!("{report:?}")
    };
    assert_eq!((error.min, error.max, error.mean), (-3, 0, Some(-1.5)));
    let create_bucket = |value| Bucket {
        min: value,
        max: value,
        count: 64_u8.into(),
    };
    assert_eq!(
        error.list_buckets().unwrap(),
        [-3, -2, -1, 0].map(create_bucket)
    );
    assert!(report.is_proved());
}

#[test]
fn a_wide_measure_has_buckets_of_several_values() {
    let report = prove(
        "z80",
        "ret",
        for_all("HL DE").measure("after(HL) * 65536 + DE"),
    );
    let measurement = &report.measurements[0];
    assert_eq!(measurement.mean, Some(2_147_483_647.5));
    let buckets = measurement.list_buckets().unwrap();
    assert_eq!(
        (buckets.len(), buckets[1].min, buckets[1].max),
        (1024, 1 << 22, (1 << 23) - 1)
    );
    assert!(
        buckets
            .iter()
            .all(|bucket| bucket.count == (1_u32 << 22).into())
    );
}

#[test]
fn a_measure_without_a_value_is_a_counterexample() {
    let report = prove("z80", "ret", for_all("A").measure("256 / after(A)"));
    assert_eq!(report.groups[0].failure, Failure::UndefinedMeasure(0));
    assert_eq!(report.measurements[0].max, 256);
}
