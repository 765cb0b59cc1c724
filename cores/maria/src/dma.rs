//! Walking the display list list and the display lists, and what that costs the CPU.

use crate::line::{LineBuffer, ObjectAttributes, WriteMode};
use crate::object::{Characters, Direct, DisplayListCursor, Memory, read_at};
use crate::register::Control;
use crate::timing::{CLOCKS_PER_CPU_CYCLE, Clock};

/// From the CPU's last cycle to the first header.
const START_UP: u32 = 6;
/// From the start of the header that ends a list until the CPU may run again.
const SHUT_DOWN: u32 = 10;
/// From the swap of the buffers until the CPU may run again, on a line that is cut off.
const ABORT: u32 = 7;
const ZONE_FETCH: u32 = 6;
/// The whole halt in which a frame's first zone is fetched.
const FRAME_START: u32 = 13;
const HEADER_BYTE: u32 = 2;

// The first byte of a zone.
const INTERRUPT: u8 = 0x80;
const HOLES: u8 = 0x60;
const OFFSET: u8 = 0x0F;

// The second byte of a header. With no width it makes the header long, or ends the list.
const TWO_CELLS: u8 = 0x80;
const LONG: u8 = 0x40;
const CHARACTERS: u8 = 0x20;
const WIDTH: u8 = 0x1F;

/// The result of one DMA halt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dma {
    /// How long the CPU was halted.
    pub cpu_cycles: u32,
    /// Whether NMI is low in the CPU's second and third cycles after the halt.
    pub interrupt: bool,
    /// The scanline that will lack some graphics, if time ran out. It is never reported before the
    /// first frame that starts with DMA on, because DPPH and DPPL have not been read until then.
    pub overrun: Option<u16>,
}

/// What a line's DMA depends on, apart from memory.
#[derive(Clone, Copy)]
pub(crate) struct LineParameters {
    pub control: Control,
    pub character_base: u8,
    /// The end of the CPU's last cycle.
    pub stop: Clock,
    /// When the line buffers next swap.
    pub swap: Clock,
    /// The scanline that is being built.
    pub shown_on: u16,
    pub is_rendering: bool,
}

/// DMA's position in the display list list.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Fetcher {
    next_zone: u16,
    list: u16,
    /// The lines left in the zone, which is also added to the page of all graphics.
    offset: u8,
    /// From $8000 up, an address with any of these bits is in a hole.
    holes: u16,
    write_mode: WriteMode,
    /// Whether a frame has started with DMA on. Until then the addresses are not the program's.
    has_zones: bool,
}

/// Cycles start on even clocks, so after a stop on an odd one the first is a clock longer.
fn round_to_cycles(stop: Clock, clocks: u32) -> u32 {
    (clocks - (stop.0 % 2) as u32).div_ceil(CLOCKS_PER_CPU_CYCLE as u32)
}

impl Fetcher {
    /// Visits this zone's headers, as many as one line can fetch. Where there are holes it visits
    /// character maps too, because the second byte of character $FF can lie in one.
    fn visit_headers(&self, memory: &impl Memory, visit: &mut dyn FnMut(u16)) {
        const MAX_HEADERS: usize = 64;
        let mut header = self.list;
        for _ in 0..MAX_HEADERS {
            let [low, mode, high, style] = [0, 1, 2, 3].map(|index| read_at(memory, header, index));
            if mode & (LONG | WIDTH) == 0 {
                return visit(header.wrapping_add(1));
            }
            let is_long = mode & WIDTH == 0;
            if is_long && mode & CHARACTERS != 0 && self.holes != 0 {
                let map = u16::from_le_bytes([low, high]);
                (0..32 - u16::from(style & WIDTH)).for_each(|index| visit(map.wrapping_add(index)));
            }
            for _ in 0..if is_long { 5 } else { 4 } {
                visit(header);
                header = header.wrapping_add(1);
            }
        }
    }

    /// Visits the zones and headers of the rest of this frame, and of a frame that starts at `zones`.
    pub fn visit_lists(
        &self,
        zones: u16,
        line_count: u16,
        memory: &impl Memory,
        visit: &mut dyn FnMut(u16),
    ) {
        self.visit_headers(memory, visit);
        let mut visit_frame = |next_zone| {
            let mut fetcher = Self {
                next_zone,
                ..Self::default()
            };
            let mut lines = 0;
            while lines <= line_count {
                (0..3).for_each(|index| visit(fetcher.next_zone.wrapping_add(index)));
                fetcher.fetch_zone(memory);
                fetcher.visit_headers(memory, visit);
                lines += u16::from(fetcher.offset) + 1;
            }
            fetcher.next_zone
        };
        let end = visit_frame(zones);
        // The program has moved the zones, or changed their heights, since this frame began.
        if !(zones..=end).contains(&self.next_zone) || !(self.next_zone - zones).is_multiple_of(3) {
            visit_frame(self.next_zone);
        }
    }

    pub fn start_frame(&mut self, stop: Clock, zones: u16, memory: &impl Memory) -> Dma {
        (self.next_zone, self.has_zones) = (zones, true);
        Dma {
            cpu_cycles: round_to_cycles(stop, FRAME_START),
            interrupt: self.fetch_zone(memory),
            overrun: None,
        }
    }

    /// Returns whether the zone asks for an interrupt.
    fn fetch_zone(&mut self, memory: &impl Memory) -> bool {
        let [flags, high, low] = [0, 1, 2].map(|index| read_at(memory, self.next_zone, index));
        self.next_zone = self.next_zone.wrapping_add(3);
        self.list = u16::from_le_bytes([low, high]);
        self.offset = flags & OFFSET;
        self.holes = u16::from(flags & HOLES) << 6;
        flags & INTERRUPT != 0
    }

    pub fn fetch_line(
        &mut self,
        parameters: LineParameters,
        memory: &impl Memory,
        lines: [&mut LineBuffer; 2],
    ) -> Dma {
        let [line, line_after] = lines;
        let mut cursor = DisplayListCursor {
            memory,
            line,
            line_after,
            is_rendering: parameters.is_rendering,
            holes: self.holes,
            clocks: START_UP,
            swap: (parameters.swap.0 - parameters.stop.0) as u32,
        };
        let finished = self.process_list(&mut cursor, parameters);
        let mut clocks = (cursor.clocks + SHUT_DOWN).min(cursor.swap + ABORT);
        let mut interrupt = false;
        if self.offset == 0 {
            clocks += ZONE_FETCH;
            interrupt = self.fetch_zone(memory);
        } else {
            self.offset -= 1;
        }
        Dma {
            cpu_cycles: round_to_cycles(parameters.stop, clocks),
            interrupt,
            overrun: (!finished && self.has_zones).then_some(parameters.shown_on),
        }
    }

    /// Returns whether every object was drawn.
    #[inline(always)]
    fn process_list(
        &mut self,
        cursor: &mut DisplayListCursor<'_, impl Memory>,
        parameters: LineParameters,
    ) -> bool {
        let mut header = self.list;
        loop {
            let byte = |index| read_at(cursor.memory, header, index);
            let mode = byte(1);
            if mode & (LONG | WIDTH) == 0 {
                return true;
            }
            if cursor.clocks >= cursor.swap {
                return false;
            }
            let long = mode & WIDTH == 0;
            let (size, style, position) = if long {
                self.write_mode = if mode & TWO_CELLS == 0 {
                    WriteMode::FourCells
                } else {
                    WriteMode::TwoCells
                };
                (5, byte(3), byte(4))
            } else {
                (4, mode, byte(3))
            };
            let address = u16::from_le_bytes([byte(0), byte(2)]);
            let width = 32 - u32::from(style & WIDTH);
            let attributes = ObjectAttributes {
                mode: self.write_mode,
                palette: style >> 5,
                opaque: parameters.control.kangaroo(),
                position,
            };
            header = header.wrapping_add(size);
            cursor.clocks += u32::from(size) * HEADER_BYTE;

            let row = u16::from(self.offset) << 8;
            let page = (u16::from(parameters.character_base) << 8).wrapping_add(row);
            let whole = if !long || mode & CHARACTERS == 0 {
                cursor.draw_object(Direct(address.wrapping_add(row)), width, attributes)
            } else if parameters.control.two_byte_characters() {
                cursor.draw_object::<2, _>(Characters { map: address, page }, width, attributes)
            } else {
                cursor.draw_object::<1, _>(Characters { map: address, page }, width, attributes)
            };
            if !whole {
                return false;
            }
        }
    }
}
