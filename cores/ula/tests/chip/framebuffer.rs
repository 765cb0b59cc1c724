//! Tests the lazy renderer against a per-pixel, per-tick reference model.

use beamcheck_ula::{
    DISPLAY_LEFT, DISPLAY_TOP, HEIGHT, PALETTE, Screen, Tick, Ula, Variant, WIDTH,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

const LINE: i32 = 224;

/// A variant's published timing, in T-states.
#[derive(Clone, Copy, Debug)]
struct Raster {
    variant: Variant,
    line: i32,
    frame: i32,
    first_fetch: i32,
}

const RASTERS: [Raster; 2] = [
    Raster {
        variant: Variant::Spectrum48,
        line: LINE,
        frame: 69_888,
        first_fetch: 14_338,
    },
    Raster {
        variant: Variant::Spectrum128,
        line: 228,
        frame: 70_908,
        first_fetch: 14_364,
    },
];

#[derive(Clone, Copy, Debug)]
enum Action {
    Write(u16, u8),
    Output(u8),
}

/// The actions of one frame, in order of time.
type Script = Vec<(i32, Action)>;

fn script(raster: Raster) -> impl Strategy<Value = Script> {
    let anywhere = (0..raster.frame, 0..0x4000u16, any::<u8>())
        .prop_map(|(tick, offset, value)| (tick, Action::Write(offset, value)));
    let by_the_beam = (0..192, 0..32, -12..12, any::<bool>(), any::<u8>()).prop_map(
        move |(y, column, lead, attribute, value)| {
            let offset = <[usize; 2]>::from(offsets(y, column))[usize::from(attribute)];
            let tick = raster.first_fetch + y * raster.line + column * 4 + lead;
            (tick, Action::Write(offset as u16, value))
        },
    );
    let output =
        (0..raster.frame, any::<u8>()).prop_map(|(tick, value)| (tick, Action::Output(value)));
    let action = prop_oneof![anywhere, by_the_beam, output];
    // Frames without writes exercise the line cache.
    prop_oneof![vec(action.clone(), 0..3), vec(action, 0..400)].prop_map(|mut script| {
        script.sort_by_key(|&(tick, _)| tick);
        script
    })
}

/// The bitmap byte and the attribute of a cell on a display line.
fn offsets(y: i32, column: i32) -> (usize, usize) {
    let bitmap = y / 64 * 2048 + y % 8 * 256 + y % 64 / 8 * 32 + column;
    (bitmap as usize, (6144 + y / 8 * 32 + column) as usize)
}

fn model_frame(
    raster: Raster,
    script: &Script,
    screen: &mut Screen,
    border: &mut u8,
    flash: bool,
) -> Vec<u8> {
    let mut pixels = vec![0; WIDTH * HEIGHT];
    let mut set =
        |x: i32, y: i32, colour| pixels[(y + 48) as usize * WIDTH + (x + 48) as usize] = colour;
    let mut actions = script.iter().peekable();
    for tick in 0..raster.frame {
        while let Some((_, action)) = actions.next_if(|(due, _)| *due == tick) {
            match *action {
                Action::Write(offset, value) if offset < 6912 => {
                    screen[usize::from(offset)] = value
                }
                Action::Write(..) => {}
                Action::Output(value) => *border = value & 7,
            }
        }
        let since = tick - (raster.first_fetch + 1) + 24;
        let (left, y) = (
            since.rem_euclid(raster.line) * 2 - 48,
            since.div_euclid(raster.line),
        );
        let inside = (0..256).contains(&left) && (0..192).contains(&y);
        if left % 8 == 0 && left < 304 && (-48..248).contains(&y) && !inside {
            (left..left + 8).for_each(|x| set(x, y, *border));
        }
        let since = tick - raster.first_fetch;
        let (left, y) = (
            since.rem_euclid(raster.line) * 2,
            since.div_euclid(raster.line),
        );
        if left % 16 == 0 && left < 256 && (0..192).contains(&y) {
            for x in left..left + 16 {
                let (bitmap, attribute) = offsets(y, x / 8);
                let (byte, attribute) = (screen[bitmap], screen[attribute]);
                let is_ink = (byte << (x % 8) >= 0x80) != (flash && attribute >= 0x80);
                let colour = if is_ink { attribute } else { attribute >> 3 } & 7;
                let bright = attribute & 0x40 != 0 && colour != 0;
                set(x, y, colour + 8 * u8::from(bright));
            }
        }
    }
    pixels
}

/// Runs a frame as a machine would, and also calls `run_to` every `step` T-states.
fn play_frame(ula: &mut Ula, script: &Script, screen: &mut Screen, step: usize) {
    let mut cuts = (0..ula.variant().frame_length()).step_by(step).peekable();
    for &(tick, action) in script {
        while let Some(cut) = cuts.next_if(|&cut| cut <= tick) {
            ula.run_to(Tick(cut), screen);
        }
        match action {
            Action::Write(offset, value) => {
                if ula.has_pending_read(Tick(tick), offset) {
                    ula.run_to(Tick(tick), screen);
                }
                if let Some(byte) = screen.get_mut(usize::from(offset)) {
                    *byte = value;
                }
            }
            Action::Output(value) => ula.output(Tick(tick), value),
        }
    }
    cuts.for_each(|cut| ula.run_to(Tick(cut), screen));
    ula.end_frame(screen);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_time_partition_matches_the_per_cycle_model(
        initial in vec(any::<u8>(), 6912),
        (raster, scripts) in proptest::sample::select(&RASTERS[..])
            .prop_flat_map(|raster| (Just(raster), vec(script(raster), 4))),
        step in 2..3000usize,
    ) {
        let initial = Screen::try_from(initial).unwrap();
        let mut ulas = [raster.frame as usize, step, 1]
            .map(|step| (Ula::new(raster.variant, 7), initial, step));
        // The scripts then straddle the change of FLASH phase.
        for (ula, ..) in &mut ulas {
            (0..14).for_each(|_| ula.end_frame(&initial));
        }
        let (mut screen, mut border) = (initial, 7);
        for (frame, script) in (14..).zip(&scripts) {
            let expected = model_frame(raster, script, &mut screen, &mut border, frame >= 16);
            for (ula, screen, step) in &mut ulas {
                play_frame(ula, script, screen, *step);
                prop_assert!(ula.pixels() == expected, "frame {frame} in steps of {step}");
                prop_assert_eq!(ula.border(), border);
            }
            prop_assert!(ulas[0].0 == ulas[1].0 && ulas[0].0 == ulas[2].0);
        }
    }
}

#[test]
fn flash_changes_every_16_frames() {
    let (mut ula, screen) = (Ula::new(Variant::Spectrum48, 0), [0xD1; 6912]);
    for frame in 0..300 {
        let inverted = frame / 16 % 2 == 1;
        assert_eq!(ula.flash_inverted(), inverted);
        ula.end_frame(&screen);
        let corner = ula.pixels()[DISPLAY_TOP * WIDTH + DISPLAY_LEFT];
        assert_eq!(corner, if inverted { 10 } else { 9 }, "frame {frame}");
    }
}

#[rstest]
#[case::ahead_of_the_beam(14338 + LINE, 0x0100, false)]
#[case::just_behind_it(14339 + LINE, 0x0100, true)]
#[case::already_drawn(30000, 0x0000, false)]
#[case::attribute_with_lines_to_come(30000, 0x1800, true)]
#[case::attribute_ahead_of_the_beam(14338 + 8 * LINE, 0x1820, false)]
#[case::past_the_screen(60000, 0x1B00, false)]
fn read_is_pending_only_between_fetch_and_render(
    #[case] now: i32,
    #[case] offset: u16,
    #[case] owed: bool,
) {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    ula.run_to(Tick(14459), &[0; 6912]);
    assert_eq!(ula.has_pending_read(Tick(now), offset), owed);
}

#[test]
fn last_burst_of_a_line_is_pending_until_it_starts() {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    ula.run_to(Tick(14458), &[0; 6912]);
    assert!(ula.has_pending_read(Tick(14459), 31));
}

#[rstest]
#[case::border(14339 - 48 * LINE - 24, 1)]
#[case::display(14338, 2)]
fn nothing_is_drawn_ahead_of_the_beam(#[case] first: i32, #[case] colour: u8) {
    let mut ula = Ula::new(Variant::Spectrum48, 1);
    for t_states in [16, 40] {
        ula.run_to(Tick(first + t_states), &[0x12; 6912]);
        let drawn = ula.pixels().iter().filter(|&&pixel| pixel == colour);
        assert_eq!(drawn.count() as i32, 2 * t_states);
    }
}

#[test]
fn the_palette_has_green_red_and_blue_bits() {
    let shades = [1, 2, 4, 8, 14].map(|colour| PALETTE[colour]);
    let expected = [
        [0, 0, 0xD7],
        [0xD7, 0, 0],
        [0, 0xD7, 0],
        [0; 3],
        [0xFF, 0xFF, 0],
    ];
    assert_eq!(shades, expected);
}

#[test]
fn still_frame_is_complete_and_keeps_the_beam_position() {
    let corners = |ula: &Ula| {
        let rows = [0, DISPLAY_TOP, DISPLAY_TOP + 191, HEIGHT - 1];
        rows.map(|y| ula.pixels()[y * WIDTH + DISPLAY_LEFT])
    };
    let mut ula = Ula::new(Variant::Spectrum48, 1);
    ula.run_to(Tick(30_000), &[0x12; 6912]);
    ula.output(Tick(30_000), 3);
    ula.render_still_frame(&[0x24; 6912]);
    assert_eq!(corners(&ula), [3, 4, 4, 3]);
    ula.output(Tick(30_000), 5);
    ula.end_frame(&[0x36; 6912]);
    assert_eq!(corners(&ula), [3, 4, 6, 5]);
}
