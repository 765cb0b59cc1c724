//! The Einstein's frames per second. `scripts/time-mame` gives MAME's on the same programs.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use beamcheck::Program;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const FRAMES: u64 = 100;

/// From the least drawing to the most. `scroll` changes every cell in every frame, and `busy` writes
/// video memory as fast as is safe.
const WORK: [(&str, &str); 4] = [
    ("lesson", "golden/einstein-sprite-collision/collision.asm"),
    (
        "multiplexing",
        "golden/einstein-sprite-multiplexing/multiplexing.asm",
    ),
    ("scroll", "benches/programs/einstein-scroll.asm"),
    ("busy", "benches/programs/einstein-busy.asm"),
];

fn einstein(criterion: &mut Criterion) {
    for (work, path) in WORK {
        let program = Program::open("einstein", path).unwrap();
        let mut session = program.start();
        session.frames(FRAMES).unwrap();
        let mut group = criterion.benchmark_group(format!("einstein/{work}"));
        group.throughput(Throughput::Elements(FRAMES));
        group.bench_function("beamcheck", |bencher| {
            bencher.iter(|| session.frames(FRAMES).unwrap());
        });
    }
}

criterion_group!(benches, einstein);
criterion_main!(benches);
