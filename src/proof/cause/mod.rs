//! Fault localisation: ranks the lines that most likely cause one counterexample.
//!
//! There are two kinds of evidence, both from [samples] around the counterexample: a
//! [repair] of one byte, and a [symptom] that failing calls have and passing calls lack.

mod data_flow;
mod repair;
mod samples;
mod symptom;
mod text;

use std::collections::BTreeMap;

use beamcheck_ir::InstructionCache;
use beamcheck_machines::{Cycles, Machine, StopReason};

use self::data_flow::{DataFlow, DataFlowRecorder};
use self::repair::{Mutation, RepairSearch, list_mutations};
use self::samples::{Sample, Samples};
use self::symptom::{Symptom, SymptomKind, list_symptoms};
use super::assignment::{Assignment, NamedAssignment};
use super::concrete::Executor;
use super::context::ProofContext;
use super::statistics::Failure;
use crate::{Error, SourceSpan};

const MAX_CAUSE_COUNT: usize = 3;
/// A call's data flow is recorded for this many instructions.
const MAX_STEP_COUNT: usize = 20_000;
/// At most this many failing samples are traced, and twice as many passing ones.
const MAX_TRACE_COUNT: usize = 12;
/// Later counterexamples of a proof have fewer samples, and try only the repairs that these found.
const THOROUGH_RANKING_COUNT: usize = 3;
const THOROUGH_WALK_LENGTH: usize = 2048;
const SHORT_WALK_LENGTH: usize = 128;
/// A symptom is evidence if it is this many times as frequent in failing calls as in passing ones.
const MIN_FREQUENCY_RATIO: f64 = 2.0;
/// A repair of every failing sample outranks any symptom, whose score is at most 1.
const COMPLETE_REPAIR_SCORE: f64 = 1.25;
const MIN_SCORE: f64 = 0.4;
/// A line is shown only if it has this fraction of the best line's score.
const MIN_RELATIVE_SCORE: f64 = 0.6;

/// A line that may cause a counterexample, with the evidence.
#[derive(Clone, Debug)]
pub struct Cause {
    /// The instruction or the data.
    pub address: u16,
    /// Its source line.
    pub source_span: Option<SourceSpan>,
    /// What it did, or what change to it makes the samples pass.
    pub text: String,
    /// A passing input for which it did otherwise.
    pub passing: Option<NamedAssignment>,
}

impl Cause {
    fn is_on_line_of(&self, other: &Self) -> bool {
        let spans = self.source_span.as_ref().zip(other.source_span.as_ref());
        spans.is_some_and(|(one, other)| {
            (one.file().path(), one.line()) == (other.file().path(), other.line())
        })
    }
}

/// Adds `causes` to `error`, as labels on their source lines.
pub fn add_causes(mut error: Error, context: &ProofContext, causes: &[Cause]) -> Error {
    for (cause, rank) in causes
        .iter()
        .zip(["", "second candidate: ", "third candidate: "])
    {
        let location = context.program.symbolize_address(cause.address);
        error = match cause.source_span.clone() {
            Some(source_span) => error.label(source_span, format!("{rank}{}", cause.text)),
            None => error.note(format!("{rank}at {location}, {}", cause.text)),
        };
        if let Some(passing) = cause.passing.as_ref().filter(|_| rank.is_empty()) {
            let location = if causes.len() == 1 {
                "that instruction"
            } else {
                &location
            };
            error = error.note(format!(
                "{passing} passes, and differs from it at {location}"
            ));
        }
    }
    error
}

/// Ranks the causes of one proof's counterexamples.
pub struct CauseRanker<'a> {
    context: &'a ProofContext,
    cache: InstructionCache,
    search: Option<RepairSearch<'a>>,
    ranking_count: usize,
    known_repairs: Vec<Mutation>,
}

/// Up to `count` of `samples`: the first half in order, and the rest evenly spaced.
fn select_samples(samples: &[Sample], count: usize) -> impl Iterator<Item = &Sample> {
    let (nearest, others) = samples.split_at(samples.len().min(count / 2));
    let stride = others.len().div_ceil(count - count / 2).max(1);
    nearest.iter().chain(others.iter().step_by(stride))
}

/// Whether `address` holds a byte of the program that is not an input.
fn is_program_data(context: &ProofContext, address: u16) -> bool {
    context.program.contains_address(address) && context.find_input_byte(address).is_none()
}

impl<'a> CauseRanker<'a> {
    pub fn new(context: &'a ProofContext) -> Self {
        Self {
            context,
            cache: InstructionCache::new(context.entry_cpu.kind().instruction_set()),
            search: RepairSearch::new(context),
            ranking_count: 0,
            known_repairs: Vec::new(),
        }
    }

    /// At most three causes of the `failure` of `counterexample`, on different lines, the likeliest first. None has
    /// been chosen without evidence.
    pub fn rank_causes(
        &mut self,
        executor: &mut Executor<'_>,
        failure: Failure,
        counterexample: &Assignment,
    ) -> Vec<Cause> {
        // The report shows the write itself, and the reference's faults are not this routine's.
        if matches!(
            failure,
            Failure::FrameViolation | Failure::ReferenceNoReturn
        ) {
            return Vec::new();
        }
        let walk_length = match self.ranking_count < THOROUGH_RANKING_COUNT {
            true => THOROUGH_WALK_LENGTH,
            false => SHORT_WALK_LENGTH,
        };
        let samples =
            Samples::collect(executor, self.context.inputs(), counterexample, walk_length);
        let Some(first) = samples.failing.first() else {
            return Vec::new();
        };
        let data_flow = self.trace_call(executor, first);
        let mut candidates = self.score_symptoms(executor, &samples, &data_flow);
        for (score, repair) in self.score_repairs(&samples, &data_flow) {
            match candidates
                .iter_mut()
                .find(|(_, cause)| cause.address == repair.address)
            {
                Some((symptom_score, cause)) => {
                    // Agreement breaks ties between repairs.
                    *symptom_score = score.max(*symptom_score) + 0.05 * *symptom_score;
                    cause.text = match data_flow.entry_reads.contains(&cause.address) {
                        true => repair.text,
                        false => format!("{}; {}", cause.text, repair.text),
                    };
                }
                None => candidates.push((score, repair)),
            }
        }
        self.ranking_count += 1;
        candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
        let min_score = (candidates.first()).map_or(0.0, |(best, _)| best * MIN_RELATIVE_SCORE);
        let mut causes = Vec::<Cause>::new();
        for (_, cause) in candidates
            .into_iter()
            .filter(|(score, _)| *score >= min_score)
        {
            if causes.len() < MAX_CAUSE_COUNT
                && !causes.iter().any(|other| other.is_on_line_of(&cause))
            {
                causes.push(cause);
            }
        }
        causes
    }

    /// The data flow of the call for `sample`: in the sandbox, unless the call needs the chips.
    fn trace_call(&mut self, executor: &mut Executor<'_>, sample: &Sample) -> DataFlow {
        if let Some(search) = &mut self.search {
            let (sandbox, mut recorder) =
                (search.enter(sample), DataFlowRecorder::new(&self.cache));
            loop {
                if self.context.caller.has_returned(sandbox.cpu_ref())
                    || recorder.data_flow.steps.len() == MAX_STEP_COUNT
                {
                    return recorder.data_flow;
                }
                recorder.record_step(sandbox);
                if sandbox.run(sandbox.now() + Cycles(1), None) != StopReason::Time {
                    break;
                }
            }
        }
        let mut recorder = DataFlowRecorder::new(&self.cache);
        let mut record_step = |machine: &dyn Machine| {
            if recorder.data_flow.steps.len() < MAX_STEP_COUNT {
                recorder.record_step(machine);
            }
        };
        // The sample has run without an error, and a partial trace is still evidence.
        _ = executor.run_on_machine(&sample.assignment, Some(&mut record_step));
        recorder.data_flow
    }

    /// Scores the symptoms of `data_flow` by the Ochiai coefficient, and returns the best at each address.
    fn score_symptoms(
        &mut self,
        executor: &mut Executor<'_>,
        samples: &Samples,
        data_flow: &DataFlow,
    ) -> Vec<(f64, Cause)> {
        let context = self.context;
        let is_data = |address| is_program_data(context, address);
        let count = (MAX_STEP_COUNT / data_flow.steps.len().max(1)).clamp(2, MAX_TRACE_COUNT);
        let [failing, passing] =
            [(&samples.failing, count), (&samples.passing, 2 * count)].map(|(samples, count)| {
                let trace_sample = |sample| {
                    (
                        sample,
                        list_symptoms(&self.trace_call(executor, sample), is_data),
                    )
                };
                Vec::from_iter(select_samples(samples, count).map(trace_sample))
            });
        let mut best = BTreeMap::new();
        for (symptom, occurrence) in list_symptoms(data_flow, is_data) {
            let [in_failing, in_passing] = [&failing, &passing].map(|traces| {
                let matching = traces
                    .iter()
                    .filter(|(_, symptoms)| symptoms.contains_key(&symptom));
                matching.count() as f64 / traces.len().max(1) as f64
            });
            let score = symptom.kind.weight() * in_failing / (in_failing + in_passing).sqrt();
            let is_evidence = match symptom.kind {
                SymptomKind::DataRead => in_passing == 0.0,
                _ if in_failing < MIN_FREQUENCY_RATIO * in_passing => false,
                // A branch that passing calls only bypass decides nothing.
                SymptomKind::Branch { is_taken } => {
                    let kind = SymptomKind::Branch {
                        is_taken: !is_taken,
                    };
                    let opposite = Symptom { kind, ..symptom };
                    passing
                        .iter()
                        .any(|(_, symptoms)| symptoms.contains_key(&opposite))
                }
                _ => true,
            };
            if let Some((contrast, _)) = passing
                .iter()
                .find(|(_, symptoms)| !symptoms.contains_key(&symptom))
                && is_evidence
                && score >= MIN_SCORE
                && best
                    .get(&symptom.address)
                    .is_none_or(|&(other, _)| score > other)
            {
                let cause = Cause {
                    address: symptom.address,
                    source_span: context.program.source_span_at(symptom.address),
                    text: text::describe_symptom(context, data_flow, symptom, occurrence),
                    passing: (symptom.kind != SymptomKind::DataRead)
                        .then(|| contrast.assignment.to_named(context.inputs())),
                };
                best.insert(symptom.address, (score, cause));
            }
        }
        best.into_values().collect()
    }

    fn score_repairs(&mut self, samples: &Samples, data_flow: &DataFlow) -> Vec<(f64, Cause)> {
        let (context, Some(search)) = (self.context, &mut self.search) else {
            return Vec::new();
        };
        let mut repairs = search.find_repairs(&self.known_repairs, samples);
        let failing_count = samples.failing.len();
        if self.ranking_count < THOROUGH_RANKING_COUNT
            && repairs.iter().all(|it| it.fixed_count < failing_count)
        {
            let mutations = list_mutations(context, data_flow, |address| {
                is_program_data(context, address)
            });
            repairs = search.find_repairs(&mutations, samples);
            (self.known_repairs).extend(repairs.iter().map(|repair| repair.mutation));
        }
        repairs.sort_by_key(|repair| repair.mutation.distance);
        let scored = repairs.iter().map(|repair| {
            let score = match repair.fixed_count == failing_count {
                true => COMPLETE_REPAIR_SCORE,
                false => (repair.fixed_count as f64 / failing_count as f64).sqrt() * 0.8,
            };
            let cause = Cause {
                address: repair.mutation.site,
                source_span: context.program.source_span_at(repair.mutation.site),
                text: text::describe_repair(context, repair, failing_count),
                passing: None,
            };
            (score, cause)
        });
        scored.filter(|(score, _)| *score >= MIN_SCORE).collect()
    }
}
