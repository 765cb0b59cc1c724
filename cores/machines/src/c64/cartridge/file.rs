//! The `.crt` format: a header, and then a CHIP packet for each piece of ROM. Numbers are big-endian.
//!
//! Source: <https://github.com/barryw/vice-mcp/blob/dcbbf7cb/vice/doc/vice.texi>, "The CRT cartridge image format"

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use super::eeprom::{self, Eeprom};
use super::flash::Flash;
use super::rom::{BLOCK_SIZE, Block, ERASED, Rom};
use super::{Cartridge, EasyFlash, Mapper, Mode, Window};
use crate::LoadError;

const SIGNATURE: &[u8] = b"C64 CARTRIDGE";
const HEADER_SIZE: usize = 0x40;
const PACKET_HEADER_SIZE: usize = 0x10;
const EEPROM_PACKET: usize = 3;

// Hardware types.
const NORMAL: usize = 0;
const OCEAN: usize = 5;
const MAGIC_DESK: usize = 19;
const EASY_FLASH: usize = 32;
const GMOD2: usize = 60;

#[rustfmt::skip]
const HARDWARE_NAMES: &[&str] = &[
    "normal", "Action Replay", "KCS Power Cartridge", "Final Cartridge III", "Simons' Basic",
    "Ocean type 1", "Expert Cartridge", "Fun Play", "Super Games", "Atomic Power", "Epyx Fastload",
    "Westermann Learning", "Rex Utility", "Final Cartridge I", "Magic Formel", "C64 Game System",
    "Warp Speed", "Dinamic", "Zaxxon", "Magic Desk", "Super Snapshot V5", "Comal-80",
    "Structured Basic", "Ross", "Dela EP64", "Dela EP7x8", "Dela EP256", "Rex EP256",
    "Mikro Assembler", "Final Cartridge Plus", "Action Replay 4", "Stardos", "EasyFlash",
    "EasyFlash Xbank", "Capture", "Action Replay 3", "Retro Replay", "MMC64", "MMC Replay", "IDE64",
    "Super Snapshot V4", "IEEE-488", "Game Killer", "Prophet64", "EXOS", "Freeze Frame",
    "Freeze Machine", "Snapshot 64", "Super Explode V5.0", "Magic Voice", "Action Replay 2",
    "MACH 5", "Diashow maker", "Pagefox", "Kingsoft", "Silverrock 128", "Formel 64", "RGCD",
    "RR-Net MK3", "EasyCalc", "GMod2", "MAX Basic", "GMod3", "ZIPP-CODE 48", "Blackbox V8",
    "Blackbox V3", "Blackbox V4", "REX RAM-Floppy", "BIS-Plus Cartridge", "SD-BOX", "MultiMAX",
    "Blackbox V9", "Lt. Kernal Host Adaptor", "RAMLink", "Drean", "IEEE Flash! 64",
    "Turtle Graphics II", "Freeze Frame MK2", "Partner 64", "Hyper-BASIC", "Universal Cartridge 1",
    "Universal Cartridge 1.5", "Universal Cartridge 2", "BMP Data Turbo 2000", "Profi-DOS",
    "Magic Desk 16", "Protovision Megabyter", "Magic Desk Plus",
];

struct Packet<'a> {
    file_offset: usize,
    kind: usize,
    bank: usize,
    address: usize,
    bytes: &'a [u8],
}

fn read_number(bytes: &[u8]) -> usize {
    (bytes.iter()).fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn reject_packet(file_offset: usize, cause: &str) -> LoadError {
    LoadError::unsupported(format!("the CHIP packet at byte {file_offset} {cause}"))
}

fn parse_packets(file: &[u8], mut file_offset: usize) -> Result<Vec<Packet<'_>>, LoadError> {
    let mut packets = Vec::new();
    // Transfer programs pad files, and some have a few stray bytes at the end.
    let is_padding = |rest: &[u8]| {
        rest.iter().all(|byte| matches!(byte, 0 | 0x1A | 0xFF))
            || rest.len() < PACKET_HEADER_SIZE && !rest.starts_with(b"C")
    };
    while let Some(rest) = file.get(file_offset..).filter(|rest| !is_padding(rest)) {
        let (header, rest) = (rest.split_first_chunk::<PACKET_HEADER_SIZE>())
            .ok_or_else(|| reject_packet(file_offset, "is truncated"))?;
        if !header.starts_with(b"CHIP") {
            return Err(reject_packet(file_offset, "lacks its signature"));
        }
        let [length, kind, bank, address, size] =
            [4..8, 8..10, 10..12, 12..14, 14..16].map(|range| read_number(&header[range]));
        let bytes = (rest.get(..size)).ok_or_else(|| reject_packet(file_offset, "is truncated"))?;
        if length.saturating_sub(PACKET_HEADER_SIZE) > rest.len() {
            return Err(reject_packet(file_offset, "is longer than the file"));
        }
        packets.push(Packet {
            file_offset,
            kind,
            bank,
            address,
            bytes,
        });
        file_offset += length.max(PACKET_HEADER_SIZE + size);
    }
    Ok(packets)
}

impl Cartridge {
    /// The cartridge in a `.crt` file, in its state at power-on.
    pub fn parse(file: &[u8]) -> Result<Self, LoadError> {
        let Some(header) = file.first_chunk::<HEADER_SIZE>() else {
            return Err(match file {
                [] => LoadError::Empty,
                _ => LoadError::unsupported("its 64-byte header is truncated"),
            });
        };
        if !header.starts_with(SIGNATURE) {
            return Err(LoadError::unsupported(
                "it does not start with \"C64 CARTRIDGE\"",
            ));
        }
        // Some files give too short a length.
        let packets = parse_packets(file, read_number(&header[0x10..0x14]).max(HEADER_SIZE))?;
        let (eeprom_packets, packets): (Vec<_>, Vec<_>) =
            (packets.into_iter()).partition(|packet| packet.kind == EEPROM_PACKET);
        let last_bank = packets.iter().map(|packet| packet.bank).max();
        let bank_count = (last_bank.unwrap_or(0) + 1).next_power_of_two();
        // Only a normal cartridge's header is reliable about EXROM and GAME.
        let (mapper, block_count, mode) = match read_number(&header[0x16..0x18]) {
            NORMAL => {
                let mode = Mode::from_lines(header[0x18] == 0, header[0x19] == 0);
                let has_chips = [false; 2];
                (Mapper::Plain { has_chips }, 2, mode)
            }
            OCEAN if bank_count >= 64 => (Mapper::Ocean, 64, Mode::Rom8K),
            OCEAN => (Mapper::Ocean, bank_count, Mode::Rom16K),
            MAGIC_DESK => (Mapper::MagicDesk, bank_count.min(128), Mode::Rom8K),
            GMOD2 => (create_gmod2(&eeprom_packets)?, 64, Mode::Rom8K),
            EASY_FLASH => (create_easy_flash(), 128, Mode::Ultimax),
            hardware => return Err(reject_hardware(hardware)),
        };
        if packets.is_empty() {
            return Err(LoadError::unsupported("it has no CHIP packet with ROM"));
        }
        if mode == Mode::Off {
            return Err(LoadError::unsupported(
                "its header has EXROM and GAME inactive, so the C64 cannot see its ROM",
            ));
        }
        let mut cartridge = Self {
            rom: Rom::new(block_count),
            mapper,
            bank: 0,
            mode,
        };
        packets.iter().try_for_each(|it| cartridge.insert(it))?;
        if let Mapper::EasyFlash(_) = cartridge.mapper {
            install_easy_api(cartridge.rom.initialise_block(1));
        }
        Ok(cartridge)
    }

    fn insert(&mut self, packet: &Packet<'_>) -> Result<(), LoadError> {
        let &Packet {
            file_offset,
            bank,
            address,
            bytes,
            ..
        } = packet;
        let (size, bank_count) = (bytes.len(), self.count_banks());
        if bank >= bank_count {
            let cause = format!("is for bank {bank}, and the last is {}", bank_count - 1);
            return Err(reject_packet(file_offset, &cause));
        }
        let max_size = BLOCK_SIZE * self.count_blocks_per_bank();
        let (first_window, offset) = match (address, address + size) {
            (0x8000..0xA000, ..=0xA000) | (0x8000, _) if size <= max_size => {
                (Window::Low, address % BLOCK_SIZE)
            }
            (0xA000.., ..=0xC000) | (0xE000.., ..=0x1_0000) => (Window::High, address % BLOCK_SIZE),
            _ => {
                let cause = format!("has {size} bytes at ${address:04X}, which do not fit a bank");
                return Err(reject_packet(file_offset, &cause));
            }
        };
        for (window, part) in [first_window, Window::High]
            .into_iter()
            .zip(bytes.chunks(BLOCK_SIZE))
        {
            let mut is_first_chip = false;
            if let Mapper::Plain { has_chips } = &mut self.mapper {
                is_first_chip = !core::mem::replace(&mut has_chips[window as usize], true);
            }
            let Some(index) = self.find_block_index(window, bank) else {
                continue;
            };
            let block = self.rom.initialise_block(index);
            // A 2K or 4K chip ignores the higher address lines.
            if is_first_chip && matches!(part.len(), 0x800 | 0x1000) {
                (block.chunks_mut(part.len())).for_each(|mirror| mirror.copy_from_slice(part));
            }
            block[offset..][..part.len()].copy_from_slice(part);
        }
        Ok(())
    }
}

fn create_gmod2(eeprom_packets: &[Packet<'_>]) -> Result<Mapper, LoadError> {
    let bytes = match eeprom_packets.last() {
        None => [ERASED; eeprom::SIZE],
        Some(packet) => (packet.bytes.try_into())
            .map_err(|_| reject_packet(packet.file_offset, "is not a 2K EEPROM"))?,
    };
    Ok(Mapper::GMod2(Box::new(Eeprom::new(bytes))))
}

fn create_easy_flash() -> Mapper {
    Mapper::EasyFlash(Box::new(EasyFlash {
        ram: [0xFF; _],
        chips: [Flash::default(); 2],
    }))
}

/// An image may have only the driver's signature, because the program that flashes it adds the rest.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/C64/carts/ef-eapi>
fn install_easy_api(first_high_block: &mut Block) {
    const DRIVER: &[u8] = include_bytes!("easy_api.bin");
    let area = &mut first_high_block[0x1800..0x1B00];
    let (signature, rest) = area.split_at(4);
    if DRIVER.starts_with(signature) && rest.iter().all(|byte| matches!(*byte, 0 | ERASED)) {
        area[..DRIVER.len()].copy_from_slice(DRIVER);
    }
}

fn reject_hardware(hardware: usize) -> LoadError {
    let name = HARDWARE_NAMES.get(hardware).unwrap_or(&"unknown");
    LoadError::unsupported(format!(
        "its mapper is {name} (type {hardware}); the supported ones are normal, Ultimax, Ocean, \
         Magic Desk, GMod2 and EasyFlash"
    ))
}
