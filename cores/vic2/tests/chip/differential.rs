//! Differential tests against the per-cycle model, with a CPU that reads and writes registers at random.

use beamcheck_vic2::{Clock, Revision, Vic2, VideoMemory, VideoStandard, WIDTH};
use fastrand::Rng;
use rstest::rstest;

use crate::Fixture;
use crate::model::Model;

/// The registers that raster tricks use most.
const TRICKY: [u8; 10] = [0x11, 0x11, 0x16, 0x16, 0x17, 0x18, 0x19, 0x1B, 0x1C, 0x1D];

struct Pair<'a> {
    vic: &'a mut Vic2,
    model: Model,
    memory: &'a VideoMemory<'a>,
}

impl Pair<'_> {
    fn write(&mut self, register: u8, value: u8) {
        // The CPU may finish its writes after BA falls.
        if self.model.ba_low < 3 {
            self.model.write(register, value);
            self.vic.write(self.model.now, register, value, self.memory);
            let irq = self.vic.interrupt_since();
            assert_eq!(irq, self.model.irq_since, "at {:?}", self.beam());
        }
    }

    fn read(&mut self, register: u8) {
        let mut time = self.model.now;
        if time >= self.vic.next_stall() {
            time = self.vic.wait_for_bus(time, self.memory);
        }
        while self.model.ba_low > 0 {
            self.model.step(self.memory);
        }
        assert_eq!(time, self.model.now, "held at {:?}", self.beam());
        let value = self.vic.read(time, register, self.memory);
        let expected = self.model.read(register);
        assert_eq!(value, expected, "{register:#x} at {:?}", self.beam());
        if self.vic.now() == time {
            let floating = self.vic.floating_bus(self.memory);
            assert_eq!(floating, self.model.last_read, "at {:?}", self.beam());
        }
    }

    fn beam(&self) -> (usize, usize) {
        (self.model.raster(), self.model.cycle())
    }

    /// Makes about one access in `gap` cycles, and more in those that have special behaviour.
    fn apply_action(&mut self, rng: &mut Rng, gap: u32) {
        let ((line, cycle), value) = (self.beam(), rng.u8(..));
        let near = (line as u8).wrapping_add(rng.u8(..3));
        match (cycle, rng.u32(..gap * 16)) {
            (15, 16..32) => self.write(0x17, value),
            (54..=58, 16..24) => self.write(0x15, value),
            (56, 24..64) => self.write(0x16, value & !8),
            (62, 24..64) => self.write(0x16, value | 8),
            (_, 0..3) => self.write(rng.u8(..0x30), value),
            (_, 3..8) => match TRICKY[rng.usize(..TRICKY.len())] {
                0x11 if rng.u8(..8) > 0 => self.write(0x11, value | 0x10),
                register => self.write(register, value),
            },
            (_, 8..10) => self.write(rng.u8(..8) * 2 + 1, near),
            (60..=65, 64..72) => self.write(rng.u8(..8) * 2, 0x7C + value % 16),
            (_, 10) => self.write(0x12, near),
            (_, 11) => self.read(rng.u8(..0x40)),
            (_, 12..16) => self.read([0x19, 0x1E, 0x1E, 0x1F][rng.usize(..4)]),
            _ => {}
        }
    }

    fn compare_framebuffers(&mut self) {
        self.vic.run_to(self.model.now, self.memory);
        let [rows, expected] = [self.vic.pixels(), &self.model.pixels].map(|it| it.chunks(WIDTH));
        assert_eq!(rows.len(), expected.len());
        // The chip stores a row only when its line ends.
        for (index, (row, expected)) in rows.zip(expected).enumerate() {
            assert!(index == self.model.row() || row == expected, "row {index}");
        }
    }
}

#[rstest]
fn pixels_reads_stalls_and_interrupts_match_model(
    #[values(VideoStandard::Pal, VideoStandard::Ntsc)] standard: VideoStandard,
    #[values(Revision::Nmos, Revision::Hmos)] revision: Revision,
    #[values(2, 5, 20, 100)] gap: u32,
) {
    for seed in 0..3 {
        let mut rng = Rng::with_seed(u64::from(gap) + seed);
        let mut fixture = Fixture::randomized((standard, revision), &mut rng);
        *fixture.vic = Vic2::new(standard, revision);
        fixture.with_video_memory(|vic, memory| {
            let model = Model::new(standard, revision);
            let mut pair = Pair { vic, model, memory };
            for register in 0..0x2F {
                pair.model.step(memory);
                pair.write(register, rng.u8(..) | 0x10);
            }
            // A held read does not run into the next frame.
            for end in [1, 2].map(|frames| Clock(frames * standard.frame_cycles() - 200)) {
                while pair.model.now < end {
                    pair.model.step(memory);
                    pair.apply_action(&mut rng, gap);
                }
                pair.compare_framebuffers();
            }
        });
    }
}
