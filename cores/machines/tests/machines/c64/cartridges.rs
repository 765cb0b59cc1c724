//! `.crt` files, their mappers, and the reset that starts them.

use std::collections::BTreeSet;

use beamcheck_assembler::{Dialect, Request, assemble};
use beamcheck_machines::{Access, Machine, MemoryKind, PhysicalAddress, Region, StopReason};
use proptest::prelude::*;
use rstest::rstest;

use super::snapshots::compute_hash;
use crate::fixture::{C64, assert_rejected, assert_unmodelled};
use crate::machine_ext::MachineExt;

const NORMAL: u16 = 0;
const OCEAN: u16 = 5;
const MAGIC_DESK: u16 = 19;
const EASY_FLASH: u16 = 32;
const GMOD2: u16 = 60;

// The header's EXROM and GAME.
const ROM_8K: [u8; 2] = [0, 1];
const ROM_16K: [u8; 2] = [0, 0];
const ULTIMAX: [u8; 2] = [1, 0];

/// The offset in each block of the byte that identifies it.
const TAG: u16 = 0x1000;

/// A bank, a load address and bytes.
type Packet = (u16, u16, Vec<u8>);

fn create_file(hardware: u16, lines: [u8; 2], packets: &[Packet]) -> Vec<u8> {
    let mut file = b"C64 CARTRIDGE   \0\0\0\x40\x01\0".to_vec();
    file.extend([hardware.to_be_bytes(), lines].concat());
    file.resize(0x40, 0);
    for (bank, address, bytes) in packets {
        let size = bytes.len() as u16;
        file.extend(b"CHIP");
        file.extend(
            [0, size + 16, 0, *bank, *address, size]
                .map(u16::to_be_bytes)
                .concat(),
        );
        file.extend(bytes);
    }
    file
}

/// 8K that starts `source` at `origin + 9`, through the signature or through the reset vector.
fn create_block(origin: u16, tag: u8, source: &str) -> Vec<u8> {
    let entry = (origin + 9).to_le_bytes();
    let (code, _) = C64.at(origin + 9).assemble(source);
    let mut block = [&entry[..], &entry, b"\xC3\xC2\xCD80", &code].concat();
    block.resize(0x2000, tag);
    block[0x1FFC..0x1FFE].copy_from_slice(&entry);
    block
}

/// A cartridge that idles in RAM. Each block is filled with its index.
fn create_tagged_file(hardware: u16, lines: [u8; 2], bank_count: u16, origins: &[u16]) -> Vec<u8> {
    const IDLE_IN_RAM: &str = "lda #$4c; sta $0202; lda #2; sta $0203; sta $0204; jmp $0202";
    let blocks = (0..bank_count).flat_map(|bank| origins.iter().map(move |&at| (bank, at)));
    let packets = (0..)
        .zip(blocks)
        .map(|(tag, (bank, origin))| (bank, origin, create_block(origin, tag, IDLE_IN_RAM)));
    create_file(hardware, lines, &Vec::from_iter(packets))
}

fn start(file: &[u8]) -> Box<dyn Machine> {
    let mut machine = C64.load("crt", file).unwrap().machine;
    machine.run_for(100);
    machine.write(0, &[0x2F, 0x37]);
    machine
}

fn start_easy_flash() -> Box<dyn Machine> {
    start(&create_tagged_file(
        EASY_FLASH,
        ULTIMAX,
        10,
        &[0x8000, 0xE000],
    ))
}

/// What is at $8000, $A000, $D000 and $E000: the index of a block, or a letter for its memory.
fn describe_map(machine: &dyn Machine) -> String {
    let describe = |start: u16| match machine.translate(start + TAG - 1, Access::Read).memory {
        MemoryKind::Cartridge => machine.peek(start + TAG).to_string(),
        memory => format!("{memory:?}")[..1].into(),
    };
    [0x8000, 0xA000, 0xC801, 0xE000].map(describe).join(" ")
}

#[rstest]
#[case::rom_8k(ROM_8K, &[0x8000], ["R R R R", "R R F R", "R R F F", "0 F F F", "R R D R", "0 F D F"])]
#[case::rom_16k(ROM_16K, &[0x8000, 0xA000], ["R R R R", "R R R R", "R 1 F F", "0 1 F F", "R R D R", "0 1 D F"])]
#[case::ultimax(ULTIMAX, &[0x8000, 0xE000], ["0 U D 1"; 6])]
#[case::ultimax_without_roml(ULTIMAX, &[0xE000], ["U U D 0"; 6])]
fn processor_port_and_cartridge_lines_select_the_map(
    #[case] lines: [u8; 2],
    #[case] origins: &[u16],
    #[case] expected: [&str; 6],
) {
    let mut machine = start(&create_tagged_file(NORMAL, lines, 1, origins));
    let maps = [0x30, 0x31, 0x32, 0x33, 0x35, 0x37].map(|port| {
        machine.poke(1, port);
        describe_map(&*machine)
    });
    assert_eq!(maps, expected);
}

#[rstest]
#[case::ocean_128k(OCEAN, 16, &[(0xDE00, 0x85)], "5 5 D F")]
#[case::ocean_ignores_high_bits(OCEAN, 16, &[(0xDE7F, 0x92)], "2 2 D F")]
#[case::ocean_512k(OCEAN, 64, &[(0xDE00, 0xBF)], "63 F D F")]
#[case::magic_desk(MAGIC_DESK, 8, &[(0xDE00, 7)], "7 F D F")]
#[case::magic_desk_1m(MAGIC_DESK, 128, &[(0xDE00, 127)], "127 F D F")]
#[case::magic_desk_off(MAGIC_DESK, 8, &[(0xDE00, 0x80)], "R F D F")]
#[case::magic_desk_on_again(MAGIC_DESK, 8, &[(0xDE00, 0x80), (0xDE00, 1)], "1 F D F")]
#[case::second_io_page(MAGIC_DESK, 8, &[(0xDF00, 1)], "0 F D F")]
#[case::gmod2(GMOD2, 64, &[(0xDE00, 0x31)], "49 F D F")]
#[case::gmod2_off(GMOD2, 64, &[(0xDE00, 0x40)], "R F D F")]
#[case::normal(NORMAL, 1, &[(0xDE00, 0xFF)], "0 F D F")]
fn register_selects_bank_and_mode(
    #[case] hardware: u16,
    #[case] bank_count: u16,
    #[case] writes: &[(u16, u8)],
    #[case] expected: &str,
) {
    let mut machine = start(&create_tagged_file(hardware, ROM_8K, bank_count, &[0x8000]));
    for &(address, value) in writes {
        machine.poke(address, value);
    }
    assert_eq!(describe_map(&*machine), expected);
}

#[rstest]
#[case(0, "6 U D 7")]
#[case(2, "6 7 D F")]
#[case(4, "R F D F")]
#[case(5, "6 U D 7")]
#[case(6, "6 F D F")]
#[case(7, "6 7 D F")]
fn easy_flash_control_selects_mode(#[case] control: u8, #[case] expected: &str) {
    let mut machine = start_easy_flash();
    machine.write(0xDE00, &[3, 3, control]);
    machine.poke(0xDF80, 0x42);
    assert_eq!(describe_map(&*machine), expected);
    assert_eq!(machine.peek(0xDF80), 0x42);
}

#[rstest]
#[case::rom_16k(7, 0x42)]
#[case::ultimax(5, 0x11)]
fn write_reaches_ram_under_rom_except_in_ultimax_mode(#[case] control: u8, #[case] expected: u8) {
    let (mut machine, addresses) = (start_easy_flash(), [0x1000, 0x9000, 0xB000, 0xC000, 0xF000]);
    for (control, value) in [(4, 0x11), (control, 0x42)] {
        machine.poke(0xDE02, control);
        addresses.iter().for_each(|&at| machine.poke(at, value));
    }
    let peek_ram = |at| machine.peek_physical(PhysicalAddress::new(MemoryKind::Ram, at));
    assert_eq!(addresses.map(peek_ram), [Some(expected); 5]);
}

#[test]
fn vic_reads_rom_at_3000_in_ultimax_mode() {
    let mut machine = start_easy_flash();
    machine.write(0x0400, &[0; 1000]);
    machine.write(0xD800, &[1; 1000]);
    for (address, value) in [(0xD011, 0x1B), (0xD016, 8), (0xD018, 0x1C), (0xDE00, 2)] {
        machine.poke(address, value);
    }
    machine.run_frames(2);
    // Block 5 is filled with %00000101.
    assert_eq!([4, 5, 6, 7].map(|x| machine.pixel(x, 0)), [0, 1, 0, 1]);
}

#[rstest]
#[case(create_tagged_file(NORMAL, ROM_16K, 1, &[0x8000, 0xA000]))]
#[case(create_tagged_file(NORMAL, ULTIMAX, 1, &[0xE000]))]
#[case(create_tagged_file(OCEAN, ROM_16K, 4, &[0x8000]))]
#[case(create_tagged_file(GMOD2, ROM_8K, 4, &[0x8000]))]
#[case(create_tagged_file(EASY_FLASH, ULTIMAX, 2, &[0x8000, 0xE000]))]
fn mappings_are_the_translations_under_all_settings(#[case] file: Vec<u8>) {
    let mut machine = start(&file);
    let addresses = [
        2, 0x1000, 0x8001, 0xBFFF, 0xC000, 0xD020, 0xDE00, 0xDF00, 0xFFFF,
    ];
    let mut translations = addresses.map(|_| BTreeSet::new());
    for setting in 0..0x1000_u16 {
        let [port, control, bank] =
            [setting & 7, setting >> 3 & 7, setting >> 6].map(|it| it as u8);
        machine.poke(1, 0x37);
        machine.poke(0xDE02, control);
        machine.poke(0xDE00, bank | (control & 1) << 6);
        machine.poke(1, port);
        for (address, found) in addresses.into_iter().zip(&mut translations) {
            let physical = machine.translate(address, Access::Read);
            let byte = machine.peek_physical(physical);
            assert!(byte.is_none_or(|byte| byte == machine.peek(address)));
            found.insert(physical);
        }
    }
    for (address, found) in addresses.into_iter().zip(translations) {
        assert_eq!(
            machine.list_mappings(address),
            Vec::from_iter(found),
            "{address:04X}"
        );
    }
}

fn send_flash_command(machine: &mut dyn Machine, address: u16, command: u8) {
    let base = address & 0xE000;
    for (address, value) in [
        (base + 0x555, 0xAA),
        (base + 0x2AA, 0x55),
        (address, command),
    ] {
        machine.poke(address, value);
    }
}

#[test]
fn flash_identifies_itself_until_reset() {
    let mut machine = start_easy_flash();
    send_flash_command(&mut *machine, 0xE555, 0x90);
    assert_eq!(machine.bytes(0xF000, 3), [0x01, 0xA4, 0]);
    assert_eq!(machine.peek(0x9000), 0);
    machine.poke(0xE000, 0xF0);
    assert_eq!(machine.bytes(0xF000, 3), [1; 3]);
}

#[test]
fn flash_programming_clears_bits_and_is_part_of_the_state() {
    let mut machine = start_easy_flash();
    machine.poke(0xDE00, 7);
    let (snapshot, mut unwritten) = (machine.snapshot(), machine.clone_boxed());
    machine.poke(0xF000, 0);
    assert_eq!(machine.peek(0xF000), 15, "a write needs a command");
    send_flash_command(&mut *machine, 0xE555, 0xA0);
    machine.poke(0xF000, 0x35);
    assert_eq!(
        machine.peek(0xF000),
        0x80,
        "bit 7 is inverted while it is busy"
    );
    for machine in [&mut machine, &mut unwritten] {
        machine.run_for(20);
    }
    assert_eq!([&machine, &unwritten].map(|it| it.peek(0xF000)), [5, 15]);
    assert_ne!(compute_hash(&*machine), compute_hash(&*unwritten));
    machine.restore(&snapshot);
    machine.run_for(20);
    assert_eq!(machine.peek(0xF000), 15);
    assert_eq!(compute_hash(&*machine), compute_hash(&*unwritten));
}

#[test]
fn flash_erases_eight_banks_of_one_chip_while_a_status_bit_toggles() {
    let mut machine = start_easy_flash();
    let (code, labels) = C64.at(0x0300).assemble("- lda $8000; cmp $8000; bne -");
    machine.write(0x0300, &code);
    machine.set_register("PC", 0x0300);
    machine.poke(0xDE00, 3);
    send_flash_command(&mut *machine, 0x8555, 0x80);
    send_flash_command(&mut *machine, 0x8000, 0x30);
    assert_eq!(
        machine.run_to(labels["Done"] as u16),
        StopReason::Watchpoint
    );
    assert!((1_000_000..1_001_000).contains(&machine.now().0));
    let maps = [0, 7, 8].map(|bank| {
        machine.poke(0xDE00, bank);
        describe_map(&*machine)
    });
    assert_eq!(maps, ["255 U D 1", "255 U D 15", "16 U D 17"]);
}

#[test]
fn easy_api_binary_matches_its_source() {
    let source = include_bytes!("../../../src/c64/cartridge/easy_api.asm");
    let (_, bytes) = assemble(&Request::new(Dialect::Acme, source))
        .unwrap()
        .to_image();
    assert_eq!(
        bytes,
        include_bytes!("../../../src/c64/cartridge/easy_api.bin")
    );
}

/// Writes two bytes across the end of a block through the driver, and reads them and one more.
#[rstest]
#[case::alternating(0xD0, 0x9F, [0x5_1FFF, 0x5_2000])]
#[case::alternating_into_next_bank(0xD0, 0xBF, [0x5_3FFF, 0x5_4000])]
#[case::low_only(0xB0, 0x9F, [0x5_1FFF, 0x5_4000])]
#[case::high_only(0xD4, 0xFF, [0x5_3FFF, 0x5_6000])]
fn placeholder_for_easy_api_is_filled(
    #[case] mode: u8,
    #[case] page: u8,
    #[case] offsets: [u32; 2],
) {
    let mut high = create_block(0xE000, 0xFF, "");
    high[0x1800..0x1804].copy_from_slice(b"eapi");
    let mut machine = start(&create_file(EASY_FLASH, ULTIMAX, &[(0, 0xE000, high)]));
    let rewind = format!("lda #20; jsr $df86; lda #{mode}; ldx #$ff; ldy #{page}; jsr $df8c");
    let (code, labels) = C64.at(0x0800).assemble(&format!(
        "ldx #0; - lda $b800,x; sta $c000,x; lda $b900,x; sta $c100,x; lda $ba00,x; sta $c200,x
        inx; bne -; jsr $c014; {rewind}; lda #$12; jsr $df95; lda #$34; jsr $df95; ror $10
        {rewind}; lda #0; ldx #2; ldy #0; jsr $df8f
        jsr $df92; sta $02; jsr $df92; sta $03; ror $10; jsr $df92; ror $10"
    ));
    machine.poke(0xDE02, 7);
    machine.write(0x0800, &code);
    machine.set_register("PC", 0x0800);
    assert_eq!(
        machine.run_to(labels["Done"] as u16),
        StopReason::Watchpoint
    );
    let peek = |at| machine.peek_physical(PhysicalAddress::new(MemoryKind::Cartridge, at));
    assert_eq!(offsets.map(peek), [Some(0x12), Some(0x34)]);
    assert_eq!((machine.word(2), machine.peek(0x10) >> 5), (0x3412, 0b100));
}

/// Sends the lowest `bit_count` bits of `bits`, and returns the 16 bits that were last output.
fn transfer_eeprom_bits(machine: &mut (dyn Machine + 'static), bits: u32, bit_count: u32) -> u16 {
    let mut output = 0;
    for index in (0..bit_count).rev() {
        let data = (bits >> index & 1) as u8 * 0x10;
        machine.write(0xDE00, &[0x40 | data, 0x60 | data]);
        output = output << 1 | u16::from(machine.peek(0xDE00) >> 7);
    }
    machine.poke(0xDE00, 0);
    output
}

#[test]
fn gmod2_eeprom_stores_words_once_enabled() {
    let machine = &mut *start(&create_tagged_file(GMOD2, ROM_8K, 1, &[0x8000]));
    let execute = |machine: &mut (dyn Machine + 'static), header: u32, word: Option<u32>| {
        let (bits, bit_count) = word.map_or((header, 13), |word| (header << 16 | word, 29));
        let output = transfer_eeprom_bits(machine, bits, bit_count);
        let is_busy = transfer_eeprom_bits(machine, 0, 1) == 0;
        machine.run_for(5_000);
        (output, is_busy)
    };
    let [read, write, erase] = [0x1800, 0x1400, 0x1C00].map(|opcode| opcode + 0x3FE);
    assert!(!execute(machine, write, Some(0x1234)).1);
    assert_eq!(execute(machine, read, Some(0)).0, 0xFFFF);
    execute(machine, 0x1300, None);
    assert!(execute(machine, write, Some(0x1234)).1);
    assert_eq!(execute(machine, read, Some(0)).0, 0x1234);
    assert_eq!(execute(machine, read - 1, Some(0)).0, 0xFFFF);
    execute(machine, erase, None);
    assert_eq!(execute(machine, read, Some(0)).0, 0xFFFF);
}

#[test]
fn gmod2_flash_mode_is_reported() {
    let block = create_block(0x8000, 0, "lda #$c0; sta $de00");
    let file = create_file(GMOD2, ROM_8K, &[(0, 0x8000, block)]);
    let mut machine = C64.load("crt", &file).unwrap().machine;
    assert_unmodelled(&machine.hardware_events(6), Some("GMod2"));
}

#[test]
fn cartridge_can_initialise_the_kernal() {
    let source = "jsr $ff84; jsr $ff87; jsr $ff8a; jsr $ff81; cli; lda #65; jsr $ffd2";
    let file = create_file(
        NORMAL,
        ROM_8K,
        &[(0, 0x8000, create_block(0x8000, 0, source))],
    );
    let boot_result = C64.load("crt", &file).unwrap();
    assert_eq!(boot_result.loaded, [0x8000..=0x9FFF]);
    assert_eq!(boot_result.initialized_ranges, [0..=1]);
    let mut machine = boot_result.machine;
    assert_eq!(machine.cpu().pc(), 0x8009);
    machine.run_frames(100);
    assert_eq!(
        (machine.rows(), machine.word(0x0283)),
        ("0:A".into(), 0x8000)
    );
}

#[test]
fn cartridge_without_signature_starts_in_place_of_basic() {
    let bytes = [vec![0; 0x2000], create_block(0xA000, 0, "")].concat();
    let file = create_file(NORMAL, ROM_16K, &[(0, 0x8000, bytes)]);
    let machine = C64.load("crt", &file).unwrap().machine;
    assert_eq!((machine.cpu().pc(), machine.word(0x0314)), (0xA009, 0xEA31));
}

#[test]
fn small_chip_is_mirrored() {
    let bytes = create_block(0xE000, 7, "")[0x1000..].to_vec();
    let machine = C64.load("crt", &create_file(NORMAL, ULTIMAX, &[(0, 0xF000, bytes)]));
    let machine = machine.unwrap().machine;
    assert_eq!([0xEFFC, 0xFFFC].map(|at| machine.word(at)), [0xE009; 2]);
    assert_eq!(machine.region(0xE000, Access::Write), Region::Rom);
}

#[rstest]
#[case(vec![], "empty")]
#[case(b"C64 CARTRIDGE".into(), "header is truncated")]
#[case(vec![b'X'; 64], "does not start with")]
#[case(create_file(1, ROM_8K, &[]), "Action Replay (type 1)")]
#[case(create_file(62, ROM_8K, &[]), "GMod3 (type 62)")]
#[case(create_file(999, ROM_8K, &[]), "unknown (type 999)")]
#[case(create_file(NORMAL, ROM_8K, &[]), "no CHIP packet")]
#[case(create_file(NORMAL, [1, 1], &[(0, 0x8000, vec![0; 16])]), "inactive")]
#[case(create_file(NORMAL, ROM_8K, &[(0, 0x8000, vec![0; 16])]), "CBM80")]
#[case(create_file(NORMAL, ROM_8K, &[(1, 0x8000, vec![0; 16])]), "bank 1, and the last is 0")]
#[case(create_file(EASY_FLASH, ULTIMAX, &[(64, 0x8000, vec![0; 16])]), "bank 64")]
#[case(create_file(NORMAL, ROM_8K, &[(0, 0xC000, vec![0; 16])]), "16 bytes at $C000")]
#[case(create_file(OCEAN, ROM_8K, &[(0, 0x8000, vec![0; 0x4000])]), "do not fit")]
#[case(create_file(NORMAL, ROM_8K, &[(0, 0x8000, vec![0; 16])])[..90].into(), "byte 64 is truncated")]
#[case([create_file(NORMAL, ROM_8K, &[]), vec![1; 16]].concat(), "lacks its signature")]
fn malformed_or_unsupported_file_is_rejected(#[case] file: Vec<u8>, #[case] cause: &str) {
    assert_rejected(C64.load("crt", &file), cause);
}

proptest! {
    #![proptest_config(crate::random::config(100))]

    #[test]
    fn damaged_file_is_rejected_or_runs(
        hardware in prop::sample::select(&[NORMAL, OCEAN, MAGIC_DESK, EASY_FLASH, GMOD2][..]),
        damage in prop::collection::vec((0x10..0x50_usize, any::<u8>()), 1..4),
        length in prop_oneof![Just(usize::MAX), 0..0x4100_usize],
    ) {
        let mut file = create_tagged_file(hardware, ROM_16K, 1, &[0x8000, 0xA000]);
        damage.into_iter().for_each(|(index, byte)| file[index] = byte);
        file.truncate(length);
        match C64.load("crt", &file) {
            Ok(mut it) => prop_assert_eq!(it.machine.run(beamcheck_machines::Cycles(2), None), StopReason::Time),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }
}
