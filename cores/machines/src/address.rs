//! Addresses that do not depend on the memory map.

/// One of a machine's memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemoryKind {
    /// RAM. The offset is the canonical CPU address, which all mirrors of a byte share. Banks
    /// outside the power-on memory map follow from `$10000`.
    Ram,
    /// A cartridge's ROM. The offset is into the whole image, without any file header.
    Cartridge,
    /// A firmware ROM, real or HLE. The offset is the CPU address, or above `$FFFF` for a second ROM there.
    Firmware,
    /// A chip's or mapper's register. The offset is the CPU address.
    Device,
    /// Nothing. The offset is the CPU address.
    Unmapped,
}

/// A byte of one of a machine's memories, whatever is mapped where. A `u16` is only what the CPU
/// puts on the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysicalAddress {
    /// Which memory.
    pub memory: MemoryKind,
    /// The position in it, as each [`MemoryKind`] defines.
    pub offset: u32,
}

impl PhysicalAddress {
    /// The byte at `offset` in `memory`.
    pub fn new(memory: MemoryKind, offset: impl Into<u32>) -> Self {
        let offset = offset.into();
        Self { memory, offset }
    }
}
