//! Debug information as any assembler or symbol file gives it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::dialect;
use super::lines::SourceLine;
use super::mapped_address::Bank;
use super::symbols::Symbols;
use crate::TextFile;

#[derive(Default)]
pub(super) struct DebugInfo {
    /// A name can occur more than once.
    pub symbols: Vec<(String, i64)>,
    /// The symbols that name addresses in the program, if the format tells them from constants.
    pub labels: BTreeSet<String>,
    /// The RAM bank of each label whose format gives one.
    pub label_banks: BTreeMap<String, u16>,
    /// The source files, and the output files that [`Storage::File`] names.
    pub files: Vec<PathBuf>,
    pub lines: Vec<LineRecord>,
    /// The results of [`intern_file`](Self::intern_file) so far.
    pub file_indices: HashMap<PathBuf, usize>,
}

/// The bytes that a line of one of the files emitted.
pub(super) struct LineRecord {
    pub file: usize,
    pub line: usize,
    /// The run address.
    pub address: u16,
    pub storage: Storage,
    /// `None` if they extend to the next line's.
    pub length: Option<usize>,
    /// `None` if it must be inferred from the line's text.
    pub is_code: Option<bool>,
}

/// Where a line's bytes are stored, which is not where they run if they are banked or relocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Storage {
    Unknown,
    /// The assembler's location counter for output. In a banked cartridge it can exceed `$FFFF`.
    LoadAddress(u32),
    /// A RAM bank's number, and the location counter for output.
    Bank(u16, u16),
    /// An index into [`DebugInfo::files`], and an offset into that output file.
    File(usize, u32),
}

impl Storage {
    /// The output file, if there is one, and the position in the output.
    pub fn position(self) -> Option<(Option<usize>, i64)> {
        match self {
            Self::Unknown => None,
            Self::LoadAddress(address) => Some((None, address.into())),
            Self::Bank(bank, address) => Some((None, i64::from(bank) << 16 | i64::from(address))),
            Self::File(file, offset) => Some((Some(file), offset.into())),
        }
    }
}

impl DebugInfo {
    /// The index of a file, which is added if it is new.
    pub fn intern_file(&mut self, name: &str) -> usize {
        *self.file_indices.entry(name.into()).or_insert_with(|| {
            self.files.push(name.into());
            self.files.len() - 1
        })
    }

    pub fn define_symbols(&self, symbols: &mut Symbols) {
        for (name, value) in &self.symbols {
            symbols.define(name, *value);
        }
    }

    /// Its lines in the source files that `read` can find. Their banks are not yet assigned.
    pub fn read_lines(
        &self,
        read: impl Fn(&Path) -> Option<TextFile>,
    ) -> Vec<(SourceLine, Storage)> {
        let used: BTreeSet<_> = self.lines.iter().map(|record| record.file).collect();
        let files: BTreeMap<_, _> = (used.into_iter())
            .filter_map(|index| Some((index, read(self.files.get(index)?)?)))
            .collect();
        let get_start = |record: &LineRecord| {
            (record.storage.position()).unwrap_or((None, record.address.into()))
        };
        let starts: BTreeSet<_> = self.lines.iter().map(get_start).collect();
        let measure_to_next = |start: (Option<usize>, i64)| {
            let next = starts
                .range(start..)
                .nth(1)
                .filter(|next| next.0 == start.0);
            next.map_or(1, |next| (next.1 - start.1) as usize)
        };
        let lines = self.lines.iter().filter_map(|record| {
            let source_span = files.get(&record.file)?.line(record.line)?;
            let length = (record.length).unwrap_or_else(|| measure_to_next(get_start(record)));
            let line = SourceLine {
                address: record.address,
                length: length.min(0x1_0000 - usize::from(record.address)),
                is_code: (record.is_code).unwrap_or_else(|| !dialect::is_data(source_span.text())),
                source_span,
                bank: Bank::Unknown,
            };
            (length > 0).then_some((line, record.storage))
        });
        lines.collect()
    }
}
