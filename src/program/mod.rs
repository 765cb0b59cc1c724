//! A program for a machine: its bytes, symbols and source lines, booted and ready to run.

mod assemble;
mod assembly;
mod bank_inference;
mod builtin;
mod constants;
mod debug;
mod device;
mod dialect;
mod external;
mod formats;
mod layout;
mod lines;
mod listing;
mod load;
mod machine_setting;
mod mapped_address;
mod options;
mod overlays;
mod symbol_file;
mod symbols;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use beamcheck_machines::{
    Access, BootResult, Framebuffer, Key, Machine, MemoryKind, Model, Options, Region, Register,
};

pub use self::assembly::Assembler;
use self::constants::SymbolReferences;
pub use self::dialect::Dialect;
pub use self::lines::{LineTable, SourceLine};
pub use self::machine_setting::MachineSetting;
use self::mapped_address::Bank;
pub use self::mapped_address::MappedAddress;
pub(crate) use self::mapped_address::is_paged_ram;
pub use self::options::{ProgramOptions, define, find_model};
use self::overlays::Overlays;
pub use self::symbols::{Location, Symbols};
use crate::{Error, Result, SourceSpan};

/// A program that has been assembled or read, and loaded into a machine. Clones share it.
#[derive(Clone)]
pub struct Program(Arc<Loaded>);

struct Loaded {
    path: PathBuf,
    model: &'static Model,
    bytes: Vec<u8>,
    origin: Option<u16>,
    assembler: Option<Assembler>,
    symbols: Symbols,
    lines: LineTable,
    overlays: Overlays,
    boot_options: Options,
    boot_result: BootResult,
    references: OnceLock<SymbolReferences>,
}

impl Program {
    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The machine that it runs on.
    pub fn model(&self) -> &'static Model {
        self.0.model
    }

    /// The clock of the CPU that it runs on, with its machine options.
    pub fn cycles_per_second(&self) -> u32 {
        let variant_clock = self.0.boot_result.machine.cycles_per_second();
        variant_clock.unwrap_or(self.0.model.cycles_per_second)
    }

    /// What the source assembled to, from its lowest address to its highest, or the binary file.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The address of the first of the [`bytes`](Self::bytes), unless their format says.
    pub fn origin(&self) -> Option<u16> {
        self.0.origin
    }

    /// The assembler that built it, or `None` for a binary.
    pub fn assembler(&self) -> Option<Assembler> {
        self.0.assembler
    }

    /// Its labels and constants.
    pub fn symbols(&self) -> &Symbols {
        &self.0.symbols
    }

    /// Its map from addresses to source lines.
    pub fn lines(&self) -> &LineTable {
        &self.0.lines
    }

    /// The firmware and other choices with which it was booted.
    pub fn boot_options(&self) -> &Options {
        &self.0.boot_options
    }

    /// The machine at the program's first instruction.
    pub fn machine(&self) -> &dyn Machine {
        &*self.0.boot_result.machine
    }

    /// The addresses that it was loaded to.
    pub fn loaded(&self) -> &[RangeInclusive<u16>] {
        &self.0.boot_result.loaded
    }

    /// The physical offsets of the RAM that it was loaded to. Empty if [`loaded`](Self::loaded) says.
    pub(crate) fn loaded_ram(&self) -> &[std::ops::Range<u32>] {
        &self.0.boot_result.loaded_ram
    }

    /// The RAM to which the firmware gives a value that the program may rely on.
    pub fn initialized_ranges(&self) -> &[RangeInclusive<u16>] {
        &self.0.boot_result.initialized_ranges
    }

    /// Whether `address` is in a loaded range, whatever is mapped there.
    pub fn contains_address(&self, address: u16) -> bool {
        self.loaded().iter().any(|range| range.contains(&address))
    }

    /// Whether its machine is a CPU and RAM alone, with no firmware to end it or chip to interrupt it.
    pub fn is_bare(&self) -> bool {
        self.machine().framebuffer().is_none() && self.initialized_ranges().is_empty()
    }

    /// Fails unless its machine has text to read: rows on a screen, or else the console of its firmware.
    pub fn require_text(&self) -> Result<()> {
        let has_text = match self.machine().framebuffer() {
            Some(_) => !self.machine().screen_text().is_empty(),
            None => !self.is_bare(),
        };
        let machine = self.model().name;
        (has_text.then_some(()))
            .ok_or_else(|| Error::new(format!("`{machine}` has no text that can be read")))
    }

    /// Whether a HALT or JAM at this address is a trap into HLE firmware.
    pub(crate) fn is_trap(&self, address: u16, machine: &dyn Machine) -> bool {
        machine.region(address, Access::Read) == Region::HleFirmware
            || !self.contains_address(address)
                && self
                    .initialized_ranges()
                    .iter()
                    .any(|range| range.contains(&address))
    }

    /// The CPU address of a symbol, a number, or an expression such as `table+2` or `table[2]`.
    pub fn address(&self, location: impl Location) -> Result<u16> {
        location.resolve(self.symbols())
    }

    /// The framebuffer at boot, or an error if the machine has no display.
    pub fn require_display(&self) -> Result<Framebuffer<'_>> {
        self.machine().framebuffer().ok_or_else(|| {
            let name = self.model().name;
            Error::new(format!(
                "the machine `{name}` has no display, and so no frames"
            ))
        })
    }

    /// The machine's key or joystick direction with this name.
    pub fn key(&self, name: &str) -> Result<Key> {
        let Model { keys, .. } = self.model();
        self.model().key(name).ok_or_else(|| {
            let error = Error::new(format!("unknown key `{name}`"));
            match keys {
                [] => error.note(format!("{} has no keys", self.model().name)),
                _ => (error.suggest(name, keys.iter().copied()))
                    .note(format!("the keys are {}", keys.join(" "))),
            }
        })
    }

    /// The CPU's register or flag with this name.
    pub fn register(&self, name: &str) -> Result<Register> {
        let cpu = self.model().cpu;
        let names = cpu.registers().iter().map(|register| register.name);
        (cpu.register(name)).ok_or_else(|| Error::unknown("register", name, names))
    }

    /// What a read or an opcode fetch at `address` reaches under `machine`'s current memory map.
    pub fn map_address(&self, machine: &dyn Machine, address: u16) -> MappedAddress {
        self.map_access(machine, address, Access::Read)
    }

    /// What `access` at `address` reaches under `machine`'s current memory map.
    pub fn map_access(&self, machine: &dyn Machine, address: u16, access: Access) -> MappedAddress {
        let (bank, overlays) = (
            Bank::new(address, machine.translate(address, access)),
            &self.0.overlays,
        );
        if overlays.is_overlaid(address) && bank.is_in(MemoryKind::Ram) {
            return bank
                .with_overlay(overlays.find_resident(machine, bank, address))
                .at(address);
        }
        bank.at(address)
    }

    /// The code that `location` names. A label means the program's bytes, and it is an error if
    /// their bank is unknown. A number or a constant means whatever is mapped.
    pub fn locate(&self, location: impl Location) -> Result<MappedAddress> {
        location.locate(self.symbols())
    }

    /// Whether `machine` has the bank of `target` mapped now.
    pub(crate) fn is_mapped(&self, machine: &dyn Machine, target: MappedAddress) -> bool {
        target.bank == Bank::Any || target == self.map_address(machine, target.cpu())
    }

    /// Fails unless `target` [is mapped](Self::is_mapped). `action` is a verb for the message.
    pub(crate) fn require_mapped(
        &self,
        machine: &dyn Machine,
        target: MappedAddress,
        action: &str,
    ) -> Result<()> {
        if self.is_mapped(machine, target) {
            return Ok(());
        }
        let name = self.symbolize(target);
        let actual = self.map_address(machine, target.cpu());
        Err(match actual.physical() == target.physical() {
            true => Error::new(format!(
                "cannot {action} {name}: the RAM there does not hold its code"
            ))
            .help("first run the program until it has copied that code to its run address"),
            false => Error::new(format!("cannot {action} {name}: its bank is not mapped")).help(
                "first run the program until it has mapped that bank, or poke the bank register",
            ),
        })
    }

    /// The label `name`, if it is in a cartridge's ROM or in paged RAM, or its bank is unknown.
    pub(crate) fn find_rom_label(&self, name: &str) -> Option<MappedAddress> {
        self.symbols().find_rom_label(name).or_else(|| {
            let label = self.symbols().locate(name).ok()?;
            (label.physical().is_some() && is_paged_ram(self.machine(), label.cpu()))
                .then_some(label)
        })
    }

    /// The program's byte of code at `address`, whether or not it is mapped or copied there at boot.
    pub(crate) fn peek_code(&self, address: MappedAddress) -> u8 {
        (self.0.overlays.get_code(address))
            .or_else(|| self.machine().peek_physical(address.physical()?))
            .unwrap_or_else(|| self.machine().peek(address.cpu()))
    }

    /// Whether `address` is one of the program's loaded bytes, or relocated code.
    pub fn contains(&self, address: MappedAddress) -> bool {
        let is_program_memory = (address.physical()).is_none_or(|physical| {
            matches!(physical.memory, MemoryKind::Ram | MemoryKind::Cartridge)
        });
        is_program_memory && self.contains_address(address.cpu())
            || self.0.overlays.get_code(address).is_some()
    }

    /// The line table's entry for the byte at `address`.
    pub fn find_line(&self, address: MappedAddress) -> Option<&SourceLine> {
        self.lines().find(address)
    }

    /// The source line that emitted the byte at `address`.
    pub fn find_source_span(&self, address: MappedAddress) -> Option<SourceSpan> {
        self.find_line(address).map(|line| line.source_span.clone())
    }

    /// The label at exactly `address`.
    pub fn find_label(&self, address: MappedAddress) -> Option<&str> {
        let (name, start) = self.find_label_before(address)?;
        (start == address.cpu()).then_some(name)
    }

    /// The nearest label at or below `address` in its bank, and that label's address.
    pub fn find_label_before(&self, address: MappedAddress) -> Option<(&str, u16)> {
        self.symbols().find_label_before(address)
    }

    /// Formats `address` for a message: `$01CE (MainLoop+3)`, or `$0038` outside the program.
    pub fn symbolize(&self, address: MappedAddress) -> String {
        let cpu = address.cpu();
        match self.find_label_before(address) {
            Some((name, start)) if start == cpu => format!("${cpu:04X} ({name})"),
            Some((name, start)) if self.contains(address) => {
                format!("${cpu:04X} ({name}+{})", cpu - start)
            }
            _ => format!("${cpu:04X}"),
        }
    }

    /// [`find_source_span`](Self::find_source_span) in [any bank](MappedAddress::any_bank), for a proof's messages.
    pub(crate) fn source_span_at(&self, address: u16) -> Option<SourceSpan> {
        self.find_source_span(MappedAddress::any_bank(address))
    }

    /// [`symbolize`](Self::symbolize) in [any bank](MappedAddress::any_bank), for a proof's messages.
    pub(crate) fn symbolize_address(&self, address: u16) -> String {
        self.symbolize(MappedAddress::any_bank(address))
    }

    /// Whether the symbol `name`, which has this `value`, is a number and not a variable's address.
    pub(crate) fn is_constant(&self, name: &str, value: u16) -> bool {
        if self.contains_address(value) {
            return false;
        }
        if self.machine().region(value, Access::Write) == Region::HleFirmware {
            return true;
        }
        let references = (self.0.references)
            .get_or_init(|| SymbolReferences::new(self.lines(), self.model().cpu));
        let is_exact = self.symbols().lookup_exact(name).is_some();
        value < 0x100 && references.is_only_immediate(name, is_exact)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} on {}",
            self.path().display(),
            self.model().name
        )
    }
}
