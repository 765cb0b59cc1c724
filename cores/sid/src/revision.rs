//! The two chips, and how long each holds a charge.

/// The revision of a SID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Revision {
    /// The original NMOS chip.
    #[default]
    Mos6581,
    /// The HMOS chip of the C64C.
    Mos8580,
}

impl Revision {
    /// How long the data bus holds its last byte.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/bitfade>
    pub(crate) fn bus_hold_cycles(self) -> u64 {
        match self {
            Self::Mos6581 => 0x1D00,
            Self::Mos8580 => 0x7_A000,
        }
    }

    /// How long TEST takes to fill the noise register with ones.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/bitfade>
    pub(crate) fn noise_fill_cycles(self) -> u64 {
        match self {
            Self::Mos6581 => 35_000,
            Self::Mos8580 => 0x95_0000,
        }
    }

    /// How long a voice with no waveform holds its last output. The source gives only upper bounds,
    /// of 5 and 30 seconds.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/osc3-wave0>
    pub(crate) fn output_hold_cycles(self) -> u64 {
        match self {
            Self::Mos6581 => 200_000,
            Self::Mos8580 => 5_000_000,
        }
    }
}
