//! RAM, the ROMs, the cartridge, and the address maps of the CPU and the VIC-II.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use beamcheck_vic2::{FetchMask, VideoMemory};

use super::cartridge::{BLOCK_SIZE, Block, Cartridge, Mode, Window};
use super::unmodelled::Feature;
use crate::snapshot::SavedMemory;
use crate::{Access, MemoryKind, PhysicalAddress, Region};

const RAM_SIZE: usize = 0x1_0000;
const BASIC: usize = RAM_SIZE;
const KERNAL: usize = BASIC + 0x2000;
const WINDOWS: usize = KERNAL + 0x2000;
const CHARACTERS: usize = WINDOWS + 2 * BLOCK_SIZE;
const SIZE: usize = CHARACTERS + 0x1000;
/// An offset that puts any address past the end.
const DEVICES: u32 = SIZE as u32;
const DEVICE_PAGE: usize = 0xD;

// The processor port's banking lines.
const LORAM: u8 = 1;
const HIRAM: u8 = 2;
const CHAREN: u8 = 4;

#[inline]
fn has_character_rom(video_bank: usize) -> bool {
    video_bank.is_multiple_of(2)
}

/// The index in `MemoryMap::bytes` of the ROM byte that can appear at `address`.
fn find_rom_index(address: u16) -> Option<usize> {
    match usize::from(address) {
        address @ 0xA000..0xC000 => Some(BASIC + address - 0xA000),
        address @ 0xD000..0xE000 => Some(CHARACTERS + address - 0xD000),
        address @ 0xE000.. => Some(KERNAL + address - 0xE000),
        _ => None,
    }
}

/// The firmware.
pub struct Roms<'a> {
    pub basic: &'a [u8],
    pub kernal: &'a [u8],
    pub characters: &'a [u8],
    pub is_hle: bool,
}

#[derive(Clone)]
pub struct MemoryMap {
    /// RAM, then the ROMs. Bytes 0 and 1 hold what the processor port reads. The cartridge's two
    /// windows are copies, because a constant size keeps the CPU's reads fast.
    bytes: [u8; SIZE],
    /// For each 4K that the CPU reads, the offset from an address to its index in `bytes`.
    offsets: [u32; 16],
    /// For each 4K, a bit for each 64 bytes in which a write takes the slow path.
    write_traps: [u64; 16],
    /// A bit for each 4K in which a write does not reach RAM.
    device_pages: u16,
    port_lines: u8,
    cartridge: Option<Cartridge>,
    /// The block that each window of `bytes` has. Writing to flash memory makes a new block.
    copied_blocks: [Option<Arc<Block>>; 2],
    /// The RAM under the processor port.
    pub ram_under_port: [u8; 2],
    pub colour: [u8; 0x400],
    /// The 16K that the VIC-II sees.
    pub video_bank: usize,
    fetch_mask: FetchMask,
    is_hle: bool,
}

/// The writable memories of a [`MemoryMap`].
pub struct MemorySnapshot {
    pub ram: SavedMemory,
    ram_under_port: [u8; 2],
    colour: [u8; 0x400],
    video_bank: usize,
    cartridge: Option<Cartridge>,
}

impl MemoryMap {
    pub fn new(roms: &Roms<'_>) -> Self {
        let mut bytes = [0; SIZE];
        // One of the patterns in which DRAM powers up.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/C64/raminitpattern>
        for (address, byte) in bytes[..RAM_SIZE].iter_mut().enumerate() {
            let set = ((address + 2) / 4 + address / 0x4000) % 2 == 1;
            *byte = if set { 0xFF } else { 0 };
        }
        bytes[BASIC..KERNAL].copy_from_slice(roms.basic);
        bytes[KERNAL..WINDOWS].copy_from_slice(roms.kernal);
        bytes[CHARACTERS..].copy_from_slice(roms.characters);
        Self {
            bytes,
            offsets: [0; 16],
            write_traps: [0; 16],
            device_pages: 0,
            port_lines: 0,
            cartridge: None,
            copied_blocks: [None, None],
            ram_under_port: [0; 2],
            colour: [0; 0x400],
            video_bank: 0,
            fetch_mask: FetchMask::default(),
            is_hle: roms.is_hle,
        }
    }

    pub fn snapshot(&self) -> MemorySnapshot {
        MemorySnapshot {
            ram: SavedMemory::new(&self.bytes[..RAM_SIZE]),
            ram_under_port: self.ram_under_port,
            colour: self.colour,
            video_bank: self.video_bank,
            cartridge: self.cartridge.clone(),
        }
    }

    /// The caller must then rebuild the page table and the write traps.
    pub fn restore(&mut self, snapshot: &MemorySnapshot) {
        snapshot.ram.restore(self.ram());
        self.ram_under_port = snapshot.ram_under_port;
        self.colour = snapshot.colour;
        self.video_bank = snapshot.video_bank;
        self.cartridge.clone_from(&snapshot.cartridge);
    }

    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        if let Some(cartridge) = &self.cartridge {
            cartridge.hash_relative(now, hasher);
        }
        (
            &self.bytes[..RAM_SIZE],
            self.ram_under_port,
            &self.colour,
            self.video_bank,
        )
            .hash(hasher);
    }

    #[inline(always)]
    pub fn ram(&mut self) -> &mut [u8; RAM_SIZE] {
        let Some(ram) = self.bytes.first_chunk_mut() else {
            unreachable!()
        };
        ram
    }

    /// The byte of RAM, whatever is mapped over it.
    pub fn peek_ram(&self, address: u16) -> u8 {
        self.bytes[usize::from(address)]
    }

    /// The byte of RAM or ROM at `address`, whether or not it is mapped.
    pub fn peek_physical(&self, address: PhysicalAddress) -> Option<u8> {
        if address.memory == MemoryKind::Cartridge {
            return self.cartridge.as_ref()?.peek_physical(address.offset);
        }
        match (address.memory, u16::try_from(address.offset).ok()?) {
            (MemoryKind::Ram, offset @ (0 | 1)) => Some(self.ram_under_port[usize::from(offset)]),
            (MemoryKind::Ram, offset) => Some(self.peek_ram(offset)),
            (MemoryKind::Firmware, offset) => Some(self.bytes[find_rom_index(offset)?]),
            _ => None,
        }
    }

    /// The byte of RAM or ROM that the CPU reads, or `None` for a device.
    #[inline(always)]
    pub fn read(&self, address: u16) -> Option<u8> {
        let offset = self.offsets[usize::from(address >> 12)];
        let index = usize::from(address) + offset as usize;
        self.bytes.get(index).copied()
    }

    #[inline(always)]
    pub fn is_write_trapped(&self, address: u16) -> bool {
        address < 2 || self.write_traps[usize::from(address >> 12)] >> (address >> 6 & 63) & 1 != 0
    }

    #[inline(always)]
    pub fn is_ram_write(&self, address: u16) -> bool {
        self.device_pages >> (address >> 12) & 1 == 0
    }

    /// Updates the page table from the processor port's LORAM, HIRAM and CHAREN lines.
    pub fn select_banks(&mut self, lines: u8) {
        let [low, high, devices] = [LORAM, HIRAM, CHAREN].map(|line| lines & line != 0);
        let rom = |on: bool, at: usize, address: usize| if on { (at - address) as u32 } else { 0 };
        self.offsets[0xA..0xC].fill(rom(low && high, BASIC, 0xA000));
        self.offsets[0xE..].fill(rom(high, KERNAL, 0xE000));
        self.offsets[DEVICE_PAGE] = if devices && (low || high) {
            DEVICES
        } else {
            rom(low || high, CHARACTERS, 0xD000)
        };
        self.device_pages = u16::from(devices && (low || high)) << DEVICE_PAGE;
        self.port_lines = lines;
        if self.cartridge.is_some() {
            self.map_cartridge();
        }
        self.set_write_traps(self.fetch_mask);
    }

    /// Traps the writes that the VIC-II could see, and those to devices.
    pub fn set_write_traps(&mut self, fetch_mask: FetchMask) {
        self.fetch_mask = fetch_mask;
        self.write_traps = [0; 16];
        self.write_traps.as_chunks_mut().0[self.video_bank] = fetch_mask.0;
        if has_character_rom(self.video_bank) {
            self.write_traps[self.video_bank * 4 + 1] = 0;
        }
        if self.get_mode() == Mode::Ultimax {
            self.write_traps[1..].fill(u64::MAX);
        } else if self.offsets[DEVICE_PAGE] == DEVICES {
            self.write_traps[DEVICE_PAGE] = u64::MAX;
        }
    }

    /// The VIC-II's address space, except for the two bytes under the processor port.
    #[inline]
    pub fn video(&self, cpu_bus: u8) -> VideoMemory<'_> {
        self.get_video_memory(self.video_bank, cpu_bus)
    }

    /// The same, as it would be with `bank` selected.
    #[inline]
    pub fn get_video_memory(&self, bank: usize, cpu_bus: u8) -> VideoMemory<'_> {
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/C64/carts/ultimax>
        let (rom, rom_start) = match self.get_mode() {
            Mode::Ultimax => (self.bytes[..CHARACTERS].last_chunk(), 0x3000),
            _ => (
                self.bytes.last_chunk().filter(|_| has_character_rom(bank)),
                0x1000,
            ),
        };
        VideoMemory {
            ram: &self.bytes.as_chunks().0[bank & 3],
            rom,
            rom_start,
            colour: &self.colour,
            cpu_bus,
        }
    }

    /// Calls `action` with the VIC-II's address space, including the RAM under the processor port.
    #[inline]
    pub fn with_video_memory<T>(
        &mut self,
        cpu_bus: u8,
        action: impl FnOnce(&VideoMemory<'_>) -> T,
    ) -> T {
        self.bytes[..2].swap_with_slice(&mut self.ram_under_port);
        let result = action(&self.video(cpu_bus));
        self.bytes[..2].swap_with_slice(&mut self.ram_under_port);
        result
    }

    /// The cartridge window that is mapped at `address`.
    fn find_window(&self, address: u16) -> Option<Window> {
        let mode = self.get_mode();
        let required_lines = match (mode, address) {
            (Mode::Ultimax, _) => 0,
            (_, 0xA000..) => HIRAM,
            _ => LORAM | HIRAM,
        };
        (mode.find_window(address)).filter(|_| self.port_lines & required_lines == required_lines)
    }

    #[inline]
    fn get_mode(&self) -> Mode {
        self.cartridge.as_ref().map_or(Mode::Off, Cartridge::mode)
    }

    /// Applies the cartridge's mode to a page table that was built without it.
    #[inline(never)]
    fn map_cartridge(&mut self) {
        let mode = self.get_mode();
        let ram = if mode == Mode::Ultimax { DEVICES } else { 0 };
        self.offsets[1..0xA].fill(ram);
        self.offsets[0xC] = ram;
        if mode == Mode::Ultimax {
            self.offsets[1..].fill(DEVICES);
            self.device_pages = !1;
        } else if mode == Mode::Rom16K && self.port_lines & (LORAM | HIRAM | CHAREN) == LORAM {
            self.offsets[DEVICE_PAGE] = 0;
        }
        for start in [0x8000, 0xA000, 0xE000] {
            let Some(window) = self.find_window(start) else {
                continue;
            };
            let index = WINDOWS + window as usize * BLOCK_SIZE;
            let block = (self.cartridge.as_ref()).and_then(|it| it.find_block(window));
            let copied_block = &mut self.copied_blocks[window as usize];
            if let Some(block) = block
                && !copied_block
                    .as_ref()
                    .is_some_and(|it| Arc::ptr_eq(it, block))
            {
                self.bytes[index..][..BLOCK_SIZE].copy_from_slice(&**block);
                *copied_block = Some(block.clone());
            }
            let offset = block.map_or(DEVICES, |_| index as u32 - u32::from(start));
            self.offsets[usize::from(start >> 12)..][..2].fill(offset);
        }
    }

    /// Plugs in `cartridge`.
    pub fn insert(&mut self, cartridge: Cartridge) {
        self.cartridge = Some(cartridge);
        self.select_banks(self.port_lines);
    }

    /// What a read gives where neither memory nor one of the board's chips answers.
    pub fn peek_expansion(&self, time: u64, address: u16, floating_bus: u8) -> u8 {
        (self.cartridge.as_ref()).map_or(floating_bus, |cartridge| {
            cartridge.peek(time, self.find_window(address), address, floating_bus)
        })
    }

    /// The same, with its side effects.
    pub fn read_expansion(&mut self, time: u64, address: u16, floating_bus: u8) -> u8 {
        let value = self.peek_expansion(time, address, floating_bus);
        if let (Some(window), Some(cartridge)) = (self.find_window(address), &mut self.cartridge) {
            cartridge.record_read(time, window);
            self.select_banks(self.port_lines);
        }
        value
    }

    /// A write that reaches neither RAM nor one of the board's chips.
    pub fn write_expansion(&mut self, time: u64, address: u16, value: u8) -> Result<(), Feature> {
        let window = self.find_window(address);
        let Some(cartridge) = &mut self.cartridge else {
            return Ok(());
        };
        let result = cartridge.write(time, window, address, value);
        self.select_banks(self.port_lines);
        result
    }

    pub fn region(&self, address: u16, access: Access) -> Region {
        let offset = self.offsets[usize::from(address >> 12)];
        let window = self.find_window(address);
        match (address, offset, access) {
            (0 | 1, ..) => Region::Mapper,
            (.., Access::Write) if self.is_ram_write(address) => Region::Ram(address),
            (_, 0, _) => Region::Ram(address),
            (0xD000..0xDE00, DEVICES, _) => Region::Device,
            _ if offset == DEVICES || window.is_some() => (self.cartridge.as_ref())
                .map_or(Region::Unmapped, |it| {
                    it.get_region(window, address, access)
                }),
            (0xD000..0xE000, ..) => Region::Rom,
            _ if self.is_hle => Region::HleFirmware,
            _ => Region::Rom,
        }
    }

    pub fn translate(&self, address: u16, access: Access) -> PhysicalAddress {
        let region = self.region(address, access);
        let window = (self.find_window(address)).filter(|_| !matches!(region, Region::Ram(_)));
        (self.cartridge.as_ref().zip(window))
            .and_then(|(cartridge, window)| cartridge.translate(window, address))
            .unwrap_or(region.to_physical(address))
    }

    /// Everything that the CPU can read at `address`, under any setting of the port and the mapper.
    pub fn list_mappings(&self, address: u16) -> Vec<PhysicalAddress> {
        let cartridge = self.cartridge.as_ref();
        let mut mappings = Vec::new();
        for &mode in cartridge.map_or(&[Mode::Off][..], Cartridge::list_modes) {
            let window = mode.find_window(address);
            let is_internal = mode != Mode::Ultimax || address < 0x1000;
            let is_expansion = match address {
                0xD000..0xDE00 => false,
                0xDE00..0xE000 => true,
                _ => window.is_some() || !is_internal,
            };
            let expansion = cartridge.map_or(Region::Unmapped, |cartridge| {
                cartridge.get_region(window, address, Access::Read)
            });
            let has_firmware = find_rom_index(address).is_some() && window.is_none();
            let regions = [
                (Region::Ram(address), is_internal && address >= 2),
                (Region::Rom, is_internal && has_firmware),
                (Region::Device, matches!(address, 0 | 1 | 0xD000..0xDE00)),
                (expansion, is_expansion && expansion != Region::Rom),
            ];
            let regions = regions.into_iter().filter(|&(_, is_mappable)| is_mappable);
            mappings.extend(regions.map(|(region, _)| region.to_physical(address)));
            if let Some((cartridge, window)) = cartridge.zip(window) {
                mappings.extend(cartridge.list_banks(window, address));
            }
        }
        mappings.sort_unstable();
        mappings.dedup();
        mappings
    }
}
