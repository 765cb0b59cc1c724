//! The program and debug files of Kick Assembler, oscar64, z88dk, Boriel BASIC, SDCC and 64tass.

use beamcheck::machines::{MemoryKind, PhysicalAddress};
use beamcheck::{Program, ProgramOptions, Result};
use rstest::rstest;

use crate::project::Project;

const KICK_ASSEMBLER: &str = include_str!("../samples/symbols/kick-assembler.txt");
const OSCAR64: &str = include_str!("../samples/symbols/oscar64.txt");
const Z88DK: &str = include_str!("../samples/symbols/z88dk.txt");
const SDCC: &str = include_str!("../samples/symbols/sdcc.txt");
const BORIEL: &str = include_str!("../samples/symbols/boriel.txt");
const TASS_LISTING: &str = include_str!("../samples/symbols/64tass-listing.txt");
const INTEL_HEX: &str = include_str!("../samples/intel-hex.txt");

/// Loads 32 bytes at `$8000` with these symbol files, in a directory below their source `border.asm`.
fn load(symbol_files: &[&str]) -> Result<Program> {
    let project = Project::with_tests("");
    let write = |(index, text)| project.write(format!("build/{index}.txt"), text);
    let options = ProgramOptions {
        origin: Some(0x8000),
        symbols: symbol_files.iter().enumerate().map(write).collect(),
        ..ProgramOptions::for_machine("z80")?
    };
    Program::from_binary("a.bin", vec![0; 32], &options)
}

#[rstest]
fn each_format_gives_the_same_lines(
    #[values(KICK_ASSEMBLER, OSCAR64, Z88DK, SDCC, TASS_LISTING)] text: &str,
    #[values(("", "\n"), ("\u{FEFF}", "\r\n"))] (prefix, line_end): (&str, &str),
) -> Result<()> {
    let program = load(&[&(prefix.to_owned() + &text.replace('\n', line_end))])?;
    let lines = program.lines().iter();
    let lines = lines.map(|line| (line.source_span.line(), line.address, line.length));
    assert_eq!(Vec::from_iter(lines), [(3, 0x8000, 2), (5, 0x8002, 3)]);
    Ok(())
}

#[rstest]
fn labels_are_told_from_constants(
    #[values(KICK_ASSEMBLER, OSCAR64, Z88DK, SDCC)] text: &str,
) -> Result<()> {
    let program = load(&[text])?;
    assert_eq!(program.address("Five")?, 5);
    let symbolize = |address| program.symbolize(program.map_address(program.machine(), address));
    assert_eq!([5, 0x8001].map(symbolize), ["$0005", "$8001 (_main+1)"]);
    let is_marker = |name: &str| name.contains('$') || name.contains("_LINE_");
    assert!(!program.symbols().names().any(is_marker));
    Ok(())
}

#[rstest]
#[case::boriel_variable(BORIEL, "_score", 0x8012)]
#[case::boriel_label(BORIEL, "_again", 0x8019)]
#[case::boriel_runtime(BORIEL, "core.__START_PROGRAM", 0x8000)]
#[case::sdcc_static(SDCC, "_lives", 0x9000)]
#[case::sdcc_map(
    "ASxxxx Linker V03.00\n     00009000  _score    game\n",
    "_score",
    0x9000
)]
#[case::z88dk_banked(Z88DK, "_level", 0xC000)]
#[case::old_z88dk("_SCORE\t\t= C1D5, G: GAME\n", "_score", 0xC1D5)]
#[case::tass_vice_labels("al c00f .player:x\nal c0ff .enemy:x\n", "player.x", 0xC00F)]
#[case::tass_dump("my game.asm:15:1: player.x = $c00f\n", "player.x", 0xC00F)]
fn a_symbol_has_its_value(
    #[case] text: &str,
    #[case] name: &str,
    #[case] value: u16,
) -> Result<()> {
    assert_eq!(load(&[text])?.address(name)?, value);
    Ok(())
}

#[test]
fn kick_assemblers_symbol_file_gives_scopes_to_its_debug_file() -> Result<()> {
    let debug = KICK_ASSEMBLER.replace("$0005,Five", "$8002,_main");
    assert!(load(&[&debug])?.address("_main").is_err());
    let symbols = ".label _main=$8000\n.namespace Enemy {\n.label _main=$8002\n}\n";
    assert_eq!(load(&[&debug, symbols])?.address("_main")?, 0x8000);
    Ok(())
}

#[rstest]
#[case(&KICK_ASSEMBLER[..KICK_ASSEMBLER.len() - 20], "not a valid Kick Assembler debug file")]
#[case(&KICK_ASSEMBLER[..300], "not a valid Kick Assembler debug file")]
#[case(&OSCAR64[..400], "not a valid oscar64 debug file")]
#[case("{}", "missing field `memory`")]
#[case(&TASS_LISTING.replace("3\t.8000", "\t.8000"), "assemble with `--line-numbers`")]
fn a_damaged_debug_file_is_rejected(#[case] text: &str, #[case] cause: &str) {
    let message = load(&[text]).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

/// Neither format names banks. `First` and `Second` are at `$8000` in banks 2 and 5.
#[rstest]
#[case::kick_assembler(
    "First: lda #1\n jmp First\nSecond: jmp Second\n nop\n",
    "<C64debugger><Sources>0,game.src</Sources>
     <Block>$8000,$8001,0,1\n$8002,$8004,0,2</Block><Block>$8000,$8002,0,3\n$8003,$8003,0,4</Block>
     <Labels>A,$8000,First\nB,$8000,Second</Labels></C64debugger>"
)]
#[case::oscar64(
    "void First(void) { a = 1;\n for (;;); }\nchar *Second(void) { for (;;)\n b(); }\n",
    r#"{"memory": [{"name": "First", "start": 32768, "type": "NATIVE_CODE"},
        {"name": "Second", "start": 32768, "type": "NATIVE_CODE"}], "functions": [
        {"lines": [{"start": 32768, "end": 32770, "source": "game.src", "line": 1},
                   {"start": 32770, "end": 32773, "source": "game.src", "line": 2}]},
        {"lines": [{"start": 32768, "end": 32771, "source": "game.src", "line": 3},
                   {"start": 32771, "end": 32772, "source": "game.src", "line": 4}]}]}"#
)]
fn a_cartridge_bank_is_inferred_from_its_instructions(
    #[case] source: &str,
    #[case] debug: &str,
) -> Result<()> {
    let project = Project::new();
    project.write("game.src", source);
    let options = ProgramOptions {
        symbols: vec![project.write("game.dbg", debug)],
        ..ProgramOptions::for_machine("atari7800")?
    };
    let mut rom = vec![0; 0x2_0000];
    rom[0x8000..][..5].copy_from_slice(&[0xA9, 1, 0x4C, 0x00, 0x80]);
    rom[0x1_4000..][..5].copy_from_slice(&[0x4C, 0x00, 0x80, 0xEA, 0xAD]);
    let program = Program::from_binary("game.bin", rom.clone(), &options)?;
    for (name, offset) in [("First", 0x8000_u32), ("Second", 0x1_4000)] {
        let expected = PhysicalAddress::new(MemoryKind::Cartridge, offset);
        assert_eq!(program.locate(name)?.physical(), Some(expected));
    }

    rom.copy_within(0x8000..0x8005, 0xC000);
    let ambiguous = Program::from_binary("game.bin", rom, &options)?;
    let message = ambiguous.locate("First").unwrap_err().to_string();
    assert!(
        message.contains("the bank of the label `First` is unknown"),
        "{message}"
    );
    Ok(())
}

#[rstest]
#[case::z88dk(
    "_first = $C000 ; addr, public, , a, BANK_0, a.asm:1\n_second = $3C000 ; addr, public, , b, BANK_3, b.asm:1\n",
    [0, 3]
)]
#[case::sdcc(
    "DEF s__B1 0x1C000\nDEF l__B1 0x1\nDEF s__B4 0x4C000\nDEF l__B4 0x1\nDEF _first 0x1C000\nDEF _second 0x4C000\n",
    [1, 4]
)]
fn a_maps_bank_is_the_spectrums(#[case] map: &str, #[case] banks: [u16; 2]) -> Result<()> {
    let project = Project::new();
    let options = ProgramOptions {
        origin: Some(0x8000),
        symbols: vec![project.write("game.map", map)],
        ..ProgramOptions::for_machine("spectrum128")?
    };
    let program = Program::from_binary("game.bin", vec![0; 4], &options)?;
    for (name, bank) in ["_first", "_second"].into_iter().zip(banks) {
        let expected = program.machine().translate_in_bank(bank, 0xC000).unwrap();
        assert_eq!(program.locate(name)?.physical(), Some(expected));
    }
    Ok(())
}

#[rstest]
#[case::cpp_method("al 8003 .Ship::move\n", "Ship::move")]
#[case::cpp_operator("al 8003 .operator+=\n", "operator+=")]
#[case::register_name("A = $8003\n", "A")]
#[case::boriel_line_number("8003: .LABEL._10\n", "_10")]
#[case::hyphen("al 8003 .game-over?\n", "game-over?")]
fn any_symbol_can_be_quoted(#[case] symbols: &str, #[case] name: &str) -> Result<()> {
    let program = load(&[symbols])?;
    assert_eq!(program.address(&format!("`{name}`+1"))?, 0x8004);
    program
        .start()
        .expect(&format!("#`{name}` == $8003 && `{name}` == 0"))
}

fn load_intel_hex(text: &str) -> Result<Program> {
    Program::from_binary("a.IHX", text.into(), &ProgramOptions::for_machine("z80")?)
}

#[test]
fn intel_hex_gives_the_bytes_their_addresses_and_the_entry() -> Result<()> {
    let program = load_intel_hex(&INTEL_HEX.to_lowercase().replace('\n', " \r\n"))?;
    assert_eq!(program.bytes(), [0x3E, 5, 0xFF, 0xFF, 0x18, 0xFE]);
    assert_eq!(program.loaded(), [0x8000..=0x8005]);
    assert_eq!(program.machine().cpu().pc(), 0x8004);
    Ok(())
}

#[rstest]
#[case(":018000000100", "checksum")]
#[case(":01800000017E", "overlaps an earlier one")]
#[case(":020000040001F9", "above $FFFF")]
#[case(":02FFFF000102FD", "above $FFFF")]
#[case(":é0000001FF", "invalid Intel HEX record")]
#[case(":00000001FF", "the program is empty")]
fn an_invalid_intel_hex_record_is_rejected(#[case] record: &str, #[case] cause: &str) {
    let message = load_intel_hex(&format!("{record}\n{INTEL_HEX}"))
        .unwrap_err()
        .to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn truncated_intel_hex_is_rejected() {
    for length in 0..INTEL_HEX.trim_end().len() {
        assert!(load_intel_hex(&INTEL_HEX[..length]).is_err(), "{length}");
    }
}
