//! What a proof found, for people and for programs.

mod group;
mod measurement;

use beamcheck_machines::Cycles;

pub use self::group::Group;
pub use self::measurement::{Bucket, Measurement};
use super::assignment::NamedAssignment;
use super::count::Count;
use super::rules::{RegisterDependencies, Run};
use super::statistics::Failure;
use super::{CounterexampleMap, Strategy};
use crate::hazards::{self, Allowance, Hazard};
use crate::{Error, Result};

/// What a proof found.
#[derive(Clone, Debug)]
pub struct ProofReport {
    /// How many inputs satisfy the assumptions.
    pub inputs: Count,
    /// How many of them failed.
    pub counterexamples: Count,
    /// The cycles of the calls that returned, unless there are none or they were too costly to find.
    pub cycles: Option<Measurement>,
    /// The same for the reference routine of [`Proof::equivalent`](super::Proof::equivalent).
    pub reference_cycles: Option<Measurement>,
    /// The result of each [`Proof::measure`](super::Proof::measure) that has a value for some input.
    pub measurements: Vec<Measurement>,
    /// The counterexamples, with those that fail alike together, largest group first.
    pub groups: Vec<Group>,
    /// The counterexamples projected on the inputs of [`Proof::map`](super::Proof::map), or on the
    /// only two that vary. `None` also if it was too costly to find.
    pub map: Option<CounterexampleMap>,
    /// Whether the inputs were only a sample, so that nothing is proved.
    pub is_sample: bool,
    /// The hazards that calls raised, the allowed ones too, each with an input in its note.
    pub hazards: Vec<Hazard>,
    /// The registers and flags that are not inputs and that the result depends on, with the values
    /// for which it was checked.
    pub dependencies: NamedAssignment,
    /// Whether `cycles` include those that chips steal and interrupts take, for every call.
    pub has_machine_cycles: bool,
    /// What else the result leaves out, a line each.
    pub caveats: Vec<String>,
    /// The number of inputs before the assumptions, if there are any.
    unassumed_count: Option<Count>,
    carry_error: Option<Error>,
    allowances: Vec<Allowance>,
    max_cycles: Option<Cycles>,
}

impl ProofReport {
    pub(super) fn new(run: Run<'_>, dependencies: RegisterDependencies) -> Result<Self> {
        let (context, statistics) = (&run.context, run.statistics);
        let (specification, inputs) = (&context.specification, context.inputs());
        let groups = group::list_groups(context, statistics.counterexamples)?;
        let measures = specification.measures.iter().zip(statistics.measures);
        let measurements = measures.filter_map(|(expression, distribution)| {
            Some(Measurement::new(expression.text(), distribution?, inputs))
        });
        let unknown_cycles = (statistics.are_cycles_unknown).then(|| {
            "the range of the cycles was too costly to find; `measure` can require it".into()
        });
        let is_sample = matches!(run.strategy, Strategy::Sample { .. });
        let reference = run
            .proof
            .reference
            .as_ref()
            .zip(statistics.reference_cycles);
        Ok(Self {
            inputs: statistics.input_count,
            counterexamples: groups.iter().map(|group| &group.count).sum(),
            cycles: (statistics.cycles).map(|cycles| Measurement::new("cycles", cycles, inputs)),
            reference_cycles: reference.map(|(reference, cycles)| {
                Measurement::new(reference.routine.text(), cycles, inputs)
            }),
            measurements: measurements.collect(),
            groups,
            map: statistics.map,
            is_sample,
            hazards: statistics.observations.hazards.to_vec(context),
            dependencies: dependencies.registers,
            has_machine_cycles: context.has_machine_time,
            caveats: (run
                .notes
                .into_iter()
                .chain(statistics.observations.caveats)
                .chain(unknown_cycles))
            .collect(),
            unassumed_count: (!specification.assumptions.is_empty())
                .then(|| Count::Exact(specification.count_assignments())),
            carry_error: dependencies.carry_error,
            allowances: specification.allowances.clone(),
            max_cycles: run.proof.max_cycles,
        })
    }

    /// Whether every input was covered and nothing is wrong.
    pub fn is_proved(&self) -> bool {
        !self.is_sample && self.require().is_ok()
    }

    /// What the result depends on or leaves out, a line each.
    pub fn list_notes(&self) -> Vec<String> {
        let dependencies = (!self.dependencies.0.is_empty()).then(|| {
            format!(
                "the result depends on registers that are not inputs: {}",
                self.dependencies
            )
        });
        (dependencies.into_iter().chain(self.caveats.clone())).collect()
    }

    /// The error, if the result depends on an incoming carry that is neither an input nor set.
    pub fn carry_error(&self) -> Option<&Error> {
        self.carry_error.as_ref()
    }

    /// The hazards among `hazards` that the proof does not allow, as errors.
    pub fn list_hazard_errors(&self, hazards: &[Hazard]) -> Vec<Error> {
        hazards::to_errors((hazards.iter()).filter(|hazard| !hazard.is_allowed(&self.allowances)))
    }

    /// Everything that is wrong besides counterexamples: hazards, the carry and `max_cycles`.
    pub fn list_violations(&self) -> Vec<Error> {
        let mut errors = self.list_hazard_errors(&self.hazards);
        errors.extend((self.carry_error.clone().into_iter()).chain(self.find_budget_error()));
        errors
    }

    /// The counts, in a line.
    pub fn summary(&self) -> String {
        let noun = if self.is_sample {
            "sampled input"
        } else {
            "input"
        };
        let inputs = match (&self.inputs, &self.unassumed_count) {
            (Count::Uncounted, _) => "the inputs that satisfy `assume`".into(),
            (count, Some(_)) if *count == 1 => format!("1 {noun} that satisfies `assume`"),
            (count, Some(_)) => format!("{count} {noun}s that satisfy `assume`"),
            (count, None) => count.format_with_noun(noun),
        };
        match &self.counterexamples {
            Count::Uncounted => format!("counterexamples, not counted, in {inputs}"),
            count if !count.is_zero() => format!(
                "{} in {inputs}{}",
                count.format_with_noun("counterexample"),
                self.format_cover_point_counts()
            ),
            _ if self.is_sample => format!("no counterexample in {inputs}, which proves nothing"),
            _ if !self.is_proved() => format!("no counterexample in {inputs}, but the proof fails"),
            _ if self.inputs == 1 => format!("proved for {inputs}"),
            _ => format!("proved for all {inputs}"),
        }
    }

    /// Separates false hits from missed ones, if the postconditions name one cover point.
    fn format_cover_point_counts(&self) -> String {
        let fewest = self.groups.iter().min_by_key(|group| group.reached.len());
        let Some([(name, _)]) = fewest.map(|group| &group.reached[..]) else {
            return String::new();
        };
        let [reached, missed]: [Count; 2] = [true, false].map(|is_reached| {
            let groups = self
                .groups
                .iter()
                .filter(|group| group.reached[0].1 == is_reached);
            groups.map(|group| &group.count).sum()
        });
        format!(" ({reached} reached {name}, {missed} did not)")
    }

    /// The cycles of the routine and of its reference, in a line, if they are known.
    pub fn format_cycles(&self) -> Option<String> {
        let own = self.cycles.as_ref()?.format_range(" cycles");
        Some(match &self.reference_cycles {
            Some(cycles) => format!(
                "{own}; the reference {} takes {}",
                cycles.name,
                cycles.format_range(" cycles")
            ),
            None => own,
        })
    }

    /// An error for each of the largest groups. It shows `command`, a `beamcheck prove` that runs
    /// this proof, narrowed to the group's smallest input.
    pub fn list_errors(&self, command: &[String]) -> Vec<Error> {
        const MAX_SHOWN_GROUP_COUNT: usize = 8;
        let (shown, rest) = self
            .groups
            .split_at(self.groups.len().min(MAX_SHOWN_GROUP_COUNT));
        let is_replay = *self.unassumed_count.as_ref().unwrap_or(&self.inputs) == 1;
        let to_error = |group: &Group| {
            let inputs =
                (group.smallest.0.iter()).flat_map(|input| ["--for".into(), input.to_string()]);
            let words = Vec::from_iter(command.iter().cloned().chain(inputs));
            match shlex::try_join(words.iter().map(String::as_str)) {
                Ok(command) if !is_replay => {
                    (group.explanation.clone()).help(format!("replay it: {command}"))
                }
                _ => group.explanation.clone(),
            }
        };
        let others = (!rest.is_empty()).then(|| {
            let count: Count = rest.iter().map(|group| &group.count).sum();
            Error::failed(format!(
                "{} in {}",
                count.format_with_noun("more counterexample"),
                Count::from(rest.len() as u64).format_with_noun("smaller group")
            ))
        });
        shown.iter().map(to_error).chain(others).collect()
    }

    /// The error, if a call took more than [`Proof::max_cycles`](super::Proof::max_cycles) or did not return.
    pub fn find_budget_error(&self) -> Option<Error> {
        let budget = self.max_cycles?;
        let mut groups = self.groups.iter();
        let (outcome, input) = match groups.find(|group| group.failure == Failure::NoReturn) {
            Some(group) => ("does not return".into(), &group.smallest),
            None => {
                let cycles = (self.cycles.as_ref())
                    .filter(|cycles| cycles.max.cast_unsigned() > budget.0)?;
                (format!("takes {} cycles", cycles.max), &cycles.argmax)
            }
        };
        Some(describe_exceeded_budget(&outcome, budget, input))
    }

    /// Fails if there is any counterexample or other [violation](Self::list_violations), which suits a `#[test]`.
    pub fn require(&self) -> Result<()> {
        match self.groups.first() {
            Some(group) => Err(group.explanation.clone().note(self.summary())),
            None => (self.list_violations().into_iter().next()).map_or(Ok(()), Err),
        }
    }
}

/// The error for a call with `input` whose `outcome`, such as "takes 14 cycles", exceeds `budget`.
pub fn describe_exceeded_budget(outcome: &str, budget: Cycles, input: &NamedAssignment) -> Error {
    let error = Error::failed(format!(
        "a call {outcome}, and the most allowed is {budget}"
    ));
    match input.0.is_empty() {
        true => error,
        false => error.note(format!("its input is {input}")),
    }
}
