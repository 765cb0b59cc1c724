//! How long a call can run before the whole machine stalls or interrupts it.
//!
//! A call that ends sooner, and touches neither a chip nor slow memory, takes exactly the cycles
//! that its instructions do. Any other has to be timed on the whole machine.

use beamcheck_machines::{
    Cpu, CpuKind, Cycles, Machine, Register, StopReason, WatchFlags, WatchpointTable,
};

/// Longer than any call.
pub const UNLIMITED: Cycles = Cycles(u64::MAX);

/// The maximum factor by which slow memory multiplies a call's cycles: a Spectrum makes one T-state eight.
pub const MAX_SLOWDOWN: u64 = 8;

/// The maximum number of signatures that are timed on the whole machine, which bounds their memory.
pub const MAX_SIGNATURE_COUNT: usize = 1 << 20;

/// The idle loop is stepped for this long. Calls that outlast it are timed on the whole machine.
const STEPPED_CYCLES: Cycles = Cycles(100_000);

/// Lower bounds, in the CPU's own cycles from the start of a call.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    /// Until a chip steals a cycle, or the CPU takes an interrupt.
    pub undisturbed: Cycles,
    /// Until the CPU takes an interrupt, or [`UNLIMITED`] if none comes within the timeout.
    pub uninterrupted: Cycles,
    /// Until an access to slow memory takes longer than any other.
    pub full_speed: Cycles,
}

impl Windows {
    /// Measures them by running a jump to itself on a copy of `entry`, for `timeout` at most.
    pub fn measure(entry: &dyn Machine, are_interrupts_enabled: bool, timeout: Cycles) -> Self {
        let mut windows = Self {
            undisturbed: Cycles(0),
            uninterrupted: Cycles(0),
            full_speed: entry.measure_full_speed_window(),
        };
        let Some((mut machine, pass)) = start_idle_loop(entry, are_interrupts_enabled) else {
            return windows;
        };
        let (start, mut watch) = (machine.now(), WatchpointTable::new());
        watch.restart(WatchFlags::NONE);
        // Returns whether the loop is still running.
        let mut run_for = |machine: &mut dyn Machine, cycles| {
            let until = machine.now() + cycles;
            while machine.now() < until && !watch.has_seen_interrupt() {
                if !matches!(
                    machine.run(until, Some(&mut watch)),
                    StopReason::Time | StopReason::Watchpoint
                ) {
                    return false;
                }
                watch.events().for_each(drop);
            }
            !watch.has_seen_interrupt()
        };
        let mut is_running = true;
        while is_running && machine.now() - start < STEPPED_CYCLES.min(timeout) {
            let before = machine.now();
            is_running = run_for(&mut *machine, Cycles(1));
            // A stalled pass is not counted, because it may not have executed the jump.
            if is_running && machine.now() - before == pass {
                windows.uninterrupted += pass;
                if windows.uninterrupted == machine.now() - start {
                    windows.undisturbed = windows.uninterrupted;
                }
            }
        }
        // A call ends only when the caller's next instruction starts, after a poll for interrupts.
        for window in [&mut windows.undisturbed, &mut windows.uninterrupted] {
            *window = Cycles(window.0.saturating_sub(2 * pass.0));
        }
        while is_running && machine.now() - start < timeout {
            is_running = run_for(&mut *machine, STEPPED_CYCLES);
        }
        if is_running {
            windows.uninterrupted = UNLIMITED;
        }
        windows
    }
}

/// A copy of `entry` in a loop that overwrites the return address, and the cycles of one pass.
/// `None` if the stack is not in RAM.
fn start_idle_loop(
    entry: &dyn Machine,
    are_interrupts_enabled: bool,
) -> Option<(Box<dyn Machine>, Cycles)> {
    let (mut machine, mut cpu) = (entry.clone_boxed(), entry.cpu());
    let address = cpu.stack_address();
    let [low, high] = address.to_le_bytes();
    let (code, pass) = match cpu.kind() {
        CpuKind::Z80 => (vec![0x18, 0xFE], Cycles(12)),
        CpuKind::Mos6502 => (vec![0x4C, low, high], Cycles(3)),
    };
    for (offset, byte) in (0..).zip(code) {
        machine.poke(address.wrapping_add(offset), byte);
        if machine.peek(address.wrapping_add(offset)) != byte {
            return None;
        }
    }
    cpu.set_pc(address);
    if are_interrupts_enabled != cpu.are_interrupts_enabled() {
        set_interruptible(&mut cpu, are_interrupts_enabled);
    }
    machine.set_cpu(cpu);
    Some((machine, pass))
}

/// The flag that masks interrupts.
pub fn get_interrupt_flag(kind: CpuKind) -> Register {
    let name = match kind {
        CpuKind::Z80 => "IFF1",
        CpuKind::Mos6502 => "IF",
    };
    kind.register(name).expect("the CPU has this flag")
}

/// Enables or masks interrupts, with none pending from the last instruction.
pub fn set_interruptible(cpu: &mut Cpu, is_enabled: bool) {
    let flag = is_enabled == (cpu.kind() == CpuKind::Z80);
    cpu.set(get_interrupt_flag(cpu.kind()), flag.into());
    match cpu {
        Cpu::Z80(cpu) => cpu.iff2 = is_enabled,
        Cpu::Mos6502(cpu) => cpu.poll = Default::default(),
    }
}
