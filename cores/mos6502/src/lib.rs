//! A cycle-exact NMOS 6502: all 256 opcodes, decimal mode, every dummy read and write, and IRQ,
//! NMI and RDY as a transistor-level simulation of the chip gives them.
//!
//! # Driving it
//!
//! [`Mos6502::run`] makes one call on a [`Bus`] for each cycle, and stops at the first instruction
//! boundary at which [`Bus::due`] is true. That test is all that the loop pays for interrupts. A
//! machine repeats three steps:
//!
//! 1. Set the bus's deadline to the next time at which a chip may pull IRQ or NMI low.
//! 2. Call `run`. It may return early, so the deadline must be set afresh each time.
//! 3. Let the chips catch up.
//!
//! **IRQ and NMI.** The machine keeps an [`InterruptLines`] and records in it the cycle in which each line
//! changed, at the latest when [`Bus::lines`] is called. Each run begins by looking back to the
//! cycles in which the last instruction polled, so overshooting the deadline loses nothing. While
//! an interrupt is pending the CPU shortens the run itself, through [`Bus::lower_deadline`]. If an
//! access pulls a line low, or brings that moment nearer, the bus must shorten its own deadline.
//!
//! **RDY.** The bus stalls a read, of any kind, by advancing its clock and calling
//! [`InterruptLines::record_stall`]. It must never stall a write. A stall of an opcode fetch may also be made between
//! two runs.
//!
//! **JAM.** The run ends two cycles into the opcode, and [`Mos6502::jammed_at`] gives its address.
//! A machine that uses JAM as a trap clears [`Mos6502::jam`] and sets `pc`. Otherwise later runs
//! only make the reads of a jammed chip until the bus is due.
//!
//! ```
//! use beamcheck_mos6502::{Bus, Cycle, InterruptLines, Mos6502};
//!
//! struct Board {
//!     ram: [u8; 0x1_0000],
//!     lines: InterruptLines,
//!     clock: u64,
//!     deadline: u64,
//! }
//!
//! impl Bus for Board {
//!     fn read(&mut self, address: u16) -> u8 {
//!         self.clock += 1;
//!         self.ram[usize::from(address)]
//!     }
//!     fn write(&mut self, address: u16, value: u8) {
//!         self.clock += 1;
//!         self.ram[usize::from(address)] = value;
//!     }
//!     fn now(&self) -> Cycle {
//!         Cycle(self.clock)
//!     }
//!     fn due(&self) -> bool {
//!         self.clock >= self.deadline
//!     }
//!     fn lower_deadline(&mut self, time: Cycle) {
//!         self.deadline = self.deadline.min(time.0);
//!     }
//!     fn lines(&mut self) -> Option<&mut InterruptLines> {
//!         Some(&mut self.lines)
//!     }
//! }
//!
//! // Memory is full of NOP, so every vector is $EAEA.
//! let mut board = Board { ram: [0xEA; 0x1_0000], lines: InterruptLines::default(), clock: 0, deadline: 0 };
//! board.lines.set_nmi(Cycle(100), true);
//! let mut cpu = Mos6502::default();
//! while board.clock < 109 {
//!     board.deadline = 109;
//!     cpu.run(&mut board);
//! }
//! assert_eq!((board.clock, cpu.pc), (109, 0xEAEA));
//! ```
//!
//! # The IR
//!
//! Each instruction is defined once, over any `beamcheck_ir::Domain`. With the default feature
//! `recorder`, which needs an allocator, the module `ir` records those definitions for analysis.
//!
//! # Not modelled
//!
//! The SO pin, a RESET that arrives within an instruction, and the dependence of ANE and LXA on
//! temperature: see [`Bus::ANE_CONSTANT`].
#![no_std]

mod addressing;
mod alu;
mod bus;
mod control;
mod cycle;
mod dispatch;
mod domain;
pub mod flag;
mod history;
pub mod instruction;
mod interpreter;
mod interrupt;
#[cfg(feature = "recorder")]
pub mod ir;
mod lines;
mod state;

pub use bus::Bus;
pub use cycle::Cycle;
pub use instruction::{Instruction, decode};
pub use lines::InterruptLines;
pub use state::{Mos6502, Poll};
