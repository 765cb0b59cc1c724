//! The memory map of Boriel BASIC's compiler, from `-M`.

use super::linker_map::add_label;
use crate::program::debug::DebugInfo;

/// `8012: ._score`, where the dot is the root namespace.
fn parse_entry(row: &str) -> Option<(&str, u16)> {
    let (address, name) = row.trim().split_once(": ")?;
    let name = name.strip_prefix('.').unwrap_or(name);
    let is_valid = address.len() == 4 && !name.contains([' ', '\t', '=']);
    Some((name, u16::from_str_radix(address, 16).ok()?)).filter(|_| is_valid)
}

pub fn is_entry(row: &str) -> bool {
    parse_entry(row).is_some()
}

pub fn parse(debug: &mut DebugInfo, text: &str) {
    for (name, address) in text.lines().filter_map(parse_entry) {
        add_label(debug, name, address, None);
    }
}
