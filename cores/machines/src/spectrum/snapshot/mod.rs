//! `.sna`, `.z80` and `.szx` snapshots.

mod file;
mod sna;
mod szx;
mod z80;

pub use file::SnapshotFile;

use crate::LoadError;

/// `None` if `extension` is not a snapshot's.
pub fn parse(extension: &str, bytes: &[u8]) -> Option<Result<SnapshotFile, LoadError>> {
    match extension {
        "sna" => Some(sna::parse(bytes)),
        "szx" => Some(szx::parse(bytes)),
        "z80" => Some(z80::parse(bytes)),
        _ => None,
    }
}
