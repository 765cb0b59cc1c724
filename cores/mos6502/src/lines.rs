//! The recent history of IRQ, NMI and RDY, and the CPU's interrupt polling.

use core::hash::{Hash, Hasher};

use crate::history::{LineHistory, OPEN, Span};
use crate::{Cycle, Poll};

/// The recent history of IRQ, NMI and RDY. Initially all three are high.
///
/// Record each line's changes in order of time. Up to two may be recorded in advance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InterruptLines {
    irq: LineHistory,
    nmi: LineHistory,
    stalls: LineHistory,
    /// Each falling edge of NMI before this cycle has been acknowledged or lost.
    nmi_handled_until: u64,
}

impl InterruptLines {
    /// IRQ is low, or high, from this cycle on. Repeating its level does nothing.
    #[inline]
    pub fn set_irq(&mut self, time: Cycle, low: bool) {
        self.irq.set(time.0, low);
    }

    /// NMI is low, or high, from this cycle on. Repeating its level does nothing.
    #[inline]
    pub fn set_nmi(&mut self, time: Cycle, low: bool) {
        self.nmi.set(time.0, low);
    }

    /// RDY stalled a read that began in cycle `from`, so that it took place in cycle `to`.
    #[inline]
    pub fn record_stall(&mut self, from: Cycle, to: Cycle) {
        if from < to {
            self.stalls.set(from.0, true);
            self.stalls.set(to.0, false);
        }
    }

    /// Hashes what a poll at or after `now` can still see, with times relative to `now`.
    pub fn hash_relative(&self, now: Cycle, hasher: &mut impl Hasher) {
        let horizon = (0..5).fold(now.0, |end, _| self.access_before(end).from);
        let relative = |time: u64| (time != OPEN).then(|| time.max(horizon).wrapping_sub(now.0));
        for history in [&self.irq, &self.stalls] {
            for span in history.spans().filter(|span| span.to > horizon) {
                [span.from, span.to].map(relative).hash(hasher);
            }
            hasher.write_u8(u8::MAX);
        }
        for pulse in self
            .nmi
            .spans()
            .filter(|pulse| pulse.from >= self.nmi_handled_until)
        {
            [pulse.from, pulse.to].map(relative).hash(hasher);
        }
        relative(self.nmi.newest().to.max(now.0)).hash(hasher);
    }

    /// The cycle in which the access that takes place in `cycle` began.
    #[inline]
    fn get_access_start(&self, cycle: u64) -> u64 {
        self.stalls
            .spans()
            .find(|stall| stall.to == cycle)
            .map_or(cycle, |stall| stall.from)
    }

    /// The cycles of the access that ended as cycle `end` began.
    #[inline]
    fn access_before(&self, end: u64) -> Span {
        Span {
            from: self.get_access_start(end.saturating_sub(1)),
            to: end,
        }
    }

    /// Whether RDY stalled the access that has just ended.
    pub(crate) fn was_stalled(&self, now: Cycle) -> bool {
        self.access_before(now.0).from + 1 < now.0
    }

    /// The first NMI pulse that has not been acknowledged.
    #[inline]
    fn find_pending_nmi(&self) -> Option<Span> {
        self.nmi
            .spans()
            .filter(|pulse| pulse.from >= self.nmi_handled_until)
            .last()
    }

    /// Whether no line can matter to a poll of the instruction that ended at `now`, or a later one.
    #[inline(always)]
    pub(crate) fn is_inactive(&self, now: Cycle) -> bool {
        let [irq, nmi, stall] = [self.irq.newest(), self.nmi.newest(), self.stalls.newest()];
        let max_lookback = 4;
        let recent = now.0.saturating_sub(max_lookback);
        (irq.to == 0 || (irq.to < recent && stall.to < recent))
            && (nmi.to == 0 || nmi.from < self.nmi_handled_until)
    }

    /// Whether a poll at or after `now` can find an interrupt, as far as the lines are known and while
    /// I stays `masked`.
    #[inline]
    pub fn may_interrupt(&self, now: Cycle, masked: bool) -> bool {
        !self.is_inactive(now) && (!masked || self.find_pending_nmi().is_some())
    }

    /// Whether the instruction that ended at `now`, leaving I as `masked`, found an interrupt.
    pub(crate) fn has_polled_interrupt(&self, now: Cycle, poll: Poll, masked: bool) -> bool {
        // A poll is repeated with the read that RDY stalls, and any one of them is enough.
        let detects_interrupt = |access: Span, masked_at_first: bool, masked_later: bool| {
            let seen = access.to.saturating_sub(1);
            let first = Span {
                from: access.from.saturating_sub(1),
                to: access.from,
            };
            let later = Span {
                from: access.from,
                to: seen,
            };
            self.find_pending_nmi()
                .is_some_and(|pulse| pulse.from < seen)
                || !masked_at_first && self.irq.is_low_within(first)
                || !masked_later && self.irq.is_low_within(later)
        };
        let last = self.access_before(self.get_access_start(now.0));
        let earlier = |access: Span| self.access_before(access.from);
        match poll {
            Poll::IfStalled => last.from + 1 < last.to && detects_interrupt(last, true, true),
            Poll::Last => detects_interrupt(last, masked, masked),
            Poll::BeforeSeiCli => detects_interrupt(last, !masked, masked),
            Poll::BeforePlp => detects_interrupt(last, !masked, !masked),
            Poll::NearBranch => detects_interrupt(earlier(last), masked, masked),
            Poll::FarBranch => {
                detects_interrupt(last, masked, masked)
                    || detects_interrupt(earlier(earlier(last)), masked, masked)
            }
        }
    }

    /// A time after `now` before which no instruction that starts from now on can find an
    /// interrupt, as far as the lines are known and while I stays as it is.
    pub(crate) fn next_poll(&self, now: Cycle, masked: bool) -> Cycle {
        let irq = self.irq.spans().filter(|span| !masked && span.to > now.0);
        let fall = irq
            .chain(self.find_pending_nmi())
            .map(|span| span.from)
            .min();
        Cycle(fall.map_or(OPEN, |fall| fall.max(now.0) + 1))
    }

    /// Whether NMI hijacks the entry to a handler that has just pushed P.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752444e5889b328d9883847af49af1c55fc/interrupts/irqnmi>
    pub(crate) fn is_nmi_hijack(&self, now: Cycle) -> bool {
        self.find_pending_nmi()
            .is_some_and(|pulse| pulse.from + 1 < now.0)
    }

    /// NMI's vector has just been read. Every falling edge before its second byte is part of that interrupt.
    pub(crate) fn acknowledge_nmi(&mut self, now: Cycle) {
        self.nmi_handled_until = self.access_before(now.0).from;
    }

    /// IRQ's vector has just been read. Meanwhile the edge detector was disabled, so a pulse that came
    /// too late to hijack the entry, and has already ended, is lost.
    /// Source: the netlist traces in `vectors/netlist/6502/pins-nmi*`.
    pub(crate) fn acknowledge_irq(&mut self, now: Cycle) {
        let ignored_until = self.access_before(now.0).from;
        while let Some(pulse) = self
            .find_pending_nmi()
            .filter(|pulse| pulse.to <= ignored_until)
        {
            self.nmi_handled_until = pulse.to;
        }
    }
}
