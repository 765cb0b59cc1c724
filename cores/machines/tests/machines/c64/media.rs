//! `.d64` and `.t64` images, and the file calls that they serve.

use beamcheck_machines::{Cycles, Fault, Image, Machine, Options, StopReason};
use proptest::prelude::*;
use rstest::rstest;

use super::loading::basic;
use super::snapshots::compute_hash;
use crate::fixture::{C64, Fixture, assert_rejected};
use crate::machine_ext::MachineExt;

const BAM: usize = 357 * 256;
const DIRECTORY: usize = BAM + 256;
const SEQUENTIAL: u8 = 0x81;
const PROGRAM: u8 = 0x82;
const BUFFER: u16 = 0x2000;

/// Each of at most eight files fills a track from sector 0, and only track 35 is free.
fn create_disk(files: &[(&str, u8, &[u8])]) -> Vec<u8> {
    let mut image = vec![0; 174_848];
    let mut store = |offset: usize, bytes: &[u8]| {
        image[offset..][..bytes.len()].copy_from_slice(bytes);
    };
    store(BAM, &[18, 1, b'A']);
    store(BAM + 4 * 35, &[17, 0xFF, 0xFF, 0x01]);
    store(
        BAM + 0x90,
        b"GAMES\xA0\xA0\xA0\xA0\xA0\xA0\xA0\xA0\xA0\xA0\xA0\xA0\xA0ID\xA02A",
    );
    for (index, &(name, file_type, bytes)) in files.iter().enumerate() {
        let (entry, track) = (DIRECTORY + 32 * index, index as u8 + 1);
        let block_count = bytes.len().div_ceil(254);
        store(entry + 2, &[file_type, track, 0]);
        store(entry + 5, &[0xA0; 16]);
        store(entry + 5, name.as_bytes());
        store(entry + 30, &[block_count as u8]);
        for (sector, data) in bytes.chunks(254).enumerate() {
            let link = match sector + 1 == block_count {
                true => [0, data.len() as u8 + 1],
                false => [track, sector as u8 + 1],
            };
            store((21 * index + sector) * 256, &[&link, data].concat());
        }
    }
    image
}

fn create_tape(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut image = b"C64S tape image file".to_vec();
    image.resize(64, 0);
    image[34] = files.len() as u8;
    let mut offset = 64 + 32 * files.len() as u32;
    for (name, program) in files {
        let length = program.len() as u16 - 2;
        let end = u16::from_le_bytes([program[0], program[1]]) + length;
        image.extend(
            [
                [1, PROGRAM],
                [program[0], program[1]],
                end.to_le_bytes(),
                [0; 2],
            ]
            .concat(),
        );
        image.extend([offset, 0].map(u32::to_le_bytes).concat());
        image.extend(format!("{name:16}").bytes());
        offset += u32::from(length);
    }
    image.extend(files.iter().flat_map(|(_, program)| &program[2..]));
    image
}

/// 600 bytes for $3000.
fn create_level() -> Vec<u8> {
    Vec::from_iter(
        [0x00, 0x30]
            .into_iter()
            .chain((0..600).map(|index| (index % 251) as u8)),
    )
}

fn create_game_disk() -> Vec<u8> {
    create_disk(&[
        ("NOTES", SEQUENTIAL, b"HELLO"),
        ("GAME", PROGRAM, &basic(b"\x9E2061")),
        ("LEVEL 1", PROGRAM, &create_level()),
    ])
}

fn create_game_tape() -> Vec<u8> {
    create_tape(&[("GAME", &basic(b"\x9E2061")), ("LEVEL 1", &create_level())])
}

fn start_with_disk(source: &str, image: Vec<u8>) -> Fixture {
    let options = Options {
        disk: Some(image),
        ..Options::default()
    };
    C64.start_with(&format!("lda #0; jsr $ff90; {source}"), &options)
}

/// Calls SETNAM and SETLFS. The name is stored after a jump.
fn select_file(number: u8, device: u8, channel: u8, name: &str) -> String {
    let bytes = String::from_iter(name.bytes().map(|byte| format!("{byte},")));
    format!(
        "jmp +; - !byte {bytes} 0; + lda #{}; ldx #<(-); ldy #>(-); jsr $ffbd
        lda #{number}; ldx #{device}; ldy #{channel}; jsr $ffba",
        name.len()
    )
}

/// Runs DOS operations, and returns what they read, with `|` for RETURN.
///
/// Each is `open CHANNEL NAME`, `write CHANNEL TEXT`, `read CHANNEL` or `close CHANNEL`.
fn run_operations(operations: &[&str]) -> Result<String, StopReason> {
    let assemble = |operation: &&str| {
        let mut words = operation.splitn(3, ' ');
        let [verb, channel, text] = [(); 3].map(|()| words.next().unwrap_or_default());
        let (channel, number) = channel.parse::<u8>().map(|it| (it, it + 1)).unwrap();
        let print = |byte| format!("lda #{byte}; jsr $ffd2;");
        match verb {
            "open" => select_file(number, 8, channel, text) + "; jsr $ffc0",
            "close" => format!("lda #{number}; jsr $ffc3"),
            "write" => {
                let text = String::from_iter(text.bytes().map(print));
                format!("ldx #{number}; jsr $ffc9; {text} jsr $ffcc")
            }
            _ => format!(
                "ldx #{number}; jsr $ffc6; - jsr $ffcf; ldy $02; sta {BUFFER},y; inc $02
                jsr $ffb7; beq -; jsr $ffcc"
            ),
        }
    };
    let source = Vec::from_iter(operations.iter().map(assemble)).join("\n");
    let mut fixture = start_with_disk(&source, create_game_disk());
    let end = fixture.label("Done");
    match fixture.run_to(end) {
        StopReason::Watchpoint => {
            let bytes = fixture.bytes(BUFFER, fixture.peek(2).into());
            Ok(String::from_utf8_lossy(&bytes).replace('\r', "|"))
        }
        stop => Err(stop),
    }
}

#[rstest]
#[case::disk("d64", None, 2061)]
#[case::disk_by_name("d64", Some("level 1"), 0x3000)]
#[case::disk_by_prefix("d64", Some("LE*"), 0x3000)]
#[case::tape("t64", None, 2061)]
#[case::tape_by_name("t64", Some("Level 1"), 0x3000)]
fn image_starts_its_first_or_a_named_program(
    #[case] extension: &str,
    #[case] name: Option<&str>,
    #[case] entry: u16,
) {
    let bytes = &if extension == "d64" {
        create_game_disk()
    } else {
        create_game_tape()
    };
    let options = Options {
        start_file: name.map(String::from),
        ..Options::default()
    };
    let machine = C64
        .boot(Image::File { extension, bytes }, &options)
        .unwrap()
        .machine;
    assert_eq!((machine.cpu().pc(), machine.peek(0xBA)), (entry, 8));
}

#[rstest]
#[case::basic_main_loop(0x0302)]
#[case::chrout(0x0326)]
#[case::clall(0x032C)]
fn program_starts_itself_by_loading_over_a_vector(#[case] vector: u16) {
    let file = [vector, 0x033C].map(u16::to_le_bytes).concat();
    let machine = C64
        .load("d64", &create_disk(&[("BOOT", PROGRAM, &file)]))
        .unwrap()
        .machine;
    assert_eq!(machine.cpu().pc(), 0x033C);
    assert!(
        machine.rows().contains("SEARCHING FOR BOOT|2:LOADING"),
        "{}",
        machine.rows()
    );
}

#[rstest]
#[case::at_its_address(create_game_disk(), 8, 1, "LEVEL 1", 0x3000)]
#[case::relocated(create_game_disk(), 8, 0, "0:L?VEL*", 0x4000)]
#[case::tape_as_a_disk(create_game_tape(), 8, 1, "LEVEL 1", 0x3000)]
#[case::tape(create_game_tape(), 1, 1, "LEV", 0x3000)]
#[case::tape_relocated(create_game_tape(), 1, 0, "LEV", 0x4000)]
fn load_stores_a_file_in_untimed_cycles(
    #[case] image: Vec<u8>,
    #[case] device: u8,
    #[case] channel: u8,
    #[case] name: &str,
    #[case] address: u16,
) {
    let source = select_file(1, device, channel, name) + "; lda #0; ldx #0; ldy #$40; jsr $ffd5";
    let mut fixture = start_with_disk(&source, image);
    assert_eq!(fixture.count_untimed_loads(), 0);
    fixture.until("Done");
    assert_eq!(fixture.bytes(address, 600), create_level()[2..]);
    assert_eq!(
        (fixture.register("P") & 1, fixture.word(0xAE)),
        (0, address + 600)
    );
    assert_ne!(fixture.count_untimed_loads(), 0);
}

#[rstest]
#[case::no_image(None, 8, "GAME", 5)]
#[case::another_device(Some(create_game_disk()), 9, "GAME", 5)]
#[case::missing_file(Some(create_game_disk()), 8, "GAM", 4)]
#[case::not_a_program(Some(create_game_disk()), 8, "NOTES", 4)]
#[case::missing_on_tape(Some(create_game_tape()), 1, "GAMES", 4)]
#[case::no_name(None, 8, "", 8)]
#[case::screen(None, 3, "GAME", 9)]
fn failed_load_returns_an_error_code(
    #[case] disk: Option<Vec<u8>>,
    #[case] device: u8,
    #[case] name: &str,
    #[case] code: u16,
) {
    let source = select_file(1, device, 1, name) + "; lda #0; jsr $ffd5";
    let mut fixture = C64.start_with(
        &source,
        &Options {
            disk,
            ..Options::default()
        },
    );
    fixture.until("Done");
    assert_eq!(
        (fixture.register("P") & 1, fixture.register("A")),
        (1, code)
    );
}

#[test]
fn saved_file_is_part_of_the_state() {
    let source = format!(
        "{}; lda #0; sta $fb; lda #$c0; sta $fc; lda #$fb; ldx #$00; ldy #$c2; jsr $ffd8
        Saved {}; lda #0; tax; ldy #$40; jsr $ffd5",
        select_file(1, 8, 1, "SCORES"),
        select_file(1, 8, 0, "SCORES"),
    );
    let mut fixture = start_with_disk(&source, create_game_disk());
    let (snapshot, original_hash) = (fixture.snapshot(), compute_hash(&*fixture));
    fixture.until("Done");
    assert_eq!(fixture.bytes(0x4000, 0x200), fixture.bytes(0xC000, 0x200));
    fixture.restore(&snapshot);
    assert_eq!(compute_hash(&*fixture), original_hash);
    fixture.jump("Saved");
    fixture.until("Done");
    assert_eq!(fixture.register("A"), 4, "the restored disk lacks the file");
}

#[test]
fn hash_covers_the_disk() {
    let hashes = ["X", "Y"].map(|name| {
        let source = select_file(1, 8, 15, &format!("R:{name}=GAME")) + "; jsr $ffc0";
        let mut fixture = start_with_disk(&source, create_game_disk());
        fixture.until("Done");
        fixture.write(0xC008, &[0; 8]);
        compute_hash(&*fixture)
    });
    assert_ne!(hashes[0], hashes[1]);
}

#[rstest]
#[case::status(&["open 15", "read 15"], "00, OK,00,00|")]
#[case::reset(&["open 15 UI", "read 15", "read 15"], "73,CBM DOS V2.6 1541,00,00|00, OK,00,00|")]
#[case::sequential(&["open 2 NOTES,S,R", "read 2"], "HELLO")]
#[case::missing(&["open 15", "open 2 X", "read 15"], "62, FILE NOT FOUND,00,00|")]
#[case::wrong_type(&["open 15", "open 2 NOTES,P", "read 15"], "64, FILE TYPE MISMATCH,00,00|")]
#[case::exists(&["open 15", "open 2 NOTES,W", "read 15"], "63, FILE EXISTS,00,00|")]
#[case::wildcard(&["open 15", "open 2 X*,W", "read 15"], "33,SYNTAX ERROR,00,00|")]
#[case::unknown_command(&["open 15 X", "read 15"], "31,SYNTAX ERROR,00,00|")]
#[case::write(&["open 2 X,S,W", "write 2 AB", "write 2 C", "close 2", "open 3 X", "read 3"], "ABC")]
#[case::replace(&["open 2 @0:NOTES,S,W", "write 2 A", "close 2", "open 2 NOTES", "read 2"], "A")]
#[case::append(&["open 2 NOTES,A", "write 2 !", "close 2", "open 2 NOTES", "read 2"], "HELLO!")]
#[case::rename(&["open 15", "write 15 R0:X=NOTES", "open 2 X", "read 2"], "HELLO")]
#[case::copy(&["open 15 C:X=NOTES,NOTES", "open 2 X", "read 2"], "HELLOHELLO")]
#[case::scratch(&["open 15 S0:GAME,N*", "read 15", "open 2 GAME", "read 15"], "01, FILES SCRATCHED,02,00|62, FILE NOT FOUND,00,00|")]
#[case::format(&["open 15 N:NEW,01", "open 2 GAME", "read 15"], "62, FILE NOT FOUND,00,00|")]
#[case::write_block(&["open 15", "open 2 #", "write 15 U1 2 0 1 0", "write 15 B-P 2 3", "write 2 A", "write 15 U2:2,0,1,0", "open 3 NOTES", "read 3"], "HALLO")]
#[case::illegal_block(&["open 15", "open 2 #", "write 15 U1 2 0 18 19", "read 15"], "66,ILLEGAL TRACK OR SECTOR,18,19|")]
fn dos_serves_files_and_commands(#[case] operations: &[&str], #[case] expected: &str) {
    assert_eq!(run_operations(operations).as_deref(), Ok(expected));
}

#[test]
fn full_disk_is_reported() {
    let source = format!(
        "{}; lda #0; sta $fb; sta $fc; lda #$fb; ldx #$00; ldy #$11; jsr $ffd8
        {}; jsr $ffc0; ldx #1; jsr $ffc6; jsr $ffcf; tax; jsr $ffcf",
        select_file(1, 8, 1, "BIG"),
        select_file(1, 8, 15, ""),
    );
    let mut fixture = start_with_disk(&source, create_game_disk());
    fixture.until("Done");
    assert_eq!(["X", "A"].map(|name| fixture.register(name) as u8), *b"72");
}

#[test]
fn directory_is_a_basic_program() {
    let listing = run_operations(&["open 0 $:L*", "read 0"]).unwrap();
    let expected = "\x01\x04\x01\x01\0\0\x12\"GAMES           \" ID 2A\0\
        \x01\x01\x03\0   \"LEVEL 1\"          PRG  \0\
        \x01\x01\x11\0BLOCKS FREE.             \0\0\0";
    assert_eq!(listing, expected);
}

#[rstest]
#[case("open 15 M-W", "uploads code to the 1541")]
#[case("open 15 M-E", "uploads code to the 1541")]
#[case("open 15 U3", "starts code in the 1541")]
#[case("open 15 M-R", "reads the 1541's memory")]
#[case("open 2 X,L,A", "relative file")]
fn unsupported_use_of_the_drive_is_an_error(#[case] operation: &str, #[case] cause: &str) {
    let Err(StopReason::Fault(fault @ Fault::UnsupportedDriveUse { .. })) =
        run_operations(&[operation])
    else {
        panic!("the run should fail");
    };
    assert!(fault.to_string().contains(cause), "{fault}");
}

#[rstest]
#[case::absent_talker("lda #9; jsr $ffb4; lda #$6f; jsr $ff96")]
#[case::no_tape("ldx #1; jsr $ffba; jsr $ffd5")]
#[case::disconnected_port("lda #3; sta $dd02; lda #8; jsr $ffb1")]
fn call_that_hangs_the_rom_is_an_error(#[case] source: &str) {
    let stop = start_with_disk(source, create_game_disk()).finish();
    assert!(
        matches!(stop, StopReason::Fault(Fault::EndlessWait { .. })),
        "{stop:?}"
    );
}

#[test]
fn drive_answers_attention_on_the_data_line() {
    let source = "lda #$0b; sta $dd00; lda $dd00; and #$80";
    let results = [
        C64.start(source),
        start_with_disk(source, create_game_disk()),
    ]
    .map(|mut it| {
        it.until("Done");
        it.register("A")
    });
    assert_eq!(results, [0x80, 0]);
}

fn damage(mut image: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    image[offset..][..bytes.len()].copy_from_slice(bytes);
    image
}

#[rstest]
#[case("d64", create_game_disk()[..174_000].into(), "has 174000 bytes")]
#[case("d64", create_disk(&[]), "no program file")]
#[case::link_off_the_disk("d64", damage(create_game_disk(), 21 * 256, &[99, 0]), "66,ILLEGAL TRACK OR SECTOR,99,00")]
#[case::circular_link("d64", damage(create_game_disk(), 21 * 256, &[2, 0]), "\"game\" is damaged")]
#[case::bad_sector("d64", damage([create_game_disk(), vec![1; 683]].concat(), 174_848 + 21, &[5]), "23,READ ERROR,02,00")]
#[case::no_autostart("d64", create_disk(&[("A", PROGRAM, &[0x10, 0x03, 0x4C])]), "does not start itself")]
#[case("t64", b"C64-TAPE-RAW".into(), "not a T64")]
#[case("t64", create_game_tape()[..100].into(), "directory is truncated")]
#[case("t64", create_game_tape()[..200].into(), "file 2 of the tape image is truncated")]
#[case("t64", damage(create_game_tape(), 64, &[3]), "snapshot")]
fn damaged_image_is_rejected(#[case] extension: &str, #[case] image: Vec<u8>, #[case] cause: &str) {
    assert_rejected(C64.load(extension, &image), cause);
}

#[rstest]
#[case(
    "d64",
    Some("x"),
    None,
    "no program \"x\"; it has \"game\", \"level 1\""
)]
#[case("prg", Some("x"), None, "`file` applies only")]
#[case("d64", None, Some(vec![]), "`disk` does not apply")]
#[case("prg", None, Some(vec![0; 5]), "has 5 bytes")]
fn inapplicable_option_is_rejected(
    #[case] extension: &str,
    #[case] name: Option<&str>,
    #[case] disk: Option<Vec<u8>>,
    #[case] cause: &str,
) {
    let (bytes, start_file) = (&create_game_disk(), name.map(String::from));
    let options = Options {
        disk,
        start_file,
        ..Options::default()
    };
    assert_rejected(C64.boot(Image::File { extension, bytes }, &options), cause);
}

#[test]
fn tape_file_with_the_faulty_end_address_has_its_stored_length() {
    let image = damage(create_game_tape(), 68, &[0xC6, 0xC3]);
    assert_eq!(C64.load("t64", &image).unwrap().loaded, [0x0801..=0x080D]);
}

proptest! {
    #![proptest_config(crate::random::config(60))]

    #[test]
    fn damaged_directory_never_panics(
        changes in prop::collection::vec((0..0x160_usize, prop_oneof![0..20_u8, any::<u8>()]), 1..30),
        is_tape: bool,
    ) {
        let (mut image, start) = if is_tape { (create_game_tape(), 0) } else { (create_game_disk(), BAM) };
        changes.into_iter().for_each(|(offset, byte)| image[start + offset] = byte);
        let source = ["S:GAME", "C:X=LEVEL 1", "C:Y=*"].map(|it| select_file(1, 8, 15, it) + "; jsr $ffc0; jsr $ffe7");
        let (code, _) = C64.assemble(&(source.join("\n") + ";" + &select_file(1, 8, 0, "$") + "; jsr $ffc0"));
        let options = Options { disk: Some(image), ..Options::default() };
        match C64.boot(C64.image(&code), &options) {
            Ok(mut it) => prop_assert_eq!(Machine::run(&mut *it.machine, Cycles(40_000), None), StopReason::Time),
            Err(error) => prop_assert!(error.to_string().contains("image")),
        }
    }
}
