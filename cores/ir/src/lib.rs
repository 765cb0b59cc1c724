//! Value domains for CPU cores, and a word-level IR recorded from them.
//!
//! A core defines each instruction once, over any [`Domain`]. In [`Concrete`] that is an ordinary
//! interpreter. In [`Symbolic`], a [`Recorder`] turns one opcode into an [`Instruction`]: a small
//! decision tree of SSA operations, for symbolic execution and data-flow analysis.
//!
//! ```
//! use beamcheck_ir::{Bits, Domain, Environment, Integer, ReadKind, Recorder, Register};
//! use beamcheck_ir::{BitValue, Concrete, Symbolic, WriteKind};
//!
//! fn get_maximum<D: Domain>(left: D::Byte, right: D::Byte) -> D::Byte {
//!     left.is_less_than(right).select(right, left)
//! }
//!
//! assert_eq!(get_maximum::<Concrete>(3, 7), 7);
//!
//! const A: Register = Register(0);
//! let instruction = Recorder::record(|recorder| {
//!     let operand = recorder.read(ReadKind::Data, Bits::constant(0x1234), 3);
//!     recorder.set_register(A, get_maximum::<Symbolic>(recorder.get_register(A), operand));
//! });
//!
//! struct Memory;
//! impl Environment for Memory {
//!     fn read(&mut self, _: ReadKind, _: u16) -> u8 { 7 }
//!     fn write(&mut self, _: WriteKind, _: u16, _: u8) {}
//! }
//! let mut registers = [3];
//! assert_eq!(instruction.evaluate(&mut registers, &mut Memory).cycles, 3);
//! assert_eq!(registers, [7]);
//! ```
#![no_std]

mod concrete;
mod domain;

pub use concrete::{Concrete, ConcreteSum};
pub use domain::{BitValue, Bitwise, ByteValue, Domain, Integer, Select, Sum, WordValue};

/// The traits whose methods a core calls on its values.
pub mod prelude {
    pub use crate::{BitValue as _, ByteValue as _, Integer as _, Sum as _, WordValue as _};
}

#[cfg(feature = "recorder")]
extern crate alloc;

#[cfg(feature = "recorder")]
mod evaluate;
#[cfg(feature = "recorder")]
mod graph;
#[cfg(feature = "recorder")]
mod instruction;
#[cfg(feature = "recorder")]
mod instruction_set;
#[cfg(feature = "recorder")]
mod recorder;
#[cfg(feature = "recorder")]
mod symbolic;
#[cfg(feature = "recorder")]
mod trace;

#[cfg(feature = "recorder")]
pub use {
    evaluate::{Environment, get_mask},
    instruction::{
        Block, Exit, Instruction, Node, Operation, ReadKind, Register, Retirement, Value, WriteKind,
    },
    instruction_set::{InstructionCache, InstructionSet, Opcode, RegisterDefinition, RegisterRole},
    recorder::Recorder,
    symbolic::{Bits, Symbolic, SymbolicSum},
};
