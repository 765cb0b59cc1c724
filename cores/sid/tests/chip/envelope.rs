//! The envelope's rates, delays and wrap-arounds.

use beamcheck_sid::Revision;
use rstest::rstest;

use crate::{ATTACK_DECAY, CONTROL, ENV3, Fixture, SUSTAIN_RELEASE};

fn count_cycles_to_level(fixture: &mut Fixture, level: u8) -> u64 {
    (1..10_000_000)
        .find(|_| fixture.read_after(1, ENV3) == level)
        .unwrap()
}

/// The gate opens in cycle 9, as the rate counter matches.
fn start_note(attack_decay: u8, sustain_release: u8) -> Fixture {
    let mut fixture = Fixture::new(Revision::Mos6581);
    fixture.write_all(9, &[(CONTROL, 1)]);
    let rates = [
        (ATTACK_DECAY, attack_decay),
        (SUSTAIN_RELEASE, sustain_release),
    ];
    fixture.write_all(0, &rates);
    fixture
}

#[rstest]
#[case(0, 9)]
#[case(1, 32)]
#[case(9, 977)]
#[case(15, 31_251)]
fn the_first_step_appears_4_cycles_after_the_match(#[case] rate: u8, #[case] period: u64) {
    let mut fixture = start_note(rate << 4, 0);
    let cycles = [1, 2].map(|level| count_cycles_to_level(&mut fixture, level));
    assert_eq!(cycles, [4, period]);
}

#[test]
fn decay_slows_at_five_levels() {
    let mut fixture = start_note(0, 0);
    count_cycles_to_level(&mut fixture, 255);
    let cycles = [93, 54, 26, 14, 6, 0].map(|level| count_cycles_to_level(&mut fixture, level));
    let ticks = [162, 39 * 2, 28 * 4, 12 * 8, 8 * 16, 6 * 30];
    // The first step through the divider is one cycle late.
    assert_eq!(cycles.map(|cycles| cycles / 9), ticks);
    assert_eq!(cycles.map(|cycles| cycles % 9), [0, 1, 0, 0, 0, 0]);
}

#[test]
fn the_level_falls_to_a_lower_sustain_but_does_not_rise_to_a_higher_one() {
    let mut fixture = start_note(0, 0xA0);
    let levels = [0xA0, 0x30, 0x40].map(|sustain| {
        fixture.write_all(0, &[(SUSTAIN_RELEASE, sustain)]);
        fixture.read_after(20_000, ENV3)
    });
    assert_eq!(levels, [0xAA, 0x33, 0]);
}

#[test]
fn an_attack_from_255_wraps_to_zero_and_stops() {
    let mut fixture = start_note(0x00, 0xFF);
    count_cycles_to_level(&mut fixture, 255);
    fixture.write_all(1, &[(CONTROL, 0), (CONTROL, 1)]);
    assert_eq!([20, 5000].map(|it| fixture.read_after(it, ENV3)), [0, 0]);
}

#[test]
fn a_release_from_zero_wraps_to_255() {
    let mut fixture = Fixture::new(Revision::Mos6581);
    fixture.write_all(3, &[(CONTROL, 1), (CONTROL, 0)]);
    assert_eq!([6, 1].map(|it| fixture.read_after(it, ENV3)), [0, 255]);
}

/// The counter passes 9 in the one cycle at the decay rate.
#[rstest]
#[case(7, 6)]
#[case(8, 5 + 0x7FFF)]
fn a_note_starts_with_one_cycle_at_the_decay_rate(#[case] time: u64, #[case] expected: u64) {
    let mut fixture = Fixture::new(Revision::Mos6581);
    fixture.write_all(0, &[(ATTACK_DECAY, 0x01)]);
    fixture.write_all(time, &[(CONTROL, 1)]);
    assert_eq!(count_cycles_to_level(&mut fixture, 1), expected);
}
