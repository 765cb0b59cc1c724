//! Rejects names that have two meanings.

use std::collections::BTreeSet;

use super::step::{Screenshot, Step, flatten};
use crate::formula::NameKind;
use crate::{Error, Result};

/// Fails if a name means a register in one position and a symbol in another.
/// `set` always names registers, and `poke` and `memory` symbols. An expression may name either.
pub(super) fn reject_ambiguous_names<'a>(
    steps: impl Iterator<Item = &'a Step> + Clone,
) -> Result<()> {
    let mut key_names = BTreeSet::new();
    for step in steps.clone() {
        let registers = step.registers.iter().map(|(name, _)| name.as_str());
        key_names.extend(registers.map(|name| (name, NameKind::Register)));
        let symbols = step.pokes.iter().chain(&step.memory);
        key_names.extend(symbols.map(|block| (block.name(), NameKind::Symbol)));
    }
    if key_names.is_empty() {
        return Ok(());
    }
    let mut expressions = steps.flat_map(Step::expressions);
    expressions.try_for_each(|formula| {
        formula.reject_other_meanings(|name, kind| key_names.contains(&(name, kind)))
    })
}

/// Fails if two of the `lists` write the same screenshot, as checks run in any order.
pub(super) fn reject_shared_screenshots<'a>(lists: impl Iterator<Item = &'a [Step]>) -> Result<()> {
    let mut earlier_paths = BTreeSet::new();
    for list in lists {
        let steps = flatten(list);
        let screenshots =
            || (steps.iter()).filter_map(|step| Some((step, step.screenshot.as_ref()?)));
        for (step, Screenshot { path, .. }) in screenshots() {
            if earlier_paths.contains(path) {
                return Err(Error::new(format!("two checks write {}", path.display()))
                    .at(step.source_span.clone())
                    .help("give each its own name; with `cases`, put a `{column}` in it"));
            }
        }
        earlier_paths.extend(screenshots().map(|(_, screenshot)| screenshot.path.clone()));
    }
    Ok(())
}
