//! Random writes: independence of how a run is partitioned, and a differential test.

use std::hash::{DefaultHasher, Hasher};

use beamcheck_sid::{Clock, Revision, Sid};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::model::Model;

/// An address, a value, and the cycles until the next write.
type Write = (u8, u8, u64);

/// Only the four fastest rates are used, so that the envelopes move.
fn generate_writes(waveforms: Vec<u8>) -> impl Strategy<Value = Vec<Write>> {
    let byte = || prop_oneof![1 => Just(0), 1 => Just(0x80), 4 => any::<u8>()];
    let control = (select(waveforms), select(&[0, 0, 0, 2, 2, 4, 6, 8]), 0..2u8)
        .prop_map(|(waveform, flags, gate)| waveform << 4 | flags | gate);
    let register_and_value = prop_oneof![
        4 => (0..4u8, byte()),
        4 => (Just(4), control),
        1 => (Just(5), byte().prop_map(|it| it & 0x33)),
        1 => (Just(6), byte().prop_map(|it| it & 0xF3)),
    ];
    let gap = prop_oneof![20 => 1..5u64, 20 => 1..40u64, 20 => 1..3000u64, 1 => 30_000..40_000u64];
    let write = (0..3u8, register_and_value, gap)
        .prop_map(|(voice, (register, value), gap)| (7 * voice + register, value, gap));
    prop::collection::vec(write, 1..120)
}

fn hash(sid: &Sid) -> u64 {
    let mut hasher = DefaultHasher::new();
    sid.hash_relative(&mut hasher);
    hasher.finish()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(6581),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_partition_gives_the_same_state(
        revision in select(&[Revision::Mos6581, Revision::Mos8580]),
        writes in generate_writes((0..16).chain([6, 8, 8, 12, 12]).collect()),
        stride in 2..200usize,
    ) {
        let mut chips = [(); 3].map(|()| Sid::new(revision));
        let mut now = 0;
        for (address, value, gap) in writes {
            for (sid, stride) in chips.iter_mut().zip([1, stride, usize::MAX]) {
                sid.write(Clock(now), address, value);
                (now..now + gap).step_by(stride).for_each(|time| sid.run_to(Clock(time)));
                sid.run_to(Clock(now + gap));
            }
            now += gap;
            prop_assert_eq!(&chips[0], &chips[1]);
            prop_assert_eq!(&chips[0], &chips[2]);
        }
    }

    #[test]
    fn pure_waveforms_and_envelopes_match_the_model(writes in generate_writes(vec![1, 2, 4, 8])) {
        let (mut sid, mut model, mut now) = (Sid::new(Revision::Mos6581), Model::new(), 0);
        for (address, value, gap) in writes {
            sid.write(Clock(now), address, value);
            model.write(address, value);
            now += gap;
            sid.run_to(Clock(now));
            (0..gap).for_each(|_| model.clock());
            for (index, output) in sid.outputs().into_iter().enumerate() {
                let (waveform, envelope) = model.get_output(index);
                prop_assert_eq!((output.waveform, output.envelope), (waveform.unwrap_or(0), envelope));
            }
        }
    }
}

#[test]
fn the_hash_omits_the_absolute_time() {
    let hash_after_write = |time: u64, value: u8| {
        let mut sid = Sid::new(Revision::Mos6581);
        sid.write(Clock(time), 0x1F, value);
        sid.run_to(Clock(time + 1));
        hash(&sid)
    };
    // The idle rate counters have a period of 9.
    assert_eq!(hash_after_write(9, 1), hash_after_write(9000, 1));
    assert_ne!(hash_after_write(9, 1), hash_after_write(9, 2));
}
