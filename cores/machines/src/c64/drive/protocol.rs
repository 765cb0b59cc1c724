//! The commands that address a device and its channels.

use alloc::vec::Vec;

use super::disk::Disk;
use super::dos::{COMMAND_CHANNEL, Dos};
use super::status::Status;
use crate::Fault;

pub const DEVICE: u8 = 8;

// Commands, which are sent with ATN. The first two add a device, and the last three a channel.
pub const LISTEN: u8 = 0x20;
pub const TALK: u8 = 0x40;
pub const UNLISTEN: u8 = 0x3F;
pub const UNTALK: u8 = 0x5F;
pub const DATA: u8 = 0x60;
pub const CLOSE: u8 = 0xE0;
pub const OPEN: u8 = 0xF0;

/// The DOS has a buffer of 58 bytes.
const MAX_TEXT_LENGTH: usize = 58;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Idle,
    Listener,
    Talker,
}

#[derive(Clone, Hash)]
pub struct Drive {
    dos: Dos,
    role: Role,
    channel: u8,
    /// The name or command that is being received.
    text: Option<Vec<u8>>,
    /// Whether it has sent a byte with EOI since it was told to talk.
    has_sent_last_byte: bool,
}

impl Drive {
    /// `is_used` means that the program was loaded from `disk`, which cleared the start-up message.
    pub fn new(disk: Disk, is_used: bool) -> Self {
        Self {
            dos: Dos::new(disk, if is_used { Status::Ok } else { Status::Version }),
            role: Role::Idle,
            channel: 0,
            text: None,
            has_sent_last_byte: false,
        }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// Handles a byte sent with ATN. Returns `false` if it addresses another device.
    pub fn receive_command(&mut self, command: u8) -> Result<bool, Fault> {
        if let Some(text) = self.text.take() {
            self.dos.open(self.channel, &text)?;
        }
        if command < DATA {
            self.has_sent_last_byte = false;
            self.role = match (command & 0xE0, command & 0x1F) {
                (LISTEN, DEVICE) => Role::Listener,
                (TALK, DEVICE) => Role::Talker,
                _ => Role::Idle,
            };
            return Ok(self.role != Role::Idle || matches!(command, UNLISTEN | UNTALK));
        }
        self.channel = command & 0x0F;
        match command & 0xF0 {
            _ if self.role != Role::Listener => {}
            CLOSE => self.dos.close(self.channel),
            OPEN => self.text = Some(Vec::new()),
            _ => {}
        }
        Ok(true)
    }

    pub fn receive_byte(&mut self, byte: u8) {
        if self.text.is_none() && self.channel != COMMAND_CHANNEL {
            return self.dos.write_byte(self.channel, byte);
        }
        let text = self.text.get_or_insert_default();
        if text.len() < MAX_TEXT_LENGTH {
            text.push(byte);
        }
    }

    /// The next byte, and whether it is sent with EOI.
    pub fn peek_byte(&self) -> Option<(u8, bool)> {
        (self.dos.peek_byte(self.channel))
            .filter(|_| self.role == Role::Talker && !self.has_sent_last_byte)
    }

    pub fn send_byte(&mut self) -> Option<(u8, bool)> {
        (_, self.has_sent_last_byte) = self.peek_byte()?;
        self.dos.read_byte(self.channel)
    }
}
