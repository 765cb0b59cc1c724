//! The position of a tape, its motor, and the signal.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use super::block::{Block, DataBlock, Polarity, TAPE_CLOCK};
use crate::Cycles;

/// A loader reads the port again within this time.
const MAX_POLL_INTERVAL: u64 = 500;
/// The number of a loader's reads in succession that starts the motor.
const STARTING_POLL_COUNT: u8 = 8;

#[derive(Clone, Default)]
pub struct Tape {
    blocks: Arc<[Block]>,
    /// The CPU's clock, in which the signal is timed.
    cycles_per_second: u32,
    pub state: TapeState,
}

#[derive(Clone, Copy, Default)]
pub struct TapeState {
    block_index: usize,
    /// `None` while the motor is off.
    playback: Option<Playback>,
    last_poll: Option<Poll>,
    /// How many blocks have been read at once.
    pub untimed_load_count: usize,
}

#[derive(Clone, Copy)]
struct Playback {
    next_pulse_index: u32,
    level: bool,
    pulse_end: Cycles,
}

/// A read of the ULA's port.
#[derive(Clone, Copy)]
struct Poll {
    time: Cycles,
    b: u8,
    /// The number of reads before it that looked like a loader's.
    count: u8,
}

impl Tape {
    pub fn new(blocks: Vec<Block>, cycles_per_second: u32) -> Self {
        let mut tape = Self {
            blocks: blocks.into(),
            cycles_per_second,
            state: TapeState::default(),
        };
        tape.stop_before(0);
        tape
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.state.block_index == self.blocks.len()
    }

    pub fn is_playing(&self) -> bool {
        self.state.playback.is_some()
    }

    /// Stops the motor at the first block from `index` on that is not a pause.
    fn stop_before(&mut self, index: usize) {
        let is_pause = |block: &&Block| matches!(block, Block::Pause { .. });
        self.state.block_index = index + self.blocks[index..].iter().take_while(is_pause).count();
        (self.state.playback, self.state.last_poll) = (None, None);
    }

    /// The index of the block that a loader which started now would receive, if the tape is stopped,
    /// in a pause or in a pilot tone.
    pub fn find_next_block(&self) -> Option<usize> {
        let index = self.state.block_index;
        match (self.blocks.get(index)?, self.state.playback) {
            (_, None) => Some(index),
            (Block::Pause { .. }, _) => (index..self.blocks.len())
                .find(|&index| !matches!(self.blocks[index], Block::Pause { .. })),
            (Block::Data(data), Some(playback)) => {
                (playback.next_pulse_index < data.count_pilot_pulses()).then_some(index)
            }
            _ => None,
        }
    }

    fn take_block(&mut self, index: usize) -> Option<DataBlock> {
        let data = match &self.blocks[index] {
            Block::Data(data) if data.is_standard() => data.clone(),
            _ => return None,
        };
        self.stop_before(index + 1);
        self.state.untimed_load_count += 1;
        Some(data)
    }

    /// Reads the next block at once, if it has the ROM's timing.
    pub fn take_next_block(&mut self) -> Option<DataBlock> {
        self.take_block(self.find_next_block()?)
    }

    /// The same, after skipping any other blocks.
    pub fn take_next_standard_block(&mut self) -> Option<DataBlock> {
        (self.state.block_index..self.blocks.len()).find_map(|index| self.take_block(index))
    }

    /// Whether any block can only be played.
    pub fn has_custom_blocks(&self) -> bool {
        self.blocks.iter().any(|block| match block {
            Block::Data(data) => !data.is_standard(),
            _ => !matches!(block, Block::Pause { .. }),
        })
    }

    /// Starts the motor if the reads of the port, the last at `now`, are a loader's. A loader reads
    /// in a tight loop, in which it tests the EAR bit or counts in the register `b`.
    pub fn detect_loader(&mut self, now: Cycles, b: u8, tests_ear_bit: bool) {
        if self.is_playing() {
            return;
        }
        let previous = self.state.last_poll.filter(|poll| {
            let is_counting = [1, 0xFF].contains(&b.wrapping_sub(poll.b));
            (now - poll.time).0 <= MAX_POLL_INTERVAL && (tests_ear_bit || is_counting)
        });
        let count = previous.map_or(0, |poll| poll.count + 1);
        self.state.last_poll = Some(Poll {
            time: now,
            b,
            count,
        });
        if count == STARTING_POLL_COUNT {
            self.start_motor(now);
        }
    }

    pub fn start_motor(&mut self, now: Cycles) {
        self.state.last_poll = None;
        // The first pulse is low.
        self.state.playback.get_or_insert(Playback {
            next_pulse_index: 0,
            level: true,
            pulse_end: now,
        });
    }

    /// Plays up to `now`, and returns the level then, or `None` if the motor is off.
    #[inline]
    pub fn play_to(&mut self, now: Cycles) -> Option<bool> {
        while self.state.playback?.pulse_end <= now {
            self.start_next_pulse();
        }
        Some(self.state.playback?.level)
    }

    fn start_next_pulse(&mut self) {
        let index = self.state.block_index;
        let (Some(block), Some(playback)) = (self.blocks.get(index), &mut self.state.playback)
        else {
            return self.stop_before(index);
        };
        match block.get_pulse(playback.next_pulse_index) {
            Some(pulse) => {
                playback.next_pulse_index += 1;
                playback.level = match pulse.polarity {
                    Polarity::Toggle => !playback.level,
                    Polarity::Keep => playback.level,
                    Polarity::Low => false,
                    Polarity::High => true,
                };
                let scaled = u64::from(pulse.length) * u64::from(self.cycles_per_second);
                playback.pulse_end += Cycles(scaled / u64::from(TAPE_CLOCK));
            }
            None if matches!(block, Block::Pause { .. }) => self.stop_before(index),
            None => (self.state.block_index, playback.next_pulse_index) = (index + 1, 0),
        }
    }

    /// Counts later times from `origin`, up to which the tape has played.
    pub fn reset_clock(&mut self, origin: Cycles) {
        self.state.last_poll = None;
        if let Some(playback) = &mut self.state.playback {
            playback.pulse_end = playback.pulse_end - origin;
        }
    }

    /// Hashes the state of a tape that has played up to `now`.
    pub fn hash_state(&self, now: Cycles, hasher: &mut impl Hasher) {
        let playback = self.state.playback.map(|playback| {
            let remaining = playback.pulse_end - now;
            (playback.next_pulse_index, playback.level, remaining)
        });
        let last_poll = (self.state.last_poll)
            .map(|poll| ((now - poll.time).0, poll.b, poll.count))
            .filter(|&(age, ..)| age <= MAX_POLL_INTERVAL);
        (self.state.block_index, playback, last_poll).hash(hasher);
    }
}
