//! The results of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::AddAssign;

use crate::cause::{Cause, FailureGroup};
use crate::failure::Failure;
use crate::opcode::Subject;

/// How many cases ended each way. Displays as `N passed, M failed`, and `, K skipped` if any were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    /// Cases that matched in everything.
    pub passed: u64,
    /// Cases that differed.
    pub failed: u64,
    /// [Disputed](Report::disputed) cases, and cases that the runner has no core for.
    pub skipped: u64,
}

impl Counts {
    pub(crate) const ONE_PASSED: Self = Self::new(1, 0, 0);
    pub(crate) const ONE_FAILED: Self = Self::new(0, 1, 0);
    pub(crate) const ONE_SKIPPED: Self = Self::new(0, 0, 1);

    const fn new(passed: u64, failed: u64, skipped: u64) -> Self {
        Self {
            passed,
            failed,
            skipped,
        }
    }

    /// All cases.
    pub fn total(self) -> u64 {
        self.passed + self.failed + self.skipped
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)?;
        if self.skipped > 0 {
            write!(f, ", {} skipped", self.skipped)?;
        }
        Ok(())
    }
}

/// The outcome of a run, in the order of its sources whatever the threads did.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The sum of `files`.
    pub counts: Counts,
    /// Each source's name and counts.
    pub files: Vec<(String, Counts)>,
    /// The first failures, up to the runner's [limit](crate::Runner::keep_failures).
    pub failures: Vec<Failure>,
    /// Cases that contradict the chip's netlist, in which the core did what the netlist does.
    pub disputed: Vec<Dispute>,
    /// The counts for each opcode.
    pub subjects: BTreeMap<Subject, Counts>,
    /// All failures, by cause.
    pub groups: BTreeMap<Cause, FailureGroup>,
    /// How many cases were compared without their bus cycles.
    pub results_only_count: u64,
    /// The optional fields that some case expected and an external core did not give.
    pub uncompared_fields: BTreeSet<&'static str>,
    /// How many cases the filter excluded.
    pub excluded_count: u64,
}

impl Report {
    pub(crate) fn append(&mut self, later: Self, keep_failures: usize) {
        self.counts += later.counts;
        self.files.extend(later.files);
        self.failures.extend(later.failures);
        self.failures.truncate(keep_failures);
        for Dispute { evidence, cases } in later.disputed {
            self.dispute(evidence, cases);
        }
        for (subject, counts) in later.subjects {
            *self.subjects.entry(subject).or_default() += counts;
        }
        for (cause, group) in later.groups {
            self.add_group(cause, group);
        }
        self.results_only_count += later.results_only_count;
        self.uncompared_fields.extend(later.uncompared_fields);
        self.excluded_count += later.excluded_count;
    }

    pub(crate) fn add_group(&mut self, cause: Cause, group: FailureGroup) {
        (self.groups.entry(cause))
            .and_modify(|earlier| earlier.append(&group))
            .or_insert(group);
    }

    pub(crate) fn count(&mut self, subject: Subject, counts: Counts) {
        self.counts += counts;
        *self.subjects.entry(subject).or_default() += counts;
    }

    pub(crate) fn dispute(
        &mut self,
        evidence: &'static str,
        cases: impl IntoIterator<Item = String>,
    ) {
        match self
            .disputed
            .iter_mut()
            .find(|dispute| dispute.evidence == evidence)
        {
            Some(dispute) => dispute.cases.extend(cases),
            None => self.disputed.push(Dispute {
                evidence,
                cases: Vec::from_iter(cases),
            }),
        }
    }
}

/// Cases that are known to expect the wrong thing, all for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispute {
    /// Their names.
    pub cases: Vec<String>,
    /// What they get wrong, and the built-in vectors that show so.
    pub evidence: &'static str,
}

impl fmt::Display for Dispute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.evidence, self.cases.join(" "))
    }
}
