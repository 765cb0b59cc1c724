//! Keeps checks from reading firmware or another bank in place of the byte that they name.

use beamcheck_machines::{Access, Machine, Region, Register};

use crate::expression::{Environment, StatePhase};
use crate::program::{MappedAddress, is_paged_ram};
use crate::{Error, Program, Result};

/// Why a read does not give the byte that a check means.
#[derive(Clone, Copy)]
enum Obstruction {
    /// A firmware ROM is mapped over RAM that the program owns.
    RomOverRam,
    /// The HLE firmware lacks the real ROM's byte.
    MissingData,
    /// The check names this label, whose bank is unknown or not mapped.
    OtherBank(MappedAddress),
}

impl Obstruction {
    fn find(
        address: u16,
        program: &Program,
        machine: &dyn Machine,
        rom_labels: &[MappedAddress],
    ) -> Option<Self> {
        let is_rom = matches!(
            machine.region(address, Access::Read),
            Region::Rom | Region::HleFirmware
        );
        if !is_rom && (rom_labels.is_empty() || !is_paged_ram(machine, address)) {
            return None;
        }
        // A read is taken to be relative to the nearest label at or below it.
        let labels = || rom_labels.iter().filter(|label| label.cpu() <= address);
        let nearest = labels().map(|label| label.cpu()).max();
        if let Some(&label) = labels()
            .find(|&&label| Some(label.cpu()) == nearest && !program.is_mapped(machine, label))
        {
            return Some(Self::OtherBank(label));
        }
        let is_named = || (program.symbols().iter()).any(|(_, value)| value == i64::from(address));
        match machine.region(address, Access::Write) {
            _ if !is_rom => None,
            Region::Ram(_) if program.contains_address(address) || is_named() => {
                Some(Self::RomOverRam)
            }
            _ => machine
                .lacks_firmware_data(address)
                .then_some(Self::MissingData),
        }
    }

    fn to_error(self, address: u16, program: &Program) -> Error {
        let address = match self {
            Self::OtherBank(label) => program.symbolize(label.wrapping_add(address - label.cpu())),
            _ => program.symbolize(MappedAddress::any_bank(address)),
        };
        match self {
            Self::OtherBank(label) if label.physical().is_none() => Error::new(format!(
                "cannot check {address}: the bank of its label is unknown"
            ))
            .help("add the assembler's listing to `symbols`, or write the address as a number"),
            Self::OtherBank(_) => {
                Error::new(format!("cannot check {address}: its bank is not mapped"))
                    .help("check it after an `until` at which the program has that bank mapped")
            }
            Self::RomOverRam => Error::new(format!(
                "cannot check {address}: a firmware ROM is mapped over that RAM now"
            ))
            .help("check it after an `until` at which the program has the RAM mapped in"),
            Self::MissingData => Error::new(format!(
                "cannot check {address}: the HLE firmware lacks that ROM byte"
            ))
            .help("give the real firmware with `--rom`, or `rom` in a scenario"),
        }
    }
}

/// Fails if firmware hides or lacks the byte at `address`.
pub(crate) fn require_visible(
    address: u16,
    program: &Program,
    machine: &dyn Machine,
) -> Result<()> {
    Obstruction::find(address, program, machine, &[])
        .map_or(Ok(()), |cause| Err(cause.to_error(address, program)))
}

/// A machine that records the first read of a byte that is not visible.
pub(crate) struct CheckedReads<'a> {
    program: &'a Program,
    machine: &'a dyn Machine,
    rom_labels: &'a [MappedAddress],
    obstruction: Option<(u16, Obstruction)>,
}

impl<'a> CheckedReads<'a> {
    pub fn new(
        program: &'a Program,
        machine: &'a dyn Machine,
        rom_labels: &'a [MappedAddress],
    ) -> Self {
        Self {
            program,
            machine,
            rom_labels,
            obstruction: None,
        }
    }

    pub fn is_visible(&self) -> bool {
        self.obstruction.is_none()
    }

    /// Fails unless every byte that was read is visible.
    pub fn finish(self) -> Result<()> {
        self.obstruction.map_or(Ok(()), |(address, cause)| {
            Err(cause.to_error(address, self.program))
        })
    }
}

impl Environment for CheckedReads<'_> {
    fn byte(&mut self, address: u16, phase: StatePhase) -> u8 {
        let find = || {
            Some((
                address,
                Obstruction::find(address, self.program, self.machine, self.rom_labels)?,
            ))
        };
        self.obstruction = self.obstruction.or_else(find);
        Environment::byte(&mut self.machine, address, phase)
    }

    fn register(&mut self, register: Register, _: StatePhase) -> u16 {
        self.machine.cpu().get(register)
    }

    fn cycles(&mut self) -> u64 {
        self.machine.now().0
    }

    fn machine(&mut self, _: StatePhase) -> &dyn Machine {
        self.machine
    }

    fn input(&mut self, index: usize) -> u32 {
        Environment::input(&mut self.machine, index)
    }

    fn reached(&mut self, cover_point: usize) -> bool {
        Environment::reached(&mut self.machine, cover_point)
    }
}
