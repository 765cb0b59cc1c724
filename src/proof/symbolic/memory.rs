//! The sandbox's address space, with variables for some of its bytes.

use std::collections::HashMap;

use beamcheck_machines::{Machine, Sandbox, WriteAction};
use beamcheck_solver::{AccessKind, Bit, Byte, Circuit, Mapping, Memory};

/// The entry state of memory.
#[derive(Clone, Copy)]
pub struct EntryMemory<'a> {
    pub sandbox: &'a Sandbox,
    /// The bytes that are not constants, by canonical address.
    pub symbolic_bytes: &'a HashMap<u16, Byte>,
}

impl Memory for EntryMemory<'_> {
    fn get_initial_byte(&mut self, _: &mut Circuit, address: u16) -> Byte {
        match self.symbolic_bytes.get(&address) {
            Some(&byte) => byte,
            None => to_constant_bits(self.sandbox.peek(address).into()),
        }
    }

    fn map_access(&self, address: u16, kind: AccessKind) -> Mapping {
        let sandbox = self.sandbox;
        let map_to_memory = || Mapping::Memory(sandbox.get_canonical_address(address));
        match kind {
            AccessKind::Fetch | AccessKind::Operand | AccessKind::Read => {
                match sandbox.can_read(address) {
                    true => map_to_memory(),
                    false => Mapping::Unsupported,
                }
            }
            AccessKind::Write => match sandbox.get_write_action(address) {
                WriteAction::Stored | WriteAction::Mirrored => map_to_memory(),
                WriteAction::UnderRom | WriteAction::Device | WriteAction::Ignored => {
                    Mapping::Ignored
                }
                WriteAction::Unsupported => Mapping::Unsupported,
            },
            AccessKind::Output if sandbox.port_changes_map(address) => Mapping::Unsupported,
            AccessKind::Input => Mapping::Unsupported,
            AccessKind::Output | AccessKind::DummyRead | AccessKind::Idle => Mapping::Ignored,
        }
    }
}

/// The low `N` bits of `value`.
pub fn to_constant_bits<const N: usize>(value: u16) -> [Bit; N] {
    std::array::from_fn(|index| Bit::from(value >> index & 1 == 1))
}

/// The value of `get_bit` for `address`, whose values are among the ascending `targets`.
pub fn look_up_address(
    circuit: &mut Circuit,
    address: &[Bit],
    targets: &[u16],
    mut get_bit: impl FnMut(u16) -> Bit,
) -> Bit {
    let Some((&first, others)) = targets.split_first() else {
        return Bit::FALSE;
    };
    let first_bit = get_bit(first);
    if others.iter().all(|&target| get_bit(target) == first_bit) {
        return first_bit;
    }
    let entries = Vec::from_iter(
        targets
            .iter()
            .map(|&target| (u32::from(target), [get_bit(target)])),
    );
    circuit.look_up_bits(address, &entries)[0]
}

/// Whether `address` equals `target`.
pub fn is_address(circuit: &mut Circuit, address: &[Bit], target: u16) -> Bit {
    // Neighbouring targets share the gates for their high bits.
    let bits = address.iter().enumerate().rev();
    bits.fold(Bit::TRUE, |all, (index, &bit)| {
        circuit.and(all, if target >> index & 1 == 1 { bit } else { !bit })
    })
}
