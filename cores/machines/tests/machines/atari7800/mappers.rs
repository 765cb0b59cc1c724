//! The Activision, Absolute and Bankset mappers, and banked and mirrored RAM.

use std::collections::HashSet;

use beamcheck_machines::{Access, Machine, MemoryKind, PhysicalAddress, Region};
use rstest::rstest;

use super::cartridges::{a78, insert};
use crate::machine_ext::MachineExt;
use crate::snapshots::compute_hash;

/// Each 4K of the ROM holds its own index.
fn insert_numbered(type_bits: u16, kilobytes: usize) -> Box<dyn Machine> {
    let mut file = a78(type_bits, kilobytes);
    for (index, chunk) in file[128..].chunks_mut(0x1000).enumerate() {
        chunk.fill(index as u8);
    }
    insert(&file)
}

/// The index of the 8K of ROM in each 8K from `$4000`, which `translate` must confirm.
fn list_rom_blocks(machine: &dyn Machine) -> [u8; 6] {
    [0x4000, 0x6000, 0x8000, 0xA000, 0xC000, 0xE000].map(|address| {
        let (byte, physical) = (
            machine.peek(address),
            machine.translate(address, Access::Read),
        );
        let offset = u32::from(byte) * 0x1000;
        assert_eq!(
            physical,
            PhysicalAddress::new(MemoryKind::Cartridge, offset)
        );
        assert!(machine.list_mappings(address).contains(&physical));
        byte / 2
    })
}

#[test]
fn activision_selects_a_bank_by_the_address_of_a_write() {
    let mut machine = insert_numbered(0x0100, 128);
    for (address, bank) in [(0xFF83, 3), (0xFF7F, 3), (0x8000, 3), (0xFF8D, 5)] {
        machine.poke(address, 1);
        let expected = [13, 12, 15, 2 * bank, 2 * bank + 1, 14];
        assert_eq!(list_rom_blocks(&*machine), expected);
    }
    assert_eq!(machine.list_mappings(0xDFFF).len(), 8);
    assert_eq!(machine.region(0xFF80, Access::Write), Region::Mapper);
    assert_eq!(machine.region(0xA000, Access::Write), Region::Rom);
}

#[test]
fn absolute_has_one_bit_for_each_bank() {
    let mut machine = insert_numbered(0x0200, 64);
    for (value, bank) in [(2, 1), (0, 1), (1, 0), (0xFE, 1), (3, 0)] {
        machine.poke(0x8000, value);
        let expected = [2 * bank, 2 * bank + 1, 4, 5, 6, 7];
        assert_eq!(list_rom_blocks(&*machine), expected);
    }
}

#[test]
fn mirrored_ram_ignores_address_line_8() {
    let mut machine = insert(&a78(0x80, 32));
    machine.poke(0x4105, 1);
    machine.poke(0x7E05, 2);
    let addresses = [0x4005, 0x4105, 0x4205, 0x7F05];
    assert_eq!(addresses.map(|address| machine.peek(address)), [1, 1, 0, 2]);
    assert_eq!(machine.region(0x4105, Access::Read), Region::Ram(0x4005));
}

#[test]
fn each_bank_of_ram_has_its_own_bytes_and_physical_addresses() {
    let mut machine = insert(&a78(0x22, 128));
    let mut hashes = HashSet::from([compute_hash(&*machine)]);
    for (address, value) in [(0x4005, 1), (0x8000, 0x20), (0x4005, 2), (0x8000, 3)] {
        machine.poke(address, value);
        hashes.insert(compute_hash(&*machine));
    }
    assert_eq!(hashes.len(), 5);
    let banks = machine.list_mappings(0x4005);
    let bytes = banks.iter().map(|&bank| machine.peek_physical(bank));
    assert_eq!(Vec::from_iter(bytes), [Some(1), Some(2)]);
    for (value, bank) in [(0x23, 1), (0x03, 0)] {
        machine.poke(0x8000, value);
        assert_eq!(machine.signal("cartridge.ram_bank"), bank);
        assert_eq!(
            machine.translate(0x4005, Access::Read),
            banks[bank as usize]
        );
        let bytes = [0x4005, 0x8000, 0xC005].map(|address| machine.peek(address));
        assert_eq!(bytes, [bank as u8 + 1, 0xA3, 0xA7]);
    }
}

/// The graphics byte that MARIA reads at `page`, recovered from four pixels of 160A.
fn read_as_maria(machine: &mut (dyn Machine + 'static), page: u8) -> u8 {
    machine.write(0x1800, &[0x00, 0x1B, 0x00].repeat(250));
    machine.write(0x1B00, &[0x00, 0x1F, page, 0, 0, 0]);
    // JMP to itself
    machine.write(0x2200, &[0x4C, 0x00, 0x22]);
    machine.set_register("PC", 0x2200);
    machine.write(0x21, &[1, 2, 3]);
    machine.poke(0x2C, 0x18);
    machine.poke(0x3C, 0x40);
    machine.run_frames(2);
    (0..4).fold(0, |byte, x| byte << 2 | machine.pixel(2 * x, 100))
}

#[rstest]
#[case::flat_32k(0x2000, 64, 0x80, [0, 8])]
#[case::flat_52k(0x2000, 104, 0x30, [0, 13])]
#[case::selected_bank(0x2002, 256, 0x90, [13, 45])]
#[case::last_bank(0x2002, 256, 0xF0, [31, 63])]
#[case::ram(0x6002, 256, 0x40, [0x11, 0x22])]
#[case::flat_with_ram(0x6000, 64, 0x40, [0x11, 0x22])]
#[case::rom_over_ram(0x6000, 64, 0xC0, [4, 12])]
#[case::not_a_bankset(0x0002, 128, 0x90, [13, 13])]
fn a_bankset_shows_the_cpu_and_maria_different_bytes(
    #[case] type_bits: u16,
    #[case] kilobytes: usize,
    #[case] page: u8,
    #[case] expected: [u8; 2],
) {
    let mut machine = insert_numbered(type_bits, kilobytes);
    for (address, value) in [(0x8000, 3), (0x4000, 0x11), (0xC000, 0x22)] {
        machine.poke(address, value);
    }
    let as_cpu = machine.peek(u16::from(page) << 8);
    assert_eq!([as_cpu, read_as_maria(&mut *machine, page)], expected);
}
