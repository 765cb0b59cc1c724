//! LD-EDGE-1 and LD-EDGE-2, with which custom loaders time the tape's signal. Their port cycles come
//! at the ROM's exact times.

use beamcheck_z80::flag;

use super::context::Firmware;
use super::keyboard::BREAK_ROW;
use crate::Machine;
use crate::spectrum::firmware_state::Step;
use crate::z80_firmware::flags::after_logic;

/// The T-states for which the ROM ignores the signal before it looks for an edge.
const SETTLING_TIME: u32 = 358;

impl Firmware<'_> {
    /// Waits for `edge_count` edges, which is 1 or 2. B counts the samples, and bit 5 of C is the last
    /// level. Carry is set unless B overflows or Space is pressed.
    pub(super) fn await_edges(&mut self, edge_count: u8) {
        // Two edges start with a call of the routine for one. The HALT has taken four T-states.
        let call_time = if edge_count == 2 { 17 } else { 0 };
        if edge_count == 2 {
            self.use_stack(2);
        }
        self.schedule(Step::Delay(call_time + SETTLING_TIME - 4));
        self.schedule(Step::CountSample(edge_count));
    }

    /// Ends a call that has failed, `t_states` before the ROM's first conditional return has ended.
    fn abort_edges(&mut self, edge_count: u8, t_states: u32) {
        self.schedule(Step::Delay(t_states - 10 + 11 * u32::from(edge_count - 1)));
    }

    pub(super) fn count_sample(&mut self, edge_count: u8) {
        let cpu = &mut self.machine.cpu;
        cpu.bc = cpu.bc.wrapping_add(0x100);
        if cpu.bc < 0x100 {
            self.set_af(0, flag::Z | flag::H);
            return self.abort_edges(edge_count, 15);
        }
        self.schedule(Step::Delay(23));
        self.schedule(Step::SampleEar(edge_count));
    }

    pub(super) fn sample_ear(&mut self, edge_count: u8) {
        let value = self.input(BREAK_ROW);
        let [count, last_level] = self.machine.cpu.bc.to_be_bytes();
        let (now, board) = (self.machine.now(), &mut self.machine.board);
        if core::mem::take(&mut board.tape_polled) {
            board.tape.detect_loader(now, count, true);
        }
        if value & 1 == 0 {
            self.set_af(
                value >> 1,
                count & flag::S | if count == 0x80 { flag::PV } else { 0 },
            );
            self.abort_edges(edge_count, 15);
        } else if (value >> 1 ^ last_level) & 0x20 == 0 {
            self.schedule(Step::Delay(32));
            self.schedule(Step::CountSample(edge_count));
        } else {
            self.schedule(Step::Delay(60));
            self.schedule(Step::ShowEdge(edge_count));
        }
    }

    /// Inverts C, and gives its colour to the border.
    pub(super) fn show_edge(&mut self, edge_count: u8) {
        self.machine.cpu.bc ^= 0xFF;
        let latch = self.machine.cpu.bc as u8 & 7 | 8;
        self.output(latch);
        self.set_af(latch, after_logic(latch) | flag::C);
        if edge_count == 1 {
            return self.schedule(Step::Delay(4));
        }
        self.schedule(Step::Delay(19 + SETTLING_TIME));
        self.schedule(Step::CountSample(1));
    }
}
