//! What the snapshot formats have in common.

use alloc::format;
use alloc::vec::Vec;

use beamcheck_ula::Variant;
use beamcheck_z80::{InterruptMode, Z80};

use crate::LoadError;
use crate::spectrum::board::Peripherals;
use crate::spectrum::memory::{Page, Paging};
use crate::spectrum::reader::Truncated;

pub struct SnapshotFile {
    pub variant: Variant,
    pub cpu: Z80,
    /// The last byte written to the ULA.
    pub latch: u8,
    pub paging: Paging,
    /// The RAM, and any ROM that it was saved with.
    pub pages: Vec<(Page, Vec<u8>)>,
    /// T-states since the interrupt, if the file says.
    pub t_state: Option<i32>,
    pub is_issue_2: bool,
    pub has_late_timing: bool,
    /// Whether it says that an Interface 1's ROM is paged in, although PC is in RAM.
    pub has_interface_rom_paged: bool,
    pub peripherals: Peripherals,
}

impl SnapshotFile {
    /// One with no pages yet, and with the memory map of a 48K.
    pub(super) fn new(variant: Variant, cpu: Z80, latch: u8) -> Self {
        Self {
            variant,
            cpu,
            latch,
            paging: Paging::LOCKED,
            pages: Vec::new(),
            t_state: None,
            is_issue_2: false,
            has_late_timing: false,
            has_interface_rom_paged: false,
            peripherals: Peripherals::default(),
        }
    }

    /// Replaces any earlier contents of `page`.
    pub(super) fn set_page(&mut self, page: Page, bytes: Vec<u8>) {
        self.pages.retain(|&(other, _)| other != page);
        self.pages.push((page, bytes));
    }

    pub(super) fn require_all_ram(self) -> Result<Self, LoadError> {
        let is_present = |page: &Page| self.pages.iter().any(|(other, _)| other == page);
        match Page::list_ram(self.variant).iter().all(is_present) {
            true => Ok(self),
            false => Err(create_malformed_error("a page of RAM is missing")),
        }
    }
}

impl From<Truncated> for LoadError {
    fn from(_: Truncated) -> Self {
        create_malformed_error("it is truncated")
    }
}

pub fn create_malformed_error(cause: &str) -> LoadError {
    LoadError::unsupported(format!("the snapshot is malformed: {cause}"))
}

pub fn create_wrong_model_error(name: &str) -> LoadError {
    LoadError::unsupported(format!(
        "this snapshot is for the {name}; only the Spectrum 48K, 128K and +2 are modelled"
    ))
}

pub fn word(bytes: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([bytes[offset], bytes[offset + 1]])
}

/// The formats give no meaning to mode 3, so it is accepted only while interrupts are disabled.
pub fn decode_interrupt_mode(bits: u8, is_enabled: bool) -> Result<InterruptMode, LoadError> {
    match bits & 3 {
        0 => Ok(InterruptMode::Zero),
        1 => Ok(InterruptMode::One),
        2 => Ok(InterruptMode::Two),
        _ if is_enabled => Err(create_malformed_error("there is no interrupt mode 3")),
        _ => Ok(InterruptMode::One),
    }
}
