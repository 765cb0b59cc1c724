//! `stack-leak` and `stack-overwrite`.

use beamcheck::hazards::Kind;
use beamcheck::{Cycles, Program, ProgramOptions, Result};
use rstest::rstest;

use super::{assert_annotated_hazards, start_with_hazards};

#[rstest]
#[case::call_that_jumps_back(
    "z80",
    "Main: call Keys ; <- stack-leak
    jp Main
Keys: call Delay | jp Main
Delay: ld b,200 | djnz $ | ret"
)]
#[case::push_on_one_path("z80", concat!("Main: ", delay!(z80), "| inc c | push bc ; <- stack-leak
    bit 0,c | jr z,Main | pop bc | jr Main"))]
#[case::under_interrupts_and_firmware(
    "spectrum48",
    "Main: halt | call Work ; <- stack-leak
Work: push hl | push de | pop de | pop hl | jr Main"
)]
#[case::among_many_calls_at_its_level(
    "z80",
    "Main: ld b,100
Each: call Nothing | djnz Each | call Away ; <- stack-leak
Away: jr Main
Nothing: ret"
)]
#[case::after_memory_was_cleared("z80", concat!(" ld hl,$E000 | ld de,$E001 | ld bc,$1FFF | ld (hl),0 | ldir | ld sp,$F000
Main: ", delay!(z80), "| call Main ; <- stack-leak"))]
#[case::that_has_stopped("z80", concat!(" ld c,20
Main: ", delay!(z80), "| call Away ; <- stack-leak
Away: dec c | jr nz,Main | jr $"))]
#[case::handler_that_never_returns(
    "spectrum48",
    " ld hl,Handler | ld ($FEFF),hl | ld a,$FE | ld i,a | im 2
Main: ei | halt
Handler: jr Main ; <- stack-leak"
)]
#[case::jsr("6502", concat!("Main jsr Away ; <- stack-leak\nAway ", delay!(6502), "| jmp Main"))]
#[case::jsr_under_interrupts(
    "c64",
    "Main lda $d012 | bne Main | jsr Away ; <- stack-leak
Away lda $d012 | beq Away | jmp Main"
)]
#[case::pha_round_the_page("6502", "Main pha ; <- stack-leak\n jmp Main")]
#[case::after_the_page_was_cleared_by_pushes("6502", concat!(" ldx #0 | txa
Clear dex | txs | pha | bne Clear
Main jsr Away ; <- stack-leak\nAway ", delay!(6502), "| jmp Main"))]
#[case::locals_that_are_never_freed(
    "spectrum48",
    "Main: halt | call Work ; <- stack-leak
 jr Main\nWork: ld hl,-24 | add hl,sp | ld sp,hl | ld (hl),0 | jr Main"
)]
#[case::locals_in_a_routine_that_returns(
    "spectrum48",
    "Main: halt | call Work | jr Main
Work: pop de | ld hl,-300 | add hl,sp | ld sp,hl ; <- stack-leak\n ex de,hl | jp (hl)"
)]
#[case::within_a_depth_already_reached(
    "spectrum48",
    " ld sp,$F000 | ld bc,2000
Fill: push hl | dec bc | ld a,b | or c | jr nz,Fill | ld sp,$F000
Main: halt | call Away ; <- stack-leak\nAway: jr Main"
)]
#[case::a_large_frame_on_a_6502(
    "c64",
    " sei
Main lda $d012 | cmp #100 | bne Main | tsx | txa | sbc #24 | tax | txs ; <- stack-leak
Away lda $d012 | cmp #100 | beq Away | jmp Main"
)]
#[case::recursion_with_large_frames("spectrum48", " ld b,150 | call Down | jr $
Down: ld hl,-40 | add hl,sp | ld sp,hl | halt | dec b | call nz,Down | ld hl,40 | add hl,sp | ld sp,hl | ret")]
#[case::a_fill_spread_over_frames(
    "spectrum48",
    " ld (Saved),sp | ld sp,$4200 | di | ld c,16
Row: ld de,2700\nWait: dec de | ld a,d | or e | jr nz,Wait | ld b,16
Fill: push hl | djnz Fill | dec c | jr nz,Row | ld sp,(Saved) | jr $\nSaved: dw 0"
)]
#[case::a_bounded_loop_that_wraps_the_pointer(
    "6502",
    " ldx #$40 | txs | lda #0 | tax
Clear pha | dex | bne Clear\nMain jsr Work | jmp Main\nWork rts"
)]
#[case::a_bounded_loop_that_wraps_twice(
    "6502",
    " ldx #$80 | txs | ldy #2 | ldx #0
Clear pha | dex | bne Clear | dey | bne Clear | jmp *"
)]
#[case::balanced_calls(
    "z80",
    "Main: call One | jr Main\nOne: push bc | call Two | pop bc\nTwo: ret"
)]
#[case::resetting_sp("z80", "Main: ld sp,$F000 | call Away\nAway: push hl | jr Main")]
#[case::resetting_sp_now_and_then("z80", concat!("Reset: ld sp,$F000 | ld c,50
Main: ", delay!(z80), "| call Away\nAway: dec c | jr nz,Main | jr Reset"))]
#[case::popping_the_return_address("z80", "Main: call Away\nAway: pop hl | jr Main")]
#[case::pulling_the_return_address("6502", "Main jsr Away\nAway pla | pla | jmp Main")]
#[case::recursion_still_going_down("z80", concat!(" ld de,1000 | call Down | jr $
Down: ", delay!(z80), "| dec de | ld a,d | or e | call nz,Down | ret"))]
#[case::recursion_for_ten_seconds("z80", concat!(" ld de,15000 | call Down | jr $
Down: ", delay!(z80), "| dec de | ld a,d | or e | call nz,Down | ret"))]
#[case::recursion_that_waits_at_the_bottom(
    "spectrum48",
    " ld b,40 | call Down | jr $\nDown: dec b | jr z,Wait | call Down | ret\nWait: halt | jr Wait"
)]
#[case::mutual_recursion_that_waits(
    "6502",
    " ldx #20 | jsr One | jmp *\nOne dex | beq * | jsr Two | rts\nTwo txa | pha | jsr One | pla | rts"
)]
#[case::recursion_with_no_bottom("z80", concat!(" call Down | jr $
Down: ", delay!(z80), "| call Down ; <- stack-leak\n ret"))]
#[case::filling_the_screen_by_push(
    "spectrum48",
    "Main: halt | di | ld (Saved),sp | ld sp,$5800 | ld de,3072
Fill: push hl | dec de | ld a,d | or e | jr nz,Fill | ld sp,(Saved) | ei | jr Main
Saved: dw 0"
)]
#[case::a_table_built_on_the_stack(
    "z80",
    " ld b,100\nFill: push bc | djnz Fill\nMain: call Work | jr Main\nWork: ret"
)]
#[case::clearing_the_page_by_pushes(
    "6502",
    " ldx #0 | txa\nClear dex | txs | pha | bne Clear\nMain jsr Work | jmp Main\nWork rts"
)]
fn stack_leak(
    #[case] machine: &str,
    #[case] source: &str,
    #[values(800_000, 1_500_000)] cycles: u64,
) {
    assert_annotated_hazards(machine, source, cycles);
}

#[test]
fn a_leak_reports_rate_jump_and_time_to_overflow() {
    // A pass takes 17 + 7 + 2595 + 10 cycles, and (65536 - $800A) / 2 of them fit.
    let source = "Main: call Away ; <- stack-leak\nAway: ld b,200 | djnz $ | jp Main";
    let leak = &assert_annotated_hazards("z80", source, 2629 * 100)[0];
    assert_eq!((leak.first_cycle, leak.count), (Cycles(17), 100));
    assert!(leak.message.contains("2 bytes on every pass"));
    assert_eq!(leak.related.as_ref().unwrap().0.text().trim(), "jp Main");
    assert_eq!(
        leak.note.as_deref(),
        Some(
            "at this rate it reaches the program at $8009 (Away+6) after 16280 more passes, 11 seconds from the start"
        )
    );
}

#[rstest]
#[case::before_it_overflows(100, "at this rate")]
#[case::after_it_has_overflowed(1500, "already overflowed")]
fn a_large_leak_reports_its_rate(#[case] frame_count: u64, #[case] note: &str) {
    let source = " ld sp,0\nMain: halt | call Work\nWork: ld hl,-24 | add hl,sp | ld sp,hl | ld (hl),0 | jr Main";
    let (mut session, _) = start_with_hazards("spectrum48", source);
    // After the overflow it may jump into firmware that the HLE firmware lacks.
    _ = session.frames(frame_count);
    let leak = &session.hazards()[0];
    assert_eq!((leak.kind, leak.address), (Kind::StackLeak, 0x8004));
    assert!(leak.message.contains("26 bytes on every pass"), "{leak:?}");
    assert!(leak.note.as_ref().unwrap().contains(note), "{leak:?}");
}

#[test]
fn a_large_leak_is_found_within_one_frame() {
    let source =
        "Main: call Work ; <- stack-leak\nWork: ld hl,-100 | add hl,sp | ld sp,hl | jr Main";
    assert!(
        assert_annotated_hazards("z80", source, 2_000)[0]
            .message
            .contains("102 bytes")
    );
}

#[test]
fn a_large_leak_on_each_key_press_is_reported() -> Result<()> {
    let source =
        "Main: halt | xor a | in a,($FE) | rra | jr c,Main | ld hl,-40 | add hl,sp | ld sp,hl
Held: xor a | in a,($FE) | rra | jr nc,Held | jr Main";
    let (mut session, _) = start_with_hazards("spectrum48", source);
    session.type_text(&"a".repeat(20))?;
    let [leak] = &session.hazards()[..] else {
        panic!("{:?}", session.hazards())
    };
    assert!(leak.message.contains("40 bytes on every pass"), "{leak:?}");
    Ok(())
}

/// A binary has no source lines to tell its code from its data.
#[rstest]
#[case::not_needed_again("jr $", false)]
#[case::read_as_a_buffer("ld a,(Stub+2) | jr $", false)]
#[case::executed_again("jp Stub", true)]
fn a_fill_by_push_over_a_loader(#[case] ending: &str, #[case] is_hazard: bool) -> Result<()> {
    let source = format!(
        " org $8000 | jp Stub
Main: di | ld sp,Stub+200 | ld hl,$FE18 | ld b,100\nFill: push hl | djnz Fill | ld sp,0 | {ending}
Stub: jp Main | ds 14"
    );
    let bytes = Program::assemble("z80", &source.replace('|', "\n"))?
        .bytes()
        .to_vec();
    let mut options = ProgramOptions::for_machine("spectrum48")?;
    options.origin = Some(0x8000);
    let mut session = Program::from_binary("game.bin", bytes, &options)?.start();
    session.watch_hazards();
    session.frames(5)?;
    let hazards = session.hazards();
    let has_overwrite = hazards
        .iter()
        .any(|hazard| hazard.kind == Kind::StackOverwrite);
    assert_eq!(
        (has_overwrite, hazards.is_empty()),
        (is_hazard, !is_hazard),
        "{hazards:?}"
    );
    Ok(())
}

#[test]
fn a_leak_is_not_attributed_to_an_inner_loop() {
    let source = "Down: ld b,200 | djnz $ | call Down ; <- stack-leak";
    assert!(
        assert_annotated_hazards("z80", source, 200_000)[0]
            .related
            .is_none()
    );
}

#[rstest]
#[case::from_free_memory(
    "z80",
    " ld sp,End+4 | call One | jr $
One: call Two | ret
Two: push hl ; <- stack-overwrite
 pop hl | ret
 dw 0\nEnd:"
)]
#[case::through_a_leak(
    "z80",
    " ld sp,End+64\nMain: call Away ; <- stack-leak <- stack-overwrite
Away: ld a,(Flag) | or a | jr z,Main | jr $
Flag: dw 0\nEnd:"
)]
#[case::a_variable_under_its_room(
    "z80",
    " ld sp,Top | call One | ld a,(Score) | jr $
One: push hl | push de ; <- stack-overwrite
 pop de | pop hl | ret
 db 0\nScore: db 0\n ds 4\nTop:"
)]
#[case::a_variable_that_is_read_long_afterwards(
    "z80",
    " ld sp,Top | ld b,50\nMain: call One | djnz Main | ld a,(Score) | jr $
One: push hl | push de ; <- stack-overwrite
 pop de | pop hl | ret
 db 0\nScore: db 0\n ds 4\nTop:"
)]
#[case::code_under_its_room(
    "z80",
    " ld hl,$FE18 | ld sp,Top | call One | jp Late
One: push hl ; <- stack-overwrite
 pop hl | ret
Late: jr Top
 ds 2\nTop: jr $"
)]
#[case::a_named_variable_in_the_stack_page(
    "6502",
    "Lives = $1fc\n lda #3 | sta Lives | jsr One | lda Lives | jmp *
One jsr Two ; <- stack-overwrite\nTwo rts"
)]
#[case::within_its_room(
    "z80",
    " ld sp,Top\nMain: call One | ld a,(Score) | jr Main
One: push hl | ld hl,0 | add hl,sp | ld a,(hl) | pop hl | ret
Score: db 0\n ds 4\nTop:"
)]
#[case::over_code_that_has_served(
    "z80",
    " nop | nop | nop | nop | ld sp,Main\nMain: call One | jr Main\nOne: push hl | pop hl | ret"
)]
#[case::over_a_variable_that_is_set_afterwards(
    "z80",
    " ld sp,Top | call One | xor a | ld (Score),a | ld a,(Score) | jr $
One: push hl | push de | pop de | pop hl | ret
 db 0\nScore: db 0\n ds 4\nTop:"
)]
#[case::filling_from_free_memory_into_a_buffer(
    "z80",
    " ld sp,End+40 | ld b,30\nFill: push hl | djnz Fill | ld sp,0 | ld a,(Buffer) | jr $\nBuffer: ds 20\nEnd:"
)]
#[case::filling_through_an_earlier_stack(
    "z80",
    " ld sp,End+40 | call Work | ld sp,End+100 | ld b,60\nFill: push hl | djnz Fill | ld sp,0 | jr $\nWork: ret\n ds 20\nEnd:"
)]
#[case::filling_a_buffer(
    "z80",
    " ld sp,End | push hl | push hl | push hl | ld sp,0 | ld a,(Buffer) | jr $
Buffer: dw 0\n dw 0\n dw 0\nEnd:"
)]
#[case::patching_an_operand("z80", " ld sp,Load+3 | push hl\nLoad: ld de,0 | jr $")]
fn stack_overwrite(#[case] machine: &str, #[case] source: &str) {
    assert_annotated_hazards(machine, source, 10_000);
}

#[test]
fn a_tape_may_clear_its_loader_by_push() -> Result<()> {
    let assemble = |source: &str| {
        Program::assemble("z80", &source.replace('|', "\n")).map(|program| program.bytes().to_vec())
    };
    let game = assemble(
        " org $8000 | di | ld sp,0\nMain: call Wipe | ld hl,$5B00 | ld de,$4000 | ld bc,3200 | ldir | jr Main
Wipe: ld (Saved),sp | ld sp,$5B00+3200 | ld hl,0 | ld b,200
Fill: push hl | push hl | push hl | push hl | push hl | push hl | push hl | push hl | djnz Fill
 ld sp,(Saved) | ret\nSaved: dw 0",
    )?;
    let loader = assemble(&format!(
        " org $5E00 | ld hl,$8000 | push hl | ld ix,$8000 | ld de,{} | ld a,$FF | scf | jp $0556",
        game.len()
    ))?;
    // 10 CLEAR VAL "24063": LOAD ""CODE : RANDOMIZE USR VAL "24064"
    let basic = b"\0\x0A\x1A\0\xFD\xB0\"24063\":\xEF\"\"\xAF:\xF9\xC0\xB0\"24064\"\r";
    let create_header = |kind: u8, words: [usize; 3]| {
        let words = words.map(|word| (word as u16).to_le_bytes());
        [&[kind][..], b"game      ", words.as_flattened()].concat()
    };
    let blocks = [
        (0x00, create_header(0, [basic.len(), 10, basic.len()])),
        (0xFF, basic.to_vec()),
        (0x00, create_header(3, [loader.len(), 0x5E00, 0x8000])),
        (0xFF, loader),
        (0xFF, game),
    ];
    let tape = blocks.iter().flat_map(|(flag, data)| {
        let checksum = data.iter().fold(*flag, |sum, byte| sum ^ byte);
        [
            &(data.len() as u16 + 2).to_le_bytes()[..],
            &[*flag],
            data,
            &[checksum],
        ]
        .concat()
    });
    let mut session =
        Program::from_binary("game.tap", tape.collect(), &ProgramOptions::default())?.start();
    session.watch_hazards();
    session.frames(50)?;
    assert_eq!((session.pc() >> 8, session.peek(0x5E00)?), (0x80, 0));
    let hazards = session.hazards();
    assert!(hazards.is_empty(), "{hazards:?}");
    Ok(())
}

#[test]
fn sp_that_moves_round_all_of_memory_is_no_leak() -> Result<()> {
    let moves = ["FF00", "FE00", "FD00", "FC00", "FB00", "B000", "6100"];
    let moves = String::from_iter(moves.map(|top| format!(" ld sp,${top}\n call Delay\n")));
    let source = format!(
        " org $6000\n di\n ld de,9000\nMain:\n{moves} push hl\n ld de,40\n jp Main
Delay: ld b,d\n ld c,e\nNext: dec bc\n ld a,b\n or c\n jr nz,Next\n ret"
    );
    let mut session = Program::assemble("spectrum48", &source)?.start();
    session.watch_hazards();
    session.frames(200)?;
    assert!(
        session
            .hazards()
            .iter()
            .all(|hazard| hazard.kind != Kind::StackLeak)
    );
    Ok(())
}
