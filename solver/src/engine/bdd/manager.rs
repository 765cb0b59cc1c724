//! Reduced ordered BDDs with complement edges, after Brace, Rudell and Bryant, "Efficient
//! Implementation of a BDD Package" (1990).
//!
//! The solver abandons most attempts, so an operation must stop at an exact step budget. General
//! BDD libraries limit nodes but not steps, and one operation can take exponential time without
//! creating a node. Nothing is collected: a manager lasts for one attempt.

use std::ops::Not;

const MIN_TABLE_SIZE: usize = 1 << 12;
const MAX_CACHE_SIZE: usize = 1 << 23;

/// A node, possibly complemented.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Bdd(u32);

impl Bdd {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn complement_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    fn is_complemented(self) -> bool {
        self.0 & 1 != 0
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl Not for Bdd {
    type Output = Self;

    fn not(self) -> Self {
        self.complement_if(true)
    }
}

/// The `low` edge is never complemented. The terminal's level is the greatest.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node {
    level: u32,
    low: Bdd,
    high: Bdd,
}

/// An index into a table whose `size` is a power of two.
fn hash([first, second, third]: [u32; 3], size: usize) -> usize {
    const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = (u64::from(first) << 32 | u64::from(second)).wrapping_mul(MULTIPLIER);
    let mixed = (mixed.rotate_left(29) ^ u64::from(third)).wrapping_mul(MULTIPLIER);
    (mixed >> (u64::BITS - size.ilog2())) as usize
}

/// The nodes of some BDDs. Its methods return `None` when the step budget is exhausted.
pub(super) struct Manager {
    nodes: Vec<Node>,
    /// The indices of the nodes, by open addressing. 0 marks a free entry.
    unique_table: Vec<u32>,
    /// The operands and result of recent selections.
    cache: Vec<([Bdd; 3], Bdd)>,
    remaining_steps: usize,
}

impl Manager {
    /// A step creates at most one node.
    pub fn new(step_budget: usize) -> Self {
        let terminal = Node {
            level: u32::MAX,
            low: Bdd::FALSE,
            high: Bdd::FALSE,
        };
        Self {
            nodes: vec![terminal],
            unique_table: vec![0; MIN_TABLE_SIZE],
            cache: vec![Default::default(); MIN_TABLE_SIZE],
            remaining_steps: step_budget,
        }
    }

    pub fn add_steps(&mut self, count: usize) {
        self.remaining_steps += count;
    }

    pub fn charge_steps(&mut self, count: usize) -> Option<()> {
        self.remaining_steps = self.remaining_steps.checked_sub(count)?;
        Some(())
    }

    /// The level of the top variable, which is `u32::MAX` for a constant.
    pub fn get_level(&self, function: Bdd) -> u32 {
        self.nodes[function.index()].level
    }

    /// `function` where the variable at `level`, which is not below its top, is false and true.
    pub fn get_cofactors(&self, function: Bdd, level: u32) -> [Bdd; 2] {
        let node = self.nodes[function.index()];
        match node.level == level {
            true => [node.low, node.high].map(|it| it.complement_if(function.is_complemented())),
            false => [function; 2],
        }
    }

    /// The entry of the unique table that has `node`, or else the free one for it.
    fn find_entry(&self, node: Node) -> usize {
        let size = self.unique_table.len();
        let mut entry = hash([node.level, node.low.0, node.high.0], size);
        while self.unique_table[entry] != 0 && self.nodes[self.unique_table[entry] as usize] != node
        {
            entry = (entry + 1) & (size - 1);
        }
        entry
    }

    /// The function with these cofactors for the variable at `level`, which is above both.
    pub fn add_node(&mut self, level: u32, [low, high]: [Bdd; 2]) -> Bdd {
        if low == high {
            return low;
        }
        if self.nodes.len() * 2 > self.unique_table.len() {
            self.grow_tables();
        }
        let is_complemented = low.is_complemented();
        let [low, high] = [low, high].map(|it| it.complement_if(is_complemented));
        let node = Node { level, low, high };
        let entry = self.find_entry(node);
        if self.unique_table[entry] == 0 {
            self.unique_table[entry] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        Bdd(self.unique_table[entry] << 1).complement_if(is_complemented)
    }

    #[cold]
    fn grow_tables(&mut self) {
        let size = self.unique_table.len() * 2;
        self.unique_table = vec![0; size];
        for index in 1..self.nodes.len() {
            let entry = self.find_entry(self.nodes[index]);
            self.unique_table[entry] = index as u32;
        }
        if size <= MAX_CACHE_SIZE {
            // An entry's index gains one low bit, so both candidates get a copy.
            self.cache = self.cache.iter().flat_map(|&entry| [entry; 2]).collect();
        }
    }

    pub fn and(&mut self, left: Bdd, right: Bdd) -> Option<Bdd> {
        self.select(left.min(right), left.max(right), Bdd::FALSE)
    }

    pub fn xor(&mut self, left: Bdd, right: Bdd) -> Option<Bdd> {
        self.select(left.min(right), !left.max(right), left.max(right))
    }

    /// `if condition { then } else { otherwise }`.
    pub fn select(&mut self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Option<Bdd> {
        let (condition, then, otherwise) = match condition.is_complemented() {
            true => (!condition, otherwise, then),
            false => (condition, then, otherwise),
        };
        if condition == Bdd::FALSE {
            return Some(otherwise);
        }
        let restrict = |choice: Bdd, value: Bdd| match choice.index() == condition.index() {
            true => value.complement_if(choice.is_complemented()),
            false => choice,
        };
        let (then, otherwise) = (restrict(then, Bdd::TRUE), restrict(otherwise, Bdd::FALSE));
        if then == otherwise {
            return Some(then);
        }
        let is_complemented = otherwise.is_complemented();
        let [then, otherwise] = [then, otherwise].map(|it| it.complement_if(is_complemented));
        if (then, otherwise) == (Bdd::TRUE, Bdd::FALSE) {
            return Some(condition.complement_if(is_complemented));
        }
        let operands = [condition, then, otherwise];
        let key = operands.map(|operand| operand.0);
        let (cached_operands, mut result) = self.cache[hash(key, self.cache.len())];
        if cached_operands != operands {
            self.charge_steps(1)?;
            let levels = operands.map(|operand| self.get_level(operand));
            let level = levels[0].min(levels[1]).min(levels[2]);
            let [condition, then, otherwise] = operands.map(|it| self.get_cofactors(it, level));
            let low = self.select(condition[0], then[0], otherwise[0])?;
            let high = self.select(condition[1], then[1], otherwise[1])?;
            result = self.add_node(level, [low, high]);
            let entry = hash(key, self.cache.len());
            self.cache[entry] = (operands, result);
        }
        Some(result.complement_if(is_complemented))
    }
}
