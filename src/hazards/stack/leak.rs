//! `stack-leak`: the stack grows on every pass.
//!
//! When the stack reaches a new depth, its top is watched for a limited number of hits, to record
//! the source of each entry. Many entries from one instruction make a candidate. Recursion and
//! fills by push look the same until they end, so a candidate is dropped once one of its old
//! entries is popped or overwritten.

use std::collections::BTreeMap;

use beamcheck_machines::{Access, Cycles, Machine, Region, WatchFlags};

use super::candidate::{LeakCandidate, MIN_ENTRIES, WINDOW_BYTES, has_recursive_calls};
use super::drift::DriftSampler;
use super::push::{AddressUsage, Growth, Push, is_just_popped};
use super::replay::trace_execution;
use crate::Program;
use crate::paged_vec::PagedVec;
use crate::session::WatchpointHandle;

/// The maximum distance from a candidate's deepest push up to its sentinel.
const MAX_SENTINEL_DISTANCE: u16 = 128;
/// A candidate expires when the stack pointer has been outside it for this long.
const EXPIRY_CYCLES: Cycles = Cycles(1_000_000);
/// An address is watched for 16 hits, doubled up to this often while that proves too few.
const MAX_DOUBLINGS: u32 = 8;
/// How often a loop that fills the 6502's whole stack page makes it count as unused again.
const MAX_REFILLS: u8 = 16;

#[derive(Clone, Default)]
pub(super) struct LeakDetector {
    /// For each watched address, its remaining hits and the push that ends there, if known.
    watched: BTreeMap<u16, (u32, Option<Push>)>,
    doublings: u32,
    has_exhausted_hits: bool,
    refills: u8,
    pub candidates: Vec<LeakCandidate>,
    pub drift: DriftSampler,
}

impl LeakDetector {
    pub fn has_candidate_at(&self, top: u16) -> bool {
        self.candidates
            .iter()
            .any(|candidate| candidate.has_top(top))
    }

    pub fn sample_drift(&mut self, program: &Program, machine: &dyn Machine) {
        self.drift.sample(program, machine);
    }

    pub fn classify_growth(&self, push: &Push) -> Growth {
        match self
            .candidates
            .iter()
            .find(|candidate| candidate.is_extended_by(push))
        {
            None => Growth::Ordinary,
            Some(candidate) if candidate.may_be_fill() => Growth::Fill,
            Some(_) => Growth::Leak,
        }
    }

    pub fn on_push(
        &mut self,
        push: Push,
        is_new: bool,
        usage: &mut PagedVec<AddressUsage>,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        self.candidates
            .retain(|candidate| candidate.confirmed || !push.covers(candidate.sentinel));
        let extended = self
            .candidates
            .iter()
            .position(|candidate| candidate.is_extended_by(&push));
        match extended {
            Some(index) if is_new => return self.extend(index, push, usage, machine, watchpoints),
            None if is_new => self.watch_top(&push, usage, watchpoints),
            _ => {}
        }
        for address in push.bytes() {
            if let Some((_, entry)) = self.watched.get_mut(&address) {
                *entry = (address == push.low).then_some(push);
            }
        }
        if is_new && let Some(candidate) = self.find_candidate(push, machine) {
            watchpoints.add(candidate.sentinel, WatchFlags::READ | WatchFlags::WRITE);
            self.candidates.push(candidate);
            self.watched.clear();
        }
    }

    fn watch_top(
        &mut self,
        push: &Push,
        usage: &PagedVec<AddressUsage>,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        self.doublings = MAX_DOUBLINGS
            .min(self.doublings + u32::from(std::mem::take(&mut self.has_exhausted_hits)));
        let window = (0..WINDOW_BYTES).map(|distance| push.get_address_above(distance));
        for address in window.filter(|&address| usage[usize::from(address)].pushed) {
            self.watched.entry(address).or_default().0 = 16 << self.doublings;
            watchpoints.add(address, WatchFlags::WRITE);
        }
    }

    /// Returns a candidate for the outermost source with enough entries on the stack.
    fn find_candidate(&self, found: Push, machine: &dyn Machine) -> Option<LeakCandidate> {
        let entry = |distance| self.watched.get(&found.get_address_above(distance))?.1;
        let mut stack: Vec<_> = (0..WINDOW_BYTES).filter_map(entry).collect();
        stack.reverse();
        let entries = stack.iter().find_map(|oldest| {
            let same = stack.iter().filter(|push| push.source == oldest.source);
            Some(Vec::from_iter(same))
                .filter(|same| same.len() >= MIN_ENTRIES && same.is_sorted_by_key(|push| push.time))
        })?;
        let gaps = entries.windows(2).map(|pair| {
            (
                pair[0].low.wrapping_sub(pair[1].low) & 0xFF,
                pair[1].time - pair[0].time,
            )
        });
        let (stride, period) = gaps.min()?;
        Some(LeakCandidate {
            first: *entries[0],
            stride,
            period,
            found,
            deepest: found,
            entries: entries.len() as u64,
            sentinel: entries[entries.len() / 2].low,
            last_seen: found.time,
            confirmed: false,
            is_recursion: has_recursive_calls(
                entries[0].low.saturating_sub(stride),
                entries[0].low,
                machine,
            ),
        })
        .filter(|candidate| candidate.sentinel.wrapping_sub(found.low) < WINDOW_BYTES)
    }

    fn extend(
        &mut self,
        index: usize,
        push: Push,
        usage: &mut PagedVec<AddressUsage>,
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let candidate = &mut self.candidates[index];
        (candidate.deepest, candidate.last_seen) = (push, push.time);
        if candidate.sentinel.wrapping_sub(push.low) > MAX_SENTINEL_DISTANCE {
            candidate.sentinel = push.low.wrapping_add(MAX_SENTINEL_DISTANCE);
            watchpoints.add(candidate.sentinel, WatchFlags::READ | WatchFlags::WRITE);
        }
        let cpu = machine.cpu().kind();
        match cpu.stack_page() {
            None => {
                candidate.confirmed |=
                    !matches!(machine.region(push.low, Access::Write), Region::Ram(_))
            }
            Some(page)
                if push.low >= page.start() + cpu.interrupt_frame_size() || candidate.confirmed => {
            }
            // A loop that clears the page with PHA ends here, whereas a leak wraps round.
            Some(_) if !candidate.may_be_fill() || is_unbounded_loop(candidate, machine) => {
                candidate.confirmed = true
            }
            Some(page) => {
                self.candidates.remove(index);
                if self.refills < MAX_REFILLS {
                    self.refills += 1;
                    page.for_each(|address| usage[usize::from(address)].pushed = false);
                }
            }
        }
    }

    pub fn on_read(&mut self, address: u16, machine: &dyn Machine) {
        let is_popped = |candidate: &LeakCandidate| {
            candidate.sentinel == address && is_just_popped(address, machine)
        };
        self.candidates
            .retain(|candidate| candidate.confirmed || !is_popped(candidate));
    }

    /// Counts a hit at `address`, and returns the flags that it still needs.
    pub fn count_hit(&mut self, address: u16) -> WatchFlags {
        if self
            .candidates
            .iter()
            .any(|candidate| candidate.sentinel == address && !candidate.confirmed)
        {
            return WatchFlags::READ | WatchFlags::WRITE;
        }
        match self.watched.get_mut(&address) {
            Some((0, _)) => {
                self.watched.remove(&address);
                self.has_exhausted_hits = true;
                WatchFlags::NONE
            }
            Some((hits, _)) => {
                *hits -= 1;
                WatchFlags::WRITE
            }
            None => WatchFlags::NONE,
        }
    }

    /// Confirms the candidates that contain `top`, after the stack has overwritten the program.
    pub fn confirm(&mut self, top: u16) {
        self.candidates
            .iter_mut()
            .for_each(|candidate| candidate.confirmed |= candidate.has_top(top));
    }

    pub fn sample(&mut self, machine: &dyn Machine) {
        let (top, now) = (machine.cpu().stack_top(), machine.now());
        self.candidates.retain_mut(|candidate| {
            if candidate.has_top(top) {
                candidate.last_seen = now;
            }
            candidate.confirmed || now - candidate.last_seen < EXPIRY_CYCLES
        });
    }
}

/// Whether the loop of pushes runs for several times the range of an 8-bit counter.
fn is_unbounded_loop(candidate: &LeakCandidate, machine: &dyn Machine) -> bool {
    const MIN_PASSES: usize = 1024;
    let duration = Cycles(candidate.period.0 * 4 * MIN_PASSES as u64);
    trace_execution(machine, duration, |copy| copy.cpu().pc())
        .filter(|&pc| pc == candidate.first.source.site().cpu())
        .nth(MIN_PASSES)
        .is_some()
}
