//! Runs a proof again under other conditions, to find what its result depends on.

use num_bigint::BigUint;

use crate::expression::Lvalue;
use crate::proof::assignment::Assignment;
use crate::proof::concrete::{Executor, WORK_PER_SECOND};
use crate::proof::context::{Overrides, ProofContext, Setup};
use crate::proof::count::Count;
use crate::proof::search::{self, Coverage, Search, SearchOptions};
use crate::proof::statistics::{Failure, ProofStatistics};
use crate::proof::symbolic::{Goal, Influence, Model};
use crate::proof::{Proof, Strategy};
use crate::{Error, Result, Session};

/// The inputs that a rerun samples if it cannot cover them all.
const FALLBACK_SAMPLE_COUNT: u64 = 1024;
/// A rerun may take this long, however quick the proof was.
const MIN_RERUN_SECONDS: f64 = 10.0;
/// After a search by brute force, the rules may spend this long on a circuit.
const MAX_MODEL_SECONDS: f64 = 0.1;

/// A proof whose inputs have been searched, to which the rules are applied.
pub struct Run<'a> {
    pub proof: &'a Proof,
    pub session: &'a Session,
    pub strategy: Strategy,
    pub context: ProofContext,
    pub statistics: ProofStatistics,
    /// False if the search stopped at some counterexamples.
    pub is_complete: bool,
    /// `None` until it is needed; then `Some(None)` if it cannot be built.
    model: Option<Option<Model>>,
    /// What the result leaves out, a line each.
    pub notes: Vec<String>,
}

/// The same inputs, searched under other conditions.
pub struct Rerun {
    pub context: ProofContext,
    pub statistics: ProofStatistics,
    model: Option<Model>,
    /// Whether covering them would have taken too long, so that only a sample was run.
    pub is_partial: bool,
}

/// Other entry values with which to run a proof again.
pub struct Variant {
    pub overrides: Overrides,
    /// The one input to run, if the solver found that these values matter for it.
    pub witness: Option<Assignment>,
}

impl<'a> Run<'a> {
    /// Searches the inputs of `proof` from the state of `session`.
    pub fn start(
        proof: &'a Proof,
        session: &'a Session,
        on_progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Self> {
        let context = ProofContext::new(proof, session, &Setup::default())?;
        let total = context.specification.count_assignments();
        let strategy = match proof.strategy {
            Strategy::Sample { count, .. } if BigUint::from(count) >= total => Strategy::Automatic,
            strategy => strategy,
        };
        let options = SearchOptions {
            strategy,
            max_seconds: proof.max_seconds as f64,
            on_progress,
        };
        let mut notes = Vec::new();
        let (Coverage { statistics, model }, is_complete) = match search::cover(&context, options)?
        {
            Search::Complete(coverage) => (*coverage, true),
            Search::TooCostly(mut search) => {
                let statistics = search.find_counterexamples(&context)?;
                let statistics = statistics.ok_or_else(|| search.to_error(&context))?;
                let (duration, option) = search.describe();
                let option = option
                    .map(|option| format!("; {option}"))
                    .unwrap_or_default();
                notes.push(format!(
                    "counting the counterexamples would take {duration} on two cores{option}"
                ));
                (
                    Coverage {
                        statistics,
                        model: None,
                    },
                    false,
                )
            }
        };
        if statistics.input_count.is_zero() {
            return Err(describe_empty_domain(proof, strategy, Count::Exact(total)));
        }
        Ok(Self {
            proof,
            session,
            strategy,
            context,
            statistics,
            is_complete,
            model: model.map(Some),
            notes,
        })
    }

    /// Searches the inputs for `proof`, which has the same ones, or only `witness` if there is one.
    /// It samples them if covering them would take far longer than this run did.
    pub fn rerun(
        &self,
        proof: &Proof,
        setup: &Setup,
        witness: Option<&Assignment>,
    ) -> Result<Rerun> {
        let seconds = (4.0 * self.statistics.work / WORK_PER_SECOND).max(MIN_RERUN_SECONDS);
        let context = ProofContext::new(proof, self.session, setup)?;
        let (statistics, model, is_partial) = match witness {
            Some(witness) => (search::run_one(&context, witness)?, None, false),
            None => match self.cover(&context, seconds)? {
                Search::Complete(coverage) => (coverage.statistics, coverage.model, false),
                Search::TooCostly(search) => {
                    let mut statistics = search::sample(&context, FALLBACK_SAMPLE_COUNT)?;
                    search
                        .partial
                        .into_iter()
                        .for_each(|found| statistics.merge(found));
                    (statistics, None, true)
                }
            },
        };
        Ok(Rerun {
            context,
            statistics,
            model,
            is_partial,
        })
    }

    /// Covers the inputs of `context` with this run's strategy, in at most `max_seconds`.
    pub fn cover(&self, context: &ProofContext, max_seconds: f64) -> Result<Search> {
        let options = SearchOptions {
            strategy: self.strategy,
            max_seconds: max_seconds.min(self.proof.max_seconds as f64),
            on_progress: &|_| {},
        };
        search::cover(context, options)
    }

    /// Makes `rerun` the proof's result.
    pub fn adopt(&mut self, rerun: Rerun) {
        (self.context, self.statistics) = (rerun.context, rerun.statistics);
        self.model = rerun.model.map(Some);
    }

    /// Asks the solver whether any entry values of `locations` achieve `goal`.
    pub fn find_influence(&mut self, locations: &[Lvalue], goal: &Goal) -> Result<Influence> {
        if self.model.is_none() {
            let is_sample = matches!(self.strategy, Strategy::Sample { .. });
            self.model = Some(match is_sample {
                true => None,
                false => Model::build(&self.context, MAX_MODEL_SECONDS)?,
            });
        }
        let model = self.model.as_mut().and_then(Option::as_mut);
        Ok(model.map_or(Influence::Unknown, |model| {
            model.find_influence(&self.context, locations, goal)
        }))
    }

    /// The setup of this run, with other values on entry.
    pub fn with_overrides(&self, overrides: Overrides) -> Setup {
        Setup {
            overrides,
            forces_machine_time: self.context.has_machine_time,
            checked_addresses: None,
        }
    }

    /// An input that fails in `other`, in a way that `is_relevant`, and passes in this run. If
    /// `other` merely has more such failures than this run has in all, it is one of them.
    pub fn find_new_failure(
        &self,
        other: &ProofStatistics,
        is_relevant: impl Fn(Failure) -> bool,
    ) -> Result<Option<Assignment>> {
        let relevant = (other.counterexamples.iter()).filter(|(key, _)| is_relevant(key.failure));
        let mut sets = Vec::from_iter(relevant.map(|(_, set)| set));
        sets.sort_by_key(|set| &set.smallest);
        let mut executor = None;
        for set in &sets {
            let executor = executor.get_or_insert_with(|| Executor::new(&self.context));
            if executor.find_failure(&set.smallest)?.is_none() {
                return Ok(Some(set.smallest.clone()));
            }
        }
        let count: Count = sets.iter().map(|set| &set.count).sum();
        let has_more = count.exact().is_some() && count > self.statistics.count_counterexamples();
        Ok(has_more.then(|| sets[0].smallest.clone()))
    }

    /// Notes that `subject` was checked only on a sample.
    pub fn note_partial(&mut self, subject: &str) {
        self.add_note(format!(
            "{subject} was checked for only {FALLBACK_SAMPLE_COUNT} sampled inputs"
        ));
    }

    pub fn add_note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

fn describe_empty_domain(proof: &Proof, strategy: Strategy, total: Count) -> Error {
    let error = match strategy {
        Strategy::Sample { count, .. } => Error::new(format!(
            "`assume` excludes all {} sampled inputs",
            Count::from(count)
        )),
        _ => Error::new(format!("`assume` excludes every input, of {total}")),
    };
    (proof.assumptions.iter()).fold(error, |error, assumption| assumption.locate(error))
}

/// The variants that decide a rule: none if the solver showed that no value matters, and otherwise
/// its witness, if any, followed by `samples`.
pub fn list_variants(
    influence: Influence,
    samples: impl IntoIterator<Item = Overrides>,
) -> Vec<Variant> {
    let witness = match influence {
        Influence::None | Influence::OnlyTimeouts => return Vec::new(),
        Influence::Witness(assignment, overrides) => Some(Variant {
            overrides,
            witness: Some(assignment),
        }),
        Influence::Unknown => None,
    };
    let samples = samples.into_iter().map(|overrides| Variant {
        overrides,
        witness: None,
    });
    witness.into_iter().chain(samples).collect()
}

/// Two values for the byte with this `index`. Between them each bit is 0 and 1, neither is a
/// rotation of itself, and the first differs from that of the 7 bytes on either side.
pub fn get_test_patterns(index: usize) -> [u8; 2] {
    const PATTERNS: [u8; 8] = [0x35, 0xA6, 0x5C, 0xC9, 0x17, 0x8B, 0x72, 0xE1];
    let pattern = PATTERNS[index % PATTERNS.len()];
    [pattern, !pattern]
}
