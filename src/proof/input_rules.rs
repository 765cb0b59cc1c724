//! The rule that an input has the value that the proof gives it, or is rejected.

use std::collections::HashMap;

use beamcheck_machines::{Access, Machine, Region, Register};

use super::Proof;
use super::input::Input;
use super::specification::Specification;
use crate::expression::Lvalue;
use crate::{Error, Result};

/// What a read and a write of `address` reach.
#[inline]
pub fn get_regions(machine: &(impl Machine + ?Sized), address: u16) -> [Region; 2] {
    [Access::Read, Access::Write].map(|access| machine.region(address, access))
}

fn reject(input: &Input, reason: &str) -> Error {
    Error::new(format!("`{}` cannot be an input: {reason}", input.name))
}

/// Rejects an input that cannot be given a value, or that would prevent the call. Returns whether
/// any is a chip's register. `sandbox` and `machine` are the state on entry.
pub fn check_inputs(
    proof: &Proof,
    inputs: &[Input],
    [sandbox, machine]: [&dyn Machine; 2],
    return_address: [u16; 2],
) -> Result<bool> {
    let return_regions = return_address.map(|address| sandbox.region(address, Access::Write));
    let (mut owners, mut has_input_in_a_chip) = (HashMap::new(), false);
    for input in inputs {
        let reject =
            |reason: &str| (proof.inputs[input.entry_index].0).locate(reject(input, reason));
        for location in &input.locations {
            match location {
                Lvalue::Register(register) if register.is_pc() || register.is_stack_pointer() => {
                    return Err(reject("the call needs it"));
                }
                Lvalue::Register(Register { name: "P", .. }) => {
                    return Err(reject(
                        "two of its bits do not exist, so list its flags instead",
                    ));
                }
                _ => {}
            }
        }
        for address in input.addresses() {
            match get_regions(sandbox, address) {
                [read, write @ Region::Ram(cell)] if read == write => {
                    if return_regions.contains(&write) {
                        return Err(reject("the return address is there"));
                    }
                    if let Some(other) = owners.insert(cell, &input.name) {
                        return Err(reject(&format!("it is a mirror of `{other}`")));
                    }
                }
                _ if machine.is_latch(address) => has_input_in_a_chip = true,
                [Region::Device, _] => {
                    let reason =
                        format!("a read of ${address:04X} does not return what was written");
                    return Err(reject(&reason).help(
                        "prove the code after the read, with the register or variable that holds the value as the input",
                    ));
                }
                _ => return Err(reject(&format!("${address:04X} is not RAM"))),
            }
        }
    }
    Ok(has_input_in_a_chip)
}

/// Fails unless the inputs and outputs have the same sizes in `own` and in `reference`. An array's
/// bounds can be symbols, whose values differ between programs.
pub fn check_same_layout(own: &Specification, reference: &Specification) -> Result<()> {
    let list_sizes = |inputs: &[Input]| Vec::from_iter(inputs.iter().map(Input::bit_count));
    for (kind, own, reference) in [
        ("inputs", &own.inputs, &reference.inputs),
        ("compared outputs", &own.outputs, &reference.outputs),
    ] {
        if list_sizes(own) != list_sizes(reference) {
            return Err(Error::new(format!(
                "the {kind} differ in number or size in the reference routine's program"
            )));
        }
    }
    Ok(())
}

/// Fails unless every input in memory reads as its value in `machine`, where all have been written.
/// A register may lack some bits, mirror another input, or bank one out.
pub fn check_read_back(inputs: &[Input], values: &[u32], machine: &dyn Machine) -> Result<()> {
    for (input, &value) in inputs.iter().zip(values) {
        let list_bytes =
            |(location, bits): (Lvalue, u16)| location.addresses().zip(bits.to_le_bytes());
        for (address, expected) in input.list_writes(value).flat_map(list_bytes) {
            let actual = machine.peek(address);
            if actual != expected {
                let reason = format!(
                    "with every input written, ${address:04X} reads as {actual}, not {expected}"
                );
                return Err(reject(input, &reason).help(
                    "give it only values that it can hold, and no mirror of it as another input",
                ));
            }
        }
    }
    Ok(())
}

/// Fails if `address` is an input's, and a read of it in `machine` no longer reaches that input.
pub fn check_visible(
    inputs: &[Input],
    address: u16,
    entry: &dyn Machine,
    machine: &dyn Machine,
) -> Result<()> {
    let has_address = |input: &&Input| input.addresses().any(|own| own == address);
    let get_storage = |machine: &dyn Machine| match machine.region(address, Access::Read) {
        // HLE firmware in RAM is RAM.
        Region::HleFirmware if entry.region(address, Access::Read) == Region::HleFirmware => {
            machine.region(address, Access::Write)
        }
        region => region,
    };
    match inputs.iter().find(has_address) {
        Some(input) if get_storage(machine) != get_storage(entry) => Err(reject(
            input,
            &format!("the routine reads ${address:04X} with something else banked in there"),
        )),
        _ => Ok(()),
    }
}
