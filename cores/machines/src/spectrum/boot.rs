//! Boots to a program's first instruction, with or without a real ROM.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use beamcheck_ula::{Tick, Timing, Variant};
use beamcheck_z80::Z80;

use super::basic::{CLEAR, LOAD, RANDOMIZE, USR};
use super::board::Board;
use super::firmware::variables::{
    BANKM, FLAGS, FRAMES, KSTATE, LAST_K, NEW_KEY, PRINTER_BUFFER, PROGRAM, RAMTOP, UDG_AREA,
};
use super::firmware::{self, MIN_RAMTOP, UserCall};
use super::firmware_state::HleFirmware;
use super::loader;
use super::memory::{PAGE_SIZE, PAGED_RAM, Page, Paging, RAM, to_page_offset};
use super::snapshot::{self, SnapshotFile};
use super::state::{LoadedRanges, Spectrum};
use super::tape::{self, File, Kind, Tape};
use crate::load::check_fit;
use crate::{
    BankSegment, BootResult, Cycles, EventKind, Image, LoadError, Machine, Options, RomSlot,
    WatchFlags, WatchpointTable,
};

/// A 128K's file holds the editor ROM and then the BASIC ROM.
pub const fn get_rom_slot(variant: Variant) -> RomSlot {
    RomSlot {
        name: "basic",
        sizes: match variant {
            Variant::Spectrum48 => &[PAGE_SIZE],
            Variant::Spectrum128 => &[2 * PAGE_SIZE],
        },
    }
}

pub const fn get_clock_rate(variant: Variant) -> u32 {
    match variant {
        Variant::Spectrum48 => 3_500_000,
        Variant::Spectrum128 => 3_546_900,
    }
}

/// The load address of a raw binary.
const DEFAULT_ORIGIN: u16 = 0x8000;
const ALL_RAM: RangeInclusive<u16> = RAM..=u16::MAX;
/// What BASIC last wrote to the ULA, for its key click: a white border, and MIC high.
const LATCH_AT_PROMPT: u8 = 0x0F;
/// The timeout for a real ROM to test its RAM, to accept a key, or to reach machine code.
const BOOT_TIMEOUT_FRAMES: u64 = 250;

/// The most frames for which a real ROM may listen to the tape's signal: half an hour.
const MAX_PLAYING_FRAMES: u64 = 90_000;
/// The code with which 128 BASIC switches ROMs, up to BANKM and the `RST 8` after it.
const PAGING_ROUTINES: RangeInclusive<u16> = PRINTER_BUFFER..=BANKM + 1;

pub fn boot(
    variant: Variant,
    image: Image<'_>,
    options: &Options,
) -> Result<BootResult, LoadError> {
    let machine = Spectrum::new(variant, options.rom(get_rom_slot(variant))?, options.ula);
    let create_tape = |blocks| Tape::new(blocks, get_clock_rate(variant));
    match image {
        Image::Memory {
            origin,
            bytes,
            entry,
        } => {
            (options.bank_segments.iter()).try_for_each(|segment| machine.check_bank(segment))?;
            let segments = [(origin, bytes)];
            start_code(
                machine,
                &segments,
                &options.bank_segments,
                entry.unwrap_or(origin),
            )
        }
        Image::File { bytes: [], .. } => Err(LoadError::Empty),
        Image::File { extension, bytes } => match extension {
            _ if let Some(snapshot) = snapshot::parse(extension, bytes) => {
                resume(machine, snapshot?)
            }
            "tap" => start_tape(machine, create_tape(tape::parse_tap(bytes)?)),
            "tzx" => start_tape(machine, create_tape(tape::parse_tzx(bytes)?)),
            "pzx" | "csw" | "rzx" | "dsk" | "trd" | "scl" => Err(LoadError::unsupported(format!(
                "a .{extension} file cannot be loaded; convert it to .tap, .tzx, .sna, .z80 or .szx"
            ))),
            _ => start_code(machine, &[(DEFAULT_ORIGIN, bytes)], &[], DEFAULT_ORIGIN),
        },
    }
}

/// A 48K's snapshot runs on a 128K with the paging locked.
fn resume(mut machine: Spectrum, snapshot: SnapshotFile) -> Result<BootResult, LoadError> {
    let board = &mut *machine.board;
    if snapshot.variant == Variant::Spectrum128 && !board.is_128k() {
        let cause = "this snapshot is for the Spectrum 128K; its machine is spectrum128";
        return Err(LoadError::unsupported(cause));
    }
    let mut loaded = LoadedRanges {
        addresses: vec![ALL_RAM],
        offsets: Vec::new(),
    };
    for (page, bytes) in snapshot.pages {
        if !page.is_rom() {
            board.memory.page_mut(page).copy_from_slice(&bytes);
            let start = page.to_physical(0).offset;
            loaded.offsets.push(start..start + PAGE_SIZE as u32);
        } else if board.memory.page(page)[..] != bytes {
            let cause = "this snapshot contains its own ROM; give that same ROM with --rom";
            return Err(LoadError::unsupported(cause));
        }
    }
    board.memory.set_paging(snapshot.paging);
    board.ula.is_issue_2 = snapshot.is_issue_2 && !board.is_128k();
    board.ula.output(machine.tick, snapshot.latch);
    let ay = snapshot.peripherals.ay.or(board.peripherals.ay);
    board.peripherals = snapshot.peripherals;
    board.peripherals.ay = ay;
    if snapshot.has_interface_rom_paged {
        let feature = "an Interface 1's ROM, if its snapshot is right that this is paged in";
        board.hardware_event.raise_unmodelled(feature);
    }
    if snapshot.has_late_timing {
        board.timing = Timing::Late;
    }
    (machine.cpu, machine.loaded) = (snapshot.cpu, Some(loaded));
    if machine.hle.is_some() {
        machine.firmware(&mut ()).restart_key_scan();
    }
    Ok(machine.finish_boot(snapshot.t_state, Vec::new()))
}

/// Does what `CLEAR origin-1: RANDOMIZE USR entry` does, with the code loaded in between.
fn start_code(
    mut machine: Spectrum,
    segments: &[(u16, &[u8])],
    bank_segments: &[BankSegment],
    entry: u16,
) -> Result<BootResult, LoadError> {
    // Code that lies in BASIC's own memory leaves the stack where it is.
    let below = segments.iter().map(|&(origin, _)| origin.saturating_sub(1));
    let ramtop = below.filter(|&top| top >= MIN_RAMTOP).min();
    let mut line = Vec::new();
    if let Some(ramtop) = ramtop {
        line.extend([&[CLEAR], format!("{ramtop}:").as_bytes()].concat());
    }
    line.extend([&[RANDOMIZE, USR], format!("{entry}").as_bytes()].concat());
    if machine.hle.is_some() {
        let null_observer = &mut ();
        let mut firmware = machine.firmware(null_observer);
        if let Some(ramtop) = ramtop {
            firmware.set_word(RAMTOP, ramtop);
        }
        // BASIC adds six bytes to each number, and Enter to the line.
        let number_count = 1 + u16::from(ramtop.is_some());
        firmware.call_user(UserCall {
            entry,
            basic_length: line.len() as u16 + 6 * number_count + 1,
            subroutine_depth: 0,
            is_colour: false,
        });
    } else if entry >= RAM {
        if !machine.enter_command(&line)? {
            return Err(create_unknown_rom_error());
        }
        // Programs seed random numbers from these, so they start as they do without a ROM.
        machine.cpu.r = 0;
        (FRAMES..FRAMES + 3).for_each(|address| machine.poke(address, 0));
        machine.initialise_bankm();
    }
    for &(origin, bytes) in segments {
        machine.load(origin, bytes)?;
    }
    bank_segments
        .iter()
        .for_each(|segment| machine.load_bank(segment));
    if entry < RAM {
        let cause = format!("the program starts at ${entry:04X}, which is in ROM");
        return Err(LoadError::unsupported(cause));
    }
    let initialized_ranges = machine.list_basic_ranges();
    Ok(machine.finish_boot(None, initialized_ranges))
}

fn start_tape(machine: Spectrum, mut tape: Tape) -> Result<BootResult, LoadError> {
    let rewound = tape.clone();
    let mut code = Vec::new();
    while let Some(File { kind, bytes, .. }) = tape.next_file()? {
        match kind {
            Kind::Program { .. } => return start_loader(machine, rewound),
            Kind::Code { origin } => code.push((origin, bytes)),
            _ => {}
        }
    }
    if code.is_empty() && rewound.has_custom_blocks() {
        return start_loader(machine, rewound);
    }

    // With no BASIC, all the code is loaded, and the first that is not a screen is started.
    let segments: Vec<_> = code.iter().map(|(at, bytes)| (*at, &bytes[..])).collect();
    match segments.iter().find(|&&(origin, _)| origin != RAM) {
        Some(&(entry, _)) => start_code(machine, &segments, &[], entry),
        None => Err(LoadError::unsupported("the tape contains no program")),
    }
}

/// Does what `LOAD ""` does on a 48K, and what the menu's Tape Loader does on a 128K.
fn start_loader(mut machine: Spectrum, tape: Tape) -> Result<BootResult, LoadError> {
    machine.board.tape = tape;
    // With a real ROM, a program that is all BASIC, or that waits for a key, starts from its state at
    // the timeout.
    if machine.hle.is_some() {
        machine.firmware(&mut ()).select_tape_loader();
        loader::run(machine.firmware(&mut ()))?;
    } else if machine.board.is_128k() {
        machine.board.memory.set_paging(Paging::AT_RESET);
        machine.enter_command(&[])?;
    } else {
        machine.enter_command(&[LOAD, b'"', b'"'])?;
    }
    let initialized_ranges = machine.list_basic_ranges();
    Ok(machine.finish_boot(None, initialized_ranges))
}

fn create_unknown_rom_error() -> LoadError {
    LoadError::unsupported("the ROM does not accept commands as the Spectrum's BASIC does")
}

impl Spectrum {
    /// With a real ROM, a machine that is about to reset into 48 BASIC. Otherwise, one at its prompt.
    /// A 128K's paging is not locked.
    fn new(variant: Variant, rom: Option<&[u8]>, timing: Timing) -> Self {
        let mut board = Board::new(variant, LATCH_AT_PROMPT, timing);
        let (editor_rom, basic_rom) = match rom {
            Some(rom) => rom.split_at(rom.len() - PAGE_SIZE),
            None => (&firmware::EDITOR_ROM[..], &firmware::ROM[..]),
        };
        (board.memory.page_mut(Page::BasicRom)).copy_from_slice(basic_rom);
        if board.is_128k() {
            (board.memory.page_mut(Page::EditorRom)).copy_from_slice(editor_rom);
            board.memory.set_paging(Paging::BASIC);
        }
        let mut machine = Self {
            cpu: Z80::default(),
            board,
            tick: timing.frame(variant).start,
            loaded: Some(LoadedRanges::default()),
            hle: rom.is_none().then(HleFirmware::default),
            busy_until: Cycles(0),
            stop_reason: None,
            has_reported_snow: false,
        };
        if rom.is_none() {
            machine.adapt_rom();
            machine.firmware(&mut ()).initialise();
            machine.initialise_bankm();
        }
        machine
    }

    /// Programs read BANKM to change part of the paging register, which they cannot read.
    fn initialise_bankm(&mut self) {
        if self.board.is_128k() {
            self.poke(BANKM, self.board.memory.paging().value());
        }
    }

    /// Copies `bytes` to `origin` under the current memory map.
    fn load(&mut self, origin: u16, bytes: &[u8]) -> Result<(), LoadError> {
        let range = check_fit(origin, bytes, ALL_RAM)?;
        (range.clone().zip(bytes)).for_each(|(address, &byte)| self.poke(address, byte));
        self.record_load(range);
        Ok(())
    }

    fn check_bank(&self, segment: &BankSegment) -> Result<(), LoadError> {
        check_fit(segment.address | PAGED_RAM, &segment.bytes, ALL_RAM)?;
        let bank = segment.bank;
        let physical = self.translate_in_bank(bank, PAGED_RAM);
        physical
            .map(drop)
            .ok_or_else(|| LoadError::unsupported(format!("it has no bank {bank}")))
    }

    /// `segment` has passed [`check_bank`](Self::check_bank).
    fn load_bank(
        &mut self,
        BankSegment {
            bank,
            address,
            bytes,
        }: &BankSegment,
    ) {
        let page = Page::BANKS[usize::from(*bank)];
        self.board.memory.page_mut(page)[to_page_offset(*address)..][..bytes.len()]
            .copy_from_slice(bytes);
        if let Some(loaded) = &mut self.loaded {
            let start = page.to_physical(*address).offset;
            loaded.offsets.push(start..start + bytes.len() as u32);
            loaded
                .addresses
                .push(*address..=address + (bytes.len() - 1) as u16);
        }
    }

    fn get_time_after(&self, frame_count: u64) -> Cycles {
        self.now() + Cycles(frame_count * self.board.variant().frame_length() as u64)
    }

    /// Types a line at a real ROM's first prompt or menu. Returns whether it led to code in RAM.
    fn enter_command(&mut self, line: &[u8]) -> Result<bool, LoadError> {
        let has_menu = !self.board.memory.paging().has_basic_rom();
        self.wait_until(|machine| machine.cpu.iff1)?;
        // The ROM discards keys while it clears the screen and prints its copyright or its menu.
        self.run(self.get_time_after(if has_menu { 50 } else { 10 }), None);
        for &code in line {
            self.inject_key(code);
            self.wait_until(|machine| machine.peek(FLAGS) & NEW_KEY == 0)?;
        }
        self.inject_key(b'\r');
        let mut watch = WatchpointTable::new();
        for address in ALL_RAM.filter(|address| !(has_menu && PAGING_ROUTINES.contains(address))) {
            watch.set_flags(address, WatchFlags::EXECUTE);
        }
        let mut limit = self.get_time_after(BOOT_TIMEOUT_FRAMES);
        let max_limit = self.get_time_after(MAX_PLAYING_FRAMES);
        let (mut has_reached_ram, mut first_event) = (false, None);
        while !has_reached_ram && self.now() < limit {
            self.run(limit.min(self.get_time_after(10)), Some(&mut watch));
            if self.board.tape.is_playing() {
                limit = max_limit.min(self.get_time_after(BOOT_TIMEOUT_FRAMES));
            }
            for event in watch.events() {
                match event.kind {
                    EventKind::HardwareEvent(hardware_event) => {
                        first_event = first_event.or(Some(hardware_event))
                    }
                    _ => has_reached_ram = true,
                }
            }
        }
        // What the BASIC did, such as an OUT to a paging port, is reported when the run starts.
        if let Some(hardware_event) = first_event {
            self.board.hardware_event.start_frame();
            self.board.hardware_event.raise(hardware_event);
        }
        Ok(has_reached_ram)
    }

    fn inject_key(&mut self, code: u8) {
        self.poke(LAST_K, code);
        self.poke(FLAGS, self.peek(FLAGS) | NEW_KEY);
    }

    fn wait_until(&mut self, is_ready: fn(&Self) -> bool) -> Result<(), LoadError> {
        for _ in 0..BOOT_TIMEOUT_FRAMES {
            // Test in mid-frame, when the interrupt handler is not running.
            let frame_length = self.board.variant().frame_length();
            self.run(self.board.time(Tick(frame_length * 3 / 2)), None);
            if is_ready(self) {
                return Ok(());
            }
        }
        Err(create_unknown_rom_error())
    }

    /// The screen, the system variables, BASIC's stack and the user-defined graphics.
    fn list_basic_ranges(&self) -> Vec<RangeInclusive<u16>> {
        let ramtop = u16::from_le_bytes([self.peek(RAMTOP), self.peek(RAMTOP + 1)]);
        let mut ranges = vec![RAM..=PROGRAM - 1, self.cpu.sp..=ramtop, UDG_AREA..=u16::MAX];
        if self.hle.as_ref().is_some_and(|hle| hle.is_128_basic) {
            ranges[0] = RAM..=PRINTER_BUFFER - 1;
            ranges.extend([BANKM..=BANKM, KSTATE..=PROGRAM - 1]);
        }
        ranges
    }

    /// Resets the clock, so that a run does not depend on the boot's duration. Without `t_state`, the
    /// first frame's interrupt has just ended.
    fn finish_boot(
        mut self,
        t_state: Option<i32>,
        initialized_ranges: Vec<RangeInclusive<u16>>,
    ) -> BootResult {
        let (timing, variant) = (self.board.timing, self.board.variant());
        let frame_start = timing.frame(variant).start;
        let start = t_state.map_or(timing.interrupt(variant).end, |t_state| {
            frame_start + t_state
        });
        self.board.reset_clock(self.tick, start);
        (self.tick, self.busy_until, self.has_reported_snow) = (start, Cycles(0), false);
        let loaded = self.loaded.take().unwrap_or_default();
        BootResult {
            machine: Box::new(self),
            loaded: loaded.addresses,
            loaded_ram: loaded.offsets,
            initialized_ranges,
        }
    }
}
