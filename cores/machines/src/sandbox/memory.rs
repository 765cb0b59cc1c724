//! The address space of a sandbox, with a log for undoing writes.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::{Effects, STOP, Signature};
use crate::{Access, Machine, Region};

const SIZE: usize = 0x1_0000;

/// A byte in the low half, and in the high half the flags below. One load gives a read both, and
/// one store clears the flags that a write ends.
pub type Cell = u16;
/// Only a chip can give the byte.
const UNREADABLE: Cell = 1 << 8;
/// It is watched, and the call has not written it.
pub const WATCHED: Cell = 1 << 9;
/// An access can take longer on the whole machine.
pub const SLOW: Cell = 1 << 10;
/// A call whose signature is being taken has written it.
pub const WRITTEN: Cell = 1 << 11;

/// What a write does in a sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteAction {
    /// It is stored.
    Stored,
    /// It is stored here and in each mirror.
    Mirrored,
    /// It reaches RAM that a ROM covers, so it is only logged.
    UnderRom,
    /// It reaches a chip or nothing. The CPU cannot tell without reading a chip.
    Device,
    /// It reaches ROM.
    Ignored,
    /// It needs the whole machine.
    Unsupported,
}

impl WriteAction {
    /// Whether a later read returns the value.
    pub fn is_stored(self) -> bool {
        matches!(self, Self::Stored | Self::Mirrored)
    }

    /// Whether it is among the [written addresses](super::Sandbox::written_addresses).
    pub fn reaches_ram(self) -> bool {
        self.is_stored() || self == Self::UnderRom
    }
}

/// The cells come first, so that the CPU reaches them and the tables from one host register.
#[derive(Clone)]
#[repr(C)]
pub struct Memory {
    pub cells: [Cell; SIZE],
    /// A host stalls on reading a table entry that lies a whole number of pages from a byte just written.
    padding: [u8; 0x840],
    /// For each address, what executing an instruction there sets: cover points, or [`STOP`].
    pub execute_flags: [u16; SIZE],
    /// Whether a write is a store and nothing else.
    is_plain_store: [bool; SIZE],
    pub writes: [WriteAction; SIZE],
    /// Whether the run has done something that needs the whole machine.
    pub accessed_device: bool,
    pub effects: Effects,
    /// The effects that every call is taken to have.
    pub persistent_effects: Effects,
    pub signature: Signature,
    /// The first address under the stack that no call has written.
    stack_low_water_mark: u16,
    /// Each written address, with the cell that it held.
    log: Vec<(u16, Cell)>,
    /// Links the mirrors of each byte in a ring.
    next_mirror: Vec<u16>,
    regions: Vec<[Region; 2]>,
    remapping_ports: Vec<bool>,
    controls_dma: Vec<bool>,
}

/// The part of [`Memory`] that a call changes.
pub struct MemoryState {
    cells: Box<[Cell]>,
    log: Vec<(u16, Cell)>,
    accessed_device: bool,
    effects: Effects,
}

fn is_write_visible(machine: &mut dyn Machine, address: u16) -> bool {
    let other = !machine.peek(address);
    machine.poke(address, other);
    machine.peek(address) == other
}

impl Memory {
    pub fn copy_of(machine: &dyn Machine) -> Box<Self> {
        let addresses = || 0..=u16::MAX;
        let mut scratch = machine.clone_boxed();
        let regions = addresses().map(|index| {
            match [Access::Read, Access::Write].map(|access| machine.region(index, access)) {
                // HLE firmware in RAM can be overwritten like any other RAM.
                [Region::HleFirmware, ram @ Region::Ram(_)]
                    if is_write_visible(&mut *scratch, index) =>
                {
                    [ram; 2]
                }
                regions => regions,
            }
        });
        let mut memory = Box::new(Self {
            cells: [0; SIZE],
            padding: [0; _],
            execute_flags: [STOP; SIZE],
            is_plain_store: [false; SIZE],
            writes: [WriteAction::Device; SIZE],
            accessed_device: false,
            effects: Effects::NONE,
            persistent_effects: Effects::NONE,
            signature: Signature::default(),
            stack_low_water_mark: machine.cpu().call(0)[0].0,
            controls_dma: vec![false; SIZE],
            log: Vec::new(),
            next_mirror: addresses().collect(),
            regions: regions.collect(),
            remapping_ports: addresses()
                .map(|port| machine.port_changes_map(port))
                .collect(),
        });
        let mut first_mirror = vec![None; SIZE];
        for (index, address) in addresses().enumerate() {
            let [read, _] = memory.regions[index];
            memory.cells[index] = machine.peek(address).into();
            if !matches!(read, Region::Ram(_) | Region::Rom | Region::HleFirmware) {
                memory.cells[index] |= UNREADABLE;
            }
            if let Region::Ram(cell) = read {
                let first = *first_mirror[usize::from(cell)].get_or_insert(index);
                memory.next_mirror.swap(first, index);
            }
        }
        for address in machine.list_dma_control_addresses() {
            for mirror in Vec::from_iter(memory.list_mirrors(address)) {
                memory.controls_dma[usize::from(mirror)] = true;
            }
        }
        for (index, address) in addresses().enumerate() {
            memory.writes[index] = match memory.regions[index] {
                [read, write @ Region::Ram(_)]
                    if read == write && memory.next_mirror[index] == address =>
                {
                    WriteAction::Stored
                }
                [read, write @ Region::Ram(_)] if read == write => WriteAction::Mirrored,
                [_, Region::Ram(cell)] if first_mirror[usize::from(cell)].is_some() => {
                    WriteAction::Unsupported
                }
                [_, Region::Ram(_)] => WriteAction::UnderRom,
                [_, Region::Mapper] => WriteAction::Unsupported,
                [_, Region::Rom | Region::HleFirmware] => WriteAction::Ignored,
                [_, Region::Device | Region::Unmapped] => WriteAction::Device,
            };
            memory.update_plain_store(address);
        }
        memory
    }

    pub fn save_state(&self) -> MemoryState {
        MemoryState {
            cells: self.cells.as_slice().into(),
            log: self.log.clone(),
            accessed_device: self.accessed_device,
            effects: self.effects,
        }
    }

    pub fn restore_state(&mut self, state: &MemoryState) {
        self.cells.copy_from_slice(&state.cells);
        self.log.clone_from(&state.log);
        self.accessed_device = state.accessed_device;
        // Code that was first executed after the snapshot does not report its effects again.
        self.effects = state.effects | self.persistent_effects;
    }

    /// `address` and every other that names the same byte.
    pub fn list_mirrors(&self, address: u16) -> impl Iterator<Item = u16> {
        core::iter::successors(Some(address), move |&mirror| {
            Some(self.next_mirror[usize::from(mirror)]).filter(|&next| next != address)
        })
    }

    fn update_plain_store(&mut self, address: u16) {
        let index = usize::from(address);
        self.is_plain_store[index] = self.writes[index] == WriteAction::Stored
            && self.cells[index] & SLOW == 0
            && !self.controls_dma[index]
            && address != self.stack_low_water_mark;
    }

    pub fn add_flag(&mut self, address: u16, flag: Cell) {
        self.cells[usize::from(address)] |= flag;
        self.update_plain_store(address);
    }

    #[inline(always)]
    pub fn has_flag(&self, address: u16, flag: Cell) -> bool {
        self.cells[usize::from(address)] & flag != 0
    }

    pub fn region(&self, address: u16, access: Access) -> Region {
        self.regions[usize::from(address)][usize::from(access == Access::Write)]
    }

    #[inline(always)]
    pub fn byte(&self, address: u16) -> u8 {
        self.cells[usize::from(address)] as u8
    }

    #[inline(always)]
    pub fn can_read(&self, address: u16) -> bool {
        !self.has_flag(address, UNREADABLE)
    }

    pub fn controls_dma(&self, address: u16) -> bool {
        self.controls_dma[usize::from(address)]
    }

    #[inline(always)]
    pub fn is_device_write(&self, address: u16) -> bool {
        self.writes[usize::from(address)] == WriteAction::Device
    }

    #[inline(always)]
    pub fn port_changes_map(&self, port: u16) -> bool {
        self.remapping_ports[usize::from(port)]
    }

    /// Records the effects of a read of a cell that has flags. A call here would make the CPU's loop
    /// spill its registers.
    #[inline(always)]
    pub fn record_flagged_read(&mut self, cell: Cell) {
        self.accessed_device |= cell & UNREADABLE != 0;
        if cell & WATCHED != 0 {
            self.effects |= Effects::WATCHED_ACCESS;
        }
        if cell & SLOW != 0 {
            self.effects |= Effects::SLOW_ACCESS;
        }
    }

    /// Writes a byte with its new flags.
    #[inline(always)]
    pub fn write(&mut self, address: u16, cell: Cell) {
        let index = usize::from(address);
        if self.is_plain_store[index] && self.log.len() < self.log.capacity() {
            self.log.push((address, self.cells[index]));
            self.cells[index] = cell;
        } else {
            self.write_slowly(address, cell);
        }
    }

    #[cold]
    #[inline(never)]
    fn write_slowly(&mut self, address: u16, cell: Cell) {
        let index = usize::from(address);
        let old = self.cells[index];
        if address == self.stack_low_water_mark {
            self.effects |= Effects::NEW_COVERAGE;
            self.stack_low_water_mark = address.wrapping_sub(1);
            self.update_plain_store(address);
            self.update_plain_store(self.stack_low_water_mark);
        }
        if old & SLOW != 0 {
            self.effects |= Effects::SLOW_ACCESS;
        }
        if self.controls_dma[index] {
            self.effects |= Effects::DMA_CONTROL_WRITE;
        }
        match self.writes[index] {
            WriteAction::Stored | WriteAction::Mirrored => {
                self.log.push((address, old));
                self.store(address, cell | old & SLOW);
            }
            WriteAction::UnderRom => self.log.push((address, old)),
            WriteAction::Device => self.effects |= Effects::CHIP_WRITE,
            WriteAction::Ignored => self.effects |= Effects::WATCHED_ACCESS,
            WriteAction::Unsupported => self.accessed_device = true,
        }
    }

    /// Stores a cell of RAM and its mirrors, without logging it.
    #[inline]
    pub fn store(&mut self, address: u16, cell: Cell) {
        self.cells[usize::from(address)] = cell;
        if self.writes[usize::from(address)] == WriteAction::Mirrored {
            let mut mirror = self.next_mirror[usize::from(address)];
            while mirror != address {
                self.cells[usize::from(mirror)] = cell;
                mirror = self.next_mirror[usize::from(mirror)];
            }
        }
    }

    #[inline]
    pub fn written_addresses(&self) -> impl Iterator<Item = u16> {
        self.log.iter().map(|&(address, _)| address)
    }

    #[inline]
    pub fn undo(&mut self) {
        while let Some((address, cell)) = self.log.pop() {
            self.store(address, cell);
        }
        (self.accessed_device, self.effects) = (false, self.persistent_effects);
    }
}
