//! Registers by name, in a symbolic CPU.

use beamcheck_ir::{self as ir, Opcode};
use beamcheck_machines::{Cpu, CpuKind, Register};
use beamcheck_solver::{Bit, Registers};

pub fn from_cpu(cpu: &Cpu) -> Registers {
    let set = cpu.kind().instruction_set();
    Registers::new(set, &cpu.to_ir_registers()[..set.registers.len()])
}

/// The IR register that holds each bit of `register`, and the index of that bit in it.
fn locate_bits(kind: CpuKind, register: Register) -> Vec<(ir::Register, usize)> {
    let ir_registers =
        (0..kind.instruction_set().registers.len()).map(|index| ir::Register(index as u8));
    let fields = ir_registers.filter_map(|own| Some((own, kind.locate_ir_register(own)?)));
    let fields = Vec::from_iter(fields.filter(|(_, field)| field.word == register.word));
    let locate_bit = |bit: u8| {
        let mut fields = fields.iter();
        let found =
            fields.find(|(_, field)| (field.shift..field.shift + field.bits).contains(&bit));
        let (own, field) = found.expect("the IR has every bit of every register");
        (*own, usize::from(bit - field.shift))
    };
    (register.shift..register.shift + register.bits)
        .map(locate_bit)
        .collect()
}

/// The bits of `register`, least significant first.
pub fn get_bits(registers: &Registers, kind: CpuKind, register: Register) -> Vec<Bit> {
    let positions = locate_bits(kind, register).into_iter();
    positions
        .map(|(own, index)| registers.get(own)[index])
        .collect()
}

/// Gives `register` the low bits of `bits`.
pub fn set_bits(registers: &mut Registers, kind: CpuKind, register: Register, bits: &[Bit]) {
    for ((own, index), &bit) in locate_bits(kind, register).into_iter().zip(bits) {
        let mut word = registers.get(own).to_vec();
        word[index] = bit;
        registers.set(own, &word);
    }
}

/// The opcodes that a sandbox leaves to the whole machine: `LD I,A`, which can move the refresh
/// address into slow memory, and `ANE`, whose result differs between machines.
pub fn list_unsupported_opcodes(kind: CpuKind) -> Vec<Opcode> {
    let code: &[u8] = match kind {
        CpuKind::Z80 => &[0xED, 0x47],
        CpuKind::Mos6502 => &[0x8B],
    };
    let mut get_byte = |offset| code.get(usize::from(offset)).copied().unwrap_or_default();
    vec![(kind.instruction_set().identify)(&mut get_byte)]
}
