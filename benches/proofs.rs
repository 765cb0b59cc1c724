//! Proofs from end to end, on every core.
#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use beamcheck::proof::Strategy;
use beamcheck::scenario::Scenario;
use beamcheck::{Program, Proof, Session};
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

/// Fifteen instructions whose result depends on all three inputs.
const Z80_MIX: &str = "
Mix:    ld d,a
        add a,b
        rlca
        ld e,a
        xor c
        rrca
        add a,d
        ld h,a
        sub d
        rlca
        xor c
        rrca
        ld l,a
        sub b
        ret
";

const MOS6502_MIX: &str = "
* = $1000
Mix     stx $10
        sty $11
        clc
        adc $10
        eor $11
        tax
        inx
        txa
        sec
        sbc #1
        eor $11
        sec
        sbc $10
        tay
        rts
";

/// The scenarios in `tests/proofs/routines` that take less than a few seconds.
const ROUTINES: [&str; 9] = [
    "6502-gravity",
    "6502-mul8",
    "6502-ship-vs-8",
    "z80-add32",
    "z80-bcd-score",
    "z80-box16",
    "z80-crc16",
    "z80-ship-vs-3",
    "z80-sort5",
];

/// Measures `proof`, which counts as `element_count` elements.
fn measure_proof(
    criterion: &mut Criterion,
    name: &str,
    element_count: u64,
    session: &Session,
    proof: &Proof,
) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.throughput(Throughput::Elements(element_count));
    group.bench_function("beamcheck", |bencher| {
        bencher.iter(|| proof.run(session).unwrap())
    });
}

/// Inputs per second on the concrete core.
fn measure_brute_force(criterion: &mut Criterion) {
    for (machine, source, inputs) in [
        ("z80", Z80_MIX, ["A", "B", "C"]),
        ("6502", MOS6502_MIX, ["A", "X", "Y"]),
    ] {
        let proof = (inputs.into_iter().fold(Proof::of("Mix"), Proof::for_all))
            .expect("after(A) == A")
            .strategy(Strategy::BruteForce);
        let session = Program::assemble(machine, source).unwrap().start();
        measure_proof(
            criterion,
            &format!("proofs/{machine}-no-skipping"),
            1 << 24,
            &session,
            &proof,
        );
    }
}

/// The automatic strategy: inputs per second for the lesson, and proofs per second for the others.
fn measure_automatic(criterion: &mut Criterion) {
    let lesson =
        Program::open("einstein", "golden/einstein-sprite-collision/collision.asm").unwrap();
    let inputs = ["PlayerX", "PlayerY", "BarrierX", "BarrierY"];
    let proof = (inputs.into_iter().fold(Proof::of("CheckCollision"), Proof::for_all)).expect(
        "reached(CollisionDetected) == (abs(PlayerX - BarrierX) < 8 && abs(PlayerY - BarrierY) < 8)",
    );
    measure_proof(
        criterion,
        "proofs/collision",
        1 << 32,
        &lesson.start(),
        &proof,
    );
    for routine in ROUTINES {
        let scenario =
            Scenario::load(format!("tests/proofs/routines/{routine}/scenario.toml")).unwrap();
        let (session, proof) = scenario.proof("spec").unwrap();
        measure_proof(
            criterion,
            &format!("routines/{routine}"),
            1,
            &session,
            &proof,
        );
    }
}

criterion_group!(benches, measure_brute_force, measure_automatic);
criterion_main!(benches);
