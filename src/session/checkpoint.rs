//! Saves and restores a session in place, which is much cheaper than cloning it.

use beamcheck_machines::{Cycles, Machine, Snapshot, SnapshotBase};

use super::Session;
use super::fault::ReplayPoint;
use super::monitor::SavedMonitors;
use super::stop::Exit;

/// Estimates of the bytes of a whole machine, and of what a monitor does not share with its clones.
const MACHINE_SIZE: usize = 400_000;
const MONITOR_SIZE: usize = 2_500;

/// A session's state between two operations, with that of its monitors.
pub struct Checkpoint {
    machine: SavedMachine,
    /// An estimate of the bytes that `machine` does not share.
    machine_size: usize,
    monitors: SavedMonitors,
    exit: Option<Exit>,
    last_breakpoint_hit: Option<(Cycles, u16)>,
    last_frame_end: Option<Cycles>,
}

enum SavedMachine {
    State(Snapshot),
    WithFramebuffer(Box<dyn Machine>),
}

impl Checkpoint {
    /// An estimate of the bytes that it does not share with other checkpoints.
    pub(crate) fn estimate_size(&self) -> usize {
        size_of::<Self>() + self.machine_size + MONITOR_SIZE * self.monitors.count()
    }
}

impl Session {
    /// Saves the state, without the framebuffer.
    pub fn save(&self) -> Checkpoint {
        self.save_with(SavedMachine::State(self.machine.snapshot()), MACHINE_SIZE)
    }

    /// Saves the state, and of its memory only what differs from `base`.
    pub(crate) fn save_compressed(&self, base: &SnapshotBase) -> Checkpoint {
        let mut snapshot = self.machine.snapshot();
        let size = snapshot.compress(base);
        self.save_with(SavedMachine::State(snapshot), size)
    }

    /// Saves the state and the framebuffer.
    pub(crate) fn save_with_framebuffer(&self) -> Checkpoint {
        self.save_with(
            SavedMachine::WithFramebuffer(self.machine.clone_boxed()),
            MACHINE_SIZE,
        )
    }

    fn save_with(&self, machine: SavedMachine, machine_size: usize) -> Checkpoint {
        Checkpoint {
            machine,
            machine_size,
            monitors: self.monitors.save(),
            exit: self.exit,
            last_breakpoint_hit: self.last_breakpoint_hit,
            last_frame_end: self.last_frame_end,
        }
    }

    /// Returns to a `checkpoint` of this session or of a clone of it. The framebuffer is exact
    /// again once a whole frame has been drawn.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        match &checkpoint.machine {
            SavedMachine::State(snapshot) => self.machine.restore(snapshot),
            SavedMachine::WithFramebuffer(machine) => self.machine = machine.clone_boxed(),
        }
        self.monitors.restore(&checkpoint.monitors);
        self.exit = checkpoint.exit;
        self.last_breakpoint_hit = checkpoint.last_breakpoint_hit;
        self.last_frame_end = checkpoint.last_frame_end;
        (self.carry_set_at, self.has_poked, self.input_log) = (None, true, None);
        self.replay_point.invalidate();
    }

    /// Stops drawing, for a search that reads no pixels.
    pub(crate) fn disable_rendering(&mut self) {
        self.machine.disable_rendering();
    }

    /// Stops taking the snapshots that locate a fault, for a search that replays its result.
    pub(crate) fn disable_fault_replay(&mut self) {
        self.replay_point = ReplayPoint::Disabled;
    }
}
