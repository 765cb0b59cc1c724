//! Programs for the Spectrum, the Einstein and CP/M that must not pass as if all were modelled.

use rstest::rstest;

use crate::project::{Output, Project};

/// Runs one test with these `steps` on `source`, whose statements may be separated by `|`.
fn run_steps(machine: &str, source: &str, steps: &str) -> Output {
    let project = Project::new();
    let origin = if machine == "spectrum48" {
        "$8000"
    } else {
        "$100"
    };
    project.write(
        "game.asm",
        format!(" org {origin}\n {}\n", source.replace('|', "\n ")),
    );
    let header = format!("machine = '{machine}'\nprogram = 'game.asm'");
    project.write(
        "scenario.toml",
        format!("{header}\n[[test]]\nname = 't'\nsteps = [{steps}]"),
    );
    project.run("test")
}

#[test]
fn the_key_table_gives_the_held_key() {
    let source =
        "call $028E | ld d,0 | ld hl,$0205 | add hl,de | ld a,(hl) | ld (Key),a | jr $\nKey: db 0";
    run_steps(
        "spectrum48",
        source,
        "{ hold = '0', frames = 2, expect = 'Key == $30' }",
    )
    .assert_exit_code(0);
}

#[rstest]
#[case::rom_as_noise(
    "spectrum48",
    "ld hl,100 | ld de,$9000 | ld bc,4 | ldir",
    "firmware-data"
)]
#[case::interpreter_variable("spectrum48", "ld hl,(23641) | ld ($9000),hl", "firmware-data")]
#[case::paging(
    "spectrum48",
    "di | ld bc,$7FFD | ld a,$11 | out (c),a",
    "paging-write"
)]
#[case::snow("spectrum48", "di | ld a,$60 | ld i,a", "snow")]
#[case::mode_2_vector("spectrum48", "ld a,9 | ld i,a | im 2", "$09FF")]
#[case::file_control_block("einstein", "ld a,($5C) | ld ($9000),a", "firmware-data")]
#[case::serial_port("einstein", "xor a | out ($10),a", "the serial port")]
#[case::current_drive("cpm", "ld a,(4) | ld ($9000),a", "firmware-data")]
fn a_test_fails_on_what_is_not_modelled(
    #[case] machine: &str,
    #[case] source: &str,
    #[case] message: &str,
) {
    run_steps(machine, &format!("{source} | jr $"), "{ cycles = 200000 }")
        .assert_exit_code(1)
        .assert_contains(message);
}

#[rstest]
#[case::spectrum(
    "spectrum48",
    "ld a,'H' | rst 16 | ld a,'I' | rst 16",
    "xor a | ld ($5AE0),a"
)]
#[case::einstein(
    "einstein",
    "rst 8 | db $CF,'H','I'+128",
    "ld a,$80 | out (9),a | inc a | out (9),a"
)]
fn text_is_seen_only_while_it_is_displayed(
    #[case] machine: &str,
    #[case] print: &str,
    #[case] hide: &str,
) {
    let source = format!("jr $\nShow: {print} | ret\nHide: {hide} | ret");
    let steps = "{ call = 'Show', text = 'HI' }, { call = 'Hide', no_text = 'HI' }";
    run_steps(machine, &source, steps).assert_exit_code(0);
    let steps = "{ call = 'Show' }, { call = 'Hide', text = 'HI' }";
    run_steps(machine, &source, steps)
        .assert_exit_code(1)
        .assert_contains("does not show");
}

#[rstest]
#[case::redirected(111, false)]
#[case::usual(244, true)]
fn a_loaders_poke_to_the_output_routine_applies(#[case] low_byte: u8, #[case] is_printed: bool) {
    // CLEAR 32767: POKE 23739,low_byte: LOAD "" CODE: RANDOMIZE USR 32768
    let line = [
        &b"\xFD\xB0\"32767\":\xF4\xB0\"23739\",\xB0\""[..],
        low_byte.to_string().as_bytes(),
        b"\":\xEF\"\"\xAF:\xF9\xC0\xB0\"32768\"\r",
    ]
    .concat();
    let basic = [&[0, 10, line.len() as u8, 0], &line[..]].concat();
    // LD A,2 : CALL $1601 : LD A,'X' : RST $10 : JR $
    let code = [0x3E, 2, 0xCD, 0x01, 0x16, 0x3E, b'X', 0xD7, 0x18, 0xFE];
    let project = Project::new();
    project.write(
        "quiet.tap",
        [encode_file(0, &basic, 10), encode_file(3, &code, 32_768)].concat(),
    );
    let output = project
        .run("run quiet.tap --frames 9 --text")
        .assert_exit_code(0);
    let shown = ["Bytes: game", "\nX"].map(|text| output.stdout.contains(text));
    assert_eq!(shown, [is_printed; 2], "{}", output.all);
}

fn encode_block(flag: u8, data: &[u8]) -> Vec<u8> {
    let checksum = data.iter().fold(flag, |sum, byte| sum ^ byte);
    [
        &(data.len() as u16 + 2).to_le_bytes()[..],
        &[flag],
        data,
        &[checksum],
    ]
    .concat()
}

fn encode_file(kind: u8, data: &[u8], parameter: u16) -> Vec<u8> {
    let words = [data.len() as u16, parameter, data.len() as u16].map(u16::to_le_bytes);
    let header = [&[kind], &b"game      "[..], words.as_flattened()].concat();
    [encode_block(0, &header), encode_block(255, data)].concat()
}

#[rstest]
#[case(
    "[[test]]\nsteps = [{ call = 0x8002, expect = 'byte($9000) == 7' }]",
    0
)]
#[case("[[test]]\nsteps = [{ call = 0x8002, max_cycles = 99999 }]", 1)]
#[case(
    "[[test]]\nsteps = [{ call = 0x8002, budget = { '$8002' = 99999 } }]",
    1
)]
#[case(
    "[[proof]]\ncall = '$8002'\nfor = 'B'\nexpect = 'CF'\nmax_cycles = 99999",
    1
)]
fn cycle_limit_fails_across_a_tape_load(#[case] check: &str, #[case] exit_code: i32) {
    // 10 LOAD "" CODE: RANDOMIZE USR 32768
    let line = b"\xEF\"\"\xAF:\xF9\xC0\xB0\"32768\"\r";
    let basic = [&[0, 10, line.len() as u8, 0], &line[..]].concat();
    // JR $ : LD IX,$9000 : LD DE,1 : LD A,$FF : SCF : JP $0556
    let code = [
        0x18, 0xFE, 0xDD, 0x21, 0, 0x90, 0x11, 1, 0, 0x3E, 0xFF, 0x37, 0xC3, 0x56, 5,
    ];
    let project = Project::new();
    project.write(
        "game.tap",
        [
            encode_file(0, &basic, 10),
            encode_file(3, &code, 32_768),
            encode_block(255, &[7]),
        ]
        .concat(),
    );
    project.write(
        "scenario.toml",
        format!("program = 'game.tap'\n{check}\nname = 't'"),
    );
    let output = project.run("test").assert_exit_code(exit_code);
    assert_eq!(
        output.all.contains("tape load"),
        exit_code == 1,
        "{}",
        output.all
    );
}
