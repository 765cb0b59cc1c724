//! `vectors --core`, with the C and JavaScript cores in `cores/` and their adapters.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rstest::rstest;
use serde_json::Value;

use crate::project::{Output, Project};

#[derive(Clone, Copy, PartialEq)]
enum Language {
    C,
    JavaScript,
}

fn resolve(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The command that runs the test core, or `None` if its compiler or runtime is not installed.
fn find_core(language: Language) -> Option<String> {
    static C_CORE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let path =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("core-{}.exe", std::process::id()));
        let mut compiler = Command::new("cc");
        compiler.args(["-std=c99", "-O1", "-Wall", "-Wextra", "-Werror", "-I"]);
        compiler.args([resolve("adapters"), resolve("tests/tool/cores/core.c")]);
        assert!(compiler.arg("-o").arg(&path).status().ok()?.success());
        Some(path)
    });
    let command = match language {
        Language::C => C_CORE
            .as_ref()
            .map(|path| format!("\"{}\"", path.display())),
        Language::JavaScript => (Command::new("node").arg("--version").output().ok()).map(|_| {
            format!(
                "node \"{}\"",
                resolve("tests/tool/cores/core.cjs").display()
            )
        }),
    };
    if command.is_none() {
        eprintln!("skipped: this test needs `cc` or `node` on PATH");
    }
    command
}

fn run_core(core: &str, fault: &str, arguments: &str) -> Output {
    let project = Project::new();
    let mut command = project.command(&format!("vectors {arguments}"));
    Output::of(command.arg("--core").arg(format!("{core} {fault}")))
}

/// The names of the built-in cases in `file` for which `predicate` is true. It is given the case,
/// and a function that reads the bytes from PC on.
fn select_cases(
    file: &str,
    predicate: impl Fn(&Value, &dyn Fn(u64) -> u64) -> bool,
) -> BTreeSet<String> {
    let file = std::fs::File::open(resolve(&format!("vectors/netlist/{file}.json.zst"))).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&zstd::decode_all(file).unwrap()).unwrap();
    let selected = cases.iter().filter(|case| {
        let read_code = |offset| {
            let address = (case["initial"]["pc"].as_u64().unwrap() + offset) & 0xFFFF;
            let mut ram = case["initial"]["ram"].as_array().unwrap().iter();
            ram.find(|byte| byte[0] == address).unwrap()[1]
                .as_u64()
                .unwrap()
        };
        predicate(case, &read_code)
    });
    let names = BTreeSet::from_iter(selected.map(|case| case["name"].as_str().unwrap().into()));
    assert!(!names.is_empty());
    names
}

fn list_failed_cases(report: &Value) -> BTreeSet<String> {
    let failures = report["failures"].as_array().unwrap().iter();
    (failures.map(|failure| failure["case"].as_str().unwrap().into())).collect()
}

fn count_cycles(case: &Value) -> usize {
    case["cycles"].as_array().unwrap().len()
}

#[rstest]
#[case(Language::C, "--cpu 6502 --kind step", 1_500)]
#[case(Language::C, "--cpu 6502 --kind irq", 100)]
#[case(Language::C, "--cpu z80", 20)]
#[case(Language::JavaScript, "--cpu z80 --kind step", 500)]
fn a_correct_core_passes(#[case] language: Language, #[case] filter: &str, #[case] min_count: u64) {
    let Some(core) = find_core(language) else {
        return;
    };
    let output = run_core(&core, "", &format!("{filter} --json"));
    let report = output.assert_exit_code(0).json();
    assert!(
        report["passed"].as_u64().unwrap() >= min_count,
        "{}",
        report["passed"]
    );
    assert_eq!([&report["failed"], &report["results_only"]], [0, 0]);
}

#[test]
fn a_missing_page_crossing_cycle_fails_exactly_the_reads_that_cross() {
    let Some(core) = find_core(Language::C) else {
        return;
    };
    let output = run_core(&core, "timing", "--kind step --json --show 9999");
    let report = output.assert_exit_code(1).json();
    let expected = select_cases("6502/step", |case, read_code| {
        let (operation, mode) = (read_code(0) >> 5, read_code(0) & 0x1F);
        matches!(operation, 0 | 1 | 2 | 5)
            && matches!((mode, count_cycles(case)), (0x11, 6) | (0x19 | 0x1D, 5))
    });
    assert_eq!(list_failed_cases(&report), expected);
    let [cause] = &report["causes"].as_array().unwrap()[..] else {
        panic!("{}", report["causes"]);
    };
    assert_eq!(cause["cause"], "1 cycle too few");
    assert_eq!(cause["opcodes"].as_object().unwrap().len(), 12);
}

#[test]
fn a_short_backward_jump_fails_exactly_the_jumps_that_go_back() {
    let Some(core) = find_core(Language::JavaScript) else {
        return;
    };
    let output = run_core(&core, "timing", "--cpu z80 --kind step --json --show 9999");
    let report = output.assert_exit_code(1).json();
    let expected = select_cases("z80/step-base", |case, read_code| {
        matches!(read_code(0), 0x10 | 0x18) && count_cycles(case) >= 12 && read_code(1) >= 0x80
    });
    assert_eq!(list_failed_cases(&report), expected);
    assert_eq!(report["not_compared"], serde_json::json!([]));
}

/// The adapter buffers its output, so the responses before the faulty case are lost too.
#[rstest]
#[case("crash", "the core exited without a response")]
#[case("hang", "the core hung")]
#[case("garbage", "debugging LDA")]
fn a_fault_fails_its_own_case_and_the_core_is_restarted(
    #[case] fault: &str,
    #[case] message: &str,
) {
    let Some(core) = find_core(Language::C) else {
        return;
    };
    let output = run_core(
        &core,
        fault,
        "--cpu 6502 --kind step --opcode A5,A9,AD --timeout 2 --json",
    );
    let report = output.assert_exit_code(1).assert_contains(message).json();
    let faulty = select_cases("6502/step", |case, read_code| {
        read_code(0) == 0xA9 && case["initial"]["a"] == 0x7F
    });
    let all = select_cases("6502/step", |_, read_code| {
        matches!(read_code(0), 0xA5 | 0xA9 | 0xAD)
    });
    assert_eq!(list_failed_cases(&report), faulty);
    assert_eq!(report["passed"], all.len() - faulty.len());
}

#[test]
fn an_exception_fails_its_cases() {
    let Some(core) = find_core(Language::JavaScript) else {
        return;
    };
    let output = run_core(&core, "exception", "--cpu z80 --kind step --opcode 18,06");
    let count = |opcode| select_cases("z80/step-base", |_, read_code| read_code(0) == opcode).len();
    (output
        .assert_exit_code(1)
        .assert_contains("RangeError: no JR yet"))
    .ends_with(&format!("{} passed, {} failed", count(0x06), count(0x18)));
}

#[test]
fn without_cycles_only_results_and_ports_are_compared() {
    let Some(core) = find_core(Language::JavaScript) else {
        return;
    };
    (run_core(&core, "results-only", "--cpu z80 --opcode DB").assert_exit_code(0))
        .assert_contains("note: only results were compared");
    (run_core(&core, "results-only", "--cpu z80 --opcode D3").assert_exit_code(1))
        .assert_contains("Z80 step: ports");
    (run_core(&core, "results-only", "--kind pins").assert_exit_code(2))
        .assert_contains("cases were skipped");
}

/// The core is a script that responds with this line to the one case `STA $10`.
#[cfg(unix)]
#[rstest]
#[case(
    r#"{"final":{REGISTERS,"ram":[[16,7]]},"cycles":CYCLES}"#,
    0,
    "1 passed, 0 failed"
)]
#[case(
    r#"{"name":"sta","cpu":1,"final":{REGISTERS,"ram":[[16,7]]}}"#,
    0,
    "only results"
)]
#[case(
    r#"{"final":{REGISTERS,"ram":[]},"cycles":CYCLES}"#,
    1,
    "memory $0010: expected $07"
)]
#[case(
    r#"{"final":{REGISTERS,"ram":[[16,7],[9,1]]}}"#,
    1,
    "memory $0009: expected $00"
)]
#[case(
    r#"{"final":{REGISTERS,"ram":[[16,7]]},"cycles":[]}"#,
    1,
    "3 cycles too few"
)]
#[case(r#"{"cycles":CYCLES}"#, 1, "no `pc` in `final`")]
#[case(r#"{"name":"lda","final":{REGISTERS}}"#, 1, "names another case")]
#[case(r#"{"final":{"a":256}}"#, 1, "`a` cannot hold 256 at column 11")]
#[case("{}", 1, "neither `final` nor `cycles`")]
#[case(r#"{"skip":true}"#, 2, "all 1 cases were skipped")]
fn a_response_is_checked_in_full(#[case] response: &str, #[case] code: i32, #[case] message: &str) {
    let expand = |text: &str| {
        text.replace("REGISTERS", r#""pc":514,"a":7,"x":0,"y":0,"s":1,"p":32"#)
            .replace(
                "CYCLES",
                r#"[[512,133,"read"],[513,16,"read"],[16,7,"write"]]"#,
            )
    };
    let project = Project::new();
    let initial = r#"{"pc":512,"a":7,"x":0,"y":0,"s":1,"p":32,"ram":[[512,133],[513,16]]}"#;
    let case = format!(
        r#"[{{"name":"sta","initial":{initial},"final":{{REGISTERS,"ram":[[16,7]]}},"cycles":CYCLES}}]"#
    );
    project.write("case.json", expand(&case));
    project.write("response", expand(response) + "\r\n");
    project.write(
        "core.sh",
        r#"while read -r line; do echo "$line" > request; cat response; done"#,
    );
    let mut command = project.command("vectors case.json --junit junit.xml --core");
    (Output::of(command.arg("sh core.sh")).assert_exit_code(code)).assert_contains(message);
    let expected = r#"{"name":"sta","cpu":"6502","kind":"step","length":1,"initial":INITIAL}"#;
    assert_eq!(
        serde_json::from_str::<Value>(&project.read("request")).unwrap(),
        serde_json::from_str::<Value>(&expected.replace("INITIAL", initial)).unwrap()
    );
    if code < 2 {
        assert_eq!(project.read("junit.xml").contains("<failure"), code == 1);
    }
}

#[cfg(unix)]
#[rstest]
#[case("false")]
#[case("yes")]
#[case("sleep 60")]
fn a_command_that_never_responds_is_abandoned(#[case] command: &str) {
    (run_core(command, "", "--cpu z80 --kind pins --timeout 0.05").assert_exit_code(1))
        .assert_contains("the core never responded")
        .ends_with("0 passed, 1482 failed");
}

#[rstest]
#[case("--core no-such-core", "cannot run no-such-core")]
#[case("--core \"core", "unclosed quote")]
#[case("--opcode 1", "bytes in hexadecimal")]
#[case("--cpu z80 --kind rdy", "the filters select no case")]
#[case("--timeout 1", "--core")]
fn invalid_options_are_rejected(#[case] arguments: &str, #[case] message: &str) {
    (Project::new()
        .run(&format!("vectors {arguments}"))
        .assert_exit_code(2))
    .assert_contains(message);
}
