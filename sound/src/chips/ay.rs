//! The AY-3-8910's tone, noise and envelope generators, at half the CPU's clock.

use super::polynomial::Polynomial;
use super::{Generator, Output};

const NOISE_PERIOD: usize = 6;
const MIXER: usize = 7;
const VOLUME: usize = 8;
const ENVELOPE_PERIOD: usize = 11;
const ENVELOPE_SHAPE: usize = 13;
/// Shorter periods are above 20 kHz. Programs use them to hold a voice at half its level.
const MIN_AUDIBLE_PERIOD: u32 = 6;

/// The DAC's steps are 3 dB apart.
const LEVELS: [f32; 16] = {
    let (mut levels, mut index) = ([0.0; 16], 15);
    levels[15] = 1.0;
    while index > 1 {
        levels[index - 1] = levels[index] * std::f32::consts::FRAC_1_SQRT_2;
        index -= 1;
    }
    levels
};

#[derive(Default)]
pub struct AyOutput {
    registers: [u8; 14],
    tone_periods: [u32; 3],
    tone_counters: [u32; 3],
    tone_levels: [bool; 3],
    noise_counter: u32,
    noise: Polynomial<17, 3>,
    envelope_counter: u64,
    /// The steps since the shape was written.
    envelope_step: u64,
    envelope_level: f32,
}

impl AyOutput {
    fn read_word(&self, register: usize) -> u32 {
        u16::from_le_bytes([self.registers[register], self.registers[register + 1]]).into()
    }

    #[inline(always)]
    fn advance_envelope(&mut self, sample_count: u64) {
        let period = 2 * u64::from(self.read_word(ENVELOPE_PERIOD).max(1));
        self.envelope_counter = self.envelope_counter.min(period - 1) + sample_count;
        if self.envelope_counter >= period {
            self.envelope_step += self.envelope_counter / period;
            self.envelope_counter %= period;
            self.update_envelope_level();
        }
    }

    fn update_envelope_level(&mut self) {
        let [holds, alternates, attacks, continues] =
            [1, 2, 4, 8].map(|bit| self.registers[ENVELOPE_SHAPE] & bit != 0);
        let (ramp, position) = (self.envelope_step / 16, self.envelope_step as usize % 16);
        let index = if ramp > 0 && (holds || !continues) {
            15 * usize::from(continues && attacks != alternates)
        } else if attacks != (alternates && ramp % 2 == 1) {
            position
        } else {
            15 - position
        };
        self.envelope_level = LEVELS[index];
    }
}

impl Generator for AyOutput {
    /// Eight of the chip's cycles: half the shortest tone.
    const SAMPLE_CYCLES: u64 = 16;

    fn write(&mut self, _: u64, register: u8, value: u8) {
        let Some(stored) = self.registers.get_mut(usize::from(register)) else {
            return;
        };
        *stored = value;
        self.tone_periods = [0, 2, 4].map(|register| self.read_word(register));
        if usize::from(register) == ENVELOPE_SHAPE {
            (self.envelope_counter, self.envelope_step) = (0, 0);
            self.update_envelope_level();
        }
    }

    #[inline(always)]
    fn generate(&mut self, _: u64) -> Output {
        self.advance_envelope(1);
        self.noise_counter += 1;
        if self.noise_counter >= 2 * u32::from(self.registers[NOISE_PERIOD].max(1)) {
            self.noise_counter = 0;
            self.noise.step();
        }
        let mut output = Output::default();
        for voice in 0..3 {
            self.tone_counters[voice] += 1;
            if self.tone_counters[voice] >= self.tone_periods[voice] {
                self.tone_counters[voice] = 0;
                self.tone_levels[voice] ^= true;
            }
            let disabled = self.registers[MIXER] >> voice;
            let tone = match (disabled & 1, self.tone_periods[voice]) {
                (1, _) => 1.0,
                (_, ..MIN_AUDIBLE_PERIOD) => 0.5,
                _ => f32::from(u8::from(self.tone_levels[voice])),
            };
            let noise = f32::from(u8::from(disabled & 8 != 0 || self.noise.is_high()));
            let volume = match self.registers[VOLUME + voice] {
                fixed @ ..16 => LEVELS[usize::from(fixed)],
                _ => self.envelope_level,
            };
            output.voices[voice] = tone * noise * volume;
            output.mix += 0.25 * output.voices[voice];
        }
        output
    }

    fn skip(&mut self, start: u64, end: u64) {
        self.advance_envelope(end / Self::SAMPLE_CYCLES - start / Self::SAMPLE_CYCLES);
    }
}
