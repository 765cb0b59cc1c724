//! The chip's state, apart from its framebuffer.

use core::hash::{Hash, Hasher};

use crate::Clock;
use crate::border::Border;
use crate::framebuffer::Framebuffer;
use crate::interrupts::{InterruptSource, Interrupts};
use crate::light_pen::LightPen;
use crate::matrix::Matrix;
use crate::memory::VideoMemory;
use crate::registers::Registers;
use crate::renderer::{RenderContext, Renderer};
use crate::span::Span;
use crate::sprite_dma::SpriteDma;
use crate::variant::{Ntsc, Pal, Revision, Timing, VideoStandard};

/// The last line inside the border, with 24 rows and with 25. The shifter keeps its last cell.
const LAST_DISPLAY_LINES: [u16; 2] = [246, 250];

/// What a snapshot of the chip holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vic2State {
    pub(crate) standard: VideoStandard,
    pub(crate) revision: Revision,
    pub(crate) now: Clock,
    pub(crate) registers: Registers,
    /// $D011 as it was before the latest cycle's write: the address logic lags behind it.
    pub(crate) previous_control: u8,
    /// Whether the raster counter equalled its compare register. Only a new match interrupts.
    pub(crate) raster_matched: bool,
    pub(crate) interrupts: Interrupts,
    pub(crate) light_pen: LightPen,
    pub(crate) border: Border,
    pub(crate) matrix: Matrix,
    pub(crate) dma: SpriteDma,
    pub(crate) renderer: Renderer,
}

impl Vic2State {
    /// Hashes all that can affect the future, with the beam position instead of the absolute time.
    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        let Self {
            standard,
            revision,
            now,
            registers,
            previous_control,
            raster_matched,
            interrupts,
            light_pen,
            border,
            matrix,
            dma,
            renderer,
        } = self;
        let position = standard.position(*now);
        (standard, revision, position).hash(hasher);
        (registers, previous_control, raster_matched).hash(hasher);
        (light_pen, border, matrix).hash(hasher);
        interrupts.hash_relative(*now, hasher);
        // During its DMA slot, an inactive sprite's data is about to be replaced and cannot be
        // displayed. Its value depends on when the chip last caught up with register reads.
        let active = dma.running | dma.displayed | renderer.sprites.live();
        let stale = standard
            .find_dma_slot(position.1)
            .map_or(0, |(sprite, _)| 1 << sprite)
            & !active;
        dma.hash_relative(*now, stale, hasher);
        renderer.hash_relative(*now, stale, hasher);
    }

    /// Runs up to and including `time`, which is after `now`.
    pub(crate) fn run_to(
        &mut self,
        time: Clock,
        memory: &VideoMemory<'_>,
        framebuffer: &mut Framebuffer,
    ) {
        match self.standard {
            VideoStandard::Pal => self.run_spans::<Pal>(time, memory, framebuffer),
            VideoStandard::Ntsc => self.run_spans::<Ntsc>(time, memory, framebuffer),
        }
    }

    #[inline(never)]
    fn run_spans<T: Timing>(
        &mut self,
        time: Clock,
        memory: &VideoMemory<'_>,
        framebuffer: &mut Framebuffer,
    ) {
        loop {
            let span = Span::between(T::STANDARD, self.now, time);
            if !framebuffer.is_enabled && self.is_unobservable::<T>(span, time) {
                self.skip_line::<T>(span, memory);
            } else {
                self.run_span::<T>(span, memory, framebuffer);
            }
            if self.now == time {
                return;
            }
        }
    }

    /// Whether `span` is a whole line without sprites, and the next line, which ends by `time`, replaces
    /// all that its graphics reads and shifters would leave.
    #[inline(always)]
    fn is_unobservable<T: Timing>(&self, span: Span, time: Clock) -> bool {
        let (registers, line) = (&self.registers, span.raster);
        let next_line = (line + 1) % T::STANDARD.line_count();
        let sprites = self.dma.running | self.dma.displayed | self.renderer.sprites.live();
        span.start == 1
            && time.0 >= self.now.0 + 2 * T::STANDARD.line_cycles()
            && sprites | registers.sprites_starting(line) | registers.sprites_starting(next_line)
                == 0
            && !LAST_DISPLAY_LINES.contains(&line)
            && self.previous_control == registers.control()
            && self.renderer.is_settled(registers)
    }

    /// Advances all but the graphics reads and the shifters through a line that [is unobservable](Self::is_unobservable).
    #[inline(always)]
    fn skip_line<T: Timing>(&mut self, span: Span, memory: &VideoMemory<'_>) {
        self.raise_interrupts::<T>(span);
        self.border.advance::<T>(span, &self.registers);
        let (registers, control) = (&self.registers, self.previous_control);
        (self.matrix).advance::<false>(self.revision, span, registers, control, memory);
        self.dma.advance::<T>(span, registers, memory);
        self.now = span.time(span.end - 1);
    }

    #[inline(always)]
    fn raise_interrupts<T: Timing>(&mut self, span: Span) {
        let registers = &self.registers;
        let matched = span.raster == registers.raster_compare();
        if matched && !self.raster_matched {
            self.interrupts
                .raise(InterruptSource::Raster, span.time(span.start));
        }
        self.raster_matched = matched;
        if self.light_pen.advance(span, T::STANDARD, self.revision) {
            self.interrupts
                .raise(InterruptSource::LightPen, span.time(span.start));
        }
    }

    #[inline(always)]
    fn run_span<T: Timing>(
        &mut self,
        span: Span,
        memory: &VideoMemory<'_>,
        framebuffer: &mut Framebuffer,
    ) {
        self.raise_interrupts::<T>(span);
        let registers = &self.registers;
        let window = self.border.advance::<T>(span, registers);
        self.matrix.advance::<true>(
            self.revision,
            span,
            registers,
            self.previous_control,
            memory,
        );
        self.dma.advance::<T>(span, registers, memory);
        let context = RenderContext {
            span,
            window,
            matrix: &self.matrix,
            dma: &self.dma,
        };
        self.renderer
            .draw::<T>(&context, registers, &mut self.interrupts, framebuffer);

        self.previous_control = registers.control();
        self.now = span.time(span.end - 1);
    }
}
