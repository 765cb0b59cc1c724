//! Symbolic execution gives the same report as brute force.

use beamcheck::proof::{self, Measurement, Reference};
use beamcheck::{Cycles, Error, Program, ProgramOptions, Proof, Session};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use crate::support::*;

/// A proof's report with the automatic strategy, symbolically, and by brute force.
fn run_each_strategy(proof: &Proof, session: &Session) -> [String; 3] {
    let run = |strategy| {
        let report = proof.clone().strategy(strategy).run(session)?;
        let groups = Vec::from_iter(
            report
                .groups
                .iter()
                .map(|group| group.explanation.to_string()),
        );
        let histograms = Vec::from_iter(report.measurements.iter().map(Measurement::list_buckets));
        let measures = Vec::from_iter(report.measurements.iter().map(Measurement::summary));
        let map = report.map.as_ref().map(ToString::to_string);
        Ok::<_, Error>((
            report.summary(),
            report.format_cycles(),
            groups,
            measures,
            histograms,
            map,
        ))
    };
    use proof::Strategy::{Automatic, BruteForce, Symbolic};
    [Automatic, Symbolic, BruteForce].map(|strategy| {
        format!(
            "{:#?}",
            run(strategy).map_err(|error| error.message().to_owned())
        )
    })
}

/// Each routine tests B, and then compares D with E. In all but the first, B also affects the result
/// after its paths have merged.
#[rstest]
#[case::nothing("", "", "CF == (D <= E)")]
#[case::the_postcondition("", "", "CF == (D + B / 100 < E)")]
#[case::a_register("ld a,b | add a,d | ld d,a", "", "CF")]
#[case::a_result("", "ld a,b", "CF || A < 150")]
#[case::a_rare_path("", "jr nz,$+4 | ld a,b | rlca", "CF")]
#[case::memory("ld hl,$9000 | ld (hl),b", "", "CF || byte($9000) < 150")]
#[case::the_first_branch("", "add a,b | jr c,$+4 | xor a | ret | xor a | scf", "CF")]
#[case::an_operand("ld a,b | ld (Patch+1),a", "ret c | nop | nop\nPatch: cp 0", "CF")]
#[case::a_path("bit 7,b | jr z,$+3 | inc d", "", "CF")]
#[case::a_path_that_is_as_long("bit 7,b | jp z,$+7 | inc d | jp $+7 | dec d | jp $+3", "", "CF")]
#[case::an_opcode("ld a,b | rlca | and 1 | or $14 | ld ($+3),a | nop", "", "CF")]
#[case::an_address(
    "ld a,b | rlca | and 1 | ld l,a | ld h,$90 | ld (hl),1",
    "",
    "CF || byte($9000)"
)]
#[case::the_time("bit 7,b | jr z,$+2", "", "CF || cycles < 52")]
fn merged_paths_keep_their_differences(
    #[case] before: &str,
    #[case] after: &str,
    #[case] postcondition: &str,
) {
    let body = format!(" ld a,b | cp 250 | ret nc | {before} | ld a,d | cp e | {after} | ret");
    let session = Program::assemble("z80", &create_z80_source(&body))
        .unwrap()
        .start();
    let proof =
        (for_all("B").for_range("D", "0..=8").for_range("E", "0..=8")).expect(postcondition);
    let [automatic, symbolic, plain] = run_each_strategy(&proof, &session);
    assert!(
        plain.contains("counterexamples in 20,736 inputs"),
        "{plain}"
    );
    assert_eq!([&automatic, &symbolic], [&plain; 2]);
}

/// The instructions from which random routines are made.
const Z80_INSTRUCTIONS: &[&[u8]] = &[
    &[0x80],
    &[0x91],
    &[0x8A],
    &[0xA0],
    &[0xB1],
    &[0xAF],
    &[0xB8],
    &[0x47],
    &[0x4F],
    &[0x57],
    &[0x78],
    &[0x17],
    &[0x27],
    &[0x3C],
    &[0x05],
    &[0x3F],
    &[0x08],
    &[0xD9],
    &[0x09],
    &[0x7E],
    &[0x77],
    &[0x6F],
    &[0xF5, 0xC1],
    &[0xC6, 0xFC],
    &[0xE6, 0x03],
    &[0xFE, 0x04],
    &[0xCB, 0x38],
    &[0xED, 0x44],
    &[0xD8],
    &[0xC8],
    &[0xD0],
    &[0x38, 0x01, 0x3C],
    &[0x20, 0x01, 0x37],
    &[0x10, 0xFE],
    &[0x3D, 0x20, 0xFD],
    &[0x32, 0x44, 0x00],
];
const MOS6502_INSTRUCTIONS: &[&[u8]] = &[
    &[0xAA],
    &[0xA8],
    &[0x8A],
    &[0x98],
    &[0x18],
    &[0x38],
    &[0xF8],
    &[0x2A],
    &[0x4A],
    &[0xE8],
    &[0x88],
    &[0x48, 0x28],
    &[0x69, 0xFC],
    &[0x29, 0x03],
    &[0xC9, 0x04],
    &[0x85, 0x44],
    &[0x65, 0x44],
    &[0x26, 0x44],
    &[0xB5, 0x40],
    &[0x95, 0x44],
    &[0xB9, 0xFE, 0x00],
    &[0x90, 0x01, 0x60],
    &[0xD0, 0x01, 0x60],
    &[0xB0, 0x01, 0xE8],
    &[0xCA, 0xD0, 0xFD],
    &[0xA7, 0x44],
];

/// A routine in two halves, each of which loads two of the four inputs at $40 and works on them.
fn random_routine(
    pieces: &'static [&'static [u8]],
    load: fn(u8, u8) -> Vec<u8>,
    end: u8,
) -> impl Strategy<Value = Vec<u8>> {
    let half = || {
        prop::collection::vec(prop::sample::select(pieces), 0..6).prop_map(|pieces| pieces.concat())
    };
    (half(), half()).prop_map(move |(first, second)| {
        [load(0x40, 0x41), first, load(0x42, 0x43), second, vec![end]].concat()
    })
}

fn any_routine() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    prop_oneof![
        (
            Just("z80"),
            random_routine(
                Z80_INSTRUCTIONS,
                |b, a| vec![0x3A, b, 0, 0x47, 0x3A, a, 0, 0xB8],
                0xC9
            )
        ),
        (
            Just("6502"),
            random_routine(
                MOS6502_INSTRUCTIONS,
                |b, a| vec![0xA6, b, 0xA5, a, 0xC5, b],
                0x60
            )
        ),
    ]
}

const POSTCONDITIONS: &[&str] = &[
    "CF",
    "A < 4",
    "byte($44) < 3",
    "cycles < 60",
    "reached($1010)",
    "CF == (byte($42) < byte($43))",
    "CF == (byte($40) < byte($41) && byte($42) < 3)",
    "ZF || A / byte($40) < 2",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_strategy_matches_brute_force(
        (machine, code) in any_routine(),
        postcondition in prop::sample::select(POSTCONDITIONS),
        ranges in prop::sample::select(&[
            ["0..=11", "0..=11", "0..=4", "0..=4"],
            ["-3..=3", "250..=255", "1, 7, 128", "120..=135"],
            ["5", "0..=63", "0..=63", "200"],
        ][..]),
        has_keys in prop::array::uniform4(prop::bool::weighted(0.25)),
    ) {
        let options = ProgramOptions { origin: Some(0x1000), ..ProgramOptions::for_machine(machine).unwrap() };
        let session = Program::from_binary("random.bin", code, &options).unwrap().start();
        let ranges = ["$40", "$41", "$42", "$43"].into_iter().zip(ranges);
        let mut proof = Proof::of("$1000").expect(postcondition).limit(Cycles(500));
        proof = ranges.fold(proof, |proof, (input, range)| proof.for_range(input, range));
        let keys: [&dyn Fn(Proof) -> Proof; 4] = [
            &|proof| proof.changes_only(["$45"]),
            &|proof| proof.assume("byte($41) % 3 != byte($42) % 2"),
            &|proof| proof.measure("cycles").measure("A * 300 - byte($41)"),
            // The reference routine skips the first instruction.
            &|proof| proof.equivalent(Reference::new(if machine == "z80" { "$1003" } else { "$1002" }), ["A", "CF"]),
        ];
        for (add_key, _) in keys.into_iter().zip(has_keys).filter(|&(_, has_key)| has_key) {
            proof = add_key(proof);
        }
        let [automatic, symbolic, plain] = run_each_strategy(&proof, &session);
        prop_assert_eq!(&symbolic, &plain);
        prop_assert_eq!(&automatic, &plain);
    }
}
