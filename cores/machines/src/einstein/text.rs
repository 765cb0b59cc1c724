//! Reads the display back as text, whether the MOS or the program drew it.

use alloc::string::String;
use alloc::vec::Vec;

use beamcheck_tms9918::{DISPLAY_HEIGHT, Foreground, NameRow, Vdp};

use super::firmware::{COLUMNS, FONT, GLYPH_WIDTH};
use super::state::Font;
use crate::text_reader::GlyphSet;

/// Characters whose shapes differ between fonts less than they do from each other.
const SIMILAR_CHARACTERS: [&str; 3] = ["0O", "1Il|", "5S"];

/// The font with which the MOS prints.
pub fn current_font(vdp: &Vdp) -> Font {
    let (glyphs, _) = vdp.vram()[usize::from(FONT)..].as_chunks();
    core::array::from_fn(|code| glyphs[code])
}

/// The visible text in `boot_font` or in the current font. Sprites are read in `boot_font` alone,
/// because their patterns share the current font's memory. A row in another font is read from the
/// name table.
pub fn read(vdp: &Vdp, boot_font: &Font) -> String {
    let mut glyphs = GlyphSet::new(GLYPH_WIDTH);
    let add_font = |glyphs: &mut GlyphSet, font: Font| {
        glyphs.add_font((b' '..=b'~').map(|code| (code.into(), font[usize::from(code)])));
    };
    let foreground = vdp.foreground();
    add_font(&mut glyphs, *boot_font);
    let mut on_sprites = glyphs.find_all(&foreground.sprites);
    let name_rows = (0..DISPLAY_HEIGHT / 8).map(|row| read_names(vdp, row, &foreground, &glyphs));
    let name_rows = Vec::from_iter(name_rows);
    // A program may have put another table, such as its names, where the MOS keeps its font.
    let font = current_font(vdp);
    if font[usize::from(b' ')] == [0; 8] {
        add_font(&mut glyphs, font);
    }
    let mut matches = glyphs.find_all(&foreground.patterns);
    matches.retain(|&(top, left), _| {
        let is_read_by_name = top % 8 == 0 && name_rows[top / 8].is_some();
        !is_read_by_name && is_visible(&foreground, top, left, GLYPH_WIDTH)
    });
    matches.append(&mut on_sprites);
    let mut text = String::new();
    for (row, line) in glyphs.format(&matches, COLUMNS.into()).lines().enumerate() {
        let names = name_rows.get(row).and_then(Option::as_deref);
        text.extend([names.unwrap_or(line), "\n"]);
    }
    text
}

/// Whether any pixel of the pattern in a cell of 8 lines is displayed.
fn is_visible(foreground: &Foreground, top: usize, left: usize, width: usize) -> bool {
    let mut pixels = (top..top + 8).flat_map(|y| (left..left + width).map(move |x| (y, x)));
    pixels.any(|(y, x)| {
        let uncovered = foreground.patterns[y][x / 8] & !foreground.covered[y][x / 8];
        uncovered << (x % 8) & 0x80 != 0
    })
}

/// Whether the patterns are a font in ASCII order: the space is blank, and the capitals are 26
/// different shapes. A row of consecutive names is part of a bitmap instead.
fn has_ascii_font(name_row: &NameRow<'_>) -> bool {
    let NameRow {
        names, patterns, ..
    } = name_row;
    let capitals = &patterns[usize::from(b'A')..=usize::from(b'Z')];
    let is_new =
        |index: usize| capitals[index] != [0; 8] && !capitals[..index].contains(&capitals[index]);
    let is_bitmap = names
        .windows(2)
        .all(|pair| pair[1] == pair[0].wrapping_add(1));
    patterns[usize::from(b' ')] == [0; 8] && (0..capitals.len()).all(is_new) && !is_bitmap
}

/// The names of a row as ASCII, if it shows a letter or digit that is not one of the `known` glyphs.
fn read_names(vdp: &Vdp, row: usize, foreground: &Foreground, known: &GlyphSet) -> Option<String> {
    let name_row = Some(vdp.read_name_row(row)).filter(has_ascii_font)?;
    let (width, mut has_unknown_glyph) = (name_row.cell_width, false);
    let characters = name_row.names.iter().enumerate().map(|(column, &name)| {
        if !name.is_ascii_graphic() || !is_visible(foreground, 8 * row, column * width, width) {
            return ' ';
        }
        let character = char::from(name);
        let is_similar = |other| {
            (SIMILAR_CHARACTERS.iter()).any(|set| set.contains(character) && set.contains(other))
        };
        match known.recognise(name_row.patterns[usize::from(name)]) {
            Some(shown) if shown.is_ascii_alphanumeric() && !is_similar(shown) => shown,
            shown => {
                has_unknown_glyph |= character.is_ascii_alphanumeric() && shown != Some(character);
                character
            }
        }
    });
    Some(String::from_iter(characters)).filter(|_| has_unknown_glyph)
}
