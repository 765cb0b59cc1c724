//! Each kind of hazard, and similar correct code that must not raise it.
//!
//! A line that ends in `; <- KIND` must raise that kind, and nothing else may be raised.

use beamcheck::hazards::{self, Hazard, Kind};
use beamcheck::machines::MODELS;
use beamcheck::{Program, ProgramOptions, Result, Session};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

mod allow;
#[path = "../support/crate_assets.rs"]
mod crate_assets;
mod firmware_data;

/// Statements may be separated by `|`, to keep these programs short.
fn start_with_hazards(machine: &str, source: &str) -> (Session, String) {
    let origin = match machine {
        "z80" | "spectrum48" | "spectrum128" => " org $8000",
        "einstein" | "cpm" => " org $100",
        "atari7800" => "* = $f000",
        _ if source.starts_with('*') => "",
        _ => "* = $1000",
    };
    let text = format!("{origin}\n{}\n", source.replace('|', "\n "));
    let mut session = Program::assemble(machine, &text).unwrap().start();
    session.watch_hazards();
    (session, text)
}

fn assert_annotated_hazards(machine: &str, source: &str, cycles: u64) -> Vec<Hazard> {
    let (mut session, text) = start_with_hazards(machine, source);
    session.set_exit_allowed(true);
    session.cycles(cycles).unwrap();
    let hazards = session.hazards();
    let annotated = (1..).zip(text.lines()).flat_map(|(number, line)| {
        line.split("<- ")
            .skip(1)
            .map(move |kind| (Some(number), kind.trim().to_owned()))
    });
    let mut expected: Vec<_> = annotated.collect();
    let mut raised: Vec<_> = hazards
        .iter()
        .map(|hazard| (hazard.line(), hazard.kind.to_string()))
        .collect();
    expected.sort();
    raised.sort();
    assert_eq!(raised, expected, "{:?}", hazards::to_errors(&hazards));
    hazards
}

/// A few thousand cycles that leave the stack alone.
macro_rules! delay {
    (z80) => {
        "ld b,200 | djnz $"
    };
    (6502) => {
        "ldy #0 | dey | dey | bne *-2 | dey | bne *-1"
    };
}

mod stack;
mod uninitialised;

#[rstest]
#[case::rom_write("spectrum48", " ld hl,$3FFF | ld (hl),a ; <- rom-write\n jr $")]
#[case::cartridge_write(
    "atari7800",
    "Start cld | ldx #$ff | txs | lda #7 | sta 1 | inc Count ; <- rom-write\n jmp *\nCount !byte 0\n* = $fffa\n !word Start, Start, Start"
)]
#[case::first_byte_of_ram("spectrum48", " ld hl,$4000 | ld (hl),a | jr $")]
#[case::ram_under_rom("c64", " sta $a000 | sta $fffe | jmp *")]
#[case::self_modifying_code("z80", "Main: ld a,0 | inc a | ld (Main+1),a | jr Main")]
#[case::off_the_end("z80", " nop | nop ; <- runaway")]
#[case::a_wild_jump("6502", " jmp $3000 ; <- runaway")]
#[case::a_wrong_return(
    "z80",
    " or a | jr nz,$ | inc a | ld hl,$7FF0 | push hl | ret ; <- runaway"
)]
#[case::a_return_with_an_empty_stack("z80", " nop | ret ; <- runaway")]
#[case::brk_with_no_vector("6502", " nop | brk ; <- runaway")]
#[case::copied_code("z80", " ld hl,$FE18 | ld ($9000),hl | jp $9000")]
#[case::into_a_gap_between_segments("z80", " nop | inc a ; <- runaway\n org $8100 | jr $")]
#[case::code_written_under_the_expansion_port(
    "c64",
    " sei | lda #$34 | sta 1 | lda #$60 | sta $de00 | jsr $de00 | lda #$37 | sta 1 | jmp *"
)]
#[case::code_written_under_the_expansion_port_earlier(
    "c64",
    " sei | lda #$34 | sta 1 | lda #$60 | sta $dfff | lda #$37 | sta 1 | lda #$34 | sta 1 | jsr $dfff | jmp *"
)]
#[case::unwritten_ram_under_a_chip(
    "c64",
    " sei | lda #$34 | sta 1 | lda #<Done | sta $fffe | lda #>Done | sta $ffff | jmp $d400 ; <- runaway\nDone jmp *"
)]
#[case::jam("6502", " nop | !byte 2 ; <- jam")]
#[case::an_undocumented_nop("6502", " !byte $82, 2 | jmp *")]
#[case::firmware_traps("c64", " lda #65 | jsr $ffd2 | jmp *")]
#[case::halt_after_di("spectrum48", " di | halt ; <- halt-forever")]
#[case::halt_with_no_source("cpm", " ei | halt ; <- halt-forever")]
#[case::halt_as_the_end_of_a_bare_program("z80", " ld a,5 | halt")]
#[case::halt_for_a_frame("spectrum48", "Main: di | ei | halt | jr Main")]
#[case::ending_through_firmware("cpm", " ld c,2 | ld e,65 | call 5 | jp 0")]
#[case::busy_firmware("einstein", "Main: di | rst 8 | db $B5 | jr Main")]
fn memory_and_halt_hazards_match_annotations(#[case] machine: &str, #[case] source: &str) {
    assert_annotated_hazards(machine, source, 300_000);
}

#[test]
fn fall_through_is_not_attributed_to_the_returning_interrupt() {
    let hazards = assert_annotated_hazards("spectrum48", " nop | halt ; <- runaway", 100_000);
    assert!(hazards[0].advice.contains("ran off its end"));
}

#[test]
fn a_hazard_has_its_first_cycle_and_its_count() {
    let source = " ld b,5\nNext: ld (0),a ; <- rom-write\n djnz Next | di | halt ; <- halt-forever";
    let hazards = assert_annotated_hazards("spectrum48", source, 500_000);
    let found: Vec<_> = hazards
        .iter()
        .map(|hazard| (hazard.address, hazard.first_cycle.0, hazard.count))
        .collect();
    assert_eq!(found, [(0x8002, 20, 5), (0x8008, 136, 1)]);
}

#[test]
fn after_many_rom_writes_another_instruction_is_still_found() {
    let source = " ld bc,12000
Next: ld (0),a ; <- rom-write
 dec bc | ld a,b | or c | jr nz,Next | ld (0),a ; <- rom-write
 jr $";
    let hazards = assert_annotated_hazards("spectrum48", source, 1_000_000);
    assert_eq!((hazards[0].count, hazards[1].count), (12_000, 1));
}

#[test]
fn copied_code_is_still_watched_after_a_runaway() {
    // It slides through two NOPs into `LD (0),A` and `JR $`.
    let source = " ld hl,Code | ld de,$9002 | ld bc,5 | ldir | jp $9000\nCode: ld (0),a | jr $";
    assert_eq!(
        list_kinds_after_frames("spectrum48", source),
        [Kind::Runaway, Kind::RomWrite]
    );
}

#[test]
fn a_lost_vram_write_gives_the_gap_and_a_slow_one_is_not_lost() {
    let source = |wait, annotation| {
        format!(
            " xor a | out (9),a | ld a,$40 | out (9),a\nMain: out (8),a{wait} | out (8),a{annotation}\n ex (sp),hl | ex (sp),hl | jr Main"
        )
    };
    let hazards =
        assert_annotated_hazards("einstein", &source("", " ; <- vram-write-lost"), 200_000);
    assert!(
        hazards[0]
            .message
            .ends_with("the gap is 11 cycles, and it needs 30"),
        "{}",
        hazards[0].message
    );
    assert_annotated_hazards(
        "einstein",
        &source(" | ld b,0 | nop | nop | nop", ""),
        200_000,
    );
}

fn list_kinds_after_frames(machine: &str, source: &str) -> Vec<Kind> {
    let (mut session, _) = start_with_hazards(machine, source);
    session.frames(5).unwrap();
    session.hazards().iter().map(|hazard| hazard.kind).collect()
}

#[rstest]
#[case(4, &[])]
#[case(5, &[Kind::SpriteDropped])]
fn fifth_sprite_on_a_line_is_dropped(#[case] sprites: u8, #[case] expected: &[Kind]) {
    // The sprites are adjacent and use pattern 65, one row of which is set first.
    let source = format!(
        " ld a,8 | out (9),a | ld a,$5A | out (9),a | out (8),a | ex (sp),hl | ex (sp),hl
 xor a | out (9),a | ld a,$7B | out (9),a | ld b,4*{sprites}+1 | ld hl,Table
Next: ld a,(hl) | inc hl | nop | out (8),a | djnz Next | jr $
Table: db {}$D0",
        String::from_iter((0..sprites).map(|sprite| format!("50,{},65,15,", 16 * sprite)))
    );
    assert_eq!(list_kinds_after_frames("einstein", &source), expected);
}

#[rstest]
#[case(3, &[])]
#[case(6, &[Kind::DmaOverrun])]
fn too_many_objects_overrun_dma(#[case] objects: u8, #[case] expected: &[Kind]) {
    // An object of 31 bytes costs 101 of the line's 454 clocks.
    let source = format!(
        "Start cld | ldx #$ff | txs | lda #7 | sta 1 | lda #>Zones | sta $2c | lda #<Zones | sta $30
Blank bit $28 | bpl Blank | lda #$40 | sta $3c | jmp *
Zones\n{}List\n{} !byte 0, 0\n* = $fffa\n !word Start, Start, Start",
        " !byte 15, >List, <List\n".repeat(20),
        " !byte 0, 1, $e0, 0\n".repeat(objects.into())
    );
    assert_eq!(list_kinds_after_frames("atari7800", &source), expected);
}

#[test]
fn hazards_after_the_second_of_a_kind_are_abridged() {
    let hazards = assert_annotated_hazards(
        "spectrum48",
        &(" ld (0),a ; <- rom-write\n".repeat(4) + " jr $"),
        1000,
    );
    let errors = hazards::to_errors(&hazards);
    assert_eq!(errors.len(), 2);
    assert!(errors[1].to_string().contains("also at line 4, line 5"));
}

#[rstest]
#[case::zexdoc("cpm", "iz80", "tests/res/zexdoc.com", None)]
#[case::dormann(
    "6502",
    "mos6502",
    "tests/assets/6502_functional_test.bin",
    Some("$400")
)]
fn cpu_exercisers_raise_no_hazards(
    #[case] machine: &str,
    #[case] package: &str,
    #[case] path: &str,
    #[case] entry: Option<&str>,
) -> Result<()> {
    let mut options = ProgramOptions::for_machine(machine)?;
    options.entry = entry.map(Into::into);
    let mut session =
        Program::from_binary(path, crate_assets::read_file(package, path), &options)?.start();
    session.watch_hazards();
    session.cycles(100_000_000)?;
    assert!(session.hazards().is_empty(), "{:?}", session.hazards());
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    /// Hazard detection and profiling together, on random code, neither panic nor change the run.
    #[test]
    fn monitors_do_not_affect_random_code(model in 0..MODELS.len(), bytes in prop::collection::vec(any::<u8>(), 4096)) {
        let mut options = ProgramOptions::for_machine(MODELS[model].name).unwrap();
        options.origin = Some(if MODELS[model].name == "atari7800" { 0xF000 } else { 0x8000 });
        // Without these, most programs would stop within a few instructions.
        let bytes = bytes.into_iter().map(|byte| if byte == 0x76 || byte & 0x0F == 2 { 0x48 } else { byte });
        let Ok(program) = Program::from_binary("random.bin", bytes.collect(), &options) else { return Ok(()) };
        let (mut plain, mut watched) = (program.start(), program.start());
        watched.watch_hazards();
        let (result, profile) = watched.profiled(|session| session.cycles(100_000));
        prop_assert_eq!(result.is_ok(), plain.cycles(100_000).is_ok());
        prop_assert_eq!((watched.now(), watched.machine().cpu()), (plain.now(), plain.machine().cpu()));
        let own: u64 = profile.routines.iter().map(|routine| routine.own).sum();
        prop_assert_eq!(own + profile.waiting, profile.cycles);
        prop_assert!(watched.hazards().iter().all(|hazard| hazard.count > 0 && hazard.first_cycle <= watched.now()));
    }
}
