//! The sequence that a search found, replayed on an ordinary session and written as a test.

use beamcheck_machines::Cycles;
use toml::Value;

use super::definition::{Exploration, StepEnd};
use super::player::{ChoiceIndex, Finding, NO_KEY, Player, Verdict};
use super::plot::Point;
use crate::hazards::Hazard;
use crate::session::DEFAULT_LIMIT;
use crate::{BoundExpression, Error, Result, Session};

/// An input sequence that breaks `always`, satisfies `reach`, raises a hazard or stops the program.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The keys of each step.
    pub inputs: Vec<Vec<&'static str>>,
    /// Why its last step failed, unless that is only a hazard.
    pub error: Option<Error>,
    /// The hazards that it raises and that are not allowed.
    pub hazards: Vec<Hazard>,
    /// The session after it.
    pub session: Session,
    /// The time at which it starts.
    pub start: Cycles,
    /// The steps of a scenario that repeat it, each an inline TOML table.
    pub steps: Vec<String>,
    /// The state before each step, and after the last.
    pub(super) points: Vec<Point>,
}

/// Consecutive steps with the same input.
struct Run {
    choice: ChoiceIndex,
    count: u64,
}

impl Witness {
    /// Plays `inputs` from `start`, which follows one step without keys if it `has_lead_in`.
    pub(super) fn replay(
        start: Player<'_>,
        has_lead_in: bool,
        finding: Finding,
        inputs: &[ChoiceIndex],
    ) -> Result<Self> {
        let (exploration, mut player) = (start.exploration, start.clone());
        let mut points = vec![Point::new(player.identify_state().values, 0)];
        let (mut runs, mut run_start) = (Vec::<Run>::new(), player.session.now());
        let mut verdict = player.check();
        for (depth, &choice) in (1..).zip(inputs) {
            let step_start = player.session.now();
            verdict = player.play_step(choice);
            points.push(Point::new(player.identify_state().values, depth));
            // The steps of a run share one timeout.
            let is_in_time = player.session.now() - run_start < exploration.limit;
            match runs.last_mut() {
                Some(run) if run.choice == choice && is_in_time => run.count += 1,
                _ => {
                    runs.push(Run { choice, count: 1 });
                    run_start = step_start;
                }
            }
        }
        if verdict != Verdict::Finding(finding.clone()) {
            let message = format!(
                "a replay of {} steps gave {verdict:?}, not {finding:?}",
                inputs.len()
            );
            return Err(Error::new(message).note("this is a fault in beamcheck"));
        }
        if std::mem::take(&mut player.tolerates_hazards) {
            let allowed = &exploration.allowed;
            player.hazards = player.session.list_forbidden_hazards(allowed, true);
        }
        if !is_equivalent(&runs, start.clone(), &mut player) {
            runs = Vec::from_iter(inputs.iter().map(|&choice| Run { choice, count: 1 }));
        }
        let lead_in = has_lead_in.then_some(Run {
            choice: NO_KEY,
            count: 1,
        });
        let steps = lead_in
            .iter()
            .chain(&runs)
            .map(|run| format_run(run, exploration));
        let get_names =
            |&choice: &ChoiceIndex| exploration.choices[usize::from(choice)].names.clone();
        Ok(Self {
            inputs: inputs.iter().map(get_names).collect(),
            steps: steps.chain(format_checks(&player)).collect(),
            error: player.error,
            hazards: player.hazards,
            session: player.session,
            start: start.session.now(),
            points,
        })
    }

    /// Whether it satisfies `reach`, and so is no failure.
    pub fn is_goal(&self) -> bool {
        self.error.is_none() && self.hazards.is_empty()
    }

    /// The inputs in one line, such as `Right x3, no key, Up+Left`.
    pub fn format_inputs(&self) -> String {
        let runs = self.inputs.chunk_by(PartialEq::eq).map(|run| {
            let keys = if run[0].is_empty() {
                "no key".into()
            } else {
                run[0].join("+")
            };
            match run.len() {
                1 => keys,
                count => format!("{keys} x{count}"),
            }
        });
        crate::hazards::join_abridged(runs)
    }

    /// A `[[test]]` table with this `name`, whose steps follow `earlier_steps`.
    pub fn format_test(&self, name: &str, allowed: &[String], earlier_steps: &[String]) -> String {
        let allow = match allowed {
            [] => String::new(),
            _ => format!("allow = {}\n", Value::from(allowed.to_vec())),
        };
        let steps = (earlier_steps.iter().chain(&self.steps)).map(|step| format!("  {step},\n"));
        let (name, steps) = (Value::from(name), String::from_iter(steps));
        format!("[[test]]\nname = {name}\n{allow}steps = [\n{steps}]")
    }
}

/// Whether `runs` from `start` end as `expected` did. A search releases the keys after every step,
/// and a run does not, which matters to a key that acts on an edge.
fn is_equivalent(runs: &[Run], mut start: Player<'_>, expected: &mut Player<'_>) -> bool {
    start.session = start.session.clone_without_monitors();
    _ = (runs.iter()).try_for_each(|run| start.run_steps(run.choice, run.count));
    start.session.now() == expected.session.now() && start.hash_machine() == expected.hash_machine()
}

fn format_run(&Run { choice, count }: &Run, exploration: &Exploration) -> String {
    let names = &exploration.choices[usize::from(choice)].names;
    let mut fields = Vec::from_iter(
        (!names.is_empty()).then(|| format!("hold = {}", Value::from(names.clone()))),
    );
    match &exploration.step {
        StepEnd::Frame => fields.push(format!("frames = {count}")),
        StepEnd::Address(_, text) => {
            fields.push(format!("until = {}", Value::from(text.as_str())));
            fields.extend((count > 1).then(|| format!("times = {count}")));
            let limit = exploration.limit;
            fields.extend((limit != DEFAULT_LIMIT).then(|| format!("limit = {limit}")));
        }
    }
    format!("{{ {} }}", fields.join(", "))
}

/// The step that checks `always`, and `reach` if `player` has satisfied it.
fn format_checks(player: &Player<'_>) -> Option<String> {
    let Exploration { always, reach, .. } = player.exploration;
    let is_true = |reach: &&BoundExpression| {
        reach
            .evaluate(player.session.machine())
            .is_ok_and(|value| value != 0)
    };
    let texts =
        (always.iter().chain(reach.iter().filter(is_true))).map(|check| Value::from(check.text()));
    match &Vec::from_iter(texts)[..] {
        [] => None,
        [text] => Some(format!("{{ expect = {text} }}")),
        texts => Some(format!("{{ expect = {} }}", Value::from(texts.to_vec()))),
    }
}
