//! Cycle timestamps.

/// A cycle timestamp: the number of cycles that have run when that cycle ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clock(pub u64);

impl Clock {
    /// Moves forward to `time` if that is later, and returns the cycles passed.
    #[inline]
    pub(crate) fn advance_to(&mut self, time: Self) -> Option<u64> {
        (time > *self).then(|| time.0 - core::mem::replace(self, time).0)
    }
}
