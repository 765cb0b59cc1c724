//! The interface for a Z80 under test.

mod builtin;
mod state;
mod trace;

pub use beamcheck_z80::{InterruptMode, Z80};

pub use self::builtin::Beamcheck;
pub(crate) use self::trace::{get_end_time, trace};
use crate::case::{Case, Format, Pins};
use crate::event::BusOperation;
use crate::recorder::Recorder;
use crate::registers::Registers;

/// A Z80 under test.
pub trait Core: Sync {
    /// Starts a CPU from `state`, runs whole instructions until the board is
    /// [finished](Board::finished), and leaves its registers in `state`.
    fn run(&self, state: &mut Z80, board: &mut Board);
}

/// Memory, ports, the clock and the interrupt lines of one case. Call it once a machine cycle.
pub struct Board<'a> {
    case: &'a Case,
    recorder: &'a mut Recorder,
    inputs: usize,
}

impl Board<'_> {
    /// An opcode fetch: 4 T-states, with `refresh` on the address lines for the last two.
    pub fn fetch(&mut self, address: u16, refresh: u16) -> u8 {
        let opcode = self.recorder.read(BusOperation::Fetch, address, 2);
        self.recorder
            .record(BusOperation::Refresh, refresh, Some(opcode), 2);
        opcode
    }

    /// A memory read: 3 T-states.
    pub fn read(&mut self, address: u16) -> u8 {
        self.recorder.read(BusOperation::Read, address, 3)
    }

    /// A memory write: 3 T-states.
    pub fn write(&mut self, address: u16, value: u8) {
        self.recorder.write(address, value, 3);
    }

    /// A port read: 4 T-states.
    pub fn input(&mut self, port: u16) -> u8 {
        let value = match self.case.format {
            Format::Step => {
                let mut answers = self
                    .case
                    .ports
                    .iter()
                    .filter(|port| port.operation == BusOperation::In);
                answers
                    .nth(self.inputs)
                    .and_then(|answer| answer.data)
                    .unwrap_or(0xFF)
            }
            Format::Pins => self.case.port,
            Format::Fuse { .. } => port.to_be_bytes()[0],
        };
        self.inputs += 1;
        self.recorder.record(BusOperation::In, port, Some(value), 4);
        value
    }

    /// A port write: 4 T-states.
    pub fn output(&mut self, port: u16, value: u8) {
        self.recorder
            .record(BusOperation::Out, port, Some(value), 4);
    }

    /// Internal work, with `address` left on the address lines.
    pub fn idle(&mut self, address: u16, t_states: u8) {
        for _ in 0..t_states {
            self.recorder.record(BusOperation::Idle, address, None, 1);
        }
    }

    /// An interrupt acknowledge: 6 T-states. Returns the byte on the data lines.
    pub fn acknowledge(&mut self, address: u16, refresh: u16) -> u8 {
        let data = self.case.acknowledge;
        self.recorder
            .record(BusOperation::Acknowledge, address, Some(data), 4);
        self.recorder
            .record(BusOperation::Refresh, refresh, Some(data), 2);
        data
    }

    /// The byte at `address`, without a bus cycle: for a core that decodes before it executes.
    pub fn peek(&self, address: u16) -> u8 {
        self.recorder.memory[usize::from(address)]
    }

    /// The T-states that have passed.
    pub fn now(&self) -> u32 {
        self.recorder.clock
    }

    /// When INT and NMI are low.
    pub fn pins(&self) -> &Pins {
        &self.case.pins
    }

    /// Whether to stop at this instruction boundary.
    pub fn finished(&self) -> bool {
        self.now() >= self.case.length
    }
}

pub(crate) fn execute(core: &dyn Core, case: &Case, recorder: &mut Recorder) -> Registers {
    let mut cpu = state::cpu(&case.initial.registers);
    core.run(
        &mut cpu,
        &mut Board {
            case,
            recorder,
            inputs: 0,
        },
    );
    state::registers(&cpu)
}
