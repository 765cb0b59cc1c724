//! When a run stops, and why.

use crate::program::MappedAddress;

/// The points at which the run loop asks whether an operation is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StopCondition {
    Never,
    /// Before each execution of the instruction at this address, in its bank.
    Breakpoint(MappedAddress),
    /// After each instruction.
    Instruction,
    /// At the end of each frame.
    FrameEnd,
}

/// Why the run loop returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunResult {
    Completed,
    Timeout,
    Exited(u8),
}

/// How a program ended, with its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    /// It returned to the firmware, and the display goes on.
    Returned(u8),
    /// It wrote to the debug cartridge, which stops the beam too.
    DebugCartridge(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        let (Self::Returned(code) | Self::DebugCartridge(code)) = self;
        code
    }
}
