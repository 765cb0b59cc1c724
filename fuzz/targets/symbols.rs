//! Symbol files, listings and debug files, in every format, and what the real assemblers print.
#![no_main]

use std::hint::black_box;

use beamcheck::{Program, ProgramOptions};
use beamcheck_fuzz::{
    BORDER, assert_encoding_invariant, describe_program, render_error, set_in_memory_files,
};

// The library reads these only from an assembler that it has started.
#[allow(dead_code)]
#[path = "../../src/program/external/output.rs"]
mod output;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_encoding_invariant(input, read);
    let options = ProgramOptions::for_machine("z80").unwrap();
    if let Err(error) = Program::from_binary("a.ihx", input.into(), &options) {
        render_error(&error);
    }
    let text = String::from_utf8_lossy(input);
    black_box(output::parse_diagnostic(&text));
    black_box(output::parse_pasmo_rows(&text));
    black_box(output::parse_acme_rows(&text));
    black_box(output::parse_sjasmplus_listing(&text));
});

fn read(text: &[u8]) -> String {
    let options = ProgramOptions {
        symbols: vec!["a.sym".into()],
        origin: Some(0x8000),
        files: set_in_memory_files(&[("a.sym", text), ("border.asm", BORDER)]),
        ..ProgramOptions::for_machine("z80").unwrap()
    };
    match Program::from_binary("a.bin", vec![0; 4], &options) {
        Ok(program) => describe_program(&program),
        Err(error) => render_error(&error),
    }
}
