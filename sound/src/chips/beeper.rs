//! The Spectrum's speaker.

use super::{Generator, Output};

#[derive(Default)]
pub struct BeeperOutput {
    is_high: bool,
    time: u64,
    /// In the current sample, so that an edge keeps its exact time.
    high_cycles: u64,
}

impl BeeperOutput {
    fn run_to(&mut self, time: u64) {
        self.high_cycles += u64::from(self.is_high) * time.saturating_sub(self.time);
        self.time = self.time.max(time);
    }
}

impl Generator for BeeperOutput {
    const SAMPLE_CYCLES: u64 = 16;

    fn write(&mut self, time: u64, _: u8, value: u8) {
        self.run_to(time);
        self.is_high = value != 0;
    }

    #[inline(always)]
    fn generate(&mut self, time: u64) -> Output {
        self.run_to(time);
        let level =
            std::mem::take(&mut self.high_cycles) as u32 as f32 / Self::SAMPLE_CYCLES as f32;
        Output {
            mix: 0.4 * level,
            voices: [level, 0.0, 0.0, 0.0],
        }
    }

    fn skip(&mut self, _: u64, end: u64) {
        self.time = end;
    }
}
