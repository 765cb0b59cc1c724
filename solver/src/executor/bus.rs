//! Bus cycles at symbolic addresses.

use super::memory::{
    AccessKind, Byte, Mapping, decode_address, list_candidates, map_access, test_address,
};
use super::path::Path;
use super::word::{as_constant, to_word};
use super::{Access, Executor, Stop};
use crate::circuit::Bit;

/// An address with at most this many values in the sample assignments gets an exact list.
const MAX_SAMPLED_TARGET_COUNT: usize = 48;
/// The maximum number of targets of a store or a jump. It covers a bitmap screen.
const MAX_TARGET_COUNT: usize = 8192;

impl Executor<'_> {
    /// A superset of the values of `word` on `path`, in ascending order, unless it is too large.
    /// If `should_be_exact`, or if there are few, it is exact where the finder's budget allows.
    pub(super) fn list_targets(
        &mut self,
        path: &Path,
        word: &[Bit],
        should_be_exact: bool,
    ) -> Option<Vec<u16>> {
        if let Some(value) = as_constant(word) {
            return Some(vec![value]);
        }
        let guard = self.tree.get_guard(path);
        let candidates = list_candidates(self.circuit, word, MAX_TARGET_COUNT);
        let samples = self.finder.sample_values(self.circuit, guard, word);
        if let Some(list) = &candidates
            && (samples.len() == list.len()
                || samples.len() > MAX_SAMPLED_TARGET_COUNT && !should_be_exact)
        {
            return candidates;
        }
        match (self.finder).complete_values(self.circuit, guard, word, samples, MAX_TARGET_COUNT) {
            Some(values) => Some(values.into_iter().map(|value| value as u16).collect()),
            None => candidates,
        }
    }

    /// Performs and logs a bus cycle, which writes `value` if it is a write. It returns the byte
    /// that was read, and the part of `path` for which the cycle is supported.
    pub(super) fn access(
        &mut self,
        path: Path,
        kind: AccessKind,
        address: &[Bit],
        mut value: Byte,
    ) -> Option<(Path, Byte)> {
        let targets = match kind {
            AccessKind::Input => return self.stop(path, Stop::Unsupported),
            AccessKind::DummyRead | AccessKind::Idle | AccessKind::Output => None,
            _ => self.list_targets(&path, address, false),
        };
        let targets = match targets {
            None if kind == AccessKind::Write => return self.stop(path, Stop::Unfinished),
            None => list_candidates(self.circuit, address, usize::MAX).unwrap_or_default(),
            Some(targets) => targets,
        };
        self.target_count += targets.len();
        let is_unsupported = test_address(self.circuit, address, &targets, |target| {
            map_access(self.memory, target, kind) == Mapping::Unsupported
        });
        let [stopped, path] = self.fork(path, is_unsupported);
        stopped.and_then(|path| self.stop::<()>(path, Stop::Unsupported));
        let mut path = path?;

        if kind == AccessKind::Write {
            self.write(&mut path, address, &targets, value);
        } else if kind.uses_value() {
            value = (path.overlay).read(self.circuit, self.memory, (address, &targets), kind);
        }
        self.steps.last_mut()?.accesses.push(Access {
            guard: self.tree.get_guard(&path),
            kind,
            address: to_word(address),
            value,
            targets,
        });
        Some((path, value))
    }

    fn write(&mut self, path: &mut Path, address: &[Bit], targets: &[u16], value: Byte) {
        let to_canonical = |&target| match self.memory.map_access(target, AccessKind::Write) {
            Mapping::Memory(canonical) => Some(canonical),
            Mapping::Ignored | Mapping::Unsupported => None,
        };
        let addresses: Vec<Option<u16>> = targets.iter().map(to_canonical).collect();
        let selectors = decode_address(self.circuit, address, targets);
        for (selector, address) in selectors.into_iter().zip(&addresses) {
            if let &Some(address) = address {
                (path.overlay).set_if(self.circuit, self.memory, selector, (address, value));
            }
        }
        self.write_targets.push(addresses);
    }
}
