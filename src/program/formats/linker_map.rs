//! What linker maps share: banks in the high bits of addresses, and lines that have no length.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::debug::{DebugInfo, LineRecord, Storage};

/// A CPU address in the low 16 bits, and above them the number of its bank, or 0 for none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkedAddress(pub u32);

impl LinkedAddress {
    pub fn parse_hex(digits: &str) -> Option<Self> {
        u32::from_str_radix(digits, 16).ok().map(Self)
    }

    pub fn cpu(self) -> u16 {
        self.0 as u16
    }

    pub fn bank(self) -> Option<u16> {
        Some((self.0 >> 16) as u16).filter(|&bank| bank != 0)
    }
}

pub fn add_label(debug: &mut DebugInfo, name: &str, address: u16, bank: Option<u16>) {
    debug.symbols.push((name.into(), address.into()));
    debug.labels.insert(name.into());
    (debug.label_banks).extend(bank.map(|bank| (name.into(), bank)));
}

/// A source line of which only the first address is known.
pub struct LineStart {
    pub file: usize,
    pub line: usize,
    pub bank: Option<u16>,
    pub is_code: Option<bool>,
}

/// Collects lines, each of which extends to the next line or boundary.
#[derive(Default)]
pub struct LineStarts {
    lines: BTreeMap<LinkedAddress, LineStart>,
    /// Addresses that no line crosses, such as the start of a library's routine.
    pub boundaries: BTreeSet<LinkedAddress>,
}

impl LineStarts {
    /// Of several lines at one address, the earlier ones in a file have no bytes.
    pub fn insert(&mut self, address: LinkedAddress, start: LineStart) {
        let is_later = |other: &LineStart| other.file == start.file && other.line > start.line;
        if !self.lines.get(&address).is_some_and(is_later) {
            self.lines.insert(address, start);
        }
        self.boundaries.insert(address);
    }

    pub fn add_to(self, debug: &mut DebugInfo) {
        for (address, start) in self.lines {
            let end = (self.boundaries.range(address..).nth(1))
                .filter(|end| end.0 >> 16 == address.0 >> 16);
            let cpu_address = address.cpu();
            debug.lines.push(LineRecord {
                file: start.file,
                line: start.line,
                address: cpu_address,
                storage: (start.bank)
                    .map_or(Storage::Unknown, |bank| Storage::Bank(bank, cpu_address)),
                length: Some(end.map_or(1, |end| (end.0 - address.0) as usize)),
                is_code: start.is_code,
            });
        }
    }
}
