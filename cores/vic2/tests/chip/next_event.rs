//! Next-event times. `random` checks that each is a lower bound.

use std::ops::Range;

use beamcheck_vic2::{Clock, FetchMask, Invalidated};
use rstest::rstest;

use crate::{Fixture, SHAPE, at};

#[test]
fn never_exceeds_any_time_and_does_not_overflow() {
    let cycles_in_a_century = 100 * 366 * 86_400 * 1_000_000;
    assert!(Clock::NEVER > Clock(cycles_in_a_century));
    assert!(Clock::NEVER + cycles_in_a_century > Clock::NEVER);
}

#[rstest]
#[case::above_the_display(at(3, 20), at(51, 12))]
#[case::earlier_in_the_line(at(51, 5), at(51, 12))]
#[case::in_its_last_cycle(at(51, 53), at(51, 54))]
#[case::after_it(at(51, 54), at(59, 12))]
#[case::in_the_line_before(at(58, 60), at(59, 12))]
#[case::the_first_that_could_be_bad_in_the_next_frame(at(243, 54), at(312 + 48, 12))]
fn next_stall_finds_bad_line(#[case] now: Clock, #[case] stall: Clock) {
    let mut fixture = Fixture::new();
    fixture.run_to(now);
    assert_eq!(fixture.vic.next_stall(), stall);
}

#[rstest]
#[case::before_line_48(47, Clock::NEVER)]
#[case::after_it(49, at(51, 12))]
fn clearing_den_ends_stalls_only_before_it_is_sampled(#[case] line: u64, #[case] stall: Clock) {
    let mut fixture = Fixture::new();
    fixture.write(at(line, 9), 0x11, 0x0B);
    assert_eq!(fixture.vic.next_stall(), stall);
}

/// With no bad lines, and a sprite whose Y is 100.
fn with_sprite(sprite: u8) -> Fixture {
    let mut fixture = Fixture::new();
    fixture.set(&[(0x11, 0x0B)]);
    fixture.enable_sprite(sprite, 100, 100);
    fixture
}

#[rstest]
#[case::above_it(0, at(10, 1), at(100, 55))]
#[case::late_in_the_line_before(0, at(99, 60), at(100, 55))]
#[case::in_its_line(0, at(100, 30), at(100, 55))]
#[case::once_it_has_started(3, at(100, 55), at(100, 61))]
#[case::within_its_turn(3, at(101, 1), at(101, 2))]
#[case::after_its_turn(3, at(101, 2), at(101, 61))]
#[case::in_the_next_line(7, at(101, 10), at(102, 6))]
#[case::below_it_only_the_frame_is_sure(0, at(130, 1), at(312, 55))]
fn next_stall_finds_sprite_fetch(#[case] sprite: u8, #[case] now: Clock, #[case] stall: Clock) {
    let mut fixture = with_sprite(sprite);
    fixture.run_to(now);
    assert_eq!(fixture.vic.next_stall(), stall);
}

#[rstest]
#[case::in_time_to_start(0, at(90, 55), at(90, 56))]
#[case::too_late_to_start(0, at(90, 56), at(312, 55))]
#[case::while_its_dma_may_yet_end(3, at(110, 15), at(110, 55))]
#[case::once_its_dma_goes_on(3, at(110, 16), at(110, 61))]
fn a_sprite_is_moved_to_the_present_line(
    #[case] sprite: u8,
    #[case] now: Clock,
    #[case] stall: Clock,
) {
    let mut fixture = with_sprite(sprite);
    fixture.write(
        now,
        sprite * 2 + 1,
        fixture.vic.standard().raster(now) as u8,
    );
    assert_eq!(fixture.vic.next_stall(), stall);
}

#[rstest]
#[case::below(100, at(1, 5), at(100, 1))]
#[case::next(100, at(99, 63), at(100, 1))]
#[case::just_met(100, at(100, 1), at(412, 1))]
#[case::above(100, at(200, 63), at(412, 1))]
#[case::line_0_is_looked_for_a_cycle_early(0, at(311, 63), at(312, 1))]
#[case::line_0(0, at(312, 1), at(312, 2))]
#[case::past_the_last_line(312, at(1, 5), Clock::NEVER)]
fn next_interrupt_finds_raster_match(
    #[case] line: u16,
    #[case] now: Clock,
    #[case] interrupt: Clock,
) {
    let mut fixture = Fixture::new();
    fixture.compare_raster_with(line);
    fixture.run_to(now);
    assert_eq!(fixture.vic.next_interrupt(), Clock::NEVER);
    fixture.set(&[(0x1A, 1)]);
    assert_eq!(fixture.vic.next_interrupt(), interrupt);
}

/// The sprites hit each other, and no graphics.
#[rstest]
#[case::disabled(0, at(100, 56), Clock::NEVER)]
#[case::above_the_sprites(4, at(10, 1), at(100, 55))]
#[case::once_they_are_fetched(4, at(100, 56), at(100, 57))]
#[case::once_they_have_collided(4, at(110, 1), Clock::NEVER)]
#[case::with_graphics(2, at(110, 1), at(110, 2))]
#[case::in_their_last_row(2, at(121, 20), at(121, 21))]
#[case::amid_their_last_row(2, at(121, 28), at(121, 29))]
#[case::below_them(2, at(122, 1), at(312, 55))]
fn next_interrupt_bounds_collision(#[case] mask: u8, #[case] now: Clock, #[case] interrupt: Clock) {
    let mut fixture = with_sprite(0);
    fixture.enable_sprite(1, 100, 100);
    fixture.ram[SHAPE..][..63].fill(0xFF);
    fixture.write(now, 0x1A, mask);
    assert_eq!(fixture.vic.next_interrupt(), interrupt);
}

#[rstest]
#[case::high(8, &[false], Clock::NEVER)]
#[case::low(8, &[true], at(5, 6))]
#[case::after_a_pulse(8, &[true, false], at(5, 6))]
#[case::disabled(0, &[true], Clock::NEVER)]
fn next_interrupt_bounds_light_pen(
    #[case] mask: u8,
    #[case] levels: &[bool],
    #[case] interrupt: Clock,
) {
    let mut fixture = Fixture::new();
    fixture.write(at(5, 5), 0x1A, mask);
    for &low in levels {
        fixture.vic.set_light_pen(low);
        assert_eq!(fixture.vic.light_pen_is_low(), low);
    }
    assert_eq!(fixture.vic.next_interrupt(), interrupt);
}

#[rstest]
#[case::text(&[0x1B], 0x12, 0x0800..0x1000, 0..0)]
#[case::high_text(&[0x1B], 0x1C, 0x3000..0x3800, 0..0)]
#[case::low_bitmap(&[0x3B], 0x1A, 0x2800..0x3000, 0x2000..0x4000)]
#[case::bmm_is_slow_to_fall(&[0x3B, 0x1B], 0x14, 0x1000..0x1800, 0..0x2000)]
#[case::bitmap(&[0x3B, 0x3B], 0x10, 0..0x800, 0..0x2000)]
#[case::text_again(&[0x3B, 0x1B, 0x1B], 0x14, 0x1000..0x1800, 0..0)]
fn fetch_mask_covers_graphics_and_three_idle_bytes(
    #[case] d011: &[u8],
    #[case] d018: u8,
    #[case] characters: Range<usize>,
    #[case] bitmap: Range<usize>,
) {
    let mut fixture = Fixture::new();
    fixture.set(&[(0x18, d018)]);
    for (cycle, &value) in (1..).zip(d011) {
        fixture.write(at(5, cycle), 0x11, value);
    }
    let mut expected = FetchMask::default();
    for address in characters.chain(bitmap).chain([0x38FF, 0x39FF, 0x3FFF]) {
        expected.0[address / 0x1000] |= 1 << (address % 0x1000 / 64);
    }
    assert_eq!(fixture.vic.fetch_mask(), expected);
}

#[test]
fn write_invalidates_only_dependent_results() {
    let mut fixture = Fixture::new();
    for register in 0..0x40 {
        let stall = [1, 3, 5, 7, 9, 11, 13, 15, 0x11, 0x15].contains(&register);
        let expected = Invalidated {
            stall,
            interrupt: stall || [0x12, 0x19, 0x1A].contains(&register),
            fetch_mask: [0x11, 0x18].contains(&register),
        };
        let invalidated = fixture
            .with_video_memory(|vic, memory| vic.write(Clock(1), register + 0x40, 0, memory));
        assert_eq!(invalidated, expected, "{register:#x}");
    }
}

#[test]
fn only_latches_need_the_chip_to_catch_up_before_a_read() {
    let mut fixture = Fixture::new();
    let needy = (0..0x40).filter(|&register| {
        fixture
            .vic
            .read_without_catch_up(at(9, 9), register)
            .is_none()
    });
    assert_eq!(Vec::from_iter(needy), [0x13, 0x14, 0x19, 0x1E, 0x1F]);
    assert_eq!(fixture.vic.now(), Clock(0));
}
