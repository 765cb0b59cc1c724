//! The 16K pages of ROM and RAM, and the 128K's paging register, which maps them.
//! <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/zxdocs.htm>

use beamcheck_ula::{Screen, Variant};

use crate::{MemoryKind, PhysicalAddress};

pub const PAGE_SIZE: usize = 0x4000;
/// The first address after the ROM, and the start of the screen.
pub const RAM: u16 = 0x4000;
/// The first address of the slot in which a 128K shows any bank.
pub const PAGED_RAM: u16 = 0xC000;

/// The first four are a 48K's, in address order. A byte's index is its physical offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    BasicRom,
    Bank5,
    Bank2,
    Bank0,
    Bank4,
    Bank6,
    Bank1,
    Bank3,
    Bank7,
    EditorRom,
}

impl Page {
    const COUNT: usize = Self::EditorRom as usize + 1;
    /// By bank number.
    pub const BANKS: [Self; 8] = [
        Self::Bank0,
        Self::Bank1,
        Self::Bank2,
        Self::Bank3,
        Self::Bank4,
        Self::Bank5,
        Self::Bank6,
        Self::Bank7,
    ];

    /// The RAM of `variant`.
    pub fn list_ram(variant: Variant) -> &'static [Self] {
        match variant {
            Variant::Spectrum48 => &[Self::Bank5, Self::Bank2, Self::Bank0],
            Variant::Spectrum128 => &Self::BANKS,
        }
    }

    #[inline(always)]
    pub fn is_rom(self) -> bool {
        matches!(self, Self::BasicRom | Self::EditorRom)
    }

    /// The byte of this page that `address` selects, in whichever slot.
    pub fn to_physical(self, address: u16) -> PhysicalAddress {
        let memory = match self.is_rom() {
            true => MemoryKind::Firmware,
            false => MemoryKind::Ram,
        };
        let offset = self as usize * PAGE_SIZE + to_page_offset(address);
        PhysicalAddress::new(memory, offset as u32)
    }
}

#[inline(always)]
pub fn to_page_offset(address: u16) -> usize {
    usize::from(address) % PAGE_SIZE
}

/// The value of the paging register at port `$7FFD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Paging(u8);

impl Paging {
    const SHADOW_SCREEN: u8 = 0x08;
    const BASIC_ROM: u8 = 0x10;
    const LOCK: u8 = 0x20;
    pub const AT_RESET: Self = Self(0);
    /// A 48K's memory map.
    pub const BASIC: Self = Self(Self::BASIC_ROM);
    /// The same, until a reset.
    pub const LOCKED: Self = Self(Self::BASIC_ROM | Self::LOCK);

    pub fn new(value: u8) -> Self {
        Self(value & 0x3F)
    }

    /// The register decodes address lines 15 and 1 low.
    pub fn decodes_port(port: u16) -> bool {
        port & 0x8002 == 0
    }

    pub fn value(self) -> u8 {
        self.0
    }

    pub fn bank(self) -> u8 {
        self.0 & 7
    }

    pub fn screen_bank(self) -> u8 {
        if self.0 & Self::SHADOW_SCREEN == 0 {
            5
        } else {
            7
        }
    }

    pub fn has_basic_rom(self) -> bool {
        self.0 & Self::BASIC_ROM != 0
    }

    pub fn is_locked(self) -> bool {
        self.0 & Self::LOCK != 0
    }

    pub fn has_48k_map(self) -> bool {
        self.0 & !Self::LOCK == Self::BASIC_ROM
    }
}

#[derive(Clone)]
pub struct Memory {
    pages: [[u8; PAGE_SIZE]; Page::COUNT],
    paging: Paging,
    /// What `paging` maps to each 16K of the address space, and to the ULA.
    slots: [Page; 4],
    screen_page: Page,
    /// Whether each of `slots` is contended.
    contended_slots: [bool; 4],
}

impl Memory {
    /// Zeros, with a 48K's map.
    pub const BLANK: Self = Self {
        pages: [[0; _]; _],
        paging: Paging::LOCKED,
        slots: [Page::BasicRom, Page::Bank5, Page::Bank2, Page::Bank0],
        screen_page: Page::Bank5,
        contended_slots: [false, true, false, false],
    };

    pub fn paging(&self) -> Paging {
        self.paging
    }

    /// Replaces the register, even if it is locked.
    pub fn set_paging(&mut self, paging: Paging) {
        self.paging = paging;
        self.slots[0] = match paging.has_basic_rom() {
            true => Page::BasicRom,
            false => Page::EditorRom,
        };
        self.slots[3] = Page::BANKS[usize::from(paging.bank())];
        self.contended_slots[3] = paging.bank() % 2 == 1;
        self.screen_page = Page::BANKS[usize::from(paging.screen_bank())];
    }

    #[inline(always)]
    pub fn find_page(&self, address: u16) -> Page {
        self.slots[usize::from(address) / PAGE_SIZE]
    }

    #[inline(always)]
    pub fn is_contended(&self, address: u16) -> bool {
        self.contended_slots[usize::from(address) / PAGE_SIZE]
    }

    #[inline(always)]
    pub fn screen_page(&self) -> Page {
        self.screen_page
    }

    #[inline(always)]
    pub fn screen(&self) -> &Screen {
        let page = self.page(self.screen_page);
        page.first_chunk().expect("the screen lies within a page")
    }

    #[inline(always)]
    pub fn page(&self, page: Page) -> &[u8; PAGE_SIZE] {
        &self.pages[page as usize]
    }

    #[inline(always)]
    pub fn page_mut(&mut self, page: Page) -> &mut [u8; PAGE_SIZE] {
        &mut self.pages[page as usize]
    }

    #[inline(always)]
    pub fn read(&self, address: u16) -> u8 {
        self.page(self.find_page(address))[to_page_offset(address)]
    }

    /// All the RAM of `variant`, in physical order.
    pub fn ram(&self, variant: Variant) -> &[u8] {
        self.pages[1..=Page::list_ram(variant).len()].as_flattened()
    }

    pub fn ram_mut(&mut self, variant: Variant) -> &mut [u8] {
        self.pages[1..=Page::list_ram(variant).len()].as_flattened_mut()
    }

    /// The byte at `address` in a 48K's map, without a look-up.
    #[inline(always)]
    pub fn unpaged_byte(&mut self, address: u16) -> &mut u8 {
        &mut self.pages.as_flattened_mut()[usize::from(address)]
    }
}
