//! The C64 through the command: the HLE firmware, crashes, BASIC lines and displayed text.

use rstest::rstest;

use crate::project::{Output, Project};

/// Runs the command on a project with these statements, separated by ` | `, at `origin`.
fn run_at(origin: u16, source: &str, arguments: &str, steps: &str) -> Output {
    let project = Project::new();
    let source = source.replace(" | ", "\n ");
    project.write("game.asm", format!(" * = {origin}\n{source}\n"));
    project.write(
        "scenario.toml",
        format!("machine = 'c64'\nprogram = 'game.asm'\n[[test]]\nname = 't'\nsteps = [{steps}]"),
    );
    project.run(arguments)
}

fn run(source: &str, options: &str) -> Output {
    run_at(
        0xC000,
        source,
        &format!("run game.asm -m c64 {options}"),
        "",
    )
}

fn test(source: &str, steps: &str) -> Output {
    run_at(0xC000, source, "test", steps)
}

#[test]
fn calls_change_the_registers_that_the_roms_change() {
    let source = " lda #65 | sta $0277 | lda #1 | sta $c6 | ldx #5 | ldy #7 | jsr $ffe4
 stx Out | sty Out+1 | ldx #5 | jsr $e544 | stx Out+2
 sei | lda #65 | jsr $ffd2 | php | pla | and #4 | sta Out+3
Done jmp Done
Out !byte 0, 0, 0, 0";
    let output = run(source, "--until Done --dump Out:4");
    output.assert_exit_code(0).assert_contains("01 41 01 00");
}

#[rstest]
#[case::clear("Routine jsr $e544 | rts", 30_000, 45_000)]
#[case::number("Routine lda #$30 | ldx #$39 | jsr $bdcd | rts", 7000, 9500)]
#[case::scroll(
    "Routine ldx #24 | clc | jsr $fff0 | lda #13 | jmp $ffd2",
    28_000,
    40_000
)]
fn a_budget_counts_the_time_of_a_call(#[case] routine: &str, #[case] low: u32, #[case] high: u32) {
    let source = format!("Main jmp Main\n{routine}");
    let run_within = |cycles| {
        test(
            &source,
            &format!("{{ call = 'Routine', max_cycles = {cycles} }}"),
        )
    };
    run_within(low)
        .assert_exit_code(1)
        .assert_contains("max_cycles");
    run_within(high).assert_exit_code(0);
}

#[rstest]
#[case::row_table(" ldx #1 | lda $ecf0,x", ": 28")]
#[case::last_column(" lda $d5", ": 27")]
#[case::key_table(" lda $eb81+10", ": 41")]
#[case::load_vector(" lda $0330", ": A5")]
fn functional_firmware_data_is_supplied(#[case] read: &str, #[case] expected: &str) {
    let source = format!("{read} | sta Out\nDone jmp Done\nOut !byte 0");
    let output = run(&source, "--until Done --dump Out");
    output
        .assert_exit_code(0)
        .assert_contains(expected)
        .assert_not_contains("firmware-data");
}

#[rstest]
#[case::rom("$e100")]
#[case::variable("$80")]
fn other_firmware_data_is_a_hazard(#[case] address: &str) {
    let output = test(
        &format!(" lda {address} | sta $d020 | jmp *"),
        "{ frames = 1 }",
    );
    output
        .assert_exit_code(1)
        .assert_contains("firmware-data")
        .assert_contains("--rom");
}

#[test]
fn a_brk_without_a_handler_is_a_crash() {
    let source = " lda #0 | sta Victim | nop\nVictim ldx #1 | jmp *";
    let output = run(source, "--frames 1").assert_exit_code(1);
    output
        .assert_contains("BRK at $C006")
        .assert_not_contains("--rom");
}

#[rstest]
#[case::display_off(" lda #$0b | sta $d011")]
#[case::bitmap(" lda #$3b | sta $d011")]
#[case::ink_of_the_background(" lda #14 | sta $d021")]
#[case::under_the_border(" lda #$13 | sta $d011")]
fn hidden_text_does_not_pass(#[case] hide: &str) {
    let source = format!("{hide} | lda #8 | sta $0400 | lda #9 | sta $0401 | jmp *");
    let output = test(&source, "{ frames = 3, text = 'HI' }");
    output.assert_exit_code(1).assert_contains("does not show");
}

#[test]
fn text_is_seen_before_the_beam_has_drawn_it() {
    let source = " lda #$0b | sta $d011 | jmp *
Show lda #$1b | sta $d011 | lda #8 | sta $0400 | lda #9 | sta $0401 | rts";
    test(source, "{ frames = 3 }, { call = 'Show', text = 'HI' }").assert_exit_code(0);
}

#[test]
fn a_blank_glyph_is_not_text() {
    let source = " !byte $0b,8,10,0,$9e | !text \"2061\" | !byte 0,0,0
 lda #$18 | sta $d018 | ldx #6
Next lda Words,x | sta $0400,x | dex | bpl Next | jmp *
Words !byte 1,2,3,0,3,2,1 | * = $2000 | !fill 8,0 | !fill 24,$7e | !fill 2016,0";
    let output = run_at(0x0801, source, "run game.asm --frames 2 --text", "");
    output.assert_exit_code(0).assert_contains("ABC CBA");
}

#[test]
fn a_statement_after_sys_is_not_ignored() {
    let source = " !byte $0f,8,10,0,$9e | !text \"2065:\", $99, \"42\" | !byte 0,0,0 | rts";
    let output = run_at(0x0801, source, "run game.asm --frames 5", "").assert_exit_code(2);
    output
        .assert_contains("lacks the BASIC statement $99")
        .assert_contains("--rom");
}

#[test]
fn a_sys_line_that_is_hidden_from_list_starts_the_program() {
    let source = " !word End, 10 | !byte 0 | !text \"aa01\", $9e, \"2128\" | !byte 0
End !word 0 | !fill $0850 - *, 2 | lda #42 | sta $d7ff | jmp *";
    let arguments = "run game.asm -m c64 --frames 60 --debug-cartridge";
    run_at(0x0801, source, arguments, "").assert_contains("code 42");
}

#[test]
fn an_unmodelled_feature_is_a_hazard() {
    let output = test(" sed | lda #0 | jsr $ffd2 | jmp *", "{ frames = 1 }");
    output
        .assert_exit_code(1)
        .assert_contains("editor in decimal mode");
}

/// A `.t64` with one program, `DATA`: an RTS at $4000.
fn create_tape() -> Vec<u8> {
    let mut image = b"C64S".to_vec();
    image.resize(64, 0);
    image.extend(b"\x01\x82\x00\x40\x01\x40\0\0\x60\0\0\0\0\0\0\0DATA            \x60");
    image
}

#[test]
fn image_is_a_program_or_an_attachment() {
    let project = Project::new();
    project.write("data.t64", create_tape());
    let source = " * = $c000\n lda #4\n ldx #<Name\n ldy #>Name\n jsr $ffbd\n ldx $ba\n ldy #1
 jsr $ffba\n lda #0\nLoad jsr $ffd5\nDone jmp Done\nName !text \"DATA\"\n";
    project.write("game.asm", source);
    let output = project.run("init game.asm -m c64 --disk data.t64");
    output.assert_exit_code(0);
    assert!(
        project
            .read("scenario.toml")
            .contains("disk = \"data.t64\"")
    );
    let output = project.run("run game.asm -m c64 --disk data.t64 --until Done --dump $4000");
    output.assert_exit_code(0).assert_contains("60");
    let output = project.run("run data.t64 --file data");
    output
        .assert_exit_code(0)
        .assert_contains("ended with code 0");
    let output = project.run("run data.t64 --file other");
    output
        .assert_exit_code(2)
        .assert_contains("it has \"data\"");
    let output = project.run("run game.asm -m 6502 --disk data.t64");
    output
        .assert_exit_code(2)
        .assert_contains("`disk` does not apply to 6502");
}

#[test]
fn init_writes_a_scenario_whose_first_frames_fail() {
    let project = Project::new();
    project.write("game.asm", " * = $c000\n jsr $b867\n");
    let output = project.run("init game.asm -m c64");
    let output = output
        .assert_exit_code(1)
        .assert_contains("nothing at $B867");
    output.assert_contains("Its first test fails");
    assert!(project.read("scenario.toml").contains("frames = 50"));
}

#[test]
fn cartridge_code_has_labels_and_hazards() {
    let project = Project::new();
    let mut file = b"C64 CARTRIDGE   \0\0\0\x40\x01\0\0\0\0\x01".to_vec();
    file.resize(0x40, 0);
    file.extend(b"CHIP\0\0\0\x20\0\0\0\0\x80\0\0\x10\x09\x80\x09\x80\xC3\xC2\xCD80");
    // lda $02, beq to the next instruction, and a loop.
    file.extend(b"\xA5\x02\xF0\x00\x4C\x0D\x80");
    project.write("game.crt", file);
    project.write("game.lbl", "al C:800d .Done\n");
    let output = project.run("run game.crt --symbols game.lbl --until Done");
    let output = output.assert_contains("nothing has written $0002");
    output.assert_contains("at $800D (Done)");
}
