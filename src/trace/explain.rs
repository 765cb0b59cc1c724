//! Explains a failure by replaying the run that led to it.

use std::collections::BTreeSet;

use beamcheck_machines::{Access, Cycles, Machine, Region};

use super::writes::{
    Watchpoints, Write, Writer, describe_instruction, describe_time, describe_variable,
    get_position,
};
use crate::{Crop, Error, Frame, Program, Session};

/// The number of bytes above the stack pointer that are searched for return addresses.
const STACK_WINDOW: u16 = 128;
const MAX_SHOWN_CALLS: usize = 8;
const MAX_SHOWN_BYTES: usize = 8;

/// A failure, with the state of the machine when it occurred.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The error, with notes on the time, the call stack and the last write to each byte involved.
    pub error: Error,
    /// The screen, if the machine has one.
    pub screenshot: Option<Frame>,
}

impl Session {
    /// Explains an `error` that this session has returned or raised as a hazard. This replays its run.
    pub fn explain(&self, error: Error) -> Explanation {
        let earlier =
            (error.time().filter(|&time| time < self.now())).and_then(|time| self.replay_to(time));
        let session = earlier.as_ref().unwrap_or(self);
        let (program, machine) = (self.program(), session.machine());

        let mut addresses = Vec::from(error.addresses());
        addresses.retain(|&address| is_writable(address, machine));
        let omitted_count = addresses.len().saturating_sub(MAX_SHOWN_BYTES);
        addresses.truncate(MAX_SHOWN_BYTES);
        let overwritten = find_overwritten_code(session).filter(|code| !addresses.contains(code));
        let stack = list_stack_addresses(machine);
        let watched = addresses.iter().chain(&overwritten).chain(&stack);
        let watchpoints = Watchpoints::new(program, machine, watched.copied(), |_| {});
        let watchpoints = self.replay_with(watchpoints, session.now());

        let mut location = format!(
            "the CPU is at {}",
            describe_instruction(session.current_instruction(), program)
        );
        let mut notes = Vec::new();
        if let Some(watchpoints) = watchpoints {
            let find_write = |&address: &u16| watchpoints.find_last_write(address, machine);
            location.extend(describe_callers(
                stack.iter().filter_map(find_write),
                program,
            ));
            notes.extend(addresses.iter().map(|address| match find_write(address) {
                Some(write) => format!("last write to {}", write.describe(program)),
                None => {
                    let address = program.map_access(machine, *address, Access::Write);
                    format!(
                        "nothing has written {}",
                        describe_variable(address, program)
                    )
                }
            }));
            notes.extend((omitted_count > 0).then(|| format!("and {omitted_count} more bytes")));
            let code_write = overwritten.as_ref().and_then(find_write);
            notes.extend(
                code_write
                    .map(|write| format!("code was overwritten at {}", write.describe(program))),
            );
        }
        let time = match get_position(machine) {
            Some((frame, beam)) if session.at_frame_end() => format!(
                "after frame {}, at cycle {}, beam {}:{}",
                frame - 1,
                session.now(),
                beam.line,
                beam.column
            ),
            position => describe_time(session.now(), position),
        };
        let error = error.note(format!("this is {time}")).extend_note(location);
        Explanation {
            screenshot: (error.needs_screenshot())
                .then(|| session.capture_screenshot(Crop::Full).ok())
                .flatten(),
            error: notes.into_iter().fold(error, Error::note),
        }
    }

    fn replay_to(&self, time: Cycles) -> Option<Session> {
        let recording = self.to_recording()?;
        let (mut session, mut playback) = recording.replay();
        while session.machine().frame_end().is_some_and(|end| end <= time)
            && playback.run_frame(&mut session)
        {}
        (session.now() <= time && playback.run_to(&mut session, time)).then_some(session)
    }

    /// `watchpoints` after a replay to `time`.
    fn replay_with(&self, watchpoints: Watchpoints, time: Cycles) -> Option<Watchpoints> {
        let recording = self
            .to_recording()
            .filter(|recording| recording.starts_at_boot())?;
        let (mut session, mut playback) = recording.replay();
        let (is_complete, watchpoints) = session.with_monitor(watchpoints, |session| {
            let is_complete = playback.run_to(session, time);
            if time == self.now() {
                playback.apply_due_inputs(session);
            }
            is_complete
        });
        is_complete.then_some(watchpoints)
    }
}

fn is_writable(address: u16, machine: &dyn Machine) -> bool {
    let region = machine.region(address, Access::Write);
    matches!(region, Region::Ram(_) | Region::Device)
}

/// The addresses from the top of the stack upwards.
fn list_stack_addresses(machine: &dyn Machine) -> Vec<u16> {
    let (kind, top) = (machine.cpu().kind(), machine.cpu().stack_top());
    let is_empty = kind.stack_page().is_some_and(|page| top == *page.start());
    let addresses = (0..STACK_WINDOW).map(|distance| kind.offset_stack_address(top, distance));
    Vec::from_iter(addresses.take_while(|&address| !is_empty && address >= top))
}

/// A line for each call and interrupt among the last `writes` to the stack, from its top upwards.
fn describe_callers(writes: impl Iterator<Item = Write>, program: &Program) -> Vec<String> {
    let (mut lines, mut last_time) = (Vec::new(), Cycles(u64::MAX));
    for write in writes {
        let (relation, site) = match write.writer {
            Writer::Call(site) => ("called from", site),
            Writer::Interrupt(site) => ("in an interrupt after", site),
            _ => continue,
        };
        // Each caller is older than its callee, and the bytes of one push share their time.
        if write.time < last_time {
            last_time = write.time;
            lines.push(format!(
                "\n{relation} {}",
                describe_instruction(site, program)
            ));
        }
    }
    // Recursion and a stack leak repeat their lines.
    let mut seen = BTreeSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    lines.truncate(MAX_SHOWN_CALLS);
    lines
}

/// The opcode of the source that differs in memory and is nearest to the PC. Programs modify their
/// own operands on purpose, but seldom their opcodes.
fn find_overwritten_code(session: &Session) -> Option<u16> {
    let (program, machine) = (session.program(), session.machine());
    let is_overwritten = |&site: &crate::MappedAddress| {
        program.is_mapped(machine, site) && machine.peek(site.cpu()) != program.peek_code(site)
    };
    (program.lines().iter())
        .filter(|line| line.is_code)
        .map(|line| line.mapped_address())
        .filter(is_overwritten)
        .map(|site| site.cpu())
        .min_by_key(|address| address.abs_diff(session.pc()))
}
