//! Unmodelled features, and rate-limited reports of their use.

use core::hash::{Hash, Hasher};

#[derive(Clone, Copy)]
pub enum Feature {
    DecimalMode,
    InvalidEditorState,
    InterruptedEditor,
    InvalidBasicState,
    UnterminatedText,
    BasicCommand,
    BusyFlash,
    GMod2Flash,
}

impl Feature {
    const ALL: [Self; 8] = [
        Self::DecimalMode,
        Self::InvalidEditorState,
        Self::InterruptedEditor,
        Self::InvalidBasicState,
        Self::UnterminatedText,
        Self::BasicCommand,
        Self::BusyFlash,
        Self::GMod2Flash,
    ];

    /// As in "the program uses {feature}".
    fn describe(self) -> &'static str {
        match self {
            Self::DecimalMode => "the HLE firmware's editor in decimal mode",
            Self::InvalidEditorState => "the HLE firmware's editor with an invalid cursor position",
            Self::InterruptedEditor => {
                "the HLE firmware's editor while an interrupt changes its variables"
            }
            Self::InvalidBasicState => "the HLE firmware's BASIC with $16, $18 or $68 overwritten",
            Self::UnterminatedText => "the HLE firmware's $AB1E on an unterminated string",
            Self::BasicCommand => "a command at the HLE firmware's prompt",
            Self::BusyFlash => "a flash command during a sector erasure",
            Self::GMod2Flash => "GMod2's flash programming mode",
        }
    }
}

/// Reports each feature at most once a frame, because a report ends a watched run.
#[derive(Clone, Default)]
pub struct Reports {
    frame_cycles: u64,
    /// A bit for each feature that is yet to be reported.
    pending: u16,
    next_times: [u64; Feature::ALL.len()],
}

impl Reports {
    pub fn new(frame_cycles: u64) -> Self {
        Self {
            frame_cycles,
            ..Self::default()
        }
    }

    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        let delays = self.next_times.map(|time| time.saturating_sub(now));
        (self.pending, delays).hash(hasher);
    }

    /// Records a use of `feature` at `time`.
    pub fn add(&mut self, feature: Feature, time: u64) {
        let next_time = &mut self.next_times[feature as usize];
        if time >= *next_time {
            *next_time = time + self.frame_cycles;
            self.pending |= 1 << feature as usize;
        }
    }

    #[inline]
    pub fn take_description(&mut self) -> Option<&'static str> {
        let feature = Feature::ALL.get(self.pending.trailing_zeros() as usize)?;
        self.pending &= self.pending - 1;
        Some(feature.describe())
    }
}
