//! A proof has the cycles and hazards that a test of each input has, on random routines.

use beamcheck::Cycles;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

/// The lines from which random routines are made. A is the input, and each leaves the stack as it was.
const SPECTRUM_LINES: &[&str] = &[
    "ld h,a",
    "ld l,a",
    "ld h,$58",
    "rlca",
    "and $C3",
    "add a,$35",
    "ld b,a",
    "ld c,(hl)",
    "xor (hl)",
    "ld ($5800),a",
    "ld ($9000),a",
    "ld a,($9000)",
    "ld ($0001),a",
    "out ($FE),a",
    "ret z",
    "ret m",
    "djnz $",
    "push af | pop bc",
    "inc hl",
    "ei",
    "di",
];
const MOS6502_LINES: &[&str] = &[
    "tax",
    "tay",
    "asl",
    "and #$C3",
    "eor #$35",
    "lda $80,x",
    "eor $2700,y",
    "sta $2700,x",
    "sta $80",
    "lda $80",
    "sta $0480",
    "sta $24",
    "sta $D015",
    "sta $D020",
    "bne *+3 | rts",
    "bpl *+3 | rts",
    "dex | bne *-1",
    "pha | pla",
    "cli",
    "sei",
];

fn generate_case() -> impl Strategy<Value = (&'static str, &'static str, String)> {
    let generate_body = |lines, end| {
        prop::collection::vec(prop::sample::select(lines), 1..8)
            .prop_map(move |lines| format!("{} | {end}", lines.join(" | ")))
    };
    prop_oneof![
        (
            Just("spectrum48"),
            Just("ei"),
            generate_body(SPECTRUM_LINES, "ret")
        ),
        (
            Just("c64"),
            Just("cli"),
            generate_body(MOS6502_LINES, "rts")
        ),
        (
            Just("atari7800"),
            Just(ATARI_DMA),
            generate_body(MOS6502_LINES, "rts")
        ),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_proof_has_the_cycles_and_hazards_of_a_test_of_each_input(
        (machine, start_up, body) in generate_case(),
        cycles in 5_000_u64..72_000,
    ) {
        let session = start_session(&assemble(machine, start_up, &body), cycles);
        let (expected_cycles, expected_sites) = call_with_each_accumulator(&session);
        let report = for_all("A").max_cycles(Cycles(1_000_000)).cross_check(&session).unwrap();
        prop_assert_eq!(get_cycle_range(&report), expected_cycles);
        prop_assert_eq!(list_sites(&report.hazards), expected_sites);
    }
}
