//! The Spectrum's frames per second, beside the crate rustzx-core with its precise border.

mod peer;

use beamcheck::{Crop, Program};
use criterion::{Criterion, Throughput};
use peer::Peer;

const FRAMES: u64 = 100;

/// From the least work to the most. `busy` never halts, and changes every line in every frame.
const WORK: [(&str, &str); 3] = [
    ("lesson", "golden/spectrum-walls/walls.asm"),
    ("game-engine", "golden/spectrum-game-engine/engine.asm"),
    ("busy", "benches/programs/spectrum-busy.asm"),
];

fn spectrum(criterion: &mut Criterion) {
    for (work, path) in WORK {
        let program = Program::open("spectrum48", path).unwrap();
        let (mut session, mut peer) = (program.start(), Peer::copy_of(program.machine()));
        session.frames(FRAMES).unwrap();
        // The peer's FLASH starts in the other phase.
        peer.run(FRAMES + 16);
        if work == "lesson" {
            let ours = session.capture_framebuffer(Crop::Display).unwrap();
            assert!(ours.pixels() == peer.display(), "the pictures differ");
        }

        let mut group = criterion.benchmark_group(format!("spectrum/{work}"));
        group.throughput(Throughput::Elements(FRAMES));
        group.bench_function("beamcheck", |bencher| {
            bencher.iter(|| session.frames(FRAMES).unwrap());
        });
        group.bench_function("rustzx-core", |bencher| bencher.iter(|| peer.run(FRAMES)));
    }
}

/// The 48K's `busy` again, for comparison with it.
fn spectrum128(criterion: &mut Criterion) {
    let [.., (work, path)] = WORK;
    let mut session = Program::open("spectrum128", path).unwrap().start();
    session.frames(FRAMES).unwrap();
    let mut group = criterion.benchmark_group(format!("spectrum128/{work}"));
    group.throughput(Throughput::Elements(FRAMES));
    group.bench_function("beamcheck", |bencher| {
        bencher.iter(|| session.frames(FRAMES).unwrap());
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    spectrum(&mut criterion);
    spectrum128(&mut criterion);
    criterion.final_summary();
}
