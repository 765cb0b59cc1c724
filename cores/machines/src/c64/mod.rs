//! The Commodore 64.

mod basic_text;
mod board;
mod boot;
mod bus;
mod cartridge;
mod charset;
mod clock;
mod drive;
mod idle_loop;
mod kernal;
mod keyboard;
mod machine;
mod map;
mod media;
mod port;
mod program;
mod sid;
mod state_variables;
mod tape;
mod text;
mod unmodelled;

use crate::{
    CiaRevision, CpuKind, MachineOption, Model, OptionKind, SidRevision, VicRevision, VideoStandard,
};

const OPTIONS: &[MachineOption] = &[
    MachineOption {
        name: "video",
        description: "A C64's video standard",
        kind: OptionKind::Choice(&[
            ("pal", |options| options.video = VideoStandard::Pal),
            ("ntsc", |options| options.video = VideoStandard::Ntsc),
        ]),
    },
    MachineOption {
        name: "vic",
        description: "The revision of a C64's VIC-II. With NTSC, these are the 6567R8 and the 8562",
        kind: OptionKind::Choice(&[
            ("6569", |options| options.vic = VicRevision::Nmos),
            ("8565", |options| options.vic = VicRevision::Hmos),
        ]),
    },
    MachineOption {
        name: "cia",
        description: "The revision of a C64's CIAs",
        kind: OptionKind::Choice(&[
            ("6526", |options| options.cia = CiaRevision::Common),
            ("6526-4485", |options| options.cia = CiaRevision::Dated4485),
            ("8521", |options| options.cia = CiaRevision::Mos8521),
        ]),
    },
    MachineOption {
        name: "sid",
        description: "The revision of a C64's SID",
        kind: OptionKind::Choice(&[
            ("6581", |options| options.sid = SidRevision::Mos6581),
            ("8580", |options| options.sid = SidRevision::Mos8580),
        ]),
    },
    MachineOption {
        name: "debug_cartridge",
        description: "End a C64 program when it writes to $D7FF, with that byte as its code",
        kind: OptionKind::Flag(|options| options.debug_cartridge = true),
    },
];

/// The machine `c64`.
pub static MODEL: Model = Model {
    name: "c64",
    cpu: CpuKind::Mos6502,
    cycles_per_second: clock::get_frequencies(VideoStandard::Pal).cycles_per_second,
    extensions: &["prg", "crt", "d64", "t64"],
    recognises: program::has_sys_line,
    roms: &[boot::KERNAL, boot::BASIC, boot::CHARACTERS],
    options: OPTIONS,
    keys: &keyboard::NAMES,
    boot: boot::boot,
};
