//! Bytes of plain JSON vectors read and run per second, from memory, on every core.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use std::fs::File;

use beamcheck_vectors::{Runner, Source};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

/// Enough files to keep the cores busy, as a set has.
const COPIES: usize = 16;

fn vectors(criterion: &mut Criterion) {
    for (cpu, file) in [("z80", "step-dd"), ("6502", "step")] {
        let packed = File::open(format!("vectors/netlist/{cpu}/{file}.json.zst")).unwrap();
        let text = zstd::decode_all(packed).unwrap();
        let sources = [(); COPIES].map(|()| Source::json(file, text.clone()));
        let mut group = criterion.benchmark_group(format!("vectors/{cpu}"));
        group.throughput(Throughput::Bytes((COPIES * text.len()) as u64));
        group.bench_function("beamcheck", |bencher| {
            bencher.iter(|| assert_eq!(Runner::default().run(&sources).unwrap().counts.failed, 0))
        });
    }
}

criterion_group!(benches, vectors);
criterion_main!(benches);
