//! `uninitialised-read`.

use beamcheck::Result;
use rstest::rstest;

use super::{assert_annotated_hazards, start_with_hazards};
use crate::project::Project;

#[rstest]
#[case::a_branch(
    "z80",
    " ld a,($9000) ; <- uninitialised-read\n or a | jr z,Done\nDone: jr $"
)]
#[case::a_port(
    "z80",
    " ld a,($9000) ; <- uninitialised-read\n ld b,a | xor a | ld a,b | out (1),a | jr $"
)]
#[case::a_chip_register("c64", " ldx $c000 ; <- uninitialised-read\n stx $d020 | jmp *")]
#[case::a_counter(
    "6502",
    " inc $10 ; <- uninitialised-read\n lda #1 | lda $10 | bne Done\nDone jmp *"
)]
#[case::through_memory_much_later("z80", concat!(" ld a,($9000) ; <- uninitialised-read
 ld (Copy),a | xor a | ", delay!(z80), "| ld a,(Copy) | dec a | jr z,Done\nDone: jr $\nCopy: db 0"))]
#[case::through_a_pointer(
    "6502",
    " lda #$20 | sta $10 | sta $11 | ldy #0 | lda ($10),y ; <- uninitialised-read\n beq Done\nDone jmp *"
)]
#[case::the_unwritten_half_of_a_word(
    "z80",
    " xor a | ld ($9000),a | ld hl,($9000) ; <- uninitialised-read\n dec h | jr z,Done\nDone: jr $"
)]
#[case::ram_under_a_rom(
    "c64",
    " sei | lda #$35 | sta 1 | lda $e000 ; <- uninitialised-read\n beq Done\nDone jmp *"
)]
#[case::ram_under_a_rom_that_was_read(
    "c64",
    " sei | lda $fffe | lda #$35 | sta 1 | lda $fffe ; <- uninitialised-read\n beq Done\nDone jmp *"
)]
#[case::ram_under_a_chip_that_was_written(
    "c64",
    " sei | sta $d020 | lda #$34 | sta 1 | lda #$37 | sta 1 | sta $d020 | lda #$34 | sta 1
 lda $d020 ; <- uninitialised-read\n beq Done\nDone jmp *"
)]
#[case::held_in_a_register_for_long(
    "z80",
    " ld a,($9000) ; <- uninitialised-read
 ld e,a | ld bc,9000\nWait: dec bc | ld a,b | or c | jr nz,Wait | dec e | jr z,Done\nDone: jr $"
)]
#[case::at_the_end_of_a_long_copy(
    "z80",
    " ld hl,$9000 | ld de,$C000 | ld bc,9000 | ldir ; <- uninitialised-read
 ld a,($C000+8999) | or a | jr z,Done\nDone: jr $"
)]
#[case::in_a_bank_that_was_paged_out(
    "spectrum128",
    " di | ld sp,$BF00 | ld bc,$7FFD | ld a,$11 | out (c),a | ld a,($9000) ; <- uninitialised-read
 ld ($C000),a | ld a,$13 | out (c),a | ld ($C000),a | ld a,$11 | out (c),a
 ld a,($C000) | or a | jr z,Done\nDone: jr $"
)]
#[case::copied_by_one_ldi(
    "z80",
    " ld hl,$9000 | ld de,Copy | ldi ; <- uninitialised-read
 ld a,(Copy) | or a | jr z,Done\nDone: jr $\nCopy: db 0"
)]
#[case::beside_another_that_was_reported(
    "z80",
    " ld bc,($9000) ; <- uninitialised-read
 ld de,($9002) ; <- uninitialised-read\n dec b | jr z,Next\nNext: dec d | jr z,Done\nDone: jr $"
)]
#[case::patched_into_an_operand(
    "6502",
    " lda $10 ; <- uninitialised-read
 sta Load+1 | lda #0 | nop\nLoad ldx #0 | beq Done\nDone jmp *"
)]
#[case::a_pointer_for_a_write(
    "6502",
    " ldy #0 | tya | sty $10 | sta ($10),y ; <- uninitialised-read\n jmp *"
)]
#[case::half_of_a_pointer_for_a_read(
    "6502",
    " ldy #0 | lda #$10 | sta $11 | lda ($10),y ; <- uninitialised-read\n beq Done\nDone jmp *"
)]
#[case::a_flag_across_interrupts(
    "c64",
    " lda $c000 ; <- uninitialised-read
 lsr | lda #0 | ldx #40\nWait dey | bne Wait | dex | bne Wait | bcc Done\nDone jmp *"
)]
#[case::a_register_across_a_halt(
    "spectrum48",
    " ld de,($9000) ; <- uninitialised-read\n halt | halt | dec e | jr z,Done\nDone: jr $"
)]
#[case::printed_by_firmware(
    "cpm",
    " ld de,($9000) ; <- uninitialised-read\n ld c,2 | call 5 | jr $"
)]
#[case::preserved_by_firmware(
    "c64",
    " ldx $c000 ; <- uninitialised-read\n lda #65 | jsr $ffd2 | dex | beq Done\nDone jmp *"
)]
#[case::printed_by_firmware(
    "c64",
    " lda $c000 ; <- uninitialised-read\n and #1 | ora #64 | jsr $ffd2 | jmp *"
)]
#[case::kept_by_firmware(
    "c64",
    " ldx $c000 ; <- uninitialised-read\n lda #147 | jsr $ffd2 | stx $d020 | jmp *"
)]
#[case::ignored_by_firmware("c64", " ldx $c000 | lda #65 | jsr $ffd2 | jmp *")]
#[case::written_first("z80", " ld ($9000),a | ld a,($9000) | or a | jr z,Done\nDone: jr $")]
#[case::the_written_half_of_a_word(
    "z80",
    " ld ($9000),a | ld hl,($9000) | dec l | jr z,Done\nDone: jr $"
)]
#[case::the_written_half_of_a_pop(
    "z80",
    " ld ($9000),a | ld sp,$9000 | pop bc | dec c | jr z,Done\nDone: jr $"
)]
#[case::saved_and_restored(
    "z80",
    " ld a,($9000) | push af | ld a,1 | ld ($9000),a | dec a | jr z,Done\nDone: pop af | ld ($9000),a | jr $"
)]
#[case::copied_in_bulk(
    "z80",
    "Main: ld hl,$9000 | ld de,$9001 | ld bc,$2000 | ldir | jr Main"
)]
#[case::a_bit_that_was_set(
    "z80",
    " ld hl,$9000 | set 3,(hl) | bit 3,(hl) | jr z,Done\nDone: jr $"
)]
#[case::masked_away(
    "6502",
    " lda $10 | and #$f0 | ora #1 | and #$0f | beq Done\nDone jmp *"
)]
#[case::a_set_bit_tested_with_a_mask(
    "6502",
    " lda $10 | ora #1 | sta $10 | lda #1 | and $10 | beq Done | lda #1 | ldx #0 | bit $10 | beq Done\nDone jmp *"
)]
#[case::a_set_bit_tested_with_a_mask_on_a_z80(
    "z80",
    " ld hl,$9000 | set 0,(hl) | ld a,1 | and (hl) | jr z,Done\nDone: jr $"
)]
#[case::another_bit_tested_with_a_mask(
    "6502",
    " lda $10 ; <- uninitialised-read\n ora #1 | sta $10 | lda #2 | and $10 | beq Done\nDone jmp *"
)]
#[case::skipped_by_bit("6502", " lda #1 | !byte $2c | lda #2 | tax | beq Done\nDone jmp *")]
#[case::flags_that_a_pointer_does_not_touch(
    "6502",
    " lda #$20 | sta $10 | sta $11 | ldy #0 | sec | lda ($10),y | bcs Done\nDone jmp *"
)]
#[case::replaced_by_firmware(
    "einstein",
    " ld a,($9000) | rst 8 | db $B5 | or a | jr z,Done\nDone: jr $"
)]
#[case::firmware_variables("spectrum48", " ld a,(23672) | out (254),a | jr $")]
#[case::a_rom_over_unwritten_ram("c64", " lda $fffe | beq Done\nDone jmp *")]
#[case::ram_written_under_a_rom(
    "c64",
    " sta $e000 | sei | lda #$35 | sta 1 | lda $e000 | beq Done\nDone jmp *"
)]
#[case::ram_written_under_chips(
    "c64",
    " sei | lda #$30 | sta 1 | sta $d000 | lda $c000 | ldx $d000 | beq Done\nDone jmp *"
)]
#[case::written_through_a_mirror(
    "atari7800",
    "Start cld | ldx #$ff | txs | lda #7 | sta 1 | sta $2040 | lda $40 | beq Done\nDone jmp *\n* = $fffa\n !word Start, Start, Start"
)]
fn uninitialised_read(#[case] machine: &str, #[case] source: &str) {
    assert_annotated_hazards(machine, source, 400_000);
}

#[test]
fn a_poke_initialises_and_a_clone_keeps_monitor_state() -> Result<()> {
    let (mut session, _) =
        start_with_hazards("z80", " jr $\nTest: ld a,($9000) | or a | ret z | ret");
    let mut poked = session.clone();
    poked.poke(0x9000, &[0])?;
    for session in [&mut session, &mut poked] {
        (0..3).try_for_each(|_| session.call("Test").map(drop))?;
    }
    let hazard = &session.clone().hazards()[0];
    assert_eq!(
        (
            hazard.count,
            hazard.related.as_ref().unwrap().0.text().trim()
        ),
        (3, "ret z")
    );
    assert!(hazard.message.contains("$9000"));
    assert!(poked.hazards().is_empty());
    Ok(())
}

#[test]
fn many_copies_do_not_displace_an_earlier_one() {
    let copies = (1..40).map(|index| format!(" ld a,($9000+{index}) | ld ($A000+{index}),a\n"));
    let source = format!(
        " ld a,($9000) ; <- uninitialised-read\n ld ($A000),a\n{} ld a,($A000) | or a | jr z,Done\nDone: jr $",
        String::from_iter(copies)
    );
    assert!(
        assert_annotated_hazards("z80", &source, 10_000)[0]
            .message
            .contains("$9000")
    );
}

#[test]
fn a_block_copy_is_reported_for_the_used_byte() {
    let source = " ld hl,$9000 | ld de,$A000 | ld bc,100 | ldir ; <- uninitialised-read
 ld a,($A020) | or a | jr z,Done\nDone: jr $";
    assert!(
        assert_annotated_hazards("z80", source, 10_000)[0]
            .message
            .contains("$9020")
    );
}

#[rstest]
#[case::expect("", "expect = 'Score == 0'", 1)]
#[case::half_of_a_word("", "expect = 'word(Lives) == 3'", 1)]
#[case::wait("", "wait = 'Score == 0'", 1)]
#[case::memory("", "memory = { Lives = [3, 0] }", 1)]
#[case::a_copy("", "expect = 'Copy == 0'", 1)]
#[case::written("", "expect = 'Lives == 3'", 0)]
#[case::one_bit_that_was_set("", "expect = '(Flags & 1) == 1'", 0)]
#[case::poked("", "poke = { Score = 0 }, expect = 'Score == 0'", 0)]
#[case::allowed("'uninitialised-read at Score'", "expect = 'Score == 0'", 0)]
fn a_check_of_unwritten_memory_fails(#[case] allow: &str, #[case] check: &str, #[case] code: i32) {
    let project = Project::new();
    project.write(
        "game.asm",
        "Lives equ $9000\nScore equ $9001\nFlags equ $9002\n org $8000\n ld a,3\n ld (Lives),a
 ld hl,Flags\n set 0,(hl)\n ld a,(Score)\n ld (Copy),a\n jr $\nCopy: db 1",
    );
    let test = format!("test = {{ name = 't', steps = [{{ cycles = 200 }}, {{ {check} }}] }}");
    project.write(
        "scenario.toml",
        format!("machine = 'z80'\nprogram = 'game.asm'\nallow = [{allow}]\n{test}"),
    );
    let expected = if code == 0 {
        "1 passed"
    } else {
        "uninitialised-read: this check reads"
    };
    project
        .run("test")
        .assert_exit_code(code)
        .assert_contains(expected);
}
