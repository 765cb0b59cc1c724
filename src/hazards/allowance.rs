//! The entries of a scenario's `allow`.

use std::fmt;
use std::ops::RangeInclusive;

use super::hazard::Hazard;
use super::kind::Kind;
use crate::program::MappedAddress;
use crate::{Choice, Error, Program, Result};

/// One entry of `allow`: `KIND [of ADDRESS[..ADDRESS]] [at LOCATION][: DETAIL]`.
///
/// Each part that is present narrows the hazards that it matches. It displays as it was written.
#[derive(Clone, Debug)]
pub struct Allowance {
    text: String,
    kind: Kind,
    targets: Option<RangeInclusive<u16>>,
    instruction: Option<MappedAddress>,
    detail: Option<String>,
}

impl Allowance {
    /// Parses `text`, such as `rom-write of $0000 at Init+3`, with the symbols of `program`.
    pub fn parse(text: &str, program: &Program) -> Result<Self> {
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let (rest, detail) = split_clause(&text, ": ");
        let (rest, instruction) = split_clause(rest, " at ");
        let (name, targets) = split_clause(rest, " of ");
        let kind = Kind::from_name(name).map_err(|error| {
            error.help("the form is `KIND`, `KIND at LABEL+3` or `KIND of $0000..$00FF at LABEL`")
        })?;
        let unsupported = [
            (targets.is_some() && !kind.has_targets(), "`of ADDRESS`"),
            (
                instruction.is_some() && kind.is_per_frame(),
                "`at LOCATION`",
            ),
            (detail.is_some() && !kind.has_detail(), "`: DETAIL`"),
        ];
        if let Some((_, clause)) = unsupported.iter().find(|(is_present, _)| *is_present) {
            return Err(Error::new(format!("{clause} does not apply to `{kind}`")));
        }
        Ok(Self {
            kind,
            targets: (targets.map(|text| parse_range(text, program))).transpose()?,
            instruction: (instruction.map(|text| program.locate(text))).transpose()?,
            detail: detail.map(str::to_owned),
            text,
        })
    }

    /// Whether it names a kind and nothing else, and so matches every hazard of that kind.
    pub(crate) fn is_whole_kind(&self) -> bool {
        self.targets.is_none() && self.instruction.is_none() && self.detail.is_none()
    }

    pub(super) fn allows_all(&self, kind: Kind) -> bool {
        self.kind == kind && self.is_whole_kind()
    }

    /// Whether it matches `hazard` in everything but the targets.
    fn matches_site(&self, hazard: &Hazard) -> bool {
        let is_detail = |text: &str| {
            hazard
                .detail
                .is_some_and(|detail| detail.eq_ignore_ascii_case(text))
        };
        self.kind == hazard.kind
            && self
                .instruction
                .is_none_or(|site| site.matches(hazard.site))
            && self.detail.as_deref().is_none_or(is_detail)
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl Hazard {
    /// Whether `allowances` together match it, with every one of its [`targets`](Self::targets).
    pub fn is_allowed<'a>(&self, allowances: impl IntoIterator<Item = &'a Allowance>) -> bool {
        let matching = allowances
            .into_iter()
            .filter(|entry| entry.matches_site(self));
        let ranges: Vec<_> = matching
            .map(|entry| entry.targets.clone().unwrap_or(0..=u16::MAX))
            .collect();
        let is_covered = |target| ranges.iter().any(|range| range.contains(target));
        !ranges.is_empty() && self.targets.iter().all(is_covered)
    }

    /// The narrowest entries of `allow` that match it, relative to labels where `program` has any.
    pub fn format_allowances(&self, program: &Program) -> Vec<String> {
        let (kind, site) = (self.kind, format_location(self.site, program));
        let format_entry = |range: RangeInclusive<u16>| {
            let [start, end] = [range.start(), range.end()].map(|&end| format_target(end, program));
            match start == end {
                true => format!("{kind} of {start} at {site}"),
                false => format!("{kind} of {start}..{end} at {site}"),
            }
        };
        match self.detail {
            Some(detail) => vec![format!("{kind}: {detail}")],
            None if kind.is_per_frame() => vec![kind.to_string()],
            None if self.targets.is_empty() => vec![format!("{kind} at {site}")],
            None => self
                .get_target_ranges()
                .into_iter()
                .map(format_entry)
                .collect(),
        }
    }
}

/// Splits `text` at the first `keyword`, in any letter case.
fn split_clause<'a>(text: &'a str, keyword: &str) -> (&'a str, Option<&'a str>) {
    match text.to_ascii_lowercase().find(keyword) {
        Some(index) => (&text[..index], Some(&text[index + keyword.len()..])),
        None => (text, None),
    }
}

fn parse_range(text: &str, program: &Program) -> Result<RangeInclusive<u16>> {
    let (start, end) = text.split_once("..").unwrap_or((text, text));
    let range = program.address(start.trim())?..=program.address(end.trim())?;
    match range.is_empty() {
        true => Err(Error::new(format!(
            "the range `{text}` ends before it starts"
        ))),
        false => Ok(range),
    }
}

/// Formats the instruction at `site`. A label names one bank, and a number any bank.
fn format_location(site: MappedAddress, program: &Program) -> String {
    format_label_offset(site, program)
        .filter(|text| (program.locate(text)).is_ok_and(|parsed| parsed.matches(site)))
        .unwrap_or_else(|| format!("${:04X}", site.cpu()))
}

fn format_target(address: u16, program: &Program) -> String {
    format_label_offset(program.map_address(program.machine(), address), program)
        .filter(|text| program.address(text).is_ok_and(|parsed| parsed == address))
        .unwrap_or_else(|| format!("${address:04X}"))
}

/// An address in the program as an offset from a label, which edits elsewhere do not change.
fn format_label_offset(address: MappedAddress, program: &Program) -> Option<String> {
    if !program.contains(address) {
        return None;
    }
    let preceding = (program.find_label_before(address))
        .filter(|&(_, start)| program.contains(MappedAddress::any_bank(start)));
    let (label, start) = preceding.or_else(|| {
        (address.cpu()..=u16::MAX)
            .find_map(|start| Some((program.find_label(MappedAddress::any_bank(start))?, start)))
    })?;
    Some(match i32::from(address.cpu()) - i32::from(start) {
        0 => label.to_owned(),
        offset => format!("{label}{offset:+}"),
    })
}
