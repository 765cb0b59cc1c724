//! Fetches the bitmap and the attributes in beam order, and renders them.

use core::ops::Range;

use crate::{DISPLAY_HEIGHT, DISPLAY_LEFT, DISPLAY_TOP, Pixels, Screen, Tick, Variant};

const COLUMNS: usize = 32;
/// The ULA fetches two cells in one burst, every eight T-states. Contention blocks the CPU until all
/// four bytes are read, so a burst is modelled as atomic.
/// <https://github.com/kosarev/zx/blob/70a6dd64/tests/screen_timing/README.md>
const BURST_TIME: usize = 8;
const ATTRIBUTES: usize = 0x1800;

/// Where in screen memory a display line's 32 bitmap bytes start.
pub const fn bitmap_offset(line: usize) -> usize {
    (line & 0xC0) << 5 | (line & 0x07) << 8 | (line & 0x38) << 2
}

/// Where in screen memory a display line's 32 attributes start.
pub const fn attribute_offset(line: usize) -> usize {
    ATTRIBUTES + line / 8 * COLUMNS
}

/// When the first burst starts.
#[inline(always)]
const fn get_first_burst(variant: Variant) -> Tick {
    Tick(variant.first_contended() + 3)
}

/// From the first read to just after the last, for each 32 bytes of screen memory.
type ReadTimes = [Range<Tick>; size_of::<Screen>() / COLUMNS];

static READ_TIMES: [ReadTimes; 2] = [
    tabulate_read_times(Variant::Spectrum48),
    tabulate_read_times(Variant::Spectrum128),
];

const fn tabulate_read_times(variant: Variant) -> ReadTimes {
    let mut times = [const { Tick(0)..Tick(0) }; _];
    let mut line = 0;
    while line < DISPLAY_HEIGHT {
        let start = get_first_burst(variant).0 + line as i32 * variant.line_length();
        let end = Tick(start + ((COLUMNS / 2 - 1) * BURST_TIME) as i32 + 1);
        let top_of_cell = Tick(start - line as i32 % 8 * variant.line_length());
        times[bitmap_offset(line) / COLUMNS] = Tick(start)..end;
        times[attribute_offset(line) / COLUMNS] = top_of_cell..end;
        line += 1;
    }
    times
}

const BYTE_BROADCAST: u64 = 0x0101_0101_0101_0101;

/// For each bitmap byte, eight pixels in little-endian order: all ones where there is ink.
static INK_MASKS: [u64; 256] = {
    let mut masks = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        // The byte without its rightmost pixel is this one moved a pixel to the right.
        masks[byte] = masks[byte >> 1] >> 8 | ((byte as u64 & 1) * 0xFF) << 56;
        byte += 1;
    }
    masks
};

/// Eight pixels of paper, and the XOR mask that converts them to ink.
#[derive(Clone, Copy)]
struct Colours {
    paper: u64,
    ink_xor_paper: u64,
}

/// By FLASH phase and attribute.
static COLOURS: [[Colours; 256]; 2] = {
    const fn expand_colour(attribute: usize, shift: usize) -> u64 {
        match attribute as u64 >> shift & 7 {
            0 => 0,
            colour => (colour | attribute as u64 >> 3 & 8) * BYTE_BROADCAST,
        }
    }
    let mut colours = [[Colours {
        paper: 0,
        ink_xor_paper: 0,
    }; 256]; 2];
    let mut attribute = 0;
    while attribute < 256 {
        let (ink, paper) = (expand_colour(attribute, 0), expand_colour(attribute, 3));
        let ink_xor_paper = ink ^ paper;
        colours[0][attribute] = Colours {
            paper,
            ink_xor_paper,
        };
        let paper = if attribute & 0x80 == 0 { paper } else { ink };
        colours[1][attribute] = Colours {
            paper,
            ink_xor_paper,
        };
        attribute += 1;
    }
    colours
};

/// The byte that the ULA is reading at `now`, if it is reading.
#[inline]
pub(crate) fn find_fetched_byte(variant: Variant, now: Tick, screen: &Screen) -> Option<u8> {
    let elapsed = u32::try_from(now - get_first_burst(variant)).ok()?;
    let (line, time) = variant.split_lines(elapsed);
    let (burst, step) = (time / BURST_TIME, time % BURST_TIME);
    (line < DISPLAY_HEIGHT && burst < COLUMNS / 2 && step < 4).then(|| {
        let row = [bitmap_offset(line), attribute_offset(line)][step % 2];
        screen[row + burst * 2 + step / 2]
    })
}

/// How many cells, counted along each line in turn, are read before `now`.
#[inline(always)]
fn count_cells_before(variant: Variant, now: Tick) -> usize {
    let elapsed = u32::try_from(now - get_first_burst(variant)).unwrap_or(0);
    let (line, time) = variant.split_lines(elapsed);
    let in_line = COLUMNS.min(time.div_ceil(BURST_TIME) * 2);
    (line * COLUMNS + in_line).min(DISPLAY_HEIGHT * COLUMNS)
}

/// The bytes from which a framebuffer line was rendered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct LineCache {
    bitmap: [u8; COLUMNS],
    attributes: [u8; COLUMNS],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Display {
    pub(crate) variant: Variant,
    read_times: &'static ReadTimes,
    /// All fetches before this tick have been rendered.
    rendered_until: Tick,
    /// Counts frames; bit 4 is the FLASH phase.
    flash_counter: u8,
    /// A line whose bytes match its entry is not rendered again.
    line_cache: [LineCache; DISPLAY_HEIGHT],
    /// The number of frames, this one included, that must ignore the cache. It does not record the
    /// FLASH phase.
    uncached_frame_count: u8,
}

impl Display {
    /// A display whose cache matches an all-black framebuffer.
    pub(crate) fn new(variant: Variant) -> Self {
        Self {
            variant,
            read_times: &READ_TIMES[variant as usize],
            rendered_until: get_first_burst(variant),
            flash_counter: 0,
            line_cache: [LineCache::default(); DISPLAY_HEIGHT],
            uncached_frame_count: 1,
        }
    }

    pub(crate) fn flash_inverted(&self) -> bool {
        self.flash_counter & 16 != 0
    }

    pub(crate) fn start_frame(&mut self) {
        self.rendered_until = get_first_burst(self.variant);
        self.flash_counter = (self.flash_counter + 1) % 32;
        let is_new_phase = self.flash_counter.is_multiple_of(16);
        self.uncached_frame_count =
            (self.uncached_frame_count.saturating_sub(1)).max(is_new_phase.into());
    }

    /// The tick up to which it has rendered, and the FLASH counter.
    pub(crate) fn position(&self) -> (Tick, u8) {
        (self.rendered_until, self.flash_counter)
    }

    /// Continues from `position`, and renders the rest of that frame and all of the next.
    pub(crate) fn restore(&mut self, position: (Tick, u8)) {
        (self.rendered_until, self.flash_counter) = position;
        self.uncached_frame_count = 2;
    }

    /// Whether a fetch of the byte at `offset` may be pending at `now`.
    #[inline(always)]
    pub(crate) fn has_pending_read(&self, now: Tick, offset: usize) -> bool {
        self.read_times
            .get(offset / COLUMNS)
            .is_some_and(|reads| self.rendered_until < reads.end && reads.start < now)
    }

    pub(crate) fn render_still_frame(&mut self, screen: &Screen, pixels: &mut Pixels) {
        let rendered_until =
            core::mem::replace(&mut self.rendered_until, get_first_burst(self.variant));
        self.run_to(Tick(self.variant.frame_length()), screen, pixels);
        self.rendered_until = rendered_until;
    }

    pub(crate) fn skip_to(&mut self, now: Tick) {
        self.rendered_until = self.rendered_until.max(now);
    }

    pub(crate) fn run_to(&mut self, now: Tick, screen: &Screen, pixels: &mut Pixels) {
        let (mut cell, end) = (
            count_cells_before(self.variant, self.rendered_until),
            count_cells_before(self.variant, now),
        );
        self.rendered_until = self.rendered_until.max(now);
        while cell < end {
            let (line, first) = (cell / COLUMNS, cell % COLUMNS);
            let last = COLUMNS.min(first + end - cell);
            if last - first == COLUMNS {
                // A constant length lets the compiler unroll the loop.
                self.render_cells(line, 0..COLUMNS, screen, pixels);
            } else {
                self.render_cells(line, first..last, screen, pixels);
            }
            cell += last - first;
        }
    }

    #[inline(always)]
    fn render_cells(
        &mut self,
        line: usize,
        columns: Range<usize>,
        screen: &Screen,
        pixels: &mut Pixels,
    ) {
        let colours = &COLOURS[usize::from(self.flash_inverted())];
        let is_cache_valid = self.uncached_frame_count == 0;
        let bitmap = &screen[bitmap_offset(line)..][columns.clone()];
        let attributes = &screen[attribute_offset(line)..][columns.clone()];
        let line_cache = &mut self.line_cache[line];
        let cached_bitmap = &mut line_cache.bitmap[columns.clone()];
        let cached_attributes = &mut line_cache.attributes[columns.clone()];
        if is_cache_valid && bitmap == cached_bitmap && attributes == cached_attributes {
            return;
        }
        cached_bitmap.copy_from_slice(bitmap);
        cached_attributes.copy_from_slice(attributes);

        let (cells, _) = pixels[DISPLAY_TOP + line][DISPLAY_LEFT..].as_chunks_mut();
        for ((cell, &byte), &attribute) in cells[columns].iter_mut().zip(bitmap).zip(attributes) {
            let Colours {
                paper,
                ink_xor_paper,
            } = colours[usize::from(attribute)];
            *cell = (paper ^ ink_xor_paper & INK_MASKS[usize::from(byte)]).to_le_bytes();
        }
    }
}
