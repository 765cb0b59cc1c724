//! Assigns each source line and label to a bank of the booted machine.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use beamcheck_machines::{Access, BootResult, MemoryKind, PhysicalAddress};

use super::bank_inference::infer_banks;
use super::debug::Storage;
use super::dialect;
use super::lines::{LineTable, SourceLine};
use super::mapped_address::{Bank, is_paged_ram};
use super::overlays::{Overlay, Overlays};
use super::symbols::{Symbols, is_scoped};
use crate::expression::parse_number;

/// The lines of one assembly or one symbol file.
pub(super) struct CompilationUnit {
    pub lines: Vec<(SourceLine, Storage)>,
    /// The [`Storage::File`] that is the program's own file.
    pub program_file: Option<usize>,
}

/// Lines in RAM that have the same distance between their storage and their run addresses.
type Section = Vec<(SourceLine, Storage)>;

/// An output file, and the position in it of the cartridge's first byte.
type CartridgeBase = (Option<usize>, i64);

pub(super) struct Layout<'a> {
    pub boot_result: &'a BootResult,
    /// The contents of the program's file.
    pub file_bytes: &'a [u8],
    pub label_banks: &'a BTreeMap<String, u16>,
}

impl Layout<'_> {
    /// The banks in which the program can have a byte at `address`.
    fn list_banks(&self, address: u16) -> Vec<Bank> {
        let machine = &self.boot_result.machine;
        let written = machine.translate(address, Access::Write);
        if self.has_several_ram_banks(address) {
            // Only the debug information can tell which.
            return Vec::new();
        }
        let mappings = machine.list_mappings(address);
        let cartridge_banks = (mappings.iter()).filter(|it| it.memory == MemoryKind::Cartridge);
        // The C64 has RAM under a cartridge. With one bank, the code there is taken to be the ROM's.
        match (written.memory, &Vec::from_iter(cartridge_banks)[..]) {
            (MemoryKind::Ram, []) => return vec![Bank::new(address, written)],
            (MemoryKind::Ram, &[&only]) => return vec![Bank::new(address, only)],
            _ => {}
        }
        (mappings.into_iter())
            .filter(|physical| matches!(physical.memory, MemoryKind::Ram | MemoryKind::Cartridge))
            .map(|physical| Bank::new(address, physical))
            .collect()
    }

    /// Whether `address` is in paged RAM, and the program is in more banks than the power-on ones.
    fn has_several_ram_banks(&self, address: u16) -> bool {
        (self.boot_result.loaded_ram.iter()).any(|offsets| offsets.end > 0x1_0000)
            && is_paged_ram(&*self.boot_result.machine, address)
    }

    /// The RAM bank with this `number`, if it can be mapped at `address`.
    fn find_numbered_bank(&self, number: u16, address: u16) -> Option<Bank> {
        let physical = self
            .boot_result
            .machine
            .translate_in_bank(number, address)?;
        Some(Bank::new(address, physical))
    }

    fn is_loaded(&self, address: u16) -> bool {
        (self.boot_result.loaded.iter()).any(|range| range.contains(&address))
    }

    fn peek(&self, bank: Bank, address: u16) -> Option<u8> {
        (self.boot_result.machine).peek_physical(bank.at(address).physical()?)
    }

    /// The byte that was loaded at `address`.
    fn peek_loaded(&self, address: u16) -> Option<u8> {
        let bank = *self.list_banks(address).first()?;
        self.peek(bank, address).filter(|_| self.is_loaded(address))
    }

    pub fn assign_lines(&self, units: Vec<CompilationUnit>) -> (LineTable, Overlays) {
        let (mut lines, mut overlays) = (Vec::new(), Overlays::default());
        for mut unit in units {
            let machine = &*self.boot_result.machine;
            infer_banks(&mut unit.lines, machine, |address| self.list_banks(address));
            self.assign_unit(unit, &mut lines, &mut overlays);
        }
        (LineTable::new(lines), overlays)
    }

    fn assign_unit(
        &self,
        unit: CompilationUnit,
        lines: &mut Vec<SourceLine>,
        overlays: &mut Overlays,
    ) {
        let base = self.find_cartridge_base(&unit);
        let mut sections = BTreeMap::<_, Section>::new();
        // Without positions, each contiguous run of lines is a section.
        let (mut run_index, mut run_end) = (0, 0);
        for (mut line, storage) in unit.lines {
            if let Storage::Bank(number, address) = storage
                && address == line.address
                && is_paged_ram(&*self.boot_result.machine, address)
            {
                line.bank = self
                    .find_numbered_bank(number, address)
                    .unwrap_or(Bank::Unknown);
                lines.push(line);
                continue;
            }
            let banks = self.list_banks(line.address);
            line.bank = match (&banks[..], to_cartridge_address(storage, base)) {
                ([], _) => Bank::Any,
                (&[bank], _) if bank.is_in(MemoryKind::Ram) => bank,
                (_, Some(physical)) => Some(Bank::new(line.address, physical))
                    .filter(|bank| banks.contains(bank))
                    .unwrap_or(Bank::Unknown),
                (&[bank], None) => bank,
                (_, None) => line.bank,
            };
            if !line.bank.is_in(MemoryKind::Ram) {
                lines.push(line);
                continue;
            }
            let address = i64::from(line.address);
            let key = storage
                .position()
                .map(|(file, position)| (file, position - address));
            run_index += usize::from(address != run_end);
            run_end = address + line.length as i64;
            sections
                .entry(key.ok_or(run_index))
                .or_default()
                .push((line, storage));
        }
        let read_byte =
            |storage: Storage, offset: u32| match (to_cartridge_address(storage, base), storage) {
                (Some(start), _) => {
                    let physical =
                        PhysicalAddress::new(start.memory, start.offset.checked_add(offset)?);
                    self.boot_result.machine.peek_physical(physical)
                }
                (_, Storage::LoadAddress(start)) => {
                    self.peek_loaded(start.checked_add(offset)?.try_into().ok()?)
                }
                (_, Storage::Bank(number, start)) => {
                    // Every bank can be mapped at the top of memory.
                    let address = start.checked_add(offset.try_into().ok()?)? | 0xC000;
                    self.peek(self.find_numbered_bank(number, address)?, address)
                }
                (_, Storage::File(file, start)) if unit.program_file == Some(file) => {
                    (self.file_bytes.get(start.checked_add(offset)? as usize)).copied()
                }
                _ => None,
            };
        let mut sections: Vec<_> = sections.into_values().collect();
        self.assign_overlays(&mut sections, &read_byte, overlays);
        lines.extend(sections.into_iter().flatten().map(|(line, _)| line));
    }

    /// Derived from the highest line in a fixed bank, so that the size of a file's header is not needed.
    fn find_cartridge_base(&self, unit: &CompilationUnit) -> Option<CartridgeBase> {
        let bases = unit.lines.iter().filter_map(|(line, storage)| {
            let (file, position) = storage.position()?;
            let [bank] = self.list_banks(line.address)[..] else {
                return None;
            };
            let physical = bank.at(line.address).physical()?;
            (physical.memory == MemoryKind::Cartridge)
                .then(|| (line.address, (file, position - i64::from(physical.offset))))
        });
        Some(bases.max()?.1)
    }

    /// Makes each relocated section an overlay. Where sections overlap and the bytes of one are not
    /// available, nothing can tell them apart, and the overlapping lines get an unknown bank.
    fn assign_overlays(
        &self,
        sections: &mut [Section],
        read_byte: &dyn Fn(Storage, u32) -> Option<u8>,
        overlays: &mut Overlays,
    ) {
        let is_in_place = |section: &Section| {
            section.iter().all(|(line, storage)| match *storage {
                Storage::LoadAddress(address) => address == u32::from(line.address),
                Storage::Bank(_, address) => address == line.address,
                Storage::Unknown => true,
                Storage::File(..) => {
                    !line.is_code
                        || (0..).zip(line.addresses()).all(|(offset, address)| {
                            read_byte(*storage, offset)
                                .is_none_or(|byte| self.peek_loaded(address) == Some(byte))
                        })
                }
            })
        };
        if sections.len() <= 1 && sections.iter().all(is_in_place) {
            return;
        }
        let mut section_counts = vec![0_u32; 0x1_0000];
        let mut is_unidentifiable = vec![false; 0x1_0000];
        for section in sections.iter_mut() {
            section.sort_by_key(|(line, _)| line.address);
            let mut overlay = read_overlay(section, read_byte);
            let mut next = 0;
            for (line, _) in section.iter() {
                // ca65's lines can nest, and a section does not overlap itself.
                let end = usize::from(line.address) + line.length;
                for index in next.max(line.address.into())..end {
                    section_counts[index] += 1;
                    is_unidentifiable[index] |= overlay.is_none();
                }
                next = next.max(end);
            }
            if let Some(overlay) = overlay.as_mut().filter(|_| !is_in_place(section)) {
                overlay.id = Some(overlays.allocate_id());
                for (line, _) in section.iter_mut() {
                    line.bank = line.bank.with_overlay(overlay.id);
                }
            }
            overlay
                .into_iter()
                .for_each(|overlay| overlays.push(overlay));
        }
        let is_contested = |address: u16| {
            is_unidentifiable[usize::from(address)] && section_counts[usize::from(address)] > 1
        };
        for (line, _) in sections.iter_mut().flatten() {
            if line.is_code && line.addresses().any(is_contested) {
                line.bank = Bank::Unknown;
            }
        }
    }

    /// Gives a bank to each of the `labels`. If no format told labels from constants, every symbol
    /// whose value is an address in the program is a label, unless a source assigns it a number.
    pub fn assign_labels(
        &self,
        symbols: &mut Symbols,
        labels: &BTreeSet<String>,
        lines: &LineTable,
    ) {
        let constants = match labels.is_empty() {
            true => find_constants(lines),
            false => HashSet::new(),
        };
        let is_label = |name: &str, address| match labels.is_empty() {
            false => labels.contains(name),
            true => {
                (self.is_loaded(address) || lines.find_in_each_bank(address).next().is_some())
                    && !constants.contains(name)
            }
        };
        let mut emitting_lines = None;
        let assigned: Vec<_> = (symbols.iter())
            .filter_map(|(name, value)| Some((name, u16::try_from(value).ok()?)))
            .filter(|&(name, address)| is_label(name, address))
            .map(|(name, address)| {
                let numbered_bank = (self.label_banks.get(name))
                    .filter(|_| is_paged_ram(&*self.boot_result.machine, address))
                    .and_then(|&number| self.find_numbered_bank(number, address));
                let bank = match self.list_label_banks(address, lines)[..] {
                    _ if let Some(bank) = numbered_bank => bank,
                    [] => Bank::Any,
                    [bank] => bank,
                    ref banks => {
                        let emitting_lines =
                            emitting_lines.get_or_insert_with(|| list_emitting_lines(lines));
                        let definitions = (lines.find_in_each_bank(address)).filter(|line| {
                            line.address == address && is_labelled(line, name, emitting_lines)
                        });
                        match definitions.collect::<Vec<_>>()[..] {
                            [line] => line.bank,
                            [] => self.find_only_used_bank(banks, address),
                            _ => Bank::Unknown,
                        }
                    }
                };
                (name.to_owned(), bank.at(address))
            })
            .collect();
        for (name, address) in assigned {
            symbols.set_label(&name, address);
        }
    }

    /// The banks that a label at `address` can be in.
    fn list_label_banks(&self, address: u16, lines: &LineTable) -> Vec<Bank> {
        let mut banks: BTreeSet<_> =
            (lines.find_in_each_bank(address).map(|line| line.bank)).collect();
        let has_lines = !banks.is_empty();
        let is_possible = |bank: &Bank| !has_lines || bank.is_in(MemoryKind::Cartridge);
        banks.extend(self.list_banks(address).into_iter().filter(is_possible));
        banks.extend(self.has_several_ram_banks(address).then_some(Bank::Any));
        banks.into_iter().collect()
    }

    /// The one of a cartridge's `banks` that has anything but padding from `address` on.
    fn find_only_used_bank(&self, banks: &[Bank], address: u16) -> Bank {
        const PADDING_LENGTH: usize = 256;
        let is_padding = |bank: Bank| {
            let bytes = (address..=u16::MAX).map(|address| self.peek(bank, address));
            let bytes = bytes.take(PADDING_LENGTH);
            let is_filled_with = |fill| bytes.clone().all(|byte| byte == Some(fill));
            bank.is_in(MemoryKind::Cartridge) && (is_filled_with(0x00) || is_filled_with(0xFF))
        };
        let mut used = banks.iter().copied().filter(|&bank| !is_padding(bank));
        (used.next().filter(|_| used.next().is_none())).unwrap_or(Bank::Unknown)
    }
}

fn to_cartridge_address(storage: Storage, base: Option<CartridgeBase>) -> Option<PhysicalAddress> {
    let ((file, position), (base_file, base)) = storage.position().zip(base)?;
    let offset = u32::try_from(position - base)
        .ok()
        .filter(|_| file == base_file)?;
    Some(PhysicalAddress::new(MemoryKind::Cartridge, offset))
}

/// `None` if `read_byte` lacks any of the section's code.
fn read_overlay(
    section: &Section,
    read_byte: &dyn Fn(Storage, u32) -> Option<u8>,
) -> Option<Overlay> {
    let mut overlay = Overlay::default();
    for (line, storage) in section {
        overlay.ranges.push(line.addresses());
        if line.is_code {
            overlay
                .opcodes
                .push((line.address, read_byte(*storage, 0)?));
            for (offset, address) in (0..).zip(line.addresses()) {
                overlay.code.insert(address, read_byte(*storage, offset)?);
            }
        }
    }
    Some(overlay)
}

/// The names to which a source assigns a literal number, as in `CHROUT = $FFD2`.
fn find_constants(lines: &LineTable) -> HashSet<&str> {
    let texts = lines
        .files()
        .into_iter()
        .flat_map(|file| file.text().lines());
    texts
        .filter_map(|text| {
            let code = dialect::strip_comment(text).trim();
            let (name, rest) = code.split_once([' ', '\t', ':', '='])?;
            let operand = rest.trim_start_matches([' ', '\t', ':', '=']);
            let operand = match code.contains('=') {
                true => operand,
                false => operand
                    .strip_prefix("equ")
                    .or(operand.strip_prefix("EQU"))?,
            };
            parse_number(operand).map(|_| name)
        })
        .collect()
}

/// The file and number of each line that emitted bytes.
fn list_emitting_lines(lines: &LineTable) -> HashSet<(&Path, usize)> {
    (lines.iter().map(|line| &line.source_span))
        .map(|span| (span.file().path(), span.line()))
        .collect()
}

/// Whether the label `name` is defined on `line`, or above it with no bytes in between.
fn is_labelled(line: &SourceLine, name: &str, emitting_lines: &HashSet<(&Path, usize)>) -> bool {
    const MAX_DISTANCE: usize = 200;
    let (file, number) = (line.source_span.file(), line.source_span.line());
    let above = (1..number).rev().take(MAX_DISTANCE);
    let above = above.take_while(|&number| !emitting_lines.contains(&(file.path(), number)));
    above
        .chain([number])
        .filter_map(|number| file.line(number))
        .any(|span| {
            let label =
                dialect::words(span.text()).find(|word| !word.eq_ignore_ascii_case(".proc"));
            label.is_some_and(|label| label == name || is_scoped(name, label))
                || is_function_heading(span.text(), name)
        })
}

/// Whether `text` starts the definition of the C function `name`, as in `void name(void)`.
fn is_function_heading(text: &str, name: &str) -> bool {
    text.split_once('(').is_some_and(|(before, after)| {
        let mut words = before
            .split([' ', '\t', '*'])
            .filter(|word| !word.is_empty());
        let is_call = after
            .split('{')
            .next()
            .is_some_and(|rest| rest.contains(';'));
        words.next_back() == Some(name) && words.next().is_some() && !is_call
    })
}
