//! From the chips' output at their own rate to audio.

use std::f32::consts::TAU;

use beamcheck_machines::{Cycles, SoundChipState, SoundWrite};
use rubato::{
    Resampler, SincFixedIn, SincInterpolationParameters, SincInterpolationType, WindowFunction,
};

use crate::chips::Bank;

/// Samples a second.
pub const SAMPLE_RATE: u32 = 44_100;
/// The chips' samples that are resampled at once: about 5 ms.
const CHUNK_LENGTH: usize = 1024;
/// Every machine's output passes through a capacitor.
const HIGH_PASS_HERTZ: f32 = 16.0;

/// Turns writes into mono audio as they arrive.
pub struct Synthesizer {
    bank: Bank,
    pending_writes: Vec<SoundWrite>,
    resampler: SincFixedIn<f32>,
    resampled: Vec<f32>,
    /// The direct-current level. The first sample sets it, so that the audio starts without a click.
    offset: Option<f32>,
}

impl Synthesizer {
    /// Starts from `chips` at the time `start`.
    pub fn new(chips: &[SoundChipState], cycles_per_second: u32, start: Cycles) -> Self {
        let mut bank = Bank::new(chips, cycles_per_second);
        bank.set_origin(start);
        Self::with_bank(bank, cycles_per_second)
    }

    pub(crate) fn with_bank(bank: Bank, cycles_per_second: u32) -> Self {
        let parameters = SincInterpolationParameters {
            sinc_len: 64,
            f_cutoff: 0.85,
            oversampling_factor: 256,
            interpolation: SincInterpolationType::Nearest,
            window: WindowFunction::Blackman,
        };
        let ratio =
            f64::from(SAMPLE_RATE) * bank.sample_cycles() as f64 / f64::from(cycles_per_second);
        let resampler = SincFixedIn::new(ratio, 1.0, parameters, CHUNK_LENGTH, 1)
            .expect("the ratio is positive");
        Self {
            bank,
            pending_writes: Vec::new(),
            resampled: vec![0.0; resampler.output_frames_max()],
            resampler,
            offset: None,
        }
    }

    /// Applies `writes`, which are in order of time, and appends to `samples` the audio up to a few
    /// milliseconds before `end`.
    pub fn run(
        &mut self,
        writes: impl IntoIterator<Item = SoundWrite>,
        end: Cycles,
        samples: &mut Vec<i16>,
    ) {
        self.pending_writes.extend(writes);
        let mut writes = &self.pending_writes[..];
        let chunk_cycles = Cycles(CHUNK_LENGTH as u64 * self.bank.sample_cycles());
        while self.bank.now() + chunk_cycles <= end {
            let chunk_end = self.bank.now() + chunk_cycles;
            let due_count = writes
                .iter()
                .take_while(|write| write.time <= chunk_end)
                .count();
            let mut chunk = [0.0; CHUNK_LENGTH];
            self.bank.mix(&writes[..due_count], &mut chunk);
            writes = &writes[due_count..];
            // The resampler's history starts at 0.
            let offset = self.offset.get_or_insert(chunk[0]);
            let leak = TAU * HIGH_PASS_HERTZ / self.bank.sample_rate();
            for sample in &mut chunk {
                *sample -= *offset;
                // The constant keeps silence out of the slow subnormal range.
                *offset += leak * *sample + 1e-20;
            }
            let (_, count) = (self.resampler)
                .process_into_buffer(&[&chunk[..]], &mut [&mut self.resampled[..]], None)
                .expect("both buffers have the resampler's sizes");
            samples.extend(
                self.resampled[..count]
                    .iter()
                    .map(|sample| (sample * 32_767.0) as i16),
            );
        }
        let applied_count = self.pending_writes.len() - writes.len();
        self.pending_writes.drain(..applied_count);
    }
}
