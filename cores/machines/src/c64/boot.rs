//! Boots to a program's first instruction, with the HLE firmware or the real ROMs.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use beamcheck_mos6502::{Mos6502, flag};

use super::basic_text::BASIC_START;
use super::board::Board;
use super::cartridge::Cartridge;
use super::kernal::HleFirmware;
use super::machine::C64;
use super::map::Roms;
use super::media::Media;
use super::program::{Program, Start};
use super::{charset, drive, kernal};
use crate::load::place;
use crate::{
    Access, BootResult, Cycles, EventKind, Image, LoadError, Machine, MemoryKind, Options, RomSlot,
    StopReason, WatchFlags, WatchpointTable,
};

pub const KERNAL: RomSlot = RomSlot {
    name: "kernal",
    sizes: &[0x2000],
};
pub const BASIC: RomSlot = RomSlot {
    name: "basic",
    sizes: &[0x2000],
};
pub const CHARACTERS: RomSlot = RomSlot {
    name: "characters",
    sizes: &[0x1000],
};

/// Everything above the processor port, the zero page and the stack.
const LOAD_RANGE: RangeInclusive<u16> = 0x0200..=0xFFFF;
/// The prompt, in screen codes.
const READY: &[u8] = b"\x12\x05\x01\x04\x19.";
/// How long the real firmware may take to start, and then to start the program.
const BOOT_TIMEOUT_FRAMES: u64 = 500;
/// How long the real KERNAL may take to load 64K from the drive.
const LOAD_TIMEOUT_FRAMES: u64 = 10_000;
/// The wait at the prompt. Any value is valid, but three programs of VICE's test bench pass
/// only from some start times: see docs/conformance.md.
const PROMPT_DELAY_FRAMES: u64 = 4;

pub fn boot(image: Image<'_>, options: &Options) -> Result<BootResult, LoadError> {
    let (extension, bytes) = match image {
        Image::File { extension, bytes } => (extension, bytes),
        Image::Memory { bytes, .. } => ("", bytes),
    };
    let is_media = matches!(extension, "d64" | "t64");
    if is_media && options.disk.is_some() || !is_media && options.start_file.is_some() {
        return Err(LoadError::unsupported(match is_media {
            true => "the option `disk` does not apply to a program that is on an image itself",
            false => "the option `file` applies only to a .d64 or .t64 image",
        }));
    }
    let mut media = match extension {
        "d64" => Media::from_disk(bytes)?,
        "t64" => Media::from_tape(bytes)?,
        _ => (options.disk.as_deref()).map_or(Ok(Media::default()), Media::from_any)?,
    };
    if extension == "crt" {
        return boot_cartridge(Cartridge::parse(bytes)?, media, options);
    }
    let stored = is_media.then(|| media.read_program(options.start_file.as_deref()));
    let stored = stored.transpose()?;
    let program = Program::from(stored.as_ref().map_or(image, |stored| Image::File {
        extension: "prg",
        bytes: &stored.bytes,
    }))?;
    let mut machine = create_machine(media, true, options)?;
    let loaded = match (stored.as_ref(), &machine.hle_firmware) {
        (Some(stored), _) if program.overwrites_vectors() => {
            start_by_loading(&mut machine, &program, &stored.name)?
        }
        (_, Some(_)) => start_hle(&mut machine, &program)?,
        (_, None) => start_real_roms(&mut machine, &program)?,
    };
    Ok(BootResult {
        machine: finish_boot(machine, options),
        loaded: vec![loaded],
        loaded_ram: Vec::new(),
        initialized_ranges: kernal::INITIALIZED_RANGES.to_vec(),
    })
}

/// A machine that has just been switched on, and is about to execute the firmware.
/// `is_drive_used` means that the program is taken to have been loaded from `media`.
fn create_machine(media: Media, is_drive_used: bool, options: &Options) -> Result<C64, LoadError> {
    let font = charset::create_rom();
    let characters = options.rom(CHARACTERS)?.unwrap_or(&font);
    let power_up = |basic: &[u8], kernal: &[u8], is_hle| C64 {
        cpu: Mos6502::default(),
        board: Box::new(Board::new(
            &Roms {
                basic,
                kernal,
                characters,
                is_hle,
            },
            options,
        )),
        hle_firmware: is_hle.then(HleFirmware::default),
        start: 0,
    };
    let mut machine = match (options.rom(BASIC)?, options.rom(KERNAL)?) {
        (Some(basic), Some(kernal)) => {
            let mut kernal = kernal.to_vec();
            if media.tape.is_some() {
                kernal::insert_tape_trap(&mut kernal);
            }
            power_up(basic, &kernal, false)
        }
        (None, None) => {
            let [basic, kernal] = kernal::create_roms();
            power_up(&basic, &kernal, true)
        }
        _ => {
            return Err(LoadError::unsupported(
                "the kernal and basic ROMs must be given together",
            ));
        }
    };
    machine.board.state.tape = media.tape;
    if let Some(disk) = media.disk {
        machine.board.state.serial_bus.attach(disk, is_drive_used);
    }
    Ok(machine)
}

fn finish_boot(mut machine: C64, options: &Options) -> Box<dyn Machine> {
    machine.start = machine.board.state.now;
    machine.board.state.has_debug_cartridge = options.debug_cartridge;
    Box::new(machine)
}

/// Resets the machine, and runs the firmware until it enters the cartridge.
fn boot_cartridge(
    cartridge: Cartridge,
    media: Media,
    options: &Options,
) -> Result<BootResult, LoadError> {
    let mut machine = create_machine(media, false, options)?;
    let loaded = cartridge.list_ranges();
    machine.board.map.insert(cartridge);
    reset_cpu(&mut machine);
    let is_firmware = |machine: &C64, address| {
        machine.translate(address, Access::Read).memory == MemoryKind::Firmware
    };
    // A signature makes the KERNAL start the cartridge before it initialises anything.
    let mut initialized_ranges = vec![0..=1];
    if is_firmware(&machine, machine.cpu.pc) {
        let has_signature = (0x8004..)
            .zip(kernal::CARTRIDGE_SIGNATURE)
            .all(|(at, byte)| machine.peek(at) == byte);
        if !has_signature {
            initialized_ranges = kernal::INITIALIZED_RANGES.to_vec();
        }
        let entries = Vec::from_iter((0x8000..0xC000).filter(|&at| !is_firmware(&machine, at)));
        if !run_to_any(&mut machine, entries, BOOT_TIMEOUT_FRAMES) {
            return Err(LoadError::unsupported(
                "the KERNAL does not start it: it needs CBM80 at $8004, or a vector at $A000",
            ));
        }
    }
    Ok(BootResult {
        machine: finish_boot(machine, options),
        loaded,
        loaded_ram: Vec::new(),
        initialized_ranges,
    })
}

fn reset_cpu(machine: &mut C64) {
    machine.cpu.p = flag::U | flag::I;
    machine.cpu.pc = u16::from_le_bytes([0xFFFC, 0xFFFD].map(|at| machine.peek(at)));
}

/// Runs until the CPU is about to execute one of `entries`, and returns whether it came to one.
fn run_to_any(
    machine: &mut C64,
    entries: impl IntoIterator<Item = u16>,
    timeout_frames: u64,
) -> bool {
    let mut watchpoints = WatchpointTable::new();
    for entry in entries {
        watchpoints.set_flags(entry, WatchFlags::EXECUTE);
    }
    let limit = machine.now() + Cycles(timeout_frames * machine.board.frame_cycles());
    machine.run(limit, Some(&mut watchpoints)) == StopReason::Watchpoint
        && (watchpoints.events()).any(|event| matches!(event.kind, EventKind::Execute(_)))
}

/// The addresses that the program was loaded to.
type StartResult = Result<RangeInclusive<u16>, LoadError>;

/// Copies `program` to RAM and sets the end pointers, as LOAD does.
fn load(board: &mut Board, program: &Program<'_>) -> Result<RangeInclusive<u16>, LoadError> {
    const END_OF_BASIC: usize = 0x2D;
    const END_OF_LOAD: usize = 0xAE;
    let ram = board.map.ram();
    let loaded = place(ram, program.origin, program.bytes, LOAD_RANGE)?;
    let end = loaded.end().wrapping_add(1).to_le_bytes();
    ram[END_OF_LOAD..][..2].copy_from_slice(&end);
    if loaded.contains(&BASIC_START) {
        ram[END_OF_BASIC..][..2].copy_from_slice(&end);
    }
    set_device(board);
    Ok(loaded)
}

/// Programs load their other files from the device that was used last.
fn set_device(board: &mut Board) {
    if board.state.serial_bus.has_drive() {
        board.poke(kernal::DEVICE, drive::DEVICE);
    } else if board.state.tape.is_some() {
        board.poke(kernal::DEVICE, 1);
    }
}

fn start_hle(machine: &mut C64, program: &Program<'_>) -> StartResult {
    let Some(entry) = program.start.get_entry() else {
        return Err(LoadError::unsupported(
            "it is a BASIC program that does not start with SYS and a plain number; \
             give the kernal and basic ROMs with --rom",
        ));
    };
    let mut hle_firmware = HleFirmware::boot(&mut machine.board);
    let statement = match program.start {
        Start::SysLine(statement) => Some(statement),
        Start::Basic | Start::Direct(_) => None,
    };
    let loaded = load(&mut machine.board, program)?;
    machine.cpu = hle_firmware.start_program(&mut machine.board, entry, statement);
    machine.hle_firmware = Some(hle_firmware);
    Ok(loaded)
}

fn run_to_prompt(machine: &mut C64) -> Result<(), LoadError> {
    reset_cpu(machine);
    let ready = (1..=BOOT_TIMEOUT_FRAMES).any(|frame| {
        machine.run(Cycles(frame * machine.board.frame_cycles()), None);
        let mut screen = machine.board.map.ram()[0x0400..0x0800].windows(READY.len());
        screen.any(|codes| codes == READY) && machine.peek(kernal::CURSOR_OFF) == 0
    });
    if !ready {
        return Err(LoadError::unsupported(
            "the kernal and basic ROMs did not reach the READY. prompt",
        ));
    }

    for _ in 0..PROMPT_DELAY_FRAMES {
        machine.run(Cycles(machine.board.frame_end()), None);
    }
    Ok(())
}

/// Puts at most ten `keys` in the keyboard buffer.
fn type_keys(machine: &mut C64, keys: &[u8]) {
    for (address, &key) in (kernal::KEY_BUFFER..).zip(keys) {
        machine.poke(address, key);
    }
    machine.poke(kernal::KEY_COUNT, keys.len() as u8);
}

fn start_real_roms(machine: &mut C64, program: &Program<'_>) -> StartResult {
    run_to_prompt(machine)?;
    let loaded = load(&mut machine.board, program)?;
    let command = match program.start {
        Start::Direct(entry) => format!("SYS{entry}\r"),
        Start::SysLine(_) | Start::Basic => "RUN\r".to_string(),
    };
    type_keys(machine, command.as_bytes());
    if let Some(entry) = program.start.get_entry()
        && !run_to_any(machine, [entry], BOOT_TIMEOUT_FRAMES)
    {
        return Err(LoadError::unsupported(format!(
            "BASIC did not call ${entry:04X}"
        )));
    }
    Ok(loaded)
}

/// Executes `LOAD "name",8,1` for a program that starts itself by loading over a vector or the stack.
fn start_by_loading(machine: &mut C64, program: &Program<'_>, name: &[u8]) -> StartResult {
    let loaded = place(&mut [0; _], program.origin, program.bytes, 0x0002..=0xFFFF)?;
    if machine.hle_firmware.is_some() {
        machine.hle_firmware = Some(HleFirmware::boot(&mut machine.board));
        set_device(&mut machine.board);
        machine.cpu = HleFirmware::start_load_command(&mut machine.board, name);
    } else {
        run_to_prompt(machine)?;
        set_device(&mut machine.board);
        let parameters = format!("\",{},1", machine.peek(kernal::DEVICE));
        for keys in [b"LOAD\"", name, parameters.as_bytes()].concat().chunks(10) {
            type_keys(machine, keys);
            machine.run(machine.now() + Cycles(machine.board.frame_cycles()), None);
        }
        type_keys(machine, b"\r");
    }
    // Below the stack, the firmware has code of its own.
    let entries = (0x0100..0xA000).chain(0xC000..0xD000);
    match run_to_any(machine, entries, LOAD_TIMEOUT_FRAMES) {
        true => Ok(loaded),
        false => Err(LoadError::unsupported(format!(
            "the program loads over the stack or the vectors, at ${:04X}, but does not start itself",
            program.origin
        ))),
    }
}
