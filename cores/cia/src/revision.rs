//! The revisions of the chip.

/// The revision of a CIA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Revision {
    /// Every 6526 except those dated 4485.
    #[default]
    Common,
    /// The 6526s with the date code 4485. They differ by one cycle in whether an aborted serial
    /// transfer raises its flag later.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/shiftregister/cia-sdr-icr>
    Dated4485,
    /// The HMOS chip of the C64C, often marked 6526A. It interrupts one cycle sooner, and lacks the
    /// timer B bug.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/irqdelay>
    Mos8521,
}
