//! Expressions, numbers, addresses, ranges, areas, shards and hashes: one text in every role.
#![no_main]

use std::sync::LazyLock;

use beamcheck::expression::{Expression, Lvalue, parse_number};
use beamcheck::proof::Strategy;
use beamcheck::scenario::Shard;
use beamcheck::{BoundExpression, Cycles, Hash, Program, Proof};
use beamcheck_fuzz::{render_error, use_one_thread};

const Z80: &str = "LIVES equ 3\n org $8000\nSum: add a,b\n ret c\nDone: ld (Colour),a\n cp LIVES\n \
    ret\nColour: db 1\nTable: db 10, 20, 30, 40";
const MOS6502: &str = "LIVES = 3\n*=$C000\nSum adc #LIVES\n bcs +\nDone sta Colour\n+ rts\n\
    Colour !byte 1\nTable !byte 10, 20, 30, 40";

static PROGRAMS: LazyLock<[Program; 4]> = LazyLock::new(|| {
    let machines = [
        ("z80", Z80),
        ("einstein", Z80),
        ("6502", MOS6502),
        ("c64", MOS6502),
    ];
    machines.map(|(machine, source)| Program::assemble(machine, source).unwrap())
});

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    if let [machine, text @ ..] = input {
        let program = &PROGRAMS[usize::from(*machine) % PROGRAMS.len()];
        let text = String::from_utf8_lossy(text);
        parse_as_value(&text, program);
        parse_as_expression(&text, program);
        use_in_proof(&text, program);
    }
});

fn parse_as_value(text: &str, program: &Program) {
    if let Some(number) = parse_number(text) {
        assert_eq!(parse_number(&number.to_string()), Some(number));
    }
    if let Ok(hash) = text.parse::<Hash>() {
        assert!(hash.to_string().eq_ignore_ascii_case(text.trim()));
    }
    _ = text.parse::<Shard>();
    _ = program.address(text).as_ref().map_err(render_error);
}

fn parse_as_expression(text: &str, program: &Program) {
    let machine = program.machine();
    let value = |text: &str| Expression::parse(text, program).map(|read| read.evaluate(machine));
    match value(text).flatten() {
        Ok(plain) => match value(&format!("( {text} )")) {
            Ok(bracketed) => assert_eq!(bracketed, Ok(plain)),
            Err(error) => assert!(error.message.contains("at most"), "{error}"),
        },
        Err(error) => assert!(text.get(error.span).is_some()),
    }
    if let Err(error) = Lvalue::parse(text, program) {
        assert!(text.get(error.span).is_some());
    }
    if let Err(error) =
        BoundExpression::parse(text, program).and_then(|formula| formula.require(machine))
    {
        assert!(error.source_span().is_some(), "{error}");
        render_error(&error);
    }
}

fn use_in_proof(text: &str, program: &Program) {
    let proof = || Proof::of("Sum").limit(Cycles(100));
    let postcondition = proof().for_range("A", "250..=255").expect(text);
    let roles = [
        proof().for_all(text),
        proof().for_range("A", text),
        proof().assume(text),
        proof().measure(text),
        proof().preserves(text),
        proof().changes_only([text]),
        postcondition.clone(),
    ];
    for error in roles.iter().filter_map(|role| role.validate(program).err()) {
        assert!(error.source_span().is_some(), "{error}");
    }
    if program.is_bare() && postcondition.validate(program).is_ok() {
        let [symbolic, brute_force] = [Strategy::Symbolic, Strategy::BruteForce].map(|strategy| {
            let report = postcondition
                .clone()
                .strategy(strategy)
                .run(&program.start());
            report.map(|report| report.counterexamples).ok()
        });
        assert_eq!(symbolic, brute_force);
    }
}
