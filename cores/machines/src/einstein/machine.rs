//! The run loop, and the [`Machine`] interface.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::hash::Hasher;

use beamcheck_tms9918::{self as tms9918, DroppedSprite};

use super::bus::{Bus, run_cpu};
use super::clock::{to_cpu, to_video};
use super::devices::{ROM_PORT, VIDEO};
use super::poll_counter::PollCounter;
use super::state::Einstein;
use super::text;
use crate::sound::{SoundChip, SoundChipState, SoundLog};
use crate::state_variable::{StateVariables, numbered};
use crate::time::Countdown;
use crate::{
    Access, Beam, Cpu, Cycles, Framebuffer, HardwareEvent, Key, Machine, MemoryKind, Observed,
    Observer, PhysicalAddress, Rectangle, Region, Snapshot, StateVariable, StopReason,
    WatchpointTable,
};

/// In video register 0.
const EXTERNAL_VIDEO: u8 = 0x01;

impl Einstein {
    fn run_loop(&mut self, until: Cycles, observer: &mut impl Observer) -> StopReason {
        loop {
            self.process_pending_events(observer);
            let may_be_idle = core::mem::take(&mut self.devices.may_be_idle);
            let trap_result = self.handle_trap();
            self.report_hardware_events(observer);
            if observer.wants_stop() {
                return StopReason::Watchpoint;
            }
            if let Err(stop) = trap_result {
                return stop;
            }
            if self.now >= until {
                return StopReason::Time;
            }
            let mut deadline = until.min(self.frame_end);
            // The CPU samples INT as the last T-state of an instruction starts.
            let sampled = Cycles(self.now.0.saturating_sub(1));
            let is_int_asserted = self.devices.peripherals.ctc.is_interrupt_asserted(sampled);
            deadline = if is_int_asserted && self.cpu.iff1 {
                self.now + Cycles(1)
            } else {
                deadline.min(Cycles(
                    self.devices
                        .peripherals
                        .ctc
                        .next_request()
                        .0
                        .saturating_add(1),
                ))
            };
            let is_interrupted = is_int_asserted && self.cpu.accepts_interrupt();
            if is_interrupted {
                self.interrupt_call();
            } else if let Some(end) = self.firmware_busy_until() {
                self.now = deadline.min(end);
                continue;
            }
            if may_be_idle {
                self.skip_idle_loop(deadline, observer);
            } else {
                self.devices.poll_counter = PollCounter::default();
            }
            // Looking for one costs a few percent, which only a search is likely to regain.
            if !self.devices.vdp.is_rendering() && !is_interrupted && !self.cpu.halted {
                deadline = deadline.min(self.skip_delay_loop(deadline, observer));
            }
            let bus: Bus<'_> = Bus {
                memory: &mut self.memory,
                devices: &mut self.devices,
                clock: Countdown::new(self.now, deadline),
            };
            if is_int_asserted && self.cpu.accepts_interrupt() {
                let mut observed = Observed { bus, observer };
                self.cpu.interrupt(&mut observed);
                self.now = observed.bus.clock.now();
            } else if self.cpu.halted {
                let fetches = (deadline - self.now).0.div_ceil(4);
                self.cpu.skip_idle_fetches(fetches);
                self.now += Cycles(4 * fetches);
            } else {
                self.now = run_cpu(&mut self.cpu, bus, observer);
            }
        }
    }

    fn report_hardware_events(&mut self, observer: &mut impl Observer) {
        let devices = &mut *self.devices;
        devices.exit_requested = false;
        for hardware_event in [devices.lost_write.take(), devices.hardware_event.take()]
            .into_iter()
            .flatten()
        {
            observer.on_hardware_event(hardware_event);
        }
    }

    /// Applies a pending ROM switch, and handles the end of a frame.
    fn process_pending_events(&mut self, observer: &mut impl Observer) {
        let devices = &mut *self.devices;
        if core::mem::take(&mut devices.rom_toggled) {
            self.memory.toggle_rom();
        }
        if self.now >= self.frame_end {
            devices.vdp.run_to(to_video(self.now));
            self.frame_end = to_cpu(devices.vdp.frame_end());
            devices.hardware_event.start_frame();
            if devices.vdp.registers()[0] & EXTERNAL_VIDEO != 0 {
                devices.report_unmodelled("the video chip's external video input");
            }
            while let Some(DroppedSprite { sprite, line }) = devices.vdp.take_dropped_sprite() {
                observer.on_hardware_event(HardwareEvent::SpriteDropped { line, sprite });
            }
        }
    }
}

impl Machine for Einstein {
    fn clone_boxed(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::new(Box::new(self.save_state()))
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        self.restore_state(snapshot.state());
    }

    fn hash_state(&self, mut hasher: &mut dyn Hasher) {
        self.hash_relative(&mut hasher);
    }

    fn now(&self) -> Cycles {
        self.now
    }

    fn run(&mut self, until: Cycles, watch: Option<&mut WatchpointTable>) -> StopReason {
        let stop = match watch {
            Some(watch) => self.run_loop(until, watch),
            None => self.run_loop(until, &mut ()),
        };
        self.devices.vdp.run_to(to_video(self.now));
        stop
    }

    fn cpu(&self) -> Cpu {
        Cpu::Z80(self.cpu)
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        if let Cpu::Z80(cpu) = cpu {
            if cpu.pc != self.cpu.pc {
                self.suspend_call();
            }
            self.cpu = cpu;
        }
    }

    fn peek(&self, address: u16) -> u8 {
        self.memory.read(address)
    }

    fn peek_variable(&self, address: u16) -> u8 {
        self.memory.read_ram(address)
    }

    fn poke(&mut self, address: u16, value: u8) {
        self.memory.write(address, value);
    }

    fn region(&self, address: u16, access: Access) -> Region {
        match access {
            Access::Read if self.is_trap(address) => Region::HleFirmware,
            Access::Read if self.memory.rom_covers(address) => Region::Rom,
            _ => Region::Ram(address),
        }
    }

    fn list_mappings(&self, address: u16) -> Vec<PhysicalAddress> {
        [MemoryKind::Ram, MemoryKind::Firmware]
            .map(|memory| PhysicalAddress::new(memory, address))
            .into_iter()
            .filter(|&mapping| self.peek_physical(mapping).is_some())
            .collect()
    }

    fn peek_physical(&self, address: PhysicalAddress) -> Option<u8> {
        let offset = u16::try_from(address.offset).ok()?;
        match address.memory {
            MemoryKind::Ram => Some(self.memory.read_ram(offset)),
            MemoryKind::Firmware => self.memory.read_rom(offset),
            _ => None,
        }
    }

    fn lacks_firmware_data(&self, address: u16) -> bool {
        self.lacks_data(address)
    }

    fn port_changes_map(&self, port: u16) -> bool {
        port as u8 == ROM_PORT
    }

    fn can_wake(&self) -> bool {
        self.firmware_busy_until().is_some()
            || self.cpu.iff1 && self.devices.peripherals.ctc.will_interrupt()
    }

    fn set_key(&mut self, key: Key, pressed: bool) {
        self.devices.peripherals.keyboard.set(key, pressed);
    }

    fn disable_rendering(&mut self) {
        self.devices.vdp.disable_rendering();
    }

    fn frames(&self) -> u64 {
        self.devices.vdp.frames()
    }

    fn frame_end(&self) -> Option<Cycles> {
        Some(self.frame_end)
    }

    fn framebuffer(&self) -> Option<Framebuffer<'_>> {
        Some(Framebuffer {
            pixels: self.devices.vdp.pixels(),
            width: tms9918::WIDTH,
            display: Rectangle {
                x: tms9918::LEFT_BORDER,
                y: VIDEO.top_border(),
                width: tms9918::DISPLAY_WIDTH,
                height: tms9918::DISPLAY_HEIGHT,
            },
            palette: &tms9918::PALETTE,
        })
    }

    /// Line 0 is the first of the display, and column 0 starts the horizontal sync.
    fn beam(&self) -> Option<Beam> {
        let line = u64::from(tms9918::LINE);
        let frame = line * u64::from(VIDEO.lines());
        let time = (to_video(self.now).0 + frame - VIDEO.display_start().0) % frame;
        Some(Beam {
            line: (time / line) as u16,
            column: (time % line) as u16,
        })
    }

    fn list_sound_chips(&self) -> Vec<SoundChipState> {
        Vec::from([SoundChipState::of_ay(
            SoundChip::Psg,
            &self.devices.peripherals.psg,
        )])
    }

    fn sound_log(&mut self) -> Option<&mut SoundLog> {
        Some(&mut self.devices.sound_log)
    }

    fn state_variables(&self) -> Vec<StateVariable> {
        let (vdp, psg) = (&self.devices.vdp, &self.devices.peripherals.psg);
        let vdp_names = numbered!("vdp.r", [0, 1, 2, 3, 4, 5, 6, 7], "");
        let psg_names = numbered!(
            "psg.r",
            [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
            ""
        );
        StateVariables::default()
            .each(vdp_names, vdp.registers())
            .each(psg_names, psg.registers())
            .one("vdp.status", vdp.status())
            .one("vdp.address", vdp.address())
            .into_vec()
    }

    fn video_memory(&self) -> &[u8] {
        self.devices.vdp.vram()
    }

    fn screen_text(&self) -> String {
        text::read(&self.devices.vdp, &self.boot_font)
    }
}
