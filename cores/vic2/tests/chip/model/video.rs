//! Bad lines, the video counters, and the c- and g-accesses.

use super::{CycleContext, bit, fetch};

/// What a g-access gives, with the cell that it was made for.
#[derive(Clone, Copy, Default)]
pub struct Read {
    pub bits: u8,
    pub code: u8,
    pub colour: u8,
}

pub struct Video {
    den_seen: bool,
    bad: bool,
    displaying: bool,
    vc: usize,
    vcbase: usize,
    rc: usize,
    vmli: usize,
    /// Each column's code and colour.
    line: [(u8, u8); 40],
}

impl Video {
    pub fn new() -> Self {
        Self {
            den_seen: false,
            bad: false,
            displaying: false,
            vc: 0,
            vcbase: 0,
            rc: 0,
            vmli: 0,
            line: [(0, 0); _],
        }
    }

    pub fn requests_bus(&self, cycle: usize) -> bool {
        self.bad && (12..=54).contains(&cycle)
    }

    pub fn first_half(&mut self, context: &CycleContext<'_>) -> Option<Read> {
        let d011 = context.registers[0x11];
        match (context.raster, context.cycle) {
            (0, 2) => (self.den_seen, self.vc, self.vcbase) = (false, 0, 0),
            (0x30, _) | (0x31, 1) => self.den_seen |= bit(d011, 4),
            _ => {}
        }
        self.bad =
            self.den_seen && context.raster <= 0xF7 && context.raster % 8 == usize::from(d011 % 8);
        (16..=55)
            .contains(&context.cycle)
            .then(|| self.g_access(context))
    }

    fn g_access(&mut self, context: &CycleContext<'_>) -> Read {
        let (old, new) = (context.earlier[0x11], context.registers[0x11]);
        let is_hmos = context.variant.is_hmos;
        let new = if is_hmos { old } else { new };
        if !self.displaying {
            let address = match (self.bad, bit(new, 6)) {
                (true, _) if is_hmos => 0x3807,
                (true, _) => 0x38FF,
                (false, true) => 0x39FF,
                (false, false) => 0x3FFF,
            };
            let bits = fetch(context.memory, address);
            return Read {
                bits,
                ..Read::default()
            };
        }
        let (code, colour) = self.line[self.vmli];
        let address_for = |d011: u8| {
            let base = usize::from(context.registers[0x18] % 16);
            let address = if bit(d011, 5) {
                base / 8 * 0x2000 + self.vc * 8
            } else {
                base / 2 * 0x800 + usize::from(code) * 8
            };
            (address + self.rc) & if bit(d011, 6) { !0x600 } else { !0 }
        };
        let in_rom = |d011| context.memory.rom.is_some() && address_for(d011) / 0x1000 == 1;
        let address = if bit(old ^ new, 5) && in_rom(new) && !in_rom(old) {
            address_for(new) / 256 * 256 + address_for(old) % 256
        } else {
            address_for(new | old & 0x20)
        };
        (self.vc, self.vmli) = ((self.vc + 1) % 1024, self.vmli + 1);
        let bits = fetch(context.memory, address);
        Read { bits, code, colour }
    }

    pub fn second_half(&mut self, context: &CycleContext<'_>, has_bus: bool) {
        self.displaying |= self.bad;
        match context.cycle {
            14 => {
                (self.vc, self.vmli) = (self.vcbase, 0);
                self.rc *= usize::from(!self.bad);
            }
            15..=54 if self.bad && has_bus => {
                let code = fetch(context.memory, context.matrix() + self.vc);
                self.line[self.vmli] = (code, context.memory.colour[self.vc] % 16);
            }
            15..=54 if self.bad => self.line[self.vmli] = (0xFF, context.memory.cpu_bus % 16),
            58 => {
                if self.rc == 7 {
                    (self.vcbase, self.displaying) = (self.vc, self.bad);
                }
                self.rc = (self.rc + usize::from(self.displaying)) % 8;
            }
            _ => {}
        }
    }
}
