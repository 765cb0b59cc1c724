//! The border's flip-flops. They change only at exact positions, so a program that moves an edge
//! past the beam leaves the border open.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/border>

use core::ops::Range;

use crate::registers::Registers;
use crate::span::{MAX_DOTS, Span, cycle_set, first_dot};
use crate::variant::Timing;

/// A side of the display: the cycle that compares it, and the dot at which that shows.
#[derive(Clone, Copy)]
struct Edge {
    cycle: usize,
    dot: usize,
}

const fn edge(cycle: usize, delay: usize) -> Edge {
    let dot = first_dot(cycle) + delay;
    Edge { cycle, dot }
}

const SIDES_OF_40_COLUMNS: (Edge, Edge) = (edge(17, 8), edge(57, 8));
const SIDES_OF_38_COLUMNS: (Edge, Edge) = (edge(18, 7), edge(56, 7));

/// The part of a span that the border does not cover.
#[derive(Clone, Debug)]
pub(crate) struct DisplayWindow {
    /// The dots that it does not cover.
    pub dots: Range<usize>,
    /// The cycles in which the vertical flip-flop lets graphics through to the shifter.
    pub cycles: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Border {
    main: bool,
    vertical: bool,
    /// What `vertical` becomes at the start of a line and at the left edge.
    next_vertical: bool,
}

impl Default for Border {
    fn default() -> Self {
        Self {
            main: true,
            vertical: true,
            next_vertical: true,
        }
    }
}

impl Border {
    /// Whether both flip-flops are clear.
    pub fn is_open(&self) -> bool {
        !self.main && !self.vertical
    }

    #[inline(always)]
    pub fn advance<T: Timing>(&mut self, span: Span, registers: &Registers) -> DisplayWindow {
        let (top, bottom) = if registers.has_25_rows() {
            (51, 251)
        } else {
            (55, 247)
        };
        let (left, right) = if registers.has_40_columns() {
            SIDES_OF_40_COLUMNS
        } else {
            SIDES_OF_38_COLUMNS
        };
        let mut dots = if self.main {
            MAX_DOTS..MAX_DOTS
        } else {
            0..MAX_DOTS
        };
        let mut cycles = 0;
        let mut pass = |border: &mut Self, part: Range<usize>| {
            if !border.vertical {
                // The set omits cycles 64 and 65, which read no graphics.
                let end = T::STANDARD.select(part.end, part.end.min(u64::BITS as usize));
                cycles |= cycle_set(part.start..end);
            }
            if part.contains(&left.cycle) {
                border.vertical = border.next_vertical;
                if border.vertical {
                    cycles &= cycle_set(0..left.cycle);
                } else if core::mem::take(&mut border.main) {
                    dots.start = left.dot;
                }
            }
        };

        self.next_vertical |= span.raster == bottom;
        pass(self, span.start..span.start + 1);
        if span.raster == top && registers.display_enabled() {
            (self.vertical, self.next_vertical) = (false, false);
        }
        if span.start == 1 {
            self.vertical = self.next_vertical;
        }
        pass(self, span.start + 1..span.end);

        if span.contains(right.cycle) && !core::mem::replace(&mut self.main, true) {
            dots.end = right.dot;
        }
        DisplayWindow { dots, cycles }
    }
}
