//! Comparing two sounds.

use beamcheck_machines::{Cycles, SoundChip, SoundWrite};
use beamcheck_sound::{FrameWrite, Sound, Timing};
use rstest::rstest;

const FRAME_CYCLES: u64 = 70_000;

fn create_sound(chip: SoundChip, writes: impl IntoIterator<Item = (u64, u8, u8)>) -> Sound {
    let length = Cycles(10 * FRAME_CYCLES);
    let writes = writes.into_iter().filter(|write| write.0 < length.0);
    let writes = writes.map(|(time, register, value)| FrameWrite {
        frame: (time / FRAME_CYCLES) as u32,
        write: SoundWrite {
            time: Cycles(time),
            chip,
            register,
            value,
        },
    });
    Sound {
        cycles_per_second: 3_500_000,
        length,
        chips: Vec::new(),
        lead_time: Cycles(0),
        earlier_writes: Vec::new(),
        writes: writes.collect(),
    }
}

/// Each run is a number of edges, and the cycles before each.
fn create_beeps(runs: &[(usize, u64)]) -> Sound {
    let intervals = (runs.iter()).flat_map(|&(count, cycles)| std::iter::repeat_n(cycles, count));
    let times = intervals.scan(0, |time, cycles| {
        *time += cycles;
        Some(*time)
    });
    create_sound(
        SoundChip::Beeper,
        times
            .zip(1..)
            .map(|(time, index)| (time, 0, (index % 2) as u8)),
    )
}

#[rstest]
#[case(&[(500, 14, 1), (71_000, 18, 0x21)], None)]
#[case(&[(10, 14, 1), (69_000, 18, 0x21)], Some((0, "$21 to SID voice 3 control (register 18) in frame 0")))]
#[case(&[(10, 13, 1), (70_010, 17, 0x21)], Some((0, "$01 to SID voice 2 sustain and release (register 13) in frame 0")))]
#[case(&[(10, 14, 1), (70_010, 18, 0x20)], Some((1, "$20 to SID voice 3 control (register 18) in frame 1")))]
#[case(&[(10, 14, 1)], Some((1, "no more writes")))]
#[case(&[(10, 14, 1), (70_010, 18, 0x21), (140_000, 24, 0)], Some((2, "$00 to SID mode and volume (register 24) in frame 2")))]
fn writes_must_have_the_same_order_and_frames(
    #[case] writes: &[(u64, u8, u8)],
    #[case] expected_mismatch: Option<(u32, &str)>,
) {
    let expected = create_sound(SoundChip::Sid, [(10, 14, 1), (70_010, 18, 0x21)]);
    let actual = create_sound(SoundChip::Sid, writes.iter().copied());
    let mismatch = actual.find_mismatch(&expected, Timing::Frames);
    assert_eq!(
        mismatch.as_ref().map(|found| (found.frame, &*found.actual)),
        expected_mismatch
    );
    assert!(actual.find_mismatch(&expected, Timing::Cycles).is_some());
    assert_eq!(actual.find_mismatch(&actual, Timing::Cycles), None);
}

#[rstest]
#[case::later(&[(1, 9_000), (40, 4_000), (1, 100_000), (6, 1_000)], true)]
#[case::interrupted(&[(1, 8_000), (20, 4_000), (1, 5_500), (19, 4_000), (1, 100_000), (6, 1_000)], true)]
#[case::interrupted_at_once(&[(1, 8_000), (1, 5_500), (39, 4_000), (1, 100_000), (6, 1_000)], true)]
#[case::contended(&[(1, 8_000), (40, 4_006), (1, 100_000), (6, 1_006)], true)]
#[case::a_semitone_lower(&[(1, 8_000), (40, 4_000), (1, 100_000), (6, 1_059)], false)]
#[case::shorter(&[(1, 8_000), (38, 4_000), (1, 108_000), (6, 1_000)], false)]
#[case::a_frame_late(&[(1, 8_000), (40, 4_000), (1, 170_000), (6, 1_000)], false)]
#[case::an_extra_click(&[(1, 8_000), (40, 4_000), (1, 100_000), (6, 1_000), (1, 90_000)], false)]
#[case::one_note(&[(1, 8_000), (40, 4_000)], false)]
#[case::silence(&[], false)]
fn the_beeper_must_have_the_same_pitches(#[case] runs: &[(usize, u64)], #[case] is_match: bool) {
    let expected = create_beeps(&[(1, 8_000), (40, 4_000), (1, 100_000), (6, 1_000)]);
    let actual = create_beeps(runs);
    let mismatch = actual.find_mismatch(&expected, Timing::Frames);
    assert_eq!(mismatch.is_none(), is_match, "{mismatch:?}");
    assert!(actual.find_mismatch(&expected, Timing::Cycles).is_some());
}

#[test]
fn a_continuous_tone_may_have_any_phase() {
    let expected = create_beeps(&[(1, 100), (999, 3_000)]);
    let compare = |runs: &[_]| create_beeps(runs).find_mismatch(&expected, Timing::Frames);
    assert_eq!(compare(&[(1, 2_900), (999, 3_000)]), None);
    let mismatch = compare(&[(1, 100), (100, 3_000), (999, 3_500)]).unwrap();
    assert_eq!(
        (mismatch.frame, &*mismatch.actual),
        (4, "the beeper at 500.0 Hz in frame 4")
    );
}
