//! One oscillator: its phase, its waveform selector, and the feedback from the selector.

use crate::coupling::{Coupling, NOISE_PULSE, SAWTOOTH_TRIANGLE};
use crate::noise::{Noise, SHIFT_DELAY};
use crate::registers::{NOISE, PULSE, RING, SAWTOOTH, TEST, TRIANGLE, WAVEFORMS};
use crate::{Revision, VoiceRegisters};

const PHASE_BITS: u32 = 0xFF_FFFF;
pub(crate) const TOP_BIT: u32 = 1 << 23;
/// The noise register shifts when this bit of the phase rises.
const NOISE_CLOCK: u32 = 1 << 19;
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/oscinit>
const INITIAL_PHASE: u32 = 0x55_5555;

const ALL_LINES: u16 = 0xFFF;
const TOP_LINE: u16 = 0x800;
/// The lines that a high pulse holds up against the four that noise grounds, on an 8580.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/wf12nsr>
const PULSE_HELD_LINES: u16 = 0xFC0;
/// The lines that a 6581's pulse raises before the noise register latches them, when the triangle
/// and the sawtooth are deselected.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/wb_testsuite/samplings>
const PULSE_RAISED_LINES: u16 = 0xF80;

/// The result of a method that counts the cycles until an event that does not come.
pub(crate) const NEVER: u64 = u64::MAX / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Oscillator {
    revision: Revision,
    pub phase: u32,
    /// The phase one cycle ago.
    pub previous_phase: u32,
    noise: Noise,
    /// The charge on the output lines while no waveform is selected, and the cycles until it is lost.
    held_output: u16,
    hold_cycles: u64,
}

impl Oscillator {
    pub fn new(revision: Revision) -> Self {
        Self {
            revision,
            phase: INITIAL_PHASE,
            previous_phase: INITIAL_PHASE,
            noise: Noise::POWER_UP,
            held_output: 0,
            hold_cycles: 0,
        }
    }

    /// The output lines, with the triangle and the sawtooth taken from `phase`. `source_phase` is that
    /// of the ring modulator's source.
    #[inline(always)]
    pub fn output(&self, voice: VoiceRegisters, phase: u32, source_phase: u32) -> u16 {
        let sawtooth = (phase >> 12) as u16;
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/ringmod>
        let triangle = || {
            let ring = if voice.has(RING) { !source_phase } else { 0 };
            let is_falling = (phase ^ ring) & TOP_BIT != 0 && !voice.has(SAWTOOTH);
            (if is_falling { !sawtooth } else { sawtooth }) << 1 & ALL_LINES
        };
        match voice.waveforms() {
            0 => self.held_output,
            TRIANGLE => triangle(),
            SAWTOOTH => sawtooth,
            PULSE => self.pulse(voice),
            NOISE => self.noise.output(),
            _ => self.combine(voice, triangle(), sawtooth),
        }
    }

    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/writedelay>
    #[inline]
    fn pulse(&self, voice: VoiceRegisters) -> u16 {
        let is_high = self.previous_phase >> 12 >= voice.pulse_width().into() || voice.has(TEST);
        ALL_LINES * u16::from(is_high)
    }

    fn combine(&self, voice: VoiceRegisters, triangle: u16, sawtooth: u16) -> u16 {
        let select = |waveform, lines| {
            if voice.has(waveform) {
                lines
            } else {
                ALL_LINES
            }
        };
        let driven = select(TRIANGLE, triangle)
            & select(SAWTOOTH, sawtooth)
            & select(PULSE, self.pulse(voice));
        let couple = |waveforms, lines| Coupling::select(self.revision, waveforms).apply(lines);
        match (voice.has(NOISE), voice.waveforms() & !NOISE) {
            (false, waveforms) => couple(waveforms, driven),
            (true, PULSE) => couple(NOISE_PULSE, driven & self.noise.output()),
            // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/noisewriteback>
            (true, TRIANGLE | SAWTOOTH) => driven & self.noise.output(),
            (true, waveforms) => couple(waveforms, driven) & self.noise.output(),
        }
    }

    /// The lines that do not clear their taps of the noise register.
    fn sense_lines(&self, voice: VoiceRegisters, source_phase: u32) -> u16 {
        match (voice.waveforms(), self.revision) {
            (..=NOISE, _) => ALL_LINES,
            (NOISE_PULSE, Revision::Mos6581) => self.pulse(voice),
            (NOISE_PULSE, Revision::Mos8580) => self.pulse(voice) & PULSE_HELD_LINES,
            _ => self.output(voice, self.phase, source_phase),
        }
    }

    #[inline]
    fn writes_back_noise(voice: VoiceRegisters) -> bool {
        voice.waveforms() > NOISE && !voice.has(TEST)
    }

    /// A 6581 has no buffer between the phase's top bit and the sawtooth's top line.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/osc_topbit>
    #[inline]
    fn writes_back_top_bit(&self, voice: VoiceRegisters) -> bool {
        self.revision == Revision::Mos6581
            && voice.control() & (SAWTOOTH | TEST) == SAWTOOTH
            && voice.waveforms() != SAWTOOTH
    }

    /// Whether the output can change the phase or the noise register.
    #[inline]
    pub fn has_feedback(&self, voice: VoiceRegisters) -> bool {
        Self::writes_back_noise(voice) || self.writes_back_top_bit(voice)
    }

    /// Lets the low output lines of the latest cycle pull their sources down.
    #[inline]
    pub fn apply_feedback(&mut self, voice: VoiceRegisters, source_phase: u32) {
        if Self::writes_back_noise(voice) {
            self.noise.write_back(self.sense_lines(voice, source_phase));
        }
        if self.writes_back_top_bit(voice)
            && self.phase & TOP_BIT != 0
            && self.output(voice, self.phase, source_phase) & TOP_LINE == 0
        {
            self.phase &= !TOP_BIT;
        }
    }

    /// A lower bound on the cycles until the feedback, which has just been applied, has an effect again.
    pub fn until_feedback(&self, voice: VoiceRegisters) -> u64 {
        let mut cycles = NEVER;
        let mut has_high_source = false;
        if self.writes_back_top_bit(voice) {
            cycles = self.until_rise(TOP_BIT, voice);
            has_high_source = self.phase & TOP_BIT != 0;
        }
        if Self::writes_back_noise(voice) && !self.noise.is_locked() {
            let until_shift = (self.noise.until_shift())
                .unwrap_or_else(|| self.until_rise(NOISE_CLOCK, voice) + SHIFT_DELAY);
            cycles = cycles.min(until_shift);
            has_high_source |= self.noise.output() != 0;
        }
        if has_high_source {
            cycles = cycles.min(self.until_lines_change(voice));
        }
        cycles
    }

    /// A lower bound on the cycles until the phase changes an output that is not zero.
    fn until_lines_change(&self, voice: VoiceRegisters) -> u64 {
        const TRIANGLE_STEP: u32 = 1 << 11;
        let is_past_width = self.phase >> 12 >= voice.pulse_width().into();
        if voice.waveforms() == NOISE_PULSE && is_past_width {
            Self::count_cycles(PHASE_BITS + 1 - self.phase, voice)
        } else if voice.has(RING) || (self.phase ^ self.previous_phase) >> 12 != 0 {
            1
        } else {
            Self::count_cycles(TRIANGLE_STEP - self.phase % TRIANGLE_STEP, voice)
        }
    }

    /// The cycles until `bit` of the phase rises.
    pub fn until_rise(&self, bit: u32, voice: VoiceRegisters) -> u64 {
        Self::count_cycles(2 * bit - ((self.phase + bit) & (2 * bit - 1)), voice)
    }

    /// The cycles in which the phase advances by at least `distance`.
    fn count_cycles(distance: u32, voice: VoiceRegisters) -> u64 {
        if voice.frequency() == 0 || voice.has(TEST) {
            return NEVER;
        }
        distance.div_ceil(voice.frequency().into()).into()
    }

    #[inline]
    pub fn has_top_bit_risen(&self) -> bool {
        self.phase & !self.previous_phase & TOP_BIT != 0
    }

    /// Runs at least one cycle, without sync or feedback.
    #[inline]
    pub fn run(&mut self, cycles: u64, voice: VoiceRegisters) {
        if self.hold_cycles > 0 {
            self.hold_cycles = self.hold_cycles.saturating_sub(cycles);
            if self.hold_cycles == 0 {
                self.held_output = 0;
            }
        }
        if voice.has(TEST) {
            self.previous_phase = if cycles == 1 { self.phase } else { 0 };
            self.phase = 0;
            self.noise.run_test(cycles);
            return;
        }
        let frequency = u64::from(voice.frequency());
        let (start, clock) = (u64::from(self.phase), u64::from(NOISE_CLOCK));
        let end = start + frequency * cycles;
        self.phase = end as u32 & PHASE_BITS;
        self.previous_phase = (end - frequency) as u32 & PHASE_BITS;

        let rise_count = (end + clock) / (2 * clock) - (start + clock) / (2 * clock);
        let past_rise = (end + clock) % (2 * clock);
        let rise_age = u64::from(past_rise >= frequency) + u64::from(past_rise >= 2 * frequency);
        self.noise.run(cycles, rise_count, rise_age);
    }

    /// Handles a change of the control register.
    pub fn update_control(&mut self, old: VoiceRegisters, new: VoiceRegisters, source_phase: u32) {
        if new.waveforms() != 0 {
            (self.held_output, self.hold_cycles) = (0, 0);
        } else if old.waveforms() != 0 {
            self.held_output = self.output(old, self.phase, source_phase);
            self.hold_cycles = self.revision.output_hold_cycles();
        }
        match (old.has(TEST), new.has(TEST)) {
            // The new waveforms are selected before TEST disconnects the register's cells.
            // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/noiselfsrinit>
            (false, true) => {
                self.apply_feedback(new.with_control(new.control() & !TEST), source_phase);
                self.noise.begin_test(self.revision.noise_fill_cycles());
            }
            (true, false) => {
                let lines = self.sense_lines_at_release(old, new, source_phase);
                self.noise.write_back(lines);
                self.noise.end_test();
            }
            _ => {}
        }
    }

    /// The lines that the noise register latches as TEST is released, while the selector is changing
    /// from the `old` to the `new` waveforms.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/wb_testsuite>
    fn sense_lines_at_release(
        &self,
        old: VoiceRegisters,
        new: VoiceRegisters,
        source_phase: u32,
    ) -> u16 {
        let sense = |waveforms: u8| {
            let control = old.control() & !WAVEFORMS | waveforms;
            self.sense_lines(old.with_control(control), source_phase)
        };
        match (self.revision, old.waveforms() & new.waveforms()) {
            // A 6581's selector breaks before it makes.
            (Revision::Mos6581, NOISE_PULSE) if old.has(SAWTOOTH_TRIANGLE) => PULSE_RAISED_LINES,
            (Revision::Mos6581, common) => sense(common),
            // On an 8580, a line is low only if it is low both before and after.
            (Revision::Mos8580, _) => sense(old.waveforms()) | sense(new.waveforms()),
        }
    }
}
