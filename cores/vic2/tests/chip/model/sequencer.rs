//! The graphics data sequencer.

use super::video::Read;
use super::{CycleContext, bit};

#[derive(Default)]
pub struct Sequencer {
    /// The g-accesses of two cycles ago and of the last one.
    pipeline: [Option<Read>; 2],
    x_scroll: usize,
    shifting: Read,
    second_of_pair: bool,
    pixel: u8,
}

impl Sequencer {
    pub fn feed(&mut self, context: &CycleContext<'_>, read: Option<Read>) {
        self.pipeline = [self.pipeline[1], read];
        if read.is_some() {
            self.x_scroll = usize::from(context.registers[0x16] % 8);
        }
    }

    /// A dot's colour, and whether it is foreground.
    pub fn pixel(&mut self, context: &CycleContext<'_>, dot: usize) -> (u8, bool) {
        let both_fall = context.earlier[0x11] & !context.registers[0x11] & 0x60 == 0x60;
        let fall = if both_fall { 5 } else { 6 };
        let d011 = match context.variant.is_hmos {
            false => context.late(0x11, dot, 4) | context.late(0x11, dot, fall),
            true => context.earlier[0x11],
        };
        let (ecm, bmm, mcm) = (
            bit(d011, 6),
            bit(d011, 5),
            bit(context.late(0x16, dot, 4), 4),
        );
        let shifts_pairs = bit(context.late(0x16, dot, 7), 4);
        self.second_of_pair |= dot == 7 && shifts_pairs && !bit(context.earlier[0x16], 4);
        if dot == self.x_scroll {
            self.shifting.bits = 0;
            self.shifting = self.pipeline[0].unwrap_or(self.shifting);
            self.second_of_pair = false;
        }

        let Read { bits, code, colour } = self.shifting;
        self.pixel = match (bmm || colour >= 8, shifts_pairs) {
            (true, true) if self.second_of_pair => self.pixel,
            (true, true) => bits / 64,
            (true, false) => bits / 128 * 2,
            (false, _) => bits / 128 * 3,
        };
        self.shifting.bits <<= 1;
        self.second_of_pair = !self.second_of_pair;

        let background = |number: u8| context.colour(0x21 + usize::from(number), dot);
        let shown = match (ecm, bmm, mcm, self.pixel) {
            (true, true, _, _) | (true, _, true, _) => 0,
            (true, _, _, 0 | 1) => background(code / 64),
            (_, false, false, 0 | 1) | (_, _, true, 0) => background(0),
            (_, false, false, _) | (_, true, true, 3) => colour,
            (_, false, true, 3) => colour % 8,
            (_, false, true, pair) => background(pair),
            (_, true, false, 0 | 1) | (_, true, true, 2) => code % 16,
            (_, true, _, _) => code / 16,
        };
        (shown, self.pixel >= 2)
    }
}
