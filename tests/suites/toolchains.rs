//! Other toolchains' symbol files and listings, where those tools are installed.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use beamcheck::Program;
use beamcheck::scenario::Scenario;
use libtest_mimic::{Completion, Failed, Trial};
use tempfile::TempDir;

type TestResult = Result<(), Failed>;

/// A project whose `build` makes `Inner`, at line 2 of an included file, three bytes after `Start`.
struct BuildCase {
    tool: &'static str,
    keys: &'static str,
    main: &'static str,
}

const BUILD_CASES: [BuildCase; 5] = [
    BuildCase {
        tool: "64tass",
        keys: "machine = 'c64'\nprogram = 'a.prg'\nsymbols = ['a.vs', 'a.lst']\n\
               build = '64tass -D x=1 -o a.prg --vice-labels -l a.vs --line-numbers -L a.lst a.asm'",
        main: "*=$1000\nStart lda Data.Table\n .include \"inner.asm\"\nData .block\nTable .byte 7,2,3,4,5,6,7,8,9\n .bend\n",
    },
    BuildCase {
        tool: "acme",
        keys: "machine = 'c64'\nprogram = 'a.prg'\nsymbols = ['a.vs', 'a.txt']\n\
               build = 'acme -f cbm -o a.prg --vicelabels a.vs -r a.txt a.asm'",
        main: "*=$1000\nStart lda Table\n!source \"inner.asm\"\nTable !byte 7,2,3,4,5,6,7,8,9\n nop\n",
    },
    BuildCase {
        tool: "dasm",
        keys: "machine = 'c64'\nprogram = 'a.prg'\nsymbols = ['a.sym', 'a.lst']\n\
               build = 'dasm a.asm -oa.prg -sa.sym -la.lst'",
        main: " processor 6502\n mac get\n lda {1}\n endm\n org $1000\nStart\n get Table\n \
               include \"inner.asm\"\nTable .byte 7,2,3,4,5,6,7,8,9\n nop\n",
    },
    BuildCase {
        tool: "cl65",
        keys: "machine = '6502'\nprogram = 'a.bin'\norigin = 0x1000\nsymbols = 'a.dbg'\n\
               build = 'cl65 -g -t none --start-addr 0x1000 -o a.bin -Wl --dbgfile,a.dbg a.asm'",
        main: "Start: lda Table\n.include \"inner.asm\"\nTable: .byte 7,2,3,4,5,6,7,8,9\n nop\n",
    },
    BuildCase {
        tool: "sjasmplus",
        keys: "machine = 'spectrum48'\nprogram = 'a.sna'\nsymbols = 'a.sld'\n\
               build = 'sjasmplus --sld=a.sld --fullpath a.asm'",
        main: " device zxspectrum48\n org $8000\nStart: ld a,(Table)\n include \"inner.asm\"\n\
               Table: db 7\n savesna \"a.sna\", Start\n",
    },
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("pasmo", "gives-its-symbols", check_pasmo_symbols),
        trial("sdcc", "gives-its-program-symbols-and-lines", check_sdcc),
        trial("actionlint", "accepts-the-example-workflow", || {
            run_command(Command::new("actionlint").arg("examples/catch/.github/workflows/test.yml"))
        }),
    ];
    trials.extend(
        BUILD_CASES.map(|case| trial(case.tool, "gives-symbols-and-lines", move || build(&case))),
    );
    trials
}

pub fn is_installed(tool: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|directory| directory.join(tool).is_file())
}

pub fn trial(
    tool: &'static str,
    name: &str,
    check: impl FnOnce() -> TestResult + Send + 'static,
) -> Trial {
    Trial::ignorable_test(format!("toolchains::{tool}::{name}"), move || {
        if !is_installed(tool) {
            return Ok(Completion::ignored_with(format!("{tool} is not installed")));
        }
        check().map(|()| Completion::Completed)
    })
}

pub fn run_command(command: &mut Command) -> TestResult {
    let output = command.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into());
    }
    Ok(())
}

pub fn directory(files: &[(&str, &[u8])]) -> Result<TempDir, Failed> {
    let directory = TempDir::with_prefix("my game ")?;
    for (name, contents) in files {
        fs::write(directory.path().join(name), contents)?;
    }
    Ok(directory)
}

/// The file and line that made the byte at a symbol.
pub fn line(program: &Program, symbol: &str) -> Result<String, Failed> {
    let source_span = program
        .find_source_span(program.locate(symbol)?)
        .ok_or(format!("{symbol} has no line"))?;
    let name = source_span.file().path().file_name().unwrap_or_default();
    Ok(format!("{}:{}", name.display(), source_span.line()))
}

fn scenario(directory: &Path, keys: &str) -> Result<Scenario, Failed> {
    let path = directory.join("scenario.toml");
    fs::write(
        &path,
        format!("{keys}\ntest = {{ name = 't', steps = {{ cycles = 1 }} }}"),
    )?;
    Ok(Scenario::load(path)?)
}

fn build(case: &BuildCase) -> TestResult {
    let directory = directory(&[
        ("a.asm", case.main.as_bytes()),
        ("inner.asm", b"\nInner: nop\n"),
    ])?;
    let scenario = scenario(directory.path(), case.keys)?;
    let program = scenario.program();
    let mut session = program.start();
    session.until("Inner")?;
    session.expect("A == 7 && PC == #Start + 3")?;
    assert_eq!(line(program, "Inner")?, "inner.asm:2");
    let source = program
        .find_source_span(program.locate("Start")?)
        .ok_or("Start has no line")?;
    assert!(
        source.text().ends_with("Table") || source.text().ends_with("(Table)"),
        "{source}"
    );
    let table = program.find_line(program.locate("Table")?);
    assert!(table.is_none_or(|line| !line.is_code));
    Ok(())
}

fn check_sdcc() -> TestResult {
    let source = "unsigned char score;\nstatic volatile unsigned char lives;\nvoid add(void);\n\
                  void main(void) {\n score = 2;\n lives = 3;\n add();\n for (;;);\n}\n\
                  void add(void) {\n score += lives;\n}\n";
    let directory = directory(&[("a.c", source.as_bytes())])?;
    for symbols in ["a.noi", "a.map"] {
        let keys = format!(
            "machine = 'spectrum48'\nprogram = 'a.ihx'\nsymbols = '{symbols}'\n\
             build = 'sdcc -mz80 --debug --no-std-crt0 --code-loc 0x8000 --data-loc 0x9000 a.c'"
        );
        let scenario = scenario(directory.path(), &keys)?;
        let mut session = scenario.program().start();
        session.until("_add")?;
        session.expect("_score == 2 && _lives == 3")?;
        session.frames(1)?;
        session.expect("_score == 5")?;
        assert_eq!(line(scenario.program(), "_add")?, "a.c:11");
    }
    Ok(())
}

fn check_pasmo_symbols() -> TestResult {
    let directory = directory(&[(
        "a.asm",
        b" org $9000\nStart: nop\nNext: jr Next\n end Start\n",
    )])?;
    let keys = "program = 'a.tap'\nsymbols = 'a.sym'\nbuild = 'pasmo --tapbas a.asm a.tap a.sym'";
    let mut session = scenario(directory.path(), keys)?.program().start();
    session.until("Next")?;
    Ok(session.expect("PC == $9001")?)
}
