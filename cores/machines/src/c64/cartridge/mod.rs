//! A cartridge in the expansion port: its ROM, and the mapper that selects what the C64 sees of it.
//!
//! Source: <https://github.com/barryw/vice-mcp/blob/dcbbf7cb/vice/doc/vice.texi>, "C64 Cartridge Specifics"

mod eeprom;
mod file;
mod flash;
mod rom;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::RangeInclusive;

use super::unmodelled::Feature;
use crate::{Access, MemoryKind, PhysicalAddress, Region};
use eeprom::Eeprom;
use flash::Flash;
use rom::Rom;
pub use rom::{BLOCK_SIZE, Block};

const IO1: u16 = 0xDE;
const IO2: u16 = 0xDF;

/// The memory configuration that the EXROM and GAME lines select.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Off,
    Rom8K,
    Rom16K,
    /// The cartridge replaces the KERNAL, and the CPU sees only the first 4K of RAM.
    Ultimax,
}

impl Mode {
    fn from_lines(is_exrom_active: bool, is_game_active: bool) -> Self {
        match (is_exrom_active, is_game_active) {
            (false, false) => Self::Off,
            (true, false) => Self::Rom8K,
            (true, true) => Self::Rom16K,
            (false, true) => Self::Ultimax,
        }
    }

    /// The window that can appear at `address`. Outside Ultimax mode the processor port can hide it.
    pub fn find_window(self, address: u16) -> Option<Window> {
        match (self, address) {
            (Self::Off, _) => None,
            (_, 0x8000..0xA000) => Some(Window::Low),
            (Self::Rom16K, 0xA000..0xC000) | (Self::Ultimax, 0xE000..) => Some(Window::High),
            _ => None,
        }
    }
}

/// The 8K that the ROML or the ROMH line selects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Window {
    Low,
    High,
}

#[derive(Clone)]
enum Mapper {
    /// No register. A window may have no chip.
    Plain {
        has_chips: [bool; 2],
    },
    Ocean,
    MagicDesk,
    GMod2(Box<Eeprom>),
    EasyFlash(Box<EasyFlash>),
}

#[derive(Clone)]
struct EasyFlash {
    /// At $DF00.
    ram: [u8; 0x100],
    /// One for each window.
    chips: [Flash; 2],
}

#[derive(Clone)]
pub struct Cartridge {
    rom: Rom,
    mapper: Mapper,
    bank: usize,
    mode: Mode,
}

impl Cartridge {
    #[inline]
    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        (&self.rom, self.bank, self.mode).hash(hasher);
        match &self.mapper {
            Mapper::GMod2(eeprom) => eeprom.hash_relative(now, hasher),
            Mapper::EasyFlash(easy_flash) => {
                easy_flash.ram.hash(hasher);
                (easy_flash.chips.iter()).for_each(|chip| chip.hash_relative(now, hasher));
            }
            Mapper::Plain { .. } | Mapper::Ocean | Mapper::MagicDesk => {}
        }
    }

    fn count_blocks_per_bank(&self) -> usize {
        match self.mapper {
            Mapper::Plain { .. } | Mapper::EasyFlash(_) => 2,
            // Ocean shows the same block in both windows.
            Mapper::Ocean | Mapper::MagicDesk | Mapper::GMod2(_) => 1,
        }
    }

    fn count_banks(&self) -> usize {
        self.rom.count_blocks() / self.count_blocks_per_bank()
    }

    /// The index of the block that `window` shows while `bank` is selected.
    fn find_block_index(&self, window: Window, bank: usize) -> Option<usize> {
        let block_count = self.count_blocks_per_bank();
        match self.mapper {
            Mapper::Plain { has_chips } if !has_chips[window as usize] => None,
            _ => Some(bank * block_count + window as usize % block_count),
        }
    }

    /// The bytes in `window`, unless it has no chip or its chip is executing a command.
    pub fn find_block(&self, window: Window) -> Option<&Arc<Block>> {
        match &self.mapper {
            Mapper::EasyFlash(it) if !it.chips[window as usize].is_readable() => None,
            _ => Some(
                self.rom
                    .get_block(self.find_block_index(window, self.bank)?),
            ),
        }
    }

    fn find_physical(&self, window: Window, bank: usize, address: u16) -> Option<PhysicalAddress> {
        let start = self.find_block_index(window, bank)? * BLOCK_SIZE;
        let offset = start + usize::from(address) % BLOCK_SIZE;
        Some(PhysicalAddress::new(MemoryKind::Cartridge, offset as u32))
    }

    /// The byte of ROM at `address`, which is in `window`.
    pub fn translate(&self, window: Window, address: u16) -> Option<PhysicalAddress> {
        self.find_physical(window, self.bank, address)
    }

    pub fn peek_physical(&self, offset: u32) -> Option<u8> {
        self.rom.get_byte(offset as usize)
    }

    /// The modes that the mapper can select.
    pub fn list_modes(&self) -> &[Mode] {
        match self.mapper {
            Mapper::Plain { .. } | Mapper::Ocean => core::slice::from_ref(&self.mode),
            Mapper::MagicDesk | Mapper::GMod2(_) => &[Mode::Off, Mode::Rom8K],
            Mapper::EasyFlash(_) => &[Mode::Off, Mode::Rom8K, Mode::Rom16K, Mode::Ultimax],
        }
    }

    /// The byte of each bank at `address`, which is in `window`.
    pub fn list_banks(&self, window: Window, address: u16) -> Vec<PhysicalAddress> {
        (0..self.count_banks())
            .filter_map(|bank| self.find_physical(window, bank, address))
            .collect()
    }

    /// The CPU addresses at which its ROM can appear.
    pub fn list_ranges(&self) -> Vec<RangeInclusive<u16>> {
        let has_rom = |&start: &u16| {
            let mut windows = self
                .list_modes()
                .iter()
                .flat_map(|it| it.find_window(start));
            windows.any(|window| self.find_block_index(window, 0).is_some())
        };
        let starts = [0x8000, 0xA000, 0xE000].into_iter().filter(has_rom);
        starts.map(|start| start..=start + 0x1FFF).collect()
    }

    /// What an access that the C64 leaves to the cartridge reaches. `window` is that of `address`.
    pub fn get_region(&self, window: Option<Window>, address: u16, access: Access) -> Region {
        let has_chip = window.is_some_and(|window| self.find_block_index(window, 0).is_some());
        match (&self.mapper, address >> 8, access) {
            (Mapper::EasyFlash(_), _, Access::Write) if has_chip => Region::Mapper,
            _ if has_chip => Region::Rom,
            (Mapper::Plain { .. }, ..) => Region::Unmapped,
            (_, IO1, Access::Write) => Region::Mapper,
            (Mapper::GMod2(_), IO1, _) | (Mapper::EasyFlash(_), IO2, _) => Region::Device,
            _ => Region::Unmapped,
        }
    }

    /// What a read at `time` gives, where undriven lines keep the levels of `floating_bus`.
    pub fn peek(&self, time: u64, window: Option<Window>, address: u16, floating_bus: u8) -> u8 {
        let stored = window.and_then(|window| self.translate(window, address));
        let stored = stored.and_then(|physical| self.peek_physical(physical.offset));
        let value = match (&self.mapper, window, address >> 8) {
            (Mapper::EasyFlash(it), Some(window), _) => {
                it.chips[window as usize].peek(time, address).or(stored)
            }
            (Mapper::EasyFlash(it), _, IO2) => Some(it.ram[usize::from(address as u8)]),
            (Mapper::GMod2(eeprom), _, IO1) => {
                (eeprom.get_output(time)).map(|bit| u8::from(bit) << 7 | floating_bus & 0x7F)
            }
            _ => stored,
        };
        value.unwrap_or(floating_bus)
    }

    /// Applies the side effects of a read of `window`.
    pub fn record_read(&mut self, time: u64, window: Window) {
        if let Mapper::EasyFlash(easy_flash) = &mut self.mapper {
            easy_flash.chips[window as usize].record_read(time);
        }
    }

    /// Applies a write, or returns the unmodelled feature that it needs.
    pub fn write(
        &mut self,
        time: u64,
        window: Option<Window>,
        address: u16,
        value: u8,
    ) -> Result<(), Feature> {
        let has_bit = |bit: u8| value >> bit & 1 != 0;
        // The ROM's size is a power of two, and the mapper ignores higher bits.
        let bank = usize::from(value) % self.count_banks();
        match (&mut self.mapper, window, address >> 8) {
            (Mapper::EasyFlash(it), Some(window), _) => {
                let block_index = 2 * self.bank + window as usize;
                let chip = &mut it.chips[window as usize];
                return chip.write(time, &mut self.rom, block_index, address, value);
            }
            (Mapper::EasyFlash(it), _, IO2) => it.ram[usize::from(address as u8)] = value,
            // With bit 2 clear, GAME follows a jumper, which is set to boot the cartridge.
            (Mapper::EasyFlash(_), _, IO1) if address & 2 != 0 => {
                self.mode = Mode::from_lines(has_bit(1), has_bit(0) || !has_bit(2));
            }
            (Mapper::EasyFlash(_) | Mapper::Ocean, _, IO1) => self.bank = bank,
            (Mapper::MagicDesk, _, IO1) => {
                (self.bank, self.mode) = (bank, Mode::from_lines(!has_bit(7), false));
            }
            (Mapper::GMod2(eeprom), _, IO1) => {
                (self.bank, self.mode) = (bank, Mode::from_lines(!has_bit(6), false));
                eeprom.set_inputs(time, has_bit(6), has_bit(5), has_bit(4));
                if has_bit(7) && has_bit(6) {
                    return Err(Feature::GMod2Flash);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
