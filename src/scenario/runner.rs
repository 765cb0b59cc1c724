//! Runs a scenario's checks, and compares their frames with goldens.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use super::definition::{Check, Scenario};
use super::explore::ExploreCheck;
use super::goldens::{Golden, file_stem};
use super::interpreter::{Capture, Interpreter};
use super::outcome::{Comparison, Figure, FrameOutcome, Outcome};
use super::step::{Action, FrameCheck, Screenshot, Step, flatten};
use super::{failure, instrumentation, sound};
use crate::{Error, Files, Frame, Proof, Result, Session, write_atomically};

/// How to run checks.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Whether a frame that differs from its stored golden, or has none, replaces it instead of failing.
    pub bless: bool,
    /// Whether outcomes keep the images of frames that match too.
    pub keep_images: bool,
    /// Where the images of failures go. The default is `beamcheck-failures` beside the scenario.
    pub failures: Option<PathBuf>,
    /// Whether to disable hazard detection.
    pub ignore_hazards: bool,
    /// Whether outcomes have a profile.
    pub profile: bool,
    /// Whether outcomes have coverage.
    pub coverage: bool,
    /// Whether outcomes have a recording of their run.
    pub keep_recording: bool,
}

/// Runs the checks of one scenario, in any order and on any thread, with the same results.
pub struct Runner<'a> {
    scenario: &'a Scenario,
    options: &'a RunOptions,
    /// The state after the set-up steps, and whether they completed: for checks without an
    /// `exit` step, and for those with one.
    after_setup: [OnceLock<(Run, bool)>; 2],
}

/// A check in progress.
#[derive(Clone)]
struct Run {
    session: Session,
    outcome: Outcome,
    /// The values of the `let` variables.
    variables: Vec<i64>,
}

impl<'a> Runner<'a> {
    /// A runner for this scenario.
    pub fn new(scenario: &'a Scenario, options: &'a RunOptions) -> Self {
        Self {
            scenario,
            options,
            after_setup: Default::default(),
        }
    }

    /// Runs one of the scenario's checks.
    pub fn run(&self, check: &Check) -> Outcome {
        let start = Instant::now();
        let (mut run, finished) = self.run_and_explain_steps(check);
        if let Some(explore) = check
            .explore
            .as_ref()
            .filter(|_| finished && run.outcome.passed())
        {
            self.explore(
                &explore.bind(&run.variables),
                &run.session,
                &mut run.outcome,
            );
        }
        if let Some(proof) = check.proof.as_ref().filter(|_| finished) {
            proof.run(
                &run.session,
                self.scenario.path(),
                &check.name,
                &check.allowed,
                &mut run.outcome,
            );
        }
        Outcome {
            duration: start.elapsed(),
            ..run.outcome
        }
    }

    fn explore(&self, check: &ExploreCheck, session: &Session, outcome: &mut Outcome) {
        let (directory, keep_images) = (self.get_failure_directory(), self.options.keep_images);
        match check.exploration.run(session) {
            Ok(report) => check.record(&report, keep_images, directory.as_deref(), outcome),
            Err(error) => outcome.errors.push(error),
        }
    }

    /// Runs the steps of `check`, and records their hazards. Also returns whether they finished.
    fn run_and_explain_steps(&self, check: &Check) -> (Run, bool) {
        let (mut run, finished) = self.run_check_steps(check);
        let Run {
            session, outcome, ..
        } = &mut run;
        outcome.name = check.name.clone();
        outcome.coverage = session.coverage();
        instrumentation::record_hazards(
            [session.hazards(), std::mem::take(&mut outcome.hazards)].concat(),
            &check.allowed,
            session.program(),
            outcome,
        );
        failure::explain_errors(outcome, session, self.get_failure_directory().as_deref());
        if self.options.keep_recording {
            outcome.recording = session.to_recording();
        }
        (run, finished)
    }

    /// The session after a check's steps, or their first error.
    pub(super) fn run_to_proof_start(&self, check: &Check) -> Result<Session> {
        let (
            Run {
                session, outcome, ..
            },
            _,
        ) = self.run_check_steps(check);
        outcome.errors.into_iter().next().map_or(Ok(session), Err)
    }

    fn run_check_steps(&self, check: &Check) -> (Run, bool) {
        let lists = [&self.scenario.setup[..], &check.steps];
        let mut all_steps = lists.into_iter().flat_map(flatten);
        let expects_exit = all_steps.any(|step| matches!(step.action, Some(Action::Exit(_))));
        let after_setup = &self.after_setup[usize::from(expects_exit)];
        let (mut run, is_set_up) = after_setup
            .get_or_init(|| self.set_up(expects_exit))
            .clone();
        let Run {
            session,
            outcome,
            variables,
        } = &mut run;
        if is_set_up {
            outcome.start = session.now();
        }
        let mut finished = false;
        let mut run_own_steps = |session: &mut Session| {
            let result = session.within_budget(&check.budget, |session| {
                self.run_steps(&check.steps, session, outcome, variables)?;
                finished = true;
                Ok(())
            });
            outcome.errors.extend(result.err());
        };
        if is_set_up && self.options.profile {
            outcome.profile =
                Some(session.profiled(run_own_steps).1).filter(|profile| profile.cycles > 0);
        } else if is_set_up {
            run_own_steps(session);
        }
        (run, finished)
    }

    fn set_up(&self, expects_exit: bool) -> (Run, bool) {
        let (mut session, mut outcome) = (self.scenario.program.start(), Outcome::default());
        if expects_exit {
            session.enable_debug_cartridge();
            session.set_exit_allowed(true);
        }
        if !self.options.ignore_hazards {
            session.watch_hazards();
        }
        if self.options.coverage {
            session.watch_coverage();
        }
        // From boot, so that a step hears the envelopes that are already running.
        if (self.scenario.list_steps()).any(|step| step.sound.is_some() || step.reads_sound) {
            session.mark_sound();
        }
        let mut variables = vec![0; self.scenario.voice_count];
        let result = self.run_steps(
            &self.scenario.setup,
            &mut session,
            &mut outcome,
            &mut variables,
        );
        let finished = result.map_err(|error| outcome.errors.push(error)).is_ok();
        (
            Run {
                session,
                outcome,
                variables,
            },
            finished,
        )
    }

    /// A frame mismatch is recorded without stopping, so that one run reports every mismatch.
    fn run_steps(
        &self,
        steps: &[Step],
        session: &mut Session,
        outcome: &mut Outcome,
        variables: &mut Vec<i64>,
    ) -> Result<()> {
        let mut interpreter = Interpreter {
            variables,
            hazards: &mut outcome.hazards,
            on_capture: &mut |capture, step, session| {
                let add_span = |error: Error| error.at(step.source_span.clone());
                match capture {
                    Capture::Frame(frame, check) => {
                        let (frame, error) = self.compare(frame, check)?;
                        outcome.frames.push(frame);
                        let error = error.map(|error| add_span(error).with_time(session.now()));
                        outcome.errors.extend(error.map(Error::without_screenshot));
                    }
                    Capture::Sound(sound, check) => {
                        let (goldens, directory) =
                            (self.scenario.sound_goldens(), self.get_failure_directory());
                        let (sound, error) = sound::compare(
                            sound,
                            check,
                            &goldens,
                            self.options.bless,
                            directory.as_deref(),
                        )
                        .map_err(add_span)?;
                        outcome.sounds.push(sound);
                        let error = error.map(|error| add_span(error).with_time(session.now()));
                        outcome.errors.extend(error.map(Error::without_screenshot));
                    }
                    Capture::Screenshot(frame, screenshot) => {
                        let figure = self.save_screenshot(&frame, screenshot).map_err(add_span)?;
                        outcome
                            .figures
                            .extend(self.options.keep_images.then_some(figure));
                    }
                }
                Ok(())
            },
        };
        (steps.iter()).try_for_each(|step| interpreter.execute(step, session))
    }

    fn save_screenshot(&self, frame: &Frame, screenshot: &Screenshot) -> Result<Figure> {
        let (path, png) = (&screenshot.path, frame.png());
        // An identical file is left alone, so that `--watch` sees no change.
        if matches!(self.scenario.files, Files::Disk) && !fs::read(path).is_ok_and(|old| old == png)
        {
            write_atomically(path, &png)?;
        }
        let caption = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Ok(Figure { caption, png })
    }

    /// Where the images of failures go. A scenario that is not on disk has no default.
    fn get_failure_directory(&self) -> Option<PathBuf> {
        let is_on_disk = matches!(self.scenario.files, Files::Disk);
        let default = is_on_disk.then(|| self.scenario.path().with_file_name("beamcheck-failures"));
        self.options.failures.clone().or(default)
    }

    fn compare(
        &self,
        mut frame: Frame,
        check: &FrameCheck,
    ) -> Result<(FrameOutcome, Option<Error>)> {
        check.areas().try_for_each(|area| frame.mask(area))?;
        let (name, goldens) = (&check.name, &self.scenario.goldens);
        let actual = Golden::new(&frame, check, &self.scenario.program);
        let is_stored = check.sha256.is_none();
        let stored = goldens.get(name).filter(|_| is_stored);
        let expected = check.sha256.or(stored.map(|golden| golden.sha256));
        let matches = expected == Some(actual.sha256);
        let is_blessed = self.options.bless && is_stored;
        let old = (is_stored && !matches)
            .then(|| goldens.read_image(name, frame.palette()))
            .flatten();
        let difference = old.as_ref().and_then(|old| old.difference(&frame));
        let outcome = FrameOutcome {
            name: name.clone(),
            actual,
            is_stored,
            matches,
            png: (!matches || is_blessed || self.options.keep_images).then(|| frame.png()),
            comparison: old
                .zip(difference.as_ref())
                .map(|(old, difference)| Comparison {
                    expected: old.png(),
                    difference: difference.image.png(),
                }),
        };
        if matches || is_blessed {
            return Ok((outcome, None));
        }
        let mut error = match expected {
            Some(hash) => Error::failed(format!("the frame `{name}` differs from its golden"))
                .note(format!("expected sha256 {hash}"))
                .note(format!("  actual sha256 {}", outcome.actual.sha256)),
            None => Error::failed(format!("the frame `{name}` has no golden")),
        };
        let causes = stored.map(|golden| golden.differences(&outcome.actual));
        let notes = (difference.iter().map(ToString::to_string))
            .chain(causes.into_iter().flatten())
            .chain(self.save_failure(&outcome));
        error = notes.fold(error, Error::note);
        if is_stored {
            error = error.help("if the actual image is right, run `beamcheck test --bless`");
        }
        Ok((outcome, Some(error)))
    }

    /// Writes the images of a failed frame, and returns a note with the path of each.
    fn save_failure(&self, frame: &FrameOutcome) -> Vec<String> {
        let Some(directory) = self.get_failure_directory() else {
            return Vec::new();
        };
        // The hash distinguishes the tests and scenarios that use one name.
        let stem = format!(
            "{}-{:.8}",
            file_stem(&frame.name),
            frame.actual.sha256.to_string()
        );
        let comparison = frame.comparison.as_ref();
        let images = [
            (
                "expected",
                comparison.map(|comparison| &comparison.expected),
            ),
            ("actual", frame.png.as_ref()),
            (
                "difference",
                comparison.map(|comparison| &comparison.difference),
            ),
        ];
        let save = |role: &str, png: &[u8], path: &Path| match write_atomically(path, png) {
            Ok(()) => format!("{role} image: {}", path.display()),
            Err(error) => error.message().into(),
        };
        (images.into_iter())
            .filter_map(|(role, png)| {
                Some(save(
                    role,
                    png?,
                    &directory.join(format!("{stem}.{role}.png")),
                ))
            })
            .collect()
    }
}

impl Scenario {
    /// The exploration with this name, and a session in the state from which it starts.
    #[doc(hidden)]
    pub fn exploration(&self, name: &str, options: &RunOptions) -> Result<(Session, ExploreCheck)> {
        let list =
            || (self.checks.iter()).filter_map(|check| Some((check, check.explore.as_ref()?)));
        let (check, explore) = (list().find(|(check, _)| check.name == name)).ok_or_else(|| {
            Error::unknown("exploration", name, list().map(|(check, _)| check.name()))
        })?;
        let (run, _) = Runner::new(self, options).run_and_explain_steps(check);
        let start = (run.session, explore.bind(&run.variables));
        run.outcome.errors.into_iter().next().map_or(Ok(start), Err)
    }

    /// The proof with this name, and a session in the state from which it starts.
    pub fn proof(&self, name: &str) -> Result<(Session, Proof)> {
        let proofs = || {
            self.checks
                .iter()
                .filter_map(|check| Some((check, check.proof.as_ref()?)))
        };
        let (check, found) = (proofs().find(|(check, _)| check.name == name)).ok_or_else(|| {
            Error::unknown("proof", name, proofs().map(|(check, _)| check.name()))
        })?;
        let session = Runner::new(self, &RunOptions::default()).run_to_proof_start(check)?;
        Ok((session, found.to_proof(name)?))
    }
}
