//! The kinds of hazard.

use std::fmt;

use crate::choice::{Choice, impl_choice};

/// The class of a hazard. Displays as the name that a scenario's `allow` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The stack grows on every pass.
    StackLeak,
    /// The stack has grown into the program.
    StackOverwrite,
    /// A TMS9918 lost a write because the next access came too soon.
    VramWriteLost,
    /// An uninitialised byte decides a branch or is written to a chip.
    UninitialisedRead,
    /// The program wrote to ROM.
    RomWrite,
    /// A wild jump: the CPU executed memory that was never loaded or written.
    Runaway,
    /// A 6502 executed an opcode that stops it until reset.
    Jam,
    /// A Z80 halted, and no interrupt can wake it.
    HaltForever,
    /// A TMS9918 dropped the fifth sprite on a line.
    SpriteDropped,
    /// MARIA ran out of time before the end of a display list.
    DmaOverrun,
    /// A 6502 executed a BRK for which the program has no handler.
    Crash,
    /// A program on a 48K Spectrum wrote to a paging port of a later model.
    PagingWrite,
    /// A Spectrum's I register points into contended memory, which corrupts the display.
    Snow,
    /// A 7800 program relies on start-up state that it has not set.
    MissingInitialisation,
    /// The program used hardware or firmware behaviour that is not modelled.
    Unmodelled,
    /// The program read ROM contents or a system variable that the HLE firmware lacks.
    FirmwareData,
}

impl_choice!(Kind, "hazard", {
    StackLeak => "stack-leak",
    StackOverwrite => "stack-overwrite",
    VramWriteLost => "vram-write-lost",
    UninitialisedRead => "uninitialised-read",
    RomWrite => "rom-write",
    Runaway => "runaway",
    Jam => "jam",
    HaltForever => "halt-forever",
    SpriteDropped => "sprite-dropped",
    DmaOverrun => "dma-overrun",
    Crash => "crash",
    PagingWrite => "paging-write",
    Snow => "snow",
    MissingInitialisation => "missing-initialisation",
    Unmodelled => "unmodelled",
    FirmwareData => "firmware-data",
});

impl Kind {
    /// Whether it is raised per frame, not by an instruction, so that its address is arbitrary.
    pub(super) fn is_per_frame(self) -> bool {
        matches!(self, Self::SpriteDropped | Self::DmaOverrun | Self::Snow)
    }

    /// Whether the program has lost control of the CPU.
    pub(crate) fn is_crash(self) -> bool {
        matches!(
            self,
            Self::Jam | Self::Crash | Self::Runaway | Self::HaltForever
        )
    }

    pub(super) fn has_targets(self) -> bool {
        matches!(self, Self::RomWrite | Self::FirmwareData)
    }

    pub(super) fn has_detail(self) -> bool {
        matches!(self, Self::MissingInitialisation | Self::Unmodelled)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
