//! The IR of each opcode, recorded from the interpreter. It leaves out interrupts and wait states.
//!
//! A `DD` or `FD` before `DD`, `ED` or `FD` has no effect, and is identified as a NOP.

use beamcheck_ir::RegisterRole::{Flag, General, Internal, ProgramCounter, StackPointer};
use beamcheck_ir::prelude::*;
use beamcheck_ir::{
    Bits, Instruction, InstructionSet, Opcode, ReadKind, Recorder, Register, RegisterDefinition,
    Symbolic, WriteKind,
};

use crate::domain::{Byte, DomainBus, Registers, Word};
use crate::interpreter::{Interpreter, RunMode, Timestamps};
use crate::tables::FlagDomain;
use crate::{InterruptMode, Z80};

const REGISTERS: [RegisterDefinition; 39] = [
    RegisterDefinition::new("C", 8, General),
    RegisterDefinition::new("B", 8, General),
    RegisterDefinition::new("E", 8, General),
    RegisterDefinition::new("D", 8, General),
    RegisterDefinition::new("L", 8, General),
    RegisterDefinition::new("H", 8, General),
    RegisterDefinition::new("IXL", 8, General),
    RegisterDefinition::new("IXH", 8, General),
    RegisterDefinition::new("IYL", 8, General),
    RegisterDefinition::new("IYH", 8, General),
    RegisterDefinition::new("F'", 8, General),
    RegisterDefinition::new("A'", 8, General),
    RegisterDefinition::new("C'", 8, General),
    RegisterDefinition::new("B'", 8, General),
    RegisterDefinition::new("E'", 8, General),
    RegisterDefinition::new("D'", 8, General),
    RegisterDefinition::new("L'", 8, General),
    RegisterDefinition::new("H'", 8, General),
    RegisterDefinition::new("A", 8, General),
    RegisterDefinition::new("CF", 1, Flag),
    RegisterDefinition::new("NF", 1, Flag),
    RegisterDefinition::new("PF", 1, Flag),
    RegisterDefinition::new("XF", 1, Flag),
    RegisterDefinition::new("HF", 1, Flag),
    RegisterDefinition::new("YF", 1, Flag),
    RegisterDefinition::new("ZF", 1, Flag),
    RegisterDefinition::new("SF", 1, Flag),
    RegisterDefinition::new("SP", 16, StackPointer),
    RegisterDefinition::new("PC", 16, ProgramCounter),
    RegisterDefinition::new("WZ", 16, Internal),
    RegisterDefinition::new("I", 8, Internal),
    RegisterDefinition::new("R", 8, Internal),
    RegisterDefinition::new("IFF1", 1, Internal),
    RegisterDefinition::new("IFF2", 1, Internal),
    RegisterDefinition::new("IM", 2, Internal),
    // Whether the last instruction computed flags.
    RegisterDefinition::new("Q", 1, Internal),
    RegisterDefinition::new("EI", 1, Internal),
    RegisterDefinition::new("RETN", 1, Internal),
    RegisterDefinition::new("LDAIR", 1, Internal),
];
const A: Register = Register(18);
const FIRST_FLAG: Register = Register(19);
const SP: Register = Register(27);
const PC: Register = Register(28);
const WZ: Register = Register(29);
const I: Register = Register(30);
const R: Register = Register(31);
const IFF1: Register = Register(32);
const IFF2: Register = Register(33);
const IM: Register = Register(34);
const Q: Register = Register(35);
const EI: Register = Register(36);
const RETN: Register = Register(37);
const LDAIR: Register = Register(38);

/// The pairs whose bytes are the first registers, low byte first, each behind `$($borrow)*`.
macro_rules! pairs {
    ($cpu:ident $(, $($borrow:tt)*)?) => {
        [
            $($($borrow)*)? $cpu.bc,
            $($($borrow)*)? $cpu.de,
            $($($borrow)*)? $cpu.hl,
            $($($borrow)*)? $cpu.ix,
            $($($borrow)*)? $cpu.iy,
            $($($borrow)*)? $cpu.af_alt,
            $($($borrow)*)? $cpu.bc_alt,
            $($($borrow)*)? $cpu.de_alt,
            $($($borrow)*)? $cpu.hl_alt,
        ]
    };
}

/// The prefixes of each group of 256 [`Opcode`]s.
const PREFIXES: [&[u8]; 7] = [
    &[],
    &[0xCB],
    &[0xED],
    &[0xDD],
    &[0xDD, 0xCB],
    &[0xFD],
    &[0xFD, 0xCB],
];

/// The Z80's registers and opcodes.
pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    registers: &REGISTERS,
    pc: PC,
    stack_pointer: SP,
    carry: FIRST_FLAG,
    opcode_count: 256 * PREFIXES.len() as u16,
    identify,
    record,
};

/// The values of [`INSTRUCTION_SET`]'s registers in `cpu`, which is neither halted nor inside a
/// chain of prefixes.
#[inline]
pub fn get_registers(cpu: &Z80) -> [u16; REGISTERS.len()] {
    let mut registers = [0; REGISTERS.len()];
    for (index, pair) in pairs!(cpu).into_iter().enumerate() {
        (registers[2 * index], registers[2 * index + 1]) = (pair & 0xFF, pair >> 8);
    }
    for bit in 0..8 {
        registers[FIRST_FLAG.index() + bit] = (cpu.f >> bit & 1).into();
    }
    for (register, value) in [
        (A, cpu.a.into()),
        (SP, cpu.sp),
        (PC, cpu.pc),
        (WZ, cpu.wz),
        (I, cpu.i.into()),
        (R, cpu.r.into()),
        (IFF1, cpu.iff1.into()),
        (IFF2, cpu.iff2.into()),
        (IM, cpu.im as u16),
        (Q, (cpu.q != 0).into()),
        (EI, cpu.after_ei.into()),
        (RETN, cpu.after_retn.into()),
        (LDAIR, cpu.after_ld_a_ir.into()),
    ] {
        registers[register.index()] = value;
    }
    registers
}

/// The inverse of [`get_registers`].
pub fn set_registers(cpu: &mut Z80, registers: &[u16]) {
    let get_value = |register: Register| registers[register.index()];
    for (pair, bytes) in pairs!(cpu, &mut).into_iter().zip(registers.chunks(2)) {
        *pair = bytes[1] << 8 | bytes[0];
    }
    let flags = &registers[FIRST_FLAG.index()..][..8];
    cpu.f = flags.iter().rfold(0, |f, &flag| f << 1 | flag as u8);
    [cpu.a, cpu.i, cpu.r] = [A, I, R].map(|register| get_value(register) as u8);
    [cpu.sp, cpu.pc, cpu.wz] = [SP, PC, WZ].map(get_value);
    let is_set = |register| get_value(register) != 0;
    [cpu.iff1, cpu.iff2] = [IFF1, IFF2].map(is_set);
    [cpu.after_ei, cpu.after_retn, cpu.after_ld_a_ir] = [EI, RETN, LDAIR].map(is_set);
    cpu.q = if is_set(Q) { cpu.f } else { 0 };
    cpu.im = match get_value(IM) {
        0 => InterruptMode::Zero,
        1 => InterruptMode::One,
        _ => InterruptMode::Two,
    };
}

fn identify(get_byte: &mut dyn FnMut(u16) -> u8) -> Opcode {
    let (group, byte) = match get_byte(0) {
        0xCB => (1, get_byte(1)),
        0xED => (2, get_byte(1)),
        prefix @ (0xDD | 0xFD) => {
            let group = if prefix == 0xDD { 3 } else { 5 };
            match get_byte(1) {
                0xDD | 0xED | 0xFD => (0, 0x00),
                0xCB => (group + 1, get_byte(3)),
                byte => (group, byte),
            }
        }
        byte => (0, byte),
    };
    Opcode(u16::from_be_bytes([group, byte]))
}

fn record(opcode: Opcode) -> Instruction {
    let [group, last_byte] = opcode.0.to_be_bytes();
    Recorder::record(|recorder| {
        let mut bus = RecordingBus {
            recorder,
            prefixes: PREFIXES[usize::from(group)],
            last_byte: Some(last_byte),
        };
        let mut cpu = read_state(recorder);
        let mut timestamps = Timestamps::default();
        let interpreter =
            Interpreter::new(&mut cpu, &mut bus, &mut timestamps, RunMode::OneInstruction);
        let has_computed_flags = interpreter.run();
        write_state(recorder, &cpu);
        recorder.set_register(Q, Bits::from(has_computed_flags));
    })
}

fn read_state(recorder: Recorder<'_>) -> Registers<RecordingBus<'_>> {
    let zero = Bits::constant(0);
    let mut cpu = Registers::<RecordingBus> {
        a: recorder.get_register(A),
        f: recorder.get_flags(FIRST_FLAG),
        bc: zero,
        de: zero,
        hl: zero,
        af_alt: zero,
        bc_alt: zero,
        de_alt: zero,
        hl_alt: zero,
        ix: zero,
        iy: zero,
        sp: recorder.get_register(SP),
        pc: recorder.get_register(PC),
        wz: recorder.get_register(WZ),
        i: recorder.get_register(I),
        r: recorder.get_register(R),
        iff1: recorder.get_register(IFF1),
        iff2: recorder.get_register(IFF2),
        im: None,
        q: recorder.get_register::<1>(Q).to_byte(),
        after_ei: false,
        after_retn: false,
        after_ld_a_ir: false,
        halted: false,
        prefix: None,
    };
    for (pair, low) in pairs!(cpu, &mut).into_iter().zip((0..).step_by(2)) {
        let [low, high] = [low, low + 1].map(|index| recorder.get_register::<8>(Register(index)));
        *pair = low.with_high(high);
    }
    cpu
}

fn write_state<'r>(recorder: Recorder<'r>, cpu: &Registers<RecordingBus<'r>>) {
    for (pair, low) in pairs!(cpu).into_iter().zip((0..).step_by(2)) {
        recorder.set_register(Register(low), pair.low());
        recorder.set_register(Register(low + 1), pair.high());
    }
    recorder.set_flags(FIRST_FLAG, cpu.f);
    for (register, value) in [(A, cpu.a), (I, cpu.i), (R, cpu.r)] {
        recorder.set_register(register, value);
    }
    for (register, value) in [(SP, cpu.sp), (PC, cpu.pc), (WZ, cpu.wz)] {
        recorder.set_register(register, value);
    }
    for (register, value) in [
        (IFF1, cpu.iff1),
        (IFF2, cpu.iff2),
        (EI, cpu.after_ei.into()),
        (RETN, cpu.after_retn.into()),
        (LDAIR, cpu.after_ld_a_ir.into()),
    ] {
        recorder.set_register(register, value);
    }
    if let Some(mode) = cpu.im {
        recorder.set_register(IM, Bits::<2>::constant(mode as u16));
    }
    if cpu.halted {
        recorder.halt();
    }
}

impl FlagDomain for Symbolic<'_> {}

struct RecordingBus<'r> {
    recorder: Recorder<'r>,
    prefixes: &'static [u8],
    last_byte: Option<u8>,
}

impl RecordingBus<'_> {
    /// The next prefix, or the opcode. An [`Opcode`] that is itself a prefix is followed by 0.
    fn take_code_byte(&mut self) -> u8 {
        let prefix = self.prefixes.split_off_first().copied();
        prefix.or_else(|| self.last_byte.take()).unwrap_or(0)
    }
}

impl<'r> DomainBus for RecordingBus<'r> {
    type Domain = Symbolic<'r>;
    /// `None` until an instruction sets it.
    type InterruptMode = Option<InterruptMode>;

    fn resolve_opcode(&mut self, _: Byte<Self>) -> u8 {
        self.take_code_byte()
    }

    fn fetch(&mut self, address: Word<Self>, refresh: Word<Self>) -> u8 {
        self.recorder.fetch(address, Some(refresh), 4);
        self.take_code_byte()
    }

    fn read(&mut self, address: Word<Self>) -> Byte<Self> {
        self.recorder.read(ReadKind::Data, address, 3)
    }

    fn read_operand(&mut self, address: Word<Self>) -> Byte<Self> {
        self.recorder.read(ReadKind::Operand, address, 3)
    }

    fn write(&mut self, address: Word<Self>, value: Byte<Self>) {
        self.recorder.write(WriteKind::Data, address, value, 3);
    }

    fn input(&mut self, port: Word<Self>) -> Byte<Self> {
        self.recorder.read(ReadKind::Port, port, 4)
    }

    fn output(&mut self, port: Word<Self>, value: Byte<Self>) {
        self.recorder.write(WriteKind::Port, port, value, 4);
    }

    fn idle(&mut self, address: Word<Self>, t_states: u8) {
        self.recorder.idle(address, t_states);
    }

    fn reti(&mut self) {}

    fn interrupt_page_changed(&mut self, _: Byte<Self>, _: Byte<Self>) {}

    fn due(&mut self) -> bool {
        true
    }

    fn before_instruction(&mut self, _: Word<Self>) -> bool {
        true
    }
}
