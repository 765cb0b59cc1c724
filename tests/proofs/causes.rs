//! Fault localisation on routines with one seeded bug each, on the line marked `SEEDED`.

use beamcheck::proof::{Cause, ProofReport};
use beamcheck::scenario::Scenario;
use beamcheck::{Program, Proof};
use rstest::rstest;

/// Proves the routine in `code` for `inputs`, which are separated by `;`. Lines end at `|`, and a
/// `.` starts a label.
fn prove(machine: &str, code: &str, inputs: &str, postcondition: &str) -> ProofReport {
    let header = match machine {
        "z80" => " org $8000\nStart: halt\nRoutine:\n",
        _ => "* = $1000\nStart jmp Start\nRoutine\n",
    };
    let source = format!(
        "{header} {}\n",
        code.replace("| .", "\n").replace('|', "\n")
    );
    let session = Program::assemble(machine, &source).unwrap().start();
    let proof = inputs
        .split(';')
        .fold(Proof::of("Routine"), |proof, input| {
            match input.split_once(" in ") {
                Some((name, range)) => proof.for_range(name.trim(), range),
                None => proof.for_all(input.trim()),
            }
        });
    proof.expect(postcondition).run(&session).unwrap()
}

fn get_line(cause: &Cause) -> &str {
    let span = cause.source_span.as_ref().unwrap();
    span.file().text().lines().nth(span.line() - 1).unwrap()
}

/// Whether the largest group of counterexamples shows the seeded line.
fn shows_seeded_line(report: &ProofReport) -> bool {
    for (index, group) in report.groups.iter().enumerate() {
        assert!(group.causes.len() <= 3);
        for cause in &group.causes {
            println!("group {index}: {} <- {}", get_line(cause), cause.text);
        }
    }
    (report.groups[0].causes.iter()).any(|cause| get_line(cause).contains("SEEDED"))
}

#[rstest]
#[case("6502-gravity", true)]
#[case("6502-mul8", true)]
#[case("z80-bcd-score", true)]
#[case("z80-box16", true)]
fn game_routine_shows_its_seeded_line(#[case] routine: &str, #[case] is_shown: bool) {
    let scenario =
        Scenario::load(format!("tests/proofs/routines/{routine}/scenario.toml")).unwrap();
    let (session, proof) = scenario.proof("spec").unwrap();
    assert_eq!(shows_seeded_line(&proof.run(&session).unwrap()), is_shown);
}

/// A part of the inputs of `z80-mul16`, whose whole proof is too long for a test.
#[test]
fn game_routine_of_multiplication_shows_its_seeded_line() {
    let source = include_str!("routines/z80-mul16/routine.asm");
    let session = Program::assemble("z80", source).unwrap().start();
    let proof = Proof::of("Mul16")
        .for_range("BC", "$FFF8..=$FFFF")
        .for_range("DE", "0..1024");
    let report = proof
        .expect("after(DE) * 65536 + HL == BC * DE")
        .run(&session);
    assert!(shows_seeded_line(&report.unwrap()));
}

/// `z80-ship-vs-3` with few values of Y, which makes its proof quick.
#[test]
fn game_routine_of_three_enemies_shows_its_seeded_line() {
    let source = include_str!("routines/z80-ship-vs-3/routine.asm");
    let session = Program::assemble("z80", source).unwrap().start();
    let proof = (Proof::of("AnyHit")
        .for_all("ShipX")
        .for_all("Foes[0..6 step 2]"))
    .for_range("ShipY", "0, 100")
    .for_range("Foes[1..6 step 2]", "0, 100")
    .expect(
        "CF == any(i in 0..3, abs(ShipX - Foes[2 * i]) < 8 && abs(ShipY - Foes[2 * i + 1]) < 8)",
    );
    assert!(shows_seeded_line(&proof.run(&session).unwrap()));
}

#[test]
fn carry_into_the_next_byte_is_not_blamed() {
    // Only sums that carry out of the low byte reach the wrong constant.
    let code = "clc | lda $10 | adc #200 | sta $12 | lda #0 | adc #0 | beq Done | lda #2 | ldx #1 | .Done sta $13 | rts";
    let report = prove("6502", code, "byte($10)", "word($12) == byte($10) + 200");
    let lines = Vec::from_iter(report.groups[0].causes.iter().map(get_line));
    assert!(
        lines.iter().any(|line| line.trim() == "lda #2"),
        "{lines:?}"
    );
    assert!(!lines.iter().any(|line| line.contains("adc")), "{lines:?}");
}

#[test]
fn wrong_table_entry_is_blamed_as_data() {
    let code = "lda Squares,x | rts | .Squares !byte 0, 1, 4, 9, 17, 25";
    let report = prove("6502", code, "X in 0..6", "after(A) == X * X");
    let [cause] = &report.groups[0].causes[..] else {
        panic!("{:?}", report.groups[0].causes);
    };
    assert_eq!(
        cause.text,
        "the data at $100B (Squares+4) is $11: with $10, every input tried passes"
    );
}

#[test]
fn data_that_the_postcondition_reads_is_not_changed() {
    let code = "clc | adc Step | clc | adc Step | rts | .Step !byte 3";
    let report = prove("6502", code, "A in 0..100", "after(A) == A + after(Step)");
    let lines = Vec::from_iter(report.groups[0].causes.iter().map(get_line));
    assert!(
        !lines.is_empty() && !lines.iter().any(|line| line.contains("!byte")),
        "{lines:?}"
    );
}

#[test]
fn no_line_is_shown_without_evidence() {
    let report = prove(
        "z80",
        "ld a,b | add a,c | ret",
        "B; C",
        "after(A) == (B * C + 77) % 256",
    );
    assert!(
        report.groups.iter().all(|group| group.causes.is_empty()),
        "{:?}",
        report.groups
    );
}

/// The cases with `false` are known misses.
#[rstest]
#[case::average_loses_the_carry(
    "z80",
    "ld a,b | add a,c | srl a ; SEEDED | ret",
    "B; C",
    "after(A) == (B + C) / 2",
    true
)]
#[case::maximum_has_the_wrong_condition(
    "z80",
    "ld a,b | cp c | jr nc,Second | ld a,c | .Second: cp d | ret c ; SEEDED | ld a,d | ret",
    "B; C; D",
    "after(A) == max(B, max(C, D))",
    true
)]
#[case::sum_drops_the_carry_between_bytes(
    "z80",
    "ld a,l | add a,e | ld l,a | ld a,h | add a,d ; SEEDED | ld h,a | ret",
    "HL; DE",
    "after(HL) == (HL + DE) % 65536",
    true
)]
#[case::index_crosses_a_page(
    "z80",
    "ld hl,$90F0 | add a,l ; SEEDED | ld l,a | ret",
    "A in 0..64",
    "after(HL) == $90F0 + A",
    true
)]
#[case::subtraction_after_a_comparison(
    "z80",
    "cp 10 | sbc hl,de ; SEEDED | ret",
    "A; HL; DE",
    "after(HL) == (HL + 65536 - DE) % 65536",
    false
)]
#[case::division_loses_the_ninth_bit(
    "z80",
    "xor a | ld b,16 | .Loop: add hl,hl | rla ; SEEDED | cp c | jr c,Skip | sub c | inc l | .Skip: djnz Loop | ret",
    "HL; C in 1..=255",
    "after(HL) == HL / C",
    true
)]
#[case::bit_count_has_too_few_iterations(
    "z80",
    "ld c,0 | ld b,7 ; SEEDED | .Loop: rra | jr nc,Skip | inc c | .Skip: djnz Loop | ret",
    "A; CF",
    "after(C) == sum(i in 0..8, (A >> i) & 1)",
    true
)]
#[case::screen_row_has_the_wrong_mask(
    "z80",
    "ld a,b | and 7 | or $40 | ld h,a | ld a,b | rra | rra | rra | and $10 ; SEEDED | or h | ld h,a | ret",
    "B in 0..192; CF",
    "after(H) == $40 + B % 8 + B / 64 * 8",
    true
)]
#[case::second_sum_lacks_clc(
    "6502",
    "lda $10 | cmp #100 | bcc Small | lda #100 | .Small adc #8 ; SEEDED | rts",
    "byte($10)",
    "after(A) == min(byte($10), 100) + 8",
    true
)]
#[case::clamp_is_off_by_one(
    "6502",
    "cmp #201 | bcc Done | lda #199 ; SEEDED | .Done rts",
    "A",
    "after(A) == min(A, 200)",
    true
)]
#[case::signed_minimum_ignores_overflow(
    "6502",
    "lda $10 | sec | sbc $11 ; SEEDED | bmi First | lda $11 | rts | .First lda $10 | rts",
    "byte($10); byte($11)",
    "signed(after(A)) == min(signed(byte($10)), signed(byte($11)))",
    true
)]
#[case::times_ten_loses_a_bit(
    "6502",
    "lda #0 | sta $13 | lda $10 | asl ; SEEDED | asl | rol $13 | clc | adc $10 | bcc Low | inc $13 | .Low asl | rol $13 | sta $12 | rts",
    "byte($10)",
    "word($12) == 10 * byte($10)",
    true
)]
#[case::high_byte_has_the_wrong_address(
    "6502",
    "sec | lda $10 | sbc $12 | sta $14 | lda $11 | sbc $12 ; SEEDED | sta $15 | rts",
    "word($10); word($12)",
    "word($14) == (word($10) + 65536 - word($12)) % 65536",
    true
)]
#[case::table_of_masks_has_a_wrong_entry(
    "6502",
    "txa | and #7 | tay | lda Masks,y | rts | .Masks !byte 1, 2, 4 | !byte 8, 16, 30 ; SEEDED | !byte 64, 128",
    "X",
    "after(A) == 1 << (X % 8)",
    true
)]
#[case::decrement_tests_after_the_wrap(
    "6502",
    "dec $10 | bne Done ; SEEDED | dec $11 | .Done rts",
    "word($10)",
    "after(word($10)) == (word($10) + 65535) % 65536",
    false
)]
#[case::health_underflows(
    "6502",
    "lda $10 | sec | sbc $11 ; SEEDED | cmp #100 | bcc Store | lda #100 | .Store sta $10 | rts",
    "byte($10); byte($11)",
    "after(byte($10)) == max(0, min(100, byte($10) - byte($11)))",
    true
)]
fn seeded_line_is_shown(
    #[case] machine: &str,
    #[case] code: &str,
    #[case] inputs: &str,
    #[case] postcondition: &str,
    #[case] is_shown: bool,
) {
    let report = prove(machine, code, inputs, postcondition);
    assert_eq!(shows_seeded_line(&report), is_shown);
}
