//! Contention and the floating bus, against their published values.

use beamcheck_ula::Variant::{self, Spectrum48, Spectrum128};
use beamcheck_ula::contention::{PortCycle, is_always_contended};
use beamcheck_ula::{Screen, Tick, Timing, floating_bus};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

fn get_delay(variant: Variant, tick: i32) -> i32 {
    variant.apply_contention(Tick(tick)) - Tick(tick)
}

#[test]
fn only_the_second_16k_is_contended_in_every_map() {
    assert!(
        (0..=0xFFFF)
            .filter(|&at| is_always_contended(at))
            .eq(0x4000..0x8000)
    );
}

#[rstest]
#[case::first_line(Spectrum48, 14333, [0, 0, 6, 5, 4, 3, 2, 1, 0, 0, 6, 5])]
#[case::right_edge(Spectrum48, 14454, [0, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0, 0])]
#[case::second_line(Spectrum48, 14557, [0, 0, 6, 5, 4, 3, 2, 1, 0, 0, 6, 5])]
#[case::last_burst(Spectrum48, 57238, [0, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0, 0])]
#[case::below_the_display(Spectrum48, 57341, [0; 12])]
#[case::first_line_128(Spectrum128, 14359, [0, 0, 6, 5, 4, 3, 2, 1, 0, 0, 6, 5])]
#[case::second_line_128(Spectrum128, 14587, [0, 0, 6, 5, 4, 3, 2, 1, 0, 0, 6, 5])]
fn contention_delays_count_down_from_six(
    #[case] variant: Variant,
    #[case] first: i32,
    #[case] expected: [i32; 12],
) {
    assert_eq!(
        std::array::from_fn(|i| get_delay(variant, first + i as i32)),
        expected
    );
}

#[rstest]
fn a_frame_has_sixteen_bursts_on_each_of_192_lines(
    #[values(Spectrum48, Spectrum128)] variant: Variant,
) {
    let ticks = -1..variant.frame_length() + 100;
    let total: i32 = ticks.map(|tick| get_delay(variant, tick)).sum();
    assert_eq!(total, 192 * 16 * (6 + 5 + 4 + 3 + 2 + 1));
}

#[rstest]
fn every_idle_t_state_is_contended(#[values(Spectrum48, Spectrum128)] variant: Variant) {
    for start in (-1..variant.frame_length() + 30).map(Tick) {
        let mut expected = start;
        for t_states in 0..10 {
            assert_eq!(
                variant.run_idle_cycles(start, t_states),
                expected,
                "from {start:?}"
            );
            expected = variant.apply_contention(expected) + 1;
        }
    }
}

#[rstest]
#[case::other_port(0x00FF, 14335, 14336, 14339)]
#[case::ula_port(0x00FE, 14335, 14336, 14344)]
#[case::ula_port_just_before(0x80FE, 14333, 14334, 14337)]
#[case::ula_port_that_looks_shared(0x40FE, 14335, 14342, 14345)]
#[case::ula_port_that_waits_twice(0x7FFE, 14342, 14343, 14352)]
#[case::other_port_that_looks_shared(0x40FF, 14335, 14342, 14351)]
#[case::in_the_border(0x40FF, 100, 101, 104)]
fn port_cycles(#[case] port: u16, #[case] start: i32, #[case] written: i32, #[case] end: i32) {
    let expected = PortCycle {
        written: Tick(written),
        sampled: Tick(end - 1),
        end: Tick(end),
    };
    assert_eq!(
        PortCycle::new(Spectrum48, port, is_always_contended(port), Tick(start)),
        expected
    );
}

#[rstest]
#[case::first_burst(14337, [None, Some(0), Some(0x1800), Some(1), Some(0x1801), None])]
#[case::between_bursts(14342, [None, None, None, None, Some(2), Some(0x1802)])]
#[case::right_edge(14460, [Some(31), Some(0x181F), None, None, None, None])]
#[case::right_border(14465, [None; 6])]
#[case::second_line(14561, [None, Some(0x100), Some(0x1800), Some(0x101), Some(0x1801), None])]
#[case::last_burst(57241, [None, Some(0x17FE), Some(0x1AFE), Some(0x17FF), Some(0x1AFF), None])]
#[case::bottom_border(14337 + 192 * 224, [None; 6])]
fn the_floating_bus_carries_what_the_ula_reads(
    #[case] first: i32,
    #[case] offsets: [Option<usize>; 6],
) {
    let screen: Screen = std::array::from_fn(|offset| (offset % 251) as u8);
    for (tick, offset) in (first..).zip(offsets) {
        let expected = offset.map_or(0xFF, |offset| screen[offset]);
        assert_eq!(
            floating_bus(Spectrum48, Tick(tick), &screen),
            expected,
            "at {tick}"
        );
    }
}

#[test]
fn a_late_ula_interrupts_one_t_state_sooner() {
    assert_eq!(Timing::Early.interrupt(Spectrum48), Tick(0)..Tick(32));
    assert_eq!(Timing::Late.interrupt(Spectrum48), Tick(-1)..Tick(32));
    assert_eq!(Timing::Late.frame(Spectrum48), Tick(-1)..Tick(69887));
    assert_eq!(Timing::Early.interrupt(Spectrum128), Tick(0)..Tick(36));
    assert_eq!(Timing::Late.frame(Spectrum128), Tick(-1)..Tick(70907));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn halted_fetches_in_bulk_equal_single_ones(
        variant in proptest::sample::select(&[Spectrum48, Spectrum128][..]),
        start in -1..69_888,
        deadline in 0..=69_888,
    ) {
        let (mut now, mut fetches) = (Tick(start), 0);
        while now < Tick(deadline) {
            (now, fetches) = (variant.apply_contention(now) + 4, fetches + 1);
        }
        prop_assert_eq!(variant.run_halt_fetches(Tick(start), Tick(deadline)), (now, fetches));
    }
}
