//! Random programs that access the chips, their interrupts and the displayed memory.

use beamcheck_machines::{CiaRevision, Cycles, Options, SidRevision, VicRevision, VideoStandard};
use proptest::prelude::*;

use super::snapshots::compute_hash;
use crate::fixture::C64;
use crate::random::{assert_partition_invariant, config};

/// Banks out the KERNAL, and gives IRQ and NMI a handler that acknowledges every source.
#[rustfmt::skip]
const PROLOGUE: [u8; 41] = [
    0x4C, 0x14, 0xC0,                                           // jmp $C014
    0xEE, 0x20, 0xD0, 0x0E, 0x19, 0xD0,                         // inc $D020, asl $D019
    0x2C, 0x0D, 0xDC, 0x2C, 0x0D, 0xDD, 0x2C, 0x1E, 0xD0,       // bit $DC0D, $DD0D and $D01E
    0x40, 0xEA,                                                 // rti
    0xA9, 0x35, 0x85, 0x01,                                     // lda #$35, sta $01
    0xA9, 0x03, 0x8D, 0xFA, 0xFF, 0x8D, 0xFE, 0xFF,
    0xA9, 0xC0, 0x8D, 0xFB, 0xFF, 0x8D, 0xFF, 0xFF, 0xEA,
];

fn fragment() -> impl Strategy<Value = Vec<u8>> {
    let address = || {
        prop_oneof![
            8 => 0xD000..0xD02Fu16,
            4 => prop::sample::select(&[0xD011, 0xD015, 0xD016, 0xD018, 0xD01A, 0xDD00][..]),
            2 => 0xDC00..0xDC10u16,
            2 => 0xDD00..0xDD10u16,
            1 => 0xD400..0xD420u16,
            1 => 0xD800..0xDC00u16,
            3 => 0x0400..0x0800u16,
            3 => 0x0800..0xC000u16,
            1 => prop::sample::select(&[0x07F8, 0x07FF, 0x39FF, 0x3FFF, 0xDE00][..]),
        ]
        .prop_map(u16::to_le_bytes)
    };
    // ADC, INC and STA.
    let opcodes = prop::sample::select(&[0x6D, 0xEE, 0x8D][..]);
    prop_oneof![
        30 => (any::<u8>(), address()).prop_map(|(value, [low, high])| vec![0xA9, value, 0x8D, low, high]),
        30 => (opcodes, address()).prop_map(|(opcode, [low, high])| vec![opcode, low, high]),
        5 => (1..60u8).prop_map(|count| vec![0xA2, count, 0xCA, 0xD0, 0xFD]),
        3 => prop::sample::select(&[0x58, 0x78][..]).prop_map(|cli_or_sei| vec![cli_or_sei]),
    ]
}

/// PAL or NTSC, with the older or the newer chips.
fn generate_options() -> impl Strategy<Value = Options> {
    let standards = prop::sample::select(&[VideoStandard::Pal, VideoStandard::Ntsc]);
    (standards, any::<bool>()).prop_map(|(video, is_hmos)| match is_hmos {
        false => Options {
            video,
            ..Options::default()
        },
        true => Options {
            video,
            vic: VicRevision::Hmos,
            cia: CiaRevision::Mos8521,
            sid: SidRevision::Mos8580,
            ..Options::default()
        },
    })
}

fn check_partitioning(bytes: &[u8], steps: &[u64], options: &Options) -> Result<(), TestCaseError> {
    let mut whole = C64.start_bytes(bytes, options);
    assert_partition_invariant(&*whole, 50_000, steps)?;
    // Restoring after each step also discards the caches.
    let (mut stepped, initial) = (whole.clone_boxed(), whole.snapshot());
    for _ in 0..6 {
        for &step in steps.iter().cycle().take(40) {
            stepped.run(stepped.now() + Cycles(step), None);
            stepped.restore(&stepped.snapshot());
        }
        whole.restore(&initial);
        whole.run(stepped.now(), None);
        prop_assert_eq!(compute_hash(&*whole), compute_hash(&*stepped));
    }
    Ok(())
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn chip_programs_are_independent_of_partitioning_and_watchpoints(
        fragments in prop::collection::vec(fragment(), 1..120),
        steps in prop::collection::vec(1..300u64, 1..4),
        options in generate_options(),
    ) {
        let again = [0x4C, PROLOGUE.len() as u8, 0xC0];
        check_partitioning(&[&PROLOGUE[..], &fragments.concat(), &again].concat(), &steps, &options)?;
    }

    #[test]
    fn random_bytes_are_independent_of_partitioning_and_watchpoints(bytes in prop::collection::vec(any::<u8>(), 1..300)) {
        check_partitioning(&bytes, &[7, 100], &Options::default())?;
    }
}
