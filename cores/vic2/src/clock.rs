//! Cycle timestamps.

use core::ops::Add;

/// A cycle timestamp: the number of cycles that have run when that cycle ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clock(pub u64);

impl Clock {
    /// Later than every event.
    pub const NEVER: Self = Self(u64::MAX / 2);
}

impl Add<u64> for Clock {
    type Output = Self;

    #[inline]
    fn add(self, cycles: u64) -> Self {
        Self(self.0 + cycles)
    }
}
