//! A core in another process, which reads a case from each line of its input and responds to it
//! with a line of output.

mod process;
mod request;

use std::ffi::OsString;
use std::ops::Range;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use self::process::Process;
use crate::case::Case;
use crate::error::Error;
use crate::failure::ProcessFault;
use crate::json::Response;
use crate::opcode::Subject;

/// The time that a core has to respond to a case, unless [`ExternalCore::timeout`] sets another.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// A runtime such as a JVM may take this many timeouts to start.
const STARTUP_TIMEOUT_FACTOR: u32 = 2;
/// A command that has not given one valid response is abandoned after this many faults. A timeout
/// counts as a third of them.
const MAX_INITIAL_FAULTS: u32 = 300;

/// A command that runs a core. It is started once for each thread, and again after each fault.
pub struct ExternalCore {
    program: OsString,
    arguments: Vec<OsString>,
    timeout: Duration,
    idle_processes: Mutex<Vec<Process>>,
    has_valid_response: AtomicBool,
    fault_count: AtomicU32,
}

type Outcome<'a> = Result<&'a Response, ProcessFault>;

/// Cases that are sent together, with the text of their requests.
#[derive(Default)]
pub(crate) struct Batch {
    cases: Vec<(Case, Subject, Range<usize>)>,
    requests: Vec<u8>,
}

impl Batch {
    pub fn push(&mut self, case: &Case, subject: Subject) {
        let start = self.requests.len();
        request::write_request(case, &subject, &mut self.requests);
        (self.cases).push((case.clone(), subject, start..self.requests.len()));
    }
}

impl ExternalCore {
    /// The core that `program` runs when it is given `arguments`. No shell is involved.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            timeout: DEFAULT_TIMEOUT,
            idle_processes: Mutex::default(),
            has_valid_response: AtomicBool::new(false),
            fault_count: AtomicU32::new(0),
        }
    }

    /// Sets the time that the core has to respond to one case.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Passes each case of `batch`, in order, to `check` with its outcome.
    pub(crate) fn run(
        &self,
        batch: &Batch,
        check: &mut dyn FnMut(&Case, Subject, Outcome<'_>),
    ) -> Result<(), Error> {
        let (mut response, mut index) = (Response::default(), 0);
        while let Some((_, _, first_request)) = batch.cases.get(index) {
            let first_fault = if self.is_abandoned() {
                ProcessFault::Abandoned
            } else {
                let mut process = self.acquire_process()?;
                process.send(&batch.requests[first_request.start..]);
                let exchanged = batch.cases[index..]
                    .iter()
                    .try_for_each(|(case, subject, _)| {
                        self.receive(&mut process, case, &mut response)?;
                        check(case, *subject, Ok(&response));
                        index += 1;
                        Ok(())
                    });
                match exchanged {
                    Ok(()) => {
                        self.release_process(process);
                        return Ok(());
                    }
                    Err(fault) => fault,
                }
            };
            for outcome in self.locate_fault(batch, index, first_fault)? {
                let (case, subject, _) = &batch.cases[index];
                check(case, *subject, outcome.as_ref().map_err(Clone::clone));
                index += 1;
            }
        }
        Ok(())
    }

    /// A core that buffers its output loses the responses before the case that it fails on. So the
    /// cases from `first_index` are sent one at a time, until one fails and a later one does not.
    /// If none fails again, `first_fault` is attributed to the first.
    fn locate_fault(
        &self,
        batch: &Batch,
        first_index: usize,
        first_fault: ProcessFault,
    ) -> Result<Vec<Result<Response, ProcessFault>>, Error> {
        let (mut outcomes, mut running, mut has_failed) = (Vec::new(), None, false);
        for (case, _, request) in &batch.cases[first_index..] {
            let outcome = if self.is_abandoned() {
                Err(ProcessFault::Abandoned)
            } else {
                let mut process = running.take().map_or_else(|| self.spawn_process(), Ok)?;
                let mut response = Response::default();
                process.send(&batch.requests[request.clone()]);
                self.receive(&mut process, case, &mut response).map(|()| {
                    running = Some(process);
                    response
                })
            };
            if let Err(fault) = &outcome {
                let is_timeout = matches!(fault, ProcessFault::Timeout(_));
                let weight = if is_timeout {
                    MAX_INITIAL_FAULTS / 3
                } else {
                    1
                };
                self.fault_count.fetch_add(weight, Relaxed);
            }
            let has_recovered = has_failed && outcome.is_ok();
            has_failed |= outcome.is_err();
            outcomes.push(outcome);
            if has_recovered {
                break;
            }
        }
        if !has_failed {
            outcomes[0] = Err(first_fault);
        }
        if let Some(process) = running {
            self.release_process(process);
        }
        Ok(outcomes)
    }

    fn receive(
        &self,
        process: &mut Process,
        case: &Case,
        response: &mut Response,
    ) -> Result<(), ProcessFault> {
        let is_first = !process.has_responded && !self.has_valid_response.load(Relaxed);
        let factor = if is_first { STARTUP_TIMEOUT_FACTOR } else { 1 };
        let line = process.read_line(self.timeout.saturating_mul(factor))?;
        response.read(line, case)?;
        if !self.has_valid_response.load(Relaxed) {
            self.has_valid_response.store(true, Relaxed);
        }
        Ok(())
    }

    fn is_abandoned(&self) -> bool {
        !self.has_valid_response.load(Relaxed)
            && self.fault_count.load(Relaxed) >= MAX_INITIAL_FAULTS
    }

    fn acquire_process(&self) -> Result<Process, Error> {
        let idle = self.idle_processes.lock().expect("no holder panics").pop();
        idle.map_or_else(|| self.spawn_process(), Ok)
    }

    fn spawn_process(&self) -> Result<Process, Error> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        Process::spawn(command).map_err(|cause| Error::Core {
            program: self.program.to_string_lossy().into_owned(),
            cause,
        })
    }

    fn release_process(&self, process: Process) {
        // Its surplus would be read as the response to another batch.
        if !process.has_extra_output() {
            (self.idle_processes.lock().expect("no holder panics")).push(process);
        }
    }
}

impl Drop for ExternalCore {
    fn drop(&mut self) {
        for process in self.idle_processes.get_mut().into_iter().flatten() {
            process.wait_for_exit();
        }
    }
}
