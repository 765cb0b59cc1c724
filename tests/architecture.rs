//! Checks the layering rules of docs/architecture.md against the sources.
//!
//! The scan is lexical: it follows paths and re-exports, but not method calls or glob imports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::iter::Peekable;
use std::path::{Path, PathBuf};

/// The files in `src`, outside `proof`, that may name a CPU's kind.
const CPU_KIND_EXCEPTIONS: &[&str] = &[
    // Each assembler dialect is the source syntax of one CPU.
    "program/dialect.rs",
    // Its expressions name the Z80's registers.
    "expression/lower/tests.rs",
];

/// The segments of a path. A module's path starts below the crate root.
type ItemPath = Vec<String>;

/// The paths in one module's source.
#[derive(Default)]
struct Module {
    paths: Vec<ItemPath>,
    /// The path behind each name that a `use` binds.
    bindings: BTreeMap<String, ItemPath>,
}

#[derive(Default)]
struct Crate(BTreeMap<ItemPath, Module>);

/// Splits `source` into identifiers, `::` and punctuation, without comments and literals.
fn tokenize(source: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let find_end = |start: usize, delimiter: &str| {
            (rest[start..].find(delimiter))
                .map_or(rest.len(), |index| start + index + delimiter.len())
        };
        let raw_body = rest.strip_prefix('r').or(rest.strip_prefix("br"));
        let raw_start = raw_body.and_then(|body| {
            let text = body.trim_start_matches('#').strip_prefix('"')?;
            Some((rest.len() - text.len(), body.len() - text.len() - 1))
        });
        let length = if rest.starts_with("//") {
            find_end(2, "\n")
        } else if rest.starts_with("/*") {
            find_end(2, "*/")
        } else if let Some((start, hash_count)) = raw_start {
            find_end(start, &format!("\"{}", "#".repeat(hash_count)))
        } else if first == '"' {
            let mut end = 1;
            while rest.as_bytes()[end] != b'"' {
                end += 1 + usize::from(rest.as_bytes()[end] == b'\\');
            }
            end + 1
        } else if rest.starts_with("'\\") {
            find_end(3, "'")
        } else if first == '\'' && rest.chars().nth(2) == Some('\'') {
            find_end(1, "'")
        } else {
            let length = match rest.find(|c| !is_word(c)).unwrap_or(rest.len()) {
                0 if rest.starts_with("::") => 2,
                0 => first.len_utf8(),
                length => length,
            };
            tokens.push(&rest[..length]);
            length
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

impl Module {
    /// Records the path or `use` tree that starts with `path` and continues in `tokens`.
    fn parse_path<'a>(
        &mut self,
        mut path: ItemPath,
        tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
        is_use: bool,
    ) {
        while tokens.next_if_eq(&"::").is_some() {
            if tokens.next_if_eq(&"{").is_none() {
                path.extend(tokens.next().map(String::from));
                continue;
            }
            while let Some(token) = tokens.next().filter(|&token| token != "}") {
                match token {
                    "," => {}
                    "self" => self.parse_path(path.clone(), tokens, is_use),
                    _ => self.parse_path([&path[..], &[token.into()]].concat(), tokens, is_use),
                }
            }
            return;
        }
        if is_use {
            let alias = tokens.next_if_eq(&"as").and_then(|_| tokens.next());
            let name = alias.unwrap_or(&path[path.len() - 1]);
            self.bindings.insert(name.into(), path.clone());
        }
        self.paths.push(path);
    }
}

impl Crate {
    fn read(source_directory: &Path) -> Self {
        let mut result = Self::default();
        for (path, source) in read_sources(source_directory) {
            let path = path.with_extension("");
            let mut module = Vec::from_iter(path.iter().map(|name| name.display().to_string()));
            module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
            result.add_source(module, &source);
        }
        result
    }

    fn add_source(&mut self, mut module_path: ItemPath, source: &str) {
        let mut tokens = tokenize(source).into_iter().peekable();
        // For each open brace, whether it starts an inline module.
        let mut braces = Vec::new();
        self.0.entry(module_path.clone()).or_default();
        while let Some(token) = tokens.next() {
            let module = self.0.entry(module_path.clone()).or_default();
            match token {
                "mod" => {
                    let name = tokens.next().map(String::from);
                    if tokens.next_if_eq(&"{").is_some() {
                        module_path.extend(name);
                        braces.push(true);
                    }
                }
                "{" => braces.push(false),
                "}" => {
                    let is_module = braces.pop() == Some(true);
                    module_path.pop_if(|_| is_module);
                }
                "use" => {
                    let first = Vec::from_iter(tokens.next().map(String::from));
                    module.parse_path(first, &mut tokens, true);
                }
                _ if tokens.peek() == Some(&"::") => {
                    module.parse_path(vec![token.into()], &mut tokens, false);
                }
                _ => {}
            }
        }
    }

    /// The module that defines the item at `path`, as written in `module`. For an item of another
    /// crate, it is the module that imports it.
    fn resolve(&self, module: &[String], path: &[String]) -> ItemPath {
        let Some((name, rest)) = path.split_first() else {
            return module.into();
        };
        let child = [module, &path[..1]].concat();
        match name.as_str() {
            "crate" => self.resolve(&[], rest),
            "self" => self.resolve(module, rest),
            "super" => self.resolve(&module[..module.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            _ => match self.0[module].bindings.get(name) {
                Some(target) if target[0] != *name => {
                    self.resolve(module, &[target, rest].concat())
                }
                _ => module.into(),
            },
        }
    }

    /// Describes each import between sibling modules that is part of a cycle. A module counts with
    /// all its descendants.
    fn find_cyclic_imports(&self) -> Vec<String> {
        let mut edges = BTreeMap::new();
        for (importer, module) in &self.0 {
            for path in &module.paths {
                let target = self.resolve(importer, path);
                let Some(depth) = importer.iter().zip(&target).position(|(a, b)| a != b) else {
                    continue;
                };
                if importer[0] != "proof" && target[0] != "proof" {
                    let edge = (importer[..=depth].join("::"), target[..=depth].join("::"));
                    let example = || format!("{} uses {}", importer.join("::"), path.join("::"));
                    edges.entry(edge).or_insert_with(example);
                }
            }
        }
        let is_reachable = |start: &String, goal: &String| {
            let (mut pending, mut visited) = (vec![start], BTreeSet::new());
            while let Some(node) = pending.pop() {
                let successors = edges.keys().filter(|(from, _)| from == node);
                pending.extend(
                    successors
                        .map(|(_, to)| to)
                        .filter(|&to| visited.insert(to)),
                );
            }
            visited.contains(goal)
        };
        (edges.iter())
            .filter(|((from, to), _)| is_reachable(to, from))
            .map(|((from, to), example)| format!("{from} -> {to} ({example})"))
            .collect()
    }
}

/// Every Rust file under `directory`: its relative path and its text.
fn read_sources(directory: &Path) -> Vec<(PathBuf, String)> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), PathBuf::from(entry.file_name()));
        if path.is_dir() {
            let nested = read_sources(&path).into_iter();
            sources.extend(nested.map(|(path, source)| (name.join(path), source)));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    sources
}

fn repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn sibling_modules_have_no_import_cycles() {
    let cores = fs::read_dir(repository_root().join("cores")).unwrap();
    let cores = cores.map(|entry| entry.unwrap().path());
    let mut violations = Vec::new();
    for package in cores.chain([repository_root().into()]) {
        let imports = Crate::read(&package.join("src")).find_cyclic_imports();
        let name = package.strip_prefix(repository_root()).unwrap().join("src");
        violations.extend((imports.iter()).map(|import| format!("{}: {import}", name.display())));
    }
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn scanner_finds_a_cycle_through_a_re_export() {
    let find_cycles = |last_module: &str| {
        let source = format!(
            "pub use a::{{Alpha as Renamed}};
            mod a {{ use crate::{{b::{{self, Beta}}, Other}}; }}
            mod b {{ mod inner {{ fn f() {{ let _ = '\"'; super::super::c::g(); }} }} }}
            mod c {{ {last_module} }}"
        );
        let mut scanned = Crate::default();
        scanned.add_source(Vec::new(), &source);
        scanned.find_cyclic_imports().len()
    };
    assert_eq!(find_cycles("use crate::Renamed;"), 3);
    assert_eq!(find_cycles("\"crate::Renamed\" /* crate::a */"), 0);
}

#[test]
fn only_listed_files_name_a_cpu_kind() {
    let names_cpu_kind = |source: &str| {
        let tokens = tokenize(source);
        (tokens.windows(3)).any(|path| {
            matches!(
                path,
                ["Cpu" | "CpuKind", "::", "Z80" | "Mos6502" | "*" | "{"]
            )
        })
    };
    let actual: BTreeSet<_> = (read_sources(&repository_root().join("src")).into_iter())
        .filter(|(path, _)| !path.starts_with("proof"))
        .filter_map(|(path, source)| names_cpu_kind(&source).then_some(path))
        .collect();
    let expected = BTreeSet::from_iter(CPU_KIND_EXCEPTIONS.iter().map(PathBuf::from));
    assert_eq!(actual, expected, "use the CPU facade instead of a match");
}
