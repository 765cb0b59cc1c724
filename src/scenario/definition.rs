//! A loaded scenario and its checks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;

use beamcheck_machines::Cycles;
use beamcheck_sound::list_voices;

use super::context::Context;
use super::declaration::{CheckDeclaration, Kind, list_declarations};
use super::explore::ExploreCheck;
use super::goldens::Goldens;
use super::node::Node;
use super::proof::{ProofCheck, ReferenceScenario};
use super::sound_goldens::SoundGoldens;
use super::step::{Step, flatten};
use super::{build, instrumentation, names};
use crate::hazards;
use crate::profile::Budget;
use crate::session::{DEFAULT_LIMIT, MAX_CYCLES};
use crate::{Files, Program, Result, Session, TextFile};

/// A scenario whose program has been built and whose every name has been resolved.
#[derive(Debug)]
pub struct Scenario {
    pub(super) files: Files,
    pub(super) file: TextFile,
    pub(super) program: Program,
    /// The steps that come before every check.
    pub(super) setup: Vec<Step>,
    pub(super) checks: Vec<Check>,
    pub(super) goldens: Goldens,
    /// The number of `sounded` variables.
    pub(super) voice_count: usize,
}

/// A test, one case of a test, a proof or an exploration.
#[derive(Debug)]
pub struct Check {
    pub(super) name: String,
    pub(super) steps: Vec<Step>,
    /// The proof, which starts from the state after the steps.
    pub(super) proof: Option<ProofCheck>,
    /// The exploration, which does so too.
    pub(super) explore: Option<ExploreCheck>,
    /// The hazards that do not fail it.
    pub(super) allowed: Vec<hazards::Allowance>,
    pub(super) budget: Budget,
}

impl ReferenceScenario for Scenario {
    fn start_program(&self) -> Session {
        self.program.start()
    }

    fn start_proof(&self, name: &str) -> Result<Session> {
        Ok(self.proof(name)?.0)
    }
}

impl Check {
    /// Its name, which is unique in the scenario.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the stored goldens that its own steps need.
    pub(super) fn golden_names(&self) -> impl Iterator<Item = &str> {
        flatten(&self.steps)
            .into_iter()
            .filter_map(Step::golden_name)
    }
}

/// The context of the steps of the scenario `root`, whose file is in `directory`.
pub(super) fn create_context<'a>(
    root: &'a Node,
    program: &'a Program,
    files: Files,
    directory: &'a Path,
) -> Result<Context<'a>> {
    let limit = root.optional("limit", |limit| limit.count(MAX_CYCLES.0))?;
    let mut voices = list_voices(&program.machine().list_sound_chips());
    // Only a scenario that asks pays for the variables.
    voices.retain(|_| root.source_span.file().text().contains(".sounded"));
    Ok(Context {
        program,
        files,
        directory,
        named: root.get("steps"),
        limit: limit.map_or(DEFAULT_LIMIT, Cycles),
        step_count: Cell::new(0),
        variables: RefCell::new(
            voices
                .iter()
                .map(|voice| voice.to_variable_name())
                .collect(),
        ),
        voice_count: voices.len(),
    })
}

impl Scenario {
    /// Reads a scenario, runs its `build` command if it has one, and loads its program.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_from(Files::Disk, path.as_ref())
    }

    /// Like [`load`](Self::load), but reads from `files`.
    pub fn load_from(files: Files, path: &Path) -> Result<Self> {
        let file = files.read_text(path)?;
        Self::from_tree(files, &file, &Node::parse(&file)?)
    }

    /// The scenario whose keys are `root`, which comes from `file`.
    fn from_tree(files: Files, file: &TextFile, root: &Node) -> Result<Self> {
        let path = file.path();
        let load_other = |root: &Node| {
            Ok(Box::new(Self::from_tree(files, file, root)?) as Box<dyn ReferenceScenario>)
        };
        let declarations = list_declarations(root)?;
        let program = build::load_program(root, path, files)?;
        let directory = path.with_file_name("");
        let context = create_context(root, &program, files, &directory)?;
        let setup = context.parse_steps(root.get("setup"), None)?;
        let setup_variable_count = context.variables.borrow().len();
        let check = |CheckDeclaration { name, table, kind }| {
            context
                .variables
                .borrow_mut()
                .truncate(setup_variable_count);
            let allowed = [
                instrumentation::parse_allowances(root, &program)?,
                instrumentation::parse_allowances(table, &program)?,
            ]
            .concat();
            let budget = instrumentation::parse_budget(table, &program)?;
            let (steps, proof) = match kind {
                Kind::Test { case } => (context.parse_test_steps(table, case)?, None),
                Kind::Explore => (context.parse_steps(table.get("steps"), None)?, None),
                Kind::Proof => (
                    context.parse_steps(table.get("steps"), None)?,
                    Some(ProofCheck::read(
                        table,
                        root,
                        &allowed,
                        &program,
                        &load_other,
                    )?),
                ),
            };
            let explore = matches!(kind, Kind::Explore)
                .then(|| ExploreCheck::read(table, &allowed, &context))
                .transpose()?;
            if steps.is_empty() && proof.is_none() && explore.is_none() {
                return Err(table.require("steps")?.error("this test has no steps"));
            }
            names::reject_ambiguous_names(flatten(&setup).into_iter().chain(flatten(&steps)))?;
            Ok(Check {
                name,
                steps,
                proof,
                explore,
                allowed,
                budget,
            })
        };
        let checks: Vec<_> = declarations.into_iter().map(check).collect::<Result<_>>()?;
        let lists = checks.iter().map(|check| &check.steps[..]);
        names::reject_shared_screenshots(lists.chain([&setup[..]]))?;
        Ok(Self {
            goldens: Goldens::read(files, path)?,
            voice_count: context.voice_count,
            files,
            file: file.clone(),
            program,
            setup,
            checks,
        })
    }

    /// The names of the checks in a scenario, found without building its program.
    pub(super) fn list_check_names(files: Files, path: &Path) -> Result<Vec<String>> {
        let root = Node::parse(&files.read_text(path)?)?;
        Ok(list_declarations(&root)?
            .into_iter()
            .map(|declaration| declaration.name)
            .collect())
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The program that it tests.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Its checks, in the order in which they are written.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    pub(super) fn sound_goldens(&self) -> SoundGoldens {
        SoundGoldens {
            files: self.files,
            directory: self.goldens.directory().into(),
        }
    }

    /// Every step of the set-up and of the checks.
    pub(super) fn list_steps(&self) -> impl Iterator<Item = &Step> {
        let lists = self.checks.iter().map(|check| &check.steps[..]);
        lists.chain([&self.setup[..]]).flat_map(flatten)
    }

    /// The names of the stored goldens that its steps need.
    pub(super) fn golden_names(&self) -> BTreeSet<&str> {
        self.list_steps().filter_map(Step::golden_name).collect()
    }
}
