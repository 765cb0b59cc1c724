//! Which assembler builds a source, and that the built-in one gives the real tools' bytes.

use beamcheck::program::{Assembler, Dialect};
use beamcheck::{Program, ProgramOptions};
use rstest::rstest;

use crate::project::{Output, Project};

/// With no `PATH`, there is no real assembler.
fn run_built_in(project: &Project, arguments: &str) -> Output {
    Output::of(project.command(arguments).env("PATH", ""))
}

/// `expected` is what ACME 0.97, pasmo 0.5.3 or sjasmplus 1.23.1 builds.
#[rstest]
#[case::escapes("6502", "!text \"a\\n\\\"b\"", "61 0A 22 62")]
#[case::forced_absolute("6502", "Port = $0001\n lda Port\n rts", "AD 01 00 60")]
#[case::high_byte("6502", " lda #>$3800 | $80\n lda #>$1800 & $0F", "A9 B8 A9 08")]
#[case::macro_argument("6502", "!macro m .a { lda #.a * 8 }\n+m 2 + 1", "A9 18")]
#[case::relocated_zero_page("6502", "!pseudopc $80 {\nPtr lda Ptr\n rts\n}", "A5 80 60")]
#[case::converted_character("6502", "!scr \"ab\", 'c'\n!pet 'A'", "01 02 03 C1")]
#[case::utf8_string("z80", " db \"£1\"", "C2 A3 31")]
#[case::colons("z80", " di : ld sp,0\n ei : ret", "F3 31 00 00 FB C9")]
#[case::alignment("z80", " ld hl,Table\n ALIGN 256\nTable: db 1", "21 00 11 00")]
#[case::assignment("z80", "V=0\n dup 3\n db V\nV=V+1\n edup", "00 01 02")]
#[case::repeat_prefix("z80", " device none\n .2 add hl,hl", "29 29")]
#[case::ifused("z80", " call Used\nUsed:\n ifused\n ret\n endif", "CD 03 10 C9")]
#[case::labelled_dup(
    "z80",
    " dup 2\n1 dup 2\n inc a\n edup\n djnz 1b\n edup",
    "3C 3C 10 FC 3C 3C 10 FC"
)]
#[case::temporary_label("z80", " ld hl,1_F\n1 db 3", "21 03 10 03")]
#[case::parentheses("z80", " ld hl,(1)+(2)", "21 03 00")]
#[case::jump_to_register("z80", " jp hl", "E9")]
#[case::register_lists("z80", " push bc,de\n pop de,bc", "C5 D5 D1 C1")]
#[case::rept(
    "z80",
    " device zxspectrum48\n rept 2\n inc a\n endm\n ret",
    "3C 3C C9"
)]
#[case::question_mark("z80", " MACRO Put value?\n ld a,value?\n ENDM\n Put 1", "3E 01")]
fn built_in_assembler_gives_the_real_bytes(
    #[case] machine: &str,
    #[case] body: &str,
    #[case] expected: &str,
) {
    let project = Project::new();
    let origin = if machine == "z80" { " org" } else { "* =" };
    project.write("a.asm", format!("{origin} $1000\n{body}\n"));
    let length = expected.split(' ').count();
    run_built_in(
        &project,
        &format!("run a.asm -m {machine} --cycles 0 --dump 0x1000:{length}"),
    )
    .assert_exit_code(0)
    .assert_contains("assembled by the built-in assembler")
    .assert_contains(&format!(": {expected}\n"));
}

#[test]
fn anonymous_label_in_a_macro_does_not_capture_an_outer_branch() {
    let project = Project::new();
    let source = "!macro inc16 .p {\n inc .p\n bne +\n inc .p+1\n+\n}\n* = $c000\nMain jmp Main\n\
        Step bcc +\n +inc16 $fb\n iny\n+ rts\n";
    project.write("a.asm", source);
    let command = "prove a.asm -m c64 --call Step --for CF --for Y --expect after(Y)==(Y+1)%256";
    for output in [run_built_in(&project, command), project.run(command)] {
        output
            .assert_exit_code(1)
            .assert_contains("256 counterexamples")
            .assert_contains("assembled by");
    }
}

#[test]
fn acme_resolves_includes_from_the_main_directory() {
    let project = Project::new();
    project.write("a.asm", "* = $1000\n!source \"lib/move.asm\"\n");
    project.write("lib/move.asm", "!source \"speed.asm\"\n");
    project.write("lib/speed.asm", "!byte 2\n");
    project.write("speed.asm", "!byte 1\n");
    let command = "run a.asm -m 6502 --cycles 0 --dump 0x1000";
    for output in [run_built_in(&project, command), project.run(command)] {
        output.assert_exit_code(0).assert_contains("$1000: 01");
    }
}

#[test]
fn source_with_other_bytes_in_each_dialect_needs_a_dialect() {
    let project = Project::new();
    project.write("a.asm", " org $1000\n nop\n ld de,-32+1\n");
    let command = "run a.asm -m z80 --cycles 0 --dump 0x1001:3";
    for output in [run_built_in(&project, command), project.run(command)] {
        (output
            .assert_exit_code(2)
            .assert_contains("differ at $1002")
            .assert_contains("a.asm:3"))
        .assert_contains("give `--dialect pasmo` or `--dialect sjasmplus`");
    }
    for (dialect, expected) in [("pasmo", "11 DF FF"), ("sjasmplus", "11 E1 FF")] {
        run_built_in(&project, &format!("{command} --dialect {dialect}")).assert_contains(expected);
    }
}

#[rstest]
#[case::sjasmplus(" dup 2\n nop\n edup\n ld a,Missing", "`Missing`", "sjasmplus's")]
#[case::pasmo(
    "Wait proc\n local Loop\nLoop: djnz Loop\n endp\n ld a,Missing",
    "`Missing`",
    "pasmo's"
)]
#[case::lua(
    " device none\n lua\n endlua",
    "does not support",
    "as `build` in a scenario"
)]
#[case::other_cpu("*=0\n!cpu 65c02\n lda #0", "`!cpu 65c02`", "install acme")]
fn error_comes_from_the_dialect_of_the_source(
    #[case] source: &str,
    #[case] message: &str,
    #[case] note: &str,
) {
    let project = Project::new();
    project.write("a.asm", source);
    let machine = if source.starts_with('*') {
        "6502"
    } else {
        "z80"
    };
    let output = run_built_in(&project, &format!("run a.asm -m {machine}"));
    output
        .assert_exit_code(2)
        .assert_contains(message)
        .assert_contains(note);
}

#[rstest]
#[case::larger_device(" device zxspectrum128", "-m spectrum48", "`DEVICE ZXSPECTRUM128`")]
#[case::no_machine(" device zxspectrum256", "", "`DEVICE ZXSPECTRUM256`")]
#[case::other_machine(" device zxspectrum48", "-m einstein", "which is not einstein")]
#[case::paging(" device zxspectrum48\n slot 2\n page 3", "", "puts page 3 at $8000")]
#[case::origin_of_source("", "-m z80 --origin 0", "`origin` does not apply to a.asm")]
fn source_for_other_memory_is_rejected(
    #[case] header: &str,
    #[case] options: &str,
    #[case] message: &str,
) {
    let project = Project::new();
    project.write("a.asm", format!("{header}\n org $8000\n ret\n"));
    let command = format!("run a.asm {options}");
    run_built_in(&project, command.trim())
        .assert_exit_code(2)
        .assert_contains(message);
}

#[rstest]
#[case("a.bin -m z80 -D FAST", "`defines` (-D) does not apply to a.bin")]
#[case("a.prg -I lib", "`include` (-I) does not apply to a.prg")]
#[case("a.prg --origin 0x801", "`origin` does not apply to a.prg")]
fn option_that_a_binary_would_ignore_is_rejected(#[case] arguments: &str, #[case] message: &str) {
    let project = Project::new();
    project.write("a.bin", [0xC9]);
    project.write("a.prg", [0x00, 0xC0, 0x60]);
    project
        .run(&format!("run {arguments}"))
        .assert_exit_code(2)
        .assert_contains(message);
}

#[rstest]
fn end_gives_the_entry_point_on_every_machine(
    #[values("z80", "cpm", "einstein", "spectrum48")] machine: &str,
) {
    let program = Program::assemble(machine, " org $8000\n db 0\nStart: ret\n end Start").unwrap();
    assert_eq!(program.start().pc(), 0x8001);
}

#[test]
fn source_with_many_labels_runs() {
    let project = Project::new();
    let labels: String = (0..40_000)
        .map(|index| format!("lab{index}: nop\n"))
        .collect();
    project.write("a.asm", format!(" org 0\n{labels} halt\n"));
    run_built_in(&project, "run a.asm -m z80")
        .assert_exit_code(0)
        .assert_contains("lab39999");
}

#[test]
fn assembler_is_named_in_json_and_in_test_results() {
    let project = Project::with_steps("{ frames = 1 }");
    run_built_in(&project, "test").assert_contains("(assembled by the built-in assembler, as ");
    project.write("a.asm", "*=0\n rts");
    let json = run_built_in(&project, "run a.asm -m 6502 --cycles 0 --json").json();
    assert_eq!(json["assembler"], "the built-in assembler, as acme");
}

#[test]
fn source_in_memory_never_starts_a_real_assembler() {
    let options = ProgramOptions {
        files: beamcheck::Files::Supplied(|_| Some(b"*=0\n rts".into())),
        ..ProgramOptions::for_machine("6502").unwrap()
    };
    let program = Program::load("a.asm", &options).unwrap();
    assert_eq!(program.assembler(), Some(Assembler::BuiltIn(Dialect::Acme)));
}
