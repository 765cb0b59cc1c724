//! From a cartridge file to its board and its fixed memory map.

use alloc::format;
use core::ops::RangeInclusive;

use super::cartridge::{BANK_SIZE, BankSelection, Cartridge, LOW_WINDOW};
use super::header::{Header, LowWindow, Mapper, has_header};
use super::memory::{Memory, PAGE_SIZE};
use crate::load::place;
use crate::{Image, LoadError};

/// The addresses at which a cartridge can have ROM.
const ROM_SPACE: RangeInclusive<u16> = 0x3000..=0xFFFF;
const MAX_FLAT_KILOBYTES: usize = 52;
const RESET_VECTOR: u16 = 0xFFFC;

/// A window that is not switched, and its offset in the ROM image.
type FixedWindow = (RangeInclusive<u16>, usize);

/// Banks 6 and 7, each with its halves swapped.
const ACTIVISION_WINDOWS: [FixedWindow; 4] = [
    (0x4000..=0x5FFF, 0x1_A000),
    (0x6000..=0x7FFF, 0x1_8000),
    (0x8000..=0x9FFF, 0x1_E000),
    (0xE000..=0xFFFF, 0x1_C000),
];
const ABSOLUTE_WINDOWS: [FixedWindow; 1] = [(0x8000..=0xFFFF, 0x8000)];

/// A cartridge, with all else that its file decides.
pub struct LoadedCartridge {
    pub cartridge: Cartridge,
    pub memory: Memory,
    pub header: Header,
    pub entry: u16,
    /// Whether `entry` came from the reset vector.
    pub has_reset_vector: bool,
}

/// The program starts at its reset vector or, if it has none, at its first byte.
pub fn load_cartridge(image: Image<'_>) -> Result<LoadedCartridge, LoadError> {
    let (header, rom, origin) = match (image, image.bytes()) {
        (_, []) => return Err(LoadError::Empty),
        (_, file) if has_header(image) => {
            Header::parse(file).map(|(header, rom)| (header, rom, None))?
        }
        (Image::Memory { origin, .. }, rom) => (Header::default(), rom, Some(origin)),
        (Image::File { .. }, rom) => (infer_header(rom.len()), rom, None),
    };
    let mut memory = Memory::new(rom);
    let cartridge = build_cartridge(&header, rom, origin, &mut memory)?;
    let (entry, has_reset_vector) = match image {
        Image::Memory {
            entry: Some(entry), ..
        } => (entry, false),
        _ if *cartridge.rom_range.end() <= RESET_VECTOR => (*cartridge.rom_range.start(), false),
        _ => (
            u16::from_le_bytes([0, 1].map(|index| memory.read(RESET_VECTOR + index))),
            true,
        ),
    };
    Ok(LoadedCartridge {
        cartridge,
        memory,
        header,
        entry,
        has_reset_vector,
    })
}

/// The board of a cartridge without a header, from its `length`.
fn infer_header(length: usize) -> Header {
    if length <= MAX_FLAT_KILOBYTES * 1024 {
        return Header::default();
    }
    Header {
        mapper: Mapper::SuperGame,
        low_window: (length.div_ceil(BANK_SIZE) % 2 == 1).then_some(LowWindow::FirstBank),
        ..Header::default()
    }
}

/// A flat ROM starts at `origin`, or else ends at `$FFFF`.
fn build_cartridge(
    header: &Header,
    rom: &[u8],
    origin: Option<u16>,
    memory: &mut Memory,
) -> Result<Cartridge, LoadError> {
    check_combination(header, rom.len())?;
    let maria_offset = if header.is_bankset { rom.len() / 2 } else { 0 };
    // What the CPU can see of the image.
    let length = rom.len() - maria_offset;
    let mut cartridge = Cartridge {
        mapper: header.mapper,
        low_window: header.low_window,
        bank_count: 0,
        first_bank_offset: 0,
        maria_offset,
        rom_range: *LOW_WINDOW.start()..=u16::MAX,
        selection: BankSelection::default(),
    };
    let mut map_fixed_board = |name: &str, kilobytes: usize, windows: &[FixedWindow]| {
        if length != kilobytes * 1024 || header.is_bankset || header.low_window.is_some() {
            return Err(LoadError::unsupported(format!(
                "an {name} cartridge holds {kilobytes}K and has no mapper options; this one has \
                 {length} bytes"
            )));
        }
        for (window, offset) in windows {
            memory.map_rom(window, [*offset; 2]);
        }
        Ok(())
    };
    match header.mapper {
        Mapper::Activision => {
            map_fixed_board("Activision", 128, &ACTIVISION_WINDOWS)?;
            cartridge.bank_count = 8;
        }
        Mapper::Absolute => {
            map_fixed_board("Absolute", 64, &ABSOLUTE_WINDOWS)?;
            cartridge.bank_count = 2;
        }
        Mapper::SuperGame => map_supergame(&mut cartridge, header, length, memory)?,
        Mapper::Flat => {
            let origin = origin.map_or_else(|| find_flat_origin(&cartridge, length), Ok)?;
            cartridge.rom_range = place(&mut memory.flat, origin, &rom[..length], ROM_SPACE)?;
            if header.is_bankset {
                cartridge.map_rom(&cartridge.rom_range, 0, memory);
            }
        }
    }
    if cartridge.count_ram_banks() > 0 && has_low_pokey(header) {
        return Err(LoadError::unsupported(
            "the .a78 header asks for both RAM and a POKEY at $4000",
        ));
    }
    for range in cartridge.list_ram_ranges() {
        memory.flat[range].fill(0);
    }
    cartridge.map_selection(memory);
    Ok(cartridge)
}

fn has_low_pokey(header: &Header) -> bool {
    (header.pokeys.iter()).any(|pokey| pokey.addresses == LOW_WINDOW)
}

fn check_combination(header: &Header, length: usize) -> Result<(), LoadError> {
    let cause = match header.low_window {
        Some(LowWindow::BankedRam) if header.mapper != Mapper::SuperGame => {
            "the .a78 header asks for banked RAM without the SuperGame mapper".into()
        }
        Some(LowWindow::HaltBankedRam) if !header.is_bankset => {
            "the .a78 header asks for halt-banked RAM without the Bankset mapper".into()
        }
        _ if header.is_bankset && !length.is_multiple_of(2 * PAGE_SIZE) => format!(
            "a Bankset cartridge holds two equal ROMs, each a multiple of 4K; this one has \
             {length} bytes"
        ),
        _ => return Ok(()),
    };
    Err(LoadError::Unsupported(cause))
}

fn map_supergame(
    cartridge: &mut Cartridge,
    header: &Header,
    length: usize,
    memory: &mut Memory,
) -> Result<(), LoadError> {
    if header.low_window == Some(LowWindow::FirstBank) {
        cartridge.first_bank_offset = BANK_SIZE;
    }
    let banked_length = length.saturating_sub(cartridge.first_bank_offset);
    cartridge.bank_count = banked_length / BANK_SIZE;
    if !banked_length.is_power_of_two() || !(4..=64).contains(&cartridge.bank_count) {
        return Err(LoadError::unsupported(format!(
            "a SuperGame cartridge holds 64K, 128K, 256K, 512K or 1024K, and 16K more if it \
             has a ROM of its own at $4000; this one has {length} bytes"
        )));
    }
    // Bit 5 of the register cannot select both.
    if header.low_window == Some(LowWindow::BankedRam) && cartridge.bank_count > 32 {
        return Err(LoadError::unsupported(format!(
            "a cartridge with banked RAM holds up to 512K; this one has {length} bytes"
        )));
    }
    let low_offset = match header.low_window {
        Some(LowWindow::FirstBank) => Some(0),
        None if has_low_pokey(header) => None,
        // A7800 maps the last bank but one here even if the header does not ask for it.
        Some(LowWindow::LastBankButOne) | None => Some(length - 2 * BANK_SIZE),
        Some(_) => None,
    };
    match low_offset {
        Some(offset) => cartridge.map_rom(&LOW_WINDOW, offset, memory),
        None => cartridge.rom_range = LOW_WINDOW.end() + 1..=u16::MAX,
    }
    cartridge.map_rom(&(0xC000..=0xFFFF), length - BANK_SIZE, memory);
    Ok(())
}

/// The address at which a flat ROM of `length` bytes starts, so that it ends at `$FFFF`.
fn find_flat_origin(cartridge: &Cartridge, length: usize) -> Result<u16, LoadError> {
    if cartridge.low_window == Some(LowWindow::LastBankButOne)
        || cartridge.low_window == Some(LowWindow::FirstBank) && length < 3 * BANK_SIZE
    {
        return Err(LoadError::unsupported(format!(
            "the .a78 header asks for a bank at $4000, which a flat ROM of {length} bytes lacks"
        )));
    }
    let max_kilobytes = match cartridge.count_ram_banks() {
        0 => MAX_FLAT_KILOBYTES,
        _ => 32,
    };
    if !length.is_multiple_of(1024) || !(1..=max_kilobytes).contains(&(length / 1024)) {
        return Err(LoadError::unsupported(format!(
            "this kind of cartridge holds whole kilobytes, up to {max_kilobytes}, not {length} bytes"
        )));
    }
    Ok((0x1_0000 - length) as u16)
}
