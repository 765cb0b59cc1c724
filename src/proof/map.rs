//! The counterexamples, projected on two inputs.

use std::fmt;

use super::distribution::Histogram;
use super::input::Input;
use crate::Frame;

/// The maximum number of cells along each side.
const MAX_SIDE: i128 = 256;
const PALETTE: &[[u8; 3]] = &[[0xDD, 0xE8, 0xDD], [0xC0, 0x10, 0x10]];

/// A grid with one input across and another down. A cell is marked if it contains a counterexample,
/// whatever the values of the other inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterexampleMap {
    pub(super) axes: [Axis; 2],
    cells: Vec<u8>,
}

/// The cell of a decoded value is `(value - min) >> shift`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub input_index: usize,
    pub min: i64,
    max: i64,
    pub shift: u32,
    label: String,
}

impl Axis {
    fn new(input_index: usize, input: &Input) -> Self {
        let bounds = [0, input.value_count() - 1].map(|rank| input.get_value(rank));
        let [min, max] = bounds.map(|stored| input.decode(stored));
        let [min_text, max_text] = bounds.map(|stored| input.format_value(stored));
        Self {
            input_index,
            min,
            max,
            shift: Histogram::choose_shift(0, max - min, MAX_SIDE),
            label: format!("{} {min_text}..={max_text}", input.name),
        }
    }

    #[inline]
    pub fn find_cell(&self, value: i64) -> usize {
        ((value - self.min) >> self.shift) as usize
    }

    fn cell_count(&self) -> usize {
        self.find_cell(self.max) + 1
    }
}

impl CounterexampleMap {
    /// An empty map of the `inputs` at `indices`.
    pub(super) fn new(inputs: &[Input], indices: [usize; 2]) -> Self {
        let axes = indices.map(|index| Axis::new(index, &inputs[index]));
        Self {
            cells: vec![0; axes[0].cell_count() * axes[1].cell_count()],
            axes,
        }
    }

    #[inline]
    pub(super) fn mark(&mut self, [column, row]: [usize; 2]) {
        self.cells[row * self.axes[0].cell_count() + column] = 1;
    }

    pub(super) fn merge(mut self, other: &Self) -> Self {
        (self.cells.iter_mut().zip(&other.cells)).for_each(|(cell, other)| *cell |= other);
        self
    }

    /// A description of the axes.
    pub fn caption(&self) -> String {
        let [across, down] = self.axes.each_ref().map(|axis| &axis.label);
        format!("counterexamples, with {across} across and {down} down")
    }

    /// An image with a pixel for each cell: palette index 1 where it is marked, and 0 elsewhere.
    pub fn to_image(&self) -> Frame {
        Frame::new(self.cells.clone(), self.axes[0].cell_count(), PALETTE)
    }
}

/// Draws it in Braille dots, 64 to a side.
impl fmt::Display for CounterexampleMap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DOTS: usize = 64;
        const DOT_BITS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
        let [width, height] = self.axes.each_ref().map(Axis::cell_count);
        let dots = |cell: usize, cell_count: usize| {
            let start = cell * DOTS / cell_count;
            start..((cell + 1) * DOTS / cell_count).max(start + 1)
        };
        let mut characters = [[0x2800; DOTS / 2]; DOTS / 4];
        for (index, _) in self
            .cells
            .iter()
            .enumerate()
            .filter(|&(_, &cell)| cell != 0)
        {
            for y in dots(index / width, height) {
                dots(index % width, width)
                    .for_each(|x| characters[y / 4][x / 2] |= DOT_BITS[y % 4][x % 2]);
            }
        }
        let rule = "─".repeat(DOTS / 2);
        writeln!(formatter, "{}:\n┌{rule}┐", self.caption())?;
        for row in characters {
            writeln!(
                formatter,
                "│{}│",
                row.into_iter()
                    .filter_map(char::from_u32)
                    .collect::<String>()
            )?;
        }
        write!(formatter, "└{rule}┘")
    }
}
