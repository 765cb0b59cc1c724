//! Snapshots, restoring in place, and the state hash, on every machine.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use beamcheck_machines::{Cycles, Machine};
use proptest::prelude::*;
use rstest::rstest;

use crate::fixture::{
    ATARI7800, BARE_6502, BARE_Z80, C64, CPM, EINSTEIN, SPECTRUM, SPECTRUM128, Target,
};
use crate::machine_ext::MachineExt;
use crate::random::{config, state};

/// Each program changes RAM, video memory and video registers throughout every frame.
const SPECTRUM_PROGRAM: &str = "ld hl,$4000
    Loop: ld a,r; ld (hl),a; out ($FE),a; ld de,37; add hl,de; ld a,h; cp $5B; jr c,Loop
    ld a,'A'; rst $10; ld a,8; rst $10; ld h,$40; jr Loop";
const SPECTRUM128_PROGRAM: &str = "ld hl,$C000
    Loop: ld a,r; and $0F; or $10; ld bc,$7FFD; out (c),a; add a,(hl); ld (hl),a; out ($FE),a; inc hl
    ld b,$FF; and $0F; out (c),a; in a,(c); inc a; ld b,$BF; out (c),a; ld ($5800),a
    ld de,37; add hl,de; ld a,h; cp $DB; jr c,Loop; ld h,$C0; jr Loop";
const EINSTEIN_PROGRAM: &str = "ld hl,0
    Loop: ld a,l; out (9),a; ld a,h; and $3F; or $40; out (9),a; ld a,r; out (8),a; out (8),a
    out (9),a; ld a,$87; out (9),a; in a,(9); ld ($9000),a; ld de,$0BB9; add hl,de; jr Loop";
const C64_PROGRAM: &str = "lda #$ff; sta $d015; sta $d01d
    Loop inx; txa; eor $d012; sta $0400,x; sta $d800,x; sta $d020; sta $07f8; sta $d002; sta $d003
    lda $d01e; eor $d01f; eor $dc04; sta $d001; sta $d000; sta $d021; jmp Loop";
const ATARI7800_PROGRAM: &str = "ldx #0
    Zones lda #15; sta $1800,x; lda #$19; sta $1801,x; lda #0; sta $1802,x; inx; inx; inx; cpx #60; bne Zones
    lda #$30; sta $1901; lda #$1a; sta $1902; lda #$18; sta $2c; lda #$40; sta $3c
    Loop inx; stx $1903; stx $20; lda $284; sta $1a00,x; sta $25; sta $2100,x; stx $295; jmp Loop";
const Z80_PROGRAM: &str = "Loop: ld a,r; inc l; ld h,$90; ld (hl),a; jr Loop";
const MOS6502_PROGRAM: &str = "Loop inx; adc #7; sta $9000,x; jmp Loop";

pub fn compute_hash(machine: &dyn Machine) -> u64 {
    let mut hasher = DefaultHasher::new();
    machine.hash_state(&mut hasher);
    hasher.finish()
}

fn run_to_frame_end(machine: &mut (dyn Machine + 'static)) {
    match machine.frame_end() {
        Some(_) => machine.run_frames(1),
        None => machine.run_for(1000),
    }
}

#[rstest]
#[case(SPECTRUM, SPECTRUM_PROGRAM)]
#[case(SPECTRUM128, SPECTRUM128_PROGRAM)]
#[case(EINSTEIN, EINSTEIN_PROGRAM)]
#[case(C64, C64_PROGRAM)]
#[case(ATARI7800, ATARI7800_PROGRAM)]
#[case(BARE_Z80, Z80_PROGRAM)]
#[case(CPM, Z80_PROGRAM)]
#[case(BARE_6502, MOS6502_PROGRAM)]
fn a_restored_machine_gives_the_frames_of_one_that_never_stopped(
    #[case] target: Target,
    #[case] source: &str,
) {
    let booted = target.start(source);
    proptest!(config(24), |(saved_at in 1..200_000_u64, diverged_at in 1..300_000_u64)| {
        let mut reference = booted.clone_boxed();
        reference.run_until(saved_at);

        let mut saved = booted.clone_boxed();
        saved.run_until(saved_at / 2);
        saved.run_until(saved_at);
        let mut restored = booted.clone_boxed();
        restored.poke(target.origin ^ 0x2040, 0x5A);
        restored.run(Cycles(diverged_at), None);
        let mut snapshot = saved.snapshot();
        if diverged_at % 2 == 0 {
            let size = snapshot.compress(&booted.snapshot().into_base());
            prop_assert!(size < 40_000, "{} bytes", size);
        }
        restored.restore(&snapshot);
        prop_assert_eq!(compute_hash(&*restored), compute_hash(&*reference));

        // The frame in progress holds pixels from before the restore.
        for frame in 0..4 {
            run_to_frame_end(&mut *reference);
            run_to_frame_end(&mut *restored);
            prop_assert_eq!(compute_hash(&*restored), compute_hash(&*reference));
            prop_assert!(frame == 0 || state(&*restored) == state(&*reference), "frame {}", frame);
        }
    });
}

/// Each delay loop is long enough to be skipped, apart from the last, which tests another pair.
const EINSTEIN_DELAYS: &str = "Loop: ld a,r; ld b,a; ld d,a; ld h,a
    One: dec bc; ld a,b; or c; jr nz,One; push af; ld a,r; push af
    Two: dec de; ld a,e; or d; jp nz,Two; in a,(9); ld de,900
    Three: dec hl; ld a,h; or l; jr nz,Three; ld bc,$300; ld e,0
    Four: dec bc; ld a,b; or e; jr nz,Four; jr Loop";
/// Sprites move over the text, and are off in some lines.
const C64_COLLISIONS: &str =
    "lda #3; sta $d015; lda #$41; sta $07f8; sta $07f9; sta $d003; sta $d002
    Loop inx; txa; sta $1040,x; sta $0400,x; sta $0500,x; lda $d01e; adc $d01f; adc $02; sta $02
    lda $dc04; and #$7f; sta $d000; lda $dc05; adc #40; sta $d001; jmp Loop";

/// Each pass waits for two lines, and then changes the sprites, the scrolling, the border and the I flag.
const C64_WAITS: &str =
    "Loop lda $dc04; eor $d01f; eor $d01e; adc $02; sta $02; tax; - cmp $d012; bne -
    and #$0b; sta $d015; sta $d010; stx $d007; stx $d001; lda #$68; sta $d006; stx $07fb; stx $0427
    lda $dc05; eor $02; and #$2f; ora #$10; sta $d011; lsr; sta $d016; inc $d003
    Wait lda $d012; cmp #0; bne Wait; sei; txa; bmi Loop; cli; jmp Loop";

#[rstest]
#[case(SPECTRUM, SPECTRUM_PROGRAM)]
#[case(SPECTRUM128, SPECTRUM128_PROGRAM)]
#[case(EINSTEIN, EINSTEIN_PROGRAM)]
#[case(EINSTEIN, EINSTEIN_DELAYS)]
#[case(C64, C64_WAITS)]
#[case(C64, C64_PROGRAM)]
#[case(C64, C64_COLLISIONS)]
#[case(ATARI7800, ATARI7800_PROGRAM)]
fn disabling_rendering_changes_only_the_framebuffer(#[case] target: Target, #[case] source: &str) {
    let booted = target.start(source);
    proptest!(config(8), |(lengths in prop::collection::vec(1..60_000_u64, 1..80))| {
        let (mut reference, mut unrendered) = (booted.clone_boxed(), booted.clone_boxed());
        unrendered.disable_rendering();
        for length in lengths {
            let end = reference.now() + Cycles(length);
            prop_assert_eq!(unrendered.run(end, None), reference.run(end, None));
            let mut expected = reference.clone_boxed();
            expected.disable_rendering();
            prop_assert_eq!(unrendered.now(), expected.now());
            prop_assert_eq!(compute_hash(&*unrendered), compute_hash(&*expected));
        }
    });
}

/// Runs of under 1,024 clocks never skip the loop. Each zone asks for an interrupt or does not.
#[rstest]
fn skipping_the_7800s_idle_loop_is_unobservable(
    #[values("$0f", "$8f", "$82")] zone: &str,
    #[values("0", "$80")] a: &str,
) {
    let source = format!(
        "ldx #0; Zones lda #{zone}; sta $1800,x; lda #$19; sta $1801,x; lda #0; sta $1802,x; inx; inx; inx; cpx #255; bne Zones
        lda #$30; sta $1901; lda #$1a; sta $1902; lda #$18; sta $2c; lda #$40; sta $3c; lda #7; sta $01; sei; cld; ldx #$ff; txs
        Loop lda #{a}; Shown bit $28; bmi Shown; Blank bit $28; bpl Blank; inc $80; lda $284; sta $1903; jmp Loop
        Nmi inc $81; rti; * = $fffa; !word Nmi, $f000; * = $f800"
    );
    let booted = ATARI7800.start(&source);
    proptest!(config(8), |(lengths in prop::collection::vec(1..90_000_u64, 1..6))| {
        let (mut whole, mut stepped) = (booted.clone_boxed(), booted.clone_boxed());
        for length in lengths {
            let end = whole.now() + Cycles(length);
            whole.run(end, None);
            while stepped.now() < end {
                stepped.run(end.min(stepped.now() + Cycles(100)), None);
            }
            prop_assert_eq!(compute_hash(&*whole), compute_hash(&*stepped));
            prop_assert!(state(&*whole) == state(&*stepped));
        }
    });
}

#[rstest]
fn the_hash_covers_ram_and_registers(
    #[values(
        BARE_Z80,
        BARE_6502,
        CPM,
        EINSTEIN,
        SPECTRUM,
        SPECTRUM128,
        C64,
        ATARI7800
    )]
    target: Target,
) {
    let mut fixture = target.start("nop");
    let mut hashes = HashSet::from([compute_hash(&*fixture)]);
    let address = if target.model().name == "atari7800" {
        0x2000
    } else {
        0x9000
    };
    fixture.poke(address, 0x5A);
    hashes.insert(compute_hash(&*fixture));
    fixture.set_register("A", 0x5A);
    hashes.insert(compute_hash(&*fixture));
    assert_eq!(hashes.len(), 3);
}

/// Each program comes to `Loop` in a state that it has been in before.
#[rstest]
#[case(BARE_6502, "Loop jmp Loop")]
#[case(BARE_Z80, "Loop: xor a; ld r,a; jr Loop")]
#[case(
    ATARI7800,
    "Loop nop; Shown bit $28; bmi Shown; Blank bit $28; bpl Blank; sta $24; sta $297; jmp Loop"
)]
fn the_hash_ignores_absolute_time(#[case] target: Target, #[case] source: &str) {
    let mut fixture = target.start(source);
    let mut hashes = HashSet::new();
    for _ in 0..20 {
        fixture.until("Loop");
        hashes.insert(compute_hash(&*fixture));
    }
    assert!(hashes.len() < 10, "{} states", hashes.len());
}
