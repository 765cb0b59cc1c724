//! Skips the iterations of a 16-bit delay loop: `DEC BC`, `LD A,B`, `OR C` and a jump back.
//!
//! An iteration changes only its counter and R, besides A and F, which the next one overwrites.

use super::memory::Memory;
use super::state::Einstein;
use crate::{Cycles, Observer};

/// The interval at which a run looks for a delay loop.
const SAMPLE_INTERVAL: Cycles = Cycles(2048);
/// The instructions before the jump, each of one byte.
const BODY_LENGTH: u16 = 3;

struct DelayLoop {
    start: u16,
    end: u16,
    /// 0 for BC, 1 for DE and 2 for HL.
    pair: u8,
    period: u64,
}

impl DelayLoop {
    fn decode(start: u16, memory: &Memory) -> Option<Self> {
        let decrement @ (0x0B | 0x1B | 0x2B) = memory.read(start) else {
            return None;
        };
        let read = |offset| Some(memory.read(start.checked_add(offset)?));
        let (pair, halves) = (decrement >> 4, [read(1)? ^ 0x78, read(2)? ^ 0xB0]);
        if halves != [2 * pair, 2 * pair + 1] && halves != [2 * pair + 1, 2 * pair] {
            return None;
        }
        let (length, period) = match [read(3)?, read(4)?, read(5)?] {
            [0x20, 0xFB, _] => (5, 26),
            [0xC2, low, high] if u16::from_le_bytes([low, high]) == start => (6, 24),
            _ => return None,
        };
        let end = start.checked_add(length)?;
        Some(Self {
            start,
            end,
            pair,
            period,
        })
    }
}

impl Einstein {
    /// Skips whole iterations if the CPU is at the start of a delay loop, leaving at least one to run
    /// before `deadline`. Returns the time at which to look again.
    pub fn skip_delay_loop(&mut self, deadline: Cycles, observer: &impl Observer) -> Cycles {
        let pc = self.cpu.pc;
        let found = (pc.saturating_sub(BODY_LENGTH)..=pc)
            .find_map(|start| DelayLoop::decode(start, &self.memory))
            .filter(|found| observer.ignores(found.start..found.end));
        match found {
            Some(found) if found.start < pc => return self.now + Cycles(1),
            Some(found) => {
                let counter = match found.pair {
                    0 => &mut self.cpu.bc,
                    1 => &mut self.cpu.de,
                    _ => &mut self.cpu.hl,
                };
                let max_count =
                    (deadline.0.saturating_sub(self.now.0) / found.period).saturating_sub(1);
                let count = max_count.min(counter.wrapping_sub(1).into());
                *counter = counter.wrapping_sub(count as u16);
                self.cpu.skip_idle_fetches(4 * count);
                self.now += Cycles(count * found.period);
            }
            None => {}
        }
        self.now + SAMPLE_INTERVAL
    }
}
