//! The Atari 7800: a 6502 (SALLY) that MARIA halts, 4K of RAM, a RIOT, a TIA and a cartridge.
//!
//! No BIOS runs. The console starts in 7800 mode, at the start of vertical blanking.

mod board;
mod bus;
mod cartridge;
mod controls;
mod header;
mod idle_loop;
mod loader;
mod map;
mod memory;
mod pokeys;
mod riot;
mod start_up;
mod state_variables;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use beamcheck_maria::{self as maria, CLOCKS_PER_CPU_CYCLE, Clock};
use beamcheck_mos6502::{Cycle, Mos6502, flag};

use crate::snapshot::{SavedMemory, SavedState};
use crate::sound::{SoundChip, SoundChipState, SoundLog};
use crate::{
    Access, Beam, BootResult, Cpu, CpuKind, Cycles, Framebuffer, HardwareEvent, Image, Key,
    LoadError, Machine, MemoryKind, Model, Observer, Options, PhysicalAddress, Rectangle, Region,
    Snapshot, StateVariable, StopReason, WatchpointTable,
};
use board::{Board, BoardState};
use cartridge::locate_in_cartridge;
use memory::{MARIA, View};

/// The Atari 7800. A cycle is four of MARIA's clocks, whatever the CPU does with them.
pub static MODEL: Model = Model {
    name: "atari7800",
    cpu: CpuKind::Mos6502,
    cycles_per_second: 1_789_773,
    extensions: &["a78"],
    recognises: header::has_header,
    roms: &[],
    options: &[],
    keys: controls::KEYS,
    boot,
};

#[derive(Clone)]
struct Atari7800 {
    cpu: Mos6502,
    cycle: Cycle,
    board: Board,
}

/// What a [`Snapshot`] holds.
struct State {
    cpu: Mos6502,
    cycle: Cycle,
    board: BoardState,
    maria: maria::State,
    /// By [`Board::ram_ranges`].
    ram: [SavedMemory; 3],
}

impl SavedState for State {
    fn visit_memories(&mut self, visit: &mut dyn FnMut(&mut SavedMemory)) {
        self.ram.iter_mut().for_each(visit);
    }
}

fn boot(image: Image<'_>, _: &Options) -> Result<BootResult, LoadError> {
    let loaded_cartridge = loader::load_cartridge(image)?;
    let loaded = vec![loaded_cartridge.cartridge.rom_range.clone()];
    let machine = Box::new(Atari7800 {
        cpu: Mos6502 {
            pc: loaded_cartridge.entry,
            s: 0xFF,
            p: flag::U | flag::I,
            ..Default::default()
        },
        cycle: Cycle(0),
        board: Board::new(loaded_cartridge),
    });
    Ok(BootResult {
        loaded_ram: alloc::vec::Vec::new(),
        machine,
        loaded,
        initialized_ranges: vec![],
    })
}

impl Atari7800 {
    fn clock(&self) -> Clock {
        self.board.clock(self.cycle)
    }

    fn advance(&mut self, until: Cycles, observer: &mut impl Observer) -> StopReason {
        let until = Clock(until.0.saturating_mul(CLOCKS_PER_CPU_CYCLE));
        self.board.state.start_up.resume_if_at(self.cpu.pc);
        let stop = loop {
            if !self.board.state.hardware_events.is_empty() {
                self.board
                    .state
                    .hardware_events
                    .drain(..)
                    .for_each(|hardware_event| observer.on_hardware_event(hardware_event));
            }
            if observer.wants_stop() {
                break StopReason::Watchpoint;
            }
            if self.clock() >= until {
                break StopReason::Time;
            }
            self.cycle = self.board.wait_for_bus(self.cycle);
            self.board.plan_run(self.cycle, until);
            let deadline = self.board.deadline();
            if deadline <= self.cycle {
                continue;
            }
            if self.cpu.jam.is_some() {
                self.cycle = deadline;
                continue;
            }
            if self.board.state.start_up.is_checking() {
                self.run_start_up_instruction(observer);
            } else if !idle_loop::skip(&mut self.cpu, &mut self.cycle, &mut self.board, observer) {
                self.run_cpu(deadline, observer);
            }
            if let Some(last) = self.cycle.0.checked_sub(1) {
                self.board.run_pending_dma(Cycle(last));
            }
            if self.cpu.jam.is_some() {
                observer.on_hardware_event(HardwareEvent::Jam);
            }
        };
        (self.board).record_irq(Cycle(self.cycle.0.saturating_sub(1)), 0);
        self.board.maria.run_to(self.clock());
        stop
    }

    fn run_cpu(&mut self, deadline: Cycle, observer: &mut impl Observer) {
        let Self { cpu, board, cycle } = self;
        *cycle = match board.state.is_paged {
            true => bus::run_cpu::<true>(cpu, board, *cycle, deadline, observer),
            false => bus::run_cpu::<false>(cpu, board, *cycle, deadline, observer),
        };
    }

    #[cold]
    fn run_start_up_instruction(&mut self, observer: &mut impl Observer) {
        let (before, start) = (self.cpu, self.cycle);
        let opcode = self.board.memory.read(before.pc);
        self.run_cpu(Cycle(start.0 + 1), observer);
        // A breakpoint ends the run before the instruction.
        if self.cycle > start {
            let BoardState {
                start_up,
                hardware_events,
                ..
            } = &mut self.board.state;
            start_up.check_instruction(
                opcode,
                [&before, &self.cpu],
                self.cycle.0 - start.0,
                hardware_events,
            );
        }
    }
}

impl Machine for Atari7800 {
    fn clone_boxed(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn snapshot(&self) -> Snapshot {
        let board = &self.board;
        Snapshot::new(Box::new(State {
            cpu: self.cpu,
            cycle: self.cycle,
            board: board.state.clone(),
            maria: board.maria.snapshot(),
            ram: board
                .ram_ranges()
                .map(|range| SavedMemory::new(&board.memory.flat[range])),
        }))
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let (state, board) = (snapshot.state::<State>(), &mut self.board);
        (self.cpu, self.cycle) = (state.cpu, state.cycle);
        board.state.clone_from(&state.board);
        board.maria.restore(&state.maria);
        for (range, memory) in board.ram_ranges().into_iter().zip(&state.ram) {
            memory.restore(&mut board.memory.flat[range]);
        }
        board.state.cartridge.map_selection(&mut board.memory);
    }

    fn hash_state(&self, mut hasher: &mut dyn Hasher) {
        self.cpu.hash(&mut hasher);
        self.board.hash_state(self.cycle, &mut hasher);
    }

    fn now(&self) -> Cycles {
        Cycles(self.clock().0 / CLOCKS_PER_CPU_CYCLE)
    }

    fn run(&mut self, until: Cycles, watchpoints: Option<&mut WatchpointTable>) -> StopReason {
        match watchpoints {
            Some(watchpoints) => self.advance(until, watchpoints),
            None => self.advance(until, &mut ()),
        }
    }

    fn cpu(&self) -> Cpu {
        Cpu::Mos6502(self.cpu)
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        if let Cpu::Mos6502(cpu) = cpu {
            if cpu.pc != self.cpu.pc {
                self.board.state.start_up.suspend(self.cpu.pc);
            }
            self.cpu = cpu;
        }
    }

    fn peek(&self, address: u16) -> u8 {
        self.board.peek(self.cycle, address)
    }

    fn poke(&mut self, address: u16, value: u8) {
        self.board.poke(self.cycle, address, value);
    }

    fn region(&self, address: u16, access: Access) -> Region {
        self.board.region(address, access)
    }

    fn translate(&self, address: u16, access: Access) -> PhysicalAddress {
        let Board { memory, state, .. } = &self.board;
        match self.region(address, access) {
            Region::Rom => locate_in_cartridge(state.cartridge.translate(address, memory)),
            region => region.to_physical(address),
        }
    }

    fn list_mappings(&self, address: u16) -> Vec<PhysicalAddress> {
        match self.board.state.cartridge.list_banks(address) {
            banks if banks.is_empty() => vec![self.translate(address, Access::Read)],
            banks => banks,
        }
    }

    fn peek_physical(&self, physical: PhysicalAddress) -> Option<u8> {
        if physical.memory == MemoryKind::Cartridge {
            return self.board.memory.rom.get(physical.offset as usize).copied();
        }
        let address = u16::try_from(physical.offset).ok()?;
        let [_, cartridge_ram @ ..] = self.board.ram_ranges();
        let is_ram = self.translate(address, Access::Read) == physical
            || (cartridge_ram.iter()).any(|range| range.contains(&address.into()));
        (physical.memory == MemoryKind::Ram && is_ram)
            .then(|| self.board.memory.flat[usize::from(address)])
    }

    fn find_unmodelled_fetch(&self, address: u16) -> Option<&'static str> {
        match map::chip(address) {
            map::Chip::Tia | map::Chip::Maria | map::Chip::Riot => Some("code in a chip register"),
            map::Chip::RiotRam => Some("code in RIOT RAM"),
            map::Chip::Ram => None,
            map::Chip::Slot => (self.board.state.pokeys.find(address, Access::Read))
                .map(|_| "code in a chip register"),
        }
    }

    fn is_slow_address(&self, address: u16) -> bool {
        map::chip(address).is_slow()
    }

    fn list_dma_control_addresses(&self) -> Vec<u16> {
        let mut addresses = Vec::new();
        let (cartridge, memory) = (&self.board.state.cartridge, &self.board.memory);
        (self.board.maria).visit_display_lists(&View::<true, MARIA>(memory), &mut |address| {
            addresses.push(cartridge.find_write_address(address))
        });
        addresses
    }

    fn set_key(&mut self, key: Key, pressed: bool) {
        self.board.set_key(key, pressed);
    }

    fn disable_rendering(&mut self) {
        self.board.maria.disable_rendering();
    }

    fn frames(&self) -> u64 {
        self.board.maria.frames()
    }

    fn frame_end(&self) -> Option<Cycles> {
        Some(Cycles(
            self.board
                .maria
                .frame_end()
                .0
                .div_ceil(CLOCKS_PER_CPU_CYCLE),
        ))
    }

    fn framebuffer(&self) -> Option<Framebuffer<'_>> {
        Some(Framebuffer {
            pixels: self.board.maria.pixels(),
            width: maria::WIDTH,
            display: Rectangle {
                x: maria::LEFT_BORDER,
                y: 0,
                width: maria::DISPLAY_WIDTH,
                height: self.board.maria.standard().visible_lines().into(),
            },
            palette: &maria::PALETTE,
        })
    }

    fn beam(&self) -> Option<Beam> {
        let maria::Beam { line, column } = self.board.maria.standard().beam(self.clock());
        Some(Beam { line, column })
    }

    fn list_sound_chips(&self) -> Vec<SoundChipState> {
        let state = &self.board.state;
        let pokeys = state
            .pokeys
            .iter()
            .zip(board::POKEY_CHIPS)
            .map(|(socket, chip)| {
                SoundChipState::new(
                    chip,
                    (0..16).map(|address| socket.chip.last_written(address)),
                )
            });
        pokeys
            .chain([SoundChipState::new(SoundChip::Tia, state.sound)])
            .collect()
    }

    fn sound_log(&mut self) -> Option<&mut SoundLog> {
        Some(&mut self.board.sound_log)
    }

    fn state_variables(&self) -> Vec<StateVariable> {
        state_variables::of(&self.board, self.cycle)
    }
}
