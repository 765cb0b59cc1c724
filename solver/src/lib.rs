//! Boolean circuits over a routine's inputs, and exact queries about them.
//!
//! [`execute`] runs a Z80 or 6502 routine for all inputs at once, into a [`Circuit`]. A
//! specification is built on the same circuit from [`Vector`]s. A [`Solver`] then counts the
//! assignments that satisfy a condition, and gives witnesses and statistics.
//!
//! ```
//! use beamcheck_solver::{Circuit, Query, Solver};
//!
//! let mut circuit = Circuit::new();
//! let [left, right] = [32, 32].map(|width| circuit.add_input(width));
//! let overflows = circuit.add(&left, &right).get_bit(32);
//!
//! let inputs = [left.bits().to_vec(), right.bits().to_vec()];
//! let answers = Solver::new(&circuit, &inputs).solve(&[Query::new(overflows)]);
//! assert_eq!(answers[0].sum_counts(), Some(((1_u64 << 63) - (1 << 31)).into()));
//! ```
//!
//! The solver chooses among these methods. Those whose cost is unknown take turns under budgets
//! that grow fourfold, until one succeeds or an exhaustive method is the cheaper choice.
//!
//! | Method | Suits | Counts |
//! |---|---|---|
//! | BDDs, under several derived variable orders | Sums and comparisons of any width | Yes |
//! | BDDs after a change of basis over GF(2) | CRCs and shift registers | Yes |
//! | BDDs for each class of values of one input | One object tested against many | Yes |
//! | Order types | Sorts of up to about ten keys | Yes |
//! | Bit-parallel enumeration | Products and quotients, up to about 2^36 inputs | Yes |
//! | SAT with sweeping | Equivalences and rare counterexamples | No |
//!
//! Budgets count operations and not time, so answers do not depend on the computer or its load.

mod circuit;
mod engine;
mod executor;
mod query;
mod solver;

pub use circuit::{Assignment, Bit, Circuit, Valuation, Vector};
pub use engine::cnf::Search;
pub use engine::finder::Finder;
pub use executor::{
    Access, AccessKind, Byte, Call, Execution, Mapping, Memory, Registers, Step, execute,
    read_initial_byte,
};
pub use num_bigint::{BigInt, BigUint};
pub use query::{Answer, Effort, Group, Query, Statistics};
pub use solver::{Engine, Solver};
