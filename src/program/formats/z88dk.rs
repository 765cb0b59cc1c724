//! The map file of z88dk's linker, from `-m`. With `-debug` it has a symbol for each source line.

use super::linker_map::{LineStart, LineStarts, LinkedAddress, add_label};
use crate::program::debug::DebugInfo;
use crate::program::listing::parse_line_number;

struct Entry<'a> {
    name: &'a str,
    value: LinkedAddress,
    is_address: bool,
    is_public: bool,
    section: &'a str,
    /// `main.c:5`, or with its scope `main.c::main::1::3:5`.
    location: &'a str,
}

/// `_main = $8000 ; addr, public, , main_c, code_compiler, main.c:5`, or from z88dk 1.10 and
/// earlier `_MAIN = 8000, G: MODULE`.
fn parse_entry(row: &str) -> Option<Entry<'_>> {
    let (name, rest) = row.split_once('=')?;
    let (value, attributes) = rest.split_once([';', ','])?;
    let mut attributes = attributes.splitn(6, ',').map(str::trim);
    let kind = attributes.next()?;
    let is_old = kind.starts_with("G:") || kind.starts_with("L:");
    (is_old || matches!(kind, "addr" | "const" | "comput")).then_some(())?;
    Some(Entry {
        name: name.trim(),
        value: LinkedAddress::parse_hex(value.trim().trim_start_matches('$'))?,
        is_address: kind != "const",
        is_public: attributes.next() != Some("local"),
        section: attributes.nth(2).unwrap_or_default(),
        location: attributes.next().unwrap_or_default(),
    })
}

pub fn is_entry(row: &str) -> bool {
    parse_entry(row).is_some()
}

impl Entry<'_> {
    /// The address of bank 0 has no high bits, so only its section's name tells.
    fn find_bank(&self) -> Option<u16> {
        let is_bank_0 = (self.section.split_once('_')).is_some_and(|(kind, number)| {
            ["BANK", "CODE", "RODATA", "DATA", "BSS"].contains(&kind) && number.parse() == Ok(0)
        });
        self.value.bank().or(is_bank_0.then_some(0))
    }

    fn to_line_start(&self, debug: &mut DebugInfo) -> Option<LineStart> {
        let (path, line) = self.location.rsplit_once(':')?;
        let line = parse_line_number(line).filter(|&line| line > 0)?;
        let is_c = self.name.starts_with("__C_LINE_");
        // The compiler also marks declarations, in whichever section is current.
        let section = self.section.to_ascii_lowercase();
        if is_c && !section.starts_with("code") && !section.starts_with("bank") {
            return None;
        }
        Some(LineStart {
            file: debug.intern_file(path.split("::").next()?),
            line,
            bank: self.find_bank(),
            is_code: is_c.then_some(true),
        })
    }
}

pub fn parse(debug: &mut DebugInfo, text: &str) {
    let mut starts = LineStarts::default();
    for entry in text.lines().filter_map(parse_entry) {
        let Entry { name, value, .. } = entry;
        if name.starts_with("__C_LINE_") || name.starts_with("__ASM_LINE_") {
            if let Some(start) = entry.to_line_start(debug) {
                starts.insert(value, start);
            }
        } else if entry.is_address {
            add_label(debug, name, value.cpu(), entry.find_bank());
            // The compiler's own labels, such as `i_2`, lie within lines.
            let is_boundary = entry.is_public || name.starts_with('_');
            starts.boundaries.extend(is_boundary.then_some(value));
        } else if !name.starts_with("__CDBINFO__") {
            debug
                .symbols
                .push((name.into(), value.0.cast_signed().into()));
            let is_section_end = name.starts_with("__") && name.ends_with("_tail");
            starts.boundaries.extend(is_section_end.then_some(value));
        }
    }
    starts.add_to(debug);
}
