//! Colours for viewing. Real consoles differ, and drift as they warm up.

/// Red, green and blue for each colour byte: its high digit is a hue, and its low digit a brightness.
pub static PALETTE: [[u8; 3]; 256] = {
    // Hue 1 is that of the colour burst, and each further hue lags by 25.7 degrees.
    let (cos, sin) = (0.901, 0.434);
    let (mut u, mut v) = (-0.15, 0.03);
    let mut palette = [[0; 3]; 256];
    let mut colour = 0;
    while colour < 256 {
        let brightness = (colour % 16) as f32 / 15.0;
        palette[colour] = if colour < 16 {
            rgb(brightness, 0.0, 0.0)
        } else {
            rgb(0.06 + 0.9 * brightness, u, v)
        };
        colour += 1;
        if colour > 16 && colour % 16 == 0 {
            (u, v) = (u * cos + v * sin, v * cos - u * sin);
        }
    }
    palette
};

/// The casts saturate, which clips colours that a screen cannot show.
const fn rgb(y: f32, u: f32, v: f32) -> [u8; 3] {
    [
        (255.0 * (y + 1.140 * v)) as u8,
        (255.0 * (y - 0.395 * u - 0.581 * v)) as u8,
        (255.0 * (y + 2.032 * u)) as u8,
    ]
}
