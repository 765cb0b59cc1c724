//! One sprite.

use super::{CycleContext, bit, fetch};

#[derive(Default)]
pub struct Sprite {
    number: usize,
    is_ntsc: bool,
    dma: bool,
    /// The Y expansion flip-flop.
    advances: bool,
    mc: u8,
    mcbase: u8,
    pointer: u8,
    fetched: [u8; 3],
    /// The display flag, as cycle 58 sets it and as the shifter has it.
    display: [bool; 2],
    shifter: Shifter,
}

#[derive(Default)]
struct Shifter {
    started: bool,
    bits: u32,
    pixel: u32,
    second_of_bit: bool,
    second_of_pair: bool,
}

impl Sprite {
    pub fn new(number: usize, is_ntsc: bool) -> Self {
        Self {
            number,
            is_ntsc,
            advances: true,
            ..Self::default()
        }
    }

    /// The cycles since the sprite's p-access.
    fn phase(&self, cycle: usize) -> usize {
        match self.is_ntsc {
            false => (cycle + 63 - [58, 60, 62, 1, 3, 5, 7, 9][self.number]) % 63,
            true => (cycle + 65 - [59, 61, 63, 65, 2, 4, 6, 8][self.number]) % 65,
        }
    }

    pub fn requests_bus(&self, cycle: usize) -> bool {
        let phase = self.phase(cycle);
        self.dma && (phase < 2 || phase >= if self.is_ntsc { 62 } else { 60 })
    }

    pub fn write_d017(&mut self, value: u8, cycle: usize) {
        if !bit(value, self.number) && !std::mem::replace(&mut self.advances, true) && cycle == 15 {
            self.mc = 0x2A & self.mcbase & self.mc | 0x15 & (self.mcbase | self.mc);
        }
    }

    /// Ends the last cycle, in which the chip `had_bus` or else latched `bus`, and does the
    /// first half of this one. Returns the pointer, if it reads that.
    pub fn use_bus(&mut self, context: &CycleContext<'_>, had_bus: bool, bus: u8) -> Option<u8> {
        let matches = bit(context.registers[0x15], self.number)
            && usize::from(context.registers[2 * self.number + 1]) == context.raster % 256;
        // On NTSC, the steps at the end of the line are one cycle later.
        let cycle = context.cycle - usize::from(self.is_ntsc && context.cycle > 17);
        match cycle {
            16 if self.dma && self.advances => (self.mcbase, self.dma) = (self.mc, self.mc != 63),
            55 | 56 if matches && !self.dma => {
                (self.dma, self.mcbase, self.advances) = (true, 0, true);
            }
            58 => {
                self.mc = self.mcbase;
                self.display[0] = self.dma && (self.display[0] || matches);
            }
            _ => {}
        }
        self.advances ^= cycle == 56 && self.dma && bit(context.registers[0x17], self.number);

        match self.phase(context.cycle) {
            0 => {
                self.pointer = fetch(context.memory, context.matrix() + 0x3F8 + self.number);
                return Some(self.pointer);
            }
            1 => {
                self.fetched[0] = self.s_access(context).filter(|_| had_bus).unwrap_or(bus);
                self.fetched[1] = self
                    .s_access(context)
                    .unwrap_or(fetch(context.memory, 0x3FFF));
            }
            2 => self.fetched[2] = self.s_access(context).unwrap_or(bus),
            _ => {}
        }
        None
    }

    fn s_access(&mut self, context: &CycleContext<'_>) -> Option<u8> {
        let address = usize::from(self.pointer) * 64 + usize::from(self.mc);
        self.mc = (self.mc + u8::from(self.dma)) % 64;
        self.dma.then(|| fetch(context.memory, address))
    }

    /// The register that colours this dot, unless it is transparent.
    pub fn pixel(&mut self, context: &CycleContext<'_>, dot: usize) -> Option<usize> {
        let (number, phase) = (self.number, self.phase(context.cycle));
        if (context.cycle, dot) == (59 + usize::from(self.is_ntsc), 4) {
            self.display[1] = self.display[0];
        }
        let shifter = &mut self.shifter;
        let mode_changes = bit(context.earlier[0x1C] ^ context.registers[0x1C], number);
        let mode_delay = if context.variant.is_hmos { 6 } else { 7 };
        if shifter.started && dot == mode_delay && mode_changes {
            shifter.second_of_pair =
                !context.variant.is_hmos || shifter.second_of_pair != shifter.second_of_bit;
        }
        match phase * 8 + dot {
            11..18 => {}
            18..23 => {
                let [first, second, third] = self.fetched;
                *shifter = Shifter::default();
                shifter.bits = u32::from_be_bytes([first, second, third, 0]);
            }
            _ => {
                let high = usize::from(bit(context.earlier[0x10], number));
                let x = usize::from(context.earlier[2 * number]) + 256 * high;
                let beam_x = match (self.is_ntsc, context.cycle) {
                    (false, cycle) => (384 + cycle * 8 + dot) % 504,
                    (true, cycle @ ..64) => (392 + cycle * 8 + dot) % 512,
                    (true, cycle) => (384 + cycle * 8 + dot) % 512,
                };
                shifter.started |= self.display[1] && x == beam_x;
                if shifter.started {
                    let multicolour = bit(context.late(0x1C, dot, mode_delay), number);
                    shifter.shift(multicolour, bit(context.late(0x1D, dot, 6), number));
                }
            }
        }
        [None, Some(0x25), Some(0x27 + number), Some(0x26)][shifter.pixel as usize]
    }
}

impl Shifter {
    fn shift(&mut self, multicolour: bool, wide: bool) {
        if !self.second_of_bit {
            self.pixel = match (multicolour, self.second_of_pair) {
                (false, _) => self.bits >> 31 << 1,
                (true, false) => self.bits >> 30,
                (true, true) => self.pixel,
            };
            self.second_of_pair ^= multicolour;
            self.bits <<= 1;
        }
        self.second_of_bit = wide && !self.second_of_bit;
    }
}
