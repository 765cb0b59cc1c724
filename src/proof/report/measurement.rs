//! The distribution of the cycles, or of an expression.

use std::fmt;

use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;

use crate::proof::assignment::NamedAssignment;
use crate::proof::count::Count;
use crate::proof::distribution::{Distribution, Histogram};
use crate::proof::input::Input;

/// A line names the input with the maximum only if there are at most this many inputs.
const MAX_SHOWN_INPUT_COUNT: usize = 8;
const MAX_ROW_COUNT: i128 = 16;
const BAR_WIDTH: u32 = 32;
/// Quotients of counts are computed with this many fractional bits, because a count can exceed any `f64`.
const FRACTION_BITS: u32 = 96;

/// The values of an expression over the calls that returned.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The expression, or the name of the reference routine.
    pub name: String,
    /// The minimum.
    pub min: i64,
    /// The maximum.
    pub max: i64,
    /// The smallest input with the value `max`.
    pub argmax: NamedAssignment,
    /// The mean, if the inputs were counted.
    pub mean: Option<f64>,
    histogram: Option<Histogram>,
}

/// One bar of a histogram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bucket {
    /// The minimum of its range.
    pub min: i64,
    /// The maximum of its range.
    pub max: i64,
    /// The number of inputs whose value is in the range.
    pub count: BigUint,
}

fn divide(dividend: &BigInt, divisor: &BigUint) -> Option<f64> {
    let quotient = (dividend << FRACTION_BITS).checked_div(&divisor.clone().into())?;
    Some(quotient.to_f64()? / f64::from(FRACTION_BITS).exp2())
}

impl Measurement {
    pub(super) fn new(name: &str, distribution: Distribution, inputs: &[Input]) -> Self {
        let totals = (distribution.sum.as_ref()).zip(distribution.input_count.exact());
        Self {
            name: name.trim().into(),
            min: distribution.min,
            max: distribution.max,
            argmax: distribution.argmax.to_named(inputs),
            mean: totals.and_then(|(sum, count)| divide(sum, count)),
            histogram: distribution.histogram,
        }
    }

    /// The non-empty buckets in order, for a [`measure`](crate::Proof::measure) whose inputs were
    /// counted. Each holds one value, unless the range has more than 1,024.
    pub fn list_buckets(&self) -> Option<Vec<Bucket>> {
        self.merge_buckets(0)
    }

    /// The buckets, merged until each spans at least `1 << shift` values.
    fn merge_buckets(&self, shift: u32) -> Option<Vec<Bucket>> {
        let mut histogram = self.histogram.clone()?;
        histogram.coarsen(shift);
        let shift = histogram.shift;
        let to_bucket = |(key, count): (i64, _)| Bucket {
            min: self.min.max(key << shift),
            max: self.max.min(key << shift | !(-1 << shift)),
            count,
        };
        Some(histogram.buckets.into_iter().map(to_bucket).collect())
    }

    /// The range followed by `unit`, the input with the maximum, and the mean.
    pub(super) fn format_range(&self, unit: &str) -> String {
        let Self {
            min, max, argmax, ..
        } = self;
        if min == max {
            return format!("{max}{unit}");
        }
        let mut text = format!("{min} to {max}{unit}");
        if argmax.0.len() <= MAX_SHOWN_INPUT_COUNT {
            text += &format!(", the most for {argmax}");
        }
        text.extend(self.mean.map(|mean| format!(", mean {mean:.2}")));
        text
    }

    /// The name, the range and the mean, in a line.
    pub fn summary(&self) -> String {
        format!("{}: {}", self.name, self.format_range(""))
    }
}

/// The summary, and a histogram of at most 16 rows.
impl fmt::Display for Measurement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary())?;
        let shift = Histogram::choose_shift(self.min, self.max, MAX_ROW_COUNT);
        let buckets = self.merge_buckets(shift).unwrap_or_default();
        let Some(max_count) = buckets.iter().map(|bucket| &bucket.count).max() else {
            return Ok(());
        };
        let format_label = |Bucket { min, max, .. }: &Bucket| match min == max {
            true => min.to_string(),
            false => format!("{min}..={max}"),
        };
        let labels = Vec::from_iter(buckets.iter().map(format_label));
        let label_width = labels.iter().map(String::len).max().unwrap_or_default();
        for (Bucket { count, .. }, label) in buckets.iter().zip(labels) {
            let length = (count * BAR_WIDTH + max_count - 1_u32) / max_count;
            let bar = "█".repeat(length.to_usize().unwrap_or_default());
            let (count, bar_width) = (Count::Exact(count.clone()), BAR_WIDTH as usize);
            write!(
                formatter,
                "\n  {label:>label_width$} {bar:bar_width$} {count}"
            )?;
        }
        Ok(())
    }
}
