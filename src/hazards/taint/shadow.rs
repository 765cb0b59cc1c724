//! The tainted bytes of RAM.

use std::collections::BTreeMap;

use beamcheck_machines::{Access, Machine, Region, WatchFlags};

use super::origin::Origin;
use crate::paged_vec::PagedVec;
use crate::taint::find_ram_offset;

/// The longest instruction has this many bytes after its first.
const MAX_OPERAND_OFFSET: usize = 3;

#[derive(Clone)]
pub struct TaintedByte {
    /// Its value when it was tainted. HLE firmware may overwrite it without an event.
    pub value: u8,
    /// Bit masks, each with the origins of those bits.
    pub parts: Vec<(u8, Vec<Origin>)>,
}

#[derive(Clone, Default)]
pub struct ShadowMemory {
    /// By physical offset.
    bytes: BTreeMap<u32, TaintedByte>,
    /// The keys of `bytes` again, for speed, once a byte has been tainted.
    is_tainted: Option<PagedVec<bool>>,
    /// The tainted addresses whose watch flags are not yet set.
    pub newly_tainted: Vec<u16>,
}

impl ShadowMemory {
    /// Whether a tainted byte is at most `max_distance` above the physical `offset`.
    pub fn has_taint(&self, offset: u32, max_distance: usize) -> bool {
        let mut offsets = (offset as usize..).take(max_distance + 1);
        (self.is_tainted.as_ref())
            .is_some_and(|flags| offsets.any(|offset| flags.get(offset) == Some(&true)))
    }

    fn set_flag(&mut self, offset: u32, is_tainted: bool) {
        let flags = (self.is_tainted).get_or_insert_with(|| PagedVec::new(false, 0x1_0000));
        flags.set(offset as usize, is_tainted, false);
    }

    /// The physical offset of the RAM that `access` at `address` reaches, if any RAM is tainted.
    fn find_offset(&self, address: u16, access: Access, machine: &dyn Machine) -> Option<u32> {
        match self.bytes.is_empty() {
            true => None,
            false => find_ram_offset(address, access, machine),
        }
    }

    /// Whether the instruction at `pc` may have a tainted byte.
    pub fn has_tainted_code(&self, pc: u16, machine: &dyn Machine) -> bool {
        (self.find_offset(pc, Access::Read, machine))
            .is_some_and(|offset| self.has_taint(offset, MAX_OPERAND_OFFSET))
    }

    /// The taint of the byte that a read of `address` returns.
    pub fn get(&self, address: u16, machine: &dyn Machine) -> Option<&TaintedByte> {
        let offset = self.find_offset(address, Access::Read, machine)?;
        self.has_taint(offset, 0).then(|| &self.bytes[&offset])
    }

    /// Replaces the taint on the RAM that a write to `address` reaches.
    pub fn set(&mut self, address: u16, byte: Option<TaintedByte>, machine: &dyn Machine) {
        let Some(byte) = byte else {
            if let Some(offset) = self.find_offset(address, Access::Write, machine)
                && self.has_taint(offset, 0)
            {
                self.set_flag(offset, false);
                self.bytes.remove(&offset);
            }
            return;
        };
        let Region::Ram(cell) = machine.region(address, Access::Write) else {
            return;
        };
        let offset = machine.translate(address, Access::Write).offset;
        if self.bytes.insert(offset, byte).is_none() {
            self.set_flag(offset, true);
            self.newly_tainted.push(address);
            self.newly_tainted.extend((cell != address).then_some(cell));
        }
    }

    /// Removes the taint at `address` if the byte there has changed since it was tainted.
    pub fn discard_if_stale(&mut self, address: u16, machine: &dyn Machine) {
        if self
            .get(address, machine)
            .is_some_and(|byte| byte.value != machine.peek(address))
        {
            self.set(address, None, machine);
        }
    }

    /// The flags that `address` needs under the current memory map.
    pub fn get_required_flags(&self, address: u16, machine: &dyn Machine) -> WatchFlags {
        let [read, write] =
            [Access::Read, Access::Write].map(|access| self.find_offset(address, access, machine));
        let flag_if_tainted = |offset: Option<u32>, max_distance, flag| match offset {
            Some(offset) if self.has_taint(offset, max_distance) => flag,
            _ => WatchFlags::NONE,
        };
        flag_if_tainted(read, MAX_OPERAND_OFFSET, WatchFlags::EXECUTE)
            | flag_if_tainted(read, 0, WatchFlags::READ)
            | flag_if_tainted(write, 0, WatchFlags::WRITE)
    }
}
