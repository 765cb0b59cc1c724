//! The instructions that one call executes.

use beamcheck_machines::{Cpu, Machine};

use super::assignment::Assignment;
use super::concrete::Executor;
use super::context::ProofContext;
use crate::taint::Instruction;
use crate::{Program, Result};

/// A trace holds at most this many instructions.
const MAX_TRACE_LENGTH: usize = 100_000;

/// One executed instruction.
#[derive(Clone, Copy)]
pub struct TraceEntry {
    pub instruction: Instruction,
    pub before: Cpu,
    pub after: Cpu,
}

/// The instructions that the call with `assignment` executes.
pub fn record_trace(
    executor: &mut Executor<'_>,
    assignment: &Assignment,
) -> Result<Vec<TraceEntry>> {
    let mut trace = Vec::<TraceEntry>::new();
    let mut on_instruction = |machine: &dyn Machine| {
        if trace.len() < MAX_TRACE_LENGTH {
            let cpu = machine.cpu();
            trace
                .last_mut()
                .into_iter()
                .for_each(|last| last.after = cpu);
            trace.push(TraceEntry {
                instruction: Instruction::next(machine),
                before: cpu,
                after: cpu,
            });
        }
    };
    let call = executor.run_on_machine(assignment, Some(&mut on_instruction))?;
    if let 1..MAX_TRACE_LENGTH = trace.len() {
        trace
            .last_mut()
            .into_iter()
            .for_each(|last| last.after = call.machine.cpu());
    }
    Ok(trace)
}

/// A line for each instruction of the first input's call, with the registers that it changed.
pub fn format_trace(context: &ProofContext) -> Result<Vec<String>> {
    let format_entry = |TraceEntry {
                            instruction,
                            before,
                            after,
                        }: &TraceEntry| {
        let registers = after.kind().registers().iter();
        let shown = registers.filter(|register| {
            matches!(
                register.name,
                "A" | "X" | "Y" | "BC" | "DE" | "HL" | "IX" | "IY" | "CF" | "ZF"
            )
        });
        let changes = shown.filter(|&&register| before.get(register) != after.get(register));
        let changes: String = changes
            .map(|&register| format!(" {}={}", register.name, after.get(register)))
            .collect();
        let (address, text) = (
            context.program.symbolize_address(instruction.pc),
            format_instruction(&context.program, *instruction),
        );
        format!("{address:32} {text:24}{changes}")
            .trim_end()
            .to_owned()
    };
    Ok(record_trace(
        &mut Executor::new(context),
        &Assignment::first(context.inputs()),
    )?
    .iter()
    .map(format_entry)
    .collect())
}

/// An instruction as its author wrote it, where the line holds nothing else.
pub fn format_instruction(program: &Program, Instruction { pc, code, .. }: Instruction) -> String {
    let disassembly = program.model().cpu.decode(code, pc).to_string();
    let mnemonic = disassembly.split_whitespace().next().unwrap_or_default();
    let written = program.source_span_at(pc).and_then(|source_span| {
        let words = source_span.text().split(';').next()?.split_whitespace();
        let words: Vec<_> = words
            .skip_while(|word| !word.eq_ignore_ascii_case(mnemonic))
            .collect();
        Some(words.join(" ")).filter(|text| !text.is_empty() && !text.contains(':'))
    });
    written.unwrap_or(disassembly)
}
