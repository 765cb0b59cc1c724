//! Reads the screen back as text.

use alloc::string::String;
use core::array::from_fn;

use beamcheck_ula::{attribute_offset, bitmap_offset};

use super::firmware::FONT;
use super::firmware::variables::CHARS;
use super::memory::{Memory, Page, RAM};
use crate::text_reader::{Bitmap, GlyphSet};

/// The visible text in the ROM's font, the one that CHARS points to, and those that `used_fonts`
/// gives as earlier values of CHARS.
pub fn read(memory: &Memory, used_fonts: &[u16]) -> String {
    // Text stays on the screen when the ROM that has the font is paged out.
    let byte = |address: u16| match address {
        ..RAM => memory.page(Page::BasicRom)[usize::from(address)],
        _ => memory.read(address),
    };
    let current_font = u16::from_le_bytes([byte(CHARS), byte(CHARS + 1)]);
    let mut glyphs = GlyphSet::new(8);
    for font in [FONT - 0x100, current_font].iter().chain(used_fonts) {
        glyphs.add_font((b' '..0x80).map(|code| {
            let start = font.wrapping_add(8 * u16::from(code));
            let glyph = from_fn(|row| byte(start.wrapping_add(row as u16)));
            (to_character(code), glyph)
        }));
    }
    let screen = memory.screen();
    let visible: Bitmap = from_fn(|line| {
        from_fn(|column| {
            let attribute = screen[attribute_offset(line) + column];
            let is_hidden = attribute & 7 == attribute >> 3 & 7;
            screen[bitmap_offset(line) + column] * u8::from(!is_hidden)
        })
    });
    glyphs.format(&glyphs.find_all(&visible), 32)
}

/// The Spectrum's character set is ASCII but for these two and the shape of `^`.
fn to_character(code: u8) -> char {
    match code {
        0x60 => '£',
        0x7F => '©',
        _ => code.into(),
    }
}
