//! Executes steps, for scenarios and for `beamcheck run`.

use beamcheck_machines::Cycles;
use beamcheck_sound::Sound;

use super::step::{Action, FrameCheck, Screenshot, SoundCheck, Step};
use crate::animation::Animation;
use crate::hazards::Hazard;
use crate::profile::require_timed;
use crate::{BoundExpression, Error, Frame, Result, Session};

/// What a step has captured.
pub(super) enum Capture<'a> {
    Frame(Frame, &'a FrameCheck),
    Screenshot(Frame, &'a Screenshot),
    Sound(Sound, &'a SoundCheck),
}

/// What the steps of one check share besides their session.
pub(super) struct Interpreter<'a> {
    /// The values of the `let` variables, in order of definition.
    pub variables: &'a mut Vec<i64>,
    /// Receives the hazards of the memory that the steps' own checks read.
    pub hazards: &'a mut Vec<Hazard>,
    pub on_capture: &'a mut dyn FnMut(Capture<'_>, &Step, &Session) -> Result<()>,
}

impl Step {
    /// Executes a step from one of the public constructors, which check no frame and read no memory.
    pub fn run(&self, session: &mut Session) -> Result<()> {
        let mut interpreter = Interpreter {
            variables: &mut Vec::new(),
            hazards: &mut Vec::new(),
            on_capture: &mut |_, _, _| Ok(()),
        };
        interpreter.execute(self, session)
    }
}

impl Interpreter<'_> {
    pub fn execute(&mut self, step: &Step, session: &mut Session) -> Result<()> {
        let sound_start = step.sound.as_ref().map(|_| session.mark_sound());
        if step.action.is_some() || step.frame.is_some() {
            session.mark_step_sound();
        }
        (step.pokes.iter()).try_for_each(|block| block.poke(session, self.variables))?;
        for (name, value) in &step.registers {
            session.set_register(name, value.evaluate(session.machine(), self.variables)?)?;
        }
        if let Some(limit) = step.limit {
            session.set_limit(limit)?;
        }
        // The `always` of an outer step also covers these changes.
        session.check_conditions()?;
        let invariants = self.bind(&step.invariants);
        session.hold(&step.hold, |session| {
            let frame = session.with_invariants(&invariants, |session| self.run(step, session));
            let frame = frame.map_err(|error| add_step_span(error, step))?;
            if let Some((frame, check)) = frame.zip(step.frame.as_ref()) {
                (self.on_capture)(Capture::Frame(frame, check), step, session)?;
            }
            if let Some(screenshot) = &step.screenshot {
                let frame = session.capture_screenshot(screenshot.crop)?;
                (self.on_capture)(Capture::Screenshot(frame, screenshot), step, session)?;
            }
            if let Some((start, check)) = sound_start.zip(step.sound.as_ref()) {
                let sound = session
                    .capture_sound(start)
                    .map_err(|error| add_step_span(error, step))?;
                (self.on_capture)(Capture::Sound(sound, check), step, session)?;
            }
            if step.reads_sound {
                self.update_sounded(session)
                    .map_err(|error| add_step_span(error, step))?;
            }
            self.check(step, invariants, session)
        })
    }

    fn update_sounded(&mut self, session: &mut Session) -> Result<()> {
        let sound = (session.capture_step_sound()?)
            .ok_or_else(|| Error::new("`sounded` has no value: no step has run the machine"))?;
        for (variable, has_sounded) in self.variables.iter_mut().zip(sound.list_sounded()) {
            *variable = has_sounded.into();
        }
        Ok(())
    }

    /// Runs the machine, and returns the frame that `step` compares.
    fn run(&mut self, step: &Step, session: &mut Session) -> Result<Option<Frame>> {
        session.within_budget(&step.budget, |session| {
            if let Some(action) = &step.action {
                perform_action(action, step.max_cycles, self.variables, session)?;
            }
            (step.children.iter()).try_for_each(|child| self.execute(child, session))?;
            (step.frame.as_ref().map(|check| session.frame(check.crop))).transpose()
        })
    }

    /// Applies the checks and the `let` of `step`. `expressions` are those that it has evaluated so far.
    fn check(
        &mut self,
        step: &Step,
        mut expressions: Vec<BoundExpression>,
        session: &Session,
    ) -> Result<()> {
        if let Some(Action::Wait(condition)) = &step.action {
            expressions.push(condition.with_values(self.variables));
        }
        for expectation in self.bind(&step.expectations) {
            session.require(&expectation)?;
            expressions.push(expectation);
        }
        let mut addresses = Vec::new();
        for block in &step.memory {
            block.require(session, self.variables)?;
            addresses.extend(block.list_addresses(session.machine(), self.variables)?);
        }
        for (index, value) in &step.assignments {
            let expression = value.with_values(self.variables);
            let value = expression.evaluate(session.machine())?;
            match self.variables.get_mut(*index) {
                Some(variable) => *variable = value,
                None => self.variables.push(value),
            }
            expressions.push(expression);
        }
        if let Some(source_span) = &step.source_span {
            for expression in &expressions {
                addresses.extend(session.list_ram_reads(expression)?);
            }
            (self.hazards).extend(session.find_check_hazards(&addresses, source_span));
        }
        step.texts.iter().try_for_each(|(text, is_expected)| {
            require_text(session, text, *is_expected).map_err(|error| add_step_span(error, step))
        })
    }

    fn bind(&self, expressions: &[BoundExpression]) -> Vec<BoundExpression> {
        Vec::from_iter(
            (expressions.iter()).map(|expression| expression.with_values(self.variables)),
        )
    }
}

/// Makes `step` the primary span of `error`, unless that is a more exact place in the scenario.
fn add_step_span(error: Error, step: &Step) -> Error {
    let Some(source_span) = &step.source_span else {
        return error;
    };
    match error.source_span() {
        Some(inner) if inner.file().path() == source_span.file().path() => {
            match step.children[..] {
                [] if inner.line() != source_span.line() => {
                    error.label(source_span.clone(), "in this step")
                }
                _ => error,
            }
        }
        _ => error.at(source_span.clone()),
    }
}

fn perform_action(
    action: &Action,
    max_cycles: Option<Cycles>,
    variables: &[i64],
    session: &mut Session,
) -> Result<()> {
    let (start, load_count) = (session.now(), session.machine().count_untimed_loads());
    // An `exit` step permits an exit only during that step.
    if let Action::Frames(_) | Action::Cycles(_) | Action::Type(_) = action {
        session.require_running()?;
    }
    match action {
        Action::Until { address, times } => session.until_times(*address, *times)?,
        Action::Frames(count) => session.frames(*count)?,
        Action::Cycles(count) => session.cycles(*count)?,
        Action::Wait(formula) => session.wait_until(&formula.with_values(variables))?,
        Action::Call(address) => _ = session.call(*address)?,
        Action::Type(text) => session.type_text(text)?,
        Action::Finish => _ = session.finish()?,
        Action::Rest => session.rest()?,
        Action::Record {
            frame_count,
            crop,
            path,
        } => Animation::record(session, *frame_count, *crop)?.save(path)?,
        Action::Exit(expected) => {
            let code = session.finish()?;
            session.set_exit_allowed(false);
            if code != *expected {
                let message = format!("the program ended with code {code}, not {expected}");
                return Err(Error::failed(message));
            }
        }
    }
    let elapsed = session.now() - start;
    match max_cycles {
        Some(max_cycles) if elapsed > max_cycles => Err(Error::failed(format!(
            "this took {elapsed} cycles, and `max_cycles` is {max_cycles}"
        ))),
        Some(_) => require_timed(load_count, session.machine()),
        None => Ok(()),
    }
}

fn require_text(session: &Session, text: &str, is_expected: bool) -> Result<()> {
    const MAX_SHOWN_ROWS: usize = 40;
    let screen = session.machine().screen_text();
    if screen.contains(text) == is_expected {
        return Ok(());
    }
    let verb = if is_expected {
        "does not show"
    } else {
        "shows"
    };
    let error = Error::failed(format!("the screen {verb} {text:?}"));
    let rows: Vec<_> = screen
        .lines()
        .map(str::trim_end)
        .filter(|row| !row.is_empty())
        .collect();
    Err(match &rows[rows.len().saturating_sub(MAX_SHOWN_ROWS)..] {
        [] => error.note("it has no text"),
        rows => error.note(format!("its text is:\n{}", rows.join("\n"))),
    })
}
