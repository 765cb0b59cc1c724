//! The SID on its own.

mod envelope;
mod model;
mod noise;
mod properties;
mod waveforms;

use beamcheck_sid::{Clock, Revision, Sid};
use rstest::rstest;

// Voice 3's registers.
const FREQUENCY_HIGH: u8 = 0x0F;
const PULSE_WIDTH_LOW: u8 = 0x10;
const CONTROL: u8 = 0x12;
const ATTACK_DECAY: u8 = 0x13;
const SUSTAIN_RELEASE: u8 = 0x14;
const OSC3: u8 = 0x1B;
const ENV3: u8 = 0x1C;

/// A chip and its owner's clock.
struct Fixture {
    sid: Sid,
    now: u64,
}

impl Fixture {
    fn new(revision: Revision) -> Self {
        Self {
            sid: Sid::new(revision),
            now: 0,
        }
    }

    /// Makes each write after `gap` cycles.
    fn write_all(&mut self, gap: u64, writes: &[(u8, u8)]) {
        for &(address, value) in writes {
            self.now += gap;
            self.sid.write(Clock(self.now), address, value);
        }
    }

    fn write_controls(&mut self, controls: &[u8]) {
        for &control in controls {
            self.write_all(6, &[(CONTROL, control)]);
        }
    }

    fn read_after(&mut self, cycles: u64, address: u8) -> u8 {
        self.now += cycles;
        self.sid.read(Clock(self.now), address)
    }
}

#[rstest]
#[case(Revision::Mos6581, 0x1D00)]
#[case(Revision::Mos8580, 0x7_A000)]
fn a_write_only_register_reads_the_bus_until_it_fades(
    #[case] revision: Revision,
    #[case] hold_cycles: u64,
) {
    let mut fixture = Fixture::new(revision);
    fixture.write_all(10, &[(0x3F, 0x5A)]);
    assert_eq!(fixture.read_after(hold_cycles - 1, 0), 0x5A);
    assert_eq!(fixture.read_after(1, 0), 0);
    assert_eq!([0x19, 0x1D].map(|it| fixture.read_after(4, it)), [0xFF; 2]);
}

#[test]
fn registers_are_stored_at_every_mirror() {
    let mut fixture = Fixture::new(Revision::Mos6581);
    let writes = Vec::from_iter((0..32).map(|address| (address + 0xE0, address + 0x10)));
    fixture.write_all(1, &writes);
    let second = fixture.sid.voices()[1];
    assert_eq!(
        (second.frequency(), second.pulse_width(), second.control()),
        (0x1817, 0xA19, 0x1B)
    );
    assert_eq!(second.adsr(), [1, 12, 1, 13]);
    assert_eq!(fixture.sid.filter().0, [0x25, 0x26, 0x27, 0x28]);
    assert_eq!(fixture.sid.filter().volume(), 8);
}
