//! Tests the taint tracker against the real cores: whatever it reports as independent of a tainted
//! value must stay the same when that value changes.

use beamcheck::taint::{Instruction, TaintSet, TaintSinks, TaintState};
use beamcheck_machines::{
    Cpu, CpuKind, Cycles, EventKind, Image, Machine, Model, Options, Register, RegisterId,
    WatchFlags, WatchpointTable,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rstest::rstest;

const LABEL: TaintSet = TaintSet::only(3);

struct Harness {
    machine: Box<dyn Machine>,
    watch: Box<WatchpointTable>,
}

impl Harness {
    fn new(machine: &str, memory: &[u8]) -> Self {
        let image = Image::Memory {
            origin: 0,
            bytes: memory,
            entry: None,
        };
        let boot = Model::named(machine).unwrap().boot;
        let mut watch = WatchpointTable::new();
        watch.set_global_flags(WatchFlags::READ | WatchFlags::WRITE);
        Self {
            machine: boot(image, &Options::default()).unwrap().machine,
            watch,
        }
    }

    fn step(&mut self) -> (Cycles, Vec<EventKind>) {
        let start = self.machine.now();
        self.machine.run(start + Cycles(1), Some(&mut self.watch));
        (
            self.machine.now() - start,
            self.watch.events().map(|event| event.kind).collect(),
        )
    }

    fn propagate(
        &mut self,
        taint: &mut TaintState,
    ) -> (Option<TaintSinks>, Cycles, Vec<EventKind>) {
        let instruction = Instruction::next(&*self.machine);
        let (cycles, accesses) = self.step();
        (
            taint.propagate(instruction, &accesses, &*self.machine),
            cycles,
            accesses,
        )
    }
}

/// Random bytes, with the values at which carries and zeroes happen made common.
fn byte(random: &mut TestRng) -> u8 {
    let bits = random.next_u32();
    let edges = [0, 0, 1, 0x0F, 0x7F, 0x80, 0xFF, 0xFF];
    *edges.get(bits as usize >> 8 & 15).unwrap_or(&(bits as u8))
}

fn word(random: &mut TestRng) -> u16 {
    u16::from_le_bytes([byte(random), byte(random)])
}

/// Every bit of every register but PC, on its own.
fn list_register_bits(cpu: CpuKind) -> Vec<Register> {
    let mut bits = Vec::new();
    for register in cpu
        .registers()
        .iter()
        .filter(|register| register.word != RegisterId::Pc)
    {
        for shift in register.shift..register.shift + register.bits {
            let bit = Register {
                name: "",
                shift,
                bits: 1,
                ..*register
            };
            if !bits.contains(&bit) {
                bits.push(bit);
            }
        }
    }
    bits
}

/// A port's upper address byte is left to the machine.
fn get_access_address(access: &EventKind) -> Option<u16> {
    match *access {
        EventKind::Read(address) | EventKind::Write(address, _) => Some(address),
        EventKind::Input(port) | EventKind::Output(port, _) => Some(port & 0xFF),
        _ => None,
    }
}

/// Runs `code` twice from states that differ only in tainted bits. Returns whether it could compare them.
fn check(
    harnesses: &mut [Harness; 2],
    bits: &[Register],
    code: &[u8],
    random: &mut TestRng,
) -> bool {
    let mut cpu = match harnesses[0].machine.cpu() {
        Cpu::Z80(_) => Cpu::Z80(Default::default()),
        Cpu::Mos6502(_) => Cpu::Mos6502(Default::default()),
    };
    cpu.kind()
        .registers()
        .iter()
        .for_each(|&register| cpu.set(register, word(random)));
    // Away from the edge values, so that the instruction seldom changes itself.
    cpu.set_pc(0x4321);
    let (mut other, mut taint) = (cpu, TaintState::default());
    let registers = cpu.kind().registers();
    let changed = [
        registers[random.next_u32() as usize % registers.len()],
        bits[random.next_u32() as usize % bits.len()],
    ];
    for register in changed
        .into_iter()
        .filter(|register| register.word != RegisterId::Pc)
    {
        other.set(register, word(random));
        taint.set_register_labels(register, LABEL);
    }
    // A trial run shows which memory the instruction uses.
    let operands = (cpu.pc() + code.len() as u16)..cpu.pc() + 4;
    let mut memory: Vec<_> = (cpu.pc()..).zip(code.iter().copied()).collect();
    memory.extend(operands.clone().map(|address| (address, byte(random))));
    let prepare = |harness: &mut Harness, cpu, memory: &[(u16, u8)]| {
        harness.machine.set_cpu(cpu);
        memory
            .iter()
            .for_each(|&(address, value)| harness.machine.poke(address, value));
    };
    prepare(&mut harnesses[0], cpu, &memory);
    let used: Vec<_> = harnesses[0]
        .step()
        .1
        .iter()
        .filter_map(get_access_address)
        .collect();
    memory.extend(
        used.iter()
            .map(|&address| (address, harnesses[1].machine.peek(address))),
    );
    prepare(&mut harnesses[0], cpu, &memory);
    prepare(&mut harnesses[1], other, &memory);
    for address in operands.chain(used.iter().copied()) {
        if random.next_u32().is_multiple_of(4) {
            harnesses[1].machine.poke(address, byte(random));
            taint.set_byte_labels(address, LABEL, &*harnesses[0].machine);
            memory.push((address, harnesses[0].machine.peek(address)));
        }
    }

    let (sinks, cycles, accesses) = harnesses[0].propagate(&mut taint);
    let (other_cycles, other_accesses) = harnesses[1].step();
    let [first, second] = [&*harnesses[0].machine, &*harnesses[1].machine];
    let comparable = sinks.filter(|sinks| (sinks.branch | sinks.address).is_empty());
    if let Some(sinks) = comparable {
        let context = || format!("{code:02X?} from {cpu:X?} and {other:X?}");
        assert_eq!(
            (cycles, first.cpu().pc()),
            (other_cycles, second.cpu().pc()),
            "{}",
            context()
        );
        assert!(
            accesses
                .iter()
                .map(get_access_address)
                .eq(other_accesses.iter().map(get_access_address)),
            "{}",
            context()
        );
        for &bit in bits
            .iter()
            .filter(|&&bit| taint.get_register_labels(bit).is_empty())
        {
            assert_eq!(
                first.cpu().get(bit),
                second.cpu().get(bit),
                "{bit:?}: {}",
                context()
            );
        }
        for pair in accesses.iter().zip(&other_accesses) {
            match pair {
                (&EventKind::Write(address, _), _)
                    if taint.get_byte_labels(address, first).is_empty() =>
                {
                    assert_eq!(first.peek(address), second.peek(address), "{}", context());
                }
                (EventKind::Output(_, one), EventKind::Output(_, other))
                    if sinks.output.is_empty() =>
                {
                    assert_eq!(one, other, "{}", context());
                }
                _ => {}
            }
        }
    }
    // Both memories must be the same again for the next case.
    let touched = accesses
        .iter()
        .chain(&other_accesses)
        .filter_map(get_access_address);
    for address in touched.chain(memory.iter().map(|&(address, _)| address)) {
        let value = harnesses[0].machine.peek(address);
        harnesses[1].machine.poke(address, value);
    }
    comparable.is_some()
}

#[rstest]
#[case::z80("z80", &[], 256)]
#[case::z80_cb("z80", &[0xCB], 256)]
#[case::z80_ed("z80", &[0xED], 256)]
#[case::z80_dd("z80", &[0xDD], 254)]
#[case::z80_fd("z80", &[0xFD], 254)]
#[case::z80_ddcb("z80", &[0xDD, 0xCB, 5], 256)]
#[case::mos6502("6502", &[], 256)]
fn untainted_results_are_independent_of_tainted_values(
    #[case] machine: &str,
    #[case] prefix: &[u8],
    #[case] expected_opcode_count: usize,
) {
    let mut random = TestRng::from_seed(RngAlgorithm::XorShift, &[7; 16]);
    let memory: Vec<u8> = (0..0x1_0000).map(|_| byte(&mut random)).collect();
    let mut harnesses = [
        Harness::new(machine, &memory),
        Harness::new(machine, &memory),
    ];
    let bits = list_register_bits(harnesses[0].machine.cpu().kind());
    let compared = (0..=255).filter(|&opcode| {
        let code = [prefix, &[opcode]].concat();
        (0..400)
            .filter(|_| check(&mut harnesses, &bits, &code, &mut random))
            .count()
            > 0
    });
    assert_eq!(compared.count(), expected_opcode_count);
}

/// Whether the byte at $40 decides a branch in `code`, which ends with one.
#[rstest]
#[case::compare("z80", &[0x3A, 0x40, 0, 0xFE, 5, 0x28, 0], true)]
#[case::xor_a("z80", &[0x3A, 0x40, 0, 0xAF, 0x28, 0], false)]
#[case::masked_away("z80", &[0x3A, 0x40, 0, 0xE6, 0xF0, 0xE6, 0x0F, 0x28, 0], false)]
#[case::bit_that_was_set("z80", &[0x21, 0x40, 0, 0xCB, 0xC6, 0xCB, 0x46, 0x28, 0], false)]
#[case::another_bit("z80", &[0x21, 0x40, 0, 0xCB, 0xC6, 0xCB, 0x4E, 0x28, 0], true)]
#[case::other_half_of_a_pair("z80", &[0x2A, 0x3F, 0, 0xE5, 0xC1, 0x0D, 0x28, 0], false)]
#[case::after_an_overridden_prefix("z80", &[0x3A, 0x40, 0, 0xDD, 0xED, 0x44, 0x28, 0], true)]
#[case::low_bit_cleared_by_doubling("z80", &[0x3A, 0x40, 0, 0x87, 0x0F, 0x38, 0], false)]
#[case::irregular_opcode("6502", &[0xA5, 0x40, 0x4B, 0x01, 0xB0, 0], true)]
#[case::top_bit_cleared_by_lsr("6502", &[0x46, 0x40, 0x24, 0x40, 0x30, 0], false)]
#[case::through_the_stack("6502", &[0xA5, 0x40, 0x48, 0xA9, 0, 0x68, 0xD0, 0], true)]
fn taint_propagates_per_bit(#[case] machine: &str, #[case] code: &[u8], #[case] decides: bool) {
    let (mut harness, mut taint) = (Harness::new(machine, code), TaintState::default());
    taint.set_byte_labels(0x40, LABEL, &*harness.machine);
    let mut branch = TaintSet::NONE;
    while usize::from(harness.machine.cpu().pc()) < code.len() {
        branch |= harness.propagate(&mut taint).0.unwrap().branch;
    }
    assert_eq!(branch == LABEL, decides);
}
