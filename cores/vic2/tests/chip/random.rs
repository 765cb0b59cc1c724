//! Random writes at random times.

use beamcheck_vic2::{Clock, Revision, VideoStandard};
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Fixture;

#[derive(Clone, Copy, Debug)]
enum Action {
    Write(u8, u8),
    /// Puts a sprite so many lines below the beam.
    Place(u8, u8),
    Read(u8),
    LightPen(bool),
}

fn script() -> impl Strategy<Value = Vec<(u64, Action)>> {
    let busy = prop::sample::select(&[0x11, 0x16, 0x16, 0x17, 0x18, 0x19, 0x1B, 0x1C, 0x1D][..]);
    let action = prop_oneof![
        6 => (0..0x30u8, any::<u8>()).prop_map(|(register, value)| Action::Write(register, value)),
        6 => (busy, any::<u8>()).prop_map(|(register, value)| Action::Write(register, value)),
        2 => any::<u8>().prop_map(|value| Action::Write(0x11, value | 0x10)),
        2 => (0..8u8, 0..3u8).prop_map(|(sprite, below)| Action::Place(sprite, below)),
        3 => (0x19..0x20u8).prop_map(Action::Read),
        1 => any::<bool>().prop_map(Action::LightPen),
    ];
    let gap = prop_oneof![3 => 1..4u64, 4 => 1..70u64, 1 => 1..1500u64];
    prop::collection::vec((gap, action), 1..500)
}

fn generate_variant() -> impl Strategy<Value = (VideoStandard, Revision)> {
    (
        prop::sample::select(&[VideoStandard::Pal, VideoStandard::Ntsc]),
        prop::sample::select(&[Revision::Nmos, Revision::Hmos]),
    )
}

fn apply_action(fixture: &mut Fixture, time: Clock, action: Action) {
    match action {
        Action::Write(register, value) => fixture.write(time, register, value),
        Action::Place(sprite, below) => {
            fixture.write(
                time,
                sprite * 2 + 1,
                (fixture.vic.standard().raster(time) as u8).wrapping_add(below),
            );
        }
        Action::Read(register) => _ = fixture.read(time, register),
        Action::LightPen(low) => {
            fixture.run_to(time);
            fixture.vic.set_light_pen(low);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(6569),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pixels_and_state_are_independent_of_partitioning(
        seed: u64,
        variant in generate_variant(),
        script in script(),
        steps in prop::collection::vec(1..40u64, 1..6),
    ) {
        let mut fixtures = [(); 3].map(|()| Fixture::randomized(variant, &mut Rng::with_seed(seed)));
        let mut time = Clock(0);
        for (gap, action) in script.into_iter().chain([(variant.0.frame_cycles() / 4, Action::Read(0x19))]) {
            time = time + gap;
            for (fixture, steps) in fixtures.iter_mut().zip([&[gap][..], &[1], &steps]) {
                let mut steps = steps.iter().cycle();
                while let Some(&step) = steps.next().filter(|_| fixture.vic.now() < time) {
                    fixture.run_to(time.min(fixture.vic.now() + step));
                }
                apply_action(fixture, time, action);
            }
            prop_assert!(fixtures[0].vic == fixtures[1].vic && fixtures[0].vic == fixtures[2].vic, "at {time:?}");
        }
    }

    #[test]
    fn next_event_times_are_lower_bounds(seed: u64, variant in generate_variant(), script in script()) {
        let mut fixture = Fixture::randomized(variant, &mut Rng::with_seed(seed));
        for (gap, action) in script {
            let (stall, interrupt) = (fixture.vic.next_stall(), fixture.vic.next_interrupt());
            let was_low = fixture.vic.interrupt_since().is_some();
            for _ in 0..gap {
                let time = fixture.vic.now() + 1;
                prop_assert!(fixture.wait_for_bus(time) == time || time >= stall, "BA is low at {time:?}");
            }
            prop_assert!(was_low || fixture.vic.interrupt_since().is_none_or(|since| since >= interrupt));
            let now = fixture.vic.now();
            apply_action(&mut fixture, now, action);
        }
    }
}
