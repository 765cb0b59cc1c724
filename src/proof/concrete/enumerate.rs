//! Calls the routine for many inputs, on every core.

use std::sync::Mutex;

use rayon::prelude::*;

use super::accumulator::Accumulator;
use super::executor::Executor;
use crate::Result;
use crate::proof::assignment::Assignment;
use crate::proof::context::ProofContext;
use crate::proof::statistics::{Failure, ProofStatistics};

/// A thread takes this many inputs at a time.
const BATCH_SIZE: u64 = 1024;

/// The cost of a call, from some random inputs.
pub struct CostEstimate {
    /// In work units.
    pub mean_work: f64,
    /// An input that did not return, if there was one.
    pub timed_out: Option<Assignment>,
    pub has_missed_interrupt: bool,
}

/// Estimates the cost of each of `call_count` calls, spending a small share of their total.
pub fn estimate_call_cost(
    context: &ProofContext,
    call_count: f64,
    mut draw: impl FnMut(&mut fastrand::Rng) -> Assignment,
) -> Result<CostEstimate> {
    const MIN_SAMPLE_COUNT: f64 = 16.0;
    const MAX_SAMPLE_COUNT: f64 = 1024.0;
    const MAX_WORK: u64 = 1 << 28;
    let (mut executor, mut random) = (Executor::new(context), fastrand::Rng::with_seed(0));
    let max_sample_count =
        (call_count / MAX_SAMPLE_COUNT).clamp(MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT);
    let (mut sample_count, mut timed_out) = (0.0, None);
    while sample_count < max_sample_count && executor.work < MAX_WORK {
        let assignment = draw(&mut random);
        if executor.find_failure(&assignment)? == Some(Failure::NoReturn) {
            timed_out.get_or_insert(assignment);
        }
        sample_count += 1.0;
    }
    Ok(CostEstimate {
        mean_work: executor.work as f64 / sample_count,
        timed_out,
        has_missed_interrupt: executor.has_missed_interrupt(),
    })
}

struct Worker<'a> {
    executor: Executor<'a>,
    accumulator: Accumulator<'a>,
}

impl Worker<'_> {
    /// See [`Executor::run_changed`] for `first_changed`.
    #[inline(always)]
    fn add(&mut self, first_changed: usize, assignment: &Assignment) -> Result<()> {
        if let Some(outcome) = self.executor.run_changed(first_changed, assignment)? {
            self.accumulator.add(assignment, outcome, &self.executor);
        }
        Ok(())
    }

    fn add_each(&mut self, mut assignments: impl Iterator<Item = Assignment>) -> Result<()> {
        assignments.try_for_each(|assignment| self.add(0, &assignment))
    }
}

/// A search that makes one call for each input.
pub struct Enumeration<'a> {
    context: &'a ProofContext,
    /// The number of calls that it will make.
    call_count: u64,
    /// It makes no more calls once their work exceeds this.
    max_work: f64,
    /// One for each thread, and one for a thread outside the pool.
    workers: Vec<Mutex<Option<Worker<'a>>>>,
    /// The number of calls so far, and their work.
    totals: Mutex<(u64, f64)>,
    on_progress: &'a (dyn Fn(f64) + Sync),
}

impl<'a> Enumeration<'a> {
    pub fn new(
        context: &'a ProofContext,
        call_count: u64,
        max_work: f64,
        on_progress: &'a (dyn Fn(f64) + Sync),
    ) -> Self {
        Self {
            context,
            call_count,
            max_work,
            workers: ((0..=rayon::current_num_threads()).map(|_| Mutex::new(None))).collect(),
            totals: Mutex::new((0, 0.0)),
            on_progress,
        }
    }

    /// Runs the assignments in order, from the first.
    pub fn run_all(&self) -> Result<()> {
        let inputs = self.context.inputs();
        self.run_batches(self.call_count, |worker, start, length| {
            let (mut assignment, mut first_changed) = (Assignment::at_index(inputs, start), 0);
            for _ in 0..length {
                worker.add(first_changed, &assignment)?;
                first_changed = assignment.advance(inputs);
            }
            Ok(())
        })
    }

    /// Runs the random assignments that `seed` determines.
    pub fn run_sample(&self, seed: u64) -> Result<()> {
        let (inputs, base) = (
            self.context.inputs(),
            fastrand::Rng::with_seed(seed).u64(..),
        );
        self.run_batches(self.call_count, |worker, start, length| {
            let mut random = fastrand::Rng::with_seed(base.wrapping_add(start / BATCH_SIZE));
            worker.add_each((0..length).map(|_| Assignment::random(inputs, &mut random)))
        })
    }

    /// Runs `assignments`, which may be only some of its calls.
    pub fn run_list(&self, assignments: &[Assignment]) -> Result<()> {
        self.run_batches(assignments.len() as u64, |worker, start, length| {
            worker.add_each(
                assignments[start as usize..][..length as usize]
                    .iter()
                    .cloned(),
            )
        })
    }

    /// Calls `run_batch` with the start and length of each batch of `0..count`, until the work exceeds its maximum.
    fn run_batches(
        &self,
        count: u64,
        run_batch: impl Fn(&mut Worker<'a>, u64, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        // The error is `None` when the work has exceeded its maximum.
        let run = |batch_index: u64| {
            let slot = rayon::current_thread_index().unwrap_or(self.workers.len() - 1);
            let mut worker = self.workers[slot].lock().expect("no worker has panicked");
            let worker = worker.get_or_insert_with(|| Worker {
                executor: Executor::new(self.context),
                accumulator: Accumulator::new(&self.context.specification),
            });
            let start = batch_index * BATCH_SIZE;
            let length = BATCH_SIZE.min(count - start);
            run_batch(worker, start, length)?;
            let (done_count, work) = &mut *self.totals.lock().expect("no worker has panicked");
            *done_count += length;
            *work += std::mem::take(&mut worker.executor.work) as f64;
            if batch_index.is_multiple_of(1 + self.call_count / BATCH_SIZE / 1000) {
                (self.on_progress)(*done_count as f64 / self.call_count as f64);
            }
            (*work <= self.max_work).then_some(()).ok_or(None)
        };
        let result = match count.div_ceil(BATCH_SIZE) {
            1 => run(0),
            batch_count => (0..batch_count).into_par_iter().try_for_each(run),
        };
        result.or_else(|error| error.map_or(Ok(()), Err))
    }

    /// The statistics of the calls, or the estimated work for them all if it stopped early.
    pub fn finish(self) -> Result<ProofStatistics, f64> {
        let (done_count, work) = self.totals.into_inner().expect("no worker has panicked");
        if done_count < self.call_count {
            return Err(work * self.call_count as f64 / done_count.max(1) as f64);
        }
        let mut statistics = self.context.specification.create_statistics();
        statistics.work = work;
        for worker in (self.workers.into_iter()).filter_map(|worker| worker.into_inner().ok()?) {
            statistics.merge(worker.accumulator.finish());
            (statistics.observations).merge(worker.executor.into_observations());
        }
        Ok(statistics)
    }
}
