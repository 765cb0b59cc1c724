//! The chips around the CPU, and the cycles that they take from it.

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::Range;

use beamcheck_maria::{CLOCKS_PER_CPU_CYCLE, Clock, Maria, register};
use beamcheck_mos6502::{Cycle, InterruptLines};
use beamcheck_pokey::register::{SKCTL, STIMER};

use super::cartridge::Cartridge;
use super::controls::Controls;
use super::loader::LoadedCartridge;
use super::map::{CONSOLE_DEVICES_END, Chip, MIRROR, RIOT_MIRROR, chip, is_mirrored};
use super::memory::{MARIA, Memory, View};
use super::pokeys::Pokeys;
use super::riot::{Riot, Tick};
use super::start_up::StartUp;
use crate::sound::{SoundChip, SoundLog};
use crate::{Access, HardwareEvent, Key, Region};

/// What an access to the TIA or the RIOT takes beyond an ordinary cycle.
const SLOW_CLOCKS: u64 = 2;
pub const POKEY_CHIPS: [SoundChip; 2] = [SoundChip::Pokey, SoundChip::Pokey2];
const POKEY_PORTS: &str = "POKEY's potentiometer, keyboard or serial port";
const CONSOLE_RAM_END: usize = 0x2800;
/// The TIA's registers AUDC0 to AUDV1.
const FIRST_SOUND_REGISTER: u16 = 0x15;

/// Time is counted here in the CPU's own [`Cycle`]s, which do not advance while MARIA halts it. A
/// halt is applied only when it could be observed: see [`Board::run_pending_dma`].
#[derive(Clone)]
pub struct Board {
    pub memory: Memory,
    pub maria: Maria,
    pub state: BoardState,
    pub sound_log: SoundLog,
}

/// The board without its memory and MARIA.
#[derive(Clone)]
pub struct BoardState {
    pub cartridge: Cartridge,
    pub pokeys: Pokeys,
    /// No device answers a read from here up.
    pub devices_end: u16,
    /// Whether reads need the page tables or `devices_end`.
    pub is_paged: bool,
    pub controls: Controls,
    pub sound: [u8; 6],
    pub lines: InterruptLines,
    /// Those that have not been reported yet.
    pub hardware_events: Vec<HardwareEvent>,
    pub start_up: StartUp,
    /// CTRL selects a test mode of DMA, and that has not been reported.
    is_in_test_mode: bool,
    riot: Riot,
    halted_cycles: u64,
    slow_cycles: u64,
    /// The first cycle after the last halt or slow access. No earlier one can be timed any more.
    sync_cycle: Cycle,
    /// Whether it follows a slow access, whose second extra clock falls within it.
    after_slow: bool,
    /// When a write to WSYNC lets the CPU go on.
    wsync_end: Option<Clock>,
    /// When the present run is to end.
    pub until: Clock,
    /// MSTAT, which stays the same until the deadline. Programs spend most of their time reading it.
    pub status: u8,
    status_changes: Clock,
}

impl Board {
    pub fn new(loaded: LoadedCartridge) -> Self {
        let LoadedCartridge {
            cartridge,
            memory,
            header,
            has_reset_vector,
            ..
        } = loaded;
        let peripherals = header.missing_peripherals.iter();
        let pokeys = Pokeys::new(&header.pokeys, &cartridge.rom_range);
        let devices_end = pokeys.find_read_end().max(CONSOLE_DEVICES_END);
        let state = BoardState {
            is_paged: cartridge.is_paged() || devices_end > CONSOLE_DEVICES_END,
            cartridge,
            pokeys,
            devices_end,
            controls: Controls::new(header.joysticks),
            sound: [0; 6],
            lines: InterruptLines::default(),
            hardware_events: peripherals
                .map(|&feature| HardwareEvent::Unmodelled { feature })
                .collect(),
            start_up: StartUp::new(has_reset_vector),
            is_in_test_mode: false,
            riot: Riot::new(),
            halted_cycles: 0,
            slow_cycles: 0,
            sync_cycle: Cycle(0),
            after_slow: false,
            wsync_end: None,
            until: Clock(0),
            status: 0,
            status_changes: Clock(0),
        };
        Self {
            memory,
            maria: Maria::new(header.standard()),
            sound_log: SoundLog::default(),
            state,
        }
    }

    /// The bytes of flat memory that hold RAM: the console's, and each bank of the cartridge's.
    pub fn ram_ranges(&self) -> [Range<usize>; 3] {
        let [first, second] = self.state.cartridge.list_ram_ranges();
        [0..CONSOLE_RAM_END, first, second]
    }

    /// Hashes the state in `cycle`, with times relative to it.
    pub fn hash_state(&self, cycle: Cycle, hasher: &mut impl Hasher) {
        self.ram_ranges()
            .map(|range| &self.memory.flat[range])
            .hash(hasher);
        let follows_slow_access = self.state.after_slow && cycle == self.state.sync_cycle;
        let wsync_delay = self
            .state
            .wsync_end
            .map(|time| time.0.wrapping_sub(self.clock(cycle).0));
        (
            follows_slow_access,
            wsync_delay,
            self.state.cartridge.selection,
            self.state.sound,
        )
            .hash(hasher);
        (&self.state.controls, &self.state.start_up).hash(hasher);
        self.maria.hash_state(hasher);
        self.state.riot.hash_state(self.tick(cycle), hasher);
        (self.state.pokeys).hash_state(self.tick(cycle), hasher);
        self.state.lines.hash_relative(cycle, hasher);
    }

    pub fn set_key(&mut self, key: Key, pressed: bool) {
        self.state.controls.set(key, pressed);
        self.state.riot.detect_edge(self.state.controls.ports());
    }

    fn report_unmodelled(&mut self, feature: &'static str) {
        self.state
            .hardware_events
            .push(HardwareEvent::Unmodelled { feature });
    }

    fn tick(&self, cycle: Cycle) -> Tick {
        Tick(cycle.0 + self.state.halted_cycles)
    }

    /// When `cycle` starts, unless a halt or a slow access is still to come before it.
    #[inline]
    pub fn clock(&self, cycle: Cycle) -> Clock {
        let early = u64::from(self.state.after_slow && cycle == self.state.sync_cycle);
        Clock(
            self.tick(cycle).0 * CLOCKS_PER_CPU_CYCLE + self.state.slow_cycles * SLOW_CLOCKS
                - early,
        )
    }

    /// The first cycle that starts at or after `time`, on the same terms.
    #[inline]
    pub fn cycle_at(&self, time: Clock) -> Cycle {
        if time <= self.clock(self.state.sync_cycle) {
            return self.state.sync_cycle;
        }
        let next = Cycle(self.state.sync_cycle.0 + 1);
        Cycle(
            next.0
                + time
                    .0
                    .saturating_sub(self.clock(next).0)
                    .div_ceil(CLOCKS_PER_CPU_CYCLE),
        )
    }

    /// Prepares a run from `cycle` that ends at `until`, or before MSTAT changes.
    #[inline]
    pub fn plan_run(&mut self, cycle: Cycle, until: Clock) {
        let now = self.clock(cycle);
        if now >= self.state.status_changes {
            (self.state.status, self.state.status_changes) = self.maria.status(now);
        }
        if self.state.is_in_test_mode && self.state.status == 0 {
            self.state.is_in_test_mode = false;
            self.report_unmodelled("a test mode of MARIA's DMA (bit 6 of CTRL clear)");
        }
        // A run is one instruction at least, whose data access is then past the deadline.
        let last_safe = (self.state.status_changes.0 - 2 * CLOCKS_PER_CPU_CYCLE).max(now.0 + 1);
        self.state.until = until.min(Clock(last_safe));
        if self.state.pokeys.next_irq.is_some() {
            self.plan_irq(cycle);
        }
    }

    /// Ends the run that starts in `cycle` where IRQ falls.
    #[inline(never)]
    fn plan_irq(&mut self, cycle: Cycle) {
        self.record_irq(cycle, 0);
        if let Some(fall) = self.state.pokeys.next_irq {
            let time = self.clock(Cycle(fall.0 - self.state.halted_cycles));
            self.state.until = self.state.until.min(time);
        }
    }

    /// Records a fall of IRQ that is due by `cycle`, before which a halt of `halt_length` cycles is
    /// about to be applied.
    #[inline]
    pub fn record_irq(&mut self, cycle: Cycle, halt_length: u64) {
        if let Some(fall) = self.state.pokeys.next_irq
            && fall.0 <= self.tick(cycle).0 + halt_length
        {
            let fall = Cycle(fall.0 - self.state.halted_cycles).min(cycle);
            self.state.lines.set_irq(fall, true);
            self.state.pokeys.next_irq = None;
        }
    }

    /// The cycle at which the CPU's free run must end.
    #[inline]
    pub fn deadline(&self) -> Cycle {
        match (self.state.wsync_end, self.maria.next_dma()) {
            (Some(_), _) => Cycle(0),
            (None, dma) => {
                self.cycle_at(dma.map_or(self.state.until, |dma| dma.min(self.state.until)))
            }
        }
    }

    /// Applies each DMA halt that is due before `cycle`. A memory read cannot observe one, so only
    /// writes, device accesses and the end of a run need this.
    #[inline]
    pub fn run_pending_dma(&mut self, cycle: Cycle) {
        while let Some(dma) = self
            .maria
            .next_dma()
            .filter(|&dma| dma <= self.clock(cycle))
        {
            self.halt(self.cycle_at(dma));
        }
    }

    #[inline(never)]
    fn halt(&mut self, before: Cycle) {
        let time = self.clock(before);
        let dma = match self.state.is_paged {
            true => self.maria.dma(time, &View::<true, MARIA>(&self.memory)),
            false => self.maria.dma(time, &View::<false, MARIA>(&self.memory)),
        };
        if let Some(line) = dma.overrun {
            self.state
                .hardware_events
                .push(HardwareEvent::DmaOverrun { line });
        }
        self.record_irq(before, dma.cpu_cycles.into());
        self.state.halted_cycles += u64::from(dma.cpu_cycles);
        (self.state.sync_cycle, self.state.after_slow) = (before, false);
        if dma.interrupt {
            self.state.lines.set_nmi(Cycle(before.0 + 1), true);
            self.state.lines.set_nmi(Cycle(before.0 + 3), false);
        }
    }

    /// The cycle in which an opcode fetch that begins in `cycle` takes place, given halts and WSYNC.
    #[inline(always)]
    pub fn wait_for_bus(&mut self, cycle: Cycle) -> Cycle {
        self.run_pending_dma(cycle);
        let Some(wsync_end) = self.state.wsync_end.take() else {
            return cycle;
        };
        while let Some(dma) = self.maria.next_dma().filter(|&dma| dma < wsync_end) {
            self.halt(self.cycle_at(dma));
        }
        let ready = self.cycle_at(wsync_end).max(cycle);
        self.state.lines.record_stall(cycle, ready);
        ready
    }

    /// Starts an access in `cycle`, and returns the cycle at whose start it ends.
    #[inline(always)]
    fn access(&mut self, cycle: Cycle, address: u16) -> Cycle {
        self.run_pending_dma(cycle);
        if chip(address).is_slow() {
            self.state.slow_cycles += 1;
            (self.state.sync_cycle, self.state.after_slow) = (Cycle(cycle.0 + 1), true);
        }
        Cycle(cycle.0 + 1)
    }

    /// The CPU's read in `cycle`, and the deadline after it.
    #[inline(never)]
    pub fn read<const IS_DUMMY: bool>(&mut self, cycle: Cycle, address: u16) -> (u8, Cycle) {
        let end = self.access(cycle, address);
        let value = match chip(address) {
            Chip::Slot if !IS_DUMMY => self.read_slot(end, address),
            _ => self.peek(end, address),
        };
        if chip(address) == Chip::Riot {
            self.state.riot.after_read(self.tick(end), address);
        }
        (value, self.deadline())
    }

    /// The tick of an access that ends as `end` starts.
    fn get_access_tick(&self, end: Cycle) -> Tick {
        Tick(self.tick(end).0.saturating_sub(1))
    }

    #[inline(never)]
    fn read_slot(&mut self, end: Cycle, address: u16) -> u8 {
        let Some(index) = self.state.pokeys.find(address, Access::Read) else {
            return self.memory.read(address);
        };
        let time = self.get_access_tick(end);
        (self.state.pokeys.read(index, time, address)).unwrap_or_else(|| {
            self.report_unmodelled(POKEY_PORTS);
            self.state.until = Clock(0);
            self.peek(end, address)
        })
    }

    #[inline(never)]
    fn peek_slot(&self, end: Cycle, address: u16) -> u8 {
        match self.state.pokeys.find(address, Access::Read) {
            Some(index) => (self.state.pokeys).peek(index, self.get_access_tick(end), address),
            None => self.memory.read(address),
        }
    }

    /// The CPU's write in `cycle`. Returns the deadline after it.
    #[inline(never)]
    pub fn write(&mut self, cycle: Cycle, address: u16, value: u8) -> Cycle {
        let end = self.access(cycle, address);
        match (chip(address), address as u8) {
            (Chip::Tia, register) => self.check_tia_write(register, value),
            (Chip::Maria, register::CTRL) => self.check_control_write(self.clock(end), value),
            (Chip::Maria, register::WSYNC) => {
                self.state.wsync_end = Some(self.maria.wsync_release(self.clock(end)))
            }
            _ => {}
        }
        self.poke(end, address, value);
        self.deadline()
    }

    /// Ends the run at a hardware event, so that it is reported at this instruction.
    fn check_tia_write(&mut self, register: u8, value: u8) {
        const VBLANK: u8 = 0x01;
        const WSYNC: u8 = 0x02;
        let earlier_count = self.state.hardware_events.len();
        match register {
            _ if self.state.start_up.write_inptctrl(
                register,
                value,
                &mut self.state.hardware_events,
            ) => {}
            VBLANK if value & 0xC0 != 0 => {
                self.report_unmodelled("the TIA's input latches or paddle dump")
            }
            WSYNC => self.report_unmodelled("the TIA's own WSYNC"),
            _ => {}
        }
        if self.state.hardware_events.len() > earlier_count {
            self.state.until = Clock(0);
        }
    }

    fn check_control_write(&mut self, time: Clock, value: u8) {
        const DMA_MODE: u8 = 0x60;
        const DMA_ON: u8 = 0x40;
        self.state.is_in_test_mode = value & DMA_ON == 0;
        let is_halt_starting = self.maria.next_dma().is_some_and(|dma| dma <= time);
        if value & DMA_MODE != DMA_ON && is_halt_starting {
            self.report_unmodelled(
                "a write that turns DMA off in the cycle in which a halt begins",
            );
            self.state.until = Clock(0);
        }
    }

    /// What a read that ends as `cycle` starts would give.
    #[inline(always)]
    pub fn peek(&self, cycle: Cycle, address: u16) -> u8 {
        match chip(address) {
            Chip::Tia => self.read_tia(address),
            Chip::Maria => self.maria.read(self.clock(cycle), address as u8),
            Chip::Riot => {
                self.state
                    .riot
                    .peek(self.tick(cycle), address, self.state.controls.ports())
            }
            Chip::Slot if address < self.state.devices_end => self.peek_slot(cycle, address),
            _ => self.memory.read(address),
        }
    }

    /// The TIA drives two data lines. The rest keep the last byte of the address, as a rule.
    fn read_tia(&self, address: u16) -> u8 {
        let [high, low] = address.to_be_bytes();
        let level = match usize::from(low & 0x0F) {
            register @ 0x08..=0x0D => self
                .state
                .controls
                .input(register - 0x08, self.state.riot.port_b()),
            _ => false,
        };
        u8::from(level) << 7 | if high == 0 { low } else { high }
    }

    /// A write that ends as `cycle` starts.
    pub fn poke(&mut self, cycle: Cycle, address: u16, value: u8) {
        match chip(address) {
            Chip::Ram => self.memory.write_ram(address, value),
            Chip::Maria => self.maria.write(self.clock(cycle), address as u8, value),
            Chip::Riot => {
                self.state.riot.write(self.tick(cycle), address, value);
                self.state.riot.detect_edge(self.state.controls.ports());
            }
            Chip::Tia => self.write_tia_sound(cycle, address, value),
            Chip::RiotRam => {
                self.memory.flat[usize::from(address)] = value;
                self.memory.flat[usize::from(address ^ RIOT_MIRROR)] = value;
            }
            Chip::Slot => self.write_slot(cycle, address, value),
        }
    }

    /// Takes every write to the TIA, and keeps those to its sound registers.
    fn write_tia_sound(&mut self, end: Cycle, address: u16, value: u8) {
        let index = (address & 0x1F).wrapping_sub(FIRST_SOUND_REGISTER);
        if let Some(register) = self.state.sound.get_mut(usize::from(index)) {
            // Only the frequencies have five bits.
            *register = value & if index / 2 == 1 { 0x1F } else { 0x0F };
            let value = *register;
            self.log_sound(end, SoundChip::Tia, index as u8, value);
        }
    }

    #[inline(always)]
    fn log_sound(&mut self, end: Cycle, chip: SoundChip, register: u8, value: u8) {
        if self.sound_log.is_enabled {
            let time = self.clock(end).0 / beamcheck_maria::CLOCKS_PER_CPU_CYCLE;
            self.sound_log.record(time, chip, register, value);
        }
    }

    #[inline(never)]
    fn write_slot(&mut self, end: Cycle, address: u16, value: u8) {
        match self.state.pokeys.find(address, Access::Write) {
            Some(index) => self.write_pokey(end, index, address, value),
            None => (self.state.cartridge).write(address, value, &mut self.memory),
        }
    }

    /// Takes every write to the POKEY `index`. It ends as `end` starts.
    #[inline(never)]
    fn write_pokey(&mut self, end: Cycle, index: usize, address: u16, value: u8) {
        self.record_irq(Cycle(end.0.saturating_sub(1)), 0);
        if let register @ (..=STIMER | SKCTL) = address as u8 & 0x0F {
            self.log_sound(end, POKEY_CHIPS[index], register, value);
        }
        let time = self.get_access_tick(end);
        if let Some(is_irq_low) = self.state.pokeys.write(index, time, address, value) {
            self.state.lines.set_irq(end, is_irq_low);
            self.state.until = Clock(0);
        }
        // Programs clear all 16 registers, so only a byte that could be data is reported.
        if address as u8 & 0x0F == beamcheck_pokey::register::SEROUT && value != 0 {
            self.report_unmodelled(POKEY_PORTS);
            self.state.until = Clock(0);
        }
    }

    pub fn region(&self, address: u16, access: Access) -> Region {
        match chip(address) {
            Chip::Tia | Chip::Maria | Chip::Riot => Region::Device,
            Chip::Ram if is_mirrored(address) => Region::Ram(address & !MIRROR),
            Chip::Ram => Region::Ram(address),
            Chip::RiotRam => Region::Ram(address & !RIOT_MIRROR),
            Chip::Slot if self.state.pokeys.find(address, access).is_some() => Region::Device,
            Chip::Slot => self.state.cartridge.region(address, access, &self.memory),
        }
    }
}
