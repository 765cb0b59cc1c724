//! A slow VIC-II that does one cycle, and within it one dot, at a time. It follows the rules of
//! Christian Bauer's article and uses its names. It has no light pen.

mod border;
mod sequencer;
mod sprite;
mod video;

use beamcheck_vic2::{Clock, Revision, VideoMemory, VideoStandard, WIDTH};

use border::Border;
use sequencer::Sequencer;
use sprite::Sprite;
use video::Video;

type Registers = [u8; 64];

fn bit(byte: u8, number: usize) -> bool {
    byte >> number & 1 == 1
}

fn fetch(memory: &VideoMemory<'_>, address: usize) -> u8 {
    match (memory.rom, address) {
        (Some(rom), 0x1000..0x2000) => rom[address - 0x1000],
        _ => memory.ram[address],
    }
}

/// The numbers that differ between the chips.
#[derive(Clone, Copy)]
struct Variant {
    is_hmos: bool,
    line_cycles: usize,
    line_count: usize,
    /// The line in the first row of the framebuffer, and its row count.
    top_line: usize,
    height: usize,
}

/// The inputs of every unit in one cycle.
struct CycleContext<'a> {
    variant: Variant,
    /// The register that was written a cycle ago.
    written: Option<usize>,
    cycle: usize,
    raster: usize,
    registers: Registers,
    /// The registers a cycle ago.
    earlier: Registers,
    memory: &'a VideoMemory<'a>,
}

impl CycleContext<'_> {
    /// A register, for a unit that a write reaches `delay` dots into the next cycle.
    fn late(&self, register: usize, dot: usize, delay: usize) -> u8 {
        [&self.earlier, &self.registers][usize::from(dot >= delay)][register]
    }

    fn colour(&self, register: usize, dot: usize) -> u8 {
        let is_grey = self.variant.is_hmos && dot == 0 && self.written == Some(register);
        if is_grey {
            15
        } else {
            self.late(register, dot, 1)
        }
    }

    fn matrix(&self) -> usize {
        usize::from(self.registers[0x18] / 16) * 0x400
    }
}

pub struct Model {
    variant: Variant,
    written: Option<usize>,
    pub now: Clock,
    /// For how many cycles BA has been low.
    pub ba_low: usize,
    pub irq_since: Option<Clock>,
    /// What the chip read in the first half of the cycle.
    pub last_read: u8,
    pub pixels: Vec<u8>,
    registers: Registers,
    earlier: Registers,
    /// The byte of this cycle's register access.
    bus: u8,
    raster: usize,
    is_wrapping: bool,
    raster_matched: bool,
    refresh: u8,
    latched: u8,
    /// $D01E and $D01F, each with the dots for which it stays clear.
    collisions: [(u8, u8); 2],
    video: Video,
    border: Border,
    sequencer: Sequencer,
    sprites: [Sprite; 8],
}

impl Model {
    pub fn new(standard: VideoStandard, revision: Revision) -> Self {
        let is_ntsc = standard == VideoStandard::Ntsc;
        let [line_cycles, line_count, top_line, height, raster] = match is_ntsc {
            false => [63, 312, 16, 272, 311],
            true => [65, 263, 28, 247, 11],
        };
        let variant = Variant {
            is_hmos: revision == Revision::Hmos,
            line_cycles,
            line_count,
            top_line,
            height,
        };
        Self {
            variant,
            written: None,
            now: Clock(0),
            ba_low: 0,
            irq_since: None,
            last_read: 0,
            pixels: vec![0; WIDTH * height],
            registers: [0; _],
            earlier: [0; _],
            bus: 0xFF,
            raster,
            is_wrapping: false,
            raster_matched: false,
            refresh: 255 - 5 * 12 * u8::from(is_ntsc),
            latched: 0,
            collisions: [(0, 0); 2],
            video: Video::new(),
            border: Border::new(),
            sequencer: Sequencer::default(),
            sprites: std::array::from_fn(|number| Sprite::new(number, is_ntsc)),
        }
    }

    pub fn cycle(&self) -> usize {
        let line_cycles = self.variant.line_cycles;
        (self.now.0 as usize + line_cycles - 1) % line_cycles + 1
    }

    pub fn raster(&self) -> usize {
        self.raster
    }

    /// The framebuffer's row of the present line. It may be past the last.
    pub fn row(&self) -> usize {
        (self.raster + self.variant.line_count - self.variant.top_line) % self.variant.line_count
    }

    pub fn step(&mut self, memory: &VideoMemory<'_>) {
        self.now.0 += 1;
        let cycle = self.cycle();
        if std::mem::take(&mut self.is_wrapping) {
            (self.raster, self.refresh) = (0, 0xFF);
        } else if cycle == 1 {
            self.is_wrapping = self.raster + 1 == self.variant.line_count;
            self.raster += usize::from(!self.is_wrapping);
        }
        let context = CycleContext {
            variant: self.variant,
            written: self.written.take(),
            cycle,
            raster: self.raster,
            registers: self.registers,
            earlier: std::mem::replace(&mut self.earlier, self.registers),
            memory,
        };
        let line =
            usize::from(self.registers[0x12]) + usize::from(self.registers[0x11] / 128) * 256;
        if !std::mem::replace(&mut self.raster_matched, line == self.raster) && self.raster_matched
        {
            self.latch(1, self.now);
        }

        let graphics = self.video.first_half(&context);
        self.last_read = graphics.map_or(fetch(memory, 0x3FFF), |read| read.bits);
        if (11..=15).contains(&cycle) {
            self.last_read = fetch(memory, 0x3F00 + usize::from(self.refresh));
            self.refresh = self.refresh.wrapping_sub(1);
        }
        for sprite in &mut self.sprites {
            let read = sprite.use_bus(&context, self.ba_low > 3, self.bus);
            self.last_read = read.unwrap_or(self.last_read);
        }
        let is_bus_requested = self.sprites.iter().any(|sprite| sprite.requests_bus(cycle));
        let is_bus_requested = is_bus_requested || self.video.requests_bus(cycle);
        self.ba_low = if is_bus_requested { self.ba_low + 1 } else { 0 };
        self.video.second_half(&context, self.ba_low > 3);
        self.bus = 0xFF;

        let (covered, lets_graphics_through) = self.border.step(&context);
        for (dot, covered) in covered.into_iter().enumerate() {
            self.draw(&context, dot, covered);
        }
        let graphics = graphics.filter(|_| lets_graphics_through);
        self.sequencer.feed(&context, graphics);
    }

    fn draw(&mut self, context: &CycleContext<'_>, dot: usize, covered: bool) {
        let (mut colour, foreground) = self.sequencer.pixel(context, dot);
        let (under, mut opaque) = (colour, 0u8);
        for (number, sprite) in self.sprites.iter_mut().enumerate().rev() {
            if let Some(register) = sprite.pixel(context, dot) {
                let hidden = foreground && bit(context.late(0x1B, dot, 6), number);
                colour = [context.colour(register, dot), under][usize::from(hidden)];
                opaque |= 1 << number;
            }
        }
        for (index, hit, source) in [(0, opaque.count_ones() > 1, 4), (1, foreground, 2)] {
            match self.collisions[index] {
                (_, 1..) => self.collisions[index].1 -= 1,
                (before, _) if hit && opaque != 0 => {
                    self.collisions[index].0 |= opaque;
                    if before == 0 {
                        self.latch(source, self.now);
                    }
                }
                _ => {}
            }
        }
        if covered {
            colour = context.colour(0x20, dot);
        }
        if self.row() < self.variant.height && (14..62).contains(&context.cycle) {
            let index = self.row() * WIDTH + (context.cycle - 14) * 8 + dot;
            self.pixels[index] = colour % 16;
        }
    }

    fn latch(&mut self, sources: u8, time: Clock) {
        self.latched |= sources;
        let is_low = self.latched & self.registers[0x1A] != 0;
        self.irq_since = self.irq_since.or(Some(time)).filter(|_| is_low);
    }

    pub fn write(&mut self, register: u8, value: u8) {
        (self.registers[usize::from(register)], self.bus) = (value, value);
        self.written = Some(register.into());
        let cycle = self.cycle();
        match register {
            0x17 => (self.sprites.iter_mut()).for_each(|sprite| sprite.write_d017(value, cycle)),
            0x19 => self.latched &= !value,
            _ => {}
        }
        self.latch(0, self.now + 1);
    }

    pub fn read(&mut self, register: u8) -> u8 {
        let written = self.registers[usize::from(register)];
        self.bus = match register {
            0x11 => written % 128 + (self.raster / 256 * 128) as u8,
            0x12 => self.raster as u8,
            0x13 | 0x14 => 0,
            0x16 => written | 0xC0,
            0x18 => written | 1,
            0x19 => self.latched + if self.irq_since.is_some() { 0xF0 } else { 0x70 },
            0x1A | 0x20..=0x2E => written | 0xF0,
            0x1E | 0x1F => {
                std::mem::replace(&mut self.collisions[usize::from(register % 2)], (0, 12)).0
            }
            0x2F.. => 0xFF,
            _ => written,
        };
        self.bus
    }
}
