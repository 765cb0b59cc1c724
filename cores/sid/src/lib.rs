//! The MOS 6581 and 8580 sound interface device (SID), exact to the cycle: three oscillators, their
//! noise registers and envelopes, and the register interface.
//!
//! # Use
//!
//! The chip catches up lazily. Its owner calls [`Sid::read`] and [`Sid::write`] when the CPU
//! accesses it, and [`Sid::run_to`] before it inspects the state. The state does not depend on how a
//! run is partitioned. A run is computed in closed form between events: a sync, a step of an
//! envelope, or a cycle in which a combined waveform can change its own source.
//!
//! To synthesise audio, replay the writes, and call [`Sid::run_to`] and [`Sid::outputs`] for each
//! sample:
//!
//! ```
//! use beamcheck_sid::{Clock, Revision, Sid};
//!
//! let mut sid = Sid::new(Revision::Mos8580);
//! for (address, value) in [(0x01, 0x10), (0x06, 0xF0), (0x04, 0x21)] {
//!     sid.write(Clock(0), address, value);
//! }
//! sid.run_to(Clock(4096));
//! let [first, ..] = sid.outputs();
//! assert_eq!((first.waveform, first.envelope), (0x555, 0xFF));
//! ```
//!
//! # Delays
//!
//! | After | Comes | Cycles later |
//! |---|---|---|
//! | a phase that reaches the pulse width | a high pulse | 1 |
//! | a rise of the phase's bit 19 | the shifted noise register | 2 |
//! | an 8580's triangle or sawtooth | that value in OSC3 | 1 |
//! | a write that opens the gate | the decay rate, then the attack rate | 1, 2 |
//! | a match of the rate counter | the new level in ENV3 | 4, or 5 through the exponential divider |
//!
//! Each quirk links to the programs of VICE's test bench that measure it.
//!
//! # Approximations
//!
//! Combined waveforms are analogue and differ from chip to chip; here they come from a fitted model.
//! Charge that leaks away, as on the data bus, is lost at once after a fixed time.
//!
//! # Not modelled
//!
//! The DACs, the filter and the mixer, whose registers are only stored; and paddles.
#![no_std]

mod clock;
mod coupling;
mod envelope;
mod noise;
mod oscillator;
mod oscillators;
mod registers;
mod revision;

use core::array;
use core::hash::{Hash, Hasher};

use envelope::Envelope;
use oscillators::Oscillators;
use registers::{ENV3, FILTER, OSC3, POT_X, POT_Y, VOICE_REGISTER_COUNT};

pub use clock::Clock;
pub use registers::{FilterRegisters, VoiceRegisters};
pub use revision::Revision;

/// The inputs of a voice's two DACs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VoiceOutput {
    /// The waveform, 0 to $FFF.
    pub waveform: u16,
    /// The envelope's level.
    pub envelope: u8,
}

/// The chip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sid {
    revision: Revision,
    now: Clock,
    voices: [VoiceRegisters; 3],
    filter: FilterRegisters,
    oscillators: Oscillators,
    envelopes: [Envelope; 3],
    /// A write advances only the units that it affects, so these times can be later than `now`.
    oscillator_time: Clock,
    envelope_times: [Clock; 3],
    /// The last byte on the chip's data bus, which a write-only register returns.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/busvalue>
    bus_value: u8,
    bus_expiry: Clock,
}

impl Sid {
    /// A chip that has just been powered up.
    pub fn new(revision: Revision) -> Self {
        Self {
            revision,
            now: Clock(0),
            voices: Default::default(),
            filter: FilterRegisters::default(),
            oscillators: Oscillators::new(revision),
            envelopes: Default::default(),
            oscillator_time: Clock(0),
            envelope_times: [Clock(0); 3],
            bus_value: 0,
            bus_expiry: Clock(0),
        }
    }

    /// Hashes all that can affect the future, without the absolute time. The chip must have been run
    /// up to its latest write.
    pub fn hash_relative(&self, hasher: &mut impl Hasher) {
        let Self {
            revision,
            now,
            voices,
            filter,
            oscillators,
            envelopes,
            oscillator_time: _,
            envelope_times: _,
            bus_value,
            bus_expiry,
        } = self;
        (revision, voices, filter, oscillators, envelopes).hash(hasher);
        (bus_expiry > now)
            .then(|| (bus_value, bus_expiry.0 - now.0))
            .hash(hasher);
    }

    /// Runs every cycle up to and including `time`.
    #[inline]
    pub fn run_to(&mut self, time: Clock) {
        self.now = self.now.max(time);
        self.run_oscillators(time);
        (0..3).for_each(|index| self.run_envelope(index, time));
    }

    #[inline]
    fn run_oscillators(&mut self, time: Clock) {
        if let Some(cycles) = self.oscillator_time.advance_to(time) {
            self.oscillators.run(cycles, &self.voices);
        }
    }

    #[inline]
    fn run_envelope(&mut self, index: usize, time: Clock) {
        if let Some(cycles) = self.envelope_times[index].advance_to(time) {
            self.envelopes[index].run(cycles, self.voices[index]);
        }
    }

    /// Which chip this is.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// The values last written to each voice's registers.
    pub fn voices(&self) -> [VoiceRegisters; 3] {
        self.voices
    }

    /// The values last written to the filter's and the mixer's registers.
    pub fn filter(&self) -> FilterRegisters {
        self.filter
    }

    /// Each voice's output at the time of the latest [`run_to`](Self::run_to).
    #[inline]
    pub fn outputs(&self) -> [VoiceOutput; 3] {
        array::from_fn(|index| VoiceOutput {
            waveform: self.oscillators.output(index, &self.voices),
            envelope: self.envelopes[index].output(),
        })
    }

    /// Runs the oscillators alone to `time`, and returns their waveforms. The envelopes change slowly,
    /// so audio can sample them less often.
    #[inline]
    pub fn sample_waveforms(&mut self, time: Clock) -> [u16; 3] {
        self.now = self.now.max(time);
        self.run_oscillators(time);
        let (oscillators, voices) = (&self.oscillators, &self.voices);
        [
            oscillators.output(0, voices),
            oscillators.output(1, voices),
            oscillators.output(2, voices),
        ]
    }

    /// What a register reads at the time of the latest [`run_to`](Self::run_to), with no side
    /// effect. The address repeats every 32 bytes.
    pub fn peek(&self, address: u8) -> u8 {
        match address & 0x1F {
            POT_X | POT_Y => 0xFF,
            OSC3 => self.oscillators.read_third(&self.voices),
            ENV3 => self.envelopes[2].output(),
            _ if self.now < self.bus_expiry => self.bus_value,
            _ => 0,
        }
    }

    /// Reads a register in the cycle `time`.
    pub fn read(&mut self, time: Clock, address: u8) -> u8 {
        self.run_to(time);
        let value = self.peek(address);
        if matches!(address & 0x1F, POT_X..=ENV3) {
            self.drive_bus(time, value);
        }
        value
    }

    /// Writes a register in the cycle `time`. Only the affected units catch up.
    pub fn write(&mut self, time: Clock, address: u8, value: u8) {
        self.drive_bus(time, value);
        match address & 0x1F {
            address @ ..FILTER => {
                let index = usize::from(address / VOICE_REGISTER_COUNT);
                let mut voice = self.voices[index];
                voice.0[usize::from(address % VOICE_REGISTER_COUNT)] = value;
                if voice != self.voices[index] {
                    self.update_voice(time, index, voice);
                }
            }
            address @ FILTER..POT_X => self.filter.0[usize::from(address - FILTER)] = value,
            _ => {}
        }
    }

    fn update_voice(&mut self, time: Clock, index: usize, new: VoiceRegisters) {
        let old = self.voices[index];
        if old.envelope_bits() != new.envelope_bits() {
            self.run_envelope(index, time);
            if old.gate() != new.gate() {
                self.envelopes[index].set_gate(new.gate());
            }
        }
        if old.oscillator_bits() != new.oscillator_bits() {
            self.run_oscillators(time);
            self.oscillators.update(index, &self.voices, new);
        }
        self.voices[index] = new;
    }

    fn drive_bus(&mut self, time: Clock, value: u8) {
        self.bus_value = value;
        self.bus_expiry = Clock(time.0 + self.revision.bus_hold_cycles());
    }
}
