//! The frames per second of a search on one thread. Each frame has a restore and a hash of the whole
//! state, and a checkpoint if that is new.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use beamcheck::Program;
use beamcheck::explore::{Exploration, Limits};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

/// Each machine's lesson, two of its keys, and a depth that gives some thousands of steps.
const LESSONS: [(&str, &str, [&str; 2], u64); 4] = [
    (
        "atari7800",
        "atari7800-tile-collision/maze.asm",
        ["Left", "Up"],
        12,
    ),
    (
        "c64",
        "c64-player-death/player-death.asm",
        ["Left", "Up"],
        12,
    ),
    (
        "einstein",
        "einstein-sprite-collision/collision.asm",
        ["W", "D"],
        8,
    ),
    ("spectrum48", "spectrum-walls/walls.asm", ["O", "Q"], 8),
];

fn explore(criterion: &mut Criterion) {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for (machine, path, keys, depth) in LESSONS {
        let program = Program::open(machine, format!("golden/{path}")).unwrap();
        let limits = Limits {
            depth: Some(depth),
            ..Limits::default()
        };
        let exploration = Exploration::new(&program, "frame").unwrap();
        let exploration = exploration.keys(keys).unwrap().limits(limits);
        for (suffix, detects_hazards) in [("", false), ("-hazards", true)] {
            let mut session = program.start();
            if detects_hazards {
                session.watch_hazards();
            }
            session.frames(20).unwrap();
            let search = || pool.install(|| exploration.run(&session).unwrap());
            let report = search();
            assert!(report.witness.is_none(), "{}", report.summary());
            let mut group = criterion.benchmark_group(format!("explore/{machine}{suffix}"));
            group.sample_size(20);
            group.throughput(Throughput::Elements(report.step_count));
            group.bench_function("beamcheck", |bencher| bencher.iter(search));
        }
    }
}

criterion_group!(benches, explore);
criterion_main!(benches);
