//! One bit for each of many assignments.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// The base-2 logarithm of [`LANE_COUNT`].
pub(crate) const LANE_BITS: usize = 11;
/// The number of assignments that are evaluated together. More would spread an instruction's
/// dispatch further, but fewer values would fit the level 1 cache.
pub(crate) const LANE_COUNT: usize = 1 << LANE_BITS;

const CHUNK_WORDS: usize = 8;
pub(super) const CHUNK_COUNT: usize = LANE_COUNT / 64 / CHUNK_WORDS;

/// The lanes of the widest SIMD register.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Chunk([u64; CHUNK_WORDS]);

/// One bit for each assignment of a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lanes(pub(super) [Chunk; CHUNK_COUNT]);

macro_rules! implement_operators {
    ($($name:ident $method:ident),*) => {$(
        implement_operators!(@ Chunk $name $method);
        implement_operators!(@ Lanes $name $method);
    )*};
    (@ $type:ident $name:ident $method:ident) => {
        impl $name for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for index in 0..self.0.len() {
                    self.0[index] = self.0[index].$method(other.0[index]);
                }
                self
            }
        }
    };
}

implement_operators!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Chunk {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self([u64::MAX; CHUNK_WORDS])
    }
}

impl Lanes {
    #[inline(always)]
    pub fn splat(value: bool) -> Self {
        Self([Chunk([u64::from(value).wrapping_neg(); CHUNK_WORDS]); CHUNK_COUNT])
    }

    /// The lanes whose word with each index is `get_word` of that index.
    pub fn from_words(mut get_word: impl FnMut(usize) -> u64) -> Self {
        Self(std::array::from_fn(|chunk| {
            Chunk(std::array::from_fn(|word| {
                get_word(chunk * CHUNK_WORDS + word)
            }))
        }))
    }

    /// In each lane, bit `position` of the lane's index.
    pub fn from_index_bit(position: usize) -> Self {
        Self::from_words(|word| match position.checked_sub(6) {
            Some(shift) => (word as u64 >> shift & 1).wrapping_neg(),
            None => !(u64::MAX / ((1 << (1 << position)) + 1)),
        })
    }

    /// The first `count` lanes.
    pub fn from_prefix(count: usize) -> Self {
        Self::from_words(|word| !u64::MAX.unbounded_shl(count.saturating_sub(word * 64) as u32))
    }

    #[inline(always)]
    fn get_word(&self, index: usize) -> u64 {
        self.0[index / CHUNK_WORDS].0[index % CHUNK_WORDS]
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> bool {
        self.get_word(lane / 64) >> (lane % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        let mut union = Chunk::default();
        for chunk in self.0 {
            union = union | chunk;
        }
        union.0.iter().fold(0, BitOr::bitor) == 0
    }

    #[inline(always)]
    pub fn count_ones(&self) -> u64 {
        let mut count = 0;
        for index in 0..LANE_COUNT / 64 {
            count += u64::from(self.get_word(index).count_ones());
        }
        count
    }

    #[inline(always)]
    pub fn list_set_lanes(&self) -> impl Iterator<Item = usize> {
        (0..LANE_COUNT / 64).flat_map(|index| {
            let keep = |word: u64| (word != 0).then_some(word);
            std::iter::successors(keep(self.get_word(index)), move |word| {
                keep(word & (word - 1))
            })
            .map(move |word| index * 64 + word.trailing_zeros() as usize)
        })
    }

    /// The first set lane, or [`LANE_COUNT`] if there is none.
    #[inline(always)]
    pub fn find_first(&self) -> usize {
        let index = (0..LANE_COUNT / 64).find(|&index| self.get_word(index) != 0);
        index.map_or(LANE_COUNT, |index| {
            index * 64 + self.get_word(index).trailing_zeros() as usize
        })
    }
}
