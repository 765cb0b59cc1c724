//! The Atari 7800's frames per second. `scripts/time-mame` gives MAME's on the same programs.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use beamcheck::Program;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const FRAMES: u64 = 100;

/// In the lesson most rows are as in the frame before. In `busy` none is.
const WORK: [(&str, &str); 2] = [
    ("lesson", "golden/atari7800-tile-collision/maze.asm"),
    ("busy", "benches/programs/atari7800-busy.asm"),
];

fn atari7800(criterion: &mut Criterion) {
    for (work, path) in WORK {
        let program = Program::open("atari7800", path).unwrap();
        let mut session = program.start();
        session.frames(FRAMES).unwrap();
        let mut group = criterion.benchmark_group(format!("atari7800/{work}"));
        group.throughput(Throughput::Elements(FRAMES));
        group.bench_function("beamcheck", |bencher| {
            bencher.iter(|| session.frames(FRAMES).unwrap());
        });
    }
}

criterion_group!(benches, atari7800);
criterion_main!(benches);
