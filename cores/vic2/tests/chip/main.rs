//! The VIC-II on its own. Lines and cycles are numbered as in the crate's manual.

mod bus;
mod differential;
mod graphics;
mod interrupts;
mod model;
mod next_event;
mod random;
mod sprites;
mod variants;

use beamcheck_vic2::{Clock, Revision, Vic2, VideoMemory, VideoStandard};
use fastrand::Rng;

const MATRIX: usize = 0x0400;
const CHARACTERS: usize = 0x0800;
const BITMAP: usize = 0x2000;
/// The block that every sprite shows at first.
const SHAPE: usize = 0x0200;
const BORDER: u8 = 14;
const BACKGROUND: u8 = 6;

/// A chip with its memory, set up for text with 25 rows and 40 columns. Sprite n has colour n + 7.
#[derive(Clone)]
struct Fixture {
    vic: Box<Vic2>,
    ram: Box<[u8; 0x4000]>,
    rom: Option<Box<[u8; 0x1000]>>,
    colour: [u8; 0x400],
    cpu_bus: u8,
}

/// A cycle of the first PAL frame, or of a later one from line 312 on.
fn at(line: u64, cycle: u64) -> Clock {
    Clock(line * VideoStandard::Pal.line_cycles() + cycle)
}

impl Fixture {
    fn new() -> Self {
        Self::with_variant(Default::default())
    }

    fn with_variant((standard, revision): (VideoStandard, Revision)) -> Self {
        let mut fixture = Self {
            vic: Box::new(Vic2::new(standard, revision)),
            ram: Box::new([0; _]),
            rom: None,
            colour: [1; _],
            cpu_bus: 0xFF,
        };
        fixture.set(&[(0x11, 0x1B), (0x16, 0x08), (0x18, 0x12), (0x12, 0xFF)]);
        let colours = [
            BORDER, BACKGROUND, 2, 3, 4, 5, 15, 7, 8, 9, 10, 11, 12, 13, 14,
        ];
        fixture.set(&Vec::from_iter((0x20..).zip(colours)));
        fixture.ram[MATRIX + 0x3F8..][..8].fill((SHAPE / 64) as u8);
        fixture
    }

    /// Random memory, with the ROM in half of the fixtures. A quarter of the bits of RAM are set in
    /// some, so that not everything collides.
    fn randomized(variant: (VideoStandard, Revision), rng: &mut Rng) -> Self {
        let (mut fixture, mut rom) = (Self::with_variant(variant), Box::new([0; _]));
        for bytes in [&mut fixture.ram[..], &mut fixture.colour, &mut rom[..]] {
            rng.fill(bytes);
        }
        if rng.bool() {
            fixture.ram.iter_mut().for_each(|byte| *byte &= rng.u8(..));
        }
        (fixture.rom, fixture.cpu_bus) = (rng.bool().then_some(rom), rng.u8(..));
        fixture
    }

    fn with_video_memory<T>(&mut self, action: impl FnOnce(&mut Vic2, &VideoMemory<'_>) -> T) -> T {
        let memory = VideoMemory {
            ram: &self.ram,
            rom: self.rom.as_deref(),
            rom_start: 0x1000,
            colour: &self.colour,
            cpu_bus: self.cpu_bus,
        };
        action(&mut self.vic, &memory)
    }

    /// Writes registers in no time.
    fn set(&mut self, writes: &[(u8, u8)]) {
        for &(register, value) in writes {
            self.write(self.vic.now(), register, value);
        }
    }

    fn write(&mut self, time: Clock, register: u8, value: u8) {
        assert!(time >= self.vic.now());
        self.with_video_memory(|vic, memory| vic.write(time, register, value, memory));
    }

    fn read(&mut self, time: Clock, register: u8) -> u8 {
        self.run_to(time);
        self.with_video_memory(|vic, memory| vic.read(time, register, memory))
    }

    fn run_to(&mut self, time: Clock) {
        self.with_video_memory(|vic, memory| vic.run_to(time, memory));
    }

    fn wait_for_bus(&mut self, time: Clock) -> Clock {
        self.with_video_memory(|vic, memory| vic.wait_for_bus(time, memory))
    }

    fn compare_raster_with(&mut self, line: u16) {
        self.set(&[(0x12, line as u8), (0x11, (line >> 1) as u8 & 0x80)]);
    }

    /// Enables a sprite. Its first row is on the line after `y`.
    fn enable_sprite(&mut self, sprite: u8, x: u16, y: u8) {
        let high = self.vic.peek(0x10) | ((x >> 8) as u8) << sprite;
        let enabled = self.vic.peek(0x15) | 1 << sprite;
        self.set(&[(sprite * 2, x as u8), (sprite * 2 + 1, y)]);
        self.set(&[(0x10, high), (0x15, enabled)]);
    }

    /// Ends the frame, and gives some of its pixels in hexadecimal. `x` is as sprites count.
    fn pixels(&mut self, line: usize, x: usize, count: usize) -> String {
        let frame_cycles = self.vic.standard().frame_cycles();
        self.run_to(Clock(
            self.vic.now().0.max(1).next_multiple_of(frame_cycles),
        ));
        let row = &self.vic.get_line_pixels(line as u16)[x + 8..][..count];
        row.iter().map(|colour| format!("{colour:x}")).collect()
    }
}
