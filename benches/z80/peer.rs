//! The crate z80emu on the same footing as our machine `z80`: flat RAM and a plain T-state counter.

use beamcheck_machines::{Cpu, Cycles, Machine};
use z80emu::host::TsCounter;
use z80emu::{Clock as _, Cpu as _, Io, Memory, StkReg16, Z80NMOS};

#[derive(Clone)]
pub struct Peer {
    cpu: Z80NMOS,
    ram: Box<Ram>,
}

#[derive(Clone)]
struct Ram([u8; 0x1_0000]);

impl Io for Ram {
    type Timestamp = u64;
    type WrIoBreak = ();
    type RetiBreak = ();
}

impl Memory for Ram {
    type Timestamp = u64;

    #[inline(always)]
    fn read_debug(&self, address: u16) -> u8 {
        self.0[usize::from(address)]
    }

    #[inline(always)]
    fn write_mem(&mut self, address: u16, value: u8, _: u64) {
        self.0[usize::from(address)] = value;
    }
}

impl Peer {
    /// A peer in the state that `machine` is in.
    pub fn copy_of(machine: &dyn Machine) -> Self {
        let Cpu::Z80(ours) = machine.cpu() else {
            panic!("not a Z80");
        };
        let mut cpu = Z80NMOS::default();
        let main = [
            u16::from_be_bytes([ours.a, ours.f]),
            ours.bc,
            ours.de,
            ours.hl,
        ];
        for words in [[ours.af_alt, ours.bc_alt, ours.de_alt, ours.hl_alt], main] {
            cpu.ex_af_af();
            cpu.exx();
            let pairs = [StkReg16::AF, StkReg16::BC, StkReg16::DE, StkReg16::HL];
            for (pair, word) in pairs.into_iter().zip(words) {
                cpu.set_reg16(pair, word);
            }
        }
        cpu.set_index16(z80emu::Prefix::Xdd, ours.ix);
        cpu.set_index16(z80emu::Prefix::Yfd, ours.iy);
        cpu.set_sp(ours.sp);
        cpu.set_pc(ours.pc);
        cpu.set_memptr(ours.wz);
        let ram = Box::new(Ram(std::array::from_fn(|address| {
            machine.peek(address as u16)
        })));
        Self { cpu, ram }
    }

    /// Runs for at least `cycles`, and returns when and where that ended.
    pub fn run(&mut self, cycles: Cycles) -> (Cycles, u16) {
        let mut clock = TsCounter::<u64>::default();
        let _ = self
            .cpu
            .execute_with_limit(&mut *self.ram, &mut clock, cycles.0);
        (Cycles(clock.as_timestamp()), self.cpu.get_pc())
    }
}
