//! BASIC loaders that compute, page memory, or continue after their machine code.

use beamcheck_machines::{Fault, StopReason};
use rstest::rstest;

use super::tapes::{tape_basic, tape_code};
use crate::fixture::{SPECTRUM, SPECTRUM128, assert_rejected, report};
use crate::machine_ext::MachineExt;
use crate::random::assert_partition_invariant;
use crate::z80_restore::assert_restores_at;

#[rstest]
#[case("2 + 3 * 4 - 10 / 4", 12)]
#[case("( 2 + 3 ) * - 4 + 50", 30)]
#[case("INT - 1.5 + ABS - 7 + SGN - 3", 4)]
#[case("VAL \"2*(3+4)\" + LEN \"abc\" + CODE \"\"", 17)]
#[case("( 7 AND 1 < 2 ) + ( 8 AND 2 <= 1 ) + ( 0 OR 5 <> 5 ) + NOT 1 = 2", 8)]
#[case("PEEK 23635 + PEEK 23636 - 100", 195)]
#[case("USR \"b\" - 65368", 8)]
fn an_expression_is_evaluated_and_rounded(#[case] expression: &str, #[case] expected: u8) {
    let line = format!("POKE 40000 , {expression} : RANDOMIZE USR 32768");
    let machine = SPECTRUM
        .load("tap", &tape_basic(10, &[&line]))
        .unwrap()
        .machine;
    assert_eq!(machine.peek(40_000), expected);
}

/// Loads a routine that returns 7 and sets I, and after it has run loads another.
fn create_two_stage_tape() -> Vec<u8> {
    let lines = [
        "CLEAR 32767 : LOAD \"\" CODE : LET a = USR 32768",
        "POKE 40000 , a + 1 : LOAD \"\" CODE : RANDOMIZE USR 32768 : POKE 40001 , 9",
    ];
    let [first, second] = [
        "ld a,$3B; ld i,a; halt; ld bc,7; ret",
        "ld a,i; ld (40002),a; halt; ret",
    ]
    .map(|source| tape_code(0x8000, &SPECTRUM.assemble(source).0));
    [tape_basic(10, &lines), first, second].concat()
}

#[test]
fn basic_continues_after_a_return() {
    let mut machine = SPECTRUM
        .load("tap", &create_two_stage_tape())
        .unwrap()
        .machine;
    assert_partition_invariant(&*machine, 200_000, &[9999]).unwrap();
    assert_restores_at(&*machine, [1000, 80_000], 120_000);
    assert_eq!(machine.finish(), StopReason::Exit(0));
    assert_eq!(machine.bytes(40_000, 3), [8, 9, 0x3B]);
}

#[test]
fn pause_0_waits_for_a_key() {
    let tape = tape_basic(10, &["PAUSE 0 : POKE 40000 , 1"]);
    let mut machine = SPECTRUM.load("tap", &tape).unwrap().machine;
    machine.run_frames(5);
    assert_eq!(machine.peek(40_000), 0);
    machine.set_key(SPECTRUM.model().key("A").unwrap(), true);
    assert_eq!(
        (machine.finish(), machine.peek(40_000)),
        (StopReason::Exit(0), 1)
    );
}

#[rstest]
#[case("CLEAR 32767 : OUT 32765 , 17", "without a POKE to BANKM")]
#[case("POKE 23388 , 17", "pages out the ROM or the stack")]
#[case("CLEAR 32767 : POKE 23388 , 1", "pages out the ROM or the stack")]
#[case("POKE 40000 , PEEK 23296", "its POKE statement")]
fn a_loader_that_would_fail_in_128_basic_is_rejected(#[case] line: &str, #[case] cause: &str) {
    assert_rejected(SPECTRUM128.load("tap", &tape_basic(10, &[line])), cause);
}

#[rstest]
#[case::ok("rst 8; db 255", StopReason::Exit(0))]
#[case::error("rst 8; db 26", report("R Tape loading error"))]
#[case::hook_code("rst 8; db $88", StopReason::Fault(Fault::MissingFirmware { address: 8 }))]
#[case::own_handler("ld (23613),sp; rst 8; db 255", StopReason::Fault(Fault::MissingFirmware { address: 8 }))]
fn rst_8_ends_the_program(#[case] source: &str, #[case] expected: StopReason) {
    assert_eq!(SPECTRUM.start(source).finish(), expected);
}

#[test]
fn usr_is_called_before_the_rest_of_its_statement_is_read() {
    let tape = tape_basic(10, &["POKE 40000 , 201 : OVER USR 40000.25 ] USR"]);
    let mut machine = SPECTRUM.load("tap", &tape).unwrap().machine;
    assert_eq!(machine.z80().pc, 40_000);
    assert_eq!(
        machine.finish(),
        StopReason::Fault(Fault::ReturnToBasic { line: 10 })
    );
}
