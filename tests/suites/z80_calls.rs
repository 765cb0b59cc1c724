//! Makes one firmware call on a Z80 machine's HLE firmware and on its real ROM, and compares the
//! results.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;

use beamcheck::machines::{
    Cpu, Cycles, EventKind, Machine, StopReason, WatchFlags, WatchpointTable,
};
use beamcheck_z80::{Z80, flag};
use libtest_mimic::Failed;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// The HLE firmware's machine, then the ROM's.
pub type Pair = [Box<dyn Machine>; 2];
pub type TestResult = Result<(), Failed>;

/// What the HLE firmware leaves in a byte that the ROM uses as scratch.
const CLOBBERED: u8 = 0x76;
const MAX_TIMING_ERROR: f64 = 0.2;

pub fn copy(pair: &Pair) -> Pair {
    pair.each_ref().map(|machine| machine.clone_boxed())
}

pub fn z80(machine: &dyn Machine) -> Z80 {
    match machine.cpu() {
        Cpu::Z80(cpu) => cpu,
        Cpu::Mos6502(_) => unreachable!("these machines have a Z80"),
    }
}

pub fn poke_all(pair: &mut Pair, start: u16, bytes: &[u8]) {
    for machine in pair {
        for (address, &byte) in (start..=u16::MAX).zip(bytes) {
            machine.poke(address, byte);
        }
    }
}

pub fn assert_same<T: PartialEq + Debug>(what: &str, [hle, rom]: [T; 2]) -> TestResult {
    match hle == rom {
        true => Ok(()),
        false => Err(format!("{what}: {hle:02X?} here, {rom:02X?} with the ROM").into()),
    }
}

/// Each byte equals the ROM's, or the HLE firmware reports it as missing.
pub fn assert_same_memory(pair: &Pair, addresses: impl IntoIterator<Item = u16>) -> TestResult {
    let bytes = |address| pair.each_ref().map(|machine| machine.peek(address));
    let differs = |&at: &u16| bytes(at)[0] != bytes(at)[1] && !pair[0].lacks_firmware_data(at);
    let differing = Vec::from_iter(addresses.into_iter().filter(differs).take(16));
    let values = [0, 1].map(|side| Vec::from_iter(differing.iter().map(|&at| bytes(at)[side])));
    assert_same(&format!("memory at {differing:04X?}"), values)
}

pub fn for_all<S: Strategy>(
    cases: u32,
    inputs: S,
    check: impl Fn(S::Value) -> TestResult,
) -> TestResult {
    let mut runner = TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(48),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    });
    let failure = |failed: Failed| TestCaseError::fail(failed.message().unwrap_or("").to_owned());
    match runner.run(&inputs, |input| check(input).map_err(failure)) {
        Err(proptest::test_runner::TestError::Fail(reason, _)) => Err(reason.into()),
        result => result.map_err(|error| format!("{error:?}").into()),
    }
}

/// `cpu` with these values in AF, BC, DE, HL, their alternates, and IX.
pub fn with_registers(cpu: Z80, words: [u16; 9]) -> Z80 {
    let [af, bc, de, hl, af_alt, bc_alt, de_alt, hl_alt, ix] = words;
    let [a, f] = af.to_be_bytes();
    Z80 {
        a,
        f,
        bc,
        de,
        hl,
        af_alt,
        bc_alt,
        de_alt,
        hl_alt,
        ix,
        ..cpu
    }
}

/// Lets both machines wait, with interrupts off, until `delay` after the later one's time.
pub fn synchronise(pair: &mut Pair, idle: u16, delay: u64) {
    let until = pair[0].now().max(pair[1].now()) + Cycles(delay);
    for machine in pair {
        let cpu = z80(&**machine);
        machine.set_cpu(Cpu::Z80(Z80 {
            pc: idle,
            halted: true,
            iff1: false,
            ..cpu
        }));
        machine.run(until, None);
    }
}

/// How a call ended.
pub struct CallOutcome {
    pub stop: StopReason,
    pub cpu: Z80,
    pub cycles: u64,
    pub has_hardware_event: bool,
}

/// Runs from the state `cpu` to the first of `end_addresses`.
pub fn run_call(machine: &mut dyn Machine, cpu: Z80, end_addresses: &[u16]) -> CallOutcome {
    machine.set_cpu(Cpu::Z80(Z80 {
        halted: false,
        ..cpu
    }));
    let (start, mut watch, mut has_hardware_event) = (machine.now(), WatchpointTable::new(), false);
    for &address in end_addresses {
        watch.set_flags(address, WatchFlags::EXECUTE);
    }
    loop {
        let stop = machine.run(start + Cycles(20_000_000), Some(&mut watch));
        let events = Vec::from_iter(watch.events().map(|event| event.kind));
        has_hardware_event |= events
            .iter()
            .any(|kind| matches!(kind, EventKind::HardwareEvent(_)));
        if stop != StopReason::Watchpoint
            || events
                .iter()
                .any(|kind| matches!(kind, EventKind::Execute(_)))
        {
            let cycles = (machine.now() - start).0;
            return CallOutcome {
                stop,
                cpu: z80(machine),
                cycles,
                has_hardware_event,
            };
        }
    }
}

/// Each register has the ROM's value, or is clobbered where the ROM changes it. This leaves out R
/// and the two undocumented flags.
pub fn assert_same_registers(before: Z80, [hle, rom]: [Z80; 2]) -> TestResult {
    const NAMES: [&str; 11] = [
        "AF", "AF'", "BC", "DE", "HL", "BC'", "DE'", "HL'", "IX", "IY", "SP",
    ];
    let words = |cpu: Z80| {
        let Z80 {
            af_alt,
            bc,
            de,
            hl,
            bc_alt,
            de_alt,
            hl_alt,
            ix,
            iy,
            sp,
            ..
        } = cpu;
        let af = u16::from_be_bytes([cpu.a, cpu.f]);
        [af, af_alt, bc, de, hl, bc_alt, de_alt, hl_alt, ix, iy, sp].map(u16::to_be_bytes)
    };
    for (index, name) in NAMES.into_iter().enumerate() {
        let [old, ours, real] = [before, hle, rom].map(|cpu| words(cpu)[index]);
        let is_clobbered = |half: usize| ours[half] == CLOBBERED && real != old;
        let is_right = match name {
            "AF" | "AF'" => {
                is_clobbered(0)
                    || ours[0] == real[0]
                        && (is_clobbered(1) || (ours[1] ^ real[1]) & !(flag::X | flag::Y) == 0)
            }
            _ => (0..2).all(|half| ours[half] == real[half] || is_clobbered(half)),
        };
        if !is_right {
            return assert_same(&format!("{name}, which was {old:02X?}"), [ours, real]);
        }
    }
    let interrupt_state = [hle, rom].map(|cpu| (cpu.i, cpu.im, cpu.iff1, cpu.iff2));
    assert_same("the interrupt state", interrupt_state)
}

/// For each kind of call: how many were made, and the cycles of the one with the greatest error.
#[derive(Default)]
pub struct Timings(RefCell<BTreeMap<String, (u32, [u64; 2])>>);

fn relative_error([hle, rom]: [u64; 2]) -> f64 {
    (hle as f64 / rom as f64 - 1.0).abs()
}

impl Timings {
    pub fn record(&self, kind: &str, cycles: [u64; 2]) {
        let mut kinds = self.0.borrow_mut();
        let (count, worst) = kinds.entry(kind.into()).or_insert((0, cycles));
        *count += 1;
        if relative_error(cycles) > relative_error(*worst) {
            *worst = cycles;
        }
    }

    /// Prints the table, and requires every error to be within 20%.
    pub fn finish(self) -> TestResult {
        let kinds = self.0.into_inner();
        for (kind, &(count, worst @ [hle, rom])) in &kinds {
            let percent = 100.0 * relative_error(worst);
            println!("{kind}: {count} calls, worst {percent:.1}% ({hle} against {rom} cycles)");
        }
        match kinds
            .iter()
            .find(|(_, (_, worst))| relative_error(*worst) > MAX_TIMING_ERROR)
        {
            Some((kind, _)) => Err(format!("{kind} differs from the ROM by more than 20%").into()),
            None => Ok(()),
        }
    }
}

/// Prefixes `failed` with the `kind` of call and the registers that `cpu` passed to it.
pub fn describe_call_failure(kind: &str, cpu: Z80, failed: &Failed) -> Failed {
    let (Z80 { a, bc, .. }, message) = (cpu, failed.message().unwrap_or(""));
    format!("{kind} with A=${a:02X}, BC=${bc:04X}: {message}").into()
}
