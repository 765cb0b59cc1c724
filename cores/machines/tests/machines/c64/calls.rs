//! The cycles and memory that an HLE call uses. The expected values are the real ROMs'.

use beamcheck_machines::{Cycles, StopReason};
use rstest::rstest;

use crate::fixture::C64;
use crate::machine_ext::MachineExt;

const NO_INTERRUPTS_OR_BAD_LINES: &str = "lda #0; sta $dc0e; lda #$0b; sta $d011";

#[rstest]
#[case::getin("", "$ffe4", 30)]
#[case::clear("", "$e544", 37_960)]
#[case::number("lda #$30; ldx #$39", "$bdcd", 7_700)]
fn a_call_takes_the_time_of_the_rom(#[case] setup: &str, #[case] call: &str, #[case] cycles: u64) {
    let mut fixture = C64.start(&format!(
        "{NO_INTERRUPTS_OR_BAD_LINES}; {setup}; Call jsr {call}"
    ));
    fixture.until("Call");
    let start = fixture.now();
    fixture.until("Done");
    let taken = (fixture.now() - start).0;
    assert!(taken.abs_diff(cycles) <= cycles / 20, "{taken}");
}

#[test]
fn interrupts_observe_partial_effects_of_long_call() {
    let fixture = C64.run(
        "lda #1; sta $0400; sta $07e7; lda #<Irq; sta $0314; lda #>Irq; sta $0315; jsr $e544; jmp Done
        Irq ldx $02; inc $02; lda $0400; sta $10,x; lda $07e7; sta $20,x; jmp $ea31",
    );
    assert_eq!([0x02, 0x10, 0x20].map(|at| fixture.peek(at)), [2, 1, b' ']);
    assert_eq!(fixture.peek(0x0400), b' ');
}

#[test]
fn a_handler_can_make_a_call_during_another() {
    let fixture = C64.run(
        "lda #<Irq; sta $0314; lda #>Irq; sta $0315; ldx #7; lda #147; jsr $ffd2; jmp Done
        Irq jsr $ffed; stx $02; jmp $ea31",
    );
    assert_eq!([fixture.register("A"), fixture.register("X")], [147, 7]);
    assert_eq!(fixture.peek(2), 40);
}

#[rstest]
#[case::last_character(0xD7, "lda #65; jsr $ffd2")]
#[case::colour_pointer(0xF4, "jsr $ffd2")]
#[case::line_links(0xE0, "jsr $e544")]
#[case::text_address(0x22, "jsr $bdcd")]
#[case::number_buffer(0x0102, "ldx #1; jsr $bdcd")]
#[case::stack(0x01EE, "lda #65; jsr $ffd2")]
#[case::ram_under_the_vector_table(0xFD30, "jsr $ff8a; sei; lda #$35; sta $01")]
#[case::tape_motor_in_the_irq(0xC0, "- lda $a2; beq -")]
fn a_call_overwrites_data_kept_where_the_rom_writes(#[case] address: u16, #[case] call: &str) {
    let fixture = C64.run(&format!("lda #$5a; sta {address}; {call}"));
    assert_ne!(fixture.peek(address), 0x5A);
}

#[test]
fn printing_goes_no_deeper_into_the_stack_than_the_rom() {
    let fixture = C64.run("lda #$5a; sta $01ed; lda #65; jsr $ffd2");
    assert_eq!(fixture.peek(0x01ED), 0x5A);
}

#[test]
fn basic_prints_through_the_vector_of_chrout() {
    let fixture = C64.run(
        "lda #<Hook; sta $0326; lda #>Hook; sta $0327; lda #0; ldx #12; jsr $bdcd; jmp Done
        Hook clc; adc #16; jmp $f1ca",
    );
    assert_eq!(fixture.rows(), "0:AB");
}

#[test]
fn a_line_of_80_takes_one_return() {
    let fixture = C64
        .run("ldx #41; - lda #65; jsr $ffd2; dex; bne -; lda #19; jsr $ffd2; lda #13; jsr $ffd2");
    assert_eq!(fixture.peek(0xD6), 2);
}

#[rstest]
#[case::space_repeats(&["Space"], b' ', true)]
#[case::a_letter_does_not(&["A"], b'A', false)]
#[case::control(&["Control", "2"], 5, false)]
#[case::commodore(&["Commodore", "A"], 0xB0, false)]
#[case::joystick_1_types(&["Right1"], b'2', false)]
fn held_keys_type_as_with_the_rom(#[case] keys: &[&str], #[case] code: u8, #[case] repeats: bool) {
    let mut fixture = C64.start("- jsr $ffe4; beq -; sta $fb; inc $02; jmp -");
    fixture.hold(keys, |fixture| fixture.run_frames(30));
    assert_eq!((fixture.peek(0xFB), fixture.peek(2) > 1), (code, repeats));
}

#[test]
fn the_cursor_blinks_once_it_is_enabled() {
    let mut fixture = C64.start("lda #0; sta $cc");
    fixture.run_frames(5);
    assert_eq!(fixture.peek(0x0400), 0xA0);
    fixture.run_frames(17);
    assert_eq!(fixture.peek(0x0400), b' ');
}

#[test]
fn the_prompt_enables_the_interrupts_that_a_program_left_masked() {
    let mut fixture =
        C64.start("sei; lda #<Irq; sta $0314; lda #>Irq; sta $0315; rts; Irq inc $02; jmp $ea31");
    fixture.run_frames(5);
    assert_eq!((fixture.rows().as_str(), fixture.peek(2)), ("1:READY.", 5));
}

#[test]
fn a_return_with_basic_banked_out_does_not_end_the_program() {
    let mut fixture = C64.start("dec $01; lda #2; sta $a7ea; rts");
    assert_eq!(fixture.run(Cycles(100_000), None), StopReason::Time);
    assert_eq!(fixture.cpu().pc(), 0xA7EB);
}

#[rstest]
#[case::rom_code("", 0xE000, true)]
#[case::basic_code("", 0xA004, true)]
#[case::ram_under_rom("sei; lda #$35; sta $01", 0xE000, false)]
#[case::font("sei; lda #$33; sta $01", 0xD000, false)]
#[case::row_table("", 0xECF1, false)]
#[case::last_column("", 0xD5, false)]
#[case::chrget("", 0x80, true)]
#[case::input_buffer("", 0x0200, true)]
#[case::cursor_row("lda #13; jsr $ffd2", 0xD6, true)]
#[case::cursor_row_after_home("jsr $e566", 0xD6, false)]
#[case::line_pointer_for_a_stored_row("inc $d6; jsr $e56c", 0xD1, false)]
fn data_is_supplied_or_reported(#[case] source: &str, #[case] address: u16, #[case] lacks: bool) {
    assert_eq!(C64.run(source).lacks_firmware_data(address), lacks);
}
