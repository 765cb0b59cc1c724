//! Reading the display back as text.

use beamcheck_machines::font::glyph;
use rstest::rstest;

use crate::fixture::EINSTEIN;
use crate::machine_ext::MachineExt;

/// Source that writes `bytes` to VRAM, or with an address from `$8000` to a register.
fn write_video(address: u16, bytes: &[u8]) -> String {
    let write = |(address, byte)| format!("ld bc,{address}; ld a,{byte}; rst 8; db $C3;");
    (address..).zip(bytes).map(write).collect()
}

fn set_register(number: u8, value: u8) -> String {
    format!(
        "ld a,{value}; out (9),a; ld a,{}; out (9),a;",
        0x80 | number
    )
}

fn read_rows(source: &str) -> String {
    EINSTEIN.run(&format!("{source} ds 8")).rows()
}

#[rstest]
#[case::unchanged(String::new(), "0:Hi")]
#[case::blanked(set_register(1, 0x80), "")]
#[case::multicolour(set_register(1, 0xC8), "")]
#[case::other_patterns(set_register(4, 0x07), "")]
#[case::names_changed(write_video(0x3800, &[9, 9]), "")]
#[case::patterns_overwritten(write_video(0, &[0; 8]), "")]
#[case::ink_equal_to_the_backdrop(set_register(7, 0xFF), "")]
#[case::ink_equal_to_paper(write_video(0x2000, &[0x66; 16]), "")]
#[case::only_the_ascii_copy_changed(write_video(0x3C00, b"No"), "0:Hi")]
#[case::under_a_sprite(
    set_register(1, 0xC1) + &write_video(0x1808, &[0xFF; 8]) + &write_video(0x3B00, &[255, 0, 1, 6]),
    ""
)]
#[case::touched_by_a_sprite(write_video(0x1808, &[0xFF]) + &write_video(0x3B00, &[255, 0, 1, 6]), "0:Hi")]
fn printed_text_is_read_while_it_is_displayed(#[case] change: String, #[case] expected: &str) {
    assert_eq!(
        read_rows(&format!("rst 8; db $CF,'H','i'+128; {change}")),
        expected
    );
}

#[rstest]
#[case::bitmap_cells(write_video(0x0128, b"GO 7".map(glyph).as_flattened()))]
#[case::graphics_1(
    set_register(0, 0) + &set_register(3, 0x80) + &write_video(0x3800, &[0; 128]) + &write_video(0x3825, b"GO 7")
        + &write_video(0x2000, &[0x00, 0, 0, 0, 0, 0, 0xF1, 0, 0xF1, 0xF1, 0, 0, 0, 0, 0, 0])
)]
#[case::text_mode(set_register(0, 0) + &set_register(1, 0xD0) + &write_video(0x3805, b"GO 7"))]
#[case::sprites(write_video(0x3B00, &[50, 21, b'G', 1, 50, 29, b'O', 1, 50, 45, b'7', 1, 0xD0]))]
fn text_that_a_program_draws_with_the_font_is_read(#[case] source: String) {
    assert!(!read_rows("").contains("GO 7"));
    let rows = read_rows(&source);
    assert!(rows.contains("GO 7"), "{rows}");
}

/// Graphics I with a bold font at `$0000`, which is not the MOS's, and `GO 7` at row 1, column 5.
fn show_own_font() -> String {
    let embolden = |code| glyph(code).map(|row| row | row >> 1);
    let font = Vec::from_iter((b'0'..=b'Z').flat_map(embolden));
    [
        set_register(0, 0) + &set_register(3, 0x80) + &set_register(4, 0),
        write_video(0x0180, &font),
        write_video(0x3820, b"     GO 7                       "),
        write_video(0x3800, &[b' '; 32]),
    ]
    .concat()
}

#[rstest]
#[case::displayed(String::new(), Some("     GO 7"))]
#[case::blank_glyph(write_video(8 * 0x37, &[0; 8]), Some("     GO"))]
#[case::glyph_of_another_character(write_video(8 * 0x37, &glyph(b'3')), Some("     GO 3"))]
#[case::digits_in_the_backdrops_colour(write_video(0x2006, &[0x44]), Some("     GO"))]
#[case::blanked(set_register(1, 0x80), None)]
#[case::not_in_ascii_order(write_video(8 * 0x20, &[0x81; 8]), None)]
#[case::tiles_that_repeat(write_video(8 * 0x41, &[0x55; 16]), None)]
fn an_unknown_font_is_read_from_the_name_table(
    #[case] change: String,
    #[case] expected: Option<&str>,
) {
    let fixture = EINSTEIN.run(&format!("{} {change} ds 8", show_own_font()));
    let text = fixture.screen_text();
    let mut rows = text.lines().map(str::trim_end);
    assert_eq!(rows.nth(1), Some(expected.unwrap_or_default()));
    // Row 2 has the names 64 to 95 of the MOS's bitmap layout.
    assert!(!text.contains("ABC"), "{text}");
}
