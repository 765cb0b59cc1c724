//! Shortens and simplifies an input sequence while it still gives the same finding.

use std::collections::BTreeSet;

use super::player::{ChoiceIndex, Finding, NO_KEY, PlayerPool, PooledPlayer, Verdict};
use crate::session::Checkpoint;

/// The steps that shrinking may play: this many, or this multiple of the sequence's length.
const MIN_STEP_BUDGET: usize = 200_000;
const STEP_BUDGET_FACTOR: usize = 40;

struct Shrinker<'a, 'pool> {
    player: PooledPlayer<'a, 'pool>,
    start: Checkpoint,
    finding: &'pool Finding,
    inputs: &'pool mut Vec<ChoiceIndex>,
    remaining_step_count: usize,
}

pub(super) fn shrink_inputs(
    pool: &PlayerPool<'_>,
    finding: &Finding,
    inputs: &mut Vec<ChoiceIndex>,
) {
    let mut shrinker = Shrinker {
        player: pool.take(),
        start: pool.start.save(),
        finding,
        remaining_step_count: MIN_STEP_BUDGET.max(STEP_BUDGET_FACTOR * inputs.len()),
        inputs,
    };
    loop {
        let before = shrinker.inputs.clone();
        shrinker.remove_keys();
        shrinker.remove_ranges();
        if *shrinker.inputs == before {
            return;
        }
    }
}

/// `length / 2`, and half of that in turn, down to 1.
fn list_chunk_lengths(length: usize) -> impl Iterator<Item = usize> {
    let halve = |&length: &usize| (length > 1).then(|| length.div_ceil(2));
    std::iter::successors(Some(length.div_ceil(2).max(1)), halve)
}

impl Shrinker<'_, '_> {
    /// Replaces all uses of some keys with no key, which keeps the timing of the others.
    fn remove_keys(&mut self) {
        let used = BTreeSet::from_iter(self.inputs.iter().copied().filter(|&key| key != NO_KEY));
        let used = Vec::from_iter(used);
        for chunk in list_chunk_lengths(used.len()).flat_map(|length| used.chunks(length)) {
            let replace = |key: &ChoiceIndex| if chunk.contains(key) { NO_KEY } else { *key };
            self.try_suffix(None, 0, Vec::from_iter(self.inputs.iter().map(replace)));
        }
    }

    /// Deletes ranges of steps, or else replaces their keys with no key.
    fn remove_ranges(&mut self) {
        for length in list_chunk_lengths(self.inputs.len()) {
            let (mut start, mut checkpoint) = (0, None);
            while start < self.inputs.len() && self.remaining_step_count > 0 {
                let end = self.inputs.len().min(start + length);
                let rest = self.inputs[end..].to_vec();
                if self.try_suffix(checkpoint.as_ref(), start, rest.clone()) {
                    continue;
                }
                let blanked = [vec![NO_KEY; end - start], rest].concat();
                self.try_suffix(checkpoint.as_ref(), start, blanked);
                if end >= self.inputs.len() {
                    break;
                }
                (self.player.session).restore(checkpoint.as_ref().unwrap_or(&self.start));
                for &choice in &self.inputs[start..end] {
                    (self.player.run_steps(choice, 1)).expect("this step has succeeded before");
                }
                (start, checkpoint) = (end, Some(self.player.save()));
            }
        }
    }

    /// Replaces the inputs from `start`, whose state is `checkpoint`, with the part of `suffix` that
    /// gives the finding. Returns false if it gives none, or another.
    fn try_suffix(
        &mut self,
        checkpoint: Option<&Checkpoint>,
        start: usize,
        suffix: Vec<ChoiceIndex>,
    ) -> bool {
        if self.inputs[start..] == suffix {
            return false;
        }
        (self.player.session).restore(checkpoint.unwrap_or(&self.start));
        for (index, &choice) in suffix.iter().enumerate().take(self.remaining_step_count) {
            self.remaining_step_count -= 1;
            match self.player.play_step(choice) {
                Verdict::Continue => {}
                Verdict::Finding(finding) if finding == *self.finding => {
                    self.inputs.truncate(start);
                    self.inputs.extend(&suffix[..=index]);
                    return true;
                }
                _ => break,
            }
        }
        false
    }
}
