//! Wires the CPUs and video chips into whole machines, with HLE firmware.
//!
//! A [`Model`] describes a kind of machine and boots a program on it. The result is a
//! [`Machine`], the only interface that the tool uses. [`MODELS`] lists them all.
#![no_std]

extern crate alloc;

mod address;
mod atari7800;
mod bare;
mod c64;
mod cpu;
mod einstein;
mod event_slot;
pub mod font;
mod instruction_reader;
mod key;
mod load;
mod machine;
mod model;
mod observer;
mod sandbox;
mod snapshot;
mod sound;
mod spectrum;
mod state_variable;
mod text_reader;
mod time;
mod watchpoints;
mod z80_firmware;

pub use address::{MemoryKind, PhysicalAddress};
pub use beamcheck_cia::Revision as CiaRevision;
pub use beamcheck_sid::Revision as SidRevision;
pub use beamcheck_ula::Timing as UlaTiming;
pub use beamcheck_vic2::{Revision as VicRevision, VideoStandard};
pub use cpu::{
    Cpu, CpuKind, IndirectAccess, Instruction, InstructionClass, IrRegisters, Register, RegisterId,
    StackUse,
};
pub use instruction_reader::{find_call_site, read_instruction_bytes};
pub use key::Key;
pub use load::{BankSegment, BootResult, Image, LoadError, RomSlot};
pub use machine::{Access, Beam, Fault, Framebuffer, Machine, Rectangle, Region, StopReason};
pub use model::{MachineOption, Model, OptionKind, OptionSetter, Options, VramTiming};
pub use observer::{HardwareEvent, Observed, Observer};
pub use sandbox::{CallEnd, Caller, CoverPointSet, Effects, Sandbox, Signature, WriteAction};
pub use snapshot::{Snapshot, SnapshotBase};
pub use sound::{SoundChip, SoundChipState, SoundLog, SoundWrite};
pub use state_variable::StateVariable;
pub use time::Cycles;
pub use watchpoints::{Event, EventKind, WatchFlags, WatchpointCursor, WatchpointTable};

/// Every machine, in the order in which they are shown to users.
pub static MODELS: &[&Model] = &[
    &bare::Z80,
    &bare::MOS6502,
    &bare::CPM,
    &einstein::MODEL,
    &spectrum::MODEL_48K,
    &spectrum::MODEL_128K,
    &c64::MODEL,
    &atari7800::MODEL,
];
