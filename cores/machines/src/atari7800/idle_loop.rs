//! Skips the loop that polls for vertical blanking: `BIT MSTAT`, and a `BMI` or `BPL` back to it.

use beamcheck_maria::register::MSTAT;
use beamcheck_maria::{Clock, Memory as _};
use beamcheck_mos6502::{Cycle, Mos6502, Poll, flag};

use super::board::Board;
use super::memory::{CPU, View};
use crate::Observer;

const BIT_ZERO_PAGE: u8 = 0x24;
const BPL: u8 = 0x10;
const BMI: u8 = 0x30;
const LENGTH: u16 = 4;
/// The cycles of each of the two instructions, if the branch stays in its page.
const INSTRUCTION_CYCLES: u64 = 3;
/// More than a halt and an instruction: the loop runs normally this near the end of a run.
const MARGIN: u64 = 1024;

/// The start of the loop, if `cpu` is in it and has the flags that each further iteration gives.
#[inline]
fn find_loop(cpu: &Mos6502, board: &Board) -> Option<u16> {
    let start = match cpu.poll {
        Poll::NearBranch => cpu.pc,
        Poll::Last => cpu.pc.wrapping_sub(2),
        _ => return None,
    };
    let read = |offset| View::<true, CPU>(&board.memory).read(start + offset);
    let status = board.state.status;
    let branch = if status == 0 { BPL } else { BMI };
    let flags = status | if cpu.a & status == 0 { flag::Z } else { 0 };
    let is_idle = cpu.p & (flag::N | flag::V | flag::Z) == flags
        && start >= 0x8000
        && start & 0xFF < 0x100 - LENGTH
        && read(0) == BIT_ZERO_PAGE
        && [1, 2, 3].map(read) == [MSTAT, branch, 0xFC];
    is_idle.then_some(start)
}

/// Advances `cpu` and `cycle` in a run that has been planned, applying each halt on the way, until
/// one raises an interrupt or an event. Returns whether any time has passed.
#[inline]
pub fn skip(
    cpu: &mut Mos6502,
    cycle: &mut Cycle,
    board: &mut Board,
    observer: &impl Observer,
) -> bool {
    let is_unwatched = |&start: &u16| {
        observer.ignores(start..start + LENGTH) && observer.ignores_read(MSTAT.into())
    };
    let Some(start) = find_loop(cpu, board).filter(is_unwatched) else {
        return false;
    };
    let (first, end) = (*cycle, Clock(board.state.until.0.saturating_sub(MARGIN)));
    while board.state.hardware_events.is_empty()
        && !board
            .state
            .lines
            .may_interrupt(*cycle, cpu.p & flag::I != 0)
    {
        let dma = board.maria.next_dma().filter(|&dma| dma < end);
        let remaining = board.cycle_at(dma.unwrap_or(end)).0.saturating_sub(cycle.0);
        cycle.0 += remaining.next_multiple_of(INSTRUCTION_CYCLES);
        board.run_pending_dma(*cycle);
        if dma.is_none() {
            break;
        }
    }
    if (cycle.0 - first.0) / INSTRUCTION_CYCLES % 2 == 1 {
        (cpu.pc, cpu.poll) = match cpu.poll {
            Poll::NearBranch => (start + 2, Poll::Last),
            _ => (start, Poll::NearBranch),
        };
    }
    *cycle > first
}
