//! The state that the HLE firmware keeps outside the system variables.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use crate::z80_firmware::PendingCalls;

#[derive(Clone, Default, Hash)]
pub struct HleFirmware {
    pub calls: PendingCalls<Step>,
    /// The latest values of CHARS with which characters were printed.
    pub used_fonts: Vec<u16>,
    /// SP once the program has returned to BASIC.
    pub exit_stack: Option<u16>,
    pub basic: BasicState,
    /// Whether a 128K's Tape Loader started the program.
    pub is_128_basic: bool,
    /// What BASIC has on its stack. It is empty after a snapshot, which supplies all of RAM.
    pub basic_stack: Range<u16>,
    pub has_used_calculator: bool,
}

/// What the loader's interpreter keeps while machine code runs. Positions are indices of statements,
/// and values are the bits of an `f64`.
#[derive(Clone, Default, Hash)]
pub struct BasicState {
    /// The program as it was loaded, without its variables.
    pub program: Arc<[u8]>,
    /// The length of the program with its variables.
    pub length: u16,
    pub next_statement: usize,
    /// Whether the statement before that one waits for its machine code to return.
    pub is_in_call: bool,
    /// Whether that statement goes on after the operand of its `USR`.
    pub has_unread_operands: bool,
    /// By lower-case name.
    pub variables: BTreeMap<Vec<u8>, u64>,
    pub loops: BTreeMap<Vec<u8>, Loop>,
    /// Where each `GO SUB` returns to.
    pub return_positions: Vec<usize>,
    /// The statement and the item from which `READ` searches.
    pub data_position: (usize, usize),
    /// The work done since the last call of machine code.
    pub cost: usize,
}

/// What a `FOR` has set.
#[derive(Clone, Copy, Hash)]
pub struct Loop {
    pub limit: u64,
    pub step: u64,
    pub body: usize,
}

/// A part of a call. `depth` is how many bytes the ROM has on the stack when it starts.
#[derive(Clone, Copy, Hash)]
pub enum Step {
    /// T-states of work that uses the system variables and the stack.
    Work(u32),
    /// T-states of work that is not contended.
    Delay(u32),
    /// Overwrites this many bytes below SP.
    UseStack(u8),
    SetAf(u8, u8),
    SetFlags(u8),
    SetRefresh(u8),
    Fill {
        address: u16,
        value: u8,
    },
    Copy {
        source: u16,
        destination: u16,
    },
    Exchange(u16, u16),
    Print {
        byte: u8,
        depth: u8,
    },
    /// Prints the next of BC bytes at DE.
    PrintString,
    Draw {
        glyph: u16,
        address: u16,
    },
    /// Calls the current channel's output routine at this address.
    CallChannel(u16),
    BeeperEdge,
    /// The steps of LD-EDGE, each with the number of edges that are still to be found.
    CountSample(u8),
    SampleEar(u8),
    ShowEdge(u8),
    /// Reads this half-row for BREAK-KEY.
    TestBreak(u8),
    AwaitInterrupt,
    CountPause,
    EnableAndReturn,
}
