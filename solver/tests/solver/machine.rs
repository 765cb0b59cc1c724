//! A small address space, for both the symbolic executor and the concrete cores.

use std::collections::BTreeMap;

use beamcheck_ir::InstructionSet;
use beamcheck_mos6502::{Cycle, InterruptLines, Mos6502};
use beamcheck_solver::{AccessKind, Bit, Byte, Circuit, Mapping, Memory};
use beamcheck_z80::Z80;

/// Its reads and writes are unsupported.
pub const DEVICE_PAGE: u8 = 0xD0;
/// Its writes are ignored.
pub const ROM_PAGE: u8 = 0xE0;
/// It mirrors page 0.
pub const MIRROR_PAGE: u8 = 0x20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    Mos6502,
    Z80,
}

impl Cpu {
    pub fn get_instruction_set(self) -> &'static InstructionSet {
        match self {
            Self::Mos6502 => &beamcheck_mos6502::ir::INSTRUCTION_SET,
            Self::Z80 => &beamcheck_z80::ir::INSTRUCTION_SET,
        }
    }
}

pub fn to_bits<const N: usize>(value: u16) -> [Bit; N] {
    std::array::from_fn(|index| Bit::from(value >> index & 1 != 0))
}

fn map_access(address: u16, kind: AccessKind) -> Mapping {
    match (kind, address.to_be_bytes()) {
        (AccessKind::Input, _) => Mapping::Unsupported,
        (AccessKind::Output | AccessKind::Idle, _) => Mapping::Ignored,
        (_, [DEVICE_PAGE, _]) => Mapping::Unsupported,
        (AccessKind::Write, [ROM_PAGE, _]) => Mapping::Ignored,
        (_, [MIRROR_PAGE, low]) => Mapping::Memory(low.into()),
        _ => Mapping::Memory(address),
    }
}

/// 64 KB of constants, some of which are replaced by symbolic bytes.
pub struct Image {
    pub bytes: Vec<u8>,
    pub symbolic_bytes: BTreeMap<u16, Byte>,
}

impl Memory for Image {
    fn get_initial_byte(&mut self, _: &mut Circuit, address: u16) -> Byte {
        let constant = to_bits(self.bytes[usize::from(address)].into());
        *self.symbolic_bytes.get(&address).unwrap_or(&constant)
    }

    fn map_access(&self, address: u16, kind: AccessKind) -> Mapping {
        map_access(address, kind)
    }
}

/// A bus that executes one instruction at a time.
pub struct ConcreteBus<'a> {
    pub bytes: &'a [u8],
    /// The bytes that differ from `bytes`.
    pub overlay: BTreeMap<u16, u8>,
    pub cycles: u64,
    /// The 6502 stops at the first instruction boundary from this cycle on.
    pub deadline: u64,
    /// The address and value of each write to memory or a port.
    pub writes: Vec<(u16, u8)>,
    pub is_unsupported: bool,
}

impl ConcreteBus<'_> {
    pub fn peek(&self, address: u16) -> u8 {
        *(self.overlay.get(&address)).unwrap_or(&self.bytes[usize::from(address)])
    }

    fn access(&mut self, kind: AccessKind, address: u16, value: Option<u8>, cycles: u8) -> u8 {
        self.cycles += u64::from(cycles);
        let mapping = map_access(address, kind);
        self.is_unsupported |= mapping == Mapping::Unsupported;
        if !self.is_unsupported {
            self.writes.extend(value.map(|value| (address, value)));
        }
        let Mapping::Memory(address) = mapping else {
            return 0;
        };
        self.overlay.extend(value.map(|value| (address, value)));
        self.peek(address)
    }

    /// Executes on the real core until `should_stop` accepts the registers and the cycles.
    pub fn run(
        &mut self,
        cpu: Cpu,
        registers: &mut [u16],
        should_stop: impl Fn(&[u16], u64) -> bool,
    ) {
        let (mut mos6502, mut z80) = (Mos6502::default(), Z80::default());
        match cpu {
            Cpu::Mos6502 => beamcheck_mos6502::ir::set_registers(&mut mos6502, registers),
            Cpu::Z80 => beamcheck_z80::ir::set_registers(&mut z80, registers),
        }
        while !self.is_unsupported && !should_stop(registers, self.cycles) {
            match cpu {
                Cpu::Mos6502 => {
                    self.deadline = self.cycles + 1;
                    mos6502.run(self);
                    registers.copy_from_slice(&beamcheck_mos6502::ir::get_registers(&mos6502));
                }
                Cpu::Z80 => {
                    z80.step(self);
                    registers.copy_from_slice(&beamcheck_z80::ir::get_registers(&z80));
                }
            }
            self.is_unsupported |= mos6502.jam.is_some() || z80.halted;
        }
    }
}

impl beamcheck_mos6502::Bus for ConcreteBus<'_> {
    fn read(&mut self, address: u16) -> u8 {
        self.access(AccessKind::Read, address, None, 1)
    }

    fn write(&mut self, address: u16, value: u8) {
        self.access(AccessKind::Write, address, Some(value), 1);
    }

    fn now(&self) -> Cycle {
        Cycle(self.cycles)
    }

    fn due(&self) -> bool {
        self.cycles >= self.deadline
    }

    fn lower_deadline(&mut self, _: Cycle) {}

    fn lines(&mut self) -> Option<&mut InterruptLines> {
        None
    }
}

impl beamcheck_z80::Bus for ConcreteBus<'_> {
    fn fetch(&mut self, address: u16, _: u16) -> u8 {
        self.access(AccessKind::Fetch, address, None, 4)
    }

    fn read(&mut self, address: u16) -> u8 {
        self.access(AccessKind::Read, address, None, 3)
    }

    fn write(&mut self, address: u16, value: u8) {
        self.access(AccessKind::Write, address, Some(value), 3);
    }

    fn input(&mut self, port: u16) -> u8 {
        self.access(AccessKind::Input, port, None, 4)
    }

    fn output(&mut self, port: u16, value: u8) {
        self.access(AccessKind::Output, port, Some(value), 4);
    }

    fn idle(&mut self, address: u16, t_states: u8) {
        self.access(AccessKind::Idle, address, None, t_states);
    }

    fn acknowledge(&mut self, _: u16, _: u16) -> u8 {
        unreachable!("the bus has no interrupts")
    }

    fn due(&self) -> bool {
        true
    }
}
