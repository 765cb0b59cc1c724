//! A large array whose clones share every page that neither has written.

use std::array;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

const PAGE_LENGTH: usize = 256;
const GROUP_PAGE_COUNT: usize = 16;
const GROUP_LENGTH: usize = PAGE_LENGTH * GROUP_PAGE_COUNT;

type Group<T> = [Arc<[T; PAGE_LENGTH]>; GROUP_PAGE_COUNT];

/// A copy-on-write array, which makes a checkpoint of a monitor cheap. Its length is rounded up to
/// a multiple of 4,096.
#[derive(Clone)]
pub(crate) struct PagedVec<T>(Arc<[Arc<Group<T>>]>);

impl<T: Clone> PagedVec<T> {
    pub fn new(value: T, length: usize) -> Self {
        let page = Arc::new(array::from_fn(|_| value.clone()));
        let group = Arc::new(array::from_fn(|_| page.clone()));
        Self(vec![group; length.div_ceil(GROUP_LENGTH)].into())
    }

    /// The array of `get_value(index)`. `length` must be a multiple of 4,096.
    pub fn from_fn(length: usize, mut get_value: impl FnMut(usize) -> T) -> Self {
        let mut create_page = |start| Arc::new(array::from_fn(|offset| get_value(start + offset)));
        let create_group = |start| {
            Arc::new(array::from_fn(|page| {
                create_page(start + page * PAGE_LENGTH)
            }))
        };
        Self(
            (0..length)
                .step_by(GROUP_LENGTH)
                .map(create_group)
                .collect(),
        )
    }
}

impl<T: Clone + PartialEq> PagedVec<T> {
    pub fn get(&self, index: usize) -> Option<&T> {
        (index < self.0.len() * GROUP_LENGTH).then(|| &self[index])
    }

    /// Stores `value` at `index`, first extending the array with `fill` if it is too short. A page
    /// that already has the value stays shared.
    pub fn set(&mut self, index: usize, value: T, fill: T) {
        if self.get(index).is_none() {
            let extension = Self::new(fill, index + 1 - self.0.len() * GROUP_LENGTH);
            self.0 = self.0.iter().chain(&*extension.0).cloned().collect();
        }
        if self[index] != value {
            self[index] = value;
        }
    }

    /// The indices at which `other`, of the same length, differs. Shared pages are not compared.
    pub fn list_differences(&self, other: &Self) -> Vec<usize> {
        fn list_unshared<'a, U>(
            one: &'a [Arc<U>],
            other: &'a [Arc<U>],
        ) -> impl Iterator<Item = (usize, (&'a Arc<U>, &'a Arc<U>))> {
            (one.iter().zip(other).enumerate()).filter(|(_, (one, other))| !Arc::ptr_eq(one, other))
        }
        let mut indices = Vec::new();
        for (group_index, (one, other)) in list_unshared(&self.0, &other.0) {
            for (page_index, (one, other)) in list_unshared(&one[..], &other[..]) {
                let start = group_index * GROUP_LENGTH + page_index * PAGE_LENGTH;
                let offsets = (0..PAGE_LENGTH).filter(|&offset| one[offset] != other[offset]);
                indices.extend(offsets.map(|offset| start + offset));
            }
        }
        indices
    }
}

impl<T> Index<usize> for PagedVec<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.0[index / GROUP_LENGTH][index / PAGE_LENGTH % GROUP_PAGE_COUNT][index % PAGE_LENGTH]
    }
}

impl<T: Clone> IndexMut<usize> for PagedVec<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let group = Arc::make_mut(&mut Arc::make_mut(&mut self.0)[index / GROUP_LENGTH]);
        let page = Arc::make_mut(&mut group[index / PAGE_LENGTH % GROUP_PAGE_COUNT]);
        &mut page[index % PAGE_LENGTH]
    }
}

#[cfg(test)]
mod tests {
    use super::PagedVec;

    #[test]
    fn a_write_changes_one_element_of_one_clone() {
        let original = PagedVec::from_fn(0x1_0000, |index| index % 7);
        let mut copy = original.clone();
        for index in [0, 255, 256, 0x1000, 0xFFFF] {
            copy[index] += 7;
        }
        copy[300] = original[300];
        assert_eq!(
            copy.list_differences(&original),
            [0, 255, 256, 0x1000, 0xFFFF]
        );
        copy.set(0x1_2000, 1, 9);
        assert_eq!(
            [0x1_1FFF, 0x1_2000, 0x1_3000].map(|index| copy.get(index)),
            [Some(&9), Some(&1), None]
        );
        assert!((0..0x1_0000).all(|index| original[index] == index % 7));
    }
}
