//! The program and debug files of toolchains that only `build` can run.

pub(super) mod boriel;
pub(super) mod intel_hex;
pub(super) mod kick_assembler;
mod linker_map;
pub(super) mod oscar64;
pub(super) mod sdcc;
pub(super) mod tass;
pub(super) mod z88dk;
