//! Finds inputs that together execute every instruction and reach every stack depth, and replays
//! them under the hazard monitors.

use std::collections::BTreeMap;

use beamcheck_solver::{AccessKind, Bit};

use super::Model;
use super::space::Found;
use crate::Result;
use crate::proof::concrete::Executor;
use crate::proof::context::ProofContext;

impl Model {
    /// The conditions under which a call executes each instruction, and writes each byte of its stack.
    fn list_coverage_targets(&mut self, context: &ProofContext) -> Vec<Bit> {
        let circuit = &mut self.space.circuit;
        let (mut executions, mut writes) =
            (BTreeMap::<u16, Bit>::new(), BTreeMap::<u16, Bit>::new());
        for step in &self.calls.main.execution.steps {
            let known = executions.entry(step.pc).or_default();
            *known = circuit.or(*known, step.guard);
        }
        for (_, access) in self.calls.main.accesses() {
            if let (AccessKind::Write, &[address]) = (access.kind, &access.targets[..]) {
                let known = writes.entry(address).or_default();
                *known = circuit.or(*known, access.guard);
            }
        }
        let first_push = context.entry_cpu.clone().call(0)[0].0;
        let stack = (0..=first_push)
            .rev()
            .map_while(|address| writes.get(&address).copied());
        let mut targets = Vec::from_iter(executions.into_values().chain(stack));
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    /// `executor` must have made no calls: it replays a call only for what no earlier one covered.
    pub(super) fn replay_coverage(
        &mut self,
        context: &ProofContext,
        executor: &mut Executor<'_>,
    ) -> Result<()> {
        let mut targets = self.list_coverage_targets(context);
        while context.tracks_coverage && !targets.is_empty() {
            let covers_any = self.space.circuit.any(targets.iter().copied());
            let condition = self.space.circuit.and(self.outcome.returns, covers_any);
            let witness = match self.space.find(condition) {
                Found::Some(witness) => witness,
                Found::None => break,
                Found::Unknown => {
                    let caveat = "some instructions were not checked for hazards, because no input that reaches them was found";
                    self.observations
                        .caveats
                        .extend(context.hazards.as_ref().map(|_| caveat.into()));
                    break;
                }
            };
            let valuation = self.space.circuit.evaluate(&witness);
            targets.retain(|&target| !valuation.get_bit(target));
            let assignment = self.space.to_assignment(context, &witness);
            executor.run_on_machine(&assignment, None)?;
            self.verify(context, executor, &assignment, &valuation)?;
        }
        Ok(())
    }
}
