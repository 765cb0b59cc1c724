//! Bad lines, the video counters, and the reading of the video matrix and the graphics.

use core::ops::{Range, RangeInclusive};

use crate::registers::{BITMAP, EXTENDED, Registers};
use crate::span::{Span, overlap};
use crate::{Revision, VideoMemory};

pub(crate) const COLUMNS: usize = 40;
/// The lines that can be bad.
pub(crate) const BAD_LINES: RangeInclusive<u16> = 0x30..=0xF7;
/// The cycles in which a bad line holds BA low.
pub(crate) const STALL: Range<usize> = 12..55;
const MATRIX_READS: Range<usize> = 15..55;
pub(crate) const GRAPHICS_READS: Range<usize> = 16..56;
/// The cycle in which VC is reloaded, and a bad line clears RC.
const RELOAD_CYCLE: usize = 14;
/// The cycle in which RC counts, and a row may end.
const ROW_CYCLE: usize = 58;
/// The CPU keeps the bus for this many cycles after BA falls.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/colorfetchbug>
const BUS_HANDOVER_CYCLES: usize = 3;
const COUNTER_MASK: usize = 0x3FF;

/// The address of idle fetches.
pub(crate) const IDLE_ADDRESS: usize = 0x3FFF;

/// The address of the fetch in the cycle in which a late bad line ends the idle state. It varies
/// among HMOS chips; this is the commonest.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/vsp-tester>
pub(crate) fn get_idle_exit_address(revision: Revision) -> usize {
    match revision {
        Revision::Nmos => 0x38FF,
        Revision::Hmos => 0x3807,
    }
}

/// An entry of the video matrix, with its four bits of colour RAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(align(2))]
pub(crate) struct Cell {
    pub code: u8,
    pub colour: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Matrix {
    /// Whether DEN was set at some time in line $30.
    pub bad_lines_enabled: bool,
    /// While the line is bad, the cycle in which BA fell or will fall.
    stall_from: Option<usize>,
    idle: bool,
    /// VC.
    counter: usize,
    /// VCBASE.
    row_start: usize,
    /// RC.
    row_line: usize,
    /// VMLI.
    index: usize,
    /// The cells that the last bad line read.
    row: [Cell; COLUMNS],
    /// The byte that each of this line's graphics reads gave.
    pub bits: [u8; COLUMNS],
    /// The cell that goes with each of `bits`.
    pub cells: [Cell; COLUMNS],
}

impl Default for Matrix {
    fn default() -> Self {
        Self {
            bad_lines_enabled: false,
            stall_from: None,
            idle: true,
            counter: 0,
            row_start: 0,
            row_line: 0,
            index: 0,
            row: [Cell::default(); COLUMNS],
            bits: [0; COLUMNS],
            cells: [Cell::default(); COLUMNS],
        }
    }
}

/// ECM holds address lines 9 and 10 low.
#[inline]
pub(crate) fn address_mask(control: u8) -> usize {
    if control & EXTENDED != 0 {
        0x39FF
    } else {
        0x3FFF
    }
}

impl Matrix {
    /// VCBASE and RC, unless the chip is idle.
    pub fn get_display_position(&self) -> Option<(usize, usize)> {
        (!self.idle).then_some((self.row_start, self.row_line))
    }

    #[inline]
    pub fn is_bad_line(&self) -> bool {
        self.stall_from.is_some()
    }

    /// Without `READS_GRAPHICS`, `bits` and `cells` keep their old values.
    #[inline(always)]
    pub fn advance<const READS_GRAPHICS: bool>(
        &mut self,
        revision: Revision,
        span: Span,
        registers: &Registers,
        previous_control: u8,
        memory: &VideoMemory<'_>,
    ) {
        let bad = self.test_bad_line(span, registers);
        // The first half of the first cycle is over before a write can change the state.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/dmadelay>
        if GRAPHICS_READS.contains(&span.start) {
            self.read_first_graphics(
                revision,
                span.start,
                bad,
                registers,
                previous_control,
                memory,
            );
        }
        self.stall_from = bad.then(|| self.stall_from.unwrap_or(span.start.max(STALL.start)));
        self.idle &= !bad;

        if span.contains(RELOAD_CYCLE) {
            (self.counter, self.index) = (self.row_start, 0);
            if bad {
                self.row_line = 0;
            }
        }
        if let Some(stall_from) = self.stall_from {
            let cycles = overlap(span.start..span.end, MATRIX_READS);
            self.read_matrix(cycles, stall_from + BUS_HANDOVER_CYCLES, registers, memory);
        }
        let cycles = overlap(span.start + 1..span.end, GRAPHICS_READS);
        if READS_GRAPHICS && !cycles.is_empty() {
            self.read_graphics(cycles, registers.control(), registers, memory);
        } else if !READS_GRAPHICS && !self.idle {
            self.index += cycles.len();
            self.counter = (self.counter + cycles.len()) & COUNTER_MASK;
        }
        if span.contains(ROW_CYCLE) {
            if self.row_line == 7 {
                (self.idle, self.row_start) = (!bad, self.counter);
            }
            if !self.idle {
                self.row_line = (self.row_line + 1) & 7;
            }
        }
    }

    #[inline]
    fn test_bad_line(&mut self, span: Span, registers: &Registers) -> bool {
        let first = *BAD_LINES.start();
        if span.start == 1 {
            self.stall_from = None;
        }
        if span.starts_frame() {
            (self.counter, self.row_start) = (0, 0);
        }
        // DEN is also sampled after a write in the last cycle of line $30.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/dentest>
        if span.raster == first || (span.raster, span.start) == (first + 1, 1) {
            self.bad_lines_enabled |= registers.display_enabled();
        }
        self.bad_lines_enabled &= span.raster <= *BAD_LINES.end();
        self.bad_lines_enabled && span.raster & 7 == registers.y_scroll()
    }

    fn read_matrix(
        &mut self,
        cycles: Range<usize>,
        bus_from: usize,
        registers: &Registers,
        memory: &VideoMemory<'_>,
    ) {
        let base = registers.matrix_base();
        let page = memory.page(base);
        let entries = (self.counter..).zip(&mut self.row[self.index..]);
        for (cycle, (counter, cell)) in cycles.zip(entries) {
            let offset = counter & COUNTER_MASK;
            let (code, colour) = if cycle < bus_from {
                (0xFF, memory.cpu_bus)
            } else {
                (page[(base | offset) & 0xFFF], memory.colour[offset])
            };
            let colour = colour & 0x0F;
            *cell = Cell { code, colour };
        }
    }

    /// The graphics read that may immediately follow a write to $D011.
    fn read_first_graphics(
        &mut self,
        revision: Revision,
        cycle: usize,
        bad: bool,
        registers: &Registers,
        previous_control: u8,
        memory: &VideoMemory<'_>,
    ) {
        let control = registers.control();
        let mut override_address = None;
        if self.idle {
            override_address = bad.then(|| get_idle_exit_address(revision));
        } else if (control ^ previous_control) & BITMAP != 0 && revision == Revision::Nmos {
            // The ROM sees the new address, but the low byte was already latched for RAM.
            // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/split-tests/fetchsplit>
            let [old, new] = [previous_control, control].map(|control| {
                self.graphics_address(self.counter, self.row[self.index], control, registers)
            });
            if memory.is_rom(new) && !memory.is_rom(old) {
                override_address = Some(new & !0xFF | old & 0xFF);
            }
        }
        // Clearing BMM reaches the address logic one cycle late. On an HMOS chip, every change does.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/videomode>
        let control = match revision {
            Revision::Nmos => control | previous_control & BITMAP,
            Revision::Hmos => previous_control,
        };
        self.read_graphics(cycle..cycle + 1, control, registers, memory);
        if let Some(address) = override_address {
            self.bits[cycle - GRAPHICS_READS.start] = memory.read(address);
        }
    }

    fn read_graphics(
        &mut self,
        cycles: Range<usize>,
        control: u8,
        registers: &Registers,
        memory: &VideoMemory<'_>,
    ) {
        let count = cycles.len();
        let columns = cycles.start - GRAPHICS_READS.start..cycles.end - GRAPHICS_READS.start;
        if self.idle {
            self.bits[columns.clone()].fill(memory.read(IDLE_ADDRESS & address_mask(control)));
            self.cells[columns].fill(Cell::default());
            return;
        }
        let cells = &self.row[self.index..][..count];
        self.cells[columns.clone()].copy_from_slice(cells);
        let (row_line, bits) = (self.row_line, &mut self.bits[columns]);
        if control & BITMAP != 0 {
            for (byte, counter) in bits.iter_mut().zip(self.counter..) {
                *byte = memory.read(bitmap_address(counter, row_line, control, registers));
            }
        } else {
            let page = memory.page(registers.character_base());
            for (byte, cell) in bits.iter_mut().zip(cells) {
                *byte = page[character_address(*cell, row_line, control, registers) & 0xFFF];
            }
        }
        self.index += count;
        self.counter = (self.counter + count) & COUNTER_MASK;
    }

    fn graphics_address(
        &self,
        counter: usize,
        cell: Cell,
        control: u8,
        registers: &Registers,
    ) -> usize {
        if control & BITMAP != 0 {
            bitmap_address(counter, self.row_line, control, registers)
        } else {
            character_address(cell, self.row_line, control, registers)
        }
    }
}

#[inline(always)]
fn bitmap_address(counter: usize, line: usize, control: u8, registers: &Registers) -> usize {
    (registers.bitmap_base() | (counter & COUNTER_MASK) << 3 | line) & address_mask(control)
}

#[inline(always)]
fn character_address(cell: Cell, line: usize, control: u8, registers: &Registers) -> usize {
    (registers.character_base() | usize::from(cell.code) << 3 | line) & address_mask(control)
}
