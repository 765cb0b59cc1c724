//! Sprite DMA.

use core::hash::{Hash, Hasher};

use crate::matrix::IDLE_ADDRESS;
use crate::registers::{Registers, SPRITE_Y_EXPAND};
use crate::span::Span;
use crate::sprite_set::iterate_sprites;
use crate::sprite_slots::{END_CYCLE, STALLS};
use crate::variant::Timing;
use crate::{Clock, VideoMemory, VideoStandard};

const LAST_OFFSET: u8 = 63;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SpriteDma {
    /// The sprites with DMA.
    pub running: u8,
    /// The sprites that may be shown.
    pub displayed: u8,
    /// Each sprite's latest three bytes.
    pub data: [u32; 8],
    /// The sprites that will show their present row again: the Y expansion flip-flops, inverted.
    repeating: u8,
    /// Whether sprite 0 started too late to get the bus for its first byte.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spriteenable>
    late: bool,
    /// MC.
    offset: [u8; 8],
    /// MCBASE.
    row_offset: [u8; 8],
    /// The latest register access in each cycle of each sprite's DMA slot.
    accesses: [[(Clock, u8); 2]; 8],
}

impl SpriteDma {
    /// Omits the data of the sprites in `stale`, and the accesses that a fetch has already used.
    pub fn hash_relative(&self, now: Clock, stale: u8, hasher: &mut impl Hasher) {
        let Self {
            running,
            displayed,
            data,
            repeating,
            late,
            offset,
            row_offset,
            accesses,
        } = self;
        (running, displayed, repeating, late, offset, row_offset).hash(hasher);
        iterate_sprites(!stale).for_each(|sprite| data[sprite].hash(hasher));
        for slot in accesses {
            for (half, &(time, value)) in (0..).zip(slot) {
                (time + 2 > now + half).then_some(value).hash(hasher);
            }
        }
    }

    /// The cycles in which the sprites that have DMA now hold BA low, as in [`STALLS`].
    #[inline]
    pub fn stalls(&self) -> u32 {
        STALLS[usize::from(self.running)]
    }

    /// Records a register access. A sprite without DMA latches `value` as its data.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/sb_sprite_fetch>
    #[inline(always)]
    pub fn record_bus_access(&mut self, standard: VideoStandard, time: Clock, value: u8) {
        if let Some((sprite, second)) = standard.find_dma_slot(standard.position(time).1) {
            self.accesses[sprite][usize::from(second)] = (time, value);
        }
    }

    /// Handles a write to $D017. Clearing a bit in cycle 15 combines MCBASE with MC (sprite crunch).
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritecrunch>
    pub fn set_y_expand(&mut self, y_expand: u8, cycle: usize) {
        if cycle == END_CYCLE - 1 {
            for sprite in iterate_sprites(self.repeating & !y_expand) {
                let (old, new) = (self.row_offset[sprite], self.offset[sprite]);
                self.offset[sprite] = old & new & 0b10_1010 | (old | new) & 0b01_0101;
            }
        }
        self.repeating &= y_expand;
    }

    #[inline(always)]
    pub fn advance<T: Timing>(
        &mut self,
        span: Span,
        registers: &Registers,
        memory: &VideoMemory<'_>,
    ) {
        let standard = T::STANDARD;
        let arriving = standard.find_arrivals(span.start, span.end);
        let early = standard.find_arrivals(0, END_CYCLE);
        self.fetch::<T>(arriving & early, span, registers, memory);
        if span.contains(END_CYCLE) {
            for sprite in iterate_sprites(self.running & !self.repeating) {
                self.row_offset[sprite] = self.offset[sprite];
                if self.offset[sprite] == LAST_OFFSET {
                    self.running &= !(1 << sprite);
                }
            }
        }
        if span.start <= standard.display_cycle() && span.end > standard.start_cycle() {
            self.begin_row::<T>(span, registers);
        }
        self.fetch::<T>(arriving & !early, span, registers, memory);
    }

    #[inline]
    fn begin_row<T: Timing>(&mut self, span: Span, registers: &Registers) {
        let start_cycle = T::STANDARD.start_cycle();
        let matching = registers.sprites_starting(span.raster);
        if span.start <= start_cycle + 1 {
            let starting = matching & !self.running;
            for sprite in iterate_sprites(starting) {
                self.row_offset[sprite] = 0;
            }
            self.running |= starting;
            self.repeating &= !starting;
            self.late = starting & 1 != 0 && span.start > start_cycle;
        }
        if span.contains(start_cycle + 1) {
            self.repeating ^= self.running & registers.0[SPRITE_Y_EXPAND];
        }
        if span.contains(T::STANDARD.display_cycle()) {
            self.offset = self.row_offset;
            self.displayed = (self.displayed | matching) & self.running;
        }
    }

    /// Reads all three bytes at once: the CPU cannot change memory while a sprite has the bus.
    #[inline(always)]
    fn fetch<T: Timing>(
        &mut self,
        sprites: u8,
        span: Span,
        registers: &Registers,
        memory: &VideoMemory<'_>,
    ) {
        if sprites == 0 {
            return;
        }
        let idle = memory.read(IDLE_ADDRESS);
        for sprite in (0..8).filter(|sprite| sprites >> sprite & 1 != 0) {
            let arrival = span.time(T::STANDARD.slot_cycle(sprite, 2));
            let latched_byte = |half: usize| match self.accesses[sprite][half] {
                (time, value) if time + 2 == arrival + half as u64 => value,
                _ => 0xFF,
            };
            self.data[sprite] = u32::from_be_bytes([latched_byte(0), idle, latched_byte(1), 0]);
        }
        for sprite in iterate_sprites(sprites & self.running) {
            let block = usize::from(memory.read(registers.sprite_pointer_address(sprite))) << 6;
            let (page, offset) = (memory.page(block), self.offset[sprite]);
            let byte = |n: u8| page[(block | usize::from((offset + n) & 63)) & 0xFFF];
            let [latched_byte, ..] = self.data[sprite].to_be_bytes();
            let first = if self.late && sprite == 0 {
                latched_byte
            } else {
                byte(0)
            };
            self.data[sprite] = u32::from_be_bytes([first, byte(1), byte(2), 0]);
            self.offset[sprite] = (offset + 3) & 63;
        }
    }
}
