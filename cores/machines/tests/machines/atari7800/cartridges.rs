//! Cartridge files and bank switching.

use beamcheck_machines::{
    Access, HardwareEvent, Image, Machine, MemoryKind, Options, PhysicalAddress, Region,
};
use rstest::rstest;

use crate::fixture::{ATARI7800, assert_rejected};
use crate::machine_ext::MachineExt;

pub fn insert(file: &[u8]) -> Box<dyn Machine> {
    ATARI7800.load("a78", file).unwrap().machine
}

/// Each 16K holds its own number plus $A0.
fn rom(kilobytes: usize) -> Vec<u8> {
    Vec::from_iter((0..kilobytes * 1024).map(|index| (0xA0 + (index >> 14)) as u8))
}

pub fn a78(kind: u16, kilobytes: usize) -> Vec<u8> {
    let mut header = [0; 128];
    header[..10].copy_from_slice(b"\x01ATARI7800");
    header[49..53].copy_from_slice(&(kilobytes as u32 * 1024).to_be_bytes());
    header[53..55].copy_from_slice(&kind.to_be_bytes());
    [&header[..], &rom(kilobytes)].concat()
}

/// A cartridge with a header of version 4, in which these bytes are set.
fn a78_version_4(fields: &[(usize, u8)], kilobytes: usize) -> Vec<u8> {
    let mut file = a78(0, kilobytes);
    file[0] = 4;
    fields
        .iter()
        .for_each(|&(index, value)| file[index] = value);
    file
}

/// What is at $4000, $8000 and $C000, after writes of $5A to the first and 11 to the second.
#[rstest]
#[case::flat_16k(a78(0, 16), [0x40, 0x80, 0xA0])]
#[case::flat_32k(a78(0, 32), [0x40, 0xA0, 0xA1])]
#[case::flat_48k(a78(0, 48), [0xA0, 0xA1, 0xA2])]
#[case::flat_with_ram(a78(0x04, 32), [0x5A, 0xA0, 0xA1])]
#[case::supergame(a78(0x02, 128), [0xA6, 0xA3, 0xA7])]
#[case::supergame_256k(a78(0x02, 256), [0xAE, 0xAB, 0xAF])]
#[case::supergame_with_ram(a78(0x06, 128), [0x5A, 0xA3, 0xA7])]
#[case::supergame_with_bank_6(a78(0x12, 128), [0xA6, 0xA3, 0xA7])]
#[case::supergame_144k(a78(0x0A, 144), [0xA0, 0xA4, 0xA8])]
#[case::version_4_supergame(a78_version_4(&[(64, 1)], 128), [0xA6, 0xA3, 0xA7])]
#[case::version_4_alone(a78_version_4(&[(53, 0xFF), (54, 0xFF), (64, 1), (65, 1)], 128), [0x5A, 0xA3, 0xA7])]
#[case::version_4_144k(a78_version_4(&[(64, 1), (65, 4)], 144), [0xA0, 0xA4, 0xA8])]
#[case::flat_with_mirrored_ram(a78(0x80, 32), [0x5A, 0xA0, 0xA1])]
#[case::supergame_with_banked_ram(a78(0x22, 128), [0x5A, 0xA3, 0xA7])]
#[case::version_4_absolute(a78_version_4(&[(64, 3)], 64), [0xA0, 0xA2, 0xA3])]
#[case::version_4_bankset(a78_version_4(&[(65, 0x80)], 96), [0xA0, 0xA1, 0xA2])]
#[case::bankset_supergame(a78(0x2002, 256), [0xA6, 0xA3, 0xA7])]
#[case::bankset_with_ram(a78(0x6002, 256), [0x5A, 0xA3, 0xA7])]
#[case::pokey_over_rom(a78(0x01, 48), [0xA0, 0xA1, 0xA2])]
#[case::headerless_48k(rom(48), [0xA0, 0xA1, 0xA2])]
#[case::headerless_128k(rom(128), [0xA6, 0xA3, 0xA7])]
#[case::headerless_144k(rom(144), [0xA0, 0xA4, 0xA8])]
fn each_window_maps_the_expected_bank(#[case] file: Vec<u8>, #[case] seen: [u8; 3]) {
    let mut machine = insert(&file);
    assert_eq!(machine.cpu().pc(), u16::from_le_bytes([seen[2]; 2]));
    machine.poke(0x4000, 0x5A);
    machine.poke(0xBFFF, 11);
    machine.poke(0xC000, 1);
    assert_eq!(
        [0x4000, 0x8000, 0xC000].map(|address| machine.peek(address)),
        seen
    );
}

#[test]
fn only_a_write_to_a_supergames_window_is_a_mapper() {
    let [flat, banked] = [a78(0, 32), a78(2, 128)].map(|file| insert(&file));
    assert_eq!(banked.region(0x8000, Access::Write), Region::Mapper);
    assert_eq!(banked.region(0x8000, Access::Read), Region::Rom);
    assert_eq!(banked.region(0x3FFF, Access::Read), Region::Unmapped);
    assert_eq!(flat.region(0x8000, Access::Write), Region::Rom);
}

#[rstest]
#[case::ntsc(0, 242, 29_851)]
#[case::pal(1, 292, 35_526)]
fn the_header_chooses_the_standard(#[case] flag: u8, #[case] rows: usize, #[case] cycles: u64) {
    let mut file = a78(0, 16);
    file[57] = flag;
    let machine = insert(&file);
    assert_eq!(machine.framebuffer().unwrap().display.height, rows);
    assert_eq!(machine.frame_end().unwrap().0, cycles);
}

#[rstest]
#[case::small_activision(a78(0x0100, 64), "an Activision cartridge holds 128K")]
#[case::absolute_with_ram(
    a78(0x0204, 64),
    "an Absolute cartridge holds 64K and has no mapper options"
)]
#[case::two_mappers(a78(0x0102, 128), "two different mappers")]
#[case::odd_bankset(a78(0x2000, 36), "two equal ROMs")]
#[case::empty_bankset(a78(0x2000, 0), "not 0 bytes")]
#[case::flat_with_banked_ram(a78(0x0020, 32), "banked RAM without the SuperGame mapper")]
#[case::large_with_banked_ram(a78(0x0022, 1024), "banked RAM holds up to 512K")]
#[case::halt_banked_ram_alone(a78(0x4000, 32), "halt-banked RAM without the Bankset mapper")]
#[case::pokey_over_ram(a78(0x0007, 128), "both RAM and a POKEY at $4000")]
#[case::three_pokeys(a78(0x8440, 32), "a third POKEY")]
#[case::ym2151(a78(0x0800, 32), "a YM2151")]
#[case::version_4_souper(a78_version_4(&[(64, 4)], 32), "the Souper mapper")]
#[case::unknown_pokey_location(a78_version_4(&[(67, 6)], 32), "unknown POKEY location 6")]
#[case::unknown_audio(a78_version_4(&[(66, 8)], 32), "unknown audio device 2048")]
#[case::souper(a78(0x1000, 512), "the Souper mapper")]
#[case::flat_and_too_large(a78(0, 64), "up to 52, not 65536 bytes")]
#[case::two_memories_at_4000(a78(0x0E, 144), "two different memories at $4000")]
#[case::a_bank_of_a_flat_rom(a78(0x10, 32), "asks for a bank at $4000")]
#[case::later_version(a78_version_4(&[(0, 5)], 32), "unknown version 5")]
#[case::expansion_module(a78_version_4(&[(63, 1)], 32), "XM")]
#[case::unknown_controller(a78_version_4(&[(56, 99)], 32), "unknown controller 99")]
#[case::unknown_mapper(a78_version_4(&[(64, 9)], 32), "unknown mapper 9")]
#[case::version_4_covox(a78_version_4(&[(67, 16)], 32), "COVOX")]
#[case::over_its_own_ram(a78(0x04, 48), "up to 32, not 49152 bytes")]
#[case::odd_banks(a78(0x02, 96), "this one has 98304 bytes")]
#[case::no_rom(a78(0, 0), "not 0 bytes")]
#[case::cut_short(a78(0, 32)[..1128].to_vec(), "gives 32768 bytes of ROM, but 1000 follow")]
#[case::cut_in_the_header(a78(0, 32)[..60].to_vec(), "ends within its .a78 header")]
#[case::odd_length(rom(16)[1..].to_vec(), "not 16383 bytes")]
#[case::empty(vec![], "empty")]
fn an_unsupported_file_is_rejected(#[case] file: Vec<u8>, #[case] reason: &str) {
    assert_rejected(ATARI7800.load("a78", &file), reason);
}

#[rstest]
#[case(32, false)]
#[case(64, true)]
#[case(1024, true)]
#[case(2048, false)]
fn a_supergame_has_4_to_64_banks(#[case] kilobytes: usize, #[case] is_loaded: bool) {
    let boot_result = ATARI7800.load("a78", &a78(0x02, kilobytes));
    assert_eq!(
        boot_result.ok().map(|boot_result| boot_result.loaded),
        is_loaded.then(|| vec![0x4000..=0xFFFF])
    );
}

#[test]
fn a_program_switches_a_whole_bank_in_and_back() {
    let mut machine = insert(&a78(0x06, 128));
    machine.write(0x2000, &[0x8D, 0x00, 0x80].repeat(4));
    machine.set_register("PC", 0x2000);
    for (value, bank) in [(0, 0), (5, 5), (0xFE, 6), (8, 0)] {
        machine.set_register("A", value);
        machine.step();
        assert_eq!(machine.signal("cartridge.bank"), i64::from(bank));
        let windows = [0, 0xA0 + bank, 0xA7].map(|byte| [byte; 0x4000]);
        assert!(machine.bytes(0x4000, 0xC000) == windows.as_flattened());
    }
    assert_eq!(machine.region(0x7FFF, Access::Read), Region::Ram(0x7FFF));
    assert_eq!(machine.region(0x3FFF, Access::Read), Region::Unmapped);
}

#[rstest]
#[case::that_ends_below_the_vector(0xFFF9, None, 0xFFF9)]
#[case::that_has_half_of_it(0xFFFA, None, 0xFFFA)]
#[case::that_has_it(0xFFFB, None, 0x3322)]
#[case::that_names_its_entry(0xFFFB, Some(0x1234), 0x1234)]
fn a_source_starts_at_its_entry(#[case] origin: u16, #[case] entry: Option<u16>, #[case] pc: u16) {
    let bytes = &[0x11, 0x22, 0x33];
    let boot_result = ATARI7800.boot(
        Image::Memory {
            origin,
            bytes,
            entry,
        },
        &Options::default(),
    );
    let machine = boot_result.unwrap().machine;
    assert_eq!(
        ["PC", "S", "P"].map(|name| machine.register(name)),
        [pc, 0xFF, 0x24]
    );
}

#[rstest]
fn a_flat_rom_of_52k_starts_at_3000(#[values(a78(0, 52), rom(52))] file: Vec<u8>) {
    let machine = insert(&file);
    assert_eq!(
        [0x2FFF, 0x3000, 0xFFFF].map(|address| machine.peek(address)),
        [0x2F, 0xA0, 0xA3]
    );
}

#[rstest]
#[case(55, 3, "a paddle controller")]
#[case(56, 8, "a mouse")]
#[case(58, 1, "the High Score Cartridge")]
fn a_peripheral_that_is_not_modelled_is_reported(
    #[case] index: usize,
    #[case] value: u8,
    #[case] feature: &'static str,
) {
    let mut machine = insert(&a78_version_4(&[(index, value)], 16));
    assert_eq!(
        machine.hardware_events(1),
        [HardwareEvent::Unmodelled { feature }]
    );
}

/// INPT1 and INPT4 with Fire held, in two-button mode.
#[rstest]
#[case::of_the_7800(1, [true, true])]
#[case::of_the_2600(5, [false, false])]
fn the_header_chooses_the_joystick(#[case] controller: u8, #[case] levels: [bool; 2]) {
    let mut machine = insert(&a78_version_4(&[(55, controller)], 16));
    machine.write(0x282, &[0, 0x14]);
    machine.set_key(ATARI7800.model().key("Fire").unwrap(), true);
    assert_eq!(
        [0x09, 0x0C].map(|address| machine.peek(address) >= 0x80),
        levels
    );
}

#[test]
fn each_bank_has_its_own_physical_addresses() {
    let mut machine = insert(&a78(0x0A, 144));
    let in_bank = |bank: u32| PhysicalAddress::new(MemoryKind::Cartridge, bank * 0x4000 + 5);
    let snapshot = machine.snapshot();
    machine.poke(0x8000, 3);
    let translate = |machine: &dyn Machine| {
        [0x4005, 0x8005, 0xC005].map(|address| machine.translate(address, Access::Read))
    };
    assert_eq!(translate(&*machine), [0, 4, 8].map(in_bank));
    assert_eq!(
        machine.list_mappings(0x8005),
        Vec::from_iter((1..=8).map(in_bank))
    );
    assert_eq!(machine.peek_physical(in_bank(2)), Some(0xA2));
    machine.restore(&snapshot);
    assert_eq!(translate(&*machine), [0, 1, 8].map(in_bank));
}
