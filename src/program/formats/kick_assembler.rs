//! Kick Assembler's XML debug file, from `-debugdump`. Its elements hold rows of comma-separated
//! values.

use std::collections::{HashMap, HashSet};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use crate::expression::parse_number;
use crate::program::debug::{DebugInfo, LineRecord, Storage};
use crate::program::listing::parse_line_number;
use crate::program::symbols::Symbols;
use crate::{Error, Result, TextFile};

pub const ROOT_ELEMENT: &str = "C64debugger";
const TABLE_ELEMENTS: [&str; 3] = ["Sources", "Block", "Labels"];

/// The text of all elements of each of [`TABLE_ELEMENTS`].
fn read_tables(file: &TextFile) -> Result<[String; 3]> {
    let mut reader = Reader::from_str(file.text());
    // The assembler does not escape the paths of its sources.
    reader.config_mut().allow_dangling_amp = true;
    let mut tables = <[String; 3]>::default();
    let cause = loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => {
                let name = element.name();
                let is_named = |table: &&str| table.as_bytes() == name.as_ref();
                let Some(index) = TABLE_ELEMENTS.iter().position(is_named) else {
                    continue;
                };
                match reader.read_text(name) {
                    Ok(text) => {
                        tables[index].extend([unescape(&text).as_deref().unwrap_or(&text), "\n"]);
                    }
                    Err(cause) => break cause.to_string(),
                }
            }
            Ok(Event::End(element)) if element.name().as_ref() == ROOT_ELEMENT.as_bytes() => {
                return Ok(tables);
            }
            Ok(Event::Eof) => break format!("it ends before `</{ROOT_ELEMENT}>`"),
            Ok(_) => {}
            Err(cause) => break cause.to_string(),
        }
    };
    let (path, position) = (file.path().display(), reader.buffer_position() as usize);
    let message = format!("{path} is not a valid Kick Assembler debug file: {cause}");
    Err(Error::new(message).at(file.source_span(position..position)))
}

/// `$0801,$0802,1,56,2,56,6`: the first and last address, the file's index, and the line.
fn parse_range(row: &str, files: &HashMap<&str, usize>) -> Option<LineRecord> {
    let mut fields = row.trim().split(',');
    let mut parse_address = || u16::try_from(parse_number(fields.next()?)?).ok();
    let (first, last) = (parse_address()?, parse_address()?);
    Some(LineRecord {
        file: *files.get(fields.next()?)?,
        line: parse_line_number(fields.next()?)?,
        address: first,
        storage: Storage::Unknown,
        length: Some(usize::from(last.checked_sub(first)?) + 1),
        is_code: None,
    })
}

/// Labels here have no scopes, so those that `symbols` has with a scope are left out.
pub fn parse(debug: &mut DebugInfo, file: &TextFile, symbols: &Symbols) -> Result<()> {
    let [sources, ranges, labels] = read_tables(file)?;
    let files: HashMap<_, _> = (sources.lines())
        .filter_map(|row| row.trim().split_once(','))
        .map(|(index, path)| (index, debug.intern_file(path)))
        .collect();
    (debug.lines).extend(ranges.lines().filter_map(|row| parse_range(row, &files)));
    let scoped: HashSet<_> = (symbols.iter())
        .filter_map(|(name, value)| Some((name.rsplit_once('.')?.1, value)))
        .collect();
    for row in labels.lines() {
        if let [_segment, address, name, ..] = row.trim().split(',').collect::<Vec<_>>()[..]
            && let Some(value) = parse_number(address)
            && !scoped.contains(&(name, value))
        {
            debug.symbols.push((name.into(), value));
        }
    }
    Ok(())
}
