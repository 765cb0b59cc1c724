//! A step of a scenario or of `beamcheck run`, with every name resolved.

use std::path::PathBuf;

use beamcheck_machines::{Cycles, Rectangle};

use super::data::{Block, Number};
use crate::profile::Budget;
use crate::program::MappedAddress;
use crate::{BoundExpression, Crop, Hash, SourceSpan};

/// One step. Its parts happen in the order of these fields.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub(super) source_span: Option<SourceSpan>,
    pub(super) pokes: Vec<Block>,
    /// Each register's name as it is written, and its value.
    pub(super) registers: Vec<(String, Number)>,
    pub(super) hold: Vec<String>,
    /// What must be true after every instruction of the step.
    pub(super) invariants: Vec<BoundExpression>,
    /// `None` keeps the session's timeout.
    pub(super) limit: Option<Cycles>,
    pub(super) action: Option<Action>,
    /// The steps of a `use`, in place of an action.
    pub(super) children: Vec<Step>,
    pub(super) max_cycles: Option<Cycles>,
    pub(super) budget: Budget,
    pub(super) frame: Option<FrameCheck>,
    pub(super) sound: Option<SoundCheck>,
    /// Whether a check names a `sounded` variable. Those are the first variables.
    pub(super) reads_sound: bool,
    pub(super) screenshot: Option<Screenshot>,
    pub(super) expectations: Vec<BoundExpression>,
    pub(super) memory: Vec<Block>,
    /// Text, and whether it must be on the screen or must not.
    pub(super) texts: Vec<(String, bool)>,
    /// The index of each variable that `let` assigns, and its new value.
    pub(super) assignments: Vec<(usize, BoundExpression)>,
}

/// `steps` and all their children, in order.
pub(super) fn flatten(steps: &[Step]) -> Vec<&Step> {
    (steps.iter())
        .flat_map(|step| [step].into_iter().chain(flatten(&step.children)))
        .collect()
}

impl Step {
    /// A step that only performs `action`.
    pub fn from_action(action: Action) -> Self {
        Self {
            action: Some(action),
            ..Self::default()
        }
    }

    /// A step that only writes `bytes` at `address`.
    pub fn from_poke(address: u16, bytes: Vec<u8>) -> Self {
        Self {
            pokes: vec![Block::from_bytes(address, bytes)],
            ..Self::default()
        }
    }

    /// A step that only sets the register or flag `name` to `value`.
    pub fn from_register(name: &str, value: u16) -> Self {
        Self {
            registers: vec![(name.into(), Number::from_word(value))],
            ..Self::default()
        }
    }

    /// The name of the stored golden that it needs.
    pub(super) fn golden_name(&self) -> Option<&str> {
        let frame = self.frame.as_ref().filter(|frame| frame.sha256.is_none())?;
        Some(&frame.name)
    }

    /// The name of the sound golden that it needs.
    pub(super) fn sound_name(&self) -> Option<&str> {
        Some(&self.sound.as_ref()?.name)
    }

    /// Every expression in it.
    pub(super) fn expressions(&self) -> impl Iterator<Item = &BoundExpression> {
        let condition = match &self.action {
            Some(Action::Wait(formula)) => Some(&**formula),
            _ => None,
        };
        let blocks = self.pokes.iter().chain(&self.memory);
        let numbers =
            (self.registers.iter().map(|(_, value)| value)).chain(blocks.flat_map(Block::numbers));
        (numbers.filter_map(Number::expression))
            .chain(condition)
            .chain(&self.invariants)
            .chain(&self.expectations)
            .chain(self.assignments.iter().map(|(_, value)| value))
    }
}

/// How a step runs the machine.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum Action {
    /// Until the CPU has reached `address` this many `times`.
    Until { address: MappedAddress, times: u64 },
    /// For this many frames.
    Frames(u64),
    /// For this many cycles.
    Cycles(u64),
    /// Until the condition is true.
    Wait(Box<BoundExpression>),
    /// Calls this routine.
    Call(MappedAddress),
    /// Types this text.
    Type(String),
    /// Until the program exits, which must be with this code.
    Exit(u8),
    /// Until the program exits, with any code.
    Finish,
    /// Until the CPU executes a HALT or a jump to itself.
    Rest,
    /// For `frame_count` frames, which are written to `path` as an animated PNG.
    Record {
        frame_count: u64,
        crop: Crop,
        path: PathBuf,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Screenshot {
    pub path: PathBuf,
    pub crop: Crop,
}

#[derive(Clone, Debug)]
pub(super) struct SoundCheck {
    pub name: String,
    pub timing: beamcheck_sound::Timing,
}

#[derive(Clone, Debug)]
pub(super) struct FrameCheck {
    pub name: String,
    pub crop: Crop,
    pub mask: Vec<[usize; 4]>,
    pub sha256: Option<Hash>,
}

impl FrameCheck {
    pub fn areas(&self) -> impl Iterator<Item = Rectangle> {
        self.mask.iter().map(|&[x, y, width, height]| Rectangle {
            x,
            y,
            width,
            height,
        })
    }
}
