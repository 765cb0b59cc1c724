//! A cartridge's mapper and RAM.
//!
//! Source: A7800's [`rom.cpp`, `cpuwiz.cpp` and `bankset.cpp`](https://github.com/7800-devtools/a7800/tree/7a2afdc1ea08fc331b16b750d8c1f02d4ef62fc8/src/devices/bus/a7800).

use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

use super::header::{LowWindow, Mapper};
use super::memory::{CPU, Memory};
use crate::{Access, MemoryKind, PhysicalAddress, Region};

pub const BANK_SIZE: usize = 0x4000;
/// RAM or a fixed bank, if the board has either.
pub const LOW_WINDOW: RangeInclusive<u16> = 0x4000..=0x7FFF;
/// Where each bank of RAM is kept in flat memory, which is also its physical address. The second
/// lies under the fixed ROM, where a Bankset cartridge's CPU writes it.
const RAM_BANKS: [u16; 2] = [0x4000, 0xC000];
/// The address line that mirrored RAM lacks.
const RAM_MIRROR: u16 = 0x0100;

impl Mapper {
    /// Where the selected bank of ROM is mapped.
    fn get_bank_window(self) -> Option<RangeInclusive<u16>> {
        match self {
            Self::Flat => None,
            Self::SuperGame => Some(0x8000..=0xBFFF),
            Self::Activision => Some(0xA000..=0xDFFF),
            Self::Absolute => Some(LOW_WINDOW),
        }
    }

    /// Whether a write to `address` selects a bank.
    fn has_register_at(self, address: u16) -> bool {
        matches!(
            (self, address),
            (Self::SuperGame, 0x8000..=0xBFFF)
                | (Self::Activision, 0xFF80..=0xFF8F)
                | (Self::Absolute, 0x8000)
        )
    }
}

#[derive(Clone, Copy, Default, Hash)]
pub struct BankSelection {
    pub rom_bank: u8,
    pub ram_bank: u8,
}

/// A cartridge's board. Its ROM and RAM are in [`Memory`].
#[derive(Clone)]
pub struct Cartridge {
    pub mapper: Mapper,
    pub low_window: Option<LowWindow>,
    /// How many banks of ROM the mapper switches between.
    pub bank_count: usize,
    /// The offset of bank 0 in the ROM image.
    pub first_bank_offset: usize,
    /// How much further into the ROM image MARIA reads than the CPU: 0 except on a Bankset board.
    pub maria_offset: usize,
    /// Where its ROM is mapped.
    pub rom_range: RangeInclusive<u16>,
    pub selection: BankSelection,
}

pub fn locate_in_cartridge(offset: usize) -> PhysicalAddress {
    PhysicalAddress::new(MemoryKind::Cartridge, offset as u32)
}

impl Cartridge {
    /// Whether flat memory alone cannot serve reads.
    pub fn is_paged(&self) -> bool {
        self.mapper != Mapper::Flat || self.maria_offset != 0
    }

    pub fn count_ram_banks(&self) -> usize {
        match self.low_window {
            Some(LowWindow::Ram | LowWindow::MirroredRam) => 1,
            Some(LowWindow::BankedRam | LowWindow::HaltBankedRam) => 2,
            _ => 0,
        }
    }

    /// The bytes of flat memory that hold each bank of RAM. A bank that is absent is empty.
    pub fn list_ram_ranges(&self) -> [Range<usize>; 2] {
        core::array::from_fn(|index| {
            let start = usize::from(RAM_BANKS[index]);
            start..start + BANK_SIZE * usize::from(index < self.count_ram_banks())
        })
    }

    /// Maps the ROM at `window`, from `offset` for the CPU.
    pub fn map_rom(&self, window: &RangeInclusive<u16>, offset: usize, memory: &mut Memory) {
        memory.map_rom(window, [offset, offset + self.maria_offset]);
    }

    fn get_bank_offset(&self, bank: usize) -> usize {
        self.first_bank_offset + bank * BANK_SIZE
    }

    /// Makes the page tables agree with `selection`.
    pub fn map_selection(&self, memory: &mut Memory) {
        let BankSelection { rom_bank, ram_bank } = self.selection;
        if let Some(window) = self.mapper.get_bank_window() {
            self.map_rom(&window, self.get_bank_offset(rom_bank.into()), memory);
        }
        match self.low_window {
            Some(LowWindow::BankedRam) => {
                memory.map_ram(&LOW_WINDOW, [RAM_BANKS[usize::from(ram_bank)]; 2]);
            }
            Some(LowWindow::HaltBankedRam) => memory.map_ram(&LOW_WINDOW, RAM_BANKS),
            _ => {}
        }
    }

    fn select_banks(&mut self, address: u16, value: u8, memory: &mut Memory) {
        let selection = &mut self.selection;
        selection.rom_bank = match self.mapper {
            Mapper::Activision => address as u8 & 7,
            Mapper::Absolute if value & 3 == 0 => selection.rom_bank,
            Mapper::Absolute => !value & 1,
            Mapper::Flat | Mapper::SuperGame => value & (self.bank_count - 1) as u8,
        };
        if self.low_window == Some(LowWindow::BankedRam) {
            selection.ram_bank = value >> 5 & 1;
        }
        self.map_selection(memory);
    }

    #[inline]
    pub fn write(&mut self, address: u16, value: u8, memory: &mut Memory) {
        match self.region(address, Access::Write, memory) {
            Region::Ram(cell) => {
                memory.flat[usize::from(cell)] = value;
                if self.low_window == Some(LowWindow::MirroredRam) {
                    memory.flat[usize::from(cell | RAM_MIRROR)] = value;
                }
            }
            Region::Mapper => self.select_banks(address, value, memory),
            _ => {}
        }
    }

    #[inline]
    pub fn region(&self, address: u16, access: Access, memory: &Memory) -> Region {
        let is_write = access == Access::Write;
        let is_low = LOW_WINDOW.contains(&address);
        match self.low_window {
            Some(LowWindow::MirroredRam) if is_low => Region::Ram(address & !RAM_MIRROR),
            _ if is_low && self.count_ram_banks() > 0 => {
                Region::Ram(memory.translate_ram(CPU, address))
            }
            Some(LowWindow::HaltBankedRam) if is_write && address >= RAM_BANKS[1] => {
                Region::Ram(address)
            }
            _ if is_write && self.mapper.has_register_at(address) => Region::Mapper,
            _ if self.rom_range.contains(&address) => Region::Rom,
            _ => Region::Unmapped,
        }
    }

    /// The address at which the CPU writes the byte that MARIA reads at `address`.
    pub fn find_write_address(&self, address: u16) -> u16 {
        match self.low_window {
            Some(LowWindow::HaltBankedRam) if LOW_WINDOW.contains(&address) => {
                address - RAM_BANKS[0] + RAM_BANKS[1]
            }
            _ => address,
        }
    }

    /// The offset in the ROM image of `address`, which is within `rom_range`.
    pub fn translate(&self, address: u16, memory: &Memory) -> usize {
        (memory.translate(address)).unwrap_or_else(|| usize::from(address - self.rom_range.start()))
    }

    /// The byte at `address` in each bank that can be selected there. Empty if that is not switched.
    pub fn list_banks(&self, address: u16) -> Vec<PhysicalAddress> {
        if self.low_window == Some(LowWindow::BankedRam) && LOW_WINDOW.contains(&address) {
            let cells = RAM_BANKS.map(|start| address - LOW_WINDOW.start() + start);
            return Vec::from(cells.map(|cell| PhysicalAddress::new(MemoryKind::Ram, cell)));
        }
        let window = self.mapper.get_bank_window();
        let Some(window) = window.filter(|window| window.contains(&address)) else {
            return Vec::new();
        };
        let offset = usize::from(address - window.start());
        let offsets = (0..self.bank_count).map(|bank| self.get_bank_offset(bank) + offset);
        offsets.map(locate_in_cartridge).collect()
    }
}
