//! Snapshots, the state hash and physical addresses.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};

use beamcheck_machines::{Access, Machine, MemoryKind, Options, PhysicalAddress, VideoStandard};
use rstest::rstest;

use crate::fixture::{C64, Fixture, with_roms};
use crate::machine_ext::MachineExt;
use crate::random::state;

const CYCLES_PER_FRAME: u64 = VideoStandard::Pal.frame_cycles();

/// Eight overlapping sprites over text, a raster split, and a log of both collision registers.
const SPRITES: &str = "sei; ldx #63; lda #$e7; - sta $0340,x; dex; bpl -
    ldx #7; - lda #13; sta $07f8,x; txa; sta $0430,x; dex; bpl -
    ldx #15; - txa; asl; adc #45; sta $d000,x; dex; bpl -
    lda #$ff; sta $d015; lda #$55; sta $d01c; sta $d01d; sta $d017
    Loop lda $d01e; sta $2000,y; lda $d01f; sta $2100,y; iny
    lda $d012; lsr; lsr; lsr; lsr; sta $d021; jmp Loop";
/// Chained timers that raise NMI, the time of day, a SID voice and a discharging port bit.
const TIMERS: &str = "lda #<Nmi; sta $0318; lda #>Nmi; sta $0319
    lda #77; sta $dd04; lda #2; sta $dd06; lda #0; sta $dd05; sta $dd07; sta $dc08
    lda #$82; sta $dd0d; lda #$51; sta $dd0f; lda #$11; sta $dd0e; sta $d40f; sta $d412
    lda #$ef; sta $00; lda #$f7; sta $01; lda #$2f; sta $00
    Loop lda $dd04; eor $d41b; sta $0400,y; iny; jmp Loop
    Nmi inc $d020; bit $dd0d; rti";
/// Almost every cycle is inside an HLE call, and the timer interrupt nests others.
const HLE_CALLS: &str =
    "jsr $e544; Loop inx; lda #0; stx $02; jsr $bdcd; jsr $e544; ldx $02; jmp Loop";
/// Reads that do not make the VIC-II catch up, in the DMA slots of disabled sprites.
const POLLING: &str = "sei; lda #$0b; sta $d011; Loop lda $d012; jmp Loop";
/// Switches the ROMs, the video bank and the character base, and writes the displayed glyphs.
const BANKING: &str = "sei; Loop inx; stx $dd00; stx $d018; lda #$34; sta $01; inc $d008; inc $3fff
    - inc $2100; iny; bne -; lda #$37; sta $01; lda $d008; sta $d800,x; jmp Loop";

pub fn compute_hash(machine: &dyn Machine) -> u64 {
    let mut hasher = DefaultHasher::new();
    machine.hash_state(&mut hasher);
    hasher.finish()
}

#[rstest]
#[case::sprites(SPRITES)]
#[case::timers(TIMERS)]
#[case::hle_calls(HLE_CALLS)]
#[case::processor_port_selects_banks(BANKING)]
fn restored_machine_matches_uninterrupted_run(
    #[case] source: &str,
    #[values(VideoStandard::Pal, VideoStandard::Ntsc)] video: VideoStandard,
) {
    let options = Options {
        video,
        ..Options::default()
    };
    let initial = C64.start_with(source, &options);
    let mut stepped = initial.clone_boxed();
    let mut later = initial.clone_boxed();
    // The step is 4 lines and 5 cycles, so the snapshots cover the sprites' lines and all of a line.
    for time in (0..26).map(|index| video.frame_cycles() + 2_800 + index * 257) {
        stepped.run_until(time);
        let snapshot = stepped.snapshot();
        let end = 3 * video.frame_cycles();
        let mut expected = initial.clone_boxed();
        expected.run_until(end);
        for machine in [&mut initial.clone_boxed(), &mut later] {
            machine.restore(&snapshot);
            assert_eq!(compute_hash(&**machine), compute_hash(&*stepped));
            machine.run_until(end);
            assert!(state(&**machine) == state(&*expected), "restored at {time}");
            assert_eq!(machine.screen_text(), expected.screen_text());
            assert_eq!(compute_hash(&**machine), compute_hash(&*expected));
        }
    }
}

#[test]
fn sources_exercise_collisions_nmis_and_hle_delays() {
    let [sprites, timers, hle_calls] = [SPRITES, TIMERS, HLE_CALLS].map(|source| {
        let mut fixture = C64.start(source);
        fixture.write(0x2000, &[0; 0x200]);
        fixture.run_until(CYCLES_PER_FRAME + 6_000);
        fixture
    });
    for log in [0x2000, 0x2100] {
        assert_ne!(sprites.bytes(log, 0x100), [0; 0x100]);
    }
    assert!(BTreeSet::from_iter((0..200).map(|y| timers.pixel(-1, y))).len() > 8);
    assert!(hle_calls.is_in_firmware_delay());
}

#[rstest]
fn hash_is_independent_of_partitioning(
    #[values(SPRITES, TIMERS, HLE_CALLS, POLLING)] source: &str,
    #[values(2_500, 16_300)] start: u64,
) {
    let mut base = C64.start(source);
    base.run_until(CYCLES_PER_FRAME + start);
    let mut stepped = base.clone_boxed();
    let (snapshot, mut hashes) = (base.snapshot(), BTreeSet::new());
    for _ in 0..200 {
        stepped.step();
        base.restore(&snapshot);
        base.run_until(stepped.now().0);
        let hash = compute_hash(&*base);
        assert_eq!(hash, compute_hash(&*stepped), "at {:?}", base.beam());
        assert!(hashes.insert(hash), "two beam positions have one hash");
    }
}

/// The frame and the 50 Hz mains have the same relative phase every 6,842 frames.
#[test]
fn hash_repeats_when_beam_and_mains_phases_repeat() {
    let mut fixture = C64.run("sei; lda #$0b; sta $d011; sta $d418; lda #0; sta $dc0e; lda $d01e");
    fixture.run_frames(3);
    let (start, expected) = (fixture.now().0, compute_hash(&*fixture));
    fixture.run_until(start + CYCLES_PER_FRAME);
    assert_ne!(compute_hash(&*fixture), expected);
    fixture.run_until(start + 6_842 * CYCLES_PER_FRAME);
    assert_eq!(compute_hash(&*fixture), expected);
}

#[rstest]
#[case::ram_under_rom(|it: &mut Fixture| it.poke(0xE000, 0x42))]
#[case::colour_ram(|it: &mut Fixture| it.poke(0xDBFF, 5))]
#[case::raster_compare(|it: &mut Fixture| it.poke(0xD012, 99))]
#[case::timer_latch(|it: &mut Fixture| it.poke(0xDD06, 99))]
#[case::interrupt_mask(|it: &mut Fixture| it.poke(0xDD0D, 0x81))]
#[case::time_of_day_started(|it: &mut Fixture| it.poke(0xDC08, 0))]
#[case::sid_frequency(|it: &mut Fixture| it.poke(0xD400, 1))]
#[case::key(|it: &mut Fixture| it.press(&["A"], true))]
#[case::pending_nmi(|it: &mut Fixture| it.hold(&["Restore"], |_| {}))]
#[case::debug_cartridge(|it: &mut Fixture| it.enable_debug_cartridge())]
fn hidden_state_changes_hash_until_restored(#[case] change: fn(&mut Fixture)) {
    let mut fixture = C64.run("sei");
    let (snapshot, original) = (fixture.snapshot(), compute_hash(&*fixture));
    change(&mut fixture);
    assert_ne!(compute_hash(&*fixture), original);
    fixture.restore(&snapshot);
    assert_eq!(compute_hash(&*fixture), original);
}

#[test]
fn mappings_are_the_translations_under_all_port_settings() {
    let mut fixture = C64.start("");
    for address in (0..=0xFF00)
        .step_by(0x100)
        .flat_map(|page| [page, page + 2, page + 0xFF])
    {
        let translations = BTreeSet::from_iter((0x30..0x38).map(|port| {
            fixture.poke(1, port);
            let physical = fixture.translate(address, Access::Read);
            let is_memory = matches!(physical.memory, MemoryKind::Ram | MemoryKind::Firmware);
            let expected = is_memory.then(|| fixture.peek(address));
            assert_eq!(fixture.peek_physical(physical), expected);
            physical
        }));
        assert_eq!(fixture.list_mappings(address), Vec::from_iter(translations));
    }
}

#[test]
fn peek_physical_reads_ram_and_rom_under_devices() {
    let mut fixture = C64.start_with("", &with_roms(&[("characters", &[0x5A; 0x1000])]));
    for (address, value) in [(1, 0x34), (0xD020, 0x42), (1, 0x37)] {
        fixture.poke(address, value);
    }
    let peek = |memory, offset: u32| fixture.peek_physical(PhysicalAddress::new(memory, offset));
    assert_eq!(peek(MemoryKind::Ram, 0xD020), Some(0x42));
    assert_eq!(peek(MemoryKind::Firmware, 0xD020), Some(0x5A));
    assert_eq!(peek(MemoryKind::Firmware, 0xC000), None);
    assert_eq!(peek(MemoryKind::Ram, 0x1_0000), None);
}
