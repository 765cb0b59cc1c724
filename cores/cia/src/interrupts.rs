//! The interrupt flags, their mask and the IRQ pin.

use core::hash::{Hash, Hasher};

use crate::{Clock, Revision};

pub(crate) const TIMER_A: u8 = 0x01;
pub(crate) const TIMER_B: u8 = 0x02;
pub(crate) const ALARM: u8 = 0x04;
pub(crate) const SERIAL: u8 = 0x08;
const SOURCES: u8 = 0x1F;
const REQUEST: u8 = 0x80;

#[inline]
fn get_request_bit(is_requested: bool) -> u8 {
    if is_requested { REQUEST } else { 0 }
}

/// An access to the register, which still has an effect in the cycle after it.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/dd0dtest>
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Access {
    #[default]
    None,
    Read {
        /// The bits that the register still shows in the next cycle.
        residue: u8,
    },
    Write,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interrupts {
    revision: Revision,
    flags: u8,
    mask: u8,
    /// Whether IRQ is low from the next cycle on.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/irqdelay>
    is_request_pending: bool,
    since: Option<Clock>,
    this_cycle: Access,
    last_cycle: Access,
}

impl Interrupts {
    pub fn new(revision: Revision) -> Self {
        Self {
            revision,
            ..Self::default()
        }
    }

    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        let Self {
            revision,
            flags,
            mask,
            is_request_pending,
            since,
            this_cycle,
            last_cycle,
        } = self;
        (
            revision,
            flags,
            mask,
            is_request_pending,
            since.is_some(),
            this_cycle,
            last_cycle,
        )
            .hash(hasher);
    }

    #[inline]
    pub fn since(&self) -> Option<Clock> {
        self.since
    }

    pub fn mask(&self) -> u8 {
        self.mask
    }

    #[inline]
    pub fn is_enabled(&self, sources: u8) -> bool {
        self.mask & sources != 0
    }

    #[inline]
    pub fn can_assert(&self) -> bool {
        self.since.is_none() && (self.mask != 0 || self.is_request_pending)
    }

    /// Whether a cycle that raises no flag changes nothing.
    #[inline]
    pub fn is_steady(&self) -> bool {
        (self.this_cycle, self.last_cycle) == (Access::None, Access::None)
            && self.is_request_pending == self.is_enabled(self.flags)
            && (!self.is_request_pending || self.since.is_some())
    }

    #[inline]
    pub fn step(&mut self, raised: u8, now: Clock) {
        self.last_cycle = core::mem::take(&mut self.this_cycle);
        if self.is_request_pending {
            self.since.get_or_insert(now);
        }
        self.flags |= raised;
        self.is_request_pending = self.is_enabled(self.flags);
        let follows_read = matches!(self.last_cycle, Access::Read { .. });
        if self.revision == Revision::Mos8521 {
            // A read holds IRQ high for one more cycle.
            // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/dd0dtest>
            if self.is_request_pending && !follows_read {
                self.since.get_or_insert(now);
            }
        } else if follows_read {
            // The timer B bug: an underflow in the cycle after a read interrupts, but sets no flag.
            // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/cia-timer>
            self.flags &= !TIMER_B;
        }
    }

    pub fn peek(&self) -> u8 {
        match (self.last_cycle, self.revision) {
            // Bit 7 rises on time, although IRQ is late.
            (Access::Read { residue }, Revision::Mos8521) => {
                residue | self.flags | get_request_bit(self.is_request_pending)
            }
            // The flags are still being cleared.
            (Access::Read { residue }, _) => residue,
            _ => self.flags | get_request_bit(self.since.is_some()),
        }
    }

    pub fn acknowledge(&mut self) {
        // Bit 7 clears one cycle late. On an 8521, so do the flags.
        let mut residue = get_request_bit(self.is_request_pending || self.since.is_some());
        if self.revision == Revision::Mos8521 {
            residue |= self.flags;
        }
        self.this_cycle = Access::Read { residue };
        (self.flags, self.is_request_pending, self.since) = (0, false, None);
    }

    pub fn write_mask(&mut self, value: u8) {
        if value & REQUEST != 0 {
            self.mask |= value & SOURCES;
        } else {
            self.mask &= !value;
        }
        // The second write of a read-modify-write can cancel a pending request.
        // Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/CIA/dd0dtest>
        if self.last_cycle == Access::Write {
            self.is_request_pending &= self.is_enabled(self.flags);
        }
        self.this_cycle = Access::Write;
    }
}
