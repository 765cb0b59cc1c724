//! Where a proof's inputs are stored, which decides whether a name means its value on entry.

use std::collections::HashMap;

use super::Lvalue;

/// One input of a proof.
#[derive(Clone, Debug)]
pub(crate) struct InputShape {
    /// Low bits first.
    pub locations: Vec<Lvalue>,
    /// The elements of an array have the same one.
    pub entry_index: usize,
    /// Whether its name gives a two's-complement value.
    pub is_signed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct InputLayout {
    inputs: Vec<InputShape>,
    input_index_by_address: HashMap<u16, usize>,
    registers: Vec<(Lvalue, usize)>,
    /// The addresses from which an index reaches an array of inputs.
    array_bases: Vec<u16>,
}

impl InputLayout {
    pub fn add_input(&mut self, input: InputShape) {
        let index = self.inputs.len();
        for &location in &input.locations {
            if matches!(location, Lvalue::Register(_)) {
                self.registers.push((location, index));
            }
            let addresses = location.addresses().map(|address| (address, index));
            self.input_index_by_address.extend(addresses);
        }
        self.inputs.push(input);
    }

    pub fn add_array_base(&mut self, address: u16) {
        if !self.is_array_base(address) {
            self.array_bases.push(address);
        }
    }

    pub fn is_array_base(&self, address: u16) -> bool {
        self.array_bases.contains(&address)
    }

    pub fn get_input(&self, index: usize) -> &InputShape {
        &self.inputs[index]
    }

    /// The index of an input that shares a bit with `location`.
    pub fn find_overlapping(&self, location: Lvalue) -> Option<usize> {
        let mut registers = self.registers.iter();
        let register = registers.find(|(register, _)| register.overlaps(location));
        register.map(|&(_, index)| index).or_else(|| {
            (location.addresses())
                .find_map(|address| self.input_index_by_address.get(&address).copied())
        })
    }

    /// The index of the input that is stored in exactly these `locations`.
    pub fn find_exact(&self, locations: &[Lvalue]) -> Option<usize> {
        (self.find_overlapping(*locations.first()?))
            .filter(|&index| self.inputs[index].locations == locations)
    }

    /// Whether every bit of `locations` belongs to one input, or to one array of inputs.
    pub fn is_within_one_entry(&self, locations: &[Lvalue]) -> bool {
        let find_entry = |part: Lvalue| {
            let input = &self.inputs[self.find_overlapping(part)?];
            let is_contained = input.locations.iter().any(|outer| outer.contains(part));
            is_contained.then_some(input.entry_index)
        };
        let mut entries = locations.iter().flat_map(|&location| match location {
            Lvalue::Register(_) => vec![location],
            _ => location.addresses().map(Lvalue::Byte).collect(),
        });
        let first = entries.next().and_then(find_entry);
        first.is_some() && entries.all(|part| find_entry(part) == first)
    }
}
