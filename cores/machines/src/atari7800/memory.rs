//! The address space without its devices: RAM, open bus and the cartridge's ROM.

use alloc::sync::Arc;
use core::ops::RangeInclusive;

use beamcheck_maria as maria;

use super::map::{Chip, MIRROR, chip, is_mirrored};

/// The size of a page of the page tables.
pub const PAGE_SIZE: usize = 0x1000;
const PAGE_COUNT: usize = 16;
/// Marks a page table entry as an offset in `flat`. It puts any address past the end of the ROM.
const IN_FLAT: usize = 1 << 30;

/// Indices of the page tables. A Bankset cartridge shows the CPU and MARIA different memories.
pub const CPU: usize = 0;
pub const MARIA: usize = 1;

#[derive(Clone)]
pub struct Memory {
    /// All RAM, and all else that the page tables do not map to `rom`. Every mirror of a byte of RAM
    /// holds its own copy.
    pub flat: [u8; 0x1_0000],
    /// The whole ROM image.
    pub rom: Arc<[u8]>,
    /// For each reader and page, its offset in `rom`, or in `flat` plus [`IN_FLAT`].
    page_tables: [[usize; PAGE_COUNT]; 2],
}

/// A view that reads through a page table only if `IS_PAGED`, so a flat cartridge pays nothing.
pub struct View<'a, const IS_PAGED: bool, const READER: usize>(pub &'a Memory);

impl<const IS_PAGED: bool, const READER: usize> maria::Memory for View<'_, IS_PAGED, READER> {
    #[inline(always)]
    fn read(&self, address: u16) -> u8 {
        let Self(memory) = self;
        if !IS_PAGED {
            return memory.flat[usize::from(address)];
        }
        let offset = memory.lookup(READER, address);
        match memory.rom.get(offset) {
            Some(&byte) => byte,
            None => memory.flat[usize::from(offset as u16)],
        }
    }
}

impl Memory {
    /// Where nothing answers, the data lines keep their last byte, which after an absolute
    /// address is its high byte.
    pub fn new(rom: &[u8]) -> Self {
        Self {
            flat: core::array::from_fn(|address| match chip(address as u16) {
                Chip::Slot => (address >> 8) as u8,
                _ => 0,
            }),
            rom: rom.into(),
            page_tables: [core::array::from_fn(|page| IN_FLAT + page * PAGE_SIZE); 2],
        }
    }

    #[inline(always)]
    fn lookup(&self, reader: usize, address: u16) -> usize {
        let address = usize::from(address);
        self.page_tables[reader][address / PAGE_SIZE].wrapping_add(address % PAGE_SIZE)
    }

    /// The offset in the ROM at which the CPU's page table has `address`.
    pub fn translate(&self, address: u16) -> Option<usize> {
        Some(self.lookup(CPU, address)).filter(|&offset| offset < self.rom.len())
    }

    /// The offset in `flat` of the RAM that `reader` has at `address`.
    pub fn translate_ram(&self, reader: usize, address: u16) -> u16 {
        self.lookup(reader, address) as u16
    }

    /// Maps the ROM at the whole pages of `window`, from each reader's offset in `offsets`.
    #[inline]
    pub fn map_rom(&mut self, window: &RangeInclusive<u16>, offsets: [usize; 2]) {
        let [first, last] = [window.start(), window.end()].map(|&end| usize::from(end) / PAGE_SIZE);
        for (page_table, offset) in self.page_tables.iter_mut().zip(offsets) {
            for (index, entry) in page_table[first..=last].iter_mut().enumerate() {
                *entry = offset + index * PAGE_SIZE;
            }
        }
    }

    /// Maps `flat` at the whole pages of `window`, from each reader's offset in `offsets`.
    pub fn map_ram(&mut self, window: &RangeInclusive<u16>, offsets: [u16; 2]) {
        self.map_rom(window, offsets.map(|offset| IN_FLAT + usize::from(offset)));
    }

    #[inline(always)]
    pub fn read(&self, address: u16) -> u8 {
        maria::Memory::read(&View::<true, CPU>(self), address)
    }

    /// Writes the console's own RAM and its mirror.
    #[inline(always)]
    pub fn write_ram(&mut self, address: u16, value: u8) {
        self.flat[usize::from(address)] = value;
        if is_mirrored(address) {
            self.flat[usize::from(address ^ MIRROR)] = value;
        }
    }
}
