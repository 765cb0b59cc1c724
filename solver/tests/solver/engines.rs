//! Every engine against evaluation of each assignment in turn.

use std::collections::BTreeMap;

use beamcheck_solver::{
    Answer, Assignment, BigInt, BigUint, Bit, Circuit, Effort, Engine, Finder, Group, Query,
    Search, Solver, Statistics, Vector,
};
use proptest::prelude::*;

/// Every assignment of `inputs`, in ascending order.
fn list_all_assignments(circuit: &Circuit, inputs: &[Vec<Bit>]) -> Vec<Assignment> {
    let bits: Vec<Bit> = inputs.iter().rev().flatten().copied().collect();
    let to_assignment = |value| {
        let mut assignment = Assignment::default();
        assignment.set_bits(circuit, &bits, value);
        assignment
    };
    (0..1 << bits.len()).map(to_assignment).collect()
}

/// Adds the `value` of a measure. Assignments must be added in ascending order.
pub fn add_to_statistics(
    statistics: &mut Option<Statistics>,
    value: BigInt,
    assignment: &Assignment,
) {
    let statistics = statistics.get_or_insert_with(|| Statistics {
        min: value.clone(),
        max: value.clone(),
        max_witness: assignment.clone(),
        sum: Some(BigInt::ZERO),
    });
    *statistics.sum.as_mut().unwrap() += &value;
    statistics.min = value.clone().min(statistics.min.clone());
    if value > statistics.max {
        (statistics.max, statistics.max_witness) = (value, assignment.clone());
    }
}

fn solve_naively(circuit: &Circuit, inputs: &[Vec<Bit>], query: &Query) -> Vec<Group> {
    let mut groups = BTreeMap::<u64, Group>::new();
    for assignment in list_all_assignments(circuit, inputs) {
        let valuation = circuit.evaluate(&assignment);
        if !valuation.get_bit(query.condition) {
            continue;
        }
        let key = valuation.get_bits(&query.key);
        let group = groups.entry(key).or_insert_with(|| Group {
            key: key.into(),
            count: Some(BigUint::ZERO),
            witness: assignment.clone(),
            measures: vec![None; query.measures.len()],
        });
        *group.count.as_mut().unwrap() += 1_u8;
        for (statistics, measure) in group.measures.iter_mut().zip(&query.measures) {
            add_to_statistics(statistics, valuation.get_value(measure), &assignment);
        }
    }
    groups.into_values().collect()
}

/// Checks that `engine` completes `query` with the `expected` groups.
pub fn assert_groups(solver: &Solver, engine: Engine, query: &Query, expected: &[Group]) {
    let (mut query, mut expected) = (query.clone(), expected.to_vec());
    if engine == Engine::Sat {
        query.counts = Effort::Skip;
        for group in &mut expected {
            group.count = None;
            (group.measures.iter_mut().flatten()).for_each(|statistics| statistics.sum = None);
        }
    }
    let expected = Answer {
        groups: expected,
        is_complete: true,
        estimated_seconds: None,
    };
    let answers = solver.clone().with_engine(engine).solve(&[query]);
    assert_eq!(answers, [expected], "{engine:?}");
}

fn add_inputs(circuit: &mut Circuit, widths: &[usize]) -> (Vec<Vector>, Vec<Vec<Bit>>) {
    let vectors: Vec<Vector> = widths.iter().map(|&it| circuit.add_input(it)).collect();
    let bits = vectors.iter().map(|it| it.bits().to_vec()).collect();
    (vectors, bits)
}

proptest! {
    #![proptest_config(crate::configure_cases(150))]

    #[test]
    fn engines_agree_on_random_gates(
        widths in prop::collection::vec(0..6_usize, 1..4),
        gates in prop::collection::vec((0..6_u8, any::<[u16; 3]>()), 1..120),
        roots in any::<[u16; 9]>(),
    ) {
        let mut circuit = Circuit::new();
        let (_, mut inputs) = add_inputs(&mut circuit, &widths);
        // One variable is outside the space, and one is complemented in it.
        circuit.add_variable();
        inputs[0].last_mut().into_iter().for_each(|sign| *sign = !*sign);
        let mut bits = circuit.variables().to_vec();
        let pick = |bits: &[Bit], index: u16| {
            let bit = bits[usize::from(index / 2) % bits.len()];
            if index.is_multiple_of(2) { bit } else { !bit }
        };
        for (kind, operands) in gates {
            let [a, b, c] = operands.map(|index| pick(&bits, index));
            let bit = match kind {
                0 => circuit.and(a, b),
                1 => circuit.select_bit(a, b, c),
                2 => {
                    let half_sum = circuit.xor(a, b);
                    bits.push(circuit.xor(half_sum, c));
                    circuit.majority(a, b, c)
                }
                _ => circuit.xor(a, b),
            };
            bits.push(bit);
        }
        let roots = roots.map(|index| pick(&bits[bits.len() / 2..], index));
        let query = Query::new(roots[0])
            .with_key(roots[1..3].to_vec())
            .with_measures(vec![Vector::from_signed(&roots[3..7]), Vector::from_unsigned(&roots[7..])]);
        let expected = solve_naively(&circuit, &inputs, &query);
        let solver = Solver::new(&circuit, &inputs);
        for engine in [Engine::Bdd, Engine::Sat, Engine::Enumeration] {
            assert_groups(&solver, engine, &query, &expected);
            let projection = Query::projection(query.condition, query.key.clone());
            let answer = &solver.clone().with_engine(engine).solve(&[projection])[0];
            prop_assert!(answer.groups.iter().map(|it| &it.key).eq(expected.iter().map(|it| &it.key)));
        }
        let mut satisfying = list_all_assignments(&circuit, &inputs);
        satisfying.retain(|assignment| circuit.evaluate(assignment).get_bit(roots[0]));
        let listed = (satisfying.len() <= 100).then_some(satisfying);
        prop_assert_eq!(solver.list_assignments(roots[0], 100), listed);
    }

    #[test]
    fn order_types_agree_on_random_comparisons(
        constants in prop::collection::vec(0..10_u8, 0..3),
        steps in prop::collection::vec((any::<bool>(), any::<[u8; 4]>()), 3..12),
    ) {
        let mut circuit = Circuit::new();
        let (mut words, inputs) = add_inputs(&mut circuit, &[3; 4]);
        let mut tests = vec![circuit.is_less(&words[0], &words[1])];
        words.extend(constants.into_iter().map(Vector::constant));
        for (is_equality, operands) in steps {
            let [a, b, c, d] = operands.map(|index| words[usize::from(index) % words.len()].clone());
            let test = if is_equality { circuit.is_equal(&a, &b) } else { circuit.is_less(&a, &b) };
            tests.push(test);
            words.push(circuit.select(test, &c, &d));
        }
        let query = Query::new(Bit::TRUE)
            .with_key(tests[tests.len() - 2..].to_vec())
            .with_measures(vec![Vector::from_signed(&tests)]);
        let solver = Solver::new(&circuit, &inputs);
        // A comparison that folds to one bit of an input is not recognised, and must be refused.
        let answer = &solver.with_engine(Engine::OrderTypes).with_time_limit(0.1).solve(std::slice::from_ref(&query))[0];
        prop_assume!(answer.is_complete);
        prop_assert_eq!(&answer.groups, &solve_naively(&circuit, &inputs, &query));
    }
}

#[test]
fn enumeration_covers_every_job_and_loop() {
    let mut circuit = Circuit::new();
    let (words, inputs) = add_inputs(&mut circuit, &[13, 12]);
    let product = circuit.multiply(&words[0], &words[1]);
    let query = Query::new(words[1].get_bit(0)).with_measures(vec![product]);
    let solver = Solver::new(&circuit, &inputs).with_engine(Engine::Enumeration);
    let group = &solver.solve(&[query])[0].groups[0];
    let statistics = group.measures[0].as_ref().unwrap();
    assert_eq!(group.count, Some((1_u32 << 24).into()));
    assert_eq!(statistics.max, (8191 * 4095).into());
    assert_eq!(statistics.max_witness.get_bits(&circuit, &inputs[0]), 8191);
    assert_eq!(statistics.sum, Some((8191 * 4096 * 2048 * 2048_i64).into()));
}

/// Whether two 24-bit products that are equal by distributivity differ, which no engine can refute.
fn build_hard_condition(circuit: &mut Circuit, words: &[Vector]) -> Bit {
    let sum = circuit.add(&words[1], &words[2]);
    let left = circuit.multiply(&words[0], &sum);
    let [first, second] = [1, 2].map(|index| circuit.multiply(&words[0], &words[index]));
    let right = circuit.add(&first, &second);
    !circuit.is_equal(&left, &right)
}

#[test]
fn unfinished_query_has_an_estimate_and_any_counterexample_found() {
    let mut circuit = Circuit::new();
    let (words, inputs) = add_inputs(&mut circuit, &[24; 3]);
    let differs = build_hard_condition(&mut circuit, &words);
    let is_rare = circuit.is_equal(&words[0].truncate(12), &Vector::constant(1234));
    let either = circuit.or(differs, is_rare);
    let solver = Solver::new(&circuit, &inputs).with_time_limit(1.0);
    let answers = solver.solve(&[Query::new(differs), Query::new(either)]);
    assert!(!answers[0].is_complete && answers[0].groups.is_empty());
    assert!(answers[0].estimated_seconds > Some(1e9));
    assert_eq!(answers[1].sum_counts(), None);
    assert!(
        circuit
            .evaluate(&answers[1].groups[0].witness)
            .get_bit(either)
    );
    assert_eq!(Finder::new().find(&circuit, differs), Search::Unknown);
}

#[test]
fn samples_of_a_rare_condition_satisfy_it_and_vary() {
    let mut circuit = Circuit::new();
    let (words, inputs) = add_inputs(&mut circuit, &[32; 3]);
    let is_equal = circuit.is_equal(&words[0], &words[1]);
    let mut samples = Solver::new(&circuit, &inputs).sample(is_equal, 20, 1);
    assert!((samples.iter()).all(|sample| circuit.evaluate(sample).get_bit(is_equal)));
    samples.sort();
    samples.dedup();
    assert_eq!(samples.len(), 20);
}

#[test]
fn one_ship_against_twelve_enemies_is_counted() {
    const ENEMY_COUNT: u32 = 12;
    let mut circuit = Circuit::new();
    let (words, inputs) = add_inputs(&mut circuit, &[8; 2 + 2 * ENEMY_COUNT as usize]);
    let mut hits = Bit::FALSE;
    for enemy in words[2..].chunks(2) {
        let is_near = [0, 1].map(|axis| {
            let difference = circuit.subtract(&words[axis], &enemy[axis]);
            let distance = circuit.abs(&difference);
            circuit.is_less(&distance, &Vector::constant(8))
        });
        let overlaps = circuit.all(is_near);
        hits = circuit.or(hits, overlaps);
    }
    let count_near = |ship: u32| (ship + 7).min(255) - ship.saturating_sub(7) + 1;
    let expected: BigUint = (0..65536)
        .map(|ship| 65536 - count_near(ship % 256) * count_near(ship / 256))
        .map(|miss_count| BigUint::from(miss_count).pow(ENEMY_COUNT))
        .sum();
    let answer = &Solver::new(&circuit, &inputs).solve(&[Query::new(!hits)])[0];
    assert_eq!(answer.sum_counts(), Some(expected));
    let get_value = |bits: &Vec<Bit>| answer.groups[0].witness.get_bits(&circuit, bits);
    assert!(
        inputs
            .iter()
            .map(get_value)
            .eq([0, 0].into_iter().chain([0, 8].repeat(12)))
    );
}
