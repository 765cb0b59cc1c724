//! Lists the checks in a scenario's TOML, without building its program.

use std::collections::HashSet;

use super::node::{Node, substitute_text};
use super::{build, explore, proof};
use crate::Result;

pub(super) const FIELDS: [&str; 7] = [
    "allow", "limit", "setup", "steps", "test", "proof", "explore",
];
pub(super) const TEST_FIELDS: [&str; 6] = ["name", "steps", "cases", "allow", "budget", "always"];

/// A check's name and TOML table.
pub(super) struct CheckDeclaration<'a> {
    pub name: String,
    pub table: &'a Node,
    pub kind: Kind<'a>,
}

pub(super) enum Kind<'a> {
    Test { case: Option<&'a Node> },
    Proof,
    Explore,
}

pub(super) fn list_declarations(root: &Node) -> Result<Vec<CheckDeclaration<'_>>> {
    let fields = Vec::from_iter(build::list_fields().chain(FIELDS));
    root.reject_unknown_keys(&fields)?;
    // In TOML, every key after a table header belongs to that table.
    let reject_top_level_keys = |table: &Node, own_keys: &[&str]| {
        let mut names = fields.iter().filter(|name| !own_keys.contains(name));
        match names.find_map(|name| Some((name, table.get(name)?))) {
            Some((name, node)) => Err(node
                .error(format!("`{name}` belongs at the top of the file"))
                .help("move it above the first line in square brackets")),
            None => Ok(()),
        }
    };
    root.optional("steps", |named| {
        reject_top_level_keys(named, &["test", "proof", "explore", "build", "entry"])
    })?;
    let mut declarations = Vec::new();
    for table in root.each("test", Ok)? {
        reject_top_level_keys(table, &TEST_FIELDS)?;
        table.reject_unknown_keys(&TEST_FIELDS)?;
        let name = table.require("name")?.text()?;
        let Some(cases) = table.get("cases") else {
            let (name, kind) = (name.into(), Kind::Test { case: None });
            declarations.push(CheckDeclaration { name, table, kind });
            continue;
        };
        validate_cases(cases)?;
        for case in cases.items() {
            let (name, kind) = (
                format_case_name(name, case)?,
                Kind::Test { case: Some(case) },
            );
            declarations.push(CheckDeclaration { name, table, kind });
        }
    }
    for table in root.each("proof", Ok)? {
        reject_top_level_keys(table, &proof::FIELDS)?;
        table.reject_unknown_keys(&proof::FIELDS)?;
        let (name, kind) = (table.require("name")?.text()?.into(), Kind::Proof);
        declarations.push(CheckDeclaration { name, table, kind });
    }
    for table in root.each("explore", Ok)? {
        reject_top_level_keys(table, explore::FIELDS)?;
        table.reject_unknown_keys(explore::FIELDS)?;
        let (name, kind) = (table.require("name")?.text()?.into(), Kind::Explore);
        declarations.push(CheckDeclaration { name, table, kind });
    }
    if declarations.is_empty() {
        return Err(root
            .error("this scenario checks nothing")
            .help("add a [[test]], a [[proof]] or an [[explore]]"));
    }
    if let Some(unnamed) = declarations
        .iter()
        .find(|declaration| declaration.name.trim().is_empty())
    {
        return Err(unnamed.table.require("name")?.error("this name is empty"));
    }
    let mut seen = HashSet::new();
    if let Some(second) = declarations
        .iter()
        .find(|declaration| !seen.insert(&declaration.name))
    {
        let node = match second.kind {
            Kind::Test { case: Some(case) } => case,
            _ => second.table.require("name")?,
        };
        return Err(node.error(format!("two checks are named `{}`", second.name)));
    }
    Ok(declarations)
}

/// A column that some cases lack, or that nothing uses, would leave a test checking something else.
fn validate_cases(cases: &Node) -> Result<()> {
    let Some(first) = cases.items().first() else {
        return Err(cases.error("this test has no cases"));
    };
    for case in cases.items() {
        for (one, other) in [(first, case), (case, first)] {
            for (column, _) in one.entries()? {
                other.require(column.text()?)?;
            }
        }
    }
    for (column, _) in first.entries()? {
        let name = column.text()?;
        if !(column.source_span.file().text()).contains(&format!("{{{name}}}")) {
            return Err(column
                .error(format!("nothing uses the column `{name}`"))
                .help(format!("write `{{{name}}}` in the test's name or steps")));
        }
    }
    Ok(())
}

/// The test's name with the case's values substituted, or, if it names no column, followed by them all.
fn format_case_name(name: &str, case: &Node) -> Result<String> {
    let columns = case.entries()?.iter();
    let columns = columns.map(|(key, value)| format!("{} = {}", key.to_text(), value.to_text()));
    Ok(match substitute_text(name, case) {
        substituted if substituted != name => substituted,
        _ => format!("{name} ({})", columns.collect::<Vec<_>>().join(", ")),
    })
}
