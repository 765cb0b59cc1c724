//! Draws a span: graphics, then sprites, then the border. It works from its own copy of the
//! registers, which latches a write a few dots into the next cycle.

use core::hash::{Hash, Hasher};
use core::ops::Range;

use crate::Clock;
use crate::border::DisplayWindow;
use crate::colours::Colours;
use crate::framebuffer::{Framebuffer, LineBuffer};
use crate::graphics::{Graphics, PAIRS, ShifterInput};
use crate::interrupts::Interrupts;
use crate::matrix::{GRAPHICS_READS, Matrix};
use crate::registers::{
    BITMAP, CONTROL, CONTROL_2, EXTENDED, FIRST_COLOUR, LAST_COLOUR, MULTICOLOUR, Registers,
    SPRITE_MULTICOLOUR, SPRITE_PRIORITY, SPRITE_X_EXPAND, SPRITE_X_HIGH,
};
use crate::span::{Span, cycle_set, first_dot};
use crate::sprite_dma::SpriteDma;
use crate::sprites::{SpriteContext, Sprites};
use crate::variant::Timing;

/// A step in which written values reach the pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Latch {
    /// On an HMOS chip, a colour register that is being written reads as light grey.
    GreyDot,
    Colours,
    /// ECM and BMM rise, and the colour logic sees MCM.
    ModeRise,
    /// ECM and BMM fall, if both do.
    ModeDrop,
    /// ECM or BMM falls.
    ModeFall,
    SpriteShape,
    HmosSpriteMulticolour,
    /// The graphics shifter sees MCM.
    Pairs,
    SpriteMulticolour,
    SpritePositions,
    /// An HMOS chip sees ECM and BMM.
    HmosMode,
}

/// Each latch, with the dots of the cycle after a write that are drawn before it.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/colorsplit>
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/videomode>
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritesplit>
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritex>
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/greydot>
const LATCHES: [(Latch, usize); 11] = [
    (Latch::GreyDot, 0),
    (Latch::Colours, 1),
    (Latch::ModeRise, 4),
    (Latch::ModeDrop, 5),
    (Latch::ModeFall, 6),
    (Latch::SpriteShape, 6),
    (Latch::HmosSpriteMulticolour, 6),
    (Latch::Pairs, 7),
    (Latch::SpriteMulticolour, 7),
    (Latch::SpritePositions, 8),
    (Latch::HmosMode, 8),
];

/// The other units' outputs for a span.
pub(crate) struct RenderContext<'a> {
    pub span: Span,
    pub window: DisplayWindow,
    pub matrix: &'a Matrix,
    pub dma: &'a SpriteDma,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Renderer {
    /// A bit for each latch that is pending in the next cycle.
    pending_latches: u16,
    /// A bit for each colour register that has a grey dot pending.
    grey_dots: u16,
    colours: Colours,
    /// The cycles of this line whose graphics reads the border let through.
    enabled_cycles: u64,
    graphics: Graphics,
    pub sprites: Sprites,
    pub line_buffer: LineBuffer,
}

impl Renderer {
    /// Omits the line buffer, which is output only, and the shifters of the sprites in `stale`.
    pub fn hash_relative(&self, now: Clock, stale: u8, hasher: &mut impl Hasher) {
        let Self {
            pending_latches,
            grey_dots,
            colours,
            enabled_cycles,
            graphics,
            sprites,
            line_buffer: _,
        } = self;
        (
            pending_latches,
            grey_dots,
            colours,
            enabled_cycles,
            graphics,
        )
            .hash(hasher);
        sprites.hash_relative(now, stale, hasher);
    }

    /// Whether every write to `registers` has reached the pixels.
    #[inline]
    pub fn is_settled(&self, registers: &Registers) -> bool {
        self.pending_latches == 0 && self.graphics.x_scroll == registers.x_scroll()
    }

    /// Schedules the latches for a change of `register` from `old` to `new`.
    #[inline]
    pub fn handle_write(&mut self, register: usize, old: u8, new: u8) {
        let mut schedule = |latch: Latch| self.pending_latches |= 1 << latch as u8;
        let (changed, modes) = (old ^ new, EXTENDED | BITMAP);
        match register {
            _ if changed == 0 => {}
            0..=SPRITE_X_HIGH if register.is_multiple_of(2) => schedule(Latch::SpritePositions),
            CONTROL if changed & old & modes == modes => schedule(Latch::ModeDrop),
            CONTROL if changed & modes != 0 => {
                schedule(Latch::ModeRise);
                schedule(Latch::ModeFall);
            }
            CONTROL_2 if changed & MULTICOLOUR != 0 => {
                schedule(Latch::ModeRise);
                schedule(Latch::Pairs);
            }
            SPRITE_PRIORITY | SPRITE_X_EXPAND => schedule(Latch::SpriteShape),
            SPRITE_MULTICOLOUR => schedule(Latch::SpriteMulticolour),
            FIRST_COLOUR..=LAST_COLOUR => schedule(Latch::Colours),
            _ => {}
        }
    }

    /// [`handle_write`](Self::handle_write) for an HMOS chip.
    pub fn handle_hmos_write(&mut self, register: usize, old: u8, new: u8) {
        let mut schedule = |latch: Latch| self.pending_latches |= 1 << latch as u8;
        match register {
            CONTROL => schedule(Latch::HmosMode),
            SPRITE_MULTICOLOUR => schedule(Latch::HmosSpriteMulticolour),
            FIRST_COLOUR..=LAST_COLOUR => {
                schedule(Latch::GreyDot);
                schedule(Latch::Colours);
                self.grey_dots |= 1 << (register - FIRST_COLOUR);
            }
            _ => self.handle_write(register, old, new),
        }
    }

    #[inline]
    pub fn draw<T: Timing>(
        &mut self,
        context: &RenderContext<'_>,
        registers: &Registers,
        interrupts: &mut Interrupts,
        framebuffer: &mut Framebuffer,
    ) {
        let span = context.span;
        let enabled_cycles = context.window.cycles & cycle_set(GRAPHICS_READS);
        self.enabled_cycles |= enabled_cycles;
        let dots = span.dots();
        let (mut dot, is_rendering) = (dots.start, framebuffer.is_enabled);
        let mut draw_to = |renderer: &mut Self, end: usize| {
            if dot < end {
                renderer.draw_dots::<T>(dot..end, context, interrupts, is_rendering);
                dot = end;
            }
        };

        while self.pending_latches != 0 {
            let (latch, delay) = LATCHES[self.pending_latches.trailing_zeros() as usize];
            self.pending_latches &= self.pending_latches - 1;
            draw_to(self, dots.start + delay);
            self.latch::<T>(latch, registers);
        }
        // XSCROLL is pipelined with the graphics: it is latched at the end of a cycle that feeds the shifter.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/split-tests/modesplit>
        if enabled_cycles != 0 && self.graphics.x_scroll != registers.x_scroll() {
            draw_to(
                self,
                first_dot(enabled_cycles.trailing_zeros() as usize + 1),
            );
            self.graphics.x_scroll = registers.x_scroll();
        }
        draw_to(self, dots.end);

        if span.end == T::STANDARD.line_end() {
            if is_rendering {
                framebuffer.store_line(T::STANDARD, span.raster, &self.line_buffer);
            }
            self.enabled_cycles = 0;
        }
    }

    fn latch<T: Timing>(&mut self, latch: Latch, registers: &Registers) {
        let modes = registers.control() & (EXTENDED | BITMAP);
        let multicolour = registers.0[CONTROL_2] & MULTICOLOUR;
        let mode = &mut self.graphics.mode;
        match latch {
            Latch::Colours => self.colours = Colours::of(registers),
            Latch::ModeRise => mode.0 = mode.0 & !MULTICOLOUR | multicolour | modes,
            Latch::ModeDrop | Latch::ModeFall => mode.0 &= modes | MULTICOLOUR | PAIRS,
            Latch::Pairs => {
                self.graphics.mid_pair |= multicolour != 0 && !mode.has(PAIRS);
                mode.0 = mode.0 & !PAIRS | if multicolour != 0 { PAIRS } else { 0 };
            }
            Latch::SpriteShape => {
                self.sprites.behind = registers.0[SPRITE_PRIORITY];
                self.sprites.x_expand = registers.0[SPRITE_X_EXPAND];
            }
            Latch::SpriteMulticolour => {
                self.sprites
                    .latch_multicolour(registers.0[SPRITE_MULTICOLOUR]);
            }
            Latch::SpritePositions => self.sprites.latch_positions(T::STANDARD, registers),
            Latch::GreyDot => self.colours.set_grey(core::mem::take(&mut self.grey_dots)),
            Latch::HmosSpriteMulticolour => {
                (self.sprites).latch_hmos_multicolour(registers.0[SPRITE_MULTICOLOUR]);
            }
            Latch::HmosMode => mode.0 = mode.0 & (MULTICOLOUR | PAIRS) | modes,
        }
    }

    fn draw_dots<T: Timing>(
        &mut self,
        dots: Range<usize>,
        context: &RenderContext<'_>,
        interrupts: &mut Interrupts,
        is_rendering: bool,
    ) {
        let uncovered = context.window.dots.clone();
        let input = ShifterInput {
            matrix: context.matrix,
            cycles: self.enabled_cycles,
            backgrounds: self.colours.backgrounds(),
            uncovered: uncovered.clone(),
            is_needed: is_rendering || self.sprites.live() | context.dma.displayed != 0,
        };
        let foreground = self
            .graphics
            .draw(dots.clone(), &input, &mut self.line_buffer);
        let mut context = SpriteContext {
            span: context.span,
            dma: context.dma,
            foreground: &foreground,
            colours: &self.colours,
            line_buffer: &mut self.line_buffer,
            interrupts,
        };
        self.sprites.draw::<T>(dots.clone(), &mut context);
        if !is_rendering {
            return;
        }
        let border = self.colours.border();
        self.line_buffer
            .fill(dots.start..dots.end.min(uncovered.start), border);
        self.line_buffer
            .fill(dots.start.max(uncovered.end)..dots.end, border);
    }
}
