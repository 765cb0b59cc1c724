//! Each engine on a problem that suits it, and the symbolic executor.

#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use beamcheck_solver::{
    AccessKind, Bit, Byte, Call, Circuit, Effort, Engine, Mapping, Memory, Query, Registers,
    Solver, Vector, execute,
};
use criterion::{Criterion, criterion_group, criterion_main};

/// Whether `left` and `right` differ by less than 8, by their absolute difference.
fn is_near(circuit: &mut Circuit, left: &Vector, right: &Vector) -> Bit {
    let difference = circuit.subtract(left, right);
    let distance = circuit.abs(&difference);
    circuit.is_less(&distance, &Vector::constant(8))
}

/// The same, by a range test.
fn is_in_window(circuit: &mut Circuit, left: &Vector, right: &Vector) -> Bit {
    let [left_end, right_end] = [left, right].map(|it| circuit.add(it, &Vector::constant(8)));
    let tests = [
        circuit.is_less(left, &right_end),
        circuit.is_less(right, &left_end),
    ];
    circuit.all(tests)
}

/// Whether two collision tests disagree. `inputs` are coordinate pairs, the ship's first.
fn compare_collision_tests(circuit: &mut Circuit, inputs: &[Vector]) -> Bit {
    let [first, second] = [is_near, is_in_window].map(|test| {
        inputs[2..].chunks(2).fold(Bit::FALSE, |hits, enemy| {
            let [across, down] = [0, 1].map(|axis| test(circuit, &inputs[axis], &enemy[axis]));
            let overlaps = circuit.and(across, down);
            circuit.or(hits, overlaps)
        })
    });
    circuit.xor(first, second)
}

/// Whether a product depends on the order of its factors.
fn compare_products(circuit: &mut Circuit, inputs: &[Vector]) -> Bit {
    let [first, second] = [0, 1].map(|index| circuit.multiply(&inputs[index], &inputs[1 - index]));
    !circuit.is_equal(&first, &second)
}

/// Whether a bubble sort leaves two neighbours out of order.
fn check_sort(circuit: &mut Circuit, inputs: &[Vector]) -> Bit {
    let mut keys = inputs.to_vec();
    for index in (1..keys.len()).rev().flat_map(|end| 0..end) {
        let (left, right) = (&keys[index], &keys[index + 1]);
        (keys[index], keys[index + 1]) = (circuit.min(left, right), circuit.max(left, right));
    }
    let inversions = keys
        .windows(2)
        .map(|pair| circuit.is_less(&pair[1], &pair[0]));
    let inversions: Vec<Bit> = inversions.collect();
    circuit.any(inversions)
}

type BuildCondition = fn(&mut Circuit, &[Vector]) -> Bit;

fn benchmark_engines(criterion: &mut Criterion) {
    let cases: [(&str, Engine, usize, usize, BuildCondition); 4] = [
        ("bdd/3 enemies", Engine::Bdd, 8, 8, compare_collision_tests),
        (
            "sat/16 enemies",
            Engine::Sat,
            34,
            8,
            compare_collision_tests,
        ),
        (
            "enumeration/13x13 product",
            Engine::Enumeration,
            2,
            13,
            compare_products,
        ),
        ("order types/8 keys", Engine::OrderTypes, 8, 8, check_sort),
    ];
    for (name, engine, input_count, width, build_condition) in cases {
        let mut circuit = Circuit::new();
        let vectors = Vec::from_iter((0..input_count).map(|_| circuit.add_input(width)));
        let inputs = Vec::from_iter(vectors.iter().map(|vector| vector.bits().to_vec()));
        let condition = build_condition(&mut circuit, &vectors);
        let queries = [Query::new(condition).with_effort(Effort::Required, Effort::Skip)];
        let solver = Solver::new(&circuit, &inputs).with_engine(engine);
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| assert!(solver.solve(&queries)[0].is_unsatisfiable()));
        });
    }
}

/// A shift-and-add multiplication of BC by DE, which ends at its last address.
struct Multiplication;

impl Multiplication {
    const CODE: [u8; 19] = [
        0x21, 0, 0, // ld hl,0
        0x3E, 16,   // ld a,16
        0x29, // add hl,hl
        0xCB, 0x13, // rl e
        0xCB, 0x12, // rl d
        0x30, 4,    // jr nc,$+6
        0x09, // add hl,bc
        0x30, 1,    // jr nc,$+3
        0x13, // inc de
        0x3D, // dec a
        0x20, 0xF2, // jr nz,$-12
    ];
}

impl Memory for Multiplication {
    fn get_initial_byte(&mut self, _: &mut Circuit, address: u16) -> Byte {
        let byte = Self::CODE[usize::from(address)];
        std::array::from_fn(|index| Bit::from(byte >> index & 1 != 0))
    }

    fn map_access(&self, address: u16, kind: AccessKind) -> Mapping {
        match kind {
            AccessKind::Idle => Mapping::Ignored,
            _ if usize::from(address) < Self::CODE.len() => Mapping::Memory(address),
            _ => Mapping::Unsupported,
        }
    }
}

fn benchmark_executor(criterion: &mut Criterion) {
    let set = &beamcheck_z80::ir::INSTRUCTION_SET;
    criterion.bench_function("executor/16x16 product", |bencher| {
        bencher.iter(|| {
            let mut circuit = Circuit::new();
            let mut registers = Registers::new(set, &vec![0; set.registers.len()]);
            for register in ["B", "C", "D", "E"].map(|name| set.find_register(name).unwrap()) {
                registers.set(register, circuit.add_input(8).bits());
            }
            let call = Call {
                registers,
                assumption: Bit::TRUE,
                return_address: Multiplication::CODE.len() as u16,
                return_stack_pointer: 0,
                timeout_cycles: 10_000,
                unsupported_opcodes: Vec::new(),
                max_gate_count: 1_000_000,
            };
            assert_eq!(
                execute(&mut circuit, &mut Multiplication, &call).returned,
                Bit::TRUE
            );
        });
    });
}

criterion_group!(benches, benchmark_engines, benchmark_executor);
criterion_main!(benches);
