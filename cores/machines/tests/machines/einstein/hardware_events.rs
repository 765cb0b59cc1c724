//! The hardware events that report unmodelled behaviour on the Einstein.

use beamcheck_machines::StopReason;
use rstest::rstest;

use crate::fixture::{EINSTEIN, assert_unmodelled, lacks};
use crate::machine_ext::MachineExt;

/// Starts a timer that interrupts every 4096 cycles.
const START_TIMER: &str = "ld ($FB00),hl; ld a,$A7; out ($28),a; ld a,16; out ($28),a";

#[rstest]
#[case("out ($10),a", Some("serial"))]
#[case("in a,($18)", Some("disk"))]
#[case("out ($30),a", Some("PIO"))]
#[case("xor a; out ($20),a", Some("keyboard's interrupt"))]
#[case("xor a; out ($21),a", Some("converter's interrupt"))]
#[case("xor a; out ($25),a", Some("fire button's interrupt"))]
#[case("ld a,3; out (9),a; ld a,$80; out (9),a", Some("external video"))]
#[case("ld a,$E1; rst 8; db $9E", Some("graphics characters"))]
#[case::masking("ld a,1; out ($20),a; out ($21),a; out ($25),a", None)]
#[case::keys_and_joystick("in a,($20); ld a,4; out ($38),a; in a,($38)", None)]
fn hardware_that_is_not_modelled_is_reported(#[case] source: &str, #[case] feature: Option<&str>) {
    assert_unmodelled(&EINSTEIN.start(source).hardware_events(100_000), feature);
}

#[test]
fn a_handler_under_the_rom_is_reported_if_it_interrupts_a_call() {
    let source = format!("jr Start; Tick: ei; reti; Start: ld hl,Tick; {START_TIMER}");
    assert_unmodelled(&EINSTEIN.start(&source).hardware_events(100_000), None);
    let mut fixture = EINSTEIN.start(&format!("{source}; ld a,12; rst 8; db $9E"));
    assert_unmodelled(&fixture.hardware_events(100_000), Some("below $8000"));
}

#[test]
fn a_handler_above_the_rom_runs_during_a_call_and_may_make_its_own() {
    let mut fixture = EINSTEIN.at(0x8000).start(&format!(
        "jr Start; Count: db 0
        Tick: push af; push bc; ld bc,$3FFF; rst 8; db $C2; ld a,(Count); inc a; ld (Count),a
        pop bc; pop af; ei; reti
        Start: ld sp,$7000; ld hl,Tick; {START_TIMER}; ld a,7; rst 8; db $9E; di"
    ));
    fixture.poke(0x1000, 0x55);
    fixture.until("Tick");
    assert_eq!(
        (fixture.peek(0x1000), fixture.peek_variable(0x1000)),
        (0x76, 0x55)
    );
    fixture.until("Done");
    // The bell takes 95 periods, and the handler's own time adds a fifth.
    assert!((105..125).contains(&fixture.peek(fixture.label("Count"))));
    assert_eq!(
        (fixture.register("SP"), fixture.peek(0x1000)),
        (0x7000, 0x55)
    );
}

#[rstest]
#[case("ld a,40; ld ($FB4A),a", lacks("cursor column", 40))]
#[case("ld a,24; ld ($FB4B),a", lacks("cursor row", 24))]
#[case("ld a,32; ld ($FB4F),a", lacks("screen width", 32))]
#[case("ld a,$81; ld ($FB45),a", lacks("console mode", 0x81))]
#[case(
    "ld hl,$9000; ld ($FB3A),hl",
    lacks("a program's own version of MCAL", 0xA8)
)]
fn a_variable_that_the_hle_firmware_cannot_apply_stops_the_next_call(
    #[case] source: &str,
    #[case] expected: StopReason,
) {
    assert_eq!(
        EINSTEIN.start(&format!("{source}; rst 8; db $A8")).finish(),
        expected
    );
}

#[test]
fn an_editing_key_stops_the_line_input() {
    let mut fixture = EINSTEIN.start("ld de,Line; ld c,10; call 5; Line: db 9; ds 10");
    fixture.press(&["Delete"], true);
    assert_eq!(fixture.finish(), lacks("line-editing key", 0x19));
}

#[test]
fn the_keyboard_is_lost_when_the_sound_chips_row_port_is_an_input() {
    let source = "ld a,7; out (2),a; ld a,$38; out (3),a; rst 8; db $B5";
    assert_eq!(EINSTEIN.run_holding(&["W"], source).register("A"), 0);
}

#[test]
fn the_dos_preserves_no_8080_register() {
    let fixture = EINSTEIN.run("ld hl,$1111; ld de,$2200+'x'; ld bc,$3302; scf; call 5");
    let values = ["BC", "DE", "H", "CF"].map(|name| fixture.register(name));
    assert_eq!(values, [0x0076, 0x7676, 0, 0]);
}

#[rstest]
#[case::command_line(0x0081, true)]
#[case::dos(0xEC00, true)]
#[case::mos_code(0xFB14, true)]
#[case::cursor(0xFB4A, false)]
#[case::clock(0xFB91, false)]
#[case::program(0x0100, false)]
fn hle_firmware_reports_missing_data(#[case] address: u16, #[case] expected: bool) {
    assert_eq!(EINSTEIN.start("").lacks_firmware_data(address), expected);
}
