//! Snapshots and tapes. The first byte says which format, and how much of the framing that a
//! fuzzer cannot guess is added for it.
#![no_main]

use beamcheck_fuzz::load_and_run;

// The tests' tape writers, of which only some are needed here.
#[allow(dead_code)]
#[path = "../../cores/machines/tests/machines/spectrum/tapes.rs"]
mod tapes;

use tapes::{tape_block, tape_code, tape_file, tzx};

const SNA_LENGTH: usize = 49_179;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [kind, bytes @ ..] = input else { return };
    let padded = || [bytes, &vec![0; SNA_LENGTH.saturating_sub(bytes.len())]].concat();
    let (name, file) = match kind % 10 {
        0 => ("a.z80", bytes.into()),
        1 => ("a.z80", [padded(), vec![0; 3]].concat()),
        2 => ("a.sna", padded()),
        3 => ("a.tap", bytes.into()),
        4 => ("a.tap", fix_checksums(bytes)),
        5 => ("a.tap", loader(bytes)),
        6 => ("a.tzx", tzx(&[], &[bytes])),
        7 => ("a.tzx", tzx(&create_listener(), &[bytes])),
        8 => ("a.szx", [b"ZXST\x01", bytes].concat()),
        _ => (
            "a.sna",
            [
                padded(),
                bytes.iter().copied().take(4).collect(),
                vec![0; 5 * 0x4000],
            ]
            .concat(),
        ),
    };
    load_and_run(None, name, &file);
});

/// A tape with each whole block's checksum corrected.
fn fix_checksums(mut tape: &[u8]) -> Vec<u8> {
    let mut corrected = Vec::new();
    while let Some((&length, rest)) = tape.split_first_chunk()
        && let Some(([flag, bytes @ .., _], rest)) =
            rest.split_at_checked(u16::from_le_bytes(length).into())
    {
        corrected.extend(tape_block(*flag, bytes));
        tape = rest;
    }
    [&corrected, tape].concat()
}

/// A tape whose program reads the signal of the blocks after it.
fn create_listener() -> Vec<u8> {
    // 10 LOAD ""CODE : RANDOMIZE USR VAL "32768"
    let basic = b"\0\x0A\x10\0\xEF\"\"\xAF:\xF9\xC0\xB0\"32768\"\r";
    // INC B : IN A,($FE) : JR $-3
    let code = tape_code(0x8000, &[0x04, 0xDB, 0xFE, 0x18, 0xFB]);
    [tape_file(0, b"loader", 0, basic), code].concat()
}

/// A tape with this BASIC program, and some code for it to load.
fn loader(basic: &[u8]) -> Vec<u8> {
    let code = tape_code(0x8000, &[0x3C, 0xC9]);
    [tape_file(0, b"loader", 0, basic), code.clone(), code].concat()
}
