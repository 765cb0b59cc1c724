//! Plays one step at a time, and checks and identifies the state after it.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use beamcheck_machines::SnapshotBase;
use twox_hash::XxHash3_128;

use super::definition::{Exploration, StepEnd};
use crate::expression::Expression;
use crate::hazards::{Hazard, Kind};
use crate::session::Checkpoint;
use crate::{Error, Result, Session};

/// An index in [`Exploration::choices`].
pub(super) type ChoiceIndex = u16;
pub(super) const NO_KEY: ChoiceIndex = 0;

/// What a search looks for. Two findings are equal if they have the same cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// `reach` is true.
    Reached,
    /// A hazard of this kind, at the instruction with this address.
    Hazard(Kind, u16),
    /// An error with this message: `always` is false, or the step did not finish.
    Failure(String),
}

/// The result of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Continue,
    Finding(Finding),
    /// The program has ended, in a search for `reach` alone.
    Exited,
    /// The step has timed out, in a search for `reach` alone.
    TimedOut,
}

/// What identifies a state.
#[derive(Clone, Copy)]
pub(super) struct StateKey {
    pub hash: u128,
    /// The values of the first two `state` expressions.
    pub values: [i64; 2],
}

/// A session that an exploration drives.
#[derive(Clone)]
pub(super) struct Player<'a> {
    pub exploration: &'a Exploration,
    pub session: Session,
    /// Whether play goes on after a hazard that does not stop the program.
    pub tolerates_hazards: bool,
    /// The error of the last verdict, apart from its `hazards`.
    pub error: Option<Error>,
    /// The hazards of the last verdict that are not allowed.
    pub hazards: Vec<Hazard>,
    /// The framebuffer and the time are part of the state only if an expression reads them.
    reads_pixels: bool,
    reads_time: bool,
    hasher: StateHasher,
    /// The memory at the start, which checkpoints share.
    base: SnapshotBase,
}

impl<'a> Player<'a> {
    pub fn new(exploration: &'a Exploration, session: Session) -> Self {
        Self {
            exploration,
            base: session.machine().snapshot().into_base(),
            session,
            tolerates_hazards: false,
            error: None,
            hazards: Vec::new(),
            reads_pixels: exploration.has_expression(Expression::reads_pixels),
            reads_time: exploration.has_expression(Expression::reads_time),
            hasher: StateHasher::default(),
        }
    }

    /// Runs to the end of a step, unless the session is at one. Returns whether it ran.
    pub fn run_to_start(&mut self) -> Result<bool> {
        self.session.set_limit(self.exploration.limit)?;
        self.session.set_exit_allowed(false);
        let is_at_start = match self.exploration.step {
            StepEnd::Frame => self.session.at_frame_end(),
            StepEnd::Address(address, _) => self.session.is_at_breakpoint(address),
        };
        if !is_at_start {
            (self.run_steps(NO_KEY, 1)).map_err(|error| self.session.explain(error).error)?;
        }
        Ok(!is_at_start)
    }

    /// Holds the keys of `choice` for `count` steps, as one step of a scenario would.
    pub fn run_steps(&mut self, choice: ChoiceIndex, count: u64) -> Result<()> {
        let Exploration { step, choices, .. } = self.exploration;
        (self.session).hold_keys(&choices[usize::from(choice)].keys, |session| match step {
            StepEnd::Frame => session.frames(count),
            StepEnd::Address(address, _) => session.until_times(*address, count),
        })
    }

    pub fn play_step(&mut self, choice: ChoiceIndex) -> Verdict {
        let deadline = self.session.now() + self.exploration.limit;
        let Err(error) = self.run_steps(choice, 1) else {
            return self.check();
        };
        let may_stop = self.exploration.reach.is_some() && self.exploration.always.is_empty();
        let dead_end = match self.session.exit_code() {
            _ if !may_stop => None,
            Some(_) => Some(Verdict::Exited),
            None => (self.session.now() >= deadline).then_some(Verdict::TimedOut),
        };
        match (self.conclude(Err(error), Vec::new()), dead_end) {
            (_, Some(dead_end)) if self.hazards.is_empty() => dead_end,
            (verdict, _) => verdict,
        }
    }

    /// Checks the current state.
    pub fn check(&mut self) -> Verdict {
        let mut hazards = Vec::new();
        let result = self.evaluate_checks(&mut hazards);
        self.conclude(result, hazards)
    }

    /// Fails unless `always` is true, and returns whether `reach` is.
    fn evaluate_checks(&self, hazards: &mut Vec<Hazard>) -> Result<bool> {
        let (
            Exploration {
                always,
                reach,
                state,
                ..
            },
            session,
        ) = (self.exploration, &self.session);
        always.iter().try_for_each(|check| session.require(check))?;
        let reached = match reach {
            Some(reach) if reach.evaluate(session.machine())? != 0 => Some(reach),
            _ => None,
        };
        for expression in state {
            expression.evaluate(session.machine())?;
        }
        if session.is_watching_hazards() {
            for expression in always.iter().chain(reached) {
                let addresses = session.list_ram_reads(expression)?;
                hazards.extend(session.find_check_hazards(&addresses, expression.source_span()));
            }
        }
        Ok(reached.is_some())
    }

    fn conclude(&mut self, result: Result<bool>, check_hazards: Vec<Hazard>) -> Verdict {
        let allowed = &self.exploration.allowed;
        self.hazards = self
            .session
            .list_forbidden_hazards(allowed, !self.tolerates_hazards);
        let is_forbidden = |hazard: &Hazard| !hazard.is_allowed(allowed);
        (self.hazards).extend(check_hazards.into_iter().filter(is_forbidden));
        let is_finding = |hazard: &&Hazard| !self.tolerates_hazards || hazard.kind.is_crash();
        let finding = match (&result, self.hazards.iter().find(is_finding)) {
            (Err(error), _) => Some(Finding::Failure(error.message().into())),
            (_, Some(hazard)) => Some(Finding::Hazard(hazard.kind, hazard.address)),
            (Ok(is_reached), None) => is_reached.then_some(Finding::Reached),
        };
        self.error = result.err();
        finding.map_or(Verdict::Continue, Verdict::Finding)
    }

    /// Identifies the current state. An expression without a value has been reported by its check.
    pub fn identify_state(&mut self) -> StateKey {
        let mut values = [0; 2];
        for (index, expression) in self.exploration.state.iter().enumerate() {
            let value = expression.evaluate(self.session.machine()).ok();
            value.hash(&mut self.hasher);
            if let Some(slot) = values.get_mut(index) {
                *slot = value.unwrap_or_default();
            }
        }
        let hash = match self.exploration.state[..] {
            [] => self.hash_machine(),
            _ => self.hasher.take_hash(),
        };
        StateKey { hash, values }
    }

    pub fn hash_machine(&mut self) -> u128 {
        let machine = self.session.machine();
        machine.hash_state(&mut self.hasher);
        if self.reads_time {
            machine.now().hash(&mut self.hasher);
        }
        if let Some(framebuffer) = machine.framebuffer().filter(|_| self.reads_pixels) {
            self.hasher.write(framebuffer.pixels);
        }
        self.hasher.take_hash()
    }

    pub fn save(&self) -> Checkpoint {
        match self.reads_pixels {
            true => self.session.save_with_framebuffer(),
            false => self.session.save_compressed(&self.base),
        }
    }
}

/// Collects small writes, and replaces each large one with its hash, so that memory is not copied.
#[derive(Clone, Default)]
struct StateHasher(Vec<u8>);

impl StateHasher {
    fn take_hash(&mut self) -> u128 {
        let hash = XxHash3_128::oneshot(&self.0);
        self.0.clear();
        hash
    }
}

impl Hasher for StateHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        const MAX_COPIED_LENGTH: usize = 256;
        match bytes.len() {
            ..=MAX_COPIED_LENGTH => self.0.extend_from_slice(bytes),
            _ => self.0.extend(XxHash3_128::oneshot(bytes).to_le_bytes()),
        }
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}

/// The players of a search's threads, which are reused because a session is costly to clone.
pub(super) struct PlayerPool<'a> {
    /// The player at the start of the search.
    pub start: Player<'a>,
    idle: Mutex<Vec<Player<'a>>>,
}

/// A player in an arbitrary state, which returns to its pool when it is dropped.
pub(super) struct PooledPlayer<'a, 'pool> {
    player: Option<Player<'a>>,
    pool: &'pool PlayerPool<'a>,
}

impl<'a> PlayerPool<'a> {
    pub fn new(exploration: &'a Exploration, mut session: Session) -> Self {
        session.disable_fault_replay();
        if !exploration.has_expression(Expression::reads_pixels) {
            session.disable_rendering();
        }
        Self {
            start: Player::new(exploration, session),
            idle: Mutex::default(),
        }
    }

    pub fn set_tolerates_hazards(&mut self, tolerates_hazards: bool) {
        self.start.tolerates_hazards = tolerates_hazards;
        self.idle = Mutex::default();
    }

    pub fn take(&self) -> PooledPlayer<'a, '_> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        PooledPlayer {
            player: Some(idle.unwrap_or_else(|| self.start.clone())),
            pool: self,
        }
    }
}

impl<'a> Deref for PooledPlayer<'a, '_> {
    type Target = Player<'a>;

    fn deref(&self) -> &Player<'a> {
        self.player.as_ref().expect("it has not been dropped")
    }
}

impl DerefMut for PooledPlayer<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.player.as_mut().expect("it has not been dropped")
    }
}

impl Drop for PooledPlayer<'_, '_> {
    fn drop(&mut self) {
        if let Ok(mut idle) = self.pool.idle.lock() {
            idle.extend(self.player.take());
        }
    }
}
