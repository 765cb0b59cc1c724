//! A proof does not silently depend on registers that are not inputs.

use beamcheck::{Cycles, Proof};
use rstest::rstest;

use crate::support::*;

#[rstest]
#[case::missing_clc("6502", "adc #1 | rts", for_all("A").expect("after(A) == (A + 1) % 256"), true)]
#[case::with_clc("6502", "clc | adc #1 | rts", for_all("A").expect("after(A) == (A + 1) % 256"), false)]
#[case::an_input("6502", "adc #1 | rts", for_all("A").for_range("CF", "0").expect("after(A) == (A + 1) % 256"), false)]
#[case::shifted_in_and_masked("6502", "rol | and #$FE | rts", for_all("A").expect("after(A) == A * 2 % 256"), false)]
#[case::used_but_not_named("6502", "tax | adc #1 | rts", for_all("A").expect("X == A"), false)]
#[case::saved_and_restored("6502", "php | lsr | plp | rts", for_all("A").preserves("CF"), false)]
#[case::left_as_the_result("6502", "tax | rts", for_all("A").expect("CF == 0"), true)]
#[case::named_by_the_postcondition("6502", "clc | adc #1 | rts", for_all("A").expect("after(A) == (A + 1 + before(CF)) % 256"), true)]
#[case::cleared_on_one_path("6502", "tax | beq Add | clc\nAdd adc #1 | rts", for_all("A").expect("after(A) == (A + 1) % 256"), true)]
#[case::sbc_hl("z80", "sbc hl,de | ret", for_all("L E").expect("after(L) == (L - E) % 256"), true)]
#[case::one_input_in_65536("z80", "ld a,l | adc a,0 | ld a,h | adc a,0 | sbc a,a | ret", for_all("H L").expect("A == 0"), true)]
#[case::one_input_in_the_middle("z80", "ld de,$1234 | ld b,0 | sbc hl,de | ret nz | inc b | ret", for_all("").for_range("HL", "0..=$1234").expect("B == (HL == $1234)"), true)]
#[case::only_the_time("z80", "ret nc | nop | ret", for_all("A").max_cycles(Cycles(11)), true)]
#[case::only_a_hazard("spectrum48", "ret nc | ld (0),a | ret", for_all("A"), true)]
fn a_proof_may_not_depend_on_an_unspecified_carry(
    #[case] machine: &str,
    #[case] body: &str,
    #[case] proof: Proof,
    #[case] depends: bool,
) {
    let clear = if machine == "6502" { "clc" } else { "or a" };
    let mut session = start_session(&assemble(machine, clear, body), 10);
    let report = proof.cross_check(&session).unwrap();
    assert_eq!(report.counterexamples, 0);
    assert_eq!(report.carry_error().is_some(), depends);
    assert_eq!(report.is_proved(), !depends);
    session.set_register("CF", 0).unwrap();
    assert!(proof.cross_check(&session).unwrap().is_proved());
    session.cycles(10).unwrap();
    assert_eq!(proof.cross_check(&session).unwrap().is_proved(), !depends);
}

#[rstest]
#[case::decimal_mode("6502", "clc | adc #1 | rts", "after(A) == (A + 1) % 256", "DF")]
#[case::decimal_mode_cleared("6502", "cld | clc | adc #1 | rts", "after(A) == (A + 1) % 256", "")]
#[case::index("6502", "sta $80,x | rts", "byte($80) == A", "X")]
#[case::loop_counter("z80", "inc a | djnz Routine | ret", "after(A) >= 0", "B")]
#[case::saved_only("z80", "push bc | ld b,a | pop bc | ret", "after(A) == A", "")]
#[case::not_named("z80", "inc d | ret", "after(A) == A", "")]
#[case::rare_path(
    "z80",
    "cp 77 | ret nz | exx | add a,e | exx | ret",
    "after(A) >= 0",
    "DE'"
)]
fn other_registers_that_matter_are_listed(
    #[case] machine: &str,
    #[case] body: &str,
    #[case] postcondition: &str,
    #[case] expected: &str,
) {
    let report = prove(machine, body, for_all("A").expect(postcondition));
    let names = report
        .dependencies
        .0
        .iter()
        .map(|register| register.name.as_str());
    assert_eq!(Vec::from_iter(names).join(" "), expected);
    assert!(report.is_proved());
}

#[test]
fn a_carry_that_matters_for_one_input_in_2_to_the_32_is_found() {
    let body = "ld bc,$1234 | push af | or a | sbc hl,bc | ex de,hl | sbc hl,bc | ld a,h | or l | or d | or e \
        | pop hl | ld a,0 | ret nz | ld a,l | and 1 | ret";
    let session = start_session(&assemble("z80", "or a", body), 10);
    let report = for_all("HL DE").expect("A == 0").run(&session).unwrap();
    assert_eq!(report.counterexamples, 0);
    assert!(report.carry_error().is_some());
}
