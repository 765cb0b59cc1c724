//! The recorded IR against the interpreter, for the opcodes and states that the vectors lack too.

use beamcheck_ir::{Environment, InstructionCache, ReadKind, WriteKind};
use beamcheck_z80::Z80;
use beamcheck_z80::ir::{INSTRUCTION_SET, get_registers, set_registers};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rstest::rstest;

use crate::step;

const ORIGIN: u16 = 0x4000;

/// The memory and ports of [`step`].
struct Memory(Vec<u8>);

impl Environment for Memory {
    fn read(&mut self, kind: ReadKind, address: u16) -> u8 {
        match kind {
            ReadKind::Port => 0,
            _ => self.0[usize::from(address)],
        }
    }

    fn write(&mut self, kind: WriteKind, address: u16, value: u8) {
        if kind != WriteKind::Port {
            self.0[usize::from(address)] = value;
        }
    }
}

#[rstest]
fn every_opcode_matches_the_interpreter(
    #[values(&[], &[0xCB], &[0xED], &[0xDD], &[0xFD], &[0xDD, 0xCB, 0x85], &[0xFD, 0xCB, 5])]
    prefix: &[u8],
) {
    let cache = InstructionCache::new(&INSTRUCTION_SET);
    let mut random = TestRng::from_seed(RngAlgorithm::XorShift, &[3; 16]);
    for opcode in (0..=255).flat_map(|opcode| [opcode; 8]) {
        let code = [prefix, &[opcode], &random.next_u32().to_le_bytes()].concat();
        if matches!(code[..], [0xDD | 0xFD, 0xDD | 0xED | 0xFD, ..]) {
            continue;
        }
        let definitions = INSTRUCTION_SET.registers.iter();
        let values =
            definitions.map(|register| (random.next_u32() >> (32 - register.width)) as u16);
        let mut cpu = Z80::default();
        set_registers(&mut cpu, &Vec::from_iter(values));
        cpu.pc = ORIGIN;
        let (expected, bus) = step(cpu, &code);

        let mut memory = Memory(vec![0; 0x1_0000]);
        memory.0[usize::from(ORIGIN)..][..code.len()].copy_from_slice(&code);
        let opcode = (INSTRUCTION_SET.identify)(&mut |offset| code[usize::from(offset)]);
        let mut registers = get_registers(&cpu);
        let retirement = cache.get(opcode).evaluate(&mut registers, &mut memory);
        set_registers(&mut cpu, &registers);
        cpu.halted = retirement.halts;
        assert_eq!(
            (cpu, retirement.cycles.into()),
            (expected, bus.now),
            "{code:02X?}"
        );
        assert!(memory.0 == bus.ram, "{code:02X?}");
    }
}

#[rstest]
#[case::base(&[0x21, 1, 2], &[0])]
#[case::displacement(&[0xDD, 0x36, 1, 2], &[0, 1])]
#[case::opcode_after_a_displacement(&[0xFD, 0xCB, 1, 0x06], &[0, 1, 3])]
fn identification_reads_no_operand(#[case] code: &[u8], #[case] expected: &[u16]) {
    let mut offsets = Vec::new();
    (INSTRUCTION_SET.identify)(&mut |offset| {
        offsets.push(offset);
        code[usize::from(offset)]
    });
    assert_eq!(offsets, expected);
}
