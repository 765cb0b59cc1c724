//! A CPU with 64K of RAM and nothing else: the machines `z80`, `6502` and `cpm`.

mod bdos;
mod bus;
mod machine;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec;

use beamcheck_mos6502::{Mos6502, flag};

use self::machine::BareMachine;
use crate::load::place;
use crate::{BootResult, Cpu, CpuKind, Cycles, Image, LoadError, Model};

type Ram = [u8; 0x1_0000];

/// A Z80 with 64K of RAM.
pub static Z80: Model = Model {
    name: "z80",
    cpu: CpuKind::Z80,
    cycles_per_second: 4_000_000,
    extensions: &[],
    recognises: |_| false,
    roms: &[],
    options: &[],
    keys: &[],
    boot: |image, _| boot(image, Cpu::Z80(Default::default()), None),
};

/// The same with CP/M's console output and warm boot.
pub static CPM: Model = Model {
    name: "cpm",
    extensions: &["com"],
    boot: |image, _| boot(image, Cpu::Z80(Default::default()), Some(String::new())),
    ..Z80
};

/// A 6502 with 64K of RAM. It starts with an empty stack and IRQ masked.
pub static MOS6502: Model = Model {
    name: "6502",
    cpu: CpuKind::Mos6502,
    cycles_per_second: 1_000_000,
    extensions: &[],
    recognises: |_| false,
    roms: &[],
    options: &[],
    keys: &[],
    boot: |image, _| {
        let cpu = Mos6502 {
            s: 0xFF,
            p: flag::U | flag::I,
            ..Default::default()
        };
        boot(image, Cpu::Mos6502(cpu), None)
    },
};

/// Loads a raw file at the lowest allowed address. A `console` selects CP/M.
fn boot(image: Image<'_>, mut cpu: Cpu, console: Option<String>) -> Result<BootResult, LoadError> {
    let (mut ram, mut load_range, mut initialized_ranges) =
        (Box::new([0; 0x1_0000]), 0..=u16::MAX, vec![]);
    if let (Cpu::Z80(cpu), Some(_)) = (&mut cpu, &console) {
        bdos::install(&mut ram, cpu);
        (load_range, initialized_ranges) = (bdos::PROGRAMS, vec![0..=0xFF, bdos::SYSTEM]);
    }
    let (origin, bytes, entry) = image.resolve_origin(*load_range.start());
    let loaded = vec![place(&mut ram, origin, bytes, load_range)?];
    cpu.set_pc(entry.unwrap_or(origin));
    let machine = Box::new(BareMachine {
        cpu,
        ram,
        now: Cycles(0),
        console,
    });
    Ok(BootResult {
        loaded_ram: alloc::vec::Vec::new(),
        machine,
        loaded,
        initialized_ranges,
    })
}
