//! A slow NTSC MARIA that fetches a byte and draws a pixel at a time. Its formats are those of the
//! 7800 Software Guide, and its times those of the crate's manual.

use std::collections::VecDeque;

use crate::Memory;
use beamcheck_maria::Dma;
use beamcheck_maria::register::{BACKGRND, CHARBASE, CTRL, DPPH, DPPL};

use crate::LINE;

pub const FRAME: u64 = 263 * LINE;

fn scanline(time: u64) -> u64 {
    (time / LINE + 258) % 263
}

/// A palette and a colour.
type Cell = (u8, u8);

/// An entry of a display list.
struct Object {
    address: u16,
    width: u16,
    palette: u8,
    position: u8,
    is_characters: bool,
}

/// What ends a list early.
struct OutOfTime;

pub struct Model {
    registers: [u8; 64],
    /// The registers as the beam sees them, and the writes on their way: when, where, which bits, what.
    format_pixels: [u8; 64],
    on_their_way: VecDeque<(u64, u8, u8, u8)>,
    dma_on_since: Option<u64>,
    /// A buffer for every line since time 0.
    buffers: Vec<[Cell; 256]>,
    has_started_frame: bool,
    next_zone: u16,
    list: u16,
    zone: u8,
    two_cells: bool,
    /// The clock that DMA has reached, and the one at which the buffers change places.
    clock: u64,
    swap: u64,
}

impl Model {
    pub fn new(frames: usize) -> Self {
        Self {
            registers: [0; _],
            format_pixels: [0; _],
            on_their_way: VecDeque::new(),
            dma_on_since: None,
            buffers: vec![[(0, 0); _]; 263 * frames + 3],
            has_started_frame: false,
            next_zone: 0,
            list: 0,
            zone: 0,
            two_cells: false,
            clock: 0,
            swap: 0,
        }
    }

    fn register(&self, address: u8) -> u8 {
        self.registers[usize::from(address)]
    }

    pub fn write(&mut self, time: u64, address: u8, value: u8) {
        self.registers[usize::from(address)] = value;
        if address == CTRL {
            self.dma_on_since = self
                .dma_on_since
                .or(Some(time))
                .filter(|_| value / 32 % 4 == 2);
            self.on_their_way.push_back((time + 1, CTRL, 0x80, value));
            self.on_their_way.push_back((time + 2, CTRL, 0x7F, value));
        } else {
            self.on_their_way
                .push_back((time - 1, address, 0xFF, value));
        }
    }

    pub fn halts_at(&self, time: u64) -> bool {
        matches!((time % LINE, scanline(time)), (4, 16) | (444, 16..258))
            && self.dma_on_since.is_some_and(|since| since + 4 < time)
    }

    /// The DMA that was `due`, for which the CPU stopped at `stop`.
    pub fn dma(&mut self, due: u64, stop: u64, memory: &Memory) -> Dma {
        let (mut end, mut overrun) = (stop + 7, None);
        if due % LINE == 4 {
            self.next_zone = u16::from_le_bytes([self.register(DPPL), self.register(DPPH)]);
            (self.zone, self.has_started_frame) = (0, true);
        } else {
            (self.clock, self.swap) = (stop + 6, due + 10 + 412);
            overrun = self.walk(memory).err().map(|_| scanline(due) as u16 + 2);
            overrun = overrun.filter(|_| self.has_started_frame);
            end = (self.clock + 10).min(self.swap + 7);
        }
        let mut interrupt = false;
        if self.zone.is_multiple_of(16) {
            let [flags, high, low] = take(memory, &mut self.next_zone);
            (self.zone, self.list) = (flags, u16::from_le_bytes([low, high]));
            (end, interrupt) = (end + 6, flags >= 0x80);
        } else {
            self.zone -= 1;
        }
        let cpu_cycles = (end - stop.next_multiple_of(2)).div_ceil(4) as u32;
        Dma {
            cpu_cycles,
            interrupt,
            overrun,
        }
    }

    fn walk(&mut self, memory: &Memory) -> Result<(), OutOfTime> {
        let mut header = self.list;
        loop {
            let [low, mode, high] = take(memory, &mut header);
            let (style, is_characters) = match mode {
                0x00 | 0x20 | 0x80 | 0xA0 => return Ok(()),
                _ if self.clock >= self.swap => return Err(OutOfTime),
                0x40 | 0x60 | 0xC0 | 0xE0 => {
                    (self.two_cells, self.clock) = (mode >= 0x80, self.clock + 2);
                    (take::<1>(memory, &mut header)[0], mode & 0x20 != 0)
                }
                _ => (mode, false),
            };
            self.clock += 8;
            let object = Object {
                address: u16::from_le_bytes([low, high]),
                width: u16::from(!style % 32) + 1,
                palette: style / 32,
                position: take::<1>(memory, &mut header)[0],
                is_characters,
            };
            self.fetch(object, memory)?;
        }
    }

    fn fetch(&mut self, mut object: Object, memory: &Memory) -> Result<(), OutOfTime> {
        for _ in 0..object.width {
            let (mut address, mut bytes) = (object.address, 1);
            let [number] = take(memory, &mut object.address);
            if object.is_characters {
                address = u16::from_le_bytes([number, self.register(CHARBASE)]);
                (bytes, self.clock) = (1 + self.register(CTRL) / 16 % 2, self.clock + 3);
            }
            address = address.wrapping_add(u16::from(self.zone % 16) * 256);
            for left in (1..=u64::from(bytes)).rev() {
                let holes = [0, 0x0800, 0x1000, 0x1800][usize::from(self.zone / 32 % 4)];
                if address >= 0x8000 && address & holes != 0 {
                    self.clock += 3 * left;
                    return Ok(());
                }
                let began = self.clock;
                self.clock += 3;
                if began <= self.swap {
                    self.store(&mut object, take::<1>(memory, &mut address)[0]);
                }
                if self.clock > self.swap {
                    return Err(OutOfTime);
                }
            }
        }
        Ok(())
    }

    fn store(&mut self, object: &mut Object, byte: u8) {
        let [a, b, c, d] = [byte / 64, byte / 16 % 4, byte / 4 % 4, byte % 4];
        let cells: &[Cell] = match object.palette {
            palette if self.two_cells => &[(palette & 4 | c, a), (palette & 4 | d, b)],
            palette => &[(palette, a), (palette, b), (palette, c), (palette, d)],
        };
        let line = (self.swap / LINE) as usize + 1 + usize::from(self.clock > self.swap);
        for &cell in cells {
            if cell.1 != 0 || self.register(CTRL) & 4 != 0 {
                self.buffers[line][usize::from(object.position)] = cell;
            }
            object.position = object.position.wrapping_add(1);
        }
    }

    /// The pixels of a frame that has ended. Each must be asked for in turn.
    pub fn render_frame(&mut self, frame: u64) -> Vec<u8> {
        let lines = frame * 263 + 21..(frame + 1) * 263;
        let times = lines.flat_map(|line| line * LINE + 68..line * LINE + 440);
        times.map(|time| self.pixel(time)).collect()
    }

    fn pixel(&mut self, time: u64) -> u8 {
        while let Some((_, address, bits, value)) =
            self.on_their_way.pop_front_if(|it| it.0 <= time)
        {
            let register = &mut self.format_pixels[usize::from(address)];
            *register = *register & !bits | value & bits;
        }
        let control = self.format_pixels[usize::from(CTRL)];
        let x = (time % LINE).wrapping_sub(93) as usize;
        let cell = match x {
            ..320 => self.buffers[(time / LINE) as usize][x / 2],
            _ if control & 8 != 0 => (0, 0),
            _ => return 0,
        };
        let half = |bits: u8| bits >> (1 - x % 2) & 1;
        let (palette, colour) = match control % 4 {
            2 => (cell.0 & 4, half(cell.1) * 2 + half(cell.0)),
            3 => (cell.0, half(cell.1) * 2),
            _ => cell,
        };
        let register = BACKGRND + if colour == 0 { 0 } else { 4 * palette + colour };
        let value = self.format_pixels[usize::from(register)];
        if control >= 0x80 { value % 16 } else { value }
    }
}

/// Reads bytes, and moves the address past them.
fn take<const N: usize>(memory: &Memory, address: &mut u16) -> [u8; N] {
    std::array::from_fn(|_| {
        memory[usize::from(std::mem::replace(address, address.wrapping_add(1)))]
    })
}
