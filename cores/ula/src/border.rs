//! Renders the border, eight pixels for every four T-states.
//! <https://github.com/kosarev/zx/blob/70a6dd64/tests/screen_timing/README.md>

use crate::{
    DISPLAY_HEIGHT, DISPLAY_LEFT, DISPLAY_TOP, DISPLAY_WIDTH, HEIGHT, Pixels, Tick, Variant, WIDTH,
};

const CHUNK_WIDTH: usize = 8;
const CHUNK_TIME: usize = 4;
/// Chunks are counted from the framebuffer's top left corner, with this stride from line to line. It
/// includes horizontal blanking, and is a power of two.
const CHUNKS_PER_LINE: usize = 64;
const CHUNKS: usize = HEIGHT * CHUNKS_PER_LINE;

/// How many chunks latch their colour before `now`.
#[inline]
fn count_chunks_before(variant: Variant, now: Tick) -> usize {
    // A chunk at the display's corner would latch four T-states after contention starts.
    let first = variant.first_contended() + 4
        - DISPLAY_TOP as i32 * variant.line_length()
        - (DISPLAY_LEFT / CHUNK_WIDTH * CHUNK_TIME) as i32;
    let (line, time) = variant.split_lines(u32::try_from(now.0 - first).unwrap_or(0));
    line * CHUNKS_PER_LINE + time.div_ceil(CHUNK_TIME)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Border {
    variant: Variant,
    colour: u8,
    /// The index of the next chunk that the beam reaches in this frame.
    next_chunk: usize,
    /// The number of chunks to render before the whole border has `colour`.
    dirty_count: usize,
}

impl Border {
    pub(crate) fn new(variant: Variant, colour: u8) -> Self {
        Self {
            variant,
            colour,
            next_chunk: 0,
            dirty_count: CHUNKS,
        }
    }

    pub(crate) fn colour(&self) -> u8 {
        self.colour
    }

    #[inline]
    pub(crate) fn set_colour(&mut self, now: Tick, colour: u8, pixels: &mut Pixels) {
        if colour != self.colour {
            self.run_to(now, pixels);
            self.colour = colour;
            self.dirty_count = CHUNKS;
        }
    }

    pub(crate) fn start_frame(&mut self) {
        self.next_chunk = 0;
    }

    pub(crate) fn position(&self) -> usize {
        self.next_chunk
    }

    /// Continues from `position`, and repaints every chunk once.
    pub(crate) fn restore(&mut self, colour: u8, position: usize) {
        *self = Self::new(self.variant, colour);
        self.next_chunk = position;
    }

    pub(crate) fn render_still_frame(&self, pixels: &mut Pixels) {
        Self::new(self.variant, self.colour).run_to(Tick(self.variant.frame_length()), pixels);
    }

    pub(crate) fn run_to(&mut self, now: Tick, pixels: &mut Pixels) {
        let target = count_chunks_before(self.variant, now).clamp(self.next_chunk, CHUNKS);
        let end = target.min(self.next_chunk + self.dirty_count);
        self.dirty_count -= end - self.next_chunk;

        let mut chunk = self.next_chunk;
        while chunk < end {
            let (y, first) = (chunk / CHUNKS_PER_LINE, chunk % CHUNKS_PER_LINE);
            let last = CHUNKS_PER_LINE.min(first + end - chunk);
            let mut fill_span = |left: usize, right: usize| {
                let span = left.max(first * CHUNK_WIDTH)..right.min(last * CHUNK_WIDTH);
                if !span.is_empty() {
                    pixels[y][span].fill(self.colour);
                }
            };
            if (DISPLAY_TOP..DISPLAY_TOP + DISPLAY_HEIGHT).contains(&y) {
                fill_span(0, DISPLAY_LEFT);
                fill_span(DISPLAY_LEFT + DISPLAY_WIDTH, WIDTH);
            } else {
                fill_span(0, WIDTH);
            }
            chunk += last - first;
        }
        self.next_chunk = target;
    }
}
