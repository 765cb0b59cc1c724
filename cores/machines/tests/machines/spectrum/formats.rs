//! Code, snapshots and tapes.

use beamcheck_machines::{Access, BootResult, Image, LoadError, Options, Region, StopReason};
use beamcheck_z80::{InterruptMode, Z80};
use rstest::rstest;

use super::files::{ram, sna, z80_paged, z80_version_1};
use super::start;
use super::tapes::{tape_basic, tape_block, tape_code};
use crate::fixture::{SPECTRUM, assert_rejected, missing_firmware, with_roms};
use crate::machine_ext::MachineExt;

const RET: &[u8] = &[0xC9];

fn boot_at(origin: u16, entry: Option<u16>, options: &Options) -> Result<BootResult, LoadError> {
    let bytes = &[0, 0xC9];
    let image = Image::Memory {
        origin,
        bytes,
        entry,
    };
    SPECTRUM.boot(image, options)
}

fn patched(mut file: Vec<u8>, patches: &[(usize, u8)]) -> Vec<u8> {
    for &(offset, byte) in patches {
        file[offset] = byte;
    }
    file
}

#[test]
fn code_starts_as_randomize_usr_starts_it() {
    let boot_result = SPECTRUM.load("bin", &[1, 2, 3]).unwrap();
    assert_eq!(boot_result.loaded, [0x8000..=0x8002]);
    let initialized_ranges = [0x4000..=0x5CCA, 0x7FE8..=0x7FFF, 0xFF58..=0xFFFF];
    assert_eq!(boot_result.initialized_ranges, initialized_ranges);
    let (machine, cpu) = (&boot_result.machine, boot_result.machine.z80());
    assert_eq!((cpu.im, cpu.iff1, cpu.i), (InterruptMode::One, true, 0x3F));
    assert_eq!([cpu.pc, cpu.bc, cpu.hl], [0x8000, 0x8000, 0x2D2B]);
    assert_eq!([cpu.iy, cpu.hl_alt, cpu.sp], [0x5C3A, 0x2758, 0x7FE8]);
    assert_eq!((cpu.a, cpu.f, machine.word(cpu.sp)), (0x00, 0x54, 0x2D2B));
    assert_eq!(
        ["ula.border", "ula.mic"].map(|name| machine.signal(name)),
        [7, 1]
    );
    assert!((0x5800..0x5B00).all(|address| machine.peek(address) == 0x38));
    assert!(machine.can_wake());
}

#[rstest]
#[case(0xC000, 0xBFE8)]
#[case(24_000, 23_976)]
#[case(0x5B00, 0xFF40)]
fn the_stack_is_below_the_code_if_basic_has_room(#[case] origin: u16, #[case] sp: u16) {
    let boot_result = boot_at(origin, Some(origin + 1), &Options::default());
    let mut machine = boot_result.unwrap().machine;
    assert_eq!((machine.z80().pc, machine.z80().sp), (origin + 1, sp));
    assert_eq!(machine.run_to(0), StopReason::Exit(0));
}

#[test]
fn the_rom_cannot_be_written() {
    let mut machine = start(&[0x32, 0xFF, 0x3F]);
    machine.change(|cpu| cpu.a = 0x55);
    machine.step();
    machine.poke(0, 0x55);
    assert_eq!([machine.peek(0), machine.peek(0x3FFF)], [0xF3, 0]);
    let regions = [0x386D, 0x386E, 0x3FFF, 0x4000].map(|at| machine.region(at, Access::Read));
    let expected = [
        Region::HleFirmware,
        Region::Rom,
        Region::Rom,
        Region::Ram(0x4000),
    ];
    assert_eq!(regions, expected);
}

#[test]
fn code_must_lie_in_ram() {
    let options = Options::default();
    assert_rejected(boot_at(0x3FFF, None, &options), "do not fit in $4000-$FFFF");
    assert_rejected(
        boot_at(0x8000, Some(0x3FFF), &options),
        "$3FFF, which is in ROM",
    );
    assert_rejected(SPECTRUM.load("bin", &[0; 0x8001]), "do not fit");
}

#[rstest]
#[case::too_long(vec![0; 0x8000], "32768 bytes, not 16384")]
#[case::never_ready(vec![0x76; 0x4000], "does not accept commands")]
#[case::takes_no_keys([0xFB, 0x76, 0x18, 0xFC].repeat(0x1000), "does not accept commands")]
fn a_rom_that_is_not_basic_cannot_start_code(#[case] rom: Vec<u8>, #[case] cause: &str) {
    assert_rejected(boot_at(0x8000, None, &with_roms(&[("basic", &rom)])), cause);
}

#[test]
fn a_snapshot_runs_on_any_rom() {
    let image = Image::File {
        extension: "sna",
        bytes: &sna(&ram()),
    };
    let boot_result = SPECTRUM.boot(image, &with_roms(&[("basic", &[0x76; 0x4000])]));
    let mut machine = boot_result.unwrap().machine;
    machine.change(|cpu| (cpu.pc, cpu.iff1) = (0x1234, false));
    machine.run_frames(1);
    assert_eq!((machine.z80().pc, machine.can_wake()), (0x1235, false));
    assert_eq!(machine.region(0, Access::Read), Region::Rom);
}

#[rstest]
#[case::sna("sna", sna(&ram()), 32)]
#[case::plain("z80", z80_version_1(&ram(), false), 32)]
#[case::compressed("z80", z80_version_1(&ram(), true), 32)]
#[case::version_2("z80", z80_paged(&ram(), 23, 0), 32)]
#[case::version_3("z80", z80_paged(&ram(), 54, 0), 0)]
#[case::version_3_long("z80", z80_paged(&ram(), 55, 69_887), 69_887)]
fn snapshots(#[case] extension: &str, #[case] file: Vec<u8>, #[case] t_state: i64) {
    let BootResult {
        machine, loaded, ..
    } = SPECTRUM.load(extension, &file).unwrap();
    let expected = Z80 {
        a: 0xA1,
        f: 0xF1,
        bc: 0xB1C1,
        de: 0xD1E1,
        hl: 0x4111,
        af_alt: 0xA2F2,
        bc_alt: 0xB2C2,
        de_alt: 0xD2E2,
        hl_alt: 0x4212,
        ix: 0x5678,
        iy: 0x1234,
        sp: 0xF000,
        pc: 0x8123,
        i: 0x3E,
        r: 0xD5,
        iff1: true,
        iff2: true,
        im: InterruptMode::Two,
        ..Z80::default()
    };
    assert_eq!((machine.z80(), loaded), (expected, vec![0x4000..=0xFFFF]));
    assert!((0x4000..=0xFFFF).map(|at| machine.peek(at)).eq(ram()));
    let state_variables = ["ula.border", "ula.tstate"].map(|name| machine.signal(name));
    assert_eq!(state_variables, [5, t_state]);
}

#[rstest]
#[case::sna("sna", patched(sna(&ram()), &[(19, 0xFB), (25, 1), (26, 0xF8)]), InterruptMode::One)]
#[case::flags_of_255(
    "z80",
    patched(z80_version_1(&ram(), false), &[(12, 255), (27, 0), (28, 0), (29, 0xF0)]),
    InterruptMode::Zero
)]
#[case::settings_of_255(
    "z80",
    patched(z80_version_1(&ram(), false), &[(12, 255), (27, 0), (28, 0), (29, 0xFF)]),
    InterruptMode::One
)]
fn spare_bits_are_ignored(
    #[case] extension: &str,
    #[case] file: Vec<u8>,
    #[case] im: InterruptMode,
) {
    let machine = SPECTRUM.load(extension, &file).unwrap().machine;
    let cpu = machine.z80();
    assert_eq!(
        (cpu.iff1, cpu.iff2, cpu.im, cpu.r),
        (false, false, im, 0xD5)
    );
    assert_eq!(machine.signal("ula.border"), 0);
}

#[rstest]
#[case(23, &[(34, 3)], "a page of RAM is missing")]
#[case(54, &[(34, 4)], "a page of RAM is missing")]
#[case(54, &[(34, 2)], "SamRam")]
#[case(55, &[(34, 7)], "Spectrum +3")]
#[case(54, &[(34, 9)], "Pentagon")]
#[case(54, &[(34, 10)], "Scorpion")]
#[case(54, &[(34, 11)], "Didaktik")]
#[case(54, &[(34, 6)], "MGT")]
#[case(54, &[(34, 13)], "Spectrum +2A")]
#[case(54, &[(34, 128)], "Timex")]
#[case(54, &[(37, 0x80)], "Spectrum 16K")]
#[case(54, &[(33, 0), (34, 1), (36, 0xFF)], "Interface 1's ROM paged in")]
#[case(54, &[(34, 3)], "MGT")]
#[case(54, &[(60, 0xFF)], "Multiface")]
#[case(54, &[(29, 0x09)], "twice the usual rate")]
#[case(54, &[(34, 99)], "no machine number 99")]
#[case(54, &[(29, 3)], "no interrupt mode 3")]
#[case(54, &[(30, 24)], "version 1, 2 or 3")]
#[case(54, &[(88, 6)], "a page of RAM is missing")]
fn a_z80_file_is_rejected_by_name(
    #[case] second_header: u8,
    #[case] patches: &[(usize, u8)],
    #[case] name: &str,
) {
    let file = patched(z80_paged(&ram(), second_header, 0), patches);
    assert_rejected(SPECTRUM.load("z80", &file), name);
}

fn loader(lines: &[&str]) -> Vec<u8> {
    [tape_basic(10, lines), tape_code(0x8000, RET)].concat()
}

#[rstest]
#[case("sna", vec![], "empty")]
#[case("sna", vec![0; 131_103], "Spectrum 128K")]
#[case("sna", vec![0; 147_487], "a page too many")]
#[case("sna", vec![0; 49_180], "49180 bytes")]
#[case("sna", patched(sna(&ram()), &[(23, 0xFF), (24, 0x3F)]), "stack")]
#[case("sna", patched(sna(&ram()), &[(23, 0xFF), (24, 0xFF)]), "stack")]
#[case("z80", z80_version_1(&ram()[1..], false), "it is truncated")]
#[case("z80", z80_version_1(&ram()[1..], true), "wrong length")]
#[case("z80", z80_version_1(&[0; 0xC001], true), "wrong length")]
#[case("tzx", b"ZXTape!".to_vec(), "lacks the header")]
#[case("pzx", b"PZXT".to_vec(), "convert it")]
#[case("tap", tape_code(0x8000, RET)[..23].to_vec(), "block 2 is truncated")]
#[case("tap", tape_code(0x8000, RET)[..21].to_vec(), "block 2 is missing")]
#[case("tap", patched(tape_code(0x8000, RET), &[(5, 0)]), "block 1 has the wrong checksum")]
#[case("tap", patched(tape_code(0x8000, RET), &[(24, 0)]), "block 2 has the wrong checksum")]
#[case("tap", [&tape_code(0, RET)[..21], &tape_block(0xFF, &[])].concat(), "does not match")]
#[case("tap", tape_code(0x4000, &[0; 6912]), "no program")]
#[case("tap", tape_basic(10, &["LOAD \"\" CODE"]), "ends before the code")]
#[case("tap", loader(&["CLS"]), "calls no machine code; give the real ROM with --rom")]
#[case("tap", loader(&["CLS", "RANDOMIZE 1 + USR 32768"]), "line 20")]
#[case("tap", loader(&["PRINT USR PEEK 1"]), "line 10")]
#[case("tap", loader(&["RANDOMIZE USR - 1"]), "line 10")]
#[case("tap", loader(&["POKE 1 / 0 , 0"]), "its POKE statement")]
#[case("tap", loader(&["POKE unset , 0"]), "its POKE statement")]
#[case("tap", loader(&["POKE PEEK 23641 , 0"]), "its POKE statement")]
#[case("tap", loader(&["CLS : GOTO 10"]), "runs for too long")]
#[case("tap", loader(&["GOSUB 10"]), "runs for too long")]
#[case("tap", loader(&["READ a"]), "its READ statement")]
#[case("tap", loader(&["RETURN"]), "its RETURN statement")]
#[case("tap", loader(&["LOAD \"\""]), "ends before the program")]
#[case("tap", loader(&["FLASH 2"]), "line 10")]
#[case("tap", loader(&["CLEAR 100"]), "line 10")]
#[case("tap", loader(&["BEEP 1 , 1"]), "its BEEP statement")]
#[case("tap", loader(&["PRINT PI"]), "its PRINT statement")]
#[case("tap", loader(&["PRINT AT 23 , 0"]), "B Integer out of range")]
#[case("tap", loader(&["LOAD \"other\" CODE"]), "loads as \"other\"")]
#[case("tap", loader(&["POKE 23620 , 1"]), "overwrites $5C44")]
#[case("tap", loader(&["POKE 23740 , 128 : LOAD \"\" CODE"]), "nothing at $80F4")]
#[case("tap", loader(&["LOAD \"\" CODE 23760 : CLS"]), "overwritten before it runs")]
#[case("tap", [tape_basic(10, &["LOAD \"\" CODE 32768 , 1"]), tape_code(0, &[1, 2])].concat(), "at most 1 bytes")]
#[case("z80", patched(z80_version_1(&ram(), false), &[(12, 0x10)]), "SamRam")]
#[case("z80", [z80_paged(&ram(), 54, 0), vec![0xFF, 0xFF, 0], vec![1; 0x4000]].concat(), "contains its own ROM")]
fn load_error_names_the_cause(#[case] extension: &str, #[case] file: Vec<u8>, #[case] cause: &str) {
    assert_rejected(SPECTRUM.load(extension, &file), cause);
}

#[rstest]
#[case::pasmo(&["CLEAR 32767", "POKE 23610 , 255", "LOAD \"\" CODE", "RANDOMIZE USR 32768"])]
#[case::one_line(&["CLEAR 32767 : PRINT \"a:b\" : LOAD \"name\" CODE 32768 , 1 : PRINT USR 32768 : STOP"])]
#[case::thrifty(&["CLEAR VAL \"32767\" : LOAD \"\" CODE : LET a = USR VAL \"3.2768e4\""])]
#[case::real_numbers(&["CLEAR 32767.0 : LOAD \"\" CODE 32768 : RANDOMIZE USR 32768.0"])]
#[case::talkative(&[
    "REM : USR",
    "CLEAR 32767 : PRINT \"wait\" : : LOAD \"\" CODE",
    "PAUSE 50 : RANDOMIZE USR 32768 : REM done",
])]
fn the_usual_loaders_need_no_rom(#[case] lines: &[&str]) {
    let mut machine = SPECTRUM.load("tap", &loader(lines)).unwrap().machine;
    assert_eq!((machine.z80().pc, machine.z80().sp), (0x8000, 0x7FE8));
    assert_eq!(machine.run_to(0), StopReason::Exit(0));
}

#[test]
fn loader_applies_screen_statements() {
    let lines = [
        "BORDER 4",
        "BORDER SGN PI : PAPER INT PI : INK 6 : FLASH NOT PI : BRIGHT 1 : CLS",
        "LOAD \"\" SCREEN$ : LOAD \"\" CODE 40000 : POKE 50000 , 77 : RANDOMIZE USR 40000",
    ];
    let files = [
        tape_block(0xFF, &[0; 17]),
        tape_basic(20, &lines),
        tape_code(0x9000, &[1, 2]),
        tape_code(0x9000, RET),
    ];
    let boot_result = SPECTRUM.load("tap", &files.concat()).unwrap();
    assert_eq!(boot_result.loaded[1..], [0x4000..=0x4001, 40_000..=40_000]);
    let machine = boot_result.machine;
    let bytes = [0x4001, 0x5800, 0x5AFF, 40_000, 50_000].map(|at| machine.peek(at));
    assert_eq!(bytes, [2, 0x5E, 0x0F, 0xC9, 77]);
    assert_eq!(
        (machine.signal("ula.border"), machine.z80().sp),
        (1, 0xFF40)
    );
}

#[rstest]
#[case::from_its_line(20, 40_000)]
#[case::without_one(0x8000, 30_000)]
fn a_loader_starts(#[case] line: u16, #[case] entry: u16) {
    let file = tape_basic(line, &["RANDOMIZE USR 30000", "RANDOMIZE USR 40000"]);
    assert_eq!(SPECTRUM.load("tap", &file).unwrap().machine.z80().pc, entry);
}

#[test]
fn a_tape_without_basic_starts_at_its_first_code() {
    let files = [(0x4000, 1), (0xA000, 2), (0x9000, 3)].map(|(at, byte)| tape_code(at, &[byte]));
    let machine = SPECTRUM.load("tap", &files.concat()).unwrap().machine;
    assert_eq!((machine.z80().pc, machine.z80().sp), (0xA000, 0x8FE8));
    assert_eq!(
        [0x4000, 0xA000, 0x9000].map(|at| machine.peek(at)),
        [1, 2, 3]
    );
}

#[rstest]
#[case::whole(0x42, true, 3, ([1, 2, 3], 3, true))]
#[case::other_flag(0x43, true, 3, ([1, 0, 0], 0, false))]
#[case::the_usual_flag(0xFF, true, 3, ([1, 0, 0], 0, false))]
#[case::fewer_bytes(0x42, true, 2, ([1, 2, 0], 2, false))]
#[case::more_bytes(0x42, true, 9, ([1, 2, 3], 4, false))]
#[case::verify(0x42, false, 3, ([1, 0, 0], 1, false))]
fn a_program_can_load_the_rest_of_its_tape(
    #[case] flag: u8,
    #[case] carry: bool,
    #[case] length: u16,
    #[case] expected: ([u8; 3], u16, bool),
) {
    let files = [
        tape_basic(10, &["LOAD \"\" CODE : RANDOMIZE USR 32768"]),
        tape_code(0x8000, &[0xCD, 0x56, 0x05].repeat(2)),
        tape_block(0x42, &[1, 2, 3]),
    ];
    let mut machine = SPECTRUM.load("tap", &files.concat()).unwrap().machine;
    machine.poke(0x9000, 1);
    machine.change(|cpu| (cpu.a, cpu.f, cpu.ix, cpu.de) = (flag, carry.into(), 0x9000, length));
    assert_eq!(machine.run_to(0x8003), StopReason::Watchpoint);
    let (cpu, bytes) = (
        machine.z80(),
        [0x9000, 0x9001, 0x9002].map(|at| machine.peek(at)),
    );
    assert_eq!((bytes, cpu.ix - 0x9000, cpu.f & 1 != 0), expected);
    assert_eq!(cpu.de, length - expected.1);
    let at_the_end = missing_firmware(0x0556);
    assert_eq!(machine.run_to(0), at_the_end);
}
