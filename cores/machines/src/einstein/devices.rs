//! The I/O devices. The high byte of a port's address is not decoded.
//! <https://github.com/mamedev/mame/blob/7e4e7320/src/mame/tatung/einstein.cpp>

use core::hash::{Hash, Hasher};

use beamcheck_ay::Ay;
use beamcheck_tms9918::{Variant, Vdp, VdpState};

use super::clock::{to_cpu, to_video};
use super::ctc::Ctc;
use super::keyboard::Keyboard;
use super::poll_counter::PollCounter;
use super::psg;
use crate::event_slot::EventSlot;
use crate::snapshot::SavedMemory;
use crate::sound::{SoundChip, SoundLog};
use crate::{Cycles, HardwareEvent, VramTiming};

pub const VIDEO: Variant = Variant::Tms9129;
pub const VIDEO_DATA: u8 = 0x08;
pub const VIDEO_CONTROL: u8 = 0x09;
/// Any read or write pages the ROM in or out.
/// <https://github.com/mamedev/mame/blob/7e4e7320/src/mame/tatung/einstein.cpp>
pub const ROM_PORT: u8 = 0x24;

#[inline(always)]
fn is_data_port(port: u8) -> bool {
    port & 0xF9 == 0x08
}

#[inline(always)]
pub fn is_status_port(port: u8) -> bool {
    port & 0xF9 == 0x09
}

/// The devices other than the VDP.
#[derive(Clone)]
pub struct Peripherals {
    pub ctc: Ctc,
    pub psg: Ay,
    pub keyboard: Keyboard,
    analogue_channel: u8,
}

/// The part of [`Devices`] that lasts between runs.
pub struct DeviceState {
    vdp: VdpState,
    pub vram: SavedMemory,
    peripherals: Peripherals,
    last_vram_write: Cycles,
    hardware_event: EventSlot,
}

#[derive(Clone)]
pub struct Devices {
    pub vdp: Vdp,
    pub peripherals: Peripherals,
    last_vram_write: Cycles,
    /// Ends the CPU's run after this instruction, so that the run loop can process its effects.
    pub exit_requested: bool,
    pub rom_toggled: bool,
    pub poll_counter: PollCounter,
    /// The last instruction may be part of an idle loop that polls the frame flag.
    pub may_be_idle: bool,
    pub sound_log: SoundLog,
    pub lost_write: Option<HardwareEvent>,
    pub hardware_event: EventSlot,
}

impl Devices {
    pub fn new(timing: VramTiming) -> Self {
        let timing = match timing {
            VramTiming::Real => beamcheck_tms9918::VramTiming::Real,
            VramTiming::Ideal => beamcheck_tms9918::VramTiming::Ideal,
        };
        Self {
            vdp: Vdp::new(VIDEO, timing),
            peripherals: Peripherals {
                ctc: Ctc::new(),
                psg: Ay::default(),
                keyboard: Keyboard::default(),
                analogue_channel: 0,
            },
            last_vram_write: Cycles(0),
            exit_requested: false,
            rom_toggled: false,
            poll_counter: PollCounter::default(),
            may_be_idle: false,
            sound_log: SoundLog::default(),
            lost_write: None,
            hardware_event: EventSlot::default(),
        }
    }

    /// The run loop has cleared the other fields by the time that it returns, except `poll_counter`, which
    /// affects only speed.
    pub fn snapshot(&self) -> DeviceState {
        DeviceState {
            vdp: self.vdp.snapshot_without_vram(),
            vram: SavedMemory::new(self.vdp.vram()),
            peripherals: self.peripherals.clone(),
            last_vram_write: self.last_vram_write,
            hardware_event: self.hardware_event,
        }
    }

    pub fn restore(&mut self, state: &DeviceState) {
        (self.vdp).restore_with(&state.vdp, |vram| state.vram.restore(vram));
        self.peripherals.clone_from(&state.peripherals);
        (self.last_vram_write, self.hardware_event) = (state.last_vram_write, state.hardware_event);
        self.poll_counter = PollCounter::default();
    }

    /// Hashes the state, with times relative to `now`.
    pub fn hash_relative(&self, now: Cycles, hasher: &mut impl Hasher) {
        let Peripherals {
            ctc,
            psg,
            keyboard,
            analogue_channel,
        } = &self.peripherals;
        self.vdp.hash_state(hasher);
        ctc.hash_relative(now, hasher);
        (
            psg,
            keyboard,
            analogue_channel,
            self.hardware_event.is_pending(),
        )
            .hash(hasher);
    }

    #[inline(never)]
    pub fn input(&mut self, now: Cycles, port: u8) -> u8 {
        if is_status_port(port) {
            if self.poll_counter.count(now) {
                (self.may_be_idle, self.exit_requested) = (true, true);
            }
            self.vdp.read_status(to_video(now))
        } else {
            self.other_input(now, port)
        }
    }

    #[inline(never)]
    fn other_input(&mut self, now: Cycles, port: u8) -> u8 {
        self.check_device(port);
        match port {
            0x02 | 0x06 => psg::read_register(&self.peripherals.psg, self.peripherals.keyboard),
            0x08..=0x0F => {
                let value = self.vdp.read_data(to_video(now));
                self.check_lost_write(now);
                value
            }
            // A serial port that is ready to send and never receives.
            0x10..=0x17 => (port & 1) * 0x05,
            // A disk controller that is idle.
            0x18..=0x1F => 0,
            0x20 => self.peripherals.keyboard.buttons(),
            0x28..=0x2F => self.peripherals.ctc.read(now, usize::from(port & 3)),
            0x38..=0x3F => self
                .peripherals
                .keyboard
                .analogue(self.peripherals.analogue_channel),
            _ => {
                self.strobe(now, port);
                0xFF
            }
        }
    }

    /// The fast path for a sequential VRAM write. Returns false, with no effect, for any other output.
    #[inline(always)]
    pub fn try_fast_output(&mut self, now: Cycles, port: u8, value: u8) -> bool {
        let is_done = is_data_port(port) && self.vdp.try_fast_write(to_video(now), value);
        if is_done {
            self.last_vram_write = now;
        }
        is_done
    }

    #[inline(never)]
    pub fn output(&mut self, now: Cycles, port: u8, value: u8) {
        match port {
            0x02 | 0x06 => self.peripherals.psg.select(value),
            0x03 | 0x07 => {
                self.peripherals.psg.write(value);
                self.sound_log
                    .record_ay(now, SoundChip::Psg, &self.peripherals.psg);
            }
            _ if is_data_port(port) => {
                self.vdp.write_data(to_video(now), value);
                self.check_lost_write(now);
                self.last_vram_write = now;
            }
            0x08..=0x0F => {
                self.vdp.write_control(to_video(now), value);
                self.check_lost_write(now);
            }
            0x28..=0x2F => {
                self.peripherals
                    .ctc
                    .write(now, usize::from(port & 3), value);
                self.exit_requested = true;
            }
            0x38..=0x3F => self.peripherals.analogue_channel = value,
            // Bit 0 masks the interrupt.
            0x20 | 0x21 | 0x25 if value & 1 == 0 => self.report_unmodelled(match port {
                0x20 => "the keyboard's interrupt",
                0x21 => "the joystick converter's interrupt",
                _ => "the fire button's interrupt",
            }),
            _ => {
                self.check_device(port);
                self.strobe(now, port);
            }
        }
    }

    pub fn report_unmodelled(&mut self, feature: &'static str) {
        self.hardware_event.raise_unmodelled(feature);
        self.exit_requested |= self.hardware_event.is_pending();
    }

    /// Reports an access to a chip that every Einstein has, and the model lacks.
    fn check_device(&mut self, port: u8) {
        self.report_unmodelled(match port {
            0x10..=0x17 => "the serial port",
            0x18..=0x1F => "the disk controller",
            0x30..=0x37 => "the PIO (the printer and user ports)",
            _ => return,
        });
    }

    /// Handles the ports that a read or a write triggers alike.
    fn strobe(&mut self, now: Cycles, port: u8) {
        match port {
            0x00 | 0x01 | 0x04 | 0x05 => {
                let old = core::mem::take(&mut self.peripherals.psg);
                self.sound_log.record_ay_reset(now, SoundChip::Psg, &old);
            }
            ROM_PORT => (self.rom_toggled, self.exit_requested) = (true, true),
            _ => {}
        }
    }

    #[inline(always)]
    fn check_lost_write(&mut self, now: Cycles) {
        if let Some(lost) = self.vdp.take_lost_write() {
            core::hint::cold_path();
            self.exit_requested = true;
            self.lost_write = Some(HardwareEvent::VramWriteLost {
                gap: now - self.last_vram_write,
                needed: to_cpu(lost.needed),
            });
        }
    }
}
