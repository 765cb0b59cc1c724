//! Covers a proof's inputs by symbolic execution or by brute force, whichever is cheaper.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::Strategy;
use super::assignment::Assignment;
use super::concrete::{CostEstimate, Enumeration, WORK_PER_SECOND, estimate_call_cost};
use super::context::ProofContext;
use super::count::Count;
use super::statistics::ProofStatistics;
use super::symbolic::Model;
use crate::{Error, Result};

/// This many inputs are enumerated without an estimate.
const MAX_UNESTIMATED_COUNT: u64 = 1024;
/// Brute force is used at once if it is estimated to take no longer than this.
const MAX_BRUTE_FORCE_SECONDS: f64 = 0.01;
/// A search that cannot be finished runs at most this many random inputs, for at most this long.
const MAX_FALLBACK_SAMPLE_COUNT: f64 = 16_384.0;
const MAX_FALLBACK_SECONDS: f64 = 1.0;

/// What limits and observes a search.
#[derive(Clone, Copy)]
pub struct SearchOptions<'a> {
    pub strategy: Strategy,
    /// The maximum estimated duration.
    pub max_seconds: f64,
    pub on_progress: &'a (dyn Fn(f64) + Sync),
}

/// The result of a search that covered every input, or the whole sample.
pub struct Coverage {
    pub statistics: ProofStatistics,
    /// The circuit, if the search was symbolic.
    pub model: Option<Model>,
}

/// A search whose estimated duration exceeds its maximum.
pub struct TooCostly {
    pub estimated_seconds: f64,
    /// The statistics of some inputs, if they include counterexamples.
    pub partial: Option<ProofStatistics>,
    call_cost: Option<CostEstimate>,
}

pub enum Search {
    Complete(Box<Coverage>),
    TooCostly(Box<TooCostly>),
}

impl Search {
    fn complete(statistics: ProofStatistics, model: Option<Model>) -> Self {
        Self::Complete(Box::new(Coverage { statistics, model }))
    }
}

/// Covers the inputs of `context`.
pub fn cover(context: &ProofContext, options: SearchOptions<'_>) -> Result<Search> {
    let total = match options.strategy {
        Strategy::Sample { count: 0, .. } => {
            return Err(Error::new("a sample needs at least one input"));
        }
        Strategy::Sample { count, .. } => count.into(),
        _ => context.specification.count_assignments(),
    };
    let is_small = total <= BigUint::from(MAX_UNESTIMATED_COUNT);
    let mut too_costly = TooCostly {
        estimated_seconds: 0.0,
        partial: None,
        call_cost: None,
    };
    if !is_small {
        let total = total.to_f64().unwrap_or(f64::MAX);
        let draw = |random: &mut _| Assignment::random(context.inputs(), random);
        let cost = estimate_call_cost(context, total, draw)?;
        too_costly.estimated_seconds = total * cost.mean_work / WORK_PER_SECOND;
        too_costly.call_cost = Some(cost);
    }
    let brute_force_seconds = too_costly.estimated_seconds;
    let is_affordable = brute_force_seconds <= options.max_seconds;
    let symbolic_seconds = match options.strategy {
        Strategy::Automatic if !is_affordable => Some(options.max_seconds),
        Strategy::Automatic if brute_force_seconds > MAX_BRUTE_FORCE_SECONDS => {
            Some(brute_force_seconds / 2.0)
        }
        Strategy::Symbolic => Some(options.max_seconds),
        _ => None,
    };
    if let Some(seconds) = symbolic_seconds
        && let Some(mut model) = Model::build(context, seconds)?
    {
        let (statistics, unfinished_seconds) = model.summarize(context, options.on_progress)?;
        let Some(seconds) = unfinished_seconds else {
            return Ok(Search::complete(statistics, Some(model)));
        };
        too_costly.estimated_seconds = brute_force_seconds.min(seconds.max(options.max_seconds));
        too_costly.partial = Some(statistics).filter(|found| !found.counterexamples.is_empty());
    }
    if is_affordable && let Some(call_count) = total.to_u64() {
        // The estimate can miss a rare and costly part of the inputs.
        let max_work = match is_small {
            true => f64::INFINITY,
            false => 2.0 * options.max_seconds * WORK_PER_SECOND,
        };
        let enumeration = Enumeration::new(context, call_count, max_work, options.on_progress);
        match options.strategy {
            Strategy::Sample { seed, .. } => enumeration.run_sample(seed)?,
            _ => enumeration.run_all()?,
        }
        match enumeration.finish() {
            Ok(statistics) => return Ok(Search::complete(statistics, None)),
            Err(work) => too_costly.estimated_seconds = work / WORK_PER_SECOND,
        }
    }
    Ok(Search::TooCostly(Box::new(too_costly)))
}

/// Runs `count` random inputs.
pub fn sample(context: &ProofContext, count: u64) -> Result<ProofStatistics> {
    let enumeration = Enumeration::new(context, count, f64::INFINITY, &|_| {});
    enumeration.run_sample(0)?;
    Ok((enumeration.finish()).expect("an enumeration without a maximum is complete"))
}

/// Runs the one input `assignment`.
pub fn run_one(context: &ProofContext, assignment: &Assignment) -> Result<ProofStatistics> {
    let enumeration = Enumeration::new(context, 1, f64::INFINITY, &|_| {});
    enumeration.run_list(std::slice::from_ref(assignment))?;
    Ok((enumeration.finish()).expect("an enumeration without a maximum is complete"))
}

impl TooCostly {
    /// Some counterexamples, uncounted, if a short search finds any.
    pub fn find_counterexamples(
        &mut self,
        context: &ProofContext,
    ) -> Result<Option<ProofStatistics>> {
        let call_work = (self.call_cost.as_ref()).map_or(1.0, |cost| cost.mean_work);
        let count = MAX_FALLBACK_SECONDS * WORK_PER_SECOND / call_work;
        let mut statistics = match self.partial.take() {
            Some(statistics) => statistics,
            None => sample(context, count.clamp(1.0, MAX_FALLBACK_SAMPLE_COUNT) as u64)?,
        };
        if let Some(timed_out) = self
            .call_cost
            .as_ref()
            .and_then(|cost| cost.timed_out.as_ref())
        {
            statistics.merge(run_one(context, timed_out)?);
        }
        let specification = &context.specification;
        let mut uncounted = ProofStatistics::new(specification.measures.len(), None);
        uncounted.observations = statistics.observations;
        uncounted.input_count = match specification.assumptions.is_empty() {
            true => Count::Exact(specification.count_assignments()),
            false => Count::Uncounted,
        };
        for (key, mut set) in statistics.counterexamples {
            (set.count, set.bounds) = (Count::Uncounted, Vec::new());
            uncounted.add_counterexamples(key, set);
        }
        Ok(Some(uncounted).filter(|found| !found.counterexamples.is_empty()))
    }

    /// The estimated duration, and the option that would let the search run.
    pub fn describe(&self) -> (String, Option<String>) {
        const SECONDS_PER_YEAR: f64 = 365.0 * 86_400.0;
        let duration = match self.estimated_seconds {
            seconds @ ..100.0 => format!("about {seconds:.1} seconds"),
            seconds @ ..6000.0 => format!("about {:.0} minutes", seconds / 60.0),
            seconds @ ..172_800.0 => format!("about {:.0} hours", seconds / 3600.0),
            seconds @ ..63_072_000.0 => format!("about {:.0} days", seconds / 86_400.0),
            seconds @ ..1e12 => format!("about {:.0} years", seconds / SECONDS_PER_YEAR),
            seconds => format!(
                "about {:.0e} years",
                seconds.min(f64::MAX) / SECONDS_PER_YEAR
            ),
        };
        // The margin covers the difference between two estimates.
        let max_seconds = (self.estimated_seconds * 1.25).ceil();
        let option = (max_seconds < 1e12).then(|| {
            format!("`--max-seconds {max_seconds}`, or the key `max_seconds`, lets it run")
        });
        (duration, option)
    }

    /// The error for a proof that is neither proved nor refuted.
    pub fn to_error(&self, context: &ProofContext) -> Error {
        let total = Count::Exact(context.specification.count_assignments());
        let (duration, option) = self.describe();
        let mut error = Error::new(format!(
            "the proof for {total} inputs would take {duration} on two cores"
        ))
        .note("a partial search found no counterexample, which proves nothing");
        let has_missed_interrupt = (self.call_cost.iter()).any(|cost| cost.has_missed_interrupt);
        if context.has_machine_time && has_missed_interrupt {
            error = error.note(
                "an interrupt comes during the calls, so each is timed on the whole machine; start \
                 from a state where none is due, or mask them with a `set` step",
            );
        }
        (option.into_iter().fold(error, Error::help))
            .help("narrow the inputs' ranges, or try some at random with `--sample N`, which proves nothing")
    }
}
