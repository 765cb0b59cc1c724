//! Parses steps from TOML, and resolves every name before anything runs.

use beamcheck_machines::Cycles;
use beamcheck_sound::Timing;

use super::context::Context;
use super::data::{Block, Number};
use super::instrumentation;
use super::node::Node;
use super::step::{Action, FrameCheck, Screenshot, SoundCheck, Step, flatten};
use crate::formula::check_local_name;
use crate::session::{MAX_CYCLES, MAX_FRAMES, get_key_name};
use crate::{BoundExpression, Error, Files, Result, SpannedText};

/// The maximum number of steps in a scenario, after expanding its cases and named lists.
const MAX_STEPS: usize = 200_000;
/// The maximum nesting depth of `use`.
const MAX_NESTING: usize = 16;

/// The fields that run the machine. A step has at most one.
const ACTIONS: [&str; 7] = ["until", "frames", "cycles", "wait", "call", "type", "exit"];
const OTHER_FIELDS: &[&str] = &[
    "poke",
    "set",
    "hold",
    "times",
    "limit",
    "max_cycles",
    "budget",
    "expect",
    "memory",
    "text",
    "no_text",
    "frame",
    "crop",
    "mask",
    "sha256",
    "use",
    "always",
    "let",
    "screenshot",
    "sound",
    "sound_timing",
];
/// The fields that a step with `use` can have.
const USE_FIELDS: [&str; 7] = [
    "use",
    "times",
    "hold",
    "always",
    "budget",
    "sound",
    "sound_timing",
];
/// The fields during which the machine runs.
const RUNNING_FIELDS: &[&str] = &[
    "until", "frames", "cycles", "wait", "call", "type", "exit", "frame", "use",
];
/// Each field that requires one of the listed fields in the same step.
const FIELD_DEPENDENCIES: &[(&str, &[&str])] = &[
    ("times", &["until", "use"]),
    ("limit", &["until", "wait", "call", "exit"]),
    ("max_cycles", &["until", "wait", "call", "exit"]),
    ("hold", RUNNING_FIELDS),
    ("always", RUNNING_FIELDS),
    ("budget", RUNNING_FIELDS),
    ("crop", &["frame", "screenshot"]),
    ("sound", RUNNING_FIELDS),
    ("sound_timing", &["sound"]),
    ("mask", &["frame"]),
    ("sha256", &["frame"]),
];

impl Context<'_> {
    /// Parses the steps in `list`, substituting the columns of `case`.
    pub fn parse_steps(&self, list: Option<&Node>, case: Option<&Node>) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        if let Some(list) = list {
            self.append(&mut steps, list, case, 0)?;
        }
        Ok(steps)
    }

    /// Parses the `steps` and the `always` of a test.
    pub fn parse_test_steps(&self, test: &Node, case: Option<&Node>) -> Result<Vec<Step>> {
        let always = test
            .get("always")
            .map(|node| case.map_or(node.clone(), |case| node.substitute(case)));
        let invariants =
            (always.iter().flat_map(Node::items)).map(|text| self.parse_expression(text));
        let invariants: Vec<_> = invariants.collect::<Result<_>>()?;
        let children = self.parse_steps(Some(test.require("steps")?), case)?;
        match always {
            Some(node) if invariants.is_empty() => {
                Err(node.error("this is empty, so it checks nothing"))
            }
            Some(node) if !children.is_empty() => Ok(vec![Step {
                source_span: Some(node.source_span),
                invariants,
                children,
                ..Step::default()
            }]),
            _ => Ok(children),
        }
    }

    fn append(
        &self,
        steps: &mut Vec<Step>,
        list: &Node,
        case: Option<&Node>,
        depth: usize,
    ) -> Result<()> {
        for node in list.items() {
            self.count_step(node)?;
            let substituted = case.map(|case| node.substitute(case));
            let node = substituted.as_ref().unwrap_or(node);
            let Some(name) = node.get("use") else {
                steps.push(self.parse_step(node)?);
                continue;
            };
            node.reject_unknown_keys(&USE_FIELDS)?;
            if depth == MAX_NESTING {
                let message = format!("lists of steps use each other over {MAX_NESTING} deep");
                return Err(name.error(message));
            }
            let list = self.find_named_list(name)?;
            let mut group = self.parse_step(node)?;
            for _ in 0..node
                .optional("times", |times| times.count(u64::MAX))?
                .unwrap_or(1)
            {
                self.count_step(node)?;
                self.append(&mut group.children, list, case, depth + 1)?;
            }
            let runs = |step: &&Step| step.action.is_some() || step.frame.is_some();
            match ["hold", "always", "budget", "sound"]
                .iter()
                .find_map(|field| node.get(field))
            {
                None => steps.append(&mut group.children),
                Some(_) if flatten(&group.children).iter().any(runs) => steps.push(group),
                Some(field) => return Err(field.error("no step of this `use` runs the machine")),
            }
        }
        Ok(())
    }

    fn count_step(&self, node: &Node) -> Result<()> {
        self.step_count.update(|count| count + 1);
        if self.step_count.get() > MAX_STEPS {
            return Err(node.error(format!(
                "the scenario is over the limit of {MAX_STEPS} steps"
            )));
        }
        Ok(())
    }

    fn find_named_list(&self, name: &Node) -> Result<&Node> {
        let entries = self
            .named
            .map(Node::entries)
            .transpose()?
            .unwrap_or_default();
        let names = entries.iter().filter_map(|(key, _)| key.text().ok());
        name.text_as(|text| {
            (self.named.and_then(|named| named.get(text)))
                .ok_or_else(|| Error::unknown("list of steps", text, names))
        })
    }

    fn parse_step(&self, node: &Node) -> Result<Step> {
        validate_fields(node)?;
        let cycles = |node: &Node| node.count(MAX_CYCLES.0).map(Cycles);
        let block = |key, value| Block::read(key, value, self);
        let text = |is_expected| {
            move |node: &Node| {
                node.locate(self.program.require_text())?;
                match node.to_text() {
                    text if text.is_empty() => Err(node.error("the text is empty")),
                    text => Ok((text, is_expected)),
                }
            }
        };
        Ok(Step {
            source_span: Some(node.source_span.clone()),
            pokes: node.each_entry("poke", block)?,
            registers: node.each_entry("set", |name, value| {
                let register = name.text_as(|name| self.program.register(name))?;
                Ok((name.to_text(), Number::read(value, register.bits, self)?))
            })?,
            hold: node.each("hold", |key| {
                key.locate(self.program.key(&key.to_text()))?;
                Ok(key.to_text())
            })?,
            invariants: node.each("always", |text| self.parse_expression(text))?,
            children: Vec::new(),
            screenshot: node.optional("screenshot", |name| self.parse_screenshot(node, name))?,
            limit: node.optional("limit", cycles)?.or(Some(self.limit)),
            action: self.parse_action(node)?,
            max_cycles: node.optional("max_cycles", cycles)?,
            budget: instrumentation::parse_budget(node, self.program)?,
            frame: node.optional("frame", |name| self.parse_frame_check(node, name))?,
            sound: node.optional("sound", |name| self.parse_sound_check(node, name))?,
            reads_sound: (node
                .each("expect", |text| Ok(self.reads_sound(text)))?
                .into_iter())
            .chain(node.each_entry("let", |_, text| Ok(self.reads_sound(text)))?)
            .any(|reads| reads),
            expectations: node.each("expect", |text| self.parse_check(text))?,
            memory: node.each_entry("memory", block)?,
            texts: [
                node.each("text", text(true))?,
                node.each("no_text", text(false))?,
            ]
            .concat(),
            assignments: self.parse_assignments(node)?,
        })
    }

    /// Parses `let`, and defines its names for later steps.
    fn parse_assignments(&self, step: &Node) -> Result<Vec<(usize, BoundExpression)>> {
        let Some(table) = step.get("let") else {
            return Ok(Vec::new());
        };
        let keys = Vec::from_iter(step.entries()?.iter().map(|(key, _)| key.to_text()));
        let mut later_keys = keys.iter().skip_while(|key| *key != "let");
        let is_effect =
            |key: &&String| RUNNING_FIELDS.contains(&&key[..]) || *key == "poke" || *key == "set";
        if let Some(key) = later_keys.find(is_effect) {
            return Err(table
                .error(format!(
                    "`let` is written before `{key}`, but would be evaluated after it"
                ))
                .help("put `let` in a step of its own, or last in this one"));
        }
        step.each_entry("let", |key, value| {
            let name = key.text()?;
            check_local_name(&SpannedText::at(name, &key.source_span))?;
            // Variables match in their own letter case alone, so `score` can stand beside `Score`.
            let is_register = self
                .program
                .register(name)
                .is_ok_and(|register| register.name == name);
            if is_register || self.program.symbols().lookup_exact(name).is_some() {
                return Err(key.error(format!("`{name}` is already a symbol or a register")));
            }
            let value = self.parse_check(value)?;
            let mut variables = self.variables.borrow_mut();
            let index = variables.iter().position(|known| known == name);
            variables.extend(index.is_none().then(|| name.into()));
            Ok((index.unwrap_or(variables.len() - 1), value))
        })
    }

    fn parse_sound_check(&self, step: &Node, name: &Node) -> Result<SoundCheck> {
        name.locate(self.program.require_sound())?;
        let timing = step.optional("sound_timing", |node| match &*node.text()?.to_lowercase() {
            "frames" => Ok(Timing::Frames),
            "cycles" => Ok(Timing::Cycles),
            _ => Err(node.error("`sound_timing` is `frames` or `cycles`")),
        })?;
        Ok(SoundCheck {
            name: name.to_text(),
            timing: timing.unwrap_or_default(),
        })
    }

    fn parse_screenshot(&self, step: &Node, name: &Node) -> Result<Screenshot> {
        name.locate(self.program.require_display())?;
        let path = self.directory.join(match name.text()? {
            "" => return Err(name.error("the file name is empty")),
            text if text.to_lowercase().ends_with(".png") => text.into(),
            text => format!("{text}.png"),
        });
        let directory = path.parent().and_then(|directory| directory.file_name());
        let is_golden = self.files.exists(&path.with_file_name("hashes.json"))
            || directory.is_some_and(|name| name.to_string_lossy().ends_with("goldens"));
        if is_golden || Files::was_read_from_disk(&path) {
            let message = format!("{} is among the goldens or the inputs", path.display());
            return Err(name.error(message).help("give the screenshot another path"));
        }
        let crop = step.optional("crop", Node::choice)?.unwrap_or_default();
        Ok(Screenshot { path, crop })
    }

    fn parse_action(&self, step: &Node) -> Result<Option<Action>> {
        let mut actions = ACTIONS
            .iter()
            .filter_map(|&name| Some((name, step.get(name)?)));
        let Some((name, node)) = actions.next() else {
            return Ok(None);
        };
        if let Some((other, _)) = actions.next() {
            let error = step.error(format!("a step cannot have both `{name}` and `{other}`"));
            return Err(error.help("make two steps; to bound a wait, give `limit` in cycles"));
        }
        if matches!(name, "frames" | "type") {
            node.locate(self.program.require_display())?;
        }
        Ok(Some(match name {
            "until" => Action::Until {
                address: self.locate_code(node)?,
                times: (step.optional("times", |times| times.count(u64::MAX))?).unwrap_or(1),
            },
            "frames" => Action::Frames(node.count(MAX_FRAMES)?),
            "cycles" => Action::Cycles(node.count(MAX_CYCLES.0)?),
            "wait" => Action::Wait(self.parse_expression(node)?.into()),
            "call" => Action::Call(self.locate_code(node)?),
            "exit" if self.program.is_bare() => {
                let machine = self.program.model().name;
                return Err(node
                    .error(format!("a program on `{machine}` has no way to exit"))
                    .help("put a label where it ends, and run `until` that"));
            }
            "exit" => Action::Exit(node.count(u8::MAX.into())? as u8),
            _ => {
                let text = node.to_text();
                for character in text.chars() {
                    node.locate(self.program.key(&get_key_name(character)))?;
                }
                Action::Type(text)
            }
        }))
    }

    fn parse_frame_check(&self, step: &Node, name: &Node) -> Result<FrameCheck> {
        let area = |node: &Node| {
            let sides = node
                .items()
                .iter()
                .map(|side| Ok(side.count(u16::MAX.into())? as usize));
            <[usize; 4]>::try_from(sides.collect::<Result<Vec<_>>>()?)
                .map_err(|_| node.error("a mask is a list of [x, y, width, height]"))
        };
        let hash = |node: &Node| node.text_as(|text| text.parse().map_err(Error::new));
        let check = FrameCheck {
            name: name.to_text(),
            crop: step.optional("crop", Node::choice)?.unwrap_or_default(),
            mask: step.each("mask", area)?,
            sha256: step.optional("sha256", hash)?,
        };
        let framebuffer = name.locate(self.program.require_display())?;
        if let Some(mask) = step.get("mask") {
            let mut frame = crate::Frame::capture(framebuffer, check.crop);
            mask.locate(check.areas().try_for_each(|area| frame.mask(area)))?;
        }
        Ok(check)
    }
}

pub(super) fn list_fields() -> Vec<&'static str> {
    [&ACTIONS[..], OTHER_FIELDS].concat()
}

fn validate_fields(step: &Node) -> Result<()> {
    step.reject_unknown_keys(&list_fields())?;
    if step.entries()?.is_empty() {
        return Err(step.error("this step is empty"));
    }
    for node in ["expect", "always", "memory", "text", "no_text"]
        .iter()
        .filter_map(|name| step.get(name))
    {
        if node.items().is_empty() || node.entries().is_ok_and(<[_]>::is_empty) {
            return Err(node.error("this is empty, so it checks nothing"));
        }
    }
    for &(field, dependencies) in FIELD_DEPENDENCIES {
        if let Some(node) = step.get(field)
            && dependencies.iter().all(|name| step.get(name).is_none())
        {
            let dependencies = dependencies.join("`, `");
            return Err(node.error(format!(
                "`{field}` needs one of `{dependencies}` in its step"
            )));
        }
    }
    Ok(())
}
