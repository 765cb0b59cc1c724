//! The interface for a 6502 under test.

mod builtin;

pub use beamcheck_mos6502::Mos6502;
use beamcheck_mos6502::instruction::{Class, OPCODES};

pub use self::builtin::Beamcheck;
use crate::case::{Case, Format, Pins};
use crate::event::{BusOperation, Event};
use crate::recorder::Recorder;
use crate::registers::Register::*;
use crate::registers::Registers;

/// A 6502 under test.
pub trait Core: Sync {
    /// Starts a CPU from `state`, runs whole instructions until the board is
    /// [finished](Board::finished), and leaves its registers in `state`. A jammed CPU goes on
    /// making its reads until then.
    fn run(&self, state: &mut Mos6502, board: &mut Board);
}

/// Memory, the clock and the input lines of one case. Call it once a cycle.
pub struct Board<'a> {
    pins: &'a Pins,
    length: u32,
    recorder: &'a mut Recorder,
}

impl Board<'_> {
    /// One read cycle. While RDY is low, the core repeats it.
    pub fn read(&mut self, address: u16) -> u8 {
        self.recorder.read(BusOperation::Read, address, 1)
    }

    /// One write cycle.
    pub fn write(&mut self, address: u16, value: u8) {
        self.recorder.write(address, value, 1);
    }

    /// The byte at `address`, without a bus cycle: for a core that decodes before it executes.
    pub fn peek(&self, address: u16) -> u8 {
        self.recorder.memory[usize::from(address)]
    }

    /// The cycles that have passed, which is also the number of the next.
    pub fn now(&self) -> u32 {
        self.recorder.clock
    }

    /// When IRQ, NMI and RDY are low.
    pub fn pins(&self) -> &Pins {
        self.pins
    }

    /// Whether to stop at this instruction boundary.
    pub fn finished(&self) -> bool {
        self.now() >= self.length
    }
}

/// The length of the trace, for a case that does not end with an instruction.
fn get_trace_length(case: &Case) -> Option<usize> {
    let opcode = case.initial.code(0).unwrap_or(0);
    let jams = OPCODES[usize::from(opcode)].class == Class::Jam;
    (jams || case.format == Format::Pins).then_some(case.trace.len())
}

/// The cycles after which a core stops at an instruction boundary.
pub(crate) fn get_run_length(case: &Case) -> u32 {
    get_trace_length(case).map_or(case.length, |cycles| cycles as u32)
}

pub(crate) fn execute(core: &dyn Core, case: &Case, recorder: &mut Recorder) -> Registers {
    let given = &case.initial.registers;
    let [a, x, y, s, p] = [A, X, Y, S, P].map(|register| given.byte(register));
    let mut cpu = Mos6502 {
        a,
        x,
        y,
        s,
        p,
        pc: given.word(Pc),
        ..Mos6502::default()
    };
    let length = get_run_length(case);
    core.run(
        &mut cpu,
        &mut Board {
            pins: &case.pins,
            length,
            recorder,
        },
    );
    let mut found = Registers::default();
    found.set(Pc, cpu.pc);
    found.set_all([(A, cpu.a), (X, cpu.x), (Y, cpu.y), (S, cpu.s), (P, cpu.p)]);
    found
}

pub(crate) fn trace(case: &Case, cycles: &[Event], rows: &mut Vec<Event>) {
    rows.extend(
        cycles
            .iter()
            .take(get_trace_length(case).unwrap_or(usize::MAX)),
    );
}
