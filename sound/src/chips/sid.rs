//! The SID's analogue side: linear DACs, a state-variable filter and the mixer. The 6581's
//! distortion is left out.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use beamcheck_sid::{Clock, Revision, Sid};

use super::{Generator, Output};

const WAVEFORM_BITS: u8 = 0xF0;
/// The envelopes are sampled at about 11 kHz.
const ENVELOPE_CYCLES: u64 = 91;
const TEST_BIT: u8 = 0x08;
/// In the mode register: voice 3 bypasses the mixer, unless it is filtered.
const VOICE_3_OFF: u8 = 0x80;

pub struct SidOutput {
    chip: Sid,
    sample_rate: f32,
    /// Each voice's gain, which scales its waveform to 1.
    envelopes: [f32; 3],
    next_envelope_time: u64,
    /// The waveform value at which a voice's output does not depend on its envelope.
    zero_level: f32,
    /// The mixer's own offset, which makes a change of volume audible.
    mixer_offset: f32,
    /// For each voice, 1 or 0.
    direct_gains: [f32; 3],
    filter_gains: [f32; 3],
    /// The volume for each voice that reaches the output and oscillates, and 0 for the others.
    audible_gains: [f32; 3],
    /// Low-pass, band-pass and high-pass: 1 or 0.
    mode_gains: [f32; 3],
    volume: f32,
    /// The integrators' gain for one sample.
    cutoff: f32,
    damping: f32,
    low_pass: f32,
    band_pass: f32,
}

impl SidOutput {
    pub fn new(revision: Revision, cycles_per_second: u32) -> Self {
        let (zero_level, mixer_offset) = match revision {
            Revision::Mos6581 => (896.0, 0.9),
            Revision::Mos8580 => (2048.0, 0.0),
        };
        Self {
            chip: Sid::new(revision),
            sample_rate: cycles_per_second as f32 / Self::SAMPLE_CYCLES as f32,
            envelopes: [0.0; 3],
            next_envelope_time: 0,
            zero_level,
            mixer_offset,
            direct_gains: [0.0; 3],
            filter_gains: [0.0; 3],
            audible_gains: [0.0; 3],
            mode_gains: [0.0; 3],
            volume: 0.0,
            cutoff: 0.0,
            damping: 1.0,
            low_pass: 0.0,
            band_pass: 0.0,
        }
    }

    fn update_filter(&mut self) {
        let [low, high, routing, _] = self.chip.filter().0;
        let setting = f32::from(u16::from(high) << 3 | u16::from(low & 7)) / 2047.0;
        let resonance = f32::from(routing >> 4) / 15.0;
        let (hertz, quality) = match self.chip.revision() {
            // The curve differs from chip to chip. This one is flat at first, and then steep.
            Revision::Mos6581 => {
                let rise = (1.0 + (18.0 * (setting - 0.3)).exp()).ln() / (18.0 * 0.7);
                (220.0 + 17_000.0 * rise, FRAC_1_SQRT_2 + resonance)
            }
            Revision::Mos8580 => (
                30.0 + 12_000.0 * setting,
                FRAC_1_SQRT_2 * 3.6_f32.powf(resonance),
            ),
        };
        self.damping = quality.recip();
        // The filter is stable only while cutoff * (cutoff + 2 * damping) < 4.
        let max_cutoff = 0.9 * ((self.damping.powi(2) + 4.0).sqrt() - self.damping);
        self.cutoff = (2.0 * (PI * hertz / self.sample_rate).sin()).min(max_cutoff);
    }

    fn update_gains(&mut self) {
        let [_, _, routing, mode] = self.chip.filter().0;
        let to_gain = |is_on: bool| f32::from(u8::from(is_on));
        self.volume = f32::from(mode & 0x0F) / 15.0;
        self.mode_gains = [0x10, 0x20, 0x40].map(|bit| to_gain(mode & bit != 0));
        for (index, voice) in self.chip.voices().into_iter().enumerate() {
            let is_filtered = routing >> index & 1 != 0;
            let is_direct = !is_filtered && (index < 2 || mode & VOICE_3_OFF == 0);
            let is_oscillating = voice.frequency() != 0
                && voice.control() & WAVEFORM_BITS != 0
                && voice.control() & TEST_BIT == 0;
            let is_connected = is_direct || is_filtered && mode & 0x70 != 0;
            self.filter_gains[index] = to_gain(is_filtered);
            self.direct_gains[index] = to_gain(is_direct);
            self.audible_gains[index] = self.volume * to_gain(is_oscillating && is_connected);
        }
    }
}

impl Generator for SidOutput {
    const SAMPLE_CYCLES: u64 = 13;

    fn write(&mut self, time: u64, register: u8, value: u8) {
        self.chip.write(Clock(time), register, value);
        if (21..24).contains(&register) {
            self.update_filter();
        }
        self.update_gains();
    }

    #[inline(always)]
    fn generate(&mut self, time: u64) -> Output {
        if time >= self.next_envelope_time {
            self.chip.run_to(Clock(time));
            self.envelopes =
                (self.chip.outputs()).map(|voice| f32::from(voice.envelope) / (4095.0 * 255.0));
            self.next_envelope_time = time + ENVELOPE_CYCLES;
        }
        // The constant keeps silence out of the slow subnormal range.
        let (mut output, mut direct, mut filtered) = (Output::default(), self.mixer_offset, 1e-20);
        for (index, waveform) in self
            .chip
            .sample_waveforms(Clock(time))
            .into_iter()
            .enumerate()
        {
            let level = (f32::from(waveform) - self.zero_level) * self.envelopes[index];
            direct += level * self.direct_gains[index];
            filtered += level * self.filter_gains[index];
            output.voices[index] = level * self.audible_gains[index];
        }
        self.low_pass += self.cutoff * self.band_pass;
        let high_pass = filtered - self.low_pass - self.damping * self.band_pass;
        self.band_pass += self.cutoff * high_pass;
        let [low_gain, band_gain, high_gain] = self.mode_gains;
        let passed = low_gain * self.low_pass + band_gain * self.band_pass + high_gain * high_pass;
        // The filter inverts its input.
        output.mix = 0.3 * self.volume * (direct - passed);
        output
    }

    fn skip(&mut self, _: u64, end: u64) {
        self.chip.run_to(Clock(end));
    }
}
