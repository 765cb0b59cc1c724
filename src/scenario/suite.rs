//! Finds scenarios, selects among their checks, and runs them in parallel.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Mutex;

use rayon::prelude::*;

use super::definition::{Check, Scenario};
use super::goldens::{Golden, Goldens};
use super::outcome::{Outcome, ScenarioOutcome};
use super::runner::{RunOptions, Runner};
use super::sound::collect_sounds_to_bless;
use super::step::{Step, flatten};
use crate::{Error, Files, Result};

/// One of N equal partitions of the checks, written `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// K - 1.
    pub fn index(self) -> usize {
        self.index
    }

    /// N.
    pub fn count(self) -> usize {
        self.count
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = || {
            let (number, count) = text.split_once('/')?;
            Some((
                number.parse::<usize>().ok()?.checked_sub(1)?,
                count.parse().ok()?,
            ))
        };
        match numbers() {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("expected K/N, with K from 1 to N"),
        }
    }
}

/// Which checks to run. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Those whose names contain one of these, in any letter case.
    pub filters: Vec<String>,
    /// The shard of the filtered checks to run.
    pub shard: Option<Shard>,
    /// Whether a filter that is a check's whole name matches no longer name.
    pub prefers_whole_names: bool,
}

/// The selected checks of some scenarios.
#[derive(Debug)]
pub struct Suite {
    files: Files,
    /// Each scenario, with the names of its selected checks or the reason that it cannot be read.
    scenarios: Vec<(PathBuf, Result<Vec<String>>)>,
    is_unfiltered: bool,
}

impl Suite {
    /// Finds the scenarios among `paths` and in the directories under them. Finding no check is an error.
    pub fn find(files: Files, paths: &[PathBuf], selection: &Selection) -> Result<Self> {
        let mut found = Vec::new();
        for path in paths {
            match files.list(path)? {
                Some(all) => found.extend(all.into_iter().filter(|path| is_scenario(files, path))),
                None if is_toml(path) => found.push(path.clone()),
                None => {
                    let path = path.display();
                    return Err(Error::new(format!(
                        "{path} is not a scenario, which is a .toml file"
                    ))
                    .help(format!(
                        "if it is a program, `beamcheck init {path}` writes one for it"
                    )));
                }
            }
        }
        found.sort();
        found.dedup();
        if found.is_empty() {
            let paths: Vec<_> = paths
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            return Err(
                Error::new(format!("there is no scenario in {}", paths.join(", ")))
                    .help("`beamcheck init PROGRAM` writes a first one"),
            );
        }
        let names = |path: PathBuf| (path.clone(), Scenario::list_check_names(files, &path));
        let mut scenarios: Vec<_> = found.into_par_iter().map(names).collect();
        let filters: Vec<_> = selection
            .filters
            .iter()
            .map(|text| text.to_lowercase())
            .collect();
        let is_unused = |text: &&String| {
            let matches = |name: &String| name.to_lowercase().contains(&text.to_lowercase());
            (scenarios.iter())
                .all(|(_, names)| names.as_ref().is_ok_and(|names| !names.iter().any(matches)))
        };
        if let Some(text) = selection.filters.iter().find(is_unused) {
            return Err(Error::new(format!("no check's name contains `{text}`")));
        }
        let all_names = scenarios.iter().flat_map(|(_, names)| names).flatten();
        let all_names = Vec::from_iter(all_names.map(|name| name.to_lowercase()));
        let is_match = |name: &String, text: &String| match selection.prefers_whole_names
            && all_names.contains(text)
        {
            true => name == text,
            false => name.contains(text),
        };
        let mut matched = 0;
        for names in scenarios
            .iter_mut()
            .filter_map(|(_, names)| names.as_mut().ok())
        {
            names.retain(|name| {
                let name = name.to_lowercase();
                let matches =
                    filters.is_empty() || filters.iter().any(|text| is_match(&name, text));
                matched += usize::from(matches);
                let is_in_shard = |Shard { index, count }| (matched - 1) % count == index;
                matches && selection.shard.is_none_or(is_in_shard)
            });
        }
        scenarios.retain(|(_, names)| !names.as_ref().is_ok_and(Vec::is_empty));
        if scenarios.is_empty() {
            return Err(Error::new(format!(
                "this shard is empty: there are only {matched} checks"
            )));
        }
        Ok(Self {
            files,
            scenarios,
            is_unfiltered: filters.is_empty() && selection.shard.is_none(),
        })
    }

    /// Each scenario, with the names of its selected checks or the reason that it cannot be read.
    pub fn scenarios(&self) -> &[(PathBuf, Result<Vec<String>>)] {
        &self.scenarios
    }

    /// How many checks are selected.
    pub fn count(&self) -> usize {
        let names = self
            .scenarios
            .iter()
            .filter_map(|(_, names)| names.as_ref().ok());
        names.map(Vec::len).sum()
    }

    /// Runs them all. `on_check_finished` is called after each check, and `on_scenario_finished` for each scenario in order.
    pub fn run(
        &self,
        options: &RunOptions,
        on_check_finished: impl Fn() + Sync,
        on_scenario_finished: impl FnMut(ScenarioOutcome) + Send,
    ) {
        let queue = Mutex::new((0, BTreeMap::new(), on_scenario_finished));
        self.scenarios
            .iter()
            .enumerate()
            .par_bridge()
            .for_each(|(index, (path, names))| {
                let mut outcome = ScenarioOutcome {
                    path: path.clone(),
                    ..ScenarioOutcome::default()
                };
                let run = |names: Vec<_>| {
                    self.run_scenario(&names, options, &on_check_finished, &mut outcome)
                };
                outcome.error = names.clone().and_then(run).err();
                let (next, pending, on_scenario_finished) =
                    &mut *queue.lock().expect("no thread has panicked");
                pending.insert(index, outcome);
                while let Some(outcome) = pending.remove(next) {
                    on_scenario_finished(outcome);
                    *next += 1;
                }
            });
    }

    fn run_scenario(
        &self,
        names: &[String],
        options: &RunOptions,
        on_check_finished: &(impl Fn() + Sync),
        outcome: &mut ScenarioOutcome,
    ) -> Result<()> {
        let scenario = Scenario::load_from(self.files, &outcome.path)?;
        let program = scenario.program();
        let sources = program.lines().files().into_iter().map(|file| file.path());
        outcome.assembler = program.assembler();
        outcome.sources = sources.map(Into::into).collect();
        let runner = Runner::new(&scenario, options);
        let mut names = names.iter().peekable();
        let is_selected = |check: &&Check| names.next_if(|name| **name == check.name).is_some();
        let (selected, others): (Vec<_>, Vec<_>) = scenario.checks.iter().partition(is_selected);
        let run = |check| runner.run(check);
        outcome.checks = selected
            .into_par_iter()
            .map(run)
            .inspect(|_| on_check_finished())
            .collect();
        let needed = scenario.golden_names();
        let needed_sounds = scenario.list_steps().filter_map(Step::sound_name).collect();
        let prunes = options.bless && self.is_unfiltered;
        if options.bless {
            let new = collect_frames_to_bless(&outcome.checks)?;
            let new_sounds = collect_sounds_to_bless(&outcome.checks)?;
            // Other shards may run on other computers, so their use of a name is checked here.
            let shares_name = |check: &&Check| {
                let mut sound_names = flatten(&check.steps)
                    .into_iter()
                    .filter_map(Step::sound_name);
                check.golden_names().any(|name| new.contains_key(name))
                    || sound_names.any(|name| new_sounds.contains_key(name))
            };
            let others: Vec<_> = others
                .into_par_iter()
                .filter(shares_name)
                .map(run)
                .collect();
            collect_frames_to_bless(outcome.checks.iter().chain(&others))?;
            collect_sounds_to_bless(outcome.checks.iter().chain(&others))?;
            outcome.golden_changes = [
                Goldens::bless(&outcome.path, &new, prunes.then_some(&needed))?,
                scenario
                    .sound_goldens()
                    .bless(&new_sounds, prunes.then_some(&needed_sounds))?,
            ]
            .concat();
        }
        if !prunes {
            outcome.warnings = scenario.goldens.list_stale_warnings(&needed);
            (outcome.warnings).extend(scenario.sound_goldens().list_stale_warnings(&needed_sounds));
        }
        Ok(())
    }
}

/// The stored frames of the checks that passed.
fn collect_frames_to_bless<'a>(
    checks: impl IntoIterator<Item = &'a Outcome>,
) -> Result<BTreeMap<&'a str, (&'a Golden, &'a [u8])>> {
    let mut frames = BTreeMap::new();
    let passed = checks.into_iter().filter(|check| check.passed());
    for frame in passed
        .flat_map(|check| &check.frames)
        .filter(|frame| frame.is_stored)
    {
        match frames.entry(frame.name.as_str()) {
            Entry::Vacant(entry) => {
                entry.insert((&frame.actual, frame.png.as_deref().unwrap_or_default()));
            }
            Entry::Occupied(entry) if entry.get().0.sha256 == frame.actual.sha256 => {}
            Entry::Occupied(_) => {
                let message = format!("two different frames are named `{}`", frame.name);
                return Err(Error::new(message)
                    .help("steps that use one name share its golden: rename one of them"));
            }
        }
    }
    Ok(frames)
}

/// Whether a file in a directory is a scenario: by its name, or else by any two of its three parts,
/// so that one misspelt key does not hide it.
fn is_scenario(files: Files, path: &Path) -> bool {
    let has_checks = |text: &str| {
        let keys: Vec<_> = (text.lines())
            .filter_map(|line| line.split(['=', ']']).next())
            .map(|key| key.trim_matches([' ', '\t', '[', '"', '\'']))
            .collect();
        let has = |names: &[&str]| names.iter().any(|name| keys.contains(name));
        let markers = [
            has(&["program"]),
            has(&["test", "proof", "explore"]),
            has(&["steps", "for", "step"]),
        ];
        markers.into_iter().filter(|&is_present| is_present).count() >= 2
    };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    is_toml(path)
        && (stem.to_lowercase().ends_with("scenario")
            || files
                .read_text(path)
                .is_ok_and(|file| has_checks(file.text())))
}

fn is_toml(path: &Path) -> bool {
    (path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}
