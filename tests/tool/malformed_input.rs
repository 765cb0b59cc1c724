//! Malformed files and random code give errors or results, never a panic or a hang.

use std::time::Instant;

use beamcheck::machines::MODELS;
use beamcheck::scenario::Scenario;
use beamcheck::{Files, Program, ProgramOptions};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::project::{BORDER, Project};

const SCENARIO: &str = include_str!("../samples/scenario.txt");
const INDEX: &str = include_str!("../samples/hashes.txt");

const SYMBOL_FILES: [&str; 12] = [
    include_str!("../samples/symbols/64tass-listing.txt"),
    include_str!("../samples/symbols/boriel.txt"),
    include_str!("../samples/symbols/kick-assembler.txt"),
    include_str!("../samples/symbols/oscar64.txt"),
    include_str!("../samples/symbols/sdcc.txt"),
    include_str!("../samples/symbols/z88dk.txt"),
    include_str!("../samples/symbols/acme-report.txt"),
    include_str!("../samples/symbols/assignments.txt"),
    include_str!("../samples/symbols/ca65.txt"),
    include_str!("../samples/symbols/dasm-listing.txt"),
    include_str!("../samples/symbols/dasm-symbols.txt"),
    include_str!("../samples/symbols/sld.txt"),
];

const SOURCES: [(&str, &str); 3] = [
    ("z80", BORDER),
    ("z80", include_str!("../samples/sources/sjasmplus.asm")),
    ("6502", include_str!("../samples/sources/acme.asm")),
];

/// `text` after a few deletions, repetitions and insertions of tokens that are hard to parse.
fn mutate_text(text: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let pieces = "é \" ' { } [ ] , = : . $ - \n \t \\ 0 65536 18446744073709551615 9223372036854775807 \u{FFFD}";
    let pieces: Vec<_> = pieces.split(' ').collect();
    vec(
        (
            0..6,
            any::<Index>(),
            1..12_usize,
            select(pieces),
            any::<u8>(),
        ),
        1..4,
    )
    .prop_map(move |edits| {
        let mut bytes = text.as_bytes().to_vec();
        for (kind, index, length, piece, byte) in edits {
            let start = index.index(bytes.len() + 1);
            let span = start..bytes.len().min(start + length);
            match kind {
                0 => bytes.truncate(start),
                1 => _ = bytes.drain(span),
                2 => _ = bytes.splice(start..start, bytes[span].to_vec()),
                3 => bytes.insert(start, byte),
                4 => _ = bytes.splice(span, piece.bytes()),
                _ => _ = bytes.splice(start..start, piece.bytes()),
            }
        }
        bytes
    })
}

fn create_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(cases)
    }
}

/// Checks that an error in `result` can be rendered.
fn assert_error_renders<T>(result: beamcheck::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| assert!(error.to_string().starts_with("error")))
        .ok()
}

#[test]
fn unmodified_samples_are_valid() {
    let project = Project::with_tests("");
    project.write("goldens/hashes.json", INDEX);
    Scenario::load(project.write("scenario.toml", SCENARIO)).unwrap();
    let mut options = ProgramOptions::for_machine("z80").unwrap();
    for text in SYMBOL_FILES {
        options.symbols = vec![project.write("a.sym", text)];
        Program::from_binary("a.bin", vec![0], &options).unwrap();
    }
    for (machine, source) in SOURCES {
        Program::assemble(machine, source).unwrap();
    }
}

/// The number of each line that a symbol file gives for [`BORDER`], with its address and length.
fn list_line_records(symbols: &str) -> Vec<(usize, u16, usize)> {
    let project = Project::with_tests("");
    let mut options = ProgramOptions::for_machine("z80").unwrap();
    options.symbols = vec![project.write("a.sym", symbols)];
    let program = Program::from_binary("a.bin", vec![0], &options).unwrap();
    let lines = program.lines().iter();
    (lines.map(|line| (line.source_span.line(), line.address, line.length))).collect()
}

#[test]
fn row_with_invalid_line_number_is_skipped() {
    let listing = format!(
        "------- FILE border.asm LEVEL 1 PASS 1\n 2 f000 ea nop\n {} f001 ea nop\n 0 f002 ea nop\n",
        usize::MAX
    );
    assert_eq!(
        list_line_records(&listing),
        [(2, 0xF000, 1), (3, 0xF002, 1)]
    );
}

/// Coverage walks through every byte of a line.
#[test]
fn line_length_is_clamped_to_address_space() {
    let debug = include_str!("../samples/symbols/ca65.txt").replace("size=2", "size=2000000000");
    assert_eq!(list_line_records(&debug), [(3, 0xFFF1, 15); 2]);
}

#[test]
fn debug_file_with_many_sources_loads() {
    let rows = (0..100_000).map(|index| format!("{index}.asm|1||0|2|{}|T|\n", index / 2));
    let project = Project::new();
    project.write("99999.asm", " nop");
    project.write("a.bin", [0]);
    project.write(
        "a.sld",
        "|SLD.data.version|1\n".to_owned() + &rows.collect::<String>(),
    );
    let mut options = ProgramOptions::for_machine("z80").unwrap();
    options.symbols = vec![project.path("a.sld")];
    let start = Instant::now();
    let program = Program::load(project.path("a.bin"), &options).unwrap();
    // A quadratic search of the names takes minutes.
    assert!(start.elapsed().as_secs() < 30);
    assert!(
        program
            .find_source_span(program.map_address(program.machine(), 49_999))
            .unwrap()
            .to_string()
            .ends_with("99999.asm:1")
    );
}

/// The fuzz targets rely on this.
#[test]
fn in_memory_scenario_cannot_run_build_command() {
    let files = Files::Supplied(|_| {
        Some(b"program = 'a.asm'\nbuild = 'exit 3'\ntest = { name = 't', steps = [] }".into())
    });
    let error = Scenario::load_from(files, "scenario.toml".as_ref()).unwrap_err();
    assert_eq!(
        error.message(),
        "only a scenario on the disk can have `build`"
    );
}

proptest! {
    #![proptest_config(create_seeded_config(1000))]

    #[test]
    fn mutated_scenario_never_panics(text in mutate_text(SCENARIO)) {
        let project = Project::with_tests("");
        assert_error_renders(Scenario::load(project.write("scenario.toml", text)));
    }

    #[test]
    fn mutated_symbol_file_never_panics(text in select(&SYMBOL_FILES[..]).prop_flat_map(mutate_text)) {
        let project = Project::with_tests("");
        let mut options = ProgramOptions::for_machine("z80").unwrap();
        options.symbols = vec![project.write("a.sym", text)];
        if let Some(program) = assert_error_renders(Program::from_binary("a.bin", vec![0], &options)) {
            for line in program.lines().iter() {
                prop_assert!(program.find_line(line.mapped_address()).is_some());
            }
        }
    }
}

proptest! {
    #![proptest_config(create_seeded_config(300))]

    #[test]
    fn mutated_golden_index_never_panics(text in mutate_text(INDEX)) {
        let project = Project::with_steps("{ frame = 'f' }");
        project.write("goldens/hashes.json", text);
        assert_error_renders(Scenario::load(project.path("scenario.toml")));
    }

    #[test]
    fn mutated_source_never_panics(
        (machine, text) in select(&SOURCES[..]).prop_flat_map(|(machine, text)| (Just(machine), mutate_text(text)))
    ) {
        let project = Project::new();
        assert_error_renders(Program::open(machine, project.write("a.asm", text)));
    }
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn random_binary_never_panics(
        pattern in vec(any::<u8>(), 1..600),
        length in select(&[1, 30, 129, 0x4000, 0x4080, 49_179][..]),
    ) {
        for &model in MODELS {
            let options = ProgramOptions { machine: Some(model), ..ProgramOptions::default() };
            let formats = model.extensions.iter().map(|&extension| (extension, length));
            for (extension, length) in formats.chain([("bin", 0x4000)]) {
                let bytes = pattern.iter().copied().cycle().take(length).collect();
                let program = assert_error_renders(Program::from_binary(format!("a.{extension}"), bytes, &options));
                prop_assert!(program.is_some() || extension != "bin", "{}", model.name);
                program.map(|program| assert_error_renders(program.start().cycles(200_000)));
            }
        }
    }
}
