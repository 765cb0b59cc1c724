//! Building with the real sjasmplus, unless the source would have effects outside its copy.

use std::ffi::{OsStr, OsString};
use std::fs;

use beamcheck_assembler::{ErrorKind, Segment};

use super::job::{Job, Result};
use super::output::{self, ListingRow, Row};
use super::staging::{Staging, find_operands};
use crate::files::parent_directory;
use crate::program::assembly::{AssemblerError, Assembly};
use crate::program::debug::DebugInfo;
use crate::program::device::Device;
use crate::program::dialect::{self, has_keyword, strip_comment};
use crate::program::symbols::Symbols;

/// The directives that write a file or read a source, and those that can hold such a file's name.
const FILE_DIRECTIVES: &str = "bplist cspectmap defarray define emptytap emptytrd hexout include \
    labelslist output save3dos saveamsdos savebin savecdt savecpcsna savecpr savedev savehex \
    savehob savenex savesna savetap savetrd tapout";

pub(super) fn runs_command(code: &str) -> bool {
    has_keyword(code, "includelua lua shellexec")
}

/// The reason not to run sjasmplus, if there is one. Creates the directories of its output files.
pub(super) fn check_side_effects(staging: &Staging) -> std::result::Result<(), String> {
    for file in staging.sources() {
        for (number, line) in (1..).zip(file.text().lines()) {
            let code = strip_comment(line);
            let location = || format!("{}:{number}", file.path().display());
            if runs_command(code) {
                return Err(format!("{} runs Lua or a shell command", location()));
            }
            if has_keyword(code, "_") {
                return Err(format!("{} can glue any directive together", location()));
            }
            // A quoted name in any other statement but data may be a macro's argument.
            let names_file = has_keyword(code, FILE_DIRECTIVES);
            if !names_file && (!code.contains('"') || dialect::is_data(code)) {
                continue;
            }
            for name in find_operands(code).filter(|name| name.len() > 1 && name.contains('/')) {
                let Some(path) = staging.resolve_name(&name) else {
                    return Err(format!(
                        "{} names `{name}`, outside the project",
                        location()
                    ));
                };
                // If this fails and the name is a file's, sjasmplus reports it.
                _ = fs::create_dir_all(parent_directory(&path));
            }
        }
    }
    Ok(())
}

pub(super) fn assemble(job: &Job) -> Result<Assembly> {
    // `--dirbol` would turn a label such as `page` into a directive, so it is only a fallback.
    if let Err(error) = run_sjasmplus(job, &[]) {
        run_sjasmplus(job, &["--dirbol".as_ref()]).map_err(|second| {
            let is_further = second.location > error.location;
            if is_further { second } else { error }
        })?;
    }
    let (raw, text) = (job.read_output("raw")?, job.read_text_output("lst")?);
    let listing = output::parse_sjasmplus_listing(&text);
    let debug = job.read_symbols("sym")?;
    let (segments, rows) = match (locate_bytes(job, &listing, &raw), &job.attempt.result) {
        (Some(layout), _) => layout,
        // Where the source turns the listing off, only the built-in assembler has the addresses.
        (None, Ok(own))
            if own
                .segments
                .iter()
                .flat_map(|segment| &segment.bytes)
                .eq(&raw) =>
        {
            (own.segments.clone(), Vec::new())
        }
        (None, _) => return Err(create_unsupported("the listing does not locate every byte")),
    };
    let layout = beamcheck_assembler::Assembly {
        segments,
        ..Default::default()
    };
    let (origin, bytes) = layout.to_image();
    let mut real = job.create_assembly(origin, bytes, debug);
    // An image shows only the last of the banks at an address.
    let has_same_banks = |own: &Assembly| {
        let devices = own.device.iter().filter(|device| device.has_banks());
        let bytes = devices
            .flat_map(|device| &device.segments)
            .flat_map(|segment| &segment.bytes);
        bytes.zip(&raw).all(|(own, real)| own == real)
    };
    if let Some(equivalent) = job.find_equivalent(&real).filter(has_same_banks) {
        return Ok(equivalent);
    }
    real.device = find_device(&listing)?;
    real.entry = find_entry(&listing, &real.debug)?;
    job.add_lines(&mut real.debug, rows);
    Ok(real)
}

fn create_unsupported(reason: &str) -> AssemblerError {
    let message = format!("cannot load what sjasmplus built: {reason}");
    AssemblerError::new(ErrorKind::Unsupported, message)
}

fn run_sjasmplus(job: &Job, options: &[&OsStr]) -> Result<String> {
    let outputs = ["raw", "lst", "sym"].map(|name| {
        let mut option = OsString::from(format!("--{name}="));
        option.push(job.staging.output_path(name));
        option
    });
    let mut arguments = vec!["--nologo".as_ref(), "--fullpath".as_ref()];
    arguments.extend(
        options
            .iter()
            .copied()
            .chain(outputs.iter().map(OsString::as_os_str)),
    );
    arguments.push(job.staging.main_path().as_ref());
    job.run(&arguments)
}

/// The operands of `row`, if its statement is one of `directives`.
fn match_directive<'a>(row: &ListingRow<'a>, directives: &str) -> Option<&'a str> {
    let code = strip_comment(row.source).trim_end();
    let is_directive = |word: &str| dialect::is_in_list(word.trim_start_matches('.'), directives);
    let split_word = |text: &'a str| text.split_once([' ', '\t', ':']).unwrap_or((text, ""));
    let (label, statement) = split_word(code);
    let (word, operands) = split_word(statement.trim_start());
    match is_directive(word) {
        true => Some(operands.trim()),
        // Under `--dirbol`, a directive can be in the label's column.
        false => (is_directive(label) && row.bytes.is_empty() && !code.contains(':'))
            .then(|| statement.trim())
            .filter(|_| !dialect::is_in_list(word, "equ defl =")),
    }
}

/// Divides `raw`, the bytes in order of emission, among the rows of the listing.
fn locate_bytes(job: &Job, listing: &[ListingRow], raw: &[u8]) -> Option<(Vec<Segment>, Vec<Row>)> {
    let (mut segments, mut rows) = (Vec::new(), Vec::new());
    let mut offset = 0;
    // The next load address within `DISP`, where the listing shows run addresses.
    let mut displaced_address = None;
    let mut file = ("", None);
    for (index, row) in listing.iter().enumerate() {
        if match_directive(row, "disp phase textarea").is_some() {
            displaced_address.get_or_insert(row.address);
        } else if match_directive(row, "ent dephase unphase").is_some() {
            displaced_address = None;
        }
        let is_binary = match_directive(row, "binary incbin inchob inctrd insert").is_some();
        let length = match row.is_truncated || is_binary {
            true => {
                let next = listing.get(index + 1).map(|next| next.address);
                next.map_or(raw.len().saturating_sub(offset), |next| {
                    next.wrapping_sub(row.address).into()
                })
            }
            false => row.bytes.len(),
        };
        // The raw file omits the zeros of a final `DS`.
        let mut bytes = raw[offset.min(raw.len())..raw.len().min(offset + length)].to_vec();
        bytes.resize(length, 0);
        let load_address = displaced_address.unwrap_or(row.address);
        if !bytes.starts_with(&row.bytes) || usize::from(load_address) + length > 0x1_0000 {
            return None;
        }
        offset += length;
        displaced_address = displaced_address.map(|address| address.wrapping_add(length as u16));
        if length == 0 {
            continue;
        }
        if file.0 != row.file {
            file = (row.file, job.staging.find_index(row.file));
        }
        rows.extend(file.1.map(|file| Row {
            file,
            line: row.line,
            address: row.address,
            load_address: Some(load_address),
            length,
        }));
        segments.push(Segment {
            bank: None,
            load_address,
            run_address: row.address,
            bytes,
        });
    }
    (offset >= raw.len()).then_some((segments, rows))
}

fn find_device(listing: &[ListingRow]) -> Result<Option<Device>> {
    let name =
        (listing.iter().rev()).find_map(|row| match_directive(row, "device")?.split(',').next());
    let device = name.map(|name| Device {
        name: name.trim().to_uppercase(),
        segments: Vec::new(),
    });
    let changes_page = |row: &ListingRow| {
        match_directive(row, "mmu page").is_some()
            || match_directive(row, "org").is_some_and(|operands| operands.contains(','))
    };
    // Any other device is rejected by its name.
    let is_loadable = |device: &Device| device.check("".as_ref(), None).is_ok();
    if device.as_ref().is_some_and(is_loadable) && listing.iter().any(changes_page) {
        return Err(create_unsupported("the source selects memory banks"));
    }
    Ok(device)
}

/// The operand of `END`, or else that of `SAVESNA`.
fn find_entry(listing: &[ListingRow], debug: &DebugInfo) -> Result<Option<u16>> {
    let end = (listing.iter()).find_map(|row| match_directive(row, "end"));
    let snapshot =
        (listing.iter()).find_map(|row| match_directive(row, "savesna")?.rsplit_once(','));
    let operand = end.filter(|operand| !operand.is_empty());
    let Some(operand) = operand.or(snapshot.map(|(_, operand)| operand)) else {
        return Ok(None);
    };
    let mut symbols = Symbols::default();
    debug.define_symbols(&mut symbols);
    let reason = format!("the start address `{operand}` is not a sum of symbols and numbers");
    (symbols.address(operand.trim()).map(Some)).map_err(|_| create_unsupported(&reason))
}
