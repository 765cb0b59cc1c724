//! A proof's report as JSON.

use std::fmt::Display;

use beamcheck::SourceSpan;
use beamcheck::hazards::Hazard;
use beamcheck::proof::{Bucket, Count, Group, Measurement, NamedAssignment, ProofReport};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// An integer of any size.
type Integer = Box<RawValue>;

#[derive(Serialize)]
pub struct Report {
    proved: bool,
    inputs: Option<Integer>,
    counterexamples: Option<Integer>,
    sampled: bool,
    cycles: Option<JsonCycles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference_cycles: Option<JsonCycles>,
    measures: Vec<JsonMeasure>,
    groups: Vec<JsonGroup>,
    hazards: Vec<Hazard>,
    depends_on: Map<String, Value>,
    violations: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct JsonCycles {
    min: i64,
    max: i64,
    mean: Option<f64>,
    slowest: Map<String, Value>,
    whole_machine: bool,
}

#[derive(Serialize)]
struct JsonMeasure {
    expression: String,
    min: i64,
    max: i64,
    mean: Option<f64>,
    argmax: Map<String, Value>,
    histogram: Option<Vec<JsonBucket>>,
}

#[derive(Serialize)]
struct JsonBucket {
    min: i64,
    max: i64,
    count: Integer,
}

#[derive(Serialize)]
struct JsonGroup {
    count: Option<Integer>,
    message: String,
    reached: Map<String, Value>,
    ranges: Vec<String>,
    smallest: Map<String, Value>,
    cause: Option<String>,
    line: Option<usize>,
    causes: Vec<JsonCause>,
}

#[derive(Serialize)]
struct JsonCause {
    address: u16,
    line: Option<usize>,
    text: String,
}

fn to_integer(number: impl Display) -> Integer {
    RawValue::from_string(number.to_string()).expect("decimal digits are JSON")
}

fn convert_count(count: &Count) -> Option<Integer> {
    count.exact().map(to_integer)
}

fn convert_assignment(assignment: &NamedAssignment) -> Map<String, Value> {
    (assignment
        .0
        .iter()
        .map(|input| (input.name.clone(), input.value.into())))
    .collect()
}

fn convert_measurement(measurement: &Measurement) -> JsonMeasure {
    let convert_bucket = |Bucket { min, max, count }| JsonBucket {
        min,
        max,
        count: to_integer(count),
    };
    JsonMeasure {
        expression: measurement.name.clone(),
        min: measurement.min,
        max: measurement.max,
        mean: measurement.mean,
        argmax: convert_assignment(&measurement.argmax),
        histogram: (measurement.list_buckets())
            .map(|buckets| buckets.into_iter().map(convert_bucket).collect()),
    }
}

fn convert_group(group: &Group) -> JsonGroup {
    let causes = group.causes.iter().map(|cause| JsonCause {
        address: cause.address,
        line: cause.source_span.as_ref().map(SourceSpan::line),
        text: cause.text.clone(),
    });
    JsonGroup {
        count: convert_count(&group.count),
        message: group.explanation.message().into(),
        reached: (group
            .reached
            .iter()
            .map(|(name, is_reached)| (name.clone(), (*is_reached).into())))
        .collect(),
        ranges: group.ranges.clone(),
        smallest: convert_assignment(&group.smallest),
        cause: group.causes.first().map(|cause| cause.text.clone()),
        line: group.explanation.source_span().map(SourceSpan::line),
        causes: causes.collect(),
    }
}

impl Report {
    pub fn new(report: &ProofReport) -> Self {
        let convert_cycles = |cycles: &Measurement| JsonCycles {
            min: cycles.min,
            max: cycles.max,
            mean: cycles.mean,
            slowest: convert_assignment(&cycles.argmax),
            whole_machine: report.has_machine_cycles,
        };
        let violations = report.list_violations().into_iter();
        Self {
            proved: report.is_proved(),
            inputs: convert_count(&report.inputs),
            counterexamples: convert_count(&report.counterexamples),
            sampled: report.is_sample,
            cycles: report.cycles.as_ref().map(convert_cycles),
            reference_cycles: report.reference_cycles.as_ref().map(convert_cycles),
            measures: report
                .measurements
                .iter()
                .map(convert_measurement)
                .collect(),
            groups: report.groups.iter().map(convert_group).collect(),
            hazards: report.hazards.clone(),
            depends_on: convert_assignment(&report.dependencies),
            violations: violations.map(|error| error.message().into()).collect(),
            notes: report.caveats.clone(),
        }
    }
}
