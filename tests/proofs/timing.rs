//! Cycles and interrupts are those of the whole machine.

use beamcheck::Cycles;
use rstest::rstest;

use crate::support::*;

const Z80_DELAY: &str = "ld b,a\nLoop: djnz Loop | ret";
const MOS6502_DELAY: &str = "tax\nLoop dex | bne Loop | rts";

/// In every case some call takes longer than its instructions do.
#[rstest]
#[case::contended_data(
    "spectrum48",
    "di",
    15_000,
    "ld hl,$5800 | ld b,a\nLoop: ld (hl),a | djnz Loop | ret"
)]
#[case::contended_for_some_addresses(
    "spectrum48",
    "di",
    15_000,
    "or $70 | ld h,a | ld l,1 | ld a,(hl) | ld a,(hl) | ret"
)]
#[case::contended_stack("spectrum48", "di | ld sp,$7000", 15_000, "push af | pop af | ret")]
#[case::contended_port("spectrum48", "di", 15_000, "out ($FE),a | out ($FE),a | ret")]
#[case::contended_refresh(
    "spectrum48",
    "di | ld a,$40 | ld i,a",
    15_000,
    "inc hl | inc hl | add hl,hl | ret"
)]
#[case::contention_starts_in_the_call(
    "spectrum48",
    "di",
    13_000,
    "ld b,a\nLoop: ld ($5800),a | djnz Loop | ret"
)]
#[case::frame_interrupt("spectrum48", "ei", 68_000, Z80_DELAY)]
#[case::routine_enables_interrupts(
    "spectrum48",
    "di",
    68_000,
    "ei | ld b,a\nLoop: djnz Loop | ret"
)]
#[case::bad_lines("c64", "sei", 30_000, MOS6502_DELAY)]
#[case::sprites(
    "c64",
    "sei | lda #$0B | sta $D011 | lda #$FF | sta $D015",
    39_000,
    "ldy #20\nLoop dex | bne Loop | dey | bne Loop | rts"
)]
#[case::routine_enables_sprites(
    "c64",
    "sei | lda #$0B | sta $D011",
    39_000,
    "sta $D015 | ldy #20\nLoop dex | bne Loop | dey | bne Loop | rts"
)]
#[case::timer_interrupt(
    "c64",
    "lda #$0B | sta $D011",
    39_000,
    "ldy #20\nLoop dex | bne Loop | dey | bne Loop | rts"
)]
#[case::wsync(
    "atari7800",
    "nop",
    0,
    "and #7 | tax\nLoop sta $24 | dex | bpl Loop | rts"
)]
#[case::slow_clock(
    "atari7800",
    "nop",
    0,
    "sta $0480 | ldx $0480 | sta $19 | sta $19 | rts"
)]
#[case::slow_dummy_read(
    "atari7800",
    "nop",
    0,
    "ldx #$80 | sta $10,x | sta $10,x | sta $10,x | rts"
)]
#[case::dma("atari7800", ATARI_DMA, 40_000, MOS6502_DELAY)]
#[case::dma_of_a_list_that_it_writes(
    "atari7800",
    ATARI_DMA,
    40_000,
    "and #$1F | ora #1 | sta $1901 | ldx #99\nLoop dex | bne Loop | rts"
)]
fn a_budget_is_exactly_the_slowest_call_on_the_whole_machine(
    #[case] machine: &str,
    #[case] start_up: &str,
    #[case] cycles: u64,
    #[case] body: &str,
) {
    let session = start_session(&assemble(machine, start_up, body), cycles);
    let (expected, _) = call_with_each_accumulator(&session);
    let untimed = for_all("A").ignore_hazards().cross_check(&session).unwrap();
    assert!(untimed.has_machine_cycles || get_cycle_range(&untimed) != expected);
    let prove_budget = |budget| {
        let proof = for_all("A").ignore_hazards().max_cycles(budget);
        proof.cross_check(&session).unwrap()
    };
    let report = prove_budget(expected[1]);
    assert_eq!(get_cycle_range(&report), expected);
    assert!(report.is_proved());
    assert!(
        prove_budget(expected[1] - Cycles(1))
            .find_budget_error()
            .is_some()
    );
    let postcondition = format!("cycles < {}", expected[1]);
    let report = for_all("A")
        .expect(postcondition.as_str())
        .cross_check(&session)
        .unwrap();
    assert!(!report.counterexamples.is_zero());
}

#[test]
fn cycles_without_a_budget_say_when_they_leave_out_contention() {
    let program = assemble(
        "spectrum48",
        "di",
        "ld b,9\nLoop: ld ($5800),a | djnz Loop | ret",
    );
    let report = for_all("A")
        .cross_check(&start_session(&program, 15_100))
        .unwrap();
    assert_eq!(report.format_cycles().unwrap(), "246 cycles");
    assert!(report.caveats[0].contains("on the whole machine"));
}

#[test]
fn a_budget_that_interrupts_make_too_costly_to_check_is_rejected() {
    let program = assemble(
        "spectrum48",
        "ei",
        "add hl,de | ld b,0\nLoop: djnz Loop | ret",
    );
    let session = start_session(&program, 68_000);
    let report = for_all("HL DE").run(&session).unwrap();
    assert!(report.caveats[0].contains("only 1024 sampled inputs"));
    let error = for_all("HL DE").max_cycles(Cycles(3400)).run(&session);
    let error = error.unwrap_err().to_string();
    assert!(error.contains("an interrupt comes during"), "{error}");
}

#[test]
fn a_call_that_never_returns_exceeds_any_budget() {
    let proof = for_all("A").limit(Cycles(1000)).max_cycles(Cycles(50));
    let report = prove("z80", "or a\nLoop: jr z,Loop | ret", proof);
    assert!(
        report
            .find_budget_error()
            .unwrap()
            .to_string()
            .contains("A=0")
    );
}

/// The handler changes `One`, which the routine is using.
#[rstest]
#[case::due(68_000, true)]
#[case::not_due(1_000, false)]
fn an_interrupt_that_is_due_is_taken(#[case] cycles: u64, #[case] fails: bool) {
    let start_up = "ld hl,Handler | ld ($90FF),hl | ld a,$90 | ld i,a | im 2 | ei";
    let body = "ld (One),a | ld b,0\nLoop: djnz Loop | ld a,(One) | ret\n\
        Handler: push af | ld a,7 | ld (One),a | ld (Two),a | pop af | ei | ret";
    let session = start_session(&assemble("spectrum48", start_up, body), cycles);
    let report = for_all("A")
        .expect("after(A) == A")
        .cross_check(&session)
        .unwrap();
    assert_eq!(report.counterexamples, if fails { 255 } else { 0 });
    let proof = for_all("A").changes_only(["One"]);
    assert!(proof.cross_check(&session).unwrap().is_proved());
}

#[test]
fn the_interrupt_flag_is_that_of_the_start_state() {
    let session = start_session(&assemble("spectrum48", "ei", "ret"), 100);
    let report = for_all("A")
        .expect("IFF1 == 0")
        .cross_check(&session)
        .unwrap();
    assert_eq!(report.counterexamples, 256);
}
