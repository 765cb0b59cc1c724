//! An image of the visited states.

use std::ops::RangeInclusive;

use crate::{BoundExpression, Frame};

/// The approximate length of the image's longer side, in pixels.
const SIDE: u64 = 512;
const SHADE_COUNT: u64 = 8;
const WITNESS_COLOUR: u8 = 1;
const FIRST_SHADE: u8 = 2;
/// The background, the witness, and the shades from the start to the greatest depth.
const PALETTE: &[[u8; 3]] = &[
    [0xFF, 0xFF, 0xFF],
    [0xE0, 0x10, 0x10],
    [0xC8, 0xE6, 0xC0],
    [0xA4, 0xD8, 0xB8],
    [0x7C, 0xC8, 0xBE],
    [0x58, 0xB4, 0xC8],
    [0x3C, 0x98, 0xC4],
    [0x2C, 0x78, 0xB4],
    [0x24, 0x58, 0x9C],
    [0x1C, 0x38, 0x7C],
];

/// A state: the values of its first two expressions, and the length of its sequence.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    values: [i64; 2],
    depth: u32,
}

impl Point {
    pub fn new(values: [i64; 2], depth: u64) -> Self {
        let depth = depth.try_into().unwrap_or(u32::MAX);
        Self { values, depth }
    }
}

/// An image of the visited states, shaded by depth.
#[derive(Clone, Debug)]
pub struct Plot {
    /// The image.
    pub image: Frame,
    /// What its axes and colours mean.
    pub caption: String,
}

/// Maps a range of values to cells of whole pixels.
struct Axis {
    range: RangeInclusive<i64>,
    cell_count: u64,
    cell_size: u64,
}

impl Axis {
    fn new(values: impl Iterator<Item = i64> + Clone) -> Option<Self> {
        const MAX_CELL_SIZE: u64 = 16;
        let (min, max) = (values.clone().min()?, values.max()?);
        let cell_count = max.abs_diff(min).saturating_add(1).min(SIDE);
        Some(Self {
            range: min..=max,
            cell_count,
            cell_size: (SIDE / cell_count).min(MAX_CELL_SIZE),
        })
    }

    fn get_length(&self) -> usize {
        (self.cell_count * self.cell_size) as usize
    }

    fn list_pixels(&self, value: i64) -> std::ops::Range<usize> {
        let get_distance = |value: i64| u128::from(value.abs_diff(*self.range.start()));
        let cell = get_distance(value) * u128::from(self.cell_count)
            / (get_distance(*self.range.end()) + 1);
        let start = cell as usize * self.cell_size as usize;
        start..start + self.cell_size as usize
    }
}

impl Plot {
    /// Plots the first two `state` expressions. With fewer, the depth is across, and with none, each
    /// depth has a bar for its number of states.
    pub(super) fn new(
        points: &[Point],
        witness: &[Point],
        state: &[BoundExpression],
    ) -> Option<Self> {
        let max_depth = points
            .iter()
            .chain(witness)
            .map(|point| point.depth)
            .max()?;
        let mut state_counts = vec![0; max_depth as usize + 1];
        let mut locate = |&Point { values, depth }: &Point| match state {
            [] => {
                state_counts[depth as usize] += 1;
                [depth.into(), state_counts[depth as usize]]
            }
            [_] => [depth.into(), values[0]],
            _ => values,
        };
        let get_shade = |depth| (u64::from(depth) * SHADE_COUNT / (u64::from(max_depth) + 1)) as u8;
        let mut marks = Vec::from_iter(
            points
                .iter()
                .map(|point| (locate(point), FIRST_SHADE + get_shade(point.depth))),
        );
        // Of the states in one cell, the first is drawn last.
        marks.reverse();
        let witness = if state.is_empty() { &[] } else { witness };
        marks.extend(witness.iter().map(|point| (locate(point), WITNESS_COLOUR)));
        let create_axis =
            |index: usize| Axis::new(marks.iter().map(move |(position, _)| position[index]));
        let (across, down) = (create_axis(0)?, create_axis(1)?);
        let width = across.get_length();
        let mut pixels = vec![0; width * down.get_length()];
        for &([x, y], colour) in &marks {
            for row in down.list_pixels(y) {
                pixels[row * width..][across.list_pixels(x)].fill(colour);
            }
        }
        let names = match state {
            [] => ["depth", "their number"],
            [only] => ["depth", only.text()],
            [first, second, ..] => [first.text(), second.text()],
        };
        let witness_key = if witness.is_empty() {
            ""
        } else {
            ", and the sequence is red"
        };
        Some(Self {
            image: Frame::new(pixels, width, PALETTE),
            caption: format!(
                "visited states: {} {:?} across, {} {:?} down; darker is deeper{witness_key}",
                names[0], across.range, names[1], down.range
            ),
        })
    }
}
