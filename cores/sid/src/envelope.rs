//! A voice's envelope.
//!
//! The rate counter matches its period and restarts. One cycle later comes a tick, which steps the
//! level, either at once or through the exponential divider, one cycle later again.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/env_test>

use crate::VoiceRegisters;

/// The cycles between two ticks, for each rate.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/resid-test>
const PERIODS: [u16; 16] = [
    9, 32, 63, 95, 149, 220, 267, 313, 392, 977, 1954, 3126, 3907, 11720, 19532, 31251,
];
/// The rate counter only tests for equality. If it is already past a new period, it wraps around.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/envelope/testADSRDelayBug.asm>
const COUNTER_STATES: u64 = 0x7FFF;
/// The counter wraps to this value, below every period, so that lower ones always follow a match.
const COUNTER_WRAP_TARGET: u64 = 8;

/// The values of the rate counter at which a tick steps the level, without and with the divider.
const DIRECT_STEP: u64 = 1;
const DIVIDED_STEP: u64 = 2;
/// The cycles from a step to its appearance in ENV3.
const OUTPUT_DELAY: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Envelope {
    /// The cycles since the rate counter's last match.
    counter: u64,
    level: u8,
    /// The output while `counter` is below `output_time`.
    previous_level: u8,
    output_time: u64,
    /// The direction of a step.
    is_attacking: bool,
    /// `is_attacking` one cycle ago, which selects the rate and bypasses the divider.
    was_attacking: bool,
    /// Reaching zero stops the level until the gate opens.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/envelope/testFlipFFto00.asm>
    is_stopped: bool,
    /// The exponential divider's ticks for each step, and its count of them.
    divisor: u8,
    tick_count: u8,
    has_divided_step: bool,
}

impl Default for Envelope {
    fn default() -> Self {
        Self {
            counter: 0,
            level: 0,
            previous_level: 0,
            output_time: 0,
            is_attacking: false,
            was_attacking: false,
            is_stopped: true,
            divisor: 1,
            tick_count: 0,
            has_divided_step: false,
        }
    }
}

impl Envelope {
    #[inline]
    pub fn output(&self) -> u8 {
        if self.counter < self.output_time {
            self.previous_level
        } else {
            self.level
        }
    }

    pub fn set_gate(&mut self, is_open: bool) {
        self.is_attacking = is_open;
        self.is_stopped &= !is_open;
    }

    /// Runs at least one cycle.
    #[inline]
    pub fn run(&mut self, mut cycles: u64, voice: VoiceRegisters) {
        if self.was_attacking != self.is_attacking {
            self.advance(1, voice);
            self.was_attacking = self.is_attacking;
            cycles -= 1;
        }
        self.advance(cycles, voice);
    }

    #[inline]
    fn advance(&mut self, mut cycles: u64, voice: VoiceRegisters) {
        loop {
            let end = self.counter + cycles;
            if self.counter < DIVIDED_STEP {
                if self.counter < DIRECT_STEP && end >= DIRECT_STEP {
                    self.tick(voice);
                }
                if end >= DIVIDED_STEP && core::mem::take(&mut self.has_divided_step) {
                    self.step(DIVIDED_STEP, voice);
                }
            }
            let period = self.period(voice);
            let next_match = period + u64::from(self.counter >= period) * COUNTER_STATES;
            if end < next_match {
                let has_wrapped = end >= COUNTER_STATES + COUNTER_WRAP_TARGET;
                self.counter = end - u64::from(has_wrapped) * COUNTER_STATES;
                return;
            }
            (self.counter, self.output_time, cycles) = (0, 0, end - next_match);
            if cycles >= period {
                cycles -= self.skip_ticks(cycles / period, voice) * period;
            }
        }
    }

    #[inline]
    fn period(&self, voice: VoiceRegisters) -> u64 {
        let [attack, decay, _, release] = voice.adsr();
        let rate = match (self.was_attacking, voice.gate()) {
            (true, _) => attack,
            (false, true) => decay,
            (false, false) => release,
        };
        PERIODS[usize::from(rate)].into()
    }

    #[inline]
    fn is_sustaining(&self, voice: VoiceRegisters) -> bool {
        let [_, _, sustain, _] = voice.adsr();
        voice.gate() && !self.is_attacking && self.level == sustain * 0x11
    }

    /// Skips up to `max_count` ticks that do not change the level, and returns how many.
    #[inline]
    fn skip_ticks(&mut self, max_count: u64, voice: VoiceRegisters) -> u64 {
        if self.is_stopped {
            max_count
        } else if self.was_attacking {
            0
        } else if self.is_sustaining(voice) {
            self.tick_count =
                ((u64::from(self.tick_count) + max_count) % u64::from(self.divisor)) as u8;
            max_count
        } else {
            let count = max_count.min((self.divisor - 1 - self.tick_count).into());
            self.tick_count += count as u8;
            count
        }
    }

    #[inline]
    fn tick(&mut self, voice: VoiceRegisters) {
        if self.is_stopped {
            return;
        }
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/exp_counter_reset>
        if self.was_attacking || self.divisor == 1 {
            self.tick_count = 0;
            self.step(DIRECT_STEP, voice);
            return;
        }
        self.tick_count += 1;
        if self.tick_count == self.divisor {
            (self.tick_count, self.has_divided_step) = (0, true);
        }
    }

    /// Steps the level in the cycle in which the rate counter becomes `counter`. It can wrap.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/envelope/testFlip00toFF.asm>
    #[inline]
    fn step(&mut self, counter: u64, voice: VoiceRegisters) {
        if self.is_sustaining(voice) {
            return;
        }
        (self.previous_level, self.output_time) = (self.level, counter + OUTPUT_DELAY);
        self.level = (self.level).wrapping_add_signed(if self.is_attacking { 1 } else { -1 });
        // The divisor changes only at these levels, in either direction.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/resid-test>
        self.divisor = match self.level {
            255 => {
                (self.is_attacking, self.was_attacking) = (false, false);
                1
            }
            93 => 2,
            54 => 4,
            26 => 8,
            14 => 16,
            6 => 30,
            0 => {
                self.is_stopped = true;
                1
            }
            _ => self.divisor,
        };
    }
}
