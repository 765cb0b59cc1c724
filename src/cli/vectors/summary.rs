//! The summary of a run of vectors: failures by file and by cause, and what was not compared.

use std::cmp::Reverse;

use beamcheck_vectors::{Cause, FailureGroup, Report};

use crate::cli::console::{BOLD, print_result};
use crate::cli::print::outputln;

/// `--json` lists them all.
const MAX_FILES: usize = 20;
const MAX_GROUPS: usize = 30;
const MAX_OPCODES: usize = 24;

pub fn print(report: &Report) {
    let files = Vec::from_iter(report.files.iter().filter(|(_, counts)| counts.failed > 0));
    for (name, counts) in files.iter().take(MAX_FILES) {
        print_result(false, &format!("{name}: {counts}"));
    }
    print_omitted(files.len(), MAX_FILES, "files with failures");
    let groups = sort_groups(report);
    if !groups.is_empty() {
        outputln!("{BOLD}failures by cause{BOLD:#}");
    }
    for (cause, group) in groups.iter().take(MAX_GROUPS) {
        let (cpu, kind, count) = (cause.cpu, cause.kind.name(), group.count());
        outputln!("{count:>8} {cpu} {kind}: {}", describe_cause(cause, group));
        let opcodes = group.opcodes.iter().take(MAX_OPCODES);
        let mut list = Vec::from_iter(opcodes.map(|(opcode, count)| format!("{opcode} ({count})")));
        if let Some(omitted @ 1..) = group.opcodes.len().checked_sub(MAX_OPCODES) {
            list.push(format!("and {omitted} more opcodes"));
        }
        outputln!(
            "{:8} {}; first case {:?}",
            "",
            list.join(", "),
            group.example.case
        );
    }
    print_omitted(groups.len(), MAX_GROUPS, "causes");
    for note in list_notes(report) {
        outputln!("note: {note}");
    }
}

fn print_omitted(count: usize, max_count: usize, noun: &str) {
    if count > max_count {
        outputln!(
            "  and {} more {noun}, which `--json` lists",
            count - max_count
        );
    }
}

/// The largest group first.
pub fn sort_groups(report: &Report) -> Vec<(&Cause, &FailureGroup)> {
    let mut groups = Vec::from_iter(&report.groups);
    groups.sort_by_key(|(_, group)| Reverse(group.count()));
    groups
}

pub fn describe_cause(cause: &Cause, group: &FailureGroup) -> String {
    match group.flag_bits {
        0 => cause.description.clone(),
        bits => format!("{} (flag bits %{bits:08b})", cause.description),
    }
}

/// What a pass does not show.
pub fn list_notes(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    if let count @ 1.. = report.results_only_count {
        notes.push(format!(
            "only results were compared in {count} cases, not their bus cycles"
        ));
    }
    if !report.uncompared_fields.is_empty() {
        let fields = Vec::from_iter(report.uncompared_fields.iter().copied()).join(", ");
        notes.push(format!(
            "not compared, because the core does not report them: {fields}"
        ));
    }
    notes
}
