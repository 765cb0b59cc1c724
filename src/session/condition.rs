//! Waits for an expression to become true, or requires it to stay true, without evaluating it after
//! instructions that cannot affect it.

use std::collections::BTreeSet;

use beamcheck_machines::{Access, Event, Machine, PhysicalAddress, Region, Register, WatchFlags};

use super::Session;
use super::monitor::{Monitor, WatchpointHandle};
use super::stop::{RunResult, StopCondition};
use crate::expression::{Environment, StatePhase};
use crate::{BoundExpression, Error, Program, Result};

/// An expression that the run loop evaluates whenever its value may have changed.
#[derive(Clone)]
pub(super) struct Condition {
    expression: BoundExpression,
    role: Role,
    reads: ReadSet,
    /// The index of its [`ConditionMonitor`].
    monitor_index: usize,
}

#[derive(Clone, Copy)]
enum Role {
    /// The operation is complete once it is true.
    Goal,
    /// The operation fails once it is false.
    Invariant,
}

impl Session {
    /// Runs until `condition` is true, evaluating it now and after every instruction.
    pub fn wait_for(
        &mut self,
        mut condition: impl FnMut(&dyn Machine) -> Result<bool>,
    ) -> Result<()> {
        if condition(self.machine())? {
            return Ok(());
        }
        let result =
            self.run_until_condition(StopCondition::Instruction, self.limit, &mut condition)?;
        self.require_condition(result)
    }

    /// Runs until an expression is true, which may be now or after any instruction.
    pub fn wait(&mut self, expression: &str) -> Result<()> {
        self.wait_until(&BoundExpression::parse(expression, &self.program)?)
    }

    pub(crate) fn wait_until(&mut self, expression: &BoundExpression) -> Result<()> {
        let result = self.with_condition(expression, Role::Goal, |session| {
            session.run_until_condition(StopCondition::Never, session.limit, &mut |_| Ok(false))
        })?;
        self.require_condition(result).map_err(|error| {
            self.add_read_addresses(expression.explain(error, self.machine()), expression)
        })
    }

    /// Runs `action`, which fails at the first instruction after which `expression` is false.
    pub fn always<T>(
        &mut self,
        expression: &str,
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let expression = BoundExpression::parse(expression, &self.program)?;
        self.with_invariants(&[expression], action)
    }

    pub(crate) fn with_invariants<T>(
        &mut self,
        expressions: &[BoundExpression],
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (mut action, mut value) = (Some(action), None);
        self.nest_invariants(expressions, &mut |session| {
            value = action.take().map(|action| action(session)).transpose()?;
            Ok(())
        })?;
        Ok(value.expect("the action has run"))
    }

    fn nest_invariants(
        &mut self,
        expressions: &[BoundExpression],
        action: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some((first, rest)) = expressions.split_first() else {
            return action(self);
        };
        self.with_condition(first, Role::Invariant, |session| {
            session.nest_invariants(rest, action)
        })?;
        // This also rejects an expression whose bytes firmware has hidden from the run loop.
        self.require(first)
    }

    fn with_condition<T>(
        &mut self,
        expression: &BoundExpression,
        role: Role,
        action: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let monitor = ConditionMonitor(self.program.clone());
        let monitor_index = self.monitors.add(Box::new(monitor), &*self.machine);
        self.conditions.push(Condition {
            expression: expression.clone(),
            role,
            reads: ReadSet::default(),
            monitor_index,
        });
        let result = action(self);
        self.conditions.pop();
        self.monitors.remove::<ConditionMonitor>(monitor_index);
        result
    }

    /// Fails if an invariant is false, and otherwise returns whether a goal is true.
    pub(crate) fn check_conditions(&mut self) -> Result<bool> {
        let (machine, mut is_complete) = (&*self.machine, false);
        for index in 0..self.conditions.len() {
            let condition = &mut self.conditions[index];
            let is_true = condition.reads.evaluate(&condition.expression, machine)? != 0;
            for address in condition.reads.new_addresses.drain(..) {
                let mut watchpoints = self.monitors.get_watchpoints(condition.monitor_index);
                watchpoints.watch_writes(
                    address,
                    machine.translate(address, Access::Write),
                    machine,
                );
            }
            let expression = &self.conditions[index].expression;
            match self.conditions[index].role {
                Role::Goal => is_complete |= is_true && expression.is_satisfied(machine)?,
                // It has no value while firmware hides a byte that it reads.
                Role::Invariant if is_true || expression.evaluate(machine).is_err() => {}
                Role::Invariant => (self.require(expression)).map_err(|error| {
                    error.note("`always` requires this after every instruction")
                })?,
            }
        }
        Ok(is_complete)
    }

    /// Whether a condition can change in the next instruction without a watchpoint hit.
    pub(super) fn must_single_step(&self) -> bool {
        let is_volatile = |condition: &Condition| condition.reads.is_volatile;
        !self.conditions.is_empty()
            && (self.conditions.iter().any(is_volatile)
                || (self.program).is_trap(self.current_instruction_address(), self.machine()))
    }

    /// Fails, with the value of each part, unless `expression` is true now.
    pub(crate) fn require(&self, expression: &BoundExpression) -> Result<()> {
        (expression.require(self.machine()))
            .map_err(|error| self.add_read_addresses(error, expression))
    }

    fn add_read_addresses(&self, error: Error, expression: &BoundExpression) -> Error {
        let mut reads = ReadSet::default();
        // The reads before an error are still its operands.
        _ = reads.evaluate(expression, self.machine());
        error.with_addresses(reads.new_addresses)
    }

    /// The addresses of the RAM that evaluating `expression` now reads.
    pub(crate) fn list_ram_reads(&self, expression: &BoundExpression) -> Result<Vec<u16>> {
        let mut reads = ReadSet::default();
        reads.evaluate(expression, self.machine())?;
        let is_ram =
            |&address: &u16| matches!(self.machine.region(address, Access::Read), Region::Ram(_));
        let addresses = reads.addresses.into_iter().map(|(address, _)| address);
        Ok(addresses.filter(is_ram).collect())
    }

    fn require_condition(&self, result: RunResult) -> Result<()> {
        self.require_completed(result, || "the condition did not come true".into())
    }
}

/// What an expression has read.
#[derive(Clone, Default)]
struct ReadSet {
    /// The addresses of all evaluations so far, each with the byte that a write there reached.
    addresses: BTreeSet<(u16, PhysicalAddress)>,
    /// Those that are not watched yet, in the order of their first reads.
    new_addresses: Vec<u16>,
    /// Whether the last evaluation read something that changes without a write: a register, a chip
    /// or the time.
    is_volatile: bool,
}

impl ReadSet {
    fn evaluate(&mut self, expression: &BoundExpression, machine: &dyn Machine) -> Result<i64> {
        self.is_volatile = false;
        expression.evaluate_in(&mut ReadSetRecorder {
            machine,
            reads: self,
        })
    }
}

/// An environment that records its reads.
struct ReadSetRecorder<'a> {
    machine: &'a dyn Machine,
    reads: &'a mut ReadSet,
}

impl Environment for ReadSetRecorder<'_> {
    fn register(&mut self, register: Register, _: StatePhase) -> u16 {
        self.reads.is_volatile = true;
        self.machine.cpu().get(register)
    }

    fn byte(&mut self, address: u16, _: StatePhase) -> u8 {
        let region = self.machine.region(address, Access::Read);
        self.reads.is_volatile |= !matches!(region, Region::Ram(_));
        let physical = self.machine.translate(address, Access::Write);
        if self.reads.addresses.insert((address, physical)) {
            self.reads.new_addresses.push(address);
        }
        self.machine.peek_variable(address)
    }

    fn cycles(&mut self) -> u64 {
        self.reads.is_volatile = true;
        self.machine.now().0
    }

    fn machine(&mut self, _: StatePhase) -> &dyn Machine {
        self.reads.is_volatile = true;
        self.machine
    }

    fn input(&mut self, index: usize) -> u32 {
        Environment::input(&mut self.machine, index)
    }

    fn reached(&mut self, cover_point: usize) -> bool {
        Environment::reached(&mut self.machine, cover_point)
    }
}

/// Stops the machine at each change of the memory map, and on entry to HLE firmware, whose writes
/// no watchpoint sees. Its [`Condition`] adds the addresses that it reads.
#[derive(Clone)]
struct ConditionMonitor(Program);

impl Monitor for ConditionMonitor {
    fn start(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        for address in 0..=u16::MAX {
            if machine.region(address, Access::Write) == Region::Mapper {
                watchpoints.add(address, WatchFlags::WRITE);
            }
            if address <= 0xFF && machine.port_changes_map(address) {
                watchpoints.add(address, WatchFlags::OUTPUT);
            }
            // Firmware that is banked out now may come back.
            let machines = [machine, self.0.machine()];
            if (machines.iter()).any(|&machine| self.0.is_trap(address, machine)) {
                watchpoints.add(address, WatchFlags::EXECUTE);
            }
        }
    }

    fn events(&mut self, _: &[Event], _: &dyn Machine, _: &mut WatchpointHandle<'_>) {}
}
