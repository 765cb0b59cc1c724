//! Reads text from a 256x192 display by matching its pixels against fonts.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

const WIDTH: usize = 256;
const HEIGHT: usize = 192;
const GLYPH_HEIGHT: usize = 8;

/// A bit for each pixel, with the leftmost of a byte in bit 7.
pub type Bitmap = [[u8; WIDTH / 8]; HEIGHT];
/// The rows of a character, top first.
pub type Glyph = [u8; GLYPH_HEIGHT];

/// Glyphs of one width, and the characters that they show.
pub struct GlyphSet {
    width: usize,
    characters: BTreeMap<u64, char>,
}

impl GlyphSet {
    /// A set with no glyphs. `width` is at most 8 pixels.
    pub fn new(width: usize) -> Self {
        Self {
            width,
            characters: BTreeMap::new(),
        }
    }

    /// Adds `glyphs`, plain and inverted. The first meaning of a shape is kept.
    pub fn add_font(&mut self, glyphs: impl Iterator<Item = (char, Glyph)> + Clone) {
        let mask = self.mask();
        for inversion in [0, mask] {
            for (character, glyph) in glyphs.clone() {
                let shape = u64::from_be_bytes(glyph) & mask ^ inversion;
                if character != ' ' && shape != 0 && shape != mask {
                    self.characters.entry(shape).or_insert(character);
                }
            }
        }
    }

    fn mask(&self) -> u64 {
        u64::from_be_bytes([0xFF << (8 - self.width); GLYPH_HEIGHT])
    }

    /// The character that `glyph` shows.
    pub fn recognise(&self, glyph: Glyph) -> Option<char> {
        (self
            .characters
            .get(&(u64::from_be_bytes(glyph) & self.mask())))
        .copied()
    }

    /// Every glyph in `bitmap`, at any pixel position, by its top line and then its left column.
    pub fn find_all(&self, bitmap: &Bitmap) -> Matches {
        let (mut matches, mask) = (Matches::new(), self.mask());
        for x in 0..=WIDTH - self.width {
            let mut window = 0_u64;
            for (line, bytes) in bitmap.iter().enumerate() {
                let pair = [bytes[x / 8], bytes.get(x / 8 + 1).copied().unwrap_or(0)];
                window = window << 8 | u64::from(u16::from_be_bytes(pair) << (x % 8) >> 8);
                if window != 0
                    && let Some(y) = line.checked_sub(GLYPH_HEIGHT - 1)
                    && let Some(&character) = self.characters.get(&(window & mask))
                {
                    matches.insert((y, x), character);
                }
            }
        }
        matches
    }

    /// A line for each of the 24 rows of `column_count` cells, and then one for each pixel line
    /// that has a letter or digit off that grid.
    pub fn format(&self, matches: &Matches, column_count: usize) -> String {
        let mut text = String::new();
        for y in (0..HEIGHT).step_by(GLYPH_HEIGHT) {
            let cell = |column| matches.get(&(y, column * self.width)).unwrap_or(&' ');
            text.extend((0..column_count).map(cell));
            text.push('\n');
        }

        let is_on_grid = |(y, x): (usize, usize)| {
            y % GLYPH_HEIGHT == 0 && x % self.width == 0 && x / self.width < column_count
        };
        // Part of a glyph can match another, such as `-` in `E`, so the likelier one is kept.
        let priority =
            |position, character: char| (character.is_ascii_alphanumeric(), is_on_grid(position));
        let distinct = Vec::from_iter(matches.iter().filter(|&(&(y, x), &character)| {
            let left = x.saturating_sub(self.width - 1);
            !(y.saturating_sub(GLYPH_HEIGHT - 1)..y + GLYPH_HEIGHT)
                .flat_map(|line| matches.range((line, left)..(line, x + self.width)))
                .any(|(&position, &other)| priority(position, other) > priority((y, x), character))
        }));
        for line in distinct.chunk_by(|(one, _), (other, _)| one.0 == other.0) {
            let is_new = |&(&position, &character): &(_, &char)| {
                priority(position, character) == (true, false)
            };
            if line.iter().any(is_new) {
                let gaps = line.windows(2).map(|pair| pair[1].0.1 - pair[0].0.1);
                // A narrow font may also be set in cells of 8 pixels.
                let is_wide = gaps.clone().any(|gap| gap == 8);
                let pitch = if is_wide { 8 } else { self.width };
                for (gap, &(_, &character)) in [0].into_iter().chain(gaps).zip(line) {
                    text.extend((1..(gap + pitch / 2) / pitch).map(|_| ' '));
                    text.push(character);
                }
                text.push('\n');
            }
        }
        text
    }
}

/// Characters by the line and column of their top left pixel.
pub type Matches = BTreeMap<(usize, usize), char>;
