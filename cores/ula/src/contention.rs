//! Memory and I/O contention: how long the ULA stops the CPU's clock.
//!
//! For 128 T-states of each display line, the ULA uses the contended RAM for six T-states in every
//! eight. A cycle that starts then with an address in that RAM is delayed until the other two.
//! <https://github.com/kosarev/zx/blob/70a6dd64/tests/screen_timing/README.md>
//! The ULA decodes only the address lines, so idle and port cycles are contended too.
//! <https://github.com/MrKWatkins/EmulatorTestSuites/blob/8e3ff20d/src/MrKWatkins.EmulatorTestSuites.Z80/Instruction/Fuse/tests.expected>

use core::ops::Range;

use crate::{DISPLAY_HEIGHT, Tick, Variant};

/// The number of contended T-states in a line.
const CONTENDED_LENGTH: i32 = 128;
/// The longest run of idle T-states in any instruction.
const MAX_IDLE_LENGTH: usize = 7;
/// How far ahead of a line's window a run of idle T-states can start and still reach it.
const MAX_IDLE_LEAD: i32 = MAX_IDLE_LENGTH as i32;
const MAX_LINE_LENGTH: usize = Variant::Spectrum128.line_length() as usize;

/// The delay of a cycle that starts `column` T-states after the first contended one of its line.
const fn compute_delay(column: i32) -> u8 {
    if column >= 0 && column < CONTENDED_LENGTH {
        6u8.saturating_sub((column % 8) as u8)
    } else {
        0
    }
}

const fn tabulate_delays(variant: Variant) -> [u8; 0x1_0000] {
    let mut delays = [0; 0x1_0000];
    let mut elapsed = 0;
    while elapsed < variant.display_time() {
        delays[(variant.first_contended() + elapsed) as usize] =
            compute_delay(elapsed % variant.line_length());
        elapsed += 1;
    }
    delays
}

/// The delay, indexed by the variant and the tick's low 16 bits to avoid a bounds check. Ticks that
/// wrap map to the top border, and are uncontended like it.
static DELAYS: [[u8; 0x1_0000]; 2] = [
    tabulate_delays(Variant::Spectrum48),
    tabulate_delays(Variant::Spectrum128),
];

/// The length of a run of idle T-states, by their number and their start in a display line.
static IDLE_LENGTHS: [[u8; MAX_LINE_LENGTH]; MAX_IDLE_LENGTH + 1] = {
    let mut lengths = [[0; MAX_LINE_LENGTH]; MAX_IDLE_LENGTH + 1];
    let mut count = 1;
    while count <= MAX_IDLE_LENGTH {
        let mut column = 0;
        while column < MAX_LINE_LENGTH {
            let before = lengths[count - 1][column];
            lengths[count][column] =
                before + compute_delay(column as i32 - MAX_IDLE_LEAD + before as i32) + 1;
            column += 1;
        }
        count += 1;
    }
    lengths
};

/// Whether `address` is in `$4000-$7FFF`, which is contended in every memory map.
#[inline(always)]
pub fn is_always_contended(address: u16) -> bool {
    // These are the greatest signed values, so one comparison is enough.
    address.cast_signed() >= 0x4000
}

impl Variant {
    /// T-states in the display's 192 lines.
    #[inline(always)]
    const fn display_time(self) -> i32 {
        DISPLAY_HEIGHT as i32 * self.line_length()
    }

    /// From the ULA's first use of the contended RAM in a frame to the end of its last.
    #[inline]
    pub fn contended_ticks(self) -> Range<Tick> {
        let first = Tick(self.first_contended());
        first..first + (self.display_time() - self.line_length() + CONTENDED_LENGTH)
    }

    /// The start of a cycle on contended RAM that is ready at `start`, after any delay.
    #[inline(always)]
    pub fn apply_contention(self, start: Tick) -> Tick {
        start + i32::from(DELAYS[self as usize][usize::from(start.0 as u16)])
    }

    /// The end of `t_states` idle T-states from `start`, with a contended address on the bus.
    #[inline(always)]
    pub fn run_idle_cycles(self, start: Tick, t_states: u8) -> Tick {
        let Some(lengths) = IDLE_LENGTHS.get(usize::from(t_states)) else {
            return (0..t_states).fold(start, |tick, _| self.apply_contention(tick) + 1);
        };
        let elapsed = (start.0 - (self.first_contended() - MAX_IDLE_LEAD)).cast_unsigned();
        if elapsed < self.display_time() as u32 {
            start + i32::from(lengths[self.split_lines(elapsed).1])
        } else {
            start + i32::from(t_states)
        }
    }

    /// Repeats an opcode fetch from contended RAM, as a halted CPU does, until one ends at or after
    /// `deadline`. Returns when that is, and the number of fetches.
    pub fn run_halt_fetches(self, start: Tick, deadline: Tick) -> (Tick, u32) {
        let (mut now, mut fetches) = (start, 0);
        while now < deadline {
            // The fetch period is constant up to the next edge of a contended interval: 4 T-states
            // outside one, and 8 inside after the first delayed fetch.
            let elapsed = now.0 - self.first_contended();
            let (line, column) = self.split_lines(elapsed.cast_unsigned());
            let column = column as i32;
            let (period, remaining) = if elapsed < 0 {
                (4, -elapsed)
            } else if line >= DISPLAY_HEIGHT {
                (4, deadline - now)
            } else if column >= CONTENDED_LENGTH {
                (4, self.line_length() - column)
            } else if column % 8 == 2 {
                (8, CONTENDED_LENGTH - column)
            } else {
                (self.apply_contention(now) + 4 - now, 1)
            };
            let count = (remaining.min(deadline - now) + period - 1) / period;
            now += count * period;
            fetches += count.cast_unsigned();
        }
        (now, fetches)
    }
}

/// The timing of one port read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortCycle {
    /// When a written byte reaches the ULA.
    pub written: Tick,
    /// When the CPU samples the data bus.
    pub sampled: Tick,
    /// When the next cycle can start.
    pub end: Tick,
}

impl PortCycle {
    /// The cycle on `port` that is ready at `start`. `is_port_contended` says whether the memory at
    /// the same address is.
    #[inline(always)]
    pub fn new(variant: Variant, port: u16, is_port_contended: bool, start: Tick) -> Self {
        let written = if is_port_contended {
            variant.apply_contention(start)
        } else {
            start
        } + 1;
        let end = if crate::decodes_port(port) {
            variant.apply_contention(written) + 3
        } else if is_port_contended {
            variant.run_idle_cycles(written, 3)
        } else {
            written + 3
        };
        Self {
            written,
            sampled: end + -1,
            end,
        }
    }
}
