//! A CPU address together with the byte behind it.

use beamcheck_machines::{Machine, MemoryKind, PhysicalAddress};

/// Whether `machine` can map more than one bank of RAM at `address`.
pub(crate) fn is_paged_ram(machine: &dyn Machine, address: u16) -> bool {
    let mappings = machine.list_mappings(address).into_iter();
    mappings
        .filter(|physical| physical.memory == MemoryKind::Ram)
        .count()
        > 1
}

/// Identifies one of the pieces of relocated code that can occupy the same RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct OverlayId(pub u32);

impl OverlayId {
    /// Several overlays match the RAM's contents equally well. No line or label has this id.
    pub const AMBIGUOUS: Self = Self(u32::MAX);
}

/// What is behind a CPU address. Consecutive addresses of one window have the same bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Bank {
    /// Whatever is mapped.
    Any,
    /// One bank that the debug information does not identify. It matches no machine state.
    Unknown,
    Known {
        memory: MemoryKind,
        /// The physical offset minus the CPU address.
        displacement: i32,
        overlay: Option<OverlayId>,
    },
}

impl Bank {
    /// The bank that shows `physical` at `address`.
    pub fn new(address: u16, physical: PhysicalAddress) -> Self {
        Self::Known {
            memory: physical.memory,
            displacement: physical.offset.wrapping_sub(address.into()).cast_signed(),
            overlay: None,
        }
    }

    pub fn with_overlay(mut self, id: Option<OverlayId>) -> Self {
        if let Self::Known { overlay, .. } = &mut self {
            *overlay = id;
        }
        self
    }

    pub fn overlay(self) -> Option<OverlayId> {
        match self {
            Self::Known { overlay, .. } => overlay,
            _ => None,
        }
    }

    pub fn is_in(self, kind: MemoryKind) -> bool {
        matches!(self, Self::Known { memory, .. } if memory == kind)
    }

    pub fn at(self, address: u16) -> MappedAddress {
        MappedAddress {
            cpu: address,
            bank: self,
        }
    }
}

/// A CPU address and the [`PhysicalAddress`] behind it, which tells banks apart. In RAM that holds
/// relocated code, it also identifies the overlay.
///
/// [`Program::map_address`](crate::Program::map_address) makes one from a machine's memory map, and
/// [`Program::locate`](crate::Program::locate) from a label or a number. They sort by CPU address first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MappedAddress {
    cpu: u16,
    pub(super) bank: Bank,
}

impl MappedAddress {
    /// The byte `physical`, which the CPU sees at `address`.
    pub fn new(address: u16, physical: PhysicalAddress) -> Self {
        Bank::new(address, physical).at(address)
    }

    /// Whatever is mapped at `address`.
    pub fn any_bank(address: u16) -> Self {
        Bank::Any.at(address)
    }

    /// The address on the CPU's bus.
    pub fn cpu(self) -> u16 {
        self.cpu
    }

    /// The byte behind it, or `None` if the bank is [any](Self::any_bank) or unknown.
    pub fn physical(self) -> Option<PhysicalAddress> {
        let Bank::Known {
            memory,
            displacement,
            ..
        } = self.bank
        else {
            return None;
        };
        let offset = u32::from(self.cpu).wrapping_add_signed(displacement);
        Some(PhysicalAddress::new(memory, offset))
    }

    /// Whether `actual` is this address, in this bank unless this is for [any bank](Self::any_bank).
    pub fn matches(self, actual: Self) -> bool {
        self.cpu == actual.cpu && (self.bank == Bank::Any || self.bank == actual.bank)
    }

    /// The address `offset` bytes further on in the same bank.
    pub(crate) fn wrapping_add(self, offset: u16) -> Self {
        self.bank.at(self.cpu.wrapping_add(offset))
    }
}
