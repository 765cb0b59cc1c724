//! Starts a program as the DOS would, on the HLE firmware or on a real MOS.

use alloc::boxed::Box;
use alloc::vec;
use core::ops::RangeInclusive;

use beamcheck_tms9918::Clock;
use beamcheck_z80::{InterruptMode, Z80};

use super::devices::Devices;
use super::memory::Memory;
use super::state::Einstein;
use super::{firmware, text};
use crate::load::place;
use crate::{BootResult, Cycles, Image, LoadError, Machine, Options, RomSlot, VramTiming};

pub const MOS: RomSlot = RomSlot {
    name: "mos",
    sizes: &[0x2000, 0x4000],
};

const PROGRAMS: RangeInclusive<u16> = 0x0100..=0xEAFF;
/// With no disk, MOS 1.2 shows its prompt after 4.2 million cycles.
const TIME_TO_PROMPT: Cycles = Cycles(6_000_000);
/// Clearing the screen takes it 0.57 million.
const TIME_TO_CLEAR: Cycles = Cycles(1_000_000);

pub fn boot(image: Image<'_>, options: &Options) -> Result<BootResult, LoadError> {
    let (origin, bytes, entry) = image.resolve_origin(*PROGRAMS.start());
    let mut machine = match options.rom(MOS)? {
        Some(rom) => start_mos(rom, options.vram)?,
        None => {
            let mut machine = Einstein::new(Memory::new(firmware::ROM), options.vram);
            machine.start_hle_firmware();
            machine
        }
    };
    machine.cpu = Z80 {
        pc: entry.unwrap_or(origin),
        i: 0xFB,
        im: InterruptMode::Two,
        iff1: true,
        iff2: true,
        ..Z80::default()
    };
    machine.install_dos();
    machine.boot_font = text::current_font(&machine.devices.vdp);
    let loaded = place(&mut machine.memory.ram, origin, bytes, PROGRAMS)?;
    Ok(BootResult {
        loaded_ram: alloc::vec::Vec::new(),
        initialized_ranges: vec![
            0..=0xFF,
            machine.cpu.sp..=machine.cpu.sp + 1,
            firmware::SYSTEM,
        ],
        loaded: vec![loaded],
        machine: Box::new(machine),
    })
}

/// Runs a real MOS from reset to its prompt and clears the screen. Time then starts again from 0.
fn start_mos(rom: &[u8], timing: VramTiming) -> Result<Einstein, LoadError> {
    let mut old = Einstein::new(Memory::new(rom), timing);
    old.memory.toggle_rom();
    old.run(TIME_TO_PROMPT, None);
    if old.memory.rom_covers(0) {
        old.memory.toggle_rom();
    }
    let clear_screen = [0x3E, 0x0C, 0xCF, 0x9E, 0xF3, 0x76]; // ld a,12 : print it : di : halt
    let start = *PROGRAMS.start();
    old.memory.write_bytes(start, &clear_screen);
    (old.cpu.pc, old.cpu.sp, old.cpu.halted) = (start, *PROGRAMS.end(), false);
    old.run(TIME_TO_PROMPT + TIME_TO_CLEAR, None);
    if old.cpu.im != InterruptMode::Two || old.cpu.pc != start + clear_screen.len() as u16 {
        let reason = "the mos ROM did not start as an Einstein's MOS does";
        return Err(LoadError::unsupported(reason));
    }
    old.memory.write_bytes(start, &clear_screen.map(|_| 0));

    let mut new = Einstein::new(old.memory, timing);
    let Devices {
        vdp, peripherals, ..
    } = &mut *new.devices;
    vdp.load(Clock(0), 0, old.devices.vdp.vram());
    for (number, value) in (0..).zip(old.devices.vdp.registers()) {
        vdp.set_register(Clock(0), number, value);
    }
    (peripherals.ctc, peripherals.psg) = (old.devices.peripherals.ctc, old.devices.peripherals.psg);
    peripherals.ctc.restart_clock(old.now);
    Ok(new)
}
