//! A scenario's `[[proof]]` tables.

use std::path::Path;

use beamcheck_machines::Cycles;
use num_bigint::BigUint;

use super::instrumentation;
use super::node::{Node, Value};
use super::outcome::{Figure, Outcome};
use crate::hazards::Allowance;
use crate::proof::{Count, MAX_LIMIT, Measurement, Reference, Strategy};
use crate::session::MAX_CYCLES;
use crate::{Error, Program, Proof, Result, Session, SourceSpan, SpannedText};

pub(super) const FIELDS: [&str; 19] = [
    "name",
    "steps",
    "allow",
    "call",
    "for",
    "let",
    "assume",
    "expect",
    "preserves",
    "changes",
    "equivalent",
    "measure",
    "map",
    "counterexamples",
    "max_cycles",
    "limit",
    "max_seconds",
    "sample",
    "seed",
];

/// The keys of `equivalent` that replace the scenario's own, to build the reference routine's program.
const PROGRAM_FIELDS: [&str; 4] = ["program", "defines", "symbols", "dialect"];

/// A proof, and its expected result.
#[derive(Debug)]
pub(super) struct ProofCheck {
    proof: Proof,
    equivalence: Option<Equivalence>,
    counterexamples: Count,
    max_cycles: Option<SourceSpan>,
    source_span: SourceSpan,
}

/// The key `equivalent`.
#[derive(Debug)]
struct Equivalence {
    routine: SpannedText,
    outputs: Vec<SpannedText>,
    /// If the routine is in another program, a scenario for that program with only this proof's steps.
    scenario: Option<Box<dyn ReferenceScenario>>,
}

/// The scenario of a reference routine's program.
pub(super) trait ReferenceScenario: std::fmt::Debug + Send + Sync {
    /// A session at the program's first instruction.
    fn start_program(&self) -> Session;
    /// A session after the steps of the proof `name`.
    fn start_proof(&self, name: &str) -> Result<Session>;
}

/// Loads a scenario from another tree of the file that is being loaded.
pub(super) type LoadScenario<'a> = &'a dyn Fn(&Node) -> Result<Box<dyn ReferenceScenario>>;

fn read_spanned_text(node: &Node) -> Result<SpannedText> {
    Ok(SpannedText::at(node.text()?, &node.source_span))
}

/// A number or a text, or a list of them joined with commas.
fn read_values(node: &Node) -> SpannedText {
    let items = Vec::from_iter(node.items().iter().map(Node::to_text));
    SpannedText::at(&items.join(", "), &node.source_span)
}

/// A TOML integer, or decimal digits in quotes for a number of any size.
fn read_count(node: &Node) -> Result<Count> {
    let digits = node.text().map(|text| text.replace(',', ""));
    match digits
        .ok()
        .and_then(|digits| digits.parse::<BigUint>().ok())
    {
        Some(count) => Ok(Count::Exact(count)),
        None => Ok(node.count(u64::MAX)?.into()),
    }
}

/// Adds the inputs of `node`: a name, a table of names and ranges, or a list of either.
fn add_inputs(mut proof: Proof, node: &Node) -> Result<Proof> {
    for item in node.items() {
        match &item.value {
            Value::Table(entries) => {
                for (name, range) in entries {
                    proof = proof.for_range(read_spanned_text(name)?, read_values(range));
                }
            }
            _ => proof = proof.for_all(read_spanned_text(item)?),
        }
    }
    Ok(proof)
}

fn read_strategy(table: &Node) -> Result<Strategy> {
    let read_number = |name| table.optional(name, |node| node.count(u64::MAX));
    match (
        read_number("sample")?,
        table.get("seed"),
        table.get("counterexamples"),
    ) {
        (Some(_), _, Some(node)) => {
            Err(node.error("a `sample` cannot count the `counterexamples`"))
        }
        (Some(count), ..) => Ok(Strategy::Sample {
            count,
            seed: read_number("seed")?.unwrap_or_default(),
        }),
        (None, Some(seed), _) => Err(seed.error("`seed` needs `sample`")),
        (None, None, _) => Ok(Strategy::Automatic),
    }
}

fn read_proof(table: &Node) -> Result<Proof> {
    let mut proof = Proof::of(read_spanned_text(table.require("call")?)?);
    if let Some(inputs) = table.get("for") {
        proof = add_inputs(proof, inputs)?;
    }
    for (name, expression) in table.optional("let", Node::entries)?.unwrap_or_default() {
        let expression = SpannedText::at(&expression.to_text(), &expression.source_span);
        proof = proof.define(read_spanned_text(name)?, expression);
    }
    type Add = fn(Proof, SpannedText) -> Proof;
    for (key, add) in [
        ("assume", Proof::assume as Add),
        ("expect", Proof::expect),
        ("preserves", Proof::preserves),
        ("measure", Proof::measure),
    ] {
        proof = (table.each(key, read_spanned_text)?.into_iter()).fold(proof, add);
    }
    if table.get("changes").is_some() {
        proof = proof.changes_only(table.each("changes", read_spanned_text)?);
    }
    if let Some(axes) = table.get("map") {
        let [across, down] = axes.items() else {
            return Err(axes.error("expected the names of two inputs, such as [\"X\", \"Y\"]"));
        };
        proof = proof.map(read_spanned_text(across)?, read_spanned_text(down)?);
    }
    if let Some(timeout) = table.optional("limit", |node| node.count(MAX_LIMIT.0))? {
        proof = proof.limit(Cycles(timeout));
    }
    if let Some(max_cycles) = table.optional("max_cycles", |node| node.count(MAX_CYCLES.0))? {
        proof = proof.max_cycles(Cycles(max_cycles));
    }
    if let Some(max_seconds) = table.optional("max_seconds", |node| node.count(u64::MAX))? {
        proof = proof.max_seconds(max_seconds);
    }
    Ok(proof.strategy(read_strategy(table)?))
}

/// The entries of the table `node` whose keys satisfy `predicate`.
fn select_entries(node: &Node, predicate: impl Fn(&str) -> bool) -> Result<Vec<(Node, Node)>> {
    let entries = node.entries()?.iter();
    Ok(entries
        .filter(|(key, _)| predicate(&key.to_text()))
        .cloned()
        .collect())
}

impl Equivalence {
    /// Reads `node`, the key `equivalent` of the proof `table` in the scenario `root`.
    fn read(node: &Node, table: &Node, root: &Node, load: LoadScenario<'_>) -> Result<Self> {
        node.reject_unknown_keys(&[&["call", "compare"][..], &PROGRAM_FIELDS].concat())?;
        let replacements = select_entries(node, |key| PROGRAM_FIELDS.contains(&key))?;
        let call = match replacements.is_empty() {
            true => node.require("call")?,
            false => node.get("call").map_or_else(|| table.require("call"), Ok)?,
        };
        let load_other_scenario = || {
            let create_table = |entries| Node {
                source_span: table.source_span.clone(),
                value: Value::Table(entries),
            };
            let mut proof = select_entries(table, |key| ["name", "steps", "call"].contains(&key))?;
            (proof.iter_mut().filter(|(key, _)| key.to_text() == "call"))
                .for_each(|(_, value)| *value = call.clone());
            // The build has already run, and the allowances and symbols are the first program's.
            let mut entries = select_entries(root, |key| {
                !["test", "proof", "explore", "build", "allow"].contains(&key)
                    && node.get(key).is_none()
                    && (key != "symbols" || node.get("program").is_none())
            })?;
            entries.extend(replacements.iter().cloned());
            let proofs = select_entries(root, |key| key == "proof")?.into_iter();
            entries.extend(proofs.map(|(key, _)| (key, create_table(proof.clone()))));
            load(&create_table(entries))
        };
        Ok(Self {
            routine: read_spanned_text(call)?,
            outputs: node.each("compare", read_spanned_text)?,
            scenario: (!replacements.is_empty())
                .then(load_other_scenario)
                .transpose()?,
        })
    }

    /// Adds it to `proof`. `start` gives the state from which the other scenario's routine is called.
    fn add_to(
        &self,
        proof: Proof,
        start: impl FnOnce(&dyn ReferenceScenario) -> Result<Session>,
    ) -> Result<Proof> {
        let mut reference = Reference::new(self.routine.clone());
        if let Some(scenario) = &self.scenario {
            reference = reference.in_session(start(&**scenario)?);
        }
        Ok(proof.equivalent(reference, self.outputs.clone()))
    }
}

impl ProofCheck {
    /// Reads the proof `table` of the scenario `root`.
    pub fn read(
        table: &Node,
        root: &Node,
        allowed: &[Allowance],
        program: &Program,
        load: LoadScenario<'_>,
    ) -> Result<Self> {
        let proof = (allowed.iter()).fold(read_proof(table)?, |proof, entry| {
            proof.allow(entry.to_string().as_str())
        });
        let equivalence = table.optional("equivalent", |node| {
            Equivalence::read(node, table, root, load)
        })?;
        match &equivalence {
            Some(equivalence) => (equivalence
                .add_to(proof.clone(), |other| Ok(other.start_program())))?
            .validate(program)?,
            None => proof.validate(program)?,
        }
        let expected = table.get("counterexamples");
        Ok(Self {
            proof,
            equivalence,
            counterexamples: expected.map_or(Ok(Count::ZERO), read_count)?,
            max_cycles: table.get("max_cycles").map(|node| node.source_span.clone()),
            source_span: expected
                .unwrap_or(table.require("name")?)
                .source_span
                .clone(),
        })
    }

    /// The proof, whose `name` this is. A reference routine in another program has its steps run now.
    pub fn to_proof(&self, name: &str) -> Result<Proof> {
        let run_steps = |other: &dyn ReferenceScenario| {
            (other.start_proof(name))
                .map_err(|error| error.note("this is in the reference routine's program"))
        };
        match &self.equivalence {
            Some(equivalence) => equivalence.add_to(self.proof.clone(), run_steps),
            None => Ok(self.proof.clone()),
        }
    }

    /// Proves it from the state of `session`, and adds the result to the check's `outcome`.
    pub fn run(
        &self,
        session: &Session,
        scenario: &Path,
        name: &str,
        allowed: &[Allowance],
        outcome: &mut Outcome,
    ) {
        let report = self
            .to_proof(name)
            .and_then(|proof| match session.is_watching_hazards() {
                true => proof.run(session),
                false => proof.ignore_hazards().run(session),
            });
        let report = match report {
            Ok(report) => report,
            Err(error) => {
                return (outcome.errors)
                    .push(error.label(self.source_span.clone(), "in this proof"));
            }
        };
        let mut summary = vec![report.summary()];
        summary.extend(report.format_cycles());
        let measurements = report.measurements.iter();
        summary.extend(
            (measurements
                .clone()
                .filter(|measure| measure.name != "cycles"))
            .map(Measurement::summary),
        );
        outcome.summary = Some(summary.join("; "));
        outcome
            .charts
            .extend(measurements.map(Measurement::to_string));
        let (actual, expected) = (&report.counterexamples, &self.counterexamples);
        let failing_map = report.map.iter().filter(|_| !actual.is_zero());
        outcome.figures.extend(failing_map.map(|map| Figure {
            caption: map.caption(),
            png: map.to_image().png(),
        }));
        if actual != expected {
            let [expected, actual] = [expected, actual].map(|count| match count.exact() {
                Some(count) => count.to_string(),
                None => "some, which were not counted".into(),
            });
            let error = Error::failed(format!(
                "expected {expected} counterexamples, found {actual}"
            ));
            let command = [
                "beamcheck",
                "prove",
                &scenario.to_string_lossy(),
                "--name",
                name,
            ]
            .map(String::from);
            outcome.errors.push(error.at(self.source_span.clone()));
            outcome.errors.extend(report.list_errors(&command));
        }
        outcome.notes.extend(report.list_notes());
        let (hazards, program) = (report.hazards.clone(), session.program());
        instrumentation::record_hazards(hazards, allowed, program, outcome);
        outcome.errors.extend(report.carry_error().cloned());
        let budget_error = report.find_budget_error();
        (outcome.errors).extend(budget_error.map(|error| error.at(self.max_cycles.clone())));
    }
}
