//! Finds the cartridge bank of source lines whose debug file names none, from the bytes there.

use beamcheck_machines::{Machine, MemoryKind};

use super::debug::Storage;
use super::lines::SourceLine;
use super::mapped_address::Bank;

/// Gives a bank to each contiguous run of `lines` without a [`Storage`], if `list_banks` has several
/// for its address and exactly one cartridge bank fits it. Other lines are left as they are.
pub(super) fn infer_banks(
    lines: &mut [(SourceLine, Storage)],
    machine: &dyn Machine,
    list_banks: impl Fn(u16) -> Vec<Bank>,
) {
    let runs = lines.chunk_by_mut(|(first, first_storage), (second, second_storage)| {
        usize::from(first.address) + first.length == usize::from(second.address)
            && first_storage == second_storage
    });
    for run in runs.filter(|run| run[0].1 == Storage::Unknown) {
        // A run can pass from one window into the next.
        for part in run.chunk_by_mut(|(first, _), (second, _)| {
            first.address >> 12 == second.address >> 12
                || list_banks(first.address) == list_banks(second.address)
        }) {
            let banks = list_banks(part[0].0.address);
            let mut fitting = (banks.iter().filter(|_| banks.len() > 1)).filter(|&&bank| {
                bank.is_in(MemoryKind::Cartridge) && has_code(part, bank, machine)
            });
            if let (Some(&bank), None) = (fitting.next(), fitting.next()) {
                part.iter_mut().for_each(|(line, _)| line.bank = bank);
            }
        }
    }
}

/// Whether `bank` has whole instructions for each line of code, which are not all padding.
fn has_code(lines: &[(SourceLine, Storage)], bank: Bank, machine: &dyn Machine) -> bool {
    let cpu_kind = machine.cpu().kind();
    let mut is_padding = true;
    let is_aligned = lines
        .iter()
        .filter(|(line, _)| line.is_code)
        .all(|(line, _)| {
            let bytes: Vec<_> = (line.addresses())
                .map_while(|address| machine.peek_physical(bank.at(address).physical()?))
                .collect();
            is_padding &= bytes.iter().all(|byte| matches!(byte, 0x00 | 0xFF));
            let mut offset = 0;
            while offset < bytes.len()
                && let Some(instruction) = cpu_kind.decode_slice(&bytes[offset..], line.address)
            {
                offset += instruction.length();
            }
            offset == line.length
        });
    is_aligned && !is_padding
}
