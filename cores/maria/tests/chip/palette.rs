//! The colours for viewing, decoded as a television's signal would be encoded.

use beamcheck_maria::PALETTE;

#[test]
fn hue_0_is_an_even_ramp_of_greys() {
    for (brightness, &colour) in (0..16).zip(PALETTE.iter()) {
        assert_eq!(colour, [17 * brightness; 3]);
    }
}

/// Only the middle brightnesses are never clipped.
#[test]
fn the_other_hues_go_round_from_the_colour_burst_in_14_steps() {
    for (hue, brightness) in (1..16).flat_map(|hue| (5..=10).map(move |it| (hue, it))) {
        let [red, green, blue] = PALETTE[hue * 16 + brightness].map(|it| f64::from(it) / 255.0);
        let y = 0.299 * red + 0.587 * green + 0.114 * blue;
        let (u, v) = (0.492 * (blue - y), 0.877 * (red - y));
        let (sin, cos) = (168.7 - 360.0 / 14.0 * (hue - 1) as f64)
            .to_radians()
            .sin_cos();
        let errors = [
            y - 0.06 * (brightness + 1) as f64,
            u - 0.153 * cos,
            v - 0.153 * sin,
        ];
        let is_near = errors.iter().all(|error| error.abs() < 0.005);
        assert!(is_near, "${hue:X}{brightness:X} is off by {errors:?}");
    }
}
