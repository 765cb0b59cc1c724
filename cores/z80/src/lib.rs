//! A cycle-exact Zilog NMOS Z80.
//!
//! Every opcode and prefix is here, documented or not, with WZ, Q, R and flags 3 and 5. An
//! instruction is straight-line code that calls the [`Bus`] once for each machine cycle, so timing
//! follows from the accesses, and the bus can stretch any of them.
//!
//! ```
//! use beamcheck_z80::{Bus, Z80};
//!
//! struct Board { ram: [u8; 0x1_0000], now: u64 }
//!
//! impl Bus for Board {
//!     fn fetch(&mut self, address: u16, _: u16) -> u8 { self.now += 4; self.ram[usize::from(address)] }
//!     fn read(&mut self, address: u16) -> u8 { self.now += 3; self.ram[usize::from(address)] }
//!     fn write(&mut self, address: u16, value: u8) { self.now += 3; self.ram[usize::from(address)] = value }
//!     fn input(&mut self, _: u16) -> u8 { self.now += 4; 0xFF }
//!     fn output(&mut self, _: u16, _: u8) { self.now += 4 }
//!     fn idle(&mut self, _: u16, t_states: u8) { self.now += u64::from(t_states) }
//!     fn acknowledge(&mut self, _: u16, _: u16) -> u8 { self.now += 6; 0xFF }
//!     fn due(&self) -> bool { self.now >= 1000 }
//! }
//!
//! let mut board = Board { ram: [0; 0x1_0000], now: 0 };
//! board.ram[..5].copy_from_slice(&[0x3E, 250, 0xC6, 8, 0x76]); // LD A,250 : ADD A,8 : HALT
//! let mut cpu = Z80::default();
//! cpu.run(&mut board);
//! assert_eq!((cpu.a, cpu.halted, board.now), (2, true, 18));
//! ```
//!
//! # Interrupts
//!
//! [`Z80::run`] never samples the interrupt lines. The machine makes [`Bus::due`] true at its next
//! event and, between runs, calls [`Z80::nmi`] or [`Z80::interrupt`]. The chip samples both lines as
//! the last T-state of an instruction starts: at time `t`, offer INT if it was low in T-state
//! `t - 1`, and NMI if it fell in that T-state or before.
//!
//! # The IR
//!
//! Each instruction is defined once, over any `beamcheck_ir::Domain`. With the default feature
//! `recorder`, which needs an allocator, the module `ir` records those definitions for analysis.
//!
//! # Not modelled
//!
//! BUSRQ, RESET, and the differences of CMOS parts and clones. WAIT is the bus stretching a cycle.
#![no_std]

mod arithmetic;
mod block;
mod bus;
mod control;
mod cycles;
mod dispatch;
mod domain;
pub mod flag;
pub mod instruction;
mod interpreter;
mod interrupt;
#[cfg(feature = "recorder")]
pub mod ir;
mod operand;
mod state;
mod tables;
mod transfer;

pub use bus::Bus;
pub use instruction::{Instruction, decode};
pub use state::{Index, InterruptMode, State, Z80};
