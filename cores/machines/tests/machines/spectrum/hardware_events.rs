//! The hardware events that report unmodelled behaviour on the Spectrum.

use beamcheck_machines::{Cycles, Fault, HardwareEvent, StopReason};
use rstest::rstest;

use super::FRAME;
use super::files::{ram, z80_paged};
use super::tapes::{tape_basic, tape_code};
use crate::fixture::{SPECTRUM, assert_unmodelled, missing_firmware};
use crate::machine_ext::MachineExt;

#[rstest]
#[case::bank(0x7FFD, 0x11, true)]
#[case::editor_rom(0x7FFD, 0x00, true)]
#[case::shadow_screen(0x7FFD, 0x18, true)]
#[case::partly_decoded(0x11FD, 0x11, true)]
#[case::plus_3(0x1FFD, 0x01, true)]
#[case::locked_as_a_48k(0x7FFD, 0x30, false)]
#[case::ula(0x07FE, 0x07, false)]
#[case::ula_at_another_even_port(0x07FC, 0x07, false)]
#[case::sound_chip(0xFFFD, 0x07, false)]
#[case::sound_chip_data(0xBFFD, 0x07, false)]
#[case::joystick(0x001F, 0x00, false)]
fn a_write_that_pages_a_128k_is_reported(
    #[case] port: u16,
    #[case] value: u8,
    #[case] is_reported: bool,
) {
    let mut fixture = SPECTRUM.start(&format!("ld bc,{port}; ld a,{value}; out (c),a; in a,(c)"));
    let expected = is_reported.then_some(HardwareEvent::PagingWrite { port, value });
    assert_eq!(fixture.hardware_events(FRAME), Vec::from_iter(expected));
}

#[test]
fn a_repeating_event_is_reported_a_bounded_number_of_times_in_each_frame() {
    let mut fixture = SPECTRUM.start("di; ld a,$11; Again: out ($FD),a; jr Again");
    assert_eq!(fixture.hardware_events(2 * FRAME - 100).len(), 2 * 64);
}

#[rstest]
#[case::from_the_start("di; ld a,$40; ld i,a", &[0x40])]
#[case::while_halted("di; ld a,$7F; ld i,a; halt", &[0x7F])]
#[case::briefly_in_the_display(
    "di; ld bc,1000; Wait: dec bc; ld a,b; or c; jr nz,Wait; ld a,$60; ld i,a; xor a; ld i,a",
    &[0x60]
)]
#[case::only_in_the_border("di; ld a,$60; ld i,a; ld b,200; djnz $; xor a; ld i,a", &[])]
#[case::uncontended("di; ld a,$80; ld i,a", &[])]
fn snow_is_reported_once_if_i_is_contended_in_the_display(
    #[case] source: &str,
    #[case] values: &[u8],
) {
    let expected = Vec::from_iter(values.iter().map(|&i| HardwareEvent::Snow { i }));
    assert_eq!(SPECTRUM.start(source).hardware_events(3 * FRAME), expected);
}

#[rstest]
#[case::scroll_prompt(
    "ld a,2; call $1601; ld b,23; Next: ld a,13; rst 16; djnz Next",
    Some("scroll?")
)]
#[case::scroll_count_set(
    "ld a,2; call $1601; ld (iy+82),255; ld b,23; Next: ld a,13; rst 16; djnz Next",
    None
)]
#[case::borrowed_iy("di; ld iy,$9000; ld a,'x'; rst 16", Some("IY"))]
#[case::borrowed_iy_in_a_call_without_it("di; ld iy,$9000; call $028E", None)]
#[case::rom_as_a_font("ld hl,$1000; ld (23606),hl; ld a,'x'; rst 16", Some("font"))]
#[case::position_off_the_screen("ld (iy+80),99; ld a,'x'; rst 16", Some("S_POSN"))]
#[case::return_with_alternate_hl_changed("exx; ld hl,0; exx; ret", Some("HL'"))]
#[case::plain_return("ret", None)]
fn rom_behaviour_that_the_hle_firmware_lacks_is_reported(
    #[case] source: &str,
    #[case] feature: Option<&str>,
) {
    assert_unmodelled(&SPECTRUM.start(source).hardware_events(20 * FRAME), feature);
}

/// A `.z80` file with this program at its PC and interrupts off, and with one more byte changed.
fn create_snapshot(source: &str, (offset, byte): (usize, u8)) -> Vec<u8> {
    let (mut memory, (code, _)) = (ram(), SPECTRUM.at(0x8123).assemble(source));
    memory[0x4123..][..code.len()].copy_from_slice(&code);
    let mut file = z80_paged(&memory, 54, 0);
    (file[27], file[offset]) = (0, byte);
    file
}

#[rstest]
#[case::fuller_box(0x003F, (37, 0x44), Some("Fuller Box"))]
#[case::no_fuller_box(0x003F, (37, 0x04), None)]
#[case::interface_1(0x00EF, (34, 1), Some("Interface 1"))]
#[case::beside_interface_1(0x00FF, (34, 1), None)]
fn reading_a_snapshots_unmodelled_device_is_reported(
    #[case] port: u16,
    #[case] patch: (usize, u8),
    #[case] feature: Option<&str>,
) {
    let file = create_snapshot(&format!("ld bc,{port}; in a,(c)"), patch);
    assert_unmodelled(
        &SPECTRUM
            .load("z80", &file)
            .unwrap()
            .machine
            .hardware_events(FRAME),
        feature,
    );
}

#[rstest]
#[case(0x04, 0x0F)]
#[case(0x00, 0xFF)]
fn a_48k_has_an_ay_if_its_snapshot_lists_one(#[case] flags: u8, #[case] expected: u8) {
    let source = "ld bc,$FFFD; ld a,1; out (c),a; ld b,$BF; out (c),b; ld b,$FF; in a,(c)";
    let file = create_snapshot(source, (37, flags));
    let mut machine = SPECTRUM.load("z80", &file).unwrap().machine;
    machine.run_for(200);
    assert_eq!(machine.z80().a, expected);
}

#[rstest]
#[case::issue_2(0x05, 0xFF)]
#[case::issue_3(0x01, 0xBF)]
fn a_snapshot_selects_the_issue_of_the_board(#[case] settings: u8, #[case] expected: u8) {
    let file = create_snapshot("ld a,8; out ($FE),a; in a,($FE)", (29, settings));
    let mut machine = SPECTRUM.load("z80", &file).unwrap().machine;
    machine.run_for(100);
    assert_eq!(machine.z80().a, expected);
}

#[rstest]
#[case::code(0x09, missing_firmware(0x09FF))]
#[case::key_table(0x01, missing_firmware(0x01FF))]
#[case::font(0x3F, missing_firmware(0x3FFF))]
#[case::unused_rom(0x3B, StopReason::Time)]
fn a_mode_2_vector_must_be_the_real_roms(#[case] page: u8, #[case] expected: StopReason) {
    let source = format!("ld a,$18; ld ($FFFF),a; ld a,{page}; ld i,a; im 2");
    let mut fixture = SPECTRUM.start(&source);
    let stop = fixture.run(Cycles(FRAME), None);
    assert_eq!(
        (stop, fixture.run(Cycles(FRAME), None)),
        (expected, expected)
    );
}

#[test]
fn the_jump_to_the_last_byte_of_ram_takes_its_offset_from_the_rom() {
    let mut fixture = SPECTRUM.start("ld a,$18; ld ($FFFF),a; ld a,$3B; ld i,a; im 2");
    assert_eq!(fixture.run_to(0xFFF4), StopReason::Watchpoint);
}

#[test]
fn return_to_unfinished_basic_names_the_line() {
    let lines = ["LOAD \"\" CODE : RANDOMIZE USR 32768", "BEEP 1 , 1"];
    let tape = [tape_basic(10, &lines), tape_code(0x8000, &[0xC9])];
    let stop = SPECTRUM
        .load("tap", &tape.concat())
        .unwrap()
        .machine
        .finish();
    assert_eq!(stop, StopReason::Fault(Fault::ReturnToBasic { line: 20 }));
}

#[rstest]
#[case::code(0x0064, true)]
#[case::keywords(0x0096, false)]
#[case::key_table(0x0205, false)]
#[case::font(0x3D08, false)]
#[case::last_k(23_560, false)]
#[case::e_line(23_641, true)]
#[case::basics_stack(0x7FF0, true)]
#[case::program(0x8000, false)]
fn hle_firmware_reports_missing_data(#[case] address: u16, #[case] expected: bool) {
    assert_eq!(SPECTRUM.start("").lacks_firmware_data(address), expected);
    let resumed = SPECTRUM
        .load("z80", &z80_paged(&ram(), 54, 0))
        .unwrap()
        .machine;
    assert_eq!(
        resumed.lacks_firmware_data(address),
        expected && address < 0x4000
    );
}

#[test]
fn an_interface_rom_that_is_paged_in_behind_the_program_is_reported() {
    let mut file = create_snapshot("", (34, 1));
    file[36] = 0xFF;
    let mut machine = SPECTRUM.load("z80", &file).unwrap().machine;
    assert_unmodelled(&machine.hardware_events(FRAME), Some("Interface 1's ROM"));
}
