//! A proof's inputs: where each is stored, which values it takes, and how they are written.

mod array;
mod domain;
mod symbolic;
#[cfg(test)]
mod tests;

use self::domain::Domain;
pub use self::symbolic::SymbolicInput;
use crate::expression::{Encoding, InputLayout, InputShape, Lvalue, Storage};
use crate::{Program, Result, SpannedText};

/// The maximum number of inputs once arrays are expanded.
const MAX_INPUT_COUNT: usize = 4096;
const MAX_INPUT_BITS: u32 = 32;

/// One input. Its values are passed around as their stored bits, and ordered as numbers.
#[derive(Clone, Debug)]
pub struct Input {
    /// As `--for` accepts it.
    pub name: String,
    /// Low bits first.
    pub locations: Vec<Lvalue>,
    /// The index of the `for` entry that declares it.
    pub entry_index: usize,
    /// The address of index 0, if it is an element of an array.
    array_bases: Vec<u16>,
    /// The encoding that its name states. A negative range makes an unsigned one signed.
    declared_encoding: Encoding,
    domain: Domain,
}

impl Input {
    pub fn bit_count(&self) -> u32 {
        self.domain.bit_count
    }

    pub fn value_count(&self) -> u64 {
        self.domain.count_values()
    }

    /// The stored bits of the value that has `rank` smaller ones.
    #[inline]
    pub fn get_value(&self, rank: u64) -> u32 {
        self.domain.encode(self.domain.get_number(rank))
    }

    /// The inverse of [`get_value`](Self::get_value).
    pub fn find_rank(&self, stored: u32) -> Option<u64> {
        let number = self.decode(stored);
        (self.domain.find_rank(number)).filter(|_| self.domain.encode(number) == stored)
    }

    /// The number that `stored` represents.
    pub fn decode(&self, stored: u32) -> i64 {
        self.domain.decode(stored)
    }

    /// The value in the notation of its domain, as `--for` accepts it.
    pub fn format_value(&self, stored: u32) -> String {
        self.format_number(self.decode(stored))
    }

    /// The same for a decoded `number`.
    pub fn format_number(&self, number: i64) -> String {
        self.domain.format(number)
    }

    /// The part of `stored` that each location receives.
    #[inline]
    pub fn list_writes(&self, stored: u32) -> impl Iterator<Item = (Lvalue, u16)> {
        let mut remaining = stored;
        self.locations.iter().map(move |&location| {
            let part = remaining as u16 & location.max();
            remaining >>= location.bit_count();
            (location, part)
        })
    }

    pub fn addresses(&self) -> impl Iterator<Item = u16> {
        (self.locations.iter()).flat_map(|location| location.addresses())
    }

    fn add_to_layout(&self, layout: &mut InputLayout) {
        layout.add_input(InputShape {
            locations: self.locations.clone(),
            entry_index: self.entry_index,
            is_signed: self.declared_encoding != self.domain.encoding,
        });
        (self.array_bases.iter()).for_each(|&base| layout.add_array_base(base));
    }
}

/// What the parser of expressions needs to know about `inputs`.
pub fn describe_layout(inputs: &[Input]) -> InputLayout {
    let mut layout = InputLayout::default();
    (inputs.iter()).for_each(|input| input.add_to_layout(&mut layout));
    layout
}

/// Splits `NAME=RANGE` at the first `=` that is not part of the name, as in `Table[0..=7]`.
pub fn split_entry(text: &str) -> (&str, Option<&str>) {
    let mut separators = text.match_indices('=').map(|(index, _)| index);
    match separators.find(|&index| !text[..index].ends_with("..")) {
        Some(index) => (&text[..index], Some(&text[index + 1..])),
        None => (text, None),
    }
}

/// Resolves the entries of `for`: each a name and its optional range. An entry for one element of
/// an earlier array replaces that element's range.
pub fn parse_inputs(
    entries: &[(SpannedText, Option<SpannedText>)],
    program: &Program,
) -> Result<Vec<Input>> {
    let (mut inputs, mut layout) = (Vec::<Input>::new(), InputLayout::default());
    for (entry_index, (entry, range)) in entries.iter().enumerate() {
        let (names, array_bases) = array::expand(entry, program)?;
        for name in names {
            let storage = parse_storage(&name, program)?;
            let input = Input {
                name: name.text().trim().to_owned(),
                entry_index,
                array_bases: array_bases.clone(),
                declared_encoding: storage.encoding,
                domain: Domain::parse(&storage, range.as_ref(), program)?,
                locations: storage.locations,
            };
            if let Some(index) = layout.find_exact(&input.locations)
                && array_bases.is_empty()
                && !inputs[index].array_bases.is_empty()
                && inputs[index].declared_encoding == input.declared_encoding
            {
                inputs[index].domain = input.domain;
                continue;
            }
            let mut locations = input.locations.iter();
            if let Some(index) = locations.find_map(|&part| layout.find_overlapping(part)) {
                let (other, name) = (&inputs[index].name, &input.name);
                return Err(entry.error(format!("the inputs `{other}` and `{name}` overlap")));
            }
            if inputs.len() == MAX_INPUT_COUNT {
                return Err(entry.error("a proof may have at most 4,096 inputs"));
            }
            input.add_to_layout(&mut layout);
            inputs.push(input);
        }
    }
    Ok(inputs)
}

fn parse_storage(name: &SpannedText, program: &Program) -> Result<Storage> {
    if let Ok((lvalue, _)) = name.parse_lvalue(program) {
        return Ok(lvalue.into());
    }
    let storage = name.parse(program, |text| Storage::parse(text, program))?;
    if storage.bit_count() > MAX_INPUT_BITS {
        return Err(name.error(format!("an input may have at most {MAX_INPUT_BITS} bits")));
    }
    for (index, location) in storage.locations.iter().enumerate() {
        if (storage.locations[..index].iter()).any(|earlier| earlier.overlaps(*location)) {
            return Err(name.error(format!("the parts of `{}` overlap", name.text())));
        }
    }
    Ok(storage)
}
