//! Tests circuits against the evaluator on random expressions.

use beamcheck_machines::{CpuKind, Machine};
use beamcheck_solver::Assignment;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::expression::{Definition, Environment, InputLayout, Scope, Specification};

struct Z80Scope;

impl Scope for Z80Scope {
    fn symbol(&self, _: &str) -> Option<i64> {
        None
    }

    fn cpu(&self) -> CpuKind {
        CpuKind::Z80
    }

    fn state_variables(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// A, B and C are variables. Each byte of memory is the exclusive or of its address's bytes.
struct Symbolic([Vector; 3]);

fn get_register_index(register: Register) -> usize {
    usize::from(register.name.as_bytes()[0] - b'A')
}

impl SymbolicEnvironment for Symbolic {
    fn register(&mut self, _: &mut Circuit, register: Register, _: StatePhase) -> Vector {
        self.0[get_register_index(register)].clone()
    }

    fn byte(&mut self, circuit: &mut Circuit, address: &Vector, _: StatePhase, _: Bit) -> Vector {
        circuit.bitwise_xor(&address.truncate(8), &address.shift_right(8))
    }

    fn cycles(&mut self, _: &mut Circuit) -> Vector {
        unreachable!()
    }

    fn input(&mut self, _: &mut Circuit, _: usize) -> Vector {
        unreachable!()
    }

    fn reached(&mut self, _: &mut Circuit, _: usize) -> Bit {
        unreachable!()
    }
}

impl Environment for [u8; 3] {
    fn register(&mut self, register: Register, _: StatePhase) -> u16 {
        self[get_register_index(register)].into()
    }

    fn byte(&mut self, address: u16, _: StatePhase) -> u8 {
        (address ^ address >> 8) as u8
    }

    fn cycles(&mut self) -> u64 {
        unreachable!()
    }

    fn machine(&mut self, _: StatePhase) -> &dyn Machine {
        unreachable!()
    }

    fn input(&mut self, _: usize) -> u32 {
        unreachable!()
    }

    fn reached(&mut self, _: usize) -> bool {
        unreachable!()
    }
}

fn generate_expression(leaves: &'static str) -> impl Strategy<Value = String> {
    leaves.prop_recursive(4, 16, 3, |inner| {
        let binary = r"[-+*/%&|^<>]|<<|>>|==|!=|<=|>=|&&|\|\|";
        let unary = "-|!|~|abs|signed|bcd|byte|word|u24";
        prop_oneof![
            4 => (inner.clone(), binary, inner.clone())
                .prop_map(|(left, operator, right)| format!("({left} {operator} {right})")),
            2 => (unary, inner.clone()).prop_map(|(operator, operand)| format!("{operator}({operand})")),
            1 => ("min|max", inner.clone(), inner.clone())
                .prop_map(|(function, left, right)| format!("{function}({left}, {right})")),
            1 => ("any|all|sum", inner.clone())
                .prop_map(|(function, body)| format!("{function}(k in 0..3, {body} % (B - k))")),
            1 => [inner.clone(), inner.clone(), inner]
                .prop_map(|[condition, then, otherwise]| format!("({condition} ? {then} : {otherwise})")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_circuit_computes_what_the_evaluator_does(
        definition in generate_expression("[ABC0-3]"),
        text in generate_expression(r"[ABC]|[0-9]|shared|split\(A, C\)|\$FFFF|\$FFFFFFFFFFFFFFFF"),
        samples in prop::collection::vec(prop::array::uniform3(prop_oneof![0..3_u8, any::<u8>()]), 16),
    ) {
        let specification = Specification {
            inputs: &InputLayout::default(),
            definitions: &[Definition { name: "shared".into(), text: definition }],
        };
        let expression = Expression::parse_precondition(&text, &Z80Scope, &specification).unwrap();
        let mut circuit = Circuit::new();
        let mut registers = Symbolic([8; 3].map(|width| circuit.add_input(width)));
        let lowered = expression.lower(&mut circuit, &mut registers);
        prop_assume!(lowered.is_some());
        let lowered = lowered.unwrap();
        for mut values in samples {
            let mut assignment = Assignment::default();
            for (register, value) in registers.0.iter().zip(values) {
                assignment.set_bits(&circuit, register.bits(), value.into());
            }
            let valuation = circuit.evaluate(&assignment);
            let is_defined = !valuation.get_bit(lowered.is_undefined);
            prop_assert_eq!(
                is_defined.then(|| valuation.get_value(&lowered.value)),
                expression.evaluate_exact_in(&mut values).ok()
            );
            prop_assert_eq!(
                is_defined.then(|| valuation.get_bit(lowered.is_true)),
                expression.is_true_in(&mut values)
            );
        }
    }
}
