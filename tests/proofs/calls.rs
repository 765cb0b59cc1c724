//! How a call starts and ends on each machine.

use beamcheck::proof::{Failure, Strategy};
use beamcheck::{Cycles, Program};
use rstest::rstest;

use crate::support::*;

#[test]
fn an_input_that_never_returns_is_a_counterexample() {
    let source = create_z80_source("Loop: sub 2 | jr nz,Loop | ret");
    let report = prove_source("z80", &source, for_all("A").limit(Cycles(10_000)));
    assert_eq!(report.counterexamples, 128);
    assert_eq!(report.groups[0].failure, Failure::NoReturn);
    assert_eq!(
        report.format_cycles().unwrap(),
        "24 to 2437 cycles, the most for A=0, mean 1230.50"
    );
}

#[test]
fn nothing_leaks_from_one_input_to_the_next() {
    let source = create_z80_source(" ld hl,Two | inc (hl) | exx | inc b | ld a,b | ret");
    let proof = for_all("word($9000)")
        .expect("Two == 1 && A == 1")
        .strategy(Strategy::BruteForce);
    let session = Program::assemble("z80", &source).unwrap().start();
    assert_eq!(proof.run(&session).unwrap().counterexamples, 0);
}

#[rstest]
#[case::reads_a_port(
    "spectrum48",
    " org $8000\nRoutine: in a,($FE)\n and 31\n ret",
    "A",
    "after(A) == 31"
)]
#[case::names_chip_state(
    "einstein",
    " org $100\nRoutine: out (9),a\n ld a,$87\n out (9),a\n ret",
    "A",
    "vdp.r7 == A"
)]
#[case::calls_firmware(
    "einstein",
    " org $100\nRoutine: rst 8\n db $B5\n ret",
    "A",
    "after(A) == 0"
)]
#[case::input_in_a_chip(
    "c64",
    "* = $C000\nRoutine lda $D000\n rts",
    "$D000",
    "A == byte($D000)"
)]
#[case::input_in_a_chip_by_another_name(
    "c64",
    "* = $C000\nRoutine lda $D000\n inc $D000\n rts",
    "$D000",
    "A == before(byte($D040))"
)]
#[case::names_a_chips_register(
    "c64",
    "* = $C000\nRoutine sta $D002\n rts",
    "A",
    "byte($D002) == A"
)]
#[case::changes_the_map(
    "c64",
    "* = $C000\nRoutine sta $A000\n dec 1\n ldx $A000\n rts",
    "A",
    "X == A"
)]
#[case::reads_a_mirror(
    "atari7800",
    "* = $C000\nRoutine sta $2040\n ldx $40\n rts\n* = $FFFC\n!word Routine, 0",
    "A",
    "X == A"
)]
#[case::uses_ram_that_a_hle_firmware_fills(
    "einstein",
    " org $100\nRoutine: ld hl,$F000\n ld (hl),a\n ld b,(hl)\n ret",
    "A",
    "B == A"
)]
#[case::waits_for_an_interrupt(
    "c64",
    "* = $C000\nRoutine ldx $A2\n cli\nWait cpx $A2\n beq Wait\n tay\n rts",
    "A",
    "Y == A"
)]
fn proof_uses_each_machine_memory_map(
    #[case] machine: &str,
    #[case] source: &str,
    #[case] input: &str,
    #[case] postcondition: &str,
) {
    assert_eq!(
        prove_source(machine, source, for_all(input).expect(postcondition)).counterexamples,
        0
    );
    let opposite = for_all(input).expect(format!("!({postcondition})").as_str());
    assert_eq!(prove_source(machine, source, opposite).counterexamples, 256);
}

#[rstest]
#[case::jammed("6502", "* = $1000\n !byte 2\nRoutine tax\n rts", "X == A")]
#[case::exited("c64", "* = $C000\n rts\nRoutine tax\n lda $D012\n rts", "X == A")]
#[case::exited_to_dos("cpm", " org $100\n ret\nRoutine: ld b,a\n in a,(0)\n ret", "B == A")]
#[case::halted(
    "spectrum48",
    " org $8000\n di\n halt\nRoutine: ld b,a\n in a,($FE)\n ret",
    "B == A"
)]
#[case::waiting_for_a_key(
    "einstein",
    " org $100\n rst 8\n db $9C\nRoutine: ld ($9000),a\n rst 8\n db $B5\n ret",
    "byte($9000) == A && after(A) == 0"
)]
fn a_call_can_start_from_a_program_that_has_stopped(
    #[case] machine: &str,
    #[case] source: &str,
    #[case] postcondition: &str,
) {
    let mut session = Program::assemble(machine, source).unwrap().start();
    let ran = session.cycles(100_000);
    assert!(ran.is_ok() || session.exit_code() == Some(0));
    let report = for_all("A")
        .expect(postcondition)
        .cross_check(&session)
        .unwrap();
    assert_eq!(report.summary(), "proved for all 256 inputs");
}

#[test]
fn halting_just_before_the_return_address_is_not_returning() {
    let source = " org $8000\nIdle: halt\nRoutine: pop hl\n jr Idle";
    let mut session = Program::assemble("z80", source).unwrap().start();
    session.cycles(100).unwrap();
    let report = for_all("").cross_check(&session).unwrap();
    assert_eq!(report.groups[0].failure, Failure::NoReturn);
}

#[test]
fn a_routine_at_the_end_of_a_cartridge_is_proved_at_once() {
    let program = Program::assemble("atari7800", "* = $C000\nIdle jmp Idle\nRoutine txa\n rts");
    let proof = for_all("X Y 128 129").expect("after(A) == X");
    let report = proof.cross_check(&program.unwrap().start()).unwrap();
    assert_eq!(report.summary(), "proved for all 4,294,967,296 inputs");
}

#[test]
fn returning_to_a_label_does_not_reach_it() {
    let session = start_session(&assemble("z80", "nop", "ret"), 100);
    let report = for_all("A").expect("!reached(Idle)").cross_check(&session);
    assert!(report.unwrap().is_proved());
}

#[test]
fn only_the_inputs_that_read_a_chip_are_enumerated() {
    let body = "ld a,h | or l | or d | or e | or b | ld a,0 | ret nz | in a,($FE) | ret";
    let session = start_session(&assemble("spectrum48", "di", body), 100);
    let report = for_all("HL DE BC").expect("A == 0").run(&session).unwrap();
    assert_eq!(
        report.summary(),
        "256 counterexamples in 281,474,976,710,656 inputs"
    );
}
