//! A proof as the user states it.

use std::fmt;
use std::sync::Arc;

use beamcheck_machines::Cycles;

use crate::{Session, SpannedText};

/// The timeout of a call, unless [`Proof::limit`] sets another.
pub const DEFAULT_LIMIT: Cycles = Cycles(1_000_000);

/// The maximum timeout of a call.
pub const MAX_LIMIT: Cycles = Cycles(100_000_000);

/// The maximum estimated duration of a search, unless [`Proof::max_seconds`] sets another.
pub const DEFAULT_MAX_SECONDS: u64 = 600;

/// What to prove about a routine.
#[derive(Clone, Debug)]
pub struct Proof {
    pub(super) routine: SpannedText,
    pub(super) inputs: Vec<(SpannedText, Option<SpannedText>)>,
    pub(super) definitions: Vec<(SpannedText, SpannedText)>,
    pub(super) assumptions: Vec<SpannedText>,
    pub(super) postconditions: Vec<SpannedText>,
    pub(super) preserved: Vec<SpannedText>,
    pub(super) changeable: Option<Vec<SpannedText>>,
    pub(super) measures: Vec<SpannedText>,
    pub(super) reference: Option<Reference>,
    pub(super) compared: Vec<SpannedText>,
    pub(super) map_axes: Option<[SpannedText; 2]>,
    pub(super) is_map_required: bool,
    pub(super) max_cycles: Option<Cycles>,
    pub(super) timeout: Cycles,
    pub(super) max_seconds: u64,
    pub(super) strategy: Strategy,
    pub(super) detects_hazards: bool,
    pub(super) allowances: Vec<SpannedText>,
}

/// How to cover the inputs. All but `Sample` give the same counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Symbolic execution or brute force, whichever is cheaper.
    #[default]
    Automatic,
    /// Symbolic execution even where brute force is cheaper. Inputs that need the chips are still enumerated.
    Symbolic,
    /// A call for every input.
    BruteForce,
    /// A call for some random inputs, which proves nothing. If there are no more inputs than
    /// `count`, all are covered instead.
    Sample {
        /// The number of inputs to draw.
        count: u64,
        /// The same seed draws the same inputs.
        seed: u64,
    },
}

/// The routine that another must be [equivalent](Proof::equivalent) to.
#[derive(Clone)]
pub struct Reference {
    pub(super) routine: SpannedText,
    pub(super) session: Option<Arc<Session>>,
}

impl Reference {
    /// The routine at this symbol or address, called from the same state as the proof's own.
    pub fn new(routine: impl Into<SpannedText>) -> Self {
        Self {
            routine: routine.into(),
            session: None,
        }
    }

    /// Calls it from the state of `session` instead, which may run another program. The names of
    /// the inputs and the compared outputs are resolved in each program separately.
    #[must_use]
    pub fn in_session(mut self, session: Session) -> Self {
        self.session = Some(Arc::new(session));
        self
    }
}

impl fmt::Debug for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Reference"))
            .field("routine", &self.routine)
            .finish_non_exhaustive()
    }
}

impl Proof {
    /// A proof about the routine at this symbol or address. So far it requires only that it returns.
    pub fn of(routine: impl Into<SpannedText>) -> Self {
        Self {
            routine: routine.into(),
            inputs: Vec::new(),
            definitions: Vec::new(),
            assumptions: Vec::new(),
            postconditions: Vec::new(),
            preserved: Vec::new(),
            changeable: None,
            measures: Vec::new(),
            reference: None,
            compared: Vec::new(),
            map_axes: None,
            is_map_required: false,
            max_cycles: None,
            timeout: DEFAULT_LIMIT,
            max_seconds: DEFAULT_MAX_SECONDS,
            strategy: Strategy::Automatic,
            detects_hazards: true,
            allowances: Vec::new(),
        }
    }

    /// Adds an input that takes every value, such as `Score`, `word(Position)`, `HL`, `CF` or
    /// `signed(Speed)`, or an array of inputs, such as `FoeX[0..8]`.
    #[must_use]
    pub fn for_all(mut self, input: impl Into<SpannedText>) -> Self {
        self.inputs.push((input.into(), None));
        self
    }

    /// Adds an input that takes the values of `range`, such as `5`, `-8..=7` or `1, 2, 4`. For an
    /// input that it already has, this replaces the range.
    #[must_use]
    pub fn for_range(
        mut self,
        input: impl Into<SpannedText>,
        range: impl Into<SpannedText>,
    ) -> Self {
        let (input, range) = (input.into(), Some(range.into()));
        match (self.inputs.iter_mut()).find(|(known, _)| known.text() == input.text()) {
            Some((_, known)) => *known = range,
            None => self.inputs.push((input, range)),
        }
        self
    }

    /// Gives `expression` a `name` that the other expressions can use, as the key `let` does. For a
    /// name that it already has, this replaces the expression.
    #[must_use]
    pub fn define(
        mut self,
        name: impl Into<SpannedText>,
        expression: impl Into<SpannedText>,
    ) -> Self {
        let (name, expression) = (name.into(), expression.into());
        match (self.definitions.iter_mut()).find(|(known, _)| known.text() == name.text()) {
            Some((_, known)) => *known = expression,
            None => self.definitions.push((name, expression)),
        }
        self
    }

    /// Adds a precondition. Inputs for which it is false are neither run nor counted.
    #[must_use]
    pub fn assume(mut self, precondition: impl Into<SpannedText>) -> Self {
        self.assumptions.push(precondition.into());
        self
    }

    /// Adds an expression that must be true after every call.
    #[must_use]
    pub fn expect(mut self, postcondition: impl Into<SpannedText>) -> Self {
        self.postconditions.push(postcondition.into());
        self
    }

    /// Adds a register, flag or variable that every call must leave unchanged.
    #[must_use]
    pub fn preserves(mut self, location: impl Into<SpannedText>) -> Self {
        self.preserved.push(location.into());
        self
    }

    /// Requires that no memory changes but the stack and `areas`: `Score`, or `Buffer:32` with a length.
    #[must_use]
    pub fn changes_only(mut self, areas: impl IntoIterator<Item = impl Into<SpannedText>>) -> Self {
        self.changeable
            .get_or_insert_default()
            .extend(areas.into_iter().map(Into::into));
        self
    }

    /// Requires that every call leaves the same values in `outputs` as `reference` does for the
    /// same input. An output is written like an input: `CF`, `word(Product)` or `Buffer[0..8]`.
    #[must_use]
    pub fn equivalent(
        mut self,
        reference: Reference,
        outputs: impl IntoIterator<Item = impl Into<SpannedText>>,
    ) -> Self {
        self.reference = Some(reference);
        self.compared = outputs.into_iter().map(Into::into).collect();
        self
    }

    /// Reports the minimum, maximum, mean and histogram of `expression` after the calls.
    #[must_use]
    pub fn measure(mut self, expression: impl Into<SpannedText>) -> Self {
        self.measures.push(expression.into());
        self
    }

    /// Chooses the two inputs of [`ProofReport::map`](super::ProofReport::map).
    #[must_use]
    pub fn map(mut self, across: impl Into<SpannedText>, down: impl Into<SpannedText>) -> Self {
        self.map_axes = Some([across.into(), down.into()]);
        self.require_map()
    }

    /// Finds [`ProofReport::map`](super::ProofReport::map) even where that is costly. Unless
    /// [`map`](Self::map) chooses its inputs, they are the first two that vary.
    #[must_use]
    pub fn require_map(mut self) -> Self {
        self.is_map_required = true;
        self
    }

    /// Requires that no call takes longer than `max_cycles` on the whole machine, including stolen
    /// cycles and interrupts.
    #[must_use]
    pub fn max_cycles(mut self, max_cycles: Cycles) -> Self {
        self.max_cycles = Some(max_cycles);
        self
    }

    /// Sets the `timeout` after which a call counts as never returning.
    #[must_use]
    pub fn limit(mut self, timeout: Cycles) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets the maximum estimated duration of the search. The estimate counts work, and does not
    /// depend on the host or its load.
    #[must_use]
    pub fn max_seconds(mut self, max_seconds: u64) -> Self {
        self.max_seconds = max_seconds;
        self
    }

    /// Lets calls raise the hazards that `entry` names, as in a scenario's `allow`.
    #[must_use]
    pub fn allow(mut self, entry: impl Into<SpannedText>) -> Self {
        self.allowances.push(entry.into());
        self
    }

    /// Disables hazard detection in the calls.
    #[must_use]
    pub fn ignore_hazards(mut self) -> Self {
        self.detects_hazards = false;
        self
    }

    /// Sets how to cover the inputs.
    #[must_use]
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.strategy = strategy;
        self
    }

    /// A proof that calls the reference routine with the same inputs and outputs, and the session
    /// of that routine if it has its own.
    pub(super) fn to_reference_proof(&self) -> Option<(Self, Option<&Session>)> {
        let reference = self.reference.as_ref()?;
        let proof = Self {
            inputs: self.inputs.clone(),
            compared: self.compared.clone(),
            timeout: self.timeout,
            detects_hazards: false,
            ..Self::of(reference.routine.clone())
        };
        Some((proof, reference.session.as_deref()))
    }
}
