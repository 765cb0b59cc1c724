//! Two 8-bit down counters, which can be linked into one.

/// The ticks from an underflow to the timer's expiry, while the borrow passes through the counter.
const BORROW_TICKS: u8 = 3;
/// The ticks from timer 2's expiry to the restart that it causes in two-tone mode.
const TWO_TONE_RESTART_TICKS: u8 = 2;
const FULL_COUNT: u16 = 256;
const LOW: usize = 0;
const HIGH: usize = 1;

/// A clock that pulses every `period` ticks, the next time in `delay` ticks, from 1 to `period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Prescaler {
    pub period: u8,
    pub delay: u8,
}

impl Prescaler {
    const UNDIVIDED: Self = Self {
        period: 1,
        delay: 1,
    };

    /// Returns the number of pulses.
    pub fn advance(&mut self, tick_count: u64) -> u64 {
        let period = u64::from(self.period);
        let since_pulse = tick_count + period - u64::from(self.delay);
        self.delay = (period - since_pulse % period) as u8;
        since_pulse / period
    }
}

/// What a timer counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Stopped,
    Clock(Prescaler),
    /// The expiries of the pair's low timer.
    LowTimer,
}

impl Source {
    pub const FAST: Self = Self::Clock(Prescaler::UNDIVIDED);
}

/// How a pair is set up for a span of time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wiring {
    pub sources: [Source; 2],
    pub divisors: [u8; 2],
    pub is_two_tone: bool,
}

impl Wiring {
    fn is_linked(&self) -> bool {
        self.sources[HIGH] == Source::LowTimer
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Timer {
    /// The pulses until it underflows, from 1 to 256.
    count: u16,
    /// The ticks until it expires, or 0 if it has not underflowed.
    borrow_delay: u8,
}

impl Timer {
    fn new(divisor: u8) -> Self {
        Self {
            count: u16::from(divisor) + 1,
            borrow_delay: 0,
        }
    }

    /// Returns whether it expires in this tick.
    fn step(&mut self, has_pulse: bool) -> bool {
        let is_expiring = self.borrow_delay == 1;
        self.borrow_delay = self.borrow_delay.saturating_sub(1);
        self.count -= u16::from(has_pulse);
        if self.count == 0 {
            (self.count, self.borrow_delay) = (FULL_COUNT, BORROW_TICKS);
        }
        is_expiring
    }
}

/// For each timer of a pair, the number of ticks to its first expiry in a span of time.
pub type Expiries = [Option<u64>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimerPair {
    timers: [Timer; 2],
    /// Bit n is set if both timers restart in n + 1 ticks.
    pending_restarts: u8,
}

impl Default for TimerPair {
    fn default() -> Self {
        Self {
            timers: [Timer::new(0); 2],
            pending_restarts: 0,
        }
    }
}

impl TimerPair {
    pub fn schedule_restart(&mut self, delay: u8) {
        self.pending_restarts |= 1 << (delay - 1);
    }

    /// Loads the counters, and lets a borrow that is in progress finish.
    pub fn reload(&mut self, divisors: [u8; 2]) {
        for (timer, divisor) in self.timers.iter_mut().zip(divisors) {
            timer.count = Timer::new(divisor).count;
        }
    }

    /// Runs one tick, and returns which timers expired.
    fn step(&mut self, wiring: &mut Wiring) -> [bool; 2] {
        let pulses = wiring.sources.each_mut().map(|source| match source {
            Source::Clock(prescaler) => prescaler.advance(1) > 0,
            _ => false,
        });
        let reloaded = wiring.divisors.map(Timer::new);
        let is_restarting = self.pending_restarts & 1 != 0;
        self.pending_restarts >>= 1;
        if is_restarting {
            self.timers = reloaded;
            return [false; 2];
        }
        let is_linked = wiring.is_linked();
        let has_low_expired = self.timers[LOW].step(pulses[LOW]);
        let has_high_expired = self.timers[HIGH].step(pulses[HIGH] || is_linked && has_low_expired);
        if has_high_expired {
            self.timers[HIGH] = reloaded[HIGH];
            if wiring.is_two_tone {
                self.schedule_restart(TWO_TONE_RESTART_TICKS);
            }
        }
        if is_linked && has_high_expired || !is_linked && has_low_expired {
            self.timers[LOW] = reloaded[LOW];
        }
        [has_low_expired, has_high_expired]
    }

    /// Runs at most `max_tick_count` ticks in which the timers only count, and returns how many.
    fn skip_counting(&mut self, wiring: &mut Wiring, max_tick_count: u64) -> u64 {
        if self.pending_restarts != 0 || self.timers.iter().any(|timer| timer.borrow_delay != 0) {
            return 0;
        }
        let mut tick_count = max_tick_count;
        for (timer, source) in self.timers.iter().zip(wiring.sources) {
            if let Source::Clock(Prescaler { period, delay }) = source {
                let to_underflow =
                    u64::from(delay) + u64::from(timer.count - 1) * u64::from(period);
                tick_count = tick_count.min(to_underflow - 1);
            }
        }
        for (timer, source) in self.timers.iter_mut().zip(&mut wiring.sources) {
            if let Source::Clock(prescaler) = source {
                timer.count -= prescaler.advance(tick_count) as u16;
            }
        }
        tick_count
    }

    /// Runs from event to event. Once the state at an expiry of the timer `reference_index` has
    /// repeated, it skips whole periods.
    fn advance_together(
        &mut self,
        mut wiring: Wiring,
        reference_index: usize,
        tick_count: u64,
    ) -> Expiries {
        let (mut elapsed, mut expiries, mut previous) = (0, [None; 2], None);
        loop {
            elapsed += self.skip_counting(&mut wiring, tick_count - elapsed);
            if elapsed == tick_count {
                return expiries;
            }
            let expired = self.step(&mut wiring);
            elapsed += 1;
            for index in [LOW, HIGH].into_iter().filter(|&index| expired[index]) {
                expiries[index].get_or_insert(elapsed);
            }
            if expired[reference_index] {
                let state = (*self, wiring);
                if let Some((_, time)) = previous.filter(|&(earlier, _)| earlier == state) {
                    elapsed = tick_count - (tick_count - elapsed) % (elapsed - time);
                }
                previous = Some((state, elapsed));
            }
        }
    }

    pub fn advance(&mut self, wiring: Wiring, tick_count: u64) -> Expiries {
        if wiring.is_linked() || wiring.is_two_tone && wiring.sources[HIGH] != Source::Stopped {
            return self.advance_together(wiring, HIGH, tick_count);
        }
        // The periods of independent timers are unrelated, so each runs with the other stopped.
        let start = *self;
        [LOW, HIGH].map(|index| {
            let (mut pair, mut wiring) = (start, wiring);
            wiring.sources[1 - index] = Source::Stopped;
            let expiries = pair.advance_together(wiring, index, tick_count);
            self.timers[index] = pair.timers[index];
            self.pending_restarts = pair.pending_restarts;
            expiries[index]
        })
    }
}
