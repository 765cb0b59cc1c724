//! Runs cases one after another, and compares what the core did with what they expect.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::case::{Case, Format};
use crate::cause::{Cause, FailureGroup, describe_cause, find_wrong_flags};
use crate::event::{BusOperation, Event};
use crate::failure::{Difference, Failure, ProcessFault};
use crate::json::{Response, TraceForm};
use crate::opcode::{Kind, Subject};
use crate::recorder::Recorder;
use crate::registers::{Cpu, Presence, Register, Registers};
use crate::report::{Counts, Report};
use crate::{mos6502, z80};

/// Which cores are tested, and how.
#[derive(Clone, Copy)]
pub(crate) struct RunConfig<'a> {
    pub z80: Option<&'a dyn z80::Core>,
    pub mos6502: Option<&'a dyn mos6502::Core>,
    /// Whether every bus cycle is compared, or only results.
    pub traces: bool,
    pub keep_failures: usize,
}

pub(crate) struct CaseRunner<'a> {
    config: RunConfig<'a>,
    file: &'a str,
    recorder: Recorder,
    trace: Vec<Event>,
    pub report: Report,
}

impl<'a> CaseRunner<'a> {
    pub fn new(config: RunConfig<'a>, file: &'a str) -> Self {
        Self {
            config,
            file,
            recorder: Recorder::new(),
            trace: Vec::new(),
            report: Report::default(),
        }
    }

    /// Runs `case` and counts it. A disputed case comes already corrected, and never counts as passed.
    pub fn run(&mut self, case: &Case, subject: Subject) {
        self.recorder.load(case);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.execute(case)));
        let differences = match outcome {
            Ok(Some(registers)) => {
                let mut differences = self.compare_state(case, &registers);
                if !self.config.traces {
                    self.find_stray_writes(case, &mut differences);
                }
                compare_events(
                    case,
                    &self.recorder.events,
                    self.recorder.clock,
                    &mut differences,
                );
                Some(differences)
            }
            Ok(None) => None,
            Err(payload) => Some(vec![Difference::Panic(message(&*payload))]),
        };
        self.trace.clear();
        if self.config.traces {
            restate_trace(case, &self.recorder.events, &mut self.trace);
        }
        match differences {
            Some(differences) => self.count(case, subject, differences, self.config.traces),
            None => self.report.count(subject, Counts::ONE_SKIPPED),
        }
        self.recorder.unload(case);
    }

    /// Counts `case`, given an external core's response to it.
    pub fn check_response(
        &mut self,
        case: &Case,
        subject: Subject,
        outcome: Result<&Response, ProcessFault>,
    ) {
        self.trace.clear();
        let response =
            match outcome.and_then(|response| response.fault.clone().map_or(Ok(response), Err)) {
                Ok(response) => response,
                Err(fault) => {
                    return self.count(case, subject, vec![Difference::Process(fault)], false);
                }
            };
        let trace_form = response.trace_form.filter(|_| self.config.traces);
        if response.is_skipped || trace_form.is_none() && case.format != Format::Step {
            return self.report.count(subject, Counts::ONE_SKIPPED);
        }
        self.recorder.load(case);
        let mut stray_writes = Vec::new();
        for &(address, actual) in &response.state.ram {
            let expected = self.recorder.memory[usize::from(address)];
            if actual != expected {
                self.recorder.write(address, actual, 0);
                if case.format != Format::Pins && case.expected.byte(address).is_none() {
                    stray_writes.push(Difference::Memory {
                        address,
                        expected,
                        actual,
                    });
                }
            }
        }
        let mut differences = self.compare_state(case, &response.state.registers);
        differences.extend(stray_writes);
        self.recorder.unload(case);
        if let Some(TraceForm::Accesses) = trace_form {
            let is_timed = subject.kind == Kind::Fuse;
            let end = (response.trace.last().filter(|_| is_timed)).map_or(0, z80::get_end_time);
            compare_events(case, &response.trace, end, &mut differences);
        } else if response.has_ports {
            compare_events(case, &response.ports, 0, &mut differences);
        } else if trace_form.is_none() && !case.ports.is_empty() {
            self.report.uncompared_fields.insert("ports");
        }
        match (trace_form, subject.cpu) {
            (None, _) => {}
            (Some(TraceForm::Cycles), Cpu::Z80) => self.trace.extend(&response.trace),
            (Some(_), _) => restate_trace(case, &response.trace, &mut self.trace),
        }
        self.count(case, subject, differences, trace_form.is_some());
    }

    /// The registers that the core ends with, or `None` if the configuration skips this case.
    fn execute(&mut self, case: &Case) -> Option<Registers> {
        if !self.config.traces && case.format != Format::Step {
            return None;
        }
        Some(match case.cpu() {
            Cpu::Z80 => z80::execute(self.config.z80?, case, &mut self.recorder),
            Cpu::Mos6502 => mos6502::execute(self.config.mos6502?, case, &mut self.recorder),
        })
    }

    /// Compares `registers` and the recorder's memory with what `case` expects.
    fn compare_state(&mut self, case: &Case, registers: &Registers) -> Vec<Difference> {
        let mut found = Vec::new();
        for (register, expected) in case.expected.registers.given() {
            let (name, actual) = (register.key(), registers.word(register));
            if registers.has(register) {
                if expected != actual {
                    found.push(Difference::Register {
                        name,
                        expected,
                        actual,
                    });
                }
            } else if register.presence(case.cpu()) == Presence::Required {
                found.push(Difference::MissingRegister(name));
            } else {
                self.report.uncompared_fields.insert(name);
            }
        }
        for &(address, expected) in &case.expected.ram {
            self.compare_byte(address, expected, &mut found);
        }
        found
    }

    fn compare_byte(&self, address: u16, expected: u8, found: &mut Vec<Difference>) {
        let actual = self.recorder.memory[usize::from(address)];
        if expected != actual {
            found.push(Difference::Memory {
                address,
                expected,
                actual,
            });
        }
    }

    /// With no trace to show it, a stray write would go unseen.
    fn find_stray_writes(&self, case: &Case, found: &mut Vec<Difference>) {
        for &Event {
            address, operation, ..
        } in &self.recorder.events
        {
            if operation == BusOperation::Write && case.expected.byte(address).is_none() {
                self.compare_byte(address, case.initial.byte(address).unwrap_or(0), found);
            }
        }
    }

    /// Counts `case`. If `has_trace`, `self.trace` is the core's.
    fn count(
        &mut self,
        case: &Case,
        subject: Subject,
        differences: Vec<Difference>,
        has_trace: bool,
    ) {
        let expected: &[Event] = if has_trace { &case.trace } else { &[] };
        let has_run = !matches!(differences[..], [Difference::Process(_)]);
        self.report.results_only_count += u64::from(has_run && !has_trace);
        if !differences.is_empty() || self.trace != expected {
            let failure = Failure {
                file: self.file.to_owned(),
                case: case.name.clone(),
                cpu: case.cpu(),
                address: case.initial.registers.word(Register::Pc),
                bytes: (0..4)
                    .map_while(|offset| case.initial.code(offset))
                    .collect(),
                expected: expected.to_vec(),
                actual: self.trace.clone(),
                differences,
            };
            self.add_failure(subject, failure);
        } else if !case.disputes.is_empty() {
            self.report.count(subject, Counts::ONE_SKIPPED);
            for evidence in &case.disputes {
                self.report.dispute(evidence, [case.name.clone()]);
            }
        } else {
            self.report.count(subject, Counts::ONE_PASSED);
        }
    }

    #[cold]
    fn add_failure(&mut self, subject: Subject, failure: Failure) {
        let Subject { cpu, kind, opcode } = subject;
        self.report.count(subject, Counts::ONE_FAILED);
        if self.report.failures.len() < self.config.keep_failures {
            self.report.failures.push(failure.clone());
        }
        let description = describe_cause(&failure, kind);
        let group = FailureGroup {
            opcodes: [(opcode, 1)].into(),
            flag_bits: find_wrong_flags(&failure),
            example: failure,
        };
        self.report.add_group(
            Cause {
                cpu,
                kind,
                description,
            },
            group,
        );
    }
}

/// Restates a core's machine cycles as the rows of the case's format.
fn restate_trace(case: &Case, events: &[Event], rows: &mut Vec<Event>) {
    match case.cpu() {
        Cpu::Z80 => z80::trace(case, events, rows),
        Cpu::Mos6502 => mos6502::trace(case, events, rows),
    }
}

/// Compares what a format has besides its trace: a step's ports, or the time at which Fuse's case ends.
fn compare_events(case: &Case, events: &[Event], end_time: u32, found: &mut Vec<Difference>) {
    match case.format {
        Format::Fuse { end } if end != end_time => found.push(Difference::Cycles {
            expected: end,
            actual: end_time,
        }),
        Format::Step => {
            let ports = (events.iter())
                .filter(|event| matches!(event.operation, BusOperation::In | BusOperation::Out))
                .map(|&event| Event { time: 0, ..event });
            if !ports.eq(case.ports.iter().copied()) {
                found.push(Difference::Ports);
            }
        }
        _ => {}
    }
}

fn message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied())
        .unwrap_or_default()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const RESPONSE: &str = r#"{"name":"","final":{"pc":1,"a":2,"ram":[[65535,7],[0,1]]},"ports":[[1,2,"w"]],
        "cycles":[[0,null,"r-m-"],[1,2,"write"]],"accesses":[[0,"fetch",0,0],[200000,"idle",1,null]]}"#;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_response_is_rejected_or_fails_its_case(
            edits in prop::collection::vec((0..RESPONSE.len(), 0..40_usize, r#"[0-9]{0,10}|[\[\]{},":é]|null"#), 0..3),
            format in prop::sample::select(&[Format::Step, Format::Pins, Format::Fuse { end: 4 }][..]),
        ) {
            let mut line = Vec::from(RESPONSE);
            for (start, length, text) in edits {
                line.splice(start.min(line.len())..(start + length).min(line.len()), text.bytes());
            }
            let trace = vec![Event::new(0, BusOperation::Read, 0x1234, Some(0x56))];
            let mut case = Case { format, trace, length: 4, ..Case::default() };
            case.expected.registers.set(Register::Sp, 0x1234_u16);
            let mut response = Response::default();
            if response.read(&line, &case).is_ok() {
                let config = RunConfig { z80: None, mos6502: None, traces: true, keep_failures: 1 };
                let mut runner = CaseRunner::new(config, "");
                runner.check_response(&case, Subject::of(&case), Ok(&response));
                prop_assert_eq!((runner.report.counts.passed, runner.report.counts.total()), (0, 1));
                prop_assert!(runner.recorder.memory.iter().all(|&byte| byte == 0));
            }
        }
    }
}
