//! The diagnostic of a leak: its cause, the jump that skips the return, and the time until
//! overflow.

use beamcheck_machines::{Access, Cycles, Machine, Region};

use super::candidate::LeakCandidate;
use super::push::PushSource;
use super::replay::trace_execution;
use crate::hazards::diagnostic::Diagnostic;
use crate::program::MappedAddress;
use crate::{Program, Session};

pub(super) fn describe_leak(leak: &LeakCandidate, session: &Session) -> Diagnostic {
    let (program, machine) = (session.program(), session.machine());
    let (cause, advice) = match leak.first.source {
        PushSource::Call(_) => (
            "this call does not return",
            "end every path through the routine with a return, or jump to it instead of calling it",
        ),
        PushSource::Data(_) => (
            "what this pushes is not popped",
            "pop it on every path, early exits included",
        ),
        PushSource::Interrupt(_) => (
            "this handler does not return",
            "end the handler with a return from interrupt, or reset the stack pointer",
        ),
        PushSource::Adjustment(_) => (
            "what this allocates is not freed",
            "restore the stack pointer on every path, early exits included",
        ),
        PushSource::Unknown(_) => (
            "its cause was not found, and this is where the CPU was",
            "check the code that handles input for a call that does not return, or a push without a pop",
        ),
    };
    let bytes = if leak.stride == 1 { "byte" } else { "bytes" };
    Diagnostic::new(
        format!(
            "the stack grows by {} {bytes} on every pass: {cause}",
            leak.stride
        ),
        advice,
    )
    .note(predict_overflow(leak, program, machine))
    .related(
        find_skipping_jump(leak, program, machine).and_then(|jump| program.find_source_span(jump)),
        "this jumps back without returning",
    )
}

/// Describes when and where the stack will overflow at the measured rate.
fn predict_overflow(
    leak: &LeakCandidate,
    program: &Program,
    machine: &dyn Machine,
) -> Option<String> {
    if leak.confirmed {
        return Some("the stack has already overflowed".to_owned());
    }
    let low = leak.deepest.low;
    let map = |address| program.map_access(machine, address, Access::Write);
    // A stack inside the program may use the source line that reserves it. Without source, its
    // capacity is unknown.
    let start = if program.contains_address(low) {
        program.find_line(map(low))?.address
    } else {
        low
    };
    let page_start = program
        .model()
        .cpu
        .stack_page()
        .map_or(0, |page| *page.start());
    let (address, event) = (1..=u16::MAX)
        .map(|distance| start.wrapping_sub(distance))
        .find_map(|address| {
            let event = match machine.region(address, Access::Write) {
                _ if address < page_start => "fills its page and wraps round".to_owned(),
                _ if program.contains_address(address) => {
                    format!("reaches the program at {}", program.symbolize(map(address)))
                }
                Region::Ram(_) => return None,
                _ => format!("runs out of RAM at ${address:04X}"),
            };
            Some((address, event))
        })?;
    let pass_count = u64::from(low.wrapping_sub(address).div_ceil(leak.stride));
    let period = (leak.deepest.time - leak.first.time).0 as f64 / (leak.count_passes() - 1) as f64;
    let cycles = leak.deepest.time.0 as f64 + pass_count as f64 * period;
    let seconds = cycles / f64::from(program.cycles_per_second());
    let decimals = if seconds < 10.0 { 2 } else { 0 };
    Some(format!(
        "at this rate it {event} after {pass_count} more passes, {seconds:.decimals$} seconds from the start"
    ))
}

/// The longest jump between two of the leaking calls, at their level, is the one that skips the return.
fn find_skipping_jump(
    candidate: &LeakCandidate,
    program: &Program,
    machine: &dyn Machine,
) -> Option<MappedAddress> {
    let PushSource::Call(call) = candidate.first.source else {
        return None;
    };
    let observe = |copy: &dyn Machine| {
        let cpu = copy.cpu();
        (program.map_address(copy, cpu.pc()), cpu.stack_top())
    };
    let mut path = trace_execution(machine, Cycles(candidate.period.0 * 3), observe)
        .skip_while(|&(site, _)| site != call)
        .skip(1);
    let (routine, level) = path.next()?;
    let (mut previous, mut previous_top, mut longest) = (routine, level, None);
    for (site, top) in path {
        if (previous_top, top) == (level, level) {
            let (from, to) = (previous.cpu(), site.cpu());
            let is_inner_loop = (routine.cpu()..=from).contains(&to) && from < call.cpu();
            longest = longest.max((!is_inner_loop).then_some((from.abs_diff(to), previous)));
        }
        if site == call {
            // A step to the next instruction is no jump.
            let (distance, jump) = longest.filter(|_| top == level)?;
            return (distance > 4 || jump.cpu() > call.cpu()).then_some(jump);
        }
        (previous, previous_top) = (site, top);
    }
    None
}
