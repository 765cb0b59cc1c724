//! Trace, profile, budgets and coverage, against cycle counts from the data sheets.

use std::fs;

use beamcheck::coverage::MAX_COUNT;
use beamcheck::profile::{Budget, Profile};
use beamcheck::trace::Trace;
use beamcheck::{Cycles, Program, Result, Session};
use rstest::rstest;
use serde_json::json;
use tempfile::TempDir;

use crate::project::Project;

/// Statements may be separated by `|`, to keep these programs short.
fn start_session(machine: &str, source: &str) -> Session {
    let origin = if let "6502" | "c64" = machine {
        "* = $1000"
    } else {
        " org $8000"
    };
    let text = format!("{origin}\n{}\n", source.replace('|', "\n "));
    Program::assemble(machine, &text).unwrap().start()
}

fn record_profile(
    mut session: Session,
    action: impl FnOnce(&mut Session) -> Result<()>,
) -> Profile {
    let (result, profile) = session.profiled(action);
    result.unwrap();
    let own: u64 = profile.routines.iter().map(|routine| routine.own).sum();
    assert_eq!(own + profile.waiting, profile.cycles);
    profile
}

/// The calls, own cycles, total and longest call.
fn get_row(profile: &Profile, name: &str) -> [u64; 4] {
    let routine = profile
        .routine(name)
        .unwrap_or_else(|| panic!("no {name} in\n{profile}"));
    [routine.calls, routine.own, routine.total, routine.longest]
}

#[rstest]
#[case::nested("z80", " call Work | call Work\nDone: jr $\nWork: call Leaf | ret\nLeaf: nop | ret", [2, 54, 82, 41])]
#[case::conditional("z80", " xor a | call nz,Work | call z,Work\nDone: jr $\nWork: ret nz | ret z", [1, 16, 16, 16])]
#[case::recursive("z80", " ld b,3 | call Work\nDone: jr $\nWork: dec b | call nz,Work | ret", [3, 86, 86, 86])]
#[case::tail_call("z80", " call Leaf | call Work\nDone: jr $\nWork: jp Leaf\nLeaf: ret", [1, 10, 20, 20])]
#[case::return_as_a_jump("z80", " call Work\nDone: jr $\nWork: ld hl,On | push hl | ret\nOn: ret", [1, 41, 41, 41])]
#[case::jump_as_a_return("z80", " call Work | nop\nDone: jr $\nWork: pop hl | jp (hl)", [1, 14, 14, 14])]
#[case::returning_for_its_caller("z80", " call Work | nop\nDone: jr $\nWork: call Leaf\nLeaf: pop hl | ret", [1, 17, 37, 37])]
#[case::never_returning("z80", " ld b,4\nMain: dec b | jr z,Done | call Work\nDone: jr $\nWork: jp Main", [3, 30, 30, 10])]
#[case::jsr("6502", " jsr Work | jsr Work\nDone jmp *\nWork jsr Leaf | rts\nLeaf nop | rts", [2, 24, 40, 20])]
fn routine_cycles_match_the_data_sheet(
    #[case] machine: &str,
    #[case] source: &str,
    #[case] expected: [u64; 4],
) {
    assert_eq!(
        get_row(
            &record_profile(start_session(machine, source), |session| session
                .until("Done")),
            "Work"
        ),
        expected
    );
}

const GAME: &str = " ld sp,$F000 | ld hl,Handler | ld ($FEFF),hl | ld a,$FE | ld i,a | im 2
Main: halt | call Work | jr Main
Work: ld b,100 | djnz $ | ret
Slow: ld bc,4000\nNext: dec bc | ld a,b | or c | jp nz,Next | ret
Handler: ei | ret";

#[test]
fn frames_are_shared_between_routines_handlers_and_waiting() {
    let profile = record_profile(start_session("spectrum48", GAME), |session| {
        session.frames(11)
    });
    assert_eq!(get_row(&profile, "Work"), [10, 13_120, 13_120, 1312]);
    assert_eq!(get_row(&profile, "Handler")[3], 19 + 4 + 10);
    let frames = profile.frames.unwrap();
    assert_eq!((frames.count, frames.length), (11, 69_888));
    assert_eq!(frames.busiest, 33 + 17 + 1312 + 12 + 4);
    let table = profile.to_string();
    let work: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(
        work,
        [
            "Work", "10", "13120", "1.7%", "13120", "1.7%", "1193", "1312"
        ],
        "{table}"
    );
}

#[test]
fn interrupt_cycles_are_excluded_from_the_interrupted_routine() -> Result<()> {
    let mut session = start_session("spectrum48", GAME);
    session.until("Work")?;
    let profile = record_profile(session, |session| session.call("Slow").map(drop));
    assert_eq!(get_row(&profile, "Slow")[3], 10 + 4000 * 24 + 10);
    assert_eq!(get_row(&profile, "Handler")[0], 1);
    Ok(())
}

#[rstest]
#[case::polling_the_raster("Main lda $d012 | cmp #255 | bne Main | jmp Main", true)]
#[case::an_empty_loop("Main jmp Main", true)]
#[case::a_delay("Main dex | bne Main | jmp Main", false)]
#[case::a_loop_that_writes("Main sta $d020 | jmp Main", false)]
fn only_a_loop_that_changes_nothing_is_waiting(#[case] source: &str, #[case] is_idle: bool) {
    let profile = record_profile(
        start_session("c64", &format!(" sei\n{source}")),
        |session| session.frames(3),
    );
    assert_eq!(
        profile.waiting * 10 / profile.cycles,
        if is_idle { 9 } else { 0 },
        "{profile}"
    );
}

#[rstest]
#[case(Some(("Work", 1312)), Some(1378), "")]
#[case(Some(("Work", 1311)), None, "(Work) took 1312 cycles, and its budget is 1311")]
#[case(None, Some(1377), "worked for 1378 cycles, and its budget is 1377")]
#[case(Some(("Slow", 9999)), None, "has a budget, but it never ran")]
fn a_budget_is_exact(
    #[case] routine: Option<(&str, u64)>,
    #[case] frame: Option<u64>,
    #[case] failure: &str,
) {
    let mut session = start_session("spectrum48", GAME);
    let routine = routine
        .map(|(name, max_cycles)| (session.program().locate(name).unwrap(), Cycles(max_cycles)));
    let budget = Budget {
        routines: Vec::from_iter(routine),
        frame: frame.map(Cycles),
    };
    let error = session
        .within_budget(&budget, |session| session.frames(4))
        .err();
    let message = error.as_ref().map_or("", |error| error.message());
    assert!(
        message.contains(failure) && message.is_empty() == failure.is_empty(),
        "{message}"
    );
}

#[test]
fn a_trace_has_each_instruction_once_with_symbols_and_cycles() -> Result<()> {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("trace");
    let mut session = start_session(
        "6502",
        "Lives = $10\nStart lda #$10 | sta Lives | jsr Work\nDone jmp *\nWork rts",
    );
    session.add_monitor(Trace::new(
        session.program(),
        fs::File::create(&path).unwrap(),
    ));
    session.until("Work")?;
    session.until("Done")?;
    let text = fs::read_to_string(path).unwrap();
    let rows: Vec<_> = text
        .lines()
        .skip(1)
        .map(|row| Vec::from_iter(row.split_whitespace()).join(" "))
        .collect();
    assert_eq!(
        rows,
        [
            "0 2 1000 A9 10 Start LDA #$10 A=00 X=00 Y=00 P=24 S=FF",
            "2 3 1002 85 10 STA Lives A=10 X=00 Y=00 P=24 S=FF [0010]=10",
            "5 6 1004 20 0A 10 JSR Work A=10 X=00 Y=00 P=24 S=FF [01FF]=10 [01FE]=06",
            "11 6 100A 60 Work RTS A=10 X=00 Y=00 P=24 S=FD",
        ]
    );
    Ok(())
}

#[test]
fn coverage_counts_lines_and_both_ways_of_each_branch() -> Result<()> {
    let mut session = start_session(
        "z80",
        " ld b,3\nNext: xor a | call nz,Never | djnz Next\nDone: jr $\nNever: ret c\n db 1",
    );
    session.watch_coverage();
    session.until("Done")?;
    let mut coverage = session.coverage();
    assert_eq!(
        coverage.lcov().replace('\n', " "),
        "TN: SF:source.asm BRDA:4,0,0,0 BRDA:4,0,1,3 BRDA:5,0,0,2 BRDA:5,0,1,1 BRDA:7,0,0,- BRDA:7,0,1,- \
         BRF:6 BRH:3 DA:2,1 DA:3,3 DA:4,3 DA:5,3 DA:6,0 DA:7,0 LF:6 LH:4 end_of_record "
    );
    session.cycles(1_000_000)?;
    coverage.merge(&session.coverage());
    let lcov = coverage.lcov();
    assert!(
        lcov.contains("BRDA:5,0,0,4\n") && lcov.contains(&format!("DA:5,6\nDA:6,{MAX_COUNT}\n")),
        "{lcov}"
    );
    assert_eq!(
        coverage.to_string(),
        "5 of 6 lines (83.3%), 3 of 6 branches (50.0%)"
    );
    Ok(())
}

/// Coverage computes a branch's direction from the flags, so test that against the core.
#[rstest]
#[case("z80", "F", &["jr nz,", "jr z,", "jr nc,", "jr c,", "jp po,", "jp pe,", "call p,", "call m,", "jp nz,", "call c,"])]
#[case("6502", "P", &["bpl ", "bmi ", "bvc ", "bvs ", "bcc ", "bcs ", "bne ", "beq "])]
fn coverage_evaluates_every_branch_condition(
    #[case] machine: &str,
    #[case] flags: &str,
    #[case] branches: &[&str],
) -> Result<()> {
    for branch in branches {
        for bit in [0, 1, 2, 6, 7] {
            let mut session = start_session(machine, &format!(" {branch}Away | nop\nAway nop"));
            session.watch_coverage();
            session.set_register(flags, 1 << bit)?;
            session.cycles(1)?;
            let taken = u64::from(session.pc() == session.program().address("Away")?);
            let coverage = session.coverage();
            assert_eq!(
                coverage.files().next().unwrap().1.lines[&2].branches,
                [[taken, 1 - taken]],
                "{branch}"
            );
        }
    }
    Ok(())
}

const FAULTY: &str = " org $8000
Main:   halt
        call Work
        jr Main
Work:   ld (0),a ; <script>
        ret nz
        ret
";

fn create_faulty_project(scenario: &str) -> Project {
    let project = Project::new();
    project.write("game.asm", FAULTY);
    project.write(
        "scenario.toml",
        format!("machine = 'spectrum48'\nprogram = 'game.asm'\n{scenario}"),
    );
    project
}

#[test]
fn run_warns_and_keeps_json_apart_from_the_trace() {
    let project = create_faulty_project("");
    let run = |options| {
        project
            .run(&format!(
                "run game.asm --machine spectrum48 --frames 4{options}"
            ))
            .assert_exit_code(0)
    };
    run("")
        .assert_contains("warning: rom-write")
        .assert_contains("game.asm:5");
    run(" --hazards off").assert_not_contains("rom-write");

    let output = run(" --json --profile --trace --lcov game.info");
    let json = output
        .assert_contains("line:col")
        .assert_contains("CALL Work")
        .assert_contains("(interrupt to $0038)")
        .json();
    let hazard = ["kind", "line", "count"].map(|key| &json["hazards"][0][key]);
    assert_eq!(hazard, [&json!("rom-write"), &json!(5), &json!(3)]);
    assert_eq!(json["profile"]["frames"]["count"], 4);
    assert!(project.read("game.info").contains("SF:game.asm\n"));
}

#[test]
fn init_allows_the_hazards_that_a_program_has() {
    let project = Project::new();
    project.write("game.asm", FAULTY);
    project
        .run("init game.asm --machine spectrum48")
        .assert_exit_code(0)
        .assert_contains("warning: rom-write");
    assert!(
        project
            .read("scenario.toml")
            .contains("\"rom-write of $0000 at ")
    );
}

#[rstest]
#[case("", "", "", 1, "add `allow = [\"rom-write of $0000 at ")]
#[case("", "", " --hazards off", 0, "1 passed")]
#[case("allow = ['rom-write']", "", "", 0, "1 passed")]
#[case(
    "allow = ['jam']",
    "allow = ['rom-write']",
    " --profile",
    0,
    "(waiting)"
)]
#[case("allow = ['jam']", "", "", 1, "rom-write")]
#[case("allow = ['rom-writes']", "", "", 2, "did you mean `rom-write`?")]
#[case(
    "allow = ['rom-write']",
    "budget = { Work = 28, frame = 2000 }",
    "",
    0,
    "1 passed"
)]
#[case(
    "allow = ['rom-write']",
    "budget = { Work = 20 }",
    "",
    1,
    "its budget is 20"
)]
#[case(
    "allow = ['rom-write']\nsetup = [{ frames = 2, budget = { frame = 50 } }]",
    "",
    "",
    1,
    "its budget is 50"
)]
#[case("", "budget = { Wrok = 20 }", "", 2, "did you mean `Work`?")]
fn tests_fail_on_hazards_and_budgets(
    #[case] top: &str,
    #[case] keys: &str,
    #[case] options: &str,
    #[case] code: i32,
    #[case] text: &str,
) {
    let scenario = format!("{top}\n[[test]]\nname = 't'\n{keys}\nsteps = [{{ frames = 4 }}]");
    create_faulty_project(&scenario)
        .run(&format!("test{options}"))
        .assert_exit_code(code)
        .assert_contains(text);
}

#[test]
fn the_coverage_of_all_tests_is_summed_and_shown_as_text() {
    let scenario = "allow = ['rom-write']
[[test]]\nname = 't'\ncases = [{ z = 0 }, { z = 1 }]\nsteps = [{ set = { ZF = '{z}' }, call = 'Work' }]";
    let project = create_faulty_project(scenario);
    project
        .run("test --lcov all.info --report report")
        .assert_exit_code(0)
        .assert_contains("3 of 6 lines (50.0%), 2 of 2 branches (100.0%)");
    assert!(
        project
            .read("all.info")
            .contains("DA:5,2\nDA:6,2\nDA:7,1\n")
    );
    let page = project.read("report/index.html");
    assert!(
        page.contains("<td>rom-write</td>")
            && page.contains("class=\"missed\"")
            && page.contains("&lt;script&gt;")
    );
}

/// `Hidden` is in the RAM under CHROUT, and never runs.
#[test]
fn kernal_code_above_a_label_is_not_that_routine() -> Result<()> {
    let source = "* = $c000\n lda #65\n jsr $ffd2\nDone jmp *\n* = $ffd2\nHidden rts\n";
    let program = Program::assemble("c64", source)?;
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("trace");
    let mut session = program.start();
    session.add_monitor(Trace::new(&program, fs::File::create(&path).unwrap()));

    let profile = record_profile(session, |session| session.until("Done"));
    assert_eq!(get_row(&profile, "$FFD2")[0], 1);
    let trace = fs::read_to_string(path).unwrap();
    assert!(
        trace.contains(" FFD2 ") && !trace.contains("Hidden"),
        "{trace}"
    );

    let budget = Budget {
        routines: vec![(program.locate("Hidden")?, Cycles(100_000))],
        frame: None,
    };
    let result = (program.start()).within_budget(&budget, |session| session.until("Done"));
    assert!(result.unwrap_err().message().contains("never ran"));
    Ok(())
}
