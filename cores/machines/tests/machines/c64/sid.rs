//! What a program or a test can learn from the SID.

use beamcheck_machines::{Options, SidRevision};
use rstest::rstest;

use crate::fixture::{C64, Fixture};
use crate::machine_ext::MachineExt;

/// An idle machine, with these registers written at once.
fn with(writes: &[(u16, u8)]) -> Fixture {
    let mut fixture = C64.start("sei; lda #$0b; sta $d011; - bne -");
    fixture.run_for(8);
    write(&mut fixture, writes);
    fixture
}

fn write(fixture: &mut Fixture, writes: &[(u16, u8)]) {
    for &(register, value) in writes {
        fixture.poke(0xD400 + register, value);
    }
}

/// Milliseconds until voice 3's envelope is at `level`.
fn measure_time_to_level(fixture: &mut Fixture, level: u8) -> u64 {
    let started = fixture.now();
    while fixture.peek(0xD41C) != level {
        assert!(
            (fixture.now() - started).0 < 1_000_000,
            "the level never comes"
        );
        fixture.run_for(6);
    }
    ((fixture.now() - started).0 + 500) / 1000
}

/// The data sheet's times, which are for a clock of 1 MHz.
#[rstest]
#[case(0, 2, 7)]
#[case(2, 16, 48)]
#[case(8, 100, 296)]
fn attack_and_decay_match_data_sheet(#[case] rate: u8, #[case] attack: u64, #[case] decay: u64) {
    let mut fixture = with(&[(0x13, rate * 0x11), (0x12, 1)]);
    assert_eq!(
        [255, 0].map(|level| measure_time_to_level(&mut fixture, level)),
        [attack, decay]
    );
}

#[rstest]
fn a_note_sustains_until_its_gate_closes(#[values(1, 2, 3)] voice: u16) {
    let base = (voice - 1) * 7;
    let state = |fixture: &Fixture| {
        ["gate", "starts", "envelope"].map(|name| fixture.signal(&format!("sid.{name}{voice}")))
    };
    let mut fixture = with(&[
        (base + 6, 0xA0),
        (base + 4, 0x11),
        (base + 4, 0x21),
        (0x18, 0x1C),
    ]);
    fixture.run_frames(5);
    assert_eq!(
        (state(&fixture), fixture.signal("sid.volume")),
        ([1, 1, 0xAA], 12)
    );
    write(&mut fixture, &[(base + 4, 0x20)]);
    fixture.run_frames(5);
    assert_eq!(state(&fixture), [0, 1, 0]);
}

#[test]
fn a_rate_that_the_counter_has_passed_waits_for_it_to_wrap() {
    let mut fixture = with(&[(0x14, 0x0F)]);
    fixture.run_for(1000);
    write(&mut fixture, &[(0x12, 1)]);
    assert_eq!(measure_time_to_level(&mut fixture, 255), 34);
}

/// A frequency of $1000 goes round in 4,096 cycles. The samples are 768 apart.
#[rstest]
#[case::sawtooth(0x20, [0x30, 0x60, 0x90, 0xC0])]
#[case::triangle(0x10, [0x60, 0xC0, 0xDF, 0x7F])]
#[case::pulse(0x40, [0x00, 0xFF, 0xFF, 0xFF])]
#[case::held_by_the_test_bit(0x28, [0; 4])]
#[case::synced_to_voice_2(0x22, [0x30, 0x20, 0x50, 0x00])]
#[case::ring_modulated(0x14, [0x9F, 0xC0, 0x20, 0x7F])]
fn oscillator_3_outputs_waveform(#[case] control: u8, #[case] samples: [u8; 4]) {
    // TEST clears the phases.
    let mut fixture = with(&[(0x0B, 0x08), (0x12, 0x08)]);
    fixture.run_for(1);
    write(
        &mut fixture,
        &[
            (0x0B, 0),
            (0x08, 0x20),
            (0x0F, 0x10),
            (0x11, 0x05),
            (0x12, control),
        ],
    );
    let sample = |_| {
        fixture.run_for(768);
        fixture.peek(0xD41B)
    };
    assert_eq!([(); 4].map(sample), samples);
}

#[test]
fn noise_gives_every_byte() {
    let mut fixture = with(&[(0x0F, 0xFF), (0x12, 0x80)]);
    let mut seen = [false; 256];
    for _ in 0..5000 {
        fixture.run_for(400);
        seen[usize::from(fixture.peek(0xD41B))] = true;
    }
    assert_eq!(seen, [true; 256]);
}

#[rstest]
#[case::a_write("lda #$5a; sta $d425", 0x5A)]
#[case::a_read_of_a_paddle("lda $d43a", 0xFF)]
fn a_register_that_cannot_be_read_gives_the_last_byte_for_7424_cycles(
    #[case] access: &str,
    #[case] byte: u8,
) {
    let mut fixture = C64.start(&format!(
        "lda #$0b; sta $d011; {access}; After ldx $d400; Read !byte 2"
    ));
    fixture.until("After");
    let faded = fixture.now().0 + 7424;
    fixture.until("Read");
    fixture.run_until(faded - 1);
    assert_eq!(
        (fixture.register("X"), fixture.peek(0xD41D)),
        (byte.into(), byte)
    );
    fixture.run_for(1);
    assert_eq!(fixture.bytes(0xD418, 3), [0, 0xFF, 0xFF]);
}

#[test]
fn only_its_own_register_sets_the_volume() {
    let fixture = with(&[(0x18, 0xF5), (0x15, 1), (0x17, 2), (0x19, 3)]);
    assert_eq!(fixture.signal("sid.volume"), 5);
}

#[test]
fn the_oscillators_power_up_with_every_other_bit_set() {
    assert_eq!(
        C64.run("lda #$20; sta $d412; lda $d41b").register("A"),
        0x55
    );
}

#[test]
fn test_fills_the_noise_register_with_ones() {
    let fixture = C64.run(
        "lda #$e7; sta $d40f; lda #$80; sta $d412; jsr $e544; lda $d41b; sta $02
        lda #$88; sta $d412; jsr $e544; lda $d41b",
    );
    assert_eq!(
        (fixture.peek(2) == 0xFF, fixture.register("A")),
        (false, 0xFF)
    );
}

/// The usual detection routine: an 8580's sawtooth reaches OSC3 one cycle late.
#[rstest]
#[case(SidRevision::Mos6581, 3)]
#[case(SidRevision::Mos8580, 2)]
fn a_program_can_detect_the_revision(#[case] sid: SidRevision, #[case] expected: u16) {
    let options = Options {
        sid,
        ..Options::default()
    };
    let source = "lda #$ff; sta $d412; sta $d40e; sta $d40f; lda #$20; sta $d412; lda $d41b";
    let mut fixture = C64.start_with(source, &options);
    fixture.until("Done");
    assert_eq!(fixture.register("A"), expected);
}
