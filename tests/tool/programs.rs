//! Sources, binaries and symbol files.

use beamcheck::{MappedAddress, Program, ProgramOptions, Result};
use rstest::rstest;

use crate::encodings::{ENCODING_VARIANTS, LETTER_CASE_VARIANTS};
use crate::project::{Output, Project};

const PASMO: &str = "org $8000\nStart: ld a,(Data)\n if defined FAST\n add a,FAST\n endif\n ret\nData: db \"a;b\"\n";
const SJASMPLUS: &str = "device zxspectrum48\norg $8000\nStart: ld a,(Data)\n ifdef FAST\n add a,FAST\n endif\n ret\nData db \"a;b\"\n";
const ACME: &str =
    "* = $8000\nStart lda Data\n!ifdef FAST {\n adc #FAST\n}\n rts\nData !text \"a;b\"\n";

#[rstest]
#[case::pasmo("z80", PASMO, b"\x3A\x06\x80\xC6\x05\xC9a;b", 4)]
#[case::sjasmplus("z80", SJASMPLUS, b"\x3A\x06\x80\xC6\x05\xC9a;b", 5)]
#[case::acme("6502", ACME, b"\xAD\x06\x80\x69\x05\x60a;b", 4)]
fn source_encoding_does_not_change_the_program(
    #[case] machine: &str,
    #[case] source: &str,
    #[case] bytes: &[u8],
    #[case] line: usize,
) -> Result<()> {
    let project = Project::new();
    let mut options = ProgramOptions::for_machine(machine)?;
    assert_eq!(Program::assemble(machine, source)?.bytes().len(), 7);
    options.defines.push(("FAST".into(), 5));
    for (way, save) in ENCODING_VARIANTS.into_iter().chain(LETTER_CASE_VARIANTS) {
        let program = Program::load(project.write("GAME.ASM", save(source, ';')), &options)?;
        assert_eq!(program.bytes(), bytes, "{way}");
        assert_eq!(program.address("Data")?, 0x8006, "{way}");
        assert_eq!(
            program
                .find_source_span(MappedAddress::any_bank(0x8004))
                .unwrap()
                .line(),
            line,
            "{way}"
        );
        let kinds = [0x8005, 0x8006].map(|address| {
            program
                .find_line(MappedAddress::any_bank(address))
                .unwrap()
                .is_code
        });
        assert_eq!(kinds, [true, false], "{way}");
    }
    Ok(())
}

#[rstest]
#[case(
    "z80",
    " org $4000\n include \"lib/a.asm\"\n",
    " include \"b.asm\"\n incbin \"data.bin\"\n",
    0
)]
#[case(
    "6502",
    "*=$4000\n!source \"lib/a.asm\"\n",
    "!source \"b.asm\"\n!binary \"data.bin\"\n",
    0xEA
)]
fn includes_keep_their_own_lines(
    #[case] machine: &str,
    #[case] main: &str,
    #[case] inner: &str,
    #[case] nop: u8,
) -> Result<()> {
    let project = Project::new();
    project.write("lib/a.asm", inner);
    project.write("shared/b.asm", "\r\n\u{A0}nop\r\n");
    project.write("data.bin", [7, 8]);
    let mut options = ProgramOptions::for_machine(machine)?;
    options.include.push(project.path("shared"));
    let program = Program::load(project.write("main.asm", main), &options)?;
    assert_eq!(program.bytes(), [nop, 7, 8]);
    assert!(
        program
            .find_source_span(MappedAddress::any_bank(0x4000))
            .unwrap()
            .to_string()
            .ends_with("b.asm:2")
    );
    Ok(())
}

#[test]
fn each_origin_of_a_sjasmplus_source_has_its_bytes() -> Result<()> {
    let source = "
        device zxspectrum48
        org $8008
Data    db 1
        align 2
Even    dw Even
        org $8000 : nop
Start   ret
        org $8004
        db Length
Length  equ Start - $8000
        savesna \"game.sna\", Start";
    let program = Program::assemble_with(source, &ProgramOptions::default())?;
    assert_eq!(
        program.bytes(),
        [0, 0xC9, 0, 0, 1, 0, 0, 0, 1, 0, 0x0A, 0x80]
    );
    assert_eq!(
        (program.model().name, program.start().pc()),
        ("spectrum48", 0x8001)
    );
    assert_eq!(
        program
            .find_source_span(MappedAddress::any_bank(0x8001))
            .unwrap()
            .line(),
        8
    );
    assert!(
        program
            .find_source_span(MappedAddress::any_bank(0x8002))
            .is_none()
    );
    let relative = Program::assemble("z80", " device none\n org 4\n db 1\n org $ + 2\n db 2")?;
    assert_eq!(
        (relative.origin(), relative.bytes()),
        (Some(4), &[1, 0, 0, 2][..])
    );
    Ok(())
}

#[test]
fn acme_accepts_bit_pattern_literals() -> Result<()> {
    let source = "*=0\n.n = 4\n!byte %#......#, %..##01.., 7 % .n\n!text \"%.#\"";
    assert_eq!(
        Program::assemble("6502", source)?.bytes(),
        b"\x81\x34\x03%.#"
    );
    Ok(())
}

#[test]
fn local_labels_resolve_with_or_without_their_scope() -> Result<()> {
    let source = "*=$1000\n!zone One\n.loop nop\n.only nop\n!zone Two\n.loop nop\n- jmp -";
    let program = Program::assemble("6502", source)?;
    assert_eq!(
        [program.address("Two.loop")?, program.address(".only")?],
        [0x1002, 0x1001]
    );
    assert_eq!(
        program.symbolize(program.map_address(program.machine(), 0x1003)),
        "$1003 (Two.loop+1)"
    );
    let error = program.address(".loop").unwrap_err().to_string();
    assert!(
        error.contains("One.loop ($1000), Two.loop ($1002)"),
        "{error}"
    );
    Ok(())
}

#[rstest]
#[case::vice("al C:4001 .Second\nal C:0005 .Five\n")]
#[case::ld65("al 004001 .Second\nal 000005 .Five\n")]
#[case::acme("\tSecond\t= $4001\t; unused\n\tFive\t= $5\n")]
#[case::pasmo("Five\t\tEQU 00005H\nSecond\t\tEQU 04001H\n")]
#[case::sjasmplus("Second: EQU 0x00004001\nFive: EQU 0x00000005\n")]
#[case::sld("|SLD.data.version|1\na.asm|2||0|1|16385|L|,Second,\na.asm|1||0|-1|5|L|,Five,,+equ\n")]
#[case::dasm(
    "--- Symbol List (sorted by symbol)\nFive 0005 (R )\nSecond 4001\n--- End of Symbol List.\n"
)]
#[case::kick_assembler(".namespace Game {\n  .label Second=$4001\n}\n.label Five=$5\n")]
#[case::ca65(
    "version\tmajor=2,minor=0\nsym\tid=0,name=\"Second\",val=0x4001,type=lab\nsym\tid=1,name=\"Five\",val=0x5,type=equ\n"
)]
fn symbol_file_encoding_does_not_change_the_symbols(#[case] text: &str) -> Result<()> {
    let project = Project::new();
    let mut options = ProgramOptions::for_machine("z80")?;
    options.origin = Some(0x4000);
    for (way, save) in ENCODING_VARIANTS
        .into_iter()
        .filter(|(way, _)| !way.ends_with("comments"))
    {
        options.symbols = vec![project.write("game.sym", save(text, ';'))];
        let program = Program::from_binary("game.bin", vec![0; 3], &options)?;
        assert_eq!(program.address("Five")?, 5, "{way}");
        assert!(
            program
                .symbolize(program.map_address(program.machine(), 0x4002))
                .ends_with("Second+1)"),
            "{way}"
        );
        assert_eq!(
            program.symbolize(program.map_address(program.machine(), 5)),
            "$0005",
            "{way}"
        );
    }
    Ok(())
}

#[rstest]
#[case("a.prg", b"\x00\xC0\x60", "c64")]
#[case("a.asm", b"*=$0801\n!byte 11,8,1,0,$9E,50,48,54,49,0,0,0\n rts", "c64")]
#[case("a.z80", b" DEVICE ZXSPECTRUM48\n org $8000\n ret", "spectrum48")]
fn machine_is_detected_from_the_file(
    #[case] name: &str,
    #[case] bytes: &[u8],
    #[case] machine: &str,
) {
    let project = Project::new();
    let program = Program::load(project.write(name, bytes), &ProgramOptions::default());
    assert_eq!(program.unwrap().model().name, machine);
}

#[rstest]
#[case::ambiguous_source("a.asm", b" org 0\n ld a,1", "", "z80, cpm, einstein, spectrum48")]
#[case::ambiguous_binary("a.com", b"\xC9", "", ": cpm, einstein\n")]
#[case::misspelt_machine("a.bin", b"\xC9", " -m spectrum", "did you mean `spectrum48`?")]
#[case::other_format(
    "a.prg",
    b"\x01\x08\x60",
    " -m einstein",
    "a.prg is not a program for einstein"
)]
#[case::other_cpu("a.asm", b"*=0\n lda #1", " -m z80", "a.asm is not a program for z80")]
#[case::unknown_format("a.g64", b"\x01\x08", " -m c64", "a.g64 is not in a known format")]
#[case::empty_binary("a.bin", b"", " -m z80", "a.bin on z80: the program is empty")]
#[case::empty_source("a.asm", b"", " -m z80", "a.asm on z80: the program is empty")]
#[case::truncated("a.sna", b"\x3F\x00", "", "cannot load a.sna")]
#[case::too_long("a.bin", &[0; 0x1_0001], " -m z80", "65537 bytes at $0000 do not fit")]
#[case::not_text("a.asm", b"\x3E\x00\xC9", " -m z80", "a.asm is not a text file")]
#[case::no_symbols(
    "a.bin",
    b"\xC9",
    " -m z80 --symbols a.bin",
    "there are no symbols in a.bin"
)]
#[case::no_rom("a.bin", b"\xC9", " -m z80 --rom a.bin", "z80 takes no ROM")]
#[case::short_rom(
    "a.bin",
    b"\xC9",
    " -m spectrum48 --rom a.bin",
    "ROM has 1 bytes, not 16384"
)]
#[case::which_rom("a.bin", b"\x60", " -m c64 --rom a.bin", "kernal, basic, characters")]
#[case::bad_define(
    "a.asm",
    b" ret",
    " -m z80 -D a;b=1",
    "`a;b` cannot be the name of a symbol"
)]
#[case::misspelt_z80_symbol(
    "a.asm",
    b" ld a,(Scroe)\nScore: ret",
    " -m z80",
    "did you mean `Score`?"
)]
#[case::misspelt_6502_symbol("a.asm", b"*=0\n lda Scroe\nScore rts", " -m 6502", "--> a.asm:2:6")]
#[case::misspelt_mnemonic("a.asm", b" ld b,1\n djzn $", " -m z80", "did you mean `djnz`?")]
#[case::missing_include(
    "a.asm",
    b"*=0\n!source \"b.asm\"",
    " -m 6502",
    "cannot find the file `b.asm`"
)]
#[case::dasm(
    "a.asm",
    b" processor 6502\n lda #1",
    " -m 6502",
    "looks like a source for DASM"
)]
#[case::include_cycle(
    "a.asm",
    b"*=0\n!source \"a.asm\"",
    " -m 6502",
    "`!source` is nested more than 64 deep"
)]
fn invalid_input_is_rejected_with_its_cause(
    #[case] name: &str,
    #[case] bytes: &[u8],
    #[case] options: &str,
    #[case] message: &str,
) {
    let project = Project::new();
    project.write(name, bytes);
    // With no PATH there is no real assembler to fall back on.
    let mut command = project.command(&format!("run {name}{options}"));
    Output::of(command.env("PATH", ""))
        .assert_exit_code(2)
        .assert_contains(message);
}

#[test]
fn oversized_file_is_rejected() {
    let project = Project::new();
    project.write("a.asm", vec![b' '; beamcheck::MAX_FILE_SIZE as usize + 1]);
    project
        .run("run a.asm -m z80")
        .assert_exit_code(2)
        .assert_contains("a.asm: it is over the limit of 16 MiB");
}

#[rstest]
#[case::memory("*=0\n!set s = \"a\"\n!do { !set s = s + s }")]
#[case::time("*=0\n!for i, 0, 60000 {\n!for j, 0, 60000 {\n}\n}")]
fn non_terminating_source_is_rejected(#[case] source: &str) {
    let project = Project::new();
    project.write("a.asm", source);
    project
        .run("run a.asm -m 6502")
        .assert_exit_code(2)
        .assert_contains("assembly exceeds the");
}
