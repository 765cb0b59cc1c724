//! The 128-byte header of an .a78 file, versions 1 to 4.
//!
//! <https://7800.8bitdev.org/index.php/A78_Header_Specification>

use alloc::format;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::RangeInclusive;

use beamcheck_maria::Standard;

use super::controls::Joystick;
use crate::{Image, LoadError};

const LENGTH: usize = 128;
const LATEST_VERSION: u8 = 4;
/// DASM fills a field that a source leaves out with this.
const FILL: u8 = 0xFF;

// Offsets of the fields. Numbers have their high byte first.
const VERSION: usize = 0;
const ROM_LENGTH: [usize; 4] = [49, 50, 51, 52];
const CARTRIDGE_TYPE: [usize; 2] = [53, 54];
const CONTROLLERS: [usize; 2] = [55, 56];
const TELEVISION: usize = 57;
const SAVE_DEVICE: usize = 58;
const VERSION_3_INTERRUPTS: usize = 62;
const SLOT_DEVICE: usize = 63;
const MAPPER: usize = 64;
const MAPPER_OPTIONS: usize = 65;
const AUDIO: [usize; 2] = [66, 67];
const INTERRUPTS: [usize; 2] = [68, 69];

// Bits of the cartridge type.
const SUPERGAME: u16 = 1 << 1;
const LOW_RAM: u16 = 1 << 2;
const LOW_FIRST_BANK: u16 = 1 << 3;
const LOW_LAST_BUT_ONE: u16 = 1 << 4;
const BANKED_RAM: u16 = 1 << 5;
const MIRRORED_RAM: u16 = 1 << 7;
const ACTIVISION: u16 = 1 << 8;
const ABSOLUTE: u16 = 1 << 9;
const YM2151: u16 = 1 << 11;
const SOUPER: u16 = 1 << 12;
const BANKSET: u16 = 1 << 13;
const HALT_BANKED_RAM: u16 = 1 << 14;
const POKEY_4000: u16 = 1;
const POKEY_450: u16 = 1 << 6;
const POKEY_440: u16 = 1 << 10;
const POKEY_800: u16 = 1 << 15;

/// The type bits for each value of version 4's mapper, of its options' low bits, and of its audio
/// field's low bits.
const MAPPER_BITS: [u16; 5] = [0, SUPERGAME, ACTIVISION, ABSOLUTE, SOUPER];
const LOW_WINDOW_BITS: [u16; 7] = [
    0,
    LOW_RAM,
    MIRRORED_RAM,
    HALT_BANKED_RAM,
    LOW_FIRST_BANK,
    LOW_LAST_BUT_ONE,
    BANKED_RAM,
];
const POKEY_BITS: [u16; 6] = [
    0,
    POKEY_440,
    POKEY_450,
    POKEY_450 | POKEY_440,
    POKEY_800,
    POKEY_4000,
];

const MAPPERS: [(u16, Mapper); 3] = [
    (SUPERGAME, Mapper::SuperGame),
    (ACTIVISION, Mapper::Activision),
    (ABSOLUTE, Mapper::Absolute),
];
const LOW_WINDOWS: [(u16, LowWindow); 6] = [
    (LOW_RAM, LowWindow::Ram),
    (MIRRORED_RAM, LowWindow::MirroredRam),
    (BANKED_RAM, LowWindow::BankedRam),
    (HALT_BANKED_RAM, LowWindow::HaltBankedRam),
    (LOW_FIRST_BANK, LowWindow::FirstBank),
    (LOW_LAST_BUT_ONE, LowWindow::LastBankButOne),
];
/// A POKEY's type bit, its bit in version 3's and in version 4's interrupt field, and its addresses.
const POKEYS: [(u16, u8, u16, RangeInclusive<u16>); 4] = [
    (POKEY_450, 0x02, 1, 0x0450..=0x045F),
    (POKEY_440, 0x04, 2, 0x0440..=0x044F),
    (POKEY_800, 0x10, 1, 0x0800..=0x0FFF),
    (POKEY_4000, 0x01, 1, 0x4000..=0x7FFF),
];
pub const MAX_POKEY_COUNT: usize = 2;

/// How a cartridge switches its ROM.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mapper {
    #[default]
    Flat,
    SuperGame,
    Activision,
    Absolute,
}

/// What a flat or SuperGame cartridge adds at `$4000`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LowWindow {
    Ram,
    /// RAM without address line 8.
    MirroredRam,
    /// Two banks of RAM, which the SuperGame's register switches.
    BankedRam,
    /// One bank of RAM for the CPU and one for MARIA.
    HaltBankedRam,
    FirstBank,
    LastBankButOne,
}

/// How a cartridge connects a POKEY.
#[derive(Clone)]
pub struct PokeyWiring {
    pub addresses: RangeInclusive<u16>,
    pub drives_irq: bool,
}

/// What a header asks for, with version 4's fields merged into the older ones.
#[derive(Default)]
pub struct Header {
    pub mapper: Mapper,
    pub low_window: Option<LowWindow>,
    /// The ROM's first half is the CPU's, and its second MARIA's.
    pub is_bankset: bool,
    pub pokeys: Vec<PokeyWiring>,
    pub is_pal: bool,
    pub joysticks: [Joystick; 2],
    /// The peripherals that are not modelled. The cartridge runs without them.
    pub missing_peripherals: Vec<&'static str>,
}

/// Whether a program starts with the header of an .a78 file.
pub fn has_header(image: Image<'_>) -> bool {
    image.bytes().get(1..10) == Some(b"ATARI7800")
}

impl Header {
    /// The header of a `file`, and the ROM that follows it.
    pub fn parse(file: &[u8]) -> Result<(Self, &[u8]), LoadError> {
        let (bytes, rom) = file
            .split_first_chunk::<LENGTH>()
            .ok_or_else(|| LoadError::unsupported("the file ends within its .a78 header"))?;
        let stated = u32::from_be_bytes(ROM_LENGTH.map(|index| bytes[index]));
        if usize::try_from(stated) != Ok(rom.len()) {
            return Err(LoadError::unsupported(format!(
                "the .a78 header gives {stated} bytes of ROM, but {} follow it",
                rom.len()
            )));
        }
        if bytes[VERSION] > LATEST_VERSION {
            return Err(reject_value("version", bytes[VERSION]));
        }
        let read_field = |index: usize| {
            if bytes[index] == FILL {
                0
            } else {
                bytes[index]
            }
        };
        if read_field(SLOT_DEVICE) != 0 {
            return Err(reject_hardware("the XM expansion module"));
        }
        let (type_bits, interrupt_bits) = read_cartridge_type(bytes)?;
        let old_interrupt_bits = match bytes[VERSION] {
            ..3 => 0,
            _ => read_field(VERSION_3_INTERRUPTS),
        };
        let pokeys = POKEYS.into_iter().filter(|(bit, ..)| type_bits & bit != 0);
        let pokeys = Vec::from_iter(pokeys.map(|(_, old_bit, bit, addresses)| PokeyWiring {
            addresses,
            drives_irq: old_interrupt_bits & old_bit != 0 || interrupt_bits & bit != 0,
        }));
        if pokeys.len() > MAX_POKEY_COUNT {
            return Err(reject_hardware("a third POKEY"));
        }
        let mut header = Self {
            mapper: select_one(&MAPPERS, type_bits, "mappers")?.unwrap_or_default(),
            low_window: select_one(&LOW_WINDOWS, type_bits, "memories at $4000")?,
            is_bankset: type_bits & BANKSET != 0,
            pokeys,
            is_pal: bytes[TELEVISION] & 1 != 0,
            ..Self::default()
        };
        for (joystick, index) in header.joysticks.iter_mut().zip(CONTROLLERS) {
            match read_field(index) {
                0 | 1 => {}
                5 => *joystick = Joystick::OneButton,
                other => header.missing_peripherals.push(name_controller(other)?),
            }
        }
        let save_devices = [
            (1, "the High Score Cartridge"),
            (2, "a SaveKey or AtariVox"),
        ];
        let requested = save_devices
            .iter()
            .filter(|(bit, _)| read_field(SAVE_DEVICE) & bit != 0);
        header
            .missing_peripherals
            .extend(requested.map(|&(_, name)| name));
        Ok((header, rom))
    }

    pub fn standard(&self) -> Standard {
        if self.is_pal {
            Standard::Pal
        } else {
            Standard::Ntsc
        }
    }
}

fn name_controller(number: u8) -> Result<&'static str, LoadError> {
    Ok(match number {
        2 => "a light gun",
        3 => "a paddle controller",
        4 => "a trackball",
        6 => "a driving controller",
        7 => "a keypad",
        8 | 9 => "a mouse",
        10 => "a SaveKey or AtariVox",
        11 => "a SNES controller",
        12 => "a Mega Drive controller",
        _ => return Err(reject_value("controller", number)),
    })
}

/// The type bits, and version 4's interrupt field.
fn read_cartridge_type(bytes: &[u8; LENGTH]) -> Result<(u16, u16), LoadError> {
    let read_word = |indices: [usize; 2]| u16::from_be_bytes(indices.map(|index| bytes[index]));
    let (mut bits, mut interrupt_bits) = (read_word(CARTRIDGE_TYPE), 0);
    if bytes[VERSION] == LATEST_VERSION && bytes[MAPPER] != FILL {
        // A header for version 4 alone may spoil the old field, so that older emulators reject it.
        if bits == u16::MAX {
            bits = 0;
        }
        let (options, audio) = (bytes[MAPPER_OPTIONS], read_word(AUDIO));
        if audio > 0x3F {
            return Err(reject_value("audio device", audio));
        }
        if audio > 0x0F {
            return Err(reject_hardware("a COVOX or ADPCM sound device"));
        }
        for (table, field, value) in [
            (&MAPPER_BITS[..], "mapper", bytes[MAPPER]),
            (&LOW_WINDOW_BITS, "mapper option", options & 0x7F),
            (&POKEY_BITS, "POKEY location", audio as u8 & 7),
        ] {
            bits |= (table.get(usize::from(value))).ok_or_else(|| reject_value(field, value))?;
        }
        for (is_set, type_bits) in [(options & 0x80 != 0, BANKSET), (audio & 8 != 0, YM2151)] {
            bits |= if is_set { type_bits } else { 0 };
        }
        interrupt_bits = read_word(INTERRUPTS);
    }
    for (mask, name) in [
        (SOUPER, "the Souper mapper"),
        (YM2151, "a YM2151 sound chip"),
    ] {
        if bits & mask != 0 {
            return Err(reject_hardware(name));
        }
    }
    // Some headers set the bit for plain RAM beside the bit for its kind.
    if bits & (MIRRORED_RAM | BANKED_RAM | HALT_BANKED_RAM) != 0 {
        bits &= !LOW_RAM;
    }
    Ok((bits, interrupt_bits))
}

/// The one of the `choices` whose bit is set in `type_bits`, if any. It is an error if several are.
fn select_one<T: Copy>(
    choices: &[(u16, T)],
    type_bits: u16,
    description: &str,
) -> Result<Option<T>, LoadError> {
    let mut selected = choices.iter().filter(|(bit, _)| type_bits & bit != 0);
    match (selected.next(), selected.next()) {
        (first, None) => Ok(first.map(|&(_, choice)| choice)),
        _ => Err(LoadError::unsupported(format!(
            "the .a78 header asks for two different {description}"
        ))),
    }
}

fn reject_hardware(name: &str) -> LoadError {
    LoadError::unsupported(format!("the cartridge needs {name}, which is not modelled"))
}

fn reject_value(field: &str, value: impl Display) -> LoadError {
    LoadError::unsupported(format!("the .a78 header has the unknown {field} {value}"))
}
