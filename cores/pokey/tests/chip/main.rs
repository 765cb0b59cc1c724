//! POKEY against its data sheet, Altirra, a real chip's random numbers, and any partition of time.

use std::hash::{DefaultHasher, Hasher};

use beamcheck_pokey::register::{AUDCTL, AUDF1, IRQEN, IRQST, RANDOM, SKCTL, STIMER};
use beamcheck_pokey::{Pokey, Tick};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

/// A chip that leaves initialisation mode at tick 0.
fn start_chip(audctl: u8, divisors: [u8; 4]) -> Pokey {
    let mut pokey = Pokey::default();
    pokey.write(Tick(0), AUDCTL, audctl);
    for (channel, divisor) in (0..).zip(divisors) {
        pokey.write(Tick(0), AUDF1 + 2 * channel, divisor);
    }
    pokey.write(Tick(0), SKCTL, 3);
    pokey
}

/// The ticks between two interrupts of the source `mask`, once the timers have settled.
fn measure_period(mut pokey: Pokey, mask: u8) -> Option<u64> {
    let mut times = vec![Tick(10)];
    for index in 0..3 {
        pokey.write(times[index], IRQEN, 0);
        pokey.write(times[index], IRQEN, mask);
        times.push(pokey.find_next_interrupt()?);
    }
    Some(times[3].0 - times[2].0)
}

#[rstest]
#[case::at_64_khz(0x00, 0x01, 11 * 28)]
#[case::timer_2(0x00, 0x02, 21 * 28)]
#[case::timer_4_at_15_khz(0x01, 0x04, 41 * 114)]
#[case::fast(0x40, 0x01, 10 + 4)]
#[case::beside_a_fast_timer(0x40, 0x02, 21 * 28)]
#[case::linked(0x10, 0x02, (20 * 256 + 10 + 1) * 28)]
#[case::linked_and_fast(0x50, 0x02, 20 * 256 + 10 + 7)]
#[case::second_pair_linked_and_fast(0x28, 0x04, 40 * 256 + 30 + 7)]
fn periods_follow_the_data_sheet(#[case] audctl: u8, #[case] mask: u8, #[case] period: u64) {
    let pokey = start_chip(audctl, [10, 20, 30, 40]);
    assert_eq!(measure_period(pokey, mask), Some(period));
}

#[test]
fn the_longest_period_is_found() {
    let pokey = start_chip(0x11, [0xFF; 4]);
    assert_eq!(measure_period(pokey, 0x02), Some(65_536 * 114));
}

#[rstest]
#[case::initialisation_stops_the_prescalers(0x00, 0x00, 0x01, None)]
#[case::but_not_a_fast_timer(0x40, 0x00, 0x01, Some(54))]
#[case::asynchronous_input_holds_timer_4(0x00, 0x13, 0x04, None)]
#[case::two_tone_restarts_timer_1_before_it_expires(0x00, 0x8B, 0x01, None)]
#[case::two_tone_adds_two_ticks(0x50, 0x8B, 0x02, Some(20 * 256 + 50 + 9))]
fn skctl_affects_the_timers(
    #[case] audctl: u8,
    #[case] skctl: u8,
    #[case] mask: u8,
    #[case] period: Option<u64>,
) {
    let mut pokey = start_chip(audctl, [50, 20, 30, 40]);
    pokey.write(Tick(0), SKCTL, skctl);
    pokey.write(Tick(0), STIMER, 0);
    assert_eq!(measure_period(pokey, mask), period);
}

#[test]
fn an_interrupt_is_latched_until_it_is_disabled() {
    let mut pokey = start_chip(0x40, [100, 0, 0, 0]);
    assert_eq!(pokey.read(Tick(1000), IRQST), Some(0xF7));
    pokey.write(Tick(1000), IRQEN, 0x05);
    assert_eq!(pokey.read(Tick(2000), IRQST), Some(0xF2));
    pokey.write(Tick(2000), IRQEN, 0x04);
    assert_eq!(pokey.read(Tick(2000), IRQST), Some(0xF3));
    assert!(pokey.has_interrupt());
    pokey.write(Tick(2001), IRQEN, 0x00);
    assert!(!pokey.has_interrupt());
    pokey.write(Tick(2002), IRQEN, 0x08);
    assert!(pokey.has_interrupt(), "the serial output is idle");
}

/// Altirra's `pokeytables.cpp` quotes these bytes as read on a real Atari, once in each scanline.
#[test]
fn short_noise_has_a_real_chips_sequence() {
    let mut pokey = start_chip(0x80, [0; 4]);
    let bytes = (1..=520).map(|line| pokey.read(Tick(114 * line), RANDOM).unwrap());
    let bytes = Vec::from_iter(bytes);
    assert!((bytes.windows(5)).any(|bytes| bytes == [0x00, 0xDF, 0xEE, 0x16, 0xB9]));
}

#[rstest]
#[case(0x00, 131_071)]
#[case(0x80, 511)]
fn noise_has_the_maximal_period(#[case] audctl: u8, #[case] period: usize) {
    let mut pokey = start_chip(audctl, [0; 4]);
    let bytes = (1..period as u64 + 20).map(|time| pokey.read(Tick(time), RANDOM).unwrap());
    let bytes = Vec::from_iter(bytes);
    let repeat = (bytes.windows(17).skip(1)).position(|window| window == &bytes[..17]);
    assert_eq!(repeat, Some(period - 1));
}

#[test]
fn initialisation_mode_fills_random_with_ones() {
    let mut pokey = start_chip(0, [0; 4]);
    assert_eq!(pokey.read(Tick(9), RANDOM), Some(0x00));
    pokey.write(Tick(9), SKCTL, 0);
    let bytes = [10, 11, 12, 18, 5000].map(|time| pokey.read(Tick(time), RANDOM).unwrap());
    assert_eq!(bytes, [0x00, 0x80, 0xC0, 0xFF, 0xFF]);
}

/// The hashes are of IRQST and RANDOM in every tick of Altirra's model (48272b27), given the same
/// writes. Where timers 1 and 2 are linked, timer 1's own interrupt is left out.
#[rstest]
#[case(1, 0x00, 0x03, 0x07, 0x6FDB_8EE4_60EF_3D15)]
#[case(2, 0x61, 0x03, 0x07, 0xEB29_A4EE_49FE_5337)]
#[case(3, 0xE0, 0x8B, 0x07, 0x2901_6A32_F25F_3296)]
#[case(4, 0x78, 0x03, 0x06, 0x55E8_C5B5_5813_933D)]
#[case(5, 0x98, 0x03, 0x06, 0x254B_7E7C_641D_C2F8)]
#[case(6, 0x50, 0x8B, 0x06, 0xED17_769B_0967_AAE6)]
fn random_writes_give_the_reads_of_altirra(
    #[case] mut seed: u64,
    #[case] audctl: u8,
    #[case] skctl: u8,
    #[case] irqen: u8,
    #[case] expected_hash: u64,
) {
    let mut generate_below = |limit: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((seed >> 33) % limit) as u8
    };
    let mut writes = vec![(20, AUDCTL, audctl), (4, SKCTL, skctl)];
    for _ in 0..300 {
        let delay = 4 + generate_below(200);
        match generate_below(10) {
            0..6 => writes.extend([(delay, IRQEN, 0), (4, IRQEN, irqen)]),
            6..8 => {
                let channel = generate_below(4);
                let divisor = generate_below(if channel % 2 == 0 { 40 } else { 3 });
                writes.push((delay, AUDF1 + 2 * channel, divisor));
            }
            8 => writes.push((delay, STIMER, 0)),
            _ => writes.extend([(delay, SKCTL, 0), (30, SKCTL, skctl)]),
        }
    }
    let (mut pokey, mut time, mut fnv_hash) = (Pokey::default(), 0, 0xCBF2_9CE4_8422_2325_u64);
    for (delay, address, value) in writes {
        for _ in 0..delay {
            time += 1;
            for byte in [IRQST, RANDOM].map(|address| pokey.read(Tick(time), address).unwrap()) {
                fnv_hash = (fnv_hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
            }
        }
        pokey.write(Tick(time), address, value);
    }
    assert_eq!(fnv_hash, expected_hash);
}

fn compute_hash(pokey: &Pokey, time: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    pokey.hash_state(Tick(time), &mut hasher);
    hasher.finish()
}

/// The ticks since the previous write, an address and a value.
fn generate_write() -> impl Strategy<Value = (u64, u8, u8)> {
    let address = prop_oneof![0..16_u8, Just(AUDCTL), Just(IRQEN), Just(SKCTL)];
    let delay = prop_oneof![1..6_u64, 1..200_u64, 1..20_000_u64];
    (delay, address, prop_oneof![0..8_u8, any::<u8>()])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(7800),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn catching_up_equals_running_each_tick(writes in prop::collection::vec(generate_write(), 60)) {
        let (mut lazy, mut stepped, mut time) = (Pokey::default(), Pokey::default(), 0);
        for (delay, address, value) in writes {
            let (predicted, mut fall) = (lazy.find_next_interrupt(), None);
            for _ in 0..delay {
                time += 1;
                let was_low = stepped.has_interrupt();
                stepped.run_to(Tick(time));
                stepped.read(Tick(time), RANDOM);
                fall = fall.or((stepped.has_interrupt() && !was_low).then_some(Tick(time)));
            }
            prop_assert_eq!(predicted.filter(|&tick| tick <= Tick(time)), fall);
            prop_assert_eq!(compute_hash(&lazy, time), compute_hash(&stepped, time));
            lazy.write(Tick(time), address, value);
            stepped.write(Tick(time), address, value);
        }
    }
}
