//! The modes, the border, and the dot on which each write shows.

use beamcheck_vic2::{DISPLAY_LEFT, VideoStandard, WIDTH};
use rstest::rstest;

use crate::{BACKGROUND, BITMAP, CHARACTERS, Fixture, MATRIX, at};

/// Every cell has code $9C and the given colour. Each byte of graphics is `bits`.
fn create_filled(bits: u8, colour: u8) -> Fixture {
    let mut fixture = Fixture::new();
    fixture.ram[MATRIX..][..1000].fill(0x9C);
    fixture.ram[CHARACTERS..][..0x800].fill(bits);
    fixture.ram[BITMAP..][..8000].fill(bits);
    fixture.colour.fill(colour);
    fixture
}

/// The first X that the cycle after a write in `cycle` draws.
fn x_after(cycle: u64) -> usize {
    24 + (cycle as usize - 17) * 8
}

#[rstest]
#[case::text(0x1B, 0x08, 13, "666dd6dd")]
#[case::multicolour_text(0x1B, 0x18, 13, "66223355")]
#[case::multicolour_text_with_a_dark_colour(0x1B, 0x18, 5, "66655655")]
#[case::bitmap(0x3B, 0x08, 13, "ccc99c99")]
#[case::multicolour_bitmap(0x3B, 0x18, 5, "6699cc55")]
#[case::extended_colour(0x5B, 0x08, 13, "333dd3dd")]
#[case::invalid_text(0x5B, 0x18, 13, "00000000")]
#[case::invalid_bitmap(0x7B, 0x08, 13, "00000000")]
#[case::invalid_multicolour_bitmap(0x7B, 0x18, 13, "00000000")]
fn each_mode_renders_its_colours(
    #[case] d011: u8,
    #[case] d016: u8,
    #[case] colour: u8,
    #[case] cell: &str,
) {
    let mut fixture = create_filled(0b0001_1011, colour);
    let pointers = if d011 & 0x20 == 0 { 0x12 } else { 0x18 };
    fixture.set(&[(0x11, d011), (0x16, d016), (0x18, pointers)]);
    assert_eq!(fixture.pixels(100, 24, 320), cell.repeat(40));
}

#[rstest]
#[case::text(0x1B, 0x12, CHARACTERS + 0xC1 * 8 + 5)]
#[case::extended_colour(0x5B, 0x12, CHARACTERS + 8 + 5)]
#[case::bitmap(0x3B, 0x18, BITMAP + 83 * 8 + 5)]
fn a_byte_comes_from_its_own_address(#[case] d011: u8, #[case] d018: u8, #[case] address: usize) {
    let mut fixture = Fixture::new();
    fixture.set(&[(0x11, d011), (0x18, d018)]);
    (fixture.ram[MATRIX + 83], fixture.ram[address]) = (0xC1, 0xF0);
    let pixels = fixture.pixels(51 + 21, 24 + 3 * 8, 8);
    assert_ne!(pixels[..4], pixels[4..]);
    assert_eq!(fixture.pixels(51 + 20, 24 + 3 * 8, 4), pixels[4..]);
}

#[test]
fn the_character_rom_hides_4k() {
    let mut fixture = Fixture::new();
    fixture.rom = Some(Box::new([0xF0; _]));
    fixture.set(&[(0x11, 0x3B), (0x18, 0x10)]);
    fixture.ram[MATRIX..][..1000].fill(0x12);
    assert_eq!(
        fixture.pixels(51 + 12 * 8, 24 + 31 * 8, 16),
        "2222222211112222"
    );
}

#[test]
fn the_idle_state_shows_the_last_byte_in_black() {
    let mut fixture = Fixture::new();
    (fixture.ram[0x3FFF], fixture.ram[0x39FF]) = (0xF0, 0x0F);
    fixture.set(&[(0x11, 0x1F)]);
    fixture.write(at(53, 1), 0x11, 0x5F);
    assert_eq!(fixture.pixels(52, 24, 8), "00006666");
    assert_eq!(fixture.pixels(53, 24, 8), "66660000");
}

#[rstest]
fn x_scroll_delays_the_graphics(#[values(0, 1, 7)] scroll: usize) {
    let mut fixture = create_filled(0x80, 1);
    fixture.set(&[(0x16, 0x08 | scroll as u8)]);
    let expected = "6".repeat(scroll) + &"16666666".repeat(40);
    assert_eq!(fixture.pixels(100, 24, 320), expected[..320]);
}

#[rstest]
#[case(0x1B, 0x08, 24..344, 51..251)]
#[case(0x13, 0x00, 31..335, 55..247)]
fn display_window_follows_rsel_and_csel(
    #[case] d011: u8,
    #[case] d016: u8,
    #[case] across: std::ops::Range<usize>,
    #[case] down: std::ops::Range<usize>,
) {
    let mut fixture = Fixture::new();
    fixture.set(&[(0x11, d011), (0x16, d016)]);
    for line in 16..288 {
        let colour = |x| {
            if across.contains(&x) && down.contains(&line) {
                '6'
            } else {
                'e'
            }
        };
        assert_eq!(
            fixture.pixels(line, 0, 376),
            String::from_iter((0..376).map(colour))
        );
    }
}

#[test]
fn display_origin_matches_constants() {
    let mut fixture = Fixture::new();
    fixture.run_to(at(60, 1));
    let corner = fixture.vic.pixels().iter().position(|&it| it == BACKGROUND);
    assert_eq!(
        corner,
        Some(VideoStandard::Pal.display_top() * WIDTH + DISPLAY_LEFT)
    );
}

#[test]
fn equality_compares_framebuffers() {
    let [first, second] = [0x00, 0xFF].map(|bits| {
        let mut fixture = create_filled(bits, 1);
        fixture.run_to(at(300, 1));
        fixture.vic
    });
    assert!(first != second);
}

#[test]
fn without_den_the_border_never_opens() {
    let mut fixture = Fixture::new();
    fixture.set(&[(0x11, 0x0B)]);
    assert_eq!(fixture.pixels(100, 0, 376), "e".repeat(376));
}

#[rstest]
#[case(55, "e")]
#[case(56, "6")]
#[case(57, "e")]
fn narrowing_in_cycle_56_opens_the_side_border(#[case] cycle: u64, #[case] colour: &str) {
    let mut fixture = Fixture::new();
    fixture.write(at(100, cycle), 0x16, 0x00);
    fixture.write(at(100, 62), 0x16, 0x08);
    assert_eq!(fixture.pixels(100, 344, 32), colour.repeat(32));
    assert_eq!(fixture.pixels(101, 0, 24), colour.repeat(24));
    assert_eq!(fixture.pixels(101, 344, 32), "e".repeat(32));
}

#[rstest]
#[case(247, 62, "e")]
#[case(247, 63, "6")]
#[case(250, 63, "6")]
#[case(251, 1, "e")]
fn dropping_rsel_late_opens_the_lower_border(
    #[case] line: u64,
    #[case] cycle: u64,
    #[case] colour: &str,
) {
    let mut fixture = Fixture::new();
    fixture.write(at(line, cycle), 0x11, 0x13);
    assert_eq!(fixture.pixels(270, 100, 1), colour);
}

#[rstest]
#[case(16, "e")]
#[case(17, "6")]
fn the_lower_edge_is_compared_again_at_the_left_edge(#[case] cycle: u64, #[case] colour: &str) {
    let mut fixture = Fixture::new();
    fixture.write(at(247, cycle), 0x11, 0x13);
    assert_eq!(fixture.pixels(247, 100, 1), colour);
    assert_eq!(fixture.pixels(248, 100, 1), "e");
}

#[rstest]
#[case::background(0x1B, 0x08, 0x00, (0x21, 7), "6777777777777777")]
#[case::ecm_rises(0x1B, 0x08, 0x00, (0x11, 0x5B), "6666333333333333")]
#[case::ecm_falls(0x5B, 0x08, 0x00, (0x11, 0x1B), "3333336666666666")]
#[case::bmm_rises(0x1B, 0x08, 0x00, (0x11, 0x3B), "6666cccccccccccc")]
#[case::both_fall(0x7B, 0x08, 0x00, (0x11, 0x1B), "0000066666666666")]
#[case::mcm_rises(0x1B, 0x08, 0xFF, (0x16, 0x18), "dddd333355555555")]
#[case::mcm_falls(0x1B, 0x18, 0x55, (0x16, 0x08), "2222666d6d6d6d6d")]
#[case::x_scroll(0x1B, 0x08, 0x80, (0x16, 0x0A), "d666666666d66666")]
fn write_takes_effect_after_its_dot_delay(
    #[case] d011: u8,
    #[case] d016: u8,
    #[case] bits: u8,
    #[case] write: (u8, u8),
    #[case] expected: &str,
) {
    let mut fixture = create_filled(bits, 13);
    fixture.set(&[(0x11, d011), (0x16, d016)]);
    fixture.write(at(52, 30), write.0, write.1);
    assert_eq!(fixture.pixels(52, x_after(30), 16), expected);
}

#[test]
fn a_new_character_set_shows_two_cells_after_the_write() {
    let mut fixture = create_filled(0xFF, 1);
    fixture.write(at(52, 30), 0x18, 0x14);
    assert_eq!(fixture.pixels(52, x_after(32) - 2, 4), "1166");
}

#[test]
fn delaying_bad_lines_moves_rows_down() {
    let mut fixture = create_filled(0xFF, 1);
    for line in 48..60 {
        fixture.write(at(line, 1), 0x11, 0x18 | ((line + 2) % 8) as u8);
    }
    assert_eq!([60, 61].map(|line| fixture.pixels(line, 24, 1)), ["6", "1"]);
}

#[test]
fn a_forced_bad_line_reads_three_cells_from_the_cpus_bus() {
    let mut fixture = create_filled(0xF0, 1);
    (fixture.ram[CHARACTERS + 0xFF * 8 + 1], fixture.cpu_bus) = (0xFF, 0xA9);
    fixture.write(at(52, 14), 0x11, 0x1C);
    assert_eq!(fixture.pixels(52, 24, 32), "9".repeat(24) + "11116666");
}

#[test]
fn a_late_first_bad_line_shifts_the_screen_and_reads_38ff() {
    let mut fixture = Fixture::new();
    fixture.ram[CHARACTERS + 8..][..8].fill(0xFF);
    (fixture.ram[MATRIX + 40], fixture.ram[0x38FF]) = (1, 0x81);
    fixture.set(&[(0x11, 0x1F)]);
    fixture.write(at(312 + 52, 25), 0x11, 0x1C);
    assert_eq!(fixture.pixels(52, 24 + 9 * 8, 16), "6666666606666660");
    // Line 52 counted only 29 cells, and ended a row. So the next row starts at cell 29.
    assert_eq!(fixture.pixels(60, 24 + 11 * 8 - 1, 10), "6111111116");
}
