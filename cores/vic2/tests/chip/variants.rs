//! What differs on NTSC, and on the HMOS chips. `differential` and `random` cover every variant.

use beamcheck_vic2::Revision::{self, Hmos, Nmos};
use beamcheck_vic2::VideoStandard::{self, Ntsc, Pal};
use beamcheck_vic2::{Clock, DISPLAY_LEFT, WIDTH};
use rstest::rstest;

use crate::{BACKGROUND, Fixture, SHAPE};

/// The first time that the beam is at this position.
fn find_time(standard: VideoStandard, line: u16, cycle: usize) -> Clock {
    let mut times = (1..=standard.frame_cycles()).map(Clock);
    (times.find(|&time| standard.position(time) == (line, cycle))).unwrap()
}

#[test]
fn an_ntsc_frame_has_263_lines_of_65_cycles_and_starts_at_line_12() {
    let positions = [1, 65, 66, 251 * 65, 251 * 65 + 1, 17_095, 17_096];
    assert_eq!(
        positions.map(|time| Ntsc.position(Clock(time))),
        [
            (12, 1),
            (12, 65),
            (13, 1),
            (262, 65),
            (0, 1),
            (11, 65),
            (12, 1)
        ]
    );
    assert_eq!([1, 2].map(|it| Ntsc.raster(Clock(251 * 65 + it))), [262, 0]);
}

#[test]
fn an_ntsc_image_shows_lines_28_to_11() {
    let mut fixture = Fixture::with_variant((Ntsc, Nmos));
    for (line, colour) in [(28, 1), (29, 2), (0, 3), (11, 4)] {
        fixture.write(find_time(Ntsc, line, 5), 0x20, colour);
    }
    fixture.run_to(Clock(Ntsc.frame_cycles()));
    let pixels = fixture.vic.pixels();
    assert_eq!(pixels.len(), 247 * WIDTH);
    let borders = [0, 1, 234, 235, 245, 246].map(|row| pixels[row * WIDTH]);
    assert_eq!(borders, [1, 2, 2, 3, 3, 4]);
    let corner = pixels.iter().position(|&colour| colour == BACKGROUND);
    assert_eq!(corner, Some(23 * WIDTH + DISPLAY_LEFT));
}

/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritesteal>
#[rstest]
#[case(0, (100, 56), (100, 61))]
#[case(3, (100, 62), (101, 2))]
#[case(7, (101, 5), (101, 10))]
fn an_ntsc_sprite_stalls_the_cpu_for_five_cycles(
    #[case] sprite: u8,
    #[case] start: (u16, usize),
    #[case] end: (u16, usize),
) {
    let mut fixture = Fixture::with_variant((Ntsc, Nmos));
    fixture.set(&[(0x11, 0x0B)]);
    fixture.enable_sprite(sprite, 100, 100);
    let mut times = (1..).map(Clock);
    let stall = times.find(|&time| fixture.wait_for_bus(time) > time);
    assert_eq!(stall.map(|time| Ntsc.position(time)), Some(start));
    assert_eq!(Ntsc.position(fixture.vic.now()), end);
}

/// Whether the second pixel of sprite 0 hits the first of sprite 1, which is at `x`, in their last row.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/spritegap>
#[rstest]
#[case(Pal, &[0x163, 0x17F, 0x1F8])]
#[case(Ntsc, &[0x16B, 0x187, 0x188, 0x189])]
fn sprites_collide_at_the_measured_coordinates(
    #[case] standard: VideoStandard,
    #[case] expected_changes: &[u16],
) {
    let collides = |x: u16| {
        let mut fixture = Fixture::with_variant((standard, Nmos));
        fixture.ram[crate::MATRIX + 0x3F9] += 1;
        (fixture.ram[SHAPE + 60], fixture.ram[SHAPE + 64 + 60]) = (0x40, 0x80);
        fixture.enable_sprite(0, x - 1, 128);
        fixture.enable_sprite(1, x, 128);
        fixture.read(find_time(standard, 144, 20), 0x1E);
        fixture.read(find_time(standard, 160, 20), 0x1E) != 0
    };
    let changes = (0x150..0x200).filter(|&x| collides(x) != collides(x - 1));
    assert_eq!(Vec::from_iter(changes), expected_changes);
}

/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/split-tests/lightpen>
#[rstest]
#[case(Pal, Nmos, [0xBA, 0xBE, 0xC2, 0xC6, 0xCA])]
#[case(Pal, Hmos, [0xB9, 0xBD, 0xC1, 0xC5, 0xC9])]
#[case(Ntsc, Nmos, [0xC2, 0xC2, 0xC6, 0xCA, 0xCE])]
fn the_light_pen_latches_x_at_the_end_of_a_line(
    #[case] standard: VideoStandard,
    #[case] revision: Revision,
    #[case] expected: [u8; 5],
) {
    let latched = [5, 4, 3, 2, 1].map(|distance| {
        let mut fixture = Fixture::with_variant((standard, revision));
        let time = Clock(find_time(standard, 100, 1).0 - distance);
        fixture.run_to(time);
        fixture.vic.set_light_pen(true);
        fixture.read(time + 4, 0x13)
    });
    assert_eq!(latched, expected);
}

#[rstest]
#[case(Nmos, 6, "666")]
#[case(Nmos, 2, "662")]
#[case(Hmos, 6, "6f6")]
#[case(Hmos, 2, "6f2")]
fn an_hmos_chip_draws_a_grey_dot(
    #[case] revision: Revision,
    #[case] colour: u8,
    #[case] expected: &str,
) {
    let mut fixture = Fixture::with_variant((Pal, revision));
    fixture.write(find_time(Pal, 100, 30), 0x21, colour);
    assert_eq!(fixture.pixels(100, 127, 3), expected);
}
