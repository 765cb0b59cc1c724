//! The four timers and their prescalers.

use crate::register::{Registers, interrupt};
use crate::timer_pair::{Prescaler, Source, TimerPair, Wiring};

/// The ticks from a write to STIMER to the restart.
const RESTART_TICKS: u8 = 4;
/// The 64 kHz and 15 kHz clocks as initialisation mode ends. Each is a shift register that resets
/// to a state within its period.
const RESET_PRESCALERS: [Prescaler; 2] = [
    Prescaler {
        period: 28,
        delay: 22,
    },
    Prescaler {
        period: 114,
        delay: 81,
    },
];
/// More than any timer takes to expire: the longest counts 65,536 pulses of 114 ticks.
const MAX_EXPIRY_TICKS: u64 = 1 << 23;

#[derive(Clone, Copy, Debug, Hash)]
pub struct Timers {
    pairs: [TimerPair; 2],
    prescalers: [Prescaler; 2],
    /// AUDF1 to AUDF4 as a reload in the next tick sees them, which is a tick late.
    divisors: [[u8; 2]; 2],
}

impl Default for Timers {
    fn default() -> Self {
        Self {
            pairs: Default::default(),
            prescalers: RESET_PRESCALERS,
            divisors: Default::default(),
        }
    }
}

impl Timers {
    pub fn schedule_restart(&mut self) {
        for pair in &mut self.pairs {
            pair.schedule_restart(RESTART_TICKS);
        }
    }

    /// Applies a write to SKCTL that changed the registers from `before` to `after`.
    pub fn apply_serial_control(&mut self, before: &Registers, after: &Registers) {
        if after.is_initialising() {
            self.prescalers = RESET_PRESCALERS;
        }
        if after.is_awaiting_start_bit() && !before.is_awaiting_start_bit() {
            self.pairs[1].reload(self.divisors[1]);
        }
    }

    fn get_wiring(&self, registers: &Registers, pair_index: usize) -> Wiring {
        let slow = match registers.is_initialising() {
            true => Source::Stopped,
            false => Source::Clock(self.prescalers[usize::from(registers.uses_15_khz())]),
        };
        let is_held = pair_index == 1 && registers.is_awaiting_start_bit();
        let low = match (is_held, registers.is_fast(pair_index)) {
            (true, _) => Source::Stopped,
            (_, true) => Source::FAST,
            _ => slow,
        };
        let high = match (registers.is_linked(pair_index), is_held) {
            (true, _) => Source::LowTimer,
            (_, true) => Source::Stopped,
            _ => slow,
        };
        Wiring {
            sources: [low, high],
            divisors: self.divisors[pair_index],
            is_two_tone: pair_index == 0 && registers.is_two_tone(),
        }
    }

    /// Runs for `tick_count` ticks. Calls `on_expiry` with the interrupt bit of each timer that
    /// expires and the ticks until it first does, possibly again for a later expiry.
    fn run(&mut self, registers: &Registers, tick_count: u64, mut on_expiry: impl FnMut(u8, u64)) {
        let divisors = registers.get_divisors();
        let latch_ticks = u64::from(divisors != self.divisors).min(tick_count);
        for (start, length) in [(0, latch_ticks), (latch_ticks, tick_count - latch_ticks)] {
            if length == 0 {
                continue;
            }
            for pair_index in 0..2 {
                let wiring = self.get_wiring(registers, pair_index);
                let expiries = self.pairs[pair_index].advance(wiring, length);
                for (delay, &bit) in expiries.iter().zip(&interrupt::BY_TIMER[2 * pair_index..]) {
                    if let Some(delay) = delay {
                        on_expiry(bit, start + delay);
                    }
                }
            }
            if !registers.is_initialising() {
                for prescaler in &mut self.prescalers {
                    prescaler.advance(length);
                }
            }
            self.divisors = divisors;
        }
    }

    /// Returns the interrupt bits of the timers that expired.
    pub fn advance(&mut self, registers: &Registers, tick_count: u64) -> u8 {
        let mut expired = 0;
        self.run(registers, tick_count, |bit, _| expired |= bit);
        expired
    }

    /// The ticks until the first expiry of a timer whose bit is set in `interrupt_mask`.
    pub fn measure_to_expiry(mut self, registers: &Registers, interrupt_mask: u8) -> Option<u64> {
        let mut first: Option<u64> = None;
        self.run(registers, MAX_EXPIRY_TICKS, |bit, delay| {
            if bit & interrupt_mask != 0 {
                first = Some(first.map_or(delay, |first| first.min(delay)));
            }
        });
        first
    }
}
