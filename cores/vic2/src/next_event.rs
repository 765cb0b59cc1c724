//! Next-event times, up to which the CPU can run without the chip.
//!
//! Each is a lower bound, and is valid until a write invalidates it.

use crate::interrupts::InterruptSource;
use crate::matrix::{BAD_LINES, IDLE_ADDRESS, STALL, address_mask, get_idle_exit_address};
use crate::registers::{
    BITMAP, CONTROL, EXTENDED, INTERRUPT_FLAGS, INTERRUPT_MASK, POINTERS, RASTER, SPRITE_ENABLE,
    SPRITE_X_HIGH,
};
use crate::span::cycle_set;
use crate::sprite_set::iterate_sprites;
use crate::sprite_slots::END_CYCLE;
use crate::{Clock, FetchMask, Vic2, VideoMemory, VideoStandard};

/// The results that a write invalidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invalidated {
    /// [`Vic2::next_stall`].
    pub stall: bool,
    /// [`Vic2::next_interrupt`] and [`Vic2::interrupt_since`].
    pub interrupt: bool,
    /// [`Vic2::fetch_mask`].
    pub fetch_mask: bool,
}

impl Invalidated {
    #[inline]
    pub(crate) fn from_register(register: usize) -> Self {
        let is_sprite_y = register < SPRITE_X_HIGH && register % 2 == 1;
        let stall = is_sprite_y || matches!(register, CONTROL | SPRITE_ENABLE);
        Self {
            stall,
            interrupt: stall || matches!(register, RASTER | INTERRUPT_FLAGS | INTERRUPT_MASK),
            fetch_mask: matches!(register, CONTROL | POINTERS),
        }
    }
}

/// The next cycle to run, from which next-event times are computed.
#[derive(Clone, Copy)]
struct NextCycle {
    standard: VideoStandard,
    time: Clock,
    line: u16,
    cycle: usize,
}

impl NextCycle {
    /// The time of `cycle` in the line `lines` below this one, but no earlier than `self.time`.
    fn at(self, lines: u16, cycle: usize) -> Clock {
        let distance = u64::from(lines) * self.standard.line_cycles() + cycle as u64;
        self.time + distance.saturating_sub(self.cycle as u64)
    }

    /// The lines from this one to the next line 0.
    fn lines_left(self) -> u16 {
        self.standard.line_count() - self.line
    }
}

impl Vic2 {
    fn next_cycle(&self) -> NextCycle {
        let (standard, time) = (self.standard(), self.state.now + 1);
        let (line, cycle) = standard.position(time);
        NextCycle {
            standard,
            time,
            line,
            cycle,
        }
    }

    /// Stalls a CPU read that starts in the cycle `time`: runs to the first cycle from then on in
    /// which BA is high, and returns it.
    pub fn wait_for_bus(&mut self, mut time: Clock, memory: &VideoMemory<'_>) -> Clock {
        loop {
            self.run_to(time, memory);
            let standard = self.standard();
            let (_, cycle) = standard.position(time);
            let mut low = u128::from(self.state.dma.stalls()) << standard.start_cycle();
            if cycle < END_CYCLE {
                low = low >> standard.line_cycles() & u128::from(cycle_set(1..END_CYCLE));
            }
            if self.state.matrix.is_bad_line() {
                low |= u128::from(cycle_set(STALL));
            }
            match (low >> cycle).trailing_ones() {
                0 => return time,
                cycles => time = time + cycles.into(),
            }
        }
    }

    /// The next cycle in which BA may be low.
    pub fn next_stall(&self) -> Clock {
        let next_cycle = self.next_cycle();
        let sprites = match self.state.dma.stalls() {
            0 => Clock::NEVER,
            stalls => {
                // The first of these cycles lies in the previous line if the beam is before it.
                let (start, cycle) = (self.standard().start_cycle(), next_cycle.cycle);
                let line_cycles = self.standard().line_cycles() as usize;
                let offset = if cycle < start {
                    cycle + line_cycles - start
                } else {
                    cycle - start
                };
                let distance = match stalls.unbounded_shr(offset as u32) {
                    0 => line_cycles - offset + stalls.trailing_zeros() as usize,
                    ahead => ahead.trailing_zeros() as usize,
                };
                next_cycle.time + distance as u64
            }
        };
        sprites
            .min(self.next_bad_line(next_cycle))
            .min(self.next_sprite_start(next_cycle))
    }

    fn next_bad_line(&self, next_cycle: NextCycle) -> Clock {
        if !self.state.matrix.bad_lines_enabled && !self.state.registers.display_enabled() {
            return Clock::NEVER;
        }
        let earliest = next_cycle.line + u16::from(next_cycle.cycle >= STALL.end);
        let earliest = earliest.max(*BAD_LINES.start());
        let line = earliest + (self.state.registers.y_scroll().wrapping_sub(earliest) & 7);
        if BAD_LINES.contains(&line) {
            next_cycle.at(line - next_cycle.line, STALL.start)
        } else {
            next_cycle.at(next_cycle.lines_left() + BAD_LINES.start(), STALL.start)
        }
    }

    fn next_sprite_start(&self, next_cycle: NextCycle) -> Clock {
        let start_cycle = next_cycle.standard.start_cycle();
        let passed = u16::from(next_cycle.cycle > start_cycle + 1);
        let earliest = (next_cycle.line + passed) as u8;
        // A sprite whose DMA is running may have ended by then, unless that is in this line.
        let still_running = if next_cycle.cycle > END_CYCLE && passed == 0 {
            self.state.dma.running
        } else {
            0
        };
        iterate_sprites(self.state.registers.0[SPRITE_ENABLE])
            .map(|sprite| {
                let lines = self.state.registers.sprite_y(sprite).wrapping_sub(earliest);
                u16::from(lines.max(still_running >> sprite & 1)) + passed
            })
            .min()
            .map_or(Clock::NEVER, |lines| {
                next_cycle.at(lines.min(next_cycle.lines_left()), start_cycle)
            })
    }

    /// The next cycle in which IRQ may fall, if it is high. Reading a collision register, or moving
    /// the light pen input, also invalidates this.
    pub fn next_interrupt(&self) -> Clock {
        let next_cycle = self.next_cycle();
        let is_enabled = |source| self.state.interrupts.is_enabled(source);
        let mut next = Clock::NEVER;
        let compare = self.state.registers.raster_compare();
        if is_enabled(InterruptSource::Raster) && compare < self.standard().line_count() {
            next = if compare == self.standard().raster(next_cycle.time)
                && !self.state.raster_matched
            {
                next_cycle.time
            } else if compare > next_cycle.line
                || (compare == next_cycle.line && next_cycle.cycle == 1)
            {
                next_cycle.at(compare - next_cycle.line, 1)
            } else {
                next_cycle.at(next_cycle.lines_left() + compare, 1)
            };
        }
        let sprites = &self.state.renderer.sprites;
        if is_enabled(InterruptSource::SpriteSprite) && sprites.with_sprites.sprites == 0
            || is_enabled(InterruptSource::SpriteGraphics) && sprites.with_graphics.sprites == 0
        {
            next = next.min(if sprites.live() | self.state.dma.running != 0 {
                next_cycle.time
            } else {
                self.next_sprite_start(next_cycle)
            });
        }
        if is_enabled(InterruptSource::LightPen) && self.state.light_pen.may_trigger() {
            next = next_cycle.time;
        }
        next
    }

    /// The RAM that the chip reads without stopping the CPU.
    ///
    /// The video matrix, colour RAM and sprites are not part of it: they are read within
    /// [`wait_for_bus`](Self::wait_for_bus), so no fetch from them is pending when the CPU writes.
    pub fn fetch_mask(&self) -> FetchMask {
        let registers = &self.state.registers;
        let mut fetch_mask = FetchMask::default();
        fetch_mask.add(registers.character_base(), 0x800);
        if (registers.control() | self.state.previous_control) & BITMAP != 0 {
            fetch_mask.add(registers.bitmap_base(), 0x1000);
            fetch_mask.add(registers.bitmap_base() + 0x1000, 0x1000);
        }
        fetch_mask.add(IDLE_ADDRESS, 1);
        fetch_mask.add(IDLE_ADDRESS & address_mask(EXTENDED), 1);
        fetch_mask.add(get_idle_exit_address(self.state.revision), 1);
        fetch_mask
    }
}
