//! An input has the value that the proof gives it, or is rejected.

use beamcheck::{Program, Proof};
use rstest::rstest;

use crate::support::*;

#[rstest]
#[case::joystick("atari7800", for_all("$280"), "does not return what was written")]
#[case::timer_with_one_value("atari7800", for_all("").for_range("$294", "9"), "does not return")]
#[case::keyboard("c64", for_all("$DC01"), "does not return what was written")]
#[case::collisions("c64", for_all("$D01E"), "does not return what was written")]
#[case::raster_bit("c64", for_all("").for_range("$D011", "0..=127"), "does not return")]
#[case::colour_ram("c64", for_all("$D800"), "does not return what was written")]
#[case::missing_bits("c64", for_all("$D020"), "$D020 reads as 240, not 0")]
#[case::register_mirrors("c64", for_all("$D000 $D040"), "$D000 reads as")]
#[case::banked_out_by_an_input("c64", for_all("$D000").for_range("$01", "$34"), "`$D000` cannot be")]
#[case::rom("spectrum48", for_all("$1000"), "is not RAM")]
#[case::under_a_rom("c64", for_all("$A000"), "is not RAM")]
#[case::unmapped("atari7800", for_all("$3000"), "is not RAM")]
#[case::half_unmapped("atari7800", for_all("word($27FF)"), "$2800 is not RAM")]
fn an_input_that_does_not_read_back_is_rejected(
    #[case] machine: &str,
    #[case] proof: Proof,
    #[case] message: &str,
) {
    let body = if machine == "spectrum48" {
        "ret"
    } else {
        "rts"
    };
    let error = proof.cross_check(&assemble(machine, "nop", body).start());
    let error = error.unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[rstest]
#[case::hidden("lda #$37 | sta 1 | lda $A000 | rts", true)]
#[case::read_first("ldx $A000 | lda #$37 | sta 1 | rts", false)]
fn an_input_that_a_bank_switch_hides_is_rejected(#[case] body: &str, #[case] is_rejected: bool) {
    let session = start_session(&assemble("c64", "lda #$36 | sta 1", body), 20);
    match for_all("$A000").ignore_hazards().cross_check(&session) {
        Ok(report) => assert!(!is_rejected && report.is_proved()),
        Err(error) => assert!(
            is_rejected && error.message().contains("banked in"),
            "{error}"
        ),
    }
}

const ATARI_END: &str = "\n* = $FFFC\n!word Routine, 0";

#[rstest]
#[case::mirrors("atari7800", "* = $C000", for_all("$40").for_all("$2040"), "a mirror of `$40`")]
#[case::status_register("6502", "* = $C000", for_all("P"), "list its flags")]
#[case::under_basic("c64", "* = $A000", for_all(""), "its bank is not mapped")]
fn proof_unsupported_by_machine_is_rejected(
    #[case] machine: &str,
    #[case] origin: &str,
    #[case] proof: Proof,
    #[case] message: &str,
) {
    let end = if machine == "atari7800" {
        ATARI_END
    } else {
        ""
    };
    let program = Program::assemble(machine, &format!("{origin}\nRoutine rts{end}")).unwrap();
    let error = proof.cross_check(&program.start()).unwrap_err();
    assert!(error.to_string().contains(message), "{error}");
}

#[rstest]
#[case(for_all("HL").for_all("H"), "overlap")]
#[case(for_all("word(One)").for_all("Two"), "overlap")]
#[case(for_all("SP"), "the call needs it")]
#[case(for_all("$FFFE"), "the return address is there")]
#[case(for_all("").for_all("One * 2"), "expected a register")]
#[case(for_all("").for_range("A", "0..=256"), "256 does not fit")]
#[case(for_all("").for_range("A", "9..=1"), "is empty")]
#[case(for_all("").for_range("A", "0..=Nine"), "Nine")]
#[case(for_all("").expect("reached(Routin)"), "did you mean `Routine`")]
#[case(for_all("").for_range("One", "0..=9").expect("One < 10"), "reads only values from before")]
#[case(for_all("HL").expect("H == HL / 256 && before(B) == 0"), "reads only values from before")]
#[case(Proof::of("Nowhere"), "unknown symbol")]
fn invalid_specification_has_specific_error(#[case] proof: Proof, #[case] message: &str) {
    let error = proof
        .cross_check(
            &Program::assemble("z80", &create_z80_source(" ret"))
                .unwrap()
                .start(),
        )
        .unwrap_err();
    assert!(error.to_string().contains(message), "{error}");
}
