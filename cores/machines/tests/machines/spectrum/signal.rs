//! `.tzx` files, and a tape's signal at the EAR socket.

use beamcheck_machines::{Fault, Machine, StopReason};
use rstest::rstest;

use super::tapes::{tape_basic, tape_block, tape_code, tzx, tzx_turbo_block};
use crate::fixture::{SPECTRUM, SPECTRUM128, Target, assert_rejected};
use crate::machine_ext::MachineExt;
use crate::random::assert_partition_invariant;
use crate::snapshots::compute_hash;
use crate::z80_restore::assert_restores_at;

/// Two pilot symbols of 900 and 500 T-states, then the data symbols 1, 0, 1: one pulse or two.
#[rustfmt::skip]
pub const GENERALIZED_BLOCK: &[u8] = &[
    0x19, 33, 0, 0, 0, 0, 0,
    1, 0, 0, 0, 2, 1, 3, 0, 0, 0, 2, 2,
    0, 0x84, 3, 0xF4, 1, 0, 2, 0,
    0, 0x58, 2, 0, 0, 0, 0xBC, 2, 0x20, 3, 0xA0,
];

/// Reads three bytes to `$9000`. It waits for a pulse under 500 T-states, skips another, and then
/// times two pulses for each bit.
const TURBO_LOADER: &str = "di; ld hl,$9000; ld c,0
    Pilot: ld b,0; call Edge; ld a,b; cp 20; jr c,Pilot
    Sync: ld b,0; call Edge; ld a,b; cp 12; jr nc,Sync; call Edge
    Byte: ld e,1
    NextBit: ld b,0; call Edge; call Edge; ld a,34; cp b; rl e; jr nc,NextBit
    ld (hl),e; inc l; ld a,l; cp 3; jr nz,Byte; halt
    Edge: inc b; in a,($FE); xor c; and $40; jr z,Edge; xor c; ld c,a; ret";
const TURBO_LENGTHS: [u16; 5] = [1500, 400, 400, 500, 1100];

/// A tape whose BASIC starts `source`.
fn create_loader(source: &str) -> Vec<u8> {
    let basic = tape_basic(10, &["CLEAR 49151 : LOAD \"\" CODE : RANDOMIZE USR 32768"]);
    [basic, tape_code(0x8000, &SPECTRUM.assemble(source).0)].concat()
}

fn boot(target: Target, source: &str, blocks: &[&[u8]]) -> Box<dyn Machine> {
    target
        .load("tzx", &tzx(&create_loader(source), blocks))
        .unwrap()
        .machine
}

/// The lengths of the first `count` whole pulses, to the nearest 100 T-states.
fn measure_pulses(blocks: &[&[u8]], count: usize) -> Vec<u64> {
    // The first pulse is low, like the idle input, so one more comes before those measured.
    let blocks = [&[&[0x12, 0xE8, 3, 1, 0][..]], blocks].concat();
    let mut machine = boot(
        SPECTRUM,
        "di; Poll: in a,($FE); and $40; ld c,a; jp Poll",
        &blocks,
    );
    machine.change(|cpu| cpu.bc = 0);
    let mut edges = Vec::new();
    while edges.len() <= count && machine.now().0 < 14_000 {
        let level = machine.z80().bc;
        machine.step();
        edges.extend((machine.z80().bc != level).then_some(machine.now().0));
    }
    edges
        .windows(2)
        .map(|pair| (pair[1] - pair[0] + 50) / 100 * 100)
        .collect()
}

const TONE_300: &[u8] = &[0x12, 0x2C, 1, 1, 0];
const TONE_700: &[u8] = &[0x12, 0xBC, 2, 1, 0];
const LONG_TONE: &[u8] = &[0x12, 0xE8, 3, 9, 0];

#[rstest]
#[case::tone(&[&[0x12, 0xF4, 1, 3, 0][..], LONG_TONE], &[500, 500, 500, 1000])]
#[case::pulses(&[&[0x13, 2, 0x2C, 1, 0xBC, 2][..], LONG_TONE], &[300, 700, 1000])]
#[case::pure_data(&[&[0x14, 0x2C, 1, 0xBC, 2, 3, 0, 0, 1, 0, 0, 0x7F][..], LONG_TONE], &[300, 300, 700, 700, 700, 700, 1000])]
#[case::turbo(&[&tzx_turbo_block([900, 200, 300, 400, 800], 2, &[0x80])[..]], &[900, 900, 200, 300, 800, 800, 400])]
#[case::samples(&[&[0x15, 0xC8, 0, 0, 0, 7, 1, 0, 0, 0xE6][..], LONG_TONE], &[600, 400, 1400, 1000])]
#[case::generalized(&[GENERALIZED_BLOCK, LONG_TONE], &[900, 500, 900, 500, 700, 800, 600, 700, 800, 1000])]
#[case::level(&[TONE_300, &[0x2B, 1, 0, 0, 0, 1], TONE_700, LONG_TONE], &[1000, 1000])]
#[case::repeat(&[&[0x24, 2, 0][..], TONE_300, TONE_700, &[0x25], LONG_TONE], &[300, 700, 300, 700, 1000])]
#[case::jump(&[&[0x23, 2, 0][..], TONE_300, TONE_700, LONG_TONE], &[700, 1000])]
#[case::call(&[&[0x26, 2, 0, 4, 0, 2, 0][..], &[0x23, 5, 0], TONE_300, &[0x27], TONE_700, &[0x27], LONG_TONE], &[700, 300, 1000])]
#[case::comments(&[&[0x21, 1, 65, 0x22, 0x30, 1, 65, 0x31, 5, 1, 65, 0x32, 1, 0, 0, 0x33, 1, 0, 0, 0, 0x2A, 0, 0, 0, 0][..], TONE_300, LONG_TONE], &[300, 1000])]
#[case::pause(&[&[0x20, 2, 0][..], LONG_TONE], &[3500])]
fn a_block_plays_its_pulses(#[case] blocks: &[&[u8]], #[case] expected: &[u64]) {
    assert_eq!(measure_pulses(blocks, expected.len()), expected);
}

#[rstest]
fn a_custom_loader_reads_a_turbo_block(#[values(SPECTRUM, SPECTRUM128)] target: Target) {
    let block = tzx_turbo_block(TURBO_LENGTHS, 40, &[0xA5, 0x0F, 0xC1]);
    let mut machine = boot(target, TURBO_LOADER, &[&block]);
    assert_partition_invariant(&*machine, 140_000, &[777, 13]).unwrap();
    assert_restores_at(&*machine, (100..100_000).step_by(9973), 200_000);
    let load_count = machine.count_untimed_loads();
    machine.run_frames(2);
    assert_eq!(machine.bytes(0x9000, 3), [0xA5, 0x0F, 0xC1]);
    assert_eq!(machine.count_untimed_loads(), load_count);
}

#[test]
fn a_custom_loader_reads_a_tap_file() {
    let source = TURBO_LOADER
        .replace("cp 20", "cp 40")
        .replace("cp 12", "cp 25")
        .replace("ld a,34", "ld a,56");
    let tape = [create_loader(&source), tape_block(0xFF, &[0x12, 0x34])].concat();
    let mut machine = SPECTRUM.load("tap", &tape).unwrap().machine;
    machine.run_frames(105);
    assert_eq!(machine.bytes(0x9000, 3), [0xFF, 0x12, 0x34]);
}

#[test]
fn a_key_scan_does_not_start_the_motor() {
    let source = "ld bc,0; Scan: xor a; in a,($FE); cpl; and $1F; dec c; jr nz,Scan; ld e,150
        Wait: halt; dec e; jr nz,Wait; ld ix,$9000; ld de,1; ld a,255; scf; call $0556";
    let tape = [
        create_loader(source),
        tape_block(0xFF, &[0x42]),
        tape_block(0xFF, &[0x43]),
    ]
    .concat();
    let mut machine = SPECTRUM.load("tap", &tape).unwrap().machine;
    machine.run_frames(160);
    assert_eq!(machine.peek(0x9000), 0x42);
}

#[test]
fn the_hash_covers_the_position_in_a_block() {
    let hashes = [1, 2].map(|count| {
        let blocks = [
            &[0x12, 0x64, 0, 2 * count, 0][..],
            &[0x12, 0xFF, 0xFF, 1, 0],
        ];
        let mut machine = boot(SPECTRUM, "di; Poll: in a,($FE); and $40; jr Poll", &blocks);
        machine.run_until(5000);
        compute_hash(&*machine)
    });
    assert_ne!(hashes[0], hashes[1]);
}

#[test]
fn the_hle_loader_does_not_skip_a_turbo_block() {
    let block = tzx_turbo_block(TURBO_LENGTHS, 40, &[0xFF, 1, 0xFE]);
    let stop = boot(SPECTRUM, "ld a,255; scf; call $0556", &[&block]).finish();
    assert!(
        matches!(stop, StopReason::Fault(Fault::MissingFeature { feature }) if feature.contains("standard speed"))
    );
}

#[rstest]
#[case(&[0x18, 0, 0, 0, 0], "block 1 of the tape is a CSW recording (ID $18)")]
#[case(&[0x22, 0x16], "block 2 of the tape is C64 data")]
#[case(&[0x28, 0, 0], "a menu that selects a block")]
#[case(&[0x4B, 0, 0, 0, 0], "of an unknown kind (ID $4B)")]
#[case(&[0x10, 0, 0, 9, 0, 1], "block 1 is truncated")]
#[case(&[0x23, 0, 0], "loops forever")]
#[case(&[0x23, 0xFE, 0xFF], "jumps out of the tape")]
#[case(&[0x26, 1, 0, 0, 0], "a call within a call")]
#[case(&[0x24, 0xFF, 0xFF, 0x12, 0, 0, 0xFF, 0xFF, 0x25], "too long")]
#[case(&[0x19, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF, 0, 1, 0], "too long")]
#[case(&[0x19, 18, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0], "undefined symbol")]
#[case(LONG_TONE, "give the real ROM")]
fn an_error_names_the_block(#[case] blocks: &[u8], #[case] cause: &str) {
    assert_rejected(SPECTRUM.load("tzx", &tzx(&[], &[blocks])), cause);
}
