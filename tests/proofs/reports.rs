//! Groups, their explanations, and maps.

use beamcheck::Proof;
use rstest::rstest;

use crate::support::*;

#[test]
fn a_wrap_is_counted_grouped_and_traced_to_its_line() {
    let source = create_z80_source(" add a,8 | cp b | jr c,Out | ld a,1\nHit: ret\nOut: ret");
    let report = prove_source(
        "z80",
        &source,
        for_all("A")
            .for_all("B")
            .expect("reached(Hit) == (A + 8 >= B)"),
    );
    // A from 248 to 255 gives 0 to 7, and each B above that is missed.
    assert_eq!(report.inputs, 65_536);
    assert_eq!(report.counterexamples, (248..=255).sum::<u128>());
    let [group] = &report.groups[..] else {
        panic!("{:?}", report.groups)
    };
    assert_eq!(group.ranges, ["A in 248..=255", "B in 1..=255"]);
    assert_eq!(group.smallest.to_string(), "A=248 B=1");
    assert_eq!(
        group.causes[0].text,
        "add a,8 carried out of 8 bits: A went from 248 to 0"
    );
    assert_eq!(group.explanation.source_span().unwrap().line(), 4);
    assert_eq!(
        report.format_cycles().unwrap(),
        "33 to 35 cycles, the most for A=0 B=0, mean 34.00"
    );
    let map = report.map.unwrap().to_image();
    assert_eq!(
        [(247, 9), (248, 0), (248, 1)].map(|(x, y)| map.pixel(x, y)),
        [Some(0), Some(0), Some(1)]
    );
}

#[rstest]
#[case::forgotten_clc(
    "adc #40",
    for_all("").for_range("A", "0..=9").for_all("CF").expect("after(A) == A + 40"),
    "adc #40 used the carry with which the routine was called"
)]
#[case::signed_comparison(
    "sec\n sbc #1",
    for_all("A").expect("NF == (signed(A) < 1)"),
    "sbc #1 overflowed as a signed byte"
)]
#[case::frame_violation("sta $80", for_all("A").changes_only(["$81"]), "this changes $0080")]
fn counterexample_shows_faulting_line(
    #[case] code: &str,
    #[case] proof: Proof,
    #[case] text: &str,
) {
    let report = prove_source("6502", &format!("* = $1000\nRoutine {code}\n rts"), proof);
    let explanation = report.groups[0].explanation.to_string();
    assert!(explanation.contains(text), "{explanation}");
}

#[test]
fn inputs_are_shown_in_the_notation_of_their_domain() {
    let proof = (for_all("")
        .for_range("B", "-100..=100")
        .for_range("C", "$40..=$7F"))
    .expect("signed(A) == B + C");
    let report = prove("z80", "ld a,b | add a,c | ret", proof);
    assert_eq!(report.groups[0].smallest.to_string(), "B=1 C=$7F");
    assert_eq!(report.groups[0].ranges[0], "B in 1..=100");
    let proof = for_all("signed(B)").expect("A < 128");
    let report = prove("z80", "ld a,b | ret", proof);
    assert_eq!(report.groups[0].ranges, ["signed(B) in -128..=-1"]);
}

#[test]
fn a_map_projects_the_other_inputs_away() {
    // Only D + E can be at least 500, and C must be odd.
    let proof = for_all("B C D E")
        .expect("after(A) == 0 || C % 2 == 0 || D + E < 500")
        .map("E", "D");
    let report = prove("z80", "ld a,1 | ret", proof);
    let map = report.map.unwrap();
    assert_eq!(
        map.caption(),
        "counterexamples, with E 0..=255 across and D 0..=255 down"
    );
    let image = map.to_image();
    for (x, y) in (0..256).flat_map(|x| (0..256).map(move |y| (x, y))) {
        assert_eq!(image.pixel(x, y), Some(u8::from(x + y >= 500)), "{x},{y}");
    }
}
