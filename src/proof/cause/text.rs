//! The sentence for each kind of evidence.

use super::data_flow::{DataFlow, Step};
use super::repair::Repair;
use super::symptom::{Occurrence, Symptom, SymptomKind};
use crate::proof::context::ProofContext;
use crate::proof::trace::format_instruction;
use crate::taint::Instruction;

/// The instruction of `step`, as it is written.
pub fn format_step(context: &ProofContext, step: &Step) -> String {
    let (pc, code) = (step.pc, step.code);
    format_instruction(&context.program, Instruction { pc, code, a: None })
}

pub fn describe_symptom(
    context: &ProofContext,
    data_flow: &DataFlow,
    symptom: Symptom,
    occurrence: Occurrence,
) -> String {
    let (program, step) = (&context.program, &data_flow.steps[occurrence.step]);
    let effect = match (symptom.kind, step.adder) {
        (SymptomKind::DataRead, _) => {
            let name = program.symbolize_address(symptom.address);
            return format!(
                "the data at {name} is read by failing calls and by no passing one tried"
            );
        }
        (SymptomKind::Wrap, Some(adder)) => {
            let verb = if adder.is_subtraction {
                "borrowed beyond"
            } else {
                "carried out of"
            };
            let (name, width) = (adder.register_name.unwrap_or("the value"), adder.width);
            format!(
                "{verb} {width} bits: {name} went from {} to {}",
                adder.left, adder.result
            )
        }
        (SymptomKind::WrappedOperand, Some(adder)) => {
            format!(
                "gave {}, where arithmetic without wrapping gives {}",
                adder.result, occurrence.exact_value
            )
        }
        (SymptomKind::SignedOverflow, Some(adder)) if adder.width == 8 => {
            "overflowed as a signed byte".into()
        }
        (SymptomKind::SignedOverflow, _) => "overflowed as a signed word".into(),
        (SymptomKind::StrayCarry, _) => match step.carry_source {
            None => "used the carry with which the routine was called".into(),
            Some(source) => format!(
                "used the carry from {}",
                format_step(context, &data_flow.steps[source])
            ),
        },
        (SymptomKind::Branch { is_taken }, _) => {
            let direction = if is_taken { "taken" } else { "not taken" };
            format!("was {direction}, unlike in most passing calls")
        }
        (SymptomKind::LostBit | SymptomKind::Wrap | SymptomKind::WrappedOperand, _) => {
            "shifted out a set bit, which nothing read".into()
        }
    };
    format!("{} {effect}", format_step(context, step))
}

/// `failing_count` is the number of failing samples on which `repair` was tried.
pub fn describe_repair(context: &ProofContext, repair: &Repair, failing_count: usize) -> String {
    let mutation = repair.mutation;
    let change = match mutation.code {
        Some(code) => format!(
            "with {} here",
            context.entry_cpu.kind().decode(code, mutation.site)
        ),
        None => format!(
            "the data at {} is ${:02X}: with ${:02X}",
            context.program.symbolize_address(mutation.address),
            context.entry.peek(mutation.address),
            mutation.value
        ),
    };
    match repair.fixed_count {
        count if count == failing_count => format!("{change}, every input tried passes"),
        count => format!("{change}, {count} of the {failing_count} failing inputs tried pass"),
    }
}
