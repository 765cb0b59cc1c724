//! Program images, and the errors of loading them.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

use crate::Machine;

/// A program to load.
#[derive(Clone, Copy, Debug)]
pub enum Image<'a> {
    /// Bytes for a known address, as an assembler gives them.
    Memory {
        /// The address of the first byte.
        origin: u16,
        /// The bytes.
        bytes: &'a [u8],
        /// Where to start, if the source says. Otherwise the machine's own convention decides.
        entry: Option<u16>,
    },
    /// A file. Unless the extension is one of the model's, it is raw bytes for the default address.
    File {
        /// In lower case, without the dot.
        extension: &'a str,
        /// Its contents.
        bytes: &'a [u8],
    },
}

impl<'a> Image<'a> {
    pub(crate) fn bytes(self) -> &'a [u8] {
        let (Self::Memory { bytes, .. } | Self::File { bytes, .. }) = self;
        bytes
    }

    /// Its origin, bytes and entry, taking a file as raw bytes for `default_origin`.
    pub(crate) fn resolve_origin(self, default_origin: u16) -> (u16, &'a [u8], Option<u16>) {
        match self {
            Self::Memory {
                origin,
                bytes,
                entry,
            } => (origin, bytes, entry),
            Self::File { bytes, .. } => (default_origin, bytes, None),
        }
    }
}

/// Bytes that an assembler puts in one bank of RAM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BankSegment {
    /// The bank's number.
    pub bank: u16,
    /// The CPU address of the first byte while that bank is mapped.
    pub address: u16,
    /// The bytes.
    pub bytes: Vec<u8>,
}

/// A machine at a program's first instruction, and what its RAM holds.
pub struct BootResult {
    /// The machine.
    pub machine: Box<dyn Machine>,
    /// The addresses that the program was loaded to.
    pub loaded: Vec<RangeInclusive<u16>>,
    /// The physical offsets of the RAM that it was loaded to, if `loaded` does not tell its banks apart.
    pub loaded_ram: Vec<Range<u32>>,
    /// The RAM to which the firmware gives a value that a program may rely on.
    pub initialized_ranges: Vec<RangeInclusive<u16>>,
}

/// A firmware ROM that a user may supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RomSlot {
    /// The `NAME` of `--rom NAME=FILE`.
    pub name: &'static str,
    /// The lengths that its file may have.
    pub sizes: &'static [usize],
}

/// Why a program cannot be started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// It holds no bytes.
    #[error("the program is empty")]
    Empty,
    /// It lies outside the memory that programs may use.
    #[error(
        "{length} bytes at ${origin:04X} do not fit in ${:04X}-${:04X}", load_range.start(), load_range.end()
    )]
    DoesNotFit {
        /// Its first address.
        origin: u16,
        /// Its length.
        length: usize,
        /// Where programs may lie.
        load_range: RangeInclusive<u16>,
    },
    /// A firmware file has the wrong length.
    #[error("the {} ROM has {length} bytes, not {}", slot.name, slot.sizes[0])]
    RomSize {
        /// Which one.
        slot: RomSlot,
        /// The file's length.
        length: usize,
    },
    /// The file is malformed, or needs hardware that is not modelled. The text names the cause.
    #[error("{0}")]
    Unsupported(String),
}

impl LoadError {
    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::Unsupported(cause.into())
    }
}

/// Copies `bytes` to `origin`, provided that they lie within `load_range`, and returns where they are.
pub(crate) fn place(
    memory: &mut [u8; 0x1_0000],
    origin: u16,
    bytes: &[u8],
    load_range: RangeInclusive<u16>,
) -> Result<RangeInclusive<u16>, LoadError> {
    let range = check_fit(origin, bytes, load_range)?;
    memory[usize::from(origin)..][..bytes.len()].copy_from_slice(bytes);
    Ok(range)
}

/// The addresses of `bytes` at `origin`, provided that they lie within `load_range`.
pub(crate) fn check_fit(
    origin: u16,
    bytes: &[u8],
    load_range: RangeInclusive<u16>,
) -> Result<RangeInclusive<u16>, LoadError> {
    let last = usize::from(origin) + bytes.len().checked_sub(1).ok_or(LoadError::Empty)?;
    match u16::try_from(last) {
        Ok(end) if load_range.contains(&origin) && load_range.contains(&end) => Ok(origin..=end),
        _ => Err(LoadError::DoesNotFit {
            origin,
            length: bytes.len(),
            load_range,
        }),
    }
}
