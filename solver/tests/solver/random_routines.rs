//! The executor and every engine against the concrete cores, on random routines.

use std::collections::BTreeMap;

use beamcheck_ir::{Register, RegisterRole};
use beamcheck_solver::{
    AccessKind, Assignment, BigUint, Bit, Call, Circuit, Engine, Execution, Group, Memory, Query,
    Registers, Solver, Statistics, Valuation, Vector, execute,
};
use proptest::prelude::*;

use crate::engines::{add_to_statistics, assert_groups};
use crate::machine::{ConcreteBus, Cpu, DEVICE_PAGE, Image, MIRROR_PAGE, ROM_PAGE};

const CODE_PAGE: u8 = 0x10;
/// The code crosses a page.
const ENTRY: u16 = 0x10F0;
const INPUT_BITS: usize = 7;

/// Mostly the page or offset of something that matters, so that accesses collide.
fn generate_operand(generator: &mut fastrand::Rng) -> u8 {
    let likely = [
        0,
        0,
        0,
        1,
        1,
        2,
        3,
        CODE_PAGE,
        CODE_PAGE + 1,
        MIRROR_PAGE,
        ROM_PAGE,
        0xFF,
    ];
    match generator.u8(..20) {
        0 => DEVICE_PAGE,
        1..5 => generator.u8(..),
        _ => likely[generator.usize(..likely.len())],
    }
}

/// Any opcode, with likely operands; or a branch that skips, leaves or repeats nearby code.
fn generate_instruction(cpu: Cpu, generator: &mut fastrand::Rng) -> Vec<u8> {
    let (opcode, distance) = (generator.u8(..), generator.i8(-8..12).cast_unsigned());
    let bytes = match (cpu, generator.u8(..12)) {
        (Cpu::Mos6502, 0..3) => return vec![opcode & 0xE0 | 0x10, distance],
        (Cpu::Z80, 0..3) => {
            return vec![
                [0x10, 0x20, 0x28, 0x30, 0x38][generator.usize(..5)],
                distance,
            ];
        }
        (Cpu::Z80, 3) => vec![0xCB, opcode],
        (Cpu::Z80, 4) => vec![0xED, opcode % 0x80 + 0x40],
        (Cpu::Z80, 5) => vec![0xDD | generator.u8(..) & 0x20, opcode],
        (Cpu::Z80, 6) if generator.bool() => vec![0xDD | opcode & 0x20, 0xCB, 1, generator.u8(..)],
        _ => vec![opcode],
    };
    add_operands(cpu, bytes, generator)
}

fn add_operands(cpu: Cpu, mut bytes: Vec<u8>, generator: &mut fastrand::Rng) -> Vec<u8> {
    bytes.resize_with(4, || generate_operand(generator));
    let length = match cpu {
        Cpu::Mos6502 => beamcheck_mos6502::decode([bytes[0], 0, 0], 0).length(),
        Cpu::Z80 => beamcheck_z80::decode(bytes[..].try_into().unwrap(), 0).length(),
    };
    bytes.truncate(length);
    bytes
}

struct Routine {
    cpu: Cpu,
    circuit: Circuit,
    image: Image,
    call: Call,
}

fn generate_routine(cpu: Cpu, seed: u64) -> Routine {
    let generator = &mut fastrand::Rng::with_seed(seed);
    let code = (0..generator.u8(2..14)).flat_map(|_| generate_instruction(cpu, generator));
    let mut code: Vec<u8> = code.collect();
    // Forward branches end among these NOPs.
    code.extend([if cpu == Cpu::Z80 { 0x00 } else { 0xEA }; 12]);
    create_routine(cpu, &code, generator)
}

/// Runs `code` with a few variables, each of which occurs in several registers and bytes.
fn create_routine(cpu: Cpu, code: &[u8], generator: &mut fastrand::Rng) -> Routine {
    let mut circuit = Circuit::new();
    let input = circuit.add_input(INPUT_BITS);
    let mut image = Image {
        bytes: (0..=u16::MAX)
            .map(|_| generate_operand(generator))
            .collect(),
        symbolic_bytes: BTreeMap::new(),
    };
    image.bytes[ENTRY.into()..][..code.len()].copy_from_slice(code);

    let set = cpu.get_instruction_set();
    let values = set.registers.iter().map(|register| match register.role {
        RegisterRole::ProgramCounter => ENTRY,
        RegisterRole::StackPointer => 0x80,
        RegisterRole::Internal => 0,
        _ => u16::from(generate_operand(generator)) % (1 << register.width.min(8)),
    });
    let mut registers = Registers::new(set, &values.collect::<Vec<_>>());
    let code_address = ENTRY + generator.u16(..2 * code.len() as u16);
    let mut add_variables = |bits: &mut [Bit]| {
        for _ in 0..generator.usize(..=bits.len()) {
            bits[generator.usize(..bits.len())] = input.get_bit(generator.usize(..INPUT_BITS));
        }
    };
    for (index, definition) in (0..).zip(set.registers) {
        // The 6502's bits 4 and 5 are not flags that the CPU stores.
        let is_stored = !["BF", "UF"].contains(&definition.name);
        if matches!(definition.role, RegisterRole::General | RegisterRole::Flag) && is_stored {
            let mut bits = registers.get(Register(index)).to_vec();
            add_variables(&mut bits);
            registers.set(Register(index), &bits);
        }
    }
    for address in [0, 1, 2, 3, 0x80, 0x100, 0x181, code_address] {
        let mut byte = image.get_initial_byte(&mut circuit, address);
        add_variables(&mut byte);
        image.symbolic_bytes.insert(address, byte);
    }
    let call = Call {
        registers,
        assumption: circuit.is_less(&input, &Vector::constant(generator.u8(100..160))),
        return_address: ENTRY + code.len() as u16,
        return_stack_pointer: 0x80,
        timeout_cycles: generator.u64(30..120) * if cpu == Cpu::Z80 { 4 } else { 1 },
        unsupported_opcodes: Vec::new(),
        max_gate_count: 1_000_000,
    };
    Routine {
        cpu,
        circuit,
        image,
        call,
    }
}

fn read_registers(registers: &Registers, valuation: &Valuation) -> Vec<u16> {
    (0..registers.instruction_set().registers.len() as u8)
        .map(|index| valuation.get_bits(registers.get(Register(index))) as u16)
        .collect()
}

/// Runs one assignment on the concrete core and checks `execution` against it. If the routine
/// returns, the result is its cycles and its carry flag.
fn check_assignment(
    routine: &mut Routine,
    execution: &Execution,
    valuation: &Valuation,
) -> Option<(u64, u16)> {
    let (call, set) = (&routine.call, routine.cpu.get_instruction_set());
    let ends = [
        execution.returned,
        execution.timed_out,
        execution.unsupported,
        execution.unfinished,
    ];
    let [returned, timed_out, unsupported, unfinished] = ends.map(|end| valuation.get_bit(end));
    let is_assumed = valuation.get_bit(call.assumption);
    assert_eq!(
        ends.iter().filter(|&&end| valuation.get_bit(end)).count(),
        is_assumed.into()
    );
    assert!(!unfinished);
    if !is_assumed {
        return None;
    }
    let symbolic_bytes = routine.image.symbolic_bytes.iter();
    let mut bus = ConcreteBus {
        bytes: &routine.image.bytes,
        overlay: (symbolic_bytes.map(|(&address, byte)| (address, valuation.get_bits(byte) as u8)))
            .collect(),
        cycles: 0,
        deadline: 0,
        writes: Vec::new(),
        is_unsupported: false,
    };
    let mut registers = read_registers(&call.registers, valuation);
    bus.run(routine.cpu, &mut registers, |registers, cycles| {
        let position = (
            registers[set.pc.index()],
            registers[set.stack_pointer.index()],
        );
        cycles > call.timeout_cycles || position == (call.return_address, call.return_stack_pointer)
    });
    let writes: Vec<(u16, u8)> = (execution.steps.iter().flat_map(|step| &step.accesses))
        .filter(|access| matches!(access.kind, AccessKind::Write | AccessKind::Output))
        .filter(|access| valuation.get_bit(access.guard))
        .map(|access| {
            (
                valuation.get_bits(&access.address) as u16,
                valuation.get_bits(&access.value) as u8,
            )
        })
        .collect();
    if bus.cycles > call.timeout_cycles {
        assert!(timed_out || unsupported);
        assert!(
            writes
                .iter()
                .zip(&bus.writes)
                .all(|(actual, expected)| actual == expected)
        );
        return None;
    }
    assert_eq!(writes, bus.writes);
    assert_eq!(
        (returned, unsupported),
        (!bus.is_unsupported, bus.is_unsupported)
    );
    if !returned {
        return None;
    }
    let mut actual = read_registers(&execution.registers, valuation);
    // The concrete Z80 does not distinguish flags that were set to 0 from flags that were not set.
    if let Some(latch) = set.find_register("Q") {
        actual[latch.index()] = registers[latch.index()];
    }
    assert_eq!(actual, registers);
    assert_eq!(valuation.get_value(&execution.cycles), bus.cycles.into());
    let cycles = bus.cycles;
    for (address, expected) in bus.overlay {
        let (circuit, address) = (&mut routine.circuit, Vector::constant(address));
        let (byte, _) = execution.read_final_byte(circuit, &mut routine.image, &address, Bit::TRUE);
        assert_eq!(valuation.get_bits(&byte), expected.into());
    }
    Some((cycles, registers[set.carry.index()]))
}

/// Returns whether the routine returns for some assignment.
fn check_routine(mut routine: Routine) -> bool {
    let cpu = routine.cpu;
    let execution = execute(&mut routine.circuit, &mut routine.image, &routine.call);
    let inputs = [routine.circuit.variables().to_vec()];
    let mut groups = BTreeMap::<u16, Group>::new();
    for value in 0..1 << INPUT_BITS {
        let mut assignment = Assignment::default();
        assignment.set_bits(&routine.circuit, &inputs[0], value);
        let valuation = routine.circuit.evaluate(&assignment);
        if let Some((cycles, carry)) = check_assignment(&mut routine, &execution, &valuation) {
            let group = groups.entry(carry).or_insert_with(|| Group {
                key: carry.into(),
                count: Some(BigUint::ZERO),
                witness: assignment.clone(),
                measures: vec![None::<Statistics>],
            });
            *group.count.as_mut().unwrap() += 1_u8;
            add_to_statistics(&mut group.measures[0], cycles.into(), &assignment);
        }
    }
    let query = Query::new(execution.returned)
        .with_key(
            execution
                .registers
                .get(cpu.get_instruction_set().carry)
                .to_vec(),
        )
        .with_measures(vec![execution.cycles.clone()]);
    let expected = Vec::from_iter(groups.into_values());
    for engine in [Engine::Bdd, Engine::Sat, Engine::Enumeration] {
        assert_groups(
            &Solver::new(&routine.circuit, &inputs),
            engine,
            &query,
            &expected,
        );
    }
    !expected.is_empty()
}

proptest! {
    #![proptest_config(crate::configure_cases(100))]

    #[test]
    fn mos6502_routines_match_the_core(seed in any::<u64>().no_shrink()) {
        check_routine(generate_routine(Cpu::Mos6502, seed));
    }

    #[test]
    fn z80_routines_match_the_core(seed in any::<u64>().no_shrink()) {
        check_routine(generate_routine(Cpu::Z80, seed));
    }
}

#[test]
fn repeated_execution_gives_identical_bits() {
    for seed in 0..20 {
        let Routine {
            mut circuit,
            mut image,
            call,
            ..
        } = generate_routine(Cpu::Z80, seed);
        let [first, second] = [(); 2].map(|()| execute(&mut circuit, &mut image, &call));
        assert_eq!(
            (first.returned, first.cycles),
            (second.returned, second.cycles)
        );
        assert_eq!(first.steps, second.steps);
    }
}

#[test]
fn every_opcode_matches_the_core() {
    let prefixes: [&[u8]; 7] = [
        &[],
        &[0xCB],
        &[0xED],
        &[0xDD],
        &[0xFD],
        &[0xDD, 0xCB, 1],
        &[0xFD, 0xCB, 1],
    ];
    let generator = &mut fastrand::Rng::with_seed(17);
    for (cpu, prefixes) in [(Cpu::Mos6502, &prefixes[..1]), (Cpu::Z80, &prefixes)] {
        let mut returning_count = 0;
        for (prefix, opcode) in prefixes
            .iter()
            .flat_map(|prefix| (0..=255).map(move |it| (prefix, it)))
        {
            // The core and the IR divide a chain of prefixes into different steps.
            if matches!(prefix, [0xDD | 0xFD]) && matches!(opcode, 0xDD | 0xED | 0xFD) {
                continue;
            }
            let code = add_operands(cpu, [prefix, &[opcode][..]].concat(), generator);
            let mut routine = create_routine(cpu, &code, generator);
            routine
                .image
                .symbolic_bytes
                .retain(|&address, _| address < ENTRY);
            routine.call.timeout_cycles = if cpu == Cpu::Z80 { 23 } else { 8 };
            returning_count += usize::from(check_routine(routine));
        }
        // The others jump, halt, read a port or move the stack pointer.
        assert!(
            returning_count > prefixes.len() * 200,
            "{cpu:?}: {returning_count}"
        );
    }
}
