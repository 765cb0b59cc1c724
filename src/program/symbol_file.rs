//! The symbol files that assemblers write.

use std::collections::HashMap;
use std::path::Path;

use super::debug::{DebugInfo, LineRecord, Storage};
use super::formats::{boriel, kick_assembler, oscar64, sdcc, tass, z88dk};
use super::listing::{parse_acme_report, parse_dasm_listing, parse_line_number};
use super::symbols::Symbols;
use crate::expression::parse_number;
use crate::{Error, Files, Result, TextFile};

/// Deeper scopes are left out of a symbol's name.
const MAX_SCOPE_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    AcmeReport,
    Assignments,
    BorielMap,
    Ca65Debug,
    DasmListing,
    DasmSymbols,
    KickDebug,
    Oscar64Debug,
    SdccMap,
    Sld,
    TassListing,
    Z88dkMap,
}

/// The first line identifies the format.
fn detect_format(text: &str) -> Format {
    let first = text.trim_start().lines().next().unwrap_or_default();
    match first.split_whitespace().take(3).collect::<Vec<_>>()[..] {
        ["version", numbers, ..] if numbers.starts_with("major=") => Format::Ca65Debug,
        [";", "********", "Source:"] => Format::AcmeReport,
        ["-------", "FILE", _] => Format::DasmListing,
        ["---", "Symbol", "List"] => Format::DasmSymbols,
        [word, ..] if word.starts_with("|SLD.") => Format::Sld,
        [";", "64tass", _] if first.ends_with("listing file") => Format::TassListing,
        ["DEF", _, _] | ["ASxxxx", "Linker", _] => Format::SdccMap,
        _ if first.starts_with('<') && text.contains(kick_assembler::ROOT_ELEMENT) => {
            Format::KickDebug
        }
        _ if first.starts_with('{') => Format::Oscar64Debug,
        _ if z88dk::is_entry(first) => Format::Z88dkMap,
        _ if boriel::is_entry(first) => Format::BorielMap,
        _ => Format::Assignments,
    }
}

/// Whether `file` is a listing, which is read after the other files because it needs their symbols.
pub(super) fn is_listing(file: &TextFile) -> bool {
    matches!(
        detect_format(file.text()),
        Format::AcmeReport | Format::DasmListing | Format::KickDebug
    )
}

/// Reads a file of any known format. It is an error if it has neither symbols nor lines.
pub(super) fn read(file: &TextFile, symbols: &Symbols) -> Result<DebugInfo> {
    let debug = parse(file, symbols)?;
    if debug.symbols.is_empty() && debug.lines.is_empty() {
        let message = format!("there are no symbols in {}", file.path().display());
        return Err(Error::new(message).note(
            "the known formats are VICE labels, and the symbol, listing, map or debug files of \
             64tass, ACME, Boriel BASIC, ca65, DASM, Kick Assembler, oscar64, pasmo, SDCC, \
             sjasmplus and z88dk",
        ));
    }
    Ok(debug)
}

/// `symbols` are those of the files that were read before this `file`.
pub(super) fn parse(file: &TextFile, symbols: &Symbols) -> Result<DebugInfo> {
    let (mut debug, text) = (DebugInfo::default(), file.text());
    match detect_format(text) {
        Format::AcmeReport => parse_acme_report(&mut debug, text, symbols),
        Format::Assignments => parse_assignments(&mut debug, text),
        Format::BorielMap => boriel::parse(&mut debug, text),
        Format::Ca65Debug => parse_ca65_debug(&mut debug, text),
        Format::DasmListing => parse_dasm_listing(&mut debug, text, symbols),
        Format::DasmSymbols => debug
            .symbols
            .extend(text.lines().filter_map(parse_dasm_symbol)),
        Format::KickDebug => kick_assembler::parse(&mut debug, file, symbols)?,
        Format::Oscar64Debug => oscar64::parse(&mut debug, file)?,
        Format::SdccMap => sdcc::parse(&mut debug, text),
        Format::Sld => parse_sld(&mut debug, text),
        Format::TassListing => tass::parse_listing(&mut debug, file)?,
        Format::Z88dkMap => z88dk::parse(&mut debug, text),
    }
    Ok(debug)
}

/// Reads a source that `symbol_file` names as `path`.
pub(super) fn read_source(symbol_file: &TextFile, path: &Path, files: Files) -> Option<TextFile> {
    const MAX_SUFFIX_DEPTH: usize = 8;
    // A relative path starts where the tool ran, which is at or above its output.
    let read_below_ancestor = |path: &Path| {
        let mut directories = symbol_file.path().ancestors().skip(1);
        directories.find_map(|directory| files.read_text(&directory.join(path)).ok())
    };
    read_below_ancestor(path).or_else(|| {
        // An absolute path may be from another computer, so its longest suffix here is taken.
        let path = path.to_str()?.replace('\\', "/");
        if !path.starts_with('/') && path.get(1..3) != Some(":/") {
            return read_below_ancestor(path.as_ref());
        }
        let separators: Vec<_> = path.rmatch_indices('/').take(MAX_SUFFIX_DEPTH).collect();
        (separators.iter().rev())
            .find_map(|&(index, _)| read_below_ancestor(path[index + 1..].as_ref()))
    })
}

fn parse_hex(digits: &str) -> Option<i64> {
    i64::from_str_radix(digits, 16).ok()
}

/// `al C:0801 .start`, `start = $801`, `start: EQU 08000H`, and Kick Assembler's `.label start=$801 {`.
fn parse_assignments(debug: &mut DebugInfo, text: &str) {
    let parse_value = |text: &str| {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |text| (-1, text));
        let value = text
            .strip_suffix(['h', 'H'])
            .map_or_else(|| parse_number(text), parse_hex);
        value.map(|value| value.wrapping_mul(sign))
    };
    let mut scopes: Vec<String> = Vec::new();
    for line in text.lines() {
        let line = tass::strip_label_position(line);
        let line = line.split(';').next().unwrap_or_default();
        // A VICE label can be any word, such as C++'s `operator+=`.
        let is_vice = line.starts_with("al ") && !line.contains(" = ");
        let line = line.replace('=', if is_vice { "=" } else { " = " });
        let words: Vec<_> = line.split_whitespace().collect();
        let symbol = match words[..] {
            [al, value, name] if al.eq_ignore_ascii_case("al") && value != "=" => {
                let value = value.rsplit(':').next().and_then(parse_hex);
                Some(name.strip_prefix('.').unwrap_or(name)).zip(value)
            }
            [".label" | ".const", name, sign, value, ..] | [name, sign, value, ..]
                if sign == "=" || sign.eq_ignore_ascii_case("equ") =>
            {
                Some(name.trim_end_matches(':')).zip(parse_value(value))
            }
            _ => None,
        };
        if let Some((name, value)) = symbol {
            let prefix: String = scopes
                .iter()
                .take(MAX_SCOPE_DEPTH)
                .map(|scope| format!("{scope:.64}."))
                .collect();
            // In VICE labels, 64tass writes one colon between a scope and a name. C++ has two.
            let name = name.replace(':', if name.contains("::") { ":" } else { "." });
            debug.symbols.push((prefix + &name, value));
        }
        match words[..] {
            [_, name, .., "{"] => scopes.push(name.into()),
            ["}"] => _ = scopes.pop(),
            _ => {}
        }
    }
}

/// `start    f000    (R )`
fn parse_dasm_symbol(line: &str) -> Option<(String, i64)> {
    let mut words = line.split_whitespace();
    let name = words.next().filter(|&name| name != "---")?;
    let value = u64::from_str_radix(words.next()?, 16).ok()?;
    Some((name.into(), value as i64))
}

/// `file|line|||page|address|T|` for an instruction, and `...|value|L|module,label,local,traits`.
fn parse_sld(debug: &mut DebugInfo, text: &str) {
    // Of the devices, only ZXSPECTRUM128 has pages that are a machine's banks.
    let has_banks = text.contains("pages.size:16384,pages.count:8,");
    for row in text.lines() {
        let [name, line, _, _, page, value, kind, data] = row.split('|').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let line = line.split(':').next().and_then(parse_line_number);
        let bank = page.parse::<u16>().ok().filter(|_| has_banks);
        match (kind, line, value.parse::<i64>()) {
            ("T", Some(line), Ok(address @ 0..=0xFFFF)) => {
                let file = debug.intern_file(name);
                debug.lines.push(LineRecord {
                    file,
                    line,
                    address: address as u16,
                    storage: bank
                        .map_or(Storage::Unknown, |bank| Storage::Bank(bank, address as u16)),
                    length: Some(1),
                    is_code: Some(true),
                });
            }
            ("L", _, Ok(value)) if !data.contains("+module") && !data.contains("+endmod") => {
                let parts = data.split(',').take(3).filter(|part| !part.is_empty());
                let name = parts.collect::<Vec<_>>().join(".");
                if !data.contains("+equ") {
                    debug.labels.insert(name.clone());
                    debug
                        .label_banks
                        .extend(bank.map(|bank| (name.clone(), bank)));
                }
                debug.symbols.push((name, value));
            }
            _ => {}
        }
    }
}

/// One row of ld65's debug file: `span<tab>id=0,seg=0,start=0,size=2`.
struct Record<'a>(&'a str);

impl<'a> Record<'a> {
    fn text(&self, key: &str) -> Option<&'a str> {
        let value = self.0.match_indices(key).find_map(|(index, _)| {
            let starts_field = index == 0 || self.0[..index].ends_with(',');
            self.0[index + key.len()..]
                .strip_prefix('=')
                .filter(|_| starts_field)
        })?;
        match value.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => value.split(',').next(),
        }
    }

    fn number(&self, key: &str) -> Option<i64> {
        parse_number(self.text(key)?)
    }
}

fn parse_ca65_debug(debug: &mut DebugInfo, text: &str) {
    const MACRO_BODY: i64 = 2;
    let list_records = |kind: &'static str| {
        let rows = text
            .lines()
            .filter_map(|row| row.trim().split_once(char::is_whitespace));
        rows.filter(move |row| row.0 == kind)
            .map(|row| Record(row.1.trim()))
    };
    let by_id = |kind| -> HashMap<i64, Record<'_>> {
        list_records(kind)
            .filter_map(|record| Some((record.number("id")?, record)))
            .collect()
    };
    let (files, segments, spans) = (by_id("file"), by_id("seg"), by_id("span"));
    let (scopes, symbols) = (by_id("scope"), by_id("sym"));
    for line in list_records("line").filter(|line| line.number("type") != Some(MACRO_BODY)) {
        let mut to_record = |span: &str| {
            let span = spans.get(&parse_number(span)?)?;
            let segment = segments.get(&span.number("seg")?)?;
            let output_file = debug.intern_file(segment.text("oname")?);
            let offset = (segment.number("ooffs").zip(span.number("start")))
                .and_then(|(base, start)| base.checked_add(start)?.try_into().ok());
            let address = segment
                .number("start")?
                .checked_add(span.number("start")?)?;
            Some(LineRecord {
                file: debug.intern_file(files.get(&line.number("file")?)?.text("name")?),
                line: parse_line_number(line.text("line")?)?,
                address: address.try_into().ok()?,
                storage: offset.map_or(Storage::Unknown, |offset| {
                    Storage::File(output_file, offset)
                }),
                length: Some(span.number("size")?.try_into().ok()?),
                is_code: span.text("type").map(|_| false),
            })
        };
        let spans = line.text("span").unwrap_or_default().split('+');
        let records: Vec<_> = spans.filter_map(&mut to_record).collect();
        debug.lines.extend(records);
    }
    for symbol in list_records("sym") {
        let Some((name, value)) = symbol.text("name").zip(symbol.number("val")) else {
            continue;
        };
        // A cheap local label, `@loop`, belongs to the label before it.
        let parent = symbol.number("parent").and_then(|id| symbols.get(&id));
        let mut name = format!(
            "{}{name}",
            parent
                .and_then(|parent| parent.text("name"))
                .unwrap_or_default()
        );
        let mut scope_id = parent.unwrap_or(&symbol).number("scope");
        for _ in 0..MAX_SCOPE_DEPTH {
            let Some(scope) = scope_id.and_then(|id| scopes.get(&id)) else {
                break;
            };
            if let Some(scope_name) = scope.text("name").filter(|name| !name.is_empty()) {
                name = format!("{scope_name:.64}.{name}");
            }
            scope_id = scope.number("parent");
        }
        if symbol.text("type") == Some("lab") {
            debug.labels.insert(name.clone());
        }
        debug.symbols.push((name, value));
    }
}
