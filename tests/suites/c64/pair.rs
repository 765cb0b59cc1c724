//! Two machines that run the same code: one with the HLE firmware, one with the real ROMs.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use beamcheck::machines::{
    Access, Cpu, Cycles, EventKind, HardwareEvent, Image, Machine, Model, Options, Region,
    StopReason, WatchFlags, WatchpointTable,
};

/// `JMP` to itself, which every call returns to.
pub const IDLE_LOOP: u16 = 0xC000;
pub const SYS_LINE: &[u8] = b"\x0C\x08\x0A\x00\x9E49152\0\0\0";
const TIMEOUT: Cycles = Cycles(3_000_000);
/// It counts from power-on, so it is a clock like the raster counter, not data.
const JIFFY_CLOCK: std::ops::Range<u16> = 0xA0..0xA3;

pub type Roms = [PathBuf; 3];

/// A seeded generator.
pub struct Lcg(pub u64);

impl Lcg {
    pub fn next_below(&mut self, limit: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    pub fn next_byte(&mut self) -> u8 {
        self.next_below(256) as u8
    }

    pub fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.next_below(items.len())]
    }
}

/// How the CPU gets to an entry point.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Subroutine(u16),
    /// With only the interrupt's frame on the stack.
    Interrupt(u16),
    /// With A, X and Y on the stack as well.
    Handler(u16),
}

/// What a call did.
pub struct Trace {
    pub cycles: u64,
    pub written: BTreeSet<u16>,
    pub hardware_events: Vec<HardwareEvent>,
    pub stop: StopReason,
}

pub struct Pair {
    pub hle: Box<dyn Machine>,
    pub real: Box<dyn Machine>,
    watch: Box<WatchpointTable>,
}

impl Clone for Pair {
    fn clone(&self) -> Self {
        Self {
            hle: self.hle.clone_boxed(),
            real: self.real.clone_boxed(),
            watch: self.watch.clone(),
        }
    }
}

pub fn get_model() -> &'static Model {
    Model::named("c64").unwrap()
}

impl Pair {
    /// Starts `code` at $C000: by RUN of `basic`, or if that is empty by a typed SYS.
    pub fn start(roms: &Roms, basic: &[u8], code: &[u8]) -> Self {
        let origin = if basic.is_empty() { IDLE_LOOP } else { 0x0801 };
        let mut bytes = basic.to_vec();
        bytes.resize(usize::from(IDLE_LOOP - origin), 0);
        bytes.extend(code);
        let image = Image::Memory {
            origin,
            bytes: &bytes,
            entry: None,
        };
        Self::boot(roms, image, Options::default())
    }

    pub fn boot(roms: &Roms, image: Image<'_>, options: Options) -> Self {
        let names = get_model().roms.iter().map(|slot| slot.name);
        let real = Options {
            roms: Vec::from_iter(names.zip(roms.iter().map(|path| fs::read(path).unwrap()))),
            ..options.clone()
        };
        let [hle, real] = [options, real].map(|it| (get_model().boot)(image, &it).unwrap().machine);
        let mut watch = WatchpointTable::new();
        watch.set_flags(IDLE_LOOP, WatchFlags::EXECUTE);
        Self { hle, real, watch }
    }

    /// Both idle on a clear screen, with the same clock.
    pub fn start_idle(roms: &Roms) -> Self {
        Self::start_idle_with(roms, Options::default())
    }

    pub fn start_idle_with(roms: &Roms, options: Options) -> Self {
        let image = Image::Memory {
            origin: IDLE_LOOP,
            bytes: &[0x4C, 0x00, 0xC0],
            entry: None,
        };
        let mut pair = Self::boot(roms, image, options);
        pair.stop_interrupts_and_display();
        pair.poke(JIFFY_CLOCK.start, &[0; 3]);
        pair.call(Entry::Subroutine(0xE544), [0; 4]);
        pair
    }

    /// Afterwards a call takes only its own cycles.
    pub fn stop_interrupts_and_display(&mut self) {
        self.poke(0xDC0E, &[0]);
        self.poke(0xD011, &[0x0B]);
        self.call(Entry::Handler(0xEA7E), [0, 0, 0, 0x04]);
        self.synchronise(0);
    }

    /// Runs both to the same `cycle` of their next frame, give or take an instruction.
    pub fn synchronise(&mut self, cycle: u64) {
        for machine in self.get_machines() {
            let time = machine.frame_end().unwrap() + Cycles(cycle);
            assert_eq!(machine.run(time, None), StopReason::Time);
        }
    }

    pub fn get_machines(&mut self) -> [&mut dyn Machine; 2] {
        [&mut *self.hle, &mut *self.real]
    }

    pub fn poke(&mut self, address: u16, bytes: &[u8]) {
        for machine in self.get_machines() {
            for (address, &byte) in (address..).zip(bytes) {
                machine.poke(address, byte);
            }
        }
    }

    /// Holds these keys, and releases all others.
    pub fn hold_keys(&mut self, keys: &[&str]) {
        for name in get_model().keys {
            for machine in self.get_machines() {
                machine.set_key(get_model().key(name).unwrap(), keys.contains(name));
            }
        }
    }

    /// Runs `entry` on both with these values of A, X, Y and P.
    pub fn call(&mut self, entry: Entry, [a, x, y, p]: [u8; 4]) -> [Trace; 2] {
        let p = p & !0x10 | 0x20;
        let (pc, frame): (_, &[u8]) = match entry {
            Entry::Subroutine(address) => (address, &[0xFF, 0xBF]),
            Entry::Interrupt(address) => (address, &[p, 0x00, 0xC0]),
            Entry::Handler(address) => (address, &[y, x, a, p, 0x00, 0xC0]),
        };
        let s = 0xF0 - frame.len() as u8;
        self.poke(0x0101 + u16::from(s), frame);
        let p = match entry {
            Entry::Subroutine(_) => p,
            Entry::Interrupt(_) | Entry::Handler(_) => p | 0x04,
        };
        [&mut *self.hle, &mut *self.real].map(|machine| {
            let Cpu::Mos6502(mut cpu) = machine.cpu() else {
                unreachable!()
            };
            (cpu.a, cpu.x, cpu.y, cpu.p, cpu.s, cpu.pc) = (a, x, y, p, s, pc);
            machine.set_cpu(Cpu::Mos6502(cpu));
            trace_call(machine, &mut self.watch)
        })
    }

    /// A, X, Y, S and P of each.
    pub fn get_registers(&self) -> [[u8; 5]; 2] {
        [&self.hle, &self.real].map(|machine| match machine.cpu() {
            Cpu::Mos6502(cpu) => [cpu.a, cpu.x, cpu.y, cpu.s, cpu.p & 0xCF],
            Cpu::Z80(_) => unreachable!(),
        })
    }

    /// Those of `addresses` whose bytes differ although the HLE firmware does not report them as lacking.
    pub fn find_differences(&self, addresses: impl IntoIterator<Item = u16>) -> Vec<String> {
        let describe = |address: u16| {
            let region = self.real.region(address, Access::Read);
            let is_device = matches!(region, Region::Device | Region::Unmapped);
            let mask = match address {
                // Return addresses and saved registers.
                0x0110..0x01F7 => 0,
                // The beam's position, and the floating bus, which is also above each colour.
                0xD011 if is_device => 0x7F,
                0xD012 | 0xDE00..0xE000 if is_device => 0,
                0xD800..0xDC00 if is_device => 0x0F,
                // The counter of the jiffy timer.
                0xDC04 | 0xDC05 if is_device => 0,
                // The timer of the serial bus, and the lines that the drive pulls for a moment.
                0xDC06 | 0xDC07 if is_device => 0,
                0xDC0F if is_device => 0xFE,
                0xDD00 if is_device => 0x3F,
                _ => 0xFF,
            };
            let [actual, expected] = [&self.hle, &self.real].map(|it| it.peek(address) & mask);
            (actual != expected && !self.hle.lacks_firmware_data(address))
                .then(|| format!("${address:04X} is ${actual:02X}, not ${expected:02X}"))
        };
        addresses.into_iter().filter_map(describe).collect()
    }

    /// The same for the zero page and $0200-$03FF, without the jiffy clock.
    pub fn find_variable_differences(&self) -> Vec<String> {
        let variables = (0..0x100).chain(0x200..0x400);
        self.find_differences(variables.filter(|address| !JIFFY_CLOCK.contains(address)))
    }
}

fn trace_call(machine: &mut dyn Machine, watch: &mut WatchpointTable) -> Trace {
    let start = machine.now();
    let (mut written, mut hardware_events) = (BTreeSet::new(), Vec::new());
    watch.restart(WatchFlags::WRITE);
    loop {
        let stop = machine.run(start + TIMEOUT, Some(watch));
        let mut has_returned = false;
        for event in watch.events() {
            match event.kind {
                EventKind::Write(address, _) => _ = written.insert(address),
                EventKind::HardwareEvent(hardware_event) => hardware_events.push(hardware_event),
                _ => has_returned = true,
            }
        }
        if has_returned || stop != StopReason::Watchpoint {
            return Trace {
                cycles: (machine.now() - start).0,
                written,
                hardware_events,
                stop,
            };
        }
    }
}
