//! Both CPUs against the built-in and the public instruction vectors, every cycle compared.
//! The recorded IR runs those of single instructions too.

use std::env;
use std::path::{Path, PathBuf};

use beamcheck_vectors::{Report, Runner, Source};
use libtest_mimic::{Failed, Trial};

use crate::external_data;
use crate::ir_cores::IrCore;

/// The Z80's opcode groups: how their files' names begin, and how many files there are.
const Z80_GROUPS: [(&str, &str, usize); 7] = [
    ("base", "", 252),
    ("cb", "cb ", 256),
    ("dd", "dd ", 252),
    ("ddcb", "dd cb __ ", 256),
    ("ed", "ed ", 80),
    ("fd", "fd ", 252),
    ("fdcb", "fd cb __ ", 256),
];

/// What executes the cases.
#[derive(Clone, Copy)]
enum Subject {
    Interpreters,
    Z80Ir,
    Mos6502Ir,
}

impl Subject {
    fn prefix(self) -> &'static str {
        match self {
            Self::Interpreters => "vectors",
            Self::Z80Ir | Self::Mos6502Ir => "vectors::ir",
        }
    }

    fn run(self, sources: &[Source]) -> Result<Report, Failed> {
        let z80 = IrCore::new(&beamcheck_z80::ir::INSTRUCTION_SET);
        let mos6502 = IrCore::new(&beamcheck_mos6502::ir::INSTRUCTION_SET);
        let runner = match self {
            Self::Interpreters => Runner::default(),
            Self::Z80Ir => Runner::z80(&z80),
            Self::Mos6502Ir => Runner::mos6502(&mos6502),
        };
        Ok(runner.keep_failures(3).run(sources)?)
    }
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for source in Source::built_in() {
        // The other files have interrupts and stalls, which the IR leaves out.
        let ir = [
            ("z80/step", Subject::Z80Ir),
            ("6502/step", Subject::Mos6502Ir),
        ]
        .into_iter()
        .find_map(|(part, subject)| source.name().contains(part).then_some(subject));
        for subject in [Subject::Interpreters].into_iter().chain(ir) {
            let name = format!("{}::{}", subject.prefix(), source.name().replace('/', "::"));
            let sources = [source.clone()];
            trials.push(Trial::test(name, move || check_all_pass(subject, &sources)));
        }
    }
    for subject in [Subject::Interpreters, Subject::Z80Ir] {
        for (group, prefix, files) in Z80_GROUPS {
            trials.push(create_public_trial(
                subject,
                &format!("z80::{group}"),
                "public/z80/v1",
                move |directory| {
                    check_all_pass(subject, &list_opcode_files(&directory, prefix, 2, files)?)
                },
            ));
        }
        trials.push(create_public_trial(
            subject,
            "fuse",
            "public/fuse",
            move |directory| check_fuse(subject, directory),
        ));
    }
    for subject in [Subject::Interpreters, Subject::Mos6502Ir] {
        for row in 0..16 {
            trials.push(create_public_trial(
                subject,
                &format!("6502::{row:x}x"),
                "public/6502/v1",
                move |directory| {
                    let sources = list_opcode_files(&directory, &format!("{row:x}"), 1, 16)?;
                    check_all_pass(subject, &sources)
                },
            ));
        }
    }
    trials.push(Trial::test(
        "vectors::one_changed_address_fails_exactly_that_case",
        check_changed_address_fails,
    ));
    trials
}

/// Unlike other outside data, the public vectors must be there once any directory is named.
fn create_public_trial(
    subject: Subject,
    name: &str,
    directory: &'static str,
    check: impl FnOnce(PathBuf) -> Result<(), Failed> + Send + 'static,
) -> Trial {
    let name = format!("{}::public::{name}", subject.prefix());
    if env::var_os("BEAMCHECK_SUITES").is_some() && external_data::find(directory).is_none() {
        return Trial::test(name, move || {
            Err(format!("BEAMCHECK_SUITES has no {directory}; run scripts/fetch-suites").into())
        });
    }
    external_data::trial(name, [directory], |[directory]| check(directory))
}

/// The `count` files whose names are `prefix` and then this many `digits`.
fn list_opcode_files(
    directory: &Path,
    prefix: &str,
    digits: usize,
    count: usize,
) -> Result<Vec<Source>, Failed> {
    let mut sources = Source::find([directory])?;
    sources.retain(|source| {
        let file = Path::new(source.name())
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        file.strip_prefix(prefix)
            .is_some_and(|rest| rest.find('.') == Some(digits))
    });
    if sources.len() != count {
        return Err(format!(
            "{} has {} of these {count} files",
            directory.display(),
            sources.len()
        )
        .into());
    }
    Ok(sources)
}

fn run_without_failures(subject: Subject, sources: &[Source]) -> Result<Report, Failed> {
    let report = subject.run(sources)?;
    if report.counts.failed > 0 {
        let failures: Vec<_> = report.failures.iter().map(ToString::to_string).collect();
        return Err(format!("{}\n\n{}", failures.join("\n\n"), report.counts).into());
    }
    Ok(report)
}

fn check_all_pass(subject: Subject, sources: &[Source]) -> Result<(), Failed> {
    assert_eq!(run_without_failures(subject, sources)?.counts.skipped, 0);
    Ok(())
}

/// A listed case that no longer needed its correction would pass, and so change these counts.
fn check_fuse(subject: Subject, directory: PathBuf) -> Result<(), Failed> {
    let report = run_without_failures(subject, &Source::find([directory])?)?;
    assert_eq!((report.counts.passed, report.counts.skipped), (1249, 107));
    let mut disputed: Vec<_> = report
        .disputed
        .iter()
        .map(|dispute| dispute.cases.len())
        .collect();
    disputed.sort_unstable();
    assert_eq!(disputed, [1, 5, 5, 101]);
    Ok(())
}

fn check_changed_address_fails() -> Result<(), Failed> {
    let packed = include_bytes!("../../vectors/netlist/z80/step-ed.json.zst");
    let mut cases: Vec<serde_json::Value> =
        serde_json::from_slice(&zstd::decode_all(packed.as_slice())?)?;
    let address = &mut cases[500]["cycles"][5][0];
    *address = (address.as_u64().ok_or("no address")? ^ 0x100).into();

    let report = Runner::default().run(&[Source::json("changed", serde_json::to_vec(&cases)?)])?;
    assert_eq!(
        (report.counts.passed, report.counts.failed),
        (cases.len() as u64 - 1, 1)
    );
    assert_eq!(cases[500]["name"], report.failures[0].case);
    assert_eq!(report.failures[0].first_different_cycle(), Some(5));
    Ok(())
}
