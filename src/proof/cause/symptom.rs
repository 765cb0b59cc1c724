//! The events of one call that may explain a failure, if passing calls lack them.

use std::collections::BTreeMap;

use super::data_flow::{CarryOut, DataFlow, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymptomKind {
    /// A sum or difference wrapped, nothing read its carry, and no later one undid that.
    Wrap,
    /// The last sum or difference of a value that had wrapped earlier.
    WrappedOperand,
    /// A left shift removed a set bit, which nothing read.
    LostBit,
    /// A signed overflow that nothing tested, in the last byte of a sum.
    SignedOverflow,
    /// An adder took a carry that is not part of a longer sum.
    StrayCarry,
    /// A read of data that is not an input.
    DataRead,
    Branch {
        is_taken: bool,
    },
}

impl SymptomKind {
    /// How much it says about the cause, when it separates failing from passing calls perfectly.
    pub fn weight(self) -> f64 {
        match self {
            Self::Wrap | Self::StrayCarry => 1.0,
            Self::WrappedOperand | Self::LostBit | Self::SignedOverflow => 0.9,
            Self::DataRead | Self::Branch { .. } => 0.6,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symptom {
    /// The instruction, or the data.
    pub address: u16,
    pub kind: SymptomKind,
    /// The address and direction of the first branch that the wrapped value reached. Each wrap is
    /// listed both with and without it, because a wrap is often harmless in one direction.
    pub branch: Option<(u16, bool)>,
}

/// The first step with a symptom, and the value of its adder had nothing wrapped.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    pub step: usize,
    pub exact_value: i32,
}

/// Whether the program can have noticed a wrap in `step`. INC and DEC show one in other flags.
fn is_wrap_handled(step: &Step) -> bool {
    step.is_carry_read || step.carry_out == CarryOut::Unchanged && step.is_flag_read
}

/// For each step, the difference between its adder's exact value and its result, with every
/// unhandled wrap of its operands counted; and the step in which that began.
fn compute_wrap_errors(steps: &[Step]) -> Vec<(i32, usize)> {
    let mut errors: Vec<(i32, usize)> = Vec::with_capacity(steps.len());
    for (index, step) in steps.iter().enumerate() {
        let adder = (step.adder).filter(|adder| adder.is_stored && !is_wrap_handled(step));
        errors.push(adder.map_or((0, index), |adder| {
            let [left, right] =
                (adder.operand_origins).map(|origin| origin.map_or((0, index), |it| errors[it]));
            let right_error = if adder.is_subtraction {
                right.0.saturating_neg()
            } else {
                right.0
            };
            let own_error = adder.exact_result - i32::from(adder.result);
            let first = [left, right].into_iter().find(|operand| operand.0 != 0);
            let error = left.0.saturating_add(right_error).saturating_add(own_error);
            (error, first.map_or(index, |operand| operand.1))
        }));
    }
    errors
}

/// For each step, the first conditional branch that depends on its results.
fn find_dependent_branches(data_flow: &DataFlow) -> Vec<Option<usize>> {
    let mut branches = vec![None; data_flow.steps.len()];
    for (index, step) in data_flow.steps.iter().enumerate().rev() {
        let Some(branch) = step.is_taken.map(|_| index).or(branches[index]) else {
            continue;
        };
        for &source in &data_flow.sources[step.sources.clone()] {
            branches[source] = Some(branches[source].map_or(branch, |other| branch.min(other)));
        }
    }
    branches
}

/// Whether `step` took the incoming carry, or one that is not a part of the same sum or comparison.
fn has_stray_carry(step: &Step, steps: &[Step]) -> bool {
    let Some(adder) = step.adder.filter(|adder| adder.has_carry_in) else {
        return false;
    };
    step.carry_source
        .map(|source| &steps[source])
        .is_none_or(|source| {
            let is_chained =
                (source.adder).is_some_and(|earlier| earlier.is_stored || adder.is_subtraction);
            source.carry_out != CarryOut::Constant && !is_chained
        })
}

pub fn list_symptoms(
    data_flow: &DataFlow,
    is_data: impl Fn(u16) -> bool,
) -> BTreeMap<Symptom, Occurrence> {
    let steps = &data_flow.steps;
    let (errors, branches) = (
        compute_wrap_errors(steps),
        find_dependent_branches(data_flow),
    );
    let mut is_intermediate = vec![false; steps.len()];
    for adder in steps
        .iter()
        .filter_map(|step| step.adder)
        .filter(|adder| adder.is_stored)
    {
        (adder.operand_origins.into_iter().flatten())
            .for_each(|origin| is_intermediate[origin] = true);
    }
    let mut symptoms = BTreeMap::new();
    let mut add_symptom = |kind, step: usize, branch: Option<usize>| {
        let result = steps[step].adder.map_or(0, |adder| adder.result);
        let exact_value = errors[step].0.saturating_add(result.into());
        let branch = branch.map(|index| (steps[index].pc, steps[index].is_taken == Some(true)));
        for branch in [None, branch] {
            let address = steps[step].pc;
            let symptom = Symptom {
                address,
                kind,
                branch,
            };
            symptoms
                .entry(symptom)
                .or_insert(Occurrence { step, exact_value });
        }
    };
    for (index, step) in steps.iter().enumerate() {
        let (error, first) = errors[index];
        if error != 0 && !is_intermediate[index] {
            add_symptom(SymptomKind::Wrap, first, branches[index]);
            if first != index {
                add_symptom(SymptomKind::WrappedOperand, index, branches[index]);
            }
        }
        if step.carry_out == CarryOut::TopBit && !step.is_carry_read {
            add_symptom(SymptomKind::LostBit, index, branches[index]);
        }
        if step.adder.is_some_and(|adder| adder.has_signed_overflow)
            && !step.is_overflow_read
            && !step.is_carry_added
        {
            add_symptom(SymptomKind::SignedOverflow, index, None);
        }
        if has_stray_carry(step, steps) {
            add_symptom(SymptomKind::StrayCarry, index, None);
        }
        if let Some(is_taken) = step.is_taken {
            add_symptom(SymptomKind::Branch { is_taken }, index, None);
        }
    }
    for &address in data_flow
        .entry_reads
        .iter()
        .filter(|&&address| is_data(address))
    {
        let (kind, branch) = (SymptomKind::DataRead, None);
        symptoms.insert(
            Symptom {
                address,
                kind,
                branch,
            },
            Occurrence::default(),
        );
    }
    symptoms
}
