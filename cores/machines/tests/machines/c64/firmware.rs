//! The HLE KERNAL. tests/suites/c64 has its differential tests against the real one.

use beamcheck_machines::{Cycles, Fault, HardwareEvent, StopReason};
use rstest::rstest;

use crate::fixture::{C64, Fixture, missing_firmware};
use crate::machine_ext::MachineExt;

fn print(bytes: &str) -> Fixture {
    C64.run(&format!(
        "ldx #0; - lda Text,x; beq Done; jsr $ffd2; inx; bne -; Text !text {bytes}, 0"
    ))
}

#[test]
fn initial_state_matches_real_roms() {
    let fixture = C64.start("");
    let peek = |address: u16, length| fixture.bytes(address, length);
    assert_eq!(
        ["A", "X", "Y", "S", "IF"].map(|name| fixture.register(name)),
        [0, 0, 0, 0xF6, 0]
    );
    assert_eq!(peek(0x0000, 2), [0x2F, 0x37]);
    assert_eq!(peek(0x0314, 2), [0x31, 0xEA]);
    assert_eq!(peek(0xD015, 6), [0, 0xC8, 0, 0x15, 0x71, 0xF0]);
    let colours = [14, 6, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5, 6, 7, 12];
    assert_eq!(peek(0xD020, 15), colours.map(|colour| colour | 0xF0));
    assert_eq!(peek(0xDC00, 4), [0x7F, 0xFF, 0xFF, 0]);
    assert_eq!(peek(0xDD00, 3), [0x97, 0xFF, 0x3F]);
    let names = ["vic.compare", "cia1.latch_a", "cia1.mask", "cia2.mask"];
    assert_eq!(names.map(|name| fixture.signal(name)), [311, 0x4025, 1, 0]);
    assert_eq!(fixture.display(), [6; 64_000]);
}

#[rstest]
#[case(r#""AB", 13, "CD""#, "0:AB|1:CD")]
#[case(r#""ABC", 157, 157, "X", 17, 29, "Y", 145, "Z""#, "0:AXC Z|1:   Y")]
#[case(r#""ABC", 157, 20, 19, "1""#, "0:1C")]
#[case(r#"13, "GONE", 147, "NEW""#, "0:NEW")]
#[case(r#"14, "A", $c2, "@[]""#, "0:aB@[]")]
#[case::quotes_show_control_codes(r#"34, 17, 34, 17, "A""#, "0:\"Q\"|1:   A")]
#[case::insert(r#""AC", 157, 148, "B""#, "0:ABC")]
#[case("92, 94, 95, 18, 63", "0:£↑←?")]
fn chrout_prints_expected_text(#[case] bytes: &str, #[case] expected: &str) {
    assert_eq!(print(bytes).rows(), expected);
}

#[test]
fn numbers_and_text_scroll_the_screen() {
    let fixture = C64.run(
        r#"ldy #24; ldx #23; clc; jsr $fff0; lda #>54321; ldx #<54321; jsr $bdcd
        lda #<Text; ldy #>Text; jsr $ab1e; sec; jsr $fff0; jmp Done; Text !text 13, 13, "END", 0"#,
    );
    assert_eq!(fixture.rows(), format!("22:{:>29}|24:END", 54321));
    assert_eq!([fixture.register("X"), fixture.register("Y")], [24, 3]);
}

#[rstest]
#[case(&["A"], b'A')]
#[case(&["Shift", "A"], 0xC1)]
#[case(&["RightShift", "2"], b'"')]
#[case(&["Enter"], 13)]
#[case(&["Q"], b'Q')]
fn getin_gives_a_held_key_once(#[case] keys: &[&str], #[case] code: u8) {
    let source = "- jsr $ffe4; beq -; tay; - lda $a2; cmp #5; bne -; jsr $ffe4";
    let fixture = C64.run_holding(keys, source);
    assert_eq!(
        [fixture.register("Y"), fixture.register("A")],
        [code.into(), 0]
    );
}

#[test]
fn the_jiffy_clock_can_be_set_and_read() {
    let fixture = C64.run("lda #$ff; ldx #2; ldy #3; jsr $ffdb; jsr $ffea; jsr $ffde");
    assert_eq!(
        ["A", "X", "Y"].map(|name| fixture.register(name)),
        [0, 3, 3]
    );
}

#[test]
fn the_idle_interrupt_keeps_the_registers_and_takes_219_cycles() {
    let mut fixture = C64.start("lda #$0b; sta $d011; lda #1; ldx #2; ldy #3");
    fixture.run_to(0xFF48);
    let entered = fixture.now();
    fixture.until("Done");
    assert_eq!(7 + (fixture.now() - entered).0, 219);
    assert_eq!(
        ["A", "X", "Y"].map(|name| fixture.register(name)),
        [1, 2, 3]
    );
}

#[test]
fn returning_program_exits_with_complete_framebuffer() {
    let mut fixture = C64.start("lda #2; sta $d020; rts");
    assert_eq!(fixture.finish(), StopReason::Exit(0));
    assert_eq!(fixture.framebuffer().unwrap().pixels[0], 2);
}

#[test]
fn returning_program_with_handler_keeps_running() {
    let mut fixture =
        C64.start("lda #<Tick; sta $0314; lda #>Tick; sta $0315; rts; Tick inc $02; jmp $ea31");
    fixture.run_frames(50);
    assert_eq!(fixture.peek(2), 59);
}

#[rstest]
#[case::floating_point("jsr $b867", missing_firmware(0xB867))]
#[case::cold_start("jmp $fce2", missing_firmware(0xE394))]
#[case::inside_a_routine("jmp $ea40", missing_firmware(0xEA40))]
#[case::the_end_of_a_delay("jmp $f0fd", missing_firmware(0xF0FD))]
#[case::chrget("jsr $73", missing_firmware(0x73))]
#[case::a_message_in_rom("lda #$73; ldy #$e4; jsr $ab1e", missing_firmware(0xE473))]
#[case::another_output_device("dec $9a; jsr $ffd2", missing_firmware(0xF1DB))]
#[case::another_input_device("inc $99; jsr $ffe4", missing_firmware(0xF175))]
#[case::a_changed_basic_vector("inc $0302; rts", missing_firmware(0xA480))]
#[case::warm_start("jmp $fe66", missing_firmware(0xFE66))]
#[case::brk("nop; brk", StopReason::Fault(Fault::UnhandledBreak { address: 0xC001 }))]
fn missing_hle_feature_is_an_error(#[case] source: &str, #[case] stop: StopReason) {
    let mut fixture = C64.start(source);
    assert_eq!([fixture.finish(), fixture.finish()], [stop; 2]);
}

#[test]
fn the_work_areas_are_as_after_sys() {
    let fixture = C64.start("");
    let words = [
        0x2B, 0x37, 0xD1, 0x01F7, 0x0316, 0x0318, 0x0326, 0x0328, 0x032A,
    ];
    let expected = [
        0x0801, 0xA000, 0x0400, 0xE146, 0xFE66, 0xFE47, 0xF1CA, 0xF6ED, 0xF13E,
    ];
    assert_eq!(words.map(|at| fixture.word(at)), expected);
    let bytes = [0x02, 0x91, 0xC5, 0xCB, 0xCC, 0x0286, 0x0288, 0x02A6, 0x03FF];
    assert_eq!(
        bytes.map(|at| fixture.peek(at)),
        [0, 0xFF, 64, 64, 1, 14, 4, 1, 0]
    );
    assert_eq!(fixture.register("P"), 0x20);
}

#[rstest]
#[case::cint("$ff81", 0xD020)]
#[case::cint_itself("$ff5b", 0x0400)]
#[case::cint_sets_the_buffer_size("$ff81", 0x0289)]
#[case::ioinit("$ff84", 0xDC02)]
#[case::ioinit_itself("$fda3", 0xDD02)]
#[case::restor("$ff8a", 0x0314)]
#[case::restor_itself("$fd15", 0x032B)]
fn reset_call_restores_default(#[case] call: &str, #[case] address: u16) {
    let mut fixture = C64.start(&format!(
        "sei; lda #3; sta {address}; jsr $ffcc; jsr {call}"
    ));
    let before = fixture.peek(address);
    fixture.until("Done");
    assert_eq!(fixture.peek(address), before);
}

#[rstest]
#[case(5_183_999, 5_184_000)]
#[case(5_184_000, 0)]
#[case(6_000_000, 0)]
fn the_jiffy_clock_starts_again_after_24_hours(#[case] before: u32, #[case] after: u32) {
    let mut fixture = C64.start("jsr $ffea");
    fixture.write(0xA0, &before.to_be_bytes()[1..]);
    fixture.until("Done");
    assert_eq!(fixture.bytes(0xA0, 3), after.to_be_bytes()[1..]);
}

#[rstest]
#[case::brk(0x0317, StopReason::Time)]
#[case::nmi(0x0318, StopReason::Time)]
#[case::chrout_prints_expected_text(0x0326, StopReason::Exit(0))]
fn only_interrupt_vectors_prevent_exit(#[case] vector: u16, #[case] stop: StopReason) {
    let mut fixture = C64.start(&format!("inc {vector}; rts"));
    assert_eq!(fixture.run(Cycles(50_000), None), stop);
    assert_eq!(
        fixture.now().0 / 8,
        if stop == StopReason::Time {
            50_000
        } else {
            2 * 19_656
        } / 8
    );
}

#[test]
fn exited_program_resumes_only_after_pc_change() {
    let mut fixture = C64.start("sta $d7ff; nop");
    fixture.enable_debug_cartridge();
    fixture.finish();
    fixture.set_register("A", 1);
    assert_eq!(fixture.finish(), StopReason::DebugExit(0));
    fixture.set_register("PC", C64.origin);
    assert_eq!(fixture.finish(), StopReason::DebugExit(1));
}

#[test]
fn jam_outside_hle_firmware_is_reported_once() {
    assert_eq!(
        C64.start("jsr $ffd2; !byte 2").hardware_events(50_000),
        [HardwareEvent::Jam]
    );
}
