//! The interface of a running machine.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::hash::Hasher;

use crate::{
    Cpu, Cycles, Key, MemoryKind, PhysicalAddress, Snapshot, StateVariable, WatchpointTable,
};

/// A running machine. Its state is plain data, and the same calls always give the same results.
///
/// Between calls, every chip has caught up with [`now`](Self::now).
pub trait Machine: Send + Sync {
    /// An independent copy, framebuffer included.
    fn clone_boxed(&self) -> Box<dyn Machine>;

    /// Saves the state, without ROMs, framebuffers or caches.
    fn snapshot(&self) -> Snapshot;

    /// Returns in place to a `snapshot` of this machine or of a clone of it. The framebuffer is exact
    /// again once a whole frame has been drawn.
    fn restore(&mut self, snapshot: &Snapshot);

    /// Hashes all state that can affect the future, and no absolute time: two machines that differ
    /// only in how long they have run give `hasher` the same input.
    fn hash_state(&self, hasher: &mut dyn Hasher);

    /// The time since boot.
    fn now(&self) -> Cycles;

    /// Runs to the first instruction boundary at or after `until`, unless something stops it first.
    ///
    /// How the time is cut into calls never changes the outcome, and neither does `watchpoints`.
    fn run(&mut self, until: Cycles, watchpoints: Option<&mut WatchpointTable>) -> StopReason;

    /// The CPU's state.
    fn cpu(&self) -> Cpu;

    /// Replaces the CPU's state with one of the same kind.
    fn set_cpu(&mut self, cpu: Cpu);

    /// The byte that the CPU would read, with no side effect.
    fn peek(&self, address: u16) -> u8;

    /// The byte that a check on the program's data sees. It is [`peek`](Self::peek), except where
    /// firmware has paged its ROM over the program for the length of a call.
    fn peek_variable(&self, address: u16) -> u8 {
        self.peek(address)
    }

    /// Writes as the CPU would, chip registers included, in no time.
    fn poke(&mut self, address: u16, value: u8);

    /// What an access would reach under the present memory map.
    fn region(&self, address: u16, access: Access) -> Region;

    /// Every byte that some memory map shows to a read of `address`, in order.
    fn list_mappings(&self, address: u16) -> Vec<PhysicalAddress> {
        let mut mappings =
            Vec::from([Access::Read, Access::Write].map(|access| self.translate(address, access)));
        mappings.sort_unstable();
        mappings.dedup();
        mappings
    }

    /// The byte at `address`, whether or not it is mapped now. `None` if there is no such RAM or ROM.
    fn peek_physical(&self, address: PhysicalAddress) -> Option<u8> {
        let cpu_address = u16::try_from(address.offset).ok()?;
        let is_memory = !matches!(address.memory, MemoryKind::Device | MemoryKind::Unmapped);
        (is_memory && self.translate(cpu_address, Access::Read) == address)
            .then(|| self.peek(cpu_address))
    }

    /// The byte that an access to `address` would reach under the present memory map.
    fn translate(&self, address: u16, access: Access) -> PhysicalAddress {
        self.region(address, access).to_physical(address)
    }

    /// The byte at `address` while the RAM bank with the number `bank` is mapped there, if it can be.
    fn translate_in_bank(&self, bank: u16, address: u16) -> Option<PhysicalAddress> {
        let _ = (bank, address);
        None
    }

    /// Whether the HLE firmware cannot supply the byte that the real firmware would have at
    /// `address` under the present memory map: ROM contents, or a system variable that it does not
    /// maintain. Always false with real firmware.
    fn lacks_firmware_data(&self, address: u16) -> bool {
        let _ = address;
        false
    }

    /// The feature that is not modelled, if executing an instruction at `address` needs one.
    fn find_unmodelled_fetch(&self, address: u16) -> Option<&'static str> {
        let _ = address;
        None
    }

    /// Whether the next instruction only spends the time of an HLE firmware call that has already begun.
    /// Such instructions, and the registers between them, mean nothing to the program.
    fn is_in_firmware_delay(&self) -> bool {
        false
    }

    /// How many transfers there have been from a tape or a disk, whose time is not modelled.
    fn count_untimed_loads(&self) -> usize {
        0
    }

    /// Enables the exit register of the machine's test bench, if it has one: `$D7FF` on the C64.
    fn enable_debug_cartridge(&mut self) {}

    /// Whether writing this Z80 port can change the memory map.
    fn port_changes_map(&self, port: u16) -> bool {
        let _ = port;
        false
    }

    /// Whether an access to `address` can take longer than one to other memory: contended RAM, or a
    /// chip that slows the clock.
    fn is_slow_address(&self, address: u16) -> bool {
        let _ = address;
        false
    }

    /// For how long from now even slow addresses take no longer than others.
    fn measure_full_speed_window(&self) -> Cycles {
        Cycles(0)
    }

    /// The addresses whose contents decide how long DMA stops the CPU, as the chips are now set.
    fn list_dma_control_addresses(&self) -> Vec<u16> {
        Vec::new()
    }

    /// Whether `address` is a chip register whose value only the CPU changes.
    fn is_latch(&self, address: u16) -> bool {
        let _ = address;
        false
    }

    /// Whether an interrupt can still end a Z80's HALT.
    fn can_wake(&self) -> bool {
        false
    }

    /// Presses or releases one of the model's keys.
    fn set_key(&mut self, key: Key, pressed: bool) {
        let _ = (key, pressed);
    }

    /// The CPU's clock, if it depends on the variant. Otherwise it is that of the [`Model`](crate::Model).
    fn cycles_per_second(&self) -> Option<u32> {
        None
    }

    /// Stops drawing, for a search that reads no pixels. The framebuffer is undefined from now on, and
    /// states hash alike only among such machines. All that a program can observe stays exact.
    fn disable_rendering(&mut self) {}

    /// How many frames have ended.
    fn frames(&self) -> u64 {
        0
    }

    /// When the frame in progress ends, which is later than now. `None` without a display.
    ///
    /// Frames end in vertical blanking, so a run to this time leaves one whole frame in the framebuffer.
    fn frame_end(&self) -> Option<Cycles> {
        None
    }

    /// The screen as the beam has left it.
    fn framebuffer(&self) -> Option<Framebuffer<'_>> {
        None
    }

    /// Where the beam is.
    fn beam(&self) -> Option<Beam> {
        None
    }

    /// The chip state that expressions can name. The names and their order never change.
    fn state_variables(&self) -> Vec<StateVariable> {
        Vec::new()
    }

    /// The sound chips, with the present values of their registers.
    fn list_sound_chips(&self) -> Vec<crate::SoundChipState> {
        Vec::new()
    }

    /// The log of writes to the sound chips, if there are any.
    fn sound_log(&mut self) -> Option<&mut crate::SoundLog> {
        None
    }

    /// Video memory that lies outside the CPU's address space.
    fn video_memory(&self) -> &[u8] {
        &[]
    }

    /// The text on the screen or console, a line for each row. Other cells are spaces.
    fn screen_text(&self) -> String {
        String::new()
    }
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StopReason {
    /// The time was reached.
    Time,
    /// The watchpoint table has events.
    Watchpoint,
    /// The program ended itself with this code, 0 for success: a CP/M warm boot, or a return to the
    /// firmware that started it. Later runs give the same code at once.
    Exit(u8),
    /// The program wrote this code to the debug cartridge's exit register, which stops the beam too.
    /// Later runs give the same code at once.
    DebugExit(u8),
    /// The machine cannot continue accurately. Later runs give the same fault.
    Fault(Fault),
}

/// Something that a program did which the machine does not model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Fault {
    /// A jump into firmware that the HLE firmware lacks.
    #[error("the HLE firmware has nothing at ${address:04X}")]
    MissingFirmware {
        /// Where the CPU went.
        address: u16,
    },
    /// A numbered firmware call that the HLE firmware lacks.
    #[error("the HLE firmware lacks {interface} ${function:02X}")]
    MissingCall {
        /// Its family, such as `MCAL` or `BDOS function`.
        interface: &'static str,
        /// Its number.
        function: u8,
    },
    /// Something else that the HLE firmware lacks.
    #[error("the HLE firmware lacks {feature}")]
    MissingFeature {
        /// What it lacks.
        feature: &'static str,
    },
    /// A call to the HLE firmware that the real firmware would answer with an error.
    #[error("the firmware would stop the program with the report \"{report}\"")]
    FirmwareError {
        /// What it would print.
        report: &'static str,
    },
    /// A return to a BASIC program that has more statements, which the HLE firmware does not run.
    #[error("the program returned to line {line} of its BASIC, which the HLE firmware cannot run")]
    ReturnToBasic {
        /// The line of the next statement.
        line: u16,
    },
    /// A 6502 executed a BRK for which the program has no handler. Real firmware would not help.
    #[error("the program crashed: it executed a BRK at ${address:04X}, and has no BRK handler")]
    UnhandledBreak {
        /// The address of the BRK opcode.
        address: u16,
    },
    /// A call for which the real firmware would never return.
    #[error("the firmware would wait forever for {event}")]
    EndlessWait {
        /// What does not happen.
        event: &'static str,
    },
    /// A use of a disk drive that needs more than its files and sectors.
    #[error("the program {action}, which is not modelled")]
    UnsupportedDriveUse {
        /// What it does.
        action: &'static str,
    },
    /// Something that a [`Sandbox`](crate::Sandbox) leaves to the whole machine.
    #[error("the routine needs the machine's chips")]
    NeedsChips,
}

impl Fault {
    pub(crate) fn missing_call(interface: &'static str, function: u8) -> Self {
        Self::MissingCall {
            interface,
            function,
        }
    }
}

/// The direction of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A read or an opcode fetch.
    Read,
    /// A write.
    Write,
}

/// What answers at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// RAM, named by its canonical address: every mirror of a byte gives the same one.
    /// Banks that take turns at an address share it: [`Machine::translate`] tells them apart.
    Ram(u16),
    /// A cartridge or a real firmware ROM. Writes are lost.
    Rom,
    /// HLE firmware, which only its own machine can execute. Writes are lost.
    HleFirmware,
    /// A chip's register.
    Device,
    /// A register that can change the memory map.
    Mapper,
    /// Nothing.
    Unmapped,
}

impl Region {
    /// The byte that this region has at `address`, taking any ROM as firmware.
    pub(crate) fn to_physical(self, address: u16) -> PhysicalAddress {
        match self {
            Self::Ram(canonical) => PhysicalAddress::new(MemoryKind::Ram, canonical),
            Self::Rom | Self::HleFirmware => PhysicalAddress::new(MemoryKind::Firmware, address),
            Self::Device | Self::Mapper => PhysicalAddress::new(MemoryKind::Device, address),
            Self::Unmapped => PhysicalAddress::new(MemoryKind::Unmapped, address),
        }
    }
}

/// An image in the chip's own palette indices: a byte a pixel, row by row, border included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framebuffer<'a> {
    /// The pixels.
    pub pixels: &'a [u8],
    /// The length of a row.
    pub width: usize,
    /// The active area inside the border.
    pub display: Rectangle,
    /// Red, green and blue for each palette index, for viewing only.
    pub palette: &'static [[u8; 3]],
}

/// An area of a framebuffer, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    /// The left column.
    pub x: usize,
    /// The top row.
    pub y: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

/// A beam position, numbered as the chip's own documents do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beam {
    /// The scanline.
    pub line: u16,
    /// The clock within it.
    pub column: u16,
}
