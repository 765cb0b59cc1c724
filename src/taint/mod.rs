//! Bit-level taint analysis: which bits of the registers and memory may depend on labelled values.
//!
//! The real core executes each instruction, and [`TaintState::propagate`] then applies a transfer
//! function that is derived from the opcode's IR. It may find dependence where there is none, but
//! never the reverse, which `tests/taint.rs` checks against both cores.

mod dependence;
mod labels;
mod slot;
mod step;
mod summary;

use std::collections::HashMap;

use beamcheck_machines::{Access, EventKind, Machine, Region, Register, RegisterId};

pub use self::labels::TaintSet;
use self::slot::Masks;
pub use self::step::Instruction;
use self::step::Step;
use self::summary::Summary;

/// The labels that reached an instruction's effects other than its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaintSinks {
    /// Its opcode, or the next PC.
    pub branch: TaintSet,
    /// The addresses that it read or wrote.
    pub address: TaintSet,
    /// What it sent to a port or a chip's register.
    pub output: TaintSet,
}

/// The bits of a byte that have each label.
type ByteTaint = [u8; TaintSet::LABEL_COUNT];

/// The taint of the slots from `CODE` to `READS`.
type SourceBytes = [ByteTaint; slot::READS.end - slot::CODE.start];

fn get_labels(byte: &ByteTaint) -> TaintSet {
    match *byte == ByteTaint::default() {
        true => TaintSet::NONE,
        false => TaintSet::ALL.filter(|label| byte[label] != 0),
    }
}

/// The labels on every bit of one machine.
#[derive(Clone, Debug, Default)]
pub struct TaintState {
    /// For each label, its bits in each [`RegisterId`].
    registers: [[u16; slot::REGISTER_COUNT]; TaintSet::LABEL_COUNT],
    /// The labels that are on any register.
    register_labels: TaintSet,
    /// Only tainted bytes, by physical offset.
    memory: HashMap<u32, ByteTaint>,
    /// Further taint on what the next instruction reads, in RAM or elsewhere: address, mask, labels.
    next_reads: Vec<(u16, u8, TaintSet)>,
}

/// The physical offset of the RAM that `access` at `address` reaches, if it reaches RAM.
pub(crate) fn find_ram_offset(address: u16, access: Access, machine: &dyn Machine) -> Option<u32> {
    matches!(machine.region(address, access), Region::Ram(_))
        .then(|| machine.translate(address, access).offset)
}

/// Replaces the bits of `registers` that `summary` overwrites, and adds those of `targets`.
/// Returns whether any is set.
#[inline(always)]
fn update_registers(
    registers: &mut [u16; slot::REGISTER_COUNT],
    summary: &Summary,
    targets: &Masks,
) -> bool {
    *registers =
        std::array::from_fn(|slot| registers[slot] & !summary.overwritten[slot] | targets[slot]);
    *registers != [0; _]
}

fn get_register_mask(register: Register) -> u16 {
    register.max() << register.shift
}

impl TaintState {
    /// Every label on a register or flag.
    pub fn in_registers(&self) -> TaintSet {
        self.register_labels
    }

    /// Every label on a byte of memory.
    pub fn in_memory(&self) -> TaintSet {
        (self.memory.values()).fold(TaintSet::NONE, |all, byte| all | get_labels(byte))
    }

    /// The labels on any bit of `register`.
    pub fn get_register_labels(&self, register: Register) -> TaintSet {
        self.get_word_labels(register.word, get_register_mask(register))
    }

    /// Replaces the labels on every bit of `register`.
    pub fn set_register_labels(&mut self, register: Register, labels: TaintSet) {
        self.set_word_labels(register.word, get_register_mask(register), labels);
    }

    /// The labels on any bit of the byte that a read of `address` gives.
    pub fn get_byte_labels(&self, address: u16, machine: &dyn Machine) -> TaintSet {
        get_labels(&self.load(address, machine))
    }

    /// Replaces the labels on every bit of the RAM that a write to `address` reaches.
    pub fn set_byte_labels(&mut self, address: u16, labels: TaintSet, machine: &dyn Machine) {
        let byte = std::array::from_fn(|label| if labels.contains(label) { 0xFF } else { 0 });
        self.store(address, byte, machine);
    }

    /// The labels on the bits of `word` that are set in `mask`.
    pub(crate) fn get_word_labels(&self, word: RegisterId, mask: u16) -> TaintSet {
        (self.register_labels).filter(|label| self.registers[label][word.index()] & mask != 0)
    }

    /// Replaces the labels on the bits of `word` that are set in `mask`.
    pub(crate) fn set_word_labels(&mut self, word: RegisterId, mask: u16, labels: TaintSet) {
        for label in (self.register_labels | labels).iter() {
            let bits = &mut self.registers[label][word.index()];
            *bits = *bits & !mask | if labels.contains(label) { mask } else { 0 };
        }
        self.update_register_labels(labels);
    }

    /// The bits of `word` that have any label.
    pub(crate) fn get_tainted_bits(&self, word: RegisterId) -> u16 {
        (self.register_labels.iter())
            .fold(0, |all, label| all | self.registers[label][word.index()])
    }

    /// Removes `labels` from every register and flag.
    pub(crate) fn remove_from_registers(&mut self, labels: TaintSet) {
        for label in labels.iter() {
            self.registers[label] = [0; _];
        }
        self.register_labels = self.register_labels.without(labels);
    }

    /// Adds `labels` to the bits in `mask` of the byte at `address`, for the next instruction only.
    pub(crate) fn taint_next_read(&mut self, address: u16, mask: u8, labels: TaintSet) {
        self.next_reads.push((address, mask, labels));
    }

    /// Removes the labels on the RAM that a write to `address` reaches, and returns each with its bits.
    pub(crate) fn take_written_labels(
        &mut self,
        address: u16,
        machine: &dyn Machine,
    ) -> impl Iterator<Item = (usize, u8)> + use<> {
        let offset = find_ram_offset(address, Access::Write, machine);
        let byte = (offset.and_then(|offset| self.memory.remove(&offset))).unwrap_or_default();
        (get_labels(&byte).iter()).map(move |label| (label, byte[label]))
    }

    /// Propagates the taint through `instruction`, given all its data `accesses` in order and the
    /// `machine` after it. Returns `None`, and changes no taint, for a long chain of Z80 prefixes.
    pub fn propagate(
        &mut self,
        instruction: Instruction,
        accesses: &[EventKind],
        machine: &dyn Machine,
    ) -> Option<TaintSinks> {
        let sinks = Step::decode(instruction, accesses, machine).map(|step| self.apply(&step));
        self.next_reads.clear();
        sinks
    }

    fn apply(&mut self, step: &Step<'_>) -> TaintSinks {
        let (summary, mut bytes) = (step.summary, SourceBytes::default());
        let (mut labels, mut opcode_labels) = (TaintSet::NONE, TaintSet::NONE);
        if !self.memory.is_empty() || !self.next_reads.is_empty() {
            (labels, opcode_labels) = self.load_sources(step, &mut bytes);
        }
        let mut new_labels = TaintSet::NONE;
        for label in self.register_labels.iter() {
            let registers = &mut self.registers[label];
            let pairs = registers.iter().zip(&summary.used);
            if pairs.fold(0, |all, (bits, used)| all | bits & used) != 0 || labels.contains(label) {
                labels |= TaintSet::only(label);
            } else if update_registers(registers, summary, &[0; _]) {
                new_labels |= TaintSet::only(label);
            }
        }
        self.register_labels = new_labels;
        let mut sinks = TaintSinks::default();
        if !labels.is_empty() {
            sinks = self.move_labels(step, labels, &bytes);
        } else if !self.memory.is_empty() {
            for address in step.list_writes() {
                self.store(address, ByteTaint::default(), step.machine);
            }
        }
        sinks.branch |= opcode_labels;
        sinks
    }

    /// Applies the edges for `labels`, which are on the instruction's sources.
    fn move_labels(
        &mut self,
        step: &Step<'_>,
        labels: TaintSet,
        bytes: &SourceBytes,
    ) -> TaintSinks {
        let (summary, mut sinks) = (step.summary, TaintSinks::default());
        let mut written = [ByteTaint::default(); slot::WRITES.end - slot::WRITES.start];
        // A gate's operand bit is known only if it has no label at all.
        let mut fixed_bits = 0;
        if let Some(gate) = &summary.gate {
            let mut tainted: Masks = [0; _];
            for label in labels.iter() {
                self.apply_source_edges(step, label, bytes, &mut tainted);
            }
            fixed_bits = step.find_fixed_bits(gate, &tainted);
        }
        for label in labels.iter() {
            let mut targets = self.apply_source_edges(step, label, bytes, &mut [0; _]);
            summary.apply_edges(slot::GATE, targets[slot::GATE] & !fixed_bits, &mut targets);
            let only_if = |condition| {
                if condition {
                    TaintSet::only(label)
                } else {
                    TaintSet::NONE
                }
            };
            self.register_labels |= only_if(update_registers(
                &mut self.registers[label],
                summary,
                &targets,
            ));
            sinks.branch |= only_if(targets[slot::BRANCH] != 0);
            sinks.address |= only_if(targets[slot::ADDRESS] != 0);
            sinks.output |= only_if(targets[slot::OUTPUT] != 0);
            for (byte, &mask) in written.iter_mut().zip(&targets[slot::WRITES]) {
                byte[label] = mask as u8;
            }
        }
        for (address, byte) in step.list_writes().zip(written) {
            if let Region::Device | Region::Mapper = step.machine.region(address, Access::Write) {
                sinks.output |= get_labels(&byte);
            }
            self.store(address, byte, step.machine);
        }
        sinks
    }

    /// The targets that `label` reaches directly. Its source bits are added to `tainted`.
    #[inline(always)]
    fn apply_source_edges(
        &self,
        step: &Step<'_>,
        label: usize,
        bytes: &SourceBytes,
        tainted: &mut Masks,
    ) -> Masks {
        let mut targets = [0; _];
        for &source in &step.summary.sources {
            let mask = match source.checked_sub(slot::READS.start) {
                _ if source < slot::REGISTER_COUNT => self.registers[label][source],
                // The address of a read depends only on earlier slots.
                Some(index)
                    if targets[slot::READ_ADDRESSES.start + index] != 0
                        && step.list_reads().nth(index).is_some() =>
                {
                    0xFF
                }
                _ => bytes[source - slot::CODE.start][label].into(),
            };
            if mask != 0 {
                tainted[source] |= mask;
                step.summary.apply_edges(source, mask, &mut targets);
            }
        }
        targets
    }

    /// Fills `bytes`, and returns their labels and those on the opcode and its prefixes.
    fn load_sources(&self, step: &Step<'_>, bytes: &mut SourceBytes) -> (TaintSet, TaintSet) {
        let (code, reads) = bytes.split_at_mut(slot::CODE.len());
        let (mut labels, mut opcode_labels) = (TaintSet::NONE, TaintSet::NONE);
        for offset in 0..step.start + step.summary.length {
            let byte = self.load(
                step.instruction.pc.wrapping_add(offset as u16),
                step.machine,
            );
            if step.opcode_offsets >> offset & 1 != 0 {
                opcode_labels |= get_labels(&byte);
            } else {
                code[offset - step.start] = byte;
                labels |= get_labels(&byte);
            }
        }
        for (byte, address) in reads.iter_mut().zip(step.list_reads()) {
            *byte = self.load(address, step.machine);
            labels |= get_labels(byte);
        }
        (labels, opcode_labels)
    }

    /// Recomputes `register_labels`, which may have gained `new_labels`.
    fn update_register_labels(&mut self, new_labels: TaintSet) {
        let candidates = self.register_labels | new_labels;
        self.register_labels = candidates.filter(|label| self.registers[label] != [0; _]);
    }

    fn load(&self, address: u16, machine: &dyn Machine) -> ByteTaint {
        let mut byte = ByteTaint::default();
        if !self.memory.is_empty()
            && let Some(offset) = find_ram_offset(address, Access::Read, machine)
        {
            byte = self.memory.get(&offset).copied().unwrap_or_default();
        }
        for &(_, mask, labels) in self.next_reads.iter().filter(|read| read.0 == address) {
            labels.iter().for_each(|label| byte[label] |= mask);
        }
        byte
    }

    fn store(&mut self, address: u16, byte: ByteTaint, machine: &dyn Machine) {
        if self.memory.is_empty() && byte == ByteTaint::default() {
            return;
        }
        match find_ram_offset(address, Access::Write, machine) {
            Some(offset) if byte == ByteTaint::default() => drop(self.memory.remove(&offset)),
            Some(offset) => drop(self.memory.insert(offset, byte)),
            None => {}
        }
    }
}
