//! Expressions, through the library.

use beamcheck::expression::{Expression, ExpressionError, Lvalue, Scope, parse_number};
use beamcheck_machines::{CpuKind, Cycles, Image, Machine, Model, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

struct TestScope;

impl Scope for TestScope {
    fn symbol(&self, name: &str) -> Option<i64> {
        [
            ("table", 4),
            ("second", 5),
            ("e", 6),
            ("odd name?", 6),
            ("WIDE", 70_000),
        ]
        .iter()
        .find_map(|&(known, value)| (known == name).then_some(value))
    }

    fn cpu(&self) -> CpuKind {
        CpuKind::Z80
    }

    fn state_variables(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// After `LD HL,5 : SCF`, with a table at address 4.
fn machine() -> Box<dyn Machine> {
    let image = Image::Memory {
        origin: 0,
        bytes: &[0x21, 5, 0, 0x37, 250, 0x12, 0x34],
        entry: None,
    };
    let mut machine = (Model::named("z80").unwrap().boot)(image, &Options::default())
        .unwrap()
        .machine;
    machine.run(Cycles(14), None);
    machine
}

fn value(text: &str) -> Result<i64, ExpressionError> {
    Expression::parse(text, &TestScope)?.evaluate(&*machine())
}

#[rstest]
#[case("$FF + 0xff + %1010 + 0b11 + 1_000 + 'A'", 1588)]
#[case("table + 8", 258)]
#[case("#table", 4)]
#[case("table[1] + table[L - 3]", 0x12 + 0x34)]
#[case("word(second)", 0x3412)]
#[case("word(table[1])", 0x3412)]
#[case("word(#table + 1)", 0x3412)]
#[case("word(hl) + HL[1] + $0[0]", 0x3412 + 0x34 + 0x21)]
#[case("e * 256 + cpu.e", 0x3400)]
#[case("CF && !ZF && AF' == 0", 1)]
#[case("table & 3 == 2", 1)]
#[case("1 + 2 * 3 << 1 | 1", 15)]
#[case("10 - 3 - 2", 5)]
#[case("table %10", 0)]
#[case("-7 / 2 * 10 + -7 % 2", -39)]
#[case("signed(table) + bcd(word(second))", 3406)]
#[case("abs(3 - table) + min(table, 2) + max(table, 2)", 499)]
#[case("CF ? 1 : 1 / 0", 1)]
#[case("false && 1 / 0 || ~0 == -1", 1)]
#[case("(table << 100) * table >> 100", 62_500)]
#[case("$FFFFFFFFFFFFFFFF + 1 == 1 << 64", 1)]
#[case("-(table << 64) / 7 % 10 + signed(table << 64 | 255)", 7)]
#[case("u24(table) + dword(table[-1])", 0x34_12FA + 0x3412_FA37)]
#[case("split(second, table) + split(CF, HL)", 0xFA12 + 11)]
#[case("signed(word(table[-1]), 16) + signed(table, 4)", -1481 - 6)]
#[case("sum(i in 0..3, table[i] * (i + 1))", 250 + 2 * 0x12 + 3 * 0x34)]
#[case("sum(i in 0..=3, sum(j in 0..i, (1 + j) * 1))", 10)]
#[case(
    "any(e in 1..#table, table[e] == $34) + 2 * all(i in 0..3, table[i] > 20)",
    1
)]
#[case("any(i in 0..2, 1 / (1 - i))", 1)]
#[case("`odd name?` + #`odd name?` + `table`[1]", 0x34 + 6 + 0x12)]
#[case("cycles\u{a0}==\t14", 1)]
fn expression_has_the_expected_value(#[case] text: &str, #[case] expected: i64) {
    assert_eq!(value(text), Ok(expected));
}

#[rstest]
#[case(
    "tabel == 1",
    "tabel",
    "no symbol, register or signal is named `tabel`"
)]
#[case("table = 1", "=", "compare with `==`")]
#[case("1 < table < 9", "<", "cannot be chained")]
#[case("word(table + 2)", "table", "write `#table`")]
#[case("(1 + 2", "", "expected `)`, found the end")]
#[case("0FFh", "0FFh", "is not a number")]
#[case("1 + table / ZF", "table / ZF", "division by zero")]
#[case("WIDE", "WIDE", "70000 is not an address")]
#[case("table << 62", "table << 62", "does not fit")]
#[case("table << 256", "table << 256", "0 to 255")]
#[case("any(i in 0..table, i)", "table", "must be constant")]
#[case("all(i in 3..3, i)", "3..3", "range is empty")]
#[case(
    "sum(i in 0..9999, sum(j in 0..9999, j))",
    "0..9999",
    "at most 500,000"
)]
#[case("split(table, 1)", "1", "each part of `split`")]
#[case("signed(table, 0)", "0", "1 to 64 bits")]
#[case("`HL`", "`HL`", "no symbol is named")]
#[case("1 + `table", "`", "not closed")]
#[case("reached(table)", "reached", "only in a proof")]
#[case("pixel(0, 0)", "pixel(0, 0)", "no picture")]
#[case(&"(".repeat(500), "(", "nested at most 50")]
#[case(&"1+".repeat(5000), "", "at most 2000")]
fn errors_have_the_span_of_their_cause(
    #[case] text: &str,
    #[case] span_text: &str,
    #[case] message: &str,
) {
    let error = value(text).unwrap_err();
    assert_eq!(&text[error.span], span_text);
    assert!(error.message.contains(message), "{}", error.message);
}

#[test]
fn parts_show_each_value_once() {
    let expression = Expression::parse("table + 8 == table[1] || table == 3", &TestScope).unwrap();
    let parts = expression.parts(&*machine());
    let parts: Vec<_> = parts
        .iter()
        .map(|(text, value)| format!("{text} is {value}"))
        .collect();
    let expected = [
        "table is 250",
        "table + 8 is 258",
        "table[1] is 18",
        "table + 8 == table[1] is 0",
        "table == 3 is 0",
    ];
    assert_eq!(parts, expected);
}

#[test]
fn parts_of_a_quantifier_are_those_of_the_deciding_index() {
    let expression = Expression::parse("all(i in 0..3, table[i] > 20)", &TestScope).unwrap();
    let expected = [
        ("i".to_owned(), 1.into()),
        ("table[i]".to_owned(), 18.into()),
    ];
    assert_eq!(expression.parts(&*machine()), expected);
}

#[test]
fn lvalues_are_registers_or_fixed_addresses() {
    let parse = |text| Lvalue::parse(text, &TestScope).ok();
    assert_eq!(parse("table[2]"), Some(Lvalue::Byte(6)));
    assert_eq!(parse("$D000"), Some(Lvalue::Byte(0xD000)));
    assert_eq!(parse("word(table)"), Some(Lvalue::Word(4)));
    assert!(parse("HL").unwrap().contains(parse("H").unwrap()));
    assert!(!parse("H").unwrap().contains(parse("HL").unwrap()));
    assert_eq!(parse("table[A]"), None);
}

#[test]
fn a_sign_goes_before_the_prefix() {
    assert_eq!(
        ["-$10", "$-10", "$", "--1"].map(parse_number),
        [Some(-16), None, None, None]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_value_or_an_error_within_it(
        text in r"(table|word\(|min\(|any\(i in |\.\.|`|split\(|HL|é|\$7FFFFFFFFFFFFFFF|[0-9]|[-+*/%#()\[\]<>=!&|?:,' ]){0,12}",
    ) {
        if let Err(error) = value(&text) {
            prop_assert!(text.get(error.span).is_some());
        }
    }
}
