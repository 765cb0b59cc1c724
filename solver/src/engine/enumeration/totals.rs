//! Accumulates a task's groups over blocks of assignments.

use multiversion::multiversion;
use num_bigint::{BigInt, BigUint};

use super::lanes::Lanes;
use super::program::Program;
use crate::circuit::{Assignment, Bit};
use crate::engine::Outcome;
use crate::engine::problem::Task;
use crate::query::{Group, Statistics};

/// An assignment as a number, in which variable 0 is the most significant bit.
pub(crate) type Witness = u128;

/// The maximum width of a measure.
pub(crate) const MAX_MEASURE_WIDTH: usize = 128;

/// This many lanes or fewer are quicker to add one at a time.
const MAX_SCALAR_COUNT: u64 = 16;

struct MeasureTotals {
    /// The maximum of the complement.
    min_complement: u128,
    max: u128,
    max_witness: Witness,
    /// For each bit, the number of assignments in which it is set.
    bit_counts: Vec<u64>,
}

impl MeasureTotals {
    #[inline(always)]
    fn add_lane(&mut self, program: &Program, bits: &[Bit], lane: usize, witness: Witness) {
        let (mut value, mut complement) = (0, 0);
        for (&bit, count) in bits.iter().zip(&mut self.bit_counts).rev() {
            let is_set = program.read_lane(bit, lane);
            *count += u64::from(is_set);
            value = value << 1 | u128::from(is_set);
            complement = complement << 1 | u128::from(!is_set);
        }
        self.min_complement = self.min_complement.max(complement);
        if (value, self.max_witness) > (self.max, witness) {
            (self.max, self.max_witness) = (value, witness);
        }
    }
}

struct GroupTotals {
    key: BigUint,
    count: u64,
    witness: Witness,
    measures: Vec<MeasureTotals>,
}

/// The groups of one task in some of the assignments.
pub(crate) struct Totals<'a> {
    task: &'a Task,
    /// A binary trie of the keys. A node at full depth has its group's index plus 1 as child 0.
    trie: Vec<[u32; 2]>,
    groups: Vec<GroupTotals>,
    /// The lanes that remain to be split, with their depth and trie node.
    stack: Vec<(Lanes, usize, usize)>,
    /// The work on keys, in splits of a block on one bit.
    pub split_count: usize,
}

/// The maximum of `bits`, or of their complement, in `lanes`, and the first lane that has it.
/// It is `None` if that is less than `threshold`.
#[inline(always)]
fn find_max(
    program: &Program,
    mut lanes: Lanes,
    bits: &[Bit],
    is_complemented: bool,
    threshold: u128,
) -> Option<(u128, usize)> {
    let mut max = 0;
    for (index, bit) in bits.iter().enumerate().rev() {
        let subset = lanes & program.read(bit.complement_if(is_complemented));
        if !subset.is_empty() {
            lanes = subset;
            max |= 1 << index;
        } else if max >> index < threshold >> index {
            return None;
        }
    }
    Some((max, lanes.find_first()))
}

#[multiversion(targets("x86_64+avx512f+popcnt", "x86_64+avx2+popcnt"))]
fn add_block(
    totals: &mut Totals,
    program: &Program,
    valid_lanes: &Lanes,
    get_witness: &dyn Fn(usize) -> Witness,
) {
    let task = totals.task;
    let selected = *valid_lanes & program.read(task.condition);
    if !selected.is_empty() {
        totals.stack.push((selected, 0, 0));
    }
    while let Some((mut lanes, depth, mut node)) = totals.stack.pop() {
        let count = lanes.count_ones();
        if count <= MAX_SCALAR_COUNT {
            for lane in lanes.list_set_lanes().take(count as usize) {
                totals.add_lane(program, (depth, node), lane, get_witness(lane));
            }
            continue;
        }
        for (index, &bit) in task.key.iter().enumerate().skip(depth) {
            let set_lanes = lanes & program.read(bit);
            let clear_lanes = lanes ^ set_lanes;
            let is_all_set = clear_lanes.is_empty();
            if !is_all_set && !set_lanes.is_empty() {
                let child = totals.get_child(node, true);
                totals.stack.push((set_lanes, index + 1, child));
                lanes = clear_lanes;
            }
            node = totals.get_child(node, is_all_set);
        }
        totals.split_count += task.key.len() - depth;
        let first_lane = lanes.find_first();
        let group = totals.get_group(node, program, first_lane);
        group.count += lanes.count_ones();
        group.witness = group.witness.min(get_witness(first_lane));
        for (totals, measure) in group.measures.iter_mut().zip(&task.measures) {
            let bits = &measure.bits;
            if let Some((max, _)) = find_max(program, lanes, bits, true, totals.min_complement) {
                totals.min_complement = max;
            }
            if let Some((max, lane)) = find_max(program, lanes, bits, false, totals.max)
                && (max > totals.max || get_witness(lane) < totals.max_witness)
            {
                (totals.max, totals.max_witness) = (max, get_witness(lane));
            }
            if task.needs_sums {
                for (count, &bit) in totals.bit_counts.iter_mut().zip(bits) {
                    *count += (lanes & program.read(bit)).count_ones();
                }
            }
        }
    }
}

impl<'a> Totals<'a> {
    pub fn new(task: &'a Task) -> Self {
        Self {
            task,
            trie: vec![[0; 2]],
            groups: Vec::new(),
            stack: Vec::new(),
            split_count: 0,
        }
    }

    pub fn has_too_many_groups(&self) -> bool {
        self.groups.len() > self.task.max_group_count
    }

    /// Adds the `valid_lanes` that `program` has just evaluated. Their witnesses ascend.
    pub fn add_block(
        &mut self,
        program: &Program,
        valid_lanes: &Lanes,
        get_witness: &dyn Fn(usize) -> Witness,
    ) {
        if !self.has_too_many_groups() {
            add_block(self, program, valid_lanes, get_witness);
        }
    }

    /// Adds one lane, whose first `depth` key bits lead to the trie's `node`.
    #[inline(always)]
    fn add_lane(
        &mut self,
        program: &Program,
        (depth, mut node): (usize, usize),
        lane: usize,
        witness: Witness,
    ) {
        let task = self.task;
        for &bit in &task.key[depth..] {
            node = self.get_child(node, program.read_lane(bit, lane));
        }
        self.split_count += (task.key.len() - depth) / 4;
        let group = self.get_group(node, program, lane);
        group.count += 1;
        group.witness = group.witness.min(witness);
        for (totals, measure) in group.measures.iter_mut().zip(&task.measures) {
            totals.add_lane(program, &measure.bits, lane, witness);
        }
    }

    #[inline(always)]
    fn get_child(&mut self, node: usize, value: bool) -> usize {
        if self.trie[node][usize::from(value)] == 0 {
            self.trie[node][usize::from(value)] = self.trie.len() as u32;
            self.trie.push([0; 2]);
        }
        self.trie[node][usize::from(value)] as usize
    }

    /// The group at the trie's leaf `node`, to which `lane` belongs.
    fn get_group(&mut self, node: usize, program: &Program, lane: usize) -> &mut GroupTotals {
        if self.trie[node][0] == 0 {
            let mut key = BigUint::ZERO;
            for (index, &bit) in self.task.key.iter().enumerate() {
                key.set_bit(index as u64, program.read_lane(bit, lane));
            }
            let measures = self.task.measures.iter().map(|measure| MeasureTotals {
                min_complement: 0,
                max: 0,
                max_witness: Witness::MAX,
                bit_counts: vec![0; measure.bits.len()],
            });
            self.groups.push(GroupTotals {
                key,
                count: 0,
                witness: Witness::MAX,
                measures: measures.collect(),
            });
            self.trie[node][0] = self.groups.len() as u32;
        }
        &mut self.groups[self.trie[node][0] as usize - 1]
    }

    /// The groups, if each lane represents `weight` assignments of `variable_count` variables.
    pub fn finish(self, variable_count: usize, weight: &BigUint) -> Outcome {
        if self.has_too_many_groups() {
            return Outcome::TooManyGroups;
        }
        let to_assignment = |witness: Witness| -> Assignment {
            (0..variable_count)
                .filter(|index| witness >> (variable_count - 1 - index) & 1 != 0)
                .collect()
        };
        let task = self.task;
        let to_statistics = |totals: &MeasureTotals| {
            let terms = totals.bit_counts.iter().enumerate();
            let sum: BigUint = terms.map(|(index, &count)| (weight * count) << index).sum();
            Some(Statistics {
                min: (BigInt::from(1) << totals.bit_counts.len()) - 1 - totals.min_complement,
                max: totals.max.into(),
                max_witness: to_assignment(totals.max_witness),
                sum: task.needs_sums.then(|| sum.into()),
            })
        };
        let groups = self.groups.into_iter().map(|group| Group {
            key: group.key,
            count: task.needs_counts.then(|| weight * group.count),
            witness: to_assignment(if task.needs_witnesses {
                group.witness
            } else {
                0
            }),
            measures: group.measures.iter().map(to_statistics).collect(),
        });
        Outcome::Complete(groups.collect())
    }
}

fn merge_groups(group: &mut Group, other: Group) {
    group.count = (group.count.take().zip(other.count)).map(|(left, right)| left + right);
    if other.witness < group.witness {
        group.witness = other.witness;
    }
    let others = other.measures.into_iter().flatten();
    for (statistics, other) in group.measures.iter_mut().flatten().zip(others) {
        statistics.sum = (statistics.sum.take().zip(other.sum)).map(|(left, right)| left + right);
        if other.min < statistics.min {
            statistics.min = other.min;
        }
        if (&other.max, &statistics.max_witness) > (&statistics.max, &other.max_witness) {
            (statistics.max, statistics.max_witness) = (other.max, other.max_witness);
        }
    }
}

/// Combines the outcomes of `tasks` in two disjoint sets of assignments.
pub(crate) fn merge_outcomes(
    tasks: &[Task],
    left: Vec<Outcome>,
    right: Vec<Outcome>,
) -> Vec<Outcome> {
    let merge = |(task, pair): (&Task, (Outcome, Outcome))| match pair {
        (Outcome::Complete(mut groups), Outcome::Complete(others)) => {
            // Repeated merges keep `groups` nearly sorted, which the stable sort exploits.
            groups.sort_by(|left, right| left.key.cmp(&right.key));
            let sorted_count = groups.len();
            for other in others {
                match groups[..sorted_count].binary_search_by(|group| group.key.cmp(&other.key)) {
                    Ok(index) => merge_groups(&mut groups[index], other),
                    Err(_) => groups.push(other),
                }
            }
            match groups.len() > task.max_group_count {
                true => Outcome::TooManyGroups,
                false => Outcome::Complete(groups),
            }
        }
        // An optional task is abandoned alike for either reason, in any order of merging.
        _ => Outcome::TooManyGroups,
    };
    (tasks.iter().zip(left.into_iter().zip(right)).map(merge)).collect()
}
