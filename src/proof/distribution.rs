//! The distribution of an integer over a proof's inputs.

use std::collections::BTreeMap;

use num_bigint::{BigInt, BigUint};

use super::assignment::Assignment;
use super::count::Count;

/// The range of a histogram spans at most this many buckets.
pub const MAX_BUCKET_COUNT: i128 = 1024;

/// The number of inputs for each value of `value >> shift`.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    pub shift: u32,
    pub buckets: BTreeMap<i64, BigUint>,
}

impl Histogram {
    /// The smallest shift with which `min..=max` spans at most `max_bucket_count` buckets.
    pub fn choose_shift(min: i64, max: i64, max_bucket_count: i128) -> u32 {
        let is_enough =
            |&shift: &u32| i128::from(max >> shift) - i128::from(min >> shift) < max_bucket_count;
        (0..i64::BITS).find(is_enough).unwrap_or(i64::BITS - 1)
    }

    /// Merges buckets until their shift is at least `shift`.
    pub fn coarsen(&mut self, shift: u32) {
        if shift > self.shift {
            for (key, count) in std::mem::take(&mut self.buckets) {
                *self.buckets.entry(key >> (shift - self.shift)).or_default() += count;
            }
            self.shift = shift;
        }
    }
}

/// The values of an integer over a non-empty set of inputs.
#[derive(Clone, Debug)]
pub struct Distribution {
    pub min: i64,
    pub max: i64,
    /// The smallest input with the value `max`.
    pub argmax: Assignment,
    pub input_count: Count,
    /// `None` if the inputs were not counted.
    pub sum: Option<BigInt>,
    /// `None` if it was not requested, or the inputs were not counted.
    pub histogram: Option<Histogram>,
}

impl Distribution {
    /// Adds the distribution `other`, over disjoint inputs, to `total`.
    pub fn merge(total: &mut Option<Self>, other: Option<Self>) {
        let (Some(total), Some(other)) = (total.as_mut(), other.as_ref()) else {
            return *total = total.take().or(other);
        };
        total.min = total.min.min(other.min);
        total.update_max(other.max, &other.argmax);
        total.input_count += &other.input_count;
        total.sum = (total.sum.take().zip(other.sum.as_ref())).map(|(sum, other)| sum + other);
        let shift = Histogram::choose_shift(total.min, total.max, MAX_BUCKET_COUNT);
        let histograms = total.histogram.take().zip(other.histogram.clone());
        total.histogram = histograms.map(|(mut histogram, mut other)| {
            histogram.coarsen(shift);
            other.coarsen(shift);
            for (key, count) in other.buckets {
                *histogram.buckets.entry(key).or_default() += count;
            }
            histogram
        });
    }

    #[inline]
    fn update_max(&mut self, value: i64, assignment: &Assignment) {
        if value > self.max || value == self.max && *assignment < self.argmax {
            self.max = value;
            self.argmax.clone_from(assignment);
        }
    }
}

/// Builds a [`Distribution`] one input at a time, with machine integers for the count and the sum.
#[derive(Clone, Default)]
pub struct DistributionBuilder {
    distribution: Option<Distribution>,
    histogram: Option<Histogram>,
    input_count: u64,
    sum: i128,
}

impl DistributionBuilder {
    pub fn with_histogram() -> Self {
        Self {
            histogram: Some(Histogram::default()),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn add(&mut self, value: i64, assignment: &Assignment) {
        self.input_count += 1;
        self.sum += i128::from(value);
        match &mut self.distribution {
            Some(known) if (known.min..=known.max).contains(&value) => {
                known.update_max(value, assignment);
            }
            _ => self.extend_range(value, assignment),
        }
        if let Some(histogram) = &mut self.histogram {
            *(histogram.buckets.entry(value >> histogram.shift)).or_default() += 1_u32;
        }
    }

    #[cold]
    fn extend_range(&mut self, value: i64, assignment: &Assignment) {
        let known = self.distribution.get_or_insert_with(|| Distribution {
            min: value,
            max: value,
            argmax: assignment.clone(),
            input_count: Count::ZERO,
            sum: None,
            histogram: None,
        });
        known.min = known.min.min(value);
        known.update_max(value, assignment);
        if let Some(histogram) = &mut self.histogram {
            histogram.coarsen(Histogram::choose_shift(
                known.min,
                known.max,
                MAX_BUCKET_COUNT,
            ));
        }
    }

    /// `None` if no value was added.
    pub fn finish(self) -> Option<Distribution> {
        Some(Distribution {
            input_count: self.input_count.into(),
            sum: Some(self.sum.into()),
            histogram: self.histogram,
            ..self.distribution?
        })
    }
}
