//! A value for each input of a proof.

use std::fmt;

use super::input::Input;

/// A value for each input. Assignments are ordered by their first input, then by their second,
/// each in the order of its domain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Assignment {
    /// The index of each value in its domain.
    ranks: Box<[u32]>,
    /// The stored bits.
    values: Box<[u32]>,
}

impl Assignment {
    /// The assignment in which each input has the rank that `get_rank` returns for it.
    pub fn from_ranks(inputs: &[Input], mut get_rank: impl FnMut(&Input) -> u64) -> Self {
        let get_pair = |input: &Input| {
            let rank = get_rank(input);
            (rank as u32, input.get_value(rank))
        };
        let (ranks, values): (Vec<_>, Vec<_>) = inputs.iter().map(get_pair).unzip();
        Self {
            ranks: ranks.into(),
            values: values.into(),
        }
    }

    /// The assignment with these stored `values`, or `None` if one is outside its domain.
    pub fn from_values(inputs: &[Input], values: impl IntoIterator<Item = u32>) -> Option<Self> {
        let values = Box::from_iter(values);
        let find_rank = |(input, &value): (&Input, _)| Some(input.find_rank(value)? as u32);
        let ranks = (inputs.iter().zip(&values).map(find_rank)).collect::<Option<_>>()?;
        Some(Self { ranks, values })
    }

    pub fn first(inputs: &[Input]) -> Self {
        Self::from_ranks(inputs, |_| 0)
    }

    pub fn last(inputs: &[Input]) -> Self {
        Self::from_ranks(inputs, |input| input.value_count() - 1)
    }

    pub fn random(inputs: &[Input], random: &mut fastrand::Rng) -> Self {
        Self::from_ranks(inputs, |input| random.u64(..input.value_count()))
    }

    /// The assignment at `index` in the order of all assignments.
    pub fn at_index(inputs: &[Input], mut index: u64) -> Self {
        let mut assignment = Self::first(inputs);
        for (input_index, input) in inputs.iter().enumerate().rev() {
            assignment.set_rank(inputs, input_index, index % input.value_count());
            index /= input.value_count();
        }
        assignment
    }

    /// The stored bits of each input.
    #[inline]
    pub fn values(&self) -> &[u32] {
        &self.values
    }

    #[inline]
    pub fn get_rank(&self, input_index: usize) -> u64 {
        self.ranks[input_index].into()
    }

    #[inline]
    pub fn set_rank(&mut self, inputs: &[Input], input_index: usize, rank: u64) {
        self.ranks[input_index] = rank as u32;
        self.values[input_index] = inputs[input_index].get_value(rank);
    }

    /// Steps to the next assignment, wrapping after the last. Returns the index of the first input
    /// that changed.
    #[inline]
    pub fn advance(&mut self, inputs: &[Input]) -> usize {
        for (input_index, input) in inputs.iter().enumerate().rev() {
            let rank = self.get_rank(input_index) + 1;
            if rank < input.value_count() {
                self.set_rank(inputs, input_index, rank);
                return input_index;
            }
            self.set_rank(inputs, input_index, 0);
        }
        0
    }

    /// The values with the names and notations of `inputs`.
    pub fn to_named(&self, inputs: &[Input]) -> NamedAssignment {
        let name_value = |(input, &stored): (&Input, _)| NamedValue {
            name: input.name.clone(),
            value: input.decode(stored),
            text: input.format_value(stored),
        };
        NamedAssignment(inputs.iter().zip(&self.values).map(name_value).collect())
    }
}

/// The value of one input or register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedValue {
    /// The name, as `--for` accepts it.
    pub name: String,
    /// The value, decoded if the input is signed or BCD.
    pub value: i64,
    /// The value in the notation of the input's domain.
    pub text: String,
}

impl NamedValue {
    pub(super) fn decimal(name: &str, value: u16) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            text: value.to_string(),
        }
    }
}

impl fmt::Display for NamedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name, self.text)
    }
}

/// A name and a value for each input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedAssignment(pub Vec<NamedValue>);

impl fmt::Display for NamedAssignment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = Vec::from_iter(self.0.iter().map(NamedValue::to_string));
        formatter.write_str(&pairs.join(" "))
    }
}
