//! Cores that evaluate the recorded IR, so that the instruction vectors can check it.

use std::sync::OnceLock;

use beamcheck_ir::{Environment, Instruction, InstructionSet, Opcode, ReadKind, WriteKind};
use beamcheck_vectors::{mos6502, z80};

/// Evaluates the IR of a CPU. The idle cycles after HALT or JAM are not instructions, and are left
/// to the concrete core.
pub struct IrCore {
    set: &'static InstructionSet,
    instructions: Vec<OnceLock<Instruction>>,
}

impl IrCore {
    pub fn new(set: &'static InstructionSet) -> Self {
        let instructions = (0..set.opcode_count).map(|_| OnceLock::new()).collect();
        Self { set, instructions }
    }

    /// Evaluates the instruction at PC, and returns whether it halts.
    fn step(&self, registers: &mut [u16], board: &mut impl Board) -> bool {
        let (pc, start) = (registers[self.set.pc.index()], board.get_time());
        let Opcode(opcode) =
            (self.set.identify)(&mut |offset| board.get_byte(pc.wrapping_add(offset)));
        let instruction = self.instructions[usize::from(opcode)]
            .get_or_init(|| (self.set.record)(Opcode(opcode)));
        let retirement = instruction.evaluate(registers, board);
        assert_eq!(
            u32::from(retirement.cycles),
            board.get_time() - start,
            "the cycle count of opcode {opcode:03X} differs from its bus cycles"
        );
        retirement.halts
    }
}

trait Board: Environment {
    fn get_byte(&self, address: u16) -> u8;
    fn get_time(&self) -> u32;
}

struct Adapter<'a, B>(&'a mut B);

impl z80::Core for IrCore {
    fn run(&self, cpu: &mut z80::Z80, board: &mut z80::Board) {
        let mut registers = beamcheck_z80::ir::get_registers(cpu);
        while !board.finished() && !cpu.halted {
            cpu.halted = self.step(&mut registers, &mut Adapter(board));
            beamcheck_z80::ir::set_registers(cpu, &registers);
        }
        if cpu.halted {
            z80::Beamcheck.run(cpu, board);
        }
    }
}

impl Board for Adapter<'_, z80::Board<'_>> {
    fn get_byte(&self, address: u16) -> u8 {
        self.0.peek(address)
    }

    fn get_time(&self) -> u32 {
        self.0.now()
    }
}

impl Environment for Adapter<'_, z80::Board<'_>> {
    fn fetch(&mut self, address: u16, refresh: Option<u16>) {
        self.0.fetch(address, refresh.expect("a Z80 refreshes"));
    }

    fn read(&mut self, kind: ReadKind, address: u16) -> u8 {
        match kind {
            ReadKind::Port => self.0.input(address),
            _ => self.0.read(address),
        }
    }

    fn write(&mut self, kind: WriteKind, address: u16, value: u8) {
        match kind {
            WriteKind::Port => self.0.output(address, value),
            _ => self.0.write(address, value),
        }
    }

    fn idle(&mut self, address: u16, cycles: u8) {
        self.0.idle(address, cycles);
    }
}

impl mos6502::Core for IrCore {
    fn run(&self, cpu: &mut mos6502::Mos6502, board: &mut mos6502::Board) {
        let mut registers = beamcheck_mos6502::ir::get_registers(cpu);
        let halts = self.step(&mut registers, &mut Adapter(board));
        beamcheck_mos6502::ir::set_registers(cpu, &registers);
        if halts {
            cpu.jam = Some(0);
            mos6502::Beamcheck.run(cpu, board);
        }
    }
}

impl Board for Adapter<'_, mos6502::Board<'_>> {
    fn get_byte(&self, address: u16) -> u8 {
        self.0.peek(address)
    }

    fn get_time(&self) -> u32 {
        self.0.now()
    }
}

impl Environment for Adapter<'_, mos6502::Board<'_>> {
    fn fetch(&mut self, address: u16, _: Option<u16>) {
        self.0.read(address);
    }

    fn read(&mut self, _: ReadKind, address: u16) -> u8 {
        self.0.read(address)
    }

    fn write(&mut self, _: WriteKind, address: u16, value: u8) {
        self.0.write(address, value);
    }
}
