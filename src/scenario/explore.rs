//! A scenario's `[[explore]]` tables, and the outcome of an exploration.

use std::path::Path;
use std::time::Duration;

use beamcheck_machines::Cycles;

use super::context::Context;
use super::node::Node;
use super::outcome::{Figure, Outcome};
use super::{failure, instrumentation};
use crate::explore::{Exploration, Limits, RandomPlay, Report};
use crate::hazards::Allowance;
use crate::session::MAX_CYCLES;
use crate::{Animation, Result};

pub(super) const FIELDS: &[&str] = &[
    "name",
    "steps",
    "allow",
    "step",
    "keys",
    "state",
    "always",
    "reach",
    "limit",
    "max_depth",
    "max_seconds",
    "max_memory",
    "random",
    "seed",
];
/// The number of a sequence's last frames that the report shows.
const MAX_ANIMATED_FRAMES: u64 = 500;

/// An exploration, with what a test that repeats its result needs.
#[derive(Clone, Debug)]
pub struct ExploreCheck {
    /// The exploration.
    pub exploration: Exploration,
    name: String,
    /// The text of its own `allow` entries and `steps`.
    allow_entries: Vec<String>,
    step_texts: Vec<String>,
}

impl ExploreCheck {
    /// A check that has no steps of its own.
    pub fn new(name: &str, exploration: Exploration, allow_entries: Vec<String>) -> Self {
        Self {
            exploration,
            name: name.into(),
            allow_entries,
            step_texts: Vec::new(),
        }
    }

    pub(super) fn read(table: &Node, allowed: &[Allowance], context: &Context<'_>) -> Result<Self> {
        let step = table.require("step")?;
        let mut exploration = step.locate(Exploration::new(context.program, &step.to_text()))?;
        if let Some(keys) = table.get("keys") {
            exploration = exploration.keys([""; 0])?;
            for key in keys.items() {
                key.locate(exploration.add_choice(&key.to_text()))?;
            }
        }
        if let Some(node) = ["state", "always"]
            .iter()
            .filter_map(|name| table.get(name))
            .find(|node| node.items().is_empty())
        {
            return Err(node.error("this list is empty"));
        }
        let parse = |node| context.parse_expression(node);
        exploration.state = table.each("state", parse)?;
        exploration.always = table.each("always", parse)?;
        exploration.reach = table.optional("reach", parse)?;
        exploration.allowed = allowed.into();
        let number = |name, max| table.optional(name, |node| node.count(max));
        let limit = number("limit", MAX_CYCLES.0)?.map_or(context.limit, Cycles);
        exploration = exploration.limit(limit)?.limits(Limits {
            depth: number("max_depth", u64::MAX)?,
            time: number("max_seconds", u64::MAX)?.map(Duration::from_secs),
            memory: number("max_memory", u64::MAX)?,
        });
        match (table.get("random"), table.get("seed")) {
            (Some(node), _) => {
                let (step_count, seed) = (
                    node.count(u64::MAX)?,
                    number("seed", u64::MAX)?.unwrap_or_default(),
                );
                exploration = node.locate(exploration.random(RandomPlay { step_count, seed }))?;
            }
            (None, Some(seed)) => return Err(seed.error("`seed` needs `random`")),
            (None, None) => {}
        }
        Ok(Self {
            exploration,
            name: table.require("name")?.to_text(),
            allow_entries: table.each("allow", |entry| Ok(entry.to_text()))?,
            step_texts: table.each("steps", |step| Ok(step.to_toml()))?,
        })
    }

    /// A copy with the values of the `let` variables.
    pub(super) fn bind(&self, variables: &[i64]) -> Self {
        let mut copy = self.clone();
        (copy.exploration.expressions_mut())
            .for_each(|expression| *expression = expression.with_values(variables));
        copy
    }

    /// Adds `report` to `outcome`, with its animation and plot if `keep_images` is set. The
    /// screenshots of a failure go in `failure_directory`.
    pub fn record(
        &self,
        report: &Report,
        keep_images: bool,
        failure_directory: Option<&Path>,
        outcome: &mut Outcome,
    ) {
        outcome.name.clone_from(&self.name);
        outcome.summary = Some(report.summary());
        outcome.notes.extend(report.list_notes());
        outcome.errors.extend(report.find_shortfall());
        if let Some(witness) = &report.witness {
            outcome.errors.extend(witness.error.clone());
            let (hazards, program) = (witness.hazards.clone(), witness.session.program());
            instrumentation::record_hazards(hazards, &self.exploration.allowed, program, outcome);
            failure::explain_errors(outcome, &witness.session, failure_directory);
            let name = format!("{}: the sequence found", self.name);
            outcome.test = Some(witness.format_test(&name, &self.allow_entries, &self.step_texts));
            outcome.recording = witness.session.to_recording();
            let animation =
                (outcome.recording.as_ref().filter(|_| keep_images)).and_then(|recording| {
                    Animation::replay(recording, witness.start, Some(MAX_ANIMATED_FRAMES)).ok()
                });
            outcome.figures.extend(animation.map(|animation| Figure {
                caption: format!("the sequence, or its last {MAX_ANIMATED_FRAMES} frames"),
                png: animation.into_png(),
            }));
        }
        let plot = keep_images.then(|| report.plot()).flatten();
        outcome.figures.extend(plot.map(|plot| Figure {
            caption: plot.caption,
            png: plot.image.png(),
        }));
    }
}
