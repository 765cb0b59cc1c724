//! Memory whose bytes and addresses may be symbolic.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::circuit::{Bit, Circuit, Vector};

/// Eight bits, least significant first.
pub type Byte = [Bit; 8];

/// The purpose of a bus cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// An opcode or a prefix.
    Fetch,
    /// Another byte of the instruction.
    Operand,
    /// A read of data.
    Read,
    /// A read whose value is unused.
    DummyRead,
    /// Internal work, with an address on the bus.
    Idle,
    /// A write, including the first one of a read-modify-write.
    Write,
    /// A read of a port. It is never supported.
    Input,
    /// A write to a port.
    Output,
}

impl AccessKind {
    /// Whether the CPU uses the byte that it reads.
    pub(super) fn uses_value(self) -> bool {
        matches!(self, Self::Fetch | Self::Operand | Self::Read | Self::Input)
    }
}

/// The effect of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// It reads or writes the byte with this canonical address, which all mirrors share.
    Memory(u16),
    /// It has no effect. For a read whose value is used, this acts as [`Self::Unsupported`].
    Ignored,
    /// Its effect cannot be modelled, so execution stops.
    Unsupported,
}

/// The address space in which a routine runs.
pub trait Memory {
    /// The byte at a canonical `address` on entry. Each call must give the same bits.
    fn get_initial_byte(&mut self, circuit: &mut Circuit, address: u16) -> Byte;

    /// The effect of an access of this `kind` to `address`.
    fn map_access(&self, address: u16, kind: AccessKind) -> Mapping;
}

/// [`Memory::map_access`], with the reads that cannot be ignored made unsupported.
pub(super) fn map_access(memory: &dyn Memory, address: u16, kind: AccessKind) -> Mapping {
    match memory.map_access(address, kind) {
        _ if kind == AccessKind::Input => Mapping::Unsupported,
        Mapping::Ignored if kind.uses_value() => Mapping::Unsupported,
        mapping => mapping,
    }
}

/// Whether `address`, which is one of the ascending `targets`, satisfies `predicate`.
pub(super) fn test_address(
    circuit: &mut Circuit,
    address: &[Bit],
    targets: &[u16],
    predicate: impl Fn(u16) -> bool,
) -> Bit {
    let entries = (targets.iter()).map(|&target| (target.into(), [predicate(target).into()]));
    let result = circuit.look_up_bits(address, &entries.collect::<Vec<_>>());
    result.first().copied().unwrap_or(Bit::FALSE)
}

/// Whether `address`, which is one of `targets`, equals each of them.
pub(super) fn decode_address(circuit: &mut Circuit, address: &[Bit], targets: &[u16]) -> Vec<Bit> {
    let varying = (targets.iter()).fold(0, |mask, target| mask | (target ^ targets[0]));
    let decode = |target: &u16| {
        // Neighbouring targets share the gates for their high bits.
        let positions = (0..address.len())
            .rev()
            .filter(|index| varying >> index & 1 != 0);
        circuit.all(positions.map(|index| address[index].complement_if(target >> index & 1 == 0)))
    };
    targets.iter().map(decode).collect()
}

/// A superset of the values of `address`, in ascending order, unless it exceeds `max_count`.
pub(super) fn list_candidates(
    circuit: &Circuit,
    address: &[Bit],
    max_count: usize,
) -> Option<Vec<u16>> {
    let values = circuit.list_values(address, max_count)?;
    Some(values.into_iter().map(|value| value as u16).collect())
}

const PAGE_SIZE: u16 = 32;

type Page = [Option<Byte>; PAGE_SIZE as usize];

/// The bytes that one path has written, by canonical address. Paths share unchanged pages.
#[derive(Clone, Debug, Default)]
pub(super) struct Overlay {
    pages: BTreeMap<u16, Arc<Page>>,
}

impl Overlay {
    pub fn get(&self, circuit: &mut Circuit, memory: &mut dyn Memory, address: u16) -> Byte {
        let page = self.pages.get(&(address / PAGE_SIZE));
        (page.and_then(|page| page[usize::from(address % PAGE_SIZE)]))
            .unwrap_or_else(|| memory.get_initial_byte(circuit, address))
    }

    pub fn set(&mut self, address: u16, value: Byte) {
        let page = self.pages.entry(address / PAGE_SIZE).or_default();
        Arc::make_mut(page)[usize::from(address % PAGE_SIZE)] = Some(value);
    }

    /// Replaces the byte at `address` by `value` if `condition` holds.
    pub fn set_if(
        &mut self,
        circuit: &mut Circuit,
        memory: &mut dyn Memory,
        condition: Bit,
        (address, value): (u16, Byte),
    ) {
        let old = match condition {
            Bit::TRUE => value,
            _ => self.get(circuit, memory, address),
        };
        let bits = circuit.select_bits(condition, &value, &old);
        self.set(address, std::array::from_fn(|index| bits[index]));
    }

    /// The byte at `address`, which is one of `targets`. It is unspecified if that is not memory.
    pub fn read(
        &self,
        circuit: &mut Circuit,
        memory: &mut dyn Memory,
        (address, targets): (&[Bit], &[u16]),
        kind: AccessKind,
    ) -> Byte {
        let mut entries = Vec::with_capacity(targets.len());
        for &target in targets {
            if let Mapping::Memory(canonical) = map_access(memory, target, kind) {
                entries.push((target.into(), self.get(circuit, memory, canonical)));
            }
        }
        let bits = circuit.look_up_bits(address, &entries);
        bits.try_into().unwrap_or_default()
    }

    /// Takes the bytes of `other` if `condition` holds.
    pub fn merge(
        &mut self,
        circuit: &mut Circuit,
        memory: &mut dyn Memory,
        condition: Bit,
        other: &Self,
    ) {
        let own_pages = self
            .pages
            .keys()
            .filter(|page| !other.pages.contains_key(page));
        let differing_pages = (other.pages.iter())
            .filter(|&(index, page)| self.pages.get(index) != Some(page))
            .map(|(index, _)| index);
        for page in Vec::from_iter(own_pages.chain(differing_pages).copied()) {
            for offset in 0..PAGE_SIZE {
                let get_entry = |overlay: &Self| overlay.pages.get(&page)?[usize::from(offset)];
                if get_entry(self) != get_entry(other) {
                    let address = page * PAGE_SIZE + offset;
                    let value = other.get(circuit, memory, address);
                    self.set_if(circuit, memory, condition, (address, value));
                }
            }
        }
    }

    /// The byte at the low 16 bits of `address`, and whether `guard` holds and it is not memory.
    pub fn read_anywhere(
        &self,
        circuit: &mut Circuit,
        memory: &mut dyn Memory,
        address: &Vector,
        guard: Bit,
    ) -> (Byte, Bit) {
        let (bits, bounds) = (address.to_bits(16), address.truncate(16));
        let [min, max] = [bounds.lower_bound(), bounds.upper_bound()]
            .map(|bound| u16::try_from(bound).expect("the address is truncated"));
        let mut targets = list_candidates(circuit, &bits, usize::MAX).unwrap_or_default();
        targets.retain(|target| (min..=max).contains(target));
        let is_unsupported = test_address(circuit, &bits, &targets, |target| {
            map_access(memory, target, AccessKind::Read) == Mapping::Unsupported
        });
        let byte = self.read(circuit, memory, (&bits, &targets), AccessKind::Read);
        (byte, circuit.and(guard, is_unsupported))
    }
}

/// The byte on entry at the low 16 bits of `address`, and whether `guard` holds and reading it is
/// unsupported.
pub fn read_initial_byte(
    circuit: &mut Circuit,
    memory: &mut impl Memory,
    address: &Vector,
    guard: Bit,
) -> (Byte, Bit) {
    Overlay::default().read_anywhere(circuit, memory, address, guard)
}
