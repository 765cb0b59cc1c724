//! The memory, clock and log behind both CPUs' boards.

use crate::case::{Case, FUSE_FILL, Format, MAX_CYCLES};
use crate::event::{BusOperation, Event};

/// A core that runs on is not recorded beyond this, so that it cannot fill the host's memory.
const MAX_EVENTS: usize = 2 * MAX_CYCLES as usize;

pub(crate) struct Recorder {
    pub memory: Box<[u8; 0x1_0000]>,
    pub events: Vec<Event>,
    pub clock: u32,
}

impl Recorder {
    pub fn new() -> Self {
        Self {
            memory: Box::new([0; 0x1_0000]),
            events: Vec::new(),
            clock: 0,
        }
    }

    pub fn load(&mut self, case: &Case) {
        if let Format::Fuse { .. } = case.format {
            self.memory.as_chunks_mut().0.fill(FUSE_FILL);
        }
        for &(address, value) in &case.initial.ram {
            self.memory[usize::from(address)] = value;
        }
        self.events.clear();
        self.clock = 0;
    }

    /// Zeroes memory again, so that no case's result depends on the one before.
    pub fn unload(&mut self, case: &Case) {
        if matches!(case.format, Format::Fuse { .. }) || self.events.len() == MAX_EVENTS {
            self.memory.fill(0);
        }
        let written = self
            .events
            .iter()
            .filter(|event| event.operation == BusOperation::Write);
        let loaded = case.initial.ram.iter().map(|&(address, _)| address);
        for address in loaded.chain(written.map(|event| event.address)) {
            self.memory[usize::from(address)] = 0;
        }
    }

    #[inline]
    pub fn record(&mut self, operation: BusOperation, address: u16, data: Option<u8>, cycles: u32) {
        if self.events.len() < MAX_EVENTS {
            self.events
                .push(Event::new(self.clock, operation, address, data));
        }
        self.clock = self.clock.saturating_add(cycles);
    }

    pub fn read(&mut self, operation: BusOperation, address: u16, cycles: u32) -> u8 {
        let value = self.memory[usize::from(address)];
        self.record(operation, address, Some(value), cycles);
        value
    }

    pub fn write(&mut self, address: u16, value: u8, cycles: u32) {
        self.memory[usize::from(address)] = value;
        self.record(BusOperation::Write, address, Some(value), cycles);
    }
}
