//! Fetching one object's graphics, as far as the holes and the time allow.

use crate::line::{LineBuffer, ObjectAttributes};

/// The address space as MARIA sees it.
pub trait Memory {
    /// The byte at `address`. It has no side effect.
    fn read(&self, address: u16) -> u8;
}

impl Memory for [u8; 0x1_0000] {
    #[inline(always)]
    fn read(&self, address: u16) -> u8 {
        self[usize::from(address)]
    }
}

/// The clocks to fetch a graphics byte or a character's number.
const FETCH: u32 = 3;

#[inline(always)]
pub(crate) fn read_at(memory: &impl Memory, base: u16, index: u32) -> u8 {
    memory.read(base.wrapping_add(index as u16))
}

/// Where an object's graphics come from. Each unit of its width gives `BYTES` bytes.
pub(crate) trait GraphicsSource<const BYTES: usize>: Copy {
    /// The clocks that a unit takes.
    const CLOCKS: u32;

    /// The address of a unit's first byte.
    fn address(self, memory: &impl Memory, unit: u32) -> u16;

    /// The graphics lie in this page, or run on from it into the next.
    fn first_page(self) -> u16;
}

/// Consecutive bytes.
#[derive(Clone, Copy)]
pub(crate) struct Direct(pub u16);

impl GraphicsSource<1> for Direct {
    const CLOCKS: u32 = FETCH;

    #[inline(always)]
    fn address(self, _: &impl Memory, unit: u32) -> u16 {
        self.0.wrapping_add(unit as u16)
    }

    #[inline(always)]
    fn first_page(self) -> u16 {
        self.0 & 0xFF00
    }
}

/// Bytes from `page` for each character number in `map`.
#[derive(Clone, Copy)]
pub(crate) struct Characters {
    pub map: u16,
    pub page: u16,
}

impl<const BYTES: usize> GraphicsSource<BYTES> for Characters {
    const CLOCKS: u32 = FETCH * (1 + BYTES as u32);

    #[inline(always)]
    fn address(self, memory: &impl Memory, unit: u32) -> u16 {
        self.page | u16::from(read_at(memory, self.map, unit))
    }

    #[inline(always)]
    fn first_page(self) -> u16 {
        self.page
    }
}

/// The progress of one line's DMA through its display list.
pub(crate) struct DisplayListCursor<'a, M> {
    pub memory: &'a M,
    pub line: &'a mut LineBuffer,
    pub line_after: &'a mut LineBuffer,
    pub is_rendering: bool,
    pub holes: u16,
    /// The clocks used, and those until the line buffers swap, since the CPU's last cycle.
    pub clocks: u32,
    pub swap: u32,
}

impl<M: Memory> DisplayListCursor<'_, M> {
    #[inline(always)]
    fn is_in_hole(&self, address: u16) -> bool {
        address >= 0x8000 && address & self.holes != 0
    }

    /// Draws an object. Returns whether there was time for all of it.
    #[inline(always)]
    pub fn draw_object<const BYTES: usize, S: GraphicsSource<BYTES>>(
        &mut self,
        source: S,
        width: u32,
        mut attributes: ObjectAttributes,
    ) -> bool {
        let memory = self.memory;
        let page = source.first_page();
        let end = self.clocks + S::CLOCKS * width;
        if self.is_in_hole(page) {
            self.clocks += S::CLOCKS;
            return true;
        }
        let crosses_page = |unit| {
            let last = source.address(memory, unit).wrapping_add(BYTES as u16 - 1);
            last & 0xFF00 != page
        };
        if end > self.swap
            || self.is_in_hole(page.wrapping_add(0x100)) && (0..width).any(crosses_page)
        {
            return self.draw_object_bytewise(source, width, attributes);
        }
        let units = (0..width).map(|unit| source.address(memory, unit));
        let bytes = |address| {
            core::array::from_fn::<_, BYTES, _>(|byte| read_at(memory, address, byte as u32))
        };
        if self.is_rendering {
            self.line.draw(&mut attributes, units.map(bytes));
        }
        self.clocks = end;
        true
    }

    /// Draws an object that a hole or the swap of the line buffers may truncate.
    #[inline(always)]
    fn draw_object_bytewise<const BYTES: usize, S: GraphicsSource<BYTES>>(
        &mut self,
        source: S,
        width: u32,
        mut attributes: ObjectAttributes,
    ) -> bool {
        for unit in 0..width {
            let first = source.address(self.memory, unit);
            self.clocks += S::CLOCKS;
            for byte in 0..BYTES as u32 {
                let address = first.wrapping_add(byte as u16);
                if self.is_in_hole(address) {
                    return true;
                }
                let graphics = [[self.memory.read(address)]].into_iter();
                let fetched = self.clocks - FETCH * (BYTES as u32 - 1 - byte);
                if fetched > self.swap {
                    // A byte whose fetch is in progress at the swap goes to the next buffer.
                    if fetched <= self.swap + FETCH {
                        self.line_after.draw(&mut attributes, graphics);
                    }
                    return false;
                }
                self.line.draw(&mut attributes, graphics);
            }
        }
        true
    }
}
