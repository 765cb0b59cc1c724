//! The Spectrum.

mod files;
mod firmware;
mod formats;
mod hardware_events;
mod loaders;
mod paging;
mod properties;
mod rom;
mod screen;
mod signal;
mod snapshot_files;
mod snapshots;
mod tapes;
mod text;
mod timing;

use beamcheck_machines::Options;

use crate::fixture::{Fixture, SPECTRUM};

const FRAME: u64 = 69_888;

/// A machine at the first byte of `code`, which is at `$8000`.
fn start(code: &[u8]) -> Fixture {
    SPECTRUM.start_bytes(code, &Options::default())
}
