//! The command interpreter of an Am29F040B, the 512K flash chip of which an EasyFlash has two.
//!
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/C64/carts/ef-eapi>

use core::hash::{Hash, Hasher};

use super::rom::{BLOCK_SIZE, ERASED, Rom};
use crate::c64::unmodelled::Feature;

/// The manufacturer's and the device's codes.
const IDENTIFIERS: [u8; 2] = [0x01, 0xA4];
// Typical durations. Real chips vary.
const PROGRAM_CYCLES: u64 = 7;
const SECTOR_ERASE_CYCLES: u64 = 1_000_000;
/// A sector is 64K, and the two chips' blocks alternate.
const SECTOR_SPAN: usize = 16;
const CHIP_SPAN: usize = 128;
/// The status bit that changes with each read.
const TOGGLE: u8 = 0x40;
const ERASE_STARTED: u8 = 0x08;

/// The command that the next writes continue.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Command {
    #[default]
    None,
    Identify,
    Program,
    Erase,
}

#[derive(Clone, Copy, Default)]
pub struct Flash {
    command: Command,
    /// How many of the two writes that precede each command have been made.
    unlock_count: u8,
    /// When the operation in progress ends, and the status byte that reads give until then.
    operation: Option<(u64, u8)>,
}

impl Flash {
    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        let operation = (self.find_operation(now)).map(|(end, status)| (end - now, status));
        (self.command, self.unlock_count, operation).hash(hasher);
    }

    fn find_operation(&self, time: u64) -> Option<(u64, u8)> {
        self.operation.filter(|&(end, _)| time < end)
    }

    /// Whether reads are known to give the stored bytes.
    pub fn is_readable(&self) -> bool {
        self.operation.is_none() && self.command != Command::Identify
    }

    /// What a read gives instead of the stored byte, if anything.
    pub fn peek(&self, time: u64, address: u16) -> Option<u8> {
        let identifier = IDENTIFIERS.get(usize::from(address & 3)).unwrap_or(&0);
        (self.find_operation(time).map(|(_, status)| status))
            .or((self.command == Command::Identify).then_some(*identifier))
    }

    pub fn record_read(&mut self, time: u64) {
        self.operation = (self.find_operation(time)).map(|(end, status)| (end, status ^ TOGGLE));
    }

    /// Applies a write to `address`, at which the block `block_index` of `rom` is mapped.
    pub fn write(
        &mut self,
        time: u64,
        rom: &mut Rom,
        block_index: usize,
        address: u16,
        value: u8,
    ) -> Result<(), Feature> {
        if self.find_operation(time).is_some() {
            // The chip ignores it, unless it adds a sector to an erasure or suspends one.
            return match value {
                0x30 | 0xB0 => Err(Feature::BusyFlash),
                _ => Ok(()),
            };
        }
        let Self {
            command,
            unlock_count,
            ..
        } = core::mem::take(self);
        let mut erase = |span: usize| {
            let first = block_index / span * span + block_index % 2;
            for index in (first..first + span).step_by(2) {
                rom.modify_block(index).fill(ERASED);
            }
            let duration = SECTOR_ERASE_CYCLES * (span / SECTOR_SPAN) as u64;
            Some((time + duration, ERASE_STARTED))
        };
        match (command, unlock_count, address & 0x7FF, value) {
            (Command::Program, ..) => {
                let byte = &mut rom.modify_block(block_index)[usize::from(address) % BLOCK_SIZE];
                *byte &= value;
                self.operation = Some((time + PROGRAM_CYCLES, !value & 0x80));
            }
            (_, 0, 0x555, 0xAA) | (_, 1, 0x2AA, 0x55) => {
                (self.command, self.unlock_count) = (command, unlock_count + 1);
            }
            (Command::Erase, 2, 0x555, 0x10) => self.operation = erase(CHIP_SPAN),
            (Command::Erase, 2, _, 0x30) => self.operation = erase(SECTOR_SPAN),
            (Command::Erase, ..) => {}
            (_, 2, 0x555, 0x80) => self.command = Command::Erase,
            (_, 2, 0x555, 0x90) => self.command = Command::Identify,
            (_, 2, 0x555, 0xA0) => self.command = Command::Program,
            _ => {}
        }
        Ok(())
    }
}
