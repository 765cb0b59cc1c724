use beamcheck_solver::{Assignment, Circuit};
use rstest::rstest;

use super::*;
use crate::expression::{Definition, Expression, Specification};

fn assemble_program() -> Program {
    let source = "COUNT equ 3\n org $8000\n ret\nLow: ds 16\nHigh: ds 16";
    Program::assemble("z80", source).unwrap()
}

fn parse(entries: &[&str]) -> Result<Vec<Input>> {
    let entries = entries.iter().map(|entry| {
        let (name, range) = split_entry(entry);
        (name.into(), range.map(Into::into))
    });
    parse_inputs(&Vec::from_iter(entries), &assemble_program())
}

#[rstest]
#[case("Low[0..#COUNT]", "Low[0] Low[1] Low[2]")]
#[case("Low[2..=3]=1..=5", "Low[2] Low[3]")]
#[case("Low[0..9 step 4]", "Low[0] Low[4] Low[8]")]
#[case("word(Low[0..4])", "word(Low[0]) word(Low[2])")]
#[case(
    "split(Low[0..2],High[1..3])",
    "split(Low[0],High[1]) split(Low[1],High[2])"
)]
#[case("bcd(u24(Low[0..6]))", "bcd(u24(Low[0])) bcd(u24(Low[3]))")]
fn an_array_expands_to_its_elements(#[case] entry: &str, #[case] expected: &str) {
    let names = Vec::from_iter(parse(&[entry]).unwrap().into_iter().map(|input| input.name));
    assert_eq!(names.join(" "), expected);
}

/// The last argument is the stored bits of the first and last values.
#[rstest]
#[case("A", 256, "0 255", [0, 255])]
#[case("CF=1", 1, "1 1", [1, 1])]
#[case("A=-8..=7", 16, "-8 7", [0xF8, 7])]
#[case("A=-8..-2", 6, "-8 -3", [0xF8, 0xFD])]
#[case("signed(A)", 256, "-128 127", [0x80, 0x7F])]
#[case("signed(HL, 16)=-300..=-299, 5", 3, "-300 5", [0xFED4, 5])]
#[case("A=$C0, 1, 2..=4, 3..6", 6, "$01 $C0", [1, 0xC0])]
#[case("bcd(word(Low))=7..=1234", 1228, "7 1234", [7, 0x1234])]
#[case("bcd(A)", 100, "0 99", [0, 0x99])]
#[case("split(Low, CF)", 512, "0 511", [0, 511])]
#[case("split(Low, High)=24..=343", 320, "24 343", [24, 343])]
fn a_circuit_accepts_exactly_the_values_of_the_domain(
    #[case] entry: &str,
    #[case] count: u64,
    #[case] notation: &str,
    #[case] ends: [u32; 2],
) {
    let input = parse(&[entry]).unwrap().remove(0);
    let values = Vec::from_iter((0..input.value_count()).map(|rank| input.get_value(rank)));
    assert_eq!(input.value_count(), count);
    assert_eq!([values[0], values[values.len() - 1]], ends);
    assert_eq!(ends.map(|end| input.format_value(end)).join(" "), notation);

    let mut circuit = Circuit::new();
    let symbolic = input.declare(&mut circuit);
    let mut variables = symbolic.stored.clone();
    variables.retain(|bit| bit.as_constant().is_none());
    let mut accepted = Vec::new();
    for bits in 0..1 << variables.len() {
        let mut assignment = Assignment::default();
        assignment.set_bits(&circuit, &variables, bits);
        let valuation = circuit.evaluate(&assignment);
        let stored = valuation.get_bits(&symbolic.stored) as u32;
        let is_valid = valuation.get_bit(symbolic.is_valid);
        assert_eq!(input.find_rank(stored).is_some(), is_valid);
        accepted.extend(is_valid.then_some((valuation.get_bits(&symbolic.ordered), stored)));
    }
    accepted.sort_unstable();
    assert_eq!(Vec::from_iter(accepted.iter().map(|pair| pair.1)), values);
}

#[test]
fn a_wide_value_is_written_low_part_first() {
    let input = parse(&["split(HL, word(Low))"]).unwrap().remove(0);
    let parts = Vec::from_iter(input.list_writes(0x1234_5678).map(|(_, part)| part));
    assert_eq!(
        (input.value_count(), parts),
        (1 << 32, vec![0x5678, 0x1234])
    );
}

#[test]
fn an_element_of_an_array_can_have_its_own_range() {
    let inputs = parse(&["Low[0..3]", "Low[1]=7"]).unwrap();
    let counts = Vec::from_iter(inputs.iter().map(Input::value_count));
    assert_eq!(counts, [256, 1, 256]);
}

#[rstest]
#[case(&["Low[0..4]", "word(Low[3])"], "`Low[3]` and `word(Low[3])` overlap")]
#[case(&["Low", "Low[0]"], "overlap")]
#[case(&["split(H, HL)"], "the parts of")]
#[case(&["split(dword(Low), A)"], "at most 32 bits")]
#[case(&["signed(HL)"], "write `signed(HL, 16)`")]
#[case(&["A=-1..=128"], "128 does not fit")]
#[case(&["bcd(A)=0..=100"], "100 does not fit")]
#[case(&["A=4..4"], "is empty")]
#[case(&["A=1,"], "not a number")]
#[case(&["Low[0..5000]"], "at most 4,096")]
#[case(&["Low[0..4 step 0]"], "at least 1")]
#[case(&["split(Low[0..2], High[0..3])"], "same number")]
#[case(&["abs(A)"], "expected a register")]
fn an_invalid_input_is_rejected(#[case] entries: &[&str], #[case] message: &str) {
    let error = parse(entries).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[rstest]
#[case(
    "Low[1] + Low[A] + word(Low) + byte(#Low + 2 * A + 1) + element",
    false
)]
#[case("any(i in 0..4, Low[i] == split(High, High[2]) + High[2])", false)]
#[case("after(Low[A])", true)]
#[case("after(element)", true)]
#[case("Low[4]", true)]
#[case("High[A]", true)]
#[case("word(High)", true)]
#[case("split(High, after(High[2]))", true)]
fn an_input_has_its_value_on_entry(#[case] text: &str, #[case] reads_results: bool) {
    let inputs = parse(&["A", "Low[0..4]", "split(High, High[2])"]).unwrap();
    let specification = Specification {
        inputs: &describe_layout(&inputs),
        definitions: &[Definition {
            name: "element".into(),
            text: "Low[A]".into(),
        }],
    };
    let program = assemble_program();
    let parsed = Expression::parse_postcondition(text, &program, &specification, &mut Vec::new());
    assert_eq!(parsed.unwrap().reads_results(), reads_results);
}
