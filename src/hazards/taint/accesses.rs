//! Reconstructs the accumulator and the accesses of an instruction that ran before single-stepping began.

use beamcheck_machines::{EventKind, IndirectAccess, Machine};

use crate::taint::Instruction;

/// The instruction at `pc`, which has just run. The accumulator before it is known if it is a BIT,
/// or follows the load of a mask, as in `LDA #1 : AND Flags`.
pub fn reconstruct_instruction(pc: u16, machine: &dyn Machine) -> Instruction {
    let instruction = Instruction::at(pc, machine);
    let preceding = [5, 4, 3, 2, 1].map(|distance| machine.peek(pc.wrapping_sub(distance)));
    let cpu = machine.cpu();
    let a = (cpu.kind().decode(instruction.code, pc)).reconstruct_accumulator(&cpu, preceding);
    Instruction { a, ..instruction }
}

/// Adds to the watched `accesses` of `instruction`, which has just run, the unwatched ones on which
/// its data flow depends.
pub fn complete_accesses(
    instruction: Instruction,
    machine: &dyn Machine,
    accesses: &mut Vec<EventKind>,
) {
    let Some(&EventKind::Read(first)) = accesses.first() else {
        return;
    };
    let has_write = accesses
        .iter()
        .any(|access| matches!(access, EventKind::Write(..)));
    let create_write = |address| EventKind::Write(address, machine.peek(address));
    let cpu = machine.cpu();
    let decoded = cpu.kind().decode(instruction.code, instruction.pc);
    match decoded.reconstruct_access(&cpu) {
        Some(IndirectAccess::BlockCopy(destination)) if !has_write => {
            accesses.push(create_write(destination));
        }
        Some(IndirectAccess::WordRead(address)) if first != address => {
            accesses.insert(0, EventKind::Read(address));
        }
        Some(IndirectAccess::Pointer {
            addresses,
            index,
            is_store,
        }) => {
            let target = u16::from_le_bytes(addresses.map(|address| machine.peek(address)));
            let target = target.wrapping_add(index.into());
            // LAX (zp,X) changes X, and any store may change the pointer, so watched accesses take
            // precedence.
            accesses.retain(
                |access| !matches!(access, EventKind::Read(address) if addresses.contains(address)),
            );
            if accesses.is_empty() {
                accesses.push(match is_store {
                    true => create_write(target),
                    false => EventKind::Read(target),
                });
            }
            accesses.splice(0..0, addresses.map(EventKind::Read));
        }
        _ => {}
    }
}
