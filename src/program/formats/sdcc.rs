//! The NoICE file and the map of SDCC's linker. With `--debug` both have a symbol for each line.

use std::collections::{BTreeMap, HashMap};

use super::linker_map::{LineStart, LineStarts, LinkedAddress, add_label};
use crate::program::debug::DebugInfo;
use crate::program::listing::parse_line_number;

/// `DEF _main 0x8000` in a .noi file, or `00008000  _main  module` in a map.
fn parse_entry(row: &str) -> Option<(&str, LinkedAddress)> {
    let (name, digits) = match row.split_whitespace().collect::<Vec<_>>()[..] {
        ["DEF", name, value] => (name, value.strip_prefix("0x")?),
        [value, name] | [value, name, _] if value.len() == 8 => (name, value),
        _ => return None,
    };
    Some((name, LinkedAddress::parse_hex(digits)?))
}

/// The start and end of each area that is not empty, from its symbols `s_NAME` and `l_NAME`.
fn list_areas(entries: &[(&str, LinkedAddress)]) -> BTreeMap<LinkedAddress, LinkedAddress> {
    let values: HashMap<_, _> = entries.iter().copied().collect();
    let areas = entries.iter().filter_map(|&(name, start)| {
        let length = values.get(&*format!("l_{}", name.strip_prefix("s_")?))?;
        (length.0 > 0).then_some((start, LinkedAddress(start.0.checked_add(length.0)?)))
    });
    areas.collect()
}

pub fn parse(debug: &mut DebugInfo, text: &str) {
    let entries: Vec<_> = text.lines().filter_map(parse_entry).collect();
    let areas = list_areas(&entries);
    let is_in_area = |address: LinkedAddress| {
        (areas.range(..=address).next_back()).is_some_and(|(_, &end)| address < end)
    };
    let mut starts = LineStarts::default();
    starts.boundaries.extend(areas.values());
    for (name, value) in entries {
        let name = match name.split('$').collect::<Vec<_>>()[..] {
            // A line of C: `C$game.c$7$1_0$3`.
            ["C", path, line, ..] => {
                if let Some(line) = parse_line_number(line) {
                    let start = LineStart {
                        file: debug.intern_file(path),
                        line,
                        bank: value.bank(),
                        is_code: Some(true),
                    };
                    starts.insert(value, start);
                }
                continue;
            }
            // A static function or variable: `Fgame$lives$0_0$0`.
            [scope, name, _, _] if scope.starts_with('F') => format!("{}._{name}", &scope[1..]),
            [name] if name != ".__.ABS." => name.into(),
            _ => continue,
        };
        if is_in_area(value) && !name.starts_with("s_") && !name.starts_with("l_") {
            add_label(debug, &name, value.cpu(), value.bank());
            starts.boundaries.insert(value);
        } else {
            debug.symbols.push((name, value.0.into()));
        }
    }
    starts.add_to(debug);
}
