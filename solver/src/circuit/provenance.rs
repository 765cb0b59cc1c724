//! Word-level facts about gates, which their bits alone do not reveal.

use rustc_hash::FxHashMap;

use super::{Bit, Circuit};

type Word = Box<[Bit]>;

/// The first word-level operation that produced each result. Words are unsigned and trimmed.
#[derive(Clone, Debug, Default)]
pub(super) struct Provenance {
    /// For a node, two words whose order determines it.
    comparisons: FxHashMap<usize, [Word; 2]>,
    /// For a word, a condition and the two words between which that selects.
    selections: FxHashMap<Word, (Bit, [Word; 2])>,
}

/// `word` without its high zeros.
pub(crate) fn trim_word(word: &[Bit]) -> &[Bit] {
    let last = word.iter().rposition(|&bit| bit != Bit::FALSE);
    &word[..last.map_or(0, |index| index + 1)]
}

impl Circuit {
    /// Records that the order of `operands` determines `result`.
    pub(super) fn record_comparison(&mut self, result: Bit, operands: [&[Bit]; 2]) {
        // Facts refer only to older gates, so that they cannot be circular.
        if operands
            .concat()
            .iter()
            .all(|bit| bit.node() < result.node())
        {
            (self.provenance.comparisons.entry(result.node()))
                .or_insert_with(|| operands.map(|word| trim_word(word).into()));
        }
    }

    /// Records that `condition` selects `result` from `choices`.
    pub(super) fn record_selection(
        &mut self,
        result: &[Bit],
        condition: Bit,
        choices: [&[Bit]; 2],
    ) {
        let find_newest = |word: &[Bit]| word.iter().map(|bit| bit.node()).max();
        let newest_operand =
            (choices.into_iter().map(find_newest)).fold(Some(condition.node()), Ord::max);
        if result.len() > 1 && find_newest(result) > newest_operand {
            (self.provenance.selections.entry(trim_word(result).into()))
                .or_insert_with(|| (condition, choices.map(|word| trim_word(word).into())));
        }
    }

    pub(crate) fn find_comparison(&self, bit: Bit) -> Option<[&[Bit]; 2]> {
        let [left, right] = self.provenance.comparisons.get(&bit.node())?;
        Some([left, right])
    }

    pub(crate) fn find_selection(&self, word: &[Bit]) -> Option<(Bit, [&[Bit]; 2])> {
        let (condition, [then, otherwise]) = self.provenance.selections.get(word)?;
        Some((*condition, [then, otherwise]))
    }
}
