//! The cycles of a line in which sprites start and fetch. On NTSC each is one cycle later.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/phi1timing>
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritesteal>

use crate::VideoStandard;
use crate::span::MAX_LINE_CYCLES;

/// A sprite that has read its last byte ends its DMA in this cycle.
pub(crate) const END_CYCLE: usize = 16;

/// For each set of sprites with DMA, the cycles in which they hold BA low. Bit 0 stands for the
/// [`start_cycle`](VideoStandard::start_cycle), and the bits run on into the next line.
pub(crate) static STALLS: [u32; 256] = {
    let mut table = [0; 256];
    let mut set = 1_usize;
    while set < 256 {
        table[set] = table[set & (set - 1)] | 0b1_1111 << (2 * set.trailing_zeros());
        set += 1;
    }
    table
};

/// For each cycle, the sprites whose data have arrived in the cycles of this line before it.
type Arrivals = [u8; MAX_LINE_CYCLES + 2];

static ARRIVED_BEFORE: [Arrivals; 2] = [
    VideoStandard::Pal.list_arrivals(),
    VideoStandard::Ntsc.list_arrivals(),
];

impl VideoStandard {
    /// A sprite whose Y matches starts its DMA in this cycle or the next.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spriteenable>
    #[inline(always)]
    pub(crate) const fn start_cycle(self) -> usize {
        self.select(55, 56)
    }

    /// The cycle in which a sprite with DMA may be shown, and one without may not. It is also the
    /// first of sprite 0's DMA slot.
    #[inline(always)]
    pub(crate) const fn display_cycle(self) -> usize {
        self.start_cycle() + 3
    }

    /// The cycle `offset` cycles into the DMA slot of `sprite`. Its pointer is read at offset 0 and
    /// its data up to the end of offset 1. They reach its shifter at offset 2.
    #[inline(always)]
    pub(crate) const fn slot_cycle(self, sprite: usize, offset: usize) -> usize {
        self.wrap_cycle(self.display_cycle() + 2 * sprite + offset)
    }

    /// Maps a cycle that is counted on into the next line to its number there.
    #[inline(always)]
    const fn wrap_cycle(self, cycle: usize) -> usize {
        if cycle < self.line_end() {
            cycle
        } else {
            cycle - self.line_cycles() as usize
        }
    }

    /// The sprite whose DMA slot contains `cycle`, and whether that is the slot's second cycle.
    #[inline(always)]
    pub(crate) fn find_dma_slot(self, cycle: usize) -> Option<(usize, bool)> {
        let slot = self.wrap_cycle(cycle + self.line_end() - self.display_cycle()) - 1;
        (slot < 16).then_some((slot / 2, slot % 2 == 1))
    }

    /// The sprites whose data arrive from cycle `start` up to cycle `end`.
    #[inline(always)]
    pub(crate) fn find_arrivals(self, start: usize, end: usize) -> u8 {
        let arrived_before = &ARRIVED_BEFORE[self as usize];
        arrived_before[end] & !arrived_before[start]
    }

    const fn list_arrivals(self) -> Arrivals {
        let mut table: Arrivals = [0; _];
        let mut sprite = 0;
        while sprite < 8 {
            let mut cycle = self.slot_cycle(sprite, 2) + 1;
            while cycle < table.len() {
                table[cycle] |= 1 << sprite;
                cycle += 1;
            }
            sprite += 1;
        }
        table
    }
}
