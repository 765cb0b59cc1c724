//! Exact numbers of inputs.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use num_bigint::BigUint;

/// A number of inputs. Counts are ordered by size, with [`Uncounted`](Self::Uncounted) last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    /// The exact number.
    Exact(BigUint),
    /// At least one. Counting them would have exceeded the time limit.
    Uncounted,
}

impl Count {
    /// No inputs.
    pub const ZERO: Self = Self::Exact(BigUint::ZERO);

    /// The exact number, if it is known.
    pub fn exact(&self) -> Option<&BigUint> {
        match self {
            Self::Exact(count) => Some(count),
            Self::Uncounted => None,
        }
    }

    /// Whether there are none.
    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }

    /// The count followed by `noun`, in the plural unless the count is 1.
    pub(crate) fn format_with_noun(&self, noun: &str) -> String {
        format!("{self} {noun}{}", if *self == 1 { "" } else { "s" })
    }
}

impl From<u64> for Count {
    fn from(count: u64) -> Self {
        Self::Exact(count.into())
    }
}

impl From<Option<BigUint>> for Count {
    fn from(count: Option<BigUint>) -> Self {
        count.map_or(Self::Uncounted, Self::Exact)
    }
}

impl PartialEq<u128> for Count {
    fn eq(&self, other: &u128) -> bool {
        self.exact()
            .is_some_and(|count| u128::try_from(count) == Ok(*other))
    }
}

impl AddAssign<&Self> for Count {
    fn add_assign(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Exact(count), Self::Exact(other)) => *count += other,
            _ => *self = Self::Uncounted,
        }
    }
}

impl AddAssign<u64> for Count {
    #[inline]
    fn add_assign(&mut self, other: u64) {
        if let Self::Exact(count) = self {
            *count += other;
        }
    }
}

impl<'a> Sum<&'a Self> for Count {
    fn sum<I: Iterator<Item = &'a Self>>(counts: I) -> Self {
        let mut total = Self::ZERO;
        counts.for_each(|count| total += count);
        total
    }
}

/// The number with thousands separators, or `some`. A power of two above 2^64 is written as one.
impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(count) = self.exact() else {
            return formatter.pad("some");
        };
        if count.count_ones() == 1 && count.bits() > 65 {
            return formatter.pad(&format!("2^{}", count.bits() - 1));
        }
        let mut digits = count.to_string();
        for index in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(index, ',');
        }
        formatter.pad(&digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_have_thousands_separators() {
        let texts = [0, 999, 1000, 65_536, 123_456, 1_234_567].map(|n| Count::from(n).to_string());
        assert_eq!(
            texts,
            ["0", "999", "1,000", "65,536", "123,456", "1,234,567"]
        );
        assert_eq!(
            Count::Exact(BigUint::from(1_u8) << 144).to_string(),
            "2^144"
        );
    }
}
