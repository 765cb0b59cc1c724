//! 128K snapshots, and `.szx` files.

use beamcheck_machines::{Image, MODELS};
use rstest::rstest;

use super::files::{bank, ram, sna, sna_128k, szx, szx_chunk, z80_128k};
use crate::fixture::{SPECTRUM, SPECTRUM128, assert_rejected};
use crate::machine_ext::MachineExt;

fn list_recognising_models(extension: &str, bytes: &[u8]) -> Vec<&'static str> {
    let models = MODELS.iter();
    let models = models.filter(|model| (model.recognises)(Image::File { extension, bytes }));
    models.map(|model| model.name).collect()
}

#[rstest]
#[case::sna("sna", sna_128k(0x1B), 0x1B, 36, false)]
#[case::sna_with_a_bank_twice("sna", sna_128k(0x25), 0x25, 36, false)]
#[case::version_2("z80", z80_128k(23, 3, 0x1B), 0x1B, 36, true)]
#[case::version_3("z80", z80_128k(54, 4, 0x36), 0x36, 18_727, true)]
#[case::with_interface_1("z80", z80_128k(54, 5, 0x11), 0x11, 18_727, true)]
#[case::plus_2("z80", z80_128k(55, 12, 0x07), 0x07, 18_727, true)]
#[case::szx("szx", szx(2, 0x1B), 0x1B, 18_727, true)]
fn a_128k_snapshot_restores_every_bank(
    #[case] extension: &str,
    #[case] file: Vec<u8>,
    #[case] paging: i64,
    #[case] t_state: i64,
    #[case] has_ay: bool,
) {
    assert_eq!(list_recognising_models(extension, &file), ["spectrum128"]);
    assert_rejected(
        SPECTRUM.load(extension, &file),
        "its machine is spectrum128",
    );
    let boot_result = SPECTRUM128.load(extension, &file).unwrap();
    assert_eq!(
        boot_result.loaded_ram.into_iter().flatten().count(),
        0x2_0000
    );
    let machine = boot_result.machine;
    assert_eq!(
        machine.z80(),
        SPECTRUM.load("sna", &sna(&ram())).unwrap().machine.z80()
    );
    for number in 0..8 {
        let mut physical = machine.translate_in_bank(number.into(), 0xC000).unwrap();
        for byte in bank(number) {
            assert_eq!(machine.peek_physical(physical), Some(byte));
            physical.offset += 1;
        }
    }
    let names = [
        "paging.bank",
        "paging.screen",
        "paging.rom",
        "paging.locked",
        "ula.border",
        "ula.tstate",
    ];
    let expected = [
        paging & 7,
        5 + (paging >> 2 & 2),
        paging >> 4 & 1,
        paging >> 5,
        5,
        t_state,
    ];
    assert_eq!(names.map(|name| machine.signal(name)), expected);
    let expected = if has_ay { [9, 3, 15] } else { [0; 3] };
    assert_eq!(
        ["ay.selected", "ay.r3", "ay.r15"].map(|name| machine.signal(name)),
        expected
    );
}

#[test]
fn a_48k_snapshot_runs_on_a_128k_with_the_paging_locked() {
    let file = szx(1, 0x07);
    assert_eq!(list_recognising_models("szx", &file), ["spectrum48"]);
    let machines = [SPECTRUM, SPECTRUM128].map(|target| target.load("szx", &file).unwrap().machine);
    for machine in &machines {
        assert!(machine.bytes(0x4000, 0xC000) == [5, 2, 0].map(bank).concat());
    }
    assert_eq!(machines[1].signal("paging.locked"), 1);
}

#[test]
fn an_szx_file_has_the_cpus_hidden_state_and_the_timing() {
    let mut file = szx(1, 0);
    (file[7], file[16 + 34], file[16 + 35]) = (1, 0x07, 0x42);
    let machine = SPECTRUM.load("szx", &file).unwrap().machine;
    let cpu = machine.z80();
    assert_eq!(
        (cpu.halted, cpu.after_ei, cpu.pc, cpu.q, cpu.wz),
        (true, true, 0x8124, 0xF1, 0x42)
    );
    // Late timing moves the display by one T-state.
    let early = SPECTRUM.load("szx", &szx(1, 0)).unwrap().machine;
    assert_ne!(
        machine.measure_full_speed_window(),
        early.measure_full_speed_window()
    );
}

#[rstest]
#[case("szx", szx(5, 0), "Spectrum +3")]
#[case("szx", szx(7, 0), "Pentagon")]
#[case("szx", szx(99, 0), "no machine number 99")]
#[case("szx", b"ZXSU\x01\x04\x02\x00".into(), "not a .szx file")]
#[case("szx", szx(2, 0)[..8].into(), "lacks a Z80R")]
#[case("szx", szx(2, 0)[..139].into(), "a page of RAM is missing")]
#[case("szx", szx(2, 0)[..200].into(), "truncated")]
#[case("szx", [szx(2, 0), szx_chunk(b"RAMP", &[1, 0, 1, 9, 9])].concat(), "corrupt")]
#[case("szx", [szx(2, 0), szx_chunk(b"MFCE", &[])].concat(), "a Multiface (chunk MFCE)")]
#[case("szx", [szx(2, 0), szx_chunk(b"GS\0\0", &[])].concat(), "(chunk GS)")]
#[case("szx", [szx(2, 0), szx_chunk(b"ROM\0", &[0; 0x8006])].concat(), "its own ROM")]
#[case("sna", { let mut file = sna_128k(0); file[49_182] = 1; file }, "TR-DOS")]
#[case("sna", sna_128k(5)[..131_103].into(), "truncated")]
fn an_error_names_the_cause(#[case] extension: &str, #[case] file: Vec<u8>, #[case] cause: &str) {
    assert_rejected(SPECTRUM128.load(extension, &file), cause);
}
