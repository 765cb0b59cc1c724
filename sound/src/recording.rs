//! The sound of one span of time.

use std::io::Cursor;

use beamcheck_machines::{Cycles, SoundChip, SoundChipState, SoundWrite};

use crate::chips::Bank;
use crate::names::{Voice, list_voices};
use crate::synthesizer::{SAMPLE_RATE, Synthesizer};

/// A voice has sounded if its output, of full scale 1, has moved by more than this.
const SILENCE_LEVEL: f32 = 1e-3;

/// A write, and the number of frames that ended between the start of its sound and it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameWrite {
    /// Counted from 0.
    pub frame: u32,
    /// Its time counts from the start of its sound.
    pub write: SoundWrite,
}

/// The writes to a machine's sound chips in one span of time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sound {
    /// The CPU's clock rate.
    pub cycles_per_second: u32,
    /// Its duration.
    pub length: Cycles,
    /// The chips, with their registers `lead_time` before the start.
    pub chips: Vec<SoundChipState>,
    /// How long before the start the `earlier_writes` begin.
    pub lead_time: Cycles,
    /// The writes that decide how far each envelope has got at the start. Their times count from
    /// `lead_time` before it.
    pub earlier_writes: Vec<SoundWrite>,
    /// In order of time.
    pub writes: Vec<FrameWrite>,
}

/// How far one voice's output moves in each of some equal parts of a sound, of full scale 1.
#[derive(Clone, Debug, PartialEq)]
pub struct VoiceLevels {
    /// The voice.
    pub voice: Voice,
    /// Peak to peak.
    pub levels: Vec<f32>,
}

impl Sound {
    /// The chips with their registers at the start.
    pub fn list_initial_states(&self) -> Vec<SoundChipState> {
        let mut chips = self.chips.clone();
        for write in &self.earlier_writes {
            let state = chips.iter_mut().find(|state| state.chip == write.chip);
            let register =
                state.and_then(|state| state.registers.get_mut(usize::from(write.register)));
            if let Some(register) = register {
                *register = write.value;
            }
        }
        chips
    }

    /// Drops everything after `max_seconds`.
    #[must_use]
    pub fn truncate(mut self, max_seconds: u32) -> Self {
        let max_length = u64::from(self.cycles_per_second) * u64::from(max_seconds);
        self.length = self.length.min(Cycles(max_length));
        (self.writes).retain(|entry| entry.write.time <= self.length);
        self
    }

    fn create_bank(&self) -> Bank {
        let mut bank = Bank::new(&self.chips, self.cycles_per_second);
        bank.skip(&self.earlier_writes, self.lead_time);
        bank
    }

    fn iterate_writes(&self) -> impl Iterator<Item = SoundWrite> {
        self.writes.iter().map(|entry| SoundWrite {
            time: self.lead_time + entry.write.time,
            ..entry.write
        })
    }

    /// Mono samples at [`SAMPLE_RATE`].
    pub fn synthesize(&self) -> Vec<i16> {
        let mut synthesizer = Synthesizer::with_bank(self.create_bank(), self.cycles_per_second);
        let mut samples = Vec::new();
        // The resampler holds back a few milliseconds.
        let end = self.lead_time + self.length + Cycles(u64::from(self.cycles_per_second) / 20);
        synthesizer.run(self.iterate_writes(), end, &mut samples);
        let count = u128::from(self.length.0) * u128::from(SAMPLE_RATE)
            / u128::from(self.cycles_per_second);
        samples.truncate(count as usize);
        samples
    }

    /// A 16-bit mono WAV file.
    pub fn to_wav(&self) -> Vec<u8> {
        let specification = hound::WavSpec {
            channels: 1,
            sample_rate: SAMPLE_RATE,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let (samples, mut file) = (self.synthesize(), Cursor::new(Vec::new()));
        let write = |file| {
            let mut writer = hound::WavWriter::new(file, specification)?;
            let mut block = writer.get_i16_writer(samples.len() as u32);
            samples
                .iter()
                .for_each(|&sample| block.write_sample(sample));
            block.flush()?;
            writer.finalize()
        };
        write(&mut file).expect("a vector takes any bytes");
        file.into_inner()
    }

    /// The level of each voice in each of `part_count` equal parts.
    pub fn measure_voices(&self, part_count: usize) -> Vec<VoiceLevels> {
        let voices = list_voices(&self.chips);
        let mut results = Vec::from_iter(voices.iter().map(|&voice| VoiceLevels {
            voice,
            levels: Vec::with_capacity(part_count),
        }));
        let (mut bank, mut writes) = (self.create_bank(), self.iterate_writes().peekable());
        for part in 1..=part_count as u64 {
            let end = self.lead_time + Cycles(self.length.0 * part / part_count as u64);
            let part_writes = std::iter::from_fn(|| writes.next_if(|write| write.time <= end));
            let levels = bank.measure_voices(&Vec::from_iter(part_writes), end);
            (results.iter_mut().zip(levels)).for_each(|(result, level)| result.levels.push(level));
        }
        results
    }

    /// For each of [`list_voices`], whether it is audible at any time.
    pub fn list_sounded(&self) -> Vec<bool> {
        let has_sounded = |result: VoiceLevels| match result.voice.chip {
            // Its only writes are edges, and one at the very end is in no sample.
            SoundChip::Beeper => {
                (self.iterate_writes()).any(|write| write.chip == SoundChip::Beeper)
            }
            _ => result.levels[0] > SILENCE_LEVEL,
        };
        self.measure_voices(1)
            .into_iter()
            .map(has_sounded)
            .collect()
    }
}
