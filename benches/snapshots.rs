//! The time that a snapshot and a restore take together, on each machine.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use std::hint::black_box;

use beamcheck::Program;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const PROGRAMS: [(&str, &str); 7] = [
    ("z80", "z80-game-loop"),
    ("6502", "6502-game-loop"),
    ("einstein", "einstein-busy"),
    ("spectrum48", "spectrum-busy"),
    ("spectrum128", "spectrum-busy"),
    ("c64", "c64-multiplexer"),
    ("atari7800", "atari7800-busy"),
];

fn snapshots(criterion: &mut Criterion) {
    for (machine_name, program_name) in PROGRAMS {
        let path = format!("benches/programs/{program_name}.asm");
        let mut session = Program::open(machine_name, path).unwrap().start();
        session.cycles(1_000_000).unwrap();
        let mut machine = session.machine().clone_boxed();
        let mut group = criterion.benchmark_group(format!("snapshots/{machine_name}"));
        group.throughput(Throughput::Elements(1));
        group.bench_function("beamcheck", |bencher| {
            bencher.iter(|| {
                let snapshot = black_box(machine.snapshot());
                machine.restore(&snapshot);
            });
        });
    }
}

criterion_group!(benches, snapshots);
criterion_main!(benches);
