//! 64tass's listing, from `--line-numbers -L`.

use std::collections::HashMap;

use crate::program::debug::{DebugInfo, LineRecord, Storage};
use crate::program::listing::parse_line_number;
use crate::{Error, Result, TextFile};

/// `row` with the spaces that its tabs stand for. 64tass's default tab size is 8.
fn expand_tabs(row: &str) -> String {
    let mut expanded = String::new();
    for piece in row.split_inclusive('\t') {
        expanded.push_str(piece.trim_end_matches('\t'));
        if piece.ends_with('\t') {
            expanded.push_str(&"        "[expanded.len() % 8..]);
        }
    }
    expanded
}

/// A row that has bytes: `23  .c013  0400  a9 01  lda #$01  reloc lda #1`.
struct Row<'a> {
    /// `23`, or `23:2` for a line of a macro in file 2. It is empty where data continues.
    line: &'a str,
    load_address: u32,
    run_address: u16,
    length: usize,
    is_code: bool,
    has_text: bool,
}

fn parse_row(row: &str, hex_column: usize) -> Option<Row<'_>> {
    let (columns, rest) = row.split_at_checked(hex_column)?;
    let (line, addresses) = columns.split_at(columns.find(['.', '>'])?);
    let mut words = addresses[1..].split_whitespace();
    let parse_address = |digits| u32::from_str_radix(digits, 16).ok();
    let load_address = parse_address(words.next()?)?;
    let run_address = words.next().map_or(Some(load_address), parse_address)?;
    let is_byte = |word: &&str| word.len() == 2 && u8::from_str_radix(word, 16).is_ok();
    let length = rest.split(' ').take_while(is_byte).count();
    (length > 0).then_some(Row {
        line: line.trim(),
        load_address,
        run_address: run_address.try_into().ok()?,
        length,
        is_code: addresses.starts_with('.'),
        has_text: rest.split_whitespace().count() > length,
    })
}

pub fn parse_listing(debug: &mut DebugInfo, listing: &TextFile) -> Result<()> {
    let (mut files, mut current_file) = (HashMap::new(), None);
    let (mut hex_column, mut can_continue) = (usize::MAX, false);
    for (index, text) in listing.text().lines().enumerate() {
        let text = expand_tabs(text);
        if text.starts_with(';') {
            hex_column = text.find(";Hex").unwrap_or(hex_column);
        }
        // `:1  ;******  Processing file: inc.asm`
        if let Some((number, heading)) = text.split_once(";******")
            && let Some(number) = number.trim().strip_prefix(':')
        {
            current_file = (heading.split_once("file: ")).map(|(_, path)| debug.intern_file(path));
            files.extend(current_file.map(|file| (number.to_owned(), file)));
            can_continue = false;
            continue;
        }
        let Some(row) = parse_row(&text, hex_column) else {
            continue;
        };
        if let Some(previous) = debug.lines.last_mut()
            && can_continue
            && row.line.is_empty()
            && !row.has_text
        {
            previous.length = previous.length.map(|length| length + row.length);
            continue;
        }
        let (line, file) = match row.line.split_once(':') {
            Some((line, number)) => (line, files.get(number).copied()),
            None => (row.line, current_file),
        };
        let Some((line, file)) = parse_line_number(line).zip(file) else {
            return Err(Error::new("a row of 64tass's listing has no line number")
                .at(listing.line(index + 1))
                .help(
                    "assemble with `--line-numbers`; version 1.58 also needs a `-D` option, such \
                     as `-D unused=1`, to number its first file",
                ));
        };
        debug.lines.push(LineRecord {
            file,
            line,
            address: row.run_address,
            storage: Storage::LoadAddress(row.load_address),
            length: Some(row.length),
            is_code: Some(row.is_code),
        });
        can_continue = true;
    }
    Ok(())
}

/// The assignment in a row from `--dump-labels`: `game.asm:15:1: player.x = $c00f`.
pub fn strip_label_position(row: &str) -> &str {
    let has_column = |position: &str| {
        let mut numbers = position
            .rsplitn(3, ':')
            .take(2)
            .filter_map(parse_line_number);
        numbers.nth(1).is_some()
    };
    match row.split_once(": ") {
        Some((position, assignment)) if has_column(position) => assignment,
        _ => row,
    }
}
