//! The crate rustzx-core on the same footing as our machine: no sound, and a byte for each pixel.

use std::time::Duration;

use beamcheck::machines::{Cpu, Machine};
use rustzx_core::host::{
    BufferCursor, FrameBuffer, FrameBufferSource, Host, HostContext, RomFormat, RomSet, Snapshot,
    Stopwatch, StubDebugInterface, StubIoExtender,
};
use rustzx_core::zx::machine::ZXMachine;
use rustzx_core::zx::video::colors::{ZXBrightness, ZXColor};
use rustzx_core::{EmulationMode, Emulator, RustzxSettings};

pub struct Peer(Emulator<Headless>);

impl Peer {
    /// A peer with the RAM and main registers of `machine`. Its interrupt handler only returns.
    pub fn copy_of(machine: &dyn Machine) -> Self {
        let settings = RustzxSettings {
            machine: ZXMachine::Sinclair48K,
            emulation_mode: EmulationMode::FrameCount(1),
            tape_fastload_enabled: false,
            kempston_enabled: true,
            mouse_enabled: false,
        };
        let mut emulator = Emulator::new(settings, Headless).unwrap();
        emulator.load_rom(Headless).unwrap();
        let snapshot = Snapshot::Sna(BufferCursor::new(sna(machine)));
        emulator.load_snapshot(snapshot).unwrap();
        Self(emulator)
    }

    pub fn run(&mut self, frames: u64) {
        for _ in 0..frames {
            self.0.emulate_frames(Duration::MAX).unwrap();
        }
    }

    /// The area inside the border, in our colour numbers.
    pub fn display(&self) -> Vec<u8> {
        let pixels = self.0.screen_buffer().pixels.iter();
        pixels
            .map(|&colour| if colour == 8 { 0 } else { colour })
            .collect()
    }
}

fn sna(machine: &dyn Machine) -> Vec<u8> {
    let Cpu::Z80(cpu) = machine.cpu() else {
        panic!("not a Z80");
    };
    let sp = cpu.sp - 2;
    let mut memory: Vec<u8> = (0..=u16::MAX).map(|at| machine.peek(at)).collect();
    memory[sp.into()..][..2].copy_from_slice(&cpu.pc.to_le_bytes());
    let pairs = [cpu.hl, cpu.de, cpu.bc, cpu.iy, cpu.ix].map(u16::to_le_bytes);
    let (interrupts_on, mode, border) = (4, 1, 7);
    [
        &[cpu.i][..],
        &[0; 8],
        pairs.as_flattened(),
        &[interrupts_on, cpu.r, cpu.f, cpu.a],
        &sp.to_le_bytes(),
        &[mode, border],
        &memory[0x4000..],
    ]
    .concat()
}

struct Headless;

impl Host for Headless {
    type Context = Self;
    type TapeAsset = BufferCursor<Vec<u8>>;
    type FrameBuffer = Pixels;
    type EmulationStopwatch = Self;
    type IoExtender = StubIoExtender;
    type DebugInterface = StubDebugInterface;
}

impl HostContext<Self> for Headless {
    fn frame_buffer_context(&self) {}
}

impl Stopwatch for Headless {
    fn new() -> Self {
        Self
    }

    fn measure(&self) -> Duration {
        Duration::ZERO
    }
}

impl RomSet for Headless {
    type Asset = BufferCursor<Vec<u8>>;

    fn format(&self) -> RomFormat {
        RomFormat::Binary16KPages
    }

    fn next_asset(&mut self) -> Option<Self::Asset> {
        // Enough NOPs to outlast the interrupt, then EI and RET.
        let mut rom = vec![0; 0x4000];
        rom[0x40..0x42].copy_from_slice(&[0xFB, 0xC9]);
        Some(BufferCursor::new(rom))
    }
}

struct Pixels {
    pixels: Vec<u8>,
    width: usize,
}

impl FrameBuffer for Pixels {
    type Context = ();

    fn new(width: usize, height: usize, _: FrameBufferSource, (): ()) -> Self {
        let pixels = vec![0; width * height];
        Self { pixels, width }
    }

    #[inline(always)]
    fn set_color(&mut self, x: usize, y: usize, colour: ZXColor, brightness: ZXBrightness) {
        self.pixels[y * self.width + x] = colour as u8 | (brightness as u8) << 3;
    }
}
