//! The C64's frames per second, with every frame drawn.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use beamcheck::{MachineSetting, Program, ProgramOptions};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const FRAMES: u64 = 100;

const WORK: [(&str, &str); 2] = [
    ("lesson", "golden/c64-player-death/player-death.asm"),
    ("multiplexer", "benches/programs/c64-multiplexer.asm"),
];
/// Each video standard, and the suffix of its benchmarks' names.
const STANDARDS: [(&str, &str); 2] = [("pal", ""), ("ntsc", "-ntsc")];

fn c64(criterion: &mut Criterion) {
    for ((work, path), (video, suffix)) in WORK
        .into_iter()
        .flat_map(|it| STANDARDS.map(|video| (it, video)))
    {
        let options = ProgramOptions {
            settings: vec![MachineSetting::choice("video", video).unwrap()],
            ..ProgramOptions::for_machine("c64").unwrap()
        };
        let mut session = Program::load(path, &options).unwrap().start();
        session.frames(FRAMES).unwrap();
        let mut group = criterion.benchmark_group(format!("c64/{work}{suffix}"));
        group.throughput(Throughput::Elements(FRAMES));
        group.bench_function("beamcheck", |bencher| {
            bencher.iter(|| session.frames(FRAMES).unwrap());
        });
    }
}

criterion_group!(benches, c64);
criterion_main!(benches);
