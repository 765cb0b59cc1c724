//! Address decoding.

/// Most of pages 0 and 1 is RAM that also lies this much higher.
pub const MIRROR: u16 = 0x2000;
/// The RIOT's RAM is seen in pages 4 and 5.
pub const RIOT_MIRROR: u16 = 0x0100;
/// The first address above the console's own devices.
pub const CONSOLE_DEVICES_END: u16 = 0x0600;

/// What answers at an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chip {
    Tia,
    Maria,
    Riot,
    RiotRam,
    Ram,
    /// The cartridge, or nothing.
    Slot,
}

impl Chip {
    /// Whether the CPU's clock slows for an access to it.
    #[inline(always)]
    pub fn is_slow(self) -> bool {
        matches!(self, Self::Tia | Self::Riot | Self::RiotRam)
    }
}

#[inline(always)]
pub fn chip(address: u16) -> Chip {
    match address.to_be_bytes() {
        _ if is_ram(address) => Chip::Ram,
        [0..=3, 0x00..=0x1F] => Chip::Tia,
        [0..=3, 0x20..=0x3F] => Chip::Maria,
        [2..=3, 0x80..=0xFF] => Chip::Riot,
        [4..=5, 0x80..=0xFF] => Chip::RiotRam,
        _ => Chip::Slot,
    }
}

/// Whether this is the console's own RAM.
#[inline(always)]
pub fn is_ram(address: u16) -> bool {
    matches!(address, 0x1800..0x2800) || address < 0x200 && address & 0xC0 != 0
}

/// Whether a read here may reach a device, if none lies at or above `devices_end`.
#[inline(always)]
pub fn may_be_device(address: u16, devices_end: u16) -> bool {
    address < devices_end && !is_ram(address)
}

#[inline(always)]
pub fn is_mirrored(address: u16) -> bool {
    address & !MIRROR < 0x200 && address & 0xC0 != 0
}
