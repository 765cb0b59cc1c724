//! Sets of taint labels.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// A set of labels, each of which stands for a source of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaintSet(u16);

impl TaintSet {
    /// The number of labels.
    pub const LABEL_COUNT: usize = 16;
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// Every label.
    pub const ALL: Self = Self(u16::MAX);

    /// The set of one `label`, which is below [`LABEL_COUNT`](Self::LABEL_COUNT).
    pub const fn only(label: usize) -> Self {
        Self(1 << label)
    }

    /// Whether it has no label.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it has `label`.
    pub fn contains(self, label: usize) -> bool {
        self.0 >> label & 1 != 0
    }

    /// The labels that are not in `others`.
    #[must_use]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// The labels for which `predicate` is true.
    #[must_use]
    pub fn filter(self, predicate: impl Fn(usize) -> bool) -> Self {
        let kept = self.iter().filter(|&label| predicate(label));
        kept.fold(Self::NONE, |all, label| all | Self::only(label))
    }

    /// Its labels, in ascending order.
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let label = self.0.trailing_zeros() as usize;
            self.0 &= self.0.checked_sub(1)?;
            Some(label)
        })
    }
}

impl BitOr for TaintSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TaintSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for TaintSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
