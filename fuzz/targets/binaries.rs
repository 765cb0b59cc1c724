//! `.prg`, `.crt`, `.d64`, `.t64`, `.a78`, `.com` and raw files. The first byte says which, and the second how many
//! kilobytes of zeros follow the rest, since most valid cartridges are longer than a fuzzer's input.
#![no_main]

use beamcheck::machines::{CpuKind, MODELS};
use beamcheck_fuzz::load_and_run;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [kind, kilobytes, bytes @ ..] = input else {
        return;
    };
    let mut file = [bytes, &vec![0; usize::from(*kilobytes) << 10]].concat();
    let (machine, name) = match usize::from(kind % 16) {
        0 => (None, "a.prg"),
        1 if kind & 0x10 == 0 => (None, "a.t64"),
        1 => {
            // The input starts at the directory's track.
            file.resize(174_848, 0);
            file.rotate_right(357 * 256);
            (None, "a.d64")
        }
        2 => (None, "a.crt"),
        3..6 => (None, "a.a78"),
        6 => (Some("einstein"), "a.com"),
        7 => (Some("cpm"), "a.com"),
        raw => (MODELS.get(raw - 8).map(|model| model.name), "a.bin"),
    };
    load_and_run(machine, name, &file);
    for cpu in [CpuKind::Z80, CpuKind::Mos6502] {
        let (bytes, address) = (
            &bytes[..bytes.len().min(8)],
            u16::from_le_bytes([*kind, *kilobytes]),
        );
        if let Some(instruction) = cpu.decode_slice(bytes, address) {
            assert!(!instruction.to_string().is_empty());
            assert!((1..=bytes.len()).contains(&instruction.length()));
        }
    }
});
