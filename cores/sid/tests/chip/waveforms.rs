//! The waveform selector.

use beamcheck_sid::Revision::{self, Mos6581, Mos8580};
use rstest::rstest;

use crate::{CONTROL, FREQUENCY_HIGH, Fixture, OSC3, PULSE_WIDTH_LOW};

/// Voice 3 starts from phase 0, and each cycle adds one to its 12-bit sawtooth.
fn start_waveform(revision: Revision, control: u8) -> Fixture {
    let mut fixture = Fixture::new(revision);
    fixture.write_all(
        4,
        &[(CONTROL, 8), (FREQUENCY_HIGH, 0x10), (CONTROL, control)],
    );
    fixture
}

fn sample_period(revision: Revision, control: u8) -> Vec<u16> {
    let mut fixture = start_waveform(revision, control);
    Vec::from_iter((0..4096).map(|cycle| {
        fixture.read_after(u64::from(cycle > 0), OSC3);
        fixture.sid.outputs()[2].waveform
    }))
}

#[rstest]
fn power_up_state(#[values(Mos6581, Mos8580)] revision: Revision) {
    let mut fixture = Fixture::new(revision);
    let outputs = [0x00, 0x80, 0x40, 0x20, 0x10].map(|control| {
        fixture.write_controls(&[control]);
        fixture.read_after(4, OSC3)
    });
    assert_eq!(outputs, [0x00, 0xFE, 0xFF, 0x55, 0xAA]);
}

#[rstest]
#[case(Mos6581, 16)]
#[case(Mos8580, 17)]
fn an_8580_delays_the_sawtooth_in_osc3(#[case] revision: Revision, #[case] cycles: u64) {
    let mut fixture = start_waveform(revision, 0x20);
    let outputs = [cycles - 1, 1].map(|cycles| fixture.read_after(cycles, OSC3));
    assert_eq!(outputs, [0, 1]);
}

#[rstest]
fn the_pulse_rises_one_cycle_late(#[values(Mos6581, Mos8580)] revision: Revision) {
    let mut fixture = start_waveform(revision, 0x40);
    fixture.write_all(0, &[(PULSE_WIDTH_LOW, 3)]);
    assert_eq!([3, 1].map(|it| fixture.read_after(it, OSC3)), [0, 0xFF]);
}

#[rstest]
#[case(Mos6581, 200_000)]
#[case(Mos8580, 5_000_000)]
fn no_waveform_holds_the_output_until_it_fades(#[case] revision: Revision, #[case] cycles: u64) {
    let mut fixture = start_waveform(revision, 0x20);
    fixture.write_all(0x345, &[(CONTROL, 0)]);
    let outputs = [cycles - 1, 1].map(|cycles| fixture.read_after(cycles, OSC3));
    assert_eq!(outputs, [0x34, 0]);
}

#[rstest]
#[case(Mos6581, 0x10)]
#[case(Mos8580, 0x90)]
fn a_combined_sawtooth_clears_the_top_bit_of_a_6581(
    #[case] revision: Revision,
    #[case] expected: u8,
    #[values(0x30, 0x60)] control: u8,
) {
    let mut fixture = start_waveform(revision, control);
    fixture.write_all(0x900, &[(CONTROL, 0x20)]);
    assert_eq!(fixture.read_after(4, OSC3), expected);
}

/// A line is high only within a run of high lines, and a 6581 needs longer runs.
#[rstest]
fn combined_waveforms_are_weaker_than_their_conjunction(
    #[values(0x30, 0x50, 0x60, 0x70)] control: u8,
) {
    let [old, new] = [Mos6581, Mos8580].map(|revision| sample_period(revision, control));
    let ramp = sample_period(Mos8580, if control == 0x50 { 0x10 } else { 0x20 });
    assert!(new.iter().zip(&ramp).all(|(line, ramp)| line & !ramp == 0));
    assert_eq!((old[0x2AA], new[0x2AA]), (0, 0));
    let [old_sum, new_sum] = [old, new].map(|it| it.into_iter().map(u32::from).sum::<u32>());
    assert!(0 < old_sum && old_sum < new_sum, "{old_sum} {new_sum}");
}
