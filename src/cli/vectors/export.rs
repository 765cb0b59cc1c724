//! A run of vectors as JSON and as JUnit XML.

use beamcheck::report::{JunitCase, JunitStatus, JunitSuite, format_junit};
use beamcheck_vectors::{Counts, Cpu, Failure, Report, Subject};
use serde_json::{Value, json};

use super::summary::{describe_cause, list_notes, sort_groups};

fn format_cpu(cpu: Cpu) -> String {
    cpu.to_string().to_ascii_lowercase()
}

fn add_counts(counts: Counts, mut object: Value) -> Value {
    object["passed"] = counts.passed.into();
    object["failed"] = counts.failed.into();
    object["skipped"] = counts.skipped.into();
    object
}

fn convert_failure(failure: &Failure) -> Value {
    let instruction = failure.disassemble();
    json!({
        "file": failure.file,
        "case": failure.case,
        "cpu": format_cpu(failure.cpu),
        "instruction": instruction,
        "first_different_cycle": failure.first_different_cycle(),
        "description": failure.describe(instruction.as_deref()),
    })
}

pub fn to_json(report: &Report) -> Value {
    let files =
        (report.files.iter()).map(|(name, counts)| add_counts(*counts, json!({ "name": name })));
    let opcodes = report.subjects.iter().map(|(subject, counts)| {
        let (cpu, opcode) = (format_cpu(subject.cpu), subject.opcode.to_string());
        add_counts(
            *counts,
            json!({ "cpu": cpu, "kind": subject.kind.name(), "opcode": opcode }),
        )
    });
    let causes = sort_groups(report).into_iter().map(|(cause, group)| {
        let opcodes = (group.opcodes.iter()).map(|(opcode, &count)| (opcode.to_string(), count));
        json!({
            "cpu": format_cpu(cause.cpu),
            "kind": cause.kind.name(),
            "cause": describe_cause(cause, group),
            "failed": group.count(),
            "opcodes": Value::from_iter(opcodes),
            "example": convert_failure(&group.example),
        })
    });
    let disputed = report.disputed.iter().flat_map(|dispute| &dispute.cases);
    let object = json!({
        "results_only": report.results_only_count,
        "not_compared": report.uncompared_fields,
        "disputed": Vec::from_iter(disputed),
        "files": Value::from_iter(files),
        "opcodes": Value::from_iter(opcodes),
        "causes": Value::from_iter(causes),
        "failures": Value::from_iter(report.failures.iter().map(convert_failure)),
    });
    add_counts(report.counts, object)
}

/// A suite for each CPU and kind, and a case for each opcode: millions of cases would not load in CI.
pub fn format_as_junit(report: &Report) -> String {
    let subjects = Vec::from_iter(&report.subjects);
    let suites = subjects
        .chunk_by(|(first, _), (second, _)| (first.cpu, first.kind) == (second.cpu, second.kind))
        .map(|subjects| JunitSuite {
            name: format!("{} {}", subjects[0].0.cpu, subjects[0].0.kind.name()),
            cases: (subjects.iter())
                .map(|(subject, counts)| build_case(report, subject, **counts))
                .collect(),
        });
    format_junit(&Vec::from_iter(suites))
}

fn build_case(report: &Report, subject: &Subject, counts: Counts) -> JunitCase {
    let groups = (report.groups.iter())
        .filter(|(cause, _)| (cause.cpu, cause.kind) == (subject.cpu, subject.kind));
    let causes = groups.filter_map(|(cause, group)| {
        let count = group.opcodes.get(&subject.opcode)?;
        let example = group
            .example
            .describe(group.example.disassemble().as_deref());
        let cause = describe_cause(cause, group);
        Some(format!(
            "{count} failed: {cause}. The first case with this cause:\n{example}\n"
        ))
    });
    JunitCase {
        name: subject.opcode.to_string(),
        status: match counts {
            Counts { failed: 1.., .. } => JunitStatus::Failed,
            Counts { passed: 0, .. } => JunitStatus::Skipped,
            _ => JunitStatus::Passed,
        },
        message: counts.to_string(),
        details: causes.collect(),
        output: Some(
            [vec![counts.to_string()], list_notes(report)]
                .concat()
                .join("\n"),
        ),
        ..JunitCase::default()
    }
}
