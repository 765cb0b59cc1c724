//! Groups counterexamples that fail alike, and explains each group's smallest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::proof::assignment::{Assignment, NamedAssignment};
use crate::proof::cause::{Cause, CauseRanker, add_causes};
use crate::proof::concrete::Executor;
use crate::proof::context::ProofContext;
use crate::proof::count::Count;
use crate::proof::input::Input;
use crate::proof::statistics::{CounterexampleSet, Failure, FailureKey, Feature};
use crate::{Error, Result, formula};

/// Causes are ranked for this many of the largest sets. The rest are grouped without any.
const MAX_BLAMED_SET_COUNT: usize = 24;
/// An explanation gives the values of at most this many subexpressions.
const MAX_PART_COUNT: usize = 24;

/// Counterexamples that fail alike.
#[derive(Clone, Debug)]
pub struct Group {
    /// How many there are.
    pub count: Count,
    /// What is wrong with them.
    pub failure: Failure,
    /// The addresses named by `reached`, and whether these calls executed them. Empty if they do not return.
    pub reached: Vec<(String, bool)>,
    /// Ranges within which they all lie, such as `PlayerX in 248..=255`.
    pub ranges: Vec<String>,
    /// The first of them in the order of the inputs, or any one if they were not counted.
    pub smallest: NamedAssignment,
    /// The instructions or data most likely to be at fault for `smallest`, the likeliest first.
    pub causes: Vec<Cause>,
    /// What went wrong for `smallest`, with the source lines of `causes`.
    pub explanation: Error,
}

/// Merges the `sets` that have the same failure, cover points and first cause. The largest comes first.
pub fn list_groups(
    context: &ProofContext,
    sets: BTreeMap<FailureKey, CounterexampleSet>,
) -> Result<Vec<Group>> {
    if sets.is_empty() {
        return Ok(Vec::new());
    }
    let mut sets = Vec::from_iter(sets);
    sets.sort_by_key(|(_, set)| Reverse(set.count.clone()));
    let mut executor = Executor::new(context);
    let mut ranker = CauseRanker::new(context);
    let mut merged = BTreeMap::<_, (FailureKey, CounterexampleSet, Vec<Cause>)>::new();
    for (rank, (key, set)) in sets.into_iter().enumerate() {
        let causes = match rank < MAX_BLAMED_SET_COUNT {
            true => ranker.rank_causes(&mut executor, key.failure, &set.smallest),
            false => Vec::new(),
        };
        let group_key = (
            key.failure,
            key.reached,
            causes.first().map(|cause| cause.address),
        );
        match merged.get_mut(&group_key) {
            Some((_, known, known_causes)) => {
                if set.smallest < known.smallest {
                    *known_causes = causes;
                }
                known.merge(&set);
            }
            None => _ = merged.insert(group_key, (key, set, causes)),
        }
    }
    let mut merged = Vec::from_iter(merged.into_values());
    merged.sort_by_key(|(_, set, _)| (Reverse(set.count.clone()), set.smallest.clone()));
    let create_group = |(key, set, causes)| Group::new(context, &mut executor, key, set, causes);
    merged.into_iter().map(create_group).collect()
}

impl Group {
    fn new(
        context: &ProofContext,
        executor: &mut Executor<'_>,
        key: FailureKey,
        set: CounterexampleSet,
        causes: Vec<Cause>,
    ) -> Result<Self> {
        let (ranges, smallest) = (
            format_ranges(context, &set),
            set.smallest.to_named(context.inputs()),
        );
        let mut error = Error::failed(format!(
            "{} for {}",
            describe_failure(context, key.failure),
            set.count.format_with_noun("input")
        ));
        if set.count != 1 && !ranges.is_empty() {
            error = error.note(format!("all have {}", ranges.join(", ")));
        }
        if !smallest.0.is_empty() {
            let subject = set.count.exact().map_or("one", |_| "the smallest");
            error = error.note(format!("{subject} is {smallest}"));
        }
        let error = add_causes(error, context, &causes);
        let cover_points = context.specification.cover_points.iter().enumerate();
        let cover_points = cover_points.filter(|_| key.failure != Failure::NoReturn);
        Ok(Self {
            explanation: add_details(error, context, executor, key.failure, &set.smallest)?,
            count: set.count,
            failure: key.failure,
            reached: (cover_points
                .map(|(index, point)| (point.name.clone(), key.reached.contains(index))))
            .collect(),
            ranges,
            smallest,
            causes,
        })
    }
}

fn describe_failure(context: &ProofContext, failure: Failure) -> String {
    let (specification, timeout) = (&context.specification, context.timeout);
    match failure {
        Failure::Postcondition(index) => {
            format!("`{}` is false", specification.postconditions[index].text())
        }
        Failure::Undefined(index) => format!(
            "`{}` has no value",
            specification.postconditions[index].text()
        ),
        Failure::UndefinedMeasure(index) => {
            format!("`{}` has no value", specification.measures[index].text())
        }
        Failure::FrameViolation => "other memory changes".into(),
        Failure::Mismatch(index) => {
            format!(
                "`{}` differs from the reference routine's",
                specification.outputs[index].name
            )
        }
        Failure::ReferenceNoReturn => {
            format!("the reference routine does not return within {timeout} cycles")
        }
        Failure::NoReturn => format!("the routine does not return within {timeout} cycles"),
    }
}

/// Adds the values or the location that show how the call with `assignment` has `failure`.
fn add_details(
    error: Error,
    context: &ProofContext,
    executor: &mut Executor<'_>,
    failure: Failure,
    assignment: &Assignment,
) -> Result<Error> {
    let (specification, program) = (&context.specification, &context.program);
    let mut call = executor.run_on_machine(assignment, None)?;
    // The proof may not have counted the cycles that chips steal.
    if let Some(outcome) = executor.run(assignment)? {
        call.outcome.cycles = outcome.cycles;
    }
    let expression = match failure {
        Failure::Postcondition(index) | Failure::Undefined(index) => {
            &specification.postconditions[index]
        }
        Failure::UndefinedMeasure(index) => &specification.measures[index],
        Failure::Mismatch(index) => {
            let output = &specification.outputs[index];
            let [actual, expected] = [&executor.results.outputs[..], executor.reference_outputs()]
                .map(|outputs| output.format_value(outputs[index]));
            return Ok(error.note(format!(
                "{} is {actual}, and the reference's is {expected}",
                output.name
            )));
        }
        Failure::FrameViolation => {
            let Some(address) = call.find_frame_violation(context, assignment) else {
                return Ok(error);
            };
            let text = format!("changes {}", program.symbolize_address(address));
            return Ok(
                match call.written[&address].and_then(|pc| program.source_span_at(pc)) {
                    Some(source_span) => error.label(source_span, format!("this {text}")),
                    None => error.note(format!("it {text}")),
                },
            );
        }
        Failure::NoReturn => {
            let pc = program.symbolize_address(call.machine.cpu().pc());
            return Ok(error.note(format!("it is left at {pc}")));
        }
        Failure::ReferenceNoReturn => return Ok(error),
    };
    let mut state = call.as_call_state(context, assignment);
    let mut parts = expression.parts_in(&mut state);
    parts.retain(|(text, _)| context.inputs().iter().all(|input| input.name != *text));
    // The outermost subexpressions come last.
    parts.drain(..parts.len().saturating_sub(MAX_PART_COUNT));
    let reason = expression.evaluate_in(&mut state).err();
    let error = (reason.into_iter()).fold(error, |error, reason| error.note(reason.message));
    Ok(formula::add_part_notes(error, parts))
}

/// The informative bounds of `set`: inputs that are narrowed, and pairs that stay near each other.
fn format_ranges(context: &ProofContext, set: &CounterexampleSet) -> Vec<String> {
    let (inputs, features) = (context.inputs(), &context.specification.features);
    let bounded = || features.iter().copied().zip(set.bounds.iter().copied());
    let get_span = |index| {
        let mut bounds = bounded().filter(|&(feature, _)| feature == Feature::Value(index));
        bounds.next().map_or(0, |(_, (min, max))| max - min + 1)
    };
    let format_range = |name: &str, [min, max]: [String; 2]| match min == max {
        true => format!("{name} = {min}"),
        false => format!("{name} in {min}..={max}"),
    };
    let format_feature = |(feature, (min, max))| match feature {
        Feature::Value(index) => {
            let input: &Input = &inputs[index];
            let domain =
                [0, input.value_count() - 1].map(|rank| input.decode(input.get_value(rank)));
            ([min, max] != domain).then(|| {
                format_range(
                    &input.name,
                    [min, max].map(|value| input.format_number(value)),
                )
            })
        }
        Feature::Distance(left, right) => {
            (4 * (max - min + 1) <= get_span(left).min(get_span(right))).then(|| {
                let name = format!("abs({} - {})", inputs[left].name, inputs[right].name);
                format_range(&name, [min, max].map(|distance| distance.to_string()))
            })
        }
    };
    bounded().filter_map(format_feature).collect()
}
