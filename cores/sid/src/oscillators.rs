//! The ring of three oscillators, in which each can sync and modulate the next.

use core::array;

use crate::oscillator::{NEVER, Oscillator, TOP_BIT};
use crate::registers::SYNC;
use crate::{Revision, VoiceRegisters};

/// The index of each voice's source for sync and ring modulation.
const SOURCES: [usize; 3] = [2, 0, 1];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Oscillators {
    oscillators: [Oscillator; 3],
    has_read_delay: bool,
    /// A bit for each voice that has sync or feedback.
    event_sources: u8,
}

impl Oscillators {
    pub fn new(revision: Revision) -> Self {
        Self {
            oscillators: [Oscillator::new(revision); 3],
            has_read_delay: revision == Revision::Mos8580,
            event_sources: 0,
        }
    }

    #[inline]
    fn source(&self, index: usize) -> &Oscillator {
        &self.oscillators[SOURCES[index]]
    }

    #[inline(always)]
    pub fn output(&self, index: usize, voices: &[VoiceRegisters; 3]) -> u16 {
        let oscillator = &self.oscillators[index];
        oscillator.output(voices[index], oscillator.phase, self.source(index).phase)
    }

    /// OSC3. An 8580 latches its triangle and sawtooth after OSC3 has sampled them.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/writedelay>
    pub fn read_third(&self, voices: &[VoiceRegisters; 3]) -> u8 {
        let [_, source, third] = &self.oscillators;
        let output = if self.has_read_delay {
            third.output(voices[2], third.previous_phase, source.previous_phase)
        } else {
            self.output(2, voices)
        };
        (output >> 4) as u8
    }

    /// Handles a change of the registers of the voice `index` from those in `voices` to `new`.
    pub fn update(&mut self, index: usize, voices: &[VoiceRegisters; 3], new: VoiceRegisters) {
        let (old, source_phase) = (voices[index], self.source(index).phase);
        let oscillator = &mut self.oscillators[index];
        if oscillator.has_feedback(old) {
            oscillator.apply_feedback(old, source_phase);
        }
        if old.control() != new.control() {
            oscillator.update_control(old, new, source_phase);
            let has_events = new.has(SYNC) || oscillator.has_feedback(new);
            self.event_sources = self.event_sources & !(1 << index) | u8::from(has_events) << index;
        }
    }

    /// Runs at least one cycle.
    #[inline]
    pub fn run(&mut self, cycles: u64, voices: &[VoiceRegisters; 3]) {
        if self.event_sources == 0 {
            self.run_independently(cycles, voices);
        } else {
            self.run_with_events(cycles, voices);
        }
    }

    #[inline]
    fn run_independently(&mut self, cycles: u64, voices: &[VoiceRegisters; 3]) {
        for (oscillator, &voice) in self.oscillators.iter_mut().zip(voices) {
            oscillator.run(cycles, voice);
        }
    }

    fn run_with_events(&mut self, mut cycles: u64, voices: &[VoiceRegisters; 3]) {
        while cycles > 0 {
            let source_phases = SOURCES.map(|source| self.oscillators[source].phase);
            let mut span_cycles = cycles;
            for (index, oscillator) in self.oscillators.iter_mut().enumerate() {
                if oscillator.has_feedback(voices[index]) {
                    oscillator.apply_feedback(voices[index], source_phases[index]);
                    span_cycles = span_cycles.min(oscillator.until_feedback(voices[index]));
                }
            }
            let until_sync = |index: usize| match voices[index].has(SYNC) {
                true => (self.source(index)).until_rise(TOP_BIT, voices[SOURCES[index]]),
                false => NEVER,
            };
            span_cycles = (0..3).map(until_sync).fold(span_cycles, u64::min);
            self.run_independently(span_cycles, voices);
            self.apply_sync(voices);
            cycles -= span_cycles;
        }
    }

    /// A voice with SYNC restarts when its source's top bit rises. It does not rise in a cycle in
    /// which the source itself restarts.
    fn apply_sync(&mut self, voices: &[VoiceRegisters; 3]) {
        let is_triggered: [bool; 3] = array::from_fn(|index| {
            voices[index].has(SYNC) && self.source(index).has_top_bit_risen()
        });
        for (index, oscillator) in self.oscillators.iter_mut().enumerate() {
            if is_triggered[index] && !is_triggered[SOURCES[index]] {
                oscillator.phase = 0;
            }
        }
    }
}
