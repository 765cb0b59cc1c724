//! Mutation analysis: changes of one byte of code or data that make failing inputs pass, and no
//! passing one fail.

use std::collections::{BTreeMap, BTreeSet};

use beamcheck_machines::Machine as _;
use beamcheck_machines::{CallEnd, Cycles, InstructionClass, Sandbox};

use super::data_flow::DataFlow;
use super::samples::{Sample, Samples};
use crate::proof::concrete::{CallResults, CallState};
use crate::proof::context::{InputWrite, ProofContext};

/// One search costs at most this many cycles, with `CALL_COST` more for each call.
const MAX_WORK: u64 = 50_000_000;
const CALL_COST: u64 = 500;

/// A new value for one byte.
#[derive(Clone, Copy)]
pub struct Mutation {
    /// The address of the instruction, or of the data.
    pub site: u16,
    pub address: u16,
    pub value: u8,
    /// The mutated instruction's bytes. `None` for data.
    pub code: Option<[u8; 4]>,
    /// The size of the change: a difference of values, or of opcode bits.
    pub distance: u8,
}

pub struct Repair {
    pub mutation: Mutation,
    /// How many of the failing samples pass with it.
    pub fixed_count: usize,
}

/// The mutations of the program's bytes that `data_flow` executed or read, the smallest first.
pub fn list_mutations(
    context: &ProofContext,
    data_flow: &DataFlow,
    is_data: impl Fn(u16) -> bool,
) -> Vec<Mutation> {
    let kind = context.entry_cpu.kind();
    let mut mutations = Vec::new();
    for (site, code) in BTreeMap::from_iter(data_flow.steps.iter().map(|step| (step.pc, step.code)))
    {
        let original = kind.decode(code, site);
        let mut opcode_offsets = 0;
        (kind.instruction_set().identify)(&mut |offset| {
            opcode_offsets |= 1 << offset;
            code[usize::from(offset)]
        });
        for offset in 0..original.length().min(code.len()) {
            let (address, is_opcode) = (
                site.wrapping_add(offset as u16),
                opcode_offsets >> offset & 1 != 0,
            );
            // A jump to another address is too large a change to say anything about this line.
            if !is_data(address) || !is_opcode && original.target().is_some() {
                continue;
            }
            mutations.extend((0..=u8::MAX).filter_map(|value| {
                let mut mutated = code;
                mutated[offset] = value;
                let is_similar = !is_opcode || {
                    let mutant = kind.decode(mutated, site);
                    mutant.is_conventional()
                        && (mutant.length(), mutant.class())
                            == (original.length(), original.class())
                        && mutant.class() != InstructionClass::Call
                };
                (is_similar && value != code[offset]).then(|| Mutation {
                    site,
                    address,
                    value,
                    code: Some(mutated),
                    distance: match is_opcode {
                        true => (value ^ code[offset]).count_ones() as u8,
                        false => value.abs_diff(code[offset]),
                    },
                })
            }));
        }
    }
    for &address in BTreeSet::from_iter(&data_flow.entry_reads)
        .into_iter()
        .filter(|&&it| is_data(it))
    {
        let original = context.entry.peek(address);
        mutations.extend(
            (0..=u8::MAX)
                .filter(|&value| value != original)
                .map(|value| Mutation {
                    site: address,
                    address,
                    value,
                    code: None,
                    distance: value.abs_diff(original),
                }),
        );
    }
    mutations.sort_by_key(|mutation| mutation.distance);
    mutations
}

/// Calls mutants of the routine in a sandbox of its own.
pub struct RepairSearch<'a> {
    context: &'a ProofContext,
    sandbox: Sandbox,
    results: CallResults,
    timeout: Cycles,
    work: u64,
    mutated_address: Option<u16>,
}

impl<'a> RepairSearch<'a> {
    /// `None` if the proof has no sandbox.
    pub fn new(context: &'a ProofContext) -> Option<Self> {
        Some(Self {
            context,
            sandbox: context.sandbox.clone()?,
            results: CallResults::default(),
            timeout: context.timeout,
            work: 0,
            mutated_address: None,
        })
    }

    /// The sandbox at the start of the call for `sample`.
    pub fn enter(&mut self, sample: &Sample) -> &mut Sandbox {
        self.sandbox.restart();
        for write in self.context.list_input_writes(&sample.assignment) {
            match write {
                InputWrite::Register(register, value) => {
                    self.sandbox.cpu_mut().set(register, value)
                }
                InputWrite::Byte(address, value) => self.sandbox.preset_byte(address, value),
            }
        }
        &mut self.sandbox
    }

    /// Whether the call for `sample` passes. `None` if that needs the chips, or if the
    /// postcondition reads the mutated byte, which would change the specification.
    fn call(&mut self, sample: &Sample) -> Option<bool> {
        let (context, timeout) = (self.context, self.timeout);
        let (end, reached) = self.enter(sample).call(timeout);
        self.work += CALL_COST + self.sandbox.now().0;
        match end {
            CallEnd::Returned => {}
            CallEnd::Timeout => return Some(false),
            CallEnd::DeviceAccess => return None,
        }
        let mut state = CallState {
            context,
            assignment: &sample.assignment,
            before: &*context.entry,
            after: &self.sandbox,
            cycles: self.sandbox.now(),
            reached,
            listener: Vec::new(),
        };
        let failure = state.check(
            self.sandbox.written_addresses(),
            &mut BTreeSet::new(),
            &mut self.results,
        );
        (state.listener.iter().all(|&address| {
            self.sandbox.can_read(address) && Some(address) != self.mutated_address
        }))
        .then(|| failure.is_none() && self.results.outputs == sample.expected_outputs)
    }

    fn set_byte(&mut self, address: u16, value: u8) -> u8 {
        self.sandbox.restart();
        let old_value = self.sandbox.peek(address);
        self.sandbox.preset_byte(address, value);
        old_value
    }

    /// The best of `mutations` at each site that fixes the first failing sample and breaks no passing one.
    pub fn find_repairs(&mut self, mutations: &[Mutation], samples: &Samples) -> Vec<Repair> {
        let all_samples = samples.passing.iter().chain(&samples.failing);
        let returned = (all_samples.map(|sample| sample.cycles))
            .filter(|&cycles| cycles < self.context.timeout);
        let timeout = returned.max().map(|cycles| Cycles(2 * cycles.0 + 256));
        (self.timeout, self.work) = (
            timeout
                .unwrap_or(Cycles(u64::MAX))
                .min(self.context.timeout),
            0,
        );
        // The sandbox's result may differ from the whole machine's, as for an expression in cycles.
        let failing = Vec::from_iter(
            samples
                .failing
                .iter()
                .filter(|sample| self.call(sample) == Some(false)),
        );
        if failing.len() < samples.failing.len() {
            return Vec::new();
        }
        let mut passing = Vec::from_iter(&samples.passing);
        let mut repairs = BTreeMap::<u16, Repair>::new();
        for &mutation in mutations {
            let best_count = repairs
                .get(&mutation.site)
                .map_or(0, |repair| repair.fixed_count);
            if self.work > MAX_WORK {
                break;
            } else if best_count == failing.len() {
                continue;
            }
            let original = self.set_byte(mutation.address, mutation.value);
            self.mutated_address = Some(mutation.address);
            if self.call(failing[0]) == Some(true) {
                match passing
                    .iter()
                    .position(|sample| self.call(sample) != Some(true))
                {
                    // The same sample is likely to reject the next mutant too.
                    Some(index) => passing[..=index].rotate_right(1),
                    None => {
                        let fixed_count = (failing.iter())
                            .filter(|sample| self.call(sample) == Some(true))
                            .count();
                        if fixed_count > best_count {
                            repairs.insert(
                                mutation.site,
                                Repair {
                                    mutation,
                                    fixed_count,
                                },
                            );
                        }
                    }
                }
            }
            self.set_byte(mutation.address, original);
            self.mutated_address = None;
        }
        repairs.into_values().collect()
    }
}
