//! `preserves` and `changes`.

use beamcheck::{Program, Proof};
use rstest::rstest;

use crate::support::*;

#[rstest]
#[case::preserved(for_all("").preserves("BC"), 0)]
#[case::clobbered_unless_equal(for_all("").preserves("D"), 255)]
#[case::stack_and_listed_byte(for_all("").changes_only(["One"]), 0)]
#[case::unlisted_byte(for_all("").changes_only(["Two:5"]), 255)]
#[case::entry_and_exit(for_all("").expect("after(One) == A && before(One) == 0 && after(A) == 7"), 0)]
#[case::undefined(for_all("").expect("after(A) / A >= 0"), 1)]
#[case::the_stack_pointer(for_all("").preserves("SP"), 0)]
#[case::address_in_decimal(for_all("").preserves("32781"), 255)]
#[case::address_in_hex(for_all("").preserves("0x800D"), 255)]
#[case::address_of_a_symbol(for_all("").preserves("#Two - 1"), 255)]
fn preserves_and_changes_are_enforced(#[case] proof: Proof, #[case] counterexamples: u128) {
    let source = create_z80_source(
        " push bc | push bc | ld (One),a | ld d,a | ld b,a | pop bc | pop bc | ld a,7 | ret",
    );
    assert_eq!(
        prove_source("z80", &source, proof.for_all("A")).counterexamples,
        counterexamples
    );
}

#[rstest]
#[case::under_a_rom("sta $E000", "$E000")]
#[case::under_a_rom_beside_a_chip("ldx $D012\n sta $E000", "$E000")]
#[case::under_the_chips("ldx #$34\n stx 1\n sta $D020\n ldx #$37\n stx 1", "$D020")]
#[case::by_firmware("lda #'A'\n jsr $FFD2", "$0002:$7FE")]
fn changes_detects_every_kind_of_write(#[case] code: &str, #[case] area: &str) {
    let source = format!("* = $C000\nRoutine {code}\n sta $D021\n rts");
    let counterexamples = |area| {
        let proof = for_all("").for_range("A", "1..=4").changes_only([area]);
        prove_source("c64", &source, proof).counterexamples
    };
    assert_eq!([area, "$C800"].map(counterexamples), [0, 4]);
}

#[rstest]
#[case::counted_down(" ld b,8\nLoop: djnz Loop | ret", for_all("").preserves("BC"), Some("`BC` is preserved only"))]
#[case::saved(" push bc | ld b,8\nLoop: djnz Loop | pop bc | ret", for_all("").preserves("BC"), None)]
#[case::known_to_be_0(" ld b,0 | ret", for_all("").preserves("BC").for_range("B", "0"), None)]
#[case::variable(" ld hl,One | ld (hl),0 | ret", for_all("").preserves("One"), Some("`One` is preserved only"))]
#[case::left_disabled(" di | ret", for_all("").preserves("IFF1"), Some("`IFF1` is preserved only"))]
#[case::clears_too_much(" ld hl,0 | ld (One),hl | ret", for_all("").changes_only(["One"]), Some("(Two) stays the same only"))]
#[case::puts_it_back(" ld hl,Two | inc (hl) | dec (hl) | pop hl | push hl | ret", for_all("").changes_only(["One"]), None)]
fn silent_stores_are_not_proved(
    #[case] body: &str,
    #[case] proof: Proof,
    #[case] message: Option<&str>,
) {
    let session = Program::assemble("z80", &create_z80_source(body))
        .unwrap()
        .start();
    match (proof.for_all("A").cross_check(&session), message) {
        (Ok(report), None) => assert_eq!(report.counterexamples, 0),
        (Err(error), Some(message)) => assert!(error.message().contains(message), "{error}"),
        (result, _) => panic!("{result:?}"),
    }
}

#[rstest]
#[case::register("ld d,0 | ret", for_all("B C").preserves("D"), "`D` is preserved only")]
#[case::halves_swapped("ld a,d | ld d,e | ld e,a | ret", for_all("B C").preserves("DE"), "`DE` is preserved only")]
#[case::rotated("rlc d | ret", for_all("B C").preserves("D"), "`D` is preserved only")]
#[case::memory("xor a | ld (Two),a | ret", for_all("B C").changes_only(["One"]), "(Two) stays the same only")]
fn silent_store_is_found_for_one_input_in_65536(
    #[case] rare: &str,
    #[case] proof: Proof,
    #[case] message: &str,
) {
    let program = assemble("z80", "ld de,0", &format!("{Z80_RARELY} | {rare}"));
    let error = proof.cross_check(&start_session(&program, 10)).unwrap_err();
    assert!(error.message().contains(message), "{error}");
}

#[test]
fn silent_store_is_found_alongside_counterexamples() {
    let program = assemble("z80", "ld de,0", "ld d,0 | ret");
    let proof = for_all("A").expect("after(A) > 0").preserves("D");
    let error = proof.cross_check(&start_session(&program, 10)).unwrap_err();
    assert!(error.message().contains("`D` is preserved only"), "{error}");
}

#[test]
fn a_variable_just_under_the_stack_is_not_the_stack() {
    let program = assemble("z80", "ld sp,Two+3", "ld (Two),a | ret");
    let proof = for_all("A").changes_only(["One"]);
    let error = proof.cross_check(&start_session(&program, 10)).unwrap_err();
    assert!(error.message().contains("(Two) is written"), "{error}");
}

/// None of the fallback's sample values is $42.
#[rstest]
#[case::register("ld a,d | cp $42 | ret nz | inc d | ret", for_all("B").preserves("D"))]
#[case::memory("ld a,(Two) | cp $42 | jr nz,$+3 | inc a | ld (Two),a | ret", for_all("B").changes_only(["One"]))]
fn a_change_for_one_starting_value_is_found(#[case] body: &str, #[case] proof: Proof) {
    let error = proof
        .cross_check(&assemble("z80", "nop", body).start())
        .unwrap_err();
    assert!(
        error.message().contains("only because of the value"),
        "{error}"
    );
}

#[test]
fn a_store_at_a_computed_address_is_checked() {
    let proof = for_all("A")
        .for_range("HL", "$9000..=$9010")
        .changes_only(["$9000:16"]);
    let session = assemble("z80", "nop", "or 1 | ld (hl),a | ret").start();
    assert_eq!(proof.cross_check(&session).unwrap().counterexamples, 256);
}

#[rstest]
#[case::write_to_another_bank("inc a | out (c),a | ld ($C000),a | dec a | out (c),a", 1)]
#[case::write_before_paging("ld ($C000),a | inc a | out (c),a", 1)]
#[case::paging_alone("ld a,$17 | out (c),a", 0)]
fn changes_distinguishes_banks(#[case] code: &str, #[case] expected: u128) {
    let source = create_z80_source(&format!(" ld bc,$7FFD | ld a,$10 | {code} | ret"));
    let mut session = Program::assemble("spectrum128", &source).unwrap().start();
    session.set_register("SP", 0xB000).unwrap();
    let report = for_all("")
        .changes_only(["One"])
        .ignore_hazards()
        .run(&session)
        .unwrap();
    assert_eq!(report.counterexamples, expected);
}
