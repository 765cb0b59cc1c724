//! What an exploration has shown, and what it has not.

use super::definition::RandomPlay;
use super::plot::{Plot, Point};
use super::search::{Search, StopReason};
use super::witness::Witness;
use crate::{BoundExpression, Error};

/// The result of an [`Exploration`](super::Exploration).
#[derive(Clone, Debug)]
pub struct Report {
    /// The number of distinct states, the start included.
    pub state_count: u64,
    /// The number of steps played, without those of replays and shrinking.
    pub step_count: u64,
    /// The number of steps that timed out in a search for `reach` alone, and were not continued.
    pub timeout_count: u64,
    /// The greatest number of steps that led to a state.
    pub depth: u64,
    /// Why it ended.
    pub stop_reason: StopReason,
    /// The sequence that it found. That of a breadth-first search is a shortest one.
    pub witness: Option<Witness>,
    /// Its random play, if it was not breadth first.
    pub random_play: Option<RandomPlay>,
    instruction_count: Option<usize>,
    choice_count: usize,
    state: Vec<BoundExpression>,
    reach: Option<BoundExpression>,
    has_invariants: bool,
    detects_hazards: bool,
    points: Vec<Point>,
}

fn format_count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Report {
    pub(super) fn new(search: Search<'_>, witness: Option<Witness>, detects_hazards: bool) -> Self {
        let exploration = search.exploration;
        Self {
            state_count: search.state_count,
            step_count: search.step_count,
            timeout_count: search.timeout_count,
            depth: search.depth,
            stop_reason: search.stop_reason,
            witness,
            random_play: exploration.random,
            instruction_count: search.instruction_count,
            choice_count: exploration.choices.len(),
            state: exploration.state.clone(),
            reach: exploration.reach.clone(),
            has_invariants: !exploration.always.is_empty(),
            detects_hazards,
            points: search.points,
        }
    }

    /// Whether every input was played to the end of its step in every state. With `state`
    /// expressions, that is relative to them.
    pub fn is_complete(&self) -> bool {
        self.stop_reason == StopReason::Exhausted && self.timeout_count == 0
    }

    /// Whether `reach` was satisfied or, without `reach`, nothing failed in a complete search or in
    /// all the steps of random play.
    pub fn passed(&self) -> bool {
        self.witness.as_ref().is_none_or(Witness::is_goal) && self.find_shortfall().is_none()
    }

    /// One line that says what was shown.
    pub fn summary(&self) -> String {
        let states = format_count(self.state_count, "state");
        let extent = match self.random_play {
            Some(RandomPlay { seed, .. }) => {
                let steps = format_count(self.step_count, "random step");
                let instruction_count = self.instruction_count.unwrap_or_default();
                format!(
                    "{steps} with seed {seed}, {states}, {instruction_count} instructions covered"
                )
            }
            None => format!("{states} to depth {}", self.depth),
        };
        let result = match (&self.witness, self.stop_reason) {
            (Some(witness), _) => {
                let verb = if witness.is_goal() {
                    "reached"
                } else {
                    "fails"
                };
                match (witness.inputs.len() as u64, self.random_play) {
                    (0, _) => format!("{verb} at the start"),
                    (count, Some(_)) => format!("{verb} after {}", format_count(count, "step")),
                    (count, None) => {
                        format!("{verb} after {}, and no fewer", format_count(count, "step"))
                    }
                }
            }
            (None, StopReason::RandomSteps) => "nothing found, which proves nothing".into(),
            (None, _) if !self.is_complete() => "not complete".into(),
            (None, _) if self.reach.is_some() => "complete, and not reached".into(),
            (None, _) if self.has_invariants => "complete, and always true".into(),
            (None, _) => "complete".into(),
        };
        format!("{result}; {extent}")
    }

    /// What the [summary](Self::summary) is relative to.
    pub fn list_notes(&self) -> Vec<String> {
        let claim = match &self.witness {
            _ if self.random_play.is_some() => None,
            Some(witness) => (!witness.inputs.is_empty()).then_some("shortest"),
            None => self.is_complete().then_some("complete"),
        };
        let mut notes = Vec::new();
        notes.extend(
            self.witness
                .as_ref()
                .filter(|witness| !witness.inputs.is_empty())
                .map(|witness| format!("inputs: {}", witness.format_inputs())),
        );
        if let Some(claim) = claim {
            let inputs = format_count(self.choice_count as u64, "input");
            let texts =
                Vec::from_iter(self.state.iter().map(|state| format!("`{}`", state.text())));
            let merging = match &texts[..] {
                [] => String::new(),
                _ => format!(
                    ", and only if states with equal {} behave alike",
                    texts.join(", ")
                ),
            };
            let hazards = if self.detects_hazards {
                ""
            } else {
                "; hazards are off"
            };
            notes.push(format!(
                "{claim} for these {inputs}, one for each step{merging}{hazards}"
            ));
        }
        if self.timeout_count > 0 {
            let steps = format_count(self.timeout_count, "step");
            notes.push(format!(
                "{steps} timed out, and nothing after them was searched"
            ));
        }
        notes
    }

    /// Why it has not passed, if it has no witness to show that.
    pub fn find_shortfall(&self) -> Option<Error> {
        let (limit, key) = match self.stop_reason {
            StopReason::Found => return None,
            StopReason::DepthLimit => ("depth", "max_depth"),
            StopReason::TimeLimit => ("time", "max_seconds"),
            StopReason::MemoryLimit => ("memory", "max_memory"),
            StopReason::Exhausted | StopReason::RandomSteps => {
                let reach = self.reach.as_ref()?;
                let message = format!("no sequence that was played satisfies {}", reach.text());
                return Some(Error::failed(message).at(reach.source_span().clone()));
            }
        };
        let option = key.replace('_', "-");
        let error = Error::failed(format!(
            "the search reached its {limit} limit, so it is not complete"
        ))
        .help(format!(
            "raise `{key}` (`--{option}`), or give fewer `keys`"
        ));
        Some(match (&self.state[..], self.random_play) {
            ([], None) => error.help("name the variables that matter in `state`: timers and counters make most states of a whole machine distinct"),
            (_, None) => error.help("for a game that is too large to exhaust, use `random`"),
            (_, Some(_)) => error,
        })
    }

    /// An image of the visited states.
    pub fn plot(&self) -> Option<Plot> {
        let witness = self
            .witness
            .as_ref()
            .map_or(&[][..], |witness| &witness.points);
        Plot::new(&self.points, witness, &self.state)
    }
}
