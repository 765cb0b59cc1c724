//! The state before one of a test's steps, and the text of a scenario that reaches it.

use super::declaration::{Kind, list_declarations};
use super::definition::{Check, Scenario, create_context};
use super::node::{Node, Value};
use super::runner::{RunOptions, Runner};
use crate::hazards::Allowance;
use crate::profile::Budget;
use crate::{Error, Result, Session};

/// The start of a test, to which more steps can be added.
#[doc(hidden)]
pub struct TestPrefix {
    /// The session after its steps.
    pub session: Session,
    /// The top-level keys of its scenario, as TOML.
    pub header: String,
    /// The test's `cases` line, if a list of steps needs one.
    pub cases: Option<String>,
    /// Its steps, each an inline TOML table.
    pub steps: Vec<String>,
    /// The hazards that `header` allows.
    pub allowed: Vec<Allowance>,
}

impl Scenario {
    /// Runs `setup`, and the steps of the test `name` before that with the `step_number`, from 1. With
    /// no `step_number`, all of them run.
    #[doc(hidden)]
    pub fn run_test_prefix(
        &self,
        name: Option<&str>,
        step_number: Option<usize>,
    ) -> Result<TestPrefix> {
        let root = Node::parse(&self.file)?;
        let declarations = list_declarations(&root)?;
        let tests = || {
            declarations
                .iter()
                .filter_map(|declaration| match declaration.kind {
                    Kind::Test { case } => {
                        Some((declaration.name.as_str(), declaration.table, case))
                    }
                    _ => None,
                })
        };
        let (mut nodes, mut case) = (&[][..], None);
        if let Some(name) = name {
            let table;
            (_, table, case) = (tests().find(|test| test.0 == name))
                .ok_or_else(|| Error::unknown("test", name, tests().map(|test| test.0)))?;
            let list = table.require("steps")?;
            let count = list.items().len();
            let index = step_number.map_or(Some(count), |number| number.checked_sub(1));
            nodes = (index.and_then(|index| list.items().get(..index))).ok_or_else(|| {
                list.error(format!("the step number must be from 1 to {}", count + 1))
            })?;
        }
        let directory = self.path().with_file_name("");
        let context = create_context(&root, &self.program, self.files, &directory)?;
        context.parse_steps(root.get("setup"), None)?;
        let steps = nodes
            .iter()
            .map(|node| context.parse_steps(Some(node), case));
        let check = Check {
            name: String::new(),
            steps: steps.collect::<Result<Vec<_>>>()?.concat(),
            proof: None,
            explore: None,
            allowed: super::instrumentation::parse_allowances(&root, &self.program)?,
            budget: Budget::default(),
        };
        let session = Runner::new(self, &RunOptions::default()).run_to_proof_start(&check)?;
        let format = |node: &Node| self.inline_goldens(node).to_toml();
        let entries = root
            .entries()?
            .iter()
            .map(|(key, value)| (key.to_text(), value));
        let entries =
            entries.filter(|(key, _)| !["test", "proof", "explore"].contains(&key.as_str()));
        let header =
            String::from_iter(entries.map(|(key, value)| format!("{key} = {}\n", format(value))));
        Ok(TestPrefix {
            session,
            cases: case.and_then(|case| format_used_columns(case, &header)),
            header,
            steps: Vec::from_iter(
                nodes
                    .iter()
                    .map(|node| format(&case.map_or(node.clone(), |case| node.substitute(case)))),
            ),
            allowed: check.allowed,
        })
    }

    /// A copy of `node` in which each step has the hash of its stored golden, which another scenario
    /// could not find.
    fn inline_goldens(&self, node: &Node) -> Node {
        let create_text = |text: String| Node {
            value: Value::Text(text),
            source_span: node.source_span.clone(),
        };
        let value = match &node.value {
            Value::List(items) => Value::List(Vec::from_iter(
                items.iter().map(|item| self.inline_goldens(item)),
            )),
            Value::Table(entries) => {
                let name = node.get("frame").filter(|_| node.get("sha256").is_none());
                let golden = name.and_then(|name| self.goldens.get(name.text().ok()?));
                let hash = golden.map(|golden| {
                    (
                        create_text("sha256".into()),
                        create_text(golden.sha256.to_string()),
                    )
                });
                let entries = entries
                    .iter()
                    .map(|(key, value)| (key.clone(), self.inline_goldens(value)));
                Value::Table(entries.chain(hash).collect())
            }
            other => other.clone(),
        };
        Node {
            value,
            ..create_text(String::new())
        }
    }
}

/// A `cases` line with those columns of `case` that `text` uses.
fn format_used_columns(case: &Node, text: &str) -> Option<String> {
    let mut entries = case.entries().ok()?.to_vec();
    entries.retain(|(column, _)| text.contains(&format!("{{{}}}", column.to_text())));
    let case = Node {
        value: Value::Table(Some(entries).filter(|entries| !entries.is_empty())?),
        source_span: case.source_span.clone(),
    };
    Some(format!("cases = [{}]\n", case.to_toml()))
}
