//! Skips the loops that wait for a raster line: `CMP $D012`, or `LDA $D012` and `CMP #line`, and a
//! `BNE` back. An iteration changes only A and the flags, which the next one overwrites.

use beamcheck_mos6502::{Cycle, Mos6502, Poll, flag};
use beamcheck_vic2::Clock;

use super::board::Board;
use crate::Observer;

const RASTER: u16 = 0xD012;
/// The interval at which a run looks for an idle loop.
const SAMPLE_INTERVAL: u64 = 512;
/// The loop runs normally for over a line before each stall and before its end, because a sprite
/// without DMA latches the value of a register read.
const MARGIN: u64 = 80;

struct IdleLoop {
    start: u16,
    length: u16,
    period: u64,
    /// The low byte of the line that it waits for.
    line: u8,
}

impl IdleLoop {
    /// The loop that `cpu` is in, if it will iterate again unless it reads `line`.
    fn find(cpu: &Mos6502, board: &Board) -> Option<Self> {
        [0, 3, 5].into_iter().find_map(|offset| {
            let start = cpu
                .pc
                .checked_sub(offset)
                .filter(|start| start & 0xFF < 0xF9)?;
            let read = |offset| board.map.read(start + offset);
            let (length, period, line) = match (read(0)?, read(1)?, read(2)?, read(3)?) {
                (0xCD, 0x12, 0xD0, 0xD0) if read(4)? == 0xFB => (5, 7, cpu.a),
                (0xAD, 0x12, 0xD0, 0xC9) if [read(5)?, read(6)?] == [0xD0, 0xF9] => {
                    (7, 9, read(4)?)
                }
                _ => return None,
            };
            let continues = match length - offset {
                0 => false,
                2 => cpu.p & flag::Z == 0,
                4 => cpu.a != line,
                _ => true,
            };
            continues.then_some(Self {
                start,
                length,
                period,
                line,
            })
        })
    }
}

/// Skips whole iterations in a run that has been scheduled, and lowers its deadline to the time at
/// which to look again.
pub fn skip(cpu: &Mos6502, board: &mut Board, observer: &impl Observer) {
    let (now, standard) = (board.state.now, board.vic.standard());
    let is_skippable = |found: &IdleLoop| {
        matches!(cpu.poll, Poll::Last | Poll::NearBranch)
            && cpu.jam.is_none()
            && board.map.read(RASTER).is_none()
            && !(board.state.lines).may_interrupt(Cycle(now), cpu.p & flag::I != 0)
            && observer.ignores(found.start..found.start + found.length)
            && observer.ignores_read(RASTER)
    };
    let mut next_sample = now + SAMPLE_INTERVAL;
    if let Some(found) = IdleLoop::find(cpu, board).filter(is_skippable) {
        // A line that never comes is sought one frame at a time.
        let limit = (board.deadline.min(board.next_stall)).min(now + standard.frame_cycles());
        let line_cycles = standard.line_cycles();
        let mut times = (now..limit + line_cycles).step_by(line_cycles as usize);
        let arrival = times.find(|&time| standard.position(Clock(time)).0 as u8 == found.line);
        let end = arrival.map_or(limit, |time| limit.min(time.saturating_sub(line_cycles)));
        let iteration_count = end.saturating_sub(now + MARGIN) / found.period;
        if iteration_count > 0 {
            board.state.now += iteration_count * found.period;
            next_sample = end + 1;
        }
    }
    board.deadline = board.deadline.min(next_sample);
}
