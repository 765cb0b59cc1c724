//! POKEY's four voices: dividers, distortion and high-pass filters. Two-tone mode is left out.

use std::sync::LazyLock;

use beamcheck_pokey::register::{AUDCTL, SKCTL, STIMER};

use super::polynomial::Polynomial;
use super::{Generator, Output};

const NEVER: u64 = u64::MAX;
/// A pure tone that toggles faster than this is above 20 kHz.
const MIN_AUDIBLE_PERIOD: u64 = 45;

/// Bits of AUDC.
const VOLUME_ONLY: u8 = 0x10;
const PURE: u8 = 0x20;
const FOUR_BITS: u8 = 0x40;
const NO_FIVE_BITS: u8 = 0x80;

/// The outputs of the 4, 5, 9 and 17-bit registers, which shift in every cycle.
static NOISE: LazyLock<[Vec<bool>; 4]> = LazyLock::new(|| {
    [
        Polynomial::<4, 1>::list_outputs(),
        Polynomial::<5, 2>::list_outputs(),
        Polynomial::<9, 5>::list_outputs(),
        Polynomial::<17, 5>::list_outputs(),
    ]
});

#[derive(Default)]
pub struct PokeyOutput {
    registers: [u8; 16],
    /// `None` for a divider whose clock is stopped.
    periods: [Option<u64>; 4],
    expiries: [u64; 4],
    outputs: [bool; 4],
    /// The high-pass filters of voices 1 and 2, which voices 3 and 4 clock.
    latches: [bool; 4],
    /// The output of each voice until the next expiry or write.
    levels: [f32; 4],
    time: u64,
    /// The integral of `levels` over the current sample.
    sums: [f32; 4],
}

impl PokeyOutput {
    fn get_register(&self, register: u8) -> u8 {
        self.registers[usize::from(register)]
    }

    fn compute_period(&self, voice: usize) -> Option<u64> {
        let (control, pair) = (self.get_register(AUDCTL), voice / 2);
        let [low, high] = [0, 2].map(|offset| u64::from(self.registers[4 * pair + offset]));
        let (is_fast, is_linked) = (control & 0x40 >> pair != 0, control & 0x10 >> pair != 0);
        let prescaler =
            (self.get_register(SKCTL) & 3 != 0).then_some([28, 114][usize::from(control & 1)]);
        let (divisor, fast_delay) = match (voice % 2, is_linked) {
            (0, false) => (low, Some(4)),
            // The low half of a linked pair counts through all its values.
            (0, true) => (255, Some(1)),
            (_, true) => (high << 8 | low, Some(7)),
            _ => (high, None),
        };
        match fast_delay.filter(|_| is_fast) {
            Some(delay) => Some(divisor + delay),
            None => prescaler.map(|prescaler| prescaler * (divisor + 1)),
        }
    }

    fn update_level(&mut self, voice: usize) {
        let control = self.registers[2 * voice + 1];
        let is_filtered = voice < 2 && self.get_register(AUDCTL) & 4 >> voice != 0;
        let is_ultrasonic = control & (PURE | NO_FIVE_BITS) == PURE | NO_FIVE_BITS
            && self.periods[voice].is_some_and(|period| period < MIN_AUDIBLE_PERIOD);
        let duty = match control & VOLUME_ONLY {
            0 if is_ultrasonic && !is_filtered => 0.5,
            0 => f32::from(u8::from(
                self.outputs[voice] != (is_filtered && self.latches[voice]),
            )),
            _ => 1.0,
        };
        self.levels[voice] = duty * f32::from(control & 0x0F) / 15.0;
    }

    fn expire(&mut self, voice: usize) {
        let control = self.registers[2 * voice + 1];
        let read_noise =
            |index: usize| NOISE[index][(self.time % NOISE[index].len() as u64) as usize];
        if control & NO_FIVE_BITS != 0 || read_noise(1) {
            self.outputs[voice] = match control {
                _ if control & PURE != 0 => !self.outputs[voice],
                _ if control & FOUR_BITS != 0 => read_noise(0),
                _ => read_noise(if self.get_register(AUDCTL) & 0x80 != 0 {
                    2
                } else {
                    3
                }),
            };
        }
        self.update_level(voice);
        if let Some(filtered) = voice.checked_sub(2) {
            self.latches[filtered] = self.outputs[filtered];
            self.update_level(filtered);
        }
        self.restart_divider(voice);
    }

    fn restart_divider(&mut self, voice: usize) {
        self.expiries[voice] = self.periods[voice].map_or(NEVER, |period| self.time + period);
    }

    #[inline(always)]
    fn run_to(&mut self, end: u64) {
        while self.time < end {
            let next = self.expiries.into_iter().fold(end, u64::min).max(self.time);
            let length = (next - self.time) as u32 as f32;
            (self.sums.iter_mut().zip(self.levels)).for_each(|(sum, level)| *sum += level * length);
            self.time = next;
            for voice in 0..4 {
                if self.expiries[voice] <= next {
                    self.expire(voice);
                }
            }
        }
    }
}

impl Generator for PokeyOutput {
    const SAMPLE_CYCLES: u64 = 19;

    fn write(&mut self, time: u64, register: u8, value: u8) {
        self.run_to(time);
        self.registers[usize::from(register % 16)] = value;
        for voice in 0..4 {
            self.periods[voice] = self.compute_period(voice);
            if register == STIMER || self.expiries[voice] == NEVER {
                self.restart_divider(voice);
            }
            self.update_level(voice);
        }
    }

    #[inline(always)]
    fn generate(&mut self, time: u64) -> Output {
        self.run_to(time);
        let voices = std::mem::take(&mut self.sums).map(|sum| sum / Self::SAMPLE_CYCLES as f32);
        Output {
            mix: 0.2 * voices.iter().sum::<f32>(),
            voices,
        }
    }

    fn skip(&mut self, _: u64, end: u64) {
        self.time = end;
    }
}
