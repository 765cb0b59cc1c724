//! The ZX Spectrum 48K and 128K, with a Kempston joystick.

mod basic;
mod board;
mod boot;
mod bus;
mod firmware;
mod firmware_state;
mod loader;
mod machine;
mod memory;
mod reader;
mod snapshot;
mod state;
mod tape;
mod text;

use beamcheck_ula::{KEY_NAMES, Variant};

use crate::{CpuKind, Image, MachineOption, Model, OptionKind, UlaTiming};

const OPTIONS: &[MachineOption] = &[MachineOption {
    name: "ula",
    description: "The timing of a Spectrum's ULA",
    kind: OptionKind::Choice(&[
        ("early", |options| options.ula = UlaTiming::Early),
        ("late", |options| options.ula = UlaTiming::Late),
    ]),
}];

const EXTENSIONS: &[&str] = &["sna", "z80", "szx", "tap", "tzx"];

/// The ZX Spectrum 48K.
pub static MODEL_48K: Model = Model {
    name: "spectrum48",
    cpu: CpuKind::Z80,
    cycles_per_second: boot::get_clock_rate(Variant::Spectrum48),
    extensions: EXTENSIONS,
    recognises: |image| identify_variant(image) == Some(Variant::Spectrum48),
    roms: &[boot::get_rom_slot(Variant::Spectrum48)],
    options: OPTIONS,
    keys: &KEYS,
    boot: |image, options| boot::boot(Variant::Spectrum48, image, options),
};

/// The ZX Spectrum 128K and the grey +2.
pub static MODEL_128K: Model = Model {
    name: "spectrum128",
    cycles_per_second: boot::get_clock_rate(Variant::Spectrum128),
    recognises: |image| identify_variant(image) == Some(Variant::Spectrum128),
    roms: &[boot::get_rom_slot(Variant::Spectrum128)],
    boot: |image, options| boot::boot(Variant::Spectrum128, image, options),
    ..MODEL_48K
};

/// The model that a snapshot names. A tape or a malformed snapshot is taken to be a 48K's.
fn identify_variant(image: Image<'_>) -> Option<Variant> {
    match image {
        Image::File { extension, bytes } if EXTENSIONS.contains(&extension) => {
            let snapshot = snapshot::parse(extension, bytes).and_then(Result::ok);
            Some(snapshot.map_or(Variant::Spectrum48, |snapshot| snapshot.variant))
        }
        _ => None,
    }
}

/// The joystick's switches, from bit 0 up.
const JOYSTICK: [&str; 5] = ["Right", "Left", "Down", "Up", "Fire"];

/// The keyboard's eight half-rows, then the joystick as a ninth.
static KEYS: [&str; 45] = {
    let mut keys = [""; 45];
    let (keyboard, joystick) = keys.split_at_mut(40);
    keyboard.copy_from_slice(KEY_NAMES.as_flattened());
    joystick.copy_from_slice(&JOYSTICK);
    keys
};
