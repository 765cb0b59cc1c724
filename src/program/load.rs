//! From a file to a booted program: which machine it is for, and what it contains.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use beamcheck_machines::{BankSegment, CpuKind, Image, MODELS, Model};

use super::assembly::{Assembler, Request};
use super::debug::DebugInfo;
use super::dialect::{self, Dialect};
use super::formats::intel_hex;
use super::layout::{CompilationUnit, Layout};
use super::options::ProgramOptions;
use super::symbols::Symbols;
use super::{Loaded, Program, symbol_file};
use crate::{Error, Result, TextFile};

/// The extensions of files that are assembled. A `.z80` is a snapshot unless it is text.
const SOURCE_EXTENSIONS: &[&str] = &[
    "asm", "s", "a", "a65", "a80", "acme", "src", "z80s", "6502", "txt",
];
/// The extensions of files that are plain bytes.
const RAW_EXTENSIONS: &[&str] = &["bin", "raw", "rom", "obj", "o", "out", "cim", ""];

/// What a program's files contain, before it is booted.
#[derive(Default)]
struct Contents {
    bytes: Vec<u8>,
    /// `None` where the file's format or the machine decides.
    origin: Option<u16>,
    entry: Option<u16>,
    assembler: Option<Assembler>,
    symbols: Symbols,
    labels: BTreeSet<String>,
    label_banks: BTreeMap<String, u16>,
    bank_segments: Vec<BankSegment>,
    units: Vec<CompilationUnit>,
}

impl Program {
    /// Loads a source or a binary for the machine with this name.
    pub fn open(machine: &str, path: impl AsRef<Path>) -> Result<Self> {
        Self::load(path, &ProgramOptions::for_machine(machine)?)
    }

    /// Assembles source text for the machine with this name.
    pub fn assemble(machine: &str, source: &str) -> Result<Self> {
        Self::assemble_with(source, &ProgramOptions::for_machine(machine)?)
    }

    /// Assembles source text.
    pub fn assemble_with(source: &str, options: &ProgramOptions) -> Result<Self> {
        from_source("source.asm".as_ref(), source.as_bytes(), options)
    }

    /// Loads a source or a binary.
    pub fn load(path: impl AsRef<Path>, options: &ProgramOptions) -> Result<Self> {
        let path = path.as_ref();
        let extension = get_extension(path);
        let bytes = options.files.read(path)?.into_owned();
        if SOURCE_EXTENSIONS.contains(&extension.as_str())
            || options.dialect.is_some()
            || extension == "z80" && !bytes.is_empty() && !bytes.contains(&0)
        {
            return from_source(path, &bytes, options);
        }
        Self::from_binary(path, bytes, options)
    }

    /// Loads the `bytes` of a binary file. The extension of `path` gives its format.
    pub fn from_binary(
        path: impl AsRef<Path>,
        bytes: Vec<u8>,
        options: &ProgramOptions,
    ) -> Result<Self> {
        let path = path.as_ref();
        let extension = get_extension(path);
        if intel_hex::EXTENSIONS.contains(&extension.as_str()) {
            return from_intel_hex(&TextFile::new(path, &bytes), options);
        }
        let is_raw = options.origin.is_some() || RAW_EXTENSIONS.contains(&extension.as_str());
        let candidate_models =
            filter_models(|model| is_raw || model.extensions.contains(&extension.as_str()));
        if candidate_models.is_empty() && extension == "toml" {
            let path = path.display();
            return Err(Error::new(format!("{path} is not a program"))
                .help(format!("`beamcheck test {path}` runs a scenario")));
        }
        if candidate_models.is_empty() {
            let formats = (options.machine.as_ref()).map_or(MODELS, std::slice::from_ref);
            let mut formats: Vec<_> = formats
                .iter()
                .flat_map(|model| model.extensions)
                .copied()
                .collect();
            formats.extend(["asm", "bin", "ihx"]);
            formats.sort_unstable();
            formats.dedup();
            return Err(Error::new(format!("{} is not in a known format", path.display()))
                .note(format!("the formats are .{}", formats.join(", .")))
                .help("with `--dialect` any file is a source, and with `--origin` it is raw bytes"));
        }
        reject_source_options(path, options)?;
        if (MODELS.iter()).any(|model| model.extensions.contains(&extension.as_str())) {
            reject_origin(path, options)?;
        }
        let contents = Contents {
            bytes,
            origin: options.origin,
            ..Contents::default()
        };
        boot(path, &candidate_models, contents, options)
    }
}

fn from_intel_hex(file: &TextFile, options: &ProgramOptions) -> Result<Program> {
    reject_source_options(file.path(), options)?;
    reject_origin(file.path(), options)?;
    let image = intel_hex::parse(file)?;
    let contents = Contents {
        bytes: image.bytes,
        origin: Some(image.origin),
        entry: image.entry,
        ..Contents::default()
    };
    boot(file.path(), MODELS, contents, options)
}

fn reject_origin(path: &Path, options: &ProgramOptions) -> Result<()> {
    if options.origin.is_none() {
        return Ok(());
    }
    let path = path.display();
    Err(Error::new(format!(
        "the option `origin` does not apply to {path}, whose format has its own address"
    ))
    .help("to load the file as raw bytes, give it the extension .bin"))
}

fn reject_source_options(path: &Path, options: &ProgramOptions) -> Result<()> {
    let given_options = [
        ("`defines` (-D)", !options.defines.is_empty()),
        ("`include` (-I)", !options.include.is_empty()),
        ("`dialect`", options.dialect.is_some()),
    ];
    let Some((name, _)) = given_options.into_iter().find(|&(_, is_given)| is_given) else {
        return Ok(());
    };
    let path = path.display();
    Err(Error::new(format!(
        "the option {name} does not apply to {path}, which is not a source"
    ))
    .help("give it to the assembler that builds the file, or name the source instead"))
}

fn from_source(path: &Path, source: &[u8], options: &ProgramOptions) -> Result<Program> {
    let main = TextFile::new(path, source);
    let text = main.text();
    if text.contains('\0') {
        let message = format!("{} is not a text file", path.display());
        return Err(Error::new(message).help("if it is text, save it as UTF-8"));
    }
    if options.origin.is_some() {
        let path = path.display();
        return Err(Error::new(format!(
            "the option `origin` does not apply to {path}, which is a source"
        ))
        .help("set the address in the source, with `org` or `* =`"));
    }
    let cpu = (options.dialect.map(Dialect::cpu)).or_else(|| dialect::detect_cpu(text));
    let mut candidate_models = filter_models(|model| cpu.is_none_or(|cpu| cpu == model.cpu));
    let cpu: CpuKind = match options.machine {
        Some(model) => require_candidate(path, model, &candidate_models)?.cpu,
        None => cpu.ok_or_else(|| describe_ambiguous_machine(path, &candidate_models))?,
    };
    let request = Request {
        main: &main,
        source,
        defines: &options.defines,
        include: &options.include,
        files: options.files,
    };
    let assembly = request.assemble(match &options.dialect {
        Some(dialect) => std::slice::from_ref(dialect),
        None => dialect::candidates(cpu, text),
    })?;
    if let Some(device) = &assembly.device {
        device.check(path, options.machine)?;
        if let Some(model) = device.model().filter(|_| options.machine.is_none()) {
            candidate_models = vec![model];
        }
    }
    let mut contents = Contents {
        assembler: Some(assembly.assembler),
        bytes: assembly.bytes,
        origin: Some(assembly.origin),
        entry: assembly.entry,
        ..Contents::default()
    };
    if let Some(((origin, bytes), segments)) =
        assembly.device.and_then(|device| device.split_banks())
    {
        (contents.origin, contents.bytes, contents.bank_segments) = (Some(origin), bytes, segments);
    }
    contents.add(&assembly.debug, path, |path| request.read_source(path));
    // To sjasmplus a define is text and not a symbol, but scenarios may name it in any dialect.
    for (name, value) in &options.defines {
        if contents.symbols.names().all(|known| known != name) {
            contents.symbols.define(name, *value);
        }
    }
    boot(path, &candidate_models, contents, options)
}

/// Boots a program on the machine that the options name, or else on the candidate that recognises it.
fn boot(
    path: &Path,
    candidate_models: &[&'static Model],
    mut contents: Contents,
    options: &ProgramOptions,
) -> Result<Program> {
    let files = options
        .symbols
        .iter()
        .map(|path| options.files.read_text(path));
    let mut files = files.collect::<Result<Vec<_>>>()?;
    files.sort_by_key(symbol_file::is_listing);
    for file in files {
        let debug = symbol_file::read(&file, &contents.symbols)?;
        contents.add(&debug, path, |name| {
            symbol_file::read_source(&file, name, options.files)
        });
    }
    let entry = options.entry.as_ref();
    let entry = (entry.map(|entry| contents.symbols.address(entry))).transpose()?;
    contents.entry = entry.or(contents.entry);

    let extension = get_extension(path);
    let image = contents.image(&extension);
    let model = match (options.machine, candidate_models) {
        (Some(model), _) => require_candidate(path, model, candidate_models)?,
        (None, &[only]) => only,
        (None, _) => (candidate_models
            .iter()
            .find(|model| (model.recognises)(image)))
        .ok_or_else(|| describe_ambiguous_machine(path, candidate_models))?,
    };
    let mut boot_options = options.boot_options(model)?;
    boot_options
        .bank_segments
        .clone_from(&contents.bank_segments);
    let mut boot_result = (model.boot)(image, &boot_options).map_err(|cause| {
        Error::new(format!(
            "cannot load {} on {}: {cause}",
            path.display(),
            model.name
        ))
    })?;
    if let Some(entry) = entry {
        let mut cpu = boot_result.machine.cpu();
        cpu.set_pc(entry);
        boot_result.machine.set_cpu(cpu);
    }
    let layout = Layout {
        boot_result: &boot_result,
        file_bytes: &contents.bytes,
        label_banks: &contents.label_banks,
    };
    let (lines, overlays) = layout.assign_lines(contents.units);
    layout.assign_labels(&mut contents.symbols, &contents.labels, &lines);
    let program = Program(Arc::new(Loaded {
        path: path.into(),
        model,
        bytes: contents.bytes,
        origin: contents.origin,
        assembler: contents.assembler,
        symbols: contents.symbols,
        lines,
        overlays,
        boot_options,
        boot_result,
        references: OnceLock::new(),
    }));
    if let Some(entry) = &options.entry {
        program.require_mapped(program.machine(), program.locate(entry)?, "start at")?;
    }
    Ok(program)
}

impl Contents {
    fn add(
        &mut self,
        debug: &DebugInfo,
        program_path: &Path,
        read: impl Fn(&Path) -> Option<TextFile>,
    ) {
        debug.define_symbols(&mut self.symbols);
        self.labels.extend(debug.labels.iter().cloned());
        self.label_banks.extend(debug.label_banks.clone());
        self.units.push(CompilationUnit {
            lines: debug.read_lines(read),
            program_file: (debug.files.iter())
                .position(|file| file.file_name() == program_path.file_name()),
        });
    }

    fn image<'a>(&'a self, extension: &'a str) -> Image<'a> {
        let (bytes, entry) = (&self.bytes[..], self.entry);
        match self.origin {
            Some(origin) => Image::Memory {
                origin,
                bytes,
                entry,
            },
            None => Image::File { extension, bytes },
        }
    }
}

fn get_extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

fn filter_models(predicate: impl Fn(&Model) -> bool) -> Vec<&'static Model> {
    MODELS
        .iter()
        .copied()
        .filter(|model| predicate(model))
        .collect()
}

fn names(candidate_models: &[&Model]) -> String {
    let names: Vec<_> = candidate_models.iter().map(|model| model.name).collect();
    names.join(", ")
}

fn require_candidate(
    path: &Path,
    model: &'static Model,
    candidate_models: &[&Model],
) -> Result<&'static Model> {
    if candidate_models
        .iter()
        .any(|candidate| candidate.name == model.name)
    {
        return Ok(model);
    }
    Err(Error::new(format!(
        "{} is not a program for {}",
        path.display(),
        model.name
    ))
    .help(format!(
        "the machines that it suits are: {}",
        names(candidate_models)
    )))
}

fn describe_ambiguous_machine(path: &Path, candidate_models: &[&Model]) -> Error {
    Error::new(format!("which machine is {} for?", path.display())).help(format!(
        "give `--machine`, or `machine` in a scenario: {}",
        names(candidate_models)
    ))
}
