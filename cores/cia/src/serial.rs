//! The timing of the serial port as it sends: its clock on CNT, and its flag.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/shiftregister>

use crate::Revision;

/// A byte takes this many changes of CNT. Its flag is raised by the last but one.
const EDGES: u8 = 16;
/// The cycles from a write to the shift register having it, and from an edge to the flag.
const DELAY: u8 = 2;
/// CNT has been high for all of the three cycles that are remembered.
const HIGH: u8 = 0b111;

/// CNT as the timers see it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CountPin {
    pub high: bool,
    pub rose: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Serial {
    revision: Revision,
    data: u8,
    /// The bytes in the shift register and waiting for it.
    queued: u8,
    edges_left: u8,
    /// CNT in the latest three cycles, the latest in bit 0.
    levels: u8,
    /// Whether a write has just let CNT go high.
    released: bool,
    /// The pipeline of edges from timer A: bit 0 happens in the next cycle.
    edges: u8,
    /// Whether timer A clocked the port in the latest cycle.
    just_clocked: bool,
    until_queued: u8,
    until_flag: u8,
    /// Whether a transfer was aborted within a bit, which raises the flag when sending resumes.
    is_flag_pending: bool,
}

/// Counts down, and returns whether that has just reached zero.
#[inline]
fn count_down(countdown: &mut u8) -> bool {
    let has_expired = *countdown == 1;
    *countdown = countdown.saturating_sub(1);
    has_expired
}

impl Serial {
    pub fn new(revision: Revision) -> Self {
        Self {
            revision,
            data: 0,
            queued: 0,
            edges_left: 0,
            levels: HIGH,
            released: false,
            edges: 0,
            just_clocked: false,
            until_queued: 0,
            until_flag: 0,
            is_flag_pending: false,
        }
    }

    pub fn data(&self) -> u8 {
        self.data
    }

    /// Whether a cycle without an underflow of timer A changes nothing.
    #[inline]
    pub fn is_steady(&self) -> bool {
        self.edges | self.until_queued | self.until_flag == 0
            && !(self.just_clocked || self.released)
            && matches!(self.levels, 0 | HIGH)
    }

    /// Runs the part of a cycle before the timers. Returns CNT, and whether the flag is raised.
    #[inline]
    pub fn step(&mut self) -> (CountPin, bool) {
        let mut count = CountPin {
            high: self.levels & 2 != 0,
            rose: core::mem::take(&mut self.released),
        };
        if count_down(&mut self.until_queued) {
            self.queued = (self.queued + 1).min(2);
        }
        let sent = count_down(&mut self.until_flag);
        let mut level = self.levels & 1;
        if self.edges & 1 != 0 && self.edges_left > 0 {
            level ^= 1;
            count.rose |= level == 1;
            self.edges_left -= 1;
            if self.edges_left == 1 {
                self.until_flag = DELAY;
                self.queued = self.queued.saturating_sub(1);
            }
        }
        self.edges >>= 1;
        self.levels = (self.levels << 1 | level) & HIGH;
        (count, sent)
    }

    /// Runs the part of a cycle after the timers. Consecutive underflows count as one.
    #[inline]
    pub fn clock(&mut self, underflow: bool) {
        if underflow && self.edges_left == 0 && self.queued > 0 {
            self.edges_left = EDGES;
        }
        let clocked = underflow && self.edges_left > 0;
        if clocked && !self.just_clocked {
            self.edges |= 2;
        }
        self.just_clocked = clocked;
    }

    pub fn write(&mut self, value: u8) {
        self.data = value;
        self.until_queued = DELAY;
    }

    /// Changes direction, which abandons any transfer. That resets the bit counter, which the flag
    /// logic treats as the end of a byte.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/shiftregister/cia-sdr-icr>
    pub fn set_direction(&mut self, sending: bool) {
        let begun = self.edges_left < EDGES - 1 || self.levels & 0b100 == 0;
        let mut flag = (2..EDGES).contains(&self.edges_left) && begun;
        if sending {
            flag |= core::mem::take(&mut self.is_flag_pending);
        } else {
            let sampled_levels = match self.revision {
                Revision::Common | Revision::Mos8521 => 0b110,
                Revision::Dated4485 => 0b111,
            };
            let edge_is_next = self.edges & 1 != 0 && self.edges_left != 2;
            self.is_flag_pending = self.levels & sampled_levels != sampled_levels || edge_is_next;
        }
        if flag {
            self.until_flag = DELAY;
        }
        self.released = self.levels & 1 == 0;
        self.levels |= 1;
        (self.queued, self.edges_left, self.edges) = (0, 0, 0);
        self.just_clocked = false;
    }
}
