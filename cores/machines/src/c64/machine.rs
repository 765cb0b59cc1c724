//! The C64 as a [`Machine`].

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use beamcheck_mos6502::Mos6502;
use beamcheck_vic2 as vic2;

use super::board::{Board, BoardSnapshot};
use super::kernal::{self, HleFirmware};
use super::{bus, clock, idle_loop, state_variables, text};
use crate::snapshot::{self, SavedMemory};
use crate::sound::{SoundChipState, SoundLog};
use crate::{
    Access, Beam, Cpu, Cycles, Framebuffer, HardwareEvent, Key, Machine, Observer, PhysicalAddress,
    Rectangle, Region, Snapshot, StateVariable, StopReason, WatchpointTable,
};

#[derive(Clone)]
pub struct C64 {
    pub cpu: Mos6502,
    pub board: Box<Board>,
    /// `None` with the real ROMs.
    pub hle_firmware: Option<HleFirmware>,
    /// The board's time when the program started.
    pub start: u64,
}

struct C64Snapshot {
    cpu: Mos6502,
    board: BoardSnapshot,
    hle_firmware: Option<HleFirmware>,
}

impl snapshot::SavedState for C64Snapshot {
    fn visit_memories(&mut self, visit: &mut dyn FnMut(&mut SavedMemory)) {
        visit(&mut self.board.map.ram);
    }
}

impl C64 {
    fn advance(&mut self, until: Cycles, observer: &mut impl Observer) -> StopReason {
        let until = self.start.saturating_add(until.0);
        let stop = loop {
            if observer.wants_stop() {
                break StopReason::Watchpoint;
            }
            let limit = match self.board.state.scheduled_stop {
                Some((time, stop)) if time <= self.board.state.now => break stop,
                _ if self.board.state.now >= until => break StopReason::Time,
                Some((time, _)) => until.min(time),
                None => until,
            };
            let was_jammed = self.cpu.jam.is_some();
            self.board.schedule(limit);
            // Looking for one costs a few percent, which only a search is likely to regain.
            if !self.board.vic.is_rendering() {
                idle_loop::skip(&self.cpu, &mut self.board, observer);
            }
            bus::run_cpu(&mut self.cpu, &mut self.board, observer);
            if let Some(address) = self.cpu.jammed_at().filter(|_| !was_jammed) {
                self.handle_jam(address, observer);
            }
            self.report_incidents(observer);
        };
        self.board.catch_up();
        stop
    }

    fn handle_jam(&mut self, address: u16, observer: &mut dyn Observer) {
        match &mut self.hle_firmware {
            Some(hle_firmware) if hle_firmware.owns_trap(address, &self.board) => {
                hle_firmware.handle_trap(address, &mut self.cpu, &mut self.board, observer);
            }
            None if kernal::is_tape_trap(address, &self.board) => {
                kernal::serve_tape_load(&mut self.cpu, &mut self.board, observer);
            }
            _ => observer.on_hardware_event(HardwareEvent::Jam),
        }
    }

    fn report_incidents(&mut self, observer: &mut impl Observer) {
        while let Some(feature) = self.board.state.reports.take_description() {
            observer.on_hardware_event(HardwareEvent::Unmodelled { feature });
        }
        if core::mem::take(&mut self.board.state.has_reset_port)
            && let Some(address) = kernal::find_unhandled_break(&self.cpu, &self.board)
        {
            observer.on_hardware_event(HardwareEvent::UnhandledBreak { address });
        }
    }
}

impl Machine for C64 {
    fn clone_boxed(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::new(Box::new(C64Snapshot {
            cpu: self.cpu,
            board: self.board.snapshot(),
            hle_firmware: self.hle_firmware.clone(),
        }))
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let snapshot: &C64Snapshot = snapshot.state();
        self.cpu = snapshot.cpu;
        self.board.restore(&snapshot.board);
        self.hle_firmware.clone_from(&snapshot.hle_firmware);
    }

    fn hash_state(&self, mut hasher: &mut dyn Hasher) {
        (self.cpu, &self.hle_firmware).hash(&mut hasher);
        self.board.hash_state(&mut hasher);
    }

    fn now(&self) -> Cycles {
        Cycles(self.board.state.now - self.start)
    }

    fn run(&mut self, until: Cycles, watch: Option<&mut WatchpointTable>) -> StopReason {
        match watch {
            Some(watch) => self.advance(until, watch),
            None => self.advance(until, &mut ()),
        }
    }

    fn cpu(&self) -> Cpu {
        Cpu::Mos6502(self.cpu)
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        if let Cpu::Mos6502(cpu) = cpu {
            if cpu.pc != self.cpu.pc {
                self.board.state.scheduled_stop = None;
            }
            self.cpu = cpu;
        }
    }

    fn peek(&self, address: u16) -> u8 {
        self.board.peek(address)
    }

    fn poke(&mut self, address: u16, value: u8) {
        self.board.poke(address, value);
    }

    fn region(&self, address: u16, access: Access) -> Region {
        self.board.map.region(address, access)
    }

    fn list_mappings(&self, address: u16) -> Vec<PhysicalAddress> {
        self.board.map.list_mappings(address)
    }

    fn translate(&self, address: u16, access: Access) -> PhysicalAddress {
        self.board.map.translate(address, access)
    }

    fn peek_physical(&self, address: PhysicalAddress) -> Option<u8> {
        self.board.map.peek_physical(address)
    }

    fn lacks_firmware_data(&self, address: u16) -> bool {
        (self.hle_firmware.as_ref())
            .is_some_and(|hle_firmware| hle_firmware.lacks_data(address, &self.board))
    }

    fn is_in_firmware_delay(&self) -> bool {
        let pc = self.cpu.pc;
        kernal::is_delay_code(pc) && self.region(pc, Access::Read) == Region::HleFirmware
    }

    fn count_untimed_loads(&self) -> usize {
        let state = &self.board.state;
        state.serial_bus.transfer_count + state.tape.as_ref().map_or(0, |tape| tape.load_count)
    }

    fn enable_debug_cartridge(&mut self) {
        self.board.state.has_debug_cartridge = true;
    }

    fn is_latch(&self, address: u16) -> bool {
        // The others hold the raster line, the light pen, interrupt flags or collisions.
        let is_vic_latch = (0xD000..0xD400).contains(&address)
            && !matches!(address & 0x3F, 0x11..=0x14 | 0x19 | 0x1E | 0x1F);
        address < 2 || is_vic_latch && self.region(address, Access::Read) == Region::Device
    }

    fn set_key(&mut self, key: Key, pressed: bool) {
        self.board.set_key(key, pressed);
    }

    fn cycles_per_second(&self) -> Option<u32> {
        Some(clock::get_frequencies(self.board.vic.standard()).cycles_per_second)
    }

    fn disable_rendering(&mut self) {
        self.board.vic.disable_rendering();
    }

    fn frames(&self) -> u64 {
        let frame_cycles = self.board.frame_cycles();
        self.board.state.now / frame_cycles - self.start / frame_cycles
    }

    fn frame_end(&self) -> Option<Cycles> {
        Some(Cycles(self.board.frame_end() - self.start))
    }

    fn framebuffer(&self) -> Option<Framebuffer<'_>> {
        Some(Framebuffer {
            pixels: self.board.vic.pixels(),
            width: vic2::WIDTH,
            display: Rectangle {
                x: vic2::DISPLAY_LEFT,
                y: self.board.vic.standard().display_top(),
                width: 320,
                height: 200,
            },
            palette: &vic2::PALETTE,
        })
    }

    fn beam(&self) -> Option<Beam> {
        Some(self.board.beam())
    }

    fn list_sound_chips(&self) -> Vec<SoundChipState> {
        Vec::from([self.board.state.sid.to_sound_state()])
    }

    fn sound_log(&mut self) -> Option<&mut SoundLog> {
        self.board.sound_log.origin = self.start;
        Some(&mut self.board.sound_log)
    }

    fn state_variables(&self) -> Vec<StateVariable> {
        state_variables::list_state_variables(&self.board)
    }

    fn screen_text(&self) -> String {
        text::read_screen_text(
            &self.board.state.video_log,
            &self.board.map,
            self.board.state.now,
        )
    }
}
