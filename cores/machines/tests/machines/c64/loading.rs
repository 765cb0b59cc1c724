//! Files, and where they start.

use beamcheck_machines::{Image, Options, StopReason};
use rstest::rstest;

use crate::fixture::{C64, assert_rejected, lacks, report};
use crate::machine_ext::MachineExt;

fn entry(extension: &str, bytes: &[u8]) -> u16 {
    C64.load(extension, bytes).unwrap().machine.cpu().pc()
}

/// A program of one BASIC line.
pub fn basic(line: &[u8]) -> Vec<u8> {
    [
        &[0x01, 0x08, 6 + line.len() as u8, 0x08, 10, 0],
        line,
        &[0, 0, 0, 0x60],
    ]
    .concat()
}

#[rstest]
#[case(basic(b"\x9E2061"), 2061)]
#[case(basic(b"\x9E (49152):\x8F HELLO"), 49152)]
#[case(basic(b"\x9E 2064 BY ME"), 2064)]
#[case::from_0800(b"\x00\x08\0\x0B\x08\x0A\0\x9E2061\0\0\0".into(), 2061)]
#[case::with_a_wrong_link(b"\x01\x08\xFF\xFF\x0A\0\x9E2061\0\0\0".into(), 2061)]
#[case::after_a_remark(basic(b"\x8F HI\0\x01\x08\x14\0:\x9E2100"), 2100)]
#[case::in_a_line_hidden_from_list(basic(b"\0aa01\x9E2128"), 2128)]
#[case::machine_code(b"\x00\xC0\x60".into(), 0xC000)]
#[case::machine_code_at_0801(b"\x01\x08\xA9\x01\x8D\x20\xD0\x60".into(), 0x0801)]
fn a_prg_starts_at_its_sys_line_or_its_first_byte(#[case] file: Vec<u8>, #[case] address: u16) {
    assert_eq!(entry("prg", &file), address);
}

#[test]
fn raw_file_loads_at_0801() {
    assert_eq!(entry("bin", &[0x60]), 0x0801);
}

#[rstest]
#[case(vec![], "empty")]
#[case(vec![1], "truncated")]
#[case(vec![1, 8], "empty")]
#[case(vec![0xFF, 0xFF, 1, 2], "do not fit")]
#[case(vec![0, 0, 1], "do not fit")]
#[case(basic(b"\x99\"HI\""), "--rom")]
#[case(basic(b"\x9E2048\xAA13"), "--rom")]
#[case(basic(b"\x9E99999"), "--rom")]
#[case::an_expression_after_brackets(basic(b"\x9E(2048)\xAA13"), "--rom")]
#[case::an_exponent(basic(b"\x9E3E3"), "--rom")]
#[case::a_fraction(basic(b"\x9E2.061E3"), "--rom")]
#[case::an_open_bracket(basic(b"\x9E(2061"), "--rom")]
#[case::a_statement_before_sys(basic(b"\x9753280,0:\x9E2070"), "--rom")]
#[case::the_same_with_a_wrong_link(b"\x01\x08\x0B\x08\x0A\0\x9753280,0:\x9E2070\0\0\0".into(), "--rom")]
fn malformed_prg_is_rejected(#[case] file: Vec<u8>, #[case] reason: &str) {
    assert_rejected(C64.load("prg", &file), reason);
}

#[rstest]
#[case(&[("kernal", 0x2000)], "given together")]
#[case(&[("characters", 100)], "100 bytes")]
#[case(&[("kernal", 0x2000), ("basic", 0x2000)], "READY")]
fn invalid_roms_are_rejected(#[case] roms: &[(&'static str, usize)], #[case] reason: &str) {
    let options = Options {
        roms: Vec::from_iter(roms.iter().map(|&(name, size)| (name, vec![0; size]))),
        ..Options::default()
    };
    assert_rejected(C64.boot(C64.image(&[0x60]), &options), reason);
}

#[rstest]
#[case::at_0801(0x0801, None)]
#[case::from_the_zero_before_it(0x0800, None)]
#[case::after_machine_code(0x07FF, Some(0x07FF))]
fn a_linked_line_is_basic_unless_something_comes_before_it(
    #[case] origin: u16,
    #[case] entry: Option<u16>,
) {
    let padding = vec![0; usize::from(0x0801 - origin)];
    let file = [&origin.to_le_bytes()[..], &padding, &basic(b"\x99")[2..]].concat();
    let boot_result = C64.load("prg", &file).ok();
    assert_eq!(
        boot_result.map(|boot_result| boot_result.machine.cpu().pc()),
        entry
    );
}

#[test]
fn explicit_entry_overrides_sys_line() {
    let (origin, bytes, entry) = (0x0801, &basic(b"\x9E2061")[2..], Some(0x1234));
    let boot_result = C64.boot(
        Image::Memory {
            origin,
            bytes,
            entry,
        },
        &Options::default(),
    );
    assert_eq!(boot_result.unwrap().machine.cpu().pc(), 0x1234);
}

#[rstest]
#[case(0x0801, 0x0804)]
#[case(0xC000, 0x0803)]
fn loading_sets_end_and_basic_variable_pointers(#[case] origin: u16, #[case] variables: u16) {
    let boot_result = C64
        .load("prg", &[&origin.to_le_bytes()[..], &[1, 2, 3]].concat())
        .unwrap();
    assert_eq!(
        [0xAE, 0x2D].map(|at| boot_result.machine.word(at)),
        [origin + 3, variables]
    );
    assert_eq!(boot_result.loaded, [origin..=origin + 2]);
    assert_eq!(boot_result.initialized_ranges, [0..=0xFF, 0x01F7..=0x07E7]);
}

#[rstest]
#[case::nothing(b"", StopReason::Exit(0))]
#[case::a_remark(b":\x8F:\x99", StopReason::Exit(0))]
#[case::end(b":\x80:\x99", StopReason::Exit(0))]
#[case::a_statement(b":\x99", lacks("the BASIC statement", 0x99))]
#[case::another_line(b"\0\x01\x08\x14\0\x9E2100:\x97", lacks("the BASIC statement", 0x97))]
#[case::an_argument(b",1", report("?SYNTAX ERROR"))]
fn statement_after_sys_is_evaluated_on_return(#[case] rest: &[u8], #[case] expected: StopReason) {
    let mut file = basic(&[b"\x9E2100", rest].concat());
    file.resize(2 + 2101 - 0x0801, 0x60);
    assert_eq!(C64.load("prg", &file).unwrap().machine.finish(), expected);
}

#[rstest]
#[case::clear_and_continue("jsr $a659; jmp $a7ae")]
#[case::relink_first("jsr $a533; jsr $a659; jmp $a7b1")]
#[case::run("lda #0; jsr $a871; jmp $a7ae")]
fn unpacked_program_can_run(#[case] source: &str) {
    let mut fixture = C64.start(&format!("{source}; !fill $c100 - *; Game"));
    fixture.write(0x0801, &basic(b"\x9E49408")[2..]);
    fixture.until("Game");
    assert_eq!((fixture.register("S"), fixture.word(0x39)), (0xF6, 10));
}
