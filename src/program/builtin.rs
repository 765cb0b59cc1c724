//! The built-in assembler: the crate beamcheck-assembler.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::{env, io};

use beamcheck_assembler::{self as assembler, Content, SymbolKind};

use super::assembly::{Assembler, AssemblerError, Assembly, Request};
use super::debug::{DebugInfo, LineRecord, Storage};
use super::device::Device;
use super::dialect::Dialect;

/// The built-in assembler's result for one dialect.
pub(super) struct Attempt {
    pub dialect: Dialect,
    pub result: Result<assembler::Assembly, AssemblerError>,
    /// The included files that it read, whether or not it succeeded.
    pub included_paths: Vec<PathBuf>,
}

pub(super) fn assemble(request: &Request, dialect: Dialect) -> Attempt {
    let included_paths = RefCell::new(Vec::new());
    let read_file = |path: &Path| {
        if !request.files.exists(path) {
            return Err(io::ErrorKind::NotFound.into());
        }
        included_paths.borrow_mut().push(path.into());
        let bytes = request.files.read(path);
        (bytes.map(Into::into)).map_err(|error| io::Error::other(error.message()))
    };
    let library_directory = env::var_os("ACME").map(PathBuf::from);
    let result = assembler::assemble(&assembler::Request {
        path: request.main.path(),
        defines: request.defines,
        include_directories: request.include,
        library_directory: library_directory.as_deref(),
        files: &read_file,
        ..assembler::Request::new(dialect.into(), request.source)
    });
    let to_error = |error: assembler::Error| AssemblerError {
        kind: error.kind(),
        message: error.message().into(),
        location: (error.location()).map(|(path, line)| (path.into(), line)),
        unknown_word: error.unknown_word().map(Into::into),
    };
    Attempt {
        dialect,
        result: result.map_err(to_error),
        included_paths: included_paths.into_inner(),
    }
}

impl From<Dialect> for assembler::Dialect {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Acme => Self::Acme,
            Dialect::Pasmo => Self::Pasmo,
            Dialect::Sjasmplus => Self::Sjasmplus,
        }
    }
}

impl Assembly {
    pub fn from_built_in(assembly: assembler::Assembly, dialect: Dialect) -> Self {
        let (origin, bytes) = assembly.to_image();
        let mut debug = DebugInfo::default();
        for symbol in assembly.symbols {
            if symbol.kind == SymbolKind::Label {
                debug.labels.insert(symbol.name.clone());
            }
            debug.symbols.push((symbol.name, symbol.value));
        }
        debug.files = assembly.files;
        // Segments and line records hold the same bytes, both in order of emission.
        let device = assembly.device.map(|name| Device {
            name,
            segments: assembly.segments.clone(),
        });
        let has_banks = device.as_ref().is_some_and(Device::has_banks);
        let mut storages = assembly.segments.iter().flat_map(|segment| {
            let addresses = (segment.load_address..=u16::MAX).take(segment.bytes.len());
            addresses.map(|address| match segment.bank.filter(|_| has_banks) {
                Some(bank) => Storage::Bank(bank, address),
                None => Storage::LoadAddress(address.into()),
            })
        });
        for record in &assembly.lines {
            let storage = storages
                .by_ref()
                .take(record.length)
                .reduce(|first, _| first);
            debug.lines.push(LineRecord {
                file: record.file_index,
                line: record.line,
                address: record.run_address,
                storage: storage.unwrap_or(Storage::Unknown),
                length: Some(record.length),
                is_code: Some(record.content == Content::Code),
            });
        }
        Self {
            assembler: Assembler::BuiltIn(dialect),
            origin,
            bytes,
            entry: assembly.entry_point,
            device,
            debug,
        }
    }
}
