//! The machine, and the loop that runs it.

use alloc::boxed::Box;
use alloc::string::String;
use core::hash::{Hash, Hasher};

use super::bus::{run_mos6502, run_z80};
use super::{Ram, bdos};
use crate::snapshot::{self, SavedMemory};
use crate::time::Countdown;
use crate::{
    Access, Cpu, Cycles, HardwareEvent, Machine, Observer, Region, Snapshot, StopReason,
    WatchpointTable,
};

#[derive(Clone)]
pub struct BareMachine {
    pub cpu: Cpu,
    pub ram: Box<Ram>,
    pub now: Cycles,
    /// The console output, if the machine has CP/M.
    pub console: Option<String>,
}

struct SavedState {
    cpu: Cpu,
    ram: SavedMemory,
    now: Cycles,
    console: Option<String>,
}

impl snapshot::SavedState for SavedState {
    fn visit_memories(&mut self, visit: &mut dyn FnMut(&mut SavedMemory)) {
        visit(&mut self.ram);
    }
}

impl BareMachine {
    fn advance(&mut self, until: Cycles, observer: &mut impl Observer) -> StopReason {
        loop {
            let call_result = match (&mut self.cpu, &mut self.console) {
                (Cpu::Z80(cpu), Some(console))
                    if cpu.halted && bdos::SYSTEM.contains(&cpu.pc.wrapping_sub(1)) =>
                {
                    bdos::handle_call(cpu, &self.ram, console, observer)
                }
                _ => Ok(()),
            };
            if observer.wants_stop() {
                return StopReason::Watchpoint;
            }
            if let Err(stop) = call_result {
                return stop;
            }
            if self.now >= until {
                return StopReason::Time;
            }
            let clock = Countdown::new(self.now, until);
            match &mut self.cpu {
                Cpu::Z80(cpu) if cpu.halted => {
                    let fetches = (until - self.now).0.div_ceil(4);
                    cpu.skip_idle_fetches(fetches);
                    self.now += Cycles(4 * fetches);
                }
                Cpu::Z80(cpu) => self.now = run_z80(cpu, &mut self.ram, clock, observer),
                Cpu::Mos6502(cpu) if cpu.jam.is_some() => self.now = until,
                Cpu::Mos6502(cpu) => {
                    self.now = run_mos6502(cpu, &mut self.ram, clock, observer);
                    if cpu.jam.is_some() {
                        observer.on_hardware_event(HardwareEvent::Jam);
                    }
                }
            }
        }
    }
}

impl Machine for BareMachine {
    fn clone_boxed(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::new(Box::new(SavedState {
            cpu: self.cpu,
            ram: SavedMemory::new(&*self.ram),
            now: self.now,
            console: self.console.clone(),
        }))
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let SavedState {
            cpu,
            ram,
            now,
            console,
        } = snapshot.state();
        (self.cpu, self.now) = (*cpu, *now);
        ram.restore(&mut *self.ram);
        self.console.clone_from(console);
    }

    fn hash_state(&self, mut hasher: &mut dyn Hasher) {
        (&self.cpu, &self.ram, &self.console).hash(&mut hasher);
    }

    fn now(&self) -> Cycles {
        self.now
    }

    fn run(&mut self, until: Cycles, watch: Option<&mut WatchpointTable>) -> StopReason {
        match watch {
            Some(watch) => self.advance(until, watch),
            None => self.advance(until, &mut ()),
        }
    }

    fn cpu(&self) -> Cpu {
        self.cpu
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        if cpu.kind() == self.cpu.kind() {
            self.cpu = cpu;
        }
    }

    fn peek(&self, address: u16) -> u8 {
        self.ram[usize::from(address)]
    }

    fn poke(&mut self, address: u16, value: u8) {
        self.ram[usize::from(address)] = value;
    }

    fn region(&self, address: u16, _: Access) -> Region {
        Region::Ram(address)
    }

    fn lacks_firmware_data(&self, address: u16) -> bool {
        self.console.is_some() && bdos::lacks_data(address)
    }

    fn screen_text(&self) -> String {
        self.console.clone().unwrap_or_default()
    }
}
