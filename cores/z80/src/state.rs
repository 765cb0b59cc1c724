//! The CPU between two instructions.

/// The response to a maskable interrupt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum InterruptMode {
    /// Executes the byte on the data lines.
    #[default]
    Zero,
    /// Calls `$0038`.
    One,
    /// Calls through the table entry that I and the data lines select.
    Two,
}

/// An index register, as a `DD` or `FD` prefix selects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    /// `DD`.
    Ix,
    /// `FD`.
    Iy,
}

impl Index {
    /// The prefix that selects this register.
    pub(crate) const fn prefix(self) -> u8 {
        match self {
            Self::Ix => 0xDD,
            Self::Iy => 0xFD,
        }
    }
}

/// The whole state of a Z80. The default is all zeroes.
pub type Z80 = State<bool, u8, u16, InterruptMode>;

/// The fields of a [`Z80`]. Other types than its own serve only to record the IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State<Bit, Byte, Word, Mode> {
    /// The accumulator.
    pub a: Byte,
    /// The flags; see [`flag`](crate::flag).
    pub f: Byte,
    /// B and C.
    pub bc: Word,
    /// D and E.
    pub de: Word,
    /// H and L.
    pub hl: Word,
    /// AF'.
    pub af_alt: Word,
    /// BC'.
    pub bc_alt: Word,
    /// DE'.
    pub de_alt: Word,
    /// HL'.
    pub hl_alt: Word,
    /// IX.
    pub ix: Word,
    /// IY.
    pub iy: Word,
    /// The stack pointer.
    pub sp: Word,
    /// The program counter. While halted, it is already past the HALT.
    pub pc: Word,
    /// The internal address latch, also called MEMPTR.
    pub wz: Word,
    /// The interrupt page.
    pub i: Byte,
    /// The refresh counter.
    pub r: Byte,
    /// Whether maskable interrupts are enabled.
    pub iff1: Bit,
    /// The copy of `iff1` that survives an NMI.
    pub iff2: Bit,
    /// The interrupt mode.
    pub im: Mode,
    /// F if the last instruction computed flags, otherwise 0. SCF and CCF show it.
    pub q: Byte,
    /// The last instruction was EI, so INT is not accepted yet.
    pub after_ei: bool,
    /// The last instruction was a RETN or RETI that set `iff1`, so INT is not accepted yet.
    pub after_retn: bool,
    /// The last instruction was `LD A,I` or `LD A,R`.
    pub after_ld_a_ir: bool,
    /// Waiting in HALT for an interrupt.
    pub halted: bool,
    /// Set only when a run ended inside a chain of prefixes: the one that was fetched last.
    pub prefix: Option<Index>,
}
