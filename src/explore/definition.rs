//! What an exploration searches, and what it looks for.

use std::time::Duration;

use beamcheck_machines::{Cycles, Key};

use crate::expression::Expression;
use crate::hazards::Allowance;
use crate::session::{DEFAULT_LIMIT, MAX_CYCLES, check_maximum};
use crate::{BoundExpression, Error, MappedAddress, Program, Result};

/// The maximum number of key combinations.
const MAX_CHOICE_COUNT: usize = 1024;

/// A search of a program's input sequences.
#[derive(Clone, Debug)]
pub struct Exploration {
    pub(super) program: Program,
    pub(super) step: StepEnd,
    /// The inputs of one step. The first is no key.
    pub(super) choices: Vec<KeyCombination>,
    pub(crate) state: Vec<BoundExpression>,
    pub(crate) always: Vec<BoundExpression>,
    pub(crate) reach: Option<BoundExpression>,
    pub(crate) allowed: Vec<Allowance>,
    /// The timeout of one step.
    pub(super) limit: Cycles,
    pub(super) limits: Limits,
    pub(super) random: Option<RandomPlay>,
}

/// Where each step ends.
#[derive(Clone, Debug)]
pub(super) enum StepEnd {
    Frame,
    /// At this address, which is written as this text.
    Address(MappedAddress, String),
}

/// The keys that are held during one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct KeyCombination {
    pub names: Vec<&'static str>,
    pub keys: Vec<Key>,
}

/// What stops a search before it is complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// The maximum number of steps in a sequence.
    pub depth: Option<u64>,
    /// The wall time: by default 60 seconds, and none for random play.
    pub time: Option<Duration>,
    /// The memory, in MiB: by default 1,024.
    pub memory: Option<u64>,
}

/// Random play, in place of a breadth-first search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomPlay {
    /// The total number of steps.
    pub step_count: u64,
    /// The same seed gives the same play.
    pub seed: u64,
}

impl RandomPlay {
    /// The maximum [`step_count`](Self::step_count).
    pub const MAX_STEP_COUNT: u64 = 1_000_000_000;

    /// The play of the shard with this `index`, from 0, of `count`. No two pairs of seed and shard
    /// share a seed.
    #[must_use]
    pub fn for_shard(self, index: usize, count: usize) -> Self {
        let seed = (self.seed.wrapping_mul(count as u64)).wrapping_add(index as u64);
        Self { seed, ..self }
    }
}

impl Exploration {
    /// A search that chooses one input for each pass through the label `step`, or for each `frame`.
    /// By default that is no key, or any one key of the machine.
    pub fn new(program: &Program, step: &str) -> Result<Self> {
        let step = match step {
            "frame" => program.require_display().map(|_| StepEnd::Frame)?,
            _ => StepEnd::Address(program.locate(step)?, step.into()),
        };
        let exploration = Self {
            program: program.clone(),
            step,
            choices: Vec::new(),
            state: Vec::new(),
            always: Vec::new(),
            reach: None,
            allowed: Vec::new(),
            limit: DEFAULT_LIMIT,
            limits: Limits::default(),
            random: None,
        };
        exploration.keys(program.model().keys)
    }

    /// Replaces the inputs with no key and `combinations`, each a key or several joined by `+`.
    pub fn keys(mut self, combinations: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.choices = vec![KeyCombination::default()];
        for text in combinations {
            self.add_choice(text.as_ref())?;
        }
        Ok(self)
    }

    pub(crate) fn add_choice(&mut self, text: &str) -> Result<()> {
        let combination = KeyCombination::parse(text, &self.program)?;
        let is_same = |other: &KeyCombination| {
            other.keys.len() == combination.keys.len()
                && other.keys.iter().all(|key| combination.keys.contains(key))
        };
        if !self.choices.iter().any(is_same) {
            self.choices.push(combination);
        }
        let count = self.choices.len() as u64;
        check_maximum(count, MAX_CHOICE_COUNT as u64, "key combinations").map(drop)
    }

    /// Adds an expression to those that identify a state. With none, the whole machine does.
    pub fn state(mut self, expression: &str) -> Result<Self> {
        (self.state).push(BoundExpression::parse(expression, &self.program)?);
        Ok(self)
    }

    /// Adds an expression that must be true at the start and after every step.
    pub fn always(mut self, expression: &str) -> Result<Self> {
        (self.always).push(BoundExpression::parse(expression, &self.program)?);
        Ok(self)
    }

    /// Sets the expression that some sequence must make true.
    pub fn reach(mut self, expression: &str) -> Result<Self> {
        self.reach = Some(BoundExpression::parse(expression, &self.program)?);
        Ok(self)
    }

    /// Allows the hazards that `entry` matches, as in a scenario's `allow`.
    pub fn allow(mut self, entry: &str) -> Result<Self> {
        self.allowed.push(Allowance::parse(entry, &self.program)?);
        Ok(self)
    }

    /// Sets the timeout of one step.
    pub fn limit(mut self, limit: Cycles) -> Result<Self> {
        self.limit = Cycles(check_maximum(limit.0, MAX_CYCLES.0, "cycles")?);
        Ok(self)
    }

    /// Sets the limits of the search. Those that are `None` keep their values.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = Limits {
            depth: limits.depth.or(self.limits.depth),
            time: limits.time.or(self.limits.time),
            memory: limits.memory.or(self.limits.memory),
        };
        self
    }

    /// Plays at random in place of a breadth-first search.
    pub fn random(mut self, random_play: RandomPlay) -> Result<Self> {
        if random_play.step_count == 0 {
            return Err(Error::new("random play of 0 steps checks nothing"));
        }
        check_maximum(random_play.step_count, RandomPlay::MAX_STEP_COUNT, "steps")?;
        self.random = Some(random_play);
        Ok(self)
    }

    /// Its random play, if it has one.
    pub fn random_play(&self) -> Option<RandomPlay> {
        self.random
    }

    pub(crate) fn expressions_mut(&mut self) -> impl Iterator<Item = &mut BoundExpression> {
        (self.state.iter_mut().chain(&mut self.always)).chain(&mut self.reach)
    }

    /// Whether one of its expressions satisfies `predicate`.
    pub(super) fn has_expression(&self, predicate: fn(&Expression) -> bool) -> bool {
        let mut expressions = self.state.iter().chain(&self.always).chain(&self.reach);
        expressions.any(|bound| predicate(bound.expression()))
    }
}

impl KeyCombination {
    fn parse(text: &str, program: &Program) -> Result<Self> {
        let mut combination = Self::default();
        let mut rest = Some(text.trim());
        while let Some(text) = rest {
            // A `+` at the start of a name is the key of that name.
            let separator = text.match_indices('+').find(|&(index, _)| index > 0);
            let name = separator.map_or(text, |(index, _)| text[..index].trim());
            rest = separator.map(|(index, _)| text[index + 1..].trim());
            let key = program.key(name)?;
            if !combination.keys.contains(&key) {
                let mut names = program.model().keys.iter();
                combination.keys.push(key);
                (combination.names).extend(names.find(|known| known.eq_ignore_ascii_case(name)));
            }
        }
        Ok(combination)
    }
}
