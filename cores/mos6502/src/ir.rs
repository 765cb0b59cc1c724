//! The IR of each opcode, recorded from the interpreter. It leaves out IRQ, NMI and RDY.

use core::array;

use beamcheck_ir::RegisterRole::{Flag, General, ProgramCounter, StackPointer};
use beamcheck_ir::{
    Instruction, InstructionSet, Opcode, ReadKind, Recorder, Register, RegisterDefinition,
    Symbolic, WriteKind,
};

use crate::alu::MAGIC_CONSTANT;
use crate::domain::{Byte, DomainBus, Word};
use crate::interpreter::Interpreter;
use crate::{Cycle, InterruptLines, Mos6502, Poll};

const REGISTERS: [RegisterDefinition; 13] = [
    RegisterDefinition::new("A", 8, General),
    RegisterDefinition::new("X", 8, General),
    RegisterDefinition::new("Y", 8, General),
    RegisterDefinition::new("S", 8, StackPointer),
    RegisterDefinition::new("PC", 16, ProgramCounter),
    RegisterDefinition::new("CF", 1, Flag),
    RegisterDefinition::new("ZF", 1, Flag),
    RegisterDefinition::new("IF", 1, Flag),
    RegisterDefinition::new("DF", 1, Flag),
    RegisterDefinition::new("BF", 1, Flag),
    RegisterDefinition::new("UF", 1, Flag),
    RegisterDefinition::new("VF", 1, Flag),
    RegisterDefinition::new("NF", 1, Flag),
];
const A: Register = Register(0);
const X: Register = Register(1);
const Y: Register = Register(2);
const S: Register = Register(3);
const PC: Register = Register(4);
const FIRST_FLAG: Register = Register(5);

/// The 6502's registers and opcodes. ANE has the default [constant](crate::Bus::ANE_CONSTANT).
pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    registers: &REGISTERS,
    pc: PC,
    stack_pointer: S,
    carry: FIRST_FLAG,
    opcode_count: 256,
    identify: |get_byte| Opcode(get_byte(0).into()),
    record,
};

/// The values of [`INSTRUCTION_SET`]'s registers in `cpu`.
#[inline]
pub fn get_registers(cpu: &Mos6502) -> [u16; REGISTERS.len()] {
    array::from_fn(|index| match Register(index as u8) {
        A => cpu.a.into(),
        X => cpu.x.into(),
        Y => cpu.y.into(),
        S => cpu.s.into(),
        PC => cpu.pc,
        flag => (cpu.p >> (flag.0 - FIRST_FLAG.0) & 1).into(),
    })
}

/// The inverse of [`get_registers`].
pub fn set_registers(cpu: &mut Mos6502, registers: &[u16]) {
    [cpu.a, cpu.x, cpu.y, cpu.s] = [A, X, Y, S].map(|register| registers[register.index()] as u8);
    cpu.pc = registers[PC.index()];
    let flags = &registers[FIRST_FLAG.index()..][..8];
    cpu.p = flags.iter().rfold(0, |p, &flag| p << 1 | flag as u8);
}

fn record(opcode: Opcode) -> Instruction {
    Recorder::record(|recorder| {
        let mut bus = RecordingBus {
            recorder,
            opcode: Some(opcode.0 as u8),
        };
        let mut cpu = Interpreter::new(
            &mut bus,
            [A, X, Y, S].map(|register| recorder.get_register(register)),
            recorder.get_flags(FIRST_FLAG),
            recorder.get_register(PC),
            Poll::Last,
        );
        cpu.run();
        for (register, value) in [(A, cpu.a), (X, cpu.x), (Y, cpu.y), (S, cpu.s)] {
            recorder.set_register(register, value);
        }
        recorder.set_register(PC, cpu.pc);
        recorder.set_flags(FIRST_FLAG, cpu.p());
        if cpu.jammed {
            recorder.halt();
        }
    })
}

struct RecordingBus<'r> {
    recorder: Recorder<'r>,
    /// `None` once it has been fetched, which makes the bus due.
    opcode: Option<u8>,
}

impl<'r> DomainBus for RecordingBus<'r> {
    type Domain = Symbolic<'r>;
    const ANE_CONSTANT: u8 = MAGIC_CONSTANT;

    fn fetch(&mut self, address: Word<Self>) -> u8 {
        self.recorder.fetch(address, None, 1);
        self.opcode.take().expect("the bus is due after one fetch")
    }

    fn read(&mut self, address: Word<Self>) -> Byte<Self> {
        self.recorder.read(ReadKind::Data, address, 1)
    }

    fn read_operand(&mut self, address: Word<Self>) -> Byte<Self> {
        self.recorder.read(ReadKind::Operand, address, 1)
    }

    fn read_dummy(&mut self, address: Word<Self>) {
        self.recorder.read(ReadKind::Dummy, address, 1);
    }

    fn read_before_page_fixup(&mut self, address: Word<Self>, _: Word<Self>) {
        self.recorder.read(ReadKind::DummyIndexed, address, 1);
    }

    fn write(&mut self, address: Word<Self>, value: Byte<Self>) {
        self.recorder.write(WriteKind::Data, address, value, 1);
    }

    fn write_dummy(&mut self, address: Word<Self>, value: Byte<Self>) {
        self.recorder.write(WriteKind::Dummy, address, value, 1);
    }

    fn now(&mut self) -> Cycle {
        Cycle(0)
    }

    fn due(&mut self) -> bool {
        self.opcode.is_none()
    }

    fn lower_deadline(&mut self, _: Cycle) {}

    fn lines(&mut self) -> Option<&mut InterruptLines> {
        None
    }

    fn before_instruction(&mut self, _: Word<Self>) -> bool {
        true
    }

    fn interrupt(&mut self) {}
}
