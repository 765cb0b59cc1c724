//! The TIA's two voices, which are clocked twice in each line.

use super::polynomial::Polynomial;
use super::{Generator, Output};

/// 57 CPU cycles.
const SAMPLES_PER_CLOCK: u8 = 3;

#[derive(Default)]
struct TiaVoice {
    control: u8,
    frequency: u8,
    volume: u8,
    divider: u8,
    /// The position in a pattern of 31 or 93 pulses, or in a square wave.
    position: u8,
    is_high: bool,
    four_bits: Polynomial<4, 1>,
    five_bits: Polynomial<5, 2>,
    nine_bits: Polynomial<9, 4>,
}

impl TiaVoice {
    fn clock(&mut self) {
        // The divider has five bits, so it wraps if AUDF is lowered past it.
        if self.divider != self.frequency {
            self.divider = (self.divider + 1) % 32;
            return;
        }
        self.divider = 0;
        self.position = (self.position + 1) % 186;
        // Modes 12 to 15 are those of 4 to 7, at a third of the rate.
        let step = match self.control {
            12.. if !self.position.is_multiple_of(3) => return,
            12.. => self.position / 3,
            _ => self.position,
        };
        let five_bits = self.five_bits.step();
        self.is_high = match self.control {
            0 | 11 => true,
            1 => self.four_bits.step(),
            2 if matches!(step % 31, 0 | 18) => self.four_bits.step(),
            3 if five_bits => self.four_bits.step(),
            2 | 3 => self.is_high,
            4 | 5 | 12 | 13 => !self.is_high,
            6 | 10 | 14 => step % 31 < 18,
            8 => self.nine_bits.step(),
            _ => five_bits,
        };
    }
}

#[derive(Default)]
pub struct TiaOutput {
    voices: [TiaVoice; 2],
    phase: u8,
}

impl Generator for TiaOutput {
    const SAMPLE_CYCLES: u64 = 19;

    fn write(&mut self, _: u64, register: u8, value: u8) {
        let voice = &mut self.voices[usize::from(register % 2)];
        match register / 2 {
            0 => voice.control = value & 0x0F,
            1 => voice.frequency = value & 0x1F,
            _ => voice.volume = value & 0x0F,
        }
    }

    #[inline(always)]
    fn generate(&mut self, _: u64) -> Output {
        self.phase = (self.phase + 1) % SAMPLES_PER_CLOCK;
        let mut output = Output::default();
        for (voice, level) in self.voices.iter_mut().zip(&mut output.voices) {
            if self.phase == 0 {
                voice.clock();
            }
            let is_high = voice.is_high || matches!(voice.control, 0 | 11);
            *level = f32::from(voice.volume * u8::from(is_high)) / 15.0;
            output.mix += 0.3 * *level;
        }
        output
    }

    fn skip(&mut self, _: u64, _: u64) {}
}
