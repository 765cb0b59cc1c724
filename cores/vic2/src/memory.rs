//! The chip's address space.

/// The 16K that the chip addresses, and the other sources on its data lines.
#[derive(Clone, Copy, Debug)]
pub struct VideoMemory<'a> {
    /// The RAM of the selected bank.
    pub ram: &'a [u8; 0x4000],
    /// The ROM that hides 4K of this bank, if any.
    pub rom: Option<&'a [u8; 0x1000]>,
    /// Where `rom` starts: $1000 for the character ROM, and $3000 for an Ultimax cartridge.
    pub rom_start: usize,
    /// Colour RAM. Only the low four bits of each byte are used.
    pub colour: &'a [u8; 0x400],
    /// The byte that the CPU has on the bus. For three cycles after BA falls the CPU still owns
    /// the bus, and a bad line that starts late takes its colours from this.
    pub cpu_bus: u8,
}

impl VideoMemory<'_> {
    #[inline]
    pub(crate) fn is_rom(&self, address: usize) -> bool {
        self.rom.is_some() && address & 0x3000 == self.rom_start
    }

    /// The 4K page that contains `address`.
    #[inline]
    pub(crate) fn page(&self, address: usize) -> &[u8; 0x1000] {
        match self.rom {
            Some(rom) if self.is_rom(address) => rom,
            _ => &self.ram.as_chunks().0[address >> 12 & 3],
        }
    }

    #[inline]
    pub(crate) fn read(&self, address: usize) -> u8 {
        self.page(address)[address & 0xFFF]
    }
}

/// The part of a bank that the chip may fetch from: a word for each 4K, a bit for each 64 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FetchMask(pub [u64; 4]);

impl FetchMask {
    /// Adds `length` bytes, which lie within one 4K page.
    #[inline]
    pub(crate) fn add(&mut self, address: usize, length: usize) {
        let blocks = u64::MAX >> (64 - length.div_ceil(64));
        self.0[address >> 12 & 3] |= blocks << (address >> 6 & 63);
    }
}
