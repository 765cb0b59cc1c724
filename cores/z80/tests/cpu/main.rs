//! The Z80 on its own: what the vectors cannot show, or do not.

mod decode;
mod flags;
#[cfg(feature = "recorder")]
mod ir;
mod quirks;
mod running;

use beamcheck_z80::{Bus, Z80};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Fetch(u16),
    Input(u16),
    Output(u16),
}

struct TestBus {
    ram: Vec<u8>,
    now: u64,
    deadline: u64,
    interrupt_data: u8,
    breakpoint: Option<u16>,
    log: Vec<Access>,
}

impl TestBus {
    fn advance_clock(&mut self, t_states: u8, access: Option<Access>) {
        self.now += u64::from(t_states);
        self.log.extend(access);
    }
}

impl Bus for TestBus {
    fn fetch(&mut self, address: u16, _: u16) -> u8 {
        self.advance_clock(4, Some(Access::Fetch(address)));
        self.ram[usize::from(address)]
    }

    fn read(&mut self, address: u16) -> u8 {
        self.advance_clock(3, None);
        self.ram[usize::from(address)]
    }

    fn write(&mut self, address: u16, value: u8) {
        self.advance_clock(3, None);
        self.ram[usize::from(address)] = value;
    }

    fn input(&mut self, port: u16) -> u8 {
        self.advance_clock(4, Some(Access::Input(port)));
        0
    }

    fn output(&mut self, port: u16, _: u8) {
        self.advance_clock(4, Some(Access::Output(port)));
    }

    fn idle(&mut self, _: u16, t_states: u8) {
        self.advance_clock(t_states, None);
    }

    fn acknowledge(&mut self, _: u16, _: u16) -> u8 {
        self.advance_clock(6, None);
        self.interrupt_data
    }

    fn due(&self) -> bool {
        self.now >= self.deadline
    }

    fn before_instruction(&mut self, pc: u16) -> bool {
        self.breakpoint != Some(pc)
    }
}

/// A bus with `code` at the CPU's program counter, and the CPU after one step.
fn step(mut cpu: Z80, code: &[u8]) -> (Z80, TestBus) {
    let mut bus = TestBus {
        ram: vec![0; 0x1_0000],
        now: 0,
        deadline: 0,
        interrupt_data: 0xFF,
        breakpoint: None,
        log: Vec::new(),
    };
    bus.ram[usize::from(cpu.pc)..][..code.len()].copy_from_slice(code);
    cpu.step(&mut bus);
    (cpu, bus)
}

fn create_cpu_at(pc: u16) -> Z80 {
    Z80 {
        pc,
        a: 1,
        bc: 0x0210,
        hl: 0x9000,
        de: 0xA000,
        ..Z80::default()
    }
}
