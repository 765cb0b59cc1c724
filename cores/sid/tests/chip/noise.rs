//! The noise register and its write-back.

use beamcheck_sid::Revision::{self, Mos6581, Mos8580};
use rstest::rstest;

use crate::{CONTROL, FREQUENCY_HIGH, Fixture, OSC3};

/// TEST is set, and has filled the register.
fn fill_register(revision: Revision) -> Fixture {
    let mut fixture = Fixture::new(revision);
    fixture.write_controls(&[0x88]);
    fixture.read_after(10_000_000, OSC3);
    fixture
}

fn shift_and_read(fixture: &mut Fixture) -> u8 {
    fixture.write_controls(&[0x88, 0x80]);
    fixture.read_after(4, OSC3)
}

#[rstest]
#[case(Mos6581, 35_000)]
#[case(Mos8580, 0x95_0000)]
fn test_fills_the_register(#[case] revision: Revision, #[case] cycles: u64) {
    let mut fixture = Fixture::new(revision);
    fixture.write_controls(&[0x88]);
    let outputs = [cycles - 1, 1].map(|cycles| fixture.read_after(cycles, OSC3));
    assert_eq!(outputs, [0xFE, 0xFF]);
}

#[test]
fn a_shift_ends_two_cycles_after_bit_19_rises() {
    let mut fixture = fill_register(Mos6581);
    fixture.write_controls(&[0x80]);
    fixture.write_all(0, &[(FREQUENCY_HIGH, 0x80)]);
    let outputs = [16 + 32 + 1, 1].map(|cycles| fixture.read_after(cycles, OSC3));
    assert_eq!(outputs, [0xFE, 0xFC]);
}

#[test]
fn the_sequence_has_maximal_length() {
    let mut fixture = Fixture::new(Mos6581);
    fixture.write_all(0, &[(FREQUENCY_HIGH, 0x80), (CONTROL, 0x80)]);
    fixture.read_after(1000, OSC3);
    let mut sample = |shift_count: u64| {
        fixture.read_after(32 * (shift_count - 8), OSC3);
        [(); 8].map(|()| fixture.read_after(32, OSC3))
    };
    // 2^23 - 1 = 47 * 178,481.
    let first = sample(8);
    assert_eq!(sample((1 << 23) - 1), first);
    assert_ne!(sample(178_481), first);
}

/// OSC3 of real chips in the three shifts after TEST is released with a change of waveforms.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/wb_testsuite/samplings>
#[rstest]
#[case::never(Mos6581, 0x98, 0x80, [0xFE, 0xFC, 0xFC])]
#[case::after_the_shift(Mos8580, 0x88, 0x90, [0xFE, 0x6C, 0xD8])]
#[case::before_and_after(Mos6581, 0xB8, 0x90, [0x6C, 0x48, 0x91])]
#[case::no_common_waveform(Mos6581, 0xA8, 0x90, [0xFE, 0x6C, 0xD8])]
#[case::low_throughout(Mos8580, 0xA8, 0x90, [0x6C, 0x48, 0x91])]
#[case::pulse_holds_every_line(Mos6581, 0xC8, 0xC0, [0xFE, 0xFC, 0xFC])]
#[case::pulse_raises_five_lines(Mos6581, 0xF8, 0xC0, [0xFC, 0xF8, 0xF4])]
#[case::pulse_holds_six_lines(Mos8580, 0xC8, 0x90, [0xFC, 0x68, 0xD8])]
fn releasing_test_writes_back(
    #[case] revision: Revision,
    #[case] old: u8,
    #[case] new: u8,
    #[case] expected: [u8; 3],
) {
    let mut fixture = fill_register(revision);
    fixture.write_controls(&[old, new]);
    assert_eq!([(); 3].map(|()| shift_and_read(&mut fixture)), expected);
}

#[rstest]
fn combined_noise_locks_up_until_test_shifts_in_a_one(
    #[values(Mos6581, Mos8580)] revision: Revision,
) {
    let mut fixture = Fixture::new(revision);
    fixture.write_all(4, &[(FREQUENCY_HIGH, 0x37), (CONTROL, 0x90)]);
    fixture.write_all(20_000, &[(CONTROL, 0x80)]);
    assert_eq!([(); 9].map(|()| fixture.read_after(999, OSC3)), [0; 9]);
    assert_eq!(shift_and_read(&mut fixture), 1);
}
