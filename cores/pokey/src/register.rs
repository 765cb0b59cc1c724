//! Register addresses. Reads and writes of one address reach different registers.

/// Write: channel 1's divisor. Those of channels 2 to 4 follow at intervals of 2.
pub const AUDF1: u8 = 0x00;
/// Write: channel 1's distortion and volume. Those of channels 2 to 4 follow at intervals of 2.
pub const AUDC1: u8 = 0x01;
/// Write: the timers' clocks and links, the filters, and the length of the noise generator.
pub const AUDCTL: u8 = 0x08;
/// Write: restarts all four timers.
pub const STIMER: u8 = 0x09;
/// Read: eight bits of the noise generator.
pub const RANDOM: u8 = 0x0A;
/// Write: a byte for the serial port.
pub const SEROUT: u8 = 0x0D;
/// Write: enables interrupts. Clearing a bit acknowledges its interrupt.
pub const IRQEN: u8 = 0x0E;
/// Read: a clear bit for each interrupt source that is active.
pub const IRQST: u8 = 0x0E;
/// Write: initialisation, two-tone and serial modes.
pub const SKCTL: u8 = 0x0F;

pub(crate) const ADDRESS_MASK: u8 = 0x0F;

/// Bits of IRQEN and IRQST.
pub(crate) mod interrupt {
    /// By channel. Channel 3 has no interrupt.
    pub const BY_TIMER: [u8; 4] = [0x01, 0x02, 0x00, 0x04];
    pub const TIMERS: u8 = 0x07;
    /// It is not latched, and IRQST shows it even if it is disabled.
    pub const SERIAL_OUTPUT_IDLE: u8 = 0x08;
}

/// The last byte written to each address.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Registers([u8; 16]);

impl Registers {
    pub fn get(&self, address: u8) -> u8 {
        self.0[usize::from(address)]
    }

    pub fn set(&mut self, address: u8, value: u8) {
        self.0[usize::from(address)] = value;
    }

    /// AUDF1 to AUDF4, by pair of channels.
    pub fn get_divisors(&self) -> [[u8; 2]; 2] {
        [0, 4].map(|pair| [0, 2].map(|channel| self.get(AUDF1 + pair + channel)))
    }

    pub fn has_short_noise(&self) -> bool {
        self.get(AUDCTL) & 0x80 != 0
    }

    /// Whether the pair's low timer counts every tick.
    pub fn is_fast(&self, pair_index: usize) -> bool {
        self.get(AUDCTL) & (0x40 >> pair_index) != 0
    }

    /// Whether the pair is one 16-bit timer.
    pub fn is_linked(&self, pair_index: usize) -> bool {
        self.get(AUDCTL) & (0x10 >> pair_index) != 0
    }

    pub fn uses_15_khz(&self) -> bool {
        self.get(AUDCTL) & 0x01 != 0
    }

    /// Whether the prescalers and the noise generator are held in reset.
    pub fn is_initialising(&self) -> bool {
        self.get(SKCTL) & 0x03 == 0
    }

    pub fn is_two_tone(&self) -> bool {
        self.get(SKCTL) & 0x08 != 0
    }

    /// Whether timers 3 and 4 are held until the serial port receives a start bit.
    pub fn is_awaiting_start_bit(&self) -> bool {
        self.get(SKCTL) & 0x10 != 0
    }
}
