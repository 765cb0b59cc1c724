//! No call raises a hazard, and no uninitialised byte decides a result.

use beamcheck::hazards::Kind;
use beamcheck::{Cycles, Proof};
use rstest::rstest;

use crate::support::*;

#[rstest]
#[case::rom_write("spectrum48", "ld (0),a | ret", Some(Kind::RomWrite))]
#[case::paging_write(
    "spectrum48",
    "ld bc,$7FFD | ld a,$13 | out (c),a | ret",
    Some(Kind::PagingWrite)
)]
#[case::firmware_data(
    "spectrum48",
    "ld a,($1234) | or a | ret z | ret",
    Some(Kind::FirmwareData)
)]
#[case::uninitialised_branch(
    "z80",
    "ld a,($9000) | or a | ret z | ret",
    Some(Kind::UninitialisedRead)
)]
#[case::uninitialised_copy("z80", "ld a,($9000) | ld ($9001),a | ret", None)]
#[case::written_first("z80", "ld ($9000),a | ld a,($9000) | or a | ret z | ret", None)]
#[case::lost_vram_write(
    "einstein",
    "out (8),a | out (8),a | out (8),a | out (8),a | out (8),a | ret",
    Some(Kind::VramWriteLost)
)]
#[case::runaway("z80", "ld a,$C9 | ld ($9004),a | jp $9000", Some(Kind::Runaway))]
#[case::stack_overwrite(
    "z80",
    "ld (Back+1),sp | ld sp,Two+5 | call Deep\nBack: ld sp,0 | ret\nDeep: push af | push af | pop af | pop af | ret",
    Some(Kind::StackOverwrite)
)]
fn a_hazard_is_found_for_one_input_in_65536(
    #[case] machine: &str,
    #[case] rare: &str,
    #[case] expected: Option<Kind>,
) {
    let program = assemble(machine, "di", &format!("{Z80_RARELY} | {rare}"));
    let session = start_session(&program, 20_000);
    let report = for_all("B C").cross_check(&session).unwrap();
    let kinds = Vec::from_iter(report.hazards.iter().map(|hazard| hazard.kind));
    assert_eq!(kinds.first(), expected.as_ref());
    assert_eq!(report.is_proved(), expected.is_none());
    if let Some(kind) = expected {
        let error = report.require().unwrap_err().to_string();
        assert!(error.contains("the input was B=18 C=52"), "{error}");
        for proof in [
            for_all("B C").allow(kind.to_string().as_str()),
            for_all("B C").ignore_hazards(),
        ] {
            assert!(proof.cross_check(&session).unwrap().is_proved());
        }
    }
}

/// No instruction is executed only by the inputs that raise the hazard.
#[rstest]
#[case::pointer_into_rom("spectrum48", for_all("").for_range("HL", "$3FFF..=$5000"), "dec hl | ld a,h | cpl | xor $80 | and $7F | ld h,a | ld (hl),a | ret", Kind::RomWrite)]
#[case::index_past_a_table("z80", for_all("").for_range("L", "0..=2"), "ld h,0 | ld de,One | add hl,de | ld a,(hl) | or a | ret z | ret", Kind::UninitialisedRead)]
#[case::mask_from_an_input(
    "z80",
    for_all("C"),
    "ld a,($9000) | and c | ret z | ret",
    Kind::UninitialisedRead
)]
#[case::result_without_a_branch("z80", for_all("A").expect("after(A) == A"), "ld hl,$9000 | add a,(hl) | ret", Kind::UninitialisedRead)]
#[case::result_never_stored("z80", for_all("A").expect("byte($9000) == A"), "or a | ret z | ld ($9000),a | ret", Kind::UninitialisedRead)]
#[case::port_from_an_input("spectrum48", for_all("").for_range("B", "0..=255"), "ld a,b | cpl | ld b,a | ld c,$FD | ld a,$13 | out (c),a | ret", Kind::PagingWrite)]
#[case::index_past_the_rom_filler("spectrum48", for_all("").for_range("L", "0..=255"), "ld a,l | cpl | ld l,a | ld h,0 | ld de,$386D | add hl,de | ld a,(hl) | or a | ret z | ret", Kind::FirmwareData)]
#[case::kernal_table(
    "c64",
    for_all("X"),
    "lda $E4E8,x | beq Out\nOut rts",
    Kind::FirmwareData
)]
#[case::beside_a_chip("c64", for_all("").for_range("X", "0..=1"), "lda $D012 | lda One,x | beq Out\nOut rts", Kind::UninitialisedRead)]
#[case::chip_value(
    "atari7800",
    for_all("A"),
    "ldx #7 | stx 1 | sta 1 | rts",
    Kind::Unmodelled
)]
#[case::never_returning("c64", for_all("A").limit(Cycles(1000)), "!byte 2", Kind::Jam)]
fn a_hazard_that_depends_only_on_data_is_found(
    #[case] machine: &str,
    #[case] proof: Proof,
    #[case] body: &str,
    #[case] expected: Kind,
) {
    let report = prove(machine, body, proof);
    let kinds = Vec::from_iter(report.hazards.iter().map(|hazard| hazard.kind));
    assert_eq!(kinds, [expected]);
    assert!(!report.is_proved());
}

#[test]
fn an_allowance_covers_only_the_addresses_that_it_names() {
    let is_proved = |range| {
        let proof = for_all("").for_range("HL", range);
        let proof = proof.allow("rom-write of $0000..$00FF");
        prove("spectrum48", "ld (hl),a | ret", proof).is_proved()
    };
    assert_eq!(["0..=$FF", "0..=$100"].map(is_proved), [true, false]);
}

#[test]
fn garbage_that_a_multiplication_shifts_out_is_no_hazard() {
    let body = "sta $F0 | stx $F1 | lda #0 | ldx #8\nLoop lsr $F0 | bcc Skip | clc | adc $F1\n\
        Skip ror | ror $F2 | dex | bne Loop | rts";
    let proof = for_all("A X").expect("after(A) * 256 + byte($F2) == A * X");
    let report = prove("6502", body, proof);
    assert_eq!(report.summary(), "proved for all 65,536 inputs");
}

#[test]
fn session_without_hazard_detection_reports_unchecked_memory() {
    let program = assemble(
        "z80",
        "xor a | ld ($9000),a",
        "ld a,($9000) | or a | ret z | ret",
    );
    let mut session = program.start();
    session.until("Idle").unwrap();
    let report = for_all("B").cross_check(&session).unwrap();
    assert!(report.is_proved() && report.caveats[0].contains("watch_hazards"));
}

/// None of the fallback's sample values is $42.
#[test]
fn one_value_of_an_uninitialised_byte_decides_the_proof() {
    let proof = for_all("A").expect("after(A) != $42");
    let report = prove("z80", "ld a,($9000) | ret", proof);
    assert_eq!(report.counterexamples, 0);
    let error = report.require().unwrap_err().to_string();
    assert!(error.contains("nothing has written $9000"), "{error}");
}

#[test]
fn a_hazard_is_found_for_one_input_in_2_to_the_64() {
    let body = "ld bc,$1234 | or a | sbc hl,bc | ret nz | ex de,hl | sbc hl,bc | ret nz \
        | push ix | pop hl | sbc hl,bc | ret nz | push iy | pop hl | sbc hl,bc | ret nz | ld (0),a | ret";
    let session = start_session(&assemble("spectrum48", "di", body), 100);
    let error = for_all("HL DE IX IY")
        .run(&session)
        .unwrap()
        .require()
        .unwrap_err();
    assert!(error.to_string().contains("rom-write"), "{error}");
}
