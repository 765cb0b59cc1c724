//! The Tatung Einstein TC-01: a Z80 at 4 MHz, 64K of RAM and a TMS9129.
//!
//! The VDP's interrupt output is not connected, so only the CTC interrupts.
//! <https://github.com/mamedev/mame/blob/7e4e7320/src/mame/tatung/einstein.cpp>

mod boot;
mod bus;
mod clock;
mod ctc;
mod delay_loop;
mod devices;
mod firmware;
mod firmware_state;
mod idle_loop;
mod keyboard;
mod machine;
mod memory;
mod poll_counter;
mod psg;
mod state;
mod text;

use crate::{CpuKind, MachineOption, Model, OptionKind, VramTiming};

const OPTIONS: &[MachineOption] = &[MachineOption {
    name: "vram",
    description: "What a TMS9918 does with accesses that come too fast",
    kind: OptionKind::Choice(&[
        ("real", |options| options.vram = VramTiming::Real),
        ("ideal", |options| options.vram = VramTiming::Ideal),
    ]),
}];

/// The Tatung Einstein.
pub static MODEL: Model = Model {
    name: "einstein",
    cpu: CpuKind::Z80,
    cycles_per_second: clock::CPU_HERTZ,
    extensions: &["com"],
    recognises: |_| false,
    roms: &[boot::MOS],
    options: OPTIONS,
    keys: keyboard::KEYS,
    boot: boot::boot,
};
