//! `beamcheck prove`, and proofs in scenarios.

use rstest::rstest;
use serde_json::json;

use crate::project::{Output, Project};

/// `Sum` wraps for the 32,640 pairs that add up to more than 255.
const SUM: &str =
    "prove border.asm -m spectrum48 --call Sum --for A --for B --expect after(A)==A+B";

fn create_proof_project(keys: &str) -> Project {
    Project::with_tests(&format!(
        "[[proof]]\nname = \"a sum\"\ncall = \"Sum\"\n{keys}"
    ))
}

/// Runs the command that a failure prints.
fn run_replay_command(project: &Project, failure: &Output) -> Output {
    let line = failure
        .stdout
        .lines()
        .find_map(|line| line.split_once("replay it: beamcheck "));
    let words = shlex::split(line.unwrap().1).unwrap();
    Output::of(project.command(&words[0]).args(&words[1..]))
}

#[test]
fn json_has_the_counts_the_cycles_and_the_groups() {
    let report = Project::with_tests("")
        .run(&format!("{SUM} --json"))
        .assert_exit_code(1)
        .json();
    assert_eq!(
        (&report["inputs"], &report["counterexamples"]),
        (&json!(65_536), &json!(32_640))
    );
    assert_eq!(
        report["cycles"],
        json!({"min": 14, "max": 14, "mean": 14.0, "slowest": {"A": 0, "B": 0}, "whole_machine": false})
    );
    assert_eq!(report["groups"][0]["smallest"], json!({"A": 1, "B": 255}));
    assert_eq!(report["groups"][0]["line"], 13);
}

#[test]
fn failure_prints_map_and_replay_command() {
    let project = Project::with_tests("");
    let failure = project
        .run(&format!("{SUM} --map map.png"))
        .assert_exit_code(1)
        .assert_contains("⣿⣿⣿│");
    assert!(project.path("map.png").exists());
    (run_replay_command(&project, &failure).assert_exit_code(1))
        .assert_contains("add a,b                  A=0 CF=1")
        .ends_with("1 counterexample in 1 input");
}

#[rstest]
#[case("--for A=0..=127 --for B=0..=128", 0, "proved for all 16,512 inputs")]
#[case("--for A=0 --max-cycles 14", 0, "proved for all 256 inputs")]
#[case(
    "--for A=0 --max-cycles 13",
    1,
    "a call takes 14 cycles, and the most allowed is 13"
)]
#[case("--for A=0 --preserves B,HL --changes", 0, "proved for all 256 inputs")]
#[case("--for A=0 --preserves A", 1, "255 counterexamples in 256 inputs")]
#[case("--for A=0 --sample 10", 0, "which proves nothing")]
#[case(
    "--for A=0 --until Show --expect HL==#Colour",
    0,
    "proved for all 256 inputs"
)]
#[case("--for A=0 --map map.png", 2, "two inputs that vary")]
#[case("--for Color", 2, "did you mean `Colour`?")]
fn each_option_has_its_effect(#[case] options: &str, #[case] code: i32, #[case] text: &str) {
    Project::with_tests("")
        .run(&format!("{SUM} {options}"))
        .assert_exit_code(code)
        .assert_contains(text);
}

#[rstest]
#[case(
    "for = [\"A\", \"B\"]\ncounterexamples = 32640",
    0,
    "32,640 counterexamples in 65,536 inputs"
)]
#[case(
    "for = [\"A\", \"B\"]\ncounterexamples = 32641",
    1,
    "expected 32641 counterexamples, found 32640"
)]
#[case(
    "for = { A = \"0..=254\", B = 1 }",
    0,
    "proved for all 255 inputs; 14 cycles"
)]
#[case("for = { A = 1, B = 1 }\nmax_cycles = 13", 1, "the most allowed is 13")]
#[case(
    "for = \"A\"\nsteps = [{ set = { B = 0 } }]",
    0,
    "proved for all 256 inputs"
)]
#[case("for = { A = \"0..=256\" }", 2, "scenario.toml:7:")]
#[case("for = \"A\"\nseed = 1", 2, "`seed` needs `sample`")]
#[case("for = \"A\"\nsample = 9\ncounterexamples = 1", 2, "cannot count")]
#[case("for = \"A\"\nsteps = [{ set = { B = 0 } }]", 0, "not inputs: B=0")]
fn each_key_has_its_effect(#[case] keys: &str, #[case] code: i32, #[case] text: &str) {
    create_proof_project(&format!("expect = \"after(A) == A + B\"\n{keys}"))
        .run("test")
        .assert_exit_code(code)
        .assert_contains(text);
}

#[test]
fn replay_command_runs_scenario_steps() {
    let project = create_proof_project(
        "for = \"A\"\nsteps = [{ set = { B = 3 } }]\nexpect = \"after(A) == A + B\"",
    );
    let failure = project
        .run("test")
        .assert_exit_code(1)
        .assert_contains("the smallest is A=253");
    run_replay_command(&project, &failure)
        .assert_exit_code(1)
        .assert_contains("B is 3");
}

#[test]
fn replay_command_keeps_budget_and_selects_one_sampled_input() {
    let project = create_proof_project("for = [\"A\", \"B\"]\nsample = 100\nmax_cycles = 13");
    let arguments = [
        "scenario.toml",
        "--name",
        "a sum",
        "--for",
        "A=1",
        "--for",
        "B=2",
    ];
    (Output::of(project.command("prove").args(arguments)).assert_exit_code(1))
        .assert_contains("the most allowed is 13")
        .ends_with("no counterexample in 1 input, but the proof fails");
}

/// A project with `source` as `p.asm`, and a scenario for it that ends with `checks`.
fn create_project(machine: &str, source: &str, checks: &str) -> Project {
    let project = Project::new();
    project.write("p.asm", source);
    let header = format!("machine = \"{machine}\"\nprogram = \"p.asm\"");
    project.write("scenario.toml", format!("{header}\n{checks}"));
    project
}

#[rstest]
#[case::contention(
    "spectrum48",
    " org $8000\nMain: halt\n jr Main\nRoutine: ld hl,$5800\n ld b,0\nNext: ld (hl),a\n inc hl\n djnz Next\n ret",
    "{ cycles = 15000 }",
    6700,
    "7424 cycles"
)]
#[case::wsync(
    "atari7800",
    "* = $f000\nMain jmp Main\nRoutine ldx #10\n- sta $24\n sta $20\n dex\n bne -\n rts",
    "{ cycles = 3 }",
    200,
    "takes 11"
)]
#[case::lost_vram_write(
    "einstein",
    " org $100\nMain: jr Main\nRoutine: ld b,32\nNext: out (8),a\n djnz Next\n ret",
    "{ cycles = 20000 }",
    900,
    "vram-write-lost"
)]
fn a_proof_fails_where_one_call_from_the_same_state_does(
    #[case] machine: &str,
    #[case] source: &str,
    #[case] setup: &str,
    #[case] budget: u64,
    #[case] message: &str,
) {
    let checks = format!(
        "setup = [{setup}]\n\
         [[test]]\nname = \"t\"\nsteps = [{{ call = \"Routine\", max_cycles = {budget} }}]\n\
         [[proof]]\nname = \"p\"\ncall = \"Routine\"\nfor = \"A\"\nmax_cycles = {budget}"
    );
    let project = create_project(machine, source, &checks);
    project
        .run("test")
        .assert_exit_code(1)
        .assert_contains("0 passed, 2 failed");
    (project
        .run("prove scenario.toml --name p")
        .assert_exit_code(1))
    .assert_contains(message)
    .assert_not_contains("proved");
}

#[test]
fn hazard_fails_proof_unless_allowed_or_disabled() {
    let source =
        " org $8000\nMain: jr Main\nDouble: ld hl,$9000\n add a,a\n add a,(hl)\n ret nz\n ret";
    let proof = "[[proof]]\nname = \"p\"\ncall = \"Double\"\nfor = \"A\"";
    let project = create_project("spectrum48", source, proof);
    for command in [
        "prove p.asm -m spectrum48 --call Double --for A --expect after(A)==A*2%256",
        "prove scenario.toml --name p",
        "test",
    ] {
        project
            .run(command)
            .assert_exit_code(1)
            .assert_contains("uninitialised-read");
        project
            .run(&format!("{command} --hazards off"))
            .assert_exit_code(0);
    }
    let command = "prove scenario.toml --name p";
    let report = project
        .run(&format!("{command} --json"))
        .assert_exit_code(1)
        .json();
    assert_eq!(report["proved"], false);
    assert_eq!(report["hazards"][0]["line"], 5);
    (project.run(&format!("{command} --allow uninitialised-read"))).assert_exit_code(0);
    let allowed = format!("{proof}\nallow = [\"uninitialised-read at Double+4\"]");
    let project = create_project("spectrum48", source, &allowed);
    for command in [command, "test"] {
        project
            .run(command)
            .assert_exit_code(0)
            .assert_contains("proved for all 256");
    }
}

#[test]
fn hazard_in_setup_steps_fails_proof() {
    let source = " org $8000\n ld (0),a\nMain: jr Main\nRoutine: ret";
    let proof = "[[proof]]\nname = \"p\"\ncall = \"Routine\"\nsteps = [{ until = \"Main\" }]";
    let project = create_project("spectrum48", source, proof);
    (project
        .run("prove scenario.toml --name p")
        .assert_exit_code(1))
    .assert_contains("rom-write");
    (project.run("prove p.asm -m spectrum48 --call Routine --until Main"))
        .assert_exit_code(0)
        .assert_contains("warning: rom-write");
}

#[test]
fn a_missing_clc_fails_until_the_carry_is_specified() {
    let source = "* = $c000\nMain jmp Main\nAdd lda Score\n adc Bonus\n sta Score\n rts\nScore !byte 0\nBonus !byte 0";
    let proof = "[[proof]]\nname = \"p\"\ncall = \"Add\"\nfor = [\"Score\", \"Bonus\"]\n\
        expect = \"after(Score) == (Score + Bonus) % 256\"";
    let project = create_project("c64", source, proof);
    let command = "prove scenario.toml --name p";
    for command in [command, "test"] {
        (project.run(command).assert_exit_code(1))
            .assert_contains("depends on the incoming carry")
            .assert_contains("adc Bonus")
            .assert_not_contains("proved");
    }
    let report = project.run(&format!("{command} --for CF=0 --json"));
    let report = report.assert_exit_code(0).json();
    assert_eq!(report["depends_on"], json!({"DF": 0}));
    assert_eq!(report["proved"], true);
    let proof = format!("{proof}\nsteps = [{{ set = {{ CF = 0 }} }}]");
    create_project("c64", source, &proof)
        .run("test")
        .assert_exit_code(0);
}

#[rstest]
fn a_program_option_is_rejected_with_a_scenario(
    #[values(
        "-D STEP=2",
        "-m 6502",
        "--rom a.rom",
        "--ula late",
        "-I lib",
        "--entry Sum"
    )]
    option: &str,
) {
    let project = Project::with_tests("[[proof]]\nname = \"p\"\ncall = \"Sum\"");
    (project.run(&format!("prove scenario.toml --name p {option}")))
        .assert_exit_code(2)
        .assert_contains("cannot be used with");
}

#[test]
fn until_continues_after_scenario_steps() {
    let project =
        Project::with_tests("[[proof]]\nname = \"p\"\ncall = \"Sum\"\nexpect = \"HL == #Colour\"");
    project
        .run("prove scenario.toml --name p")
        .assert_exit_code(1);
    (project.run("prove scenario.toml --name p --until Show")).assert_exit_code(0);
}

#[rstest]
#[case(
    "--assume A+B<256",
    0,
    "proved for all 32,896 inputs that satisfy `assume`"
)]
#[case("--assume A>255", 2, "`assume` excludes every input")]
#[case("--let room=255-A --assume B<=room", 0, "all 32,896 inputs")]
#[case("--let room", 2, "is not NAME=EXPRESSION")]
#[case(
    "--for A=1 --measure after(A)",
    1,
    "after(A): 0 to 255, the most for A=1 B=254, mean 127.50"
)]
#[case(
    "--for C --map-inputs B,A",
    1,
    "with B 0..=255 across and A 0..=255 down"
)]
#[case("--map-inputs B", 2, "does not name two inputs")]
#[case(
    "--for A=0 --equivalent Sum --compare A,CF",
    0,
    "the reference Sum takes 14 cycles"
)]
#[case("--equivalent Sum", 2, "--compare")]
fn each_specification_option_has_its_effect(
    #[case] options: &str,
    #[case] code: i32,
    #[case] text: &str,
) {
    Project::with_tests("")
        .run(&format!("{SUM} {options}"))
        .assert_exit_code(code)
        .assert_contains(text);
}

#[test]
fn json_counts_have_any_size() {
    let project = create_project(
        "z80",
        " org $8000\nFirst: ld a,(Table)\n ret\nTable: ds 20",
        "",
    );
    let command = "prove p.asm -m z80 --call First --for Table[0..20] --expect A<255";
    (project
        .run(&format!("{command} --json"))
        .assert_exit_code(1))
    .assert_contains("\"inputs\": 1461501637330902918203684832716283019655932542976,")
    .assert_contains("\"counterexamples\": 5708990770823839524233143877797980545530986496,");
    let failure = project.run(command).assert_exit_code(1);
    run_replay_command(&project, &failure).ends_with("1 counterexample in 1 input");
}

#[test]
fn json_has_the_histogram_of_a_measure() {
    let report = Project::with_tests("")
        .run(&format!("{SUM} --measure CF --json"))
        .json();
    let histogram =
        json!([{"min": 0, "max": 0, "count": 32_896}, {"min": 1, "max": 1, "count": 32_640}]);
    assert_eq!(report["measures"][0]["histogram"], histogram);
}

/// `Double` saturates if `SATURATES` is 1. Its variables move with the code.
const DOUBLE: &str = " org $8000\nMain: jr Main\nDouble: ld a,(Value)\n add a,a\n IF SATURATES\n jr nc,Done\n ld a,(Limit)\n ENDIF\n\
    Done: ld (Result),a\n ret\nValue: db 0\nResult: db 0\nLimit: db 0";

#[rstest]
#[case::other_defines("defines = { SATURATES = 0 }", 127)]
#[case::other_source("program = \"old.asm\"", 0)]
fn a_reference_in_another_program_runs_the_same_steps(#[case] keys: &str, #[case] count: u32) {
    let checks = format!(
        "defines = {{ SATURATES = 1 }}\nsetup = [{{ poke = {{ Limit = 254 }} }}]\n\
         [[proof]]\nname = \"p\"\ncall = \"Double\"\nfor = \"Value\"\ncounterexamples = {count}\n\
         equivalent = {{ {keys}, compare = \"Result\" }}"
    );
    let project = create_project("z80", DOUBLE, &checks);
    project.write("old.asm", DOUBLE.replace("Double:", "Double: nop\n"));
    project
        .run("test")
        .assert_exit_code(0)
        .assert_contains("the reference Double takes");
}

#[test]
fn a_reference_program_can_be_given_as_an_option() {
    let project = create_project("z80", DOUBLE, "");
    project.write("old.asm", DOUBLE.replace("add a,a", "rlca"));
    let command = "prove p.asm -m z80 -D SATURATES=0 --call Double --for Value --equivalent-program old.asm --compare Result";
    (project.run(command).assert_exit_code(1))
        .assert_contains("Result is 0, and the reference's is 1")
        .ends_with("128 counterexamples in 256 inputs");
}

#[test]
fn html_report_has_the_map_and_the_histogram() {
    let keys = "for = [\"A\", \"B\", \"C\"]\nexpect = \"after(A) == A + B\"\nmap = [\"B\", \"A\"]\nmeasure = \"CF\"";
    let project = create_proof_project(keys);
    project.run("test --report report").assert_exit_code(1);
    let page = project.read("report/index.html");
    assert!(
        page.contains("with B 0..=255 across") && page.contains("█ 8,421,376"),
        "{page}"
    );
}
