//! A reported hazard, and its forms as an error and as JSON.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use beamcheck_machines::Cycles;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::kind::Kind;
use crate::program::MappedAddress;
use crate::{Error, SourceSpan};

/// All occurrences of one [`Kind`] at one instruction. It serialises as in `run --json`.
#[derive(Clone, Debug)]
pub struct Hazard {
    /// Its class.
    pub kind: Kind,
    /// The instruction's address.
    pub address: u16,
    /// `address` with the bank that it ran from.
    pub(crate) site: MappedAddress,
    /// Its source line, if it has one.
    pub source_span: Option<SourceSpan>,
    /// For `rom-write` and `firmware-data`, every offending address that the instruction accessed.
    pub targets: BTreeSet<u16>,
    /// For `unmodelled`, the feature, and for `missing-initialisation`, the step.
    pub detail: Option<&'static str>,
    /// The time of the first occurrence.
    pub first_cycle: Cycles,
    /// The number of occurrences.
    pub count: u64,
    /// The description of the first occurrence.
    pub message: String,
    /// The suggested fix.
    pub advice: String,
    /// Additional detail.
    pub note: Option<String>,
    /// A related source line, and its label.
    pub related: Option<(SourceSpan, &'static str)>,
}

impl Hazard {
    /// The number of its source line.
    pub fn line(&self) -> Option<usize> {
        self.source_span.as_ref().map(SourceSpan::line)
    }

    /// The targets as ranges, which span gaps of up to a page.
    pub(super) fn get_target_ranges(&self) -> Vec<RangeInclusive<u16>> {
        let targets = Vec::from_iter(self.targets.iter().copied());
        let groups = targets.chunk_by(is_same_range);
        Vec::from_iter(groups.map(|group| group[0]..=group[group.len() - 1]))
    }

    /// Formats the hazard as a diagnostic.
    pub fn to_error(&self) -> Error {
        let Self {
            kind,
            address,
            first_cycle,
            count,
            message,
            ..
        } = self;
        let mut error = Error::failed(format!("{kind}: {message}")).at(self.source_span.clone());
        error = error.with_time(*first_cycle);
        if kind.is_crash() {
            error = error.with_addresses([*address]);
        }
        if let Some((source_span, label)) = &self.related {
            error = error.label(source_span.clone(), *label);
        }
        error = error.note(match count {
            1 => format!("at ${address:04X}, once, at cycle {first_cycle}"),
            _ => format!("at ${address:04X}, {count} times, first at cycle {first_cycle}"),
        });
        if self.targets.len() > 1 {
            let ranges =
                self.get_target_ranges()
                    .into_iter()
                    .map(|range| match range.into_inner() {
                        (start, end) if start == end => format!("${start:04X}"),
                        (start, end) => format!("${start:04X}..${end:04X}"),
                    });
            let (count, ranges) = (self.targets.len(), join_abridged(ranges));
            error = error.note(format!("it accessed {count} such addresses, in {ranges}"));
        }
        self.note.iter().fold(error, Error::note).help(&self.advice)
    }
}

impl Serialize for Hazard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = self
            .source_span
            .as_ref()
            .map(|source_span| source_span.file().path().to_string_lossy());
        let mut fields = serializer.serialize_struct("Hazard", 11)?;
        fields.serialize_field("kind", &self.kind.to_string())?;
        fields.serialize_field("file", &file)?;
        fields.serialize_field("line", &self.line())?;
        fields.serialize_field("address", &self.address)?;
        fields.serialize_field("targets", &self.targets)?;
        fields.serialize_field("detail", &self.detail)?;
        fields.serialize_field("first_cycle", &self.first_cycle.0)?;
        fields.serialize_field("count", &self.count)?;
        fields.serialize_field("message", &self.message)?;
        fields.serialize_field("note", &self.note)?;
        fields.serialize_field("advice", &self.advice)?;
        fields.end()
    }
}

/// Whether two successive targets are close enough to belong to one table or block of variables.
pub(super) fn is_same_range(low: &u16, high: &u16) -> bool {
    high - low <= 0x100
}

/// Joins the first 20 `items` with commas, and counts the rest.
pub(crate) fn join_abridged(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let listed = Vec::from_iter(items.by_ref().take(20)).join(", ");
    match items.count() {
        0 => listed,
        omitted_count => format!("{listed} and {omitted_count} more"),
    }
}

/// Formats the first two `hazards` of each kind and detail in full, with a note that lists the
/// locations of the others.
#[doc(hidden)]
pub fn to_errors<'a>(hazards: impl IntoIterator<Item = &'a Hazard>) -> Vec<Error> {
    const MAX_DETAILED_COUNT: usize = 2;
    let mut hazards = Vec::from_iter(hazards);
    let get_group = |hazard: &&Hazard| (hazard.kind, hazard.detail);
    hazards.sort_by_key(get_group);
    let mut errors = Vec::new();
    for group in hazards.chunk_by(|one, other| get_group(one) == get_group(other)) {
        let (shown, rest) = group.split_at(group.len().min(MAX_DETAILED_COUNT));
        errors.extend(shown.iter().map(|hazard| hazard.to_error()));
        let last = shown.last().and_then(|hazard| hazard.source_span.as_ref());
        let position = |hazard: &&Hazard| match &hazard.source_span {
            Some(source_span)
                if last.is_some_and(|last| last.file().path() == source_span.file().path()) =>
            {
                format!("line {}", source_span.line())
            }
            Some(source_span) => source_span.to_string(),
            None => format!("${:04X}", hazard.address),
        };
        if let Some(error) = errors.pop_if(|_| !rest.is_empty()) {
            let positions = join_abridged(rest.iter().map(position));
            errors.push(error.note(format!("also at {positions}")));
        }
    }
    errors
}
