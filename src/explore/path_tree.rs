//! Input sequences, stored as a tree so that they share their prefixes.

use super::player::{ChoiceIndex, NO_KEY};

/// An input sequence in a [`PathTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PathId(u32);

/// Each sequence's parent, and its last input.
pub(super) struct PathTree(Vec<(PathId, ChoiceIndex)>);

impl PathTree {
    /// The empty sequence.
    pub const ROOT: PathId = PathId(0);

    pub fn new() -> Self {
        Self(vec![(Self::ROOT, NO_KEY)])
    }

    pub fn node_count(&self) -> usize {
        self.0.len()
    }

    pub fn extend(&mut self, parent: PathId, choice: ChoiceIndex) -> PathId {
        let id = u32::try_from(self.0.len()).expect("the limits keep the tree under 2^32 nodes");
        self.0.push((parent, choice));
        PathId(id)
    }

    /// The inputs that lead from `ancestor` to `path`.
    pub fn list_inputs(&self, ancestor: PathId, mut path: PathId) -> Vec<ChoiceIndex> {
        let mut inputs = Vec::new();
        while path != ancestor {
            let (parent, choice) = self.0[path.0 as usize];
            inputs.push(choice);
            path = parent;
        }
        inputs.reverse();
        inputs
    }
}
