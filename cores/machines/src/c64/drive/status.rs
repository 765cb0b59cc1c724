//! The messages of the drive's command channel, spelled as in the 1541's ROM.

use alloc::format;
use alloc::string::String;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Status {
    Ok,
    /// With the number of files.
    Scratched(u8),
    /// With its number, a track and a sector.
    ReadError(u8, u8, u8),
    InvalidParameter,
    InvalidCommand,
    InvalidName,
    MissingName,
    UnclosedFile,
    FileNotFound,
    FileExists,
    TypeMismatch,
    /// With a track and a sector.
    IllegalBlock(u8, u8),
    NoChannel,
    DiskFull,
    /// The drive has been reset.
    Version,
}

impl Status {
    pub fn format_message(self) -> String {
        let (number, text) = match self {
            Self::Ok => (0, " OK"),
            Self::Scratched(_) => (1, " FILES SCRATCHED"),
            Self::ReadError(number, ..) => (number, "READ ERROR"),
            Self::InvalidParameter => (30, "SYNTAX ERROR"),
            Self::InvalidCommand => (31, "SYNTAX ERROR"),
            Self::InvalidName => (33, "SYNTAX ERROR"),
            Self::MissingName => (34, "SYNTAX ERROR"),
            Self::UnclosedFile => (60, " WRITE FILE OPEN"),
            Self::FileNotFound => (62, " FILE NOT FOUND"),
            Self::FileExists => (63, " FILE EXISTS"),
            Self::TypeMismatch => (64, " FILE TYPE MISMATCH"),
            Self::IllegalBlock(..) => (66, "ILLEGAL TRACK OR SECTOR"),
            Self::NoChannel => (70, "NO CHANNEL"),
            Self::DiskFull => (72, " DISK FULL"),
            Self::Version => (73, "CBM DOS V2.6 1541"),
        };
        let (track, sector) = match self {
            Self::Scratched(count) => (count, 0),
            Self::ReadError(_, track, sector) | Self::IllegalBlock(track, sector) => {
                (track, sector)
            }
            _ => (0, 0),
        };
        format!("{number:02},{text},{track:02},{sector:02}")
    }
}
