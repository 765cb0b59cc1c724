//! Vector operations against `i128`.

use beamcheck_solver::{Assignment, BigInt, Circuit, Vector};
use proptest::prelude::*;

const OPERATION_COUNT: u8 = 20;

/// Applies operation number `operation` both symbolically and concretely.
fn apply(
    circuit: &mut Circuit,
    operation: u8,
    (left, a): &(Vector, i128),
    (right, b): &(Vector, i128),
) -> (Vector, i128) {
    let (a, b) = (*a, *b);
    let divisor = if b == 0 { 1 } else { b };
    match operation {
        0 => (circuit.add(left, right), a + b),
        1 => (circuit.subtract(left, right), a - b),
        2 => (circuit.multiply(left, right), a * b),
        3 => (circuit.divide(left, right).0, a.div_euclid(divisor)),
        4 => (circuit.divide(left, right).1, a.rem_euclid(divisor)),
        5 => (circuit.shift_left(left, right, 9), a << b.clamp(0, 9)),
        6 => (circuit.shift_right(left, right), a >> b.clamp(0, 127)),
        7 => (circuit.bitwise_and(left, right), a & b),
        8 => (circuit.bitwise_or(left, right), a | b),
        9 => (circuit.bitwise_xor(left, right), a ^ b),
        10 => (circuit.is_equal(left, right).into(), (a == b).into()),
        11 => (circuit.is_less(left, right).into(), (a < b).into()),
        12 => (circuit.min(left, right), a.min(b)),
        13 => (circuit.max(left, right), a.max(b)),
        14 => (circuit.abs(left), a.abs()),
        15 => (left.complement(), !a),
        16 => (left.truncate(3), a & 7),
        17 => (Vector::from_signed(&left.to_bits(8)), (a as i8).into()),
        18 => (
            circuit.select(left.get_bit(1), left, right),
            if a & 2 != 0 { a } else { b },
        ),
        _ => {
            let table = [
                right.clone(),
                Vector::constant(-5),
                left.clone(),
                right.clone(),
            ];
            let entry = circuit.look_up(&left.truncate(2), &table);
            (entry, [b, -5, a, b][(a & 3) as usize])
        }
    }
}

proptest! {
    #![proptest_config(crate::configure_cases(2000))]

    #[test]
    fn operations_are_exact(
        inputs in prop::collection::vec((0..6_usize, any::<u8>(), any::<bool>()), 2),
        constant in -17..17_i128,
        steps in prop::collection::vec((0..OPERATION_COUNT, any::<u8>(), any::<u8>()), 1..8),
    ) {
        let mut circuit = Circuit::new();
        let mut assignment = Assignment::default();
        let mut values = vec![(Vector::constant(constant), constant)];
        for (width, value, is_signed) in inputs {
            let input = circuit.add_input(width);
            assignment.set_bits(&circuit, input.bits(), value.into());
            let value = i128::from(value) % (1 << width);
            values.push(match is_signed && width > 0 {
                true => (Vector::from_signed(input.bits()), value - (value >> (width - 1) << width)),
                false => (input, value),
            });
        }
        for (operation, left, right) in steps {
            let [left, right] = [left, right].map(|index| &values[usize::from(index) % values.len()]);
            if left.0.width() + right.0.width() < 100 {
                values.push(apply(&mut circuit, operation, left, right));
            }
        }
        let valuation = circuit.evaluate(&assignment);
        for (vector, expected) in values {
            let expected = BigInt::from(expected);
            prop_assert_eq!(&valuation.get_value(&vector), &expected);
            prop_assert!((vector.lower_bound()..=vector.upper_bound()).contains(&&expected));
        }
    }

    #[test]
    fn mixed_radix_operations_are_exact(
        digits in prop::collection::vec((0..16_u8, 0..4_u32, -1..=1_i128), 8),
        radix in prop::sample::select(vec![3, 10, 60_i128]),
        limit in -50..2000_i128,
        divisor_exponent in 1..4_u32,
        is_nearly_equal in any::<bool>(),
    ) {
        let mut circuit = Circuit::new();
        let mut assignment = Assignment::default();
        let mut sums = [(Vector::constant(0), 0), (Vector::constant(0), 0)];
        for (index, (value, exponent, sign)) in digits.into_iter().enumerate() {
            let digit = circuit.add_input(4);
            assignment.set_bits(&circuit, digit.bits(), value.into());
            let weight = sign * radix.pow(exponent);
            let term = apply(&mut circuit, 2, &(digit, value.into()), &(Vector::constant(weight), weight));
            sums[index % 2] = apply(&mut circuit, 0, &sums[index % 2], &term);
        }
        let [left, right] = sums;
        let offset = if is_nearly_equal { left.1 - right.1 + limit % 2 } else { limit };
        let [offset, limit, divisor] =
            [offset, limit, radix.pow(divisor_exponent)].map(|it| (Vector::constant(it), it));
        let mut values = vec![apply(&mut circuit, 0, &right, &offset), left];
        for (operation, index, operand) in [(12, 0, &limit), (12, 1, &limit), (3, 0, &divisor), (3, 1, &divisor), (4, 0, &divisor), (4, 1, &divisor)] {
            values.push(apply(&mut circuit, operation, &values[index], operand));
        }
        for index in [0, 2, 4, 6] {
            for operation in [10, 11] {
                values.push(apply(&mut circuit, operation, &values[index], &values[index + 1]));
            }
        }
        let valuation = circuit.evaluate(&assignment);
        for (vector, expected) in values {
            prop_assert_eq!(valuation.get_value(&vector), expected.into());
        }
    }
}
