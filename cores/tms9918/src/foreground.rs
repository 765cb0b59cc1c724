//! The display as monochrome bitmaps, for text recognition.

use core::array;

use crate::layout::{Layout, Mode};
use crate::{DISPLAY_HEIGHT, DISPLAY_WIDTH, Vram};

/// A bit for each pixel of the display, with the leftmost of a byte in bit 7.
pub type Bitmap = [[u8; DISPLAY_WIDTH / 8]; DISPLAY_HEIGHT];

/// What a frame would show if the registers and the memory stayed as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreground {
    /// The set bits of the patterns, where their two colours differ. Text mode starts at the left edge.
    pub patterns: Bitmap,
    /// Where a sprite hides the patterns.
    pub covered: Bitmap,
    /// Where a sprite differs in colour from what it hides.
    pub sprites: Bitmap,
}

/// One of the 24 rows of the name table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameRow<'a> {
    /// The name of each cell: 32 of them, or 40 in Text mode.
    pub names: &'a [u8],
    /// The pixels across a cell.
    pub cell_width: usize,
    /// The pattern that each name has in this row.
    pub patterns: [[u8; 8]; 256],
}

impl<'a> NameRow<'a> {
    pub(crate) fn new(layout: &Layout, vram: &'a Vram, row: usize) -> Self {
        let read_byte = |name, index| layout.patterns.on_line(vram, 8 * row, index)(name as u8);
        Self {
            names: get_names(layout, vram, row),
            cell_width: get_cell_width(layout),
            patterns: array::from_fn(|name| array::from_fn(|index| read_byte(name, index))),
        }
    }
}

fn get_names<'a>(layout: &Layout, vram: &'a Vram, row: usize) -> &'a [u8] {
    &vram[layout.names + row * layout.columns()..][..layout.columns()]
}

fn get_cell_width(layout: &Layout) -> usize {
    if layout.has_sprites() { 8 } else { 6 }
}

const END_OF_SPRITES: u8 = 0xD0;
const SPRITES_PER_LINE: usize = 4;
const EARLY_CLOCK: u8 = 0x80;

fn set_pixel(row: &mut [u8], x: usize, is_set: bool) {
    row[x / 8] |= u8::from(is_set) << (7 - x % 8);
}

impl Foreground {
    pub(crate) fn new(layout: &Layout, vram: &Vram) -> Self {
        let blank = [[0; _]; _];
        let mut foreground = Self {
            patterns: blank,
            covered: blank,
            sprites: blank,
        };
        for line in 0..DISPLAY_HEIGHT {
            let colours = foreground.add_patterns(layout, vram, line);
            if layout.has_sprites() {
                foreground.add_sprites(layout, vram, line, &colours);
            }
        }
        foreground
    }

    /// Returns the colour of each pixel of the line's background.
    fn add_patterns(&mut self, layout: &Layout, vram: &Vram, line: usize) -> [u8; DISPLAY_WIDTH] {
        let mut pixels = [0; _];
        let cell_width = get_cell_width(layout);
        for (column, &name) in get_names(layout, vram, line / 8).iter().enumerate() {
            let pattern = layout.patterns.on_line(vram, line, line)(name);
            let colours = match layout.mode {
                Mode::Graphics1 => vram[layout.colours.base + usize::from(name / 8)],
                Mode::Graphics2 => layout.colours.on_line(vram, line, line)(name),
                Mode::Text => layout.text_colours,
                Mode::Blank | Mode::Bars | Mode::Multicolour => 0,
            };
            let [set, clear] = [colours >> 4, colours & 0x0F].map(|colour| match colour {
                0 => layout.text_colours & 0x0F,
                _ => colour,
            });
            for bit in 0..cell_width {
                let (x, is_set) = (column * cell_width + bit, pattern << bit & 0x80 != 0);
                pixels[x] = if is_set { set } else { clear };
                set_pixel(&mut self.patterns[line], x, is_set && set != clear);
            }
        }
        pixels
    }

    fn add_sprites(&mut self, layout: &Layout, vram: &Vram, line: usize, background: &[u8]) {
        let (size, scale) = (layout.sprite_size(), 1 + u8::from(layout.magnified_sprites));
        let (attributes, _) = vram[layout.sprite_attributes..][..128].as_chunks::<4>();
        let row_of = |y: u8| (line as u8).wrapping_sub(y).wrapping_sub(1);
        let on_line = (attributes.iter())
            .take_while(|sprite| sprite[0] != END_OF_SPRITES)
            .filter(|sprite| row_of(sprite[0]) < size)
            .take(SPRITES_PER_LINE);
        let mut pixels = [0; DISPLAY_WIDTH];
        for &[y, left, name, tag] in on_line {
            let name = if layout.large_sprites {
                name & !3
            } else {
                name
            };
            let row =
                layout.sprite_patterns + 8 * usize::from(name) + usize::from(row_of(y) / scale);
            let shift = if tag & EARLY_CLOCK == 0 { 0 } else { 32 };
            for offset in 0..size {
                let bit = usize::from(offset / scale);
                let x = (usize::from(left) + usize::from(offset)).wrapping_sub(shift);
                if vram[row + bit / 8 * 16] << (bit % 8) & 0x80 != 0 && pixels.get(x) == Some(&0) {
                    pixels[x] = tag & 0x0F;
                }
            }
        }
        for (x, &colour) in pixels
            .iter()
            .enumerate()
            .filter(|&(_, &colour)| colour != 0)
        {
            set_pixel(&mut self.covered[line], x, true);
            set_pixel(&mut self.sprites[line], x, colour != background[x]);
        }
    }
}
