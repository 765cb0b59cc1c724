//! How each format lists the Z80's machine cycles.

use crate::case::{Case, Format};
use crate::event::{BusOperation, Event};

/// Restates the machine cycles that a core made as the rows of the case's format.
pub(crate) fn trace(case: &Case, cycles: &[Event], rows: &mut Vec<Event>) {
    for &cycle in cycles {
        match case.format {
            Format::Step => t_states(cycle, rows),
            Format::Fuse { .. } => fuse_events(cycle, rows),
            Format::Pins => {
                if cycle.time < case.length
                    && !matches!(cycle.operation, BusOperation::Idle | BusOperation::Refresh)
                {
                    rows.push(cycle);
                }
            }
        }
    }
}

/// The T-state after a machine cycle, or after the part of one that `cycle` is.
pub(crate) fn get_end_time(cycle: &Event) -> u32 {
    let mut rows = Vec::new();
    t_states(*cycle, &mut rows);
    cycle.time + rows.len() as u32
}

/// SingleStepTests show a request for one T-state only, and the byte read in the one after it.
fn t_states(cycle: Event, rows: &mut Vec<Event>) {
    let Event {
        time,
        address,
        data,
        operation,
    } = cycle;
    let quiet = (BusOperation::Idle, None);
    let pins: &[(BusOperation, Option<u8>)] = match operation {
        BusOperation::Fetch => &[quiet, (BusOperation::Read, None)],
        BusOperation::Refresh => &[(BusOperation::Idle, data), quiet],
        BusOperation::Read => &[quiet, (operation, None), (BusOperation::Idle, data)],
        BusOperation::Write => &[quiet, (operation, data), quiet],
        BusOperation::In | BusOperation::Acknowledge => {
            &[quiet, quiet, (operation, None), (BusOperation::Idle, data)]
        }
        BusOperation::Out => &[quiet, quiet, (operation, data), quiet],
        _ => &[quiet],
    };
    let row = |(&(operation, data), time)| Event::new(time, operation, address, data);
    rows.extend(pins.iter().zip(time..).map(row));
}

/// Fuse lists each moment at which a 48K Spectrum's ULA could stall the CPU, and each transfer.
fn fuse_events(cycle: Event, rows: &mut Vec<Event>) {
    let Event {
        time,
        address,
        data,
        operation,
    } = cycle;
    let mut row =
        |delay, operation, data| rows.push(Event::new(time + delay, operation, address, data));
    match operation {
        BusOperation::Fetch | BusOperation::Read | BusOperation::Write | BusOperation::Idle => {
            row(0, BusOperation::MemoryContention, None);
            match operation {
                BusOperation::Fetch => row(4, BusOperation::Read, data),
                BusOperation::Read | BusOperation::Write => row(3, operation, data),
                _ => {}
            }
        }
        BusOperation::In | BusOperation::Out => {
            let (looks_like_screen, is_ula) = (address >> 14 == 1, address & 1 == 0);
            if looks_like_screen {
                row(0, BusOperation::PortContention, None);
            }
            row(1, operation, data);
            let points = if is_ula {
                1
            } else if looks_like_screen {
                3
            } else {
                0
            };
            for delay in 1..=points {
                row(delay, BusOperation::PortContention, None);
            }
        }
        _ => {}
    }
}
