//! The register map.

pub(crate) const VOICE_REGISTER_COUNT: u8 = 7;
/// The first of the [`FilterRegisters`].
pub(crate) const FILTER: u8 = 0x15;
pub(crate) const POT_X: u8 = 0x19;
pub(crate) const POT_Y: u8 = 0x1A;
pub(crate) const OSC3: u8 = 0x1B;
pub(crate) const ENV3: u8 = 0x1C;

const CONTROL: usize = 4;
const GATE: u8 = 0x01;
pub(crate) const SYNC: u8 = 0x02;
pub(crate) const RING: u8 = 0x04;
pub(crate) const TEST: u8 = 0x08;
pub(crate) const TRIANGLE: u8 = 0x10;
pub(crate) const SAWTOOTH: u8 = 0x20;
pub(crate) const PULSE: u8 = 0x40;
pub(crate) const NOISE: u8 = 0x80;
pub(crate) const WAVEFORMS: u8 = TRIANGLE | SAWTOOTH | PULSE | NOISE;

/// One voice's seven registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VoiceRegisters(pub [u8; VOICE_REGISTER_COUNT as usize]);

impl VoiceRegisters {
    /// What each cycle adds to the 24-bit phase.
    #[inline]
    pub fn frequency(self) -> u16 {
        u16::from_le_bytes([self.0[0], self.0[1]])
    }

    /// The value of the phase's top 12 bits from which the pulse is high.
    #[inline]
    pub fn pulse_width(self) -> u16 {
        u16::from_le_bytes([self.0[2], self.0[3] & 0x0F])
    }

    /// From bit 7 down: noise, pulse, sawtooth, triangle, TEST, ring modulation, sync and the gate.
    #[inline]
    pub fn control(self) -> u8 {
        self.0[CONTROL]
    }

    /// Whether the gate is open.
    #[inline]
    pub fn gate(self) -> bool {
        self.has(GATE)
    }

    /// Attack, decay, sustain and release, each 0 to 15.
    #[inline]
    pub fn adsr(self) -> [u8; 4] {
        let [.., first, second] = self.0;
        [first >> 4, first & 0x0F, second >> 4, second & 0x0F]
    }

    /// The bits that the envelope uses.
    #[inline]
    pub(crate) fn envelope_bits(self) -> [u8; 3] {
        [self.control() & GATE, self.0[5], self.0[6]]
    }

    /// The bits that the oscillator uses.
    #[inline]
    pub(crate) fn oscillator_bits(self) -> (u16, u16, u8) {
        (self.frequency(), self.pulse_width(), self.control() & !GATE)
    }

    /// Whether any of `control_bits` is set.
    #[inline]
    pub(crate) fn has(self, control_bits: u8) -> bool {
        self.control() & control_bits != 0
    }

    #[inline]
    pub(crate) fn waveforms(self) -> u8 {
        self.control() & WAVEFORMS
    }

    pub(crate) fn with_control(mut self, control: u8) -> Self {
        self.0[CONTROL] = control;
        self
    }
}

/// The four registers of the filter and the mixer, $15 to $18.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FilterRegisters(pub [u8; 4]);

impl FilterRegisters {
    /// The master volume, 0 to 15.
    pub fn volume(self) -> u8 {
        self.0[3] & 0x0F
    }
}
