//! Renders the eight sprites: their start positions, priorities and collisions.

use core::hash::{Hash, Hasher};
use core::ops::Range;

use crate::collisions::Collisions;
use crate::colours::Colours;
use crate::framebuffer::LineBuffer;
use crate::graphics::Foreground;
use crate::interrupts::{InterruptSource, Interrupts};
use crate::packed_pixels::{apply_palette, expand_mask};
use crate::registers::Registers;
use crate::span::{Span, first_dot};
use crate::sprite_dma::SpriteDma;
use crate::sprite_set::{filter_sprites, iterate_sprites};
use crate::sprite_shifter::{Pixels, SpriteShifter};
use crate::variant::Timing;
use crate::x_counter::ORIGIN_DOT;
use crate::{Clock, VideoStandard};

/// A sprite's DMA slot halts its shifter from this dot of the slot's second cycle.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/split-tests/spritescan>
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritegap>
const HALT_DOT: usize = 3;
/// The dots from the halt until the shifter becomes transparent and reloads.
const RELOAD: usize = 7;
/// The dots from the halt until the shifter can start again.
const RELEASE: usize = 12;

/// The inputs and outputs of sprite rendering.
pub(crate) struct SpriteContext<'a> {
    pub span: Span,
    pub dma: &'a SpriteDma,
    pub foreground: &'a Foreground,
    pub colours: &'a Colours,
    pub line_buffer: &'a mut LineBuffer,
    pub interrupts: &'a mut Interrupts,
}

/// The pixel runs and first collisions of the sprites drawn so far.
struct DrawnRuns {
    /// Sprite, first dot and opaque pixels. A sprite has a run before, in and after its halt.
    runs: [(u8, u16, u64); 24],
    count: usize,
    first_sprite_hit: Clock,
    first_graphics_hit: Clock,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sprites {
    /// The first dot that matches the X of each.
    starts: [usize; 8],
    pub behind: u8,
    pub x_expand: u8,
    multicolour: u8,
    /// Those that start when the beam reaches them.
    displayed: u8,
    /// Those that have started and have pixels left.
    shifting: u8,
    shifters: [SpriteShifter; 8],
    pub with_sprites: Collisions,
    pub with_graphics: Collisions,
}

impl Default for Sprites {
    fn default() -> Self {
        Self {
            starts: [ORIGIN_DOT; 8],
            behind: 0,
            x_expand: 0,
            multicolour: 0,
            displayed: 0,
            shifting: 0,
            shifters: Default::default(),
            with_sprites: Collisions::default(),
            with_graphics: Collisions::default(),
        }
    }
}

/// The sprites that reload within `dots`.
#[inline]
fn reloading<T: Timing>(dots: &Range<usize>) -> u8 {
    let next_cycle = |dot: usize| (dot + 15 - (HALT_DOT + RELOAD) % 8) / 8;
    T::STANDARD.find_arrivals(next_cycle(dots.start), next_cycle(dots.end))
}

impl Sprites {
    /// Omits the shifters of the sprites in `stale`.
    pub fn hash_relative(&self, now: Clock, stale: u8, hasher: &mut impl Hasher) {
        let Self {
            starts,
            behind,
            x_expand,
            multicolour,
            displayed,
            shifting,
            shifters,
            with_sprites,
            with_graphics,
        } = self;
        (starts, behind, x_expand, multicolour, displayed, shifting).hash(hasher);
        iterate_sprites(!stale).for_each(|sprite| shifters[sprite].hash(hasher));
        with_sprites.hash_relative(now, hasher);
        with_graphics.hash_relative(now, hasher);
    }

    /// The sprites that can put out pixels before the next display check.
    #[inline]
    pub fn live(&self) -> u8 {
        self.displayed | self.shifting
    }

    #[inline]
    pub fn latch_positions(&mut self, standard: VideoStandard, registers: &Registers) {
        self.starts =
            core::array::from_fn(|sprite| standard.get_first_dot(registers.sprite_x(sprite)));
    }

    pub fn latch_multicolour(&mut self, multicolour: u8) {
        for sprite in iterate_sprites((multicolour ^ self.multicolour) & self.shifting) {
            self.shifters[sprite].mid_pair = true;
        }
        self.multicolour = multicolour;
    }

    /// On an HMOS chip, a change moves the multicolour pairs only if it falls within an expanded bit.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritesplit>
    pub fn latch_hmos_multicolour(&mut self, multicolour: u8) {
        for sprite in iterate_sprites((multicolour ^ self.multicolour) & self.shifting) {
            let shifter = &mut self.shifters[sprite];
            shifter.mid_pair ^= shifter.mid_bit;
        }
        self.multicolour = multicolour;
    }

    #[inline]
    pub fn draw<T: Timing>(&mut self, mut dots: Range<usize>, context: &mut SpriteContext<'_>) {
        // The shifters latch the display flags at this dot.
        let display_dot = first_dot(T::STANDARD.display_cycle() + 1) + 4;
        if self.displayed != context.dma.displayed && dots.contains(&display_dot) {
            self.draw_segment::<T>(dots.start..display_dot, context);
            self.displayed = context.dma.displayed;
            dots.start = display_dot;
        }
        self.draw_segment::<T>(dots, context);
    }

    #[inline]
    fn draw_segment<T: Timing>(&mut self, dots: Range<usize>, context: &mut SpriteContext<'_>) {
        let starting = filter_sprites(self.displayed, |sprite| {
            T::STANDARD.find_match(self.starts[sprite], &dots).is_some()
        });
        let active = starting | self.shifting;
        for sprite in iterate_sprites(reloading::<T>(&dots) & !active) {
            self.shifters[sprite] = SpriteShifter::loaded(context.dma.data[sprite]);
        }
        if active != 0 {
            self.draw_active::<T>(active, dots, context);
        }
    }

    fn draw_active<T: Timing>(
        &mut self,
        active: u8,
        dots: Range<usize>,
        context: &mut SpriteContext<'_>,
    ) {
        let were_clear = [&self.with_sprites, &self.with_graphics].map(|it| it.sprites == 0);
        let mut drawn = DrawnRuns {
            runs: [(0, 0, 0); _],
            count: 0,
            first_sprite_hit: Clock::NEVER,
            first_graphics_hit: Clock::NEVER,
        };
        for sprite in iterate_sprites(active) {
            self.draw_sprite::<T>(sprite, dots.clone(), &mut drawn, context);
        }
        // Only the first collision since its register was read interrupts.
        if were_clear[0] && self.with_sprites.sprites != 0 {
            let time = drawn.first_sprite_hit;
            context
                .interrupts
                .raise(InterruptSource::SpriteSprite, time);
        }
        if were_clear[1] && self.with_graphics.sprites != 0 {
            let time = drawn.first_graphics_hit;
            context
                .interrupts
                .raise(InterruptSource::SpriteGraphics, time);
        }
    }

    #[inline]
    fn draw_sprite<T: Timing>(
        &mut self,
        sprite: usize,
        dots: Range<usize>,
        drawn: &mut DrawnRuns,
        context: &mut SpriteContext<'_>,
    ) {
        let bit = 1 << sprite;
        let dot_count = T::STANDARD.dot_count();
        let halt = first_dot(T::STANDARD.slot_cycle(sprite, 1)) + HALT_DOT;
        let mut dot = dots.start;
        while dot < dots.end {
            let since_halt = if dot < halt {
                dot + dot_count - halt
            } else {
                dot - halt
            };
            let until = |phase: usize| dots.end.min(dot + phase - since_halt);
            let shifter = &mut self.shifters[sprite];
            let (end, pixels) = if since_halt < RELOAD {
                (until(RELOAD), shifter.repeat(until(RELOAD) - dot))
            } else if since_halt < RELEASE {
                *shifter = SpriteShifter::loaded(context.dma.data[sprite]);
                self.shifting &= !bit;
                (until(RELEASE), Pixels::default())
            } else {
                let end = until(dot_count);
                if self.shifting & bit == 0 {
                    let start = T::STANDARD.find_match(self.starts[sprite], &(dot..end));
                    let Some(start) = start.filter(|_| self.displayed & bit != 0) else {
                        dot = end;
                        continue;
                    };
                    dot = start;
                    self.shifting |= bit;
                }
                let (multicolour, x_expand) =
                    (self.multicolour & bit != 0, self.x_expand & bit != 0);
                let pixels = shifter.shift(end - dot, multicolour, x_expand);
                if shifter.is_empty() {
                    *shifter = SpriteShifter::default();
                    self.shifting &= !bit;
                }
                (end, pixels)
            };
            if pixels.opaque() != 0 {
                self.draw_run(sprite, dot, pixels, drawn, context);
            }
            dot = end;
        }
    }

    /// Draws a run under those of lower-numbered sprites, and records its collisions.
    #[inline(always)]
    fn draw_run(
        &mut self,
        sprite: usize,
        dot: usize,
        pixels: Pixels,
        drawn: &mut DrawnRuns,
        context: &mut SpriteContext<'_>,
    ) {
        let bit = 1 << sprite;
        let opaque = pixels.opaque();
        let absolute_dot = context.span.origin.0 * 8 + dot as u64;
        let mut shown = opaque;
        for &(other, other_dot, other_opaque) in &drawn.runs[..drawn.count] {
            let distance = usize::from(other_dot).abs_diff(dot) as u32;
            let aligned = if usize::from(other_dot) < dot {
                other_opaque.unbounded_shl(distance)
            } else {
                other_opaque.unbounded_shr(distance)
            };
            if aligned & opaque != 0 {
                shown &= !aligned;
                let hits = aligned & opaque;
                let time = self.with_sprites.record(bit | other, hits, absolute_dot);
                drawn.first_sprite_hit = drawn.first_sprite_hit.min(time);
            }
        }
        drawn.runs[drawn.count] = (bit, dot as u16, opaque);
        drawn.count += 1;

        let hits = opaque & context.foreground.at(dot);
        let time = self.with_graphics.record(bit, hits, absolute_dot);
        drawn.first_graphics_hit = drawn.first_graphics_hit.min(time);
        if self.behind & bit != 0 {
            shown &= !hits;
        }

        let colours = context.colours.of_sprite(sprite);
        let (mut high, mut low) = (pixels.high, pixels.low);
        for chunk in context.line_buffer.chunks_from(dot) {
            if shown == 0 {
                break;
            }
            let top = |plane: u64| (plane >> 56) as u8;
            let under = u64::from_le_bytes(*chunk);
            let over = apply_palette(top(high), top(low), colours);
            *chunk = (under ^ (under ^ over) & expand_mask(top(shown))).to_le_bytes();
            (high, low, shown) = (high << 8, low << 8, shown << 8);
        }
    }
}
