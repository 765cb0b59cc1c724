//! A kind of machine, and the choices made when it boots.

use alloc::string::String;
use alloc::vec::Vec;

use crate::{
    BankSegment, BootResult, CiaRevision, CpuKind, Image, Key, LoadError, RomSlot, SidRevision,
    UlaTiming, VicRevision, VideoStandard,
};

/// A kind of machine.
#[derive(Debug)]
pub struct Model {
    /// What users type after `--machine`.
    pub name: &'static str,
    /// Its CPU.
    pub cpu: CpuKind,
    /// The CPU's clock, unless a variant reports another in
    /// [`Machine::cycles_per_second`](crate::Machine::cycles_per_second).
    pub cycles_per_second: u32,
    /// The lower-case extensions of the file formats that it loads, apart from raw bytes.
    pub extensions: &'static [&'static str],
    /// Whether a program's bytes show that it is for this machine and no other.
    pub recognises: fn(Image<'_>) -> bool,
    /// The firmware that `--rom` can replace.
    pub roms: &'static [RomSlot],
    /// The hardware variants that users can choose.
    pub options: &'static [MachineOption],
    /// Its keys, joystick directions and switches: `A`, `1`, `Space`, `Enter`, `Shift`, `Up`, `Fire`.
    /// A key that types a character unshifted is named by that character.
    pub keys: &'static [&'static str],
    /// Starts a program: the machine is about to execute its first instruction.
    pub boot: fn(Image<'_>, &Options) -> Result<BootResult, LoadError>,
}

impl Model {
    /// The model with this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        crate::MODELS
            .iter()
            .copied()
            .find(|model| model.name.eq_ignore_ascii_case(name))
    }

    /// The option with this name.
    pub fn option(&self, name: &str) -> Option<&'static MachineOption> {
        self.options.iter().find(|option| option.name == name)
    }

    /// The key with this name, in any letter case.
    pub fn key(&self, name: &str) -> Option<Key> {
        self.keys
            .iter()
            .position(|key| key.eq_ignore_ascii_case(name))
            .map(Key)
    }
}

/// A choice of hardware that one or more models offer.
#[derive(Clone, Copy, Debug)]
pub struct MachineOption {
    /// Its scenario key. The command-line option has `-` for `_`.
    pub name: &'static str,
    /// One line of help.
    pub description: &'static str,
    /// What it can be set to.
    pub kind: OptionKind,
}

/// Applies one value of a [`MachineOption`].
pub type OptionSetter = fn(&mut Options);

/// The values of a [`MachineOption`].
#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    /// Off by default.
    Flag(OptionSetter),
    /// One of these named values. The first is the default.
    Choice(&'static [(&'static str, OptionSetter)]),
}

/// Choices made at boot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Real firmware, by [`RomSlot::name`].
    pub roms: Vec<(&'static str, Vec<u8>)>,
    /// The parts of a source that are in banks outside the power-on memory map.
    pub bank_segments: Vec<BankSegment>,
    /// A disk or tape image that is attached for a program in another file.
    pub disk: Option<Vec<u8>>,
    /// The name of the program to start from a disk or tape image, instead of its first.
    pub start_file: Option<String>,
    /// How a TMS9918 treats accesses that come too fast.
    pub vram: VramTiming,
    /// Whether a Spectrum has early or late timing.
    pub ula: UlaTiming,
    /// Whether a C64 is PAL or NTSC.
    pub video: VideoStandard,
    /// Which VIC-II a C64 has.
    pub vic: VicRevision,
    /// Which CIAs a C64 has.
    pub cia: CiaRevision,
    /// Which SID a C64 has.
    pub sid: SidRevision,
    /// Whether a write to `$D7FF` ends a C64 program, as in VICE's test bench.
    pub debug_cartridge: bool,
}

impl Options {
    /// The firmware supplied for `slot`, if any. A wrong length is an error.
    pub fn rom(&self, slot: RomSlot) -> Result<Option<&[u8]>, LoadError> {
        match self.roms.iter().find(|(name, _)| *name == slot.name) {
            Some((_, bytes)) if !slot.sizes.contains(&bytes.len()) => Err(LoadError::RomSize {
                slot,
                length: bytes.len(),
            }),
            found => Ok(found.map(|(_, bytes)| bytes.as_slice())),
        }
    }
}

/// How a TMS9918 treats accesses that come too fast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VramTiming {
    /// They are lost, as on the chip.
    #[default]
    Real,
    /// Every one arrives.
    Ideal,
}
