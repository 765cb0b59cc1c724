//! The audio output of each chip, at a rate of about 75 to 250 kHz.

mod ay;
mod beeper;
mod pokey;
mod polynomial;
mod sid;
mod tia;

use beamcheck_machines::{Cycles, SoundChip, SoundChipState, SoundWrite};

use crate::names::count_voices;

const MAX_VOICE_COUNT: usize = 4;

/// A chip's output over one sample.
#[derive(Default)]
struct Output {
    /// Of full scale 1.
    mix: f32,
    /// What each voice contributes, of its own full scale 1.
    voices: [f32; MAX_VOICE_COUNT],
}

/// Times are CPU cycles since the generator was created, and never decrease.
trait Generator {
    /// The length of a sample. The chips of one machine have the same.
    const SAMPLE_CYCLES: u64;

    fn write(&mut self, time: u64, register: u8, value: u8);

    /// Runs for the sample that ends at `time`.
    fn generate(&mut self, time: u64) -> Output;

    /// Moves from `start` to `end` without output. Only envelopes have to advance.
    fn skip(&mut self, start: u64, end: u64);
}

/// A [`Generator`] of any type, whose loops are compiled for that type.
trait Renderer: Send {
    fn sample_cycles(&self) -> u64;
    fn apply_writes(
        &mut self,
        writes: &mut dyn Iterator<Item = (u64, u8, u8)>,
        start: u64,
        end: u64,
    );
    fn mix(&mut self, writes: &[(u64, u8, u8)], start: u64, samples: &mut [f32]);
    fn measure(
        &mut self,
        writes: &[(u64, u8, u8)],
        start: u64,
        count: u64,
    ) -> [f32; MAX_VOICE_COUNT];
}

/// Passes the output of `count` samples after `start` to `consume`. Every write is applied.
#[inline(always)]
fn render<G: Generator>(
    generator: &mut G,
    mut writes: &[(u64, u8, u8)],
    start: u64,
    count: u64,
    mut consume: impl FnMut(usize, Output),
) {
    let mut time = start;
    for index in 0..count {
        let sample_start = time;
        time += G::SAMPLE_CYCLES;
        while let [(write_time, register, value), rest @ ..] = writes
            && *write_time < time
        {
            generator.write(sample_start.max(*write_time), *register, *value);
            writes = rest;
        }
        consume(index as usize, generator.generate(time));
    }
    (writes.iter()).for_each(|&(_, register, value)| generator.write(time, register, value));
}

impl<G: Generator + Send> Renderer for G {
    fn sample_cycles(&self) -> u64 {
        G::SAMPLE_CYCLES
    }

    fn apply_writes(
        &mut self,
        writes: &mut dyn Iterator<Item = (u64, u8, u8)>,
        start: u64,
        end: u64,
    ) {
        let mut now = start;
        for (time, register, value) in writes {
            let time = time.clamp(now, end);
            self.skip(std::mem::replace(&mut now, time), time);
            self.write(time, register, value);
        }
        self.skip(now, end);
    }

    fn mix(&mut self, writes: &[(u64, u8, u8)], start: u64, samples: &mut [f32]) {
        let count = samples.len() as u64;
        render(self, writes, start, count, |index, output| {
            samples[index] += output.mix
        });
    }

    fn measure(
        &mut self,
        writes: &[(u64, u8, u8)],
        start: u64,
        count: u64,
    ) -> [f32; MAX_VOICE_COUNT] {
        let mut ranges = [(f32::MAX, f32::MIN); MAX_VOICE_COUNT];
        render(self, writes, start, count, |_, output| {
            for ((min, max), level) in ranges.iter_mut().zip(output.voices) {
                (*min, *max) = (min.min(level), max.max(level));
            }
        });
        ranges.map(|(min, max)| (max - min).max(0.0))
    }
}

/// All the chips of a machine.
pub(crate) struct Bank {
    renderers: Vec<(SoundChip, Box<dyn Renderer>)>,
    cycles_per_second: u32,
    /// The machine's time at the generators' time 0.
    origin: Cycles,
    time: u64,
}

impl Bank {
    pub fn new(chips: &[SoundChipState], cycles_per_second: u32) -> Self {
        let create_renderer = |state: &SoundChipState| {
            let mut renderer: Box<dyn Renderer> = match state.chip {
                SoundChip::Sid => {
                    Box::new(sid::SidOutput::new(state.sid_revision, cycles_per_second))
                }
                SoundChip::Ay | SoundChip::Psg => Box::new(ay::AyOutput::default()),
                SoundChip::Beeper => Box::new(beeper::BeeperOutput::default()),
                SoundChip::Tia => Box::new(tia::TiaOutput::default()),
                SoundChip::Pokey | SoundChip::Pokey2 => Box::new(pokey::PokeyOutput::default()),
            };
            let registers = (0..=u8::MAX).zip(&state.registers);
            renderer.apply_writes(
                &mut registers.map(|(register, &value)| (0, register, value)),
                0,
                0,
            );
            (state.chip, renderer)
        };
        Self {
            renderers: chips.iter().map(create_renderer).collect(),
            cycles_per_second,
            origin: Cycles(0),
            time: 0,
        }
    }

    pub fn set_origin(&mut self, origin: Cycles) {
        self.origin = origin;
    }

    pub fn now(&self) -> Cycles {
        self.origin + Cycles(self.time)
    }

    pub fn sample_cycles(&self) -> u64 {
        (self.renderers.first()).map_or(16, |(_, renderer)| renderer.sample_cycles())
    }

    pub fn sample_rate(&self) -> f32 {
        self.cycles_per_second as f32 / self.sample_cycles() as f32
    }

    /// Applies `writes` and moves to `end`, without output.
    pub fn skip(&mut self, writes: &[SoundWrite], end: Cycles) {
        let end = (end - self.origin).0;
        for (chip, renderer) in &mut self.renderers {
            renderer.apply_writes(
                &mut select_writes(writes, *chip, self.origin),
                self.time,
                end,
            );
        }
        self.time = end;
    }

    /// Applies `writes`, and adds the next samples to `samples`.
    pub fn mix(&mut self, writes: &[SoundWrite], samples: &mut [f32]) {
        for (chip, renderer) in &mut self.renderers {
            renderer.mix(
                &Vec::from_iter(select_writes(writes, *chip, self.origin)),
                self.time,
                samples,
            );
        }
        self.time += samples.len() as u64 * self.sample_cycles();
    }

    /// Applies `writes`, and returns each voice's peak-to-peak level in the whole samples before `end`.
    pub fn measure_voices(&mut self, writes: &[SoundWrite], end: Cycles) -> Vec<f32> {
        let count = (end - self.now()).0 / self.sample_cycles();
        let mut levels = Vec::new();
        for (chip, renderer) in &mut self.renderers {
            let writes = Vec::from_iter(select_writes(writes, *chip, self.origin));
            levels.extend(&renderer.measure(&writes, self.time, count)[..count_voices(*chip)]);
        }
        self.time += count * self.sample_cycles();
        levels
    }
}

/// The time, register and value of each write to `chip`.
fn select_writes(
    writes: &[SoundWrite],
    chip: SoundChip,
    origin: Cycles,
) -> impl Iterator<Item = (u64, u8, u8)> {
    (writes.iter().filter(move |write| write.chip == chip)).map(move |write| {
        (
            write.time.0.saturating_sub(origin.0),
            write.register,
            write.value,
        )
    })
}
