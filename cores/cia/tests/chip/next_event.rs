//! Next-event times, and independence of how a run is partitioned.

use beamcheck_cia::{Cia, Clock, Revision};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use crate::{CONTROL_A, CONTROL_B, INTERRUPTS, MAINS, TENTHS, create_loaded};

#[test]
fn never_exceeds_any_time() {
    assert!(Clock::NEVER + 1 > Clock(1 << 60));
}

/// A timer A that runs underflows in cycle 112, and a timer B in cycle 213.
#[rstest]
#[case::timer_a(0x81, 0x01, 0x01, Clock(112))]
#[case::one_shot(0x81, 0x09, 0x01, Clock(112))]
#[case::timer_b(0x82, 0x01, 0x01, Clock(213))]
#[case::timer_b_waits_for_a(0x82, 0x01, 0x41, Clock(112))]
#[case::the_serial_port_waits_for_a(0x88, 0x41, 0x01, Clock(112))]
#[case::stopped(0x83, 0x00, 0x00, Clock::NEVER)]
#[case::counting_cnt(0x81, 0x21, 0x01, Clock::NEVER)]
#[case::only_the_alarm(0x84, 0x01, 0x41, Clock::NEVER)]
fn the_next_interrupt_is_the_next_underflow_that_can_lead_to_one(
    #[case] mask: u8,
    #[case] a: u8,
    #[case] b: u8,
    #[case] next: Clock,
) {
    let mut cia = create_loaded(
        100,
        200,
        &[
            (9, INTERRUPTS, mask),
            (10, CONTROL_A, a),
            (11, CONTROL_B, b),
        ],
    );
    cia.run_to(Clock(50));
    assert_eq!(cia.next_interrupt(), next);
}

#[rstest]
#[case::none_is_enabled(0x80)]
#[case::irq_is_low(0x81)]
fn next_interrupt_is_never_when_irq_cannot_fall(#[case] mask: u8) {
    let mut cia = create_loaded(
        9,
        0,
        &[(8, TENTHS, 0), (9, INTERRUPTS, mask), (10, CONTROL_A, 0x01)],
    );
    cia.run_to(Clock(50));
    assert_eq!(cia.next_interrupt(), Clock::NEVER);
}

/// A gap, a register, and what to write, or `None` to read.
fn access() -> impl Strategy<Value = (u64, u8, Option<u8>)> {
    let gap = prop_oneof![1..4u64, 1..40u64, 1..400u64];
    let value = prop_oneof![0..3u8, 0..20u8, any::<u8>(), any::<u8>()];
    let register = prop_oneof![0..16u8, 12..16u8];
    (gap, register, prop::option::weighted(0.75, value)).prop_map(|(gap, register, value)| {
        let is_high_latch = matches!(register, 5 | 7);
        (
            gap,
            register,
            value.map(|value| if is_high_latch { value / 200 } else { value }),
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(6526),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn state_is_independent_of_partitioning_and_next_interrupt_is_a_lower_bound(
        script in prop::collection::vec(access(), 1..200),
        revision in prop::sample::select(&[Revision::Common, Revision::Mos8521]),
    ) {
        let (mut whole, mut split) = (Cia::new(revision, MAINS), Cia::new(revision, MAINS));
        let mut now = Clock(0);
        for (gap, register, value) in script {
            let (lower_bound, was_low) = (whole.next_interrupt(), whole.interrupt_since().is_some());
            (1..=gap).for_each(|cycles| split.run_to(now + cycles));
            now = now + gap;
            prop_assert!(was_low || split.interrupt_since().is_none_or(|since| since >= lower_bound));
            for cia in [&mut whole, &mut split] {
                match value {
                    Some(value) => cia.write(now, register, value),
                    None => _ = cia.read(now, register),
                }
            }
            prop_assert_eq!(&whole, &split);
        }
    }
}
