//! The serial bus, and the drive's side of its handshake.
//!
//! The drive's state changes only when the computer changes a line. In between, the drive's outputs
//! are a function of the time since then, so it never needs to catch up.
//!
//! Source: the KERNAL's side, at $ED09-$EEBA in <https://github.com/mist64/c64ref/tree/d9e288a/src/c64disasm>

use alloc::boxed::Box;
use core::hash::{Hash, Hasher};

use super::disk::Disk;
use super::protocol::{Drive, Role};
use crate::Fault;

// The bits of the second CIA's port A that pull a line low.
pub const ATN: u8 = 0x08;
pub const CLOCK: u8 = 0x10;
pub const DATA_LINE: u8 = 0x20;

/// How long the drive holds each level: enough for the KERNAL to see it despite a bad line.
const PULSE_CYCLES: u64 = 80;
const PAUSE_CYCLES: u64 = 2 * PULSE_CYCLES;
/// A talker that waits for this long signals EOI, the last byte.
const EOI_TIMEOUT: u64 = 256;
/// A pulse with the clock low, and then one with it high, for each bit.
const BYTE_CYCLES: u64 = 16 * PULSE_CYCLES;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Idle,
    /// It has answered ATN, and waits for the computer to pull the clock.
    Attention,
    /// As a listener, it holds the data line until the talker releases the clock.
    AwaitingTalker,
    /// It has released the data line. It acknowledges a timeout with a pulse.
    AwaitingBits,
    Receiving {
        byte: u8,
        bit_count: u8,
    },
    /// It acknowledges a command for another device, and then leaves the bus.
    Leaving,
    /// It becomes the talker when the computer releases the clock.
    Turnaround,
    /// As the talker, it pulls the clock for a moment, and then waits for the data line to rise.
    AwaitingListener,
    /// It withholds its last byte until the computer has pulled the data line.
    SignallingEoi {
        byte: u8,
    },
    /// The computer has yet to release the data line again.
    AcknowledgedEoi {
        byte: u8,
    },
    Sending {
        byte: u8,
    },
}

#[derive(Clone)]
struct Connection {
    drive: Drive,
    phase: Phase,
    phase_start: u64,
    /// The lines that the computer pulls.
    computer_lines: u8,
}

#[derive(Clone, Default)]
pub struct SerialBus {
    connection: Option<Box<Connection>>,
    /// The bytes that have been exchanged. The time that a real drive needs is not modelled.
    pub transfer_count: usize,
}

impl SerialBus {
    /// `is_used` means that the program was loaded from `disk`.
    pub fn attach(&mut self, disk: Disk, is_used: bool) {
        self.connection = Some(Box::new(Connection {
            drive: Drive::new(disk, is_used),
            phase: Phase::Idle,
            phase_start: 0,
            computer_lines: 0,
        }));
    }

    pub fn has_drive(&self) -> bool {
        self.connection.is_some()
    }

    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        if let Some(it) = &self.connection {
            let elapsed = now.saturating_sub(it.phase_start).min(2 * BYTE_CYCLES);
            let elapsed = (it.phase != Phase::Idle).then_some(elapsed);
            (&it.drive, it.phase, elapsed, it.computer_lines).hash(hasher);
        }
    }

    /// The lines that the drive pulls at `time`.
    #[inline]
    pub fn get_drive_lines(&self, time: u64) -> u8 {
        (self.connection.as_ref()).map_or(0, |connection| connection.get_drive_lines(time))
    }

    /// Responds to the second CIA's port A having the value `port` from `time` on.
    #[inline]
    pub fn set_port(&mut self, time: u64, port: u8) -> Result<(), Fault> {
        if let Some(connection) = &mut self.connection {
            let is_transfer = connection.set_lines(time, port & (ATN | CLOCK | DATA_LINE))?;
            self.transfer_count += usize::from(is_transfer);
        }
        Ok(())
    }

    /// Gives the drive a byte without the handshake. Returns `false` if no device is listening.
    pub fn send_whole_byte(&mut self, byte: u8) -> Result<bool, Fault> {
        let is_listening =
            |it: &&mut Connection| matches!(it.phase, Phase::Attention | Phase::AwaitingTalker);
        let Some(connection) = self.connection.as_deref_mut().filter(is_listening) else {
            return Ok(false);
        };
        connection.phase = match connection.deliver(byte)? {
            Phase::Leaving => Phase::Idle,
            phase => phase,
        };
        self.transfer_count += 1;
        Ok(true)
    }

    /// Takes a byte from the drive without the handshake, and tells whether it is the last.
    pub fn receive_whole_byte(&mut self) -> Option<(u8, bool)> {
        let transfer = self.connection.as_mut()?.drive.send_byte()?;
        self.transfer_count += 1;
        Some(transfer)
    }
}

impl Connection {
    #[inline(never)]
    fn get_drive_lines(&self, time: u64) -> u8 {
        let elapsed = time.saturating_sub(self.phase_start);
        match (self.phase, elapsed) {
            (Phase::Attention | Phase::AwaitingTalker, _) | (Phase::Leaving, ..PAUSE_CYCLES) => {
                DATA_LINE
            }
            (Phase::AwaitingBits, EOI_TIMEOUT..) if elapsed < EOI_TIMEOUT + PULSE_CYCLES => {
                DATA_LINE
            }
            (Phase::AwaitingListener, ..PAUSE_CYCLES) | (Phase::Sending { .. }, BYTE_CYCLES..) => {
                CLOCK
            }
            (Phase::Sending { byte }, _) => {
                let pulse = elapsed / PULSE_CYCLES;
                let data = if byte >> (pulse / 2) & 1 == 0 {
                    DATA_LINE
                } else {
                    0
                };
                data | if pulse.is_multiple_of(2) { CLOCK } else { 0 }
            }
            _ => 0,
        }
    }

    /// Returns whether a byte was exchanged.
    #[inline(never)]
    fn set_lines(&mut self, time: u64, lines: u8) -> Result<bool, Fault> {
        let changed_lines = core::mem::replace(&mut self.computer_lines, lines) ^ lines;
        let [has_attention, has_clock, has_data] =
            [ATN, CLOCK, DATA_LINE].map(|it| lines & it != 0);
        let mut is_transfer = false;
        let phase = match self.phase {
            _ if changed_lines & ATN != 0 => match (has_attention, self.drive.role()) {
                (true, _) if has_clock => Phase::AwaitingTalker,
                (true, _) => Phase::Attention,
                (false, Role::Idle) => Phase::Idle,
                (false, Role::Listener) => Phase::AwaitingTalker,
                (false, Role::Talker) if has_clock => Phase::Turnaround,
                (false, Role::Talker) => Phase::AwaitingListener,
            },
            Phase::Attention if has_clock => Phase::AwaitingTalker,
            Phase::AwaitingTalker if !has_clock => Phase::AwaitingBits,
            Phase::AwaitingBits if has_clock => Phase::Receiving {
                byte: 0,
                bit_count: 0,
            },
            Phase::Receiving { byte, bit_count: 8 } if has_clock => {
                is_transfer = true;
                self.deliver(byte)?
            }
            Phase::Receiving { byte, bit_count } if changed_lines & CLOCK != 0 && !has_clock => {
                Phase::Receiving {
                    byte: byte >> 1 | u8::from(!has_data) << 7,
                    bit_count: bit_count + 1,
                }
            }
            Phase::Turnaround if !has_clock => Phase::AwaitingListener,
            Phase::AwaitingListener if !has_data => match self.drive.peek_byte() {
                Some((byte, false)) => Phase::Sending { byte },
                Some((byte, true)) => Phase::SignallingEoi { byte },
                None => Phase::Idle,
            },
            Phase::SignallingEoi { byte } if has_data => Phase::AcknowledgedEoi { byte },
            Phase::AcknowledgedEoi { byte } if !has_data => Phase::Sending { byte },
            // A byte that ATN or the listener cuts short is sent again later.
            Phase::Sending { .. } if has_data => {
                is_transfer = time.saturating_sub(self.phase_start) >= BYTE_CYCLES
                    && self.drive.send_byte().is_some();
                Phase::AwaitingListener
            }
            _ => return Ok(false),
        };
        (self.phase, self.phase_start) = (phase, time);
        Ok(is_transfer)
    }

    /// Hands the drive a byte that it has received, and returns the next phase.
    fn deliver(&mut self, byte: u8) -> Result<Phase, Fault> {
        if self.computer_lines & ATN == 0 {
            self.drive.receive_byte(byte);
        } else if !self.drive.receive_command(byte)? {
            return Ok(Phase::Leaving);
        }
        Ok(Phase::AwaitingTalker)
    }
}
